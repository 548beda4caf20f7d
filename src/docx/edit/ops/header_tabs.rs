//! Keeps the text of headers and footers at the centre and the right margin when the width between
//! the margins changes.

use super::combined::add_header_like;
use super::headers;
use crate::Error;
use crate::edit::place::sections::{inherited, sections as all_sections, text_width};
use crate::edit::transaction::text_boxes::duplicate;
use crate::edit::transaction::{ROOT, Transaction};
use crate::wml::sections::{HeaderFooter, HeadersAndFooters, PageKind, Section};
use crate::xml::{Element, Ns, Xml, w};

/// The width between a section's margins, in twips, before and after an operation.
#[derive(Clone, Copy, PartialEq)]
struct Widths {
    old: i64,
    new: i64,
}

/// A header or footer whose tab stops must move, and the sections that need the same move.
struct Move<'p> {
    part: String,
    widths: Widths,
    users: Vec<(&'p [usize], HeaderFooter, PageKind)>,
}

/// `old_widths` are those of the first of `sections`. Any other is the one that follows them.
pub fn follow_margins(
    transaction: &mut Transaction,
    sections: &[Vec<usize>],
    old_widths: &[i64],
) -> Result<(), Error> {
    let moves = moves(transaction, sections, old_widths)?;
    if !moves.is_empty() {
        headers::pin(transaction, sections)?;
    }
    let main = transaction.document().main.clone();
    for Move {
        part,
        widths,
        users,
    } in moves
    {
        if references_to(transaction, &part)? == users.len() {
            transaction.modify(&part, ROOT, |_, root| {
                move_stops(root, widths);
                Ok(())
            })?;
            continue;
        }
        // Sections of another width go on showing the original.
        let mut root = Xml::from(transaction.element(&part, ROOT)?);
        move_stops(&mut root, widths);
        duplicate(transaction, root.nodes_mut(), false);
        let (copy, id) = add_header_like(transaction, &part, 1)?;
        transaction.push(&copy, root.nodes())?;
        for (path, which, kind) in users {
            transaction.modify(&main, path, |_, section| {
                headers::refer(section, which, kind, &id);
                Ok(())
            })?;
        }
    }
    Ok(())
}

fn moves<'p>(
    transaction: &Transaction,
    sections: &'p [Vec<usize>],
    old_widths: &[i64],
) -> Result<Vec<Move<'p>>, Error> {
    let (document, mut moves) = (transaction.document(), Vec::<Move>::new());
    let Some(first) = sections.first() else {
        return Ok(moves);
    };
    let mut in_force = inherited(transaction, first)?;
    for (path, &old) in sections.iter().zip(old_widths) {
        let section = Section(Some(transaction.element(&document.main, path)?));
        in_force.enter(section);
        let widths = Widths {
            old,
            new: text_width(section),
        };
        for (which, kind) in HeadersAndFooters::places().filter(|_| widths.new != old) {
            let Some(part) = in_force
                .get(which, kind)
                .and_then(|id| part_of(transaction, id))
            else {
                continue;
            };
            let mut elements = document.package.root(&part)?.descendants();
            if !elements.any(|element| new_position(element, widths).is_some()) {
                continue;
            }
            let user = (&path[..], which, kind);
            match (moves.iter_mut()).find(|known| known.part == part && known.widths == widths) {
                Some(known) => known.users.push(user),
                None => moves.push(Move {
                    part,
                    widths,
                    users: vec![user],
                }),
            }
        }
    }
    Ok(moves)
}

fn part_of(transaction: &Transaction, id: &str) -> Option<String> {
    let document = transaction.document();
    let relations = document.package.relations(&document.main).ok()?;
    let part = document.package.target(&document.main, relations.get(id)?);
    part.map(str::to_owned)
}

fn references_to(transaction: &Transaction, part: &str) -> Result<usize, Error> {
    let mut count = 0;
    for path in all_sections(transaction)? {
        let section = Section(Some(
            transaction.element(&transaction.document().main, &path)?,
        ));
        let ids =
            HeadersAndFooters::places().filter_map(|(which, kind)| section.reference(which, kind));
        count += ids
            .filter(|id| part_of(transaction, id).as_deref() == Some(part))
            .count();
    }
    Ok(count)
}

/// Where `element` belongs now, if it is a tab stop that was at the centre or the right margin.
fn new_position(element: &Element, Widths { old, new }: Widths) -> Option<i64> {
    let position = element
        .is(Ns::W, "tab")
        .then(|| element.w_length("pos"))??;
    match &*element.w_attribute("val")? {
        "center" if position == old / 2 => Some(new / 2),
        "right" | "end" if position == old => Some(new),
        _ => None,
    }
}

/// Moves the stops of the paragraphs that span the page, and not those in tables or text boxes.
fn move_stops(root: &mut Xml, widths: Widths) {
    root.walk(&mut |node| {
        if node.is("tabs") {
            move_within(node.nodes_mut(), widths);
        }
        matches!(
            node.tag(),
            "hdr" | "ftr" | "sdt" | "sdtContent" | "p" | "pPr"
        )
    });
}

fn move_within(stops: &mut Vec<Xml>, widths: Widths) {
    let mut moved = Vec::new();
    for stop in stops.iter_mut() {
        if let Some(position) = stop.origin().and_then(|stop| new_position(stop, widths)) {
            // The style may have a stop of its own at the old place.
            let cleared = w("tab")
                .val("clear")
                .set("pos", stop.get("pos").unwrap_or_default());
            stop.assign("pos", position);
            moved.push(std::mem::replace(stop, cleared));
        }
    }
    stops.retain(|stop| {
        moved
            .iter()
            .all(|new| new.number("pos") != stop.number("pos"))
    });
    stops.append(&mut moved);
    stops.sort_by_key(|stop| stop.number("pos"));
}
