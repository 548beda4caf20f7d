//! Reads records, one at a time, from JSON, JSON Lines, CSV files and workbooks as people save them.

mod cell;
mod csv;
mod json;
mod ods;
mod table;
mod workbook;
mod xls;
mod xlsx;

use std::fmt;
use std::io::{BufRead, BufReader, Read, Seek};
use std::ops::ControlFlow;

use serde::Serialize;
use serde_json::Value;

pub use crate::protocol::DataSource as Source;
pub(super) use table::TOTALS;

/// The start of a file, in which its kind and its header are looked for.
const HEAD: usize = 64 << 10;

/// Where a record is in its file, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Position {
    /// A row, as a spreadsheet numbers it.
    Row(u64),
    Line(u64),
    Record(u64),
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Row(number) => write!(f, "row {number}"),
            Self::Line(number) => write!(f, "line {number}"),
            Self::Record(number) => write!(f, "record {number}"),
        }
    }
}

/// Takes each record, or the reason why it cannot be read.
pub type Each<'a> = dyn FnMut(Position, Result<Value, String>) -> ControlFlow<()> + 'a;

impl Source {
    /// `wanted` are the names that the template uses, which tell a header from a title above it.
    pub fn read(
        &self,
        mut file: impl Read + Seek,
        wanted: &[String],
        each: &mut Each,
    ) -> Result<(), String> {
        file.rewind().map_err(|it| it.to_string())?;
        let mut file = BufReader::with_capacity(HEAD, file);
        let head = file.fill_buf().map_err(|it| it.to_string())?;
        let sheet = self.sheet.as_deref();
        if head.starts_with(b"PK\x03\x04") {
            let mut zip = zip::ZipArchive::new(file).map_err(workbook::damaged)?;
            workbook::check_size(&mut zip)?;
            return match zip.index_for_name(ods::CONTENT) {
                Some(_) => workbook::read(ods::Book::open(zip)?, sheet, wanted, each),
                None => workbook::read(xlsx::open(zip.into_inner())?, sheet, wanted, each),
            };
        }
        if head.starts_with(b"\xD0\xCF\x11\xE0") {
            return workbook::read(xls::Book::open(file)?, sheet, wanted, each);
        }
        if sheet.is_some() {
            return Err("only a workbook has sheets".into());
        }
        let mut file = self.encoding.unwrap_or_default().reader(file);
        let head = file.fill_buf().map_err(|it| it.to_string())?;
        if head.contains(&0) {
            return Err("it has a zero byte, so it is no text; if it is UTF-16, say so with --encoding utf-16le".into());
        }
        let opening = head.trim_ascii_start().first().copied();
        let ending = self
            .name
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        match (&*ending, opening) {
            ("csv" | "tsv", _) => csv::read(file, wanted, each),
            ("jsonl" | "ndjson", opening) if opening != Some(b'[') => json::read_lines(file, each),
            ("json", _) | (_, Some(b'{' | b'[')) => json::read(file, each),
            (_, Some(b'<')) => {
                Err("it is HTML or XML; open it in a spreadsheet, and save it as .xlsx".into())
            }
            _ => csv::read(file, wanted, each),
        }
    }
}
