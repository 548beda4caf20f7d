//! Which records a template takes, in which order, and how many of them for each document.
//!
//! This needs no document, so a batch does it while it reads its data, and sends the workers whole
//! sheets of labels. What it found out travels in the record, under the names in [`record`].

mod operand;
mod query;

use std::borrow::Cow;
use std::cell::LazyCell;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

pub use operand::{Operand, Piece, Test};
pub use query::SortKey;

use super::record::{self, NUMBER, OTHERS, PICTURES, SEQUENCE, STEPS};
use super::setup::Setup;
use super::{MergeOptions, Rejected};
use crate::{Error, is_default};
use query::Query;

/// A template's rules for its records. By default each makes one document.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipients {
    /// The clauses `WHERE` and `ORDER BY` of the recipient list.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) query: String,
    /// The test of each `SKIPIF`.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) skips: Vec<Test>,
    /// Each `NEXT`, and each `NEXTIF` with its test.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) steps: Vec<Option<Test>>,
    /// The path in each `INCLUDEPICTURE`.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) pictures: Vec<Operand>,
    /// Whether a field shows the number of the record or of the document.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) is_numbered: bool,
    /// Whether the records of a combined file follow each other on the same page.
    #[serde(skip_serializing_if = "is_default")]
    pub is_directory: bool,
}

/// Some records, as the documents that they make.
pub struct Dealt<'a> {
    /// The data of each document: a record, or a sheet of several.
    pub documents: Cow<'a, [Json]>,
    /// The index of each record of each document in turn. Where the data came as sheets already,
    /// an index counts their records and not the sheets.
    pub indexes: Vec<usize>,
    pub rejected: Vec<Rejected>,
    /// How many records the filter and `SKIPIF` left out.
    pub left_out: u64,
}

impl Dealt<'_> {
    /// The data of each document, with the indexes of its records.
    pub fn each(&self) -> impl Iterator<Item = (&Json, &[usize])> {
        let mut rest = &self.indexes[..];
        self.documents.iter().map(move |data| {
            let own;
            (own, rest) = rest.split_at(records_in(data));
            (data, own)
        })
    }
}

/// What has become of a record that a [`Dealer`] took.
pub enum Taken {
    Skipped,
    /// The record is on a sheet that has room for more.
    Waiting,
    /// The record is the last of a document, whose data this is.
    Completed(Json),
}

/// Takes records one at a time, and gives the data of each document once that is complete.
pub struct Dealer<'a> {
    rules: &'a Recipients,
    query: Query,
    /// The records of the document in hand.
    sheet: Vec<Json>,
    /// For each of its steps so far, the index of the record that follows.
    steps: Vec<usize>,
    records: u64,
    documents: u64,
    pub left_out: u64,
}

impl Recipients {
    /// Takes over the wizard's settings. The error says why they cannot be followed.
    pub(super) fn follow(&mut self, setup: &Setup) -> Result<(), String> {
        self.is_directory = setup.is_directory;
        if setup.has_unticked {
            return Err("some are unticked, and only Word can tell which; tick them all, and filter the list instead".into());
        }
        self.query = query::clauses(&setup.query)?.to_owned();
        Query::parse(&self.query).map(drop)
    }

    /// The columns that choose, sort and skip the records.
    pub(super) fn columns(&self) -> Vec<String> {
        let mut columns = Query::parse(&self.query).unwrap_or_default().columns;
        let tests = self.skips.iter().chain(self.steps.iter().flatten());
        columns.extend(tests.flat_map(Test::names).map(str::to_owned));
        columns
    }

    /// Whether every record makes one document as it is.
    pub fn is_plain(&self) -> bool {
        let is_directory = self.is_directory;
        *self
            == Self {
                is_directory,
                ..Self::default()
            }
    }

    /// Records that a [`Dealer`] has been through stay as they are.
    pub fn deal<'a>(&self, records: &'a [Json], options: MergeOptions) -> Dealt<'a> {
        let is_dealt = |record: &Json| record.get(STEPS).is_some();
        if self.is_plain() || records.iter().all(is_dealt) {
            return Dealt {
                documents: records.into(),
                indexes: (0..records.iter().map(records_in).sum()).collect(),
                rejected: Vec::new(),
                left_out: 0,
            };
        }
        let (mut dealer, mut chosen, mut rejected) = (Dealer::new(self), Vec::new(), Vec::new());
        for (index, record) in records.iter().enumerate() {
            match dealer.choose(record, options) {
                Ok(key) => chosen.extend(key.map(|key| (key, index))),
                Err(error) => rejected.push((index, error)),
            }
        }
        chosen.sort();
        let (mut documents, mut indexes) = (Vec::new(), Vec::new());
        for (_, index) in chosen {
            match dealer.take(records[index].clone(), options) {
                Ok(Taken::Skipped) => {}
                Ok(Taken::Waiting) => indexes.push(index),
                Ok(Taken::Completed(document)) => {
                    indexes.push(index);
                    documents.push(document);
                }
                Err(error) => rejected.push((index, error)),
            }
        }
        documents.extend(dealer.finish());
        Dealt {
            documents: documents.into(),
            indexes,
            rejected,
            left_out: dealer.left_out,
        }
    }

    /// Makes a sheet of some of the records of another. They keep their numbers.
    pub(super) fn sheet_of(&self, records: &[Json], options: MergeOptions) -> Result<Json, Error> {
        let (mut dealer, mut sheets) = (Dealer::new(self), Vec::new());
        for record in records {
            record::check(record)?;
            sheets.extend(dealer.place(record.clone(), options)?);
        }
        sheets.extend(dealer.finish());
        // A `NEXTIF` can give a record more room in its new place.
        let [sheet] = <[Json; 1]>::try_from(sheets).map_err(|_| {
            Error::invalid_operation("a record fails, and the others do not fit without it")
        })?;
        Ok(sheet)
    }
}

impl<'a> Dealer<'a> {
    pub fn new(rules: &'a Recipients) -> Self {
        Self {
            rules,
            // A query that does not parse is a mistake, and such a template merges nothing.
            query: Query::parse(&rules.query).unwrap_or_default(),
            sheet: Vec::new(),
            steps: Vec::new(),
            records: 0,
            documents: 0,
            left_out: 0,
        }
    }

    /// Whether the chosen records have to be put in the order of their keys before they are taken.
    pub fn sorts(&self) -> bool {
        self.query.sorts()
    }

    /// `None` if the filter of the recipient list leaves the record out.
    pub fn choose(
        &mut self,
        record: &Json,
        options: MergeOptions,
    ) -> Result<Option<SortKey>, Error> {
        record::check(record)?;
        if self.rules.query.is_empty() {
            return Ok(Some(SortKey::default()));
        }
        let key = (self.query.apply(&record::convert(record), options))
            .map_err(|cause| Error::invalid_operation(cause).at("the template's recipient list"))?;
        self.left_out += u64::from(key.is_none());
        Ok(key)
    }

    /// Takes a record that has been chosen. One that is refused is on no document.
    pub fn take(&mut self, mut record: Json, options: MergeOptions) -> Result<Taken, Error> {
        if self.rules.is_plain() {
            return Ok(Taken::Completed(record));
        }
        self.records += 1;
        // ECMA-376 17.16.5.36 and 37: the first counts skipped records too, and the second does not.
        record[NUMBER] = self.records.into();
        record[SEQUENCE] = (self.documents + 1).into();
        if self.skips(&record, options)? {
            self.left_out += 1;
            return Ok(Taken::Skipped);
        }
        let completed = self.place(record, options)?;
        Ok(completed.map_or(Taken::Waiting, Taken::Completed))
    }

    fn skips(&self, record: &Json, options: MergeOptions) -> Result<bool, Error> {
        let values = LazyCell::new(|| record::convert(record));
        for test in &self.rules.skips {
            let holds = test.holds(&|name| record::find(&values, name), options);
            if holds.map_err(|cause| Error::invalid_operation(cause).at("SKIPIF"))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Puts a record on the sheet in hand, and returns that sheet if it is then full.
    fn place(&mut self, mut record: Json, options: MergeOptions) -> Result<Option<Json>, Error> {
        let values = record::convert(&record);
        let find = |name: &str| record::find(&values, name);
        let (own, mut steps) = (self.sheet.len(), Vec::new());
        for test in &self.rules.steps[self.steps.len()..] {
            let holds = test
                .as_ref()
                .map_or(Ok(true), |test| test.holds(&find, options));
            let moves_on = holds.map_err(|cause| Error::invalid_operation(cause).at("NEXTIF"))?;
            steps.push(own + usize::from(moves_on));
            if moves_on {
                break;
            }
        }
        // A path that cannot be made fails its record when that is merged.
        let paths = self.rules.pictures.iter();
        record[PICTURES] = paths
            .filter_map(|path| path.picture(&find, options).ok())
            .collect();
        let needs_more = steps.last().is_some_and(|&next| next > own);
        self.steps.append(&mut steps);
        self.sheet.push(record);
        Ok(if needs_more { None } else { self.finish() })
    }

    /// The document in hand, whose other labels stay blank.
    pub fn finish(&mut self) -> Option<Json> {
        let mut records = std::mem::take(&mut self.sheet).into_iter();
        let mut first = records.next()?;
        first[OTHERS] = records.collect();
        first[STEPS] = json!(std::mem::take(&mut self.steps));
        self.documents += 1;
        Some(first)
    }
}

/// How many records are on a document that a [`Dealer`] gave.
pub fn records_in(document: &Json) -> usize {
    1 + document[OTHERS].as_array().map_or(0, Vec::len)
}

/// The records of a sheet that has several.
pub(super) fn records_of(sheet: &Json) -> Vec<Json> {
    let mut first = sheet.clone();
    let others = first[OTHERS].take();
    let others = others.as_array().into_iter().flatten().cloned();
    [first].into_iter().chain(others).collect()
}

/// The warning that some records were left out, if any were.
pub fn left_out_warning(count: u64) -> Option<String> {
    let noun = if count == 1 { "record" } else { "records" };
    (count > 0)
        .then(|| format!("the template's recipient filter or SKIPIF left out {count} {noun}"))
}
