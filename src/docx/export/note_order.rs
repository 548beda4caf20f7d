//! A copy whose notes are stored and numbered in the order of their marks.

use std::collections::{HashMap, HashSet};

use crate::edit::transaction::{ROOT, Transaction, parts};
use crate::wml::notes::{NOTE_KINDS, NoteKind, is_separator};
use crate::xml::{Ns, Xml, w};
use crate::{Document, Error};

impl Document {
    /// Word finds a note by its id. LibreOffice gives the first mark the first note, and so on, so
    /// it needs this copy, which also lacks the notes that have no mark.
    pub fn with_notes_in_order(&self) -> Result<Document, Error> {
        self.edited_copy(|transaction| {
            (NOTE_KINDS.iter()).try_for_each(|kind| put_in_order(transaction, kind))
        })
    }
}

fn put_in_order(transaction: &mut Transaction, kind: &NoteKind) -> Result<(), Error> {
    let Some(part) = parts::related(transaction, kind.part)? else {
        return Ok(());
    };
    let document = transaction.document();
    let (mut marked, mut seen, mut citing) = (Vec::new(), HashSet::new(), Vec::new());
    for (_, story) in document.story_parts()? {
        let all = document.package.root(story)?.descendants();
        let marks = all.filter(|element| element.is(Ns::W, kind.reference));
        let ids = Vec::from_iter(marks.filter_map(|mark| mark.w_number("id")));
        if !ids.is_empty() {
            citing.push(story.to_owned());
        }
        marked.extend(ids.into_iter().filter(|id| seen.insert(*id)));
    }
    let stored = document.package.root(&part)?.children().iter();
    let (separators, notes): (Vec<_>, Vec<_>) = stored.partition(|note| is_separator(note));
    let separator_ids = separators.iter().filter_map(|note| note.w_number("id"));
    let first = separator_ids.max().unwrap_or(0).clamp(0, i32::MAX.into()) + 1;
    let new_ids: HashMap<i64, i64> = marked.iter().copied().zip(first..).collect();
    let stored_ids = notes.iter().filter_map(|note| note.w_number("id"));
    if stored_ids.eq(marked.iter().copied()) && new_ids.iter().all(|(old, new)| old == new) {
        return Ok(());
    }

    let notes: HashMap<_, _> = (notes.into_iter())
        .map(|note| (note.w_number("id"), note))
        .collect();
    let in_order = marked.iter().map(|id| {
        let blank = || w(kind.note).child(w("p"));
        let note = notes.get(&Some(*id)).copied().map_or_else(blank, Xml::from);
        note.set("id", new_ids[id])
    });
    let all = Vec::from_iter(separators.into_iter().map(Xml::from).chain(in_order));
    transaction.modify(&part, ROOT, |_, root| {
        *root.nodes_mut() = all;
        Ok(())
    })?;
    for story in citing {
        transaction.modify(&story, ROOT, |_, root| {
            root.walk(&mut |node| {
                if node.is(kind.reference)
                    && let Some(new) = node.number("id").and_then(|id| new_ids.get(&id))
                {
                    node.assign("id", new);
                }
                true
            });
            Ok(())
        })?;
    }
    Ok(())
}
