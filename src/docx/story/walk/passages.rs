//! Walks a story in pieces that can each be read without the others.

use std::cell::Cell;
use std::ops::Range;

use super::{Context, Walker};
use crate::story::{Block, NoteMark, join};
use crate::wml::notes::NOTE_KINDS;
use crate::wml::tables::members;
use crate::xml::{Element, Ns};
use crate::{Document, Error, View};

/// The final view of some children of one element, with their lines joined.
pub struct Passage<'a> {
    pub blocks: Vec<Block<'a>>,
    pub note_marks: Vec<NoteMark>,
    /// The index after its last child.
    pub end: usize,
    /// Whether a field or a line was still open after the last child that the element has.
    pub runs_on: bool,
}

/// Reads the passages of one part. Bound controls show the text that they have stored.
pub struct Passages<'a>(Walker<'a>);

impl<'a> Passages<'a> {
    pub fn new(document: &'a Document, part: &'a str) -> Result<Self, Error> {
        Walker::new(document, part, View::Final).map(Self)
    }

    /// Whether a table's rows can be read apart. They cannot if its style can hide or change the
    /// text of a row because of where that row is.
    pub fn can_read_rows_apart(&self) -> bool {
        !self.0.appearance.depends_on_table_styles()
    }

    /// Reads `children` of `parent`, and later ones for as long as a field or a line is open.
    pub fn read(&mut self, parent: &'a Element, children: Range<usize>) -> Passage<'a> {
        let has_notes = NOTE_KINDS.iter().any(|kind| parent.is(Ns::W, kind.part));
        let (end, runs_on) = (Cell::new(children.end), Cell::new(false));
        let visit = |walker: &mut Walker<'a>| {
            let is_open = |walker: &Walker| !has_notes && walker.is_open();
            let mut next = children.start;
            while let Some(child) = parent.children().get(next)
                && (next < end.get() || is_open(walker))
            {
                if has_notes {
                    let mut blocks = walker.story(child);
                    walker.output.blocks.append(&mut blocks);
                } else {
                    walker.child(parent, child);
                }
                next += 1;
            }
            end.set(next);
            runs_on.set(runs_on.get() || is_open(walker));
        };
        self.0.stray.clear();
        let mut blocks = self.0.apart(|walker| walker.collect(visit));
        join(&mut blocks);
        Passage {
            blocks,
            note_marks: std::mem::take(&mut self.0.note_marks),
            end: end.get(),
            runs_on: runs_on.get(),
        }
    }
}

impl<'a> Walker<'a> {
    fn child(&mut self, parent: &'a Element, child: &'a Element) {
        if !parent.is(Ns::W, "tbl") {
            self.element(child, &Context::default());
        } else if child.is(Ns::W, "tr") {
            self.rows(parent, [(child, 0)].into_iter());
        } else {
            self.rows(parent, members(child, "tr", &|_| true).into_iter().zip(0..));
        }
    }

    /// Whether what comes next would go on with a field or a line.
    fn is_open(&self) -> bool {
        let last = self
            .output
            .blocks
            .iter()
            .rev()
            .find_map(|block| match block {
                Block::Paragraph(paragraph) => Some(paragraph.run_on.is_some()),
                Block::Table(_) => Some(false),
                Block::TextBox(_) | Block::Graphic(_) => None,
            });
        last == Some(true)
            || !self.fields.nesting.open().is_empty()
            || !self.output.pieces.is_empty()
            || !self.output.anchored.is_empty()
    }
}
