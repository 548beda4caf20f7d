//! The rows and columns of a table, whose cells may span either and may sit in content controls.

use std::ops::Range;

use crate::Error;
use crate::edit::content::boundaries::check_fields;
use crate::edit::content::compose::{likeness, plain_properties};
use crate::edit::place::table_grid::{Grid, Rectangle, Row};
use crate::edit::revisions::track;
use crate::edit::transaction::Transaction;
use crate::limits::MAX_COLUMNS;
use crate::wml::blocks::take_halves;
use crate::wml::names::is_range_mark;
use crate::wml::revisions::is_removal;
use crate::wml::tables::cells::{for_cells, for_members, restart_merges};
use crate::wml::tables::{column_count, columns_before, is_deleted};
use crate::xml::{Xml, w};

pub fn twips(tag: &'static str, value: i64) -> Xml {
    w(tag).set("w", value).set("type", "dxa")
}

/// `table` may be a draft of only some of a table's children, which begin with the row `first`.
pub fn for_rows(table: &mut Xml, first: usize, change: &mut dyn FnMut(usize, Xml) -> Vec<Xml>) {
    let mut next = first;
    for_members(table, "tr", &mut |row| {
        if is_deleted(&row) {
            return vec![row];
        }
        next += 1;
        change(next - 1, row)
    });
}

fn remove_property(owner: &mut Xml, properties: &str, tag: &str) {
    if let Some(properties) = owner.w_mut(properties) {
        properties.remove(tag);
    }
}

fn set_count(owner: &mut Xml, properties: &'static str, tag: &'static str, value: usize) {
    let default = usize::from(tag == "gridSpan");
    if value != column_count(owner, properties, tag).max(default) {
        let properties = owner.ensure(properties);
        properties.remove(tag);
        if value != default {
            properties.add(w(tag).val(value));
        }
    }
}

pub fn set_widths(table: &mut Xml, widths: &[i64]) {
    table.put(w("tblGrid").children(widths.iter().map(|it| w("gridCol").set("w", it))));
    for_members(table, "tr", &mut |mut row| {
        for_cells(&mut row, &mut |columns, mut cell| {
            let width = widths.iter().take(columns.end).skip(columns.start).sum();
            cell.ensure("tcPr").put(twips("tcW", width));
            vec![cell]
        });
        vec![row]
    });
}

/// Shares the table's former width among its present columns.
fn refit(table: &mut Xml, grid: &Grid, widths: Vec<i64>, room: i64) {
    let total = Some(grid.widths.iter().sum())
        .filter(|it| *it > 0)
        .unwrap_or(room);
    let sum: i64 = widths.iter().map(|it| it.max(&1)).sum();
    let widths: Vec<_> = widths
        .iter()
        .map(|it| it.max(&1).saturating_mul(total) / sum)
        .collect();
    set_widths(table, &widths);
}

/// An empty cell that looks like `model`, as that will be once its tracked deletions are accepted.
fn blank_cell(model: &Xml) -> Xml {
    let is_leaving = |paragraph: &&Xml| {
        let mark = paragraph.w("pPr").and_then(|own| own.w("rPr"));
        mark.is_some_and(|mark| mark.nodes().iter().any(|it| is_removal(it.tag())))
    };
    let paragraphs = model.descendants().filter(|it| it.is("p"));
    let first = paragraphs.min_by_key(is_leaving);
    let (properties, run) = first.map(likeness).unwrap_or_default();
    let mut paragraph = w("p").children(properties);
    if let Some(format) = run.as_ref().and_then(|it| it.w("rPr")) {
        paragraph.ensure("pPr").put(plain_properties(format));
    }
    let mut cell = w("tc")
        .children(model.w("tcPr").map(plain_properties))
        .child(paragraph);
    remove_property(&mut cell, "tcPr", "hMerge");
    cell
}

fn is_header(row: &Xml) -> bool {
    row.w("trPr").is_some_and(|it| it.w("tblHeader").is_some())
}

pub fn insert_rows(
    transaction: &mut Transaction,
    table: &mut Xml,
    first: usize,
    grid: &Grid,
    at: usize,
    beside: usize,
    count: usize,
) -> Result<(), Error> {
    // A row below the header looks like the one that follows it.
    let mut model = None;
    for_rows(table, first, &mut |index, row| {
        if index == beside || index == at && model.as_ref().is_some_and(is_header) {
            model = Some(row.clone());
        }
        vec![row]
    });
    let mut model = model.expect("the row is in the grid");
    let properties = ["tblPrEx", "trPr"].map(|tag| model.w(tag).map(plain_properties));
    let mut blank = w("tr").children(properties.into_iter().flatten());
    if at == grid.rows.len() {
        remove_property(&mut blank, "trPr", "tblHeader");
    }
    for_cells(&mut model, &mut |columns, cell| {
        let new = blank.add(blank_cell(&cell));
        remove_property(new, "tcPr", "vMerge");
        if grid.continues(at, columns.start) {
            new.ensure("tcPr").add(w("vMerge"));
        }
        Vec::new()
    });
    let mut added = track::inserted(transaction, vec![blank; count]);
    for_rows(table, first, &mut |index, row| {
        if index != beside {
            return vec![row];
        }
        let mut rows = std::mem::take(&mut added);
        rows.insert(if at == beside { rows.len() } else { 0 }, row);
        rows
    });
    Ok(())
}

/// Checks that rows or cells can go, and returns the ends of ranges that must stay.
fn remains(mut nodes: Vec<Xml>) -> Result<Vec<Xml>, Error> {
    check_fields(&nodes)?;
    Ok(take_halves(&mut nodes)
        .into_iter()
        .filter(|it| is_range_mark(it.tag()))
        .collect())
}

pub fn delete_rows(
    transaction: &mut Transaction,
    table: &mut Xml,
    first: usize,
    grid: &Grid,
    rows: &Range<usize>,
) -> Result<(), Error> {
    let mut removed = Vec::new();
    let mut outcome = Ok(());
    for_rows(table, first, &mut |index, mut row| {
        if index == rows.end && !transaction.is_tracked() {
            restart_merges(&mut row, |column| {
                !rows.clone().all(|it| grid.continues(it, column))
            });
        }
        if !rows.contains(&index) {
            return vec![row];
        }
        removed.push(row.clone());
        let mut left = Vec::new();
        if index + 1 == rows.end {
            outcome = remains(std::mem::take(&mut removed)).map(|marks| left = marks);
        }
        if transaction.is_tracked() {
            track::deleted(transaction, vec![row])
        } else {
            left
        }
    });
    outcome
}

pub fn insert_columns(
    table: &mut Xml,
    grid: &Grid,
    at: usize,
    model: usize,
    added: usize,
    room: i64,
) -> Result<(), Error> {
    if grid.columns + added > MAX_COLUMNS {
        return Err(Error::invalid_operation(format!(
            "a Word table has at most {MAX_COLUMNS} columns"
        )));
    }
    for_members(table, "tr", &mut |mut row| {
        let mut placed = false;
        for_cells(&mut row, &mut |columns, mut cell| {
            if !columns.contains(&model) {
                return vec![cell];
            }
            placed = true;
            if columns.start < at && at < columns.end {
                set_count(&mut cell, "tcPr", "gridSpan", columns.len() + added);
                return vec![cell];
            }
            let mut blank = blank_cell(&cell);
            set_count(&mut blank, "tcPr", "gridSpan", 1);
            remove_property(&mut blank, "tcPr", "vMerge");
            let mut cells = vec![blank; added];
            cells.insert(if at == model { added } else { 0 }, cell);
            cells
        });
        if !placed {
            let side = if model < columns_before(&row) {
                "gridBefore"
            } else {
                "gridAfter"
            };
            let skipped = column_count(&row, "trPr", side) + added;
            set_count(&mut row, "trPr", side, skipped);
        }
        vec![row]
    });
    let mut widths = grid.widths.clone();
    widths.splice(at..at, vec![grid.widths[model]; added]);
    refit(table, grid, widths, room);
    Ok(())
}

pub fn delete_columns(
    table: &mut Xml,
    grid: &Grid,
    gone: &Range<usize>,
    room: i64,
) -> Result<(), Error> {
    let left = |columns: Range<usize>| columns.filter(|it| !gone.contains(it)).count();
    let mut outcome = Ok(());
    for_members(table, "tr", &mut |mut row| {
        let mut end = 0;
        for_cells(&mut row, &mut |columns, mut cell| {
            end = columns.end;
            if let span @ 1.. = left(columns) {
                set_count(&mut cell, "tcPr", "gridSpan", span);
                return vec![cell];
            }
            remains(vec![cell]).unwrap_or_else(|error| {
                outcome = Err(error);
                Vec::new()
            })
        });
        for (side, start) in [("gridBefore", 0), ("gridAfter", end)] {
            let skipped = left(start..start + column_count(&row, "trPr", side));
            set_count(&mut row, "trPr", side, skipped);
        }
        let has_cells = row.descendants().any(|it| it.is("tc"));
        if has_cells {
            vec![row]
        } else {
            row.nodes()
                .iter()
                .filter(|it| is_range_mark(it.tag()))
                .cloned()
                .collect()
        }
    });
    let mut widths = grid.widths.clone();
    widths.drain(gone.clone());
    refit(table, grid, widths, room);
    outcome
}

/// The first cell gets the content of all.
pub fn merge(table: &mut Xml, first: usize, grid: &Grid, cells: &Rectangle) -> Result<(), Error> {
    let Rectangle { rows, columns } = cells;
    let aligned = grid.rows[rows.clone()].iter().all(|Row { cells, .. }| {
        cells.iter().any(|it| it.columns.start == columns.start)
            && cells.iter().any(|it| it.columns.end == columns.end)
    });
    let cut = columns
        .clone()
        .any(|it| grid.continues(rows.start, it) || grid.continues(rows.end, it));
    if !aligned || cut || cells.len() < 2 {
        let message = "merge a rectangle of two or more cells that takes in all of any merged cell it touches";
        return Err(Error::invalid_operation(message));
    }
    let is_blank = |block: &Xml| block.is("p") && block.nodes().iter().all(|it| it.is("pPr"));
    let mut content = Vec::new();
    for_rows(table, first, &mut |index, mut row| {
        if !rows.contains(&index) {
            return vec![row];
        }
        for_cells(&mut row, &mut |own, mut cell| {
            if !columns.contains(&own.start) {
                return vec![cell];
            }
            if (index, own.start) != (rows.start, columns.start) {
                let blocks: Vec<_> = cell
                    .nodes_mut()
                    .extract_if(.., |it| !it.is("tcPr"))
                    .collect();
                if !blocks.iter().all(is_blank) {
                    content.extend(blocks);
                }
                cell.add(w("p"));
            }
            set_count(&mut cell, "tcPr", "gridSpan", columns.len());
            let properties = cell.ensure("tcPr");
            properties.put(twips("tcW", grid.widths[columns.clone()].iter().sum()));
            if rows.len() > 1 {
                properties.put(w("vMerge").val(if index == rows.start {
                    "restart"
                } else {
                    "continue"
                }));
            }
            Vec::from_iter((own.start == columns.start).then_some(cell))
        });
        vec![row]
    });
    for_rows(table, first, &mut |index, mut row| {
        for_cells(&mut row, &mut |own, mut cell| {
            if (index, own.start) == (rows.start, columns.start) && !content.is_empty() {
                if cell.nodes().iter().all(|it| it.is("tcPr") || is_blank(it)) {
                    cell.remove("p");
                }
                cell.nodes_mut().append(&mut content);
            }
            vec![cell]
        });
        vec![row]
    });
    Ok(())
}
