//! Numbers as people write them. Digits stay decimal throughout.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    pub(super) is_negative: bool,
    pub(super) whole: String,
    pub(super) fraction: String,
    /// A picture with a `%` shows it in hundredths.
    pub is_percent: bool,
}

/// Why a text could not be read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    NoNumber,
    Ambiguous,
}

impl Unread {
    pub fn explain(self, text: &str) -> String {
        match self {
            Unread::NoNumber => format!("\"{text:.40}\" is not a number"),
            Unread::Ambiguous => format!(
                "\"{text:.40}\" could be read two ways; set the option decimal to point or comma"
            ),
        }
    }
}

/// Takes away the noise of binary arithmetic: the digits beyond the 15th, and those that a
/// subtraction such as `100.1 - 100` brings forward.
pub fn tidy(float: f64) -> f64 {
    let parsed = |text: String| text.parse().unwrap_or(float);
    let digits = format!("{:e}", float.abs()).find('e').unwrap_or(0);
    if digits < 15 {
        return float;
    }
    let short = parsed(format!("{float:.4}"));
    if float.abs() < 1e6 && short != 0.0 && short == parsed(format!("{float:.8}")) {
        return short;
    }
    parsed(format!("{float:.14e}"))
}

fn parse(text: &str, mark: Option<DecimalMark>) -> Result<Number, Unread> {
    let Some(digits) = text.trim_end().strip_suffix('%') else {
        return parse_plain(text, mark);
    };
    // No one groups the thousands of a percentage with a point.
    let mark = digits.contains('.').then_some(DecimalMark::Point).or(mark);
    let Number {
        is_negative,
        whole,
        fraction,
        ..
    } = parse_plain(digits, mark)?;
    let whole = format!("00{whole}");
    let (whole, hundredths) = whole.split_at(whole.len() - 2);
    Ok(Number {
        is_percent: true,
        ..Number::new(is_negative, whole, &format!("{hundredths}{fraction}"))
    })
}

fn parse_plain(text: &str, mark: Option<DecimalMark>) -> Result<Number, Unread> {
    let is_unit = |it: char| it.is_whitespace() || "$€£¥₹+".contains(it);
    let text = text.trim_matches(is_unit);
    let unsigned = (text.strip_prefix(['-', '−']))
        .or_else(|| text.strip_suffix('-'))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let is_negative = unsigned.is_some();
    let text = unsigned.unwrap_or(text).trim_matches(is_unit);
    if let Some((digits, exponent)) = text
        .split_once(['e', 'E'])
        .filter(|it| it.1.starts_with(['+', '-']))
    {
        let float: f64 = format!("{}e{exponent}", digits.replace(',', "."))
            .parse()
            .map_err(|_| Unread::NoNumber)?;
        let number = parse_plain(&float.to_string(), Some(DecimalMark::Point))?;
        return Ok(Number {
            is_negative,
            ..number
        });
    }
    let is_digits = |text: &str| text.bytes().all(|it| it.is_ascii_digit());
    let reading = |decimal: char, group: char| {
        let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
        let groups = Vec::from_iter(whole.split([group, ' ', '\u{A0}', '\u{202F}', '\'', '’']));
        let is_grouped = match &groups[..] {
            // In India, the groups before the last have two digits.
            [first, between @ .., last] => {
                (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && between.iter().all(|it| matches!(it.len(), 2 | 3))
                    && last.len() == 3
            }
            _ => !whole.is_empty() || !fraction.is_empty(),
        };
        (is_grouped && is_digits(fraction) && groups.iter().all(|it| is_digits(it)))
            .then(|| Number::new(is_negative, &groups.concat(), fraction))
    };
    match (reading('.', ','), reading(',', '.'), mark) {
        (Some(point), Some(comma), None) if point != comma => Err(Unread::Ambiguous),
        (_, Some(number), Some(DecimalMark::Comma)) | (Some(number), ..) | (_, Some(number), _) => {
            Ok(number)
        }
        (None, None, _) => Err(Unread::NoNumber),
    }
}

impl Number {
    /// Reads a number such as `1,234.50`, `(€ 5)` or `7,5 %`. `mark` decides where there are two
    /// readings.
    pub fn parse(text: &str, mark: Option<DecimalMark>) -> Result<Self, Unread> {
        parse(text, mark)
    }

    /// Gives `None` for an infinity.
    pub fn from_f64(float: f64) -> Option<Self> {
        parse(&tidy(float).to_string(), Some(DecimalMark::Point)).ok()
    }

    pub fn is_whole(&self) -> bool {
        self.fraction.is_empty()
    }

    pub(super) fn new(is_negative: bool, whole: &str, fraction: &str) -> Self {
        Self {
            is_negative,
            whole: whole.trim_start_matches('0').to_owned(),
            fraction: fraction.trim_end_matches('0').to_owned(),
            is_percent: false,
        }
    }

    fn sign(&self) -> &str {
        if self.is_negative { "-" } else { "" }
    }

    pub fn to_f64(&self) -> f64 {
        format!("{}0{}.{}0", self.sign(), self.whole, self.fraction)
            .parse()
            .expect("they are digits")
    }

    /// Compares digit by digit, since an account's number has more of them than a float.
    pub fn compare(&self, other: &Self) -> Ordering {
        let size = (self.whole.len(), &self.whole, &self.fraction).cmp(&(
            other.whole.len(),
            &other.whole,
            &other.fraction,
        ));
        match [self, other].map(|it| it.is_negative && !it.is_zero()) {
            [true, true] => size.reverse(),
            [own, others] => others.cmp(&own).then(size),
        }
    }

    pub(super) fn is_zero(&self) -> bool {
        self.whole.is_empty() && self.fraction.is_empty()
    }

    /// The nearest whole number.
    pub fn whole(&self) -> Result<i64, String> {
        let digits = format!("{}0{}", self.sign(), self.rounded(0).0);
        digits
            .parse()
            .map_err(|_| "the number is too large".to_owned())
    }

    /// The digits on each side of the mark. A half goes away from zero.
    pub(super) fn rounded(&self, places: usize) -> (String, String) {
        let fraction = self
            .fraction
            .bytes()
            .chain(std::iter::repeat(b'0'))
            .take(places);
        let mut digits =
            Vec::from_iter([b'0'].into_iter().chain(self.whole.bytes()).chain(fraction));
        if self.fraction.as_bytes().get(places) >= Some(&b'5') {
            let last = digits
                .iter()
                .rposition(|it| *it != b'9')
                .expect("the first is a zero");
            digits[last] += 1;
            digits[last + 1..].fill(b'0');
        }
        let digits = String::from_iter(digits.into_iter().map(char::from));
        let (whole, fraction) = digits.split_at(digits.len() - places);
        (
            whole.trim_start_matches('0').to_owned(),
            fraction.to_owned(),
        )
    }
}
