//! CSV with any of the usual separators. Every cell stays text.

use std::io::{self, BufRead, Read};

use ::csv::{ByteRecord, ReaderBuilder};

use super::Each;
use super::table::{self, HEADER_ROWS, Layout, Row};

const SEPARATORS: [u8; 4] = *b",;\t|";

pub fn read(mut file: impl BufRead, wanted: &[String], each: &mut Each) -> Result<(), String> {
    let head = file.fill_buf().map_err(|it| it.to_string())?;
    let (separator, is_declared) = match head {
        [
            b's' | b'S',
            b'e' | b'E',
            b'p' | b'P',
            b'=',
            separator,
            b'\r' | b'\n',
            ..,
        ] => (*separator, true),
        _ => {
            let score = |separator: &u8| {
                let first = rows(head, *separator).flatten().filter(Row::has_content);
                table::header(&Vec::from_iter(first.take(HEADER_ROWS)), wanted).map(|it| it.1)
            };
            (
                SEPARATORS
                    .into_iter()
                    .rev()
                    .max_by_key(score)
                    .unwrap_or(b','),
                false,
            )
        }
    };
    let rows = rows(file, separator).skip(is_declared.into());
    table::records(rows, Layout::Separated, wanted, each)
}

fn rows(file: impl Read, separator: u8) -> impl Iterator<Item = Result<Row, String>> {
    // The added line lets a quotation mark that is never closed be told from one that is.
    let file = Lines {
        file,
        separator,
        after_return: false,
        place: Place::Start,
    }
    .chain(&b"\n\0\n"[..]);
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(file);
    let (mut record, mut within_cells) = (ByteRecord::new(), 0);
    std::iter::from_fn(move || match reader.read_byte_record(&mut record) {
        Err(error) => Some(Err(error.to_string())),
        Ok(is_read) if !is_read || record.as_slice() == b"\0" => None,
        Ok(_) => {
            within_cells += record.as_slice().iter().filter(|it| **it == b'\n').count() as u64;
            let number = reader.position().line() - within_cells;
            if record.as_slice().ends_with(b"\0\n") {
                return Some(Err(format!(
                    "row {number}: a quotation mark is never closed"
                )));
            }
            let cell = |bytes: &[u8]| {
                if bytes.contains(&0) && bytes.contains(&b'\n') {
                    return Err(
                        "a quotation mark is not closed, and takes in rows below it".to_owned()
                    );
                }
                Ok(Some(String::from_utf8_lossy(bytes).trim().into()))
            };
            Some(Ok(Row {
                number: number - 1,
                cells: record.iter().map(cell).collect(),
            }))
        }
    })
}

/// Ends every line with a line feed alone, which is what the reader counts rows by. Where a cell
/// has run over several lines up to another's opening quotation mark, it puts a zero byte.
struct Lines<R> {
    file: R,
    separator: u8,
    after_return: bool,
    place: Place,
}

/// Where the reader is within a cell. In a quoted cell, the flag says whether a line has ended in it.
#[derive(Clone, Copy)]
enum Place {
    Start,
    Plain,
    Quoted(bool),
    AfterQuote(bool),
}

impl<R> Lines<R> {
    fn pass(&mut self, byte: u8) -> u8 {
        let ends = byte == self.separator || byte == b'\n';
        let is_runaway =
            matches!(self.place, Place::AfterQuote(true)) && !ends && !b"\" ".contains(&byte);
        self.place = match (self.place, byte) {
            (Place::Quoted(is_long), b'"') => Place::AfterQuote(is_long),
            (Place::Quoted(is_long), _) => Place::Quoted(is_long || byte == b'\n'),
            (Place::Start, b'"') => Place::Quoted(false),
            (Place::AfterQuote(is_long), b'"') => Place::Quoted(is_long),
            _ if ends => Place::Start,
            _ => Place::Plain,
        };
        if is_runaway { 0 } else { byte }
    }
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (length, mut kept) = (self.file.read(buffer)?, 0);
            for index in 0..length {
                let byte = buffer[index];
                let is_second =
                    std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n';
                if !is_second {
                    buffer[kept] = self.pass(if byte == b'\r' { b'\n' } else { byte });
                    kept += 1;
                }
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}
