//! Numeric pictures, the argument of `\#` (ECMA-376 17.16.4.2).

use super::number::{DecimalMark, Number};

impl Number {
    /// Writes the number by a picture such as `$#,##0.00;($#,##0.00)` or `#.##0,00 €`.
    pub fn format(&self, picture: &str) -> Result<String, String> {
        check_picture(picture)?;
        Ok(self.by_picture(picture))
    }

    fn by_picture(&self, picture: &str) -> String {
        if self.is_percent && picture.contains('%') {
            let fraction = format!("{}00", self.fraction);
            let (moved, fraction) = fraction.split_at(2);
            let whole = format!("{}{moved}", self.whole);
            return Self::new(self.is_negative, &whole, fraction).by_picture(picture);
        }
        // The Swiss group with an apostrophe, which here opens no quotation.
        let picture = picture.replace("#'##", "#’##");
        let sections = Vec::from_iter(picture.split(';'));
        let is_zero = self.is_zero();
        let (section, needs_sign) = match sections[..] {
            [_, _, zero, ..] if is_zero => (zero, false),
            [_, negative, ..] if self.is_negative && !is_zero => (negative, false),
            _ => (sections[0], self.is_negative),
        };
        let items = items(section);
        let Some((first, last)) = items
            .iter()
            .position(is_digit_place)
            .zip(items.iter().rposition(is_digit_place))
        else {
            return items.iter().map(|it| it.0).collect();
        };
        let first = first - usize::from(first > 0 && matches!(items[first - 1], ('.' | ',', true)));
        let body = String::from_iter(items[first..=last].iter().map(|it| it.0));
        // An `x` is a place like `#`, and drops the digits to the left of it.
        let plain = body.replace('x', "#");
        let (whole_places, mark, places) = split_picture(&plain);
        let (mut whole, fraction) = self.rounded(places.len());
        if let Some(cut) = body[..whole_places.len()].rfind('x') {
            let kept = whole_places[cut..].matches(['0', '#']).count();
            whole.drain(..whole.len().saturating_sub(kept));
        }
        let is_zero = whole.is_empty() && fraction.bytes().all(|it| it == b'0');
        let needs_sign = needs_sign && !is_zero;

        let literal = |items: &[(char, bool)]| -> String {
            let shown = items.iter().filter_map(|item| match item {
                ('+' | '-', true) if needs_sign => Some('-'),
                ('+', true) if is_zero => None,
                ('-', true) if !self.is_negative => None,
                _ => Some(item.0),
            });
            shown.collect()
        };
        let mut outside = items[..first].iter().chain(&items[last + 1..]);
        let has_sign = outside.any(|it| matches!(it, ('+' | '-', true)));
        let mut text = String::from(if needs_sign && !has_sign { "-" } else { "" });
        text += &literal(&items[..first]);
        text += &fill(
            whole_places,
            if whole.is_empty() && places.is_empty() {
                "0"
            } else {
                &whole
            },
        );
        let needed = body[body.len() - places.len()..]
            .rfind(['0', 'x'])
            .map_or(0, |it| it + 1);
        let fraction = &fraction[..fraction.trim_end_matches('0').len().max(needed)];
        if !fraction.is_empty() {
            text.extend([mark, fraction]);
        } else if whole.is_empty() && !places.is_empty() && !whole_places.contains('0') {
            text.push('0');
        }
        text + &literal(&items[last + 1..])
    }
}

/// A picture needs a place for a digit, unless it chooses among texts by the number's sign.
pub fn check_picture(picture: &str) -> Result<(), String> {
    if picture.contains(';') || items(picture).iter().any(is_digit_place) {
        return Ok(());
    }
    Err(format!(
        "the picture \"{picture:.40}\" has no place for a digit; write it with 0 and #, as in #,##0.00"
    ))
}

/// The decimal mark that a picture implies, either by showing it or by how it groups thousands.
pub(super) fn decimal_mark_of(picture: &str) -> Option<DecimalMark> {
    let items = items(picture.split(';').next()?);
    let places = items.iter().position(is_digit_place)?..=items.iter().rposition(is_digit_place)?;
    let body = String::from_iter(items[places].iter().map(|item| item.0)).replace('x', "#");
    let (whole, mark, _) = split_picture(&body);
    match (mark, whole.matches(['.', ',']).next()) {
        (".", _) | ("", Some(",")) => Some(DecimalMark::Point),
        (",", _) | ("", Some(".")) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// Each character, and whether it can be a code: it is not quoted, nor the `x` of a word.
fn items(section: &str) -> Vec<(char, bool)> {
    let mut items = Vec::new();
    for (index, stretch) in section.split('\'').enumerate() {
        let characters = Vec::from_iter(stretch.chars());
        for word in characters.chunk_by(|left, right| left.is_alphabetic() && right.is_alphabetic())
        {
            let is_code = index % 2 == 0 && (word.len() == 1 || word.iter().all(|it| *it == 'x'));
            items.extend(word.iter().map(|character| (*character, is_code)));
        }
    }
    items
}

fn is_digit_place(item: &(char, bool)) -> bool {
    matches!(item, ('0' | '#' | 'x', true))
}

/// The places before the decimal mark, the mark, and the places after it. A picture shows its
/// own mark: the last `.` or `,`, unless that groups thousands as in `#,##0` or `#.##0`.
fn split_picture(body: &str) -> (&str, &str, &str) {
    let split = body
        .rfind(['.', ','])
        .map(|at| (&body[..at], &body[at..=at], &body[at + 1..]));
    let is_decimal = |&(whole, mark, places): &(&str, &str, &str)| {
        let is_only = !whole.contains(['.', ',', ' ']);
        let groups = places.len() == 3
            && is_only
            && (places == "##0" || mark == "," && (whole != "0" || places != "000"));
        let groups = groups || whole.is_empty() && mark == ",";
        !groups && !whole.contains(mark) && places.bytes().all(|it| matches!(it, b'0' | b'#'))
    };
    split.filter(is_decimal).unwrap_or((body, "", ""))
}

/// Puts digits in their places, from the right.
fn fill(places: &str, digits: &str) -> String {
    let is_place = |it: &char| matches!(it, '0' | '#');
    let least = places
        .chars()
        .skip_while(|it| *it != '0')
        .filter(is_place)
        .count();
    let digits = format!("{digits:0>least$}");
    let mut digits = digits.chars().rev().peekable();
    // A single comma or point asks for thousands wherever it stands, as in `,0`.
    let places = match Vec::from_iter(places.chars().filter(|it| !is_place(it)))[..] {
        [mark @ (',' | '.')] => &format!("{mark}###"),
        _ => places,
    };
    let is_mark = |it: &char| matches!(it, ',' | '.' | ' ' | '\u{A0}' | '\u{202F}' | '’');
    let groups = places.chars().all(|it| is_place(&it) || is_mark(&it));
    let group = places
        .chars()
        .rev()
        .nth(3)
        .filter(|it| groups && is_mark(it));
    let mut pattern = places.chars().rev();
    let mut reversed = Vec::new();
    while digits.peek().is_some() {
        let beyond = group.filter(|_| reversed.len() % 4 == 3);
        match pattern.next().or(beyond).filter(|it| !is_place(it)) {
            Some(literal) => reversed.push(literal),
            None => reversed.extend(digits.next()),
        }
    }
    reversed.iter().rev().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_typed_and_written_by_their_picture() {
        for (typed, picture, shown) in [
            ("1234.5", "#,##0.00", "1,234.50"),
            ("1.234,5", "#,##0.00", "1,234.50"),
            ("€ 1 234 567,5", "#.##0,00 €", "1.234.567,50 €"),
            ("(1,234.50)", "$#,##0.00;($#,##0.00)", "($1,234.50)"),
            ("-5", "$0.00", "-$5.00"),
            ("-0.0001", "0.00", "0.00"),
            ("0", "0.00;-0.00;'none'", "none"),
            ("2.6750", "0.00", "2.68"),
            ("999.9995", ",0.000", "1,000.000"),
            ("1234567", "#,##0", "1,234,567"),
            ("501", "00000", "00501"),
            ("5551234567", "000'-'000'-'0000", "555-123-4567"),
            ("1,5", "0.##", "1.5"),
            ("7", "+0", "+7"),
            ("1.2E+3", "0", "1200"),
            ("7,5 %", "0.0%", "7.5%"),
            ("-1.125%", "0.00000", "-0.01125"),
            ("19", "0%", "19%"),
            ("1234567.5", "CHF #'##0.00", "CHF 1’234’567.50"),
            ("12345.6", ",0", "12,346"),
            ("12345.6", "$,0", "$12,346"),
            ("12345.6", "x###", "2346"),
            ("222492", "x##", "492"),
            ("0.1254", "0.00x", "0.125"),
            ("12345.6", "0.00x", "12345.600"),
            ("5", "0.00 excl. tax", "5.00 excl. tax"),
        ] {
            let number = Number::parse(typed, None).unwrap();
            assert_eq!(
                number.format(picture).unwrap(),
                shown,
                "{typed} as {picture}"
            );
        }
        assert!(check_picture("N2").is_err());
        for wrong in ["1,234", "1.234", "12,34,5", "1.2.3", "", "-", "12 apples"] {
            assert!(Number::parse(wrong, None).is_err(), "{wrong}");
        }
    }
}
