//! The fonts and the text of a metafile.

use docx::wml::properties::{RunProperties, Toggle, Underline, UnderlineStyle};
use encoding_rs::Encoding;
use kurbo::{Affine, Point, Rect, Shape as _, Vec2};

use super::device::Device;
use super::objects::Brush;
use super::{Reader, Unknown};
use crate::drawing::layers::{Layer, Lettering, Level, Setting};
use crate::drawing::shape::REACH;

/// The em of a common font, as a share of the height of its line.
const EM_OF_CELL: f64 = 0.88;
const SYMBOL_CHARSET: u8 = 2;

pub struct Font {
    /// The size of the font, in logical units.
    em: f64,
    /// The anticlockwise angle of the text.
    degrees: f64,
    charset: u8,
    family: String,
    properties: RunProperties,
}

impl Default for Font {
    fn default() -> Self {
        Self::new(0.0, 0.0, 0.0, [0; 8], String::new())
    }
}

impl Font {
    /// Makes a font from the fields of a `LOGFONT` ([MS-WMF] 2.2.1.2).
    pub fn new(height: f64, escapement: f64, weight: f64, flags: [u8; 8], name: String) -> Self {
        let [italic, underline, strike, charset, ..] = flags;
        let family = match name
            .split('\0')
            .next()
            .unwrap_or_default()
            .trim_start_matches('@')
        {
            "" | "System" | "MS Sans Serif" | "MS Shell Dlg" => "Arial",
            family => family,
        };
        let mut properties = RunProperties::default();
        properties.set_font(family);
        properties.toggles.set(Toggle::Bold, weight >= 600.0);
        properties.toggles.set(Toggle::Italic, italic != 0);
        properties.toggles.set(Toggle::Strike, strike != 0);
        properties.underline = (underline != 0).then_some(Underline {
            style: UnderlineStyle::Single,
            heavy: false,
            color: None,
        });
        Self {
            em: match height {
                0.0 => 12.0,
                ..0.0 => -height,
                _ => height * EM_OF_CELL,
            },
            degrees: escapement / 10.0,
            charset,
            family: family.to_owned(),
            properties,
        }
    }

    /// Decodes text. Each character comes with the number of bytes that it took.
    pub fn decode(&self, bytes: &[u8]) -> Vec<(char, usize)> {
        let is_symbolic = self.charset == SYMBOL_CHARSET || self.family == "Symbol";
        if is_symbolic {
            let symbol = |byte: u8| char::from_u32(0xf000 + u32::from(byte)).unwrap_or(' ');
            return bytes.iter().map(|&byte| (symbol(byte), 1)).collect();
        }
        let encoding = encoding(self.charset);
        let text = encoding.decode_without_bom_handling(bytes).0;
        let is_narrow =
            |it: char| encoding.is_single_byte() || it.is_ascii() || ('｡'..='ﾟ').contains(&it);
        text.chars()
            .map(|it| (it, if is_narrow(it) { 1 } else { 2 }))
            .collect()
    }

    /// The characters behind glyph numbers. Windows' oldest fonts have ASCII in order from the
    /// fourth glyph on, and in all of its fonts that one is the space.
    pub fn of_glyphs(&self, glyphs: &[u16]) -> Result<Vec<(char, usize)>, Unknown> {
        let ordered = [
            "Arial",
            "Times New Roman",
            "Courier New",
            "Tahoma",
            "Verdana",
            "Segoe UI",
        ];
        let last = if ordered.contains(&self.family.as_str()) {
            97
        } else {
            3
        };
        let character = |glyph: &u16| {
            (3..=last)
                .contains(glyph)
                .then(|| (char::from(*glyph as u8 + 29), 1))
        };
        let characters: Option<_> = glyphs.iter().map(character).collect();
        characters.ok_or("a metafile whose text is the numbers of glyphs")
    }
}

/// The encoding of one of the character sets in [MS-WMF] 2.1.1.5.
pub fn encoding(charset: u8) -> &'static Encoding {
    match charset {
        77 => encoding_rs::MACINTOSH,
        128 => encoding_rs::SHIFT_JIS,
        129 => encoding_rs::EUC_KR,
        134 => encoding_rs::GBK,
        136 => encoding_rs::BIG5,
        161 => encoding_rs::WINDOWS_1253,
        162 => encoding_rs::WINDOWS_1254,
        163 => encoding_rs::WINDOWS_1258,
        177 => encoding_rs::WINDOWS_1255,
        178 => encoding_rs::WINDOWS_1256,
        186 => encoding_rs::WINDOWS_1257,
        204 => encoding_rs::WINDOWS_1251,
        222 => encoding_rs::WINDOWS_874,
        238 => encoding_rs::WINDOWS_1250,
        _ => encoding_rs::WINDOWS_1252,
    }
}

/// A call of `ExtTextOut`.
pub struct Text {
    pub origin: Point,
    pub options: u32,
    pub area: Rect,
    /// The characters, each with the number of advances that belong to it.
    pub characters: Vec<(char, usize)>,
    /// The advances in logical units. If this is empty, the font's own are used.
    pub advances: Vec<f64>,
}

impl Text {
    pub const OPAQUE: u32 = 2;
    pub const CLIPPED: u32 = 4;

    pub fn units(reader: &mut Reader, count: usize) -> Vec<u16> {
        (0..count.min(reader.0.len() / 2))
            .map(|_| reader.u16())
            .collect()
    }
}

impl Device<'_> {
    pub fn text(&mut self, text: Text) -> Result<(), Unknown> {
        if text.options & Text::OPAQUE != 0 {
            let area = self.transform() * text.area.abs().to_path(0.1);
            self.fill(&area, Brush::Solid(self.state.background))?;
        }
        let outer = self.state.clip.clone();
        if text.options & Text::CLIPPED != 0 {
            self.clip_rect(text.area, 1)?;
        }
        let drawn = self.letter(text);
        self.state.clip = outer;
        drawn
    }

    fn letter(&mut self, text: Text) -> Result<(), Unknown> {
        let (font, alignment) = (self.state.font.clone(), self.state.text_alignment);
        let moves = alignment & 1 != 0;
        let origin = if moves {
            self.state.position
        } else {
            text.origin
        };
        let width: f64 = text.advances.iter().sum();
        if moves {
            self.state.position.x += width;
        }
        let is_blank = |it: char| {
            it.is_whitespace() || it.is_control() || ('\u{f000}'..='\u{f020}').contains(&it)
        };
        if text
            .characters
            .iter()
            .all(|&(character, _)| is_blank(character))
        {
            return Ok(());
        }
        if self.is_in_path {
            return Err("a metafile that makes a path of text");
        }

        // Text stands upright even where the logical y grows upward.
        let unit = font.em / f64::from(Lettering::EM);
        let to_points = self.transform();
        let upright = Affine::scale_non_uniform(unit, unit * to_points.determinant().signum());
        let transform = to_points
            * upright.then_translate(origin.to_vec2())
            * Affine::rotate(-font.degrees.to_radians());
        let share_before = match alignment & 6 {
            6 => 0.5,
            2 => 1.0,
            _ => 0.0,
        };
        let level = match alignment & 24 {
            24 => Level::Baseline,
            8 => Level::Bottom,
            _ => Level::Top,
        };
        let em = f64::from(Lettering::EM);
        let width = if text.advances.is_empty() {
            text.characters.len() as f64 * em
        } else {
            width / unit
        };
        let extent =
            Rect::new(0.0, -em * 1.2, width, em * 1.2) - Vec2::new(width * share_before, 0.0);
        let bounds = transform.transform_rect_bbox(extent);
        if !bounds.is_finite() || bounds.size().max_side() > REACH {
            return Ok(());
        }

        let mut given = text.advances.iter();
        let advances =
            (text.characters.iter().filter(|_| !text.advances.is_empty())).map(|&(_, count)| {
                (given.by_ref().take(count).sum::<f64>() / unit).clamp(-REACH, REACH) as f32
            });
        let setting = Setting::Text {
            advances: advances.collect(),
            share_before: share_before as f32,
            level,
        };
        let shown = |&(character, _): &(char, usize)| match character {
            '\u{ad}' => '-',
            _ if is_blank(character) => ' ',
            _ => character,
        };
        let mut properties = font.properties.clone();
        properties.color = Some(
            self.output
                .shown(self.state.text_color)
                .over(docx::wml::color::Rgb::WHITE),
        );
        self.output.work += 16 + text.characters.len();
        let lettering = Lettering::new(
            text.characters.iter().map(shown).collect(),
            properties,
            transform,
            setting,
        );
        if let Some(layers) = self.output.under(&self.state.clip, bounds) {
            layers.push(Layer::Lettering(Box::new(lettering)));
        }
        Ok(())
    }
}
