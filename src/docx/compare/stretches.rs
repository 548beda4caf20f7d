//! Cuts a paragraph of a redline into stretches that one kind of change, or none, covers.

use super::DifferenceKind;
use crate::package::Relations;
use crate::wml::fields::{FieldPart, Instruction};
use crate::wml::links::Link;
use crate::wml::revisions::{Effect, Revision, is_beside_formatting};
use crate::wml::runs::text_of;
use crate::xml::{Element, Ns, Xml, w};

#[derive(Default)]
pub struct Stretch {
    pub kind: Option<DifferenceKind>,
    pub text: String,
    /// The names of the properties whose change is recorded.
    pub properties: Vec<String>,
    /// Whether some of the stretch is in a content control.
    pub is_in_control: bool,
    /// The links that the stretch lies in, if it is a change.
    links: Vec<String>,
    /// The code of each field in the stretch, if it is a change.
    codes: Vec<String>,
}

impl Stretch {
    /// The addresses of its links, and the codes of its other fields. Its text shows neither.
    pub fn links_and_codes(&self) -> [String; 2] {
        let (mut links, mut codes) = (self.links.clone(), Vec::new());
        for code in &self.codes {
            let field = Instruction::parse(code);
            if field.name == "HYPERLINK" {
                let target = field.argument().unwrap_or_default();
                links.push(described(target, field.value('l'), field.value('o')));
            } else {
                codes.extend(code.split_whitespace());
            }
        }
        [links.join(" "), codes.join(" ")]
    }
}

/// A link's address, followed as in Markdown by any title.
fn described(target: &str, bookmark: Option<&str>, title: Option<&str>) -> String {
    let Link { address, title } = Link::new(target, bookmark, title);
    if title.is_empty() {
        return address;
    }
    format!("{address} \"{title}\"")
}

/// What the ancestors of an element pass down.
#[derive(Clone, Copy, Default)]
struct Around<'a> {
    kind: Option<DifferenceKind>,
    properties: &'a [String],
    link: Option<&'a Element>,
    is_in_control: bool,
}

#[derive(Default)]
pub struct Stretches<'a> {
    /// The relationships of the paragraph's part.
    relations: Option<&'a Relations>,
    pub all: Vec<Stretch>,
    /// The text boxes that both versions have.
    pub boxes: Vec<Element>,
}

impl<'a> Stretches<'a> {
    pub fn of(paragraph: &Element, relations: &'a Relations) -> Self {
        let mut stretches = Self {
            relations: Some(relations),
            ..Self::default()
        };
        stretches.collect(paragraph, Around::default());
        stretches
    }

    fn collect(&mut self, element: &Element, around: Around) {
        let is_change = around.kind.is_some();
        for child in element.children() {
            let text = match child.name() {
                (Ns::W, "pPr" | "rPr") | (Ns::Compatibility, "Fallback") => continue,
                (Ns::W, "txbxContent") if !is_change => {
                    self.boxes.push(child.clone());
                    continue;
                }
                (Ns::W, "fldChar" | "instrText" | "delInstrText") if is_change => {
                    self.add_code(child, around);
                    continue;
                }
                (Ns::Math, "t") => child.text(),
                (Ns::W, "drawing" | "pict" | "object") if is_change => "[drawing]".into(),
                (Ns::W, "footnoteReference" | "endnoteReference") if is_change => "[note]".into(),
                (Ns::W, "br") if child.w_attribute("type").is_some() => "[break]".into(),
                (Ns::W, "p") => " ".into(),
                _ => text_of(child, true).unwrap_or_default(),
            };
            if !text.is_empty() {
                self.add_text(&text, around);
            }
            if !child.children().is_empty() {
                let changed = changed_properties(child.w("rPr").filter(|_| child.is(Ns::W, "r")));
                let inner = Around {
                    kind: kind_of(child).or(around.kind),
                    properties: &changed,
                    link: child
                        .is(Ns::W, "hyperlink")
                        .then_some(child)
                        .or(around.link),
                    is_in_control: around.is_in_control || child.is(Ns::W, "sdt"),
                };
                self.collect(child, inner);
            }
        }
    }

    /// The stretch to which content in this place is added.
    fn open(&mut self, around: Around) -> &mut Stretch {
        let goes_on =
            |last: &Stretch| last.kind == around.kind && last.properties == around.properties;
        if !self.all.last().is_some_and(goes_on) {
            self.all.push(Stretch {
                kind: around.kind,
                properties: around.properties.to_vec(),
                ..Stretch::default()
            });
        }
        self.all.last_mut().expect("one is open")
    }

    fn add_text(&mut self, text: &str, around: Around) {
        let link = around.link.filter(|_| around.kind.is_some());
        let link = link.zip(self.relations).map(|(link, relations)| {
            let relationship = link
                .attribute(Ns::R, "id")
                .and_then(|id| relations.get(&id));
            let [bookmark, title] = ["anchor", "tooltip"].map(|name| link.w_attribute(name));
            let target = relationship.map_or("", |relationship| &relationship.target);
            described(target, bookmark.as_deref(), title.as_deref())
        });
        let stretch = self.open(around);
        stretch.text += text;
        stretch.is_in_control |= around.is_in_control;
        if link.as_ref() != stretch.links.last() {
            stretch.links.extend(link);
        }
    }

    fn add_code(&mut self, piece: &Element, around: Around) {
        let codes = &mut self.open(around).codes;
        if FieldPart::of(piece) == Some(FieldPart::Begin) {
            codes.push(String::new());
        } else if let Some(code) = codes.last_mut() {
            *code += &piece.text();
        }
    }
}

/// All the text below an element, of both versions.
pub fn all_text(element: &Element) -> String {
    let whole = Around {
        kind: Some(DifferenceKind::Insert),
        ..Around::default()
    };
    let mut stretches = Stretches::default();
    stretches.collect(element, whole);
    let text = String::from_iter(stretches.all.into_iter().map(|stretch| stretch.text));
    text.trim().to_owned()
}

/// The kind of change that an element records, unless that is one of formatting.
pub fn kind_of(element: &Element) -> Option<DifferenceKind> {
    Some(match Revision::of(element)? {
        Revision::MoveFrom => DifferenceKind::MoveFrom,
        Revision::MoveTo => DifferenceKind::MoveTo,
        revision if revision.effect() == Effect::Insert => DifferenceKind::Insert,
        revision if revision.effect() == Effect::Delete => DifferenceKind::Delete,
        _ => return None,
    })
}

/// The names of the properties that differ from the record of the former ones.
pub fn changed_properties(properties: Option<&Element>) -> Vec<String> {
    let own = properties.map_or(&[][..], Element::children);
    let is_record = |child: &&Element| Revision::of(child) == Some(Revision::Formatting);
    let Some(former) = own
        .iter()
        .find(is_record)
        .and_then(|it| it.children().first())
    else {
        return Vec::new();
    };
    let named = |all: &[Element], name: &str| {
        let same = all.iter().filter(|child| child.local() == name);
        w("all").children(same.map(Xml::from))
    };
    let names = own.iter().chain(former.children()).map(Element::local);
    let mut names = Vec::from_iter(names.filter(|name| !is_beside_formatting(name)));
    names.sort_unstable();
    names.dedup();
    names.retain(|name| !named(own, name).is_like(&named(former.children(), name)));
    names.into_iter().map(String::from).collect()
}
