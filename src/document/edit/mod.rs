//! Runs a batch of operations, all or nothing.

mod anchors;
mod blank;
mod blocks;
mod carve;
mod comments;
pub(super) mod compose;
mod contents;
mod context;
pub(super) mod controls;
mod dangling;
mod diff;
mod dispatch;
mod fates;
mod formatting;
mod front_matter;
mod grid;
mod headers;
mod hunks;
mod inline;
mod lists;
pub(super) mod markdown;
mod moving;
mod notes;
mod op;
pub(super) mod page;
pub(super) mod parts;
pub(super) mod pictures;
mod placeholders;
mod properties;
mod reference;
mod replace;
mod resolve;
mod restyle;
mod reword;
mod run;
pub(super) mod seams;
mod select;
mod serials;
mod slots;
mod styles;
pub(super) mod sweep;
mod table;
mod target;
#[cfg(test)]
mod tests;
mod text_boxes;
mod theme;
pub(super) mod track;
pub(super) mod transaction;
pub(super) mod values;
mod writer;

use super::change::{Direction, undo};
use super::{Change, Document, Error, Limits, Place};
pub use context::{EditContext, Images, Paginate};
pub use op::{Edited, Op, OpResult};
pub(super) use run::run_content;
pub(super) use serials::Serials;
use transaction::Transaction;

impl Document {
    /// Applies `ops` in order. After an error the document is exactly as it was.
    ///
    /// There is no need to keep a clone for rollback, and one makes the edit copy the body's index.
    pub fn edit(&mut self, ops: &[Op], context: &EditContext) -> Result<Edited, Error> {
        let mut transaction = Transaction::begin(self, context);
        let results = run_all(&mut transaction, ops)?;
        let change = transaction.commit();
        Ok(Edited { results, change })
    }

    /// What [`Self::edit`] would report. The document is left as it was.
    pub fn dry_run(&mut self, ops: &[Op], context: &EditContext) -> Result<Vec<OpResult>, Error> {
        run_all(&mut Transaction::begin(self, context), ops)
    }

    /// Creates a document with the built-in styles. Empty Markdown gives a blank one.
    pub fn from_markdown(markdown: &str, limits: Limits) -> Result<Self, Error> {
        let context = EditContext {
            limits,
            ..EditContext::default()
        };
        Self::from_reference(None, markdown, &context)
    }

    /// Creates a document with the styles, page set-up, headers and footers of `reference`, or
    /// else with the built-in ones. Of `context`, the limits and the images are used.
    pub fn from_reference(
        reference: Option<Self>,
        markdown: &str,
        context: &EditContext,
    ) -> Result<Self, Error> {
        let context = EditContext {
            track: None,
            ..*context
        };
        let is_own = reference.is_some();
        let mut document = reference.map_or_else(blank::document, Ok)?;
        let mut transaction = Transaction::begin(&mut document, &context);
        transaction.is_creating = true;
        if is_own {
            reference::empty(&mut transaction)?;
        }
        let front = front_matter::split(markdown);
        dispatch::append(
            &mut transaction,
            front.as_ref().map_or(markdown, |it| &it.1),
        )?;
        if let Some((given, _)) = front.filter(|it| it.0 != op::Properties::default()) {
            properties::set(&mut transaction, &given)?;
        }
        transaction.commit();
        document.with_new_ids()
    }

    /// Creates a document with the built-in styles around a body that needs no other part.
    pub(super) fn from_blocks(blocks: &[super::xml::Xml], limits: Limits) -> Result<Self, Error> {
        let mut document = blank::document()?;
        let main = document.main.clone();
        let context = EditContext {
            limits,
            ..EditContext::default()
        };
        let mut transaction = Transaction::begin(&mut document, &context);
        transaction.insert(&main, &[0, 0], 0, blocks)?;
        transaction.commit();
        Ok(document)
    }

    /// Applies a change that [`Self::edit`] made to a document in this same state.
    /// If the document does not hold what the change replaces, it is left as it was.
    pub fn replay(&mut self, change: &Change) -> Result<(), Error> {
        // The limits were enforced when the change was made.
        let mut room = usize::MAX;
        for (index, step) in change.steps.iter().enumerate() {
            if let Err(error) = step.apply(&mut self.package, Direction::Forward, &mut room) {
                undo(&change.steps[..index], &mut self.package);
                return Err(error);
            }
        }
        self.last_id = self.last_id.max(change.last_id());
        // The change may bring back numbers that were thought free.
        self.serials = None;
        Ok(())
    }
}

fn run_all(transaction: &mut Transaction, ops: &[Op]) -> Result<Vec<OpResult>, Error> {
    if let Some(author) = transaction.context.track {
        track::check_author(author).map_err(|error| error.at("track"))?;
    }
    let at = |index: usize| move |error: Error| error.at(format_args!("ops[{index}]"));
    let (mut results, mut losses) = (Vec::new(), Vec::new());
    for (index, op) in ops.iter().enumerate() {
        let count = dispatch::run(transaction, op).map_err(at(index))?;
        sweep::sweep(transaction).map_err(at(index))?;
        let mut result = std::mem::take(&mut transaction.result);
        losses.push(std::mem::take(&mut transaction.losses));
        result.changes.sort_unstable();
        results.push(OpResult { count, ..result });
    }
    // Any operation can move the pages, so tables of contents are filled in after all of them.
    if let Some(index) = ops.iter().rposition(|op| matches!(op, Op::Toc(_))) {
        let levels = match &ops[index] {
            Op::Toc(op) if op.place == Place::default() => op.levels,
            _ => None,
        };
        results[index].count = contents::refresh(transaction, levels).map_err(at(index))?;
        sweep::sweep(transaction).map_err(at(index))?;
    }
    dangling::warn(transaction, &losses, &mut results)?;
    Ok(results)
}
