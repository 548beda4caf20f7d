//! What a container of blocks may hold, and what outlasts the blocks that are taken out of it.

use std::collections::HashMap;

use super::names::{Edge, is_range_mark, range_mark};
use super::notes::NOTE_KINDS;
use crate::xml::{Ns, Xml, w};

/// What can stand where a paragraph does, and is not a mere mark.
pub fn is_content(name: (Ns, &str)) -> bool {
    matches!(
        name,
        (
            Ns::W,
            "p" | "tbl" | "sdt" | "sdtContent" | "customXml" | "altChunk"
        )
    )
}

/// The first or the last block, looking into content controls.
fn edge(nodes: &[Xml], last: bool) -> Option<&Xml> {
    let mut blocks = nodes.iter().filter(|it| is_content(it.name()));
    let block = if last {
        blocks.next_back()
    } else {
        blocks.next()
    }?;
    match block.tag() {
        "p" | "tbl" | "altChunk" => Some(block),
        _ => edge(block.nodes(), last),
    }
}

/// Word fuses tables that touch, and any container but the body must end with a paragraph.
pub fn needs_paragraph(container: &str, before: &[Xml], after: &[Xml]) -> bool {
    match (
        edge(before, true).map(Xml::tag),
        edge(after, false).map(Xml::tag),
    ) {
        (Some("tbl"), Some("tbl")) => true,
        (None | Some("tbl"), None) => container != "body",
        _ => false,
    }
}

pub fn prepend(paragraph: &mut Xml, content: Vec<Xml>) {
    if !content.is_empty() {
        let start = usize::from(paragraph.w("pPr").is_some());
        paragraph.nodes_mut().splice(start..start, content);
    }
}

/// The kind of range that an element is part of, and its id.
pub fn range_of(node: &Xml) -> Option<(String, i64)> {
    let kind = match node.tag() {
        "commentReference" => "commentRange",
        tag => range_mark(tag)?.0,
    };
    Some((kind.to_owned(), node.number("id")?))
}

/// Takes out of `nodes` what belongs to the content around them: the ends of ranges that reach
/// beyond them, section breaks, and the number that opens a note.
pub fn take_halves(nodes: &mut Vec<Xml>) -> Vec<Xml> {
    let mut ends: HashMap<_, (bool, bool)> = HashMap::new();
    for node in nodes.iter().flat_map(Xml::descendants) {
        if let Some(range) = range_of(node) {
            let seen = ends.entry(range).or_default();
            let edge = range_mark(node.tag()).map(|(_, edge)| edge);
            seen.0 |= edge == Some(Edge::Start);
            seen.1 |= edge == Some(Edge::End);
        }
    }
    let mut halves = Vec::new();
    let is_half = |node: &Xml| range_of(node).is_some_and(|it| ends[&it].0 != ends[&it].1);
    take(nodes, None, &is_half, &mut halves);
    halves
}

fn take(
    nodes: &mut Vec<Xml>,
    format: Option<&Xml>,
    is_half: &impl Fn(&Xml) -> bool,
    halves: &mut Vec<Xml>,
) {
    for mut node in std::mem::take(nodes) {
        match node.tag() {
            "sectPr" => halves.push(w("p").child(w("pPr").child(node))),
            tag if is_range_mark(tag) && is_half(&node) => halves.push(node),
            tag if NOTE_KINDS.iter().any(|kind| kind.own_mark == tag) || is_half(&node) => {
                halves.push(w("r").children(format.cloned()).child(node));
            }
            "txbxContent" => nodes.push(node),
            _ => {
                let format = node.w("rPr").cloned();
                take(node.nodes_mut(), format.as_ref(), is_half, halves);
                nodes.push(node);
            }
        }
    }
}
