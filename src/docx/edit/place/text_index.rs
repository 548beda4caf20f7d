//! Narrows the search for a text to the stretches that may hold it.
//!
//! The summary of a stretch is a filter of every four characters in a row that its lines have.

use std::collections::HashMap;
use std::ops::Range;

use super::bloom_filter::{BloomFilter, Key};
use super::summaries::{Stretch, Summarizer, each_stretch};
use crate::edit::transaction::{Span, Transaction};
use crate::story::search::{Haystack, Matching, each_paragraph, typed_form};
use crate::story::{Block, NoteMark, Passages};
use crate::wml::notes::NOTE_KINDS;
use crate::xml::Element;
use crate::{Error, Story};

/// The characters of a gram, each of which takes 16 bits of its key.
const GRAM: usize = 4;

/// One character for all those that a search may take for the same.
fn fold(character: char) -> u16 {
    match character {
        '\0'..='\u{7F}' => character.to_ascii_lowercase() as u16,
        // Unicode folds the case of the Kelvin sign and of the long s to ASCII letters.
        '\u{212A}' => b'k'.into(),
        'ſ' => b's'.into(),
        _ => typed_form(character) as u16,
    }
}

fn grams(text: &str) -> impl Iterator<Item = Key> {
    let windows = text.chars().scan(0_u64, |window, character| {
        *window = *window << 16 | u64::from(fold(character));
        Some(*window)
    });
    windows.skip(GRAM - 1).map(Key::new)
}

/// Grams that a line has if it holds a match.
pub struct Query(Vec<Key>);

impl Query {
    /// The query for a text. There is none for an expression, or for a text that is too short to
    /// tell lines apart.
    pub fn new(text: &str, how: Matching) -> Option<Self> {
        // Only the case of ASCII letters is folded.
        let pieces = text.split(|character: char| how.ignore_case && !character.is_ascii());
        let keys = Vec::from_iter(pieces.flat_map(grams));
        (!how.regex && !keys.is_empty()).then_some(Self(keys))
    }
}

struct Summary {
    grams: BloomFilter<2>,
    /// A note is searched only if its mark is shown.
    note_marks: Box<[NoteMark]>,
}

struct Reader<'a> {
    passages: Passages<'a>,
    /// The root of the styles, which can hide text and can turn it into symbols.
    styles: Option<&'a Element>,
}

impl<'a> Summarizer<'a> for Reader<'a> {
    type Summary = Summary;

    fn summarize(&mut self, parent: &'a Element, children: Range<usize>) -> Stretch<Summary> {
        let passage = self.passages.read(parent, children);
        let (mut haystack, mut keys) = (Haystack::default(), Vec::new());
        each_paragraph(&passage.blocks, Story::Body, &mut |paragraph, _| {
            haystack.load(paragraph);
            keys.extend(grams(&haystack.text));
        });
        Stretch {
            summary: Summary {
                grams: BloomFilter::of(&keys),
                note_marks: passage.note_marks.into(),
            },
            end: passage.end,
            runs_on: passage.runs_on,
        }
    }

    fn splits_tables(&self) -> bool {
        self.passages.can_read_rows_apart()
    }

    fn basis(&self) -> Option<&Element> {
        self.styles
    }
}

/// Is given the blocks of a span that may hold a match. Returns whether to go on.
pub type Visit<'v> = dyn FnMut(&[Block], &Span, Story) -> Result<bool, Error> + 'v;

/// Visits what may hold a match, in the order of [`Document::flows`](crate::Document::flows).
pub fn search(transaction: &Transaction, query: &Query, visit: &mut Visit) -> Result<(), Error> {
    let document = transaction.document();
    let styles = document.related_root("styles")?;
    let reader = |part| {
        Ok::<_, Error>(Reader {
            passages: Passages::new(document, part)?,
            styles,
        })
    };
    let may_match = |summary: &Summary| query.0.iter().all(|key| summary.grams.may_hold(*key));

    let (parts, mut marks) = (document.story_parts()?, Vec::new());
    for wanted in [Story::Body, Story::Header, Story::Footer] {
        for &(story, part) in parts.iter().filter(|(story, _)| *story == wanted) {
            let (mut reader, mut spans) = (reader(part)?, Vec::new());
            each_stretch(document, part, &mut reader, |summary, parent, children| {
                marks.extend_from_slice(&summary.note_marks);
                spans.extend(may_match(summary).then(|| Span::new(part, parent, children)));
            })?;
            for span in spans {
                let passage = reader
                    .passages
                    .read(transaction.parent(&span)?, span.range.clone());
                if !visit(&passage.blocks, &span, story)? {
                    return Ok(());
                }
            }
        }
    }

    for kind in &NOTE_KINDS {
        let first = parts.iter().find(|(story, _)| *story == kind.story);
        let Some(&(story, part)) = first.filter(|_| !marks.is_empty()) else {
            continue;
        };
        let root = document.package.root(part)?;
        let (mut reader, mut notes) = (reader(part)?, HashMap::new());
        each_stretch(document, part, &mut reader, |summary, parent, children| {
            if may_match(summary) || !summary.note_marks.is_empty() {
                notes.extend(children.filter_map(|index| {
                    let id = root.children()[index].w_number("id")?;
                    Some(((story, id), Span::new(part, parent, index..index + 1)))
                }));
            }
        })?;
        for span in Vec::from_iter(marks.iter().filter_map(|mark| notes.remove(mark))) {
            let passage = reader.passages.read(root, span.range.clone());
            if !visit(&passage.blocks, &span, story)? {
                return Ok(());
            }
            marks.extend(passage.note_marks);
        }
    }
    Ok(())
}
