//! Tables: the widths of their columns, and their rows on pages.

mod cells;
mod paint;
mod rows;
mod widths;

use docx::wml::properties::{Alignment, Side};
use docx::wml::units::Points;

pub use rows::TableCursor;
pub use widths::{Extent, Grid};

use crate::Error;
use crate::border::Edges;
use crate::drawing::{Base, Placement, Position};
use crate::flow::Container;
use crate::flow::{Anchor, Filler, Placed, SLACK, Within};
use crate::model::Break;
use crate::model::Paragraph;
use crate::model::{Block, Row, Table};
use crate::page::{Point, Size};
use rows::Fragment;

/// A table that begins nearer than this to the bottom margin has no room for its first part.
const LEAST_FIRST_PART: Points = 36.0;

impl Row {
    fn first_paragraph(&self) -> Option<&Paragraph> {
        match self
            .cells
            .iter()
            .find(|cell| cell.rows > 0)?
            .blocks
            .first()?
        {
            Block::Paragraph(paragraph) => Some(paragraph),
            _ => None,
        }
    }

    pub fn keeps_with_next(&self) -> bool {
        self.first_paragraph()
            .is_some_and(|paragraph| paragraph.format.keep_with_next)
    }
}

impl Table {
    /// How far the table begins before its indent. Before Word 2013 the indent is that of the text.
    fn overhang(&self, is_modern: bool, is_nested: bool) -> Points {
        let Some(first) = self.rows.first().and_then(|row| row.cells.first()) else {
            return 0.0;
        };
        let half_border = first.format.borders.get(Side::Start).width() / 2.0;
        if is_modern || is_nested {
            -half_border
        } else {
            first.format.margins.get(Side::Start).max(half_border)
        }
    }
}

impl Filler<'_, '_> {
    pub fn place_table(
        &mut self,
        table: &Table,
        within: &Within,
        holds_back: bool,
    ) -> Result<Placed, Error> {
        let edges = self.area.edges;
        let is_nested = self.area.container == Container::Cell;
        let overhang = table.overhang(self.engine.rules.is_modern, is_nested);
        let grid = self.engine.table_grid(table, edges.width(), overhang)?;
        let start = match within {
            Within::Table(cursor) => Some(&**cursor),
            _ => None,
        };
        let top = self.filled.bottom + self.distance(0.0);
        if let Some(placement) = &table.placement {
            return self.place_floating_table(table, placement, &grid, start, top);
        }
        let spare = edges.width() - grid.width();
        let from_start = match table.alignment {
            Alignment::Center => spare / 2.0,
            Alignment::End => spare + overhang,
            _ => table.indent - overhang,
        };
        let mut at = Point::new(
            edges.left
                + if table.right_to_left {
                    spare - from_start
                } else {
                    from_start
                },
            top,
        );
        let checkpoint = self.checkpoint();
        loop {
            self.engine.step()?;
            let fragment = self.lay_rows(table, &grid, start, at, holds_back)?;
            // A table does not flow round an object: it stands beside it, or else goes under it.
            let Some(gaps) = self
                .gaps_beside_obstacles(at.y, fragment.bottom)
                .filter(|_| !fragment.is_empty())
            else {
                return Ok(self.take_fragment(table, &grid, fragment));
            };
            let width = grid.width();
            if gaps
                .spans
                .iter()
                .any(|&(left, right)| left <= at.x + 1.0 && at.x + width <= right + 1.0)
            {
                return Ok(self.take_fragment(table, &grid, fragment));
            }
            if self.must_advance() && gaps.next_change + LEAST_FIRST_PART > edges.bottom {
                return Ok(self.take_fragment(table, &grid, fragment));
            }
            self.restore(checkpoint);
            match gaps
                .spans
                .iter()
                .find(|&&(left, right)| left > at.x && left + width <= right.min(edges.right))
            {
                Some(&(left, _)) => at.x = left,
                None => at.y = gaps.next_change,
            }
        }
    }

    fn take_fragment(&mut self, table: &Table, grid: &Grid, mut fragment: Fragment) -> Placed {
        if fragment.is_empty() {
            return if fragment.is_broken {
                Placed::Broken(Break::Page, Some(fragment.within()))
            } else {
                Placed::Nothing
            };
        }
        let frame = paint::paint(table, grid, &mut fragment);
        let filled = &mut self.filled;
        filled.frame.items.extend(frame.items);
        filled.floats.append(&mut fragment.floats);
        (filled.bottom, filled.gap_below, filled.has_advanced) = (fragment.bottom, 0.0, true);
        fragment.placed()
    }

    fn place_floating_table(
        &mut self,
        table: &Table,
        placement: &Placement,
        grid: &Grid,
        start: Option<&TableCursor>,
        top: Points,
    ) -> Result<Placed, Error> {
        let checkpoint = self.checkpoint();
        let edges = self.area.edges;
        let anchor = Anchor {
            paragraph_top: top,
            line_top: top,
            x: edges.left,
        };
        let mut size = Size::new(grid.width(), 0.0);
        let is_aligned = !matches!(placement.vertical.position, Position::Offset(_));
        if is_aligned {
            self.area.edges.bottom = self.engine.sheet.size.height;
            size.height = self
                .lay_rows(table, grid, start, Point::ZERO, false)?
                .bottom;
            self.area.edges = edges;
            self.restore(checkpoint);
        }
        let mut at = self.position(placement, size, anchor);
        if matches!(
            placement.horizontal.position,
            Position::Offset(_) | Position::Aligned(0.0)
        ) {
            at.x -= table.overhang(self.engine.rules.is_modern, false);
        }
        if start.is_some() {
            at.y = top;
        } else if placement.vertical.base != Base::Text {
            // A table that is placed on the page may reach into the margin by its alignment, or begin there.
            let is_in_margin = at.y + LEAST_FIRST_PART > edges.bottom;
            if is_aligned || is_in_margin {
                self.area.edges.bottom = edges.bottom.max(self.engine.sheet.size.height + SLACK);
            }
        }
        let fragment = self.lay_rows(table, grid, start, at, false);
        self.area.edges = edges;
        let mut fragment = fragment?;
        if fragment.is_empty() {
            return Ok(Placed::Nothing);
        }
        let frame = paint::paint(table, grid, &mut fragment);
        let covered = Edges {
            bottom: fragment.bottom,
            ..Edges::new(at, size)
        };
        self.add_float(placement, covered, Point::ZERO, frame);
        self.filled.floats.append(&mut fragment.floats);
        let placed = fragment.placed();
        // Until the table has ended, it is all that the page has taken.
        self.filled.has_advanced |= !matches!(placed, Placed::Whole);
        Ok(placed)
    }
}
