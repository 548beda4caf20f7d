//! Whether a PDF of LibreOffice's has the letters, digits and pictures that the document has.
//!
//! Only counts are compared, so line breaks, columns and right-to-left text do not matter. Nor do
//! punctuation and signs, for which LibreOffice may choose other characters.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hayro_syntax::Pdf;
use layout::fonts::describe_missing;
use unicode_normalization::UnicodeNormalization;

use super::expected::Expected;
use crate::libreoffice::Error::Failed;
use crate::render::Error;
use crate::render::readback::Shown;

/// This many characters are enough to find the place in the document.
const QUOTED_CHARACTERS: usize = 60;

/// Characters that are counted together. A PDF gives one text for a glyph that may draw several.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Latin(char),
    Digit,
    /// A letter of a script whose glyphs are joined, such as Arabic or Devanagari. The texts of
    /// such glyphs are not exact, so a tenth may be missing.
    Shaped,
    Other,
}

/// Returns the number of pages, if they show all that is `expected`.
pub fn pages_showing(expected: &Expected, bytes: Arc<Vec<u8>>) -> Result<usize, Error> {
    let pdf = Pdf::new(bytes).map_err(|_| Failed("wrote a PDF that cannot be read".to_owned()))?;
    let shown = Shown::in_pdf(&pdf);
    let without_font = BTreeSet::from_iter(shown.boxes.chars().filter(|it| has_shape(*it)));
    if !without_font.is_empty() {
        return Err(Error::Unrenderable(describe_missing(&without_font)));
    }
    let omitted = if shown.pictures < expected.pictures {
        let all = expected.pictures;
        format!("{} of the {all} pictures", all - shown.pictures)
    } else if !covers(&shown.text, &expected.text) {
        first_absent_line(&shown.text, &expected.text).map_or("some text".to_owned(), quote)
    } else {
        return Ok(pdf.pages().len());
    };
    Err(Error::Unrenderable(format!("LibreOffice omits {omitted}")))
}

fn has_shape(character: char) -> bool {
    let only_steers = matches!(character,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{fffc}'
        | '\u{e0000}'..='\u{e01ef}');
    !(only_steers || character.is_control() || character.is_whitespace())
}

/// The letters and digits of a text, without the differences that capitals, accents, ligatures
/// and mathematical italics make.
fn folded(text: &str) -> impl Iterator<Item = char> {
    // The way through lower case makes "SS" of both "ß" and "ẞ".
    let capitals = (text.nfkd().flat_map(char::to_lowercase)).flat_map(char::to_uppercase);
    capitals.filter(|character| character.is_alphanumeric())
}

fn tally(text: &str) -> BTreeMap<Class, usize> {
    let mut counts = BTreeMap::new();
    for character in folded(text) {
        let class = match character {
            'A'..='Z' => Class::Latin(character),
            _ if character.is_numeric() => Class::Digit,
            '\u{590}'..='\u{1cff}' => Class::Shaped,
            _ => Class::Other,
        };
        *counts.entry(class).or_default() += 1;
    }
    counts
}

fn covers(shown: &str, expected: &str) -> bool {
    let shown = tally(shown);
    tally(expected).into_iter().all(|(class, needed)| {
        let slack = if class == Class::Shaped {
            needed.div_ceil(10)
        } else {
            0
        };
        shown.get(&class).unwrap_or(&0) + slack >= needed
    })
}

fn first_absent_line<'a>(shown: &str, expected: &'a str) -> Option<&'a str> {
    let shown = String::from_iter(folded(shown));
    // A paragraph as a whole is also "absent" when a page break or a note's mark interrupts it.
    [12, usize::MAX].into_iter().find_map(|opening| {
        let mut from = 0;
        expected.lines().find(|line| {
            let sought = String::from_iter(folded(line).take(opening));
            let ahead = shown[from..].find(&sought);
            from += ahead.unwrap_or(0);
            ahead.is_none() && !shown.contains(&sought)
        })
    })
}

fn quote(line: &str) -> String {
    let line = line.trim();
    match line.char_indices().nth(QUOTED_CHARACTERS) {
        Some((end, _)) => format!("the text \"{}…\"", &line[..end]),
        None => format!("the text \"{line}\""),
    }
}
