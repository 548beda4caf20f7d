//! What a reader sees of each story: blocks of text that still point at the XML they came from.

mod bound;
mod fields;
mod math;
mod page;
mod run_on;
pub(crate) mod search;
mod skim;
mod table;
mod unit;
mod walk;

use std::borrow::Cow;
use std::collections::HashSet;
use std::rc::Rc;

pub use fields::FieldId;
pub use math::linear as linear_form;
pub use page::{PagePiece, PageWalker, rare_graphic};
pub use run_on::{Member, RunOn, join, joined};
pub use skim::Skimmer;
pub use unit::{Unit, Units};
#[cfg(test)]
pub use walk::WALKED;
pub use walk::passages::Passages;

use crate::wml::links::Link;
use crate::wml::notes::{NOTE_KINDS, Notes};
use crate::wml::numbering::{Label, Numbering, is_counted};
use crate::wml::revisions::{is_hidden, revision_among};
use crate::wml::styles::Styles;
use crate::xml::{Element, Ns};
use crate::{BlockId, Document, Error, Story, View};
use walk::Walker;

/// A footnote or an endnote, and its id.
pub type NoteMark = (Story, i64);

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
    /// A text box follows the paragraph that anchors it, and so does a graphic.
    TextBox(Vec<Block<'a>>),
    /// The name of a part that holds a chart, a diagram, or a file that Word merges in on opening.
    Graphic(&'a str),
}

pub struct Paragraph<'a> {
    /// The `w:p`. Where tracked changes join several paragraphs, it is the last of them. Where one
    /// paragraph runs on into the next, it is the first.
    pub element: Option<&'a Element>,
    pub properties: Option<&'a Element>,
    pub pieces: Vec<Piece<'a>>,
    pub run_on: Option<RunOn>,
    /// The paragraphs that have been [joined](join) into this one. There are none if it is stored
    /// as one paragraph.
    pub members: Vec<Member<'a>>,
}

pub struct Table<'a> {
    pub element: &'a Element,
    pub properties: Option<&'a Element>,
    pub rows: Vec<Vec<Cell<'a>>>,
}

pub struct Cell<'a> {
    /// The index of its row, among all that the table stores.
    pub row: usize,
    /// The `w:tr` that holds the cell.
    pub row_element: &'a Element,
    pub properties: Option<&'a Element>,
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
    /// The `wp:inline` or `wp:anchor` around it.
    pub drawing: Option<&'a Element>,
    /// The tracked change that it is part of. Only the markup view sets this and `comment`.
    pub revision: Option<&'a Element>,
    /// The `w:commentRangeStart` of the innermost comment on it.
    pub comment: Option<&'a Element>,
    /// How the text is stored. This is set for a `w:sym`, and for text in a run that has a symbol
    /// font.
    pub symbols: Option<Rc<Symbols>>,
}

/// How text that is drawn with a symbol font is stored.
pub struct Symbols {
    /// The stored code of each character of the piece's text.
    pub codes: String,
    /// Whether a style may be what gives the run its font.
    pub styled: bool,
}

#[derive(Clone, Copy)]
pub enum PieceKind<'a> {
    /// Text, a symbol, a tab or a line break, which new run content can stand in for.
    Text(&'a Element),
    /// Text that can be read and not edited as text: an equation, a check box, a page break.
    Fixed,
    /// The mark of a footnote or endnote, with its id.
    Note(Story, i64),
    /// The part that holds the image, if one does. The piece's text is the description.
    Picture(&'a str),
    /// The mark of a comment, with its id. Only the markup view has them.
    Comment(i64),
    /// What matters only on a page. Only a [`PageWalker`] gives these.
    Page(PagePiece<'a>),
}

impl Document {
    /// The final view of what is inside one element of a part. For a paragraph, that is itself.
    pub(crate) fn blocks_in<'a>(
        &'a self,
        part: &'a str,
        element: &'a Element,
    ) -> Result<Vec<Block<'a>>, Error> {
        Ok(Walker::new(self, part, View::Final)?.story(element))
    }

    /// The final view of some siblings.
    pub(crate) fn blocks_of<'a>(
        &'a self,
        part: &'a str,
        siblings: &'a [Element],
    ) -> Result<Vec<Block<'a>>, Error> {
        Ok(Walker::new(self, part, View::Final)?.siblings(siblings))
    }

    /// The final view of what is inside each of several elements.
    pub(crate) fn blocks_in_each<'a>(
        &'a self,
        part: &'a str,
        elements: impl Iterator<Item = &'a Element>,
    ) -> Result<Vec<Vec<Block<'a>>>, Error> {
        let mut walker = Walker::new(self, part, View::Final)?;
        Ok(elements.map(|element| walker.story(element)).collect())
    }

    /// The body, the headers, the footers, and the notes in the order of their marks.
    pub(crate) fn flows(&self, view: View) -> Result<Vec<Flow<'_>>, Error> {
        self.flows_of(&self.units()?, view)
    }

    /// The parts of the body, the headers and the footers, in the order in which a read shows them.
    pub(crate) fn shown_parts(&self) -> Result<Vec<(Story, &str)>, Error> {
        let mut parts = self.story_parts()?;
        parts.retain(|(story, _)| matches!(story, Story::Body | Story::Header | Story::Footer));
        parts.sort_by_key(|(story, _)| *story == Story::Footer);
        Ok(parts)
    }

    /// The units of the body, the headers and the footers.
    pub(crate) fn units(&self) -> Result<Vec<Unit<'_>>, Error> {
        let mut units = Vec::new();
        for (story, part) in self.shown_parts()? {
            units.extend(Units::of(self, story, part)?);
        }
        Ok(units)
    }

    /// A flow for each part among `units`, then one for each note that is marked in them.
    pub(crate) fn flows_of<'a>(
        &'a self,
        units: &[Unit<'a>],
        view: View,
    ) -> Result<Vec<Flow<'a>>, Error> {
        let (mut flows, mut marks) = (Vec::new(), Vec::new());
        for units in units.chunk_by(|left, right| left.part == right.part) {
            let Unit { story, part, .. } = units[0];
            let mut walker = Walker::new(self, part, view)?.with_bound_data(self, part)?;
            flows.push(Flow {
                story,
                part,
                note: None,
                blocks: walker.units(units),
            });
            marks.append(&mut walker.note_marks);
        }
        for kind in NOTE_KINDS {
            if marks.is_empty() {
                break;
            }
            // However often relationships name a part, its text is there once.
            let is_new = |part: &&str| flows.iter().all(|flow| flow.part != *part);
            let Some(part) = self.related_part(kind.part)?.filter(is_new) else {
                continue;
            };
            let (notes, mut seen) = (Notes::of(self, part)?, HashSet::new());
            let mut walker = Walker::new(self, part, view)?.with_bound_data(self, part)?;
            for &(story, id) in marks.iter().filter(|(story, _)| *story == kind.story) {
                if let Some(note) = notes.get(id).filter(|_| seen.insert(id)) {
                    flows.push(Flow {
                        story,
                        part,
                        note: Some(id),
                        blocks: walker.story(note),
                    });
                }
            }
            marks.append(&mut walker.note_marks);
        }
        Ok(flows)
    }
}

/// Calls `visit` with each block that is shown, in reading order, and the story that it is in.
pub fn each_block<'b, 'a>(
    blocks: &'b [Block<'a>],
    story: Story,
    visit: &mut impl FnMut(&'b Block<'a>, Story),
) {
    for block in blocks {
        visit(block, story);
        match block {
            Block::Table(table) => {
                for cell in table.rows.iter().flatten() {
                    each_block(&cell.blocks, story, visit);
                }
            }
            Block::TextBox(blocks) => each_block(blocks, Story::TextBox, visit),
            Block::Paragraph(_) | Block::Graphic(_) => {}
        }
    }
}

/// The paragraphs that are shown, in reading order.
pub fn paragraphs<'b, 'a>(flows: &'b [Flow<'a>]) -> Vec<(&'b Paragraph<'a>, Story)> {
    let mut paragraphs = Vec::new();
    for flow in flows {
        each_block(&flow.blocks, flow.story, &mut |block, story| {
            if let Block::Paragraph(paragraph) = block {
                paragraphs.push((paragraph, story));
            }
        });
    }
    paragraphs
}

impl Table<'_> {
    /// The grid columns that its widest row covers.
    pub fn columns(&self) -> usize {
        let width = |row: &Vec<Cell>| row.iter().map(|cell| cell.span).sum();
        self.rows.iter().map(width).max().unwrap_or(0)
    }
}

impl Paragraph<'_> {
    pub fn id(&self) -> Option<BlockId> {
        self.element?.block_id()
    }

    /// Whether it takes a number if it is in a list.
    pub fn is_counted(&self) -> bool {
        is_counted(self.properties, !self.pieces.iter().any(Piece::is_seen))
    }

    /// Counts it as a list item, if it is one. Call it once for each paragraph, in order.
    pub fn label(&self, numbering: &mut Numbering, styles: &Styles) -> Option<Label> {
        if !self.is_counted() {
            return None;
        }
        // Each paragraph in a line is counted, and only the first label is shown.
        let first = self.member_at(0);
        let mut label = numbering.label(first.properties, styles);
        for member in self.members.iter().skip(1) {
            let own = numbering.label(member.properties, styles);
            label = label.or(own.filter(|_| first.run_on == Some(RunOn::DropCap)));
        }
        label
    }
}

impl Piece<'_> {
    /// Whether it takes any room, as a bookmark and the edges of a field do not.
    pub fn is_seen(&self) -> bool {
        match self.kind {
            PieceKind::Page(PagePiece::Object(object)) => !object.is(Ns::W, "bookmarkStart"),
            PieceKind::Page(_) => false,
            _ => true,
        }
    }
}
