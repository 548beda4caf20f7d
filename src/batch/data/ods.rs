//! An OpenDocument spreadsheet (ODF 1.3, part 3, 9.1), read as a stream. calamine would hold all of
//! it in memory, and tells neither a percentage nor a code with leading zeros from a plain number.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Seek};

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use serde_json::Value;
use zip::ZipArchive;

use super::cell::{Format, clock};
use super::table::{self, Cell, Row};
use super::workbook::{MAX_COLUMNS, Rows, Sheet, Workbook, damaged, too_large};
use docx::Limits;

pub const CONTENT: &str = "content.xml";
/// LibreOffice's own limits on the rows of a sheet, and Excel's on the characters of a cell.
const MAX_ROWS: u64 = 16 << 20;
const MAX_CELL: usize = 32_767;
/// What a repeated cell may bring to one row.
const MAX_ROW_BYTES: usize = 16 << 20;

pub struct Book<R> {
    zip: ZipArchive<R>,
    sheets: Vec<Sheet>,
}

struct Content<R> {
    reader: Reader<R>,
    buffer: Vec<u8>,
    /// The bytes that repeated rows may still come to.
    room: u64,
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut all = tag.attributes();
    let found = all
        .with_checks(false)
        .flatten()
        .find(|own| own.key.0 == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into())
}

fn repeats(tag: &BytesStart, name: &str) -> u64 {
    (attribute(tag, name).and_then(|count| count.parse().ok()))
        .map_or(1, |count: u64| count.min(MAX_ROWS))
}

impl<R: Read + Seek> Book<R> {
    pub fn open(mut zip: ZipArchive<R>) -> Result<Self, String> {
        let (mut sheets, mut hidden, mut style) = (Vec::new(), HashSet::new(), None);
        let mut content = Content::of(&mut zip)?;
        while let Some(tag) = content.next_within("office:document-content")? {
            match tag.name().0 {
                "style:style" => style = attribute(&tag, "style:name"),
                "style:table-properties"
                    if attribute(&tag, "table:display").as_deref() == Some("false") =>
                {
                    hidden.extend(style.take());
                }
                "table:table" => {
                    sheets.push(Sheet {
                        name: attribute(&tag, "table:name").unwrap_or_default(),
                        is_visible: attribute(&tag, "table:style-name")
                            .is_none_or(|own| !hidden.contains(&own)),
                    });
                    content.skip(&tag)?;
                }
                "office:text" => return Err("it is a text document, and no spreadsheet".into()),
                _ => {}
            }
        }
        drop(content);
        Ok(Self { zip, sheets })
    }
}

impl<R: Read + Seek> Workbook for Book<R> {
    fn sheets(&self) -> Vec<Sheet> {
        self.sheets.clone()
    }

    fn rows(&mut self, mut sheet: usize) -> Result<Rows<'_>, String> {
        let mut content = Content::of(&mut self.zip)?;
        while let Some(tag) = content.next_within("office:document-content")? {
            match (tag.name().0, sheet) {
                ("table:table", 0) => break,
                ("table:table", _) => {
                    content.skip(&tag)?;
                    sheet -= 1;
                }
                _ => {}
            }
        }
        let (mut cells, mut number, mut last) = (Vec::new(), 0, 0);
        let mut next = move || {
            while number == last || cells.is_empty() {
                let Some((own, count)) = content.row()?.filter(|_| last < MAX_ROWS) else {
                    return Ok(None);
                };
                (cells, number, last) = (own, last, last + count);
            }
            number += 1;
            let cells = Ok(cells.clone());
            Ok(Some(Row { number, cells }))
        };
        Ok(Box::new(
            std::iter::from_fn(move || next().transpose()).fuse(),
        ))
    }
}

impl<'a> Content<Box<dyn BufRead + 'a>> {
    fn of(zip: &'a mut ZipArchive<impl Read + Seek>) -> Result<Self, String> {
        let entry = zip.by_name(CONTENT).map_err(damaged)?;
        let mut reader = Reader::from_reader(Box::new(BufReader::new(entry)) as Box<dyn BufRead>);
        reader.config_mut().expand_empty_elements = true;
        Ok(Self {
            reader,
            buffer: Vec::new(),
            room: Limits::default().max_expanded,
        })
    }
}

impl<R: BufRead> Content<R> {
    fn event(&mut self) -> Result<Event<'_>, String> {
        self.buffer.clear();
        match self
            .reader
            .read_event_into(&mut self.buffer)
            .map_err(damaged)?
        {
            Event::Eof => Err(damaged("it ends too soon")),
            event => Ok(event),
        }
    }

    /// The next start tag at any depth, unless the end of `parent` comes first.
    fn next_within(&mut self, parent: &str) -> Result<Option<BytesStart<'static>>, String> {
        loop {
            match self.event()? {
                Event::Start(tag) => return Ok(Some(tag.into_owned())),
                Event::End(tag) if tag.name().0 == parent => return Ok(None),
                _ => {}
            }
        }
    }

    fn skip(&mut self, tag: &BytesStart) -> Result<(), String> {
        let skipped = self.reader.read_to_end_into(tag.name(), &mut self.buffer);
        skipped.map(drop).map_err(damaged)
    }

    /// The next row of the sheet without the blanks at its end, and how often it stands there.
    fn row(&mut self) -> Result<Option<(Vec<Cell>, u64)>, String> {
        let count = loop {
            match self.next_within("table:table")? {
                None => return Ok(None),
                Some(tag) if tag.name().0 == "table:table-row" => {
                    break repeats(&tag, "table:number-rows-repeated");
                }
                Some(tag) if tag.name().0 == "table:shapes" => self.skip(&tag)?,
                Some(_) => {}
            }
        };
        let (mut cells, mut column, mut bytes) = (Vec::new(), 0, 0);
        while let Some(tag) = self.next_within("table:table-row")? {
            let (text, start) = (self.text(&tag)?, column);
            column =
                MAX_COLUMNS.min(start + repeats(&tag, "table:number-columns-repeated") as usize);
            let cell = value(&tag, text.trim());
            if cell != Some("".into()) {
                bytes += (text.len() + tag.len()) * (column - start);
                if bytes > MAX_ROW_BYTES {
                    return Err(format!("a row has more than {MAX_ROW_BYTES} bytes"));
                }
                cells.resize(start, Some("".into()));
                cells.resize(column, cell);
            }
        }
        let repeated = count.saturating_sub(1) * (bytes + cells.len()) as u64;
        self.room = self.room.checked_sub(repeated).ok_or_else(too_large)?;
        Ok(Some((cells, count)))
    }

    /// What a cell shows, without its comment and the drawings on it.
    fn text(&mut self, cell: &BytesStart) -> Result<String, String> {
        let (mut text, mut depth) = (String::new(), 0);
        loop {
            match self.event()? {
                Event::End(tag) if tag.name() == cell.name() => return Ok(text),
                Event::End(_) => depth -= 1,
                Event::Text(piece) if depth > 0 => text += &piece.xml10_content(),
                Event::CData(piece) => text += &piece.xml10_content(),
                Event::GeneralRef(name) => {
                    text +=
                        &quick_xml::escape::unescape(&format!("&{};", &*name)).map_err(damaged)?;
                }
                Event::Start(tag) => {
                    match tag.name().0 {
                        "text:p" | "text:line-break" => text.push('\n'),
                        "text:tab" => text.push('\t'),
                        "text:s" => {
                            let room = MAX_CELL.saturating_sub(text.len());
                            text += &" ".repeat(room.min(repeats(&tag, "text:c") as usize));
                        }
                        name if name.starts_with("text:") => {}
                        _ => {
                            let tag = tag.into_owned();
                            self.skip(&tag)?;
                            continue;
                        }
                    }
                    depth += 1;
                }
                _ => {}
            }
        }
    }
}

fn value(cell: &BytesStart, shown: &str) -> Cell {
    let own = |name| attribute(cell, name);
    if [own("calcext:value-type"), own("office:value-type")].contains(&Some("error".into())) {
        return None;
    }
    let number = || {
        own("office:value")?
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
    };
    Some(match own("office:value-type").as_deref() {
        None if shown.is_empty() && own("table:formula").is_some() => return table::UNCOMPUTED,
        Some("float") => code_or_number(number()?, shown),
        Some("currency") => Format::Plain.apply(number()?),
        Some("percentage") => Format::Percent.apply(number()?),
        Some("boolean") => own("office:boolean-value")?
            .eq_ignore_ascii_case("true")
            .into(),
        Some("date") => {
            let moment = own("office:date-value")?;
            let to_the_second = moment.get(..19).unwrap_or(&moment);
            to_the_second
                .trim_end_matches("T00:00:00")
                .replace('T', " ")
                .into()
        }
        Some("time") => clock(seconds(&own("office:time-value")?)?).into(),
        _ => own("office:string-value")
            .filter(|text| !text.is_empty())
            .as_deref()
            .unwrap_or(shown)
            .trim()
            .into(),
    })
}

/// A format such as `00000` or `"INV-"000` has made a code of a number whose digits are all shown.
fn code_or_number(number: f64, shown: &str) -> Value {
    let digits = String::from_iter(shown.chars().filter(char::is_ascii_digit));
    let is_padded = digits.len() > 1 && digits.starts_with('0');
    let is_divided = shown.trim_start_matches('-').contains('-');
    if digits.parse() == Ok(number) && !shown.contains(['.', ',']) && (is_padded || is_divided) {
        return shown.into();
    }
    Format::Plain.apply(number)
}

/// The seconds in a duration such as `PT10H30M00S`.
fn seconds(duration: &str) -> Option<i64> {
    let (sign, rest) = duration.split_once('P')?;
    let mut total = 0.0;
    for part in rest.replace('T', "").split_inclusive(['D', 'H', 'M', 'S']) {
        let units = [('D', 86_400.0), ('H', 3600.0), ('M', 60.0), ('S', 1.0)];
        let (amount, length) =
            (units.iter()).find_map(|(unit, length)| Some((part.strip_suffix(*unit)?, length)))?;
        total += amount.parse::<f64>().ok()? * length;
    }
    Some(if sign == "-" { -total } else { total }.round() as i64)
}
