//! Fills the cells of a row, and those that are merged down from earlier rows.

use docx::wml::properties::Side;
use docx::wml::tables::TextDirection;
use docx::wml::units::Points;
use kurbo::Affine;

use super::rows::{CellPlace, LaidCell, OpenCell, RowSetter};
use crate::Error;
use crate::border::Edges;
use crate::flow::{Area, Container, Cursor, Filled, NoteRoom, Within, fill};
use crate::model::Block;
use crate::model::TableCell;
use crate::page::{Effect, Frame, Point};

impl<'r> RowSetter<'r, '_, '_> {
    pub(super) fn cell(&self, place: CellPlace) -> &'r TableCell {
        &self.table.rows[place.row].cells[place.cell]
    }

    /// The distances from the top and the bottom of a row's cells to their text.
    pub(super) fn padding(&self, row: usize) -> (Points, Points) {
        let (row, spacing) = (&self.table.rows[row], self.table.cell_spacing);
        let own_border = if spacing > 0.0 {
            row.border(Side::Bottom)
        } else {
            0.0
        };
        (
            spacing + row.border(Side::Top) + row.margin(Side::Top),
            row.margin(Side::Bottom) + own_border + spacing,
        )
    }

    /// Fills a cell from its top down to `bottom`.
    pub(super) fn fill_cell(
        &mut self,
        open: &OpenCell,
        bottom: Points,
        is_forced: bool,
    ) -> Result<Filled, Error> {
        let (cell, (above, below)) = (self.cell(open.place), self.padding(open.place.row));
        let (left, right) = self.grid.sides(self.table, cell);
        let mut insets = [Side::Start, Side::End].map(|side| cell.inset(side));
        if self.table.right_to_left {
            insets.reverse();
        }
        let (left, top) = (self.fragment.at.x + left + insets[0], open.top + above);
        let edges = Edges {
            left,
            top,
            right: (self.fragment.at.x + right - insets[1]).max(left + 1.0),
            bottom: bottom - below,
        };
        let Some(from) = &open.rest else {
            return Ok(Filled {
                bottom: top,
                ..Filled::default()
            });
        };
        let filler = &mut *self.filler;
        let has_notes = filler.filled.notes_height > 0.0;
        let is_start = from.block == 0 && matches!(from.within, Within::Start);
        let area = Area {
            edges,
            container: Container::Cell,
            must_advance: is_forced,
            gap_above: (is_start || !filler.engine.rules.is_modern).then_some(0.0),
            line_pitch: filler
                .area
                .line_pitch
                .filter(|_| filler.engine.rules.grid_in_tables),
            obstacles: &[],
            is_painted: filler.area.is_painted,
            notes: filler.area.notes.map(|room| NoteRoom {
                has_separator: room.has_separator || has_notes,
                ..room
            }),
        };
        let mut filled = match cell.format.direction {
            TextDirection::Across => fill(filler.engine, &cell.blocks, from, area)?,
            _ => return self.fill_turned(cell, edges),
        };
        filler.filled.notes.append(&mut filled.notes);
        filler.filled.notes_height += filled.notes_height;
        let is_unmarked = cell.format.hides_mark
            && matches!(&cell.blocks[..], [Block::Paragraph(only)] if only.is_empty());
        if is_unmarked
            && self.table.rows[open.place.row]
                .cells
                .iter()
                .all(|it| it.format.hides_mark)
        {
            (filled.bottom, filled.gap_below) = (top, 0.0);
        }
        let lowest = filled
            .obstacles
            .iter()
            .map(|obstacle| obstacle.reach.bottom)
            .fold(filled.end(), f32::max);
        filled.gap_below = lowest - filled.bottom;
        Ok(filled)
    }

    /// Lays out text that runs up or down, in lines as long as the cell is tall.
    pub(super) fn fill_turned(&mut self, cell: &TableCell, edges: Edges) -> Result<Filled, Error> {
        let length = edges.size().height.max(1.0);
        let mut turned = fill(
            self.filler.engine,
            &cell.blocks,
            &Cursor::default(),
            Area::endless(0.0, 0.0, length),
        )?;
        self.filler.add_notes(&std::mem::take(&mut turned.notes))?;
        let offset = cell.format.vertical_share * (edges.width() - turned.end()).max(0.0);
        let (at, transform) = match cell.format.direction {
            TextDirection::Upward => (
                Point::new(edges.left + offset, edges.bottom),
                [0.0, -1.0, 1.0, 0.0, 0.0, 0.0],
            ),
            _ => (
                Point::new(edges.right - offset, edges.top),
                [0.0, 1.0, -1.0, 0.0, 0.0, 0.0],
            ),
        };
        let mut frame = Frame::default();
        frame.push_with(
            at,
            turned.into_frame(),
            Effect {
                transform: Affine::new(transform),
                clip: None,
            },
        );
        Ok(Filled {
            frame,
            bottom: edges.bottom,
            has_advanced: true,
            ..Filled::default()
        })
    }

    pub(super) fn push(&mut self, open: &OpenCell, last_row: usize, content: Filled) {
        let cell = self.cell(open.place);
        let (left, right) = self.grid.sides(self.table, cell);
        let x = self.fragment.at.x;
        let (_, padding_below) = self.padding(open.place.row);
        let spare = self.y - padding_below - content.end();
        let is_aligned = cell.format.direction == TextDirection::Across && content.rest.is_none();
        self.fragment.cells.push(LaidCell {
            place: open.place,
            last_row,
            edges: Edges {
                left: x + left,
                top: open.top,
                right: x + right,
                bottom: self.y,
            },
            spare: if is_aligned { spare } else { 0.0 },
            content,
            is_repeated: self.is_repeating,
        });
    }

    /// Fills the merged cells that go on past the fragment with as much as fits in it.
    pub(super) fn close_open_cells(&mut self) -> Result<(), Error> {
        let last_row = self.cursor.row - usize::from(!self.cursor.is_split && self.cursor.row > 0);
        let mut open = std::mem::take(&mut self.cursor.open);
        let bottom = self.y;
        for cell in open.iter_mut().filter(|cell| cell.top < bottom) {
            let content = self.fill_cell(cell, self.y, false)?;
            cell.rest = content.rest.clone();
            self.push(cell, last_row, content);
        }
        self.cursor.open = open;
        Ok(())
    }
}
