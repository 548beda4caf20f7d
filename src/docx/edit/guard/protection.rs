//! Holds an operation to what a document's enforced protection allows.

use super::OVERRIDE;
use super::fingerprint::of_document;
use crate::edit::transaction::Transaction;
use crate::edit::{EditContext, Op};
use crate::wml::protection::{Protection, has_password};
use crate::wml::settings::Settings;
use crate::{Document, Error};

fn settings(document: &Document) -> Settings<'_> {
    // Word ignores settings that it cannot read.
    let root = document.related_root("settings").unwrap_or_default();
    Settings { root }
}

/// The protection that an edit is held to.
pub fn in_force(document: &Document, context: &EditContext) -> Option<Protection> {
    Protection::enforced(settings(document)).filter(|_| !context.overrides_protection)
}

/// Refuses an operation of a kind that the protection rules out. Returns the protection if only the
/// outcome of the operation can tell whether it is allowed.
pub fn admit(transaction: &Transaction, op: &Op) -> Result<Option<Protection>, Error> {
    let document = transaction.document();
    let Some(protection) = in_force(document, transaction.context) else {
        return Ok(None);
    };
    let is_allowed = match (protection, op) {
        (_, Op::Protect(_)) if has_password(settings(document)) => {
            let message = "the document's protection has a password";
            return Err(Error::invalid_operation(message).with_hint(OVERRIDE));
        }
        (_, Op::Protect(_)) => true,
        (Protection::Comments | Protection::TrackedChanges, Op::Comment(_)) => true,
        (Protection::TrackedChanges, Op::Accept(_) | Op::Reject(_)) => false,
        (Protection::TrackedChanges, _) => transaction.is_tracked(),
        // These change what lies outside the stories, and so outside any permitted range.
        (_, Op::Style(_) | Op::Properties(_) | Op::Scrub(_) | Op::Redact(_)) => false,
        (_, Op::Comment(comment)) if comment.id.is_some() => false,
        _ => return Ok(Some(protection)),
    };
    if is_allowed {
        Ok(None)
    } else {
        Err(refusal(protection))
    }
}

/// What operations must leave as it is.
pub struct Protected {
    protection: Protection,
    fingerprint: String,
}

impl Protected {
    pub fn new(document: &Document, protection: Protection) -> Result<Self, Error> {
        Ok(Self {
            protection,
            fingerprint: of_document(document, protection)?,
        })
    }

    pub fn check(self, transaction: &Transaction) -> Result<(), Error> {
        if of_document(transaction.document(), self.protection)? != self.fingerprint {
            return Err(refusal(self.protection));
        }
        Ok(())
    }
}

fn refusal(protection: Protection) -> Error {
    let (allowed, advice) = match protection {
        Protection::ReadOnly => (
            "it is read-only",
            "edit only the ranges that everyone may edit",
        ),
        Protection::Comments => (
            "it takes only comments",
            "comment, edit only the ranges that everyone may edit",
        ),
        Protection::TrackedChanges => (
            "every change must be tracked, and none accepted or rejected",
            "make tracked changes with \"track\" (--track)",
        ),
        Protection::Forms => (
            "it is a form",
            "edit only its form fields, content controls and unprotected sections",
        ),
    };
    Error::invalid_operation(format!("the document is protected: {allowed}"))
        .with_hint(format!("{advice} or, {OVERRIDE}"))
}
