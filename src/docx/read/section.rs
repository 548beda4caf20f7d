//! Finds a heading by its text or id, or a clause by its label, and the blocks under it.

use std::collections::HashMap;
use std::sync::Arc;

use super::Reader;
use super::clauses::Clauses;
use super::conventions::Role;
use crate::package::Remembered;
use crate::story::search::{Haystack, quote};
use crate::story::{PieceKind, Units, paragraphs};
use crate::wml::styles::Styles;
use crate::xml::Ns;
use crate::{BlockId, Document, Error, ErrorKind, Story, View};

/// How many ids an error lists when a name is ambiguous.
const LISTED: usize = 10;
/// An estimate of the memory that one heading takes.
const HEADING_BYTES: usize = 200;

/// The headings of the body, outside its tables.
#[derive(Default)]
struct Headings {
    /// The last block under each heading.
    ends: HashMap<BlockId, BlockId>,
    /// The headings that the view shows, by their text and by their ids.
    by_name: HashMap<String, Vec<BlockId>>,
}

impl Remembered for Headings {
    fn memory_bytes(&self) -> usize {
        self.ends.len() * HEADING_BYTES
    }
}

impl Headings {
    fn of(document: &Document, view: View) -> Result<Arc<Self>, Error> {
        (document.package).remember(view.name(), || Self::find(document, view))
    }

    fn find(document: &Document, view: View) -> Result<Self, Error> {
        let (styles, mut headings) = (Styles::of(document)?, Self::default());
        // `open` has the headings that the latest block is under, each with its level.
        let (mut units, mut open, mut latest) = (Vec::new(), Vec::new(), None);
        for unit in Units::of_body(document)? {
            let Some(id) = unit.outer_id() else {
                continue;
            };
            if unit.element.is(Ns::W, "p")
                && let Role::Heading(level) = Role::of(&styles, unit.element.w("pPr"))
            {
                while let Some((ended, _)) = open.pop_if(|(_, own)| *own >= level) {
                    headings.ends.insert(ended, latest.unwrap_or(ended));
                }
                open.push((id, level));
                units.push(unit);
            }
            latest = Some(id);
        }
        for (ended, _) in open {
            headings.ends.insert(ended, latest.unwrap_or(ended));
        }

        let (flows, mut haystack) = (document.flows_of(&units, view)?, Haystack::default());
        for (paragraph, story) in paragraphs(&flows) {
            let Some(id) = paragraph.id().filter(|_| story == Story::Body) else {
                continue;
            };
            haystack.load(paragraph);
            let mut names = vec![haystack.text.trim().to_owned(), id.to_string()];
            names.dedup();
            for name in names {
                headings.by_name.entry(name).or_default().push(id);
            }
        }
        Ok(headings)
    }
}

/// The headings by their text as a read shows it, with its number. Counting those numbers takes the
/// whole document, so it is done only for a name that is no heading's own text.
struct NumberedHeadings(HashMap<String, Vec<BlockId>>);

impl Remembered for NumberedHeadings {
    fn memory_bytes(&self) -> usize {
        self.0.len() * HEADING_BYTES
    }
}

fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

impl NumberedHeadings {
    fn find(document: &Document, headings: &Headings) -> Result<Self, Error> {
        let (mut reader, flows) = Reader::whole(document, View::Final)?;
        let mut by_text = HashMap::<_, Vec<_>>::new();
        for (paragraph, _) in paragraphs(&flows) {
            let label = reader.label(paragraph)?.filter(|label| !label.bullet);
            let Some(id) = paragraph.id().filter(|id| headings.ends.contains_key(id)) else {
                continue;
            };
            let words = (paragraph.pieces.iter())
                .filter(|piece| matches!(piece.kind, PieceKind::Text(_) | PieceKind::Fixed));
            let text = String::from_iter(words.map(|piece| &*piece.text));
            if !text.trim().is_empty() {
                let label = label.map(|label| label.text).unwrap_or_default();
                let shown = single_spaced(&format!("{label} {text}"));
                by_text.entry(shown).or_default().push(id);
            }
        }
        Ok(Self(by_text))
    }
}

impl Document {
    /// The first and the last block of a heading's section or of a clause, in the final view.
    pub(crate) fn section_bounds(
        &self,
        name: &str,
        numbered: &dyn Fn() -> Option<BlockId>,
    ) -> Result<(BlockId, BlockId), Error> {
        bounds(self, View::Final, name, numbered)
    }
}

/// The heading or clause, and the last block before the next one of its level or above.
/// If `name` is neither a heading's text nor its id, `numbered` may say which paragraph it means.
pub fn bounds(
    document: &Document,
    view: View,
    name: &str,
    numbered: &dyn Fn() -> Option<BlockId>,
) -> Result<(BlockId, BlockId), Error> {
    let headings = Headings::of(document, view)?;
    let mut found = headings.by_name.get(name.trim()).cloned();
    if found.is_none()
        && name.parse::<BlockId>().is_err()
        && let Some(meant) = numbered()
    {
        return bounds(document, view, &meant.to_string(), numbered);
    }
    if found.is_none() {
        let find = || NumberedHeadings::find(document, &headings);
        let shown = document.package.remember("", find)?;
        found = shown.0.get(&single_spaced(name)).cloned();
    }
    match found.as_deref() {
        Some(&[id]) => Ok((id, headings.ends.get(&id).copied().unwrap_or(id))),
        Some(several) => {
            let ids = Vec::from_iter(several.iter().map(BlockId::to_string));
            Err(ambiguous("headings", name, &ids))
        }
        None => clause_bounds(document, &headings, name),
    }
}

fn clause_bounds(
    document: &Document,
    headings: &Headings,
    name: &str,
) -> Result<(BlockId, BlockId), Error> {
    let clauses = Clauses::of(document)?;
    match &clauses.named(name)[..] {
        [] => {
            let message = format!("no heading or clause is {}", quote(name));
            Err(Error::new(ErrorKind::NoMatch, message)
                .with_path("section")
                .with_hint("read the outline, or give a whole label such as \"3.2(a)\""))
        }
        [clause] => match headings.ends.get(&clause.id) {
            Some(end) => Ok((clause.id, *end)),
            None => Ok((clause.id, clauses.end_of(document, clause)?)),
        },
        several => {
            let described = several
                .iter()
                .map(|it| format!("{} {:?}", it.id, it.opening));
            Err(ambiguous("clauses", name, &Vec::from_iter(described)))
        }
    }
}

fn ambiguous(kind: &str, name: &str, candidates: &[String]) -> Error {
    let message = format!("{} {kind} are {}", candidates.len(), quote(name));
    let listed = candidates[..candidates.len().min(LISTED)].join(", ");
    Error::new(ErrorKind::AmbiguousMatch, message)
        .with_path("section")
        .with_hint(format!("give the id of one: {listed}"))
}
