//! `commits.index`: where the older mutation ids are in a log, so that opening a session reads only
//! the log's latest records.
//!
//! The index is a cache, and is never synced. If it is missing, torn or made for another log, the
//! log is read whole. Its numbers are little-endian:
//!
//! | Bytes | Field |
//! |---|---|
//! | 4 | The CRC-32 of all that follows |
//! | 4 | `DWI1` |
//! | 8 | Where the records that it does not cover start |
//! | 8 | The last revision that it covers |
//! | 8 + 12 | The offset and header of the log's last record when the index was made |
//! | 16 + 8 for each | The hash of a mutation id and its record's offset, in the order of the hashes |

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use super::folder::INDEX;
use super::history::RECENT_RECORDS;
use super::record::{self, IdHash, Place};
use crate::protocol::ids::Revision;

const MAGIC: &[u8] = b"DWI1";
const ROW: usize = size_of::<IdHash>() + size_of::<u64>();

/// What a checkpoint remembers of each record of the log.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub place: Place,
    pub id: IdHash,
    pub revision: Revision,
    pub time: SystemTime,
}

/// The default index covers nothing.
#[derive(Default)]
pub(super) struct Index {
    /// Where the records that it does not cover start.
    pub start: u64,
    rows: Vec<u8>,
}

impl Index {
    /// The index of a log with these entries. A log that has only recent records needs none.
    pub fn encode(entries: &[Entry]) -> Option<Vec<u8>> {
        let (covered, recent) = entries.split_at(entries.len().saturating_sub(RECENT_RECORDS));
        let (revision, last) = (covered.last()?.revision, recent.last()?.place);
        let mut rows = Vec::from_iter(covered.iter().map(|entry| (entry.id, entry.place.offset)));
        rows.sort_unstable();
        let mut bytes = [&[0; 4], MAGIC].concat();
        for number in [recent[0].place.offset, revision.0, last.offset] {
            bytes.extend(number.to_le_bytes());
        }
        bytes.extend(last.header);
        for (id, offset) in rows {
            bytes.extend(id);
            bytes.extend(offset.to_le_bytes());
        }
        let checksum = crc32fast::hash(&bytes[4..]);
        bytes[..4].copy_from_slice(&checksum.to_le_bytes());
        Some(bytes)
    }

    /// The folder's index, if it belongs to `log` and covers no revision after `applied`.
    pub fn read(folder: &Path, log: &File, applied: Revision) -> Self {
        let bytes = fs::read(folder.join(INDEX)).ok();
        let index = bytes.and_then(|bytes| Self::decode(bytes, log, applied));
        index.unwrap_or_default()
    }

    fn decode(mut bytes: Vec<u8>, log: &File, applied: Revision) -> Option<Self> {
        let (checksum, rest) = bytes.split_first_chunk()?;
        if *checksum != crc32fast::hash(rest).to_le_bytes() {
            return None;
        }
        let (start, rest) = split_number(rest.strip_prefix(MAGIC)?)?;
        let (revision, rest) = split_number(rest)?;
        let (last_offset, rest) = split_number(rest)?;
        let (last_header, rows) = rest.split_first_chunk()?;
        // A log is only ever appended to or shortened, and shortening moves every later record. So
        // if that record is still in its place, so are all before it.
        if Revision(revision) > applied || !record::is_at(log, last_offset, last_header).ok()? {
            return None;
        }
        bytes.drain(..bytes.len() - rows.len());
        Some(Self { start, rows: bytes })
    }

    pub fn offset(&self, id: &IdHash) -> Option<u64> {
        let (rows, _) = self.rows.as_chunks::<ROW>();
        let found = rows.binary_search_by(|row| row[..id.len()].cmp(id)).ok()?;
        Some(split_number(&rows[found][id.len()..])?.0)
    }

    pub fn memory_bytes(&self) -> usize {
        self.rows.capacity()
    }
}

fn split_number(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (number, rest) = bytes.split_first_chunk()?;
    Some((u64::from_le_bytes(*number), rest))
}
