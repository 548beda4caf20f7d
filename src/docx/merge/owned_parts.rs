//! Copies the parts that repeated content owns, such as a chart and its workbook. Word takes a file
//! in which two charts share a part for damaged.

use crate::Error;
use crate::edit::transaction::parts::{self, NewRelationships};
use crate::edit::transaction::{ROOT, Transaction};
use crate::package::{Relationship, relationships_part};
use crate::xml::{Element, Ns, Xml};

/// The attributes by which content refers to a part of its own. A diagram has the last four.
const ATTRIBUTES: [&str; 6] = ["id", "embed", "dm", "lo", "qs", "cs"];

/// Whether any number of places may refer to a relationship's target.
fn is_shared(relationship: &Relationship) -> bool {
    let kind = relationship.type_uri.rsplit('/').next().unwrap_or_default();
    relationship.external
        || matches!(kind, "image" | "hdphoto" | "media" | "video" | "audio")
        || matches!(kind, "header" | "footer" | "printerSettings")
}

/// Makes `node`, which is to stand in the part `source`, refer to new copies of what it owns.
pub fn renew(transaction: &mut Transaction, source: &str, node: &mut Xml) -> Result<(), Error> {
    if node
        .origin()
        .is_none_or(|it| it.relationship_ids().is_empty())
    {
        return Ok(());
    }
    for attribute in ATTRIBUTES {
        if let Some(old) = node.get_in(Ns::R, attribute)
            && let Some(new) = relate_copy(transaction, source, &old)?
        {
            node.assign_in(Ns::R, attribute, Some(new));
        }
    }
    Ok(())
}

/// The id of a new relationship to a copy of what `id` leads to, unless that can be shared.
fn relate_copy(
    transaction: &mut Transaction,
    source: &str,
    id: &str,
) -> Result<Option<String>, Error> {
    let package = &transaction.document().package;
    let owned = package.relations(source)?.get(id).and_then(|relationship| {
        let target = package.target(source, relationship)?.to_owned();
        (!is_shared(relationship)).then(|| (relationship.kind().to_owned(), target))
    });
    let Some((kind, part)) = owned else {
        return Ok(None);
    };
    let copy = copy_part(transaction, &part, &mut Vec::new())?;
    if kind == "diagramData" {
        renew_drawing(transaction, source, &copy)?;
    }
    let mut relationships = NewRelationships::begin(transaction, source)?;
    let id = relationships.part(&kind, &copy);
    relationships.finish(transaction)?;
    Ok(Some(id))
}

/// A diagram's data names its drawing by a relationship of the story ([MS-ODRAWXML] 2.10.1.1).
fn renew_drawing(transaction: &mut Transaction, source: &str, data: &str) -> Result<(), Error> {
    let is_link = |element: &Element| element.local() == "dataModelExt";
    let link = transaction.load(data)?.descendants().find(|it| is_link(it));
    let Some(old) = link.and_then(|it| Some(it.attribute(Ns::None, "relId")?.into_owned())) else {
        return Ok(());
    };
    let relations = transaction.document().package.relations(source)?;
    let is_drawing = (relations.get(&old)).is_some_and(|it| it.kind().ends_with("diagramDrawing"));
    drop(relations);
    if !is_drawing {
        return Ok(());
    }
    let new = relate_copy(transaction, source, &old)?;
    transaction.modify(data, ROOT, |_, root| {
        root.walk(&mut |node| {
            if node.origin().is_some_and(is_link) {
                node.assign_in(Ns::None, "relId", new.clone());
            }
            true
        });
        Ok(())
    })
}

/// Copies a part and all that it owns in turn. `copied` pairs the names of the parts so far with
/// those of their copies, which also ends a circle.
fn copy_part(
    transaction: &mut Transaction,
    part: &str,
    copied: &mut Vec<(String, String)>,
) -> Result<String, Error> {
    if let Some((_, copy)) = copied.iter().find(|(own, _)| own == part) {
        return Ok(copy.clone());
    }
    let (stem, ending) = part.split_at(part.rfind('.').unwrap_or(part.len()));
    let name = loop {
        let name = format!("{stem}-{}{ending}", transaction.serial());
        if !transaction.document().package.contains(&name) {
            break name;
        }
    };
    copied.push((part.to_owned(), name.clone()));
    let package = &transaction.document().package;
    let (content_type, bytes) = (package.content_type(part)?, package.bytes(part)?);
    let relations = package.relations(part)?;
    let own = relations.iter().map(|relationship| {
        let owned = package
            .target(part, relationship)
            .filter(|_| !is_shared(relationship));
        let draft = Xml::new(Ns::Relationships, "Relationship")
            .set("Id", &relationship.id)
            .set("Type", &relationship.type_uri)
            .set("Target", &relationship.target);
        let mode = relationship.external.then_some("External");
        (
            mode.into_iter()
                .fold(draft, |it, mode| it.set("TargetMode", mode)),
            owned.map(str::to_owned),
        )
    });
    let own = Vec::from_iter(own);
    parts::add_typed_bytes(transaction, &name, &content_type, bytes)?;
    let mut root = Xml::new(Ns::Relationships, "Relationships");
    for (mut relationship, owned) in own {
        if let Some(owned) = owned {
            let copy = copy_part(transaction, &owned, copied)?;
            relationship.assign("Target", format!("/{copy}"));
        }
        root.add(relationship);
    }
    if let Some(root) = root.unless_childless() {
        let relationships = relationships_part(&name);
        parts::add_typed_part(
            transaction,
            &relationships,
            parts::RELATIONSHIPS_TYPE,
            &root,
        )?;
    }
    Ok(name)
}
