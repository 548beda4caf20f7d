//! Finds the splices that turn elements into their drafts.

use std::collections::HashMap;

use super::Span;
use crate::xml::{Dialect, Element, Fragment, Xml};

/// Each splice shifts all later siblings, so past this many for one parent they become one.
const MAX_GAPS: usize = 64;

pub struct Splice {
    pub span: Span,
    pub new: Fragment,
}

/// The splices that make `span` hold `drafts`, in document order.
pub fn diff(parent: &Element, span: &Span, drafts: &[Xml], dialect: Dialect) -> Vec<Splice> {
    let old = parent.children();
    let indexes: HashMap<_, _> = (span.range.clone())
        .map(|it| (old[it].identity(), it))
        .collect();
    // The index of each element that stays and of its draft, and last the ends of both.
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (position, draft) in drafts.iter().enumerate() {
        if let Some(&index) = draft.origin().and_then(|it| indexes.get(&it.identity()))
            && pairs.last().is_none_or(|last| last.0 < index)
            && draft.continues(&old[index])
        {
            pairs.push((index, position));
        }
    }
    pairs.push((span.range.end, drafts.len()));

    let start = (span.range.start, 0);
    let follows = |at: usize| {
        at.checked_sub(1)
            .map_or(start, |it| (pairs[it].0 + 1, pairs[it].1 + 1))
    };
    let gaps: Vec<_> = (0..pairs.len())
        .filter(|&at| follows(at) != pairs[at])
        .collect();
    if gaps.len() > MAX_GAPS {
        pairs.drain(gaps[0]..gaps[gaps.len() - 1]);
    }

    let mut splices = Vec::new();
    let mut next = start;
    for (index, position) in pairs {
        if next != (index, position) {
            let mut new = Fragment::default();
            for draft in &drafts[next.1..position] {
                draft.write_to(parent.scope(), dialect, &mut new);
            }
            let span = span.with(next.0..index);
            splices.push(Splice { span, new });
        }
        if let Some(draft) = drafts.get(position).filter(|it| it.is_expanded()) {
            let path = [&span.parent[..], &[index]].concat();
            let inner = Span::new(&span.part, &path, 0..old[index].children().len());
            splices.extend(diff(&old[index], &inner, draft.nodes(), dialect));
        }
        next = (index + 1, position + 1);
    }
    splices
}
