//! What content owes to its document's theme and defaults, and has to say itself in another.

use std::collections::BTreeMap;

use crate::wml::styles::Styles;
use crate::wml::theme::Theme;
use crate::xml::{Element, Ns, Xml};
use crate::{Document, Error};

/// An attribute of a property of a run or a paragraph.
#[derive(Clone, Copy)]
struct Setting {
    owner: &'static str,
    property: &'static str,
    attribute: &'static str,
}

/// What documents set as their defaults, each with Word's value where they do not (ECMA-376 17.3).
const DEFAULTS: [(&str, &str, &str, &str); 16] = [
    ("rPr", "rFonts", "ascii", "Times New Roman"),
    ("rPr", "rFonts", "hAnsi", "Times New Roman"),
    ("rPr", "rFonts", "eastAsia", "Times New Roman"),
    ("rPr", "rFonts", "cs", "Times New Roman"),
    ("rPr", "color", "val", "auto"),
    ("rPr", "kern", "val", "0"),
    ("rPr", "sz", "val", "20"),
    ("rPr", "szCs", "val", "20"),
    ("rPr", "lang", "val", "en-US"),
    ("pPr", "spacing", "before", "0"),
    ("pPr", "spacing", "after", "0"),
    ("pPr", "spacing", "line", "240"),
    ("pPr", "spacing", "lineRule", "auto"),
    ("pPr", "ind", "left", "0"),
    ("pPr", "ind", "firstLine", "0"),
    ("pPr", "jc", "val", "left"),
];

/// The attributes that name a font, and those that take it from the theme instead.
const FONT_SLOTS: [(&str, &str); 4] = [
    ("ascii", "asciiTheme"),
    ("hAnsi", "hAnsiTheme"),
    ("eastAsia", "eastAsiaTheme"),
    ("cs", "cstheme"),
];

/// The attributes that take a colour from the theme. Word also stores the colour that they give.
const THEME_COLORS: [[&str; 3]; 2] = [
    ["themeColor", "themeTint", "themeShade"],
    ["themeFill", "themeFillTint", "themeFillShade"],
];

/// Values by the path of their attribute.
type Flat = BTreeMap<String, String>;

pub struct Look<'s> {
    theme: Theme<'s>,
    /// The roots of our theme and settings.
    ours: [Option<Element>; 2],
    their_defaults: Flat,
    our_defaults: Flat,
    /// The source's defaults, where ours are different.
    differences: Vec<(Setting, String)>,
}

impl Setting {
    fn key(self) -> String {
        format!("/{}/{}@{}", self.owner, self.property, self.attribute)
    }

    fn is_in(self, property: Option<&Xml>) -> bool {
        let slot = FONT_SLOTS.iter().find(|slot| slot.0 == self.attribute);
        let mut names = [self.attribute].into_iter().chain(slot.map(|slot| slot.1));
        names.any(|name| property.is_some_and(|property| property.get(name).is_some()))
    }

    /// Gives this setting a value in a style, paragraph or run that has none.
    fn fill(self, holder: &mut Xml, value: &str) {
        let property = holder.ensure(self.owner).ensure(self.property);
        if !self.is_in(Some(property)) {
            property.assign(self.attribute, value);
        }
    }

    /// The property in the first of the styles that sets it.
    fn find(self, chain: &[&Element]) -> Option<Xml> {
        let properties = (chain.iter()).filter_map(|style| style.w(self.owner)?.w(self.property));
        properties.map(Xml::from).find(|it| self.is_in(Some(it)))
    }
}

fn settings() -> impl Iterator<Item = (Setting, &'static str)> {
    DEFAULTS
        .into_iter()
        .map(|(owner, property, attribute, value)| {
            let setting = Setting {
                owner,
                property,
                attribute,
            };
            (setting, value)
        })
}

/// Lays the values in `element` over `flat`, with the theme's fonts by their names.
fn flatten(element: &Element, path: &str, theme: &Theme, flat: &mut Flat) {
    let kind = element
        .w_attribute("type")
        .filter(|_| element.is(Ns::W, "tblStylePr"));
    let path = format!("{path}/{}{}", element.local(), kind.unwrap_or_default());
    if element.children().is_empty() && element.attributes().next().is_none() {
        flat.insert(format!("{path}@val"), "1".into());
    }
    for (_, name, value) in element.attributes() {
        // Each document has its own ids for its lists.
        if !name.contains("heme") && !element.is(Ns::W, "numId") {
            flat.insert(format!("{path}@{name}"), value.into_owned());
        }
    }
    for (slot, themed) in FONT_SLOTS {
        if let Some(name) = element.w_attribute(themed) {
            flat.insert(
                format!("{path}@{slot}"),
                theme.font(&name).unwrap_or_default(),
            );
        }
    }
    for child in element.children() {
        flatten(child, &path, theme, flat);
    }
}

fn defaults(document: &Document, theme: &Theme) -> Result<Flat, Error> {
    let root = document.related_root("styles")?;
    let given = root.and_then(|root| root.w("docDefaults"));
    let mut flat = Flat::new();
    for holder in given.into_iter().flat_map(Element::children) {
        for properties in holder.children() {
            flatten(properties, "", theme, &mut flat);
        }
    }
    let values = settings().map(|(setting, implied)| {
        let value = flat.remove(&setting.key());
        (setting.key(), value.unwrap_or_else(|| implied.into()))
    });
    Ok(values.collect())
}

/// Word ignores a theme or settings that it cannot read.
fn roots(document: &Document) -> [Option<&Element>; 2] {
    ["theme", "settings"].map(|kind| document.related_root(kind).unwrap_or_default())
}

impl<'s> Look<'s> {
    pub fn new(source: &'s Document, ours: &Document) -> Result<Self, Error> {
        let ([theme, settings_root], own) = (roots(source), roots(ours));
        let theme = Theme::new(theme, settings_root);
        let their_defaults = defaults(source, &theme)?;
        let our_defaults = defaults(ours, &Theme::new(own[0], own[1]))?;
        let differences = settings().filter_map(|(setting, _)| {
            let value = &their_defaults[&setting.key()];
            let differs = !value.is_empty() && *value != our_defaults[&setting.key()];
            differs.then(|| (setting, value.clone()))
        });
        Ok(Self {
            theme,
            ours: own.map(Option::<&Element>::cloned),
            differences: differences.collect(),
            their_defaults,
            our_defaults,
        })
    }

    fn our_theme(&self) -> Theme<'_> {
        Theme::new(self.ours[0].as_ref(), self.ours[1].as_ref())
    }

    pub fn has_same_defaults(&self) -> bool {
        self.differences.is_empty()
    }

    /// Whether one of their styles and one of ours give the same look.
    pub fn is_same(&self, theirs: (&Styles, &Element), ours: (&Styles, &Element)) -> bool {
        let effect = |(styles, style): (&Styles, &Element), defaults: &Flat, theme: &Theme| {
            let is_paragraph = style.w_attribute("type").is_none_or(|it| it == "paragraph");
            let mut flat = if is_paragraph {
                defaults.clone()
            } else {
                Flat::new()
            };
            let chain = Vec::from_iter(styles.ancestry(Some(style)));
            let layers = chain.into_iter().rev().flat_map(Element::children);
            for properties in layers.filter(|child| child.local().ends_with("Pr")) {
                flatten(properties, "", theme, &mut flat);
            }
            flat
        };
        let own = effect(ours, &self.our_defaults, &self.our_theme());
        // A font that their theme leaves open may be any.
        let mut other = effect(theirs, &self.their_defaults, &self.theme);
        for (key, value) in other.iter_mut().filter(|(_, value)| value.is_empty()) {
            *value = own.get(key).cloned().unwrap_or_default();
        }
        other == own
    }

    /// Gives a style that is based on no other what it had from the defaults.
    pub fn add_defaults(&self, style: &mut Xml) {
        for (setting, value) in &self.differences {
            setting.fill(style, value);
        }
    }

    /// A table's style outranks the defaults, but not the style that now holds them
    /// (ECMA-376 17.7.2). So a paragraph in the table has to repeat what that style says.
    pub fn keep_table_style(&self, paragraph: &mut Xml, styles: &[&Element], table: &[&Element]) {
        for (setting, _) in &self.differences {
            let given = setting
                .find(table)
                .filter(|_| setting.find(styles).is_none());
            let Some(value) = given.as_ref().and_then(|it| it.get(setting.attribute)) else {
                continue;
            };
            let holder = if setting.owner == "pPr" { "p" } else { "r" };
            paragraph.walk(&mut |node| {
                if node.is(holder) {
                    setting.fill(node, &value);
                }
                !node.is(holder)
            });
        }
    }

    /// Names the font or the colour that a property has from their theme, if ours has another.
    pub fn fix_theme(&self, property: &mut Xml) {
        if property.name().0 != Ns::W {
            return;
        }
        let ours = self.our_theme();
        for (slot, themed) in FONT_SLOTS {
            if let Some(name) = property.get(themed)
                && let Some(font) = self.theme.font(&name)
                && ours.font(&name).as_ref() != Some(&font)
            {
                property.unset(&[themed]).assign(slot, font);
            }
        }
        for names in THEME_COLORS {
            let name = property.get(names[0]);
            if name.is_some_and(|name| self.theme.color(&name) != ours.color(&name)) {
                property.unset(&names);
            }
        }
    }
}
