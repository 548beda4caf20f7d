//! Makes one document of several.

use crate::edit::op::Keep;
use crate::edit::ops::fields::own_contents;
use crate::edit::ops::include;
use crate::edit::place::target;
use crate::edit::transaction::Transaction;
use crate::wml::notes::{NOTE_KINDS, is_separator};
use crate::{Document, EditContext, Error, Limits};

/// A document that grows by others, each on new pages with its own look, numbers, headers
/// and contents.
pub struct Joiner {
    document: Document,
    /// How many kinds of note the document had when all its sections were last readied for more.
    /// Those that are added come ready, so only a new kind of note calls for another pass.
    readied_for: Option<usize>,
}

impl Joiner {
    pub fn new(first: Document) -> Self {
        Self {
            document: first,
            readied_for: None,
        }
    }

    /// Adds a document at the end, and returns the warnings. After an error nothing has changed.
    pub fn add(&mut self, other: &Document, limits: Limits) -> Result<Vec<String>, Error> {
        let context = EditContext {
            limits,
            ..EditContext::default()
        };
        let note_kinds = Some(kinds_of_note(&self.document)?);
        let mut transaction = Transaction::begin(&mut self.document, &context);
        transaction.has_joined_sections = self.readied_for == note_kinds;
        if self.readied_for.is_none() {
            own_contents::limit(&mut transaction)?;
        }
        let other = &own_contents::limited(other)?;
        let body = target::body(&mut transaction)?;
        include::put(&mut transaction, (other, None, Keep::Pages), body, false)?;
        let warnings = std::mem::take(&mut transaction.result.warnings);
        transaction.commit();
        self.readied_for = note_kinds;
        Ok(warnings)
    }

    pub fn finish(self) -> Document {
        self.document
    }
}

fn kinds_of_note(document: &Document) -> Result<usize, Error> {
    let mut count = 0;
    for kind in &NOTE_KINDS {
        let notes = document.related_root(kind.part)?;
        count += usize::from(notes.is_some_and(|root| !root.children().iter().all(is_separator)));
    }
    Ok(count)
}
