//! Resolves a table: the formatting of each cell, its merges, and the borders that it shares.

use std::rc::Rc;

use docx::story;
use docx::wml::properties::Borders;
use docx::wml::properties::{Border, Gap, Side};
use docx::wml::tables::{
    CellProperties, Merge, Position, RowProperties, TableProperties, TableStyle,
};
use docx::xml::Ns;

use super::{Resolver, Surroundings};
use crate::Error;
use crate::drawing::Placement;
use crate::model::{Backdrop, Block, Row, Table, TableCell};
use crate::page::{NodeId, Role};

/// A cell that may cover the one below it.
struct Open {
    row: usize,
    index: usize,
    node: NodeId,
}

impl<'a> Resolver<'a> {
    /// Returns `None` if all its rows are hidden.
    pub(super) fn table(
        &mut self,
        mut source: story::Table<'a>,
        around: Surroundings,
    ) -> Result<Option<Table>, Error> {
        // A row is hidden with all its text and marks.
        source
            .rows
            .retain(|cells| cells.iter().any(|cell| !cell.blocks.is_empty()));
        if source.rows.is_empty() {
            return Ok(None);
        }
        let theme = self.cascade.theme;
        let style = TableStyle::new(&self.cascade.styles, source.properties);
        let properties = TableProperties::new(&style, source.properties, &theme);
        let table_node = self.node(around.parent, Role::Table);
        let row_count = source.rows.len();
        let (mut rows, mut defaults) = (
            Vec::<Row>::with_capacity(row_count),
            Vec::with_capacity(row_count),
        );
        let mut open: rustc_hash::FxHashMap<usize, Open> = Default::default();
        for (index, mut cells) in source.rows.into_iter().enumerate() {
            let element = cells[0].row_element;
            let mut own = properties;
            if let Some(exceptions) = element.w("tblPrEx") {
                own.apply(exceptions, &theme);
            }
            // The walk gives the columns before a row's first cell as a cell without blocks.
            let skipped = element
                .w("trPr")
                .and_then(|it| it.number_of("gridBefore"))
                .is_some_and(|it| it > 0);
            let mut column = if skipped { cells.remove(0).span } else { 0 };
            let position = Position {
                index,
                count: row_count,
            };
            let mut format = RowProperties::default();
            let layers = style.layers(&own, position, Position { index: 1, count: 3 });
            for layer in layers
                .iter()
                .map(|layer| layer.element)
                .chain([element])
                .filter_map(|it| it.w("trPr"))
            {
                format.apply(layer);
            }
            let row_node = self.node(Some(table_node), Role::Row);
            let (count, mut row) = (cells.len(), Vec::<TableCell>::with_capacity(cells.len()));
            let mut above = std::mem::take(&mut open);
            for (index, cell) in cells.into_iter().enumerate() {
                let (first, span) = (column, cell.span);
                column += span;
                if let (Merge::Continues, Some(before)) =
                    (Merge::of(cell.properties, "hMerge"), row.last_mut())
                {
                    before.span += span;
                    before.format.width = Default::default();
                    continue;
                }
                let layers = style.layers(&own, position, Position { index, count });
                let mut cell_format = CellProperties::new(&own, &layers, cell.properties, &theme);
                let (change, shading) = self.cell_change(&cell).unzip();
                cell_format.shading = cell_format.shading.or(shading);
                let continues = Merge::of(cell.properties, "vMerge") == Merge::Continues;
                let head = above
                    .remove(&first)
                    .filter(|head| continues && rows[head.row].cells[head.index].span == span);
                let mut resolved = TableCell {
                    format: cell_format,
                    column: first,
                    span,
                    rows: head.is_none().into(),
                    blocks: Vec::new(),
                    extent: Default::default(),
                };
                if let Some(head) = head {
                    rows[head.row].cells[head.index].rows += 1;
                    if let Role::Cell { rows, .. } = &mut self.structure[head.node.0 as usize].role
                    {
                        *rows += 1;
                    }
                    open.insert(first, head);
                } else {
                    let role = Role::Cell {
                        is_heading: format.is_heading,
                        columns: span as u16,
                        rows: 1,
                    };
                    let node = self.node(Some(row_node), role);
                    let within = Surroundings {
                        parent: Some(node),
                        backdrop: Backdrop {
                            fill: cell_format.shading.or(around.backdrop.fill),
                            ..around.backdrop
                        },
                        table: self
                            .formats
                            .table_layers(layers.iter().map(|layer| layer.element).collect()),
                    };
                    resolved.blocks =
                        self.within_change(change, |this| this.blocks(cell.blocks, within))?;
                    if cell.properties.is_some_and(|it| it.w("vMerge").is_some()) {
                        open.insert(
                            first,
                            Open {
                                row: rows.len(),
                                index: row.len(),
                                node,
                            },
                        );
                    }
                }
                row.push(resolved);
            }
            close_up_across_cells(&mut row);
            defaults.push(own.borders);
            rows.push(Row { format, cells: row });
        }
        settle_borders(&mut rows, &defaults, properties.cell_spacing > 0.0);
        let columns = source
            .element
            .w("tblGrid")
            .into_iter()
            .flat_map(|grid| grid.children_named(Ns::W, "gridCol"));
        let heading_rows = rows.iter().take_while(|row| row.format.is_heading).count();
        Ok(Some(Table {
            width: properties.width,
            alignment: rows[0].format.alignment.unwrap_or(properties.alignment),
            indent: properties.indent,
            is_fixed: properties.is_fixed,
            right_to_left: properties.right_to_left,
            cell_spacing: properties.cell_spacing,
            borders: properties.borders,
            placement: properties.position.map(Placement::of_table),
            stored_columns: columns
                .map(|column| column.w_points("w").unwrap_or(0.0).max(0.0))
                .collect(),
            heading_rows: if heading_rows < rows.len() {
                heading_rows
            } else {
                0
            },
            rows,
            extent: Default::default(),
            grid: Default::default(),
        }))
    }
}

/// Contextual spacing looks past the end of a cell, to the next cell's first paragraph.
fn close_up_across_cells(row: &mut [TableCell]) {
    for index in 1..row.len() {
        let (before, after) = row.split_at_mut(index);
        let pair = (
            before[index - 1].blocks.last_mut(),
            after[0].blocks.first_mut(),
        );
        let (Some(Block::Paragraph(last)), Some(Block::Paragraph(first))) = pair else {
            continue;
        };
        if last.style == first.style && last.format.contextual_spacing {
            Rc::make_mut(&mut last.format).after = Gap::default();
        }
        if last.style == first.style && first.format.contextual_spacing {
            Rc::make_mut(&mut first.format).before = Gap::default();
        }
    }
}

/// Of two borders on one edge, the heavier wins, and then the darker (ECMA-376 17.4.66).
fn stronger(first: Border, second: Border) -> Border {
    let darkness = |border: &Border| {
        let [red, green, blue] = border.color.unwrap_or_default().0.map(i32::from);
        -(red + blue + 2 * green)
    };
    let rank = |border: &Border| {
        (
            (border.width() * 8.0) as i32,
            border.style,
            darkness(border),
        )
    };
    if rank(&second) > rank(&first) {
        second
    } else {
        first
    }
}

/// What an edge shows, given what the cells on both sides say and what the table says.
fn contest(own: Option<Border>, other: Option<Border>, of_table: Border) -> Border {
    match (own, other) {
        (Some(own), Some(other)) => stronger(own, other),
        (Some(one), None) | (None, Some(one)) if one.is_visible() => one,
        (None, Some(_)) | (None, None) => of_table,
        (Some(none), None) => none,
    }
}

/// Gives each cell the border that each of its edges shows.
fn settle_borders(rows: &mut [Row], defaults: &[Borders], is_spaced: bool) {
    let given: Vec<Vec<_>> = (rows.iter())
        .map(|row| {
            row.cells
                .iter()
                .map(|cell| (cell.column, cell.span, cell.format.borders))
                .collect()
        })
        .collect();
    for (index, row) in rows.iter_mut().enumerate() {
        let neighbour = |row: Option<usize>, column: usize| {
            let cells = given.get(row?)?;
            let (first, _, borders) =
                cells.get(cells.partition_point(|(first, span, _)| first + span <= column))?;
            (*first <= column).then_some(borders)
        };
        for cell in &mut row.cells {
            let (own, column) = (cell.format.borders, cell.column);
            let before = column
                .checked_sub(1)
                .and_then(|column| neighbour(Some(index), column));
            for (side, facing, inner, other) in [
                (
                    Side::Top,
                    Side::Bottom,
                    Side::Between,
                    neighbour(index.checked_sub(1), column),
                ),
                (
                    Side::Bottom,
                    Side::Top,
                    Side::Between,
                    neighbour(Some(index + 1), column),
                ),
                (Side::Start, Side::End, Side::InsideVertical, before),
                (
                    Side::End,
                    Side::Start,
                    Side::InsideVertical,
                    neighbour(Some(index), column + cell.span),
                ),
            ] {
                let of_table = defaults[index].get(if other.is_some() || is_spaced {
                    inner
                } else {
                    side
                });
                let border = match other.filter(|_| !is_spaced) {
                    Some(other) => contest(own.given(side), other.given(facing), of_table),
                    None => own.given(side).unwrap_or(of_table),
                };
                cell.format.borders.set(side, border);
            }
        }
    }
}
