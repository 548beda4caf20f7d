//! A sheet of a workbook. Numbers stay numbers, and dates are written as ISO 8601.

use std::io::{Read, Seek};

use calamine::{DataRef, Reader, SheetVisible, Xlsx, XlsxError};
use serde_json::Value;

use super::Each;
use super::table::{self, Cell, HEADER_ROWS, Row};
use crate::document::merge::tidy;
use crate::document::{Limits, limits};

/// Excel's own limit.
const MAX_COLUMNS: usize = 16_384;

fn damaged(error: impl std::fmt::Display) -> String {
    format!("it is no readable .xlsx workbook ({error})")
}

pub fn read(
    mut file: impl Read + Seek,
    sheet: Option<&str>,
    wanted: &[String],
    each: &mut Each,
) -> Result<(), String> {
    check_size(&mut file)?;
    let mut book = Xlsx::new(file).map_err(damaged)?;
    let sheets = book.sheets_metadata().to_vec();
    let name = match sheet {
        Some(asked) => {
            let names = Vec::from_iter(sheets.iter().map(|it| &*it.name));
            let found = names
                .iter()
                .copied()
                .find(|it| it.to_lowercase() == asked.to_lowercase());
            found.ok_or(format!(
                "it has no sheet \"{asked}\", only {}",
                names.join(", ")
            ))?
        }
        None => {
            let shown = sheets
                .iter()
                .filter(|it| it.visible == SheetVisible::Visible);
            let best = shown.rev().max_by_key(|sheet| {
                let first = rows(&mut book, &sheet.name)
                    .ok()?
                    .map_while(Result::ok)
                    .filter(Row::has_content);
                table::header(&Vec::from_iter(first.take(HEADER_ROWS)), wanted).map(|it| it.1.0)
            });
            &best.ok_or("it has no visible sheet")?.name
        }
    };
    table::records(rows(&mut book, name).map_err(damaged)?, wanted, each)
}

/// A workbook's texts are held in memory, so it is bounded as a document is.
fn check_size(file: impl Read + Seek) -> Result<(), String> {
    let mut zip = zip::ZipArchive::new(file).map_err(damaged)?;
    let max = Limits::default().max_expanded;
    let mut room = max;
    for index in 0..zip.len() {
        let entry = zip.by_index(index).map_err(damaged)?;
        let size =
            std::io::copy(&mut entry.take(room + 1), &mut std::io::sink()).map_err(damaged)?;
        let left = room.checked_sub(size).filter(|_| index < limits::MAX_PARTS);
        room = left.ok_or(format!(
            "the workbook expands past {max} bytes; save the sheet as CSV"
        ))?;
    }
    Ok(())
}

fn rows<'a, R: Read + Seek>(
    book: &'a mut Xlsx<R>,
    sheet: &str,
) -> Result<impl Iterator<Item = Result<Row, String>> + use<'a, R>, XlsxError> {
    let mut reader = book.worksheet_cells_reader(sheet)?;
    // A format such as `00000` is how a postcode keeps its zeros.
    let widths = Vec::from_iter(reader.styles().iter().map(|style| {
        let code = style.number_format.as_ref().map(|it| &it.format_code);
        code.filter(|it| it.bytes().all(|it| it == b'0'))
            .map_or(0, |it| it.len().min(255))
    }));
    let mut cells =
        std::iter::from_fn(move || reader.next_cell_with_style_id().transpose()).peekable();
    let mut width = 0;
    Ok(std::iter::from_fn(move || {
        let row = match cells.peek()? {
            Ok((cell, _)) => cell.get_position().0,
            Err(_) => return cells.next()?.err().map(|it| Err(damaged(it))),
        };
        let mut values = vec![Some("".into()); width];
        while let Some(Ok((cell, style))) =
            cells.next_if(|it| it.as_ref().is_ok_and(|it| it.0.get_position().0 == row))
        {
            let column = cell.get_position().1 as usize;
            if column < MAX_COLUMNS && *cell.get_value() != DataRef::Empty {
                width = width.max(column + 1);
                values.resize(width, Some("".into()));
                values[column] = value(cell.get_value(), widths.get(style).copied().unwrap_or(0));
            }
        }
        Some(Ok(Row {
            number: u64::from(row) + 1,
            cells: Ok(values),
        }))
    }))
}

fn value(cell: &DataRef, width: usize) -> Cell {
    let whole = |number: i64| match width {
        0 | 1 => Value::from(number),
        _ => format!("{number:0width$}").into(),
    };
    Some(match cell {
        DataRef::Int(number) => whole(*number),
        DataRef::Float(number) if number.fract() == 0.0 && number.abs() < 1e18 => {
            whole(*number as i64)
        }
        DataRef::Float(number) => tidy(*number).into(),
        DataRef::SharedString(text) => text.trim().into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.trim().into()
        }
        DataRef::Bool(value) => (*value).into(),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            format!(
                "{:02}:{:02}:{:02}",
                seconds / 3600,
                (seconds / 60 % 60).abs(),
                (seconds % 60).abs()
            )
            .into()
        }
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}").into(),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}").into()
            }
        },
        DataRef::Empty => "".into(),
        DataRef::Error(_) => return None,
    })
}
