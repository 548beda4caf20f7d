//! Adds and removes parts and relationships, with the bookkeeping that a package needs.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::Transaction;
use crate::Error;
use crate::package::{CONTENT_TYPES, Relations, relationships_part};
use crate::xml::{Dialect, Ns, Xml};

pub const RELATIONSHIPS_TYPE: &str = "application/vnd.openxmlformats-package.relationships+xml";

/// The content type of a WordprocessingML part, such as `styles`.
pub fn content_type(kind: &str) -> String {
    format!("application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml")
}

pub fn type_override(part: &str, content_type: &str) -> Xml {
    Xml::new(Ns::ContentTypes, "Override")
        .set("PartName", format!("/{part}"))
        .set("ContentType", content_type)
}

pub fn relationship(id: &str, kind: &str, target: &str, dialect: Dialect) -> Xml {
    Xml::new(Ns::Relationships, "Relationship")
        .set("Id", id)
        .set(
            "Type",
            if kind.contains(':') {
                kind.to_owned()
            } else {
                format!("{}/{kind}", Ns::R.uri(dialect))
            },
        )
        .set("Target", target)
}

/// The first of `stem`, `stem2`, `stem3` and so on that is not taken.
pub fn free_name(stem: &str, taken: impl Fn(&str) -> bool) -> String {
    let mut name = stem.to_owned();
    let mut number = 1;
    while taken(&name) {
        number += 1;
        name = format!("{stem}{number}");
    }
    name
}

/// The folder of a part, with its closing slash.
pub fn folder(part: &str) -> &str {
    &part[..part.rfind('/').map_or(0, |slash| slash + 1)]
}

pub fn add_typed_part(
    transaction: &mut Transaction,
    name: &str,
    content_type: &str,
    root: &Xml,
) -> Result<(), Error> {
    let text = root.to_part(transaction.document().dialect);
    add_typed_bytes(transaction, name, content_type, text.into_bytes())?;
    transaction.load(name).map(drop)
}

pub fn add_typed_bytes(
    transaction: &mut Transaction,
    name: &str,
    content_type: &str,
    bytes: Vec<u8>,
) -> Result<(), Error> {
    transaction.add_part(name, bytes)?;
    let package = &transaction.document().package;
    if package.has_type_override(name)? || package.content_type(name)? == content_type {
        return Ok(());
    }
    transaction.push(CONTENT_TYPES, &[type_override(name, content_type)])
}

/// The main part's one related part of this kind.
pub fn related(transaction: &Transaction, kind: &str) -> Result<Option<String>, Error> {
    Ok(transaction
        .document()
        .related_part(kind)?
        .map(str::to_owned))
}

/// The name of the main part's related part of this kind. If there is none, it is made with `root`.
pub fn ensure_part(
    transaction: &mut Transaction,
    kind: &str,
    root: impl FnOnce() -> Xml,
) -> Result<String, Error> {
    let main = transaction.document().main.clone();
    let short = kind.rsplit('/').next().unwrap_or(kind);
    let stem = format!("{}{short}", folder(&main));
    ensure_related(transaction, &main, kind, &stem, &content_type(short), root)
}

/// A name that starts with `stem` and that no part has.
pub fn free_part(transaction: &Transaction, stem: &str) -> String {
    let name = |number: usize| match number {
        1 => format!("{stem}.xml"),
        _ => format!("{stem}{number}.xml"),
    };
    // There may be thousands of headers, so this bisects and does not count up.
    let package = &transaction.document().package;
    let (mut taken, mut free) = (0, 1);
    while package.contains(&name(free)) {
        (taken, free) = (free, 2 * free);
    }
    while free - taken > 1 {
        let middle = taken.midpoint(free);
        if package.contains(&name(middle)) {
            taken = middle;
        } else {
            free = middle;
        }
    }
    name(free)
}

pub fn ensure_related(
    transaction: &mut Transaction,
    source: &str,
    kind: &str,
    stem: &str,
    content_type: &str,
    root: impl FnOnce() -> Xml,
) -> Result<String, Error> {
    let package = &transaction.document().package;
    if let Some(name) = package
        .related(source, kind)?
        .first()
        .map(|name| (*name).to_owned())
    {
        transaction.load(&name)?;
        return Ok(name);
    }
    // A second relationship of the kind would be invalid, so one that dangles gets its part.
    let dangling = (package.relations(source)?.iter())
        .filter(|relationship| relationship.kind() == kind)
        .find_map(|relationship| relationship.part_name(source));
    let name = dangling
        .clone()
        .unwrap_or_else(|| free_part(transaction, stem));
    if dangling.is_none() {
        let mut relationships = NewRelationships::begin(transaction, source)?;
        relationships.part(kind, &name);
        relationships.finish(transaction)?;
    }
    add_typed_part(transaction, &name, content_type, &root())?;
    Ok(name)
}

/// Adds a header or footer with this empty root. Returns its name, and the id by which a section
/// refers to it.
pub fn add_header(
    transaction: &mut Transaction,
    kind: &str,
    stem: &str,
    root: Xml,
) -> Result<(String, String), Error> {
    let main = transaction.document().main.clone();
    let text = root.to_text(transaction.document().dialect);
    let name = free_part(transaction, &format!("{}{stem}", folder(&main)));
    add_typed_bytes(transaction, &name, &content_type(kind), text.into())?;
    transaction.load(&name)?;
    let mut relationships = NewRelationships::begin(transaction, &main)?;
    let id = relationships.part(kind, &name);
    relationships.finish(transaction)?;
    Ok((name, id))
}

/// Removes relationships of `source`, and the parts that nothing else refers to.
pub fn unrelate(
    transaction: &mut Transaction,
    source: &str,
    ids: &BTreeSet<String>,
) -> Result<(), Error> {
    let package = &transaction.document().package;
    let relations = package.relations(source)?;
    let going = Vec::from_iter(ids.iter().filter_map(|id| relations.get(id)));
    if going.is_empty() {
        return Ok(());
    }
    if let Some(shared) = going.iter().find(|it| relations.is_shared(&it.id)) {
        let (part, id) = (relationships_part(source), &shared.id);
        let message = format!("{part} has several relationships with the id {id:?}");
        return Err(Error::invalid_document(message).with_hint("repair the file in Word first"));
    }
    // Each part, and whether it holds blocks.
    let targets = going.iter().filter_map(|it| {
        Some((
            package.target(source, it)?.to_owned(),
            matches!(it.kind(), "header" | "footer"),
        ))
    });
    let mut targets: BTreeSet<_> = targets.collect();
    drop(relations);
    transaction.prune(&relationships_part(source), |it| {
        it.get("Id").is_some_and(|id| ids.contains(&*id))
    })?;
    if targets.is_empty() {
        return Ok(());
    }

    let package = &transaction.document().package;
    let mut used = HashSet::new();
    for source in package.names().chain([""]) {
        let relationships = package.relations(source).unwrap_or_default();
        used.extend(
            relationships
                .iter()
                .filter_map(|it| package.target(source, it)),
        );
    }
    targets.retain(|(name, _)| !used.contains(&**name));
    let mut names = Vec::new();
    for (name, has_blocks) in targets {
        if has_blocks {
            transaction.prune(&name, |_| true)?;
        }
        let own = transaction.document().package.relations(&name)?;
        let ids = own
            .iter()
            .map(|relationship| relationship.id.clone())
            .collect();
        drop(own);
        unrelate(transaction, &name, &ids)?;
        names.extend([relationships_part(&name), name]);
    }
    remove_alone(transaction, &names)
}

/// Gives other bytes to a part that is not XML.
pub fn replace_bytes(
    transaction: &mut Transaction,
    name: &str,
    bytes: Vec<u8>,
) -> Result<(), Error> {
    transaction.remove_part(name)?;
    transaction.add_part(name, bytes)
}

/// Removes those of these parts that are there, and their content types.
pub fn remove_alone(transaction: &mut Transaction, names: &[String]) -> Result<(), Error> {
    let mut removed = HashSet::new();
    for name in names {
        if transaction.document().package.contains(name) {
            transaction.remove_part(name)?;
            removed.insert(name.to_ascii_lowercase());
        }
    }
    if removed.is_empty() {
        return Ok(());
    }
    transaction.prune(CONTENT_TYPES, |entry| {
        let name = entry.get("PartName").unwrap_or_default();
        removed.contains(&name.trim_start_matches('/').to_ascii_lowercase())
    })
}

/// Relationships for one part, collected so that one splice adds them all.
/// Nothing else may add one between `begin` and `finish`.
pub struct NewRelationships {
    source: String,
    dialect: Dialect,
    existing: Arc<Relations>,
    last_number: usize,
    links: HashMap<String, String>,
    added: Vec<Xml>,
}

impl NewRelationships {
    pub fn begin(transaction: &Transaction, source: &str) -> Result<Self, Error> {
        let document = transaction.document();
        let existing = document.package.relations(source)?;
        Ok(Self {
            source: source.to_owned(),
            dialect: document.dialect,
            last_number: existing.count(),
            existing,
            links: HashMap::new(),
            added: Vec::new(),
        })
    }

    fn add(&mut self, kind: &str, target: &str, external: bool) -> String {
        let id = loop {
            self.last_number += 1;
            let id = format!("rId{}", self.last_number);
            if self.existing.get(&id).is_none() {
                break id;
            }
        };
        let element = relationship(&id, kind, target, self.dialect);
        self.added.push(if external {
            element.set("TargetMode", "External")
        } else {
            element
        });
        id
    }

    /// The id of a new relationship to a part.
    pub fn part(&mut self, kind: &str, name: &str) -> String {
        let relative = name.strip_prefix(folder(&self.source)).map(str::to_owned);
        self.add(kind, &relative.unwrap_or_else(|| format!("/{name}")), false)
    }

    /// The id of a new relationship to something outside the file.
    pub fn external(&mut self, kind: &str, address: &str) -> String {
        self.add(kind, address, true)
    }

    /// The id of a relationship to `address`, an existing one where possible.
    pub fn link(&mut self, address: &str) -> String {
        if let Some(link) = self.existing.link_to(address) {
            return link.id.to_string();
        }
        if let Some(id) = self.links.get(address) {
            return id.clone();
        }
        let id = self.add("hyperlink", address, true);
        self.links.insert(address.to_owned(), id.clone());
        id
    }

    pub fn finish(self, transaction: &mut Transaction) -> Result<(), Error> {
        if self.added.is_empty() {
            return Ok(());
        }
        drop(self.existing);
        let name = relationships_part(&self.source);
        if !transaction.document().package.contains(&name) {
            let root = Xml::new(Ns::Relationships, "Relationships");
            add_typed_part(transaction, &name, RELATIONSHIPS_TYPE, &root)?;
        }
        transaction.push(&name, &self.added)
    }
}
