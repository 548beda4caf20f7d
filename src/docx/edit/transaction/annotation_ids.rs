//! Finds the numbers of comments, tracked changes, bookmarks and drawings that are in use.

use std::collections::HashSet;

use super::Transaction;
use crate::Document;
use crate::document::AnnotationIds;
use crate::wml::names::is_comment_mark;
use crate::wml::revisions::is_revision;
use crate::xml::{Element, Ns, Xml};

/// Any number of an element that a new one could clash with.
fn number(element: &Element) -> Option<i64> {
    match element.name() {
        (Ns::W, "r" | "t") => None,
        (Ns::W, "p" | "tr") => i64::from_str_radix(&element.attribute(Ns::W14, "paraId")?, 16).ok(),
        (Ns::W, _) => element.w_number("id"),
        (Ns::WordDrawing, "docPr") => element.attribute(Ns::None, "id")?.parse().ok(),
        _ => None,
    }
}

fn survey(document: &Document) -> HashSet<i64> {
    // A part that does not parse holds no number that could clash.
    let package = &document.package;
    let comments = package.related(&document.main, "comments");
    let parts = [document.revisable_parts(), comments];
    let parts = parts.into_iter().flat_map(Result::unwrap_or_default);
    let roots = parts.filter_map(|part| package.root(part).ok());
    let elements = roots.flat_map(Element::descendants);
    elements.filter_map(number).collect()
}

/// Keeps the ids of the annotations in `removed` from being given out.
pub fn retire(ids: &mut AnnotationIds, removed: &[Element]) {
    for element in removed {
        if let (Ns::W, tag) = element.name()
            && (is_revision(tag)
                || is_comment_mark(tag)
                || matches!(tag, "comment" | "bookmarkStart"))
            && let Some(id) = element.w_number("id")
        {
            ids.retire(id);
        }
        retire(ids, element.children());
    }
}

/// Gives new ids to the tracked changes in the second copy of a run or an insertion that is split.
pub fn renumber(transaction: &mut Transaction, copy: &mut Xml) {
    copy.walk(&mut |node| {
        if is_revision(node.tag()) {
            node.assign("id", transaction.serial());
        }
        true
    });
}

impl Transaction<'_> {
    /// A number that no bookmark or drawing has, and that no comment or tracked change ever had.
    pub fn serial(&mut self) -> i64 {
        self.annotation_ids.give(|| survey(self.document))
    }
}

impl Document {
    /// Finds the numbers in use now, so that each clone that is edited need not.
    pub(crate) fn survey_annotation_ids(&mut self) {
        self.annotation_ids.present = Some(survey(self).into());
    }
}
