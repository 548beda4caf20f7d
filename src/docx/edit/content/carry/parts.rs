//! The pictures, charts, headers and other parts that carried content leads to, and its links.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::{Carrier, Pending, Route};
use crate::Error;
use crate::edit::transaction::Transaction;
use crate::edit::transaction::parts::{self, NewRelationships, folder};
use crate::package::{Relationship, relationships_part};
use crate::wml::sections::HeaderFooter::{Footer, Header};
use crate::xml::{Element, Ns, Xml};

/// The attributes that hold the id of a relationship (ECMA-376 22.8.2).
const ATTRIBUTES: [&str; 10] = [
    "id", "embed", "link", "dm", "lo", "qs", "cs", "pict", "href", "blip",
];

#[derive(Default)]
pub struct PartMap<'s> {
    /// The new id of a relationship, by the parts of its route and its old id.
    ids: HashMap<(String, String, String), String>,
    /// The name of each part's copy.
    copies: HashMap<&'s str, String>,
}

impl<'s> Carrier<'s> {
    /// Gives an element the relationships that it had.
    pub(super) fn relate(
        &mut self,
        transaction: &mut Transaction,
        route: Route,
        node: &mut Xml,
    ) -> Result<(), Error> {
        if (node.origin()).is_none_or(|origin| origin.relationship_ids().is_empty()) {
            return Ok(());
        }
        let all = ATTRIBUTES.map(|name| (Ns::R, name)).into_iter();
        for (ns, name) in all.chain([(Ns::VmlOffice, "relid")]) {
            if let Some(old) = node.get_in(ns, name).filter(|id| !id.is_empty()) {
                // An id that led nowhere must not lead to something of ours.
                let new = self.relationship(transaction, route, &old)?;
                node.assign_in(ns, name, Some(new.unwrap_or_default()));
            }
        }
        Ok(())
    }

    fn relationship(
        &mut self,
        transaction: &mut Transaction,
        route: Route,
        id: &str,
    ) -> Result<Option<String>, Error> {
        let key = (route.from.to_owned(), route.to.to_owned(), id.to_owned());
        if let Some(known) = self.parts.ids.get(&key) {
            return Ok(Some(known.clone()));
        }
        let relations = self.source.package.relations(route.from)?;
        let Some(old) = relations.get(id) else {
            return Ok(None);
        };
        let target = match self.source.package.target(route.from, old) {
            _ if old.external => old.target.clone(),
            Some(part) if old.kind() == "diagramData" => {
                let bytes = self.diagram_data(transaction, route, part)?;
                self.copy(transaction, part, old, bytes)?
            }
            Some(part) => self.copy(transaction, part, old, None)?,
            None => return Ok(None),
        };
        let mut relationships = NewRelationships::begin(transaction, route.to)?;
        let new = match (old.external, old.kind()) {
            (true, "hyperlink") => relationships.link(&target),
            (true, kind) => relationships.external(kind, &target),
            (false, kind) => relationships.part(kind, &target),
        };
        relationships.finish(transaction)?;
        self.parts.ids.insert(key, new.clone());
        Ok(Some(new))
    }

    /// A diagram's data names its drawing by a relationship of the story ([MS-ODRAWXML] 2.10.1.1).
    /// Returns the data with that relationship's new id, if it has one.
    fn diagram_data(
        &mut self,
        transaction: &mut Transaction,
        route: Route,
        part: &str,
    ) -> Result<Option<Vec<u8>>, Error> {
        let package = &self.source.package;
        let (root, relations) = (package.parse_aside(part)?, package.relations(route.from)?);
        let link = (root.descendants()).find(|inner| inner.local() == "dataModelExt");
        let old = link.and_then(|link| link.attribute(Ns::None, "relId"));
        let drawing = old.and_then(|id| relations.get(&id));
        let Some(drawing) = drawing.filter(|it| it.type_uri.ends_with("/diagramDrawing")) else {
            return Ok(None);
        };
        let new = self.relationship(transaction, route, &drawing.id)?;
        let mut data = Xml::from(&root);
        data.walk(&mut |node| {
            if node.name().1 == "dataModelExt" {
                node.assign_in(Ns::None, "relId", new.clone());
            }
            true
        });
        Ok(Some(data.to_text(self.source.dialect).into_bytes()))
    }

    /// The name of a part's copy, which has `bytes` if those are given.
    fn copy(
        &mut self,
        transaction: &mut Transaction,
        part: &'s str,
        relationship: &Relationship,
        bytes: Option<Vec<u8>>,
    ) -> Result<String, Error> {
        if let Some(known) = self.parts.copies.get(part) {
            return Ok(known.clone());
        }
        let package = &self.source.package;
        let bytes = bytes.map_or_else(|| package.bytes(part), Ok)?;
        let dot = part.rfind('.').filter(|dot| *dot > folder(part).len());
        let (stem, ending) = part.split_at(dot.unwrap_or(part.len()));
        let name = if relationship.kind() == "image" {
            // Named by its content, a picture is stored once however often it is used.
            let digest = hex::encode(&Sha256::digest(&bytes)[..10]);
            let main = &transaction.document().main;
            format!("{}media/image-{digest}{ending}", folder(main))
        } else {
            loop {
                let name = format!("{stem}-{}{ending}", transaction.serial());
                if !transaction.document().package.contains(&name) {
                    break name;
                }
            }
        };
        if !transaction.document().package.contains(&name) {
            parts::add_typed_bytes(transaction, &name, &package.content_type(part)?, bytes)?;
            self.pending.push(Pending::Part(part, name.clone()));
        }
        self.parts.copies.insert(part, name.clone());
        Ok(name)
    }

    /// Gives the copy of a part the relationships of its original, under the same ids.
    pub(super) fn add_related(
        &mut self,
        transaction: &mut Transaction,
        from: &str,
        to: &str,
    ) -> Result<(), Error> {
        let package = &self.source.package;
        let mut root = Xml::new(Ns::Relationships, "Relationships");
        for old in package.relations(from)?.iter() {
            let new = parts::relationship(&old.id, &old.type_uri, &old.target, self.source.dialect);
            if old.external {
                root.add(new.set("TargetMode", "External"));
            } else if let Some(part) = package.target(from, old) {
                let copy = self.copy(transaction, part, old, None)?;
                root.add(new.set("Target", format!("/{copy}")));
            }
        }
        let Some(root) = root.unless_childless() else {
            return Ok(());
        };
        let name = relationships_part(to);
        parts::add_typed_part(transaction, &name, parts::RELATIONSHIPS_TYPE, &root)
    }

    /// Makes a section's reference lead to a copy of its header or footer.
    pub(super) fn refer_to_header(
        &mut self,
        transaction: &mut Transaction,
        reference: &mut Xml,
    ) -> Result<(), Error> {
        let (package, main) = (&self.source.package, &self.source.main);
        let old = String::from(reference.get_in(Ns::R, "id").unwrap_or_default());
        let key = (main.clone(), String::new(), old);
        if !self.parts.ids.contains_key(&key) {
            let relations = package.relations(main)?;
            let part = relations
                .get(&key.2)
                .and_then(|it| package.target(main, it));
            let part = part.ok_or_else(|| {
                Error::invalid_document("a header or footer of the other document is missing")
            })?;
            let kind = if reference.is(Header.reference()) {
                Header.name()
            } else {
                Footer.name()
            };
            let root = Xml::from(package.root(part)?).shell();
            let (copy, id) = parts::add_header(transaction, kind, kind, root)?;
            self.pending.push(Pending::Header(part, copy));
            self.parts.ids.insert(key.clone(), id);
        }
        reference.assign_in(Ns::R, "id", self.parts.ids.get(&key).cloned());
        Ok(())
    }

    pub(super) fn add_header(
        &mut self,
        transaction: &mut Transaction,
        from: &str,
        to: &str,
    ) -> Result<(), Error> {
        let content = drafts(self.source.package.root(from)?);
        let content = self.carry(transaction, Route { from, to }, content)?;
        transaction.push(to, &content)
    }
}

pub(super) fn drafts(parent: &Element) -> Vec<Xml> {
    parent.children().iter().map(Xml::from).collect()
}
