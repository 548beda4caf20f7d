//! The router's hold on a store: its lock, its secret and its staging folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::backup::if_present;
use super::folder::wait_for_lock;
use super::{Error, Store};
use crate::protocol::ids::{self, MutationId, Owner, SessionId, SessionKey};

/// A router that was killed a moment ago may not have let go yet.
const PREDECESSOR_WAIT: Duration = Duration::from_secs(1);

pub(super) const SECRET: &str = "secret";
pub(super) const FORMER_UIDS: &str = "former-uids.json";

/// For each uid, the uids that its sessions were filed under before they were restored.
pub type FormerUids = BTreeMap<u32, BTreeSet<u32>>;

/// Proof that no other router serves this store.
pub struct Claim {
    _lock: File,
    secret: Vec<u8>,
    former_uids: FormerUids,
    store: Store,
}

/// A path in the staging folder. Whatever is there is removed when this is dropped.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Store {
    /// Prepares the store for serving, in a time that does not depend on how many sessions it has.
    /// `Busy` means that another router has it.
    pub fn claim(&self) -> Result<Claim, Error> {
        let disk = &self.disk;
        disk.create_folder(&self.root)?;
        let lock = File::open(&self.root)?;
        wait_for_lock(PREDECESSOR_WAIT, || lock.try_lock())?;
        for folder in [self.sessions(), self.staging(), self.exports()] {
            disk.create_folder(&folder)?;
        }
        for entry in fs::read_dir(self.staging())? {
            drop(Scratch(entry?.path()));
        }
        let path = self.root.join(SECRET);
        if !path.exists() {
            disk.replace(&self.root, SECRET, "secret.new", &ids::random_bytes::<32>())?;
        }
        // Any folder on the way here may be as new as the store. One that is out of reach is not.
        for folder in self.root.ancestors() {
            match disk.sync_folder(folder) {
                Err(error) if folder != self.root && is_out_of_reach(&error) => break,
                synced => synced?,
            }
        }
        Ok(Claim {
            _lock: lock,
            secret: fs::read(path)?,
            former_uids: self.former_uids()?,
            store: self.clone(),
        })
    }

    pub fn former_uids(&self) -> io::Result<FormerUids> {
        let json = if_present(fs::read(self.root.join(FORMER_UIDS)))?;
        json.map_or(Ok(FormerUids::new()), |json| {
            Ok(serde_json::from_slice(&json)?)
        })
    }

    pub fn scratch(&self) -> Scratch {
        Scratch(self.staging().join(ids::random_name()))
    }

    /// A new file in the staging folder.
    pub fn stage(&self) -> io::Result<(Scratch, File)> {
        let scratch = self.scratch();
        let file = self.disk.create(scratch.path())?;
        Ok((scratch, file))
    }
}

/// The folder cannot be read, or is on a file system that takes no writes.
fn is_out_of_reach(error: &io::Error) -> bool {
    use ErrorKind::{InvalidInput, NotFound, PermissionDenied, ReadOnlyFilesystem};
    matches!(
        error.kind(),
        InvalidInput | NotFound | PermissionDenied | ReadOnlyFilesystem
    )
}

impl Claim {
    /// The session that a `create` or `open` makes. A resend arrives at the same one, and nobody
    /// without the secret can tell which that is.
    pub fn session_for(&self, owner: Owner, mutation: &MutationId) -> SessionKey {
        let made_under = |uid| {
            let hash = Sha256::new()
                .chain_update(&self.secret)
                .chain_update(format!("{}/{}", Owner { uid, ..owner }, mutation.as_str()))
                .finalize();
            let id = SessionId(*hash.first_chunk().expect("a SHA-256 has 32 bytes"));
            SessionKey { owner, id }
        };
        let former = self.former_uids.get(&owner.uid).into_iter().flatten();
        (former.map(|&uid| made_under(uid)))
            .find(|key| self.store.session_path(*key).exists())
            .unwrap_or_else(|| made_under(owner.uid))
    }
}

impl Scratch {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl From<PathBuf> for Scratch {
    fn from(path: PathBuf) -> Self {
        Self(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What cannot be removed now goes when the store is next claimed.
        if fs::remove_file(&self.0).is_err_and(|error| error.kind() == ErrorKind::IsADirectory) {
            // It loses its name before its files, or a leftover worker could still commit what is
            // left of it as a session.
            let aside = self.0.with_file_name(ids::random_name());
            let _ = fs::rename(&self.0, &aside).and_then(|()| fs::remove_dir_all(&aside));
        }
    }
}
