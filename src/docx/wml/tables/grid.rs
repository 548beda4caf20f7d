//! The grid of a table: its rows, its cells and the columns that each covers (ECMA-376 17.4).

use crate::limits::MAX_COLUMNS;
use crate::wml::units::Twips;
use crate::xml::{Element, Ns, Tag};

/// The rows of a table or the cells of a row, through the content controls and other wrappers
/// around them for which `enters` holds.
pub fn members<'a>(
    parent: &'a Element,
    name: &str,
    enters: &impl Fn(&Element) -> bool,
) -> Vec<&'a Element> {
    let mut found = Vec::new();
    for child in parent.children() {
        if child.is(Ns::W, name) {
            found.push(child);
        } else if enters(child) {
            found.append(&mut members(child, name, enters));
        }
    }
    found
}

/// The widths of the columns that a table declares. Its rows may reach beyond them.
pub fn column_widths(table: &Element) -> Vec<Twips> {
    let grid = table.w("tblGrid").into_iter();
    let columns = grid.flat_map(|grid| grid.children_named(Ns::W, "gridCol"));
    (columns.map(|column| Twips(column.w_length("w").unwrap_or(0)))).collect()
}

/// A number of columns that a row or a cell gives in its `properties`, such as `gridAfter`.
pub fn column_count(owner: &impl Tag, properties: &str, name: &str) -> usize {
    let given = || {
        let value = owner.w_child(properties)?.w_child(name)?.w_value()?;
        value.trim().parse::<i64>().ok()
    };
    given().unwrap_or(0).clamp(0, MAX_COLUMNS as i64) as usize
}

/// The columns that a row leaves empty before its first cell.
pub fn columns_before(row: &impl Tag) -> usize {
    column_count(row, "trPr", "gridBefore")
}

/// The columns that a cell covers.
pub fn span(cell: &impl Tag) -> usize {
    column_count(cell, "tcPr", "gridSpan").max(1)
}

/// Whether a row is tracked as deleted.
pub fn is_deleted(row: &impl Tag) -> bool {
    (row.w_child("trPr")).is_some_and(|properties| properties.w_child("del").is_some())
}

/// Whether a row is repeated at the top of each page.
pub fn is_heading_row(row: &Element) -> bool {
    row.w("trPr").and_then(|own| own.switch("tblHeader")) == Some(true)
}

/// The part that a cell has in a merged one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Merge {
    #[default]
    None,
    Starts,
    Continues,
}

impl Merge {
    /// Reads the `w:vMerge` or `w:hMerge` called `name` in a `w:tcPr`.
    pub fn of(properties: Option<&impl Tag>, name: &str) -> Self {
        match properties.and_then(|properties| properties.w_child(name)) {
            None => Self::None,
            Some(merge) if merge.w_value().as_deref() == Some("restart") => Self::Starts,
            Some(_) => Self::Continues,
        }
    }
}

/// Whether a cell is the lower part of one that starts above it.
pub fn is_continued(cell: &impl Tag) -> bool {
    Merge::of(cell.w_child("tcPr"), "vMerge") == Merge::Continues
}
