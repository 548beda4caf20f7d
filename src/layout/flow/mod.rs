//! The third stage: lines, rows and floating objects go into columns and pages.
//!
//! One function, [`fill`], fills any area from a cursor: a column, a cell, a header, a note or a
//! text box. It changes nothing but its result, so a caller can try again with another area.
//! All its coordinates are the page's.

mod columns;
mod fields;
mod floats;
mod frames;
mod graphics;
mod header_footer;
mod line_numbers;
mod lines;
mod notes;
mod page_border;
mod pages;
mod paragraph;
mod passes;
mod sheet;
mod spacing;
mod wrapping;

use std::rc::Rc;

use docx::wml::units::Points;

pub use fields::FieldValues;
pub use floats::{Anchor, Floating};
pub use notes::NoteRoom;
pub use passes::paginate;
pub use sheet::Sheet;
pub use wrapping::Obstacle;

use crate::Error;
use crate::border::Edges;
use crate::engine::Engine;
use crate::inline::Shaped;
use crate::model::{Block, Break, NoteId};
use crate::page::Frame;
use crate::table::TableCursor;

/// Rounding errors must not push out what fits exactly.
pub const SLACK: Points = 0.02;
/// How often an area is filled again because a floating object displaces text before its anchor.
const MAX_REFILLS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Body,
    Cell,
    /// A header, a footer, a note, a frame or a text box.
    Other,
}

#[derive(Clone, Copy)]
pub struct Area<'o> {
    /// The edges of the area. Its bottom may be infinite.
    pub edges: Edges,
    pub container: Container,
    /// Whether something is put in even if it does not fit, because no other area would be better.
    pub must_advance: bool,
    /// The space after whatever came before, into which the first paragraph's own collapses.
    /// `None` drops that space, as at the top of a page that the text has flowed on to.
    pub gap_above: Option<Points>,
    pub line_pitch: Option<Points>,
    pub obstacles: &'o [Obstacle],
    /// This is set if footnotes take their room from the bottom of the area.
    pub notes: Option<NoteRoom>,
    /// Whether its lines are painted, and not only counted.
    pub is_painted: bool,
}

impl Area<'_> {
    /// An area that is as tall as its content.
    pub fn endless(left: Points, top: Points, width: Points) -> Self {
        Self {
            edges: Edges {
                left,
                top,
                right: left + width,
                bottom: Points::INFINITY,
            },
            container: Container::Other,
            must_advance: true,
            gap_above: Some(0.0),
            line_pitch: None,
            obstacles: &[],
            notes: None,
            is_painted: true,
        }
    }
}

/// A place in a list of blocks.
#[derive(Clone, Default)]
pub struct Cursor {
    pub block: usize,
    pub within: Within,
}

#[derive(Clone, Default)]
pub enum Within {
    #[default]
    Start,
    /// The paragraph as it was shaped where it began, and the next atom.
    Paragraph(Rc<Shaped>, usize),
    Table(Rc<TableCursor>),
}

/// What an area took.
#[derive(Default)]
pub struct Filled {
    pub frame: Frame,
    /// Where its last line or row ends.
    pub bottom: Points,
    /// The space that its last paragraph wants after it.
    pub gap_below: Points,
    pub floats: Vec<Floating>,
    /// The floating objects that were placed in the area, which text has to avoid.
    pub obstacles: Vec<Obstacle>,
    pub notes: Vec<NoteId>,
    /// The height that `notes` need.
    pub notes_height: Points,
    /// The baselines of the lines that are counted for line numbers.
    pub baselines: Vec<Points>,
    /// Whether it took anything.
    pub has_advanced: bool,
    /// Where to go on, unless the blocks have ended.
    pub rest: Option<Cursor>,
    /// The page or column break that ended it.
    pub ended_by: Option<Break>,
    /// Whether that break is a character of the text, and not a property of the block after it.
    pub ended_within_text: bool,
}

/// What became of one block.
pub enum Placed {
    Whole,
    Part(Within),
    /// A break ended the area, within the block or, with `None`, after it.
    Broken(Break, Option<Within>),
    Nothing,
}

pub struct Filler<'f, 'a> {
    pub engine: &'f mut Engine<'a>,
    blocks: &'f [Block],
    pub area: Area<'f>,
    pub filled: Filled,
    /// Objects that an earlier try has placed, and that text before their anchors avoids.
    foreseen: &'f [Obstacle],
    /// The shading of paragraphs, which lies under the text of their neighbours too.
    shading: Frame,
    /// An object that was placed over text that is already in.
    intruder: Option<Obstacle>,
    ignores_obstacles: bool,
}

/// The lengths and positions from which a filler can take back whatever it places afterwards.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    items: usize,
    shading: usize,
    floats: usize,
    obstacles: usize,
    notes: usize,
    baselines: usize,
    bottom: Points,
    gap_below: Points,
    notes_height: Points,
    has_advanced: bool,
}

/// Fills `area` with as much as fits of `blocks`, from `start` on.
pub fn fill(
    engine: &mut Engine,
    blocks: &[Block],
    start: &Cursor,
    area: Area,
) -> Result<Filled, Error> {
    let (mut foreseen, mut blocks_wanted) = (Vec::<Obstacle>::new(), blocks.len());
    let mut anchors = Vec::new();
    for tries in 0.. {
        let filled = Filled {
            bottom: area.edges.top,
            ..Filled::default()
        };
        let mut filler = Filler {
            engine,
            blocks,
            area,
            filled,
            foreseen: &foreseen,
            shading: Frame::default(),
            intruder: None,
            ignores_obstacles: false,
        };
        let may_refill = tries < MAX_REFILLS;
        let intrusion = filler.run(start, blocks_wanted, may_refill)?;
        let mut filled = filler.filled;
        filled.frame.items.splice(..0, filler.shading.items);
        let is_lost = |known: &Obstacle| {
            filled
                .obstacles
                .iter()
                .all(|placed| placed.owner != known.owner)
        };
        if let Some((block, obstacle)) = intrusion {
            foreseen.push(obstacle);
            anchors.push(block);
        } else if let Some(lost) = foreseen
            .iter()
            .position(is_lost)
            .filter(|_| tries < 2 * MAX_REFILLS)
        {
            // The object has pushed its own anchor out, so both go to the next area.
            blocks_wanted = blocks_wanted.min(anchors[lost].max(start.block + 1));
            foreseen.truncate(lost);
            anchors.truncate(lost);
        } else {
            return Ok(filled);
        }
    }
    unreachable!("the tries are bounded")
}

impl Filler<'_, '_> {
    /// Places blocks until the area is full. Returns early with a block and its floating object if
    /// that object displaces earlier text.
    fn run(
        &mut self,
        start: &Cursor,
        blocks_wanted: usize,
        may_refill: bool,
    ) -> Result<Option<(usize, Obstacle)>, Error> {
        // The blocks that are each kept with the next, up to the one at hand.
        let mut kept: Vec<(Cursor, Checkpoint)> = Vec::new();
        let mut cursor = start.clone();
        while cursor.block < self.blocks.len() {
            let checkpoint = self.checkpoint();
            let placed = if cursor.block < blocks_wanted {
                self.place(&cursor, false)?
            } else {
                Placed::Nothing
            };
            if let Some(obstacle) = self
                .intruder
                .take()
                .filter(|_| may_refill && !matches!(placed, Placed::Nothing))
            {
                return Ok(Some((cursor.block, obstacle)));
            }
            let next = Cursor {
                block: cursor.block + 1,
                within: Within::Start,
            };
            self.filled.rest = match placed {
                Placed::Whole => {
                    if self.keeps_with_next(cursor.block) {
                        kept.push((cursor, checkpoint));
                    } else {
                        kept.clear();
                    }
                    cursor = next;
                    continue;
                }
                Placed::Part(within) => Some(Cursor { within, ..cursor }),
                Placed::Broken(kind, within) => {
                    self.filled.ended_by = Some(kind);
                    self.filled.ended_within_text =
                        matches!(within, None | Some(Within::Paragraph(..)));
                    Some(within.map_or(next, |within| Cursor { within, ..cursor }))
                }
                Placed::Nothing => {
                    self.restore(checkpoint);
                    Some(self.give_up_kept(kept)?.unwrap_or(cursor))
                }
            };
            break;
        }
        Ok(None)
    }

    /// Takes back what has to go with a block that does not fit, and returns where to go on.
    fn give_up_kept(&mut self, kept: Vec<(Cursor, Checkpoint)>) -> Result<Option<Cursor>, Error> {
        // A chain that fills the area from its top cannot be kept together anywhere.
        if kept
            .first()
            .is_none_or(|(_, first)| self.area.must_advance && !first.has_advanced)
        {
            return Ok(None);
        }
        let mut rest = None;
        for (cursor, checkpoint) in kept.into_iter().rev() {
            self.restore(checkpoint);
            if let Placed::Part(within) = self.place(&cursor, true)? {
                return Ok(Some(Cursor { within, ..cursor }));
            }
            self.restore(checkpoint);
            rest = Some(cursor);
        }
        Ok(rest)
    }

    /// Places one block. With `holds_back`, the block's end is left for the next area even if it
    /// fits.
    fn place(&mut self, cursor: &Cursor, holds_back: bool) -> Result<Placed, Error> {
        self.engine.step()?;
        match &self.blocks[cursor.block] {
            Block::Paragraph(paragraph) => self.place_paragraph(cursor, paragraph, holds_back),
            Block::Table(table) => self.place_table(table, &cursor.within, holds_back),
            Block::Frame(_) if holds_back => Ok(Placed::Nothing),
            Block::Frame(frame) => self.place_frame(cursor.block, frame),
        }
    }

    fn keeps_with_next(&self, block: usize) -> bool {
        self.area.container == Container::Body
            && match &self.blocks[block] {
                Block::Paragraph(paragraph) => paragraph.format.keep_with_next,
                Block::Table(table) => {
                    table.placement.is_none()
                        && table.rows.last().is_some_and(|row| row.keeps_with_next())
                }
                Block::Frame(_) => true,
            }
    }

    pub fn must_advance(&self) -> bool {
        self.area.must_advance && !self.filled.has_advanced
    }

    /// Where text has to end, above the footnotes so far.
    pub fn limit(&self) -> Points {
        self.area.edges.bottom - self.filled.notes_height
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let filled = &self.filled;
        Checkpoint {
            items: filled.frame.items.len(),
            shading: self.shading.items.len(),
            floats: filled.floats.len(),
            obstacles: filled.obstacles.len(),
            notes: filled.notes.len(),
            baselines: filled.baselines.len(),
            bottom: filled.bottom,
            gap_below: filled.gap_below,
            notes_height: filled.notes_height,
            has_advanced: filled.has_advanced,
        }
    }

    pub fn restore(&mut self, checkpoint: Checkpoint) {
        let filled = &mut self.filled;
        filled.frame.items.truncate(checkpoint.items);
        self.shading.items.truncate(checkpoint.shading);
        filled.floats.truncate(checkpoint.floats);
        filled.obstacles.truncate(checkpoint.obstacles);
        filled.notes.truncate(checkpoint.notes);
        filled.baselines.truncate(checkpoint.baselines);
        filled.bottom = checkpoint.bottom;
        filled.gap_below = checkpoint.gap_below;
        filled.notes_height = checkpoint.notes_height;
        filled.has_advanced = checkpoint.has_advanced;
        self.intruder = None;
    }
}

impl Filled {
    /// Where it ends, with the space after its last paragraph.
    pub fn end(&self) -> Points {
        self.bottom + self.gap_below
    }

    /// The text of the area, with its floating objects behind it and in front of it.
    pub fn into_frame(self) -> Frame {
        floats::layered(self.frame, self.floats)
    }
}
