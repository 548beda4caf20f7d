//! A change as data: what was there and what is there now.
//!
//! Editing, replay and rollback all apply the same steps in the same way, so they cannot disagree.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::package::Package;
use crate::xml::{Element, descend, parse_fragment};

/// Everything that one edit did. Its serialized form is part of the store's format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Change {
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Step {
    /// Replaces a range of an element's children.
    Splice {
        part: String,
        /// The indexes among child elements that lead to the parent. The root is `[0]`.
        path: Vec<usize>,
        index: usize,
        /// The XML of whole elements, each with its lead, in the parent's namespace scope.
        old: String,
        new: String,
        /// The ids of the paragraphs and tables in each, in order. Zero stands for none.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        old_ids: Vec<u32>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        new_ids: Vec<u32>,
    },
    /// Adds, replaces or removes a whole part, which holds no blocks.
    Part {
        part: String,
        old: Option<Bytes>,
        new: Option<Bytes>,
    },
}

/// The content of a part, which is stored as base64.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Bytes(pub Vec<u8>);

impl TryFrom<String> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

impl Change {
    /// The change that takes this one back, block ids included.
    pub fn inverse(mut self) -> Self {
        self.steps.reverse();
        for step in &mut self.steps {
            match step {
                Step::Splice {
                    old,
                    new,
                    old_ids,
                    new_ids,
                    ..
                } => {
                    std::mem::swap(old, new);
                    std::mem::swap(old_ids, new_ids);
                }
                Step::Part { old, new, .. } => std::mem::swap(old, new),
            }
        }
        self
    }

    /// Whether it adds the mark of a note anywhere, as a move does too.
    pub(crate) fn places_notes(&self) -> bool {
        let marks = |xml: &str| xml.matches("noteReference ").count();
        self.steps.iter().any(|step| match step {
            Step::Splice { old, new, .. } => {
                new.contains("noteReference ") && marks(new) > marks(old)
            }
            Step::Part { .. } => false,
        })
    }

    /// The greatest block id that the change brings in.
    pub(crate) fn last_id(&self) -> u32 {
        let ids = self.steps.iter().flat_map(|step| match step {
            Step::Splice { new_ids, .. } => &new_ids[..],
            Step::Part { .. } => &[],
        });
        ids.copied().max().unwrap_or(0)
    }
}

/// Joins changes that follow each other into one.
impl FromIterator<Change> for Change {
    fn from_iter<I: IntoIterator<Item = Change>>(changes: I) -> Self {
        let steps = changes.into_iter().flat_map(|it| it.steps).collect();
        Self { steps }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Forward,
    Back,
}

impl Direction {
    fn order<T>(self, old: T, new: T) -> (T, T) {
        match self {
            Self::Forward => (old, new),
            Self::Back => (new, old),
        }
    }
}

fn mismatch(part: &str) -> Error {
    Error::invalid_document("the change does not fit what the document holds").at(part)
}

/// The leading elements of `siblings` whose XML is exactly `xml`.
fn spelled<'a>(siblings: &'a [Element], xml: &str) -> Option<&'a [Element]> {
    let mut written = String::with_capacity(xml.len());
    let mut count = 0;
    while written.len() < xml.len() {
        siblings.get(count)?.write(&mut written);
        count += 1;
    }
    (written == xml).then(|| &siblings[..count])
}

impl Step {
    /// Returns the elements that a splice took out. On an error nothing has changed. `room` is the
    /// number of elements that may still be added.
    pub fn apply(
        &self,
        package: &mut Package,
        direction: Direction,
        room: &mut usize,
    ) -> Result<Vec<Element>, Error> {
        match self {
            Self::Splice {
                part: name,
                path,
                index,
                old,
                new,
                old_ids,
                new_ids,
            } => {
                let mut ids = direction.order(old_ids, new_ids).1.iter().copied();
                let (old, new) = direction.order(old, new);
                let parent = descend(package.top(name)?, path);
                let parent = parent.filter(|parent| !parent.is_empty_tag());
                let parent = parent.ok_or_else(|| mismatch(name))?;
                let removed = (parent.children().get(*index..))
                    .and_then(|siblings| spelled(siblings, old))
                    .ok_or_else(|| mismatch(name))?;
                let range = *index..index + removed.len();
                let freed: usize = removed.iter().map(Element::weight).sum();
                let available = room.saturating_add(freed);
                let (mut added, weight) =
                    parse_fragment(new.clone(), parent, path.len(), available)?;
                if path.is_empty() && added.len() != range.len() {
                    return Err(mismatch(name));
                }
                for element in &mut added {
                    element.number(&mut || ids.next().unwrap_or(0));
                }

                package.reweigh(weight, freed);
                let part = package.parsed_mut(name)?;
                part.size = (part.size + new.len() as u64).saturating_sub(old.len() as u64);
                part.changes += direction.order(1, -1).0;
                let tree = part.tree_mut();
                tree.weight = tree.weight + weight - freed;
                *room = available - weight;
                Ok(tree.splice(path, range, added))
            }
            Self::Part { part, old, new } => {
                let (old, new) = direction.order(old, new);
                let present = package.contains(part).then(|| package.bytes(part));
                if present.transpose()?.as_deref() != old.as_ref().map(|old| &*old.0) {
                    return Err(mismatch(part));
                }
                match new {
                    Some(bytes) => package.put(part, bytes.0.clone()),
                    None => package.remove(part),
                }
                Ok(Vec::new())
            }
        }
    }
}

/// Takes back steps that have just been applied.
pub(crate) fn undo(steps: &[Step], package: &mut Package) {
    let mut room = usize::MAX;
    for step in steps.iter().rev() {
        let undone = step.apply(package, Direction::Back, &mut room);
        // The error is left out of the panic, since it could quote the document.
        assert!(undone.is_ok(), "a step that was applied can be inverted");
    }
}
