//! Says in a few words how the formatting of a run or a paragraph was changed.

use docx::wml::revisions::is_beside_formatting;
use docx::wml::styles::{StyleKind, Styles};
use docx::xml::{Element, on_off};

/// The properties that are on or off.
const SWITCHES: [(&str, &str); 12] = [
    ("b", "Bold"),
    ("i", "Italic"),
    ("u", "Underline"),
    ("caps", "All caps"),
    ("smallCaps", "Small caps"),
    ("strike", "Strikethrough"),
    ("dstrike", "Double strikethrough"),
    ("vanish", "Hidden"),
    ("highlight", "Highlight"),
    ("keepNext", "Keep with next"),
    ("keepLines", "Keep lines together"),
    ("pageBreakBefore", "Page break before"),
];

/// Describes a change of formatting. `change` is the child of `properties` that holds the former
/// ones. The description is empty if only such things as the language differ.
pub fn describe(properties: &Element, change: &Element, styles: &Styles) -> String {
    let former = change.children().first();
    let former_children = former.map_or(&[][..], Element::children);
    let names = (properties.children().iter().chain(former_children)).map(Element::local);
    let mut words = Vec::new();
    for name in names.filter(|name| !is_beside_formatting(name)) {
        let (now, before) = (properties.w(name), former.and_then(|it| it.w(name)));
        if now.map(Element::source) != before.map(Element::source) {
            words.extend(word(name, properties, styles).filter(|it| !words.contains(it)));
        }
    }
    words.join(", ")
}

fn word(name: &str, properties: &Element, styles: &Styles) -> Option<String> {
    let value = properties.value_of(name);
    if let Some((_, word)) = SWITCHES.iter().find(|(own, _)| *own == name) {
        let is_on = match name {
            "u" | "highlight" => value.is_some_and(|it| it != "none"),
            _ => properties.w(name).is_some() && value.is_none_or(|it| on_off(&it)),
        };
        return Some(format!("{}{word}", if is_on { "" } else { "Not " }));
    }
    let style = |kind| {
        let name = styles
            .applied(kind, Some(properties))
            .and_then(|it| it.value_of("name"));
        format!("Style: {:.60}", name.as_deref().unwrap_or("default"))
    };
    let word = match (name, value.as_deref()) {
        ("pStyle", _) => return Some(style(StyleKind::Paragraph)),
        ("rStyle", _) => return Some(style(StyleKind::Character)),
        ("sz", _) if let Some(halves) = properties.number_of(name) => {
            return Some(format!("{} pt", halves as f32 / 2.0));
        }
        ("rFonts", _)
            if let Some(font) = properties.w(name).and_then(|it| it.w_attribute("ascii")) =>
        {
            return Some(format!("Font: {font:.60}"));
        }
        ("sz", _) => "Font size",
        ("rFonts", _) => "Font",
        ("color", _) => "Font color",
        ("vertAlign", _) => "Superscript/Subscript",
        ("jc", Some("center")) => "Centered",
        ("jc", Some("both")) => "Justified",
        ("jc", _) => "Alignment",
        ("ind", _) => "Indent",
        ("spacing", _) => "Spacing",
        ("numPr", _) => "Bullets and Numbering",
        ("tabs", _) => "Tab stops",
        ("shd", _) => "Shading",
        ("pBdr" | "bdr", _) => "Border",
        ("outlineLvl", _) => "Outline level",
        _ => return None,
    };
    Some(word.into())
}
