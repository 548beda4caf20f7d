//! Finds a glyph for a character, and fits it to the room that Word gives that character.

use std::rc::Rc;

use docx::wml::symbols;

use super::measured::Measured;
use super::stand_in::{SYMBOL_CLONE, is_symbol_code};
use super::{DrawnId, Face, FontId, Fonts, Plain, Set, is_east_asian, measured, stand_in};

/// A glyph is stretched to its own room when the mean stretch would miss that by more than this.
const MISFIT: f32 = 0.06;

/// How much wider than a stand-in the measured face sets the script of a character, if that is shaped.
pub(super) fn script_zoom(measured: &Measured, face: &Face, character: char) -> Option<f32> {
    let letters = match character {
        '\u{600}'..='\u{6FF}' | '\u{FB50}'..='\u{FEFC}' => '\u{FE8D}'..='\u{FEF4}',
        '\u{900}'..='\u{97F}' => '\u{915}'..='\u{939}',
        '\u{E00}'..='\u{E7F}' => '\u{E01}'..='\u{E2E}',
        _ => return None,
    };
    width_ratio(measured, face, letters).map(|ratio| ratio.clamp(0.5, 1.5))
}

/// How much wider than `face` the measured one sets some letters.
pub(super) fn width_ratio(
    measured: &Measured,
    face: &Face,
    letters: impl Iterator<Item = char>,
) -> Option<f32> {
    let widths =
        letters.filter_map(|letter| Some((measured.advance(letter)?, face.glyph(letter)?.1)));
    let (wanted, had) = widths.fold((0.0, 0.0), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1));
    (had > 0.0).then(|| wanted / had)
}

impl Fonts<'_> {
    #[cold]
    pub(super) fn remember(&mut self, id: FontId, character: char) -> Set {
        let set = match self.words_substitute(id, character) {
            Some(substitute) => self.fit(substitute, character),
            None => self.fit(id, character),
        };
        let font = &mut self.fonts[id.0 as usize];
        if matches!(character, ' '..='~') && !font.is_symbolic && set.drawn == font.primary {
            font.plain[character as usize] = Some(Plain {
                look: set.look(1.0),
                advance: set.advance,
                is_native: set.is_native,
            });
        }
        match font.latin.get_mut(character as usize) {
            Some(known) => *known = Some(set),
            None => {
                font.others.insert(character, set);
            }
        }
        set
    }

    /// The font that Word would take a character from, if that is not the one asked for.
    pub(super) fn words_substitute(&mut self, id: FontId, character: char) -> Option<FontId> {
        let font = self.font(id);
        let has_it = match font.measured {
            _ if font.is_symbolic || character.is_ascii() => true,
            _ if is_symbol_code(character) => {
                self.face(font.primary).glyph(character).is_some() && font.is_original
            }
            Some(measured) if measured.advance(character).is_some() => true,
            Some(measured) if measured.is_complete() => {
                !is_east_asian(character) && character.is_alphabetic()
            }
            _ => !is_east_asian(character) || self.face(font.primary).glyph(character).is_some(),
        };
        let (style, region) = (font.style, font.region);
        let has_character = |name: &&&str| {
            let family = measured::Family::named(name);
            family.is_some_and(|family| family.face(style).advance(character).is_some())
        };
        let mut substitutes = stand_in::words_substitutes(character, region).iter();
        let name = substitutes.find(|name| !has_it && has_character(name))?;
        Some(self.select(name, style, region))
    }

    /// A glyph for a character, from the primary face of a font or else from any that has one.
    pub(super) fn find_glyph(
        &mut self,
        id: FontId,
        character: char,
    ) -> Option<(DrawnId, Rc<str>, (u16, f32))> {
        let font = self.font(id);
        let (primary, primary_family, style) =
            (font.primary, font.primary_family.clone(), font.style);
        let meaning = self.meaning(id, character);
        let own = match symbols::code_of(character) {
            _ if font.is_original => character,
            Some(code) if meaning != '□' && &*primary_family == SYMBOL_CLONE => code.into(),
            _ => meaning,
        };
        // A Latin face's quotation marks and signs are too narrow for an East Asian font's.
        let is_wide = font
            .measured
            .is_some_and(|it| it.is_east_asian && it.advance(own) == Some(1.0));
        let glyph = self.face(primary).glyph(own);
        if let Some(glyph) = glyph.filter(|_| font.is_original || !is_wide) {
            return Some((primary, primary_family, glyph));
        }
        // What another font has at a private code is something else.
        if matches!(meaning, '\u{E000}'..='\u{F8FF}' | '\u{F0000}'..) {
            return None;
        }
        let like = if is_wide { '一' } else { meaning };
        let likely = stand_in::for_character(like, font.design, font.region);
        let library = self.library;
        let likely = likely.iter().filter_map(|name| library.family(name));
        let (family, (face, own), glyph) = likely.chain(library.families()).find_map(|family| {
            let face = family.face(style)?;
            Some((family, face, face.0.glyph(meaning)?))
        })?;
        Some((
            self.intern(face.clone(), own, style),
            Rc::from(&*family.name),
            glyph,
        ))
    }

    pub(super) fn fit(&mut self, id: FontId, character: char) -> Set {
        let found = self.find_glyph(id, character);
        if found.is_none() && !character.is_whitespace() {
            self.without_font.insert(character);
        }
        let font = self.font(id);
        let (drawn, drawn_name, (glyph, own)) = found.unwrap_or_else(|| {
            let (drawn, name) = (font.primary, font.primary_family.clone());
            (
                drawn,
                name,
                self.face(drawn).glyph(' ').unwrap_or((0, 0.25)),
            )
        });
        let is_primary = drawn == font.primary;
        let code = match u32::from(character) {
            code @ 0x20..=0xFF if font.is_symbolic => char::from_u32(0xF000 + code),
            _ => None,
        };
        let measured = font.measured.filter(|_| !(font.is_original && is_primary));
        let wanted = measured.and_then(|measured| {
            let advance = measured.advance(code.unwrap_or(character));
            let advance = advance.or_else(|| measured.likely_advance(character));
            // Windows widens by a pixel what it emboldens itself.
            let is_emboldened = font.style.bold && !measured.style.bold && measured.is_east_asian;
            Some(advance? + if is_emboldened { 1.0 / 256.0 } else { 0.0 })
        });
        let zoom = measured.and_then(|measured| script_zoom(measured, self.face(drawn), character));
        let wanted = wanted.filter(|_| zoom.is_none());
        let usual = if is_primary { font.stretch } else { 1.0 };
        let advance = wanted.filter(|_| own > 0.0).unwrap_or(own * usual);
        let spare = advance - own * usual;
        let stretch = if character.is_whitespace() || spare.abs() <= MISFIT {
            usual
        } else {
            (advance / own).clamp(usual * 0.55, usual * 1.2)
        };
        let set = Set {
            font: id,
            drawn,
            glyph,
            advance,
            shift: (advance - own * stretch) / 2.0,
            stretch,
            zoom: zoom.unwrap_or(1.0),
            is_native: wanted.is_none() && usual == 1.0,
        };
        if !font.is_original && !font.is_symbolic && character.is_alphanumeric() {
            let entry = (drawn_name, font.measured.is_some());
            self.substituted.entry(font.name.clone()).or_insert(entry);
        }
        set
    }
}
