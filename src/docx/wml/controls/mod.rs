//! Content controls (ECMA-376 17.5.2): their kinds, locks, placeholders and the data behind them.

mod binding;
pub mod fill;
mod index;
mod xpath;

use std::borrow::Cow;

pub use binding::{Binding, Data, Datum, Shown};
pub use index::{Located, all, all_in};

use super::fields::date::Language;
use crate::wml::revisions::is_removal;
use crate::wml::runs::{is_page_break, text_of};
use crate::xml::{Element, Ns, on_off};

/// A view of a `w:sdt`.
#[derive(Clone, Copy)]
pub struct Control<'a>(pub &'a Element);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlKind {
    RichText,
    Text,
    Date,
    DropDown,
    ComboBox,
    CheckBox,
    Picture,
    BuildingBlock,
    /// A citation, a bibliography or an equation, which Word itself keeps up.
    Generated,
    Group,
    RepeatingSection,
    RepeatingItem,
}

impl ControlKind {
    /// The kind that this child of a `w:sdtPr` gives, if it gives one.
    fn given_by(name: (Ns, &str)) -> Option<Self> {
        Some(match name {
            (Ns::W, "text") => Self::Text,
            (Ns::W, "date") => Self::Date,
            (Ns::W, "dropDownList") => Self::DropDown,
            (Ns::W, "comboBox") => Self::ComboBox,
            (Ns::W14, "checkbox") => Self::CheckBox,
            (Ns::W, "picture") => Self::Picture,
            (Ns::W, "docPartObj" | "docPartList") => Self::BuildingBlock,
            (Ns::W, "citation" | "bibliography" | "equation") => Self::Generated,
            (Ns::W, "group") => Self::Group,
            (Ns::W15, "repeatingSection") => Self::RepeatingSection,
            (Ns::W15, "repeatingSectionItem") => Self::RepeatingItem,
            _ => return None,
        })
    }

    /// Whether it may hold nothing but text, in one paragraph (ECMA-376 17.5.2.44).
    pub fn is_plain(self) -> bool {
        matches!(
            self,
            Self::Text | Self::Date | Self::DropDown | Self::ComboBox | Self::CheckBox
        )
    }

    /// Whether it is there for someone to fill in.
    pub fn takes_input(self) -> bool {
        !matches!(self, Self::BuildingBlock | Self::Generated | Self::Group)
    }
}

/// One entry of a list control.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub value: String,
    pub label: String,
}

/// How many of these elements are more than a plain-text control may hold.
fn count_rich<'a>(names: impl Iterator<Item = (Ns, &'a str)>) -> usize {
    let mut has_paragraph = false;
    let is_rich = |name: &(Ns, &str)| match name {
        (Ns::W, "p") => std::mem::replace(&mut has_paragraph, true),
        (Ns::W, "tr" | "sdt" | "altChunk" | "hyperlink" | "fldChar" | "fldSimple") => true,
        (Ns::W, "footnoteReference" | "endnoteReference" | "drawing" | "pict" | "object") => true,
        (Ns::Math, "oMath") => true,
        _ => false,
    };
    names.filter(is_rich).count()
}

impl<'a> Control<'a> {
    pub fn of(element: &'a Element) -> Option<Self> {
        element.is(Ns::W, "sdt").then_some(Self(element))
    }

    fn properties(self) -> &'a [Element] {
        self.0.w("sdtPr").map_or(&[], Element::children)
    }

    fn property(self, name: &str) -> Option<&'a Element> {
        self.0.w("sdtPr")?.w(name)
    }

    fn value(self, name: &str) -> Option<Cow<'a, str>> {
        self.property(name)?.w_attribute("val")
    }

    /// The kind, and the element that has its settings.
    fn typed(self) -> Option<(ControlKind, &'a Element)> {
        let mut properties = self.properties().iter();
        properties.find_map(|property| Some((ControlKind::given_by(property.name())?, property)))
    }

    pub fn kind(self) -> ControlKind {
        self.typed().map_or(ControlKind::RichText, |(kind, _)| kind)
    }

    pub fn id(self) -> Option<Cow<'a, str>> {
        self.value("id")
    }

    pub fn tag(self) -> Option<Cow<'a, str>> {
        self.value("tag")
    }

    pub fn title(self) -> Option<Cow<'a, str>> {
        self.value("alias")
    }

    /// The control's tag and then its title, where they are not blank.
    pub fn names(self) -> Vec<String> {
        let given = [self.tag(), self.title()].into_iter().flatten();
        let given = given.filter(|name| !name.trim().is_empty());
        given.map(Cow::into_owned).collect()
    }

    /// Whether it may not be deleted (ECMA-376 17.18.49).
    pub fn is_locked(self) -> bool {
        matches!(
            self.value("lock").as_deref(),
            Some("sdtLocked" | "sdtContentLocked")
        )
    }

    /// Whether its content may not be edited, apart from the controls within it. That is also
    /// what a group is for (ECMA-376 17.5.2.17).
    pub fn is_content_locked(self) -> bool {
        matches!(
            self.value("lock").as_deref(),
            Some("contentLocked" | "sdtContentLocked")
        ) || self.kind() == ControlKind::Group
    }

    pub fn shows_placeholder(self) -> bool {
        self.property("showingPlcHdr").is_some_and(Element::is_on)
    }

    pub fn choices(self) -> Vec<Choice> {
        let list = self.typed().map_or(&[][..], |(_, list)| list.children());
        let items = list.iter().filter(|item| item.is(Ns::W, "listItem"));
        let choice = |item: &Element| {
            let (value, label) = (item.w_attribute("value"), item.w_attribute("displayText"));
            Some(Choice {
                label: label.or(value.clone())?.into_owned(),
                value: value.unwrap_or_default().into_owned(),
            })
        };
        items.filter_map(choice).collect()
    }

    /// The picture and the language in which a date control shows its date.
    pub fn date_format(self) -> (String, Language) {
        let value = |name| self.property("date")?.value_of(name);
        let picture = value("dateFormat").unwrap_or("yyyy-MM-dd".into());
        let language = value("lid").and_then(|tag| Language::named(&tag));
        (picture.into_owned(), language.unwrap_or_default())
    }

    /// An attribute of one of a check box's settings ([MS-DOCX] 2.6.1.7).
    fn box_setting(self, name: &str, attribute: &str) -> Option<Cow<'a, str>> {
        let (_, check_box) = self.typed()?;
        check_box
            .child(Ns::W14, name)?
            .attribute(Ns::W14, attribute)
    }

    pub fn is_checked(self) -> bool {
        self.box_setting("checked", "val")
            .is_some_and(|value| on_off(&value))
    }

    /// The symbol that a check box shows in this state, and its font.
    pub fn box_symbol(self, is_checked: bool) -> (char, Option<Cow<'a, str>>) {
        let (name, usual) = if is_checked {
            ("checkedState", '☒')
        } else {
            ("uncheckedState", '☐')
        };
        let code = self.box_setting(name, "val");
        let symbol = code.and_then(|code| char::from_u32(u32::from_str_radix(&code, 16).ok()?));
        let symbol = symbol.filter(|symbol| (' '..'\u{FFFE}').contains(symbol));
        (symbol.unwrap_or(usual), self.box_setting(name, "font"))
    }

    pub fn content(self) -> Option<&'a Element> {
        self.0.w("sdtContent")
    }

    /// The text that is stored in it, without what is tracked as deleted.
    pub fn text(self) -> String {
        self.content().map(plain_text).unwrap_or_default()
    }

    /// How much it holds that is not plain text: further paragraphs, rows, notes, links and so on.
    pub fn rich_count(self) -> usize {
        let below = self.content().into_iter().flat_map(Element::descendants);
        count_rich(below.map(Element::name))
    }

    /// The formatting of a value that is put in it: that of its text, unless that is a placeholder.
    pub fn value_format(self) -> Option<&'a Element> {
        let mut below = self.content().into_iter().flat_map(Element::descendants);
        match below.find(|element| element.is(Ns::W, "r")) {
            Some(run) if !self.shows_placeholder() => run.w("rPr"),
            _ => self.property("rPr"),
        }
    }
}

fn plain_text(container: &Element) -> String {
    fn collect(element: &Element, text: &mut String) {
        match element.name() {
            _ if let Some(own) = text_of(element, true) => text.push_str(&own),
            _ if is_page_break(element) => text.push('\n'),
            (Ns::W, tag) if tag == "pPr" || is_removal(tag) => {}
            name => {
                if name == (Ns::W, "p") && !text.is_empty() {
                    text.push('\n');
                }
                for child in element.children() {
                    collect(child, text);
                }
            }
        }
    }
    let mut text = String::new();
    collect(container, &mut text);
    text
}
