//! Bringing the snapshot up to date, then shortening the log; and shrinking an idle session's log.
//!
//! The slow parts run without the session's lock, while edits go on. The lock is taken only to
//! check that what was read still stands, and to rename.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::folder::{INDEX, LOG, SNAPSHOT, STATE, open_log, wait_for_lock};
use super::history::is_undoable;
use super::index::{Entry, Index};
use super::reading::Span;
use super::record::{Changes, PIECE, Place};
use super::state::{LogStamp, State};
use super::{Contents, Disk, Error, Folder, Kind, Record, Store, record, snapshot};
use crate::protocol::ids::{Revision, SessionKey};

/// A mutation id is kept this long, unless [`MAX_IDS`] later ones push it out.
pub(super) const ID_LIFETIME: Duration = Duration::from_hours(24);
const MAX_IDS: usize = 100_000;
/// This many mutation ids are kept at any age.
const MIN_IDS: usize = 1_000;
/// The latest changes are kept though the snapshot has them, so that a backup which copied an
/// older snapshot before this log still restores. Shortening must also save this much.
const SPARE_CHANGES: u64 = 1 << 20;
/// The least that shrinking an idle session's log must save.
const LEAST_SHRINKAGE: u64 = 64 << 10;
const LOCK_WAIT: Duration = Duration::from_secs(5);

const NEW_SNAPSHOT: &str = "document.docx.new";
const NEW_LOG: &str = "commits.new";
const NEW_INDEX: &str = "commits.index.new";
const NEW_STATE: &str = "state.json.new";
pub(super) const TEMPORARIES: [&str; 4] = [NEW_SNAPSHOT, NEW_LOG, NEW_INDEX, NEW_STATE];
/// A close has a temporary file of its own, since a checkpoint writes the others without the
/// session's lock.
pub(super) const CLOSING: &str = "closing";

/// Which changes a log keeps beside those that `revert` needs.
#[derive(Clone, Copy)]
enum Keep {
    /// The changes after the snapshot before this one, which had this revision, and [`SPARE_CHANGES`].
    ForBackups(Revision),
    /// The changes after the snapshot, which has this revision.
    ForReplay(Revision),
}

struct Checkpoint<'a> {
    store: &'a Store,
    key: SessionKey,
    path: PathBuf,
    /// The log is locked, so that one checkpoint of a session runs at a time and owns the temporary
    /// files.
    log: File,
    entries: Vec<Entry>,
    /// Where the records that were read end.
    end: u64,
}

/// Appends to a new file through the [`Disk`].
struct Appender<'a> {
    disk: &'a dyn Disk,
    file: &'a File,
    length: u64,
}

impl Write for Appender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.disk.write_at(self.file, bytes, self.length)?;
        self.length += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Store {
    /// Replaces the snapshot by what `rebuild` makes of the stored contents: a zip archive with no
    /// comment. Gives way, with `Busy`, to whoever replaces the log meanwhile.
    pub fn checkpoint(
        &self,
        key: SessionKey,
        rebuild: impl FnOnce(Contents) -> Result<Vec<u8>, Error>,
    ) -> Result<(), Error> {
        self.with_checkpoint(key, |checkpoint| checkpoint.run(rebuild))
    }

    /// Cuts the log of a session whose files have not changed for `idle` down to its mutation ids
    /// and the changes that replay and `revert` need. It reads no document.
    pub fn shrink(&self, key: SessionKey, idle: Duration) -> Result<(), Error> {
        let path = self.session_path(key);
        let at_rest = |name| {
            let file = fs::metadata(path.join(name)).ok();
            file.filter(|file| file.modified().is_ok_and(|time| age(time) >= idle))
        };
        // A backup that copied an older snapshot has had as long to copy the log.
        match at_rest(SNAPSHOT).and(at_rest(LOG)) {
            Some(log) if log.len() > LEAST_SHRINKAGE => {
                self.with_checkpoint(key, |checkpoint| checkpoint.shrink())
            }
            _ => Ok(()),
        }
    }

    fn with_checkpoint(
        &self,
        key: SessionKey,
        work: impl FnOnce(&mut Checkpoint) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let path = self.session_path(key);
        let log = open_log(&path)?;
        wait_for_lock(LOCK_WAIT, || log.try_lock())?;
        let mut checkpoint = Checkpoint {
            store: self,
            key,
            path,
            log,
            entries: Vec::new(),
            end: 0,
        };
        if !checkpoint.log_is_in_place()? {
            return Err(Error::Busy);
        }
        let Err(error) = work(&mut checkpoint) else {
            return Ok(());
        };
        for name in TEMPORARIES {
            let _ = self.disk.remove(&checkpoint.path.join(name));
        }
        if let Error::Damaged(_) = error {
            // The index would let the session open, and keep the damage from its owner.
            self.disk.remove(&checkpoint.path.join(INDEX))?;
            // To a reader without the lock, a session that is half deleted looks damaged.
            if self.lock(key, LOCK_WAIT)?.log()?.is_closed() {
                return Ok(());
            }
        }
        Err(error)
    }
}

fn age(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_default()
}

fn temporaries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = TEMPORARIES
        .iter()
        .chain([&CLOSING])
        .map(|name| folder.join(name));
    paths.filter(|path| path.exists())
}

pub(super) fn has_temporaries(folder: &Path) -> bool {
    temporaries(folder).next().is_some()
}

impl Folder {
    /// Removes what a checkpoint or a close left when it was cut short. A checkpoint that is under
    /// way has the log's lock.
    pub(super) fn clear_temporaries(&self) {
        if has_temporaries(&self.path)
            && let Ok(log) = open_log(&self.path)
            && log.try_lock().is_ok()
        {
            for path in temporaries(&self.path) {
                let _ = self.disk.remove(&path);
            }
        }
    }
}

impl Checkpoint<'_> {
    fn run(
        &mut self,
        rebuild: impl FnOnce(Contents) -> Result<Vec<u8>, Error>,
    ) -> Result<(), Error> {
        let state = State::read(&self.path)?;
        if state.closed {
            return Ok(());
        }
        let mut contents = Contents::read(&self.path)?;
        let previous = contents.revision;
        let stamp = LogStamp::of(&self.log)?;
        let Some(last) = self.scan(Changes::After(previous), |record| contents.add(record))? else {
            return Ok(());
        };
        let revision = contents.revision;
        if revision == previous {
            return Ok(());
        }

        let disk = &self.store.disk;
        let new_snapshot = self.path.join(NEW_SNAPSHOT);
        disk.write_synced(
            &new_snapshot,
            &snapshot::stamp(rebuild(contents)?, revision),
        )?;
        let folder = self.lock_if_still_there(last)?;
        // A snapshot must never hold an edit whose record, and so whose id, could still be lost.
        record::write_again(&**disk, &self.log, last.offset..self.end)?;
        drop(folder);
        disk.sync(&self.log)?;
        let folder = self.lock()?;
        disk.rename(&new_snapshot, &self.path.join(SNAPSHOT))?;
        drop(folder);
        let state = State::open(state.name, revision, stamp);
        self.finish(Keep::ForBackups(previous), state)
    }

    fn shrink(&mut self) -> Result<(), Error> {
        let (state, stamp) = (State::read(&self.path)?, LogStamp::of(&self.log)?);
        if state.closed || (state.shrunk && state.log == stamp) {
            return Ok(());
        }
        let Some(last) = self.scan(Changes::None, |_| Ok(()))? else {
            return Ok(());
        };
        let latest = self.entries.last().expect("the scan found a record");
        let mut state = State::open(state.name, latest.revision, stamp);
        state.shrunk = age(latest.time) > ID_LIFETIME;
        let stored = File::open(self.path.join(SNAPSHOT))?;
        let claimed = snapshot::peek(&stored)?;
        let keep = Keep::ForReplay(claimed.unwrap_or(Revision::FIRST));
        if !state.shrunk && self.plan(keep).is_none() {
            return Ok(());
        }
        // The changes that are dropped must be in a snapshot that is whole.
        state.revision = state.revision.max(snapshot::verify_file(&stored)?);
        drop(self.lock_if_still_there(last)?);
        self.finish(keep, state)
    }

    /// Reads the log. If its last record is an edit, returns that one's place.
    fn scan(
        &mut self,
        changes: Changes,
        mut visit: impl FnMut(Record) -> Result<(), Error>,
    ) -> Result<Option<Place>, Error> {
        let mut last = None;
        self.end = record::scan(&self.log, 0, changes, |place, record| {
            self.entries.push(Entry {
                place,
                id: record::hash_id(&record.mutation_id),
                revision: record.revision,
                time: record.time,
            });
            last = (record.kind == Kind::Edit).then_some(place);
            visit(record)
        })?;
        Ok(last)
    }

    /// The last record was read without the lock, so its writer may have cut it off again, and a
    /// resend may have put another change in its place.
    fn lock_if_still_there(&self, last: Place) -> Result<Folder, Error> {
        let folder = self.lock()?;
        last.is_in(&self.log)?.then_some(folder).ok_or(Error::Busy)
    }

    /// Makes the snapshot's name durable, shortens the log, and stores its index and `state`.
    fn finish(&mut self, keep: Keep, mut state: State) -> Result<(), Error> {
        let disk = &self.store.disk;
        disk.sync_folder(&self.path)?;
        if let Some(plan) = self.plan(keep) {
            self.shorten(&plan)?;
            state.log = LogStamp::of(&self.log)?;
            state.log.bytes = self.end;
        }
        let (new_state, new_index) = (self.path.join(NEW_STATE), self.path.join(NEW_INDEX));
        disk.write_synced(&new_state, &state.encode())?;
        let index = Index::encode(&self.entries);
        if let Some(index) = &index {
            disk.write_at(&disk.create(&new_index)?, index, 0)?;
        }
        let _folder = self.lock()?;
        // The records outrank the state and the index, so it does not matter if these are lost.
        disk.rename(&new_state, &self.path.join(STATE))?;
        if index.is_some() {
            disk.rename(&new_index, &self.path.join(INDEX))?;
        }
        Ok(())
    }

    /// The entries to keep, oldest first, each with whether its change stays. None if that would
    /// save too little.
    fn plan(&self, keep: Keep) -> Option<Vec<(Entry, bool)>> {
        let (after, spare) = match keep {
            Keep::ForBackups(previous) => (previous, SPARE_CHANGES),
            Keep::ForReplay(snapshot) => (snapshot, 0),
        };
        let mut plan = Vec::new();
        let (mut size, mut changes) = (0, 0);
        for (later, entry) in self.entries.iter().rev().enumerate() {
            let place = entry.place;
            changes += place.change_bytes;
            let keep_change =
                entry.revision > after || changes <= spare || is_undoable(later, changes);
            let expired = age(entry.time) > ID_LIFETIME;
            // The first record is what makes a repeated `create` find its session.
            let keep_id = place.offset == 0 || later < MIN_IDS || (later < MAX_IDS && !expired);
            if keep_change || keep_id {
                plan.push((*entry, keep_change));
                let dropped = if keep_change { 0 } else { place.change_bytes };
                size += place.end() - place.offset - dropped;
            }
        }
        plan.reverse();
        let least_saving = match keep {
            // Halving the log keeps the cost of rewriting a growing log to a constant share.
            Keep::ForBackups(_) => size.max(SPARE_CHANGES),
            Keep::ForReplay(_) => LEAST_SHRINKAGE,
        };
        (self.end - size >= least_saving).then_some(plan)
    }

    /// Replaces the log by one that has what `plan` keeps, and whatever has been appended since.
    /// Afterwards the entries and the end are those of the new log.
    fn shorten(&mut self, plan: &[(Entry, bool)]) -> Result<(), Error> {
        let disk = &*self.store.disk;
        let new_log = self.path.join(NEW_LOG);
        let log = disk.create(&new_log)?;
        let appender = Appender {
            disk,
            file: &log,
            length: 0,
        };
        let mut writer = BufWriter::with_capacity(PIECE, appender);
        let (mut entries, mut end) = (Vec::with_capacity(plan.len()), 0);
        for &(mut entry, keep_change) in plan {
            let old = entry.place.offset..entry.place.end();
            if keep_change || entry.place.change_bytes == 0 {
                self.copy(old, &mut writer)?;
            } else {
                let bare = Record::read_at(&self.log, old, Changes::None)?.encode()?;
                writer.write_all(&bare)?;
                entry.place.header = *bare.first_chunk().expect("a record has a header");
                entry.place.change_bytes = 0;
            }
            entry.place.offset = end;
            end = entry.place.end();
            entries.push(entry);
        }
        writer.flush()?;
        disk.sync(&log)?;
        log.lock()?;

        let _folder = self.lock()?;
        let old = self.log.metadata()?;
        if old.len() > self.end {
            self.copy(self.end..old.len(), &mut writer)?;
            writer.flush()?;
            disk.sync(&log)?;
        }
        drop(writer);
        // The log's time is the session's, for listing and expiry.
        log.set_modified(old.modified()?)?;
        // Whoever next appends syncs the folder first, as with any log that it has just opened.
        disk.rename(&new_log, &self.path.join(LOG))?;
        (self.log, self.entries, self.end) = (log, entries, end);
        Ok(())
    }

    fn copy(&self, range: Range<u64>, writer: &mut impl Write) -> io::Result<()> {
        let copied = io::copy(&mut Span(&self.log, range.clone()), writer)?;
        let is_whole = copied == range.end - range.start;
        is_whole
            .then_some(())
            .ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    fn lock(&self) -> Result<Folder, Error> {
        let folder = self.store.lock(self.key, LOCK_WAIT)?;
        // Closing a session removes the snapshot, then replaces the log.
        if self.path.join(SNAPSHOT).exists() && self.log_is_in_place()? {
            Ok(folder)
        } else {
            Err(Error::Busy)
        }
    }

    fn log_is_in_place(&self) -> Result<bool, Error> {
        Ok(fs::metadata(self.path.join(LOG))?.ino() == self.log.metadata()?.ino())
    }
}
