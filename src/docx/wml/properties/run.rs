//! The formatting of characters (ECMA-376 17.3.2).

use std::rc::Rc;

use super::border::{Border, THEMED_COLOR, shading};
use crate::wml::color::Rgb;
use crate::wml::theme::Theme;
use crate::wml::units::Points;
use crate::xml::{Element, Ns};

/// The properties that toggle between a paragraph style and a character style (ECMA-376 17.7.3).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toggle {
    Bold,
    BoldComplex,
    Italic,
    ItalicComplex,
    Caps,
    SmallCaps,
    Strike,
    Outline,
    Shadow,
    Emboss,
    Imprint,
    Hidden,
}

impl Toggle {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "b" => Self::Bold,
            "bCs" => Self::BoldComplex,
            "i" => Self::Italic,
            "iCs" => Self::ItalicComplex,
            "caps" => Self::Caps,
            "smallCaps" => Self::SmallCaps,
            "strike" => Self::Strike,
            "outline" => Self::Outline,
            "shadow" => Self::Shadow,
            "emboss" => Self::Emboss,
            "imprint" => Self::Imprint,
            "vanish" => Self::Hidden,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Toggles(u16);

impl Toggles {
    pub fn has(self, toggle: Toggle) -> bool {
        self.0 & (1 << toggle as u16) != 0
    }

    pub fn set(&mut self, toggle: Toggle, on: bool) {
        self.0 = self.0 & !(1 << toggle as u16) | u16::from(on) << toggle as u16;
    }

    /// Turns over each toggle that is on in `style`. One that is also on in `defaults` stays on.
    pub(crate) fn toggled_by(self, style: Self, defaults: Self) -> Self {
        Self((self.0 ^ style.0) | (style.0 & defaults.0))
    }
}

/// Which of a run's four fonts a character is set in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FontSlot {
    #[default]
    Ascii,
    HighAnsi,
    EastAsian,
    Complex,
}

impl FontSlot {
    pub const ALL: [Self; 4] = [Self::Ascii, Self::HighAnsi, Self::EastAsian, Self::Complex];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Script {
    #[default]
    Baseline,
    Superscript,
    Subscript,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnderlineStyle {
    Single,
    /// Under words, and not the spaces between them.
    Words,
    Double,
    Dotted,
    Dashed,
    DotDash,
    Wave,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Underline {
    pub style: UnderlineStyle,
    pub heavy: bool,
    pub color: Option<Rgb>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunProperties {
    /// The font of each [`FontSlot`].
    fonts: [Option<Rc<str>>; 4],
    /// The slot for the characters that several scripts share.
    pub hint: FontSlot,
    pub size: Points,
    pub complex_size: Points,
    pub toggles: Toggles,
    pub double_strike: bool,
    /// `None` is automatic.
    pub color: Option<Rgb>,
    pub highlight: Option<Rgb>,
    pub shading: Option<Rgb>,
    pub border: Border,
    pub underline: Option<Underline>,
    /// The sign that is set over or under each character for emphasis, and whether it goes under.
    pub emphasis: Option<(char, bool)>,
    pub script: Script,
    /// The height above the baseline.
    pub position: Points,
    /// The length that is added to the advance of each character.
    pub spacing: Points,
    /// The width of the characters, as a share of their own.
    pub scale: f32,
    /// The smallest size that is kerned. Zero is no kerning.
    kern_from: Points,
    pub ligatures: bool,
    /// An id, and the width that the neighbouring runs with that id are fitted to.
    pub fit: Option<(i64, Points)>,
    /// Whether the text is set small, in two lines within one.
    pub is_combined: bool,
    pub right_to_left: bool,
    pub complex: bool,
    pub language: Option<Rc<str>>,
    pub east_asian_language: Option<Rc<str>>,
}

impl Default for RunProperties {
    fn default() -> Self {
        Self {
            fonts: Default::default(),
            hint: FontSlot::Ascii,
            // ECMA-376 17.3.2.38 leaves it open; [MS-OI29500] says that Word takes ten points.
            size: 10.0,
            complex_size: 10.0,
            toggles: Toggles::default(),
            double_strike: false,
            color: None,
            highlight: None,
            shading: None,
            border: Border::default(),
            underline: None,
            emphasis: None,
            script: Script::Baseline,
            position: 0.0,
            spacing: 0.0,
            scale: 1.0,
            kern_from: 0.0,
            ligatures: false,
            fit: None,
            is_combined: false,
            right_to_left: false,
            complex: false,
            language: None,
            east_asian_language: None,
        }
    }
}

/// A length in half-points, which may instead be written with a unit.
fn half_points(element: &Element) -> Option<Points> {
    let points = match element.w_attribute("val")?.trim().parse::<f32>() {
        Ok(halves) => halves.trunc() / 2.0,
        Err(_) => element.w_points("val")?,
    };
    points.is_finite().then(|| points.clamp(-1638.0, 1638.0))
}

impl RunProperties {
    /// Whether text of this size is kerned (ECMA-376 17.3.2.19).
    pub fn kerns_at(&self, size: Points) -> bool {
        self.kern_from > 0.0 && size >= self.kern_from
    }

    /// Lays a `w:rPr` over these.
    pub fn apply(&mut self, layer: &Element, theme: &Theme) {
        for child in layer.children() {
            match child.name() {
                (Ns::W, name) => self.apply_one(name, child, theme),
                (Ns::W14, "ligatures") => {
                    let value = child.attribute(Ns::W14, "val").unwrap_or_default();
                    self.ligatures = value.starts_with("standard") || value == "all";
                }
                _ => {}
            }
        }
    }

    fn apply_one(&mut self, name: &str, element: &Element, theme: &Theme) {
        let value = || element.w_attribute("val").unwrap_or_default();
        let size = |old| half_points(element).map_or(old, |size: f32| size.max(1.0));
        match name {
            "rFonts" => self.apply_fonts(element, theme),
            "sz" => self.size = size(self.size),
            "szCs" => self.complex_size = size(self.complex_size),
            "dstrike" => self.double_strike = element.is_on(),
            "color" => self.color = Rgb::of(element, "val", THEMED_COLOR, theme),
            "highlight" => self.highlight = Rgb::highlight(&value()),
            "shd" => self.shading = shading(element, theme),
            "bdr" => self.border = Border::of(element, theme),
            "u" if !value().is_empty() => self.underline = underline(&value(), element, theme),
            "em" => {
                self.emphasis = match &*value() {
                    "dot" => Some(('•', false)),
                    "comma" => Some(('﹅', false)),
                    "circle" => Some(('◦', false)),
                    "underDot" => Some(('•', true)),
                    _ => None,
                }
            }
            "vertAlign" => {
                self.script = match &*value() {
                    "superscript" => Script::Superscript,
                    "subscript" => Script::Subscript,
                    _ => Script::Baseline,
                }
            }
            "position" => self.position = half_points(element).unwrap_or(0.0),
            "spacing" => self.spacing = element.w_points("val").unwrap_or(0.0),
            "w" => {
                let percent = value().trim_end_matches('%').parse::<u16>().ok();
                let percent = percent.filter(|percent| (1..=600).contains(percent));
                self.scale = f32::from(percent.unwrap_or(100)) / 100.0;
            }
            "kern" => self.kern_from = half_points(element).unwrap_or(0.0),
            "fitText" => {
                let width = element.w_points("val").filter(|width| *width > 0.0);
                self.fit = width.map(|width| (element.w_number("id").unwrap_or(0), width));
            }
            "eastAsianLayout" => self.is_combined = element.w_flag("combine") == Some(true),
            "rtl" => self.right_to_left = element.is_on(),
            "cs" => self.complex = element.is_on(),
            "lang" => {
                for (attribute, language) in [
                    ("val", &mut self.language),
                    ("eastAsia", &mut self.east_asian_language),
                ] {
                    if let Some(tag) = element.w_attribute(attribute) {
                        *language = Some(tag.as_ref().into());
                    }
                }
            }
            _ => {
                if let Some(toggle) = Toggle::named(name) {
                    self.toggles.set(toggle, element.is_on());
                }
            }
        }
    }

    /// Within one layer, a theme font supersedes a named one (ECMA-376 17.3.2.26).
    fn apply_fonts(&mut self, fonts: &Element, theme: &Theme) {
        let attributes = [
            ("ascii", "asciiTheme"),
            ("hAnsi", "hAnsiTheme"),
            ("eastAsia", "eastAsiaTheme"),
            ("cs", "cstheme"),
        ];
        for (family, (named, themed)) in self.fonts.iter_mut().zip(attributes) {
            let themed = fonts.w_attribute(themed).map(|name| theme.font(&name));
            let named = || fonts.w_attribute(named).filter(|name| !name.is_empty());
            match (themed, named()) {
                (Some(Some(name)), _) => *family = Some(name.into()),
                (_, Some(name)) => *family = Some(name.as_ref().into()),
                (Some(None), None) => *family = None,
                (None, None) => {}
            }
        }
        match fonts.w_attribute("hint").as_deref() {
            Some("eastAsia") => self.hint = FontSlot::EastAsian,
            Some("cs") => self.hint = FontSlot::Complex,
            Some(_) => self.hint = FontSlot::Ascii,
            None => {}
        }
    }

    pub fn has(&self, toggle: Toggle) -> bool {
        self.toggles.has(toggle)
    }

    /// The family of a slot. Word takes Times New Roman where no layer names one.
    pub fn font(&self, slot: FontSlot) -> &str {
        (self.fonts[slot as usize].as_deref()).unwrap_or("Times New Roman")
    }

    pub fn set_font(&mut self, family: &str) {
        self.fonts.fill(Some(family.into()));
    }

    /// The slot whose font a character is set in, by the table of ECMA-376 17.3.2.26.
    pub fn slot_of(&self, character: char) -> FontSlot {
        let is_hinted = self.hint == FontSlot::EastAsian;
        let is_chinese =
            || (self.east_asian_language.as_ref()).is_some_and(|it| it.starts_with("zh"));
        let shared = |east_asian| {
            if east_asian {
                FontSlot::EastAsian
            } else {
                FontSlot::HighAnsi
            }
        };
        match u32::from(character) {
            _ if self.complex || self.right_to_left => FontSlot::Complex,
            0..=0x7F | 0x590..=0x7BF | 0xFB1D..=0xFDFF | 0xFE70..=0xFEFE => FontSlot::Ascii,
            0xA1 | 0xA4 | 0xA7 | 0xA8 | 0xAA | 0xAD | 0xAF..=0xB4 | 0xB6..=0xBA => {
                shared(is_hinted)
            }
            0xBC..=0xBF | 0xD7 | 0xF7 => shared(is_hinted),
            0xE0 | 0xE1 | 0xE8..=0xEA | 0xEC | 0xED | 0xF2 | 0xF3 | 0xF9 | 0xFA | 0xFC => {
                shared(is_hinted && is_chinese())
            }
            0x100..=0x2AF | 0x1E00..=0x1EFF => shared(is_hinted && is_chinese()),
            0x2B0..=0x3CF | 0x400..=0x4FF | 0x2000..=0x27BF => shared(is_hinted),
            0xE000..=0xF8FF | 0xFB00..=0xFB1C => shared(is_hinted),
            0x1100..=0x11FF | 0x2E80..=0xA4CF | 0xAC00..=0xD7AF | 0xF900..=0xFAFF => shared(true),
            0xFE30..=0xFE6F | 0xFF00..=0xFFEF | 0x10000.. => shared(true),
            _ => FontSlot::HighAnsi,
        }
    }
}

fn underline(name: &str, element: &Element, theme: &Theme) -> Option<Underline> {
    let style = match name.trim_end_matches("Heavy") {
        "none" => return None,
        "words" => UnderlineStyle::Words,
        "double" => UnderlineStyle::Double,
        "dotted" => UnderlineStyle::Dotted,
        "dash" | "dashed" | "dashLong" => UnderlineStyle::Dashed,
        "dotDash" | "dotDotDash" | "dashDot" | "dashDotDot" => UnderlineStyle::DotDash,
        "wave" | "wavy" | "wavyDouble" => UnderlineStyle::Wave,
        _ => UnderlineStyle::Single,
    };
    Some(Underline {
        style,
        heavy: name == "thick" || name.ends_with("Heavy"),
        color: Rgb::of(element, "color", THEMED_COLOR, theme),
    })
}
