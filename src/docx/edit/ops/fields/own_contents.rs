//! Keeps a table of contents to the headings of its own document, when that becomes part of another.
//!
//! Word's way is a bookmark around the document and the switch `\b` (ECMA-376 17.16.5.68).

use super::contents::tables;
use super::contents_lines::Marks;
use crate::edit::place::landmarks::{self, Landmark};
use crate::edit::place::target;
use crate::edit::transaction::Transaction;
use crate::edit::transaction::parts::free_name;
use crate::wml::blocks::prepend;
use crate::wml::bookmarks;
use crate::wml::fields::Evaluator;
use crate::wml::fields::survey::Survey;
use crate::xml::{Ns, Xml};
use crate::{Document, EditContext, Error, Limits};

/// Word hides a bookmark whose name begins with an underscore.
const BOOKMARK: &str = "_Document";

/// A copy of a document, in which each table of contents is limited to what the document holds now.
pub fn limited(document: &Document) -> Result<Document, Error> {
    let mut copy = document.clone();
    let context = EditContext {
        limits: Limits::NONE,
        ..EditContext::default()
    };
    let mut transaction = Transaction::begin(&mut copy, &context);
    limit(&mut transaction)?;
    transaction.commit();
    Ok(copy)
}

/// Limits each table of contents to what the document holds now. A table that lists nothing is left
/// as it is, since it stands in front matter that is meant for other documents.
pub fn limit(transaction: &mut Transaction) -> Result<(), Error> {
    let document = transaction.document();
    if landmarks::find(transaction, &document.main, [Landmark::UnlimitedContents])?.is_empty() {
        return Ok(());
    }
    let survey = Survey::of(document)?;
    let mut evaluator = Evaluator::new(&survey, None, &|_, _| false);
    let unlimited = Vec::from_iter(tables(&survey).filter_map(|index| {
        let (field, lines) = (&survey.fields[index], survey.stored_lines(index));
        let has_lines = lines
            .iter()
            .any(|line| line.anchor.is_some() || line.level.is_some());
        if field.instruction.has('b') || !has_lines || evaluator.entries(index)?.is_empty() {
            return None;
        }
        Some((Marks::of(&survey, field)?, field.code.clone()))
    }));
    if unlimited.is_empty() {
        return Ok(());
    }
    let name = free_name(BOOKMARK, |name| {
        bookmarks::exists(document, name).unwrap_or(false)
    });
    for (marks, code) in unlimited.iter().rev() {
        marks.respell(transaction, &format!("{} \\b {name}", code.trim()))?;
    }
    let (start, end) = bookmarks::ends(transaction.serial(), &name);
    put_at_edge(transaction, end, false)?;
    put_at_edge(transaction, start, true)
}

/// Puts a mark at the start or the end of the body, within a paragraph if there is one.
fn put_at_edge(transaction: &mut Transaction, mark: Xml, at_start: bool) -> Result<(), Error> {
    let body = target::body(transaction)?;
    let index = if at_start { 0 } else { body.range.end - 1 };
    let block = body.with(index..index + 1);
    if !transaction.first(&block)?.is(Ns::W, "p") {
        let index = index + usize::from(!at_start);
        return transaction.insert(&body.part, &body.parent, index, &[mark]);
    }
    transaction.modify(&body.part, &block.path(), |_, paragraph| {
        if at_start {
            prepend(paragraph, vec![mark]);
        } else {
            paragraph.nodes_mut().push(mark);
        }
        Ok(())
    })
}
