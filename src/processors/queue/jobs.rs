//! The messages on a queue. Other programs send and read them too, so their fields are public.

use serde::{Deserialize, Serialize};

use crate::protocol::{self, DataSource, Export, Format, MergeOptions};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    /// The object that holds the document, or the data for `template`.
    pub input: String,
    /// The input's file name, whose ending tells kinds of text apart, and how to read data.
    #[serde(flatten)]
    pub source: DataSource,
    /// The object that holds the template, for a merge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// These options apply only to a merge.
    #[serde(default)]
    pub options: MergeOptions,
    pub export: Export,
}

/// The outcome of a job, which has exactly one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct JobResult {
    pub ok: bool,
    /// The job's `input`, by which a sender can tell its own job from another with the same id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// The object that holds the file. A merge has one even if some of its records failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<protocol::Error>,
    /// Which delivery of the job this came from.
    pub deliveries: i64,
}
