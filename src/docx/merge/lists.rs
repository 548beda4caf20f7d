//! Decides which numbered lists start again in each round of a loop, and gives them new instances.

use std::collections::HashMap;

use super::outline::Node;
use crate::edit::transaction::{ROOT, Transaction};
use crate::wml::numbering::{self, is_bulleted};
use crate::wml::styles::Styles;
use crate::xml::{Element, Identity, Ns, Xml, w};
use crate::{Document, Error};

/// The template's numbered lists. Bullets have no count to restart.
#[derive(Default)]
pub struct Numbering {
    part: String,
    /// The list and the level of each paragraph that is an item.
    items: HashMap<Identity, (i64, i64)>,
    /// The number at which each level in `items` starts.
    starts: HashMap<(i64, i64), i64>,
    /// Each `w:num`, by its id.
    instances: HashMap<i64, Element>,
}

impl Numbering {
    pub fn of(document: &Document) -> Result<Self, Error> {
        let Some(part) = document.related_part("numbering")? else {
            return Ok(Self::default());
        };
        let instances = document.package.root(part)?.children_named(Ns::W, "num");
        let instances = instances.filter_map(|it| Some((it.w_number("numId")?, it.clone())));
        let mut own = Self {
            part: part.to_owned(),
            instances: instances.collect(),
            ..Self::default()
        };
        let styles = Styles::of(document)?;
        let lists = numbering::Numbering::of(document, &styles)?;
        for (_, part) in document.story_parts()? {
            let all = document.package.root(part)?.descendants();
            for paragraph in all.filter(|it| it.is(Ns::W, "p")) {
                if let Some((list, level)) = lists.membership(paragraph.w("pPr"), &styles)
                    && !lists.level(list, 0).is_some_and(is_bulleted)
                {
                    let item = (list, level as i64);
                    own.items.insert(paragraph.identity(), item);
                    own.starts.insert(item, lists.start(list, level));
                }
            }
        }
        Ok(own)
    }

    /// The list that a paragraph of the template is in, and its level.
    pub fn item(&self, paragraph: &Element) -> Option<(i64, i64)> {
        self.items.get(&paragraph.identity()).copied()
    }

    /// Adds an instance of `list` that starts again at `level`, and returns its id. `last` keeps
    /// the number of instances and their greatest id between calls.
    pub fn restart(
        &self,
        transaction: &mut Transaction,
        (list, level): (i64, i64),
        last: &mut (usize, i64),
    ) -> Result<i64, Error> {
        let siblings = transaction.element(&self.part, ROOT)?.children();
        if siblings.len() != last.0 {
            last.1 = siblings
                .iter()
                .filter_map(|it| it.w_number("numId"))
                .max()
                .unwrap_or(0);
        }
        *last = (siblings.len() + 1, last.1.saturating_add(1));
        let index = siblings
            .iter()
            .rposition(|it| it.is(Ns::W, "num"))
            .map_or(0, |it| it + 1);

        let instance = &self.instances[&list];
        let start = w("startOverride").val(self.starts[&(list, level)]);
        let mut copy = w("num")
            .set("numId", last.1)
            .children(instance.children().iter().map(Xml::from));
        match copy
            .nodes_mut()
            .iter_mut()
            .find(|it| it.number("ilvl") == Some(level))
        {
            Some(change) if change.w("startOverride").is_some() => {}
            Some(change) => change.nodes_mut().insert(0, start),
            None => drop(copy.add(w("lvlOverride").set("ilvl", level).child(start))),
        }
        transaction.insert(&self.part, ROOT, index, &[copy])?;
        Ok(last.1)
    }
}

/// What each loop holds.
#[derive(Default)]
pub struct Survey {
    /// For each list, the level of each item and the loops around it, outermost first.
    items: HashMap<i64, Vec<(i64, Vec<usize>)>>,
    /// The paragraphs with text in each loop.
    paragraphs: HashMap<usize, usize>,
}

impl Survey {
    pub fn see(&mut self, numbering: &Numbering, paragraph: &Node, around: &[usize]) {
        let item = numbering.item(&paragraph.element);
        if let Some((list, level)) = item {
            self.items
                .entry(list)
                .or_default()
                .push((level, around.to_vec()));
        }
        let mut texts = paragraph
            .element
            .descendants()
            .filter(|it| it.is(Ns::W, "t"));
        let is_marker = |text: &str| text.contains("TableStart:") || text.contains("TableEnd:");
        if item.is_some() || texts.any(|it| !is_marker(&it.text())) {
            around
                .iter()
                .for_each(|it| *self.paragraphs.entry(*it).or_default() += 1);
        }
    }

    /// A list starts again when a loop holds all of it, more than one item of it, and other text
    /// too. Otherwise the loop is what makes the list's items, and they count on.
    pub fn restarts(self) -> HashMap<i64, usize> {
        let restart = |items: &[(i64, Vec<usize>)]| {
            let top = items.iter().map(|it| it.0).min()?;
            let tops = Vec::from_iter(items.iter().filter(|it| it.0 == top));
            let mut loops = items[0].1.iter().copied().enumerate().rev();
            let found = loops.find(|&(depth, id)| {
                items.iter().all(|it| it.1.get(depth) == Some(&id))
                    && (tops.len() > 1 || tops[0].1.len() > depth + 1)
                    && self.paragraphs[&id] > items.len()
            });
            found.map(|it| it.1)
        };
        self.items
            .iter()
            .filter_map(|(list, items)| Some((*list, restart(items)?)))
            .collect()
    }
}
