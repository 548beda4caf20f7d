//! Finds the units that a read asks for, without looking at those before or after them.

use super::{Pagination, section};
use crate::story::{Unit, Units};
use crate::xml::{Element, Identity};
use crate::{BlockId, Document, Error, Read, Story};

/// Where a read begins and ends. Its paths start at the root of `part`.
pub struct Selection<'a> {
    pub story: Story,
    pub part: &'a str,
    /// The elements around the first and the last block, which are read only in part.
    pub opened: Vec<Identity>,
    pub start: Vec<usize>,
    /// The last element to read. Without one, the read goes on through the headers and footers.
    end: Option<Vec<usize>>,
}

impl<'a> Selection<'a> {
    pub fn of(document: &'a Document, read: &Read, pages: &Pagination) -> Result<Self, Error> {
        let in_body = |start, end| Self {
            story: Story::Body,
            part: &document.main,
            opened: Vec::new(),
            start,
            end,
        };
        let selection = match (read.block, read.through, &read.section, read.page) {
            (None, None, None, None) => in_body(Vec::new(), None),
            (None, None, None, Some(page)) => {
                let (start, end) = pages.paths_on(page.get(), document)?;
                in_body(start, Some(end))
            }
            (.., Some(_)) => {
                let message = "give \"page\" without \"block\" and \"section\"";
                return Err(Error::invalid_operation(message).with_path("page"));
            }
            (Some(first), last, None, _) => Self::between(document, first, last.unwrap_or(first))?,
            (None, None, Some(heading), _) => {
                let (first, last) = section::bounds(document, read.view, heading, &|| None)?;
                Self::between(document, first, last)?
            }
            (None, Some(_), None, _) => {
                return Err(Error::invalid_operation("\"through\" needs \"block\""));
            }
            _ => {
                let message = "give \"block\" or \"section\", not both";
                return Err(Error::invalid_operation(message));
            }
        };
        match &read.from {
            Some(from) => selection.resumed_at(document, from.parse().map_err(|_| stale())?),
            None => Ok(selection),
        }
    }

    fn between(document: &'a Document, first: BlockId, last: BlockId) -> Result<Self, Error> {
        let (story, part, start) = locate(document, first)?;
        let (_, last_part, end) = locate(document, last)?;
        if part != last_part || is_before(&end, &start) {
            return Err(Error::invalid_operation(format!(
                "through: {last} does not come after {first} in the same story"
            )));
        }
        let mut opened = Vec::new();
        for path in [&start, &end] {
            let mut element = document.package.root(part)?;
            for &index in path {
                opened.push(element.identity());
                element = &element.children()[index];
            }
        }
        Ok(Self {
            story,
            part,
            opened,
            start,
            end: Some(end),
        })
    }

    /// The rest of the selection, from the unit that is or holds the block `from`.
    fn resumed_at(self, document: &'a Document, from: BlockId) -> Result<Self, Error> {
        let (story, part, path) = locate(document, from)?;
        let is_within = match &self.end {
            Some(end) => {
                part == self.part && !is_before(&path, &self.start) && !is_before(end, &path)
            }
            None => matches!(story, Story::Body | Story::Header | Story::Footer),
        };
        if !is_within {
            return Err(stale());
        }
        Ok(Self {
            story,
            part,
            start: path.max(self.start),
            ..self
        })
    }

    /// The parts that come before this one in a read of the whole document.
    pub fn earlier_parts(&self, document: &'a Document) -> Result<Vec<(Story, &'a str)>, Error> {
        if self.end.is_some() || self.story == Story::Body {
            return Ok(Vec::new());
        }
        let parts = document.shown_parts()?.into_iter();
        Ok(parts.take_while(|(_, part)| *part != self.part).collect())
    }

    /// As many of its units as are needed to fill `budget` characters and to say where to go on.
    /// Each paragraph takes `frame` characters beside its text.
    pub fn units(
        &'a self,
        document: &'a Document,
        budget: usize,
        frame: usize,
    ) -> Result<Supply<'a>, Error> {
        let mut supply = Supply {
            units: Vec::new(),
            fitting: 0,
            budget,
            frame,
            characters: 0,
            with_ids: 0,
        };
        let units = Units::of(document, self.story, self.part)?.opening(&self.opened);
        let mut units = units.starting_at(&self.start);
        let end = self.end.as_deref().unwrap_or(Units::END);
        let own = std::iter::from_fn(|| units.next().filter(|_| units.compare(end).is_le()));
        if supply.fill(own) || self.end.is_some() {
            return Ok(supply);
        }
        let parts = document.shown_parts()?.into_iter();
        for (story, part) in parts.skip_while(|(_, part)| *part != self.part).skip(1) {
            if supply.fill(Units::of(document, story, part)?) {
                break;
            }
        }
        Ok(supply)
    }
}

/// The units from which one reply is made.
pub struct Supply<'a> {
    pub units: Vec<Unit<'a>>,
    /// How many of the units have no more text than the budget allows.
    pub fitting: usize,
    budget: usize,
    frame: usize,
    characters: usize,
    /// How many of the units have an id, and so can begin a reply.
    with_ids: usize,
}

impl<'a> Supply<'a> {
    /// Takes units until it has enough, and returns whether it has.
    fn fill(&mut self, units: impl Iterator<Item = Unit<'a>>) -> bool {
        if self.budget == usize::MAX {
            self.units.extend(units);
            self.fitting = self.units.len();
            return false;
        }
        let frame = self.frame;
        let characters = |element: &Element| match element.local() {
            "t" => element.text().chars().count(),
            "p" => frame,
            _ => 0,
        };
        for unit in units {
            self.units.push(unit);
            self.characters += unit.element.descendants().map(characters).sum::<usize>();
            self.with_ids += usize::from(unit.id().is_some());
            if self.characters <= self.budget {
                self.fitting = self.units.len();
            } else if self.with_ids > 1 {
                return true;
            }
        }
        false
    }

    /// The index at or before `wanted` from which a read can go on, or else the first one after it.
    /// The reply before that index always has a block.
    pub fn cut_at(&self, wanted: usize) -> usize {
        let units = &self.units;
        let resumes = |&index: &usize| units.get(index).is_none_or(|unit| unit.id().is_some());
        let first = (0..).find(resumes).unwrap_or(0);
        let later = || (first + 1..).find(resumes);
        let cut = (first + 1..=wanted).rev().find(resumes).or_else(later);
        cut.unwrap_or(0).min(units.len())
    }
}

pub fn stale() -> Error {
    Error::invalid_operation("from: not a \"next\" of this read")
        .with_path("from")
        .with_hint("repeat the other fields unchanged")
}

/// Whether the element at `path` ends before the one at `other` begins.
fn is_before(path: &[usize], other: &[usize]) -> bool {
    path < other && !other.starts_with(path)
}

/// The story and the part that hold a block, and the path to it from the part's root.
fn locate(document: &Document, id: BlockId) -> Result<(Story, &str, Vec<usize>), Error> {
    let (part, path) = document.locate(id)?;
    let mut story = Story::Body;
    if part != document.main {
        let mut parts = document.story_parts()?.into_iter();
        story = (parts.find(|(_, own)| *own == part)).map_or(story, |(own, _)| own);
    }
    Ok((story, part, path[1..].to_vec()))
}
