//! Lengths, colours, paper sizes and cell ranges, as people write them.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::wml::units::{MAX_TWIPS, twips_in};
use serde_json::Value;

/// Declares a value that is checked when it is read, and is written back as it was given.
macro_rules! written {
    ($(#[$about:meta])* $name:ident($meaning:ty), $parse:ident, $example:literal) => {
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "Value", into = "String")]
        #[schemars(with = "String")]
        pub struct $name(pub(super) $meaning, String);

        impl TryFrom<Value> for $name {
            type Error = String;

            fn try_from(value: Value) -> Result<Self, String> {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                match $parse(&text.trim().to_ascii_lowercase()) {
                    Some(meaning) => Ok(Self(meaning, text)),
                    None => Err(format!("\"{text:.40}\" is not {}", $example)),
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                Value::from(text).try_into()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.1
            }
        }
    };
}

written!(
    /// Such as `11pt`, `2cm`, `5mm`, `1in` or `40px`. A bare number is points.
    Length(i64), twips, "a length of at most 22in, such as \"11pt\", \"2cm\" or \"1in\""
);
written!(
    /// A multiple such as `1.5`, or a length.
    LineSpacing((i64, &'static str)), line_spacing, "a line spacing such as 1.5 or \"14pt\""
);
written!(
    /// `#RRGGBB`, a basic name such as `red`, or `none`.
    Color(Option<String>), color, "a colour such as \"#1F3864\", \"red\" or \"none\""
);
written!(
    /// `A3`, `A4`, `A5`, `Letter`, `Legal`, or such as `15cm x 20cm`.
    Paper((i64, i64)), paper, "a paper size such as \"A4\", \"Letter\" or \"15cm x 20cm\""
);
written!(
    Cells(Area),
    area,
    "a range of cells such as \"B2\", \"A1:C3\", \"2:4\" or \"B:C\""
);

/// Reads a length, and gives it in twentieths of a point.
pub fn twips(text: &str) -> Option<i64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[number.len()..] {
        "" => twips_in("pt")?,
        unit => twips_in(unit)?,
    };
    let twips = (number.trim().parse::<f64>().ok()? * unit).round();
    (twips.abs() <= MAX_TWIPS as f64).then_some(twips as i64)
}

fn line_spacing(text: &str) -> Option<(i64, &'static str)> {
    let spacing = match text.parse::<f64>() {
        Ok(lines) => (lines <= 10.0).then_some(((lines * 240.0).round() as i64, "auto"))?,
        Err(_) => (twips(text)?, "exact"),
    };
    (spacing.0 > 0).then_some(spacing)
}

fn color(text: &str) -> Option<Option<String>> {
    let digits = match text.trim_start_matches('#') {
        "none" | "auto" => return Some(None),
        "black" => "000000",
        "white" => "ffffff",
        "gray" | "grey" => "808080",
        "red" => "ff0000",
        "orange" => "ffa500",
        "yellow" => "ffff00",
        "green" => "008000",
        "cyan" => "00ffff",
        "blue" => "0000ff",
        "navy" => "000080",
        "purple" => "800080",
        "magenta" => "ff00ff",
        digits => digits,
    };
    let digits = match digits.len() {
        3 => digits.chars().flat_map(|digit| [digit; 2]).collect(),
        _ => digits.to_owned(),
    };
    let valid = digits.len() == 6 && digits.bytes().all(|it| it.is_ascii_hexdigit());
    valid.then(|| Some(digits.to_ascii_uppercase()))
}

impl Color {
    pub(super) fn or_auto(&self) -> &str {
        self.0.as_deref().unwrap_or("auto")
    }
}

fn paper(text: &str) -> Option<(i64, i64)> {
    Some(match text {
        "a3" => (16838, 23811),
        "a4" => (11906, 16838),
        "a5" => (8391, 11906),
        "letter" => (12240, 15840),
        "legal" => (12240, 20160),
        _ => {
            let (width, height) = text.split_once('x')?;
            let side = |text: &str| twips(text.trim()).filter(|it| *it >= 144);
            (side(width)?, side(height)?)
        }
    })
}

/// Rows and columns of a table, counted from zero. `None` stands for all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Area {
    pub rows: Option<Range<usize>>,
    pub columns: Option<Range<usize>>,
}

fn area(text: &str) -> Option<Area> {
    // The row and the column, from 1, with zero for one that is not given.
    let corner = |text: &str| {
        let digits = text.trim_start_matches(|it: char| it.is_ascii_lowercase());
        let letters = text[..text.len() - digits.len()].bytes();
        let column = (letters.len() <= 2)
            .then(|| letters.fold(0, |sum, letter| sum * 26 + usize::from(letter - b'a') + 1))?;
        match digits {
            "" => Some((0, column)),
            _ => Some((digits.parse::<std::num::NonZeroUsize>().ok()?.get(), column)),
        }
    };
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    let (first, last) = (corner(first)?, corner(last)?);
    let range = |first: usize, last: usize| match first {
        0 => (last == 0).then_some(None),
        _ => (first <= last).then_some(Some(first - 1..last)),
    };
    let (rows, columns) = (range(first.0, last.0)?, range(first.1, last.1)?);
    (first != (0, 0)).then_some(Area { rows, columns })
}

pub fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Length>, D::Error> {
    let values = match Value::deserialize(deserializer)? {
        Value::Array(values) => values,
        value => vec![value],
    };
    let lengths = values.into_iter().map(Length::try_from);
    lengths
        .collect::<Result<_, _>>()
        .map_err(serde::de::Error::custom)
}
