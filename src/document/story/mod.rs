//! What a reader sees of each story: blocks of text that still point at the XML they came from.

mod fields;
mod math;
mod symbols;
mod walk;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

pub use fields::FieldId;

use super::house::Link;
use super::xml::{Element, Ns};
use super::{Document, Error, Story, View};
use walk::Walker;

/// The body, or one header, footer or note.
pub struct Flow<'a> {
    pub story: Story,
    pub part: &'a str,
    /// The id of a footnote or endnote.
    pub note: Option<i64>,
    pub blocks: Vec<Block<'a>>,
}

pub enum Block<'a> {
    Paragraph(Paragraph<'a>),
    Table(Table<'a>),
    /// Follows the paragraph that anchors it, as do the next two.
    TextBox(Vec<Block<'a>>),
    /// The same content again, stored for older programs.
    Copy(Vec<Block<'a>>),
    /// The name of a part that holds a chart or a diagram.
    Graphic(&'a str),
}

pub struct Paragraph<'a> {
    pub properties: Option<&'a Element>,
    pub pieces: Vec<Piece<'a>>,
}

pub struct Table<'a> {
    pub properties: Option<&'a Element>,
    pub rows: Vec<Vec<Cell<'a>>>,
}

pub struct Cell<'a> {
    /// The grid columns that it covers.
    pub span: usize,
    pub blocks: Vec<Block<'a>>,
}

pub struct Piece<'a> {
    pub kind: PieceKind<'a>,
    pub text: Cow<'a, str>,
    /// The properties of its run.
    pub format: Option<&'a Element>,
    pub link: Option<Rc<Link>>,
    /// The innermost field around it whose result Word recomputes.
    pub field: Option<FieldId>,
}

#[derive(Clone, Copy)]
pub enum PieceKind<'a> {
    /// Text, a tab or a line break, which new run content can stand in for.
    Text(&'a Element),
    /// Text that can be read and not edited as text: an equation, a symbol, a page break.
    Fixed,
    /// The mark of a footnote or endnote, with its id.
    Note(Story, i64),
    /// The part that holds the image, if one does. The piece's text is the description.
    Picture(&'a str),
}

impl Document {
    /// The final view of what is inside one element of a part. For a paragraph, that is itself.
    pub(super) fn blocks_in<'a>(
        &'a self,
        part: &'a str,
        element: &'a Element,
    ) -> Result<Vec<Block<'a>>, Error> {
        Ok(Walker::new(&self.package, part, View::Final)?.story(element))
    }

    /// The body, the headers, the footers, and the notes in the order of their marks.
    pub(super) fn flows(&self, view: View) -> Result<Vec<Flow<'_>>, Error> {
        let mut flows = Vec::new();
        let mut marks = Vec::new();
        let mut parts = vec![(Story::Body, &*self.main)];
        for (story, kind) in [(Story::Header, "header"), (Story::Footer, "footer")] {
            let related = self.package.related(&self.main, kind)?;
            parts.extend(related.into_iter().map(|part| (story, part)));
        }
        // However often relationships name a part, its text is there once.
        let mut seen = HashSet::new();
        for (story, part) in parts.into_iter().filter(|(_, part)| seen.insert(*part)) {
            let mut walker = Walker::new(&self.package, part, view)?;
            flows.push(Flow {
                story,
                part,
                note: None,
                blocks: walker.story(self.package.root(part)?),
            });
            marks.append(&mut walker.note_marks);
        }

        for (story, kind) in [(Story::Footnote, "footnotes"), (Story::Endnote, "endnotes")] {
            let related = self.package.related(&self.main, kind)?;
            let Some(&part) = related.first().filter(|part| seen.insert(**part)) else {
                continue;
            };
            let notes = self.package.root(part)?.children().iter();
            let mut notes: HashMap<_, _> =
                (notes.filter_map(|note| Some(((story, note.w_number("id")?), note)))).collect();
            let mut walker = Walker::new(&self.package, part, view)?;
            let marked = marks.iter().filter_map(|mark| notes.remove_entry(mark));
            flows.extend(marked.map(|((_, id), note)| Flow {
                story,
                part,
                note: Some(id),
                blocks: walker.story(note),
            }));
            marks.append(&mut walker.note_marks);
        }
        Ok(flows)
    }
}

/// Whether `view` leaves out what this revision element wraps or marks.
fn is_hidden(element: &Element, view: View) -> bool {
    element.ns() == Ns::W
        && match view {
            View::Final => matches!(element.local(), "del" | "moveFrom" | "cellDel"),
            View::Original => matches!(element.local(), "ins" | "moveTo" | "cellIns"),
        }
}
