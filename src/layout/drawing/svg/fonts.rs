//! The fonts for the text of an SVG picture, from the same library as the document's.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use usvg::{Font, FontData, FontFamily, FontKey, FontResolver, FontStyle};

use crate::fonts::{Face, Library, Style};

pub struct Faces<'a> {
    library: &'a Library,
    /// The faces that have been used. A `FontKey` is an index into these.
    used: Mutex<Vec<Arc<Face>>>,
    lacks_glyph: AtomicBool,
}

fn style_of(font: &Font) -> Style {
    Style {
        bold: font.weight() >= 600,
        italic: font.style() != FontStyle::Normal,
    }
}

impl<'a> Faces<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self {
            library,
            used: Mutex::default(),
            lacks_glyph: AtomicBool::new(false),
        }
    }

    pub fn lacks_glyph(&self) -> bool {
        self.lacks_glyph.load(Ordering::Relaxed)
    }

    fn key(&self, face: &Arc<Face>) -> Option<FontKey> {
        let mut used = self.used.lock().ok()?;
        let known = used.iter().position(|known| Arc::ptr_eq(known, face));
        let index = known.unwrap_or_else(|| {
            used.push(face.clone());
            used.len() - 1
        });
        Some(FontKey(index as u64))
    }
}

impl FontResolver for Faces<'_> {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        let names = font.families().iter().map(|family| match family {
            FontFamily::Named(name) => name.as_str(),
            FontFamily::Serif => "Times New Roman",
            FontFamily::Monospace => "Courier New",
            _ => "Arial",
        });
        self.key(
            self.library
                .face_like(&Vec::from_iter(names), style_of(font))?,
        )
    }

    fn select_fallback(&self, character: char, font: &Font, _: &[FontKey]) -> Option<FontKey> {
        let face = self.library.face_with(character, style_of(font));
        self.lacks_glyph.fetch_or(face.is_none(), Ordering::Relaxed);
        self.key(face?)
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        let face = self.used.lock().ok()?.get(key.0 as usize)?.clone();
        Some(FontData {
            data: face.file.clone(),
            index: face.index,
        })
    }
}
