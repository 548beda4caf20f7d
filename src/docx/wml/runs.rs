//! Between plain text and the content of a run (ECMA-376 17.3.3).

use std::borrow::Cow;

use super::fields::codes::instruction_text;
use super::symbols::{is_symbol, symbol};
use crate::xml::{Element, Ns, Xml, w};

/// The characters that Word stores as elements.
const SPECIAL: [char; 3] = ['\t', '\n', '\u{2011}'];

/// The text that an element of a run stands for, if new text can stand in for it.
/// `preserve_space` is whether the root of its part [preserves space](preserves_space).
pub fn text_of(element: &Element, preserve_space: bool) -> Option<Cow<'_, str>> {
    Some(match element.name() {
        (Ns::W, "t" | "delText") => characters(element, preserve_space),
        (Ns::W, "tab" | "ptab") => "\t".into(),
        (Ns::W, "noBreakHyphen") => "\u{2011}".into(),
        (Ns::W, "br" | "cr") if !is_page_break(element) => "\n".into(),
        _ if is_symbol(element) => symbol(element)?.to_string().into(),
        _ => return None,
    })
}

/// Whether it is a break that ends the page or the column.
pub fn is_page_break(element: &Element) -> bool {
    element.is(Ns::W, "br")
        && matches!(
            element.w_attribute("type").as_deref(),
            Some("page" | "column")
        )
}

pub fn preserves_space(element: &Element) -> bool {
    element.attribute(Ns::Xml, "space").as_deref() == Some("preserve")
}

/// Word drops the outer white space of text that does not preserve it, and never breaks a line
/// at a line end in the XML.
fn characters(element: &Element, preserve_space: bool) -> Cow<'_, str> {
    let mut text = element.text();
    if text.trim_ascii().len() < text.len() && !preserve_space && !preserves_space(element) {
        text = text.trim_ascii().to_owned().into();
    }
    match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
        Some(_) => text.replace(['\n', '\r'], " ").into(),
        None => text,
    }
}

/// A `w:t` that keeps its white space.
pub fn text(characters: &str) -> Xml {
    w("t")
        .attribute(Ns::Xml, "space", "preserve")
        .text(characters)
}

/// The children of a run that shows `shown`, with its tabs and line breaks as elements.
pub fn run_content(shown: &str) -> Vec<Xml> {
    let mut content = Vec::new();
    for segment in shown.split_inclusive(SPECIAL) {
        let plain = segment.trim_end_matches(SPECIAL);
        if !plain.is_empty() {
            content.push(text(plain));
        }
        content.extend(match &segment[plain.len()..] {
            "" => None,
            "\t" => Some(w("tab")),
            "\n" => Some(w("br")),
            _ => Some(w("noBreakHyphen")),
        });
    }
    content
}

/// An upper bound on the elements that `text` adds to those of a text without special characters.
pub fn extra_elements(text: &str) -> usize {
    2 * text.matches(SPECIAL).count()
}

pub fn field_mark(kind: &str) -> Xml {
    w("r").child(w("fldChar").set("fldCharType", kind))
}

/// The runs that come before a field's result.
pub fn field_start(code: &str) -> Vec<Xml> {
    let code = instruction_text(&format!(" {} ", code.trim()));
    vec![
        field_mark("begin"),
        w("r").child(code),
        field_mark("separate"),
    ]
}

pub fn field(code: &str, result: Vec<Xml>) -> Vec<Xml> {
    [field_start(code), result, vec![field_mark("end")]].concat()
}
