//! One of the two versions, and digests of its content that are equal where the content means the
//! same, whatever ids, prefixes and order of attributes the file uses.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};

use rustc_hash::FxHashMap;

use crate::wml::fields::{FieldPart, Nesting};
use crate::wml::names::{is_ignorable, is_properties, is_range_mark};
use crate::wml::notes::{NOTE_KINDS, NoteKind};
use crate::wml::revisions::is_beside_formatting;
use crate::wml::runs::{preserves_space, text_of};
use crate::wml::styles::Styles;
use crate::xml::{Element, Identity, Ns};
use crate::{Document, Error};

/// How far the parts behind a part, such as a chart's workbook, are followed.
const MAX_PART_DEPTH: usize = 4;

pub struct Version<'a> {
    pub document: &'a Document,
    /// The part that is being read.
    pub part: &'a str,
    pub is_old: bool,
    pub styles: Styles<'a>,
    /// The ids of the styles that have been met.
    pub used_styles: RefCell<BTreeSet<String>>,
    key: RandomState,
    preserves_space: bool,
    /// In the old version, this maps each list that both versions have to its id in the new one.
    lists: Option<BTreeMap<i64, i64>>,
    notes: HashMap<(&'static str, Option<i64>), (&'a str, &'a Element)>,
    /// The beginning of each field whose marks are in different paragraphs or links, by each mark.
    loose_fields: FxHashMap<Identity, Identity>,
    /// The digests of properties by their XML, which repeats, and those of parts by their names.
    formats: RefCell<HashMap<String, u64>>,
    parts: RefCell<HashMap<String, u64>>,
}

/// What is no content: the ends of ranges, the marks of comments, and Word's notes to itself.
pub fn is_marker(element: &Element) -> bool {
    matches!(element.name(), (Ns::W, tag)
        if is_ignorable(tag) || is_range_mark(tag) || tag == "commentReference")
}

/// Properties that only steer proofing, repeat what follows from others, or name other parts.
fn is_incidental(element: &Element) -> bool {
    matches!(
        element.name(),
        (
            Ns::W,
            "lang" | "noProof" | "cnfStyle" | "divId" | "printerSettings"
        ) | (Ns::W, "id" | "placeholder" | "sdtEndPr")
            | (Ns::W | Ns::W15, "dataBinding")
            | (Ns::WordDrawing, "effectExtent")
            | (Ns::Compatibility, "Fallback")
    )
}

/// Attributes that Word makes up anew when it saves, and other programs' own.
fn is_incidental_attribute(element: &Element, ns: Ns, name: &str) -> bool {
    match (ns, name) {
        (Ns::W, "history" | "tplc" | "tentative") | (Ns::Xml | Ns::Other, _) => true,
        (Ns::W, name) => name.starts_with("rsid"),
        (Ns::None, "id" | "name") if matches!(element.local(), "docPr" | "cNvPr") => true,
        (Ns::None, "id") => element.ns() == Ns::Vml,
        (_, "paraId" | "textId" | "anchorId" | "editId" | "relativeHeight") => true,
        (_, "spid" | "gfxdata" | "ShapeID" | "ObjectID") => true,
        _ => false,
    }
}

impl<'a> Version<'a> {
    pub fn new(document: &'a Document, key: &RandomState, is_old: bool) -> Result<Self, Error> {
        let mut notes = HashMap::new();
        for kind in &NOTE_KINDS {
            if let Some(part) = document.related_part(kind.part)? {
                let all = document.package.root(part)?.children().iter();
                notes.extend(all.map(|note| ((kind.part, note.w_number("id")), (part, note))));
            }
        }
        let mut loose_fields = FxHashMap::default();
        for (_, part) in document.story_parts()? {
            let root = document.package.root(part)?;
            find_loose_fields(root, root, &mut Nesting::default(), &mut loose_fields);
        }
        Ok(Self {
            document,
            part: &document.main,
            is_old,
            styles: Styles::of(document)?,
            used_styles: RefCell::default(),
            key: key.clone(),
            preserves_space: preserves_space(document.package.root(&document.main)?),
            lists: None,
            notes,
            loose_fields,
            formats: RefCell::default(),
            parts: RefCell::default(),
        })
    }

    pub fn set_lists(&mut self, lists: BTreeMap<i64, i64>) {
        self.lists = Some(lists);
        self.formats.get_mut().clear();
    }

    pub fn hash(&self, value: impl Hash) -> u64 {
        self.key.hash_one(value)
    }

    /// The characters of a `w:t`.
    pub fn characters<'e>(&self, text: &'e Element) -> std::borrow::Cow<'e, str> {
        text_of(text, self.preserves_space).unwrap_or_default()
    }

    /// The note that a mark in the body refers to, and its part.
    pub fn note(&self, kind: &NoteKind, mark: &Element) -> Option<(&'a str, &'a Element)> {
        let note = self.notes.get(&(kind.part, mark.w_number("id")));
        note.copied().filter(|_| self.part == self.document.main)
    }

    /// The beginning of the field that this is a mark of, if its marks lie apart.
    pub fn loose_field(&self, mark: &Element) -> Option<Identity> {
        self.loose_fields.get(&mark.identity()).copied()
    }

    /// A digest of all that an element holds and refers to. What holds a section break, or only one
    /// end of a field, differs between the versions, since it has to be compared in its context.
    pub fn digest(&self, element: &Element) -> u64 {
        let mut hasher = self.key.build_hasher();
        self.feed(self.part, element, true, &mut hasher);
        hasher.finish()
    }

    /// A digest of an element without what its text boxes hold.
    pub fn frame(&self, element: &Element) -> u64 {
        let mut hasher = self.key.build_hasher();
        self.feed(self.part, element, false, &mut hasher);
        hasher.finish()
    }

    /// A digest of a link, a content control or the like, without its content.
    pub fn shell(&self, wrapper: &Element) -> u64 {
        let properties = wrapper.children().iter();
        let properties = properties.filter(|child| is_properties(child.local()));
        let properties = properties.filter(|child| !is_incidental(child));
        let properties = Vec::from_iter(properties.map(|child| self.digest(child)));
        self.hash((self.tag(self.part, wrapper), properties))
    }

    /// A digest of the formatting that a tracked change to these properties would record. It is
    /// zero if there is no such formatting.
    pub fn format(&self, properties: Option<&Element>) -> u64 {
        let Some(properties) = properties else {
            return 0;
        };
        let source = properties.source();
        if let Some(known) = self.formats.borrow().get(&*source) {
            return *known;
        }
        let own = properties.children().iter();
        let own = own.filter(|child| !is_incidental(child) && !is_beside_formatting(child.local()));
        let digest = if properties.is(Ns::W, "tblGrid") {
            self.hash(Vec::from_iter(own.map(|column| self.digest(column))))
        } else {
            own.map(|child| self.digest(child))
                .fold(0, u64::wrapping_add)
        };
        self.formats
            .borrow_mut()
            .insert(source.into_owned(), digest);
        digest
    }

    fn feed(&self, part: &str, element: &Element, boxes: bool, hasher: &mut DefaultHasher) {
        match element.name() {
            (Ns::W, "t") => return self.characters(element).hash(hasher),
            (Ns::W, tag @ ("p" | "r")) => tag.hash(hasher),
            (Ns::W, "rPr") => {
                let format = self.format(Some(element));
                return (format != 0)
                    .then_some(format)
                    .iter()
                    .for_each(|it| it.hash(hasher));
            }
            (Ns::W, "pPr") => {
                let section = element.w("sectPr").map(|_| self.is_old);
                let mark = self.format(element.w("rPr"));
                return (self.format(Some(element)), mark, section).hash(hasher);
            }
            (Ns::W, "txbxContent") if !boxes => return "box".hash(hasher),
            (Ns::W, "fldChar") if self.loose_field(element).is_some() => self.is_old.hash(hasher),
            (Ns::W, tag) if let Some(kind) = NoteKind::referred_to_by(tag) => {
                (tag, element.w_flag("customMarkFollows")).hash(hasher);
                if let Some((part, note)) = self
                    .note(kind, element)
                    .filter(|_| boxes)
                    .filter(|_| part == self.document.main)
                {
                    for block in note.children() {
                        self.feed(part, block, true, hasher);
                    }
                }
            }
            _ if is_marker(element) || is_incidental(element) => return,
            _ => self.tag(part, element).hash(hasher),
        }
        if element.children().is_empty() {
            element.text().hash(hasher);
        }
        for child in element.children() {
            self.feed(part, child, boxes, hasher);
        }
        hasher.write_u8(0);
    }

    /// A digest of an element's name and attributes.
    fn tag(&self, part: &str, element: &Element) -> u64 {
        let attributes = element.attributes().filter_map(|(ns, name, value)| {
            Some(match (ns, name, element.local()) {
                _ if is_incidental_attribute(element, ns, name) => return None,
                (Ns::R, ..) | (Ns::VmlOffice, "relid", _) => {
                    self.hash((name, self.related(part, &value, 0)))
                }
                (Ns::W, "val", "pStyle" | "rStyle" | "tblStyle") => self.style(&value),
                (Ns::W, "val", "numId") => self.hash(self.list(value.trim().parse().unwrap_or(0))),
                // ECMA-376 17.17.4: an on/off property without a value is on.
                (Ns::W, "val", _) if matches!(&*value, "1" | "true" | "on") => return None,
                (Ns::W, ..) if matches!(&*value, "false" | "off") => self.hash((name, "0")),
                (Ns::W, ..) if matches!(&*value, "true" | "on") => self.hash((name, "1")),
                _ => self.hash((name, &*value)),
            })
        });
        let attributes = attributes.fold(0, u64::wrapping_add);
        self.hash((element.ns() as u8, element.local(), attributes))
    }

    /// Word translates the id of a style when it saves in another language, and keeps the name.
    fn style(&self, id: &str) -> u64 {
        self.used_styles.borrow_mut().insert(id.to_owned());
        let name = self.styles.get(id).and_then(|style| style.value_of("name"));
        self.hash(name.as_deref().unwrap_or(id).to_lowercase())
    }

    /// A list's id in the new version, or else its id in the old.
    fn list(&self, id: i64) -> Result<i64, i64> {
        match &self.lists {
            Some(lists) if id != 0 => lists.get(&id).copied().ok_or(id),
            _ => Ok(id),
        }
    }

    /// A digest of the address or the part that a relationship leads to.
    fn related(&self, source: &str, id: &str, depth: usize) -> u64 {
        let package = &self.document.package;
        let relations = package.relations(source).unwrap_or_default();
        let Some(relationship) = relations.get(id) else {
            return 0;
        };
        let Some(part) = package.target(source, relationship) else {
            return self.hash(&relationship.target);
        };
        if let Some(known) = self.parts.borrow().get(part) {
            return *known;
        }
        let own = package.relations(part).unwrap_or_default();
        let behind = own.iter().filter(|_| depth < MAX_PART_DEPTH);
        let behind = behind.map(|next| self.related(part, &next.id, depth + 1));
        let behind = behind.fold(0, u64::wrapping_add);
        let is_diagram = relationship.kind() == "diagramData";
        let content = match is_diagram.then(|| package.parse_aside(part)) {
            // Word gives a diagram's drawing another id when it saves.
            Some(Ok(data)) => {
                let content = data.children().iter().filter(|it| it.local() != "extLst");
                self.hash(Vec::from_iter(content.map(Element::source)))
            }
            _ => self.hash(package.bytes(part).unwrap_or_default()),
        };
        let digest = self.hash((content, behind));
        self.parts.borrow_mut().insert(part.to_owned(), digest);
        digest
    }
}

/// `holder` is the element that the runs at this place are children of. An open field has that of
/// its beginning, and its marks.
fn find_loose_fields(
    element: &Element,
    holder: &Element,
    fields: &mut Nesting<(Identity, Vec<Identity>)>,
    found: &mut FxHashMap<Identity, Identity>,
) {
    for child in element.children() {
        match child.local() {
            "t" | "rPr" | "pPr" => {}
            "r" => find_loose_fields(child, element, fields, found),
            "fldChar" => {
                let part = FieldPart::of(child);
                if part == Some(FieldPart::Begin) {
                    fields.begin((holder.identity(), Vec::new()));
                }
                if let Some(field) = fields.innermost() {
                    field.data.1.push(child.identity());
                }
                if part == Some(FieldPart::End)
                    && let Some((home, marks)) = fields.end().map(|field| field.data)
                    && home != holder.identity()
                {
                    found.extend(marks.iter().map(|mark| (*mark, marks[0])));
                }
            }
            _ => find_loose_fields(child, holder, fields, found),
        }
    }
}
