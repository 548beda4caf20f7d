//! Adds footnotes, and copies notes.

use std::collections::HashMap;

use super::bookmarks::Anchors;
use super::compose::{Setting, write_blocks};
use super::markdown::Block;
use super::styles::Style;
use crate::Error;
use crate::edit::place::landmarks::{self, Landmark};
use crate::edit::revisions::track;
use crate::edit::transaction::parts::ensure_part;
use crate::edit::transaction::text_boxes::duplicate;
use crate::edit::transaction::{ROOT, Span, Transaction};
use crate::package::{Index, Spliced};
use crate::wml::blocks::prepend;
use crate::wml::notes::{FOOTNOTES, NOTE_KINDS, NoteKind, is_separator};
use crate::xml::{Element, Xml, w};

/// The greatest id among the notes of a part.
struct LastId(i64);

fn greatest(notes: &[Element]) -> i64 {
    let ids = notes.iter().filter_map(|it| it.w_number("id"));
    ids.max().unwrap_or(0).clamp(0, i32::MAX.into())
}

impl Index for LastId {
    fn of(root: &Element) -> Self {
        Self(greatest(root.children()))
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        if splice.path.is_empty() {
            self.0 = self.0.max(greatest(splice.added));
        }
        !splice.path.is_empty() || splice.removed.is_empty() || greatest(splice.removed) < self.0
    }
}

pub fn last_id(transaction: &Transaction, part: &str) -> Result<i64, Error> {
    Ok(transaction.document().package.index::<LastId>(part)?.0)
}

/// Word uses only the separators that the settings name (ECMA-376 17.11.9).
fn list_separators(
    transaction: &mut Transaction,
    kind: &NoteKind,
    part: &str,
) -> Result<(), Error> {
    let notes = transaction.element(part, ROOT)?.children().iter();
    let separators = notes.filter(|note| is_separator(note));
    let ids = separators.filter_map(|note| note.w_number("id"));
    let entries = Vec::from_iter(ids.map(|id| w(kind.note).set("id", id)));
    let settings = ensure_part(transaction, "settings", || w("settings"))?;
    transaction.modify(&settings, ROOT, |_, settings| {
        let properties = settings.ensure(kind.properties);
        properties.remove(kind.note);
        properties.nodes_mut().extend(entries);
        Ok(())
    })
}

/// The part for notes of this kind, which is made with its separators if there is none.
pub fn ensure(transaction: &mut Transaction, kind: &NoteKind) -> Result<String, Error> {
    let part = ensure_part(transaction, kind.part, || w(kind.part))?;
    let is_new = transaction.element(&part, ROOT)?.children().is_empty();
    if is_new {
        let separators = [("separator", -1), ("continuationSeparator", 0)].map(|(line, id)| {
            let single = w("spacing")
                .set("after", 0)
                .set("line", 240)
                .set("lineRule", "auto");
            let content = w("p")
                .child(w("pPr").child(single))
                .child(w("r").child(w(line)));
            w(kind.note).set("type", line).set("id", id).child(content)
        });
        transaction.push(&part, &separators)?;
    }
    if is_new || transaction.is_creating {
        list_separators(transaction, kind, &part)?;
    }
    Ok(part)
}

/// Notes whose marks have been written, and whose text has not.
pub struct NewNotes<'a> {
    part: String,
    style: String,
    last: i64,
    pending: Vec<(i64, &'a [Block])>,
}

impl<'a> NewNotes<'a> {
    pub fn begin(transaction: &mut Transaction) -> Result<Self, Error> {
        let part = ensure(transaction, &FOOTNOTES)?;
        Ok(Self {
            last: last_id(transaction, &part)?,
            style: Style::NoteMark.ensure(transaction)?,
            part,
            pending: Vec::new(),
        })
    }

    fn raised(&self, mark: Xml) -> Xml {
        w("r")
            .child(w("rPr").child(w("rStyle").val(&self.style)))
            .child(mark)
    }

    /// The run that refers to a new note.
    pub fn mark(&mut self, blocks: &'a [Block]) -> Xml {
        self.last += 1;
        self.pending.push((self.last, blocks));
        self.raised(w("footnoteReference").set("id", self.last))
    }

    pub fn finish(self, transaction: &mut Transaction, anchors: &Anchors) -> Result<(), Error> {
        let style = Style::NoteText.ensure(transaction)?;
        let setting = Setting {
            span: &Span::new(&self.part, ROOT, 0..0),
            neighbour: None,
        };
        for (id, blocks) in &self.pending {
            let mut content =
                write_blocks(transaction, blocks, &Default::default(), anchors, &setting)?;
            super::compose::enclose(&mut content, &style);
            if !content[0].is("p") {
                content.insert(0, w("p").child(w("pPr").child(w("pStyle").val(&style))));
            }
            let space = w("r").children(crate::wml::runs::run_content(" "));
            prepend(&mut content[0], vec![self.raised(w("footnoteRef")), space]);
            let content = track::inserted(transaction, content);
            transaction.push(&self.part, &[w("footnote").set("id", id).children(content)])?;
        }
        Ok(())
    }
}

/// Gives each note mark in `nodes` an inserted copy of its note.
pub fn copy(transaction: &mut Transaction, nodes: &mut [Xml]) -> Result<(), Error> {
    for kind in NOTE_KINDS {
        let tag = kind.reference;
        let marks = nodes
            .iter()
            .flat_map(Xml::descendants)
            .filter(|node| node.is(tag));
        let cited = marks
            .filter_map(|mark| mark.number("id"))
            .map(Landmark::Annotation);
        let found = landmarks::find_related(transaction, kind.part, cited)?;
        let Some(part) = found.first().map(|span| span.part.clone()) else {
            continue;
        };
        let mut notes = HashMap::new();
        for span in &found {
            let note = transaction.first(span)?;
            notes.insert(note.w_number("id"), note);
        }
        let (mut last, mut copies) = (last_id(transaction, &part)?, Vec::new());
        for node in nodes.iter_mut() {
            node.walk(&mut |node| {
                if node.is(tag)
                    && let Some(&note) = notes.get(&node.number("id"))
                {
                    last += 1;
                    node.assign("id", last);
                    copies.push(Xml::from(note).set("id", last));
                }
                true
            });
        }
        track::check_copyable(transaction, &copies)?;
        if (copies.iter().flat_map(Xml::descendants)).any(|it| it.is("bookmarkStart")) {
            transaction.refuse_tracked("moving a note that holds a bookmark")?;
        }
        for note in &mut copies {
            let mut content = std::mem::take(note.nodes_mut());
            duplicate(transaction, &mut content, false);
            *note.nodes_mut() = track::inserted(transaction, content);
        }
        transaction.push(&part, &copies)?;
    }
    Ok(())
}
