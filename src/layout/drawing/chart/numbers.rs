//! A spreadsheet's number formats (ECMA-376 18.8.31), with English separators and names.

use jiff::civil::{DateTime, date};
use jiff::{SignedDuration, ToSpan};

const LONGEST_CODE: usize = 255;

#[derive(Clone, PartialEq)]
enum Token {
    Literal(char),
    General,
    /// The placeholders of a number, with their separators.
    Digits(String),
    Exponent,
    Percent,
    /// A letter of a date or a time, and how often it is repeated.
    Date(char, usize),
    Meridiem,
}

/// The sections for positive numbers, negative ones and zero. The default is `General`.
#[derive(Default)]
pub struct NumberFormat(Vec<Vec<Token>>);

/// The moment that a spreadsheet's serial number stands for.
pub fn moment(serial: f64) -> Option<DateTime> {
    // The count includes a 29 February 1900.
    let serial = if serial < 60.0 { serial + 1.0 } else { serial };
    let seconds = SignedDuration::from_secs((serial * 86_400.0).round() as i64);
    let epoch = date(1900, 1, 1).at(0, 0, 0, 0) - 2.days();
    epoch.checked_add(seconds).ok()
}

fn general(value: f64) -> String {
    let trimmed = |text: &str| text.trim_end_matches('0').trim_end_matches('.').to_owned();
    if value != 0.0 && !(1e-9..1e11).contains(&value) {
        let text = format!("{value:.5e}");
        let (digits, exponent) = text.split_once('e').unwrap_or_default();
        let exponent: i32 = exponent.parse().unwrap_or(0);
        return format!("{}E{exponent:+03}", trimmed(digits));
    }
    let decimals = (9.0 - value.log10().floor().max(0.0)).max(1.0) as usize;
    trimmed(&format!("{value:.decimals$}"))
}

fn digits(pattern: &str, value: f64) -> String {
    let unscaled = pattern.trim_end_matches(',');
    let value = value / 1000f64.powi((pattern.len() - unscaled.len()) as i32);
    let (whole, fraction) = unscaled.split_once('.').unwrap_or((unscaled, ""));
    let decimals = fraction.len().min(30);
    // Halves go away from zero.
    let text = format!("{:.decimals$}", value * (1.0 + 4.0 * f64::EPSILON));
    let (own_whole, own_fraction) = text.split_once('.').unwrap_or((&text, ""));
    let least = whole.matches('0').count();
    let padded = format!("{:0>least$}", own_whole.trim_start_matches('0'));
    let mut out = String::new();
    for (index, digit) in padded.chars().enumerate() {
        if index > 0 && (padded.len() - index) % 3 == 0 && whole.contains(',') {
            out.push(',');
        }
        out.push(digit);
    }
    if unscaled.contains('.') {
        let least = fraction.matches('0').count();
        out += &format!(".{:0<least$}", own_fraction.trim_end_matches('0'));
    }
    out
}

fn section(code: &mut std::str::Chars) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    loop {
        let rest = code.as_str().to_ascii_lowercase();
        let words = [("general", Token::General), ("am/pm", Token::Meridiem)];
        let words = words.into_iter().chain([("e+", Token::Exponent)]);
        if let Some((word, token)) = words.into_iter().find(|(word, _)| rest.starts_with(word)) {
            code.nth(word.len() - 1);
            tokens.push(token);
            continue;
        }
        let Some(next) = code.next().filter(|next| *next != ';') else {
            return Some(tokens);
        };
        match (next.to_ascii_lowercase(), tokens.last_mut()) {
            ('"', _) => tokens.extend(code.take_while(|it| *it != '"').map(Token::Literal)),
            ('\\', _) => tokens.extend(code.next().map(Token::Literal)),
            ('_' | '*', _) => {
                code.next();
            }
            ('[', _) => {
                let inside: String = code.take_while(|it| *it != ']').collect();
                // Conditions, colours and elapsed times are not followed.
                let currency = inside
                    .strip_prefix('$')
                    .or((inside == "Red").then_some(""))?;
                tokens.extend(currency.split('-').next()?.chars().map(Token::Literal));
            }
            ('0' | '#' | '?' | '.' | ',', Some(Token::Digits(pattern))) => pattern.push(next),
            ('0' | '#' | '?', _) => tokens.push(Token::Digits(next.into())),
            ('.', _) if code.as_str().starts_with(['0', '#']) => {
                tokens.push(Token::Digits(next.into()))
            }
            ('%', _) => tokens.push(Token::Percent),
            ('@', _) => tokens.push(Token::General),
            (letter, Some(Token::Date(before, count))) if letter == *before => *count += 1,
            (letter @ ('y' | 'm' | 'd' | 'h' | 's'), _) => tokens.push(Token::Date(letter, 1)),
            _ => tokens.push(Token::Literal(next)),
        }
    }
}

fn date_part(tokens: &[Token], index: usize, moment: DateTime) -> String {
    let letter = |token: &Token| match token {
        Token::Date(letter, _) => Some(*letter),
        _ => None,
    };
    let is_minute = tokens[..index].iter().rev().find_map(letter) == Some('h')
        || tokens[index + 1..].iter().find_map(letter) == Some('s');
    let has_meridiem = tokens.contains(&Token::Meridiem);
    let Token::Date(letter, count) = tokens[index] else {
        return moment.strftime("%p").to_string();
    };
    let code = match (letter, count) {
        ('y', ..=2) => return format!("{:02}", moment.year() % 100),
        ('y', _) => "Y",
        ('m', ..=2) if is_minute => "M",
        ('m', ..=2) => "m",
        ('m', 3) => "b",
        ('m', _) => "B",
        ('d', ..=2) => "d",
        ('d', 3) => "a",
        ('d', _) => "A",
        ('h', _) if has_meridiem => "I",
        ('h', _) => "H",
        _ => "S",
    };
    let code = format!("%{}{code}", if count == 1 { "-" } else { "" });
    let text = moment.strftime(&code).to_string();
    let length = if (letter, count) == ('m', 5) { 1 } else { 20 };
    text.chars().take(length).collect()
}

impl NumberFormat {
    /// Returns `None` for a code with conditions, fractions or elapsed times.
    pub fn parse(code: &str) -> Option<Self> {
        let mut code = Some(code).filter(|it| it.len() <= LONGEST_CODE)?.chars();
        let mut sections = Vec::new();
        let ends_blank = code.as_str().ends_with(';');
        let is_digits = |token: &&Token| matches!(token, Token::Digits(_));
        while !code.as_str().is_empty() {
            let tokens = section(&mut code)?;
            let most = 1 + usize::from(tokens.contains(&Token::Exponent));
            if tokens.iter().filter(is_digits).count() > most {
                return None;
            }
            sections.push(tokens);
        }
        sections.extend(ends_blank.then(Vec::new));
        Some(Self(sections))
    }

    pub fn is_date(&self) -> bool {
        (self.0.iter().flatten()).any(|token| matches!(token, Token::Date(..)))
    }

    pub fn show(&self, value: f64) -> String {
        let (tokens, has_sign) = match &self.0[..] {
            [] => (&[Token::General][..], value < 0.0),
            [_, negative, ..] if value < 0.0 => (&negative[..], false),
            [_, _, zero, ..] if value == 0.0 => (&zero[..], false),
            [first, ..] => (&first[..], value < 0.0),
        };
        let factor = if tokens.contains(&Token::Percent) {
            100.0
        } else {
            1.0
        };
        let (mut size, mut exponent) = (value.abs() * factor, 0.0);
        if tokens.contains(&Token::Exponent) && size > 0.0 {
            exponent = size.log10().floor();
            size /= 10f64.powf(exponent);
        }
        let mut out = String::from(if has_sign { "-" } else { "" });
        for (index, token) in tokens.iter().enumerate() {
            match token {
                Token::Literal(character) => out.push(*character),
                Token::General => out += &general(size),
                Token::Digits(pattern) => out += &digits(pattern, size),
                Token::Exponent => {
                    out += if exponent < 0.0 { "E-" } else { "E+" };
                    size = exponent.abs();
                }
                Token::Percent => out.push('%'),
                Token::Date(..) | Token::Meridiem => match moment(value) {
                    Some(moment) => out += &date_part(tokens, index, moment),
                    None => return general(value.abs()),
                },
            }
        }
        out
    }
}
