//! The data that a template needs, and its mistakes.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Recipients;
use crate::Error;

/// How many mistakes an error lists. An inspection lists more.
const MISTAKES_SHOWN: usize = 20;

/// What a template needs, and what is wrong with it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Inspection {
    pub fields: Vec<TemplateField>,
    pub mistakes: Vec<Mistake>,
    /// For a client that spreads a batch over several requests.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    #[schemars(skip)]
    pub recipients: Recipients,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TemplateField {
    /// Such as `customer.name`, or `lines[].price` for each item of a list.
    pub name: String,
    pub kind: FieldKind,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

impl TemplateField {
    pub(super) fn text(name: String) -> Self {
        Self {
            name,
            kind: FieldKind::Text,
            choices: Vec::new(),
        }
    }
}

/// Of a field's uses, the later kind here is the one listed.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    Boolean,
    Text,
    Number,
    Date,
    Markdown,
    Image,
    List,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Mistake {
    pub message: String,
    /// The text around it.
    pub near: String,
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &*self.near {
            "" => f.write_str(&self.message),
            near => write!(f, "{}, near \"{near}\"", self.message),
        }
    }
}

impl Inspection {
    /// An error that lists the mistakes, if there are any.
    pub fn verdict(&self) -> Result<(), Error> {
        let shown = self.mistakes.iter().take(MISTAKES_SHOWN);
        let list: String = shown.map(|it| format!("\n  {it}")).collect();
        match self.mistakes.len() {
            0 => Ok(()),
            1 => Err(Error::invalid_document(format!(
                "the template has a mistake: {}",
                list.trim_start()
            ))),
            count => Err(Error::invalid_document(format!(
                "the template has {count} mistakes:{list}"
            ))),
        }
    }

    /// Lists each field and mistake once.
    pub(super) fn settle(&mut self) {
        let mut seen = HashSet::new();
        self.mistakes.retain(|it| seen.insert(it.clone()));
        let mut places = HashMap::new();
        for field in std::mem::take(&mut self.fields) {
            let index = *places
                .entry(field.name.to_lowercase())
                .or_insert(self.fields.len());
            match self.fields.get_mut(index) {
                Some(first) => first.kind = first.kind.max(field.kind),
                None => self.fields.push(field),
            }
        }
    }
}
