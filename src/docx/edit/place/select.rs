//! Turns a place into stretches of text, with the matcher that `find` uses.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::target;
use super::text_index::{self, Query};
use crate::edit::transaction::{ROOT, Span, Transaction};
use crate::limits::MAX_CONTEXT;
use crate::story::search::{BARRIER, Haystack, Matching, Needle, each_paragraph, quote, shorten};
use crate::story::{Block, FieldId, Symbols, join, joined};
use crate::xml::{Element, Identity, Ns};
use crate::{BlockId, Document, Error, ErrorKind, Place, Story, View};

/// How many places an `ambiguous_match` error lists.
const PLACES_LISTED: usize = 10;

pub struct Segment {
    pub range: Range<usize>,
    pub element: Element,
    pub field: Option<FieldId>,
    pub symbols: Option<Rc<Symbols>>,
}

/// A paragraph as a reader sees it, and what is selected in it.
#[derive(Default)]
pub struct Hit {
    pub part: String,
    pub text: String,
    pub segments: Vec<Segment>,
    pub matches: Vec<Range<usize>>,
    /// Where the paragraph is stored. Deleted or hidden paragraph marks make that several paragraphs.
    pub paths: Vec<Vec<usize>>,
    /// The bytes at the start of the text that are a drop cap.
    pub drop_cap: usize,
    /// What was searched for, if anything was.
    pub needle: Option<Rc<Needle>>,
}

impl Hit {
    fn new(part: &str, haystack: &Haystack, matches: Vec<Range<usize>>) -> Self {
        let segments = haystack.segments.iter().map(|it| Segment {
            range: it.range.clone(),
            element: it.element.clone(),
            field: it.field,
            symbols: it.symbols.clone(),
        });
        Self {
            part: part.to_owned(),
            text: haystack.text.clone(),
            segments: segments.collect(),
            matches,
            paths: Vec::new(),
            drop_cap: haystack.drop_cap(),
            needle: None,
        }
    }

    /// The segments that hold part of `range`.
    pub fn overlapping(&self, range: &Range<usize>) -> &[Segment] {
        let first = (self.segments).partition_point(|it| it.range.end <= range.start);
        &self.segments[first..(self.segments).partition_point(|it| it.range.start < range.end)]
    }

    pub fn span(&self) -> Option<Span> {
        let first = Span::of(&self.part, self.paths.first()?);
        let siblings = self.paths.iter().map(|path| Span::of(&self.part, path));
        let last = siblings.rev().find(|it| it.parent == first.parent)?;
        Some(first.with(first.range.start..last.range.end))
    }
}

/// All the text of one stored paragraph, as a single match. It has none if there is no text.
pub fn whole(document: &Document, span: &Span, paragraph: &Element) -> Result<Hit, Error> {
    let mut haystack = Haystack::default();
    if let Some(Block::Paragraph(first)) = document.blocks_in(&span.part, paragraph)?.first() {
        haystack.load(first);
    }
    let mut hit = Hit::new(&span.part, &haystack, Vec::new());
    // What is not text, such as an equation, takes no part.
    hit.text.clear();
    for segment in &mut hit.segments {
        let start = hit.text.len();
        hit.text.push_str(&haystack.text[segment.range.clone()]);
        segment.range = start..hit.text.len();
    }
    hit.matches
        .extend((!hit.text.is_empty()).then_some(0..hit.text.len()));
    hit.paths.push(span.path());
    Ok(hit)
}

struct Finder<'a> {
    needle: Rc<Needle>,
    query: Option<Query>,
    place: &'a Place,
    hits: Vec<Hit>,
    total: usize,
    listed: Vec<String>,
    /// The paragraphs that the named ones run on to. A match may end in them, and not begin.
    beyond: Vec<BlockId>,
}

impl<'a> Finder<'a> {
    fn new(needle: Needle, place: &'a Place) -> Self {
        Self {
            needle: needle.into(),
            query: None,
            place,
            hits: Vec::new(),
            total: 0,
            listed: Vec::new(),
            beyond: Vec::new(),
        }
    }

    fn visit(&mut self, blocks: &[Block], part: &str, story: Option<Story>) {
        let mut haystack = Haystack::default();
        each_paragraph(blocks, story, &mut |paragraph, story| {
            if story.zip(self.place.story).is_some_and(|(a, b)| a != b) {
                return;
            }
            haystack.load(paragraph);
            let mut matches = Vec::new();
            for range in self.needle.find_in(&haystack.text) {
                // An expression can match what is not text, which no edit can change.
                if haystack.text[range.clone()].contains(BARRIER) {
                    continue;
                }
                let block = haystack.block_at(range.start);
                if block.is_some_and(|block| self.beyond.contains(&block)) {
                    break;
                }
                self.total += 1;
                if self.total <= PLACES_LISTED {
                    let story = story.map(|it| format!("{it} ")).unwrap_or_default();
                    let id = block.map(String::from).unwrap_or_default();
                    self.listed
                        .push(format!("{story}{id}: {:?}", haystack.context(&range)));
                }
                let wanted = self.place.occurrence.is_none_or(|it| it == self.total);
                matches.extend(wanted.then_some(range));
            }
            self.hits.extend((!matches.is_empty()).then(|| Hit {
                needle: Some(Rc::clone(&self.needle)),
                ..Hit::new(part, &haystack, matches)
            }));
        });
    }

    fn search(&mut self, transaction: &Transaction, scope: Option<&Span>) -> Result<(), Error> {
        let document = transaction.document();
        if let Some(span) = scope {
            let line = to_end_of_line(transaction, span)?;
            let elements = transaction.elements(&line)?;
            let beyond = elements[span.range.len()..].iter();
            self.beyond = beyond.filter_map(Element::block_id).collect();
            let mut blocks = document.blocks_of(&span.part, elements)?;
            join(&mut blocks);
            self.visit(&blocks, &span.part, None);
            return locate(transaction, &line, &mut self.hits);
        }
        if let Some(query) = self.query.take() {
            return text_index::search(transaction, &query, &mut |blocks, span, story| {
                let earlier = self.hits.len();
                self.visit(blocks, &span.part, Some(story));
                locate(transaction, span, &mut self.hits[earlier..])?;
                Ok(self.place.occurrence.is_none() || self.hits.is_empty())
            });
        }
        for flow in joined(document.flows(View::Final)?) {
            self.visit(&flow.blocks, flow.part, Some(flow.story));
        }
        for hits in self
            .hits
            .chunk_by_mut(|left, right| left.part == right.part)
        {
            locate(transaction, &Span::of(&hits[0].part, ROOT), hits)?;
        }
        Ok(())
    }

    /// An error that says how the document spells a text that does not occur as it was given.
    fn near_miss(&self, transaction: &Transaction, scope: Option<&Span>) -> Option<Error> {
        let place = Place {
            occurrence: Some(1),
            ..self.place.clone()
        };
        let mut loose = Finder::new(self.needle.loosened()?, &place);
        loose.search(transaction, scope).ok()?;
        let hit = loose.hits.first()?;
        // As JSON, to be pasted, and with the spaces that cannot be told apart spelled out.
        let spell = |it: char| {
            if it.is_whitespace() && it != ' ' {
                format!("\\u{:04x}", u32::from(it))
            } else {
                it.to_string()
            }
        };
        let near = serde_json::to_string(&hit.text[hit.matches[0].clone()]).ok()?;
        let near: String = shorten(&near, 2 * MAX_CONTEXT).chars().map(spell).collect();
        let quoted = quote(self.needle.text());
        let message = format!("{quoted} does not occur, but {near} does");
        Some(
            Error::new(ErrorKind::NoMatch, message)
                .with_path("find")
                .with_hint("quote that"),
        )
    }

    fn check_count(&mut self) -> Result<(), Error> {
        let (quoted, total) = (quote(self.needle.text()), self.total);
        if total == 0 {
            let message = format!("{quoted} does not occur");
            return Err(Error::new(ErrorKind::NoMatch, message)
                .with_path("find")
                .with_hint(
                    "a match has the same letter case, lies within one paragraph, \
                 and has no Markdown marks or list label",
                ));
        }
        if self.hits.is_empty() {
            let message = format!("{quoted} occurs {total} times");
            return Err(Error::new(ErrorKind::NoMatch, message)
                .with_path("occurrence")
                .with_hint(format!("give an \"occurrence\" from 1 to {total}")));
        }
        if total > 1 && !self.place.all && self.place.occurrence.is_none() {
            self.listed.extend(
                (total > PLACES_LISTED).then(|| format!("and {} more", total - PLACES_LISTED)),
            );
            let message = format!("{quoted} occurs {total} times ({})", self.listed.join("; "));
            return Err(Error::new(ErrorKind::AmbiguousMatch, message)
                .with_path("find")
                .with_hint("pass \"all\": true, a \"block\" or an \"occurrence\""));
        }
        Ok(())
    }
}

/// The span with the paragraphs that its last one runs on to.
fn to_end_of_line(transaction: &Transaction, span: &Span) -> Result<Span, Error> {
    let siblings = transaction.parent(span)?.children();
    let end = (transaction.document()).end_of_line(&span.part, siblings, span.range.end)?;
    Ok(span.with(span.range.start..end))
}

/// The matches of `place.find`, in document order within each part.
pub fn find(transaction: &Transaction, place: &Place) -> Result<Vec<Hit>, Error> {
    if place.all && place.occurrence.is_some() {
        return Err(Error::invalid_operation(
            "give \"all\" or \"occurrence\", not both",
        ));
    }
    let how = Matching {
        regex: place.regex,
        ignore_case: place.ignore_case,
        exact: place.exact,
    };
    let needle = Needle::matching(place.find.as_deref().unwrap_or_default(), how);
    let mut finder = Finder::new(
        needle.map_err(|error| error.at("\"find\"").with_path("find"))?,
        place,
    );
    finder.query = Query::new(finder.needle.text(), how);
    let scope = target::named(transaction, place)?;
    finder.search(transaction, scope.as_ref())?;
    if finder.total == 0
        && let Some(error) = finder.near_miss(transaction, scope.as_ref())
    {
        return Err(error);
    }
    finder.check_count()?;

    let mut hits = finder.hits;
    for group in hits.chunk_by_mut(|left, right| left.part == right.part) {
        group.sort_by(|left, right| left.paths.cmp(&right.paths));
    }
    let is_nested = |[outer, inner]: &[Vec<usize>; 2]| inner.starts_with(outer);
    let is_misplaced = |hit: &Hit| hit.paths.is_empty() || hit.paths.array_windows().any(is_nested);
    if hits.iter().any(is_misplaced) {
        let message = "the match lies outside any paragraph, or in a paragraph within another";
        return Err(Error::unsupported(message).with_hint("save the file in Word first"));
    }
    Ok(hits)
}

/// Fills in the paths of hits that lie in `span`.
fn locate(transaction: &Transaction, span: &Span, hits: &mut [Hit]) -> Result<(), Error> {
    if hits.is_empty() {
        return Ok(());
    }
    let owners = hits.iter().enumerate().flat_map(|(index, hit)| {
        (hit.segments.iter()).map(move |segment| (segment.element.identity(), index))
    });
    let owners = owners.collect();
    for (element, index) in transaction.elements(span)?.iter().zip(span.range.clone()) {
        let mut path = span.with(index..index).path();
        trace(element, &mut path, 0, &owners, hits);
    }
    Ok(())
}

/// The first `paragraph` steps of `path` lead to the innermost paragraph around `element`.
fn trace(
    element: &Element,
    path: &mut Vec<usize>,
    paragraph: usize,
    owners: &HashMap<Identity, usize>,
    hits: &mut [Hit],
) {
    let paragraph = if element.is(Ns::W, "p") {
        path.len()
    } else {
        paragraph
    };
    if element.children().is_empty()
        && paragraph > 0
        && let Some(&owner) = owners.get(&element.identity())
        && hits[owner]
            .paths
            .last()
            .is_none_or(|last| *last != path[..paragraph])
    {
        hits[owner].paths.push(path[..paragraph].to_vec());
    }
    for (index, child) in element.children().iter().enumerate() {
        path.push(index);
        trace(child, path, paragraph, owners, hits);
        path.pop();
    }
}

pub fn count(hits: &[Hit]) -> usize {
    hits.iter().map(|hit| hit.matches.len()).sum()
}
