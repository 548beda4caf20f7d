//! A lossless XML tree: each element is a set of offsets into the text it was parsed from.
//!
//! Only elements are nodes. Whatever stands before an element (text, comments, the declaration)
//! is its *lead*, and whatever follows its last child is its *tail*. So an index among children
//! means the same after the tree has been written and parsed again.

mod build;
mod ids;
mod namespace;
mod order;
mod parse;
mod tag;
mod text;
mod transplant;
mod value;
mod write;

use std::borrow::Cow;
use std::sync::Arc;

use quick_xml::XmlVersion;
use quick_xml::events::attributes::Attributes;

pub use build::{Xml, w};
pub use ids::is_block;
pub use namespace::{Dialect, Ns, Scope};
pub use parse::{parse_document, parse_fragment};
pub use tag::Tag;
pub use text::{Encoding, check_characters, escaped_length, normalize_line_ends};
pub use value::with_value;
pub use write::Fragment;

use ids::Bounds;
use namespace::split_name;

/// What an element costs in memory, with its allocator overhead and its parent's pointer.
pub const ELEMENT_BYTES: u64 = 112;

/// A shared element. Cloning is cheap, and writing copies only what another clone can see.
#[derive(Clone)]
pub struct Element(Arc<Node>, Bounds);

/// Tells apart the elements of a tree while that tree is borrowed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity(usize);

/// A parsed text and the prefixes in force in it. All the elements that see those prefixes share
/// it.
struct Source {
    text: Arc<String>,
    scope: Arc<Scope>,
}

#[derive(Clone)]
struct Node {
    source: Arc<Source>,
    children: Vec<Element>,
    /// These are offsets into the source. In order, they point to the lead, the `<` of the start
    /// tag, the local name, the attributes, the first byte after the start tag, the tail, and the
    /// first byte after the element.
    lead: u32,
    open: u32,
    local: u32,
    attributes: u32,
    content: u32,
    tail: u32,
    end: u32,
    /// The block id, or zero.
    id: u32,
    /// Prefixes that this element brings into force.
    declared: u16,
    ns: Ns,
    /// The source from `lead` to `end` is still this element's XML.
    intact: bool,
}

impl Element {
    fn slice(&self, start: u32, end: u32) -> &str {
        &self.0.source.text[start as usize..end as usize]
    }

    pub fn identity(&self) -> Identity {
        Identity(Arc::as_ptr(&self.0).addr())
    }

    pub fn ns(&self) -> Ns {
        self.0.ns
    }

    /// The name without its prefix.
    pub fn local(&self) -> &str {
        self.slice(self.0.local, self.0.attributes)
    }

    pub fn name(&self) -> (Ns, &str) {
        (self.ns(), self.local())
    }

    #[inline]
    pub fn is(&self, ns: Ns, local: &str) -> bool {
        // Most names differ in length, which is known without a look at the text.
        let Node {
            local: start,
            attributes: end,
            ..
        } = *self.0;
        (end - start) as usize == local.len() && self.ns() == ns && self.local() == local
    }

    pub fn namespace_uri(&self) -> &str {
        let (prefix, _) = split_name(self.slice(self.0.open + 1, self.0.attributes));
        let binding = self.scope().resolve(prefix);
        binding.map_or("", |binding| &binding.uri)
    }

    /// The prefixes in force inside this element.
    pub fn scope(&self) -> &Arc<Scope> {
        &self.0.source.scope
    }

    pub fn children(&self) -> &[Element] {
        &self.0.children
    }

    /// An empty-element tag has no room for children: check [`Self::is_empty_tag`] before adding.
    fn children_mut(&mut self) -> &mut Vec<Element> {
        let node = Arc::make_mut(&mut self.0);
        node.intact = false;
        &mut node.children
    }

    pub fn children_named<'a>(&'a self, ns: Ns, local: &str) -> impl Iterator<Item = &'a Element> {
        let children = self.children().iter();
        children.filter(move |child| child.is(ns, local))
    }

    pub fn child(&self, ns: Ns, local: &str) -> Option<&Element> {
        self.children_named(ns, local).next()
    }

    /// This element and everything below it, in document order.
    pub fn descendants(&self) -> impl Iterator<Item = &Element> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let element = pending.pop()?;
            pending.extend(element.children().iter().rev());
            Some(element)
        })
    }

    pub fn attribute(&self, ns: Ns, local: &str) -> Option<Cow<'_, str>> {
        let in_namespace = |prefix: &str| match prefix {
            "" => ns == Ns::None,
            _ => (self.scope().resolve(prefix)).is_some_and(|binding| binding.ns == ns),
        };
        let text = self.slice(self.0.attributes, self.0.content);
        let mut attributes = Attributes::new(text.trim_end_matches(['/', '>']), 0);
        let found = attributes.with_checks(false).flatten().find(|attribute| {
            let (prefix, name) = split_name(attribute.key.0);
            name == local && in_namespace(prefix)
        })?;
        found.normalized_value(XmlVersion::Implicit1_0).ok()
    }

    /// The namespace, name and value of each attribute that is no namespace declaration.
    pub fn attributes(&self) -> impl Iterator<Item = (Ns, &str, Cow<'_, str>)> {
        let text = self.slice(self.0.attributes, self.0.content);
        let mut attributes = Attributes::new(text.trim_end_matches(['/', '>']), 0);
        attributes.with_checks(false);
        attributes.flatten().filter_map(|attribute| {
            let (ns, name) = match split_name(attribute.key.0) {
                ("xmlns", _) | ("", "xmlns") => return None,
                ("", name) => (Ns::None, name),
                (prefix, name) => (self.scope().resolve(prefix)?.ns, name),
            };
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
            Some((ns, name, value))
        })
    }

    /// Each attribute's name as it is written, and its value. Namespace declarations are among them.
    pub fn written_attributes(&self) -> Vec<(&str, Cow<'_, str>)> {
        let text = self.slice(self.0.attributes, self.0.content);
        let mut attributes = Attributes::new(text.trim_end_matches(['/', '>']), 0);
        let all = attributes.with_checks(false).flatten();
        all.filter_map(|attribute| {
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
            Some((attribute.key.0, value))
        })
        .collect()
    }

    /// The raw XML between its last child, or else its start tag, and its end tag.
    pub fn tail(&self) -> &str {
        let tail = self.slice(self.0.tail, self.0.end);
        &tail[..tail.rfind("</").unwrap_or(tail.len())]
    }

    /// The character data of an element that has no children.
    pub fn text(&self) -> Cow<'_, str> {
        let tail = self.slice(self.0.tail, self.0.end);
        text::character_data(&tail[..tail.rfind('<').unwrap_or(0)])
    }

    /// Whether it is written `<a/>`.
    pub fn is_empty_tag(&self) -> bool {
        self.0.content == self.0.end && self.0.open != self.0.content
    }

    /// The raw XML between this element and the tag before it.
    pub fn lead(&self) -> &str {
        self.slice(self.0.lead, self.0.open)
    }

    /// Appends the lead and the element.
    pub fn write(&self, out: &mut String) {
        if self.0.intact {
            return out.push_str(self.slice(self.0.lead, self.0.end));
        }
        out.push_str(self.slice(self.0.lead, self.0.content));
        for child in self.children() {
            child.write(out);
        }
        out.push_str(self.slice(self.0.tail, self.0.end));
    }

    /// Appends the lead and an empty-element tag, opened up to hold `content`.
    pub fn write_around(&self, content: &str, out: &mut String) {
        debug_assert!(self.is_empty_tag());
        let start = self.slice(self.0.lead, self.0.content - 2);
        let name = self.slice(self.0.open + 1, self.0.attributes);
        out.extend([start, ">", content, "</", name, ">"]);
    }

    /// The XML of this element, without its lead.
    pub fn source(&self) -> Cow<'_, str> {
        if self.0.intact {
            return self.slice(self.0.open, self.0.end).into();
        }
        let mut text = String::new();
        self.write(&mut text);
        text.split_off(self.lead().len()).into()
    }

    /// The bytes that it took where it was parsed.
    pub fn source_length(&self) -> usize {
        (self.0.end - self.0.lead) as usize
    }

    /// What this subtree counts towards [`MAX_ELEMENTS`](crate::limits::MAX_ELEMENTS).
    pub fn weight(&self) -> usize {
        let below: usize = self.children().iter().map(Self::weight).sum();
        1 + usize::from(self.0.declared) + below
    }
}

/// The element that a path of indexes among children leads to.
pub fn descend<'a>(from: &'a Element, path: &[usize]) -> Option<&'a Element> {
    (path.iter()).try_fold(from, |element, &index| element.children().get(index))
}

/// The one reading of an on/off value (ECMA-376 22.9.2.7).
pub fn on_off(value: &str) -> bool {
    !matches!(value.trim(), "0" | "false" | "off")
}

/// Shorthands for the WordprocessingML namespace.
impl Element {
    pub fn w(&self, local: &str) -> Option<&Element> {
        self.child(Ns::W, local)
    }

    pub fn w_attribute(&self, local: &str) -> Option<Cow<'_, str>> {
        self.attribute(Ns::W, local)
    }

    pub fn w_number(&self, local: &str) -> Option<i64> {
        self.w_attribute(local)?.trim().parse().ok()
    }

    /// The `w:val` of a child.
    pub fn value_of(&self, child: &str) -> Option<Cow<'_, str>> {
        self.w(child)?.w_attribute("val")
    }

    pub fn number_of(&self, child: &str) -> Option<i64> {
        self.w(child)?.w_number("val")
    }

    /// An on/off child, which is on when it has no value.
    pub fn switch(&self, child: &str) -> Option<bool> {
        Some(self.w(child)?.is_on())
    }

    /// Whether this on/off element is on, as it is when it has no value.
    pub fn is_on(&self) -> bool {
        self.w_flag("val").unwrap_or(true)
    }

    /// An on/off attribute.
    pub fn w_flag(&self, local: &str) -> Option<bool> {
        self.w_attribute(local).as_deref().map(on_off)
    }
}
