//! JSON: one object, an array of them, or one on each line.

use std::io::BufRead;

use serde::de::{self, Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::Value;

use super::{Each, Position};

pub fn read(mut file: impl BufRead, each: &mut Each) -> Result<(), String> {
    let head = file
        .fill_buf()
        .map_err(|it| it.to_string())?
        .trim_ascii_start();
    let invalid = |error: serde_json::Error| {
        if error.is_io() {
            std::io::Error::from(error).to_string()
        } else {
            format!("it is not valid JSON: {error}")
        }
    };
    if head.starts_with(b"[") {
        let mut items = Items {
            each,
            is_stopped: false,
        };
        let mut parser = serde_json::Deserializer::from_reader(file);
        return match parser
            .deserialize_seq(&mut items)
            .and_then(|()| parser.end())
        {
            Err(error) if !items.is_stopped => Err(invalid(error)),
            _ => Ok(()),
        };
    }
    let line = head.split(|it| *it == b'\n').next().unwrap_or_default();
    if serde_json::from_slice::<IgnoredAny>(line).is_ok() {
        return read_lines(file, each);
    }
    for (number, record) in (1..).zip(serde_json::Deserializer::from_reader(file).into_iter()) {
        if each(Position::Record(number), Ok(record.map_err(invalid)?)).is_break() {
            break;
        }
    }
    Ok(())
}

pub fn read_lines(file: impl BufRead, each: &mut Each) -> Result<(), String> {
    let mut number = 0;
    for piece in file.split(b'\n') {
        let piece = piece.map_err(|it| it.to_string())?;
        // A carriage return alone ends a line too.
        for line in piece.trim_ascii_end().split(|byte| *byte == b'\r') {
            number += 1;
            let record = || {
                serde_json::from_slice(line)
                    .map_err(|it| format!("it is not valid JSON at column {}", it.column()))
            };
            if !line.trim_ascii().is_empty() && each(Position::Line(number), record()).is_break() {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// Hands over an array's items as they are parsed.
struct Items<'a, 'b> {
    each: &'a mut Each<'b>,
    is_stopped: bool,
}

impl<'de> Visitor<'de> for &mut Items<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an array of records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let mut number = 0;
        while let Some(record) = items.next_element::<Value>()? {
            number += 1;
            if (self.each)(Position::Record(number), Ok(record)).is_break() {
                self.is_stopped = true;
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}
