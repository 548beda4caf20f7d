//! The pictures and glyphs that have been converted for earlier PDFs, so that a merge converts its
//! logo and its alphabet once for all of its letters.
//!
//! Each is found by everything that its conversion depends on. A file therefore has the same bytes
//! whatever was written before it.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use rustc_hash::FxHashMap;

use super::truetype::{Entry, Outline};
use crate::Error;
use crate::fonts::Face;
use crate::images::convert::{Converted, convert};
use crate::page::Picture;

/// Everything is forgotten once it takes more than this.
const MAX_BYTES: usize = 16 << 20;

/// Clones share what they remember.
#[derive(Clone, Default)]
pub struct Conversions(Arc<Mutex<Remembered>>);

#[derive(Default)]
struct Remembered {
    pictures: FxHashMap<Source, Arc<Converted>>,
    /// The glyphs by the address of their face. The weak pointer keeps that address from being reused.
    glyphs: FxHashMap<(usize, Outline), (Weak<Face>, Entry)>,
    bytes: usize,
}

/// A picture's file, and the bits of its crop.
type Source = (Arc<Vec<u8>>, [u32; 4]);

impl fmt::Debug for Conversions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Conversions")
    }
}

impl Conversions {
    pub fn memory_bytes(&self) -> u64 {
        self.remembered().bytes as u64
    }

    pub(super) fn picture(&self, picture: &Picture) -> Result<Arc<Converted>, Error> {
        let source = (picture.file.clone(), picture.crop.map(f32::to_bits));
        if let Some(known) = self.remembered().pictures.get(&source) {
            return Ok(known.clone());
        }
        let converted = Arc::new(convert(picture)?);
        let bytes = picture.file.len() + converted.memory_bytes();
        self.with_room(bytes)
            .pictures
            .insert(source, converted.clone());
        Ok(converted)
    }

    /// The entry of the `glyf` table for an outline. `make` converts it if it is new.
    pub(super) fn glyph(
        &self,
        face: &Arc<Face>,
        outline: Outline,
        make: impl FnOnce() -> Result<Entry, Error>,
    ) -> Result<Entry, Error> {
        let key = (Arc::as_ptr(face).addr(), outline);
        if let Some((_, known)) = self.remembered().glyphs.get(&key) {
            return Ok(known.clone());
        }
        let entry = make()?;
        let kept = (Arc::downgrade(face), entry.clone());
        self.with_room(entry.memory_bytes())
            .glyphs
            .insert(key, kept);
        Ok(entry)
    }

    fn remembered(&self) -> MutexGuard<'_, Remembered> {
        self.0.lock().expect("nothing panics while it is held")
    }

    /// Counts the bytes of something that is about to be remembered.
    fn with_room(&self, bytes: usize) -> MutexGuard<'_, Remembered> {
        let mut remembered = self.remembered();
        if remembered.bytes > MAX_BYTES {
            *remembered = Remembered::default();
        }
        remembered.bytes += bytes;
        remembered
    }
}
