//! One file of a package: still compressed, given as bytes, or parsed.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::archive::Archive;
use super::index::{Indexes, Spliced};
use crate::Error;
use crate::xml::descend;
use crate::xml::{self, ELEMENT_BYTES, Element, Encoding};

#[derive(Clone)]
pub(super) enum Origin {
    Entry(Archive, usize),
    Bytes(Arc<[u8]>),
}

#[derive(Clone)]
pub struct Tree {
    /// A nameless element around the root, so that the root can be spliced like any other.
    pub top: Element,
    pub weight: usize,
    encoding: Encoding,
    pub(super) indexes: Indexes,
}

impl Tree {
    /// Puts `added` in place of some children of the element at `path`, and returns those.
    pub fn splice(
        &mut self,
        path: &[usize],
        range: Range<usize>,
        added: Vec<Element>,
    ) -> Vec<Element> {
        let (index, count) = (range.start, added.len());
        let removed = self.top.splice(path, range, added);
        let Some((_, below)) = path.split_first() else {
            self.indexes = Indexes::default();
            return removed;
        };
        let parent = descend(&self.top, path).expect("it has just been spliced");
        self.indexes.follow(&Spliced {
            root: &self.top.children()[0],
            path: below,
            index,
            removed: &removed,
            added: &parent.children()[index..index + count],
        });
        removed
    }
}

#[derive(Clone)]
pub struct Part {
    pub(super) name: String,
    /// The place in the zip file.
    pub(super) order: usize,
    pub(super) origin: Origin,
    origin_size: u64,
    tree: OnceLock<Tree>,
    /// The uncompressed size. Whoever changes the tree keeps it up to date.
    pub size: u64,
    /// The number of changes that have been applied and not rolled back. At zero, `origin` is still
    /// the content.
    pub changes: i64,
}

impl Part {
    pub(super) fn new(name: String, order: usize, origin: Origin, size: u64) -> Self {
        Self {
            name,
            order,
            origin,
            origin_size: size,
            tree: OnceLock::new(),
            size,
            changes: 0,
        }
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Error> {
        match (self.tree.get(), &self.origin) {
            (Some(tree), _) => {
                let mut text = String::with_capacity(self.size as usize);
                tree.top.write(&mut text);
                Ok(tree.encoding.encode(text))
            }
            (None, Origin::Bytes(bytes)) => Ok(bytes.to_vec()),
            (None, Origin::Entry(archive, index)) => {
                let mut bytes = Vec::with_capacity(self.size as usize);
                let expanded = archive.expand(*index, &mut bytes);
                expanded.map_err(|error| error.at(&self.name))?;
                Ok(bytes)
            }
        }
    }

    pub(super) fn parsed(&self) -> Option<&Tree> {
        self.tree.get()
    }

    /// Parses on first use, within `room` elements.
    pub(super) fn parse(&self, room: impl FnOnce() -> usize) -> Result<&Tree, Error> {
        if let Some(tree) = self.tree.get() {
            return Ok(tree);
        }
        let here = |error: Error| error.at(&self.name);
        let (encoding, text) = Encoding::decode(self.bytes()?).map_err(here)?;
        let (top, weight) = xml::parse_document(text, room()).map_err(here)?;
        Ok(self.tree.get_or_init(|| Tree {
            top,
            weight,
            encoding,
            indexes: Indexes::default(),
        }))
    }

    /// The tree of a part that came from [`Package::parsed_mut`](super::Package::parsed_mut).
    pub fn tree_mut(&mut self) -> &mut Tree {
        self.tree.get_mut().expect("the part has been parsed")
    }

    pub(super) fn memory_bytes(&self) -> u64 {
        let origin = match self.origin {
            Origin::Entry(..) => 0,
            Origin::Bytes(_) => self.origin_size,
        };
        // The text first parsed stays in memory while any of its elements does.
        let text = self.size.max(self.origin_size);
        let tree = (self.parsed()).map_or(0, |tree| text + tree.weight as u64 * ELEMENT_BYTES);
        size_of::<Self>() as u64 + origin + tree
    }
}
