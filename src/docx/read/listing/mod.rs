//! Lists of one kind of thing in a document, such as its comments or its styles.

mod content;
mod marks;
mod scan;
pub mod scrub;
mod setup;

use serde_json::Value;

pub use setup::properties;

use super::range::stale;
use super::{Reader, remainder};
use crate::{Document, Error, Excerpt, Read, ReadFormat, View};

/// What an item takes in memory, besides its text.
const ITEM_BYTES: usize = 500;

/// Merging implements this trait. It builds on reading, which therefore cannot call it.
pub trait ListTemplate {
    /// The mistakes in a template, then the data that it asks for.
    fn list_template(&self) -> Result<Vec<Value>, Error>;
}

/// Leaves out the fields that say nothing, to keep a listing short.
pub fn item(mut fields: Value) -> Value {
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|name, value| {
            !value.is_null() && *value != false && (name != "story" || *value != "body")
        });
    }
    fields
}

/// An estimate of the memory that an item takes.
pub fn item_bytes(item: &Value) -> usize {
    let values = item.as_object().into_iter().flat_map(|it| it.values());
    let texts = values.filter_map(Value::as_str);
    ITEM_BYTES + texts.map(str::len).sum::<usize>()
}

impl Reader<'_> {
    /// Adds an item to a listing, within the limit on a read.
    pub fn keep(&mut self, fields: Value, items: &mut Vec<Value>) -> Result<(), Error> {
        self.spend(item_bytes(&fields))?;
        items.push(item(fields));
        Ok(())
    }
}

pub fn excerpt(document: &Document, read: &Read) -> Result<Excerpt, Error> {
    if read.block.is_some()
        || read.through.is_some()
        || read.section.is_some()
        || read.page.is_some()
    {
        return Err(Error::invalid_operation(
            "only markdown, text, outline and blocks can be read by \"block\", \"section\" or \"page\"",
        ));
    }
    let start: usize = read
        .from
        .as_ref()
        .map_or(Ok(0), |from| from.parse().map_err(|_| stale()))?;
    let rest = || {
        let all = list(document, read.format, read.view)?;
        Ok(all.into_iter().skip(start).collect())
    };
    let cursor = |count: usize, _: &Value| Some((start + count).to_string());
    remainder::reply(document, read, rest, cursor)
}

fn list(document: &Document, format: ReadFormat, view: View) -> Result<Vec<Value>, Error> {
    Ok(match format {
        ReadFormat::Tables => content::tables(document, view)?,
        ReadFormat::Images => content::images(document, view)?,
        ReadFormat::Footnotes => content::notes(document, view)?,
        ReadFormat::Styles => setup::styles(document)?,
        ReadFormat::Sections => setup::sections(document, view)?,
        ReadFormat::Properties => [properties(document)?, setup::protection(document)].concat(),
        ReadFormat::Scrub => scrub::list(document)?
            .into_iter()
            .map(|(_, item)| item)
            .collect(),
        ReadFormat::Template => document.list_template()?,
        ReadFormat::Comments => marks::comments(document)?,
        format => marks::list(document, format)?,
    })
}
