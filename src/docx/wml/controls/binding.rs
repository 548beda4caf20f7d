//! Data binding (ECMA-376 17.5.2.6). On opening a file, Word fills each bound control from a node
//! of custom XML or of the document's properties, whatever text the control has stored.

use std::borrow::Cow;
use std::cell::OnceCell;

use jiff::civil::DateTime;

use super::fill::State;
use super::{Control, ControlKind, plain_text, xpath};
use crate::Document;
use crate::wml::fields::date;
use crate::xml::{Element, Ns, normalize_line_ends, on_off};

/// The fixed ids of the core and the extended properties, by how their relationships end.
const PROPERTY_STORES: [(&str, &str); 3] = [
    ("/core-properties", "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}"),
    ("/extended-properties", EXTENDED_STORE),
    ("/extendedProperties", EXTENDED_STORE),
];
const EXTENDED_STORE: &str = "{6668398D-A668-4E3E-A5EB-62B293D839F1}";
/// Five non-breaking spaces, for a control that names no placeholder (ECMA-376 17.5.2.25).
const DEFAULT_PLACEHOLDER: &str = "\u{A0}\u{A0}\u{A0}\u{A0}\u{A0}";

/// A control's `w:dataBinding`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Binding {
    store: String,
    xpath: String,
    prefixes: String,
}

/// The element or attribute that a binding leads to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Datum {
    pub part: String,
    /// The path to the element from the top of its part.
    pub path: Vec<usize>,
    pub attribute: Option<String>,
    pub value: String,
    /// Whether it is one of the document's properties, and not custom XML.
    pub is_property: bool,
}

/// What Word shows in place of what a control has stored.
pub struct Shown {
    pub text: String,
    pub state: State,
}

struct Store<'a> {
    id: String,
    part: &'a str,
    is_property: bool,
}

/// All that a document's controls can be bound to. Nothing is read until one is.
pub struct Data<'a> {
    document: &'a Document,
    stores: OnceCell<Vec<Store<'a>>>,
}

impl<'a> Control<'a> {
    fn binding_element(self) -> Option<&'a Element> {
        let mut properties = self.properties().iter();
        properties.find(|property| matches!(property.name(), (Ns::W | Ns::W15, "dataBinding")))
    }

    pub fn binding(self) -> Option<Binding> {
        let element = self.binding_element()?;
        let value = |name| element.w_attribute(name).unwrap_or_default().into_owned();
        Some(Binding {
            store: value("storeItemID"),
            xpath: value("xpath"),
            prefixes: value("prefixMappings"),
        })
    }

    /// Whether it is bound to a value that is text. A picture, or rich text that is bound as
    /// Word 2013 does it, is stored in the data in a form of its own.
    pub fn is_bound_to_text(self) -> bool {
        let Some(binding) = self.binding_element() else {
            return false;
        };
        match self.kind() {
            ControlKind::RichText => binding.ns() == Ns::W && self.rich_count() == 0,
            kind => kind.is_plain(),
        }
    }

    /// What its data is to hold while it shows `text`.
    pub fn value_for(self, text: &str) -> String {
        if self.kind() == ControlKind::CheckBox {
            return text.starts_with(self.box_symbol(true).0).to_string();
        }
        let choice = self.choices().into_iter().find(|it| it.label == text);
        choice.map_or_else(|| text.to_owned(), |choice| choice.value)
    }
}

impl<'a> Data<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self {
            document,
            stores: OnceCell::new(),
        }
    }

    /// A part that cannot be read binds nothing, and its controls keep their stored text.
    fn stores(&self) -> &[Store<'a>] {
        let Document { package, main, .. } = self.document;
        let custom = |part| {
            let properties = package.related(part, "customXmlProps").unwrap_or_default();
            let root = properties.first().and_then(|it| package.root(it).ok());
            let id = root.and_then(|root| root.attribute(Ns::Other, "itemID"));
            Store {
                id: id.unwrap_or_default().into_owned(),
                part,
                is_property: false,
            }
        };
        self.stores.get_or_init(|| {
            let parts = package.related(main, "customXml").unwrap_or_default();
            let mut stores = Vec::from_iter(parts.into_iter().map(custom));
            for relationship in package.relations("").unwrap_or_default().iter() {
                let mut known = PROPERTY_STORES.iter();
                let known = known.find(|(ending, _)| relationship.type_uri.ends_with(ending));
                if let Some(((_, id), part)) = known.zip(package.target("", relationship)) {
                    stores.push(Store {
                        id: (*id).to_owned(),
                        part,
                        is_property: true,
                    });
                }
            }
            stores
        })
    }

    /// A binding that names no store takes the first in which its path leads somewhere.
    pub fn datum(&self, binding: &Binding) -> Option<Datum> {
        let is_named = |store: &&Store| {
            binding.store.is_empty() || store.id.eq_ignore_ascii_case(&binding.store)
        };
        self.stores().iter().filter(is_named).find_map(|store| {
            let top = self.document.package.top(store.part).ok()?;
            let target = xpath::follow(top, &binding.xpath, &binding.prefixes)?;
            let value = match &target.attribute {
                Some(name) => target.element.attribute(Ns::None, name)?,
                None if target.element.children().is_empty() => target.element.text(),
                None => return None,
            };
            Some(Datum {
                part: store.part.to_owned(),
                value: normalize_line_ends(&value),
                path: target.path,
                attribute: target.attribute,
                is_property: store.is_property,
            })
        })
    }

    /// The data of a control that [is bound to text](Control::is_bound_to_text).
    pub fn text_datum(&self, control: Control) -> Option<Datum> {
        self.datum(&control.binding().filter(|_| control.is_bound_to_text())?)
    }

    /// What a control shows, if its data says something else than it has stored.
    pub fn outdated(&self, control: Control) -> Option<Shown> {
        let value = self.text_datum(control)?.value;
        if control.kind() == ControlKind::CheckBox {
            let is_checked = !value.trim().is_empty() && on_off(&value);
            return (is_checked != control.is_checked()).then(|| Shown {
                text: control.box_symbol(is_checked).0.into(),
                state: State::Checked(is_checked),
            });
        }
        let stored = if control.shows_placeholder() {
            String::new()
        } else {
            control.text()
        };
        let is_stored = |text: &str| text.split_whitespace().eq(stored.split_whitespace());
        if is_stored(&value) {
            return None;
        }
        if value.is_empty() {
            return Some(Shown {
                text: self.placeholder(control),
                state: State::Placeholder,
            });
        }
        let (text, state) = match control.property("date").zip(read_date(&value)) {
            Some((settings, date)) => {
                // Word knows more languages and calendars, so its own text for this day stands.
                let day = settings.w_attribute("fullDate");
                let day = day.and_then(|text| read_date(&text)).map(DateTime::date);
                if day == Some(date.date()) && !stored.is_empty() {
                    return None;
                }
                let (picture, language) = control.date_format();
                (date::format(date, &picture, language), State::Date(date))
            }
            None => {
                let choice = control.choices().into_iter().find(|it| it.value == value);
                (choice.map_or(value, |choice| choice.label), State::Text)
            }
        };
        (!is_stored(&text)).then_some(Shown { text, state })
    }

    /// The text of the building block that a control shows while it is empty.
    pub fn placeholder(&self, control: Control) -> String {
        let Document { package, main, .. } = self.document;
        let named = |name: Cow<str>| {
            let glossary = *package.related(main, "glossaryDocument").ok()?.first()?;
            let blocks = package.root(glossary).ok()?.w("docParts")?.children();
            let is_named = |block: &&Element| {
                (block.w("docPartPr")).is_some_and(|it| it.value_of("name").as_ref() == Some(&name))
            };
            blocks.iter().find(is_named)?.w("docPartBody")
        };
        let name = (control.property("placeholder")).and_then(|it| it.value_of("docPart"));
        (name.and_then(named)).map_or_else(|| DEFAULT_PLACEHOLDER.to_owned(), plain_text)
    }
}

fn read_date(text: &str) -> Option<DateTime> {
    text.trim().trim_end_matches('Z').parse().ok()
}
