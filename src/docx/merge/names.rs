//! File names made from a record. No value can lead out of the folder that they are in.

use std::time::SystemTime;

use minijinja::Value;
use serde_json::Value as Json;

use super::program::Phrase;
use super::{MergeOptions, number, record};
use crate::Error;

/// The bytes that a file system allows in a name.
const MAX_NAME: usize = 255;

/// A relative path with Jinja tags, such as `{{ city }}/{{ id }}.pdf`.
pub struct NamePattern {
    phrase: Phrase,
    what: &'static str,
    pattern: String,
    options: MergeOptions,
}

impl NamePattern {
    /// `what` is how errors speak of the name.
    pub fn new(pattern: &str, what: &'static str, options: MergeOptions) -> Result<Self, Error> {
        let mut phrase = Phrase::compile(pattern, options).map_err(|error| error.at(what))?;
        phrase.0.set_formatter(|out, _, value| {
            let text = number::shown(value);
            // Those of Windows too, since the folder may be shared.
            let text = text.trim().replace(
                |it: char| it.is_control() || "/\\:*?\"<>|".contains(it),
                "_",
            );
            Ok(out.write_str(
                &text
                    .strip_prefix('.')
                    .map_or(text.clone(), |it| format!("_{it}")),
            )?)
        });
        Ok(Self {
            phrase,
            what,
            pattern: pattern.to_owned(),
            options,
        })
    }

    /// Takes over options that have changed, as they do once the data has told its order of dates.
    pub fn follow(&mut self, options: MergeOptions) {
        if options != self.options {
            *self =
                Self::new(&self.pattern, self.what, options).expect("it has been compiled before");
        }
    }

    pub fn fields(&self) -> Vec<String> {
        self.phrase.fields()
    }

    /// `number` is what `{{ record_number }}` stands for, and `time` tells `today`.
    pub fn name(&mut self, record: &Json, number: u64, time: SystemTime) -> Result<String, Error> {
        (self.optional_name(record, number, time)?)
            .ok_or_else(|| Error::invalid_operation(format!("{} would be blank", self.what)))
    }

    /// The name for a record, or `None` where the whole name is blank.
    pub fn optional_name(
        &mut self,
        record: &Json,
        number: u64,
        time: SystemTime,
    ) -> Result<Option<String>, Error> {
        self.phrase
            .0
            .add_global("record_number", Value::from(number));
        let name = (self.phrase.run(&record::context(record, time)))
            .map_err(|error| error.at(self.what))?;
        if name.is_empty() {
            return Ok(None);
        }
        if name
            .split('/')
            .any(|it| it.is_empty() || it.starts_with('.') || it.len() > MAX_NAME)
        {
            return Err(Error::invalid_operation(format!(
                "{} would be \"{name:.80}\", of which a part is blank, hidden or too long",
                self.what
            )));
        }
        Ok(Some(name))
    }
}
