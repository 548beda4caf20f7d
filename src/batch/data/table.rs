//! From the rows of a CSV file or a sheet to records: finds the header, and names the cells.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::{Each, Position};
use docx::merge::fold;

/// The header is among this many rows that are not blank.
pub const HEADER_ROWS: usize = 30;

/// Why a row of totals is no record.
pub const TOTALS: &str = "it looks like a row of totals, and is not merged";

/// `None` is a cell that has no value, such as `#N/A`.
pub type Cell = Option<Value>;

/// A formula without its result.
pub const UNCOMPUTED: Cell = Some(Value::Null);

#[derive(PartialEq)]
pub enum Layout {
    /// A row of another length than the header has a separator too many or too few.
    Separated,
    /// A cell knows its column, so one that is left out is blank, and one beyond the header a note.
    Grid,
}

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
        None | Some(Value::Null) => String::new(),
        Some(other) => other.to_string(),
    }
}

fn is_total(cells: &[Cell]) -> bool {
    let is_label = |cell| {
        matches!(
            &*fold(&name(cell)),
            "total" | "totals" | "subtotal" | "grandtotal"
        )
    };
    let mut filled = cells.iter().filter(|cell| !is_blank(cell));
    cells.iter().any(is_blank) && filled.next().is_some_and(is_label)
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
/// names. A title may have one too, so among rows with one it has most cells. Without any such name
/// it is the first of several cells.
pub fn header(rows: &[Row], wanted: &[String]) -> Option<(usize, (usize, usize))> {
    let wanted = HashSet::<_>::from_iter(wanted.iter().map(|it| fold(it)));
    let scores = rows.iter().take(HEADER_ROWS).map(|row| {
        let names = HashSet::from_iter(row.filled().map(|it| fold(&name(it))));
        (names.intersection(&wanted).count(), row.filled().count())
    });
    scores
        .enumerate()
        .rev()
        .max_by_key(|&(_, (found, width))| match found {
            0 => (0, width.min(2)),
            1 => (1, width),
            _ => (found, 0),
        })
}

pub fn records(
    rows: impl Iterator<Item = Result<Row, String>>,
    layout: Layout,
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
    let mut names = Vec::from_iter(cells?.iter().map(name));
    let is_wanted = |name: &str| wanted.iter().any(|it| fold(it) == fold(name));
    let mut seen = HashSet::new();
    let mut twins = names
        .iter()
        .filter(|it| !it.is_empty() && !seen.insert(*it));
    if let Some(twin) = twins.find(|it| is_wanted(it)) {
        return Err(format!(
            "row {number}: two columns are called \"{twin}\"; rename one"
        ));
    }
    let known = HashSet::<_>::from_iter(
        names
            .iter()
            .filter(|it| !it.is_empty())
            .map(|it| it.to_lowercase()),
    );
    for row in rest.into_iter().map(Ok).chain(rows) {
        let Row { number, mut cells } = row?;
        if let Ok(cells) = &mut cells {
            // Joined exports repeat their header, and not always in the same order.
            if is_header(cells, &known) {
                names = cells.iter().map(name).collect();
                continue;
            }
            if layout == Layout::Grid {
                cells.resize(names.len(), Some("".into()));
                if cells.iter().all(is_blank) {
                    continue;
                }
            }
        }
        let record = cells.and_then(|cells| record(&names, cells, &is_wanted));
        if each(Position::Row(number), record).is_break() {
            break;
        }
    }
    Ok(())
}

/// Whether it has all the `known` names, which are in lower case, and begins with one.
fn is_header(cells: &[Cell], known: &HashSet<String>) -> bool {
    let names = cells.iter().filter(|it| !is_blank(it));
    let mut names = names.map(|it| name(it).to_lowercase()).peekable();
    names.peek().is_some_and(|it| known.contains(it)) && known.is_subset(&names.collect())
}

fn record(
    names: &[String],
    cells: Vec<Cell>,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Value, String> {
    if cells.iter().skip(names.len()).any(|it| !is_blank(it)) {
        return Err(format!(
            "it has more cells than the header's {}; put a text with the separator in it in quotation marks",
            names.len()
        ));
    }
    if is_total(&cells) {
        return Err(TOTALS.to_owned());
    }
    let mut record = Map::with_capacity(names.len());
    for (name, cell) in names.iter().zip(cells).filter(|it| !it.0.is_empty()) {
        match cell {
            Some(Value::Null) if is_wanted(name) => {
                return Err(format!(
                    "the formula under \"{name}\" was never computed; open and save the workbook in Excel or LibreOffice"
                ));
            }
            None | Some(Value::Null) => {}
            Some(value) => drop(record.insert(name.clone(), value)),
        }
    }
    Ok(record.into())
}
