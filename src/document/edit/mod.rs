//! Runs a batch of operations, all or nothing.

mod append;
mod blank;
mod context;
mod hunks;
mod lists;
mod markdown;
mod op;
mod parts;
mod replace;
mod run;
mod styles;
mod theme;
mod transaction;

use super::change::{Direction, undo};
use super::{Change, Document, Error, Limits};
pub use context::{EditContext, Images, Paginate};
pub use op::{Edited, Op, OpResult};
pub(super) use run::run_content;
use transaction::Transaction;

impl Document {
    /// Applies `ops` in order. After an error the document is exactly as it was.
    ///
    /// There is no need to keep a clone for rollback, and one makes the edit copy the body's index.
    pub fn edit(&mut self, ops: &[Op], context: &EditContext) -> Result<Edited, Error> {
        let mut transaction = Transaction::begin(self, context.limits);
        let results = ops.iter().enumerate().map(|(index, op)| {
            run_op(&mut transaction, op).map_err(|error| error.at(format_args!("ops[{index}]")))
        });
        let results = results.collect::<Result<_, _>>()?;
        let change = transaction.commit();
        Ok(Edited { results, change })
    }

    /// What [`Self::edit`] would report. The document is left as it was.
    pub fn dry_run(&mut self, ops: &[Op], context: &EditContext) -> Result<Vec<OpResult>, Error> {
        let last_id = self.last_id;
        let edited = self.edit(ops, context)?;
        undo(&edited.change.steps, &mut self.package);
        self.last_id = last_id;
        Ok(edited.results)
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
        let mut document = reference.map_or_else(blank::document, Ok)?;
        let mut transaction = Transaction::begin(&mut document, context.limits);
        append::append(&mut transaction, markdown)?;
        transaction.commit();
        Ok(document)
    }

    /// Creates a document with the built-in styles around a body that needs no other part.
    pub(super) fn from_blocks(blocks: &[super::xml::Xml], limits: Limits) -> Result<Self, Error> {
        let mut document = blank::document()?;
        let main = document.main.clone();
        let mut transaction = Transaction::begin(&mut document, limits);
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
        Ok(())
    }
}

fn run_op(transaction: &mut Transaction, op: &Op) -> Result<OpResult, Error> {
    match op {
        Op::Append { markdown } => match append::append(transaction, markdown)? {
            0 => Err(Error::invalid_operation(
                "\"markdown\" holds nothing to append",
            )),
            blocks => Ok(OpResult {
                count: blocks,
                ..OpResult::default()
            }),
        },
        Op::Replace { find, with, all } => {
            let replaced = replace::replace(transaction, find, with, *all)?;
            Ok(OpResult {
                count: replaced,
                ..OpResult::default()
            })
        }
    }
}
