//! The one way to say where in a document.

mod bloom_filter;
pub(crate) mod landmarks;
pub(crate) mod sections;
pub(crate) mod select;
pub(crate) mod split_runs;
pub(crate) mod summaries;
pub(crate) mod table_grid;
pub(crate) mod target;
mod text_index;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{BlockId, Story, is_default};

/// Blocks, or text. `block`, `section` and `story` each name blocks; with `find` they narrow it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Place {
    /// A paragraph or table.
    #[serde(skip_serializing_if = "is_default")]
    pub block: Option<BlockId>,
    /// The last block of a range that starts at `block`.
    #[serde(skip_serializing_if = "is_default")]
    pub through: Option<BlockId>,
    /// A heading's text or id, or a clause's label such as `3.2(a)`: it and all under it.
    #[serde(skip_serializing_if = "is_default")]
    pub section: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub story: Option<Story>,
    /// Text within a paragraph. It must be unique unless `all` or `occurrence` is given.
    #[serde(skip_serializing_if = "is_default")]
    pub find: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub all: bool,
    /// From 1.
    #[serde(skip_serializing_if = "is_default")]
    pub occurrence: Option<usize>,
    /// `find` is a regular expression, whose groups `with` names as `$1`.
    #[serde(skip_serializing_if = "is_default")]
    pub regex: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub ignore_case: bool,
    /// Otherwise spaces and quotes also match no-break and curly ones.
    #[serde(skip_serializing_if = "is_default")]
    pub exact: bool,
}

impl Place {
    pub(crate) const NAMES: [&str; 10] = [
        "block",
        "through",
        "section",
        "story",
        "find",
        "all",
        "occurrence",
        "regex",
        "ignore_case",
        "exact",
    ];
}
