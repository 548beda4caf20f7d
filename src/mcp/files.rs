//! How files reach the tools and leave them, which is all that a transport decides.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Refusal;
use crate::protocol::ids::Digest;
use crate::protocol::{Code, EncodedImages, Error, Open, SessionId};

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

    /// The file that an operation names as its `document`.
    fn named(name: &str) -> Self::Source;

    fn open(&self, source: Self::Source) -> Result<Input, Refusal>;

    /// Says what `input` holds, if a session's export may later replace it.
    fn fingerprint(&self, _input: &Input) -> Result<Option<Digest>, Refusal> {
        Ok(None)
    }

    /// Notes that `session` was opened from `input`, when that had this fingerprint.
    fn opened(&self, _input: &Input, _fingerprint: Digest, _session: SessionId) {}

    /// Adds the pictures that `texts` name, and returns a warning for each that is left out.
    fn gather(&self, _texts: Texts<'_>, _: &mut EncodedImages) -> Result<Vec<String>, Refusal> {
        Ok(Vec::new())
    }

    fn deliver(&self, to: Self::Target, made: &Finished<'_>) -> Result<Location, Refusal>;

    /// The most that a merge's files may come to.
    fn max_output(&self) -> u64;
}

pub struct Finished<'a> {
    /// The file's position is at its start.
    pub file: &'a File,
    pub extension: &'static str,
    pub session: Option<SessionId>,
    /// The export's name and the time when it expires, if the router keeps it.
    pub kept: Option<(&'a str, SystemTime)>,
}

#[derive(Clone)]
pub struct Input {
    pub file: Arc<File>,
    pub name: String,
    /// The real path of a local file.
    pub origin: Option<PathBuf>,
}

impl Input {
    /// Makes a payload that holds the file's bytes, for a command that takes several files.
    pub fn inline(&self) -> Result<Open, Error> {
        let open = Open {
            name: self.name.clone(),
            ..Open::default()
        };
        (open.with_content(&self.reopen()?)).map_err(|error| Code::StorageFailed.error(error))
    }

    /// Encodes the file for a request that has another one attached already.
    pub fn to_base64(&self) -> Result<String, Error> {
        Ok(self.inline()?.base64.unwrap_or_default())
    }

    /// Reads from the start. An upload may have several readers at once, so each has a position
    /// of its own.
    pub fn reopen(&self) -> Result<File, Error> {
        File::open(format!("/proc/self/fd/{}", self.file.as_raw_fd()))
            .map_err(|error| Code::StorageFailed.error(error))
    }
}

/// The places in which a call may name pictures.
pub enum Texts<'a> {
    Markdown(&'a str),
    Ops(&'a serde_json::Value),
    File(&'a Input),
    /// A merge's record, with the file that it is from.
    Record(&'a serde_json::Value, Option<&'a Input>),
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Location {
    pub path: Option<String>,
    pub url: Option<String>,
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub expires: Option<SystemTime>,
}
