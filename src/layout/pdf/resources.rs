//! What a page refers to: fonts, images, opacities and annotations.

use std::collections::BTreeSet;

use pdf_writer::types::TabOrder;
use pdf_writer::writers::Page;
use pdf_writer::{Name, Ref};

use super::syntax::nearest;

/// The content names a font `F` and an image `I`, followed by its object number.
#[derive(Default)]
pub struct Resources {
    pub fonts: BTreeSet<Ref>,
    pub images: BTreeSet<Ref>,
    pub opacities: BTreeSet<Opacity>,
    pub annotations: Vec<Ref>,
}

/// The opacities of fills and of strokes, in per cent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Opacity {
    fill: u8,
    stroke: u8,
}

impl Default for Opacity {
    fn default() -> Self {
        Self::new(1.0, 1.0)
    }
}

impl Opacity {
    pub fn new(fill: f32, stroke: f32) -> Self {
        let per_cent = |share: f32| nearest(f64::from(share) * 100.0).clamp(0, 100) as u8;
        Self {
            fill: per_cent(fill),
            stroke: per_cent(stroke),
        }
    }

    pub fn name(self) -> String {
        format!("O{}-{}", self.fill, self.stroke)
    }
}

impl Resources {
    pub fn write(&self, page: &mut Page, allows_transparency: bool) {
        if !self.annotations.is_empty() {
            page.tab_order(TabOrder::StructureOrder);
            page.annotations(self.annotations.iter().copied());
        }
        if allows_transparency && !(self.images.is_empty() && self.opacities.is_empty()) {
            // Without this a reader may mix the page's colours in CMYK, which dulls them.
            page.group().transparency().color_space().device_rgb();
        }
        let mut resources = page.resources();
        for (key, prefix, ids) in [("Font", 'F', &self.fonts), ("XObject", 'I', &self.images)] {
            if !ids.is_empty() {
                let mut named = resources.insert(Name(key.as_bytes())).dict();
                for id in ids {
                    named.pair(Name(format!("{prefix}{}", id.get()).as_bytes()), id);
                }
            }
        }
        if !self.opacities.is_empty() {
            let mut states = resources.ext_g_states();
            for opacity in &self.opacities {
                (states.insert(Name(opacity.name().as_bytes())).dict())
                    .pair(Name(b"ca"), f32::from(opacity.fill) / 100.0)
                    .pair(Name(b"CA"), f32::from(opacity.stroke) / 100.0);
            }
        }
    }
}
