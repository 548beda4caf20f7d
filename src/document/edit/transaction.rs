//! The primitives that every edit is made of. Each records a step and enforces the limits.

use std::collections::HashMap;
use std::ops::Range;

use crate::document::change::{Bytes, Direction, Step, descend, undo};
use crate::document::limits::{MAX_PARTS, MAX_XML_BYTES, too_many_elements};
use crate::document::xml::{Element, Fragment, Identity, Xml};
use crate::document::{Change, Document, Error, Limits};

/// The path of a part's root element.
pub const ROOT: &[usize] = &[0];

/// What should stand in place of some elements of one part. An empty list removes the element.
pub type Substitutes = HashMap<Identity, Vec<Xml>>;

/// Exclusive access to a document. Dropping it without [`Self::commit`] takes everything back.
pub struct Transaction<'a> {
    document: &'a mut Document,
    limits: Limits,
    steps: Vec<Step>,
    /// Elements that may still be added.
    room: usize,
    expanded: u64,
    recorded: u64,
    last_id: u32,
}

impl<'a> Transaction<'a> {
    pub fn begin(document: &'a mut Document, limits: Limits) -> Self {
        Self {
            room: document.package.room(),
            expanded: document.package.expanded_bytes(),
            last_id: document.last_id,
            document,
            limits,
            steps: Vec::new(),
            recorded: 0,
        }
    }

    pub fn commit(mut self) -> Change {
        self.document.last_id = self.last_id;
        let steps = std::mem::take(&mut self.steps);
        Change { steps }
    }

    pub fn document(&self) -> &Document {
        self.document
    }

    /// Refuses growth that would not fit. Call it before building anything large.
    pub fn check_growth(&self, bytes: usize, elements: usize) -> Result<(), Error> {
        if elements > self.room {
            return Err(too_many_elements());
        }
        // A document that is over a lowered limit can still be edited down.
        if bytes == 0 {
            return Ok(());
        }
        self.limits
            .check(self.expanded.saturating_add(bytes as u64))
    }

    fn apply(&mut self, step: Step, old: usize, new: usize) -> Result<(), Error> {
        self.check_growth(new.saturating_sub(old), 0)?;
        // Operations that rewrite the same text again and again grow the change, not the document.
        self.recorded += (old + new) as u64;
        if self.recorded / 2 > self.limits.max_expanded.max(self.expanded) {
            let message = "the batch changes too much at once; split it into several edits";
            return Err(Error::too_large(message));
        }
        let package = &mut self.document.package;
        step.apply(package, Direction::Forward, &mut self.room)?;
        self.expanded = (self.expanded + new as u64).saturating_sub(old as u64);
        self.steps.push(step);
        Ok(())
    }

    pub fn add_part(&mut self, name: &str, root: &Xml) -> Result<(), Error> {
        if self.document.package.names().count() >= MAX_PARTS {
            let message = format!("the file would have more than {MAX_PARTS} parts");
            return Err(Error::too_large(message));
        }
        let text = root.to_part(self.document.dialect);
        let length = text.len();
        let step = Step::Part {
            part: name.to_owned(),
            old: None,
            new: Some(Bytes(text.into_bytes())),
        };
        self.apply(step, 0, length)?;
        self.load(name).map(drop)
    }

    /// The root of a part that opening the document did not parse. Its elements now count.
    pub fn load(&mut self, part: &str) -> Result<&Element, Error> {
        let root = self.document.package.root(part)?;
        self.room = self.document.package.room();
        Ok(root)
    }

    pub fn element(&self, part: &str, path: &[usize]) -> Result<&Element, Error> {
        let top = self.document.package.top(part)?;
        Ok(descend(top, path).expect("operations take their paths from the tree"))
    }

    /// Replaces a range of children by XML that was written for their parent's scope.
    pub fn splice(
        &mut self,
        part: &str,
        path: &[usize],
        range: Range<usize>,
        mut new: Fragment,
    ) -> Result<(), Error> {
        let parent = self.element(part, path)?;
        if let (true, Some((&index, outer))) = (parent.is_empty_tag(), path.split_last()) {
            // Replacing `<a/>` as a whole lets the inverse bring back that very spelling.
            let mut opened = Fragment::default();
            parent.write_around(&new.xml, &mut opened.xml);
            parent.collect_ids(&mut opened.ids);
            opened.ids.append(&mut new.ids);
            return self.splice(part, outer, index..index + 1, opened);
        }
        let mut old = Fragment::default();
        for child in &parent.children()[range.clone()] {
            old.keep(child);
        }
        for id in new.ids.iter_mut().filter(|id| **id == 0) {
            self.last_id += 1;
            *id = self.last_id;
        }
        let lengths = (old.xml.len(), new.xml.len());
        if self.document.package.size(part) + new.xml.len() as u64 > MAX_XML_BYTES as u64 {
            let message = format!("the XML would be longer than {MAX_XML_BYTES} bytes");
            return Err(Error::too_large(message).at(part));
        }
        let step = Step::Splice {
            part: part.to_owned(),
            path: path.to_vec(),
            index: range.start,
            old: old.xml,
            new: new.xml,
            old_ids: old.ids,
            new_ids: new.ids,
        };
        self.apply(step, lengths.0, lengths.1)
    }

    pub fn insert(
        &mut self,
        part: &str,
        path: &[usize],
        index: usize,
        elements: &[Xml],
    ) -> Result<(), Error> {
        if elements.is_empty() {
            return Ok(());
        }
        let scope = self.element(part, path)?.scope();
        let mut new = Fragment::default();
        for element in elements {
            element.write_to(scope, self.document.dialect, &mut new);
        }
        self.splice(part, path, index..index, new)
    }

    /// Adds children to the end of a part's root.
    pub fn push(&mut self, part: &str, elements: &[Xml]) -> Result<(), Error> {
        let end = self.element(part, ROOT)?.children().len();
        self.insert(part, ROOT, end, elements)
    }

    /// Makes one splice for each parent, so that the time is linear however many children change.
    pub fn substitute(&mut self, part: &str, mut substitutes: Substitutes) -> Result<(), Error> {
        let mut families = Vec::new();
        let top = self.document.package.top(part)?;
        locate(top, &mut Vec::new(), &mut substitutes, &mut families);
        for Family { path, members } in families {
            let parent = self.element(part, &path)?;
            let start = members[0].0;
            let mut next = start;
            let mut new = Fragment::default();
            for (index, elements) in members {
                for kept in &parent.children()[next..index] {
                    new.keep(kept);
                }
                if !elements.is_empty() {
                    new.xml.push_str(parent.children()[index].lead());
                }
                for element in elements {
                    element.write_to(parent.scope(), self.document.dialect, &mut new);
                }
                next = index + 1;
            }
            self.splice(part, &path, start..next, new)?;
        }
        Ok(())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        undo(&self.steps, &mut self.document.package);
    }
}

/// The children of one element that have substitutes, by index.
struct Family {
    path: Vec<usize>,
    members: Vec<(usize, Vec<Xml>)>,
}

/// Lists descendants before their ancestors, so that no splice moves the path of a later one.
fn locate(
    parent: &Element,
    path: &mut Vec<usize>,
    substitutes: &mut Substitutes,
    families: &mut Vec<Family>,
) {
    let mut members = Vec::new();
    for (index, child) in parent.children().iter().enumerate() {
        if substitutes.is_empty() {
            break;
        }
        if let Some(elements) = substitutes.remove(&child.identity()) {
            members.push((index, elements));
        } else {
            path.push(index);
            locate(child, path, substitutes, families);
            path.pop();
        }
    }
    if !members.is_empty() {
        let path = path.clone();
        families.push(Family { path, members });
    }
}
