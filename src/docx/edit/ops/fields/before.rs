//! Which results were right before a batch.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::contents::{Drift, ranked_tables};
use crate::wml::fields::survey::Survey;
use crate::wml::fields::{Entry, Evaluator};
use crate::{BlockId, Document, Error};

/// Finds a field again after a batch: its paragraph, its code, and how many such come before it there.
type Place = (Option<BlockId>, String, usize);

/// The level and the title of each line of a table of contents.
type Lines = Vec<(u8, String)>;

#[derive(Default)]
pub struct Before {
    /// The result of each field, if it was right.
    results: HashMap<Place, Option<Rc<str>>>,
    /// The codes and results that were right, for the fields that the batch has moved or copied.
    right: HashSet<(String, String)>,
    /// What each table of contents had to list, and how it differed from that. A table is known by
    /// its code, and by how many with that code come before it.
    lists: HashMap<(String, usize), (Lines, Drift)>,
}

/// For each field of a survey: whether it was right, and what its result was if that is known.
pub struct Outdated(Vec<Option<Option<Rc<str>>>>);

fn places<'s>(survey: &'s Survey) -> impl Iterator<Item = Place> + 's {
    let mut seen: HashMap<_, usize> = HashMap::new();
    survey.fields.iter().map(move |field| {
        let block = survey.block(field);
        let count = seen.entry((block, &field.code)).or_default();
        *count += 1;
        (block, field.code.clone(), *count)
    })
}

fn lines(entries: &[Entry]) -> Lines {
    entries
        .iter()
        .map(|entry| (entry.level, entry.title.clone()))
        .collect()
}

impl Before {
    /// There is no need to look at the `original` if every result is right now.
    pub fn if_needed(
        now: &Survey,
        original: impl FnOnce() -> Document,
    ) -> Result<Option<Self>, Error> {
        let mut evaluator = Evaluator::new(now, None, &|_, _| false);
        let is_right = now.fields.iter().enumerate().all(|(index, field)| {
            (field.is_in_code
                || evaluator
                    .result(index)
                    .is_none_or(|new| now.shows(field, &new)))
                && evaluator
                    .entries(index)
                    .is_none_or(|entries| now.lists(index, &entries))
        });
        if is_right && !evaluator.is_exhausted() {
            return Ok(None);
        }
        Ok(Some(Self::of(&Survey::of(&original())?)))
    }

    fn of(survey: &Survey) -> Self {
        let mut before = Self::default();
        let mut evaluator = Evaluator::new(survey, None, &|_, _| false);
        for ((index, field), place) in survey.fields.iter().enumerate().zip(places(survey)) {
            let Some(result) = evaluator.result(index) else {
                continue;
            };
            let is_right = survey.shows(field, &result);
            if is_right {
                before
                    .right
                    .insert((field.code.clone(), survey.text(field.result.clone())));
            }
            before.results.insert(place, is_right.then_some(result));
        }
        for (index, rank) in ranked_tables(survey) {
            let code = &survey.fields[index].code;

            if let Some(entries) = evaluator.entries(index)
                && let Some(drift) = Drift::of(survey, index, &entries)
            {
                before
                    .lists
                    .insert((code.clone(), rank), (lines(&entries), drift));
            }
        }
        before
    }

    /// The fields in the `carried` blocks are taken to have been right in their own documents.
    pub fn outdated(&self, now: &Survey, carried: &[std::ops::Range<u32>]) -> Outdated {
        let fields = now.fields.iter().zip(places(now));
        let was = fields.map(|(field, place)| match self.results.get(&place) {
            Some(result) => result.clone().map(Some),
            None if field.instruction.depends_on_content() && field.instruction.name != "TOC" => {
                let shown = (place.1, now.text(field.result.clone()));
                let id = place.0.map_or(0, BlockId::number);
                let is_carried = carried.iter().any(|ids| ids.contains(&id));
                (is_carried || self.right.contains(&shown)).then_some(None)
            }
            None => None,
        });
        Outdated(was.collect())
    }

    pub fn has_contents(&self) -> bool {
        !self.lists.is_empty()
    }

    pub fn has_outdated_list(&self, now: &Survey) -> bool {
        let mut evaluator = Evaluator::new(now, None, &|_, _| false);
        ranked_tables(now).any(|(index, rank)| {
            let code = &now.fields[index].code;
            (evaluator.entries(index))
                .is_some_and(|entries| self.outdated_list(code, rank, &entries).is_some())
        })
    }

    /// Picks the tables of contents whose entries the batch has changed.
    pub fn outdated_list(&self, code: &str, rank: usize, entries: &[Entry]) -> Option<Drift> {
        let (before, drift) = self.lists.get(&(code.to_owned(), rank))?;
        (*before != lines(entries)).then(|| drift.clone())
    }
}

impl Outdated {
    /// A result that the batch itself has reworded stays, as long as what it stands for is the same.
    pub fn as_filter(&self) -> impl Fn(usize, &str) -> bool {
        |index, new| {
            self.0[index]
                .as_ref()
                .is_some_and(|old| old.as_deref() != Some(new))
        }
    }
}
