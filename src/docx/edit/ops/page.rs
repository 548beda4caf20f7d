//! The `page` operation: paper, margins, columns and section breaks.

use super::{header_tabs, headers};
use crate::edit::op::{Orientation, Page, SectionBreak};
use crate::edit::place::sections::{
    MIN_WIDTH, column_width, section_at, sections_from, text_width,
};
use crate::edit::place::target;
use crate::edit::transaction::Transaction;
use crate::edit::values;
use crate::wml::blocks::is_content;
use crate::wml::sections::{self, Section};
use crate::wml::units::Twips;
use crate::xml::{Element, Ns, Xml, w};
use crate::{Error, Place};

const MARGINS: [&str; 4] = ["top", "right", "bottom", "left"];

fn a4_margins() -> Xml {
    let margins = MARGINS
        .into_iter()
        .fold(w("pgMar"), |it, side| it.set(side, 1440));
    margins
        .set("header", 708)
        .set("footer", 708)
        .set("gutter", 0)
}

/// A4 with margins of an inch.
pub fn default_section() -> Xml {
    w("sectPr")
        .child(w("pgSz").set("w", 11906).set("h", 16838))
        .child(a4_margins())
}

/// Ends the section before the body's child at `index`. Returns how far that child has moved.
fn split(transaction: &mut Transaction, index: usize, kind: SectionBreak) -> Result<usize, Error> {
    let body = target::body(transaction)?;
    let start = body.with(index..index).path();
    let later = &section_at(transaction, &start)?.expect("the body ends with a section");
    let mut earlier = Xml::from(transaction.element(&body.part, later)?);
    earlier.remove("sectPrChange");
    let before = &transaction.parent(&body)?.children()[..index];
    let previous = before.iter().rposition(|it| is_content(it.name()));
    let carrier = previous.filter(|&at| before[at].is(Ns::W, "p"));
    let starts_one = previous.is_none_or(|at| !sections::within(&before[at]).is_empty());
    transaction.modify(&body.part, later, |_, section| {
        section.put(w("type").val(if kind == SectionBreak::NextPage {
            "nextPage"
        } else {
            "continuous"
        }));
        if !starts_one {
            // The title page and the first number belong to the start of what was one section.
            section.remove("titlePg");
            if let Some(numbers) = section.w_mut("pgNumType") {
                numbers.unset(&["start"]);
            }
        }
        Ok(())
    })?;
    match carrier {
        _ if starts_one => Ok(0),
        Some(at) => transaction.modify(&body.part, &body.with(at..at).path(), |_, paragraph| {
            paragraph.ensure("pPr").add(earlier);
            Ok(0)
        }),
        None => {
            transaction.insert(
                &body.part,
                &body.parent,
                index,
                &[w("p").child(w("pPr").child(earlier))],
            )?;
            Ok(1)
        }
    }
}

fn set_up(section: &mut Xml, op: &Page) -> Result<(), Error> {
    if op.size.is_some() || op.orientation.is_some() {
        let (width, height) = Section(section.origin()).paper();
        let old = (Twips::of(width).0, Twips::of(height).0);
        let size = section.ensure("pgSz");
        let new = op.size.as_ref().map_or(old, |it: &values::Paper| it.0);
        let wide = op.orientation.map_or(old.0 > old.1 || new.0 > new.1, |it| {
            it == Orientation::Landscape
        });
        let (short, long) = (new.0.min(new.1), new.0.max(new.1));
        let (width, height) = if wide { (long, short) } else { (short, long) };
        size.unset(&["code", "orient"])
            .assign("w", width)
            .assign("h", height);
        if wide {
            size.assign("orient", "landscape");
        }
    }
    if !op.margins.is_empty() {
        if ![1, 2, 4].contains(&op.margins.len()) || op.margins.iter().any(|it| it.0 < 0) {
            return Err(Error::invalid_operation(
                "give one margin, or four as top, right, bottom, left; none is negative",
            ));
        }
        if section.w("pgMar").is_none() {
            section.add(a4_margins());
        }
        for (side, margin) in MARGINS.into_iter().zip(op.margins.iter().cycle()) {
            section.ensure("pgMar").assign(side, margin.0);
        }
    }
    if let Some(count) = op.columns {
        if !(1..=45).contains(&count) {
            return Err(Error::invalid_operation("\"columns\" is from 1 to 45"));
        }
        section.put(w("cols").set("num", count).set("space", 567));
    }
    if let Some(number) = op.first_number {
        section.ensure("pgNumType").assign("start", number);
    }
    Ok(())
}

fn check_room(section: &Element) -> Result<(), Error> {
    let section = Section(Some(section));
    let margins = section.margins();
    let height = Twips::of(section.paper().1 - margins.top - margins.bottom);
    if column_width(section).min(height.0) < MIN_WIDTH {
        return Err(Error::invalid_operation("this leaves no room for text")
            .with_hint("use smaller margins or fewer columns"));
    }
    Ok(())
}

/// Returns the number of sections set up.
pub fn page(transaction: &mut Transaction, op: &Page) -> Result<usize, Error> {
    transaction.refuse_tracked("page set-up")?;
    if (Page {
        place: op.place.clone(),
        ..Page::default()
    }) == *op
    {
        return Err(Error::invalid_operation(
            "give something to set, such as \"size\" or \"footer\"",
        ));
    }
    let body = target::body_with_section(transaction)?;
    // The children of the body whose sections are meant.
    let mut blocks = 0..usize::MAX;
    if op.place != Place::default() || op.r#break.is_some() {
        let spans = target::blocks(transaction, &op.place)?;
        blocks = match &spans[..] {
            [span] if span.part == body.part && span.parent == body.parent => span.range.clone(),
            [span] if span.part == body.part => {
                span.parent[body.parent.len()]..span.parent[body.parent.len()] + 1
            }
            _ => return Err(Error::invalid_operation("name one place in the body")),
        };
    }
    if let Some(kind) = op.r#break {
        let shift = split(transaction, blocks.start, kind)?;
        blocks = blocks.start + shift..blocks.end + shift;
    }
    // These are the sections of the blocks, and then the one that follows them.
    let ends_sooner = |path: &Vec<usize>| path[body.parent.len()] + 1 < blocks.end;
    let sections = sections_from(transaction, &body.with(blocks.clone()).path(), |found| {
        found.iter().nth_back(1).is_none_or(ends_sooner)
    })?;
    let count = sections
        .len()
        .min(sections.partition_point(ends_sooner) + 1);
    let mut old_widths = Vec::new();
    for (index, path) in sections[..count].iter().enumerate() {
        old_widths.push(text_width(Section(Some(
            transaction.element(&body.part, path)?,
        ))));
        // Numbering starts once, and runs on through the later sections.
        let op = Page {
            first_number: op.first_number.filter(|_| index == 0),
            ..op.clone()
        };
        transaction.modify(&body.part, path, |_, section| set_up(section, &op))?;
        if op.size.is_some()
            || op.orientation.is_some()
            || op.columns.is_some()
            || !op.margins.is_empty()
        {
            check_room(transaction.element(&body.part, path)?)?;
        }
    }
    headers::set(transaction, &sections, count, op)?;
    header_tabs::follow_margins(transaction, &sections, &old_widths)?;
    Ok(count)
}
