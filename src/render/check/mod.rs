//! Compares what a PDF shows with what the document says it should.

mod drawn;
mod glyphs;
mod libreoffice;
mod tally;
mod tokens;

use std::collections::{BTreeSet, HashSet};

use memchr::memmem;

pub use drawn::Drawn;
pub use libreoffice::libreoffice;
pub use tally::PICTURE;

use super::Error;
use super::refusal::{list, quote};
use tally::{Tally, folded};

/// Visible content, a paragraph to a line, sorted as [`Drawn`] sorts it.
#[derive(Default)]
pub struct Content {
    pub flow: String,
    pub extras: String,
    /// The part that holds each picture.
    pub pictures: Vec<String>,
}

/// A header or footer that a section refers to.
pub struct Margin {
    pub relationship: String,
    pub is_header: bool,
    /// Only pages after the first can show it.
    pub needs_second_page: bool,
    pub text: String,
}

#[derive(Default)]
pub struct Expected {
    pub body: Content,
    pub margins: Vec<Margin>,
}

pub fn body(expected: &Expected, drawn: &Drawn) -> Result<(), Error> {
    let Content { flow, extras, .. } = &expected.body;
    if drawn.missing_glyph {
        let margins = expected.margins.iter().map(|margin| &margin.text);
        return Err(missing_glyphs(
            [flow, extras].into_iter().chain(margins),
            drawn,
        ));
    }
    let (needs, has) = (Tally::of(flow), Tally::of(&drawn.flow));
    if !has.covers(&needs) {
        return Err(omission(flow, &drawn.flow, "the document"));
    }
    let (needs, has) = (
        needs.plus(Tally::of(extras)),
        has.plus(Tally::of(&drawn.extras)),
    );
    if !has.covers(&needs) {
        let all = [&*drawn.extras, &drawn.flow].concat();
        return Err(omission(extras, &all, "the document"));
    }
    Ok(())
}

/// The headers and footers that could be on some page, yet are on none in full.
pub fn unseen_margins<'a>(expected: &'a Expected, drawn: &Drawn) -> Vec<&'a Margin> {
    let pages = Vec::from_iter(drawn.margins.iter().map(|text| Tally::of(text)));
    let is_seen = |margin: &Margin| {
        let needs = Tally::of(&margin.text);
        pages.iter().any(|page| page.covers(&needs))
    };
    let margins = expected.margins.iter();
    margins
        .filter(|margin| pages.len() > 1 || !margin.needs_second_page)
        .filter(|margin| !is_seen(margin))
        .collect()
}

/// Checks a PDF that has one page for each of `margins`.
pub fn margins(margins: &[&Margin], drawn: &Drawn) -> Result<(), Error> {
    if drawn.missing_glyph {
        return Err(missing_glyphs(
            margins.iter().map(|margin| &margin.text),
            drawn,
        ));
    }
    for (index, margin) in margins.iter().enumerate() {
        let shown = drawn.margins.get(index).map_or("", String::as_str);
        if !Tally::of(shown).covers(&Tally::of(&margin.text)) {
            let place = if margin.is_header {
                "a header"
            } else {
                "a footer"
            };
            return Err(omission(&margin.text, shown, place));
        }
    }
    Ok(())
}

fn missing_glyphs<'a>(expected: impl Iterator<Item = &'a String>, drawn: &Drawn) -> Error {
    let texts = [&drawn.flow, &drawn.extras]
        .into_iter()
        .chain(&drawn.margins);
    let shown: HashSet<char> = texts
        .flat_map(|text| Vec::from_iter(folded(text).chars()))
        .collect();
    let characters: BTreeSet<char> = expected.flat_map(|text| text.chars()).collect();
    let is_absent = |character: &char| {
        let parts = folded(&character.to_string());
        *character != PICTURE && parts.chars().any(|part| !shown.contains(&part))
    };
    let absent = match list(characters.into_iter().filter(is_absent)) {
        unknown if unknown.is_empty() => "some characters".to_owned(),
        known => known,
    };
    Error::Unrenderable(format!(
        "the built-in renderer draws an empty box in place of {absent}"
    ))
}

/// Names what `shown` lacks. The counts have already settled that it lacks something.
fn omission(expected: &str, shown: &str, place: &str) -> Error {
    let what = absent(expected, shown);
    Error::Unrenderable(format!("the built-in renderer omits {what} in {place}"))
}

fn absent(expected: &str, shown: &str) -> String {
    let pictures = Tally::of(expected).pictures();
    match pictures.saturating_sub(Tally::of(shown).pictures()) {
        0 => first_absent_line(expected, shown).map_or("some text".to_owned(), |line| {
            format!("the text {}", quote(&line.replace(PICTURE, "")))
        }),
        absent => format!("{absent} of the {pictures} pictures"),
    }
}

fn first_absent_line<'a>(expected: &'a str, shown: &str) -> Option<&'a str> {
    let shown = folded(&shown.replace(PICTURE, ""));
    // A paragraph as a whole is also "absent" when a page break or a note's mark interrupts it.
    [12, usize::MAX].into_iter().find_map(|opening| {
        let mut from = 0;
        expected.lines().find(|line| {
            let line = folded(&line.replace(PICTURE, ""));
            let sought = &line.as_bytes()[..line.len().min(opening)];
            let ahead = memmem::find(&shown.as_bytes()[from..], sought);
            from += ahead.unwrap_or(0);
            ahead.is_none() && memmem::find(shown.as_bytes(), sought).is_none()
        })
    })
}
