//! Turns a place into the blocks that it names.

use super::select;
use crate::edit::transaction::text_boxes::ancestors;
use crate::edit::transaction::{ROOT, Span, Transaction};
use crate::wml::blocks::is_content;
use crate::wml::notes::is_separator;
use crate::xml::{Element, Ns, w};
use crate::{BlockId, Error, ErrorKind, Place, Story};

/// All of the body but its last section's properties.
pub fn body(transaction: &mut Transaction) -> Result<Span, Error> {
    let main = transaction.document().main.clone();
    let children = transaction.element(&main, ROOT)?.children();
    let found = children.iter().position(|child| child.is(Ns::W, "body"));
    let path = [ROOT[0], found.unwrap_or(children.len())];
    if found.is_none() {
        transaction.push(&main, &[w("body")])?;
    }
    let children = transaction.element(&main, &path)?.children();
    let last = (children.iter()).rposition(|it| is_content(it.name()) || it.is(Ns::W, "sectPr"));
    let section = last.filter(|&index| children[index].is(Ns::W, "sectPr"));
    Ok(Span::new(
        &main,
        &path,
        0..section.unwrap_or(children.len()),
    ))
}

/// The span of [`body`], after adding empty section properties to a body that lacks them.
pub fn body_with_section(transaction: &mut Transaction) -> Result<Span, Error> {
    let body = body(transaction)?;
    if transaction.parent(&body)?.children().len() == body.range.end {
        transaction.insert(&body.part, &body.parent, body.range.end, &[w("sectPr")])?;
    }
    Ok(body)
}

pub fn block(transaction: &Transaction, id: BlockId) -> Result<Span, Error> {
    let (part, path) = transaction.document().locate(id)?;
    Ok(Span::of(part, &path))
}

fn is_wrapper(element: &Element) -> bool {
    matches!(element.name(), (Ns::W, "sdt" | "sdtContent" | "customXml"))
}

fn between(transaction: &Transaction, first: BlockId, last: BlockId) -> Result<Span, Error> {
    let (start, end) = (block(transaction, first)?, block(transaction, last)?);
    let shared = start
        .parent
        .iter()
        .zip(&end.parent)
        .take_while(|(a, b)| a == b)
        .count();
    let (from, to) = (start.path()[shared], end.path()[shared]);
    let mut level = start.part == end.part && from <= to;
    for span in [&start, &end] {
        level &= ancestors(transaction, span)?[shared..]
            .iter()
            .all(|it| is_wrapper(it));
    }
    if !level {
        return Err(Error::invalid_operation(format!(
            "{last} does not follow {first} in the same story or cell"
        ))
        .with_path("through")
        .with_hint("name a range from its first block to its last"));
    }
    Ok(Span::new(
        &start.part,
        &start.parent[..shared],
        from..to + 1,
    ))
}

fn story(transaction: &mut Transaction, story: Story) -> Result<Vec<Span>, Error> {
    if story == Story::Body {
        return Ok(vec![body(transaction)?]);
    }
    let mut spans = Vec::new();
    for (_, part) in (transaction.document().story_parts()?.iter()).filter(|it| it.0 == story) {
        let children = transaction.element(part, ROOT)?.children();
        if matches!(story, Story::Header | Story::Footer) {
            spans.push(Span::new(part, ROOT, 0..children.len()));
            continue;
        }
        let notes = children.iter().enumerate();
        for (index, note) in notes.filter(|(_, note)| !is_separator(note)) {
            spans.push(Span::new(part, &[ROOT[0], index], 0..note.children().len()));
        }
    }
    if spans.is_empty() {
        let advice = match story {
            Story::TextBox => {
                "name a text box by \"find\" or by the id of a block in it".to_owned()
            }
            Story::Header | Story::Footer => {
                format!("there is no {story}; the \"page\" operation adds one")
            }
            _ => format!("there is no {story}"),
        };
        return Err(Error::new(ErrorKind::NoMatch, advice));
    }
    Ok(spans)
}

/// What `block` or `section` names, if either is given.
pub fn named(transaction: &Transaction, place: &Place) -> Result<Option<Span>, Error> {
    let message = match (place.block, place.through, &place.section) {
        (None, None, None) => return Ok(None),
        (Some(id), None, None) => return block(transaction, id).map(Some),
        (Some(first), Some(last), None) => return between(transaction, first, last).map(Some),
        (None, None, Some(heading)) => {
            let (first, last) = transaction.section_bounds(heading)?;
            return between(transaction, first, last).map(Some);
        }
        (None, Some(_), _) => "\"through\" needs \"block\", the start of the range",
        (Some(_), _, Some(_)) => "give \"block\" or \"section\", not both",
    };
    Err(Error::invalid_operation(message))
}

/// The blocks of a place, in document order. For `find` they are the paragraphs with a match.
pub fn blocks(transaction: &mut Transaction, place: &Place) -> Result<Vec<Span>, Error> {
    if place.find.is_some() {
        let hits = select::find(transaction, place)?;
        return Ok(hits.iter().filter_map(select::Hit::span).collect());
    }
    if place.all || place.occurrence.is_some() {
        return Err(Error::invalid_operation(
            "\"all\" and \"occurrence\" need \"find\"",
        ));
    }
    if place.regex || place.ignore_case || place.exact {
        let message = "\"regex\", \"ignore_case\" and \"exact\" need \"find\"";
        return Err(Error::invalid_operation(message));
    }
    match (named(transaction, place)?, place.story) {
        (Some(span), _) => Ok(vec![span]),
        (None, Some(name)) => story(transaction, name),
        (None, None) => Err(Error::invalid_operation(
            "say where, with \"block\", \"section\", \"find\" or \"story\"",
        )),
    }
}

/// Widens a span to the content controls whose start or end, as asked, it reaches.
pub fn lift(
    transaction: &Transaction,
    mut span: Span,
    start: bool,
    end: bool,
) -> Result<Span, Error> {
    loop {
        let parent = transaction.parent(&span)?;
        let bare = |siblings: &[Element]| !siblings.iter().any(|it| is_content(it.name()));
        if !is_wrapper(parent)
            || start && !bare(&parent.children()[..span.range.start])
            || end && !bare(&parent.children()[span.range.end..])
        {
            return Ok(span);
        }
        span = Span::of(&span.part, &span.parent);
    }
}
