//! The sides of a document's tracked changes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which side of the tracked changes to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum View {
    /// As if every change were accepted.
    #[default]
    Final,
    /// As if every change were rejected.
    Original,
    /// Both sides, with the comments.
    Markup,
}

impl View {
    pub fn name(self) -> &'static str {
        ["final", "original", "markup"][self as usize]
    }
}
