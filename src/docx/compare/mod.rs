//! Compares two versions of a document, and writes the differences as tracked changes.
//!
//! The redline is the new version with the old one's content put back as deletions. Whatever the
//! heuristics pair, each side's content is written once and in order, so accepting every change
//! gives the new version and rejecting every change gives the old.

mod align;
mod blocks;
mod differences;
mod inline;
mod lines;
mod lists;
mod moves;
mod properties;
mod sections;
mod stretches;
mod tokens;
mod version;
mod words;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::RandomState;
use std::time::SystemTime;

pub use differences::{Difference, DifferenceKind};

use crate::edit::content::carry::{Carrier, Fit, Route};
use crate::edit::guard::bound_data;
use crate::edit::ops::{orphans, resolve};
use crate::edit::revisions::track;
use crate::edit::transaction::{ROOT, Span, Transaction};
use crate::wml::notes::NoteKind;
use crate::wml::revisions::{Resolution, Resolver};
use crate::xml::{Element, Identity, Xml};
use crate::{Document, EditContext, Error, Limits};
use version::Version;

pub struct Comparison {
    /// The new version, with tracked changes that lead to it from the old.
    pub redline: Document,
    /// What differs and cannot be a tracked change.
    pub warnings: Vec<String>,
    /// The greatest block id of the new version.
    last_id: u32,
}

impl Comparison {
    /// The changes of the redline, in the order of its stories.
    pub fn differences(&self) -> Result<Vec<Difference>, Error> {
        differences::list(&self.redline, self.last_id)
    }
}

impl Document {
    /// Compares this document, as the old version, with `new`. The changes that either holds are
    /// taken as accepted. The redline has the comments of `new`.
    pub fn compare(
        &self,
        new: &Self,
        author: &str,
        time: SystemTime,
        limits: Limits,
    ) -> Result<Comparison, Error> {
        track::check_author(author).map_err(|error| error.in_field("author"))?;
        let (old, new) = (accepted(self)?, accepted(new)?);
        let context = EditContext {
            track: Some(author),
            ..EditContext::new(limits, time)
        };
        let mut redline = new.clone();
        let mut transaction = Transaction::begin(&mut redline, &context);
        let warnings = Comparer::new(&old, &new, &mut transaction)?.run()?;
        redline.has_placed_notes |= transaction.commit().places_notes();
        Ok(Comparison {
            redline,
            warnings,
            last_id: new.last_id,
        })
    }
}

fn accepted(document: &Document) -> Result<Document, Error> {
    document.edited_copy(|transaction| {
        resolve::in_every_part(transaction, &mut Resolver::new(Resolution::Accept))?;
        orphans::sweep(transaction)?;
        bound_data::refresh(transaction).map(drop)
    })
}

/// What a stretch of the redline is to the two versions.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    Inserted,
    Deleted,
    MovedTo,
    MovedFrom,
}

impl Fate {
    fn is_in_old(self) -> bool {
        !matches!(self, Self::Inserted | Self::MovedTo)
    }

    fn is_in_new(self) -> bool {
        !matches!(self, Self::Deleted | Self::MovedFrom)
    }

    /// The element that records this fate as a tracked change.
    fn tag(self) -> Option<&'static str> {
        match self {
            Self::Kept => None,
            Self::Inserted => Some("ins"),
            Self::Deleted => Some("del"),
            Self::MovedTo => Some("moveTo"),
            Self::MovedFrom => Some("moveFrom"),
        }
    }
}

struct Comparer<'a, 't> {
    old: Version<'a>,
    new: Version<'a>,
    transaction: &'a mut Transaction<'t>,
    carrier: Carrier<'a>,
    /// The part of the redline that is being written.
    part: String,
    /// The new content of the new version's notes, by their part and id.
    notes: BTreeMap<&'a str, HashMap<i64, Vec<Xml>>>,
    headers: sections::Headers<'a>,
    /// The marks of fields that have been written as changes.
    changed_fields: HashSet<Identity>,
}

impl<'a, 't> Comparer<'a, 't> {
    fn new(
        old: &'a Document,
        new: &'a Document,
        transaction: &'a mut Transaction<'t>,
    ) -> Result<Self, Error> {
        // The key is secret, so that nobody can make a change that hashes as no change.
        let key = RandomState::new();
        let mut carrier = Carrier::new(old, new, Fit::EarlierVersion)?;
        let (mut earlier, later) = (
            Version::new(old, &key, true)?,
            Version::new(new, &key, false)?,
        );
        let lists = lists::counterparts(&earlier, &later)?;
        for (theirs, ours) in &lists {
            carrier.identify_list(*theirs, *ours);
        }
        earlier.set_lists(lists);
        Ok(Self {
            old: earlier,
            new: later,
            transaction,
            carrier,
            part: new.main.clone(),
            notes: BTreeMap::new(),
            headers: sections::Headers::new(old, new)?,
            changed_fields: HashSet::new(),
        })
    }

    /// Writes the redline, and returns the warnings.
    fn run(mut self) -> Result<Vec<String>, Error> {
        let [old, new] = [self.old.document, self.new.document];
        let old_body = old.package.root(&old.main)?.w("body");
        let root = new.package.root(&new.main)?;
        let mut blocks = self.children(old_body, root.w("body"), None)?;
        let [old_last, new_last] = [old_body, root.w("body")].map(|body| body?.w("sectPr"));
        blocks.extend(self.section(old_last, new_last)?);
        self.transaction.modify(&new.main, ROOT, |_, root| {
            *root.ensure("body").nodes_mut() = blocks;
            Ok(())
        })?;
        for (part, mut changed) in std::mem::take(&mut self.notes) {
            self.transaction.modify(part, ROOT, |_, root| {
                for note in root.nodes_mut() {
                    if let Some(content) = note.number("id").and_then(|id| changed.remove(&id)) {
                        *note.nodes_mut() = content;
                    }
                }
                Ok(())
            })?;
        }
        let warnings = self.styles()?;
        self.carrier.finish(self.transaction, &track::deleted)?;
        Ok(warnings)
    }

    /// Does `work` in another part of each version, and of the redline.
    fn in_parts<T>(
        &mut self,
        (old, new, redline): (&'a str, &'a str, &str),
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let outer = (self.old.part, self.new.part, self.part.clone());
        (self.old.part, self.new.part, self.part) = (old, new, redline.to_owned());
        let output = work(self);
        (self.old.part, self.new.part, self.part) = outer;
        output
    }

    /// Puts `content` in place of all that a part's root holds.
    fn fill(&mut self, part: &str, content: Vec<Xml>) -> Result<(), Error> {
        let length = self.transaction.element(part, ROOT)?.children().len();
        (self.transaction).rewrite(&Span::new(part, ROOT, 0..length), content)
    }

    /// Makes drafts from the old version fit to stand in the redline.
    fn carry(&mut self, nodes: Vec<Xml>) -> Result<Vec<Xml>, Error> {
        let route = Route {
            from: self.old.part,
            to: &self.part,
        };
        self.carrier.carry(self.transaction, route, nodes)
    }

    /// Marks drafts from the one version that has them, and the notes that they refer to.
    fn mark(&mut self, fate: Fate, mut nodes: Vec<Xml>) -> Result<Vec<Xml>, Error> {
        let Some(tag) = fate.tag() else {
            return Ok(nodes);
        };
        let mut references = Vec::new();
        for node in nodes.iter().flat_map(Xml::descendants) {
            if node.is("altChunk") {
                let message = "the versions differ in an embedded file, which cannot be tracked";
                return Err(Error::unsupported(message)
                    .with_hint("save both in Word first, which merges it in"));
            }
            let mark = node.origin().filter(|_| node.is("fldChar"));
            self.changed_fields.extend(mark.map(Element::identity));
            let kind = NoteKind::referred_to_by(node.tag());
            references.extend(kind.zip(node.origin().cloned()));
        }
        if fate.is_in_old() {
            nodes = self.carry(nodes)?;
        } else {
            for (kind, reference) in references {
                if let Some((part, note)) = self.new.note(kind, &reference) {
                    let content = track::inserted(self.transaction, drafts(note.children()));
                    self.set_note(part, note, content);
                }
            }
        }
        track::mark(self.transaction, &mut nodes, tag);
        Ok(nodes)
    }

    fn set_note(&mut self, part: &'a str, note: &Element, content: Vec<Xml>) {
        let id = note.w_number("id").unwrap_or_default();
        self.notes.entry(part).or_default().insert(id, content);
    }
}

fn drafts<'e>(elements: impl IntoIterator<Item = &'e Element>) -> Vec<Xml> {
    elements.into_iter().map(Xml::from).collect()
}
