//! Lists what a document says about itself: its styles, sections and properties.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::item;
use crate::read::{Reader, text};
use crate::story::paragraphs;
use crate::story::search::shorten;
use crate::wml::protection::Protection;
use crate::wml::sections::{self, HeadersAndFooters, PageKind, Section};
use crate::wml::settings::Settings;
use crate::wml::units::Twips;
use crate::wml::watermarks;
use crate::xml::Ns;
use crate::{Document, Error, Story, View};

/// The characters shown of a header or footer.
const HEADER_TEXT: usize = 300;

/// A length in twentieths of a point, as an edit takes it.
pub fn points(twips: i64) -> String {
    format!("{}pt", twips as f64 / 20.0)
}

pub fn styles(document: &Document) -> Result<Vec<Value>, Error> {
    let mut uses = HashMap::new();
    for (_, part) in document.story_parts()? {
        for element in document.package.root(part)?.descendants() {
            if matches!(element.name(), (Ns::W, "pStyle" | "rStyle" | "tblStyle")) {
                *uses.entry(element.w_attribute("val")).or_insert(0) += 1;
            }
        }
    }
    let mut reader = Reader::new(document, View::Final)?;
    let mut items = Vec::new();
    for style in reader.styles.all() {
        let id = style.w_attribute("styleId");
        let characters = style.w("rPr").unwrap_or(style);
        let fields = json!({
            "name": style.value_of("name").or(id.clone()),
            "type": style.w_attribute("type").unwrap_or("paragraph".into()),
            "based_on": reader.styles.name(Some(style), "basedOn"),
            "default": style.w_flag("default"),
            "uses": uses.get(&id),
            "font": characters.w("rFonts").and_then(|it| it.w_attribute("ascii")),
            "size": characters.number_of("sz").map(|halves| halves as f64 / 2.0),
            "bold": characters.switch("b"),
            "italic": characters.switch("i"),
            "color": characters.value_of("color"),
        });
        reader.keep(fields, &mut items)?;
    }
    Ok(items)
}

pub fn sections(document: &Document, view: View) -> Result<Vec<Value>, Error> {
    let (package, main) = (&document.package, &document.main);
    let mut reader = Reader::new(document, view)?;
    let (body, others): (Vec<_>, _) =
        (document.units()?.into_iter()).partition(|it| it.story == Story::Body);
    let mut by_part = HashMap::new();
    for flow in document.flows_of(&others, view)? {
        let first = paragraphs(std::slice::from_ref(&flow))
            .first()
            .and_then(|it| it.0.id());
        let text = shorten(text::write(&mut reader, &flow.blocks)?.trim(), HEADER_TEXT);
        let mut runs = watermarks::runs(package.root(flow.part)?).into_iter();
        let watermark = runs.next().map(watermarks::describe);
        let fields = json!({"block": first, "text": text, "watermark": watermark});
        by_part.insert(flow.part, item(fields));
    }
    let relations = package.relations(main)?;
    let content = |id: &str| by_part.get(package.target(main, relations.get(id)?)?);
    let settings = Settings {
        root: document.related_root("settings")?,
    };

    let mut in_force = HeadersAndFooters::default();
    let (mut items, mut first) = (Vec::new(), None);
    for unit in body {
        first = first.or_else(|| unit.outer_id());
        for (_, element) in sections::within(unit.element) {
            let section = Section(Some(element));
            in_force.enter(section);
            let mut fields = page(section, items.len() + 1);
            fields["block"] = json!(first.take());
            for (which, kind) in HeadersAndFooters::places() {
                let name = match kind {
                    PageKind::Default => which.name().to_owned(),
                    _ => format!("{}_{}", kind.name(), which.name()),
                };
                let shown = in_force
                    .get(which, kind)
                    .filter(|_| section.has_pages(kind, settings));
                fields[name] = json!(shown.and_then(content));
            }
            reader.keep(fields, &mut items)?;
        }
    }
    Ok(items)
}

/// The page of a section, with Word's defaults for what the section does not say.
fn page(section: Section, number: usize) -> Value {
    let length = |length| points(Twips::of(length).0);
    let ((width, height), margins) = (section.paper(), section.margins());
    let orientation = section.get("pgSz").and_then(|it| it.w_attribute("orient"));
    json!({
        "number": number,
        "block": null,
        "width": length(width),
        "height": length(height),
        "orientation": orientation.unwrap_or("portrait".into()),
        "margins": {
            "top": length(margins.top),
            "right": length(margins.right),
            "bottom": length(margins.bottom),
            "left": length(margins.left),
        },
        "columns": section.columns(section.text_width()).len(),
    })
}

pub fn properties(document: &Document) -> Result<Vec<Value>, Error> {
    let package = &document.package;
    let mut items = Vec::new();
    for part in package.property_parts()? {
        let root = package.parse_aside(part).map_err(|error| error.at(part))?;
        for property in root.children() {
            let custom = property.attribute(Ns::None, "name");
            let holder = property.children().first().filter(|_| custom.is_some());
            let holder = holder.unwrap_or(property);
            let name = match property.local() {
                "creator" => "author".to_owned(),
                name => snake_case(name),
            };
            if holder.children().is_empty() && !holder.text().trim().is_empty() {
                let (value, is_custom) = (holder.text(), custom.is_some());
                let name = custom.unwrap_or(name.into());
                items.push(item(
                    json!({"name": name, "value": value, "custom": is_custom}),
                ));
            }
        }
    }
    Ok(items)
}

/// An item for the editing restriction, if one is enforced.
pub fn protection(document: &Document) -> Vec<Value> {
    let root = document.related_root("settings").unwrap_or_default();
    let enforced = Protection::enforced(Settings { root });
    Vec::from_iter(enforced.map(|it| json!({"name": "protection_allows", "value": it.allowed()})))
}

fn snake_case(name: &str) -> String {
    let mut out = String::new();
    for character in name.chars() {
        out.extend((character.is_ascii_uppercase() && !out.is_empty()).then_some('_'));
        out.push(character.to_ascii_lowercase());
    }
    out
}
