//! Copying sessions out of a store that is in use, and putting copies in place.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

use rustix::fs::{CWD, RenameFlags, renameat_with, syncfs};

use super::claim::{FORMER_UIDS, FormerUids, SECRET};
use super::folder::{LOG, SNAPSHOT, STATE};
use super::{Claim, Error, Scratch, Store};
use crate::protocol::ids::SessionKey;

/// A session's files, in the order in which a backup opens them. A close removes the snapshot, replaces the log and then
/// marks the state, so no file that is opened later is from before one that was opened earlier.
pub const SESSION_FILES: [&str; 3] = [STATE, SNAPSHOT, LOG];

/// One file of a session, as it was at one instant.
pub struct Frozen {
    pub name: &'static str,
    pub content: io::Take<File>,
    pub modified: SystemTime,
}

/// A set of sessions that is being built aside, while no router has the store.
pub struct Restoration<'a> {
    store: &'a Store,
    sessions: Scratch,
    _claim: Claim,
}

impl Store {
    /// Opens the files that a session has; it has none if it has gone. Takes no lock, so it delays
    /// no edit: the log only grows, and the other files are only ever replaced.
    pub fn freeze(&self, key: SessionKey) -> io::Result<Vec<Frozen>> {
        let folder = self.session_path(key);
        let snapshot = folder.join(SNAPSHOT);
        loop {
            let (mut files, mut opened_snapshot) = (Vec::new(), None);
            for name in SESSION_FILES {
                let Some(file) = if_present(File::open(folder.join(name)))? else {
                    continue;
                };
                let metadata = file.metadata()?;
                if name == SNAPSHOT {
                    opened_snapshot = Some(metadata.ino());
                }
                files.push(Frozen {
                    name,
                    content: file.take(metadata.len()),
                    modified: metadata.modified()?,
                });
            }
            if !folder.try_exists()? {
                return Ok(Vec::new());
            }
            // After a checkpoint, the log need not hold the changes that the old snapshot lacks.
            if if_present(fs::metadata(&snapshot))?.map(|it| it.ino()) == opened_snapshot {
                return Ok(files);
            }
        }
    }

    /// The secret, which a store that has never been served lacks.
    pub fn secret(&self) -> io::Result<Option<Vec<u8>>> {
        if_present(fs::read(self.root.join(SECRET)))
    }

    /// `Busy` means that a router has the store.
    pub fn restoration(&self) -> Result<Restoration<'_>, Error> {
        let _claim = self.claim()?;
        let sessions = self.scratch();
        self.disk.create_folder(sessions.path())?;
        Ok(Restoration {
            store: self,
            sessions,
            _claim,
        })
    }
}

impl Restoration<'_> {
    pub fn add(
        &self,
        key: SessionKey,
        name: &str,
        mut content: impl Read,
        modified: SystemTime,
    ) -> io::Result<()> {
        let folder = (self.sessions.path()).join(format!("{}/{}", key.owner, key.id));
        self.store.disk.create_folder(&folder)?;
        let mut file = self.store.disk.create(&folder.join(name))?;
        io::copy(&mut content, &mut file)?;
        // Listing and retention go by the log's time.
        file.set_modified(modified)
    }

    /// Puts the new sessions in the place of the store's own, in one step, and deletes those.
    pub fn finish(self, secret: Option<&[u8]>, former: &FormerUids) -> io::Result<()> {
        let Store { root, disk } = self.store;
        syncfs(File::open(root)?)?;
        if let Some(secret) = secret {
            disk.replace(root, SECRET, "secret.new", secret)?;
        }
        disk.replace(
            root,
            FORMER_UIDS,
            "former-uids.new",
            &serde_json::to_vec(former)?,
        )?;
        if_present(fs::remove_dir_all(self.store.totals_folder()))?;
        let (new, old) = (self.sessions.path(), self.store.sessions());
        renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE)?;
        disk.sync_folder(root)
    }
}

pub(super) fn if_present<T>(found: io::Result<T>) -> io::Result<Option<T>> {
    match found {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}
