//! Comments (ECMA-376 17.13.4), and the parts that make threads of them (MS-DOCX).

use std::collections::{BTreeSet, HashMap};

use crate::package::Relationship;
use crate::xml::{Element, Ns, on_off};
use crate::{Document, Error};

/// The part that says which comments are replies and which are resolved.
pub const THREADS: &str = "http://schemas.microsoft.com/office/2011/relationships/commentsExtended";
/// Parts with more about each comment, and the attribute by which each knows it.
pub const ANNEXES: [(&str, &str); 3] = [
    (THREADS, "paraId"),
    (
        "http://schemas.microsoft.com/office/2016/09/relationships/commentsIds",
        "paraId",
    ),
    (
        "http://schemas.microsoft.com/office/2018/08/relationships/commentsExtensible",
        "durableId",
    ),
];

/// Whether it leads to the comments, to an annex, or to the names of those who reviewed.
pub fn is_review_part(relationship: &Relationship) -> bool {
    let kind = relationship.type_uri.rsplit('/').next().unwrap_or_default();
    kind.starts_with("comments") || matches!(kind, "people" | "documenttasks")
}

/// The id of a comment's last paragraph, by which the annexes know it. It is hexadecimal, and is
/// given in upper case.
pub fn key(comment: &Element) -> Option<String> {
    let paragraphs = comment.descendants().filter(|inner| inner.is(Ns::W, "p"));
    let id = paragraphs.last()?.attribute(Ns::W14, "paraId")?;
    Some(id.to_ascii_uppercase())
}

pub struct Comment<'a> {
    pub id: i64,
    pub element: &'a Element,
    pub key: Option<String>,
    /// Word's threads are flat: every reply answers the first comment.
    pub reply_to: Option<i64>,
    pub resolved: bool,
}

/// The comments of a document, in the order of their part.
pub fn all(document: &Document) -> Result<Vec<Comment<'_>>, Error> {
    let children = |kind| -> Result<&[Element], Error> {
        let parts = document.package.related(&document.main, kind)?;
        let root = parts.first().map(|part| document.package.root(part));
        Ok(root.transpose()?.map_or(&[][..], Element::children))
    };
    let elements = children("comments")?.iter();
    let comments = elements.filter_map(|element| {
        Some(Comment {
            id: (element.w_number("id")).filter(|_| element.is(Ns::W, "comment"))?,
            element,
            key: key(element),
            reply_to: None,
            resolved: false,
        })
    });
    let mut comments = Vec::from_iter(comments);
    if comments.is_empty() {
        return Ok(comments);
    }
    let keyed = comments.iter().enumerate();
    let by_key: HashMap<_, _> = keyed
        .filter_map(|(index, comment)| Some((comment.key.clone()?, index)))
        .collect();
    for entry in children(THREADS)? {
        let named = |name| by_key.get(&entry.attribute(Ns::W15, name)?.to_ascii_uppercase());
        if let Some(&own) = named("paraId") {
            comments[own].reply_to = named("paraIdParent").map(|&first| comments[first].id);
            comments[own].resolved =
                (entry.attribute(Ns::W15, "done")).is_some_and(|done| on_off(&done));
        }
    }
    Ok(comments)
}

/// The comments that `ids` names, and the replies to them.
pub fn with_replies<'c, 'a>(
    comments: &'c [Comment<'a>],
    ids: &'c BTreeSet<i64>,
) -> impl Iterator<Item = &'c Comment<'a>> {
    comments.iter().filter(|comment| {
        ids.contains(&comment.id) || comment.reply_to.is_some_and(|first| ids.contains(&first))
    })
}
