//! Splits runs at the edges of selected text, so that an operation can deal in whole runs.

use std::collections::HashMap;
use std::ops::Range;

use super::select::Hit;
use crate::Error;
use crate::edit::transaction::Transaction;
use crate::edit::transaction::annotation_ids::renumber;
use crate::wml::revisions::is_insertion;
use crate::wml::runs::run_content;
use crate::xml::{Identity, Xml};

/// Which of the ranges a run belongs to, and whether it opens or closes it.
#[derive(Clone, Copy)]
pub struct Selected {
    pub index: usize,
    pub first: bool,
    pub last: bool,
    /// Whether a style may give the run a symbol font.
    symbol_style: bool,
}

/// Says what stands in place of a selected run. The run comes inside its tracked insertion, if any.
pub type Act<'a> = dyn FnMut(&mut Transaction, Xml, Selected) -> Result<Vec<Xml>, Error> + 'a;

type Item = (Xml, Option<Selected>);

struct Splitter<'a, 'b> {
    /// The stretches into which each text element is cut.
    plan: HashMap<Identity, Vec<(&'a str, Option<Selected>)>>,
    out_of_links: bool,
    act: &'a mut Act<'b>,
}

/// `ranges` are in order and do not overlap. With `out_of_links`, a run also comes inside its own
/// piece of its link, so that what is put beside it is outside the link.
pub fn split_selected(
    transaction: &mut Transaction,
    hit: &Hit,
    ranges: &[Range<usize>],
    out_of_links: bool,
    act: &mut Act,
) -> Result<(), Error> {
    let mut plan = HashMap::new();
    for segment in &hit.segments {
        let (mut done, end) = (segment.range.start, segment.range.end);
        let mut stretches = Vec::new();
        let first = ranges.partition_point(|it| it.end <= done);
        for (range, index) in ranges[first..]
            .iter()
            .take_while(|it| it.start < end)
            .zip(first..)
        {
            let inside = range.start.max(done)..range.end.min(end);
            let (first, last) = (inside.start == range.start, inside.end == range.end);
            stretches.push((&hit.text[done..inside.start], None));
            done = inside.end;
            let selected = Selected {
                index,
                first,
                last,
                symbol_style: segment.symbols.as_ref().is_some_and(|own| own.styled),
            };
            stretches.push((&hit.text[inside], Some(selected)));
        }
        if !stretches.is_empty() {
            stretches.push((&hit.text[done..end], None));
            stretches.retain(|(text, _)| !text.is_empty());
            if let Some(symbols) = &segment.symbols {
                as_stored(&mut stretches, &symbols.codes);
            }
            plan.insert(segment.element.identity(), stretches);
        }
    }
    let mut splitter = Splitter {
        plan,
        out_of_links,
        act,
    };
    for path in &hit.paths {
        transaction.modify(&hit.part, path, |transaction, paragraph| {
            splitter.container(transaction, paragraph)
        })?;
    }
    if !splitter.plan.is_empty() {
        let message = "the text is stored in a form that cannot be split";
        return Err(Error::unsupported(message).with_hint("address its whole block"));
    }
    Ok(())
}

/// Puts the codes of a symbol font in place of the characters that they show.
fn as_stored<'a>(stretches: &mut [(&'a str, Option<Selected>)], mut codes: &'a str) {
    for (text, _) in stretches {
        let own = codes.chars().take(text.chars().count());
        (*text, codes) = codes.split_at(own.map(char::len_utf8).sum());
    }
}

impl Splitter<'_, '_> {
    fn container(&mut self, transaction: &mut Transaction, node: &mut Xml) -> Result<(), Error> {
        for (child, selected) in self.items(transaction, node)? {
            match selected {
                Some(selected) => {
                    let mut nodes = (self.act)(transaction, child, selected)?;
                    if selected.symbol_style {
                        set_in_body_font(&mut nodes);
                    }
                    node.nodes_mut().extend(nodes);
                }
                None => node.nodes_mut().push(child),
            }
        }
        Ok(())
    }

    /// Takes the children of `node`, split as far as the selection needs.
    fn items(&mut self, transaction: &mut Transaction, node: &mut Xml) -> Result<Vec<Item>, Error> {
        let mut items = Vec::new();
        let in_run = node.is("r");
        for mut child in std::mem::take(node.nodes_mut()) {
            let origin = child.origin().filter(|_| in_run);
            if let Some(stretches) = origin.and_then(|it| self.plan.remove(&it.identity())) {
                if let [(_, selected)] = stretches[..] {
                    items.push((child, selected));
                    continue;
                }
                for (text, selected) in stretches {
                    items.extend(run_content(text).into_iter().map(|it| (it, selected)));
                }
                continue;
            }
            match child.tag() {
                "pPr" | "rPr" | "drawing" | "pict" | "txbxContent" => items.push((child, None)),
                tag if tag == "r"
                    || is_insertion(tag)
                    || tag == "hyperlink" && self.out_of_links =>
                {
                    let inner = self.items(transaction, &mut child)?;
                    split(transaction, child, inner, &mut items);
                }
                _ => {
                    self.container(transaction, &mut child)?;
                    items.push((child, None));
                }
            }
        }
        Ok(items)
    }
}

/// Gives the new runs that name no font the theme's, so that their letters stay letters.
fn set_in_body_font(nodes: &mut [Xml]) {
    for node in nodes {
        node.walk(&mut |node| {
            if node.is("r") && node.origin().is_none() && node.w("t").is_some() {
                let fonts = node.ensure("rPr").ensure("rFonts");
                for (named, themed) in [("ascii", "asciiTheme"), ("hAnsi", "hAnsiTheme")] {
                    if fonts.get(named).or(fonts.get(themed)).is_none() {
                        fonts.assign(themed, "minorHAnsi");
                    }
                }
            }
            !node.is("r")
        });
    }
}

/// Gives each selected child a copy of `wrapper` to itself, and each stretch between them another.
fn split(
    transaction: &mut Transaction,
    mut wrapper: Xml,
    mut inner: Vec<Item>,
    out: &mut Vec<Item>,
) {
    if inner.iter().all(|it| it.1.is_none()) {
        wrapper.nodes_mut().extend(inner.into_iter().map(|it| it.0));
        return out.push((wrapper, None));
    }
    let properties = inner
        .iter()
        .position(|it| it.0.is("rPr"))
        .map(|at| inner.remove(at).0);
    let start = out.len();
    for (child, selected) in inner {
        let is_first = out.len() == start;
        if is_first || selected.is_some() || out[out.len() - 1].1.is_some() {
            let mut copy = wrapper.shell().children(properties.clone());
            if !is_first {
                renumber(transaction, &mut copy);
            }
            out.push((copy, selected));
        }
        let last = out.len() - 1;
        out[last].0.nodes_mut().push(child);
    }
}
