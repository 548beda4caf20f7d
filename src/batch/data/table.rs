//! From the rows of a CSV file or a sheet to records: finds the header, and names the cells.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::{Each, Position};
use crate::document::merge::fold;

/// The header is among so many rows that are not blank.
pub const HEADER_ROWS: usize = 30;

/// `None` is a cell that has no value, such as `#N/A`.
pub type Cell = Option<Value>;

pub struct Row {
    pub number: u64,
    pub cells: Result<Vec<Cell>, String>,
}

fn is_blank(cell: &Cell) -> bool {
    cell.as_ref().is_some_and(|it| it == "")
}

fn name(cell: &Cell) -> String {
    match cell {
        Some(Value::String(text)) => text.clone(),
        other => other.as_ref().map(Value::to_string).unwrap_or_default(),
    }
}

fn is_total(cells: &[Cell]) -> bool {
    let first = cells
        .iter()
        .find(|it| !is_blank(it))
        .map(|it| fold(&name(it)));
    let is_label = matches!(
        first.as_deref(),
        Some("total" | "totals" | "subtotal" | "grandtotal")
    );
    is_label && cells.iter().any(is_blank)
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().flatten().filter(|it| !is_blank(it))
    }

    pub fn has_content(&self) -> bool {
        self.cells.is_err() || self.filled().next().is_some()
    }
}

/// The index of the header among the first rows, and how sure that is: it has most of the wanted
/// names, and then most cells. Without any such name it is the first of several cells.
pub fn header(rows: &[Row], wanted: &[String]) -> Option<(usize, (usize, usize))> {
    let wanted = HashSet::<_>::from_iter(wanted.iter().map(|it| fold(it)));
    let scores = rows.iter().take(HEADER_ROWS).map(|row| {
        let names = HashSet::from_iter(row.filled().map(|it| fold(&name(it))));
        (names.intersection(&wanted).count(), row.filled().count())
    });
    scores
        .enumerate()
        .rev()
        .max_by_key(|&(_, (found, width))| (found, if found > 0 { width } else { width.min(2) }))
}

pub fn records(
    rows: impl Iterator<Item = Result<Row, String>>,
    wanted: &[String],
    each: &mut Each,
) -> Result<(), String> {
    let mut rows = rows.filter(|it| it.as_ref().map_or(true, Row::has_content));
    let mut first = rows
        .by_ref()
        .take(HEADER_ROWS)
        .collect::<Result<Vec<_>, _>>()?;
    let Some((index, _)) = header(&first, wanted) else {
        return Ok(());
    };
    let rest = first.split_off(index + 1);
    if let Some((number, cause)) = first
        .iter()
        .find_map(|it| Some((it.number, it.cells.as_ref().err()?)))
    {
        return Err(format!("row {number}: {cause}"));
    }
    let Row { number, cells } = first.remove(index);
    let header = cells?;
    let names = Vec::from_iter(header.iter().map(name));
    let mut seen = HashSet::new();
    let mut twins = names
        .iter()
        .filter(|it| !it.is_empty() && !seen.insert(*it));
    if let Some(twin) = twins.find(|twin| wanted.iter().any(|it| fold(it) == fold(twin))) {
        return Err(format!(
            "row {number}: two columns are called \"{twin}\"; rename one"
        ));
    }
    for row in rest.into_iter().map(Ok).chain(rows) {
        let Row { number, cells } = row?;
        // Joined exports repeat their header.
        if cells.as_ref() == Ok(&header) {
            continue;
        }
        let record = cells.and_then(|cells| {
            if cells.iter().skip(names.len()).any(|it| !is_blank(it)) {
                return Err(format!("it has more cells than the header's {}; put a text with the separator in it in quotation marks", names.len()));
            }
            if is_total(&cells) {
                return Err("it looks like a row of totals, and is not merged".to_owned());
            }
            let named = names.iter().zip(cells).filter(|it| !it.0.is_empty());
            Ok(Value::Object(Map::from_iter(named.filter_map(|(name, cell)| Some((name.clone(), cell?))))))
        });
        if each(Position::Row(number), record).is_break() {
            break;
        }
    }
    Ok(())
}
