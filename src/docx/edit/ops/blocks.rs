//! Inserts, replaces, moves and deletes whole blocks.

use super::formatting::Formatter;
use super::tracked_move;
use crate::Error;
use crate::edit::content::boundaries::{self, check_fields};
use crate::edit::content::compose::{Content, Setting};
use crate::edit::content::controls;
use crate::edit::op::{Format, Move};
use crate::edit::place::sections::section_at;
use crate::edit::place::target::{self, lift};
use crate::edit::revisions::paragraph_marks::inserted_at;
use crate::edit::revisions::track;
use crate::edit::transaction::text_boxes::{ancestors, is_boxed};
use crate::edit::transaction::{Span, Transaction};
use crate::wml::blocks::{is_content, take_halves};
use crate::wml::sections::Section;
use crate::xml::{Element, Ns, Xml};

pub fn count(transaction: &Transaction, span: &Span) -> Result<usize, Error> {
    Ok((transaction.elements(span)?.iter())
        .filter(|it| is_content(it.name()))
        .count())
}

/// The empty span just before or after `span`, outside a content control that ends there.
pub fn beside(transaction: &Transaction, span: Span, before: bool) -> Result<Span, Error> {
    let span = lift(transaction, span, before, !before)?;
    let index = if before {
        span.range.start
    } else {
        span.range.end
    };
    Ok(span.with(index..index))
}

/// Adds content before or after `span`. Returns the number of blocks added.
pub fn insert(
    transaction: &mut Transaction,
    mut span: Span,
    before: bool,
    content: &Content,
    format: &Format,
) -> Result<usize, Error> {
    // The break that follows a heading's content belongs to what comes next.
    if !before
        && let [_, .., last] = transaction.elements(&span)?
        && is_bare_break(last)
    {
        span.range.end -= 1;
    }
    let mut blocks = transaction
        .elements(&span)?
        .iter()
        .filter(|it| is_content(it.name()));
    let neighbour = if before {
        blocks.next()
    } else {
        blocks.next_back()
    }
    .cloned();
    let gap = beside(transaction, span.clone(), before)?;
    let mut blocks = content.blocks(
        transaction,
        &Setting {
            span: &gap,
            neighbour,
        },
    )?;
    if *format != Format::default() {
        Formatter::new(transaction, format, false)?.blocks(transaction, &mut blocks)?;
    }
    transaction.announce(&mut blocks);
    let count = blocks.len();
    put(transaction, span, before, blocks)?;
    Ok(count)
}

/// Puts blocks beside `span`, on its side of any section break.
pub fn put(
    transaction: &mut Transaction,
    span: Span,
    before: bool,
    blocks: Vec<Xml>,
) -> Result<(), Error> {
    let ends_section = |block: &Element| Section::ended_by(block.w("pPr")).is_some();
    let last = transaction.elements(&span)?.last();
    let section_end = (!before && last.is_some_and(|it| ends_section(it) && !is_bare_break(it)))
        .then(|| span.with(span.range.end - 1..span.range.end).path());
    let gap = beside(transaction, span, before)?;
    let blocks = inserted_at(transaction, &gap, section_end, blocks)?;
    boundaries::splice(transaction, &gap, blocks, Vec::new())
}

/// Removes the span, and puts `new` where it was.
pub fn exchange(transaction: &mut Transaction, span: &Span, new: Vec<Xml>) -> Result<(), Error> {
    let mut old = transaction.drafts(span)?;
    check_fields(&old)?;
    if transaction.is_tracked() {
        if old
            .iter()
            .flat_map(Xml::descendants)
            .any(|it| it.is("altChunk"))
        {
            transaction.refuse_tracked("deleting an embedded file")?;
        }
        let old = track::deleted(transaction, old);
        transaction.rewrite(span, old)?;
        if !new.is_empty() {
            let gap = span.with(span.range.end..span.range.end);
            let new = inserted_at(transaction, &gap, None, new)?;
            boundaries::splice(transaction, &gap, new, Vec::new())?;
        }
    } else {
        let halves = take_halves(&mut old);
        boundaries::splice(transaction, span, new, halves)?;
    }
    controls::open_around(transaction, span)
}

pub fn replace(transaction: &mut Transaction, span: &Span, content: &Content) -> Result<(), Error> {
    let neighbour = transaction
        .elements(span)?
        .iter()
        .find(|it| is_content(it.name()))
        .cloned();
    let mut blocks = content.blocks(transaction, &Setting { span, neighbour })?;
    transaction.announce(&mut blocks);
    exchange(transaction, span, blocks)
}

/// Whether a paragraph is a section break and nothing else.
fn is_bare_break(paragraph: &Element) -> bool {
    matches!(paragraph.children(), [properties] if properties.w("sectPr").is_some())
}

pub fn delete(transaction: &mut Transaction, span: Span) -> Result<(), Error> {
    if matches!(transaction.elements(&span)?, [only] if is_bare_break(only)) {
        transaction.refuse_tracked("deleting a section break")?;
        if span.part == transaction.document().main {
            let next = section_at(
                transaction,
                &span.with(span.range.end..span.range.end).path(),
            )?;
            super::headers::pin(transaction, next.as_slice())?;
        }
        return boundaries::splice(transaction, &span, Vec::new(), Vec::new());
    }
    let span = lift(transaction, span, true, true)?;
    exchange(transaction, &span, Vec::new())
}

/// Returns the number of blocks moved.
pub fn relocate(transaction: &mut Transaction, op: &Move) -> Result<usize, Error> {
    let (Some(anchor), None) = (op.before.or(op.after), op.before.and(op.after)) else {
        return Err(Error::invalid_operation(
            "give the id of a block as either \"before\" or \"after\"",
        ));
    };
    let Ok([span]) = <[Span; 1]>::try_from(target::blocks(transaction, &op.place)?) else {
        return Err(
            Error::invalid_operation("this names several places").with_hint("move one at a time")
        );
    };
    let span = lift(transaction, span, true, true)?;
    let destination = target::block(transaction, anchor)?;

    // Links, pictures and notes are defined for one part.
    if destination.part != span.part
        || is_boxed(transaction, &span)? != is_boxed(transaction, &destination)?
    {
        let message = format!("{anchor} is in another story");
        return Err(Error::unsupported(message).with_hint("delete the content and insert it there"));
    }
    if span.holds(&destination.path()) {
        let message = format!("{anchor} is part of what is moved");
        return Err(Error::invalid_operation(message).with_hint("name a block outside it"));
    }
    let count = count(transaction, &span)?;
    let mut moved = transaction.drafts(&span)?;
    check_fields(&moved)?;
    let halves = take_halves(&mut moved);
    let arrive = |transaction: &mut Transaction, moved| {
        let destination = target::block(transaction, anchor)?;
        put(transaction, destination, op.before.is_some(), moved)
    };
    if transaction.is_tracked() {
        tracked_move::record(transaction, &span, moved, arrive)?;
    } else {
        boundaries::splice(transaction, &span, Vec::new(), halves)?;
        arrive(transaction, moved)?;
    }
    Ok(count)
}

/// The innermost table that is the span's first block or holds it.
pub fn table_around(transaction: &Transaction, span: &Span) -> Result<Option<Vec<usize>>, Error> {
    let mut chain = ancestors(transaction, span)?;
    chain.extend(transaction.elements(span)?.first());
    let depth = chain.iter().rposition(|it| it.is(Ns::W, "tbl"));
    Ok(depth.map(|depth| span.path()[..=depth].to_vec()))
}
