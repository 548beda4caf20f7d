//! How files reach the tools and leave them, which is all that a transport decides.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Refusal;
use crate::client::Response;
use crate::ids::Digest;
use crate::protocol::{EncodedImages, Exported, SessionId};

pub trait Files: Send + Sync + 'static {
    /// The argument that names a file to read.
    type Source: DeserializeOwned + JsonSchema + 'static;
    /// The arguments that say where a finished file goes.
    type Target: DeserializeOwned + JsonSchema + 'static;
    /// Whether files are the user's own. If not, exports are kept to be downloaded, and pictures
    /// come in the `images` argument.
    const ARE_LOCAL: bool;

    /// What a model should know of this before its first call.
    fn instructions(&self) -> String;

    fn open(&self, source: Self::Source) -> Result<Input, Refusal>;

    /// `session` now holds the document of `input`.
    fn opened(&self, _input: &Input, _session: SessionId) {}

    /// Adds the pictures that `texts` name, and returns a warning for each that is left out.
    fn gather(&self, _texts: Texts<'_>, _: &mut EncodedImages) -> Result<Vec<String>, Refusal> {
        Ok(Vec::new())
    }

    fn deliver(&self, to: Self::Target, export: &Response<Exported>) -> Result<Location, Refusal>;
}

#[derive(Clone)]
pub struct Input {
    pub file: Arc<File>,
    pub name: String,
    /// For a local file: its real path, and what it held.
    pub origin: Option<(PathBuf, Digest)>,
}

/// Where Markdown may be.
pub enum Texts<'a> {
    Markdown(&'a str),
    Ops(&'a serde_json::Value),
    File(&'a Input),
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Location {
    pub path: Option<String>,
    pub url: Option<String>,
}
