//! Joins PDF files, in whatever order they arrive, without holding them in memory. A font or a
//! picture that several of them have is stored once, and their tags and outlines each form one tree.

mod fonts;
mod foreign;
mod output;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};

use lopdf::{Dictionary, Document, Object, ObjectId, dictionary};

use crate::render::Protection;
use fonts::Fonts;
use output::Output;

const PAGES: ObjectId = (1, 0);
const OUTLINE: ObjectId = (2, 0);
const STRUCTURE: ObjectId = (3, 0);
/// The element of which each file's own structure becomes a part.
const DOCUMENT: ObjectId = (4, 0);

/// The entries of the catalogue that follow from the options, and so are alike in all the files.
const COMMON: [&str; 5] = ["AF", "Lang", "Names", "OutputIntents", "ViewerPreferences"];

pub struct Joiner {
    out: Output,
    fonts: Fonts,
    parts: Vec<Part>,
    catalog: Dictionary,
    trailer: Dictionary,
    /// The keys and values of the tree that leads from content to its tags (ISO 32000-1, 14.7.4.4).
    parents: Vec<Object>,
    next_key: i64,
    /// The keys and values of the tree of the tags that have identifiers.
    identifiers: Vec<Object>,
    /// The outline's entries that wait for their neighbours in other files.
    held: HashMap<ObjectId, Object>,
}

/// One of the files that are joined.
struct Part {
    /// The files are put in the order of their positions.
    position: u64,
    page_tree: Object,
    page_count: i64,
    /// The page labels, each with the index of the page at which it begins.
    labels: Vec<(Object, Object)>,
    /// The top of its structure, if it is tagged.
    element: Option<Object>,
    outline: Option<Outline>,
}

/// The top level of one file's outline.
struct Outline {
    first: ObjectId,
    last: ObjectId,
    count: i64,
}

/// A file that is being copied. Objects are taken out of it as references to them are met.
struct Source {
    pdf: Document,
    new_ids: HashMap<ObjectId, ObjectId>,
    /// The objects that have their new id and have yet to be written.
    waiting: Vec<(ObjectId, Object)>,
    /// What is added to the file's keys in the tree of parents.
    first_key: i64,
    /// What is put before the identifiers of its tags.
    prefix: String,
}

impl Source {
    /// Makes the references to one of its objects lead to an object of the joined file.
    fn replace(&mut self, old: ObjectId, new: ObjectId) {
        self.pdf.objects.remove(&old);
        self.new_ids.insert(old, new);
    }

    /// Makes an entry of one of its objects lead to an object of the joined file.
    fn attach(&mut self, child: ObjectId, key: &str, parent: ObjectId) -> lopdf::Result<()> {
        let alias = self.pdf.new_object_id();
        self.pdf.get_dictionary_mut(child)?.set(key, alias);
        self.new_ids.insert(alias, parent);
        Ok(())
    }
}

impl Joiner {
    pub fn new(protection: Option<Protection>) -> io::Result<Self> {
        Ok(Self {
            out: Output::new(DOCUMENT, protection)?,
            fonts: Fonts::default(),
            parts: Vec::new(),
            catalog: dictionary! {"Type" => "Catalog", "Pages" => PAGES},
            trailer: Dictionary::new(),
            parents: Vec::new(),
            next_key: 0,
            identifiers: Vec::new(),
            held: HashMap::new(),
        })
    }

    pub fn add(&mut self, position: u64, mut file: File) -> io::Result<()> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let pdf = Document::load_mem(&bytes);
        pdf.and_then(|pdf| self.copy(position, pdf))
            .map_err(io_error)
    }

    fn copy(&mut self, position: u64, pdf: Document) -> lopdf::Result<()> {
        let (catalog, structure) = (pdf.catalog()?.clone(), Structure::of(&pdf));
        let mut part = Part {
            position,
            page_tree: catalog.get(b"Pages")?.clone(),
            page_count: pdf.page_iter().count() as i64,
            labels: entries_of(&catalog, b"PageLabels", &pdf)?,
            element: None,
            outline: None,
        };
        let source = &mut Source {
            pdf,
            new_ids: HashMap::new(),
            waiting: Vec::new(),
            first_key: self.next_key,
            prefix: format!("{:010}", self.parts.len()),
        };
        self.fonts.take_from(source, &mut self.out)?;
        source.attach(part.page_tree.as_reference()?, "Parent", PAGES)?;
        self.adopt(&mut part.page_tree, source)?;
        for (_, label) in &mut part.labels {
            self.adopt(label, source)?;
        }
        if let Some(structure) = structure {
            part.element = Some(self.copy_structure(structure, source)?);
        }
        if let Ok(root) = catalog.get(b"Outlines").and_then(Object::as_reference) {
            part.outline = self.copy_outline(root, source)?;
        }
        self.copy_description(position, catalog, source)?;
        while let Some((id, mut object)) = source.waiting.pop() {
            self.adopt(&mut object, source)?;
            if (part.outline.as_ref()).is_some_and(|it| [it.first, it.last].contains(&id)) {
                self.held.insert(id, object);
            } else {
                self.out.write(id, object)?;
            }
        }
        self.parts.push(part);
        Ok(())
    }

    /// Copies the tags of a file, and returns their top element.
    fn copy_structure(&mut self, own: Structure, source: &mut Source) -> lopdf::Result<Object> {
        source.pdf.get_dictionary_mut(own.top)?.set("S", "Part");
        source.attach(own.top, "P", DOCUMENT)?;
        let mut top = own.top.into();
        self.adopt(&mut top, source)?;
        for (key, mut parent) in own.parents {
            let key = source.first_key + key.as_i64()?;
            self.adopt(&mut parent, source)?;
            self.next_key = key + 1;
            self.parents.extend([key.into(), parent]);
        }
        for (identifier, mut element) in own.identified {
            let identifier = [source.prefix.as_bytes(), identifier.as_str()?].concat();
            self.adopt(&mut element, source)?;
            (self.identifiers).extend([Object::string_literal(identifier), element]);
        }
        Ok(top)
    }

    fn copy_outline(
        &mut self,
        root: ObjectId,
        source: &mut Source,
    ) -> lopdf::Result<Option<Outline>> {
        let own = source.pdf.get_dictionary(root)?.clone();
        source.replace(root, OUTLINE);
        let mut end = |key: &[u8]| match own.get(key) {
            Ok(entry) => self.new_id(entry.as_reference()?, source),
            Err(_) => Ok(None),
        };
        let ends = end(b"First")?.zip(end(b"Last")?);
        let count = own.get(b"Count").and_then(Object::as_i64).unwrap_or(0);
        Ok(ends.map(|(first, last)| Outline { first, last, count }))
    }

    /// Copies the metadata and the common entries of the catalogue. A title can depend on the
    /// record, so the metadata are those of the first file.
    fn copy_description(
        &mut self,
        position: u64,
        mut catalog: Dictionary,
        source: &mut Source,
    ) -> lopdf::Result<()> {
        if self.parts.iter().any(|part| part.position < position) {
            return Ok(());
        }
        let common = COMMON.into_iter().filter(|_| self.parts.is_empty());
        for key in Vec::from_iter(common.chain(["Metadata"])) {
            if let Some(mut value) = catalog.remove(key.as_bytes()) {
                self.adopt(&mut value, source)?;
                self.catalog.set(key, value);
            }
        }
        if let Some(mut information) = source.pdf.trailer.remove(b"Info") {
            self.adopt(&mut information, source)?;
            self.trailer.set("Info", information);
        }
        Ok(())
    }

    /// Changes the references and keys within `object` to those of the joined file.
    fn adopt(&mut self, object: &mut Object, source: &mut Source) -> lopdf::Result<()> {
        let dictionary = match object {
            Object::Reference(id) => {
                *object = self.new_id(*id, source)?.map_or(Object::Null, Object::from);
                return Ok(());
            }
            Object::Array(items) => {
                return items
                    .iter_mut()
                    .try_for_each(|item| self.adopt(item, source));
            }
            Object::Dictionary(dictionary) => dictionary,
            Object::Stream(stream) => {
                stream.dict.set("Length", stream.content.len() as i64);
                &mut stream.dict
            }
            _ => return Ok(()),
        };
        for (name, value) in dictionary.iter_mut() {
            match (&name[..], value) {
                (b"StructParent" | b"StructParents", Object::Integer(key)) => {
                    *key += source.first_key;
                }
                (b"ID", Object::String(identifier, _)) => {
                    identifier.splice(..0, source.prefix.bytes());
                }
                (_, value) => self.adopt(value, source)?,
            }
        }
        Ok(())
    }

    fn new_id(&mut self, old: ObjectId, source: &mut Source) -> lopdf::Result<Option<ObjectId>> {
        let Some(mut object) = source.pdf.objects.remove(&old) else {
            return Ok(source.new_ids.get(&old).copied());
        };
        let id = if let Object::Stream(_) = object {
            self.adopt(&mut object, source)?;
            self.out.write_once(object)?
        } else {
            let id = self.out.reserve();
            source.waiting.push((id, object));
            id
        };
        source.new_ids.insert(old, id);
        Ok(Some(id))
    }

    pub fn finish(mut self) -> io::Result<File> {
        self.parts.sort_by_key(|part| part.position);
        let finish = || {
            self.write_pages()?;
            self.write_structure()?;
            self.write_outline()?;
            self.fonts.write(&mut self.out)?;
            self.out.finish(self.catalog, self.trailer)
        };
        finish().map_err(io_error)
    }

    fn write_pages(&mut self) -> lopdf::Result<()> {
        let (mut count, mut labels) = (0, Vec::new());
        for part in &mut self.parts {
            if part.labels.is_empty() {
                part.labels
                    .push((0.into(), dictionary! {"S" => "D"}.into()));
            }
            for (index, label) in part.labels.drain(..) {
                labels.extend([(count + index.as_i64()?).into(), label]);
            }
            count += part.page_count;
        }
        self.catalog
            .set("PageLabels", dictionary! {"Nums" => labels});
        let trees = Vec::from_iter(self.parts.iter().map(|part| part.page_tree.clone()));
        let root = dictionary! {"Type" => "Pages", "Kids" => trees, "Count" => count};
        self.out.write(PAGES, root)
    }

    fn write_structure(&mut self) -> lopdf::Result<()> {
        let elements = Vec::from_iter(self.parts.iter().filter_map(|part| part.element.clone()));
        if elements.len() == self.parts.len() {
            self.catalog.set("StructTreeRoot", STRUCTURE);
            self.catalog.set("MarkInfo", dictionary! {"Marked" => true});
        }
        let parents = dictionary! {"Nums" => std::mem::take(&mut self.parents)};
        let mut root =
            dictionary! {"Type" => "StructTreeRoot", "K" => DOCUMENT, "ParentTree" => parents};
        if !self.identifiers.is_empty() {
            let identifiers = std::mem::take(&mut self.identifiers);
            root.set("IDTree", dictionary! {"Names" => identifiers});
        }
        self.out.write(STRUCTURE, root)?;
        let document = dictionary! {"S" => "Document", "P" => STRUCTURE, "K" => elements};
        self.out.write(DOCUMENT, document)
    }

    fn write_outline(&mut self) -> lopdf::Result<()> {
        let outlines = Vec::from_iter(self.parts.iter().filter_map(|it| it.outline.as_ref()));
        for pair in outlines.windows(2) {
            let (before, after) = (pair[0].last, pair[1].first);
            for (entry, key, neighbour) in [(before, "Next", after), (after, "Prev", before)] {
                if let Some(entry) = self.held.get_mut(&entry) {
                    entry.as_dict_mut()?.set(key, neighbour);
                }
            }
        }
        for id in outlines.iter().flat_map(|it| [it.first, it.last]) {
            if let Some(entry) = self.held.remove(&id) {
                self.out.write(id, entry)?;
            }
        }
        let mut root = dictionary! {"Type" => "Outlines"};
        if let Some((start, end)) = outlines.first().zip(outlines.last()) {
            root.set("First", start.first);
            root.set("Last", end.last);
            root.set("Count", outlines.iter().map(|it| it.count).sum::<i64>());
            self.catalog.set("Outlines", OUTLINE);
        }
        self.out.write(OUTLINE, root)
    }
}

fn io_error(error: lopdf::Error) -> io::Error {
    match error {
        lopdf::Error::IO(error) => error,
        other => io::Error::other(other),
    }
}

/// The tags of one file.
struct Structure {
    top: ObjectId,
    parents: Vec<(Object, Object)>,
    identified: Vec<(Object, Object)>,
}

impl Structure {
    /// Returns `None` unless the file's tags have a single element at their top.
    fn of(pdf: &Document) -> Option<Self> {
        let root = (pdf.get_dict_in_dict(pdf.catalog().ok()?, b"StructTreeRoot")).ok()?;
        let top = match root.get(b"K").ok()? {
            Object::Array(only) if only.len() == 1 => &only[0],
            top => top,
        };
        Some(Self {
            top: top.as_reference().ok()?,
            parents: entries_of(root, b"ParentTree", pdf).ok()?,
            identified: entries_of(root, b"IDTree", pdf).ok()?,
        })
    }
}

/// The keys and values, in order, of the name tree or number tree that `owner` may have under `key`
/// (ISO 32000-1, 7.9.6 and 7.9.7).
fn entries_of(
    owner: &Dictionary,
    key: &[u8],
    pdf: &Document,
) -> lopdf::Result<Vec<(Object, Object)>> {
    let (mut entries, mut nodes) = (Vec::new(), Vec::from_iter(owner.get(key)));
    let mut seen = HashSet::new();
    while let Some(node) = nodes.pop() {
        let (id, node) = pdf.dereference(node)?;
        // A damaged tree may lead back into itself.
        if id.is_some_and(|id| !seen.insert(id)) {
            continue;
        }
        let node = node.as_dict()?;
        let array = |key: &[u8]| node.get_deref(key, pdf).and_then(Object::as_array);
        if let Ok(kids) = array(b"Kids") {
            nodes.extend(kids.iter().rev());
            continue;
        }
        let pairs = array(b"Nums").or_else(|_| array(b"Names"))?.as_chunks().0;
        entries.extend(
            pairs
                .iter()
                .map(|[key, value]| (key.clone(), value.clone())),
        );
    }
    Ok(entries)
}
