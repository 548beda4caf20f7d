//! Reads a record's values as numbers.

use std::borrow::Cow;

use minijinja::Value;

use super::MergeOptions;
use crate::wml::fields::number::{DecimalMark, Number, Unread, tidy};

/// Turns the full-width digits and signs of East Asian keyboards into those of ASCII.
pub fn with_narrow_digits(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let narrow = |character| match character {
        '\u{FF01}'..='\u{FF5E}' => char::from((u32::from(character) - 0xFEE0) as u8),
        other => other,
    };
    text.chars().map(narrow).collect()
}

fn parse(text: &str, mark: Option<DecimalMark>) -> Result<Number, Unread> {
    Number::parse(&with_narrow_digits(text), mark)
}

pub fn is_number(value: &Value) -> bool {
    let readable = |text| parse(text, None) != Err(Unread::NoNumber);
    value.is_number() || value.as_str().is_some_and(readable)
}

pub fn read(value: &Value, options: MergeOptions) -> Result<Number, String> {
    let (text, mark) = match f64::try_from(value.clone()) {
        Ok(float) if value.is_number() && !value.is_integer() => {
            (tidy(float).to_string(), Some(DecimalMark::Point))
        }
        _ => (value.to_string(), options.decimal),
    };
    parse(&text, mark).map_err(|unread| unread.explain(&text))
}

/// A value as it is printed.
pub fn shown(value: &Value) -> String {
    match f64::try_from(value.clone()) {
        Ok(float) if value.is_number() && !value.is_integer() => {
            Value::from(tidy(float)).to_string()
        }
        _ if value.is_none() => String::new(),
        _ => value.to_string(),
    }
}

pub fn to_value(number: &Number) -> Value {
    match number.whole() {
        Ok(whole) if number.is_whole() => whole.into(),
        _ => number.to_f64().into(),
    }
}
