//! One session's folder: its lock, and reading what it holds.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::record::Changes;
use super::state::State;
use super::{Disk, Error, Kind, Log, Record, Store, snapshot};
use crate::protocol::ids::{Revision, SessionKey};

pub(super) const SNAPSHOT: &str = "document.docx";
pub(super) const LOG: &str = "commits";
pub(super) const INDEX: &str = "commits.index";
pub(super) const STATE: &str = "state.json";

/// A session's folder, locked against every other process and thread until this is dropped.
pub struct Folder {
    pub(super) path: PathBuf,
    pub(super) disk: Arc<dyn Disk>,
    _lock: File,
}

/// A document as stored: a snapshot, and the changes to replay on it in order.
pub struct Contents {
    pub snapshot: Vec<u8>,
    pub changes: Vec<Vec<u8>>,
    /// The revision that replaying all of them reaches.
    pub(super) revision: Revision,
}

impl Store {
    /// Takes a session's lock, waiting no longer than `wait`.
    pub fn lock(&self, key: SessionKey, wait: Duration) -> Result<Folder, Error> {
        let path = self.session_path(key);
        let lock = open_folder(&path)?;
        wait_for_lock(wait, || lock.try_lock())?;
        Ok(Folder {
            path,
            disk: self.disk.clone(),
            _lock: lock,
        })
    }
}

impl Folder {
    /// Reads the log alone.
    pub fn log(&self) -> Result<Log, Error> {
        State::read(&self.path)?;
        // The log is of use even when the snapshot is gone or damaged.
        let snapshot = File::open(self.path.join(SNAPSHOT)).and_then(|file| snapshot::peek(&file));
        let snapshot = snapshot.ok().flatten().unwrap_or(Revision::FIRST);
        Log::open(self, snapshot, Changes::None, |_| Ok(()))
    }

    /// Reads the log and the document, of which a closed session has none.
    pub fn load(&self) -> Result<(Log, Option<Contents>), Error> {
        State::read(&self.path)?;
        let loaded = Contents::read(&self.path).and_then(|mut contents| {
            let (snapshot, changes) = (contents.revision, Changes::After(contents.revision));
            let mut log = Log::open(self, snapshot, changes, |record| contents.add(record))?;
            log.trim(self)?;
            let contents = (!log.is_closed()).then_some(contents);
            Ok((log, contents))
        });
        // A close may have deleted the snapshot, or the changes, and not yet the other.
        loaded.or_else(|error| match self.log()? {
            log if log.is_closed() => Ok((log, None)),
            _ => Err(error),
        })
    }
}

impl Contents {
    /// Reads the snapshot; the log's records are still to be added.
    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        let snapshot =
            fs::read(folder.join(SNAPSHOT)).map_err(missing_is_damage(folder, SNAPSHOT))?;
        Ok(Self {
            revision: snapshot::verify(&snapshot)?,
            snapshot,
            changes: Vec::new(),
        })
    }

    pub(super) fn add(&mut self, record: Record) -> Result<(), Error> {
        if record.kind != Kind::Edit || record.revision <= self.revision {
            return Ok(());
        }
        self.revision = self.revision.next();
        if record.revision != self.revision || record.change.is_empty() {
            let gap = format!("`{LOG}` lacks the change to revision {}", self.revision);
            return Err(Error::Damaged(gap));
        }
        self.changes.push(record.change);
        Ok(())
    }
}

pub(super) fn open_folder(path: &Path) -> Result<File, Error> {
    File::open(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::NotFound,
        _ => error.into(),
    })
}

pub(super) fn open_log(folder: &Path) -> Result<File, Error> {
    let log = File::options()
        .read(true)
        .write(true)
        .open(folder.join(LOG));
    log.map_err(missing_is_damage(folder, LOG))
}

/// A session's folder appears and goes as a whole, so a file can be missing only through damage.
pub(super) fn missing_is_damage(folder: &Path, name: &str) -> impl FnOnce(io::Error) -> Error {
    move |error| match error.kind() {
        io::ErrorKind::NotFound if !folder.exists() => Error::NotFound,
        io::ErrorKind::NotFound => Error::Damaged(format!("`{name}` is missing")),
        _ => error.into(),
    }
}

/// `flock` has no timeout of its own, and its holder may be stopped for good.
pub(super) fn wait_for_lock(
    wait: Duration,
    try_lock: impl Fn() -> Result<(), TryLockError>,
) -> Result<(), Error> {
    let start = Instant::now();
    loop {
        match try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error.into()),
            Err(TryLockError::WouldBlock) if start.elapsed() >= wait => return Err(Error::Busy),
            Err(TryLockError::WouldBlock) => std::thread::sleep(
                (start.elapsed() / 4).clamp(Duration::from_micros(100), Duration::from_millis(20)),
            ),
        }
    }
}
