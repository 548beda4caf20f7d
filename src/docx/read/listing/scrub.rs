//! Lists what the operation `scrub` would remove.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{item, properties};
use crate::read::traces::{Hidden, Location, Trace, leftovers};
use crate::story::search::shorten;
use crate::wml::comments;
use crate::wml::revisions::Revision;
use crate::xml::Element;
use crate::{Document, Error};

/// The characters shown of a text or a value.
const SHOWN: usize = 200;
/// Properties that every file has and that tell nothing. The item for their part stands for them.
const STATISTICS: &str = "app_version characters characters_with_spaces doc_security \
    hyperlinks_changed lines links_up_to_date pages paragraphs scale_crop shared_doc words";

pub fn list(document: &Document) -> Result<Vec<(Trace, Value)>, Error> {
    let mut items = Vec::new();
    let mut add = |kind: Trace, mut fields: Value| {
        if let Some(fields) = fields.as_object_mut() {
            fields.shift_insert(0, "kind".into(), json!(kind));
        }
        items.push((kind, item(fields)));
    };
    let comments = comments::all(document)?;
    for fields in by_author(comments.iter().map(|comment| comment.element)) {
        add(Trace::Comments, fields);
    }
    let mut changes = Vec::new();
    for part in document.revisable_parts()? {
        let all = document.package.root(part)?.descendants();
        changes.extend(all.filter(|element| Revision::of(element).is_some()));
    }
    for fields in by_author(changes.into_iter()) {
        add(Trace::Changes, fields);
    }
    for (story, part) in document.story_parts()? {
        for (block, text) in Hidden::of(document, part)?.texts {
            let text = (!text.is_empty()).then(|| shorten(&text, SHOWN));
            let fields = json!({"block": block, "story": story, "text": text});
            add(Trace::HiddenText, fields);
        }
    }
    // A part that cannot be read lists no properties. `scrub` removes it all the same.
    for property in properties(document).unwrap_or_default() {
        if STATISTICS.split(' ').any(|name| property["name"] == name) {
            continue;
        }
        let text = shorten(property["value"].as_str().unwrap_or_default(), SHOWN);
        add(
            Trace::Properties,
            json!({"name": property["name"], "text": text}),
        );
    }
    for leftover in leftovers(document)? {
        match leftover.location {
            Location::Setting(setting) if setting.local() == "docVars" => {
                for variable in setting.children() {
                    let text = variable.w_attribute("val").map(|it| shorten(&it, SHOWN));
                    let fields = json!({"name": variable.w_attribute("name"), "text": text});
                    add(leftover.kind, fields);
                }
            }
            _ => add(
                leftover.kind,
                json!({"name": shorten(&leftover.name, SHOWN)}),
            ),
        }
    }
    Ok(items)
}

fn by_author<'a>(elements: impl Iterator<Item = &'a Element>) -> Vec<Value> {
    let mut counts = BTreeMap::<_, usize>::new();
    for element in elements {
        *counts.entry(element.w_attribute("author")).or_default() += 1;
    }
    let fields = |(author, count)| json!({"author": author, "count": count});
    counts.into_iter().map(fields).collect()
}
