//! Lists the changes of a redline as a reader would name them.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stretches::{Stretch, Stretches, all_text, changed_properties, kind_of};
use crate::package::Relations;
use crate::story::search::shorten;
use crate::wml::revisions::revision_among;
use crate::wml::styles::Styles;
use crate::xml::{Element, Ns};
use crate::{BlockId, Document, Error, Story, is_default};

/// The characters that are given of the text around a change, and of a heading.
const CONTEXT: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceKind {
    Insert,
    Delete,
    Replace,
    MoveFrom,
    MoveTo,
    #[default]
    Format,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Difference {
    #[serde(rename = "type")]
    pub kind: DifferenceKind,
    /// `text`, `link`, `field`, `control`, `paragraph`, `row`, `cell`, `table`, `section` or `style`.
    pub of: String,
    #[serde(skip_serializing_if = "is_default")]
    pub story: Option<Story>,
    /// In the new version: the paragraph or table, or the one before a deleted one.
    #[serde(skip_serializing_if = "is_default")]
    pub block: Option<BlockId>,
    /// The heading that it is under.
    #[serde(skip_serializing_if = "is_default")]
    pub heading: String,
    #[serde(skip_serializing_if = "is_default")]
    pub old: String,
    /// For a change of formatting, how the text begins.
    #[serde(skip_serializing_if = "is_default")]
    pub new: String,
    /// The text on either side in the new version's paragraph.
    #[serde(skip_serializing_if = "is_default")]
    pub before: String,
    #[serde(skip_serializing_if = "is_default")]
    pub after: String,
    /// Word's names for the properties that have changed.
    #[serde(skip_serializing_if = "is_default")]
    pub properties: Vec<String>,
}

struct Lister<'a> {
    styles: Styles<'a>,
    last_id: u32,
    /// The relationships of the part that is being walked.
    relations: Arc<Relations>,
    /// The story, block and heading that the walk has reached.
    place: Difference,
    found: Vec<Difference>,
}

/// Lists the changes in a redline. `last_id` is the greatest id of a block of the new version.
pub fn list(redline: &Document, last_id: u32) -> Result<Vec<Difference>, Error> {
    let mut lister = Lister {
        styles: Styles::of(redline)?,
        last_id,
        relations: Arc::default(),
        place: Difference::default(),
        found: Vec::new(),
    };
    for (story, part) in redline.story_parts()? {
        lister.place = Difference {
            story: Some(story),
            ..Difference::default()
        };
        lister.relations = redline.package.relations(part)?;
        lister.blocks(redline.package.root(part)?);
    }
    lister.place = Difference::default();
    for style in lister.styles.all() {
        let name = || style.value_of("name").unwrap_or_default().into_owned();
        lister.format("style", [style.w("pPr"), style.w("rPr")], name);
    }
    Ok(lister.found)
}

fn is_removed(kind: Option<DifferenceKind>) -> bool {
    matches!(
        kind,
        Some(DifferenceKind::Delete | DifferenceKind::MoveFrom)
    )
}

impl Lister<'_> {
    fn add(&mut self, kind: DifferenceKind, of: &str, text: String) -> &mut Difference {
        let mut difference = Difference {
            kind,
            of: of.to_owned(),
            ..self.place.clone()
        };
        if is_removed(Some(kind)) {
            difference.old = text;
        } else {
            difference.new = text;
        }
        self.found.push(difference);
        self.found.last_mut().expect("one was just added")
    }

    fn format(&mut self, of: &str, layers: [Option<&Element>; 2], text: impl FnOnce() -> String) {
        let properties = layers.map(changed_properties).concat();
        if !properties.is_empty() {
            self.add(DifferenceKind::Format, of, shorten(&text(), CONTEXT))
                .properties = properties;
        }
    }

    fn blocks(&mut self, parent: &Element) {
        for child in parent.children() {
            let id = child.block_id().filter(|id| id.number() <= self.last_id);
            self.place.block = id.or(self.place.block);
            let (of, layers) = match child.local() {
                "p" => {
                    self.paragraph(child);
                    continue;
                }
                "sectPr" => ("section", [Some(child), None]),
                "tbl" => ("table", [child.w("tblPr"), child.w("tblGrid")]),
                "tr" => ("row", [child.w("trPr"), child.w("tblPrEx")]),
                "tc" => ("cell", [child.w("tcPr"), None]),
                _ => ("", [None, None]),
            };
            if let Some(kind) = revision_among(layers[0]).and_then(kind_of) {
                let cells = Vec::from_iter(child.children_named(Ns::W, "tc").map(all_text));
                self.add(
                    kind,
                    of,
                    if of == "row" {
                        cells.join(" | ")
                    } else {
                        all_text(child)
                    },
                );
            } else {
                self.format(of, layers, || all_text(child));
                self.blocks(child);
            }
        }
    }

    fn stretch(&mut self, stretch: Stretch) {
        let difference = match stretch.kind {
            // A field such as an entry of the index shows nothing.
            Some(kind) if stretch.text.is_empty() => {
                let [_, code] = stretch.links_and_codes();
                if code.is_empty() {
                    return;
                }
                self.add(kind, "field", code)
            }
            Some(kind) => self.add(kind, "text", stretch.text),
            None if stretch.properties.is_empty() => return,
            None => {
                let start = shorten(&stretch.text, CONTEXT);
                self.add(DifferenceKind::Format, "text", start)
            }
        };
        difference.properties = stretch.properties;
    }

    /// Names each thing that differs between a deletion and the insertion that follows it.
    fn replacement(&mut self, old: Stretch, new: Stretch) {
        let ([old_links, old_codes], [new_links, new_codes]) =
            (old.links_and_codes(), new.links_and_codes());
        let is_same_text = old.text == new.text;
        // A picture or a control is replaced whole, and reads as it did.
        let reads_the_same = is_same_text && old_links == new_links && old_codes == new_codes;
        if reads_the_same && (old.is_in_control || new.is_in_control) {
            self.change("control", old.text, new.text);
        } else if reads_the_same || !is_same_text {
            self.change("text", old.text, new.text);
        }
        if old_links != new_links {
            self.change("link", old_links, new_links);
        }
        if old_codes != new_codes {
            self.change("field", old_codes, new_codes);
        }
    }

    fn change(&mut self, of: &str, old: String, new: String) {
        let kind = match (&*old, &*new) {
            ("", "") => return,
            ("", _) => DifferenceKind::Insert,
            (_, "") => DifferenceKind::Delete,
            _ => DifferenceKind::Replace,
        };
        let difference = self.add(kind, of, String::new());
        (difference.old, difference.new) = (old, new);
    }

    fn paragraph(&mut self, paragraph: &Element) {
        let Stretches {
            all: stretches,
            boxes,
            ..
        } = Stretches::of(paragraph, &self.relations);
        let shown = stretches.iter().filter(|stretch| !is_removed(stretch.kind));
        let shown = String::from_iter(shown.map(|stretch| &*stretch.text));
        let properties = paragraph.w("pPr");
        if properties.is_some_and(|own| self.styles.outline_level(own).is_some())
            && !shown.is_empty()
        {
            self.place.heading = shorten(shown.trim(), CONTEXT);
        }
        let mark = properties.and_then(|own| own.w("rPr"));
        let mark_kind = revision_among(mark).and_then(kind_of);
        let section = properties.and_then(|own| own.w("sectPr"));
        let of = section.map_or("paragraph", |_| "section");
        if let Some(kind) = mark_kind.filter(|_| stretches.iter().all(|it| it.kind == mark_kind)) {
            self.add(
                kind,
                of,
                String::from_iter(stretches.into_iter().map(|it| it.text)),
            );
            return;
        }
        let (mut at, mut stretches) = (0, stretches.into_iter().peekable());
        while let Some(stretch) = stretches.next() {
            let (start, first) = (at, self.found.len());
            if !is_removed(stretch.kind) {
                at += stretch.text.len();
            }
            let replaces = |next: &Stretch| {
                stretch.kind == Some(DifferenceKind::Delete)
                    && next.kind == Some(DifferenceKind::Insert)
            };
            match stretches.next_if(replaces) {
                Some(new) => {
                    at += new.text.len();
                    self.replacement(stretch, new);
                }
                None => self.stretch(stretch),
            }
            for difference in &mut self.found[first..] {
                let cut = shown[..start].char_indices().rev().nth(CONTEXT - 1);
                difference.before = shown[cut.map_or(0, |(cut, _)| cut)..start].to_owned();
                difference.after = shown[at..].chars().take(CONTEXT).collect();
            }
        }
        // The paragraph was split here, or joined to the next.
        if let Some(kind @ (DifferenceKind::Insert | DifferenceKind::Delete)) = mark_kind {
            self.add(kind, of, "¶".to_owned());
        }
        self.format("paragraph", [properties, mark], || shown);
        self.format("section", [section, None], String::new);
        for content in boxes {
            let outer = self.place.clone();
            self.place.story = Some(Story::TextBox);
            self.blocks(&content);
            self.place = outer;
        }
    }
}
