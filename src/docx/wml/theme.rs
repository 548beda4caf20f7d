//! The theme's fonts and colours, to which formatting refers by name.

use super::color::Rgb;
use crate::xml::{Element, Ns};

#[derive(Clone, Copy, Default)]
pub struct Theme<'a> {
    elements: Option<&'a Element>,
    settings: Option<&'a Element>,
    overrides: Option<&'a Element>,
}

impl<'a> Theme<'a> {
    /// Takes the roots of the theme and of the settings.
    pub fn new(root: Option<&'a Element>, settings: Option<&'a Element>) -> Self {
        let elements = root.and_then(|root| root.child(Ns::Drawing, "themeElements"));
        Self {
            elements,
            settings,
            overrides: None,
        }
    }

    /// This theme with the schemes of a chart's `a:themeOverride` in place of its own.
    pub fn overridden(self, overrides: Option<&'a Element>) -> Self {
        Self { overrides, ..self }
    }

    /// A scheme of the theme, such as `fmtScheme`.
    pub fn scheme(&self, name: &str) -> Option<&'a Element> {
        let mut layers = self.overrides.into_iter().chain(self.elements);
        layers.find_map(|layer| layer.child(Ns::Drawing, name))
    }

    /// A colour by its name in WordprocessingML or DrawingML. The settings say which of the
    /// theme's colours are text and background (ECMA-376 17.15.1.20).
    pub fn color(&self, name: &str) -> Option<Rgb> {
        let (role, usual) = match name {
            "text1" | "tx1" => ("t1", "dark1"),
            "text2" | "tx2" => ("t2", "dark2"),
            "background1" | "bg1" => ("bg1", "light1"),
            "background2" | "bg2" => ("bg2", "light2"),
            _ => ("", name),
        };
        let mapping = self.settings.and_then(|it| it.w("clrSchemeMapping"));
        let mapped = mapping.and_then(|mapping| mapping.w_attribute(role));
        let slot = match mapped.as_deref().unwrap_or(usual) {
            "dark1" => "dk1",
            "dark2" => "dk2",
            "light1" => "lt1",
            "light2" => "lt2",
            "hyperlink" => "hlink",
            "followedHyperlink" => "folHlink",
            other => other,
        };
        let slot = self.scheme("clrScheme")?.child(Ns::Drawing, slot)?;
        let color = slot.children().first()?;
        let value = |name| Rgb::parse(&color.attribute(Ns::None, name)?);
        value("lastClr").or_else(|| value("val"))
    }

    /// The family behind a name such as `minorHAnsi`. For East Asian and complex scripts, the
    /// settings' `themeFontLang` picks among the theme's fonts (ECMA-376 17.15.1.88).
    pub fn font(&self, name: &str) -> Option<String> {
        let (group, slot) = name.split_at_checked(5)?;
        let fonts = (self.scheme("fontScheme")?).child(Ns::Drawing, &format!("{group}Font"))?;
        let (general, language) = match slot {
            "EastAsia" => ("ea", "eastAsia"),
            "Bidi" => ("cs", "bidi"),
            _ => ("latin", "val"),
        };
        let typeface = |font: &Element| {
            let family = font.attribute(Ns::None, "typeface")?;
            (!family.is_empty()).then(|| family.into_owned())
        };
        let for_language = || {
            let tag = self.settings?.w("themeFontLang")?.w_attribute(language)?;
            let script = script_of(&tag)?;
            let mut all = fonts.children_named(Ns::Drawing, "font");
            typeface(all.find(|it| it.attribute(Ns::None, "script").as_deref() == Some(script))?)
        };
        let named = || typeface(fonts.child(Ns::Drawing, general)?);
        match general {
            "latin" => named(),
            _ => for_language().or_else(named),
        }
    }
}

/// The ISO 15924 code under which a theme lists the font for a language.
pub fn script_of(language: &str) -> Option<&'static str> {
    let language = language.to_ascii_lowercase();
    Some(match language.split('-').next()? {
        "zh" if ["tw", "hk", "mo", "hant"]
            .iter()
            .any(|it| language.ends_with(it)) =>
        {
            "Hant"
        }
        "zh" => "Hans",
        "ja" => "Jpan",
        "ko" => "Hang",
        "ar" | "fa" | "ur" | "ps" => "Arab",
        "he" | "yi" => "Hebr",
        "th" => "Thai",
        "hi" | "mr" | "ne" | "sa" => "Deva",
        "bn" | "as" => "Beng",
        "gu" => "Gujr",
        "pa" => "Guru",
        "ta" => "Taml",
        "te" => "Telu",
        "kn" => "Knda",
        "ml" => "Mlym",
        "km" => "Khmr",
        "lo" => "Laoo",
        _ => return None,
    })
}
