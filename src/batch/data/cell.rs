//! What a workbook's cell gives. Numbers stay numbers, and dates are written as ISO 8601.

use calamine::{DataRef, ExcelDateTime, ExcelDateTimeType};
use serde_json::Value;

use super::table::Cell;
use docx::merge::tidy;

/// The day after 31 December 9999, with which Excel's dates end.
const END_OF_DATES: f64 = 2_958_466.0;

/// The number formats without which a cell would say something else.
pub enum Format {
    Plain,
    Percent,
    /// A format such as `00000` or `000-00-0000`, by which a code keeps its zeros. `None` is a digit.
    Code(Vec<Option<char>>),
}

impl Format {
    pub fn parse(code: &str) -> Self {
        let (mut places, mut is_quoted, mut is_code) = (Vec::new(), false, true);
        let mut characters = code.chars().take(255);
        while let Some(character) = characters.next() {
            match character {
                '"' => is_quoted = !is_quoted,
                _ if is_quoted => places.push(Some(character)),
                '\\' => places.extend(characters.next().map(Some)),
                '_' => drop(characters.next()),
                '%' => return Self::Percent,
                ';' => break,
                '0' => places.push(None),
                '-' | ' ' | '(' | ')' | '+' => places.push(Some(character)),
                _ => is_code = false,
            }
        }
        if is_code && places.iter().filter(|it| it.is_none()).count() > 1 {
            Self::Code(places)
        } else {
            Self::Plain
        }
    }

    pub fn apply(&self, number: f64) -> Value {
        let number = tidy(number);
        // By way of its digits, since a float beyond 2^53 is not the number that it was typed as.
        match (self, number.to_string().parse::<i64>()) {
            (Self::Percent, _) => format!("{}%", tidy(number * 100.0)).into(),
            (Self::Code(places), Ok(whole @ 0..)) => {
                let count = places.iter().filter(|it| it.is_none()).count();
                let digits = format!("{whole:0count$}");
                // The first place also takes the digits that have none.
                let (first, rest) = digits.split_at(digits.len() - count + 1);
                let mut digits = [first.to_owned()]
                    .into_iter()
                    .chain(rest.chars().map(String::from));
                let shown = places
                    .iter()
                    .filter_map(|it| it.map(String::from).or_else(|| digits.next()));
                String::from_iter(shown).into()
            }
            (_, Ok(whole)) => whole.into(),
            _ if number.fract() == 0.0 => number.to_string().into(),
            _ => number.into(),
        }
    }
}

pub fn value(cell: &DataRef, format: &Format, is_1904: bool) -> Cell {
    Some(match cell {
        DataRef::Int(number) => format.apply(*number as f64),
        DataRef::Float(number) if number.is_finite() => format.apply(*number),
        DataRef::SharedString(text) => text.trim().into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.trim().into()
        }
        DataRef::Bool(value) => (*value).into(),
        DataRef::DateTime(time) if time.as_f64().abs() < END_OF_DATES => {
            moment(time, is_1904).into()
        }
        DataRef::DateTime(time) => format.apply(time.as_f64()),
        DataRef::Empty => "".into(),
        DataRef::Float(_) | DataRef::Error(_) => return None,
    })
}

/// Writes a time to the nearest second, since a computed 10:00 may be stored as just short of it.
fn moment(time: &ExcelDateTime, is_1904: bool) -> String {
    let seconds = (time.as_f64() * 86_400.0).round() as i64;
    if time.is_duration() || time.as_f64() < 1.0 {
        return clock(seconds);
    }
    let day = ExcelDateTime::new(
        (seconds / 86_400) as f64,
        ExcelDateTimeType::DateTime,
        is_1904,
    );
    let (year, month, day, ..) = day.to_ymd_hms_milli();
    match seconds % 86_400 {
        0 => format!("{year:04}-{month:02}-{day:02}"),
        rest => format!("{year:04}-{month:02}-{day:02} {}", clock(rest)),
    }
}

/// Writes a duration as hours, minutes and seconds.
pub fn clock(seconds: i64) -> String {
    let (sign, all) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
    format!(
        "{sign}{:02}:{:02}:{:02}",
        all / 3600,
        all / 60 % 60,
        all % 60
    )
}
