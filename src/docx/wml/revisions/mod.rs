//! Tracked changes: which elements record them, and what each side shows (ECMA-376 17.13.5).

pub mod bookmarks;
mod join;
pub mod moved_bookmarks;
pub mod moves;
mod resolve;

pub use resolve::{Resolution, Resolver};

use super::names::{is_comment_mark, is_header_footer_reference, is_properties_change, range_mark};
use super::view::View;
use crate::package::{Index, Spliced};
use crate::xml::{Element, Ns, Xml, w};
use crate::{Document, Error};

/// An element that records a change, and carries its id and author.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revision {
    /// The first four kinds wrap runs, or stand in the properties of a paragraph mark, row or
    /// equation.
    Insertion,
    Deletion,
    MoveTo,
    MoveFrom,
    CellInsertion,
    CellDeletion,
    CellMerge,
    /// Holds the former properties of its parent.
    Formatting,
    /// Holds a former list label, which there is no way to bring back.
    Numbering,
}

/// What a change does to the content that it wraps or marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Insert,
    Delete,
    Format,
}

impl Revision {
    /// The revision that a WordprocessingML element of this name records, if any.
    pub fn named(tag: &str) -> Option<Self> {
        Some(match tag {
            "ins" => Self::Insertion,
            "del" => Self::Deletion,
            "moveTo" => Self::MoveTo,
            "moveFrom" => Self::MoveFrom,
            "cellIns" => Self::CellInsertion,
            "cellDel" => Self::CellDeletion,
            "cellMerge" => Self::CellMerge,
            "numberingChange" => Self::Numbering,
            _ if is_properties_change(tag) => Self::Formatting,
            _ => return None,
        })
    }

    pub fn of(element: &Element) -> Option<Self> {
        match element.name() {
            (Ns::W, tag) => Self::named(tag),
            _ => None,
        }
    }

    pub fn effect(self) -> Effect {
        match self {
            Self::Insertion | Self::MoveTo | Self::CellInsertion => Effect::Insert,
            Self::Deletion | Self::MoveFrom | Self::CellDeletion => Effect::Delete,
            Self::CellMerge | Self::Formatting | Self::Numbering => Effect::Format,
        }
    }

    /// Whether `view` leaves out what it wraps or marks.
    pub fn is_hidden_in(self, view: View) -> bool {
        matches!(
            (self.effect(), view),
            (Effect::Delete, View::Final) | (Effect::Insert, View::Original)
        )
    }
}

impl Effect {
    pub fn of(element: &Element) -> Option<Self> {
        Revision::of(element).map(Revision::effect)
    }
}

pub fn is_revision(tag: &str) -> bool {
    Revision::named(tag).is_some()
}

pub fn is_insertion(tag: &str) -> bool {
    Revision::named(tag).map(Revision::effect) == Some(Effect::Insert)
}

pub fn is_removal(tag: &str) -> bool {
    Revision::named(tag).map(Revision::effect) == Some(Effect::Delete)
}

/// Whether it is a change that can hold runs.
pub fn is_wrapper(tag: &str) -> bool {
    use Revision::{Deletion, Insertion, MoveFrom, MoveTo};
    matches!(
        Revision::named(tag),
        Some(Insertion | Deletion | MoveTo | MoveFrom)
    )
}

/// Whether it is one end of a move, or of a change to custom XML markup.
pub fn is_range(tag: &str) -> bool {
    range_mark(tag).is_some_and(|(kind, _)| kind.ends_with("Range")) && !is_comment_mark(tag)
}

/// Whether `view` leaves out what this element wraps or marks.
pub fn is_hidden(element: &Element, view: View) -> bool {
    Revision::of(element).is_some_and(|revision| revision.is_hidden_in(view))
}

/// Whether the properties of a paragraph's mark, a row or a cell take their owner out of `view`.
pub fn hides_owner(properties: Option<&Element>, view: View) -> bool {
    let marks = properties.map_or(&[][..], Element::children);
    marks.iter().any(|mark| is_hidden(mark, view))
}

/// The changes and the formatting that a fraction, a root or the like carries in its own
/// properties (ECMA-376 22.1.2.23).
pub fn math_control(element: &Element) -> impl Iterator<Item = &Element> {
    let properties = element.children().first().filter(|first| {
        first.ns() == Ns::Math && first.local().strip_suffix("Pr") == Some(element.local())
    });
    let control = properties.and_then(|own| own.child(Ns::Math, "ctrlPr"));
    control.into_iter().flat_map(Element::descendants)
}

/// The change that these properties record. A deletion outranks an insertion, and both outrank
/// a change to the formatting of text or a paragraph.
pub fn revision_among(properties: Option<&Element>) -> Option<&Element> {
    let properties = properties?;
    let with_effect = |effect| {
        let mut marks = properties.children().iter();
        marks.find(|mark| Effect::of(mark) == Some(effect))
    };
    with_effect(Effect::Delete)
        .or_else(|| with_effect(Effect::Insert))
        .or_else(|| properties.w("rPrChange"))
        .or_else(|| properties.w("pPrChange"))
}

/// Children of properties that a record of former properties neither holds nor replaces.
pub fn is_beside_formatting(tag: &str) -> bool {
    is_revision(tag) || is_header_footer_reference(tag) || matches!(tag, "rPr" | "sectPr")
}

/// Swaps the elements that hold live text for those that hold deleted text, or back.
pub fn retag(node: &mut Xml, deleted: bool) {
    node.walk(&mut |node| {
        let tag = match (node.tag(), deleted) {
            ("t", true) => "delText",
            ("instrText", true) => "delInstrText",
            ("delText", false) => "t",
            ("delInstrText", false) => "instrText",
            (tag, _) => return tag != "txbxContent" && !is_removal(tag),
        };
        let space = node.get_in(Ns::Xml, "space").map(String::from);
        *node = w(tag).text(&node.content());
        node.assign_in(Ns::Xml, "space", space);
        false
    });
}

/// How many elements of a part record a change or anchor a comment.
struct MarkupCount(usize);

fn count_markup(elements: &[Element]) -> usize {
    let mut count = 0;
    for element in elements {
        count += count_markup(element.children());
        count += usize::from(match element.name() {
            // These are most of a document.
            (Ns::W, "p" | "r" | "t" | "pPr" | "rPr") => false,
            (Ns::W, tag) => is_revision(tag) || is_range(tag) || is_comment_mark(tag),
            _ => false,
        });
    }
    count
}

impl Index for MarkupCount {
    fn of(root: &Element) -> Self {
        Self(count_markup(std::slice::from_ref(root)))
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        self.0 = self.0 + count_markup(splice.added) - count_markup(splice.removed);
        true
    }
}

impl Document {
    /// The parts that can hold tracked changes, but for the comments.
    pub(crate) fn revisable_parts(&self) -> Result<Vec<&str>, Error> {
        let mut parts = Vec::from_iter(self.story_parts()?.into_iter().map(|(_, part)| part));
        for kind in ["styles", "numbering"] {
            parts.extend(self.package.related(&self.main, kind)?);
        }
        Ok(parts)
    }

    /// Whether a part has a tracked change or a comment's anchor. Only the first call reads it.
    pub(crate) fn has_markup(&self, part: &str) -> Result<bool, Error> {
        Ok(self.package.index::<MarkupCount>(part)?.0 > 0)
    }
}
