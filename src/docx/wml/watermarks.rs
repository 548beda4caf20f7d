//! Watermarks. No specification has them: in the files that Word saves, one is a shape in each
//! header, which Word knows again by the start of its name.

use std::borrow::Cow;

use crate::xml::{Element, Ns};

pub const TEXT_NAME: &str = "PowerPlusWaterMarkObject";
const PICTURE_NAME: &str = "WordPictureWatermark";

pub fn is_watermark(element: &Element) -> bool {
    let name = match element.name() {
        (Ns::Vml, "shape") => element.attribute(Ns::None, "id"),
        (Ns::WordDrawing, "docPr") => element.attribute(Ns::None, "name"),
        _ => None,
    };
    name.is_some_and(|name| name.starts_with(TEXT_NAME) || name.starts_with(PICTURE_NAME))
}

/// Whether this child of a run is a watermark.
pub fn is_drawn_by(content: &Element) -> bool {
    content.descendants().any(is_watermark)
}

/// The runs of a header that hold one.
pub fn runs(header: &Element) -> Vec<&Element> {
    let mut found = Vec::new();
    for child in header.children() {
        if child.is(Ns::W, "r") {
            found.extend(is_drawn_by(child).then_some(child))
        } else {
            found.extend(runs(child))
        }
    }
    found
}

/// The words of the watermark in or below `element`, if it is not a picture.
pub fn text(element: &Element) -> Option<Cow<'_, str>> {
    let mut paths = (element.descendants()).filter(|inner| inner.is(Ns::Vml, "textpath"));
    paths.find_map(|path| path.attribute(Ns::None, "string"))
}

pub fn describe(run: &Element) -> Cow<'_, str> {
    text(run).unwrap_or("(picture)".into())
}
