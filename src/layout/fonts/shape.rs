//! Shapes words that need more than a glyph for each character, and remembers them.

use std::rc::Rc;
use std::sync::Arc;

use harfrust::{Buffer, Direction, Feature, ShapeOptions, ShapePlan, ShaperFont, Tag};
use rustc_hash::FxHashMap;
use skrifa::raw::TableProvider;

use super::Face;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    pub right_to_left: bool,
    pub kerning: bool,
    pub ligatures: bool,
}

/// A glyph as the shaper placed it. Lengths are in em.
#[derive(Clone, Copy)]
pub struct ShapedGlyph {
    pub id: u16,
    /// The byte of the word at which its cluster begins.
    pub cluster: u32,
    pub advance: f32,
    pub x_offset: f32,
    /// This offset is upward.
    pub y_offset: f32,
}

/// A face, by its address, and the features.
type Setting = (usize, Features);

#[derive(Default)]
pub struct Shaper {
    words: FxHashMap<Setting, FxHashMap<Box<str>, Rc<[ShapedGlyph]>>>,
    plans: FxHashMap<(Setting, Option<Tag>), ShapePlan>,
}

impl Shaper {
    pub fn shape(&mut self, face: &Arc<Face>, word: &str, features: Features) -> Rc<[ShapedGlyph]> {
        let setting = (Arc::as_ptr(face).addr(), features);
        if let Some(known) = self.words.get(&setting).and_then(|words| words.get(word)) {
            return known.clone();
        }
        let glyphs: Rc<[_]> = self.run(face, word, setting).unwrap_or_default().into();
        let words = self.words.entry(setting).or_default();
        words.insert(word.into(), glyphs.clone());
        glyphs
    }

    fn run(&mut self, face: &Face, word: &str, setting: Setting) -> Option<Vec<ShapedGlyph>> {
        let (font, (_, features)) = (face.shaper()?, setting);
        let mut buffer = Buffer::new();
        buffer.push_str(word);
        buffer.set_direction(if features.right_to_left {
            Direction::RightToLeft
        } else {
            Direction::LeftToRight
        });
        buffer.guess_segment_properties();
        let script = buffer.script();
        let switches = [
            (b"kern", features.kerning),
            (b"liga", features.ligatures),
            (b"clig", features.ligatures),
        ];
        let switches = switches.map(|(tag, on)| Feature::new(Tag::new(tag), on.into(), ..));
        let plan = self.plans.entry((setting, script.map(|it| it.tag())));
        let plan = plan
            .or_insert_with(|| ShapePlan::new(font, buffer.direction(), script, None, &switches));
        let options = ShapeOptions::new().plan(Some(plan)).features(&switches);
        harfrust::shape(&ShaperFont::new(font), &mut buffer, options).ok()?;

        let units_per_em = f32::from(face.font().head().ok()?.units_per_em());
        let em = |units: i32| units as f32 / units_per_em;
        let placed = buffer.glyph_infos().iter().zip(buffer.glyph_positions());
        let mut glyphs: Vec<_> = placed
            .map(|(info, position)| ShapedGlyph {
                id: info.glyph_id as u16,
                cluster: info.cluster,
                advance: em(position.x_advance),
                x_offset: em(position.x_offset),
                y_offset: em(position.y_offset),
            })
            .collect();
        if features.right_to_left {
            glyphs.reverse();
        }
        Some(glyphs)
    }
}
