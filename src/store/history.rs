//! The latest revisions of a session, and how far back their changes are kept.

use std::collections::VecDeque;

use crate::protocol::ids::Revision;

/// A session can go back this many revisions, while their changes are within [`UNDO_BYTES`].
/// The latest change can be taken back whatever its size.
pub const UNDO_REVISIONS: usize = 100;
pub const UNDO_BYTES: u64 = 64 << 20;

/// The records that `history` lists: those that can be taken back, and the one before them.
pub(super) const RECENT_RECORDS: usize = UNDO_REVISIONS + 1;

/// Whether a change must be kept, given how many came later and the bytes of it and of those.
pub(super) fn is_undoable(later: usize, bytes: u64) -> bool {
    later == 0 || (later < UNDO_REVISIONS && bytes <= UNDO_BYTES)
}

struct Entry {
    revision: Revision,
    offset: u64,
    change_bytes: u64,
}

/// Where the latest records are in the log, newest first and with no gap.
#[derive(Default)]
pub(super) struct Recent(VecDeque<Entry>);

impl Recent {
    pub fn add(&mut self, revision: Revision, offset: u64, change_bytes: u64) {
        if (self.0.front()).is_some_and(|last| last.revision.next() != revision) {
            self.0.clear();
        }
        self.0.truncate(RECENT_RECORDS - 1);
        self.0.push_front(Entry {
            revision,
            offset,
            change_bytes,
        });
    }

    pub fn last_offset(&self) -> Option<u64> {
        self.0.front().map(|entry| entry.offset)
    }

    pub fn offset(&self, revision: Revision) -> Option<u64> {
        let entry = self.0.iter().find(|entry| entry.revision == revision);
        entry.map(|entry| entry.offset)
    }

    /// The earliest revision that the session can go back to. It depends only on the stated bounds,
    /// and not on when a checkpoint last ran.
    pub fn oldest_reachable(&self, current: Revision) -> Revision {
        let (mut oldest, mut bytes) = (current, 0);
        for (later, entry) in self.0.iter().enumerate() {
            bytes += entry.change_bytes;
            if entry.revision != oldest || entry.change_bytes == 0 || !is_undoable(later, bytes) {
                break;
            }
            oldest = Revision(oldest.0 - 1);
        }
        oldest
    }
}
