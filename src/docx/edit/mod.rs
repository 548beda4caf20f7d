//! Runs a batch of operations, all or nothing.

pub(crate) mod content;
mod context;
mod diagnosis;
pub(crate) mod guard;
pub(crate) mod op;
pub(crate) mod ops;
pub(crate) mod place;
pub(crate) mod revisions;
#[cfg(test)]
mod tests;
pub(crate) mod transaction;
pub(crate) mod values;

pub use context::{Documents, EditContext, Images, OutdatedFields, Paginate};
pub use op::{Op, OpResult};
pub use place::Place;
pub use transaction::change::Change;

use crate::wml::fields::Watch;
use crate::{Document, Error};
use guard::{Comparing, Guard, guarded, protection_in_force};
use ops::{broken_references, dispatch, fields, orphans};
use revisions::track;
use transaction::change::{Direction, undo};
use transaction::{Transaction, annotation_ids};

#[derive(Clone, Debug)]
pub struct Edited {
    pub results: Vec<OpResult>,
    pub change: Change,
}

impl Document {
    /// Applies `ops` in order. After an error the document is exactly as it was.
    ///
    /// There is no need to keep a clone for rollback, and one makes the edit copy the body's index.
    pub fn edit(&mut self, ops: &[Op], context: &EditContext) -> Result<Edited, Error> {
        let edited = self.run_batch(ops, context, |transaction| transaction.commit())?;
        self.has_placed_notes |= edited.change.places_notes();
        Ok(edited)
    }

    /// What [`Self::edit`] would report. The document is left as it was.
    pub fn dry_run(&mut self, ops: &[Op], context: &EditContext) -> Result<Vec<OpResult>, Error> {
        Ok(self.run_batch(ops, context, |_| Change::default())?.results)
    }

    /// `end` commits the transaction or drops it.
    fn run_batch(
        &mut self,
        ops: &[Op],
        context: &EditContext,
        end: fn(Transaction) -> Change,
    ) -> Result<Edited, Error> {
        let is_protected = protection_in_force(self, context).is_some();
        let mut attempt = |comparing| {
            let mut transaction = Transaction::begin(self, context);
            let results = run_all(&mut transaction, ops, comparing)?;
            Ok(Edited {
                results,
                change: end(transaction),
            })
        };
        if is_protected && ops.len() > 1 {
            // A batch that fails is run again, to find the operation that is to blame.
            return attempt(Comparing::WholeBatch).or_else(|_| attempt(Comparing::EachOperation));
        }
        attempt(Comparing::EachOperation)
    }

    /// Applies a change that [`Self::edit`] made to a document in this same state.
    /// If the document does not hold what the change replaces, it is left as it was.
    pub fn replay(&mut self, change: &Change) -> Result<(), Error> {
        // The limits were enforced when the change was made.
        let mut room = usize::MAX;
        let mut ids = self.annotation_ids.clone();
        for (index, step) in change.steps.iter().enumerate() {
            match step.apply(&mut self.package, Direction::Forward, &mut room) {
                Ok(removed) => annotation_ids::retire(&mut ids, &removed),
                Err(error) => {
                    undo(&change.steps[..index], &mut self.package);
                    return Err(error);
                }
            }
        }
        self.last_id = self.last_id.max(change.last_id());
        self.has_placed_notes |= change.places_notes();
        // The change may bring in numbers that were thought free.
        ids.present = None;
        self.annotation_ids = ids;
        Ok(())
    }
}

/// Returns the result's count. After an error the document is as it was before this operation.
fn run_one(
    transaction: &mut Transaction,
    guard: &mut Guard,
    index: usize,
    op: &Op,
) -> Result<usize, Error> {
    let progress = transaction.progress();
    let outcome = guard
        .run(transaction, op, |transaction| {
            dispatch::run(transaction, op)
        })
        .and_then(|count| orphans::sweep_stories(transaction).map(|()| count));
    outcome.map_err(|error| {
        transaction.go_back(progress);
        error.in_field(format_args!("ops[{index}]"))
    })
}

fn run_all(
    transaction: &mut Transaction,
    ops: &[Op],
    comparing: Comparing,
) -> Result<Vec<OpResult>, Error> {
    if let Some(author) = transaction.context.track {
        track::check_author(author).map_err(|error| error.in_field("track"))?;
    }
    let Some(last) = ops.len().checked_sub(1) else {
        return Ok(Vec::new());
    };
    let at = |index: usize| move |error: Error| error.in_field(format_args!("ops[{index}]"));
    if transaction.context.fields == OutdatedFields::Update {
        transaction.watch = Watch::new(transaction.document())?;
    }
    let mut guard = Guard::begin(transaction, comparing).map_err(at(0))?;
    let (mut results, mut losses) = (Vec::new(), Vec::new());
    for (index, op) in ops.iter().enumerate() {
        let count = match run_one(transaction, &mut guard, index, op) {
            Ok(count) => count,
            Err(error) => {
                return Err(diagnosis::complete(
                    transaction,
                    &mut guard,
                    ops,
                    index,
                    error,
                ));
            }
        };
        let mut result = std::mem::take(&mut transaction.result);
        losses.push(std::mem::take(&mut transaction.losses));
        result.changes.sort_unstable();
        results.push(OpResult { count, ..result });
    }
    guard.finish(transaction).map_err(at(last))?;
    // Any operation can move the pages or the numbers, so fields are updated after all of them.
    let update = ops.iter().rposition(|op| matches!(op, Op::UpdateFields {}));
    let toc = ops.iter().rposition(|op| matches!(op, Op::Toc(_)));
    let has_merged = ops.iter().any(|op| matches!(op, Op::Merge(_)));
    let index = update.unwrap_or(last);
    let result = &mut results[index];
    fields::fill_new(transaction).map_err(at(index))?;
    if update.is_some() {
        result.count = guarded(transaction, &ops[index], fields::update).map_err(at(index))?;
    } else if has_merged && transaction.context.fields == OutdatedFields::Update {
        fields::update_all(transaction, transaction.context.time).map_err(at(index))?;
    } else {
        fields::update_outdated(transaction, toc.is_some()).map_err(at(index))?;
    }
    fields::complete_new(transaction).map_err(at(index))?;
    orphans::sweep(transaction).map_err(at(index))?;
    result.take_in(&mut transaction.result);
    if let Some(index) = toc {
        let refreshed = guarded(transaction, &ops[index], |transaction| {
            fields::contents::refresh(transaction, ops)
        });
        results[index].count = refreshed.map_err(at(index))?;
        orphans::sweep(transaction).map_err(at(index))?;
        results[index].take_in(&mut transaction.result);
    }
    for (index, op) in ops.iter().enumerate() {
        if let Op::Redact(op) = op {
            ops::redact::finish(transaction, op, &mut results[index].count).map_err(at(index))?;
        }
    }
    broken_references::warn(transaction, &losses, &mut results)?;
    Ok(results)
}
