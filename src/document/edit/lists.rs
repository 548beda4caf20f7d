//! The numbering definitions behind appended lists.

use std::collections::{HashMap, HashSet};

use super::parts::ensure_part;
use super::transaction::{ROOT, Transaction};
use crate::document::Error;
use crate::document::house::{DONE_TASK, INDENT, LEVELS, OPEN_TASK};
use crate::document::xml::{Dialect, Element, Ns, Xml, w};

/// Ids start high, since some files refer to low ones that they never define.
const FIRST_ID: i64 = 1001;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Marker {
    Bullet,
    Task {
        done: bool,
    },
    /// `list` tells apart the ordered lists of one Markdown text.
    Number {
        list: usize,
        start: u64,
    },
}

impl Marker {
    /// The name of the definition, by which a later append finds it again.
    fn name(self) -> &'static str {
        match self {
            Self::Bullet => "DocworkerBullets",
            Self::Task { done: false } => "DocworkerOpenTasks",
            Self::Task { done: true } => "DocworkerDoneTasks",
            Self::Number { .. } => "DocworkerNumbers",
        }
    }

    fn level(self, level: usize, dialect: Dialect) -> Xml {
        let number = format!("%{}.", level + 1);
        let (format, text) = match self {
            Self::Bullet => ("bullet", ["•", "–"][level % 2]),
            Self::Task { done } => ("bullet", if done { DONE_TASK } else { OPEN_TASK }),
            Self::Number { .. } => ("decimal", &*number),
        };
        let indent = w("ind").set(dialect.start(), INDENT * (level as i64 + 1));
        w("lvl").set("ilvl", level).children([
            w("start").val(1),
            w("numFmt").val(format),
            w("lvlText").val(text),
            w("lvlJc").val(dialect.start()),
            w("pPr").child(indent.set("hanging", INDENT)),
        ])
    }
}

struct Ids {
    taken: HashSet<i64>,
    last: i64,
}

impl Ids {
    fn new(taken: impl Iterator<Item = i64>) -> Self {
        let taken = taken.collect();
        let last = FIRST_ID - 1;
        Self { taken, last }
    }

    fn fresh(&mut self) -> i64 {
        self.last += 1;
        while self.taken.contains(&self.last) {
            self.last += 1;
        }
        self.last
    }
}

/// Gives each marker, used at some level, a `w:numId`, and adds the definitions that are missing.
pub fn define(
    transaction: &mut Transaction,
    markers: &[(Marker, usize)],
) -> Result<HashMap<Marker, i64>, Error> {
    let mut ids = HashMap::new();
    if markers.is_empty() {
        return Ok(ids);
    }
    let part = ensure_part(transaction, "numbering", || w("numbering"))?;
    let dialect = transaction.document().dialect;
    let root = transaction.document().package.root(&part)?;
    let definitions = || root.children_named(Ns::W, "abstractNum");
    let instances = || root.children_named(Ns::W, "num");
    let mut definition_ids = Ids::new(definitions().filter_map(|it| it.w_number("abstractNumId")));
    let mut instance_ids = Ids::new(instances().filter_map(|it| it.w_number("numId")));

    let mut by_name = HashMap::new();
    let (mut new_definitions, mut new_instances) = (Vec::new(), Vec::new());
    for &(marker, level) in markers {
        if ids.contains_key(&marker) {
            continue;
        }
        let definition = *by_name.entry(marker.name()).or_insert_with(|| {
            let existing = definitions()
                .filter(|it| it.value_of("name").as_deref() == Some(marker.name()))
                .find_map(|it| it.w_number("abstractNumId"));
            existing.unwrap_or_else(|| {
                let id = definition_ids.fresh();
                let definition = (w("abstractNum").set("abstractNumId", id))
                    .child(w("multiLevelType").val("multilevel"))
                    .child(w("name").val(marker.name()))
                    .children((0..LEVELS).map(|level| marker.level(level, dialect)));
                new_definitions.push(definition);
                id
            })
        });
        // Instances of one definition share its counters, so only an override restarts a list.
        let (shared, restart) = match marker {
            Marker::Number { start, .. } => {
                let restart = w("lvlOverride").set("ilvl", level);
                (None, Some(restart.child(w("startOverride").val(start))))
            }
            _ => {
                let shared =
                    instances().find(|it| it.number_of("abstractNumId") == Some(definition));
                (shared.and_then(|it| it.w_number("numId")), None)
            }
        };
        let id = shared.unwrap_or_else(|| {
            let id = instance_ids.fresh();
            let instance = w("num").set("numId", id);
            new_instances.push(
                instance
                    .child(w("abstractNumId").val(definition))
                    .children(restart),
            );
            id
        });
        ids.insert(marker, id);
    }

    // The schema's order is picture bullets, definitions, instances.
    let after = |names: &[&str]| {
        let last = (root.children().iter()).rposition(|child| names.contains(&child.local()));
        last.map_or(0, |index| index + 1)
    };
    let after_definitions = after(&["numPicBullet", "abstractNum"]);
    let after_instances = after(&["numPicBullet", "abstractNum", "num"]);
    transaction.insert(&part, ROOT, after_instances, &new_instances)?;
    transaction.insert(&part, ROOT, after_definitions, &new_definitions)?;
    Ok(ids)
}

/// The list and level of `neighbour`, if it is an item with the same kind of marker.
pub fn joined(
    transaction: &Transaction,
    neighbour: &Element,
    marker: Marker,
) -> Option<(i64, usize)> {
    let numbering = neighbour.w("pPr")?.w("numPr")?;
    let (id, level) = (
        numbering.number_of("numId")?,
        numbering.number_of("ilvl").unwrap_or(0),
    );
    if transaction.document().is_heading(neighbour).ok()? {
        return None;
    }
    let root = transaction.document().related_root("numbering").ok()??;
    let find = |tag, key, id| {
        root.children_named(Ns::W, tag)
            .find(|it| it.w_number(key) == Some(id))
    };
    let definition = find("num", "numId", id)?.number_of("abstractNumId")?;
    let own = (find("abstractNum", "abstractNumId", definition)?.children_named(Ns::W, "lvl"))
        .find(|it| it.w_number("ilvl") == Some(level))?;
    let is_task = matches!(
        own.value_of("lvlText").as_deref(),
        Some(OPEN_TASK | DONE_TASK)
    );
    let same = match (marker, own.value_of("numFmt")? == "bullet") {
        (Marker::Bullet, true) => !is_task,
        (marker, bullet) => !bullet && matches!(marker, Marker::Number { .. }),
    };
    same.then_some((id, usize::try_from(level).ok()?.min(LEVELS - 1)))
}
