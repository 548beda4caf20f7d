//! What a client can ask of a document, and what it gets back.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Change;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReadFormat {
    #[default]
    Markdown,
    Text,
}

/// Which side of the tracked changes to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    /// As if every change were accepted.
    #[default]
    Final,
    /// As if every change were rejected.
    Original,
}

/// One step of an edit.
///
/// A field at its default is not serialized, so that adding one leaves request digests unchanged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Op {
    /// Adds content to the end of the body.
    Append { markdown: String },
    /// Replaces literal text, which must occur exactly once unless `all` is set.
    Replace {
        find: String,
        with: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        all: bool,
    },
}

/// What one [`Op`] did. It is stored with the commit, so it holds no document text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum OpResult {
    /// `blocks` counts the paragraphs and tables added.
    Append {
        blocks: usize,
    },
    Replace {
        replaced: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Edited {
    pub results: Vec<OpResult>,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    /// The first [`MAX_MATCHES`](super::limits::MAX_MATCHES), in reading order.
    pub matches: Vec<Match>,
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Match {
    pub story: Story,
    /// The match with some of its paragraph on either side.
    pub context: String,
}

/// Word's term for a flow of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Story {
    Body,
    TextBox,
    Header,
    Footer,
    Footnote,
    Endnote,
}

impl fmt::Display for Story {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Body => "body",
            Self::TextBox => "text box",
            Self::Header => "header",
            Self::Footer => "footer",
            Self::Footnote => "footnote",
            Self::Endnote => "endnote",
        })
    }
}
