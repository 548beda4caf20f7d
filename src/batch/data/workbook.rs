//! Chooses the sheet of a workbook, whatever its kind.

use std::io::{Read, Seek};

use super::Each;
use super::table::{self, HEADER_ROWS, Layout, Row};
use docx::{Limits, limits};

/// The most columns that a sheet can have in Excel, and in LibreOffice.
pub const MAX_COLUMNS: usize = 16_384;

pub type Rows<'a> = Box<dyn Iterator<Item = Result<Row, String>> + 'a>;

#[derive(Clone)]
pub struct Sheet {
    pub name: String,
    pub is_visible: bool,
}

pub trait Workbook {
    fn sheets(&self) -> Vec<Sheet>;

    fn rows(&mut self, sheet: usize) -> Result<Rows<'_>, String>;

    /// The rows for a look at the first few, which need not tell a blank from a formula without a
    /// result.
    fn first_rows(&mut self, sheet: usize) -> Result<Rows<'_>, String> {
        self.rows(sheet)
    }
}

impl From<&calamine::Sheet> for Sheet {
    fn from(sheet: &calamine::Sheet) -> Self {
        Self {
            name: sheet.name.clone(),
            is_visible: sheet.visible == calamine::SheetVisible::Visible,
        }
    }
}

pub fn damaged(error: impl std::fmt::Display) -> String {
    format!("it is no readable workbook, or it has a password ({error})")
}

pub fn read(
    mut book: impl Workbook,
    asked: Option<&str>,
    wanted: &[String],
    each: &mut Each,
) -> Result<(), String> {
    let sheets = book.sheets();
    let names = |indexes: &[usize]| {
        Vec::from_iter(indexes.iter().map(|&index| &*sheets[index].name)).join(", ")
    };
    let all = Vec::from_iter(0..sheets.len());
    let index = match asked {
        Some(asked) => (sheets.iter())
            .position(|sheet| sheet.name.to_lowercase() == asked.to_lowercase())
            .ok_or_else(|| format!("it has no sheet \"{asked}\", only {}", names(&all)))?,
        None => {
            let shown = all.into_iter().filter(|&index| sheets[index].is_visible);
            let scores =
                Vec::from_iter(shown.map(|index| (score(&mut book, index, wanted), index)));
            let most =
                (scores.iter().map(|(score, _)| *score).max()).ok_or("it has no visible sheet")?;
            let best = scores.iter().filter(|(score, _)| *score == most);
            let best = Vec::from_iter(best.map(|(_, index)| *index));
            if best.len() > 1 && matches!(most, Some((1.., true))) {
                return Err(format!(
                    "the sheets {} all have the template's fields; set the option sheet to one",
                    names(&best)
                ));
            }
            best[0]
        }
    };
    table::records(book.rows(index)?, Layout::Grid, wanted, each)
}

/// How many of the wanted names its header has, and whether a record follows.
fn score(book: &mut impl Workbook, sheet: usize, wanted: &[String]) -> Option<(usize, bool)> {
    let rows = book.first_rows(sheet).ok()?.map_while(Result::ok);
    let first = Vec::from_iter(rows.filter(Row::has_content).take(HEADER_ROWS + 1));
    let (index, (found, _)) = table::header(&first, wanted)?;
    Some((found, index + 1 < first.len()))
}

/// A workbook's texts are held in memory, so it is bounded as a document is.
pub fn check_size(zip: &mut zip::ZipArchive<impl Read + Seek>) -> Result<(), String> {
    let mut room = Limits::default().max_expanded;
    for index in 0..zip.len() {
        let entry = zip.by_index(index).map_err(damaged)?;
        let size =
            std::io::copy(&mut entry.take(room + 1), &mut std::io::sink()).map_err(damaged)?;
        let left = room.checked_sub(size).filter(|_| index < limits::MAX_PARTS);
        room = left.ok_or_else(too_large)?;
    }
    Ok(())
}

pub fn too_large() -> String {
    let max = Limits::default().max_expanded;
    format!("the workbook expands past {max} bytes; save the sheet as CSV")
}
