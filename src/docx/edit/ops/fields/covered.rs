//! A field goes as a whole when a replacement takes all of its result with it.

use std::collections::{HashMap, HashSet};

use crate::Error;
use crate::View;
use crate::edit::content::unlink::Unlinker;
use crate::edit::content::word_diff::Hunk;
use crate::edit::place::select::{Hit, Segment};
use crate::edit::transaction::Transaction;
use crate::wml::fields::{FieldPart, Nesting};
use crate::wml::revisions::is_hidden;
use crate::xml::{Element, Identity, Xml};

/// The fields that go.
#[derive(Default)]
pub struct Covered {
    /// The place of each among the fields that begin in the hit's paragraphs.
    fields: HashSet<usize>,
    /// Whether each segment is in one of them.
    segments: Vec<bool>,
}

/// Finds the segments of each field's result.
struct Finder {
    segments: HashMap<Identity, usize>,
    /// The order of each open field, and how many segments came before it.
    open: Nesting<(usize, usize)>,
    begun: usize,
    seen: usize,
    ended: Vec<(usize, std::ops::Range<usize>)>,
}

impl Finder {
    fn visit(&mut self, element: &Element) {
        let part = FieldPart::of(element);
        if matches!(part, Some(FieldPart::Begin | FieldPart::Simple)) {
            self.open.begin((self.begun, self.seen));
            self.begun += 1;
        }
        if let Some(index) = self.segments.get(&element.identity()) {
            self.seen = index + 1;
        }
        for child in element
            .children()
            .iter()
            .filter(|child| !is_hidden(child, View::Final))
        {
            self.visit(child);
        }
        if matches!(part, Some(FieldPart::End | FieldPart::Simple))
            && let Some((order, first)) = self.open.end().map(|field| field.data)
        {
            self.ended.push((order, first..self.seen));
        }
    }
}

impl Covered {
    /// `hunks` are in order. Rewording just a result leaves its field.
    pub fn find(transaction: &Transaction, hit: &Hit, hunks: &[Hunk]) -> Result<Self, Error> {
        let mut covered = Self::default();
        if hit.segments.iter().all(|segment| segment.field.is_none()) {
            return Ok(covered);
        }
        let identities = hit
            .segments
            .iter()
            .map(|segment| segment.element.identity());
        let mut finder = Finder {
            segments: identities.zip(0..).collect(),
            open: Nesting::default(),
            begun: 0,
            seen: 0,
            ended: Vec::new(),
        };
        for path in &hit.paths {
            finder.visit(transaction.element(&hit.part, path)?);
        }
        covered.segments = vec![false; hit.segments.len()];
        for (order, range) in finder.ended {
            let segments = &hit.segments[range.clone()];
            let Some((first, last)) = segments.first().zip(segments.last()) else {
                continue;
            };
            let result = first.range.start..last.range.end;
            let hunk = hunks.get(hunks.partition_point(|hunk| hunk.old.end < result.end));
            let is_taken = |hunk: &Hunk| {
                // A hunk that only inserts includes a neighbour.
                let old = &hit.text[hunk.old.clone()];
                hunk.old.start <= result.start
                    && (hunk.new.is_empty() || hunk.old != result)
                    && !hunk.new.contains(old)
            };
            if hunk.is_some_and(is_taken) && segments.iter().all(|segment| segment.field.is_some())
            {
                covered.fields.insert(order);
                covered.segments[range].fill(true);
            }
        }
        Ok(covered)
    }

    pub fn holds(&self, hit: &Hit, segment: &Segment) -> bool {
        let index = hit
            .segments
            .partition_point(|earlier| earlier.range.start < segment.range.start);
        self.segments.get(index) == Some(&true)
    }

    /// Removes the fields. Call it once their results have been replaced.
    pub fn remove(self, transaction: &mut Transaction, hit: &Hit) -> Result<(), Error> {
        let mut orders = 0..;
        let mut unlinker = Unlinker::new(|_: &Xml| {
            orders
                .next()
                .is_some_and(|order| self.fields.contains(&order))
        });
        for path in hit.paths.iter().filter(|_| !self.fields.is_empty()) {
            transaction.modify(&hit.part, path, |transaction, paragraph| {
                unlinker.within(transaction, paragraph);
                Ok(())
            })?;
        }
        Ok(())
    }
}
