//! A workbook of Excel 97 to 2003.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use calamine::{Data, DataRef, Reader, Xls, XlsOptions};

use super::cell::{self, Format};
use super::table::Row;
use super::workbook::{Rows, Sheet, Workbook, damaged, too_large};
use docx::Limits;

/// The most cells that a workbook may have. All its sheets are held in memory, with their empty cells.
const MAX_CELLS: usize = 8_000_000;

/// The types of records ([MS-XLS] 2.3).
const BOF: u16 = 0x0809;
const EOF: u16 = 0x000A;
const BOUND_SHEET: u16 = 0x0085;
const FORMAT: u16 = 0x041E;
const XF: u16 = 0x00E0;
const NUMBER: u16 = 0x0203;
const RK: u16 = 0x027E;
const MUL_RK: u16 = 0x00BD;
const FORMULA: u16 = 0x0006;
const BIFF8: u16 = 0x0600;

/// calamine reads the values but not the number formats, without which `01067` would be 1067.
pub struct Book {
    values: Xls<Cursor<Vec<u8>>>,
    stream: Vec<u8>,
    /// The number format of each cell format.
    formats: Vec<Format>,
    /// Where each sheet begins in the stream.
    starts: Vec<usize>,
}

fn word(data: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*data.get(at..)?.first_chunk()?))
}

/// The type and the data of each record of the substream that `stream` begins with.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let mut depth = 0;
    std::iter::from_fn(move || {
        let (kind, length) = (word(stream, 0)?, word(stream, 2)?);
        let data;
        (data, stream) = stream[4..].split_at_checked(length.into())?;
        // A chart has a substream of its own within its sheet's.
        depth += i32::from(kind == BOF) - i32::from(kind == EOF);
        (depth > 0).then_some((if depth == 1 { kind } else { 0 }, data))
    })
}

/// The code in a `Format` record ([MS-XLS] 2.4.126).
fn format_code(data: &[u8], is_biff8: bool) -> Option<String> {
    let text = data.get(if is_biff8 { 5 } else { 3 }..)?;
    if is_biff8 && data[4] & 1 == 1 {
        let units = text
            .as_chunks()
            .0
            .iter()
            .map(|pair| u16::from_le_bytes(*pair));
        return Some(String::from_utf16_lossy(&Vec::from_iter(units)));
    }
    Some(text.iter().copied().map(char::from).collect())
}

impl Book {
    pub fn open(file: impl Read) -> Result<Self, String> {
        let (max, mut bytes) = (Limits::default().max_expanded, Vec::new());
        if file
            .take(max + 1)
            .read_to_end(&mut bytes)
            .map_err(damaged)? as u64
            > max
        {
            return Err(too_large());
        }
        let mut compound = cfb::CompoundFile::open(Cursor::new(&bytes)).map_err(damaged)?;
        if compound.is_stream("EncryptedPackage") {
            return Err("the workbook has a password; save it without one".into());
        }
        let name = if compound.is_stream("Workbook") {
            "Workbook"
        } else {
            "Book"
        };
        let mut stream = Vec::new();
        (compound.open_stream(name))
            .and_then(|content| content.take(max).read_to_end(&mut stream))
            .map_err(damaged)?;
        drop(compound);

        // These two are built in.
        let mut codes = HashMap::from([(9, "0%".to_owned()), (10, "0.00%".to_owned())]);
        let (mut ids, mut starts, is_biff8) =
            (Vec::new(), Vec::new(), word(&stream, 4) == Some(BIFF8));
        for (kind, data) in records(&stream) {
            match kind {
                FORMAT => codes.extend(word(data, 0).zip(format_code(data, is_biff8))),
                XF => ids.push(word(data, 2)),
                BOUND_SHEET => starts.extend(
                    data.first_chunk()
                        .map(|at| u32::from_le_bytes(*at) as usize),
                ),
                _ => {}
            }
        }
        let format = |id: Option<u16>| {
            id.and_then(|id| codes.get(&id))
                .map_or(Format::Plain, |code| Format::parse(code))
        };
        let mut options = XlsOptions::default();
        options.max_cells = MAX_CELLS;
        Ok(Self {
            values: Xls::new_with_options(Cursor::new(bytes), options).map_err(damaged)?,
            formats: ids.into_iter().map(format).collect(),
            stream,
            starts,
        })
    }

    /// The format of each number that has more than a plain one, by its row and column.
    fn formats_in(&self, sheet: usize) -> HashMap<(usize, usize), &Format> {
        let stream = self
            .starts
            .get(sheet)
            .and_then(|&start| self.stream.get(start..));
        let mut found = HashMap::new();
        for (kind, data) in records(stream.unwrap_or_default()) {
            let count = match kind {
                NUMBER | RK | FORMULA => 1,
                MUL_RK => data.len().saturating_sub(6) / 6,
                _ => 0,
            };
            found.extend((0..count).filter_map(|index| {
                let format = self.formats.get(usize::from(word(data, 4 + 6 * index)?))?;
                let place = (word(data, 0)?.into(), usize::from(word(data, 2)?) + index);
                (!matches!(format, Format::Plain)).then_some((place, format))
            }));
        }
        found
    }
}

impl Workbook for Book {
    fn sheets(&self) -> Vec<Sheet> {
        self.values
            .sheets_metadata()
            .iter()
            .map(Sheet::from)
            .collect()
    }

    fn rows(&mut self, sheet: usize) -> Result<Rows<'_>, String> {
        let name = self.sheets().swap_remove(sheet).name;
        let range = self.values.worksheet_range(&name).map_err(damaged)?;
        let (formats, is_1904) = (self.formats_in(sheet), self.values.has_1904_epoch());
        let (top, left) = range.start().unwrap_or_default();
        let (top, left) = (top as usize, left as usize);
        Ok(Box::new((0..range.height()).map(move |row| {
            let cells = range[row].iter().zip(left..).map(|(data, column)| {
                let format = formats.get(&(top + row, column)).copied();
                cell::value(&borrowed(data), format.unwrap_or(&Format::Plain), is_1904)
            });
            Ok(Row {
                number: (top + row + 1) as u64,
                cells: Ok(cells.collect()),
            })
        })))
    }
}

fn borrowed(data: &Data) -> DataRef<'_> {
    match data {
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            DataRef::SharedString(text)
        }
        Data::Bool(value) => DataRef::Bool(*value),
        Data::DateTime(time) => DataRef::DateTime(*time),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}
