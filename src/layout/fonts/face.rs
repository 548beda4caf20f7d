//! One face of a font file.

use std::sync::{Arc, OnceLock};

use skrifa::instance::{LocationRef, Size};
use skrifa::raw::TableProvider;
use skrifa::raw::tables::os2::SelectionFlags;
use skrifa::{FontRef, MetadataProvider};

use super::heights::{Heights, VerticalTables};

/// The bytes of a font file, which may be mapped.
pub type FontFile = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// The bits of the OS/2 table for the Japanese, Chinese and Korean code pages.
const EAST_ASIAN_CODE_PAGES: u32 = 0b1_1111 << 17;

/// One face of a font file. Each is made only once, so faces can be compared by their addresses.
pub struct Face {
    pub(crate) file: FontFile,
    /// The index of the face in a collection of fonts.
    pub index: u32,
    shaper: OnceLock<Option<harfrust::Font>>,
}

/// Which of a family's four faces is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Style {
    pub bold: bool,
    pub italic: bool,
}

impl Style {
    pub fn of(font: &FontRef) -> Self {
        let flags = font.os2().map(|table| table.fs_selection());
        let has = |flag| flags.as_ref().is_ok_and(|flags| flags.contains(flag));
        Self {
            bold: has(SelectionFlags::BOLD),
            italic: has(SelectionFlags::ITALIC),
        }
    }

    /// The item whose style is this one, or can best be made to look like it.
    pub(super) fn nearest<T>(self, items: &[T], style_of: impl Fn(&T) -> Self) -> Option<&T> {
        items.iter().min_by_key(|item| {
            let own = style_of(item);
            let is_excess = (own.bold && !self.bold) || (own.italic && !self.italic);
            (is_excess, own.bold != self.bold, own.italic != self.italic)
        })
    }
}

/// Whether a font has outlines that a PDF can embed, and no colours that it would lose.
pub(super) fn has_plain_outlines(font: &FontRef) -> bool {
    let has = |tag: &[u8; 4]| font.table_data(skrifa::Tag::new(tag)).is_some();
    let has_units = font.head().is_ok_and(|head| head.units_per_em() >= 16);
    has_units && (has(b"glyf") || has(b"CFF ")) && ![b"COLR", b"CBDT", b"sbix"].into_iter().any(has)
}

impl Face {
    /// Returns `None` if the file holds no such face.
    pub fn new(file: FontFile, index: u32) -> Option<Self> {
        let font = FontRef::from_index((*file).as_ref(), index).ok()?;
        if !has_plain_outlines(&font) {
            return None;
        }
        let shaper = OnceLock::new();
        Some(Self {
            file,
            index,
            shaper,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        (*self.file).as_ref()
    }

    pub fn font(&self) -> FontRef<'_> {
        FontRef::from_index(self.bytes(), self.index).expect("it was read when it was made")
    }

    pub(super) fn shaper(&self) -> Option<&harfrust::Font> {
        let make = || harfrust::Font::new(self.file.clone(), self.index);
        self.shaper.get_or_init(make).as_ref()
    }

    /// The glyph of a character, and its advance in em.
    pub(super) fn glyph(&self, character: char) -> Option<(u16, f32)> {
        let font = self.font();
        let id = font.charmap().map(character)?;
        let metrics = font.glyph_metrics(Size::new(1000.0), LocationRef::default());
        let advance = metrics.advance_width(id)? / 1000.0;
        Some((
            u16::try_from(id.to_u32()).ok().filter(|id| *id != 0)?,
            advance,
        ))
    }

    pub(super) fn heights(&self) -> Heights {
        let font = self.font();
        let (hhea, os2, post) = (font.hhea().ok(), font.os2().ok(), font.post().ok());
        let os2 = os2.as_ref();
        let size = |value: i16| f32::from(value).abs();
        let uses_typo =
            os2.filter(|it| it.fs_selection().contains(SelectionFlags::USE_TYPO_METRICS));
        let code_pages = os2.and_then(|it| it.ul_code_page_range_1());
        Heights::of(&VerticalTables {
            units_per_em: font.head().map_or(1000.0, |it| it.units_per_em().into()),
            hhea: hhea.map_or([0.0; 3], |it| {
                [it.ascender(), it.descender(), it.line_gap()].map(|value| size(value.to_i16()))
            }),
            win: os2.map(|it| [it.us_win_ascent(), it.us_win_descent()].map(f32::from)),
            typo: uses_typo.map(|it| {
                [
                    it.s_typo_ascender(),
                    it.s_typo_descender(),
                    it.s_typo_line_gap(),
                ]
                .map(size)
            }),
            is_east_asian: code_pages.is_some_and(|bits| bits & EAST_ASIAN_CODE_PAGES != 0),
            script_size: os2.map(|it| size(it.y_superscript_y_size())),
            underline: post.map(|it| {
                [it.underline_position(), it.underline_thickness()]
                    .map(|value| size(value.to_i16()))
            }),
            strike: os2.map(|it| size(it.y_strikeout_position())),
        })
    }
}
