//! One program for the glyphs of several, so that PDFs that are joined store a font once.

use rustc_hash::FxHashMap;
use skrifa::raw::TableProvider;
use skrifa::{FontRef, GlyphId, Tag};

use super::{Entry, assemble, tables, union};

/// The bytes of each component of a composite glyph, and where its glyph's number is among them.
const COMPONENT: usize = 8;
const NUMBER: std::ops::Range<usize> = 2..4;

/// The distinct glyphs of several programs of one font. It takes only the programs that this crate
/// writes.
pub struct GlyphPool {
    em: u16,
    heights: [i32; 2],
    names: Vec<u8>,
    entries: Vec<Entry>,
    numbers: FxHashMap<Entry, u16>,
}

impl GlyphPool {
    /// An empty pool with the name and the measures of `program`.
    pub fn like(program: &[u8]) -> Option<Self> {
        let font = FontRef::new(program).ok()?;
        let heights = font.hhea().ok()?;
        Some(Self {
            em: font.head().ok()?.units_per_em(),
            heights: [heights.ascender(), heights.descender()].map(|it| it.to_i16().into()),
            names: font.table_data(Tag::new(b"name"))?.as_bytes().into(),
            // `.notdef` is not among the numbers, since no blank may be taken for it.
            entries: vec![Entry::default()],
            numbers: FxHashMap::default(),
        })
    }

    /// Gives the pool's number for each glyph of `program`, or `None` if they do not fit in it.
    pub fn add(&mut self, program: &[u8]) -> Option<Vec<u16>> {
        let font = FontRef::new(program).ok()?;
        let entries = entries(&font)?;
        let has_room = self.entries.len() + entries.len() < usize::from(u16::MAX);
        if !has_room || font.head().ok()?.units_per_em() != self.em {
            return None;
        }
        let mut numbers = vec![0; entries.len()];
        // The components of a composite glyph are simple ones, which get their numbers first.
        let mut entries = Vec::from_iter(entries.into_iter().enumerate().skip(1));
        entries.sort_by_key(|(_, entry)| entry.is_composite);
        for (index, mut entry) in entries {
            let components = entry.data.as_chunks_mut::<COMPONENT>().0;
            for component in components.iter_mut().filter(|_| entry.is_composite) {
                let own = u16::from_be_bytes(component[NUMBER].try_into().ok()?);
                let number: u16 = *numbers.get(usize::from(own))?;
                component[NUMBER].copy_from_slice(&number.to_be_bytes());
                let part = &self.entries[usize::from(number)];
                entry.points = entry.points.saturating_add(part.points);
                entry.contours = entry.contours.saturating_add(part.contours);
                entry.components += 1;
            }
            numbers[index] = *self.numbers.entry(entry).or_insert_with_key(|entry| {
                self.entries.push(entry.clone());
                (self.entries.len() - 1) as u16
            });
        }
        Some(numbers)
    }

    pub fn program(&self) -> Vec<u8> {
        let names = self.names.clone();
        assemble(&tables(
            names,
            self.heights,
            self.em,
            &self.entries,
            self.bounds(),
        ))
    }

    /// The left, bottom, right and top of all the glyphs, in thousandths of an em.
    pub fn bounding_box(&self) -> [i32; 4] {
        (self.bounds()).map(|units| i32::from(units) * 1000 / i32::from(self.em.max(1)))
    }

    fn bounds(&self) -> [i16; 4] {
        union(self.entries.iter().map(|entry| entry.bounds))
    }
}

fn entries(font: &FontRef) -> Option<Vec<Entry>> {
    let (offsets, advances) = (font.loca(None).ok()?, font.hmtx().ok()?);
    let glyphs = font.table_data(Tag::new(b"glyf"))?.as_bytes();
    let entry = |index: usize| {
        let [start, end] = [offsets.get_raw(index)?, offsets.get_raw(index + 1)?];
        let bytes = glyphs.get(start as usize..end as usize)?;
        let word = |index: usize| Some(i16::from_be_bytes(*bytes.as_chunks().0.get(index)?));
        let mut entry = Entry {
            advance: advances.advance(GlyphId::new(index as u32))?,
            ..Entry::default()
        };
        if let Some(contours) = word(0) {
            entry.bounds = [word(1)?, word(2)?, word(3)?, word(4)?];
            entry.data = bytes[10..].into();
            entry.is_composite = contours < 0;
            if let Ok(contours) = u16::try_from(contours) {
                entry.contours = contours;
                entry.points = word(4 + usize::from(contours))? as u16 + 1;
            }
        }
        Some(entry)
    };
    (0..offsets.len()).map(entry).collect()
}
