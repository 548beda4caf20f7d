//! Writes a document as another of Word's types, such as a template.

use crate::edit::transaction::Transaction;
use crate::edit::transaction::parts::type_override;
use crate::package::{CONTENT_TYPES, relationships_part};
use crate::xml::Xml;
use crate::{Document, Error, WordType, Written};

/// How the types of the relationships to macros, and to what calls them, end.
const MACRO_RELATIONSHIPS: [&str; 3] =
    ["/vbaProject", "/keyMapCustomizations", "/attachedToolbars"];
const MACROS_LOST: &str = "this type of file cannot hold the macros; export as docm to keep them";

impl Document {
    /// Macros are left out of a type of file that cannot hold them.
    pub(super) fn write_as(&self, word_type: WordType) -> Result<Written, Error> {
        let mut warnings = Vec::new();
        if word_type == self.word_type() {
            let bytes = self.to_docx()?;
            return Ok(Written { bytes, warnings });
        }
        let copy = self.edited_copy(|transaction| {
            if matches!(word_type, WordType::Docx | WordType::Dotx) && remove_macros(transaction)? {
                warnings.push(MACROS_LOST.to_owned());
            }
            transaction.prune(CONTENT_TYPES, |entry| is_entry_for(entry, &self.main))?;
            let entry = type_override(&self.main, word_type.content_type());
            transaction.push(CONTENT_TYPES, &[entry])
        })?;
        let bytes = copy.to_docx()?;
        Ok(Written { bytes, warnings })
    }
}

fn is_entry_for(entry: &Xml, part: &str) -> bool {
    let name = entry.get("PartName").unwrap_or_default();
    name.trim_start_matches('/').eq_ignore_ascii_case(part)
}

/// Returns whether the document had any macros.
fn remove_macros(transaction: &mut Transaction) -> Result<bool, Error> {
    let Document { package, main, .. } = transaction.document();
    let is_macro = |uri: &str| (MACRO_RELATIONSHIPS.iter()).any(|ending| uri.ends_with(ending));
    let relations = package.relations(main)?;
    let macros = relations.iter().filter(|it| is_macro(&it.type_uri));
    let mut parts = Vec::new();
    for part in macros.filter_map(|it| it.part_name(main)) {
        let own = package.relations(&part)?;
        let data = own
            .iter()
            .filter(|it| it.type_uri.ends_with("/wordVbaData"));
        parts.extend(data.filter_map(|it| it.part_name(&part)));
        parts.extend([relationships_part(&part), part]);
    }
    if parts.is_empty() {
        return Ok(false);
    }
    let relationships = relationships_part(main);
    transaction.prune(&relationships, |it| {
        is_macro(&it.get("Type").unwrap_or_default())
    })?;
    transaction.prune(CONTENT_TYPES, |entry| {
        let declared = entry.get("ContentType").unwrap_or_default();
        declared.ends_with(".vbaProject") || parts.iter().any(|part| is_entry_for(entry, part))
    })?;
    for part in &parts {
        if transaction.document().package.contains(part) {
            transaction.remove_part(part)?;
        }
    }
    Ok(true)
}
