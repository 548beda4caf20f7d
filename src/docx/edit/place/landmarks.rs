//! Finds the elements that operations name by an id or a name, such as the marks of a comment.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::bloom_filter::{BloomFilter, Key};
use super::summaries::{Stretch, Summarizer, each_stretch};
use crate::Error;
use crate::edit::transaction::{Span, Transaction};
use crate::wml::fields::Instruction;
use crate::wml::names::is_comment_mark;
use crate::wml::notes::NoteKind;
use crate::wml::revisions::moves::stem_of;
use crate::wml::revisions::{is_range, is_revision};
use crate::wml::{bookmarks, comments};
use crate::xml::{Element, Ns};

/// For more landmarks than this, reading the whole part is quicker than asking each summary.
const MAX_LOOKED_UP: usize = 64;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Landmark {
    /// A tracked change, or an end of a move's range.
    Change(i64),
    /// The start of any move's range.
    Move,
    /// The start of a bookmark, by its [key](bookmarks::key).
    Bookmark(String),
    /// The start of any bookmark that stands in for a moved one.
    StandIn,
    /// An end of a comment's range, or its mark.
    CommentMark(i64),
    /// The mark of a note, by the kind of its part and its id.
    NoteMark(&'static str, i64),
    /// A comment or a note, in its own part.
    Annotation(i64),
    /// A comment, or what an annex says of it, by its [key](comments::key) or its durable id.
    CommentKey(String),
    /// What the part with the threads says of a reply to the comment with this key.
    ReplyTo(String),
    /// An element that names the relationship with this id.
    Relationship(String),
    /// An element that names the list with this id.
    ListUse(i64),
    /// An element that names the style with this id.
    StyleUse(String),
    /// A style, by the [`style_key`] of its name or its id.
    Style(String),
    /// What may be the start of the code of a table of contents that no bookmark limits.
    UnlimitedContents,
}

impl Landmark {
    fn key(&self) -> Key {
        Key::new(FxBuildHasher.hash_one(self))
    }
}

/// What is the same in all spellings of a style's name. People write `Heading 1` and `Heading1`
/// for the style that Word stores as `heading 1`.
pub fn style_key(name: &str) -> String {
    name.replace(' ', "").to_lowercase()
}

/// An id in one of the annexes to the comments. These are hexadecimal, in either letter case.
pub fn annex_id(entry: &Element, attribute: &str) -> Option<String> {
    Some(entry.attribute(entry.ns(), attribute)?.to_ascii_uppercase())
}

/// Adds the landmarks that one element is.
fn collect(element: &Element, found: &mut Vec<Landmark>) {
    let id = || element.w_number("id");
    let mut code = |code: &str| {
        if code.trim_start().starts_with(['T', 't']) {
            // A code may be split across runs, even within its name.
            let instruction = Instruction::parse(code);
            if "TOC".starts_with(&instruction.name) && !instruction.has('b') {
                found.push(Landmark::UnlimitedContents);
            }
        }
    };
    match element.name() {
        // These are most of a document.
        (Ns::W, "p" | "r" | "t" | "pPr" | "rPr") => {}
        (Ns::W, "instrText") => code(&element.text()),
        (Ns::W, "fldSimple") => code(&element.w_attribute("instr").unwrap_or_default()),
        (
            Ns::W,
            "pStyle" | "rStyle" | "tblStyle" | "basedOn" | "next" | "link" | "clickAndTypeStyle"
            | "defaultTableStyle",
        ) => {
            let style = element.w_attribute("val").map(String::from);
            found.extend(style.map(Landmark::StyleUse));
        }
        (Ns::W, "numId") => found.extend(element.w_number("val").map(Landmark::ListUse)),
        (Ns::W, "style") => {
            let names = [element.value_of("name"), element.w_attribute("styleId")];
            let keys = names.into_iter().flatten().map(|name| style_key(&name));
            found.extend(keys.map(Landmark::Style));
        }
        (Ns::W, "bookmarkStart") => {
            let name = element.w_attribute("name").unwrap_or_default();
            found.push(Landmark::Bookmark(bookmarks::key(&name)));
            found.extend(stem_of(&name).map(|_| Landmark::StandIn));
        }
        (Ns::W, "footnote" | "endnote") => found.extend(id().map(Landmark::Annotation)),
        (Ns::W, "comment") => {
            found.extend(id().map(Landmark::Annotation));
            found.extend(comments::key(element).map(Landmark::CommentKey));
        }
        (_, "commentEx" | "commentId") => {
            found.extend(annex_id(element, "paraId").map(Landmark::CommentKey));
            found.extend(annex_id(element, "paraIdParent").map(Landmark::ReplyTo));
        }
        (_, "commentExtensible") => {
            found.extend(annex_id(element, "durableId").map(Landmark::CommentKey));
        }
        (Ns::W, tag) if is_comment_mark(tag) => found.extend(id().map(Landmark::CommentMark)),
        (Ns::W, tag) if let Some(kind) = NoteKind::referred_to_by(tag) => {
            found.extend(id().map(|id| Landmark::NoteMark(kind.part, id)));
        }
        (Ns::W, tag) if is_revision(tag) || is_range(tag) => {
            found.extend(id().map(Landmark::Change));
            if matches!(tag, "moveFromRangeStart" | "moveToRangeStart") {
                found.push(Landmark::Move);
            }
        }
        _ => found.extend(
            element
                .relationship_ids()
                .into_iter()
                .map(Landmark::Relationship),
        ),
    }
}

/// The landmarks in and below `elements`.
pub fn within(elements: &[Element]) -> Vec<Landmark> {
    fn add(elements: &[Element], found: &mut Vec<Landmark>) {
        for element in elements {
            collect(element, found);
            add(element.children(), found);
        }
    }
    let mut found = Vec::new();
    add(elements, &mut found);
    found
}

struct Landmarks(BloomFilter<12>);

struct LandmarkSummarizer;

impl Summarizer<'_> for LandmarkSummarizer {
    type Summary = Landmarks;

    fn summarize(&mut self, parent: &Element, children: Range<usize>) -> Stretch<Landmarks> {
        let landmarks = within(&parent.children()[children.clone()]);
        let keys = Vec::from_iter(landmarks.iter().map(Landmark::key));
        Stretch::of(Landmarks(BloomFilter::of(&keys)), children)
    }
}

/// Each element of a part that is one of the `wanted` landmarks, in document order.
pub fn find(
    transaction: &Transaction,
    part: &str,
    wanted: impl IntoIterator<Item = Landmark>,
) -> Result<Vec<Span>, Error> {
    let wanted = FxHashSet::from_iter(wanted);
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let keys = Vec::from_iter(wanted.iter().map(Landmark::key));
    let mut stretches = Vec::new();
    each_stretch(
        transaction.document(),
        part,
        &mut LandmarkSummarizer,
        |summary, parent, children| {
            if keys.len() > MAX_LOOKED_UP || keys.iter().any(|key| summary.0.may_hold(*key)) {
                stretches.push(Span::new(part, parent, children));
            }
        },
    )?;
    let (mut found, mut own) = (Vec::new(), Vec::new());
    for mut stretch in stretches {
        let (elements, first) = (transaction.elements(&stretch)?, stretch.range.start);
        walk(
            elements,
            first,
            &mut stretch.parent,
            &mut |element, path| {
                collect(element, &mut own);
                if own.drain(..).any(|landmark| wanted.contains(&landmark)) {
                    found.push(Span::of(part, path));
                }
            },
        );
    }
    Ok(found)
}

/// Visits siblings that begin at the index `first`, and all that is below them, each with its path.
fn walk(
    siblings: &[Element],
    first: usize,
    path: &mut Vec<usize>,
    visit: &mut impl FnMut(&Element, &[usize]),
) {
    for (element, index) in siblings.iter().zip(first..) {
        path.push(index);
        visit(element, path);
        walk(element.children(), 0, path, visit);
        path.pop();
    }
}

/// Finds landmarks in the main part's related part of this kind, if there is one.
pub fn find_related(
    transaction: &mut Transaction,
    kind: &str,
    wanted: impl IntoIterator<Item = Landmark>,
) -> Result<Vec<Span>, Error> {
    let Some(part) = transaction
        .document()
        .related_part(kind)?
        .map(str::to_owned)
    else {
        return Ok(Vec::new());
    };
    transaction.load(&part)?;
    find(transaction, &part, wanted)
}

/// Finds landmarks in every story.
pub fn find_in_stories(transaction: &Transaction, wanted: &[Landmark]) -> Result<Vec<Span>, Error> {
    let mut found = Vec::new();
    for (_, part) in transaction.document().story_parts()? {
        found.append(&mut find(transaction, part, wanted.iter().cloned())?);
    }
    Ok(found)
}
