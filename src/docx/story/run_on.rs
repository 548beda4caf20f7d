//! Paragraphs that are stored apart and read as one.
//!
//! The walk gives them apart, since each is a block that an edit can name and a heading ends at
//! its own mark. Whatever deals in lines of text [joins](join) them.

use super::{Block, Flow, Paragraph};
use crate::wml::appearance::Appearance;
use crate::xml::{Element, Ns};
use crate::{BlockId, Document, Error};

/// Why the next paragraph goes on in the line of this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunOn {
    /// The paragraph's mark is hidden, as that of a style separator is (ECMA-376 17.3.2.36).
    HiddenMark,
    /// The paragraph is the first letter of the next.
    DropCap,
}

/// One of the stored paragraphs that make up a joined one.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// The index of its first piece.
    pub start: usize,
    pub element: Option<&'a Element>,
    pub properties: Option<&'a Element>,
    pub run_on: Option<RunOn>,
}

impl Member<'_> {
    pub fn id(&self) -> Option<BlockId> {
        self.element?.block_id()
    }
}

impl<'a> Paragraph<'a> {
    fn as_member(&self, start: usize) -> Member<'a> {
        Member {
            start,
            element: self.element,
            properties: self.properties,
            run_on: self.run_on,
        }
    }

    /// The stored paragraph that the piece at `index` is in. Its style formats that piece.
    pub fn member_at(&self, index: usize) -> Member<'a> {
        let begun = (self.members).partition_point(|member| member.start <= index);
        (self.members[..begun].last().copied()).unwrap_or_else(|| self.as_member(0))
    }

    /// The line is formatted as its first paragraph, unless that is only a drop cap.
    fn append(&mut self, mut next: Self) {
        if self.members.is_empty() {
            self.members.push(self.as_member(0));
        }
        if self.run_on == Some(RunOn::DropCap) {
            self.properties = next.properties;
        }
        self.members.push(next.as_member(self.pieces.len()));
        self.pieces.append(&mut next.pieces);
        self.run_on = next.run_on;
    }
}

/// Joins each paragraph that runs on to the next, in tables and text boxes too.
pub fn join(blocks: &mut Vec<Block>) {
    join_where(blocks, &|first, _| first.run_on.is_some());
}

/// Applies [`join`] to each of the flows.
pub fn joined(mut flows: Vec<Flow>) -> Vec<Flow> {
    for flow in &mut flows {
        join(&mut flow.blocks);
    }
    flows
}

pub(super) fn join_where(blocks: &mut Vec<Block>, joins: &impl Fn(&Paragraph, &Paragraph) -> bool) {
    let mut any_runs_on = false;
    for block in blocks.iter_mut() {
        match block {
            Block::Paragraph(paragraph) => any_runs_on |= paragraph.run_on.is_some(),
            Block::Table(table) => {
                for cell in table.rows.iter_mut().flatten() {
                    join_where(&mut cell.blocks, joins);
                }
            }
            Block::TextBox(inside) => join_where(inside, joins),
            Block::Graphic(_) => {}
        }
    }
    if !any_runs_on {
        return;
    }
    // `last` is the index of the latest paragraph or table. What it anchors may stand between it
    // and the next.
    let mut last = 0;
    for block in std::mem::take(blocks) {
        match (blocks.get_mut(last), block) {
            (Some(Block::Paragraph(first)), Block::Paragraph(next)) if joins(first, &next) => {
                first.append(next);
            }
            (_, block @ (Block::TextBox(_) | Block::Graphic(_))) => blocks.push(block),
            (_, block) => {
                last = blocks.len();
                blocks.push(block);
            }
        }
    }
}

impl Document {
    /// The index among `siblings` at which a line of text ends. That is `end`, unless the paragraph
    /// before `end` runs on into later ones.
    pub(crate) fn end_of_line(
        &self,
        part: &str,
        siblings: &[Element],
        mut end: usize,
    ) -> Result<usize, Error> {
        let appearance = Appearance::new(self, part)?;
        while let Some(last) = siblings[..end].last().filter(|last| last.is(Ns::W, "p")) {
            let properties = last.w("pPr");
            let inherited = appearance.paragraph(last, properties);
            let mark = appearance.run(&inherited, properties.and_then(|own| own.w("rPr")));
            if !mark.hidden && !appearance.is_drop_cap(&inherited) {
                break;
            }
            let mut later = siblings[end..].iter().zip(end..);
            match later.find(|(sibling, _)| sibling.block_id().is_some()) {
                Some((next, index)) if next.is(Ns::W, "p") => end = index + 1,
                _ => break,
            }
        }
        Ok(end)
    }
}
