//! From a family's name and a character to a glyph and the room that Word gives it.
//!
//! Text is laid out with the advances and heights of the font that the document names. Where that
//! font is neither installed nor embedded, they are the measured ones, and the glyphs of a free
//! stand-in are fitted to them.

mod face;
mod fit;
mod font_table;
mod heights;
mod library;
mod measured;
mod shape;
mod stand_in;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use docx::Document;
use docx::wml::symbols;
use rustc_hash::FxHashMap;

pub use face::{Face, Style};
pub use heights::Heights;
pub use library::{Family, Library};
pub(crate) use shape::Features;
pub(crate) use stand_in::Region;

use crate::Error;
use crate::page::{GlyphStyle, Look};
use fit::width_ratio;
use font_table::FontTable;
use measured::Measured;
use shape::{ShapedGlyph, Shaper};
use stand_in::Design;

/// The letters by which a stand-in's width is compared with the original's.
const SAMPLE: &str = "etaoinshrdlcumeetaoinsTACES01";

/// Whether a character belongs to Chinese, Japanese or Korean writing.
pub(crate) fn is_east_asian(character: char) -> bool {
    matches!(character,
        '\u{1100}'..='\u{11FF}' | '\u{2E80}'..='\u{A4CF}' | '\u{AC00}'..='\u{D7AF}'
        | '\u{F900}'..='\u{FAFF}' | '\u{FE30}'..='\u{FE6F}' | '\u{FF00}'..='\u{FFEF}'
        | '\u{20000}'..='\u{3FFFF}')
}

fn is_full_width(character: char) -> bool {
    is_east_asian(character) && !('\u{FF61}'..='\u{FFDF}').contains(&character)
}

/// One style of a family, as a document names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FontId(u32);

/// A face that is in use, with what is done to its outlines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DrawnId(u32);

/// How one character is set. Lengths are in em.
#[derive(Clone, Copy)]
pub(crate) struct Set {
    /// The font whose heights count. It is a substitute if the one that was asked for lacks it.
    pub font: FontId,
    pub drawn: DrawnId,
    pub glyph: u16,
    pub advance: f32,
    /// The distance from the pen to the glyph, which stands in the middle of its room.
    pub shift: f32,
    pub stretch: f32,
    /// The factor on the size of the text. A script that is shaped is fitted by this factor alone.
    pub zoom: f32,
    /// Whether the advance is the face's own, so that its kerning and ligatures hold.
    pub is_native: bool,
}

impl Set {
    /// The look of the glyph, in text that is widened by `scale`.
    pub fn look(&self, scale: f32) -> Look {
        Look::new(self.glyph, self.stretch * scale, [self.shift * scale, 0.0])
    }

    /// Gives the character another advance, and stretches its glyph as far as that still looks
    /// right.
    pub fn fit_to(&mut self, advance: f32) {
        let inked = self.advance - 2.0 * self.shift;
        if inked > 0.0 && advance != self.advance {
            let factor = (advance / inked).clamp(0.8, 1.15);
            (self.advance, self.shift) = (advance, (advance - inked * factor) / 2.0);
            self.stretch *= factor;
        }
    }
}

/// A printable ASCII character that its font's primary face draws as itself. Most text consists of
/// these.
#[derive(Clone, Copy)]
pub(crate) struct Plain {
    pub look: Look,
    pub advance: f32,
    pub is_native: bool,
}

struct Font {
    name: Rc<str>,
    style: Style,
    design: Design,
    region: Region,
    heights: Heights,
    measured: Option<&'static Measured>,
    /// The face that draws most of its characters.
    primary: DrawnId,
    primary_family: Rc<str>,
    /// Whether the primary face is the font itself, or its twin.
    is_original: bool,
    is_symbolic: bool,
    stretch: f32,
    latin: Vec<Option<Set>>,
    others: FxHashMap<char, Set>,
    plain: Box<[Option<Plain>; 128]>,
}

/// The fonts of one document.
pub(crate) struct Fonts<'a> {
    library: &'a Library,
    table: Option<FontTable<'a>>,
    embedded: FxHashMap<Rc<str>, Option<Family>>,
    by_name: FxHashMap<(Rc<str>, Style, Region), FontId>,
    fonts: Vec<Font>,
    drawn: Vec<(Arc<Face>, GlyphStyle)>,
    /// Each family that was needed and missing, with its stand-in and whether that was fitted.
    substituted: BTreeMap<Rc<str>, (Rc<str>, bool)>,
    without_font: BTreeSet<char>,
    shaper: Shaper,
}

/// A family whose widths are known, and the one that draws it on this machine.
pub struct Substitution {
    pub family: &'static str,
    pub drawn_with: String,
}

impl Library {
    /// Whether a family is installed, or another that has the same advances and kerning.
    pub fn has_equal_of(&self, name: &str) -> bool {
        let usual = stand_in::usual_name(name);
        let twins = stand_in::twins(usual).iter().copied();
        twins
            .chain([name, usual])
            .any(|name| self.family(name).is_some())
    }

    /// The face of the first of some families that is installed or has a twin, or else a stand-in.
    pub(crate) fn face_like(&self, names: &[&str], style: Style) -> Option<&Arc<Face>> {
        let equals = names.iter().flat_map(|&name| {
            let usual = stand_in::usual_name(name);
            [name, usual]
                .into_iter()
                .chain(stand_in::twins(usual).iter().copied())
        });
        let design = names.iter().find_map(|name| Design::from_name(name));
        let first = names.first().copied().unwrap_or_default();
        let stand_ins = stand_in::resembling(first, design.unwrap_or(Design::Sans));
        let stand_ins = stand_ins.chain([library::BUILT_IN]);
        let families = equals.filter_map(|name| self.family(name));
        let mut families = families.chain(stand_ins.filter_map(|name| self.family(name)));
        families.find_map(|family| Some(family.face(style)?.0))
    }

    pub(crate) fn face_with(&self, character: char, style: Style) -> Option<&Arc<Face>> {
        let likely = stand_in::for_character(character, Design::Sans, Region::default());
        let families = likely.iter().filter_map(|name| self.family(name));
        let mut faces = (families.chain(self.families())).filter_map(|it| Some(it.face(style)?.0));
        faces.find(|face| face.glyph(character).is_some())
    }

    /// What stands in for each measured family that is not installed.
    pub fn substitutions(&self) -> Vec<Substitution> {
        let mut fonts = Fonts::with_table(self, None);
        let missing = (measured::Family::all().iter()).filter(|it| self.family(it.name).is_none());
        let describe = |family: &measured::Family| {
            let id = fonts.select(family.name, Style::default(), Region::default());
            let font = fonts.font(id);
            let east_asian = stand_in::for_character('一', font.design, font.region);
            let east_asian = east_asian
                .into_iter()
                .find(|name| self.family(name).is_some());
            let east_asian = east_asian.filter(|_| family.face(Style::default()).is_east_asian);
            Substitution {
                family: family.name,
                drawn_with: east_asian.unwrap_or_else(|| font.primary_family.to_string()),
            }
        };
        missing.map(describe).collect()
    }
}

impl<'a> Fonts<'a> {
    pub fn new(library: &'a Library, document: &'a Document) -> Self {
        Self::with_table(library, FontTable::of(document))
    }

    fn with_table(library: &'a Library, table: Option<FontTable<'a>>) -> Self {
        Self {
            library,
            table,
            embedded: FxHashMap::default(),
            by_name: FxHashMap::default(),
            fonts: Vec::new(),
            drawn: Vec::new(),
            substituted: BTreeMap::new(),
            without_font: BTreeSet::new(),
            shaper: Shaper::default(),
        }
    }

    fn font(&self, id: FontId) -> &Font {
        &self.fonts[id.0 as usize]
    }

    pub fn heights(&self, id: FontId) -> Heights {
        self.font(id).heights
    }

    pub fn drawn(&self, id: DrawnId) -> &(Arc<Face>, GlyphStyle) {
        &self.drawn[id.0 as usize]
    }

    fn face(&self, id: DrawnId) -> &Face {
        let (face, _) = self.drawn(id);
        face
    }

    /// The glyphs of a word of one script, in logical order.
    pub fn shape(&mut self, id: DrawnId, word: &str, features: Features) -> Rc<[ShapedGlyph]> {
        (self.shaper).shape(&self.drawn[id.0 as usize].0, word, features)
    }

    /// The measured kerning of a pair, for a font whose stand-in has other advances.
    pub fn kerning(&self, id: FontId, left: char, right: char) -> f32 {
        (self.font(id).measured).map_or(0.0, |measured| measured.kerning(left, right))
    }

    /// The advance that was measured for a character, whether or not any face here has it.
    pub fn measured_advance(&self, id: FontId, character: char) -> Option<f32> {
        self.font(id).measured?.advance(character)
    }

    /// The character that a code of a symbol font stands for. For a code that the font does not
    /// use, Word prints a box, which people take as a check box.
    pub fn meaning(&self, id: FontId, character: char) -> char {
        let font = self.font(id);
        if !font.is_symbolic || symbols::code_of(character).is_none() {
            return character;
        }
        symbols::to_unicode(&font.name, character).unwrap_or('□')
    }

    pub fn select(&mut self, name: &str, style: Style, region: Region) -> FontId {
        let key = (Rc::from(name), style, region);
        if let Some(&id) = self.by_name.get(&key) {
            return id;
        }
        let font = self.resolve(&key.0, style, region);
        self.fonts.push(font);
        let id = FontId(self.fonts.len() as u32 - 1);
        self.by_name.insert(key, id);
        id
    }

    fn resolve(&mut self, name: &Rc<str>, style: Style, region: Region) -> Font {
        let (library, table) = (self.library, self.table);
        let is_known = |name: &str| {
            let name = stand_in::usual_name(name);
            library.family(name).is_some() || measured::Family::named(name).is_some()
        };
        let embedded = self.embedded.entry(name.clone());
        let embedded = embedded.or_insert_with(|| table?.embedded(name)).as_ref();
        let alternate =
            (table.filter(|_| embedded.is_none() && !is_known(name))).and_then(|table| {
                table
                    .alternates(name)
                    .into_iter()
                    .find(|name| is_known(name))
            });
        let usual = stand_in::usual_name(alternate.as_deref().unwrap_or(name));
        let family = measured::Family::named(usual);
        let usual = family.map_or(usual, |family| family.name);
        let measured = family.map(|family| family.face(style));

        let design = (measured
            .filter(|it| it.is_monospaced())
            .map(|_| Design::Monospace))
        .or_else(|| Design::from_name(usual))
        .or_else(|| table?.design(name))
        .unwrap_or(Design::Sans);
        let own = library
            .family(name)
            .filter(|_| !stand_in::is_only_a_fallback(name));
        let twins = std::iter::once(usual).chain(stand_in::twins(usual).iter().copied());
        let face_of = |family: &Family| {
            let (face, own) = family.face(style)?;
            Some((face.clone(), own, Rc::from(&*family.name)))
        };
        let twins = twins.filter_map(|name| library.family(name));
        let original = (own.into_iter().chain(embedded).chain(twins)).find_map(face_of);
        let is_original = original.is_some();
        let stand_ins = stand_in::resembling(usual, design).filter_map(|name| library.family(name));
        let built_in = library.family(library::BUILT_IN);
        let (face, own, drawn_name) = (original
            .or_else(|| stand_ins.chain(built_in).find_map(face_of)))
        .expect("the built-in family is always there");

        let fitted = measured.filter(|_| !is_original);
        let stretch = fitted.and_then(|measured| width_ratio(measured, &face, SAMPLE.chars()));
        Font {
            name: name.clone(),
            style,
            design: Design::from_name(usual).unwrap_or(design),
            region: Region::of_family(usual).unwrap_or(region),
            heights: measured.map_or_else(|| face.heights(), |it| it.heights),
            measured,
            primary: self.intern(face, own, style),
            primary_family: drawn_name,
            is_original,
            is_symbolic: symbols::is_symbol_font(name),
            stretch: stretch.unwrap_or(1.0),
            latin: vec![None; 256],
            others: FxHashMap::default(),
            plain: Box::new([None; 128]),
        }
    }

    fn intern(&mut self, face: Arc<Face>, own: Style, wanted: Style) -> DrawnId {
        let style = GlyphStyle {
            embolden: wanted.bold && !own.bold,
            slant: wanted.italic && !own.italic,
            ..GlyphStyle::default()
        };
        let is_same =
            |known: &(Arc<Face>, GlyphStyle)| Arc::ptr_eq(&known.0, &face) && known.1 == style;
        let index = self.drawn.iter().position(is_same).unwrap_or_else(|| {
            self.drawn.push((face, style));
            self.drawn.len() - 1
        });
        DrawnId(index as u32)
    }

    #[inline]
    pub fn set(&mut self, id: FontId, character: char) -> Set {
        let font = self.font(id);
        let known = match font.latin.get(character as usize) {
            Some(known) => *known,
            None => font.others.get(&character).copied(),
        };
        known.unwrap_or_else(|| self.remember(id, character))
    }

    /// The table of the plain characters that have been set so far, by their codes. Returns `None`
    /// if they cannot share a run with `set`.
    pub fn plain_after(&self, set: &Set) -> Option<&[Option<Plain>; 128]> {
        let font = self.font(set.font);
        (set.drawn == font.primary && set.zoom == 1.0).then_some(&font.plain)
    }

    /// A sentence for each font that was substituted, or an error if a character had no font.
    pub fn warnings(&self) -> Result<Vec<String>, Error> {
        if !self.without_font.is_empty() {
            return Err(Error::Undrawable(describe_missing(&self.without_font)));
        }
        let sentence = |(name, (stand_in, is_fitted)): (_, &(Rc<str>, bool))| {
            let fitted = if *is_fitted {
                ", fitted to its widths"
            } else {
                ""
            };
            format!("the font \"{name}\" is not installed; {stand_in} was substituted{fitted}")
        };
        Ok(self.substituted.iter().map(sentence).collect())
    }
}

/// Names characters that no font has, and the packages that would bring one.
pub fn describe_missing(characters: &BTreeSet<char>) -> String {
    const LISTED: usize = 8;
    let name = |character: &char| format!("{character} U+{:04X}", u32::from(*character));
    let mut listed = Vec::from_iter(characters.iter().take(LISTED).map(name)).join(", ");
    if characters.len() > LISTED {
        listed += &format!(" and {} more", characters.len() - LISTED);
    }
    let packages =
        BTreeSet::from_iter(characters.iter().copied().filter_map(stand_in::package_for));
    let remedy = match Vec::from_iter(packages).join(" and ") {
        none if none.is_empty() => "the font that the document names".to_owned(),
        packages => packages,
    };
    format!("no installed font has {listed} (install {remedy})")
}
