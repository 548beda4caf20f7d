//! A session's open commit log. Appending a record and syncing it is the one commit point.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;

use super::checkpoint::{CLOSING, TEMPORARIES};
use super::folder::{INDEX, LOG, SNAPSHOT, STATE, open_log};
use super::history::Recent;
use super::index::Index;
use super::record::{Changes, IdHash, hash_id};
use super::state::{LogStamp, State};
use super::{Error, Folder, Kind, Record, record};
use crate::protocol::ids::{MutationId, Revision};

/// An open log. It outlives the session's lock as part of a hot document, so every change takes the
/// locked [`Folder`] again.
pub struct Log {
    /// The file is held open, so that no other file can come to have its inode number.
    file: File,
    inode: u64,
    /// Where the last valid record ends.
    length: u64,
    /// Whether a torn record lies beyond that.
    torn: bool,
    revision: Revision,
    closed: bool,
    /// Where the older records are, by mutation id.
    index: Index,
    /// Where the records are that the index does not cover.
    offsets: HashMap<IdHash, u64>,
    recent: Recent,
    /// How much of the log the snapshot lacks.
    unapplied: u64,
    /// Whether all that was found here is known to be durable. Whoever wrote it may have died
    /// before syncing a record, or the rename that put this log or its folder in place.
    settled: bool,
}

impl Log {
    /// Opens the log of a session whose snapshot is at `snapshot`. It visits the records that the
    /// index does not cover, among them all that the snapshot lacks, and passes over a torn last one.
    pub(super) fn open(
        folder: &Folder,
        snapshot: Revision,
        changes: Changes,
        mut visit: impl FnMut(Record) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let file = open_log(&folder.path)?;
        let index = Index::read(&folder.path, &file, snapshot);
        let mut offsets = HashMap::new();
        // In a backup of a live store the snapshot can be ahead of the log.
        let mut revision = snapshot;
        let mut closed = false;
        let mut recent = Recent::default();
        let mut first_unapplied = None;
        let length = record::scan(&file, index.start, changes, |place, record| {
            offsets.insert(hash_id(&record.mutation_id), place.offset);
            recent.add(record.revision, place.offset, place.change_bytes);
            closed |= record.kind == Kind::Close;
            if record.revision > revision {
                revision = record.revision;
                first_unapplied.get_or_insert(place.offset);
            }
            visit(record)
        })?;
        let metadata = file.metadata()?;
        folder.clear_temporaries();
        Ok(Self {
            file,
            inode: metadata.ino(),
            length,
            torn: metadata.len() > length,
            revision,
            closed,
            index,
            offsets,
            recent,
            unapplied: length - first_unapplied.unwrap_or(length),
            settled: false,
        })
    }

    /// Drops a torn last record. Reading alone does not, so that a damaged session stays as it is.
    pub(super) fn trim(&mut self, folder: &Folder) -> io::Result<()> {
        if self.torn {
            folder.disk.truncate(&self.file, self.length)?;
            (self.torn, self.settled) = (false, false);
        }
        Ok(())
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// The bytes of records that the snapshot lacked when this log was opened, or that came since.
    pub fn unapplied(&self) -> u64 {
        self.unapplied
    }

    /// The bytes of all its valid records.
    pub fn bytes(&self) -> u64 {
        self.length
    }

    pub fn memory_bytes(&self) -> u64 {
        (self.index.memory_bytes() + self.offsets.capacity() * size_of::<(IdHash, u64)>()) as u64
    }

    /// Whether nobody else has appended to the log or replaced it.
    pub fn is_current(&self, folder: &Folder) -> bool {
        fs::metadata(folder.path.join(LOG))
            .is_ok_and(|now| now.ino() == self.inode && now.len() == self.length)
    }

    /// The record of a mutation, without its change. It is durable by the time it is returned, so
    /// it can be acknowledged.
    pub fn committed(&mut self, folder: &Folder, id: &MutationId) -> Result<Option<Record>, Error> {
        let id = hash_id(id);
        let Some(offset) = (self.offsets.get(&id).copied()).or_else(|| self.index.offset(&id))
        else {
            return Ok(None);
        };
        self.settle(folder).map_err(Error::OutcomeUnknown)?;
        Record::read_at(&self.file, offset..self.length, Changes::None).map(Some)
    }

    /// The record of one of the latest revisions.
    pub fn recent(&self, revision: Revision) -> Result<Option<Record>, Error> {
        let offset = self.recent.offset(revision);
        let read = |offset| Record::read_at(&self.file, offset..self.length, Changes::All);
        offset.map(read).transpose()
    }

    /// The earliest revision after which [`Self::recent`] has every change.
    pub fn oldest_reachable(&self) -> Revision {
        self.recent.oldest_reachable(self.revision)
    }

    /// Commits the next revision. After an error this log must not be used again.
    pub fn commit(&mut self, folder: &Folder, record: &Record) -> Result<(), Error> {
        assert!(!self.closed && record.revision == self.revision.next());
        let bytes = record.encode()?;
        self.trim(folder)?;
        self.settle(folder)?;
        let disk = &folder.disk;
        let written = disk.write_at(&self.file, &bytes, self.length);
        if let Err(error) = written.and_then(|()| disk.sync(&self.file)) {
            // The record may or may not have reached the disk, until it is durably cut off.
            let cut = disk.truncate(&self.file, self.length);
            return Err(match cut.and_then(|()| disk.sync(&self.file)) {
                Ok(()) => Error::Io(error),
                Err(_) => Error::OutcomeUnknown(error),
            });
        }
        self.offsets
            .insert(hash_id(&record.mutation_id), self.length);
        (self.recent).add(record.revision, self.length, record.change.len() as u64);
        self.length += bytes.len() as u64;
        self.unapplied += bytes.len() as u64;
        self.revision = record.revision;
        self.closed = record.kind == Kind::Close;
        Ok(())
    }

    /// Deletes all that a closed session holds of its document. Mutation ids and their replies
    /// stay, so that a late resend is still recognised. Does nothing to an open session.
    pub fn purge(mut self, folder: &Folder) -> Result<(), Error> {
        if !self.closed || State::read(&folder.path)?.closed {
            return Ok(());
        }
        self.settle(folder)?;
        let Folder { path, disk, .. } = folder;
        for name in [SNAPSHOT, INDEX].into_iter().chain(TEMPORARIES) {
            disk.remove(&path.join(name))?;
        }
        let mut kept = Vec::new();
        record::scan(&self.file, 0, Changes::None, |_, record| {
            kept.extend(record.encode()?);
            Ok(())
        })?;
        disk.replace(path, LOG, CLOSING, &kept)?;
        // Once the state says so, nobody does this again.
        disk.sync_folder(path)?;
        let state = State::closed(self.revision, LogStamp::of(&open_log(path)?)?);
        Ok(disk.replace(path, STATE, CLOSING, &state.encode())?)
    }

    /// Makes durable all that was found here, and so also the absence of what was not.
    pub fn settle(&mut self, folder: &Folder) -> io::Result<()> {
        if !self.settled {
            // Only the last record can be unsynced, and not if the snapshot has it.
            if let Some(last) = self.recent.last_offset().filter(|_| self.unapplied > 0) {
                record::write_again(&*folder.disk, &self.file, last..self.length)?;
            }
            folder.disk.sync(&self.file)?;
            for path in folder.path.ancestors().take(2) {
                folder.disk.sync_folder(path)?;
            }
            self.settled = true;
        }
        Ok(())
    }
}
