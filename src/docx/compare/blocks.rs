//! Compares what a body, table, row, cell, note or text box holds.

use std::collections::HashMap;
use std::ops::Range;

use super::align::{Features, Gap, Item, align, gaps, plain_text};
use super::lines::{Line, Output};
use super::moves::Moves;
use super::version::{Version, is_marker};
use super::{Comparer, Fate, drafts};
use crate::Error;
use crate::wml::controls::fill::unbind;
use crate::wml::names::is_properties;
use crate::wml::revisions::moves::{Side, range};
use crate::xml::{Element, Ns, Xml};

/// How many paragraphs on either side are tried as pieces of one that was split or joined.
const MAX_PIECES: usize = 3;

/// The indexes of the cells that are versions of each other in any two rows of these lengths.
pub struct Columns {
    counts: (usize, usize),
    pairs: Vec<(usize, usize)>,
}

/// The children of one element that are compared.
struct Members<'a> {
    elements: Vec<&'a Element>,
    items: Vec<Item>,
    /// The markers before each member, and after the last.
    markers: Vec<Vec<&'a Element>>,
}

impl<'a> Members<'a> {
    fn of(version: &Version, parent: Option<&'a Element>) -> Self {
        let (mut elements, mut markers) = (Vec::new(), vec![Vec::new()]);
        for child in parent.into_iter().flat_map(Element::children) {
            if is_marker(child) {
                markers[elements.len()].push(child);
            } else if !is_properties(child.local()) {
                elements.push(child);
                markers.push(Vec::new());
            }
        }
        let items = elements.iter().map(|element| {
            let kind = match element.name() {
                (Ns::W, tag @ ("p" | "tbl" | "tr" | "tc")) => version.hash(tag),
                (Ns::W, "sdt" | "customXml") => version.shell(element),
                _ => version.digest(element),
            };
            // A section break neither moves nor joins another paragraph.
            let section = element
                .w("pPr")
                .and_then(|properties| properties.w("sectPr"));
            let is_paragraph = element.is(Ns::W, "p") && section.is_none();
            Item::new(kind, plain_text(element), is_paragraph)
        });
        Self {
            items: items.collect(),
            elements,
            markers,
        }
    }
}

/// Pairs what is left in each gap by its place, where `is_alike` allows.
fn pair_by_place(
    pairs: &mut Vec<(usize, usize)>,
    (old, new): (&[Item], &[Item]),
    is_alike: impl Fn(&Gap) -> bool,
) {
    let open = gaps(pairs, (0..old.len(), 0..new.len())).into_iter();
    let placed = open.filter(is_alike).flat_map(|(from, to)| from.zip(to));
    pairs.extend(placed.filter(|&(from, to)| old[from].kind == new[to].kind));
    pairs.sort_unstable();
}

/// How many of `others`, which lead away from the paragraphs `own`, were split off `whole`.
fn pieces(whole: &[Item], own: &[Item], others: &[&Item]) -> usize {
    let join = |items: &[Item]| Vec::from_iter(items.iter().map(|it| &*it.text)).join(" ");
    let (whole, mut text) = (Features::of(&join(whole)), join(own));
    let (mut shared, mut count) = (whole.shared(&Features::of(&text)), 0);
    for (index, other) in others.iter().enumerate() {
        text.extend([" ", &other.text]);
        let more = whole.shared(&Features::of(&text));
        if 10 * (more - shared) > 7 * other.features().weight {
            count = index + 1;
        }
        shared = more;
    }
    count
}

/// Widens each pair of paragraphs to those beside it that were split from it or joined to it.
fn groups(pairs: &[(usize, usize)], old: &[Item], new: &[Item], moves: &Moves) -> Vec<Gap> {
    let mut groups: Vec<Gap> = Vec::new();
    for (index, &(from, to)) in pairs.iter().enumerate() {
        let mut group = (from..from + 1, to..to + 1);
        if old[from].is_paragraph && new[to].is_paragraph && !old[from].is_same(&new[to]) {
            let start = groups
                .last()
                .map_or((0, 0), |last| (last.0.end, last.1.end));
            let end = pairs
                .get(index + 1)
                .copied()
                .unwrap_or((old.len(), new.len()));
            widen(
                &mut group.1,
                (new, start.1..end.1, &moves.from),
                &old[group.0.clone()],
            );
            widen(
                &mut group.0,
                (old, start.0..end.0, &moves.to),
                &new[group.1.clone()],
            );
        }
        groups.push(group);
    }
    groups
}

fn widen(
    own: &mut Range<usize>,
    (items, room, moved): (&[Item], Range<usize>, &HashMap<usize, usize>),
    whole: &[Item],
) {
    let free = |places: &mut dyn Iterator<Item = usize>| {
        let free = places.take_while(|at| items[*at].is_paragraph && !moved.contains_key(at));
        Vec::from_iter(free.take(MAX_PIECES).map(|at| &items[at]))
    };
    let (after, before) = (
        free(&mut (own.end..room.end)),
        free(&mut (room.start..own.start).rev()),
    );
    if !after.is_empty() {
        own.end += pieces(whole, &items[own.clone()], &after);
    }
    if !before.is_empty() {
        own.start -= pieces(whole, &items[own.clone()], &before);
    }
}

/// Pairs the columns of two tables that differ in their number of columns. Within each table, all
/// rows must have the same number of cells.
fn columns(old: &Element, new: &Element) -> Option<Columns> {
    let items = |table: &Element| {
        let mut texts: Vec<String> = Vec::new();
        for (index, row) in table.children_named(Ns::W, "tr").enumerate() {
            let cells = Vec::from_iter(row.children_named(Ns::W, "tc"));
            if index == 0 {
                texts.resize(cells.len(), String::new());
            }
            if cells.len() == texts.len() {
                for (text, cell) in texts.iter_mut().zip(cells) {
                    text.extend([&plain_text(cell), " "]);
                }
            }
        }
        Vec::from_iter(texts.into_iter().map(|text| Item::new(0, text, false)))
    };
    let count = |table: &Element| Some(table.w("tr")?.children_named(Ns::W, "tc").count());
    let counts = (count(old)?, count(new)?);
    (counts.0 != counts.1).then(|| {
        let (old, new) = (items(old), items(new));
        let mut pairs = align(&old, &new);
        pair_by_place(&mut pairs, (&old, &new), |_| true);
        Columns { counts, pairs }
    })
}

impl<'a> Comparer<'a, '_> {
    /// The redline of two elements' children, without their properties.
    pub(super) fn children(
        &mut self,
        old_parent: Option<&'a Element>,
        new_parent: Option<&'a Element>,
        columns: Option<&Columns>,
    ) -> Result<Vec<Xml>, Error> {
        let (old, new) = (
            Members::of(&self.old, old_parent),
            Members::of(&self.new, new_parent),
        );
        let (items, counts) = (
            (&old.items[..], &new.items[..]),
            (old.items.len(), new.items.len()),
        );
        let whole = (0..counts.0, 0..counts.1);
        let is_all = |tag| (old.elements.iter().chain(&new.elements)).all(|it| it.is(Ns::W, tag));
        let (are_cells, are_rows) = (is_all("tc"), is_all("tr"));
        let mut pairs = match columns.filter(|columns| columns.counts == counts) {
            Some(columns) if are_cells => columns.pairs.clone(),
            _ if are_cells && counts.0 == counts.1 || counts == (1, 1) => Vec::new(),
            _ => align(items.0, items.1),
        };
        let moves = match counts {
            (1, 1) => Moves::default(),
            _ => Moves::find(items.0, items.1, &gaps(&pairs, whole.clone())),
        };
        pair_by_place(&mut pairs, items, |(from, to)| {
            let has_moved =
                moves.to.contains_key(&from.start) || moves.from.contains_key(&to.start);
            are_cells || from.len() == to.len() && (are_rows || from.len() == 1) && !has_moved
        });

        let (mut output, mut names) = (Output::default(), HashMap::new());
        let mut next = (0, 0);
        let end = (counts.0..counts.0, counts.1..counts.1);
        for (from, to) in groups(&pairs, items.0, items.1, &moves)
            .into_iter()
            .chain([end])
        {
            crate::stop::poll();
            for at in next.0..from.start {
                match moves.to.get(&at) {
                    Some(&other) => {
                        let pair = (old.elements[at], new.elements[other]);
                        let line = self.moved(Fate::MovedFrom, pair)?;
                        self.add_moved(line, (at, other), &moves, &mut names, &mut output);
                    }
                    None => self.one_sided(Fate::Deleted, old.elements[at], &mut output)?,
                }
            }
            for at in next.1..to.start {
                output.markers(&new.markers[at]);
                match moves.from.get(&at) {
                    Some(&other) => {
                        let pair = (old.elements[other], new.elements[at]);
                        let line = self.moved(Fate::MovedTo, pair)?;
                        self.add_moved(line, (other, at), &moves, &mut names, &mut output);
                    }
                    None => self.one_sided(Fate::Inserted, new.elements[at], &mut output)?,
                }
            }
            for markers in &new.markers[to.start..to.end.max(to.start + 1)] {
                output.markers(markers);
            }
            next = (from.end, to.end);
            self.paired(&old.elements[from], &new.elements[to], columns, &mut output)?;
        }
        self.write(output)
    }

    /// Puts a moved paragraph within the range that names its move. `names` has the name of the
    /// move that each old paragraph begins.
    fn add_moved(
        &mut self,
        mut line: Line<'a>,
        (from, to): (usize, usize),
        moves: &Moves,
        names: &mut HashMap<usize, String>,
        output: &mut Output<'a>,
    ) {
        let side = if line.old.is_some() {
            Side::From
        } else {
            Side::To
        };
        if moves.is_first(from, to) {
            let name = names.entry(from);
            let name = name.or_insert_with(|| format!("move{}", self.transaction.serial()));
            let start = self.transaction.revision(side.start());
            let (start, end) = range(side, start, name);
            line.content.insert(0, start);
            output.move_end = Some(end);
        }
        if !moves.goes_on(from, to) {
            line.after.extend(output.move_end.take());
        }
        output.line(line);
    }

    fn one_sided(
        &mut self,
        fate: Fate,
        element: &'a Element,
        output: &mut Output<'a>,
    ) -> Result<(), Error> {
        if element.is(Ns::W, "p") {
            let content = element.children().iter().filter(|it| !it.is(Ns::W, "pPr"));
            let mut line = Line::new(fate, element);
            line.add(fate, self.mark(fate, drafts(content))?);
            output.line(line);
            return Ok(());
        }
        let tag = if fate == Fate::Inserted { "ins" } else { "del" };
        for mut node in self.mark(fate, vec![element.into()])? {
            if node.is("tc") {
                let tag = if fate == Fate::Inserted {
                    "cellIns"
                } else {
                    "cellDel"
                };
                node.ensure("tcPr").add(self.transaction.revision(tag));
            }
            // An edit leaves a section break where it is, but only one version has this one.
            node.walk(&mut |node| {
                if node.is("pPr") && node.w("sectPr").is_some() {
                    node.ensure("rPr").add(self.transaction.revision(tag));
                }
                !matches!(node.tag(), "r" | "pPr" | "tbl")
            });
            output.node(fate, node);
        }
        Ok(())
    }

    fn paired(
        &mut self,
        old: &[&'a Element],
        new: &[&'a Element],
        columns: Option<&Columns>,
        output: &mut Output<'a>,
    ) -> Result<(), Error> {
        match (old, new) {
            ([], []) => {}
            (&[old], &[new]) if self.old.digest(old) == self.new.digest(new) => {
                output.unchanged(old, new);
            }
            (&[old], &[new]) if !new.is(Ns::W, "p") => {
                output.node(Fate::Kept, self.container(old, new, columns)?);
            }
            _ => self
                .paragraphs(old, new)?
                .into_iter()
                .for_each(|line| output.line(line)),
        }
        Ok(())
    }

    /// The redline of two versions of a table, row, cell or content control.
    fn container(
        &mut self,
        old: &'a Element,
        new: &'a Element,
        outer: Option<&Columns>,
    ) -> Result<Xml, Error> {
        let mut node = Xml::from(new);
        if let Some(content) = new.w("sdtContent") {
            let changes = self.transaction.result.changes.len();
            let children = self.children(old.w("sdtContent"), Some(content), outer)?;
            *node.ensure("sdtContent").nodes_mut() = children;
            // Word would show the new data in place of the changes.
            if self.transaction.result.changes.len() > changes {
                unbind(&mut node);
            }
            return Ok(node);
        }
        let tags: &[&'static str] = match new.local() {
            "tbl" => &["tblPr", "tblGrid"],
            "tr" => &["tblPrEx", "trPr"],
            "tc" => &["tcPr"],
            _ => &[],
        };
        let mut nodes = drafts(new.w("customXmlPr"));
        for tag in tags {
            nodes.extend(self.revised(tag, old.w(tag), new.w(tag))?);
        }
        let own = new.is(Ns::W, "tbl").then(|| columns(old, new)).flatten();
        let columns = if new.is(Ns::W, "tr") {
            outer
        } else {
            own.as_ref()
        };
        nodes.extend(self.children(Some(old), Some(new), columns)?);
        *node.nodes_mut() = nodes;
        Ok(node)
    }
}
