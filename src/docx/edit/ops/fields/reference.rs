//! The operation `reference`: a cross-reference that follows what it points to.

use std::ops::Range;

use super::contents::add_anchor;
use crate::edit::content::fields::pending;
use crate::edit::op::{Reference, Shown};
use crate::edit::ops::placeholders::put_in_line;
use crate::edit::place::landmarks::{self, Landmark};
use crate::edit::transaction::{Span, Transaction};
use crate::story::search::quote;
use crate::wml::bookmarks;
use crate::wml::fields::survey::{Field, Survey};
use crate::xml::Ns;
use crate::{BlockId, Error, ErrorKind};

/// Word's prefix for the bookmarks of cross-references.
const PREFIX: &str = "_Ref";

pub fn insert(transaction: &mut Transaction, op: &Reference) -> Result<usize, Error> {
    let code = code(transaction, op)?;
    let runs = pending(transaction, code);
    put_in_line(transaction, &op.place, op.position, runs)
}

/// A survey of only the paragraph that a bookmark's name or a block's id leads to, if that is
/// enough. That paragraph is the survey's first.
fn survey_target<'t>(
    transaction: &'t Transaction,
    name: &str,
) -> Result<Option<Survey<'t>>, Error> {
    let starts =
        landmarks::find_in_stories(transaction, &[Landmark::Bookmark(bookmarks::key(name))])?;
    let (part, path) = match (starts.first(), name.parse()) {
        (Some(start), _) => (&*start.part, start.parent.clone()),
        (None, Ok(id)) if let Ok(found) = transaction.document().locate(id) => found,
        _ => return Ok(None),
    };
    if !transaction.element(part, &path)?.is(Ns::W, "p") {
        return Ok(None);
    }
    let survey = Survey::of_paragraph(transaction.document(), part, &path)?;
    let is_enough = survey
        .paragraphs
        .first()
        .is_some_and(|paragraph| paragraph.holder == 0)
        && (starts.is_empty() || survey.bookmark(name).is_some())
        && caption_number(&survey, 0).is_none_or(|number| !number.result.is_empty());
    Ok(is_enough.then_some(survey))
}

/// The instruction of the field. The bookmark that it names is added if need be.
fn code(transaction: &mut Transaction, op: &Reference) -> Result<String, Error> {
    let (survey, known) = match survey_target(transaction, &op.to)? {
        Some(survey) => (survey, Some(0)),
        None => {
            // The caption that it points to may have been added by this batch.
            if transaction
                .new_fields
                .iter()
                .any(|code| code.starts_with("SEQ "))
            {
                super::fill_new(transaction)?;
            }
            (Survey::of(transaction.document())?, None)
        }
    };
    let named = survey.bookmark(&op.to);
    let target = match named.map(|bookmark| bookmark.paragraph).or(known) {
        Some(paragraph) => paragraph,
        None => find(transaction, &survey, &op.to)?,
    };
    let paragraph = &survey.paragraphs[target];
    let is_numbered = paragraph.number.as_ref().is_some_and(|it| !it.is_bullet);
    let caption = caption_number(&survey, target).filter(|_| named.is_none());
    let has_number = is_numbered || caption.is_some();
    // A label that was typed is no number of Word's, and the whole clause is not what is meant.
    let is_label = op.to.starts_with(|first: char| first.is_ascii_digit())
        && survey.text(paragraph.atoms.clone()).trim() != op.to.trim();
    let shown = op
        .show
        .unwrap_or(if named.is_none() && (has_number || is_label) {
            Shown::Number
        } else {
            Shown::Text
        });
    if shown == Shown::Number && !has_number {
        let message = format!("{} has no number that Word counts", quote(&op.to));
        return Err((Error::invalid_operation(message).with_path("to"))
            .with_hint("number it with the \"list\" \"legal\", or \"show\" its text or page"));
    }
    let caption = caption.filter(|_| shown == Shown::Number);
    let quoted = match caption {
        Some(number) => Some(paragraph.atoms.start..number.result.end),
        None => (shown == Shown::Text).then(|| paragraph.atoms.clone()),
    };
    let (kind, switches) = match shown {
        Shown::Page => ("PAGEREF", "\\h"),
        Shown::Number if caption.is_none() => ("REF", "\\w \\h"),
        Shown::Number | Shown::Text => ("REF", "\\h"),
    };
    let existing = named.map(|bookmark| bookmark.name.to_string());
    let name = match existing.or_else(|| anchor(&survey, target, quoted)) {
        Some(name) => name,
        None => {
            let holder = &survey.holders[paragraph.holder];
            let span = Span::of(holder.part, &holder.path);
            let last = caption.and_then(|number| Some(number.end?.element.clone()));
            add_anchor(transaction, &span, PREFIX, last.as_ref())?
        }
    };
    Ok(format!("{kind} {name} {switches}"))
}

/// The `SEQ` field of a paragraph, if it is a caption.
fn caption_number<'s, 'a>(survey: &'s Survey<'a>, paragraph: usize) -> Option<&'s Field<'a>> {
    let first = (survey.fields).partition_point(|field| field.paragraph < paragraph);
    let mut own = (survey.fields[first..].iter()).take_while(|field| field.paragraph == paragraph);
    own.find(|field| field.instruction.name == "SEQ" && !field.is_copy)
}

/// The paragraph that has this id, this caption label, this label or this heading.
fn find(transaction: &Transaction, survey: &Survey, name: &str) -> Result<usize, Error> {
    let words = |text: &str| Vec::from_iter(text.split_whitespace().map(str::to_lowercase));
    let is_caption = |at: &usize| {
        let label = |number: &Field| survey.paragraphs[*at].atoms.start..number.result.end;
        caption_number(survey, *at).is_some_and(|it| words(&survey.text(label(it))) == words(name))
    };
    let id = match Vec::from_iter((0..survey.paragraphs.len()).filter(is_caption))[..] {
        [caption] => return Ok(caption),
        [] => (name.parse::<BlockId>())
            .or_else(|_| transaction.section_bounds(name).map(|(first, _)| first)),
        _ => {
            let message = format!("several captions are {}", quote(name));
            Err(Error::new(ErrorKind::AmbiguousMatch, message).with_hint("give the id of one"))
        }
    };
    let id = id.map_err(|error| {
        Error {
            path: None,
            ..error
        }
        .with_path("to")
    })?;
    let has_id = |at: &usize| {
        survey.holders[survey.paragraphs[*at].holder]
            .element
            .block_id()
            == Some(id)
    };
    (0..survey.paragraphs.len()).find(has_id).ok_or_else(|| {
        Error::new(ErrorKind::NoMatch, format!("there is no paragraph {id}")).with_path("to")
    })
}

/// A hidden bookmark that the paragraph has already. With `atoms`, it must hold just those.
fn anchor(survey: &Survey, paragraph: usize, atoms: Option<Range<usize>>) -> Option<String> {
    let fitting = survey.bookmarks.values().filter(|bookmark| {
        bookmark.name.starts_with(PREFIX)
            && bookmark.paragraph == paragraph
            && atoms.as_ref().is_none_or(|atoms| *atoms == bookmark.atoms)
    });
    fitting.map(|bookmark| bookmark.name.to_string()).min()
}
