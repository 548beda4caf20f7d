//! An XML file with Jinja tags, such as the electronic invoice that goes into each record's PDF.

use std::time::SystemTime;

use minijinja::AutoEscape;
use serde_json::Value as Json;

use super::program::Phrase;
use super::{MergeOptions, expression, number, record, runtime, tags};
use crate::Error;
use crate::xml::check_characters;

/// Values are escaped, so each stays the text of its element or attribute.
pub struct XmlTemplate(Phrase);

impl XmlTemplate {
    /// Compiles an XML file as a template. Returns `None` if the file has no tags.
    pub fn new(xml: &str, options: MergeOptions) -> Result<Option<Self>, Error> {
        if !xml.contains("{{") && !xml.contains("{%") {
            return Ok(None);
        }
        let mut jinja = runtime::environment(options, Vec::new());
        jinja.set_auto_escape_callback(|_| AutoEscape::Html);
        let mut phrase = Phrase::compile_in(jinja, tags::rewrite(xml, expression::with_types))?;
        phrase.0.set_formatter(|out, _, value| {
            // What a macro or a block has printed is XML already.
            let text = number::shown(value);
            Ok(out.write_str(&if value.is_safe() {
                text.as_str().into()
            } else {
                quick_xml::escape::escape(&text)
            })?)
        });
        Ok(Some(Self(phrase)))
    }

    pub fn fields(&self) -> Vec<String> {
        self.0.fields()
    }

    pub fn fill(&self, record: &Json, time: SystemTime) -> Result<String, Error> {
        let xml = self.0.run(&record::context(record, time))?;
        check_characters(&xml).map(|()| xml)
    }
}
