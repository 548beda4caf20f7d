//! Where the sections are, and how wide content can be at a place.

use std::collections::BTreeMap;
use std::ops::Range;

use super::summaries::{Stretch, Summarizer, each_stretch};
use super::target;
use crate::Error;
use crate::edit::transaction::text_boxes::ancestors;
use crate::edit::transaction::{Span, Transaction};
use crate::wml::sections::{self, HeadersAndFooters, Section};
use crate::wml::tables::Width;
use crate::wml::units::Twips;
use crate::xml::{Element, Ns, descend};

/// The narrowest column that Word allows, in twips.
pub const MIN_WIDTH: i64 = 720;
/// The usual margins of a cell, on both sides together.
const CELL_MARGINS: i64 = 216;

/// What the sections that end in a stretch have, if any does end there.
struct Ended {
    /// For each of [`HeadersAndFooters::places`], whether one of them names a part for it.
    references: Option<[bool; 6]>,
}

struct SectionSummarizer;

impl Summarizer<'_> for SectionSummarizer {
    type Summary = Ended;

    fn summarize(&mut self, parent: &Element, children: Range<usize>) -> Stretch<Ended> {
        let mut references = None;
        for (_, section) in parent.children()[children.clone()]
            .iter()
            .flat_map(sections::within)
        {
            let references = references.get_or_insert([false; 6]).iter_mut();
            for (is_named, (which, kind)) in references.zip(HeadersAndFooters::places()) {
                *is_named |= Section(Some(section)).reference(which, kind).is_some();
            }
        }
        Stretch::of(Ended { references }, children)
    }

    fn splits_tables(&self) -> bool {
        false
    }
}

/// Whether the child of `parent` at `index` begins at `path` or before it.
fn is_at_most(parent: &[usize], index: usize, path: &[usize]) -> bool {
    parent.iter().chain([&index]).le(path)
}

/// The properties of the sections that end in some children of `parent`, with their paths.
fn ending_in<'a>(
    top: &'a Element,
    parent: &[usize],
    children: Range<usize>,
) -> impl Iterator<Item = (Vec<usize>, &'a Element)> {
    let siblings = descend(top, parent).map_or(&[][..], Element::children);
    children.flat_map(move |index| {
        let found = sections::within(&siblings[index]).into_iter();
        found.map(move |(below, section)| ([parent, &[index], &below].concat(), section))
    })
}

/// The paths of the properties of the sections that end at the path `from` or after it, in order,
/// for as long as `wants_more` says so of those that have been found.
pub fn sections_from(
    transaction: &Transaction,
    from: &[usize],
    wants_more: impl Fn(&[Vec<usize>]) -> bool,
) -> Result<Vec<Vec<usize>>, Error> {
    let (document, mut found) = (transaction.document(), Vec::new());
    let top = document.package.top(&document.main)?;
    each_stretch(
        document,
        &document.main,
        &mut SectionSummarizer,
        |ended, parent, children| {
            if ended.references.is_none()
                || !wants_more(&found)
                || is_at_most(parent, children.end, from)
            {
                return;
            }
            for (path, _) in ending_in(top, parent, children) {
                if *path >= *from && wants_more(&found) {
                    found.push(path);
                }
            }
        },
    )?;
    Ok(found)
}

/// The path of each section's properties, in order.
pub fn sections(transaction: &Transaction) -> Result<Vec<Vec<usize>>, Error> {
    sections_from(transaction, &[], |_| true)
}

/// The path of the properties of the section that holds what is at `path`.
pub fn section_at(transaction: &Transaction, path: &[usize]) -> Result<Option<Vec<usize>>, Error> {
    Ok(sections_from(transaction, path, <[_]>::is_empty)?.pop())
}

/// The headers and footers that the sections before `path` pass on.
pub fn inherited<'t>(
    transaction: &'t Transaction,
    path: &[usize],
) -> Result<HeadersAndFooters<'t>, Error> {
    let document = transaction.document();
    // For each place, the last stretch that names a part for it. Then the one that `path` is in.
    let mut stretches: [(Vec<usize>, Range<usize>); 7] = Default::default();
    each_stretch(
        document,
        &document.main,
        &mut SectionSummarizer,
        |ended, parent, children| {
            let Some(references) = ended
                .references
                .filter(|_| is_at_most(parent, children.start, path))
            else {
                return;
            };
            let is_whole = is_at_most(parent, children.end, path);
            let counts = references
                .map(|is_named| is_named && is_whole)
                .into_iter()
                .chain([!is_whole]);
            for (stretch, _) in stretches
                .iter_mut()
                .zip(counts)
                .filter(|(_, counts)| *counts)
            {
                parent.clone_into(&mut stretch.0);
                stretch.1 = children.clone();
            }
        },
    )?;
    let top = document.package.top(&document.main)?;
    let all = stretches
        .iter()
        .flat_map(|(parent, children)| ending_in(top, parent, children.clone()));
    let mut in_force = HeadersAndFooters::default();
    for (_, section) in BTreeMap::from_iter(all.filter(|(own, _)| **own < *path)) {
        in_force.enter(Section(Some(section)));
    }
    Ok(in_force)
}

/// The width between the margins of a section, in twips.
pub fn text_width(section: Section) -> i64 {
    Twips::of(section.text_width()).0
}

/// The width of a section's narrowest column.
pub fn column_width(section: Section) -> i64 {
    let columns = section.columns(section.text_width()).into_iter();
    (columns.map(|column| Twips::of(column.width).0).min()).unwrap_or_default()
}

/// The width that content has at a place.
pub fn room(transaction: &mut Transaction, span: &Span) -> Result<i64, Error> {
    let chain = ancestors(transaction, span)?;
    let cell = chain.iter().rfind(|ancestor| ancestor.is(Ns::W, "tc"));
    if let Some(Width::Fixed(width)) = cell.and_then(|cell| cell.w("tcPr")?.w("tcW").map(Width::of))
        && let Twips(width @ MIN_WIDTH..) = Twips::of(width)
    {
        return Ok(width - CELL_MARGINS);
    }
    let body = target::body(transaction)?;
    let in_body = span.part == body.part;
    let from = (span.path().get(body.parent.len()).copied()).filter(|_| in_body);
    let path = match from.filter(|from| *from < body.range.end) {
        Some(from) => section_at(transaction, &body.with(from..from).path())?,
        None => None,
    };
    let section = match path {
        Some(path) => Section(Some(transaction.element(&body.part, &path)?)),
        None => {
            let mut rest = transaction.parent(&body)?.children()[body.range.end..].iter();
            Section(rest.find(|element| element.is(Ns::W, "sectPr")))
        }
    };
    let width = if in_body { column_width } else { text_width };
    Ok(width(section).max(MIN_WIDTH))
}
