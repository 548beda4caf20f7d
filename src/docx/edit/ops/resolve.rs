//! The operations `accept` and `reject`.

use super::tracked_move::move_bookmarks;
use crate::edit::op::Changes;
use crate::edit::place::landmarks::{self, Landmark};
use crate::edit::place::sections::sections;
use crate::edit::transaction::text_boxes::ancestors;
use crate::edit::transaction::{ROOT, Span, Transaction, parts};
use crate::wml::blocks::is_content;
use crate::wml::names::is_properties;
use crate::wml::revisions::moves::{Moves, Side};
use crate::wml::revisions::{Resolution, Resolver, bookmarks, is_range};
use crate::wml::sections::{HeaderFooter, PageKind, Section};
use crate::wml::settings::Settings;
use crate::xml::{Element, Ns, Xml, w};
use crate::{Error, ErrorKind};

/// Returns the number of changes resolved.
pub fn resolve(
    transaction: &mut Transaction,
    changes: &Changes,
    resolution: Resolution,
) -> Result<usize, Error> {
    let mut resolver = Resolver::new(resolution);
    resolver.author = changes.author.as_deref();
    resolver.ids = (changes.ids.as_ref()).map(|ids| ids.iter().copied().collect());
    let named = changes
        .ids
        .as_ref()
        .map(|ids| surroundings(transaction, ids));
    match named.transpose()?.flatten() {
        Some(spans) => {
            (spans.iter().rev()).try_for_each(|span| in_span(transaction, span, &mut resolver))?
        }
        None => in_every_part(transaction, &mut resolver)?,
    }
    let mut asked = changes.ids.iter().flatten();
    let missing = asked.find(|id| !resolver.seen.contains(id));
    let message = match (missing, resolver.count, &changes.author) {
        (Some(id), ..) => format!("no tracked change matches the id {id}"),
        (None, 0, Some(author)) => format!("no tracked change is by \"{author:.60}\""),
        (None, 0, None) => "there is no tracked change".to_owned(),
        _ => return Ok(resolver.count),
    };
    Err(Error::new(ErrorKind::NoMatch, message)
        .with_hint("read the changes to see which there are"))
}

/// The parts that can hold tracked changes.
fn revisable_parts(transaction: &mut Transaction) -> Result<Vec<String>, Error> {
    let comments = parts::related(transaction, "comments")?;
    if let Some(part) = &comments {
        transaction.load(part)?;
    }
    let others = transaction.document().revisable_parts()?.into_iter();
    Ok(others.map(str::to_owned).chain(comments).collect())
}

/// Spans, in document order, beyond which resolving the changes with these ids alters nothing.
/// There are none if that takes a look at the whole document.
fn surroundings(transaction: &mut Transaction, ids: &[i64]) -> Result<Option<Vec<Span>>, Error> {
    let mut all: Vec<Span> = Vec::new();
    for part in revisable_parts(transaction)? {
        let changes = landmarks::find(
            transaction,
            &part,
            ids.iter().copied().map(Landmark::Change),
        )?;
        if changes.is_empty() {
            continue;
        }
        if !landmarks::find(transaction, &part, [Landmark::StandIn])?.is_empty() {
            return Ok(None);
        }
        let mut spans = Vec::new();
        for change in &changes {
            if reaches_far(transaction, change)? {
                return Ok(None);
            }
            spans.push(around(transaction, change, changes.len())?);
        }
        spans.sort_by_cached_key(Span::path);
        for span in spans {
            // One that begins within the last is beside it, and widens it, or lies below it.
            let path = span.path();
            match all
                .last_mut()
                .filter(|last| last.part == span.part && last.holds(&path))
            {
                Some(last) if last.parent == span.parent => {
                    last.range.end = last.range.end.max(span.range.end)
                }
                Some(_) => {}
                None => all.push(span),
            }
        }
    }
    Ok(Some(all))
}

/// Whether a change may be part of a move, or marks a section break whose headers others inherit.
fn reaches_far(transaction: &Transaction, change: &Span) -> Result<bool, Error> {
    let tag = transaction.first(change)?.local();
    Ok(match ancestors(transaction, change)?[..] {
        _ if is_range(tag) || matches!(tag, "moveFrom" | "moveTo") => true,
        [.., row] if row.is(Ns::W, "trPr") => {
            !landmarks::find(transaction, &change.part, [Landmark::Move])?.is_empty()
        }
        [.., paragraph, mark] => {
            mark.is(Ns::W, "rPr") && Section::ended_by(Some(paragraph)).is_some()
        }
        _ => false,
    })
}

/// The block or the row that holds a change, with the one before and the one after. A paragraph
/// may be joined to those, and they tell whether a bookmark or a gap between tables stays.
/// `count` is the number of changes that are being resolved.
fn around(transaction: &Transaction, change: &Span, count: usize) -> Result<Span, Error> {
    let path = change.path();
    for (depth, container) in ancestors(transaction, change)?
        .into_iter()
        .enumerate()
        .rev()
    {
        let (siblings, index) = (container.children(), path[depth + 1]);
        let is_member = |sibling: &Element| match container.local() {
            "tbl" => sibling.is(Ns::W, "tr"),
            _ => is_content(sibling.name()),
        };
        let stays = match container.name() {
            (
                Ns::W,
                "body" | "hdr" | "ftr" | "footnote" | "endnote" | "comment" | "tc" | "txbxContent",
            ) => true,
            // These go if nothing is left in them.
            (Ns::W, "tbl" | "sdtContent") => siblings
                .iter()
                .filter(|sibling| is_member(sibling))
                .nth(count)
                .is_some(),
            _ => false,
        };
        if stays && !is_properties(siblings[index].local()) {
            let start = siblings[..index].iter().rposition(is_member).unwrap_or(0);
            let next = siblings[index + 1..].iter().position(is_member);
            let end = next.map_or(siblings.len(), |next| index + next + 2);
            return Ok(Span::new(&change.part, &path[..=depth], start..end));
        }
    }
    transaction.children(&change.part, ROOT)
}

fn in_span(
    transaction: &mut Transaction,
    span: &Span,
    resolver: &mut Resolver,
) -> Result<(), Error> {
    let following = transaction.parent(span)?.children().len() - span.range.end;
    for (mut below, name) in bookmarks::settle(transaction.elements(span)?, resolver)
        .into_iter()
        .rev()
    {
        below[0] += span.range.start;
        let mark = Span::of(&span.part, &[&span.parent[..], &below].concat());
        let draft = Xml::from(transaction.first(&mark)?);
        transaction.rewrite(
            &mark,
            Vec::from_iter(name.map(|name| draft.set("name", name))),
        )?;
    }
    let parent = transaction.parent(span)?;
    let span = span.with(span.range.start..parent.children().len() - following);
    let mut draft = Xml::from(parent).shell();
    *draft.nodes_mut() = transaction.drafts(&span)?;
    resolver.resolve(&mut draft);
    let resolved = std::mem::take(draft.nodes_mut());
    // While a draft shares the parent, a splice has to copy all of its children.
    drop(draft);
    transaction.rewrite(&span, resolved)
}

pub fn in_every_part(transaction: &mut Transaction, resolver: &mut Resolver) -> Result<(), Error> {
    let mut marked = Vec::new();
    for part in revisable_parts(transaction)? {
        if transaction.document().has_markup(&part)? {
            marked.push(part);
        }
    }
    let document = transaction.document();
    if let Some(ids) = &mut resolver.ids {
        let mut moves = Moves::default();
        for part in &marked {
            moves.visit(document.package.root(part)?);
        }
        moves.complete(ids);
    }
    if marked.contains(&document.main) {
        pass_on_headers(transaction, resolver)?;
    }
    let staying = match resolver.resolution {
        Resolution::Accept => Side::To,
        Resolution::Reject => Side::From,
    };
    for part in &marked {
        move_bookmarks(transaction, part, staying, |start| {
            resolver.picks(&start.into())
        })?;
        in_span(transaction, &transaction.children(part, ROOT)?, resolver)?;
    }
    Ok(())
}

/// A section that names no header or footer shows that of the one before (ECMA-376 17.10.5). If
/// that one's break is about to go, the section has to name it. What no page shows is left to go.
fn pass_on_headers(transaction: &mut Transaction, resolver: &Resolver) -> Result<(), Error> {
    let main = transaction.document().main.clone();
    let mut leaving = Vec::new();
    for path in sections(transaction)? {
        let properties = transaction.element(&main, &path[..path.len() - 1])?;
        let goes = resolver.will_remove_mark(Some(properties));
        let section = Section(Some(transaction.element(&main, &path)?));
        for which in [HeaderFooter::Header, HeaderFooter::Footer] {
            for kind in PageKind::ALL {
                if let Some(id) = section.reference(which, kind) {
                    leaving.retain(|(slot, _)| *slot != (which, kind));
                    leaving.extend(goes.then(|| ((which, kind), id.into_owned())));
                }
            }
        }
        if goes || leaving.is_empty() {
            continue;
        }
        let root = transaction.document().related_root("settings")?;
        let shown = leaving.extract_if(.., |((_, kind), _)| match kind {
            PageKind::Default => true,
            PageKind::First => section.is_on("titlePg"),
            PageKind::Even => Settings { root }.is_on("evenAndOddHeaders"),
        });
        let references = Vec::from_iter(shown.map(|((which, kind), id)| {
            (w(which.reference()).set("type", kind.name())).attribute(Ns::R, "id", id)
        }));
        transaction.modify(&main, &path, |_, section| {
            section.nodes_mut().splice(0..0, references);
            Ok(())
        })?;
    }
    Ok(())
}
