//! The PDF's fonts. Each character code stands for one character, one drawing and one width.
//!
//! A face's glyph has as many codes as it has uses that differ. So text is right in every reader
//! by `ToUnicode` alone, and a line needs few corrections between its glyphs.

use std::hash::BuildHasher;
use std::sync::Arc;

use pdf_writer::types::{CidFontType, FontFlags, SystemInfo};
use pdf_writer::writers::{CidFont, FontDescriptor, Type0Font};
use pdf_writer::{Name, Rect, Ref, Str};
use rustc_hash::{FxBuildHasher, FxHashMap};
use skrifa::MetadataProvider;
use skrifa::instance::{LocationRef, Size};
use skrifa::metrics::Metrics;
use skrifa::string::StringId;

use super::Conversions;
use super::file::File;
use super::syntax::{Syntax, nearest};
use super::text::Recent;
use super::truetype::{self, Part};
use crate::Error;
use crate::fonts::Face;

/// The most parts that one code may draw.
pub const MAX_PARTS: usize = 32;
/// A form with this many widths gets another only if none is near. Justified spaces have a width
/// for each line, which is not worth a code.
const ENOUGH_WIDTHS: usize = 4;
/// Two widths are near if they differ by this many thousandths of an em. Readers take a correction
/// of 100 for a space between words.
const NEAR: u16 = 50;

#[derive(Default)]
pub struct Fonts<'a> {
    pub fonts: Vec<Font<'a>>,
    /// The latest font of each face.
    by_face: FxHashMap<*const Face, usize>,
}

pub struct Font<'a> {
    pub id: Ref,
    pub face: &'a Arc<Face>,
    /// The number of units in an em of the embedded program.
    pub em: u16,
    metrics: Metrics,
    /// The codes by their numbers. The first is `.notdef`, which is never shown.
    codes: Vec<Code>,
    forms: Vec<Form>,
    by_form: FxHashMap<Box<[Part]>, FxHashMap<char, u16>>,
    pub recent: Recent,
    /// An upper bound on the number of glyphs in the program.
    glyph_count: usize,
}

#[derive(Clone, Copy)]
pub struct Code {
    pub number: u16,
    /// The width in whole thousandths of an em, since several readers round a fraction away.
    pub width: u16,
    form: u16,
}

/// A drawing, and the character that it stands for.
struct Form {
    parts: Box<[Part]>,
    character: char,
    codes: Vec<Code>,
}

impl<'a> Fonts<'a> {
    /// The index of a font of `face` that has room for another code.
    pub fn of(&mut self, face: &'a Arc<Face>, file: &mut File) -> usize {
        let known = self.by_face.get(&Arc::as_ptr(face));
        if let Some(&index) = known.filter(|&&index| !self.fonts[index].is_full()) {
            return index;
        }
        self.by_face.insert(Arc::as_ptr(face), self.fonts.len());
        self.fonts.push(Font::new(face, file.reserve()));
        self.fonts.len() - 1
    }

    pub fn write(&self, conversions: &Conversions, file: &mut File) -> Result<(), Error> {
        (self.fonts.iter()).try_for_each(|font| font.write(conversions, file))
    }
}

impl<'a> Font<'a> {
    fn new(face: &'a Arc<Face>, id: Ref) -> Self {
        let metrics = (face.font()).metrics(Size::unscaled(), LocationRef::default());
        let is_usual = (1000..=2048).contains(&metrics.units_per_em);
        let mut font = Self {
            id,
            face,
            em: if is_usual { metrics.units_per_em } else { 2048 },
            metrics,
            codes: Vec::new(),
            forms: Vec::new(),
            by_form: FxHashMap::default(),
            recent: Recent::default(),
            glyph_count: 0,
        };
        let undefined = font.form(&[], '\0');
        font.add_code(undefined, 0);
        font
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.glyph_count + MAX_PARTS + 1 >= usize::from(u16::MAX)
    }

    /// The code that draws `parts` and stands for `character`, with `width` or one near it.
    pub fn code(&mut self, parts: &[Part], character: char, width: u16) -> Code {
        let form = self.form(parts, character);
        let codes = &self.forms[usize::from(form)].codes;
        if let Some(&code) = codes.iter().find(|code| code.width == width) {
            return code;
        }
        match codes.iter().min_by_key(|code| code.width.abs_diff(width)) {
            Some(&near) if codes.len() >= ENOUGH_WIDTHS && near.width.abs_diff(width) <= NEAR => {
                near
            }
            _ => self.add_code(form, width),
        }
    }

    fn form(&mut self, parts: &[Part], character: char) -> u16 {
        if let Some(&form) = (self.by_form.get(parts)).and_then(|forms| forms.get(&character)) {
            return form;
        }
        let form = self.forms.len() as u16;
        (self.by_form.entry(parts.into()).or_default()).insert(character, form);
        self.glyph_count += parts.len();
        self.forms.push(Form {
            parts: parts.into(),
            character,
            codes: Vec::new(),
        });
        form
    }

    fn add_code(&mut self, form: u16, width: u16) -> Code {
        let code = Code {
            number: self.codes.len() as u16,
            width,
            form,
        };
        self.glyph_count += 1;
        self.codes.push(code);
        self.forms[usize::from(form)].codes.push(code);
        code
    }

    fn write(&self, conversions: &Conversions, file: &mut File) -> Result<(), Error> {
        let glyphs: Vec<_> = (self.codes.iter())
            .map(|code| truetype::Glyph {
                parts: &self.forms[usize::from(code.form)].parts,
                advance: nearest(f64::from(code.width) * f64::from(self.em) / 1000.0) as u16,
            })
            .collect();
        let program = truetype::program(self.face, &self.metrics, self.em, &glyphs, conversions)?;
        let name = self.name(&program.bytes);
        let name = Name(name.as_bytes());
        let stream = file.add_deflated(&program.bytes, |stream| {
            stream.pair(Name(b"Length1"), program.bytes.len() as i32);
        });
        // PDF/A-1 requires this list, which its later parts only allow.
        let glyph_list = file.is_version_1_4().then(|| {
            let mut bits = vec![0xFF; program.glyph_count / 8];
            bits.push(!(0xFF >> (program.glyph_count % 8)));
            file.add_deflated(&bits, |_| {})
        });
        let descriptor = file.add(|object| {
            let mut descriptor = object.start::<FontDescriptor>();
            self.describe(descriptor.name(name).font_file2(stream), program.bounds);
            if let Some(glyph_list) = glyph_list {
                descriptor.cid_set(glyph_list);
            }
        });
        let descendant = file.add(|object| {
            let mut font = object.start::<CidFont>();
            font.subtype(CidFontType::Type2).base_font(name);
            font.system_info(SystemInfo {
                registry: Str(b"Adobe"),
                ordering: Str(b"Identity"),
                supplement: 0,
            });
            font.font_descriptor(descriptor);
            font.cid_to_gid_map_predefined(Name(b"Identity"));
            let mut widths = font.widths();
            for codes in self.codes.chunks(4096) {
                widths.consecutive(codes[0].number, codes.iter().map(|code| code.width.into()));
            }
        });
        let characters = file.add_deflated(&self.character_map().0, |_| {});
        file.put(self.id, |object| {
            (object.start::<Type0Font>().base_font(name))
                .encoding_predefined(Name(b"Identity-H"))
                .descendant_font(descendant)
                .to_unicode(characters);
        });
        Ok(())
    }

    /// Six capitals that tell subsets apart, and the face's PostScript name (ISO 32000-1, 9.6.4).
    fn name(&self, program: &[u8]) -> String {
        let hash = FxBuildHasher.hash_one(program).to_le_bytes();
        let tag = hash[..6].iter().map(|byte| char::from(b'A' + byte % 26));
        let font = self.face.font();
        let name = (font.localized_strings(StringId::POSTSCRIPT_NAME)).english_or_first();
        let name = name.map_or_else(|| "Unnamed".into(), |name| name.to_string());
        let name = name.chars().filter(char::is_ascii_graphic).take(63);
        tag.chain(['+']).chain(name).collect()
    }

    fn describe(&self, descriptor: &mut FontDescriptor, bounds: [i16; 4]) {
        let metrics = &self.metrics;
        let thousandths = |units: f32, em: u16| (units * 1000.0 / f32::from(em.max(1))).round();
        let own = |units| thousandths(units, metrics.units_per_em);
        let [left, bottom, right, top] = bounds.map(|units| thousandths(units.into(), self.em));
        let weight = self.face.font().attributes().weight.value();
        let mut flags = FontFlags::SYMBOLIC;
        flags.set(FontFlags::FIXED_PITCH, metrics.is_monospace);
        flags.set(FontFlags::ITALIC, metrics.italic_angle != 0.0);
        (descriptor.flags(flags))
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(metrics.italic_angle)
            .ascent(own(metrics.ascent))
            .descent(own(metrics.descent))
            .cap_height(own(metrics.cap_height.unwrap_or(metrics.ascent)))
            // OpenType does not record the width of stems, which grows with the weight.
            .stem_v((weight / 5.0).round());
    }

    /// Makes the `ToUnicode` map (ISO 32000-1, 9.10.3).
    fn character_map(&self) -> Syntax {
        let mut map = Syntax::default();
        map.word(
            "/CIDInit/ProcSet findresource begin\n12 dict begin\nbegincmap\n\
             /CIDSystemInfo<</Registry(Adobe)/Ordering(UCS)/Supplement 0>>def\n\
             /CMapName/Adobe-Identity-UCS def\n/CMapType 2 def\n\
             1 begincodespacerange\n<0000><FFFF>\nendcodespacerange\n",
        );
        for codes in self.codes[1..].chunks(100) {
            map.integer(codes.len() as i64).word(" beginbfchar\n");
            for code in codes {
                let character = match self.forms[usize::from(code.form)].character {
                    // PDF/UA allows none of these, and no one would search for them.
                    '\0'..='\x1F' | '\u{FEFF}' | '\u{FFFE}' => ' ',
                    character => character,
                };
                let mut units = [0; 2];
                let units = character.encode_utf16(&mut units).iter().copied();
                map.hex([code.number]).hex(units).word("\n");
            }
            map.word("endbfchar\n");
        }
        map.word("endcmap\nCMapName currentdict/CMap defineresource pop\nend\nend");
        map
    }
}
