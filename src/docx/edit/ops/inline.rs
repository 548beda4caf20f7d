//! Puts content, links and the ends of ranges at places within lines.

use super::formatting::Formatter;
use super::replace;
use crate::edit::content::compose::{self, Content, inherit, model_run};
use crate::edit::content::styles::Style;
use crate::edit::content::{controls, markdown};
use crate::edit::op::Format;
use crate::edit::place::select::{self, Hit};
use crate::edit::place::split_runs::split_selected;
use crate::edit::place::target;
use crate::edit::revisions::track;
use crate::edit::transaction::parts::NewRelationships;
use crate::edit::transaction::text_boxes::paths_of;
use crate::edit::transaction::{Span, Transaction};
use crate::wml::blocks::prepend;
use crate::wml::bookmarks;
use crate::xml::{Ns, Xml, w};
use crate::{Error, Place};

/// The paragraphs of a span, those in its tables included.
pub fn paragraphs(transaction: &Transaction, span: &Span) -> Result<Vec<Span>, Error> {
    let mut found = Vec::new();
    for (element, index) in transaction.elements(span)?.iter().zip(span.range.clone()) {
        let own = span.with(index..index + 1);
        if element.is(Ns::W, "p") {
            found.push(own);
            continue;
        }
        let below = paths_of(element, &|it| it.is(Ns::W, "p"));
        found.extend(
            below
                .iter()
                .map(|it| Span::of(&span.part, &[&own.path()[..], it].concat())),
        );
    }
    if found.is_empty() {
        return Err(
            Error::invalid_operation("there is no paragraph here").with_hint("insert one first")
        );
    }
    Ok(found)
}

fn prepare(
    transaction: &mut Transaction,
    span: &Span,
    model: Option<&Xml>,
    content: &Content,
    format: &Format,
) -> Result<Vec<Xml>, Error> {
    let mut added = content.inline(transaction, span)?;
    if let Some(model) = model {
        inherit(&mut added, model);
    }
    if *format != Format::default() {
        let formatter = Formatter::new(transaction, format, false)?;
        formatter.refuse_paragraph_format()?;
        formatter.blocks(transaction, &mut added)?;
    }
    Ok(track::inserted(transaction, added))
}

/// Adds content at the start or end of each match.
pub fn insert_at_matches(
    transaction: &mut Transaction,
    hit: &Hit,
    start: bool,
    content: &Content,
    format: &Format,
) -> Result<(), Error> {
    let edge = |found: &std::ops::Range<usize>| {
        if start {
            found.start..hit.text.ceil_char_boundary(found.start + 1)
        } else {
            hit.text.floor_char_boundary(found.end - 1)..found.end
        }
    };
    let edges: Vec<_> = hit.matches.iter().map(edge).collect();
    if edges
        .iter()
        .flat_map(|it| hit.overlapping(it))
        .any(|it| it.field.is_some())
    {
        let message = "the place is in a field, whose text Word recomputes";
        return Err(Error::unsupported(message).with_hint("quote text beside it"));
    }
    replace::open_controls(transaction, hit, &edges)?;
    let span = Span::of(&hit.part, &hit.paths[0]);
    split_selected(
        transaction,
        hit,
        &edges,
        true,
        &mut |transaction, run, _| {
            let added = prepare(
                transaction,
                &span,
                Some(&run).filter(|it| !it.is("hyperlink")),
                content,
                format,
            )?;
            Ok(if start {
                [added, vec![run]]
            } else {
                [vec![run], added]
            }
            .concat())
        },
    )
}

/// Adds content at the start of a span's first paragraph, or the end of its last.
pub fn insert_at_edge(
    transaction: &mut Transaction,
    span: &Span,
    start: bool,
    content: &Content,
    format: &Format,
) -> Result<(), Error> {
    let all = paragraphs(transaction, span)?;
    let span = &all[if start { 0 } else { all.len() - 1 }];
    controls::open_around(transaction, span)?;
    transaction.modify(&span.part, &span.path(), |transaction, paragraph| {
        let added = prepare(
            transaction,
            span,
            model_run(paragraph).as_ref(),
            content,
            format,
        )?;
        if start {
            prepend(paragraph, added)
        } else {
            paragraph.nodes_mut().extend(added)
        }
        Ok(())
    })
}

/// Makes what goes before and after one stretch of a place, given where it begins.
pub type Ends<'a> = dyn FnMut(&mut Transaction, &Span) -> Result<(Vec<Xml>, Vec<Xml>), Error> + 'a;

/// Puts marks around each match or span of a place. Returns how many there were.
pub fn enclose(
    transaction: &mut Transaction,
    place: &Place,
    ends: &mut Ends,
) -> Result<usize, Error> {
    if place.find.is_some() {
        let hits = select::find(transaction, place)?;
        for hit in hits.iter().rev() {
            let span = Span::of(&hit.part, &hit.paths[0]);
            let pairs = hit.matches.iter().map(|_| ends(transaction, &span));
            let mut pairs = pairs.collect::<Result<Vec<_>, _>>()?;
            split_selected(
                transaction,
                hit,
                &hit.matches,
                false,
                &mut |_, run, selected| {
                    let (before, after) = &mut pairs[selected.index];
                    let take = |marks: &mut Vec<Xml>, here| {
                        if here {
                            std::mem::take(marks)
                        } else {
                            Vec::new()
                        }
                    };
                    Ok([
                        take(before, selected.first),
                        vec![run],
                        take(after, selected.last),
                    ]
                    .concat())
                },
            )?;
        }
        return Ok(select::count(&hits));
    }
    let spans = target::blocks(transaction, place)?;
    for span in spans.iter().rev() {
        let all = paragraphs(transaction, span)?;
        let (before, after) = ends(transaction, &all[0])?;
        transaction.modify(&span.part, &all[all.len() - 1].path(), |_, paragraph| {
            paragraph.nodes_mut().extend(after);
            Ok(())
        })?;
        transaction.modify(&span.part, &all[0].path(), |_, paragraph| {
            prepend(paragraph, before);
            Ok(())
        })?;
    }
    Ok(spans.len())
}

pub fn bookmark(transaction: &mut Transaction, place: &Place, name: &str) -> Result<usize, Error> {
    transaction.refuse_tracked("a bookmark")?;
    let is_legal = |it: char| it.is_alphanumeric() || it == '_';
    if !name.starts_with(char::is_alphabetic)
        || !name.chars().all(is_legal)
        || name.chars().count() > bookmarks::MAX_NAME
    {
        let message = "a bookmark's name is a letter, then up to 39 letters, digits or underscores";
        return Err(Error::invalid_operation(message));
    }
    let mut taken = bookmarks::exists(transaction.document(), name)?;
    enclose(transaction, place, &mut |transaction, _| {
        if std::mem::replace(&mut taken, true) {
            Err(Error::invalid_operation(format!(
                "the bookmark \"{name}\" can mark only one place"
            ))
            .with_path("bookmark")
            .with_hint("choose another name"))
        } else {
            let (start, end) = bookmarks::ends(transaction.serial(), name);
            Ok((vec![start], vec![end]))
        }
    })
}

/// Links text to `address`, or if that is empty takes it out of its links.
pub fn link(transaction: &mut Transaction, place: &Place, address: &str) -> Result<usize, Error> {
    transaction.refuse_tracked("linking existing text")?;
    let mut hits = Vec::new();
    if place.find.is_some() {
        hits = select::find(transaction, place)?;
    } else {
        for span in target::blocks(transaction, place)? {
            for own in paragraphs(transaction, &span)? {
                hits.push(select::whole(
                    transaction.document(),
                    &own,
                    &transaction.elements(&own)?[0],
                )?);
            }
        }
    }
    let link = markdown::make_link(address, "")?;
    let style = Style::Link.ensure(transaction)?;
    for hit in hits.iter().rev().filter(|hit| !hit.matches.is_empty()) {
        let mut relationships = NewRelationships::begin(transaction, &hit.part)?;
        let element = link
            .as_ref()
            .map(|link| compose::hyperlink(link, &mut relationships));
        relationships.finish(transaction)?;
        split_selected(
            transaction,
            hit,
            &hit.matches,
            true,
            &mut |_, mut run, _| {
                let mut runs = if run.is("hyperlink") {
                    std::mem::take(run.nodes_mut())
                } else {
                    vec![run]
                };
                for run in &mut runs {
                    run.walk(&mut |node| {
                        if node.is("r") && element.is_some() {
                            node.ensure("rPr").put(w("rStyle").val(&style));
                        } else if node.is("rPr") {
                            node.nodes_mut().retain(|it| {
                                !it.is("rStyle") || it.get("val").as_deref() != Some(&style)
                            });
                        }
                        !node.is("r") || element.is_none()
                    });
                }
                Ok(match &element {
                    Some(element) => vec![element.clone().children(runs)],
                    None => runs,
                })
            },
        )?;
    }
    Ok(select::count(&hits))
}
