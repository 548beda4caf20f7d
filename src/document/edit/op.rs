//! The operations of an edit, and what they report.

use serde::{Deserialize, Serialize};

use crate::document::place::is_default;
use crate::document::{BlockId, Change};

/// One step of an edit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Op {
    /// Adds content to the end of the body.
    Append { markdown: String },
    Replace {
        find: String,
        with: String,
        #[serde(default, skip_serializing_if = "is_default")]
        all: bool,
    },
}

impl Op {
    /// Replaces literal text, which must occur exactly once unless `all` is set.
    pub fn replace(find: impl Into<String>, with: impl Into<String>, all: bool) -> Self {
        let (find, with) = (find.into(), with.into());
        Self::Replace { find, with, all }
    }
}

/// What one [`Op`] did. It is stored with the commit, so it holds no document text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OpResult {
    /// How many matches, blocks, cells, sections or tracked changes it acted on.
    pub count: usize,
    /// The paragraphs and tables that it made.
    #[serde(skip_serializing_if = "is_default")]
    pub blocks: Vec<BlockId>,
    /// The comments that it made.
    #[serde(skip_serializing_if = "is_default")]
    pub comments: Vec<i64>,
}

#[derive(Clone, Debug)]
pub struct Edited {
    pub results: Vec<OpResult>,
    pub change: Change,
}
