//! Lays out as many rows of a table as fit in an area.

use std::rc::Rc;

use docx::wml::properties::Side;
use docx::wml::tables::TextDirection;
use docx::wml::units::Points;

use super::Grid;
use crate::Error;
use crate::border::Edges;
use crate::flow::{Checkpoint, Container, Cursor, Filled, Filler, Floating, Placed, SLACK, Within};
use crate::model::{Break, Row, Table};
use crate::page::Point;

/// Where a table goes on.
#[derive(Clone, Default)]
pub struct TableCursor {
    pub(super) row: usize,
    /// Whether a part of the row is on the page before.
    pub(super) is_split: bool,
    /// The cells that have begun and not ended, in the order of their columns.
    pub(super) open: Vec<OpenCell>,
}

/// The indices of a cell's row, and of the cell within that row.
#[derive(Clone, Copy)]
pub struct CellPlace {
    pub row: usize,
    pub cell: usize,
}

#[derive(Clone)]
pub(super) struct OpenCell {
    pub place: CellPlace,
    /// Where its text goes on, unless all of it is placed.
    pub rest: Option<Cursor>,
    /// Where it begins in the current fragment.
    pub top: Points,
}

/// One cell, or the part of it that is in a fragment.
pub struct LaidCell {
    pub place: CellPlace,
    /// The row in which it ends here.
    pub last_row: usize,
    /// The cell reaches between the middles of its side borders, and from above its top border to
    /// above the top border of the next row.
    pub edges: Edges,
    pub content: Filled,
    /// The height that its text leaves free.
    pub spare: Points,
    pub is_repeated: bool,
}

/// The part of a table that is in one area.
#[derive(Default)]
pub struct Fragment {
    pub at: Point,
    pub cells: Vec<LaidCell>,
    /// Where the rows end. The last border lies between this and `bottom`.
    pub rows_end: Points,
    pub bottom: Points,
    pub floats: Vec<Floating>,
    rest: Option<TableCursor>,
    /// Whether a row that asks for a new page ended it.
    pub is_broken: bool,
}

impl Fragment {
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn within(&self) -> Within {
        let begun = self
            .rest
            .clone()
            .filter(|rest| rest.row > 0 || rest.is_split);
        begun.map_or(Within::Start, |rest| Within::Table(Rc::new(rest)))
    }

    pub fn placed(&self) -> Placed {
        match self.rest {
            None => Placed::Whole,
            Some(_) if self.is_broken => Placed::Broken(Break::Page, Some(self.within())),
            Some(_) => Placed::Part(self.within()),
        }
    }
}

impl Row {
    /// The room that the widest border on one side of its cells takes.
    pub(super) fn border(&self, side: Side) -> Points {
        let cells = self
            .cells
            .iter()
            .filter(|cell| side != Side::Top || cell.rows > 0);
        cells
            .map(|cell| cell.format.borders.get(side).width())
            .fold(0.0, f32::max)
    }

    /// Word gives all cells of a row the largest top and bottom margin among them.
    pub(super) fn margin(&self, side: Side) -> Points {
        self.cells
            .iter()
            .map(|cell| cell.format.margins.get(side))
            .fold(0.0, f32::max)
    }
}

/// The state before a row, to which the table can go back.
struct Boundary {
    cursor: TableCursor,
    y: Points,
    cells: usize,
    checkpoint: Checkpoint,
}

pub(super) struct RowSetter<'r, 'f, 'a> {
    pub filler: &'r mut Filler<'f, 'a>,
    pub table: &'r Table,
    pub grid: &'r Grid,
    pub fragment: Fragment,
    pub cursor: TableCursor,
    pub y: Points,
    pub is_repeating: bool,
}

enum RowFit {
    Whole,
    Split,
    Nothing,
}

impl Filler<'_, '_> {
    /// Lays out rows from `start` on, with the table's top left at `at`.
    pub(super) fn lay_rows(
        &mut self,
        table: &Table,
        grid: &Grid,
        start: Option<&TableCursor>,
        at: Point,
        holds_back: bool,
    ) -> Result<Fragment, Error> {
        let fragment = Fragment {
            at,
            ..Fragment::default()
        };
        let y = at.y + table.cell_spacing;
        let mut setter = RowSetter {
            filler: self,
            table,
            grid,
            fragment,
            cursor: TableCursor::default(),
            y,
            is_repeating: false,
        };
        if let Some(start) = start {
            if start.row >= table.heading_rows && setter.filler.area.container == Container::Body {
                setter.repeat_headings()?;
            }
            setter.cursor = start.clone();
            setter
                .cursor
                .open
                .iter_mut()
                .for_each(|cell| cell.top = setter.y);
        }
        setter.run(holds_back)?;
        Ok(setter.fragment)
    }
}

impl<'r> RowSetter<'r, '_, '_> {
    fn boundary(&self) -> Boundary {
        Boundary {
            cursor: self.cursor.clone(),
            y: self.y,
            cells: self.fragment.cells.len(),
            checkpoint: self.filler.checkpoint(),
        }
    }

    fn go_back(&mut self, boundary: &Boundary) {
        (self.cursor, self.y) = (boundary.cursor.clone(), boundary.y);
        self.fragment.cells.truncate(boundary.cells);
        self.filler.restore(boundary.checkpoint);
    }

    /// Headings that would take half the page or more are not repeated.
    fn repeat_headings(&mut self) -> Result<(), Error> {
        let (start, limit) = (self.boundary(), self.filler.limit());
        self.is_repeating = true;
        while self.cursor.row < self.table.heading_rows {
            if !matches!(self.row(false)?, RowFit::Whole) || self.y > (start.y + limit) / 2.0 {
                self.go_back(&start);
                break;
            }
        }
        self.close_open_cells()?;
        self.is_repeating = false;
        self.filler.restore(start.checkpoint);
        Ok(())
    }

    fn run(&mut self, holds_back: bool) -> Result<(), Error> {
        let (table, first) = (self.table, self.boundary());
        let in_body = self.filler.area.container == Container::Body;
        // The boundary before the rows that are each kept with the next.
        let mut kept: Option<Boundary> = None;
        while let Some(row) = table.rows.get(self.cursor.row) {
            let (before, index) = (self.boundary(), self.cursor.row);
            let is_first = index == first.cursor.row;
            let wants_page = in_body
                && !self.cursor.is_split
                && row
                    .first_paragraph()
                    .is_some_and(|it| it.format.page_break_before);
            if wants_page && !(is_first && self.filler.is_at_top_of_page()) {
                self.fragment.is_broken = true;
                break;
            }
            let is_held = holds_back && index + 1 == table.rows.len();
            let follows_headings = index == table.heading_rows && first.cursor.row == 0;
            let is_forced = (is_first || follows_headings) && self.filler.must_advance();
            match if is_held {
                RowFit::Nothing
            } else {
                self.row(is_forced)?
            } {
                RowFit::Whole
                    if in_body && (row.keeps_with_next() || index < table.heading_rows) =>
                {
                    kept = kept.or(Some(before))
                }
                RowFit::Whole => kept = None,
                RowFit::Split => break,
                RowFit::Nothing => {
                    let is_hopeless = |kept: &Boundary| {
                        kept.cursor.row == first.cursor.row && self.filler.must_advance()
                    };
                    let boundary = kept.filter(|kept| !is_hopeless(kept)).unwrap_or(before);
                    self.go_back(&boundary);
                    break;
                }
            }
        }
        let has_rows =
            self.cursor.row > first.cursor.row || self.fragment.cells.len() > first.cells;
        if has_rows {
            self.close_open_cells()?;
        } else {
            self.fragment.cells.clear();
        }
        let last_row = self.fragment.cells.iter().map(|cell| cell.last_row).max();
        let border = last_row.map_or(0.0, |row| table.rows[row].border(Side::Bottom));
        (self.fragment.rows_end, self.fragment.bottom) =
            (self.y, self.y + border + table.cell_spacing);
        self.fragment.rest = (self.cursor.row < table.rows.len()).then(|| self.cursor.clone());
        Ok(())
    }

    /// Lays out the row at the cursor, and the merged cells that end in it.
    fn row(&mut self, is_forced: bool) -> Result<RowFit, Error> {
        self.filler.engine.step()?;
        let (index, top) = (self.cursor.row, self.y);
        let row = &self.table.rows[index];
        if !self.cursor.is_split {
            let starting = row
                .cells
                .iter()
                .enumerate()
                .filter(|(_, cell)| cell.rows > 0);
            let open = starting.map(|(cell, _)| OpenCell {
                place: CellPlace { row: index, cell },
                rest: Some(Cursor::default()),
                top,
            });
            self.cursor.open.extend(open);
        }
        let (above, below) = self.padding(index);
        let format = row.format;
        let least = match format.height {
            _ if self.cursor.is_split => above + below,
            height if format.is_exact => height,
            height => above + height + below,
        };
        let border = row.border(Side::Bottom);
        if top + least + border > self.filler.limit() + SLACK && !is_forced {
            return Ok(RowFit::Nothing);
        }
        let (ending, open): (Vec<_>, Vec<_>) = std::mem::take(&mut self.cursor.open)
            .into_iter()
            .partition(|open| open.place.row + self.cell(open.place).rows <= index + 1);
        self.cursor.open = open;
        let (mut bottom, mut contents) = (top + least, Vec::with_capacity(ending.len()));
        for open in &ending {
            let cell = self.cell(open.place);
            let (padding_above, padding_below) = self.padding(open.place.row);
            if cell.format.direction != TextDirection::Across {
                // Turned text takes the height that the others give it, and at least that of a word.
                let word = self.filler.engine.extent_of(&cell.blocks)?.least;
                let is_sized = format.height > 0.0 || cell.rows > 1 || open.rest.is_none();
                bottom = bottom.max(if is_sized {
                    top
                } else {
                    open.top + padding_above + word + padding_below
                });
                contents.push(None);
                continue;
            }
            let limit = if format.is_exact {
                Points::INFINITY
            } else {
                self.filler.limit() - border
            };
            let filled = self.fill_cell(open, limit, is_forced)?;
            if !format.is_exact {
                bottom = bottom.max(filled.end() + padding_below);
            }
            contents.push(Some(filled));
        }
        let unfinished = || {
            contents
                .iter()
                .flatten()
                .filter(|filled| filled.rest.is_some())
        };
        let is_split = unfinished().next().is_some();
        let limit = self.filler.limit() - border;
        let must_stay_whole = format.cannot_split || index < self.table.heading_rows;
        let text_bottom = contents
            .iter()
            .flatten()
            .map(|filled| filled.end())
            .fold(top, f32::max);
        let is_stuck =
            is_split && (must_stay_whole || unfinished().any(|filled| !filled.has_advanced));
        let overflows = !is_split
            && !format.is_exact
            && text_bottom > self.filler.area.edges.bottom + SLACK
            && !self.cursor.is_split;
        if (is_stuck || overflows) && !is_forced {
            return Ok(RowFit::Nothing);
        }
        if is_split {
            let inked = contents
                .iter()
                .flatten()
                .map(|filled| filled.bottom)
                .fold(top, f32::max);
            bottom = bottom.min(limit).max(inked);
        }
        self.y = bottom;
        for (open, content) in ending.into_iter().zip(contents) {
            let content = content.map_or_else(|| self.fill_cell(&open, bottom, true), Ok)?;
            let rest = content.rest.clone();
            self.push(&open, index, content);
            if is_split {
                self.cursor.open.push(OpenCell {
                    rest,
                    top: Points::INFINITY,
                    ..open
                });
            }
        }
        self.cursor.is_split = is_split;
        self.cursor.row += usize::from(!is_split);
        Ok(if is_split {
            RowFit::Split
        } else {
            RowFit::Whole
        })
    }
}
