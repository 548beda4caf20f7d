//! Makes new documents.

mod blank;
mod front_matter;
mod join;
mod reference;

pub use front_matter::Metadata;
pub use join::Joiner;

use crate::edit::op;
use crate::edit::ops::{dispatch, fields, properties};
use crate::edit::transaction::{ROOT, Transaction, parts};
use crate::xml::{Xml, w};
use crate::{Document, EditContext, Error, Limits};

impl Document {
    /// Creates a document with the built-in styles. Empty Markdown gives a blank one.
    pub fn from_markdown(markdown: &str, limits: Limits) -> Result<Self, Error> {
        let context = EditContext {
            limits,
            ..EditContext::default()
        };
        Self::from_reference(None, markdown, &context)
    }

    /// Creates a document with the styles, page set-up, headers and footers of `reference`, or
    /// else with the built-in ones.
    pub fn from_reference(
        reference: Option<Self>,
        markdown: &str,
        context: &EditContext,
    ) -> Result<Self, Error> {
        Ok(Self::with_warnings(reference, markdown, context)?.0)
    }

    /// Like [`Self::from_reference`], but also says what it could not do, such as count the pages
    /// for a table of contents.
    pub fn with_warnings(
        reference: Option<Self>,
        markdown: &str,
        context: &EditContext,
    ) -> Result<(Self, Vec<String>), Error> {
        match front_matter::split(markdown) {
            Some((metadata, rest)) => Self::with_metadata(reference, &rest, &metadata, context),
            None => Self::with_metadata(reference, markdown, &Metadata::default(), context),
        }
    }

    /// Like [`Self::with_warnings`], for Markdown that has no front matter.
    pub(crate) fn with_metadata(
        reference: Option<Self>,
        markdown: &str,
        metadata: &Metadata,
        context: &EditContext,
    ) -> Result<(Self, Vec<String>), Error> {
        let context = EditContext {
            track: None,
            ..*context
        };
        let is_own = reference.is_some();
        let mut document = reference.map_or_else(blank::document, |own| own.final_view())?;
        let mut transaction = Transaction::begin(&mut document, &context);
        transaction.is_creating = true;
        if is_own {
            reference::empty(&mut transaction)?;
        }
        dispatch::append(&mut transaction, markdown)?;
        if metadata.properties != op::Properties::default() {
            properties::set(&mut transaction, &metadata.properties)?;
        }
        if let Some(language) = metadata.language.as_deref().filter(|tag| is_language(tag)) {
            set_language(&mut transaction, language)?;
        }
        fields::complete_new(&mut transaction)?;
        let warnings = std::mem::take(&mut transaction.result.warnings);
        transaction.commit();
        Ok((document.with_new_ids()?, warnings))
    }

    /// Creates a document with the built-in styles around a body that needs no other part.
    pub(crate) fn from_blocks(blocks: &[Xml], limits: Limits) -> Result<Self, Error> {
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
}

/// Whether a text has the shape of a language tag (RFC 5646, 2.1).
fn is_language(tag: &str) -> bool {
    let is_subtag = |subtag: &str| {
        (1..=8).contains(&subtag.len()) && subtag.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    matches!(tag.split('-').next().map(str::len), Some(2 | 3)) && tag.split('-').all(is_subtag)
}

/// Makes `language` the language of all text that names no other.
fn set_language(transaction: &mut Transaction, language: &str) -> Result<(), Error> {
    let part = parts::ensure_part(transaction, "styles", || w("styles"))?;
    transaction.modify(&part, ROOT, |_, styles| {
        let defaults = styles.ensure("docDefaults").ensure("rPrDefault");
        defaults
            .ensure("rPr")
            .ensure("lang")
            .assign("val", language);
        Ok(())
    })
}
