//! The widths of a table's columns (ECMA-376 17.18.87).

use std::rc::Rc;

use docx::wml::properties::Side;
use docx::wml::tables::{TextDirection, Width};
use docx::wml::units::Points;

use crate::Error;
use crate::engine::Engine;
use crate::model::{Block, Table, TableCell};

/// The narrowest that some content can be, and the widest that it wants to be.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub least: Points,
    pub most: Points,
}

/// The columns of a table.
pub struct Grid {
    /// The width that was available when the columns were worked out.
    room: Points,
    /// The distance from the table's start to each boundary of a column, the first and the last
    /// included.
    boundaries: Vec<Points>,
}

impl Grid {
    pub fn width(&self) -> Points {
        self.boundaries[self.boundaries.len() - 1]
    }

    /// A cell's left and right, from the table's left.
    pub fn sides(&self, table: &Table, cell: &TableCell) -> (Points, Points) {
        let inset = table.cell_spacing;
        let (start, end) = (
            self.boundaries[cell.column] + inset,
            self.boundaries[cell.column + cell.span] - inset,
        );
        if table.right_to_left {
            (self.width() - end, self.width() - start)
        } else {
            (start, end)
        }
    }
}

impl TableCell {
    /// The distance from one side to its text.
    pub fn inset(&self, side: Side) -> Points {
        self.format
            .margins
            .get(side)
            .max(self.format.borders.get(side).width() / 2.0)
    }
}

#[derive(Clone, Copy, Default)]
struct Column {
    content: Extent,
    preferred: Option<Points>,
}

impl Column {
    fn wanted(&self) -> Points {
        self.preferred
            .unwrap_or(self.content.most)
            .max(self.content.least)
    }
}

fn preferred(width: Width, whole: Points) -> Option<Points> {
    match width {
        Width::Auto => None,
        Width::Fixed(width) => Some(width),
        Width::Share(share) => Some(share * whole).filter(|it| it.is_finite()),
    }
}

/// Adds `amount` to some values in proportion to their weights, or evenly if those are all zero.
fn spread(values: &mut [Points], weights: &[Points], amount: Points) {
    let total: Points = weights.iter().sum();
    let count = values.len() as f32;
    for (value, weight) in values.iter_mut().zip(weights) {
        *value += amount
            * if total > 0.0 {
                weight / total
            } else {
                1.0 / count
            };
    }
}

impl Engine<'_> {
    pub fn extent_of(&mut self, blocks: &[Block]) -> Result<Extent, Error> {
        let mut extent = Extent::default();
        for block in blocks {
            let own = match block {
                Block::Paragraph(paragraph) => self.paragraph_extent(paragraph)?,
                Block::Table(table) => self.table_extent(table)?,
                Block::Frame(_) => continue,
            };
            extent = Extent {
                least: extent.least.max(own.least),
                most: extent.most.max(own.most),
            };
        }
        Ok(extent)
    }

    fn table_extent(&mut self, table: &Table) -> Result<Extent, Error> {
        if let Some(known) = table.extent.get() {
            return Ok(*known);
        }
        let columns = self.columns(table, Points::INFINITY)?;
        let (least, most) = columns.iter().fold((0.0, 0.0), |sum, it| {
            (sum.0 + it.content.least, sum.1 + it.wanted())
        });
        let extent = match table.width {
            Width::Fixed(width) => Extent {
                least: width.max(least),
                most: width.max(least),
            },
            Width::Auto if table.is_fixed => Extent { least: most, most },
            _ => Extent { least, most },
        };
        Ok(*table.extent.get_or_init(|| extent))
    }

    fn cell_extent(&mut self, table: &Table, cell: &TableCell) -> Result<Extent, Error> {
        let insets = cell.inset(Side::Start) + cell.inset(Side::End) + 2.0 * table.cell_spacing;
        let mut extent = match cell.extent.get() {
            _ if table.is_fixed => return Ok(Extent::default()),
            Some(known) => *known,
            None if cell.format.direction != TextDirection::Across => Extent {
                least: 12.0,
                most: 12.0,
            },
            None => self.extent_of(&cell.blocks)?,
        };
        cell.extent.get_or_init(|| extent);
        if cell.format.no_wrap && !matches!(cell.format.width, Width::Fixed(_)) {
            extent.least = extent.most;
        }
        Ok(Extent {
            least: extent.least + insets,
            most: extent.most + insets,
        })
    }

    /// What each column's cells ask for, in a table of the width `whole`.
    fn columns(&mut self, table: &Table, whole: Points) -> Result<Vec<Column>, Error> {
        let cells = || table.rows.iter().flat_map(|row| &row.cells);
        let count = cells()
            .map(|cell| cell.column + cell.span)
            .max()
            .unwrap_or(0);
        let stored = |column: usize| table.stored_columns.get(column).copied();
        let (mut columns, mut has_own) = (vec![Column::default(); count], vec![false; count]);
        let mut spanning = Vec::new();
        for cell in cells() {
            let (content, preferred) = (
                self.cell_extent(table, cell)?,
                preferred(cell.format.width, whole),
            );
            if cell.span > 1 {
                spanning.push((cell.column..cell.column + cell.span, content, preferred));
                continue;
            }
            let column = &mut columns[cell.column];
            column.content = Extent {
                least: column.content.least.max(content.least),
                most: column.content.most.max(content.most),
            };
            column.preferred = column
                .preferred
                .into_iter()
                .chain(preferred)
                .reduce(f32::max);
            has_own[cell.column] = true;
        }
        // The grid alone says how a column that has no cell of its own shares in the cells across it.
        for (index, column) in columns.iter_mut().enumerate() {
            if !has_own[index] || (table.is_fixed && column.preferred.is_none()) {
                column.preferred = stored(index).or(table.is_fixed.then_some(72.0));
            }
        }
        spanning.sort_by_key(|(range, ..)| range.len());
        for (range, content, preferred) in spanning {
            let covered = &mut columns[range];
            let weights: Vec<_> = covered.iter().map(Column::wanted).collect();
            let widen = |mut values: Vec<Points>, total: Points| {
                let lacking = total - values.iter().sum::<Points>();
                spread(&mut values, &weights, lacking.max(0.0));
                values
            };
            let least = widen(
                covered.iter().map(|it| it.content.least).collect(),
                content.least,
            );
            let is_needed = content.least > weights.iter().sum();
            let wanted = widen(
                weights.clone(),
                preferred.unwrap_or(content.most).max(content.least),
            );
            for ((column, least), wanted) in covered.iter_mut().zip(least).zip(wanted) {
                column.content.least = if is_needed {
                    least
                } else {
                    least.min(column.wanted())
                };
                match &mut column.preferred {
                    Some(own) if preferred.is_some() => *own = wanted,
                    Some(_) => {}
                    None => column.content.most = wanted,
                }
            }
        }
        Ok(columns)
    }

    /// The columns of a table that has `room`, and that may begin and end `overhang` outside that.
    pub(super) fn table_grid(
        &mut self,
        table: &Table,
        room: Points,
        overhang: Points,
    ) -> Result<Rc<Grid>, Error> {
        if let Some(known) = table
            .grid
            .borrow()
            .as_ref()
            .filter(|known| known.room == room)
        {
            return Ok(known.clone());
        }
        let available = room + 2.0 * overhang;
        let asked = preferred(table.width, available);
        let columns = self.columns(table, asked.unwrap_or(available))?;
        let mut widths: Vec<_> = columns.iter().map(Column::wanted).collect();
        let wanted: Points = widths.iter().sum();
        let indent = if table.alignment == Default::default() {
            table.indent
        } else {
            0.0
        };
        let target = asked.unwrap_or(if table.is_fixed {
            wanted
        } else {
            wanted.min(available - indent)
        });
        let is_automatic = |column: &Column| column.preferred.is_none();
        if target >= wanted {
            let has_automatic = columns.iter().any(is_automatic);
            let weight = |column: &Column| {
                if is_automatic(column) == has_automatic {
                    column.wanted()
                } else {
                    0.0
                }
            };
            spread(
                &mut widths,
                &Vec::from_iter(columns.iter().map(weight)),
                target - wanted,
            );
        } else {
            // Columns without a width of their own give way first.
            let mut excess = wanted - target;
            for automatic in [true, false] {
                let give = |column: &Column| {
                    if is_automatic(column) == automatic {
                        column.wanted() - column.content.least
                    } else {
                        0.0
                    }
                };
                let gives: Vec<_> = columns.iter().map(give).collect();
                let taken = excess.min(gives.iter().sum());
                spread(&mut widths, &gives, -taken);
                excess -= taken;
            }
            // Words are broken before a table grows past the paper.
            let beyond = widths.iter().sum::<Points>() - target.max(available - indent);
            if beyond > 0.0 {
                let weights = widths.clone();
                spread(&mut widths, &weights, -beyond);
            }
        }
        let mut boundaries = vec![0.0];
        for width in widths {
            boundaries.push(boundaries[boundaries.len() - 1] + width.max(0.0));
        }
        let grid = Rc::new(Grid { room, boundaries });
        table.grid.replace(Some(grid.clone()));
        Ok(grid)
    }
}
