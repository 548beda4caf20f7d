//! Named classes of WordprocessingML elements. Each test takes a name without its prefix.

/// The formatting or the settings of its parent, and no content.
pub fn is_properties(name: &str) -> bool {
    matches!(
        name,
        "pPr"
            | "rPr"
            | "sectPr"
            | "tblPr"
            | "tblPrEx"
            | "tblGrid"
            | "trPr"
            | "tcPr"
            | "sdtPr"
            | "sdtEndPr"
            | "customXmlPr"
            | "smartTagPr"
            | "rubyPr"
            | "altChunkPr"
    )
}

/// The properties of something in an equation, where each kind of object has properties named after
/// it.
pub fn is_math_properties(name: &str) -> bool {
    name.ends_with("Pr")
}

/// What Word notes for its own use, and works out again when it opens a file: where it found a
/// spelling or grammar mistake (ECMA-376 17.13.8.1), and where a page last ended (17.3.3.13).
pub fn is_ignorable(name: &str) -> bool {
    matches!(name, "proofErr" | "lastRenderedPageBreak")
}

/// The record of a tracked change to properties (ECMA-376 17.13.5).
pub fn is_properties_change(name: &str) -> bool {
    (name.strip_suffix("Change")).is_some_and(|owner| owner == "numbering" || is_properties(owner))
}

/// The mark of a footnote or an endnote in the text.
pub fn is_note_reference(name: &str) -> bool {
    super::notes::NoteKind::referred_to_by(name).is_some()
}

/// How a section names one of its headers or footers.
pub fn is_header_footer_reference(name: &str) -> bool {
    matches!(name, "headerReference" | "footerReference")
}

/// The mark in the text of a note or a comment.
pub fn is_annotation_reference(name: &str) -> bool {
    is_note_reference(name) || name == "commentReference"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Start,
    End,
}

/// If `name` is one of the two empty elements that mark a range (ECMA-376 17.13.2), this gives the
/// kind of range, such as `bookmark` or `commentRange`, and which of its ends this is.
pub fn range_mark(name: &str) -> Option<(&str, Edge)> {
    let (kind, edge) = match name.strip_suffix("Start") {
        Some(kind) => (kind, Edge::Start),
        None => (name.strip_suffix("End")?, Edge::End),
    };
    (matches!(kind, "bookmark" | "perm") || kind.ends_with("Range")).then_some((kind, edge))
}

pub fn is_range_mark(name: &str) -> bool {
    range_mark(name).is_some()
}

pub fn is_range_end(name: &str) -> bool {
    matches!(range_mark(name), Some((_, Edge::End)))
}

pub fn is_bookmark_mark(name: &str) -> bool {
    matches!(name, "bookmarkStart" | "bookmarkEnd")
}

/// The ends of a comment's range, and its mark.
pub fn is_comment_mark(name: &str) -> bool {
    matches!(
        name,
        "commentRangeStart" | "commentRangeEnd" | "commentReference"
    )
}

/// Whether `name` is one of the names in `list`, which spaces part.
pub fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}
