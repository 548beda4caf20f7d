//! Sessions on disk: commit, recover, checkpoint. `docs/durability.md` gives the invariants and
//! the formats. The store treats documents, changes and replies as bytes.

mod backup;
mod catalog;
mod checkpoint;
mod claim;
mod create;
mod disk;
mod exports;
mod folder;
mod history;
mod index;
mod log;
mod reading;
mod record;
pub mod replay;
mod snapshot;
mod state;
#[cfg(test)]
mod tests;
mod totals;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use backup::SESSION_FILES;
pub use catalog::{BLOCK, Summary};
pub use claim::{Claim, FormerUids, Scratch};
pub use disk::{Disk, RealDisk};
pub use exports::Kept;
pub use folder::{Contents, Folder};
pub use history::{UNDO_BYTES, UNDO_REVISIONS};
pub use log::Log;
pub use record::{Kind, Record};
pub use totals::Totals;

use crate::protocol::ids::{Owner, SessionKey};

/// No message holds anything from a document.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no such session")]
    NotFound,
    #[error("another process holds this session's lock; nothing was changed")]
    Busy,
    #[error("the deadline passed; nothing was changed")]
    Late,
    #[error("the stored session is damaged and was left as it is: {0}")]
    Damaged(String),
    #[error("the session is stored in format {0}, which needs a later release of docworker")]
    Format(u32),
    #[error("the store failed and nothing was changed: {0}")]
    Io(#[from] io::Error),
    #[error("the store failed in mid-commit ({0})")]
    OutcomeUnknown(io::Error),
}

/// The state folder. Any number of processes may use one at once.
#[derive(Clone)]
pub struct Store {
    root: PathBuf,
    disk: Arc<dyn Disk>,
}

impl Store {
    pub fn new(root: PathBuf) -> Self {
        Self::on(root, Arc::new(RealDisk))
    }

    pub fn on(root: PathBuf, disk: Arc<dyn Disk>) -> Self {
        Self { root, disk }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn sessions(&self) -> PathBuf {
        self.root.join("sessions")
    }

    pub fn staging(&self) -> PathBuf {
        self.root.join("staging")
    }

    fn exports(&self) -> PathBuf {
        self.root.join("exports")
    }

    fn owner_path(&self, owner: Owner) -> PathBuf {
        self.sessions().join(owner.to_string())
    }

    fn session_path(&self, key: SessionKey) -> PathBuf {
        self.owner_path(key.owner).join(key.id.to_string())
    }
}
