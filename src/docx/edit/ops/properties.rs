//! The title, author and other properties that a file manager shows.

use crate::Error;
use crate::edit::op::Properties;
use crate::edit::transaction::parts::ensure_related;
use crate::edit::transaction::{ROOT, Transaction};
use crate::xml::{Ns, Xml, check_characters};

pub const RELATIONSHIP: &str =
    "http://schemas.openxmlformats.org/package/2006/relationships/metadata/core-properties";
const CONTENT_TYPE: &str = "application/vnd.openxmlformats-package.core-properties+xml";

/// Sets the document's properties, and returns how many were given. Empty text removes a property.
pub fn set(transaction: &mut Transaction, op: &Properties) -> Result<usize, Error> {
    transaction.refuse_tracked("a property")?;
    let all = [
        (Ns::DublinCore, "title", &op.title),
        (Ns::DublinCore, "subject", &op.subject),
        (Ns::DublinCore, "creator", &op.author),
        (Ns::DublinCore, "description", &op.description),
        (Ns::CoreProperties, "keywords", &op.keywords),
        (Ns::CoreProperties, "category", &op.category),
    ];
    let given: Vec<_> = all
        .into_iter()
        .filter_map(|(ns, name, value)| Some((ns, name, value.as_ref()?)))
        .collect();
    if given.is_empty() {
        return Err(Error::invalid_operation(
            "give a property, such as \"title\"",
        ));
    }
    let root = || Xml::new(Ns::CoreProperties, "coreProperties");
    let part = ensure_related(
        transaction,
        "",
        RELATIONSHIP,
        "docProps/core",
        CONTENT_TYPE,
        root,
    )?;
    transaction.modify(&part, ROOT, |_, root| {
        for &(ns, name, value) in &given {
            check_characters(value)?;
            root.nodes_mut().retain(|it| it.name() != (ns, name));
            root.nodes_mut()
                .extend((!value.is_empty()).then(|| Xml::new(ns, name).text(value)));
        }
        Ok(given.len())
    })
}
