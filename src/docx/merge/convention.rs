//! The ways of writing dates and numbers that differ by country, and what one value says of them.

use super::{DateOrder, DecimalMark, date};
use crate::wml::fields::number::{Number, Unread};

/// A choice that all the values of a column share, such as the order of day and month.
pub trait Convention: Copy + PartialEq {
    /// Whether the text has two meanings until the choice is known, as 05.04.2027 and 1,234 have.
    fn is_needed_for(text: &str) -> bool;

    /// The only choice under which the text can be read, as 21.03.2027 and 1,234.5 have one.
    fn shown_by(text: &str) -> Option<Self>;
}

/// Every cell of a batch is asked, and few are worth a closer look.
fn may_lack_order(text: &str) -> bool {
    let marks = text.bytes().filter(|byte| b"./- ".contains(byte));
    let begins_with_year = text.bytes().take(4).all(|byte| byte.is_ascii_digit());
    let digits = text.bytes().filter(u8::is_ascii_digit);
    text.len() <= 40 && !begins_with_year && digits.count() >= 4 && marks.count() >= 2
}

impl Convention for DateOrder {
    fn is_needed_for(text: &str) -> bool {
        may_lack_order(text)
            && matches!(date::readings(text)[..], [(_, one), (_, other)] if one != other)
    }

    fn shown_by(text: &str) -> Option<Self> {
        match may_lack_order(text).then(|| date::readings(text))?[..] {
            [(order, _)] => order,
            _ => None,
        }
    }
}

/// The last point or comma in a text, and how many digits follow it.
fn last_mark(text: &str) -> Option<(u8, usize)> {
    let bytes = text.as_bytes();
    let at = bytes.iter().rposition(|byte| b".,".contains(byte))?;
    let digits = bytes[at + 1..]
        .iter()
        .take_while(|byte| byte.is_ascii_digit());
    Some((bytes[at], digits.count()))
}

impl Convention for DecimalMark {
    fn is_needed_for(text: &str) -> bool {
        matches!(last_mark(text), Some((_, 3)))
            && Number::parse(text, None) == Err(Unread::Ambiguous)
    }

    fn shown_by(text: &str) -> Option<Self> {
        let (mark, digits) = last_mark(text)?;
        // A point in a percentage is read as the decimal mark in any country.
        if digits == 0 || text.contains('%') || Number::parse(text, None).is_err() {
            return None;
        }
        let groups_thousands = text.matches(char::from(mark)).count() > 1;
        Some(if (mark == b'.') != groups_thousands {
            Self::Point
        } else {
            Self::Comma
        })
    }
}
