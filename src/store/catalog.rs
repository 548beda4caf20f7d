//! Looking across sessions: listing and measuring them, and removing those whose time is up.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use super::checkpoint::{ID_LIFETIME, has_temporaries};
use super::folder::{LOG, SNAPSHOT, STATE, open_log};
use super::index::Index;
use super::record::Changes;
use super::state::{LogStamp, State};
use super::{Error, Kind, Store, record};
use crate::protocol::ids::{Owner, Revision, SessionId, SessionKey};

/// A file counts in the blocks of its file system, which are taken to be no larger than this.
pub const BLOCK: u64 = 4096;

#[derive(Debug)]
pub struct Summary {
    pub name: String,
    pub revision: Revision,
    pub modified: SystemTime,
    pub closed: bool,
}

impl Store {
    /// The sessions that `viewer` may use, closed ones too, in the order of their ids.
    pub fn sessions_of(&self, viewer: Owner) -> io::Result<Vec<SessionKey>> {
        self.sessions_of_each(self.owners_open_to(viewer)?)
    }

    /// The sessions of a user and all of its tenants. Here root is a user like any other.
    pub fn sessions_of_user(&self, uid: u32) -> io::Result<Vec<SessionKey>> {
        let mut owners: Vec<Owner> = names_in(&self.sessions())?;
        owners.retain(|owner| owner.uid == uid);
        self.sessions_of_each(owners)
    }

    fn sessions_of_each(&self, owners: Vec<Owner>) -> io::Result<Vec<SessionKey>> {
        let mut keys = Vec::new();
        for owner in owners {
            let ids = names_in(&self.owner_path(owner))?;
            keys.extend(ids.into_iter().map(|id| SessionKey { owner, id }));
        }
        keys.sort_by_key(|key| key.id);
        Ok(keys)
    }

    /// The session that `viewer` means by `id`: its own, or for root anyone's.
    pub fn resolve(&self, viewer: Owner, id: SessionId) -> SessionKey {
        let own = SessionKey { owner: viewer, id };
        if !viewer.is_root() || self.session_path(own).exists() {
            return own;
        }
        let owners = self.owners_open_to(viewer).unwrap_or_default();
        let mut keys = owners.into_iter().map(|owner| SessionKey { owner, id });
        keys.find(|key| self.session_path(*key).exists())
            .unwrap_or(own)
    }

    fn owners_open_to(&self, viewer: Owner) -> io::Result<Vec<Owner>> {
        if viewer.is_root() {
            names_in(&self.sessions())
        } else {
            Ok(vec![viewer])
        }
    }

    /// What an open session's files take on disk. What a closed one leaves counts as nothing,
    /// since its owner can do no more about it.
    pub fn stored_bytes(&self, key: SessionKey) -> u64 {
        let folder = self.session_path(key);
        // A file system may not have given blocks to what was just written.
        let size = |name| {
            let file = fs::metadata(folder.join(name)).ok()?;
            Some(
                file.len()
                    .next_multiple_of(file.blksize().clamp(512, BLOCK)),
            )
        };
        let others = || size(LOG).unwrap_or(0) + size(STATE).unwrap_or(0);
        size(SNAPSHOT).map_or(0, |snapshot| snapshot + others())
    }

    /// The `modified` of a session's [`Summary`], which takes no reading.
    pub fn modified(&self, key: SessionKey) -> io::Result<SystemTime> {
        fs::metadata(self.session_path(key).join(LOG))?.modified()
    }

    /// The bytes of the store's file system that are free to the service, and all of them.
    pub fn space(&self) -> io::Result<(u64, u64)> {
        let space = rustix::fs::statvfs(&self.root)?;
        let bytes = |blocks: u64| blocks.saturating_mul(space.f_frsize);
        Ok((bytes(space.f_bavail), bytes(space.f_blocks)))
    }

    /// Describes a session. It takes no lock, so it never waits for an edit or delays one.
    pub fn summary(&self, key: SessionKey) -> Result<Summary, Error> {
        let path = self.session_path(key);
        let state = State::read(&path)?;
        let log = open_log(&path)?;
        let (mut revision, mut closed) = (state.revision, state.closed);
        if state.log != LogStamp::of(&log)? {
            // Only the last record matters here, so any index of this log will do.
            let start = Index::read(&path, &log, Revision(u64::MAX)).start;
            record::scan(&log, start, Changes::None, |_, record| {
                (revision, closed) = (record.revision, record.kind == Kind::Close);
                Ok(())
            })?;
        }
        Ok(Summary {
            name: state.name,
            revision,
            modified: log.metadata()?.modified()?,
            closed,
        })
    }

    /// Removes a closed session once its ids have expired, and an open one that has not been
    /// changed within `retention`. Finishes a close, and clears a checkpoint, that was cut short.
    pub fn expire(&self, key: SessionKey, retention: Option<Duration>) -> Result<(), Error> {
        let is_due = |summary: &Summary| {
            let lifetime = summary.closed.then_some(ID_LIFETIME).or(retention);
            lifetime.is_some_and(|most| summary.modified.elapsed().is_ok_and(|age| age > most))
        };
        let summary = self.summary(key)?;
        if is_due(&summary) {
            let folder = self.lock(key, Duration::ZERO)?;
            if is_due(&self.summary(key)?) {
                let doomed = self.scratch();
                self.disk.rename(&folder.path, doomed.path())?;
                self.disk.sync_folder(&self.owner_path(key.owner))?;
            }
        } else if summary.closed && !State::read(&self.session_path(key))?.closed {
            let folder = self.lock(key, Duration::ZERO)?;
            folder.log()?.purge(&folder)?;
        } else if has_temporaries(&self.session_path(key)) {
            self.lock(key, Duration::ZERO)?.clear_temporaries();
        }
        Ok(())
    }
}

fn names_in<T: FromStr>(folder: &Path) -> io::Result<Vec<T>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut names = Vec::new();
    for entry in entries {
        names.extend(
            entry?
                .file_name()
                .to_str()
                .and_then(|name| name.parse().ok()),
        );
    }
    Ok(names)
}
