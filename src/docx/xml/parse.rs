//! Builds the tree without recursion, and refuses XML that is not well formed or is too costly.

use std::fmt::Display;
use std::hash::BuildHasher;
use std::sync::Arc;

use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesDecl, Event};
use quick_xml::{Reader, XmlVersion};
use rustc_hash::FxBuildHasher;

use super::namespace::{Binding, split_name};
use super::{Bounds, Element, Node, Ns, Scope, Source, text};
use crate::Error;
use crate::limits::{MAX_ATTRIBUTES, MAX_DEPTH, MAX_XML_BYTES, too_many_elements};

/// Parses a whole part into a nameless element whose only child is the root.
/// `room` is the greatest [`Element::weight`] to allow; the actual one is returned.
pub fn parse_document(text: String, room: usize) -> Result<(Element, usize), Error> {
    let (top, weight) = parse(text, Scope::initial(), 0, room)?;
    if top.children.len() != 1 {
        let message = "malformed XML: there must be exactly one root element";
        return Err(Error::invalid_document(message));
    }
    Ok((Element(Arc::new(top), Bounds::EMPTY), weight))
}

/// Parses elements, each with its lead, to become children of `parent`, which is at `depth`.
pub fn parse_fragment(
    text: String,
    parent: &Element,
    depth: usize,
    room: usize,
) -> Result<(Vec<Element>, usize), Error> {
    let (top, weight) = parse(text, Arc::clone(parent.scope()), depth, room)?;
    if top.tail != top.end {
        let message = "malformed XML: a fragment must end with an element";
        return Err(Error::invalid_document(message));
    }
    Ok((top.children, weight))
}

fn parse(
    text: String,
    scope: Arc<Scope>,
    depth: usize,
    room: usize,
) -> Result<(Node, usize), Error> {
    if text.len() > MAX_XML_BYTES {
        let message = format!("the XML is longer than {MAX_XML_BYTES} bytes");
        return Err(Error::too_large(message));
    }
    let text = Arc::new(text);
    let source = Arc::new(Source {
        text: Arc::clone(&text),
        scope,
    });
    let mut parser = Parser {
        text: &text,
        position: 0,
        depth,
        room,
        current: Node::at(source, 0, 0),
        ancestors: Vec::new(),
        finished: Vec::new(),
        names: Vec::new(),
        recent: None,
        known: vec![None; (text.len() / 256).clamp(1, KNOWN_TAGS).next_power_of_two()],
    };
    parser.run()?;
    let mut top = parser.current;
    top.children = parser.finished;
    top.end = text.len() as u32;
    Ok((top, room - parser.room))
}

impl Node {
    fn at(source: Arc<Source>, lead: u32, open: u32) -> Self {
        Self {
            source,
            children: Vec::new(),
            lead,
            open,
            local: open,
            attributes: open,
            content: open,
            tail: open,
            end: open,
            id: 0,
            declared: 0,
            ns: Ns::None,
            intact: true,
        }
    }
}

/// Word repeats a few hundred start tags, attributes and all, so each is checked once.
const KNOWN_TAGS: usize = 1024;
const ELEMENTS_PER_POLL: usize = 1024;

/// A start tag that is well formed and declares nothing.
#[derive(Clone, Copy)]
struct KnownTag<'a> {
    tag: &'a str,
    /// Every scope lives as long as its elements, so no other can have this address.
    scope: *const Scope,
    name: (Ns, &'a str),
}

struct Parser<'a> {
    text: &'a str,
    /// Where the event being handled starts.
    position: usize,
    depth: usize,
    room: usize,
    current: Node,
    /// Each open ancestor, with the index in `finished` where its open child's children start.
    ancestors: Vec<(Node, usize)>,
    /// The children of all open elements. One stack lets each get a vector of the exact size.
    finished: Vec<Element>,
    names: Vec<&'a str>,
    /// The prefix resolved last in the current scope. Nearly every name repeats it.
    recent: Option<(&'a str, Ns)>,
    /// The tags that have been checked, by a hash of each. A collision only costs a second check.
    known: Vec<Option<KnownTag<'a>>>,
}

impl<'a> Parser<'a> {
    fn malformed(&self, cause: impl Display) -> Error {
        let position = self.position;
        Error::invalid_document(format!("malformed XML at byte {position}: {cause:.200}"))
    }

    fn run(&mut self) -> Result<(), Error> {
        if let Some((position, character)) = text::first_illegal(self.text) {
            self.position = position;
            let code = u32::from(character);
            return Err(self.malformed(format!("the character U+{code:04X} is not allowed")));
        }
        let body = self.text.trim_start_matches('\u{FEFF}');
        let mark = self.text.len() - body.len();
        let mut reader = Reader::from_str(body);
        loop {
            self.position = mark + reader.buffer_position() as usize;
            let event = reader.read_event();
            let event = event.map_err(|error| self.malformed(error.to_string()))?;
            let end = mark + reader.buffer_position() as usize;
            let outside = self.depth == 0;
            match event {
                Event::Start(tag) => self.open(tag.name().0.len(), tag.len(), end)?,
                Event::Empty(tag) => {
                    self.open(tag.name().0.len(), tag.len(), end)?;
                    self.close(end)?;
                }
                Event::End(_) => self.close(end)?,
                Event::Text(text) if outside && text.trim_ascii().is_empty() => {}
                Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) if outside => {
                    return Err(self.malformed("text outside the root element"));
                }
                Event::GeneralRef(reference) if text::resolve(&reference).is_none() => {
                    return Err(self.malformed(format!("bad reference &{};", &*reference)));
                }
                Event::Decl(declaration) if outside && self.position == mark => {
                    check_encoding(&declaration)?;
                }
                Event::Decl(_) => return Err(self.malformed("a misplaced XML declaration")),
                Event::DocType(_) => return Err(self.malformed("a DTD is not allowed")),
                Event::Eof if self.ancestors.is_empty() => return Ok(()),
                Event::Eof => return Err(self.malformed("it ends inside an element")),
                _ => {}
            }
        }
    }

    fn open(&mut self, name_length: usize, tag_length: usize, end: usize) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            let message = format!("the XML is nested more than {MAX_DEPTH} elements deep");
            return Err(Error::invalid_document(message));
        }
        let start = self.position + 1;
        let tag = &self.text[start..start + tag_length];
        let (name, attributes) = tag.split_at(name_length);
        let scope = Arc::as_ptr(&self.current.source.scope);
        let slot = FxBuildHasher.hash_one(tag) as usize & (self.known.len() - 1);
        let known = self.known[slot].filter(|it| it.scope == scope && it.tag == tag);
        let bindings = self.read_attributes(if known.is_some() { "" } else { attributes })?;
        let room = self.room.checked_sub(1 + bindings.len());
        self.room = room.ok_or_else(too_many_elements)?;
        if self.room.is_multiple_of(ELEMENTS_PER_POLL) {
            crate::stop::poll();
        }

        let source = Arc::clone(&self.current.source);
        let node = Node::at(source, self.current.tail, self.position as u32);
        let parent = std::mem::replace(&mut self.current, node);
        self.ancestors.push((parent, self.finished.len()));
        if !bindings.is_empty() {
            self.declare(bindings)?;
        }
        for index in 0..self.names.len() {
            self.resolve(self.names[index])?;
        }
        let (ns, local) = known.map_or_else(|| self.resolve(name), |it| Ok(it.name))?;
        if known.is_none() && self.current.declared == 0 {
            let name = (ns, local);
            self.known[slot] = Some(KnownTag { tag, scope, name });
        }
        let node = &mut self.current;
        node.ns = ns;
        node.attributes = (start + name_length) as u32;
        node.local = node.attributes - local.len() as u32;
        node.content = end as u32;
        node.tail = end as u32;
        Ok(())
    }

    fn close(&mut self, end: usize) -> Result<(), Error> {
        let Some((parent, first_child)) = self.ancestors.pop() else {
            return Err(self.malformed("an end tag without a start tag"));
        };
        let mut node = std::mem::replace(&mut self.current, parent);
        node.end = end as u32;
        node.children = self.finished.drain(first_child..).collect();
        if node.declared > 0 {
            self.recent = None;
        }
        self.current.tail = node.end;
        self.finished.push(Element(Arc::new(node), Bounds::EMPTY));
        self.depth -= 1;
        Ok(())
    }

    /// Leaves the attributes' names in `names`, and returns the declarations that change a prefix.
    fn read_attributes(&mut self, text: &'a str) -> Result<Vec<Binding>, Error> {
        let mut bindings = Vec::new();
        self.names.clear();
        if text.is_empty() {
            return Ok(bindings);
        }
        let special = memchr::memchr2(b'<', b'&', text.as_bytes()).is_some();
        for attribute in Attributes::new(text, 0).with_checks(false) {
            let attribute = attribute.map_err(|error| self.malformed(error))?;
            let name = attribute.key.0;
            if self.names.contains(&name) {
                return Err(self.malformed(format!("a repeated attribute {name}")));
            }
            if self.names.len() == MAX_ATTRIBUTES {
                let message = format!("an element has more than {MAX_ATTRIBUTES} attributes");
                return Err(Error::too_large(message));
            }
            self.names.push(name);
            let declared = match split_name(name) {
                ("", "xmlns") => Some(""),
                ("xmlns", prefix) => Some(prefix),
                _ if special => None,
                _ => continue,
            };
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok();
            let value = value
                .filter(|value| {
                    !attribute.value.contains('<') && text::first_illegal(value).is_none()
                })
                .ok_or_else(|| self.malformed(format!("a bad value for the attribute {name}")))?;
            if let Some(prefix) = declared {
                let outer = self.current.source.scope.resolve(prefix);
                if outer.is_none_or(|outer| *outer.uri != *value) {
                    bindings.push(Binding::new(prefix, &value));
                }
            }
        }
        Ok(bindings)
    }

    fn declare(&mut self, bindings: Vec<Binding>) -> Result<(), Error> {
        self.current.declared = bindings.len() as u16;
        let scope = self.current.source.scope.with(bindings);
        if scope.bindings().count() > MAX_ATTRIBUTES {
            let message = format!("more than {MAX_ATTRIBUTES} namespace prefixes are in force");
            return Err(Error::too_large(message));
        }
        let text = Arc::clone(&self.current.source.text);
        self.current.source = Arc::new(Source { text, scope });
        self.recent = None;
        Ok(())
    }

    fn resolve(&mut self, name: &'a str) -> Result<(Ns, &'a str), Error> {
        let (prefix, local) = split_name(name);
        let starts = |byte: u8| byte.is_ascii_alphabetic() || byte == b'_' || !byte.is_ascii();
        let follows = |byte: u8| starts(byte) || matches!(byte, b'0'..=b'9' | b'-' | b'.');
        if !local.bytes().next().is_some_and(starts) || !local.bytes().all(follows) {
            return Err(self.malformed(format!("a bad name {name:?}")));
        }
        let ns = match self.recent {
            Some((recent, ns)) if recent == prefix => ns,
            _ if prefix == "xmlns" => Ns::Other,
            _ if prefix == "xml" => Ns::Xml,
            _ => {
                let binding = self.current.source.scope.resolve(prefix);
                let undeclared = || self.malformed(format!("an undeclared prefix in {name}"));
                let ns = binding.ok_or_else(undeclared)?.ns;
                self.recent = Some((prefix, ns));
                ns
            }
        };
        Ok((ns, local))
    }
}

/// New text written into a part that declares another encoding would be misread.
fn check_encoding(declaration: &BytesDecl) -> Result<(), Error> {
    match declaration.encoding() {
        Some(Ok(name)) if !name.to_ascii_lowercase().starts_with("utf") => {
            Err(Error::invalid_document(format!(
                "the XML declares the encoding {name:.40}; a Word file must use UTF-8 or UTF-16"
            )))
        }
        _ => Ok(()),
    }
}
