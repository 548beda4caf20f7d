//! The numbering definitions behind appended lists.

use std::collections::{HashMap, HashSet};

use crate::edit::transaction::parts::ensure_part;
use crate::edit::transaction::{ROOT, Transaction};
use crate::package::{Index, Spliced};
use crate::read::conventions::{DONE_TASK, INDENT, OPEN_TASK, Role};
use crate::wml::numbering::{LEVELS, Numbering, is_bulleted};
use crate::wml::styles::Styles;
use crate::xml::{Dialect, Element, Ns, Xml, w};
use crate::{Document, Error};

/// Ids start high, since some files refer to low ones that they never define.
pub const FIRST_ID: i64 = 1001;

/// Half an inch, which has room for a label such as `12.10`.
const CLAUSE_INDENT: i64 = 720;
/// The formats of a clause's number, from the third level down.
const LEGAL_FORMATS: [&str; 5] = [
    "lowerLetter",
    "lowerRoman",
    "upperLetter",
    "upperRoman",
    "decimal",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Marker {
    Bullet,
    Task {
        done: bool,
    },
    /// The clauses of an agreement: 1., 1.1, (a), (i). A document has one count of them.
    Legal,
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
            Self::Legal => "DocworkerClauses",
        }
    }

    fn level(self, level: usize, dialect: Dialect) -> Xml {
        let number = format!("%{}.", level + 1);
        let bracketed = format!("(%{})", level + 1);
        let (format, text) = match self {
            Self::Legal if level < 2 => ("decimal", ["%1.", "%1.%2"][level]),
            Self::Legal => (
                LEGAL_FORMATS[(level - 2) % LEGAL_FORMATS.len()],
                &*bracketed,
            ),
            Self::Bullet => ("bullet", ["•", "–"][level % 2]),
            Self::Task { done } => ("bullet", if done { DONE_TASK } else { OPEN_TASK }),
            Self::Number { .. } => ("decimal", &*number),
        };
        let (step, steps) = match self {
            Self::Legal => (CLAUSE_INDENT, level.max(1)),
            _ => (INDENT, level + 1),
        };
        let indent = w("ind").set(dialect.start(), step * steps as i64);
        w("lvl").set("ilvl", level).children([
            w("start").val(1),
            w("numFmt").val(format),
            w("lvlText").val(text),
            w("lvlJc").val(dialect.start()),
            w("pPr").child(indent.set("hanging", step)),
        ])
    }
}

#[derive(Default)]
struct Ids {
    taken: HashSet<i64>,
    /// How many consecutive ids are taken, from [`FIRST_ID`] on.
    run: i64,
}

impl Ids {
    fn take(&mut self, id: i64) {
        self.taken.insert(id);
        while self.taken.contains(&(FIRST_ID + self.run)) {
            self.run += 1;
        }
    }

    fn unused(&self) -> impl FnMut() -> i64 {
        let mut ids = (FIRST_ID + self.run..).filter(|id| !self.taken.contains(id));
        move || ids.next().expect("the range has no end")
    }
}

/// The ids that the numbering part has in use. Every ordered list adds an instance to it.
#[derive(Default)]
struct Defined {
    definitions: Ids,
    instances: Ids,
    by_name: HashMap<String, i64>,
    first_instance: HashMap<i64, i64>,
}

impl Defined {
    fn add(&mut self, element: &Element) -> Option<()> {
        if element.is(Ns::W, "abstractNum") {
            let id = element.w_number("abstractNumId")?;
            self.definitions.take(id);
            let name = element.value_of("name")?.into_owned();
            self.by_name.entry(name).or_insert(id);
        } else if element.is(Ns::W, "num") {
            let id = element.w_number("numId")?;
            self.instances.take(id);
            let definition = element.number_of("abstractNumId")?;
            self.first_instance.entry(definition).or_insert(id);
        }
        Some(())
    }
}

impl Index for Defined {
    fn of(root: &Element) -> Self {
        let mut defined = Self::default();
        for child in root.children() {
            defined.add(child);
        }
        defined
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        for child in splice.added {
            self.add(child);
        }
        splice.only_adds_to_root()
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
    let defined = transaction.document().package.index::<Defined>(&part)?;
    let mut fresh_definition = defined.definitions.unused();
    let mut fresh_instance = defined.instances.unused();

    let mut by_name = HashMap::new();
    let (mut new_definitions, mut new_instances) = (Vec::new(), Vec::new());
    for &(marker, level) in markers {
        if ids.contains_key(&marker) {
            continue;
        }
        let definition = *by_name.entry(marker.name()).or_insert_with(|| {
            let existing = defined.by_name.get(marker.name()).copied();
            existing.unwrap_or_else(|| {
                let id = fresh_definition();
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
            _ => (defined.first_instance.get(&definition).copied(), None),
        };
        let id = shared.unwrap_or_else(|| {
            let id = fresh_instance();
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

    drop((fresh_definition, fresh_instance));
    drop(defined);

    add_in_order(transaction, &part, &new_instances)?;
    add_in_order(transaction, &part, &new_definitions)?;
    Ok(ids)
}

/// Adds elements of one kind to the numbering part, where the schema wants them.
pub fn add_in_order(transaction: &mut Transaction, part: &str, new: &[Xml]) -> Result<(), Error> {
    let order = ["numPicBullet", "abstractNum", "num"];
    let Some(rank) = (order.iter()).position(|tag| new.first().is_some_and(|it| it.is(tag))) else {
        return Ok(());
    };
    let children = transaction.element(part, ROOT)?.children();
    let last = (children.iter()).rposition(|it| order[..=rank].contains(&it.local()));
    transaction.insert(part, ROOT, last.map_or(0, |it| it + 1), new)
}

/// The list and level of `neighbour`, if it is an item with the same kind of marker.
pub fn joined(
    transaction: &Transaction,
    neighbour: &Element,
    marker: Marker,
) -> Option<(i64, usize)> {
    let document = transaction.document();
    let (styles, properties) = (Styles::of(document).ok()?, neighbour.w("pPr"));
    if !neighbour.is(Ns::W, "p") || matches!(Role::of(&styles, properties), Role::Heading(_)) {
        return None;
    }
    let numbering = Numbering::of(document, &styles).ok()?;
    let (id, level) = numbering.membership(properties, &styles)?;
    let own = numbering.level(id, level)?;
    let is_task = matches!(
        own.value_of("lvlText").as_deref(),
        Some(OPEN_TASK | DONE_TASK)
    );
    let same = match marker {
        Marker::Bullet => is_bulleted(own) && !is_task,
        Marker::Number { .. } | Marker::Legal => !is_bulleted(own),
        Marker::Task { .. } => false,
    };
    same.then_some((id, level))
}

/// The level that a paragraph has as a heading or in a list, from 0.
pub fn own_level(transaction: &Transaction, paragraph: &Element) -> Option<usize> {
    let document = transaction.document();
    let (styles, properties) = (Styles::of(document).ok()?, paragraph.w("pPr"));
    if let Role::Heading(level) = Role::of(&styles, properties) {
        return Some(level - 1);
    }
    let numbering = Numbering::of(document, &styles).ok()?;
    Some(numbering.membership(properties, &styles)?.1)
}

/// Some lists, and all others that share their counters because they have the same definition.
pub fn counted_with(document: &Document, lists: &HashSet<i64>) -> Result<Vec<i64>, Error> {
    let numbering = Numbering::of(document, &Styles::of(document)?)?;
    let definitions: HashSet<_> = lists
        .iter()
        .filter_map(|list| numbering.definition_id(*list))
        .collect();
    let root = document.related_root("numbering")?;
    let instances = root
        .into_iter()
        .flat_map(|root| root.children_named(Ns::W, "num"));
    let all = instances.filter_map(|instance| instance.w_number("numId"));
    let is_shared =
        |list: &i64| (numbering.definition_id(*list)).is_some_and(|own| definitions.contains(&own));
    Ok(all.filter(is_shared).chain(lists.iter().copied()).collect())
}
