//! A workbook of Excel 2007 and later.

use std::collections::HashSet;
use std::io::{Read, Seek};

use calamine::{DataRef, Reader, Xlsx, XlsxError};

use super::cell::{Format, value};
use super::table::{self, Row};
use super::workbook::{MAX_COLUMNS, Rows, Sheet, Workbook, damaged};

pub fn open<R: Read + Seek>(file: R) -> Result<impl Workbook, String> {
    Xlsx::new(file).map_err(damaged)
}

impl<R: Read + Seek> Workbook for Xlsx<R> {
    fn sheets(&self) -> Vec<Sheet> {
        self.sheets_metadata().iter().map(Sheet::from).collect()
    }

    fn rows(&mut self, sheet: usize) -> Result<Rows<'_>, String> {
        let name = self.sheets().swap_remove(sheet).name;
        let uncomputed = uncomputed(self, &name).map_err(damaged)?;
        Ok(Box::new(rows(self, &name, uncomputed).map_err(damaged)?))
    }

    fn first_rows(&mut self, sheet: usize) -> Result<Rows<'_>, String> {
        let name = self.sheets().swap_remove(sheet).name;
        Ok(Box::new(
            rows(self, &name, HashSet::new()).map_err(damaged)?,
        ))
    }
}

/// The formulas that were saved without a result, as programs other than spreadsheets save them.
fn uncomputed(
    book: &mut Xlsx<impl Read + Seek>,
    sheet: &str,
) -> Result<HashSet<(u32, u32)>, XlsxError> {
    let (mut reader, mut found) = (book.worksheet_cells_reader(sheet)?, HashSet::new());
    while let Some(cell) = reader.next_cell_with_formula_metadata()? {
        found.extend((cell.formula.is_some() && cell.value == DataRef::Empty).then_some(cell.pos));
    }
    Ok(found)
}

fn rows<'a, R: Read + Seek>(
    book: &'a mut Xlsx<R>,
    sheet: &str,
    uncomputed: HashSet<(u32, u32)>,
) -> Result<impl Iterator<Item = Result<Row, String>> + use<'a, R>, XlsxError> {
    let is_1904 = book.has_1904_epoch();
    let mut reader = book.worksheet_cells_reader(sheet)?;
    let formats = Vec::from_iter(reader.styles().iter().map(|style| {
        let format = style.number_format.as_ref();
        format.map_or(Format::Plain, |it| Format::parse(&it.format_code))
    }));
    let mut cells =
        std::iter::from_fn(move || reader.next_cell_with_style_id().transpose()).peekable();
    Ok(std::iter::from_fn(move || {
        let row = match cells.peek()? {
            Ok((cell, _)) => cell.get_position().0,
            Err(_) => return cells.next()?.err().map(|it| Err(damaged(it))),
        };
        let mut values = Vec::new();
        while let Some(Ok((cell, style))) = cells.next_if(|next| {
            next.as_ref()
                .is_ok_and(|(cell, _)| cell.get_position().0 == row)
        }) {
            let value = match cell.get_value() {
                DataRef::Empty if uncomputed.contains(&cell.get_position()) => table::UNCOMPUTED,
                DataRef::Empty => continue,
                cell => value(cell, formats.get(style).unwrap_or(&Format::Plain), is_1904),
            };
            let column = cell.get_position().1 as usize;
            if column < MAX_COLUMNS {
                values.resize(values.len().max(column + 1), Some("".into()));
                values[column] = value;
            }
        }
        Some(Ok(Row {
            number: u64::from(row) + 1,
            cells: Ok(values),
        }))
    }))
}
