//! A throwaway copy of a document as it reads with every change accepted and no comments.

mod links;
mod markup;

use quick_xml::events::attributes::Attributes;

use super::limits::MAX_ELEMENTS;
use super::package::{CONTENT_TYPES, relationships_part};
use super::xml::{Dialect, Element, Ns, Xml, parse_fragment, w};
use super::{Document, Error};

/// What takes an element's place, or `None` if it stays as it is.
pub(crate) type Replacement = Option<Vec<Element>>;

/// The parts besides the main one that can hold tracked changes.
const REVISABLE_PARTS: [&str; 6] = [
    "header",
    "footer",
    "footnotes",
    "endnotes",
    "styles",
    "numbering",
];

impl Document {
    /// The copy shares whatever it did not have to change. It is not fit to be edited.
    pub(crate) fn final_view(&self) -> Result<Document, Error> {
        let mut view = self.with_stories(|_, root| accept_within(root))?;
        view.remove_comment_parts()?;
        Ok(view)
    }

    /// A copy in which `edit` has had the name and the root of each part that can be revised.
    fn with_stories(
        &self,
        mut edit: impl FnMut(&str, &Element) -> Result<Option<Element>, Error>,
    ) -> Result<Document, Error> {
        let mut view = self.clone();
        let mut parts = vec![self.main.as_str()];
        for kind in REVISABLE_PARTS {
            parts.extend(self.package.related(&self.main, kind)?);
        }
        for part in parts {
            if let Some(root) = edit(part, self.package.root(part)?)? {
                *view.package.root_mut(part)? = root;
            }
        }
        Ok(view)
    }

    fn remove_comment_parts(&mut self) -> Result<(), Error> {
        let holds_comments = |type_uri: &str| {
            let kind = type_uri.rsplit('/').next().unwrap_or_default();
            kind.starts_with("comments") || kind == "people"
        };
        let relationships = self.package.relationships(&self.main)?.into_iter();
        let parts: Vec<String> = relationships
            .filter(|relationship| holds_comments(&relationship.type_uri))
            .filter_map(|relationship| relationship.part_name(&self.main))
            .collect();
        if parts.is_empty() {
            return Ok(());
        }
        let value = |entry: &Element, name| {
            entry
                .attribute(Ns::None, name)
                .unwrap_or_default()
                .into_owned()
        };
        let relationships = self.package.root_mut(&relationships_part(&self.main))?;
        (relationships.children_mut()).retain(|entry| !holds_comments(&value(entry, "Type")));
        let types = self.package.root_mut(CONTENT_TYPES)?;
        types.children_mut().retain(|entry| {
            let name = value(entry, "PartName");
            !(parts.iter()).any(|part| part.eq_ignore_ascii_case(name.trim_start_matches('/')))
        });
        for part in parts {
            self.package.remove(&relationships_part(&part));
            self.package.remove(&part);
        }
        Ok(())
    }
}

fn accept_within(parent: &Element) -> Result<Option<Element>, Error> {
    let joined = join_paragraphs(parent)?;
    let parent = joined.as_ref().unwrap_or(parent);
    let accepted = replace_children(parent, |child| accept(child, parent))?;
    Ok(accepted.or(joined))
}

fn accept(element: &Element, parent: &Element) -> Result<Replacement, Error> {
    if is_dropped(element) {
        return Ok(Some(Vec::new()));
    }
    let changed = accept_within(element)?;
    if matches!(element.name(), (Ns::W, "ins" | "moveTo")) {
        return unwrap(changed.as_ref().unwrap_or(element), parent).map(Some);
    }
    Ok(changed.map(|changed| {
        let is_emptied = match changed.name() {
            (Ns::W, "tbl") => !changed.descendants().any(|row| row.is(Ns::W, "tr")),
            (Ns::W, "r") => changed
                .children()
                .iter()
                .all(|child| child.is(Ns::W, "rPr")),
            _ => false,
        };
        if is_emptied {
            Vec::new()
        } else {
            vec![changed]
        }
    }))
}

/// Whether `element` is deleted content, or only a record of a change or a comment.
fn is_dropped(element: &Element) -> bool {
    let is_marked = |properties, mark| {
        element
            .w(properties)
            .is_some_and(|found| found.w(mark).is_some())
    };
    match element.name() {
        (Ns::W, "tr") => is_marked("trPr", "del"),
        (Ns::W, "tc") => is_marked("tcPr", "cellDel"),
        (Ns::W, "del" | "moveFrom" | "cellIns" | "commentReference") => true,
        (Ns::W, name) => {
            name.ends_with("Change") || name.ends_with("RangeStart") || name.ends_with("RangeEnd")
        }
        // A fraction, root or the like carries the mark in its own properties.
        (Ns::Math, _) => element.children().first().is_some_and(|properties| {
            let control = properties.child(Ns::Math, "ctrlPr");
            properties.local().strip_suffix("Pr") == Some(element.local())
                && control.is_some_and(|control| control.w("del").is_some())
        }),
        _ => false,
    }
}

fn has_deleted_mark(block: &Element) -> bool {
    let mark = || block.w("pPr")?.w("rPr");
    block.is(Ns::W, "p")
        && mark().is_some_and(|mark| mark.w("del").or(mark.w("moveFrom")).is_some())
}

/// Moves the content of each paragraph whose mark is deleted into the paragraph after it.
fn join_paragraphs(parent: &Element) -> Result<Option<Element>, Error> {
    if !parent.children().iter().any(has_deleted_mark) {
        return Ok(None);
    }
    let is_block = |element: &&Element| {
        !is_dropped(element)
            && !matches!(
                element.local(),
                "bookmarkStart" | "bookmarkEnd" | "proofErr" | "sectPr"
            )
    };
    let (mut blocks, mut carried) = (Vec::new(), Vec::new());
    for (index, block) in parent.children().iter().enumerate() {
        if !block.is(Ns::W, "p") {
            blocks.push(block.clone());
            continue;
        }
        if has_deleted_mark(block) {
            let mut content = unwrap(block, parent)?;
            content.retain(|child| !child.is(Ns::W, "pPr") && !is_dropped(child));
            let next = parent.children()[index + 1..].iter().find(is_block);
            let is_blank = carried.is_empty() && content.is_empty();
            // With no paragraph to join it stays, unless it is blank and something else follows.
            if next.is_some_and(|next| next.is(Ns::W, "p") || is_blank) {
                carried.append(&mut content);
                continue;
            }
        }
        let place = usize::from(block.w("pPr").is_some());
        blocks.push(insert(block, parent, place, std::mem::take(&mut carried))?);
    }
    Ok(Some(with_children(parent, blocks)))
}

/// `parent` with its children replaced as `edit` says, or `None` if that leaves them all alone.
pub(crate) fn replace_children<E>(
    parent: &Element,
    mut edit: impl FnMut(&Element) -> Result<Replacement, E>,
) -> Result<Option<Element>, E> {
    let mut changed: Option<Vec<Element>> = None;
    for (index, child) in parent.children().iter().enumerate() {
        match (edit(child)?, &mut changed) {
            (Some(replacement), _) => changed
                .get_or_insert_with(|| parent.children()[..index].to_vec())
                .extend(replacement),
            (None, Some(children)) => children.push(child.clone()),
            (None, None) => {}
        }
    }
    Ok(changed.map(|children| with_children(parent, children)))
}

pub(crate) fn with_children(parent: &Element, children: Vec<Element>) -> Element {
    let mut copy = parent.clone();
    *copy.children_mut() = children;
    copy
}

/// `element`, a child of `parent`, with `added` among its children from `place` on.
pub(crate) fn insert(
    element: &Element,
    parent: &Element,
    place: usize,
    added: Vec<Element>,
) -> Result<Element, Error> {
    let mut copy = element.clone();
    if added.is_empty() {
        return Ok(copy);
    }
    if element.is_empty_tag() {
        let mut text = String::new();
        element.write_around("", &mut text);
        copy = parse_children(text, parent)?.remove(0);
    }
    copy.children_mut().splice(place..place, added);
    Ok(copy)
}

/// The children of `wrapper`, fit to stand in `parent`: they take its namespace declarations along.
pub(crate) fn unwrap(wrapper: &Element, parent: &Element) -> Result<Vec<Element>, Error> {
    if std::sync::Arc::ptr_eq(wrapper.scope(), parent.scope()) {
        return Ok(wrapper.children().to_vec());
    }
    let inherited = declarations(wrapper);
    let mut text = String::new();
    for child in wrapper.children() {
        let own = declarations(child);
        let start = text.len() + child.lead().len();
        child.write(&mut text);
        let rest = text.split_off(start + name_length(&text[start..]));
        for (name, uri) in &inherited {
            if own.iter().all(|(declared, _)| declared != name) {
                text.extend([" ", name, "=\"", &uri.replace('"', "&quot;"), "\""]);
            }
        }
        text.push_str(&rest);
    }
    parse_children(text, parent)
}

pub(crate) fn parse_children(text: String, parent: &Element) -> Result<Vec<Element>, Error> {
    Ok(parse_fragment(text, parent, 0, MAX_ELEMENTS)?.0)
}

/// New children for `parent`. The renderers read both dialects, even in one part.
pub(crate) fn build(
    xml: impl IntoIterator<Item = Xml>,
    parent: &Element,
) -> Result<Vec<Element>, Error> {
    let mut text = String::new();
    for element in xml {
        element.write(parent.scope(), Dialect::Transitional, &mut text);
    }
    parse_children(text, parent)
}

pub(crate) fn text(characters: &str) -> Xml {
    w("t")
        .attribute(Ns::Xml, "space", "preserve")
        .text(characters)
}

/// The length of the `<` and the name that `xml` starts with.
fn name_length(xml: &str) -> usize {
    xml.find([' ', '\t', '\r', '\n', '/', '>'])
        .unwrap_or(xml.len())
}

/// The `xmlns` attributes of `element`, as written.
fn declarations(element: &Element) -> Vec<(String, String)> {
    let mut text = String::new();
    with_children(element, Vec::new()).write(&mut text);
    let tag = &text[element.lead().len()..];
    Attributes::new(tag, name_length(tag))
        .map_while(Result::ok)
        .filter(|attribute| attribute.key.as_namespace_binding().is_some())
        .map(|attribute| (attribute.key.0.to_owned(), attribute.value.into_owned()))
        .collect()
}
