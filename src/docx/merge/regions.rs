//! Pairs `TableStart` with `TableEnd`, and moves them out to the rows or paragraphs that repeat.

use std::collections::{HashMap, HashSet};

use super::outline::{Id, Outline, Tag, Token};
use super::record::fold;
use super::values::Kind;
use crate::xml::Ns;

/// Where each node begins and ends among the tokens.
type Extents = HashMap<Id, (usize, usize)>;

/// A `TableStart` whose end has not been met yet.
struct Start<'a> {
    index: usize,
    tag: &'a Tag,
    /// The folded name of the region.
    name: String,
}

pub fn pair(outline: &mut Outline, mut tokens: Vec<Token>) -> Vec<Token> {
    let mut extents = Extents::new();
    let (mut open, mut pairs) = (Vec::<Start>::new(), Vec::new());
    let mut unpaired = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token {
            Token::Enter(id) => drop(extents.insert(*id, (index, index))),
            Token::Leave(id) => drop(extents.entry(*id).and_modify(|it| it.1 = index)),
            Token::Tag(tag) if is_marker(outline, token) => {
                let slot = &outline.slots[tag.slot.expect("a marker has one")];
                let name = fold(&slot.names[0]);
                if matches!(slot.kind, Kind::RegionStart) {
                    open.push(Start { index, tag, name });
                } else if let Some(depth) = open.iter().rposition(|start| start.name == name) {
                    unpaired.extend(open.drain(depth + 1..).map(|start| (start.tag, "TableEnd")));
                    pairs.extend(
                        open.pop().map(|start| {
                            ((start.index, start.tag.clone()), (index, (**tag).clone()))
                        }),
                    );
                } else {
                    unpaired.push((tag, "TableStart"));
                }
            }
            _ => {}
        }
    }
    for (tag, other) in unpaired
        .into_iter()
        .chain(open.iter().map(|start| (start.tag, "TableEnd")))
    {
        outline.mistake(
            tag.spot.run,
            &tag.shown,
            format!("it has no {other} of the same name"),
        );
    }

    // Each token's new place. A marker goes just before or after the token whose index it takes.
    let mut places = Vec::from_iter((0..tokens.len()).map(|index| (index, 1)));
    let (mut tags, mut starts) = (Vec::new(), HashMap::new());
    let mut rows = HashSet::new();
    for ((start, opening), (end, closing)) in pairs {
        let ends = [(start, opening.spot.run), (end, closing.spot.run)];
        let [first, last] = repeated(outline, &tokens, &extents, ends);
        if let Some(node) = first {
            // Inner regions come first, so an earlier one that began before this is beside it.
            let is_beside = starts
                .insert(node, start)
                .is_some_and(|other| other < start);
            if is_beside || outline.tag(node) == "tr" && rows.contains(&node) {
                let cause =
                    "another region repeats the same row; put each in a row or a cell of its own";
                outline.mistake(opening.spot.run, &opening.shown, cause);
            }
            places[start] = extents.get(&node).map_or(places[start], |it| (it.0, 0));
        }
        if let Some(node) = last {
            rows.extend(Some(node).filter(|_| first != last));
            places[end] = extents.get(&node).map_or(places[end], |it| (it.1, 2));
        }
        let closing = Tag::statement(closing.spot, "endfor", &closing.shown);
        tags.extend([(start, opening.into_loop()), (end, closing)]);
    }
    for (index, tag) in tags {
        tokens[index] = tag.into();
    }
    let mut placed = Vec::from_iter(places.into_iter().zip(tokens));
    placed.sort_by_key(|it| it.0);
    placed.into_iter().map(|it| it.1).collect()
}

fn is_marker(outline: &Outline, token: &Token) -> bool {
    let Token::Tag(tag) = token else { return false };
    let kind = tag.slot.map(|slot| &outline.slots[slot].kind);
    !tag.is_statement && matches!(kind, Some(Kind::RegionStart | Kind::RegionEnd))
}

/// The elements with which a region begins and ends. `None` leaves a marker within its line.
fn repeated(
    outline: &Outline,
    tokens: &[Token],
    extents: &Extents,
    ends: [(usize, Id); 2],
) -> [Option<Id>; 2] {
    let [(start, first), (end, last)] = ends;
    let is_blank = |stretch: Option<&[Token]>| {
        stretch.unwrap_or_default().iter().all(|token| match token {
            Token::Text(_, text) => text.trim().is_empty(),
            Token::Tag(_) => is_marker(outline, token),
            _ => true,
        })
    };
    let opens = |node| {
        extents
            .get(&node)
            .is_some_and(|it| is_blank(tokens.get(it.0..start)))
    };
    let closes = |node| {
        extents
            .get(&node)
            .is_some_and(|it| is_blank(tokens.get(end..it.1)))
    };
    let around_last = HashSet::<Id>::from_iter(outline.lineage(last));
    let shared = outline
        .lineage(first)
        .find(|it| around_last.contains(it))
        .unwrap_or(0);
    let holds_blocks =
        |id: &Id| matches!(outline.tag(*id), "p" | "tc" | "tr" | "tbl" | "txbxContent");
    let container = outline.lineage(shared).find(holds_blocks);

    let row = outline.enclosing(shared, "tr").filter(|&row| {
        let is_alone = outline.nodes[row]
            .element
            .children_named(Ns::W, "tc")
            .count()
            == 1;
        container == Some(row) || is_alone && opens(row) && closes(row)
    });
    if row.is_some() {
        return [row, row];
    }
    if let Some(paragraph) = container.filter(|it| outline.tag(*it) == "p") {
        return [Some(paragraph).filter(|&it| opens(it) && closes(it)), None];
    }
    let below = |id| {
        outline
            .lineage(id)
            .find(|&it| outline.nodes[it].parent == Some(shared))
    };
    [
        below(first).filter(|&it| outline.tag(it) != "p" || opens(it)),
        below(last).filter(|&it| outline.tag(it) != "p" || closes(it)),
    ]
}
