//! Removes what only deleted content referred to: notes, comments, links, pictures and headers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::comments;
use crate::Error;
use crate::edit::place::landmarks::{self, Landmark};
use crate::edit::transaction::lost_bookmarks::Loss;
use crate::edit::transaction::{Transaction, parts};
use crate::wml::names::is_annotation_reference;
use crate::wml::notes::{NOTE_KINDS, is_separator};
use crate::xml::Ns;

/// Runs after each operation, and removes the orphans that a later one could see: notes, comments,
/// headers and footers. What it removes can refer to more, so it repeats.
pub fn sweep_stories(transaction: &mut Transaction) -> Result<(), Error> {
    while !transaction.removed.is_empty() {
        let (mut marks, mut headers) = (Vec::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for (part, landmark) in lost(transaction) {
            match landmark {
                Landmark::Bookmark(name) => transaction.losses.extend(Loss::of(&name, false)),
                Landmark::Relationship(id) => {
                    let relations = transaction.document().package.relations(&part)?;
                    let released = match relations.get(&id).map(|found| found.kind()) {
                        Some("header" | "footer") => &mut headers,
                        _ => &mut transaction.released,
                    };
                    released.entry(part).or_default().insert(id);
                }
                mark => marks.push(mark),
            }
        }
        remove_unmarked(transaction, marks)?;
        unrelate_unused(transaction, headers)?;
    }
    transaction.added.clear();
    Ok(())
}

/// Does what [`sweep_stories`] does, and also removes unused links, pictures and other files. That
/// reads the relationships of every part, so a batch does it once.
pub fn sweep(transaction: &mut Transaction) -> Result<(), Error> {
    loop {
        sweep_stories(transaction)?;
        if transaction.released.is_empty() {
            return Ok(());
        }
        let released = std::mem::take(&mut transaction.released);
        unrelate_unused(transaction, released)?;
    }
}

/// The marks, bookmarks and uses of relationships that have left a part more often than they have
/// entered it, since the previous call.
fn lost(transaction: &mut Transaction) -> Vec<(String, Landmark)> {
    let is_swept = |landmark: &Landmark| {
        matches!(
            landmark,
            Landmark::NoteMark(..)
                | Landmark::CommentMark(_)
                | Landmark::Bookmark(_)
                | Landmark::Relationship(_)
        )
    };
    let [removed, added] = [&mut transaction.removed, &mut transaction.added].map(std::mem::take);
    let mut balances = HashMap::<_, isize>::new();
    for (part, elements) in &removed {
        for landmark in landmarks::within(elements).into_iter().filter(is_swept) {
            *balances.entry((part, landmark)).or_default() -= 1;
        }
    }
    if balances.is_empty() {
        return Vec::new();
    }
    for (part, elements) in &added {
        for landmark in landmarks::within(elements) {
            balances
                .entry((part, landmark))
                .and_modify(|balance| *balance += 1);
        }
    }
    let lost = balances.into_iter().filter(|(_, balance)| *balance < 0);
    lost.map(|((part, landmark), _)| (part.clone(), landmark))
        .collect()
}

/// Removes the notes and the comments that have had the last of these marks.
fn remove_unmarked(transaction: &mut Transaction, marks: Vec<Landmark>) -> Result<(), Error> {
    if marks.is_empty() {
        return Ok(());
    }
    let mut marks = HashSet::<_>::from_iter(marks);
    for part in transaction.document().text_parts()? {
        transaction.load(&part)?;
        for span in landmarks::find(transaction, &part, marks.iter().cloned())? {
            // The ends of its range do not keep a comment.
            if is_annotation_reference(transaction.first(&span)?.local()) {
                for mark in landmarks::within(transaction.elements(&span)?) {
                    marks.remove(&mark);
                }
            }
        }
    }
    for kind in NOTE_KINDS {
        let notes = marks.iter().filter_map(|mark| match *mark {
            Landmark::NoteMark(part, id) if part == kind.part => Some(Landmark::Annotation(id)),
            _ => None,
        });
        let mut notes = landmarks::find_related(transaction, kind.part, notes)?;
        notes.retain(|note| !transaction.first(note).is_ok_and(is_separator));
        transaction.remove(&notes)?;
    }
    let comments = marks.iter().filter_map(|mark| match *mark {
        Landmark::CommentMark(id) => Some(id),
        _ => None,
    });
    comments::remove(transaction, comments.collect())
}

/// Removes those of the relationships of each part that it no longer uses.
fn unrelate_unused(
    transaction: &mut Transaction,
    released: BTreeMap<String, BTreeSet<String>>,
) -> Result<(), Error> {
    for (part, mut ids) in released {
        if !transaction.document().package.contains(&part) {
            continue;
        }
        let uses = ids.iter().cloned().map(Landmark::Relationship);
        for span in landmarks::find(transaction, &part, uses)? {
            for id in transaction.first(&span)?.relationship_ids() {
                ids.remove(&id);
            }
        }
        ids.extend(diagram_drawings(transaction, &part, &ids)?);
        parts::unrelate(transaction, &part, &ids)?;
    }
    Ok(())
}

/// The relationships of `source` to the drawings of the diagrams that `ids` lead to. A drawing
/// repeats its diagram's text, and only the diagram's data names it (MS-ODRAWXML, `dataModelExt`).
fn diagram_drawings(
    transaction: &Transaction,
    source: &str,
    ids: &BTreeSet<String>,
) -> Result<Vec<String>, Error> {
    let package = &transaction.document().package;
    let relations = package.relations(source)?;
    let going = ids.iter().filter_map(|id| relations.get(id));
    let data = going.filter(|relationship| relationship.kind() == "diagramData");
    let mut drawings = Vec::new();
    // A damaged diagram can still be deleted.
    for root in data.filter_map(|data| package.parse_aside(package.target(source, data)?).ok()) {
        let extensions = (root.descendants()).filter(|inner| inner.local() == "dataModelExt");
        let named = extensions.filter_map(|extension| extension.attribute(Ns::None, "relId"));
        let is_drawing = |id: &String| {
            (relations.get(id)).is_some_and(|found| found.type_uri.ends_with("/diagramDrawing"))
        };
        drawings.extend(named.map(String::from).filter(is_drawing));
    }
    Ok(drawings)
}
