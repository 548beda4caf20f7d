//! The `table` operation.

use std::ops::Range;

use super::formatting::{Formatter, border};
use super::rows_and_columns::{self, for_rows};
use super::{blocks, replace};
use crate::Error;
use crate::edit::content::compose::Content;
use crate::edit::content::styles::shading;
use crate::edit::op::{Format, Side, StyleKind, Table, TableAction};
use crate::edit::place::sections;
use crate::edit::place::table_grid::{Grid, Rectangle};
use crate::edit::place::target;
use crate::edit::transaction::{Span, Transaction};
use crate::edit::values::Area;
use crate::wml::blocks::is_content;
use crate::wml::tables::cells::for_cells;
use crate::xml::{Dialect, Xml, w};

/// Runs `table`, and returns the number of cells that it acted on.
pub fn table(transaction: &mut Transaction, op: &Table) -> Result<usize, Error> {
    if (Table {
        place: op.place.clone(),
        cells: op.cells.clone(),
        ..Table::default()
    }) == *op
    {
        let message = "give \"action\", \"values\", \"widths\", \"header_rows\" or \"format\"";
        return Err(Error::invalid_operation(message));
    }
    let mut tables = Vec::new();
    // Text or a paragraph in a table stands for its row or cell, unless `cells` says otherwise.
    let is_local = op.cells.is_none()
        && op
            .action
            .map_or(!op.values.is_empty(), |it| it != TableAction::Merge);
    for span in target::blocks(transaction, &op.place)? {
        let elements = transaction.elements(&span)?.iter().zip(span.range.clone());
        let own = elements
            .filter(|(it, _)| it.local() == "tbl")
            .map(|(_, at)| (span.with(at..at + 1), None));
        let count = tables.len();
        tables.extend(own);
        if tables.len() == count
            && let Some(path) = blocks::table_around(transaction, &span)?
        {
            let mut cell = None;
            if is_local {
                let grid = Grid::at(transaction, &Span::of(&span.part, &path))?;
                let (row, column) = grid.cell_at(&span.path()[path.len()..])?;
                cell = Some((row, if op.action.is_some() { 0 } else { column }));
            }
            tables.push((Span::of(&span.part, &path), cell));
        }
    }
    tables.sort_by_key(|(table, cell)| (table.part.clone(), table.path(), *cell));
    tables.dedup();
    if tables.is_empty() || tables.len() > 1 && !op.place.all {
        let message = format!("there are {} tables here", tables.len());
        return Err(Error::invalid_operation(message)
            .with_hint("give the id of one, or \"find\" text in it"));
    }
    tables
        .iter()
        .rev()
        .map(|(span, cell)| change(transaction, span, op, area(op, *cell)))
        .sum()
}

/// `cell` is the row and column of the place, where that counts.
fn area(op: &Table, cell: Option<(usize, usize)>) -> Area {
    match cell {
        Some((row, column)) => Area {
            rows: Some(row..row + 1),
            columns: op.action.is_none().then_some(column..column + 1),
        },
        None => op.cells.as_ref().map(|it| it.0.clone()).unwrap_or_default(),
    }
}

fn change(
    transaction: &mut Transaction,
    span: &Span,
    op: &Table,
    area: Area,
) -> Result<usize, Error> {
    let (part, path) = (&span.part, &span.path());
    let mut grid = Grid::at(transaction, span)?;
    let mut cells = grid.rectangle(&area)?;
    // One cell is a corner to fill from. More are a bound.
    let is_corner = area.rows.is_some() && area.columns.is_some() && cells.len() == 1;
    let by_column = area.rows.is_none() && area.columns.is_some();
    if let Some(action) = op.action {
        if action == TableAction::Delete
            && (area.rows.is_some() == area.columns.is_some()
                || !op.values.is_empty()
                || op.format != Format::default())
        {
            return Err(Error::invalid_operation(
                "give whole rows or columns to delete, as \"cells\": \"2:3\" or \"B\", and no values or format",
            ));
        }
        if action == TableAction::Delete && cells == grid.rectangle(&Default::default())? {
            blocks::delete(transaction, span.clone())?;
            return Ok(cells.len());
        }
        if by_column || action == TableAction::Merge {
            transaction.refuse_tracked("a change to columns or a merge of cells")?;
        }
        let room = if by_column {
            sections::room(transaction, span)?
        } else {
            0
        };
        let holders = if by_column {
            (0..transaction.element(part, path)?.children().len(), 0)
        } else {
            grid.holders(&cells.rows)
        };
        modify_rows(transaction, span, holders, |transaction, table, first| {
            // The grid has to be dropped before the table changes, or it cannot follow.
            let grid = std::mem::take(&mut grid);
            let widest = op.values.iter().map(Vec::len).max();
            let (range, given) = if by_column {
                (&mut cells.columns, widest)
            } else {
                (&mut cells.rows, widest.and(Some(op.values.len())))
            };
            let (at, model) = match action {
                TableAction::Delete if by_column => {
                    return rows_and_columns::delete_columns(table, &grid, &cells.columns, room);
                }
                TableAction::Delete => {
                    return rows_and_columns::delete_rows(
                        transaction,
                        table,
                        first,
                        &grid,
                        &cells.rows,
                    );
                }
                TableAction::Merge => return rows_and_columns::merge(table, first, &grid, &cells),
                TableAction::InsertBefore => (range.start, range.start),
                TableAction::InsertAfter => (range.end, range.end - 1),
            };
            let count = given.unwrap_or(if op.cells.is_some() { range.len() } else { 1 });
            *range = at..at + count;
            transaction.check_growth(
                0,
                6 * count
                    * if by_column {
                        grid.rows.len()
                    } else {
                        grid.columns
                    },
            )?;
            if by_column {
                rows_and_columns::insert_columns(table, &grid, at, model, count, room)
            } else {
                rows_and_columns::insert_rows(transaction, table, first, &grid, at, model, count)
            }
        })?;
        grid = Grid::at(transaction, span)?;
    }
    let room = if is_corner {
        Rectangle {
            rows: cells.rows.start..grid.rows.len(),
            columns: cells.columns.start..grid.columns,
        }
    } else {
        cells.clone()
    };
    let filled = fill(transaction, span, &grid, &room, &op.values)?;
    if !op.widths.is_empty() || op.header_rows.is_some() {
        transaction.modify(part, path, |transaction, table| {
            lay_out(transaction, table, &grid, op)
        })?;
    }
    drop(grid);
    format(transaction, span, &cells, &op.format)?;
    Ok(if filled > 0 { filled } else { cells.len() })
}

/// Changes a table through a draft of only some of its children, from [`Grid::holders`].
fn modify_rows(
    transaction: &mut Transaction,
    table: &Span,
    (children, first): (Range<usize>, usize),
    change: impl FnOnce(&mut Transaction, &mut Xml, usize) -> Result<(), Error>,
) -> Result<(), Error> {
    let span = Span::new(&table.part, &table.path(), children);
    let mut draft = w("tbl");
    *draft.nodes_mut() = transaction.drafts(&span)?;
    change(transaction, &mut draft, first)?;
    transaction.rewrite(&span, std::mem::take(draft.nodes_mut()))
}

fn fill(
    transaction: &mut Transaction,
    table: &Span,
    grid: &Grid,
    cells: &Rectangle,
    values: &[Vec<String>],
) -> Result<usize, Error> {
    let mut count = 0;
    for (values, row) in values.iter().zip(cells.rows.start..) {
        let own = grid.rows.get(row).filter(|_| row < cells.rows.end);
        let mut targets = own.into_iter().flat_map(|it| &it.cells).filter(|it| {
            it.columns.end > cells.columns.start && it.columns.start < cells.columns.end
        });
        for value in values {
            let Some(cell) = targets.next() else {
                let message = format!(
                    "\"values\" reach past the table or \"cells\" in row {}, where a merged cell takes one value",
                    row + 1
                );
                return Err(Error::invalid_operation(message)
                    .with_hint("name more cells, or insert rows or columns first"));
            };
            if cell.continued && !value.is_empty() {
                let message = format!("a cell of row {} is merged with the one above", row + 1);
                return Err(Error::invalid_operation(message)
                    .with_path("values")
                    .with_hint("give \"\" for it"));
            }
            let path = [table.path(), vec![grid.rows[row].holder], cell.path.clone()].concat();
            let children = transaction.element(&table.part, &path)?.children();
            let start = children
                .iter()
                .position(|it| is_content(it.name()))
                .unwrap_or(children.len());
            let end = children
                .iter()
                .rposition(|it| is_content(it.name()))
                .map_or(start, |it| it + 1);
            let mut content = Content::new("", None, Some(value), !value.contains('\n'))?;
            if content.is_empty() {
                content = Content::Text(String::new());
            }
            replace::blocks(
                transaction,
                &Span::new(&table.part, &path, start..end),
                &content,
            )?;
            count += 1;
        }
    }
    Ok(count)
}

fn lay_out(
    transaction: &Transaction,
    table: &mut Xml,
    grid: &Grid,
    op: &Table,
) -> Result<(), Error> {
    if !op.widths.is_empty() {
        transaction.refuse_tracked("the widths of columns")?;
        let widths: Vec<_> = op.widths.iter().map(|it| it.0).collect();
        if widths.len() != grid.columns || widths.iter().any(|it| *it <= 0) {
            let message = format!(
                "give a positive width for each of the {} columns",
                grid.columns
            );
            return Err(Error::invalid_operation(message));
        }
        rows_and_columns::set_widths(table, &widths);
        let properties = table.ensure("tblPr");
        properties.put(rows_and_columns::twips("tblW", widths.iter().sum()));
        properties.put(w("tblLayout").set("type", "fixed"));
    }
    if let Some(count) = op.header_rows {
        transaction.refuse_tracked("repeating rows")?;
        for_rows(table, 0, &mut |index, mut row| {
            if index < count {
                row.ensure("trPr").put(w("tblHeader"));
            } else if let Some(properties) = row.w_mut("trPr") {
                properties.remove("tblHeader");
            }
            vec![row]
        });
    }
    Ok(())
}

/// The lines of a table, or of a cell, given which of its edges lie on the outline.
pub fn borders(format: &Format, tag: &'static str, outer: [bool; 4], dialect: Dialect) -> Xml {
    let edges = [
        ("top", Side::Top),
        (dialect.start(), Side::Left),
        ("bottom", Side::Bottom),
        (dialect.end(), Side::Right),
    ];
    let lines = edges
        .into_iter()
        .zip(outer)
        .map(|((tag, side), outer)| (tag, if outer { side } else { Side::Inside }));
    let inside = [("insideH", Side::Inside), ("insideV", Side::Inside)]
        .into_iter()
        .filter(|_| tag == "tblBorders");
    w(tag).children(
        lines
            .chain(inside)
            .map(|(tag, side)| border(format, tag, side, 0)),
    )
}

/// Shading and borders go to the cells, and the rest to what they hold.
fn format(
    transaction: &mut Transaction,
    span: &Span,
    cells: &Rectangle,
    format: &Format,
) -> Result<(), Error> {
    if *format == Format::default() {
        return Ok(());
    }
    let whole = Formatter::new(transaction, format, false)?;
    let table_style = whole.style(StyleKind::Table);
    if format.shading.is_some() || format.borders.is_some() || table_style.is_some() {
        transaction.refuse_tracked("the shading, borders or style of a table")?;
    }
    let dialect = transaction.document().dialect;
    let is_whole = *cells == Grid::at(transaction, span)?.rectangle(&Default::default())?;
    let outline = (format.borders.is_some() && is_whole)
        .then(|| borders(format, "tblBorders", [true; 4], dialect));
    for property in (table_style.map(|id| w("tblStyle").val(id)).into_iter()).chain(outline) {
        transaction.modify(&span.part, &span.path(), |_, table| {
            table.ensure("tblPr").put(property);
            Ok(())
        })?;
    }
    let inner = Format {
        style: format.style.clone().filter(|_| table_style.is_none()),
        shading: None,
        borders: None,
        border_color: None,
        border_width: None,
        ..format.clone()
    };
    let formatter = Formatter::new(transaction, &inner, transaction.is_tracked())?;
    let holders = Grid::at(transaction, span)?.holders(&cells.rows);
    modify_rows(transaction, span, holders, |transaction, table, first| {
        let mut outcome = Ok(());
        for_rows(table, first, &mut |index, mut row| {
            if cells.rows.contains(&index) {
                for_cells(&mut row, &mut |columns, mut cell| {
                    if columns.start < cells.columns.end && cells.columns.start < columns.end {
                        let outer = [
                            index == cells.rows.start,
                            columns.start <= cells.columns.start,
                            index + 1 == cells.rows.end,
                            columns.end >= cells.columns.end,
                        ];
                        let lines = format
                            .borders
                            .as_ref()
                            .map(|_| borders(format, "tcBorders", outer, dialect));
                        for property in lines
                            .into_iter()
                            .chain(format.shading.as_ref().map(|it| shading(it.or_auto())))
                        {
                            cell.ensure("tcPr").put(property);
                        }
                        outcome = outcome
                            .clone()
                            .and(formatter.blocks(transaction, cell.nodes_mut()));
                    }
                    vec![cell]
                });
            }
            vec![row]
        });
        outcome
    })
}
