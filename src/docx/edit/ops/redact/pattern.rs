//! The spellings in which a file may hold a text.

use std::ops::Range;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::Error;
use crate::xml::check_characters;

const MAX_CHARACTERS: usize = 500;

/// Soft hyphens, joiners and marks of direction, which may stand between any two letters.
const INVISIBLE: &str = r"[\u{AD}\u{200B}-\u{200F}\u{2060}\u{FEFF}]*";
/// What may stand between two words: any white space, or what stands for it in an address or a name.
const GAP: &str = r"(?:\s+|%20|[_.+\-])?";
/// Characters that people type for one another.
const ALIKE: [&str; 3] = ["'‘’ʼ", "\"“”„", "-‐‑‒–—"];

pub struct Pattern(Regex);

impl Pattern {
    pub fn new(text: &str) -> Result<Self, Error> {
        check_characters(text)?;
        if text.trim().is_empty() || text.chars().count() > MAX_CHARACTERS {
            let message = format!("the text to redact has 1 to {MAX_CHARACTERS} characters");
            return Err(Error::invalid_operation(message));
        }
        let word = |word: &str| Vec::from_iter(word.nfc().map(spellings)).join(INVISIBLE);
        let words = Vec::from_iter(text.split_whitespace().map(word));
        let pattern = format!("(?i){}", words.join(&[INVISIBLE, GAP, INVISIBLE].concat()));
        let pattern = Regex::new(&pattern).map_err(|_| Error::too_large("the text is too long"))?;
        Ok(Self(pattern))
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    pub fn find_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.0.find_iter(text).map(|found| found.range())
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
