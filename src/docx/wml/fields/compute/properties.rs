//! Dates, and the fields that show a property of the document: `DOCPROPERTY` and its kin.

use std::borrow::Cow;
use std::collections::HashMap;

use jiff::civil::DateTime;

use super::Evaluator;
use crate::Document;
use crate::wml::fields::Instruction;
use crate::wml::fields::date::{self, Language};
use crate::xml::{Element, Ns, normalize_line_ends, on_off};

/// A property's own field, its name for `DOCPROPERTY`, and the element that stores it.
#[rustfmt::skip]
const BUILT_IN: [(&str, &str, &str); 14] = [
    ("TITLE", "title", "title"), ("SUBJECT", "subject", "subject"), ("AUTHOR", "author", "creator"),
    ("KEYWORDS", "keywords", "keywords"), ("COMMENTS", "comments", "description"),
    ("LASTSAVEDBY", "lastsavedby", "lastModifiedBy"), ("REVNUM", "revisionnumber", "revision"),
    ("CREATEDATE", "createtime", "created"), ("SAVEDATE", "lastsavedtime", "modified"),
    ("PRINTDATE", "lastprinted", "lastPrinted"), ("DOCPROPERTY", "category", "category"),
    ("DOCPROPERTY", "company", "Company"), ("DOCPROPERTY", "manager", "Manager"),
    ("DOCPROPERTY", "hyperlinkbase", "HyperlinkBase"),
];

enum Value {
    Text(String),
    Date(DateTime),
}

/// A document's properties, by the name that `DOCPROPERTY` uses for each, in lower case.
#[derive(Default)]
pub struct Properties(HashMap<String, Value>);

impl Properties {
    fn of(document: &Document) -> Self {
        let mut properties = Self::default();
        let package = &document.package;
        let parts = package.property_parts().unwrap_or_default().into_iter();
        // A damaged part has no properties.
        for root in parts.filter_map(|part| package.parse_aside(part).ok()) {
            for element in root.children() {
                let built_in = BUILT_IN
                    .iter()
                    .find(|(.., stored)| *stored == element.local());
                let custom = element
                    .attribute(Ns::None, "name")
                    .zip(element.children().first());
                let (name, holder) = match (built_in, custom) {
                    (Some((_, name, _)), _) => ((*name).to_owned(), element),
                    (_, Some((name, holder))) => (name.to_lowercase(), holder),
                    _ => continue,
                };
                properties.0.insert(name, value_of(holder));
            }
        }
        properties
    }
}

fn value_of(holder: &Element) -> Value {
    let text = holder.text();
    let date = || text.trim().trim_end_matches('Z').parse().ok();
    match holder.local() {
        "created" | "modified" | "lastPrinted" | "filetime" => {
            date().map_or(Value::Text(String::new()), Value::Date)
        }
        "bool" => Value::Text(if on_off(&text) { "Y" } else { "N" }.to_owned()),
        _ => Value::Text(normalize_line_ends(&text)),
    }
}

impl Instruction {
    pub fn is_property(&self) -> bool {
        self.name == "DOCVARIABLE" || BUILT_IN.iter().any(|(field, ..)| *field == self.name)
    }
}

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn property(&self, index: usize, instruction: &Instruction) -> Option<String> {
        let name = match (&*instruction.name, instruction.argument()) {
            ("DOCVARIABLE", name) => return self.variable(name?),
            ("DOCPROPERTY", name) => name?.to_lowercase(),
            // With an argument, Word sets the property to it.
            (_, Some(text)) => return Some(text.to_owned()),
            (own, None) => BUILT_IN
                .iter()
                .find(|(field, ..)| *field == own)?
                .1
                .to_owned(),
        };
        let properties = self
            .properties
            .get_or_init(|| Properties::of(self.survey.document));
        match properties.0.get(&name) {
            Some(Value::Text(text)) => Some(text.clone()),
            Some(Value::Date(date)) => Some(self.write_date(index, instruction, *date)),
            None if properties.0.is_empty() => None,
            None => {
                let is_text =
                    |(field, own, _): &(&str, &str, &str)| *own == name && !field.ends_with("DATE");
                BUILT_IN.iter().any(is_text).then(String::new)
            }
        }
    }

    fn variable(&self, name: &str) -> Option<String> {
        let mut variables = self.survey.settings.get("docVars")?.children().iter();
        let is_named = |own: Cow<str>| own.eq_ignore_ascii_case(name);
        let variable =
            variables.find(|variable| variable.w_attribute("name").is_some_and(is_named));
        Some(variable?.w_attribute("val")?.replace(char::is_control, " "))
    }

    pub(super) fn write_date(
        &self,
        index: usize,
        instruction: &Instruction,
        date: DateTime,
    ) -> String {
        let tag = self.language_tag(index);
        let (day, time) = date::usual_pictures(&tag);
        let picture = match (instruction.value('@'), &*instruction.name) {
            (Some(picture), _) => picture,
            (None, "DATE" | "DOCPROPERTY") => day,
            (None, "TIME") => time,
            (None, _) => &format!("{day} {}", time.replace("mm", "mm:ss")),
        };
        date::format(date, picture, Language::named(&tag).unwrap_or_default())
    }

    /// The language of a field's text, such as `de-AT`.
    pub(super) fn language_tag(&self, index: usize) -> Cow<'a, str> {
        let (survey, field) = (self.survey, &self.survey.fields[index]);
        let own = survey
            .styles
            .of_run(field.format, "lang")
            .and_then(|lang| lang.w_attribute("val"));
        let styled = || {
            let mut styles = survey
                .styles
                .chain(survey.paragraphs[field.paragraph].properties, "pStyle");
            styles.find_map(|style| style.w("rPr")?.value_of("lang"))
        };
        let default = || {
            let root = survey.document.related_root("styles").ok()??;
            root.w("docDefaults")?
                .w("rPrDefault")?
                .w("rPr")?
                .value_of("lang")
        };
        own.or_else(styled)
            .or_else(default)
            .unwrap_or("en-US".into())
    }
}
