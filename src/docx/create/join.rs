//! Makes one document of several.

use crate::edit::op::Keep;
use crate::edit::ops::fields::own_contents;
use crate::edit::ops::include;
use crate::edit::place::target;
use crate::edit::transaction::Transaction;
use crate::{Document, EditContext, Error, Limits};

impl Document {
    /// Adds another document on new pages, with its own look, numbers, sections, headers and contents.
    /// Returns warnings. After an error this one is as it was.
    pub fn join(&mut self, other: &Self, limits: Limits) -> Result<Vec<String>, Error> {
        let context = EditContext {
            limits,
            ..EditContext::default()
        };
        let mut transaction = Transaction::begin(self, &context);
        own_contents::limit(&mut transaction)?;
        let other = &own_contents::limited(other)?;
        let body = target::body(&mut transaction)?;
        include::put(&mut transaction, (other, None, Keep::Pages), body, false)?;
        let warnings = std::mem::take(&mut transaction.result.warnings);
        transaction.commit();
        Ok(warnings)
    }
}
