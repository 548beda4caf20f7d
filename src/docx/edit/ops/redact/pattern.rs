//! The spellings in which a file may hold a text.

use std::ops::Range;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::Error;
use crate::edit::op::Redact;
use crate::xml::check_characters;

const MAX_CHARACTERS: usize = 500;

/// Soft hyphens, joiners and marks of direction, which may stand between any two letters.
const INVISIBLE: &str = r"[\u{AD}\u{200B}-\u{200F}\u{2060}\u{FEFF}]*";
/// What may stand between two words: any white space, or what stands for it in an address or a name.
const GAP: &str = r"(?:\s+|%20|[_.+\-])?";
/// Characters that people type for one another.
const ALIKE: [&str; 3] = ["'‘’ʼ", "\"“”„", "-‐‑‒–—"];

pub struct Pattern {
    regex: Regex,
    /// Whether the longer words of prose that hold the text are spared.
    whole_words: bool,
}

impl Pattern {
    pub fn new(op: &Redact) -> Result<Self, Error> {
        let text = &op.find;
        check_characters(text)?;
        if text.trim().is_empty() || text.chars().count() > MAX_CHARACTERS {
            let message = format!("the text to redact has 1 to {MAX_CHARACTERS} characters");
            return Err(Error::invalid_operation(message));
        }
        let word = |word: &str| Vec::from_iter(word.nfc().map(spellings)).join(INVISIBLE);
        let words = Vec::from_iter(text.split_whitespace().map(word));
        let pattern = format!("(?i){}", words.join(&[INVISIBLE, GAP, INVISIBLE].concat()));
        let regex = Regex::new(&pattern).map_err(|_| Error::too_large("the text is too long"))?;
        Ok(Self {
            regex,
            whole_words: op.whole_words,
        })
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    pub fn find_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.regex.find_iter(text).map(|found| found.range())
    }

    /// Names and addresses run their words together, so only prose has words to spare.
    pub fn find_in_prose(&self, text: &str) -> Vec<Range<usize>> {
        let (mut all, mut from) = (Vec::new(), 0);
        while let Some(found) = self.regex.find_at(text, from) {
            if self.whole_words && is_within_a_word(text, &found.range()) {
                // Another match may overlap this one.
                from = text.ceil_char_boundary(found.start() + 1);
            } else {
                from = found.end();
                all.push(found.range());
            }
        }
        all
    }

    /// Whether a file of unknown form holds the text in one of the usual encodings.
    pub fn is_in_bytes(&self, bytes: &[u8]) -> bool {
        let shifted = bytes.get(1..).unwrap_or_default();
        let readings = [
            (UTF_8, bytes),
            (WINDOWS_1252, bytes),
            (UTF_16LE, bytes),
            (UTF_16LE, shifted),
            (UTF_16BE, bytes),
            (UTF_16BE, shifted),
        ];
        (readings.into_iter())
            .any(|(encoding, bytes)| self.is_in(&encoding.decode_without_bom_handling(bytes).0))
    }
}

/// Whether a word or a number goes on beyond either end of `found`. Only letters with a case count,
/// since other scripts may join a name to its neighbours.
pub fn is_within_a_word(text: &str, found: &Range<usize>) -> bool {
    let is_letter = |character: char| character.is_lowercase() || character.is_uppercase();
    [found.start, found.end].into_iter().any(|at| {
        let sides = text[..at]
            .chars()
            .next_back()
            .zip(text[at..].chars().next());
        sides.is_some_and(|(before, after)| {
            is_letter(before) && is_letter(after) || before.is_numeric() && after.is_numeric()
        })
    })
}

/// An expression for one character: composed or not, in either case, and as an address escapes it.
fn spellings(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.to_string();
    }
    let mut all = match ALIKE.iter().find(|alike| alike.contains(character)) {
        Some(alike) => Vec::from_iter(alike.chars().map(String::from)),
        // The capital of `ß` is two letters, which ignoring case does not cover.
        None => vec![
            character.into(),
            character.to_uppercase().collect(),
            character.to_lowercase().collect(),
        ],
    };
    all.extend(Vec::from_iter(
        all.iter().map(|own| own.nfd().collect::<String>()),
    ));
    let escaped = |own: &String| utf8_percent_encode(own, NON_ALPHANUMERIC).to_string();
    all.extend(Vec::from_iter(all.iter().map(escaped)));
    all.sort_unstable_by(|left, right| (right.len(), right).cmp(&(left.len(), left)));
    all.dedup();
    let all = Vec::from_iter(all.iter().map(|own| regex::escape(own)));
    format!("(?:{})", all.join("|"))
}
