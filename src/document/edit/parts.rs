//! Adds parts and relationships to the main part, with the bookkeeping that a package needs.

use std::collections::{HashMap, HashSet};

use super::transaction::Transaction;
use crate::document::Error;
use crate::document::package::{CONTENT_TYPES, relationships_part};
use crate::document::xml::{Dialect, Ns, Xml};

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
        .set("Type", format!("{}/{kind}", Ns::R.uri(dialect)))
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

fn add_typed_part(
    transaction: &mut Transaction,
    name: &str,
    content_type: &str,
    root: &Xml,
) -> Result<(), Error> {
    transaction.add_part(name, root)?;
    let types = transaction.document().package.root(CONTENT_TYPES)?;
    let declared = types.children().iter().any(|entry| {
        let attribute = |name| entry.attribute(Ns::None, name).unwrap_or_default();
        let extension = name.rsplit('.').next().unwrap_or_default();
        (attribute("PartName").trim_start_matches('/')).eq_ignore_ascii_case(name)
            || attribute("Extension").eq_ignore_ascii_case(extension)
                && attribute("ContentType") == content_type
    });
    if declared {
        return Ok(());
    }
    transaction.push(CONTENT_TYPES, &[type_override(name, content_type)])
}

/// The main part's one related part of this kind. If there is none, it is made with `root`.
pub fn ensure_part(
    transaction: &mut Transaction,
    kind: &str,
    root: impl FnOnce() -> Xml,
) -> Result<String, Error> {
    let document = transaction.document();
    let (package, main) = (&document.package, &document.main);
    if let Some(name) = package.related(main, kind)?.first() {
        return Ok((*name).to_owned());
    }
    // A second relationship of the kind would be invalid, so one that dangles gets its part.
    let dangling = (package.relationships(main)?.iter())
        .filter(|relationship| relationship.kind() == kind)
        .find_map(|relationship| relationship.part_name(main));
    let name = match dangling {
        Some(name) => name,
        None => {
            let folder = &main[..main.rfind('/').map_or(0, |slash| slash + 1)];
            let stem = free_name(kind, |stem| {
                package.contains(&format!("{folder}{stem}.xml"))
            });
            let name = format!("{folder}{stem}.xml");
            let mut relationships = NewRelationships::begin(transaction)?;
            relationships.add(kind, &format!("{stem}.xml"), false);
            relationships.finish(transaction)?;
            name
        }
    };
    add_typed_part(transaction, &name, &content_type(kind), &root())?;
    Ok(name)
}

/// Relationships for the main part, collected so that one splice adds them all.
/// Nothing else may add one between `begin` and `finish`.
pub struct NewRelationships {
    dialect: Dialect,
    taken: HashSet<String>,
    last_number: usize,
    links: HashMap<String, String>,
    added: Vec<Xml>,
}

impl NewRelationships {
    pub fn begin(transaction: &Transaction) -> Result<Self, Error> {
        let document = transaction.document();
        let existing = document.package.relationships(&document.main)?;
        let links = (existing.iter())
            .filter(|link| link.external && link.kind() == "hyperlink")
            .map(|link| (link.target.to_string(), link.id.to_string()));
        Ok(Self {
            dialect: document.dialect,
            taken: existing.iter().map(|each| each.id.to_string()).collect(),
            last_number: existing.len(),
            links: links.collect(),
            added: Vec::new(),
        })
    }

    fn add(&mut self, kind: &str, target: &str, external: bool) -> String {
        let id = loop {
            self.last_number += 1;
            let id = format!("rId{}", self.last_number);
            if !self.taken.contains(&id) {
                break id;
            }
        };
        let element = relationship(&id, kind, target, self.dialect);
        self.added.push(match external {
            true => element.set("TargetMode", "External"),
            false => element,
        });
        id
    }

    /// The id of a relationship to `address`, an existing one where possible.
    pub fn link(&mut self, address: &str) -> String {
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
        let name = relationships_part(&transaction.document().main);
        if !transaction.document().package.contains(&name) {
            let root = Xml::new(Ns::Relationships, "Relationships");
            add_typed_part(transaction, &name, RELATIONSHIPS_TYPE, &root)?;
        }
        transaction.push(&name, &self.added)
    }
}
