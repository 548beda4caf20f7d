//! Word stores a text box twice. Edits change the first copy, and this repeats them in the second.

use super::{Span, Transaction};
use crate::Error;
use crate::wml::names::{is_bookmark_mark, is_comment_mark};
use crate::wml::revisions::is_revision;
use crate::xml::{Element, Ns, Xml};

/// The elements from the part's root down to the span's parent.
pub fn ancestors<'a>(transaction: &'a Transaction, span: &Span) -> Result<Vec<&'a Element>, Error> {
    let mut element = transaction.element(&span.part, &[])?;
    let step = |&index: &usize| {
        element = &element.children()[index];
        element
    };
    Ok(span.parent.iter().map(step).collect())
}

pub fn is_boxed(transaction: &Transaction, span: &Span) -> Result<bool, Error> {
    Ok((ancestors(transaction, span)?.iter()).any(|it| it.is(Ns::W, "txbxContent")))
}

/// The paths from `element` to the outermost elements below it that `wanted` picks.
pub fn paths_of(element: &Element, wanted: &impl Fn(&Element) -> bool) -> Vec<Vec<usize>> {
    let mut paths = Vec::new();
    for (index, child) in element.children().iter().enumerate() {
        if wanted(child) {
            paths.push(vec![index])
        } else {
            paths.extend(
                paths_of(child, wanted)
                    .iter()
                    .map(|it| [&[index], &it[..]].concat()),
            )
        }
    }
    paths
}

/// Repeats a change to `span` in the second copy of its text box, if it is in one.
pub fn mirror(transaction: &mut Transaction, span: &Span) -> Result<(), Error> {
    let is_box = |element: &Element| element.is(Ns::W, "txbxContent");
    let chain = ancestors(transaction, span)?;
    let Some(depth) = chain.iter().position(|it| is_box(it)) else {
        return Ok(());
    };
    let is_choice = |it: &&Element| it.is(Ns::Compatibility, "Choice");
    let Some(choice @ 1..) = chain[..depth].iter().rposition(is_choice) else {
        return Ok(());
    };
    // A group of shapes has its boxes in the same order in both copies.
    let boxes = paths_of(chain[choice], &is_box);
    let rank = boxes
        .iter()
        .position(|it| *it == span.parent[choice + 1..=depth]);
    let mut branches = chain[choice - 1].children().iter().enumerate();
    let copy = branches
        .find(|(_, it)| it.is(Ns::Compatibility, "Fallback"))
        .and_then(|(index, fallback)| {
            let below = paths_of(fallback, &is_box).into_iter().nth(rank?)?;
            Some([&span.parent[..choice], &[index], &below].concat())
        });
    let Some(path) = copy else { return Ok(()) };
    let mut content: Vec<Xml> = chain[depth].children().iter().map(Xml::from).collect();
    duplicate(transaction, &mut content, false);
    let length = transaction.element(&span.part, &path)?.children().len();
    transaction.rewrite(&Span::new(&span.part, &path, 0..length), content)
}

/// Makes drafts fit to stand beside their originals: what must be unique is renumbered or left out.
/// If `bookmarks` is set, bookmarks stay, and the caller must keep them unique.
pub fn duplicate(transaction: &mut Transaction, nodes: &mut Vec<Xml>, bookmarks: bool) {
    nodes.retain(|it| (bookmarks || !is_bookmark_mark(it.tag())) && !is_comment_mark(it.tag()));
    for node in nodes {
        node.id = 0;
        node.assign_in(Ns::W14, "paraId", None);
        node.assign_in(Ns::W14, "textId", None);
        if is_revision(node.tag()) || node.name() == (Ns::WordDrawing, "docPr") {
            node.assign("id", transaction.serial());
        }
        if node.is("sdtPr") {
            node.remove("id");
        }
        duplicate(transaction, node.nodes_mut(), bookmarks);
    }
}
