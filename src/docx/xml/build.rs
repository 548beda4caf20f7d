//! The one way to make or change XML: a draft, which keeps schema order.
//!
//! A draft of an existing element remembers it, so that what is not changed keeps its bytes.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::order::schema_order;
use super::{Element, Ns, on_off};

/// An element that is not in a tree.
#[derive(Clone)]
pub struct Xml {
    pub(super) ns: Ns,
    pub(super) name: &'static str,
    pub(super) origin: Option<Element>,
    /// These attributes override the origin's. `None` removes one.
    pub(super) attributes: Vec<(Ns, &'static str, Option<String>)>,
    /// The children are drafted from the origin's on first use.
    pub(super) children: OnceCell<Vec<Xml>>,
    pub(super) text: String,
    /// The element whose lead (the white space and comments before it) a new one takes over.
    pub(super) predecessor: Option<Element>,
    /// The block id, or zero for one that is yet to be given.
    pub id: u32,
}

/// A WordprocessingML element.
pub fn w(name: &'static str) -> Xml {
    Xml::new(Ns::W, name)
}

/// Most elements have one child or one attribute, and a vector would start with room for four.
fn reserve_one<T>(items: &mut Vec<T>) {
    if items.len() == items.capacity() {
        items.reserve_exact(items.len().max(1));
    }
}

impl From<&Element> for Xml {
    fn from(element: &Element) -> Self {
        Self {
            origin: Some(element.clone()),
            id: element.0.id,
            ..Self::new(element.ns(), "")
        }
    }
}

/// Building a draft.
impl Xml {
    pub fn new(ns: Ns, name: &'static str) -> Self {
        Self {
            ns,
            name,
            origin: None,
            attributes: Vec::new(),
            children: OnceCell::new(),
            text: String::new(),
            predecessor: None,
            id: 0,
        }
    }

    pub fn attribute(mut self, ns: Ns, name: &'static str, value: impl ToString) -> Self {
        self.assign_in(ns, name, Some(value.to_string()));
        self
    }

    /// Adds an attribute in the namespace that this element's vocabulary uses for its own.
    pub fn set(mut self, name: &'static str, value: impl ToString) -> Self {
        self.assign(name, value);
        self
    }

    pub fn val(self, value: impl ToString) -> Self {
        self.set("val", value)
    }

    pub fn text(mut self, text: &str) -> Self {
        self.text.push_str(text);
        self
    }

    pub fn child(mut self, child: Xml) -> Self {
        self.add(child);
        self
    }

    pub fn children(self, children: impl IntoIterator<Item = Xml>) -> Self {
        children.into_iter().fold(self, Self::child)
    }

    /// Gives nothing if there are no children. An element of properties is left out when it is
    /// empty.
    pub fn unless_childless(self) -> Option<Self> {
        (!self.nodes().is_empty()).then_some(self)
    }
}

/// Looking into a draft. Names without a namespace are WordprocessingML.
impl Xml {
    pub fn origin(&self) -> Option<&Element> {
        self.origin.as_ref()
    }

    pub fn name(&self) -> (Ns, &str) {
        (self.ns, self.origin().map_or(self.name, Element::local))
    }

    /// The name of a WordprocessingML element. Any other has none.
    pub fn tag(&self) -> &str {
        match self.name() {
            (Ns::W, name) => name,
            _ => "",
        }
    }

    pub fn is(&self, tag: &str) -> bool {
        self.tag() == tag
    }

    pub fn nodes(&self) -> &[Xml] {
        let original = || self.origin().map_or(&[][..], Element::children);
        (self.children).get_or_init(|| original().iter().map(Self::from).collect())
    }

    pub fn w(&self, tag: &str) -> Option<&Xml> {
        self.nodes().iter().find(|child| child.is(tag))
    }

    /// This element and everything below it, in document order.
    pub fn descendants(&self) -> impl Iterator<Item = &Xml> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let element = pending.pop()?;
            pending.extend(element.nodes().iter().rev());
            Some(element)
        })
    }

    fn own_ns(&self) -> Ns {
        if matches!(self.ns, Ns::W | Ns::W15) {
            self.ns
        } else {
            Ns::None
        }
    }

    pub fn get_in(&self, ns: Ns, name: &str) -> Option<Cow<'_, str>> {
        match (self.attributes.iter()).find(|it| (it.0, it.1) == (ns, name)) {
            Some((.., value)) => value.as_deref().map(Cow::Borrowed),
            None => self.origin()?.attribute(ns, name),
        }
    }

    pub fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        self.get_in(self.own_ns(), name)
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.get(name)?.trim().parse().ok()
    }

    /// Whether this on/off element is on, as it is when it has no value.
    pub fn is_on(&self) -> bool {
        self.get("val").is_none_or(|value| on_off(&value))
    }

    pub fn content(&self) -> Cow<'_, str> {
        (self.origin()).map_or(Cow::Borrowed(&self.text), Element::text)
    }

    /// Whether it is a draft of `element` that differs, if at all, only in its children.
    pub fn continues(&self, element: &Element) -> bool {
        self.origin().map(Element::identity) == Some(element.identity())
            && self.attributes.is_empty()
            && self.id == element.0.id
            && (!element.is_empty_tag() || self.nodes().is_empty())
    }

    /// Whether its children may differ from the origin's.
    pub fn is_expanded(&self) -> bool {
        self.children.get().is_some()
    }
}

/// Changing a draft.
impl Xml {
    pub fn nodes_mut(&mut self) -> &mut Vec<Xml> {
        self.nodes();
        self.children.get_mut().expect("they were just drafted")
    }

    pub fn assign_in(&mut self, ns: Ns, name: &'static str, value: Option<String>) {
        if self.get_in(ns, name).as_deref() != value.as_deref() {
            self.attributes.retain(|it| (it.0, it.1) != (ns, name));
            reserve_one(&mut self.attributes);
            self.attributes.push((ns, name, value));
        }
    }

    pub fn assign(&mut self, name: &'static str, value: impl ToString) -> &mut Self {
        self.assign_in(self.own_ns(), name, Some(value.to_string()));
        self
    }

    pub fn unset(&mut self, names: &[&'static str]) -> &mut Self {
        for name in names {
            self.assign_in(self.own_ns(), name, None);
        }
        self
    }

    /// Adds a child where the schema wants it, or else last.
    pub fn add(&mut self, child: Xml) -> &mut Xml {
        let order = schema_order(self.tag());
        let rank = |xml: &Xml| order.iter().position(|name| *name == xml.tag());
        let nodes = self.nodes_mut();
        let index = rank(&child).map_or(nodes.len(), |own| {
            let precedes = |sibling: &Xml| rank(sibling).is_some_and(|rank| rank <= own);
            nodes.iter().rposition(precedes).map_or(0, |last| last + 1)
        });
        reserve_one(nodes);
        nodes.insert(index, child);
        &mut nodes[index]
    }

    /// Puts the children in the schema's order, if another program left them out of it.
    pub fn sort(&mut self) {
        let order = schema_order(self.tag());
        let rank = |xml: &Xml| order.iter().position(|name| *name == xml.tag());
        if !self.nodes().iter().filter_map(rank).is_sorted() {
            self.nodes_mut()
                .sort_by_key(|it| rank(it).unwrap_or(order.len()));
        }
    }

    /// Adds a child in place of those of the same name.
    pub fn put(&mut self, child: Xml) -> &mut Xml {
        self.remove(child.tag());
        self.add(child)
    }

    /// Removes the children of this name, and returns the first.
    pub fn remove(&mut self, tag: &str) -> Option<Xml> {
        let removed: Vec<_> = self.nodes_mut().extract_if(.., |it| it.is(tag)).collect();
        removed.into_iter().next()
    }

    pub fn w_mut(&mut self, tag: &str) -> Option<&mut Xml> {
        self.nodes_mut().iter_mut().find(|child| child.is(tag))
    }

    /// The child of this name, which is added if there is none.
    pub fn ensure(&mut self, tag: &'static str) -> &mut Xml {
        match self.nodes().iter().position(|child| child.is(tag)) {
            Some(index) => &mut self.nodes_mut()[index],
            None => self.add(w(tag)),
        }
    }

    /// Visits this element, and what is below each element for which `visit` returns true.
    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Xml) -> bool) {
        if visit(self) {
            for child in self.nodes_mut() {
                child.walk(visit);
            }
        }
    }

    /// Takes over the white space and XML comments in front of the element that it replaces.
    pub fn succeed(&mut self, replaced: &Xml) {
        self.predecessor = replaced.origin.clone();
    }

    /// A draft with this one's tag and attributes, without children or a block id.
    pub fn shell(&self) -> Self {
        Self {
            origin: self.origin.clone(),
            attributes: self.attributes.clone(),
            children: Vec::new().into(),
            ..Self::new(self.ns, self.name)
        }
    }
}
