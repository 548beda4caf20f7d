//! What the walk keeps besides text when it is for laying out pages.

use super::run_on::join_where;
use super::walk::{Context, Walker};
use super::{Block, Paragraph, PieceKind, RunOn};
use crate::wml::names::{is_comment_mark, is_ignorable, is_properties, is_range_mark};
use crate::wml::revisions::is_wrapper;
use crate::wml::sections::Section;
use crate::xml::{Element, Ns};
use crate::{Document, Error, View};

/// How the `uri` of each kind of graphic that Word 2010 had ends.
const COMMON_GRAPHICS: [&str; 7] = [
    "chart",
    "diagram",
    "lockedCanvas",
    "picture",
    "wordprocessingCanvas",
    "wordprocessingGroup",
    "wordprocessingShape",
];

#[derive(Clone, Copy)]
pub enum PagePiece<'a> {
    /// What is not text, such as a tab, a drawing or a bookmark.
    Object(&'a Element),
    /// The `w:fldChar` or `w:fldSimple` that begins a field, whose instruction is the piece's text.
    /// The pieces of its result follow.
    FieldStart(&'a Element),
    FieldEnd,
}

/// Walks the stories of one part as they are printed.
pub struct PageWalker<'a>(Walker<'a>);

impl<'a> PageWalker<'a> {
    pub fn new(document: &'a Document, part: &'a str) -> Result<Self, Error> {
        Self::in_view(document, part, View::Final)
    }

    /// In the markup view, a changed paragraph mark gives no piece. The paragraph's properties
    /// record the change.
    pub fn in_view(document: &'a Document, part: &'a str, view: View) -> Result<Self, Error> {
        let mut walker = Walker::new(document, part, view)?.with_bound_data(document, part)?;
        walker.for_pages = true;
        Ok(Self(walker))
    }

    /// The blocks of the body, a header, a footer, a note or a text box. Drawings and whatever
    /// else is not text come whole, each as a [`PagePiece::Object`]. Text in a symbol font keeps
    /// its stored codes.
    ///
    /// Paragraphs that a hidden mark joins come as one, with the properties of the first;
    /// [`Paragraph::member_at`] gives those that format each piece. A drop cap stays apart, and
    /// so does a paragraph that ends a section.
    pub fn story(&mut self, container: &'a Element) -> Vec<Block<'a>> {
        let ends_section =
            |paragraph: &Paragraph| Section::ended_by(paragraph.properties).is_some();
        let mut blocks = self.0.story(container);
        join_where(&mut blocks, &|first, next| {
            first.run_on == Some(RunOn::HiddenMark) && !ends_section(first) && !ends_section(next)
        });
        blocks
    }
}

impl<'a> Walker<'a> {
    /// Keeps `element` whole and returns true, unless it is text or only holds other content.
    pub(super) fn keep_object(&mut self, element: &'a Element, context: &Context<'a>) -> bool {
        let is_object = match element.name() {
            (Ns::W, "t" | "delText" | "instrText" | "delInstrText" | "fldChar" | "fldSimple") => {
                false
            }
            (Ns::W, "p" | "r" | "tbl" | "hyperlink" | "sdt" | "sdtContent") => false,
            (Ns::W, "smartTag" | "customXml" | "dir" | "bdo") => false,
            (Ns::W, tag) if is_wrapper(tag) => false,
            (Ns::Compatibility, "AlternateContent") => false,
            (Ns::W, name) if self.view == View::Markup && is_comment_mark(name) => false,
            (Ns::W, name) if leaves_no_trace(name) => return true,
            _ => true,
        };
        if is_object {
            self.push(
                PieceKind::Page(PagePiece::Object(element)),
                "".into(),
                context,
            );
        }
        is_object
    }
}

/// Whether an element holds properties, or is a mark that nothing on a page depends on.
fn leaves_no_trace(name: &str) -> bool {
    is_properties(name)
        || is_ignorable(name)
        || is_range_mark(name) && name != "bookmarkStart"
        || matches!(
            name,
            "commentReference" | "annotationRef" | "background" | "fldData" | "ffData"
        )
}

/// Names an element that is ink, or a graphic of a later kind such as a 3D model. No renderer draws
/// these, and Word mostly stores a picture of them as a fallback.
pub fn rare_graphic(element: &Element) -> Option<String> {
    match element.local() {
        "contentPart" => Some("ink".to_owned()),
        "graphicData" => {
            let uri = element.attribute(Ns::None, "uri")?;
            let is_common = COMMON_GRAPHICS.iter().any(|kind| uri.ends_with(kind));
            (!is_common).then(|| format!("a graphic of the kind {uri:.100}"))
        }
        _ => None,
    }
}

/// Whether `element` is or holds a [rare graphic](rare_graphic). The content of a text box does not
/// count, since its drawings have fallbacks of their own.
pub(super) fn holds_rare_graphic(element: &Element) -> bool {
    rare_graphic(element).is_some()
        || !element.is(Ns::W, "txbxContent") && element.children().iter().any(holds_rare_graphic)
}
