//! The parts of a Word file. A part is parsed on first use and copied raw until it is changed.
//!
//! A part's name is its path in the zip file, without a leading slash.

mod archive;
mod content_types;
mod index;
mod memo;
mod part;
pub(crate) mod picture_metadata;
mod relationships;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Cursor, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use percent_encoding::percent_decode_str;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

#[cfg(test)]
pub use index::BUILT;
pub use index::{Index, Spliced};
pub use memo::Remembered;
pub use relationships::{Relations, Relationship, relationships_part};

use crate::limits::MAX_ELEMENTS;
use crate::xml::{Element, Encoding, parse_document};
use crate::{Error, Limits};
use archive::Archive;
use memo::Memo;
use part::{Origin, Part, Tree};

pub const CONTENT_TYPES: &str = "[Content_Types].xml";
const BYTES_PER_POLL: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    /// Changed parts are deflated and the others keep their compressed bytes.
    Deflate,
    /// Nothing is compressed. This suits a file that another program reads once and at once.
    None,
}

#[derive(Clone, Default)]
pub struct Package {
    parts: BTreeMap<Arc<str>, Arc<Part>>,
    archive_bytes: u64,
    /// The place in the zip file of the next part to be added.
    next_order: usize,
    weight: Weight,
    memo: Memo,
}

/// The elements of all parsed parts, counted as they come and go. It misses a shared part that
/// another copy of the package has parsed, until [`Package::room`] counts anew.
#[derive(Default)]
struct Weight(AtomicUsize);

impl Clone for Weight {
    fn clone(&self) -> Self {
        Self(self.0.load(Ordering::Relaxed).into())
    }
}

#[cfg(test)]
thread_local! {
    /// How often all the parts of a package have been weighed.
    pub static WEIGHED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// Names that differ only in letter case, escaping or the kind of slash are the same part.
fn key(name: &str) -> Cow<'_, str> {
    if !name
        .bytes()
        .any(|it| matches!(it, b'A'..=b'Z' | b'%' | b'\\'))
    {
        return name.into();
    }
    let name = percent_decode_str(name).decode_utf8_lossy();
    name.to_ascii_lowercase().replace('\\', "/").into()
}

fn missing(name: &str) -> Error {
    Error::invalid_document(format!("the part {name} is missing"))
}

impl Package {
    pub fn open(bytes: Vec<u8>, limits: Limits) -> Result<Self, Error> {
        let archive = Archive::open(bytes)?;
        let mut parts = BTreeMap::new();
        for (index, (name, size)) in archive.entries(limits)?.into_iter().enumerate() {
            let part = Part::new(name, index, Origin::Entry(archive.clone(), index), size);
            if let Some(twin) = parts.insert(key(&part.name).into(), Arc::new(part)) {
                let message = format!("the file has two parts with the same name, {}", twin.name);
                return Err(Error::invalid_document(message));
            }
        }
        Ok(Self {
            next_order: parts.len(),
            weight: Weight::default(),
            memo: Memo::default(),
            parts,
            archive_bytes: archive.length,
        })
    }

    /// Checks the size and checksum of the entries that parsing has not already checked.
    pub fn verify(&self) -> Result<(), Error> {
        for part in self.parts.values() {
            if let (None, Origin::Entry(archive, index)) = (part.parsed(), &part.origin) {
                let expanded = archive.expand(*index, &mut io::sink());
                expanded.map_err(|error| error.at(&part.name))?;
            }
        }
        Ok(())
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.parts.values().map(|part| part.name.as_str())
    }

    fn part(&self, name: &str) -> Option<&Part> {
        self.parts.get(&*key(name)).map(|part| &**part)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.part(name).is_some()
    }

    pub fn bytes(&self, name: &str) -> Result<Vec<u8>, Error> {
        self.part(name).ok_or_else(|| missing(name))?.bytes()
    }

    /// The nameless element whose only child is the part's root.
    pub fn top(&self, name: &str) -> Result<&Element, Error> {
        Ok(&self.tree(name)?.top)
    }

    fn tree(&self, name: &str) -> Result<&Tree, Error> {
        let part = self.part(name).ok_or_else(|| missing(name))?;
        if let Some(tree) = part.parsed() {
            return Ok(tree);
        }
        let tree = part.parse(|| self.known_room())?;
        self.weight.0.fetch_add(tree.weight, Ordering::Relaxed);
        Ok(tree)
    }

    pub fn root(&self, name: &str) -> Result<&Element, Error> {
        Ok(&self.top(name)?.children()[0])
    }

    /// The index of type `T` for a part. Drop it before the part is changed, or it will have to be
    /// built again.
    pub fn index<T: Index>(&self, name: &str) -> Result<Arc<T>, Error> {
        let tree = self.tree(name)?;
        Ok(tree.indexes.get(&tree.top.children()[0]))
    }

    /// A part's root for one use. The package does not keep the tree, so it costs no memory later.
    pub fn parse_aside(&self, name: &str) -> Result<Element, Error> {
        let (_, text) = Encoding::decode(self.bytes(name)?)?;
        let (top, _) = parse_document(text, self.known_room())?;
        Ok(top.children()[0].clone())
    }

    /// The uncompressed size of a part, or zero if there is none.
    pub fn size(&self, name: &str) -> u64 {
        self.part(name).map_or(0, |part| part.size)
    }

    /// The CRC-32 of a part's content.
    pub fn checksum(&self, name: &str) -> Option<u32> {
        let part = self.part(name)?;
        match &part.origin {
            Origin::Entry(archive, index) if part.changes == 0 => archive.checksum(*index),
            _ => Some(crc32fast::hash(&part.bytes().ok()?)),
        }
    }

    /// The elements that may still be added.
    pub fn room(&self) -> usize {
        let trees = self.parts.values().filter_map(|part| part.parsed());
        (self.weight.0).store(trees.map(|tree| tree.weight).sum(), Ordering::Relaxed);
        #[cfg(test)]
        WEIGHED.set(WEIGHED.get() + 1);
        self.known_room()
    }

    /// Like [`Self::room`], but from the running count. A merge adds thousands of parts, and cannot
    /// afford to look at all of them for each.
    pub(crate) fn known_room(&self) -> usize {
        MAX_ELEMENTS.saturating_sub(self.weight.0.load(Ordering::Relaxed))
    }

    /// Notes that elements have come and gone.
    pub(crate) fn reweigh(&mut self, added: usize, removed: usize) {
        let weight = self.weight.0.get_mut();
        *weight = (*weight + added).saturating_sub(removed);
    }

    pub fn expanded_bytes(&self) -> u64 {
        self.parts.values().map(|part| part.size).sum()
    }

    /// An upper bound on the size of what [`Self::write`] gives. Nothing is compressed to find it.
    pub fn written_bytes_at_most(&self) -> u64 {
        // A part has two headers, each with its name. Deflate can add a little to random bytes.
        let fresh = |part: &Arc<Part>| match (&part.origin, part.changes) {
            (Origin::Entry(..), 0) => 0,
            _ => part.size + part.size / 1000 + 256 + 2 * part.name.len() as u64,
        };
        self.archive_bytes + self.parts.values().map(fresh).sum::<u64>()
    }

    /// An estimate of the memory that the archive and the parts hold.
    pub fn memory_bytes(&self) -> u64 {
        let parts = self.parts.values().map(|part| part.memory_bytes());
        self.archive_bytes + parts.sum::<u64>()
    }

    pub(crate) fn parsed_mut(&mut self, name: &str) -> Result<&mut Part, Error> {
        self.top(name)?;
        self.memo = Memo::default();
        let part = self.parts.get_mut(&*key(name));
        Ok(Arc::make_mut(part.ok_or_else(|| missing(name))?))
    }

    /// Adds or replaces a part. Its content type and relationships are the caller's business.
    pub fn put(&mut self, name: &str, bytes: Vec<u8>) {
        let order = self.part(name).map_or(self.next_order, |part| part.order);
        self.next_order += 1;
        self.remove(name);
        let size = bytes.len() as u64;
        let origin = Origin::Bytes(bytes.into());
        let part = Part::new(name.to_owned(), order, origin, size);
        self.parts.insert(key(name).into(), Arc::new(part));
    }

    pub fn remove(&mut self, name: &str) {
        self.memo = Memo::default();
        let part = self.parts.remove(&*key(name));
        let tree = part.as_ref().and_then(|part| part.parsed());
        self.reweigh(0, tree.map_or(0, |tree| tree.weight));
    }

    pub fn write(&self, compression: Compression) -> Result<Vec<u8>, Error> {
        let failed = |error: io::Error| {
            Error::invalid_document(format!("the zip file cannot be written ({error})"))
        };
        let options = SimpleFileOptions::default()
            .last_modified_time(DateTime::default())
            .compression_method(match compression {
                Compression::Deflate => CompressionMethod::Deflated,
                Compression::None => CompressionMethod::Stored,
            });
        let mut parts: Vec<_> = self.parts.values().collect();
        parts.sort_by_key(|part| part.order);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for part in parts {
            match (&part.origin, part.changes, compression) {
                (Origin::Entry(archive, index), 0, Compression::Deflate) => {
                    archive.copy_raw(*index, &mut zip)?;
                }
                _ => {
                    let started = zip.start_file(&part.name, options);
                    started.map_err(|error| failed(error.into()))?;
                    for piece in part.bytes()?.chunks(BYTES_PER_POLL) {
                        crate::stop::poll();
                        zip.write_all(piece).map_err(failed)?;
                    }
                }
            }
        }
        let file = zip.finish().map_err(|error| failed(error.into()))?;
        Ok(file.into_inner())
    }
}
