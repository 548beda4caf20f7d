//! Tells an SVG file, and how large it is (SVG 2, 8.12).

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::wml::units::twips_in;

/// The size in pixels that a browser gives a picture that says nothing of its own.
const DEFAULT_SIZE: (f64, f64) = (300.0, 150.0);

/// The size in twentieths of a point, or `None` if the file is no SVG.
pub fn size(bytes: &[u8]) -> Option<(i64, i64)> {
    let mut reader = Reader::from_str(str::from_utf8(bytes).ok()?);
    let root = loop {
        match reader.read_event().ok()? {
            Event::Start(root) | Event::Empty(root) => break root,
            Event::Text(text) if !text.trim_ascii().is_empty() => return None,
            Event::Eof => return None,
            _ => {}
        }
    };
    if root.name().0.rsplit(':').next() != Some("svg") {
        return None;
    }
    let pixel = twips_in("px")?;
    let (across, down) = view_box(&root).unwrap_or(DEFAULT_SIZE);
    let (width, height) = match (length(&root, "width"), length(&root, "height")) {
        (Some(width), Some(height)) => (width, height),
        (Some(width), None) => (width, width * down / across),
        (None, Some(height)) => (height * across / down, height),
        (None, None) => (across * pixel, down * pixel),
    };
    let twips = |length: f64| length.round().clamp(1.0, i32::MAX.into()) as i64;
    Some((twips(width), twips(height)))
}

fn attribute(root: &BytesStart, name: &str) -> Option<String> {
    let found = root.attributes().flatten().find(|own| own.key.0 == name)?;
    Some(found.value.trim().to_owned())
}

fn positive(number: &str) -> Option<f64> {
    (number.parse().ok()).filter(|number: &f64| number.is_finite() && *number > 0.0)
}

/// A percentage says nothing here, since there is nothing around the picture.
fn length(root: &BytesStart, name: &str) -> Option<f64> {
    let text = attribute(root, name)?;
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = Some(&text[number.len()..]).filter(|unit| !unit.is_empty());
    Some(positive(number)? * twips_in(unit.unwrap_or("px"))?)
}

fn view_box(root: &BytesStart) -> Option<(f64, f64)> {
    let text = attribute(root, "viewBox")?.replace(',', " ");
    let mut sides = text.split_whitespace().skip(2).map(positive);
    Some((sides.next()??, sides.next()??))
}
