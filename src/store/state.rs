//! `state.json`: a session's format version and name, and a summary of its log.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Error;
use super::folder::{STATE, missing_is_damage};
use crate::protocol::ids::Revision;

const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct State {
    format: u32,
    pub name: String,
    pub revision: Revision,
    pub closed: bool,
    /// `revision` and `closed` hold only while the log still looks like this.
    pub log: LogStamp,
    /// Whether the log with that stamp is as short as it will ever be.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shrunk: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct LogStamp {
    pub bytes: u64,
    modified: (i64, i64),
}

impl LogStamp {
    pub fn of(log: &File) -> io::Result<Self> {
        let metadata = log.metadata()?;
        Ok(Self {
            bytes: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        })
    }
}

impl State {
    pub fn open(name: String, revision: Revision, log: LogStamp) -> Self {
        Self {
            format: FORMAT,
            name,
            revision,
            closed: false,
            log,
            shrunk: false,
        }
    }

    pub fn closed(revision: Revision, log: LogStamp) -> Self {
        Self {
            closed: true,
            ..Self::open(String::new(), revision, log)
        }
    }

    pub fn read(folder: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let json = fs::read(folder.join(STATE)).map_err(missing_is_damage(folder, STATE))?;
        let damaged = |_| Error::Damaged(format!("`{STATE}` cannot be read"));
        match serde_json::from_slice(&json).map_err(damaged)? {
            Version { format: FORMAT } => serde_json::from_slice(&json).map_err(damaged),
            Version { format } => Err(Error::Format(format)),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("the state is plain data")
    }
}
