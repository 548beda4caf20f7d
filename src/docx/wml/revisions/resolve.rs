//! Accepts or rejects the tracked changes in a draft.

use std::collections::HashSet;

use super::join::{Rejected, Siblings, has_content, has_text};
use super::{Effect, Revision, is_beside_formatting, is_range, is_revision, is_wrapper, retag};
use crate::wml::names::{Edge, is_range_mark, range_mark};
use crate::wml::tables::cells::{restart_merges, tops};
use crate::wml::view::View;
use crate::xml::{Element, Ns, Xml, w};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    Accept,
    Reject,
}

impl Resolution {
    /// Whether what `revision` wraps or marks goes.
    fn removes(self, revision: Revision) -> bool {
        revision.is_hidden_in(match self {
            Self::Accept => View::Final,
            Self::Reject => View::Original,
        })
    }
}

pub struct Resolver<'a> {
    pub resolution: Resolution,
    /// Where these are given, only the changes that they name are resolved.
    pub author: Option<&'a str>,
    pub ids: Option<HashSet<i64>>,
    /// The ids of the changes that have been resolved, and their number.
    pub seen: HashSet<i64>,
    pub count: usize,
    /// The ranges, such as a move's, whose start has been removed.
    ranges: HashSet<i64>,
}

impl Resolver<'_> {
    /// Makes a resolver that resolves every change.
    pub fn new(resolution: Resolution) -> Self {
        Self {
            resolution,
            author: None,
            ids: None,
            seen: HashSet::new(),
            count: 0,
            ranges: HashSet::new(),
        }
    }

    /// Resolves the changes in those children of an element that its draft holds.
    pub fn resolve(&mut self, parent: &mut Xml) {
        self.among(parent);
    }

    /// Whether `element` is a change whose content or paragraph mark will go.
    pub(super) fn will_remove(&self, element: &Element) -> bool {
        Revision::of(element).is_some_and(|revision| self.resolution.removes(revision))
            && self.picks(&element.into())
    }

    /// Whether the mark of a paragraph with these properties will go.
    pub fn will_remove_mark(&self, properties: Option<&Element>) -> bool {
        let mark = properties.and_then(|properties| properties.w("rPr"));
        let changes = mark.map_or(&[][..], Element::children);
        changes.iter().any(|change| self.will_remove(change))
    }

    pub fn picks(&self, node: &Xml) -> bool {
        self.author
            .is_none_or(|author| node.get("author").as_deref() == Some(author))
            && (self.ids.as_ref())
                .is_none_or(|ids| node.number("id").is_some_and(|id| ids.contains(&id)))
    }

    /// The change that `node` is, if it is one to resolve. It is then counted.
    fn take(&mut self, node: &Xml) -> Option<Revision> {
        let revision = Revision::named(node.tag()).filter(|_| self.picks(node))?;
        self.count += 1;
        self.seen.extend(node.number("id"));
        Some(revision)
    }

    /// Whether this end of a range goes.
    fn takes_range(&mut self, end: &Xml) -> bool {
        let id = end.number("id").unwrap_or_default();
        if matches!(range_mark(end.tag()), Some((_, Edge::Start))) && self.picks(end) {
            self.ranges.insert(id);
        }
        self.ranges.contains(&id) || self.author.is_none() && self.ids.is_none()
    }

    /// Resolves the changes in properties. Returns whether their owner is to go.
    fn properties(&mut self, properties: &mut Xml) -> bool {
        let (mut goes, mut former, mut merge) = (false, None, None);
        for mut child in std::mem::take(properties.nodes_mut()) {
            match (self.take(&child), self.resolution) {
                (Some(Revision::Formatting), Resolution::Reject) => {
                    former = Some(child.nodes().first().map_or(&[][..], Xml::nodes).to_vec());
                }
                (Some(Revision::CellMerge), Resolution::Accept) => {
                    merge = child.get("vMerge").map(String::from);
                }
                (Some(revision), _) => goes |= self.resolution.removes(revision),
                (None, _) if is_revision(child.tag()) => properties.nodes_mut().push(child),
                (None, _) => {
                    let held = !child.nodes().is_empty();
                    let is_marked = self.properties(&mut child);
                    let is_left_out = match child.tag() {
                        "rPr" => held && child.nodes().is_empty(),
                        "numPr" => is_marked,
                        _ => false,
                    };
                    goes |= is_marked && child.is("rPr");
                    properties
                        .nodes_mut()
                        .extend((!is_left_out).then_some(child));
                }
            }
        }
        if let Some(former) = former {
            (properties.nodes_mut()).retain(|child| is_beside_formatting(child.tag()));
            for child in former {
                if !is_beside_formatting(child.tag()) {
                    properties.add(child);
                }
            }
        }
        match merge.as_deref() {
            Some("rest") => drop(properties.put(w("vMerge").val("restart"))),
            Some(_) => drop(properties.put(w("vMerge").val("continue"))),
            None => {}
        }
        goes
    }

    /// Resolves the changes below `node`. Returns whether its properties say that it is to go.
    fn children(&mut self, node: &mut Xml) -> bool {
        node.origin().is_some_and(holds_change) && self.among(node)
    }

    fn among(&mut self, node: &mut Xml) -> bool {
        let mut goes = node.origin().is_some_and(|own| self.removes_structure(own));
        let mut siblings = Siblings::default();
        // The columns in which a removed row began a merged cell.
        let mut lost_tops = HashSet::new();
        for mut child in std::mem::take(node.nodes_mut()) {
            match child.tag() {
                "pPr" | "rPr" | "trPr" | "tcPr" | "tblPr" | "tblPrEx" | "tblGrid" | "sectPr" => {
                    let held = !child.nodes().is_empty();
                    goes |= self.properties(&mut child);
                    let is_optional = matches!(child.tag(), "pPr" | "rPr" | "trPr");
                    if !(held && is_optional && child.nodes().is_empty()) {
                        siblings.push(child);
                    }
                }
                tag if is_range(tag) => {
                    if !self.takes_range(&child) {
                        siblings.push(child);
                    }
                }
                "p" => self.paragraph(child, &mut siblings),
                _ => self.content(child, &mut siblings, &mut lost_tops),
            }
        }
        *node.nodes_mut() = siblings.finish(node.tag());
        goes
    }

    fn removes_structure(&self, element: &Element) -> bool {
        super::math_control(element).any(|mark| self.will_remove(mark))
    }

    fn paragraph(&mut self, mut paragraph: Xml, siblings: &mut Siblings) {
        let is_reformatted = |paragraph: &Xml| {
            let properties = paragraph.w("pPr");
            let mark = properties.and_then(|own| own.w("rPr"));
            [(properties, "pPrChange"), (mark, "rPrChange")]
                .map(|(owner, record)| owner.is_some_and(|owner| owner.w(record).is_some()))
        };
        let is_rejecting = self.resolution == Resolution::Reject;
        let before = is_rejecting.then(|| (has_text(&paragraph), is_reformatted(&paragraph)));
        if self.children(&mut paragraph) {
            return siblings.push_without_mark(paragraph);
        }
        let rejected = before.map(|(had_text, was_reformatted)| Rejected {
            content: had_text && !has_text(&paragraph),
            properties: was_reformatted != is_reformatted(&paragraph),
        });
        siblings.push_paragraph(paragraph, rejected);
    }

    fn content(&mut self, mut node: Xml, siblings: &mut Siblings, lost_tops: &mut HashSet<usize>) {
        let held = needs_content(&node) && has_content(&node);
        let goes = self.children(&mut node);
        if let Some(revision) = self.take(&node) {
            if self.resolution.removes(revision) {
                let ends = node
                    .descendants()
                    .filter(|inner| is_range_mark(inner.tag()));
                ends.for_each(|end| siblings.push(end.clone()));
            } else if is_wrapper(node.tag()) {
                for mut kept in std::mem::take(node.nodes_mut()) {
                    if revision.effect() == Effect::Delete {
                        retag(&mut kept, false);
                    }
                    siblings.push(kept);
                }
            }
        } else if held && !has_content(&node)
            || goes && matches!(node.name(), (Ns::W, "tr" | "tc") | (Ns::Math, _))
        {
            if node.is("tr") {
                lost_tops.extend(tops(&mut node));
            }
            siblings.remove(node);
        } else {
            if node.is("tr") && !lost_tops.is_empty() {
                restart_merges(&mut node, |column| lost_tops.contains(&column));
                lost_tops.clear();
            }
            siblings.push(node);
        }
    }
}

fn holds_change(element: &Element) -> bool {
    let is_change = matches!(element.name(), (Ns::W, tag) if is_revision(tag) || is_range(tag));
    is_change || element.children().iter().any(holds_change)
}

/// Whether an element that has lost all its content goes too.
fn needs_content(node: &Xml) -> bool {
    match node.name() {
        (Ns::W, "tbl" | "tr" | "hyperlink" | "fldSimple" | "smartTag" | "sdt") => true,
        (Ns::W, tag) => super::is_insertion(tag),
        (Ns::Math, name) => matches!(name, "r" | "oMath" | "oMathPara"),
        _ => false,
    }
}
