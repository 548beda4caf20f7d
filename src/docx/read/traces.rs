//! What a file holds that its pages do not show, and that its sender may not mean to pass on.

use std::collections::{BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::package::Relationship;
use crate::package::picture_metadata::Picture;
use crate::wml::appearance::{Appearance, Inherited};
use crate::wml::fields::stored_fields;
use crate::wml::names::{is_comment_mark, is_properties};
use crate::wml::notes::{NOTE_KINDS, is_separator};
use crate::wml::runs::text_of;
use crate::wml::sections::{self, HeaderFooter, PageKind, Section};
use crate::wml::settings::Settings;
use crate::xml::{Element, Identity, Ns};
use crate::{BlockId, Document, Error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trace {
    Comments,
    Changes,
    HiddenText,
    Properties,
    Variables,
    Unused,
}

/// The hidden content of one story's part.
#[derive(Default)]
pub struct Hidden {
    /// The hidden children of runs.
    pub content: HashSet<Identity>,
    /// The paragraphs whose marks are hidden.
    pub paragraphs: HashSet<Identity>,
    /// Each paragraph that has hidden content, and the text of that.
    pub texts: Vec<(Option<BlockId>, String)>,
}

/// Where a walk for hidden content is.
struct Walk<'a> {
    appearance: Appearance<'a>,
    content: Vec<(Option<BlockId>, &'a Element)>,
    paragraphs: HashSet<Identity>,
}

impl Hidden {
    pub fn of(document: &Document, part: &str) -> Result<Self, Error> {
        let root = document.package.root(part)?;
        let mut walk = Walk {
            appearance: Appearance::new(document, part)?,
            content: Vec::new(),
            paragraphs: HashSet::new(),
        };
        walk.children(root, &Inherited::default(), None);
        let mut content = HashSet::from_iter(walk.content.iter().map(|it| it.1.identity()));
        for (instruction, marks) in stored_fields(root) {
            // Word hides the entries for contents, indexes and authorities, which print from them.
            let is_entry = matches!(&*instruction.name, "TC" | "XE" | "TA");
            // A field goes whole or not at all.
            if is_entry || !marks.iter().all(|mark| content.contains(&mark.identity())) {
                for mark in marks {
                    content.remove(&mark.identity());
                }
            }
        }
        (walk.content).retain(|(_, element)| content.contains(&element.identity()));
        let text = |stretch: &[(Option<BlockId>, &Element)]| {
            let all = stretch
                .iter()
                .flat_map(|(_, element)| element.descendants());
            let text = all.filter_map(|element| text_of(element, true)).collect();
            (stretch[0].0, text)
        };
        let stretches = walk.content.chunk_by(|left, right| left.0 == right.0);
        Ok(Self {
            texts: stretches.map(text).collect(),
            content,
            paragraphs: walk.paragraphs,
        })
    }
}

impl<'a> Walk<'a> {
    fn children(&mut self, parent: &'a Element, inherited: &Inherited, block: Option<BlockId>) {
        let is_run = matches!(parent.name(), (Ns::W | Ns::Math, "r"));
        let is_hidden = is_run && self.appearance.run(inherited, parent.w("rPr")).hidden;
        for child in parent.children() {
            let name = child.local();
            if is_properties(name) || is_comment_mark(name) {
                continue;
            }
            if is_hidden || is_run && is_hidden_drawing(child) {
                self.content.push((block, child));
            } else if child.is(Ns::W, "p") {
                let properties = child.w("pPr");
                let inherited = self.appearance.paragraph(child, properties);
                let mark = properties.and_then(|properties| properties.w("rPr"));
                if self.appearance.run(&inherited, mark).hidden {
                    self.paragraphs.insert(child.identity());
                }
                self.children(child, &inherited, child.block_id());
            } else {
                self.children(child, inherited, block);
            }
        }
    }
}

/// ECMA-376 20.4.2.5: Word's selection pane can make a drawing invisible.
fn is_hidden_drawing(content: &Element) -> bool {
    let mut all = content.descendants();
    let about = all.find(|element| element.is(Ns::WordDrawing, "docPr"));
    let hidden = about.and_then(|about| about.attribute(Ns::None, "hidden"));
    hidden.is_some_and(|value| crate::xml::on_off(&value))
}

/// Something outside the text of the stories.
pub struct Leftover {
    pub kind: Trace,
    pub name: String,
    pub location: Location,
}

pub enum Location {
    /// A relationship of a part, by its id, and the parts that only it leads to.
    Related { source: String, id: String },
    /// A child of the settings.
    Setting(Element),
    /// A note, or a section's reference to a header, a footer or a printer's settings.
    Element { part: String, element: Element },
    /// A part that nothing leads to.
    Part,
    /// The metadata of a picture.
    Picture,
    /// The ids of editing sessions, in these parts.
    Sessions(BTreeSet<String>),
}

/// The settings that tell of a file's past or hold data, and not how it looks (ECMA-376 17.15.1).
const SETTINGS: [(&str, Trace); 4] = [
    ("attachedTemplate", Trace::Properties),
    ("docId", Trace::Properties),
    ("docVars", Trace::Variables),
    ("mailMerge", Trace::Variables),
];

/// The attributes that say in which editing session an element was added, changed or deleted.
pub fn session_attributes(tag: &str) -> &'static [&'static str] {
    match tag {
        "p" => &["rsidR", "rsidRPr", "rsidDel", "rsidP", "rsidRDefault"],
        "r" => &["rsidR", "rsidRPr", "rsidDel"],
        "tr" => &["rsidR", "rsidRPr", "rsidDel", "rsidTr"],
        "sectPr" => &["rsidR", "rsidRPr", "rsidDel", "rsidSect"],
        _ => &[],
    }
}

/// The settings' list of all editing sessions, or the session of a style.
pub fn is_session_element(tag: &str) -> bool {
    matches!(tag, "rsids" | "rsid")
}

/// The parts that name any editing session.
fn parts_with_sessions(document: &Document) -> Result<BTreeSet<String>, Error> {
    let package = &document.package;
    let mut parts = BTreeSet::from_iter(document.text_parts()?);
    for kind in ["styles", "settings"] {
        parts.extend(document.related_part(kind)?.map(str::to_owned));
    }
    // These include the glossary, with its own styles and settings.
    for name in package.names() {
        let declared = package.content_type(name)?;
        if declared.ends_with("+xml")
            && (declared.contains(".wordprocessingml.") || declared.contains(".ms-word."))
        {
            parts.insert(name.to_owned());
        }
    }
    let names_session = |element: &Element| {
        let (Ns::W, tag) = element.name() else {
            return false;
        };
        let mut attributes = session_attributes(tag).iter();
        is_session_element(tag) || attributes.any(|name| element.w_attribute(name).is_some())
    };
    parts.retain(|part| {
        package
            .root(part)
            .is_ok_and(|root| root.descendants().any(names_session))
    });
    Ok(parts)
}

/// The kinds of relationship that count only where the XML gives their id (ECMA-376 9.2).
const EXPLICIT: &str = "aFChunk chart control footer header hyperlink image oleObject package printerSettings \
    subDocument";

pub fn leftovers(document: &Document) -> Result<Vec<Leftover>, Error> {
    let package = &document.package;
    let mut found = Vec::new();
    let mut add = |kind, name: &str, location| {
        let name = name.to_owned();
        found.push(Leftover {
            kind,
            name,
            location,
        });
    };
    for source in document.text_parts()?.into_iter().chain([String::new()]) {
        let mut used = HashSet::new();
        if !source.is_empty() {
            let all = package.root(&source)?.descendants();
            used.extend(all.flat_map(Element::relationship_ids));
        }
        for relationship in package.relations(&source)?.iter() {
            let target = package.target(&source, relationship);
            if let Some(kind) = kind_of(document, relationship, target, &used) {
                let (source, id) = (source.clone(), relationship.id.clone());
                let name = target.unwrap_or(&relationship.target);
                add(kind, name, Location::Related { source, id });
            }
        }
    }
    let root = document.related_root("settings").unwrap_or_default();
    for setting in root.map_or(&[][..], Element::children) {
        if let Some((name, kind)) = SETTINGS.iter().find(|(name, _)| *name == setting.local()) {
            add(*kind, name, Location::Setting(setting.clone()));
        }
    }
    let parts = parts_with_sessions(document)?;
    if !parts.is_empty() {
        add(Trace::Properties, "rsids", Location::Sessions(parts));
    }
    for section in all_sections(document)? {
        if let Some(printer) = section.w("printerSettings") {
            let (part, element) = (document.main.clone(), printer.clone());
            add(
                Trace::Properties,
                printer.local(),
                Location::Element { part, element },
            );
        }
    }
    for (name, part, element) in unshown(document, Settings { root })? {
        let (part, element) = (part.to_owned(), element.clone());
        add(Trace::Unused, &name, Location::Element { part, element });
    }
    // A ZIP file may have entries for its folders.
    for name in package
        .unreachable()?
        .iter()
        .filter(|name| !name.ends_with('/'))
    {
        add(Trace::Unused, name, Location::Part);
    }
    for name in package.names() {
        if package.content_type(name)?.starts_with("image/")
            && Picture::split(&package.bytes(name)?).is_some_and(|it| !it.metadata.is_empty())
        {
            add(Trace::Properties, name, Location::Picture);
        }
    }
    Ok(found)
}

fn all_sections(document: &Document) -> Result<Vec<&Element>, Error> {
    let body = document.package.root(&document.main)?.w("body");
    let found = body.into_iter().flat_map(sections::within);
    Ok(found.map(|(_, section)| section).collect())
}

fn kind_of(
    document: &Document,
    relationship: &Relationship,
    target: Option<&str>,
    used: &HashSet<String>,
) -> Option<Trace> {
    let kind = relationship.type_uri.rsplit('/').next()?;
    // Word keeps the sources of a bibliography as custom XML, and its citations need them.
    let is_bibliography = || {
        let root = target.and_then(|part| document.package.parse_aside(part).ok());
        root.is_some_and(|root| root.namespace_uri().ends_with("/bibliography"))
    };
    match kind {
        "thumbnail" => Some(Trace::Properties),
        _ if relationship.leads_to_properties() => Some(Trace::Properties),
        "customXml" if !is_bibliography() => Some(Trace::Variables),
        _ if EXPLICIT.split(' ').any(|explicit| explicit == kind) => {
            (!used.contains(&relationship.id)).then_some(Trace::Unused)
        }
        _ => None,
    }
}

/// The notes without a mark, and the headers and footers of a kind of page that no section has.
fn unshown<'a>(
    document: &'a Document,
    settings: Settings,
) -> Result<Vec<(String, &'a str, &'a Element)>, Error> {
    let package = &document.package;
    let mut found = Vec::new();
    let sections = all_sections(document)?;
    let is_shown = |kind| (sections.iter()).any(|it| Section(Some(it)).has_pages(kind, settings));
    let shown = Vec::from_iter(PageKind::ALL.into_iter().filter(|kind| is_shown(*kind)));
    for reference in sections.iter().flat_map(|section| section.children()) {
        let kind = PageKind::named(reference.w_attribute("type").as_deref());
        let mut places = HeaderFooter::ALL.into_iter();
        if let Some(which) = places.find(|which| reference.is(Ns::W, which.reference()))
            && !shown.contains(&kind)
        {
            let which = which.name();
            found.push((
                format!("{}_{which}", kind.name()),
                &*document.main,
                reference,
            ));
        }
    }
    for kind in &NOTE_KINDS {
        let Some(part) = document.related_part(kind.part)? else {
            continue;
        };
        let mut marked = HashSet::new();
        for (_, story) in document.story_parts()? {
            let all = package.root(story)?.descendants();
            let marks = all.filter(|element| element.is(Ns::W, kind.reference));
            marked.extend(marks.map(|mark| mark.w_number("id")));
        }
        for note in package.root(part)?.children_named(Ns::W, kind.note) {
            if !is_separator(note) && !marked.contains(&note.w_number("id")) {
                found.push((kind.note.to_owned(), part, note));
            }
        }
    }
    Ok(found)
}
