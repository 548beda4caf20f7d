//! The commit log's format, and telling a torn last record from damage.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::time::{Duration, SystemTime};

use sha2::{Digest as _, Sha256};

use super::reading::{Span, Summing};
use super::{Disk, Error};
use crate::protocol::ids::{Digest, MutationId, Revision};

/// The mark that begins a record. Its first byte never occurs in the UTF-8 that makes up most of a
/// record.
const MAGIC: [u8; 4] = *b"\xFFDW1";
const HEADER: usize = 12;
/// Records are copied in pieces of this size.
pub(super) const PIECE: usize = 1 << 20;
/// The revisions that a record may have. Counting on from any of them cannot overflow.
const REVISIONS: Range<u64> = 1..1 << 63;

/// The magic, the body's length, and the checksum of length and body. It tells a record from
/// another that has taken its place.
pub(super) type Header = [u8; HEADER];
/// A mutation id in a fixed size: the start of its SHA-256.
pub(super) type IdHash = [u8; 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Create = 1,
    Edit = 2,
    Close = 3,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub kind: Kind,
    pub revision: Revision,
    pub time: SystemTime,
    pub mutation_id: MutationId,
    pub digest: Digest,
    pub reply: Vec<u8>,
    /// Only an edit has a change, and that is dropped once no replay or revert can need it.
    pub change: Vec<u8>,
}

/// Where a record lies in the log, and how large its change is.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub offset: u64,
    pub header: Header,
    pub change_bytes: u64,
}

impl Place {
    pub fn end(&self) -> u64 {
        self.offset + claimed_size(&self.header).expect("it is a valid record's header")
    }

    /// Whether `log` has a record with this header at this place.
    pub fn is_in(&self, log: &File) -> io::Result<bool> {
        is_at(log, self.offset, &self.header)
    }
}

impl Record {
    /// About how many bytes the record takes in the log.
    pub fn size(&self) -> usize {
        300 + self.reply.len() + self.change.len()
    }

    pub(super) fn encode(&self) -> io::Result<Vec<u8>> {
        let length = |bytes: usize| {
            u32::try_from(bytes)
                .map(u32::to_le_bytes)
                .map_err(|_| io::Error::from(ErrorKind::FileTooLarge))
        };
        let since_epoch = self.time.duration_since(SystemTime::UNIX_EPOCH);
        let mut bytes = Vec::with_capacity(self.size());
        bytes.extend(MAGIC);
        bytes.resize(HEADER, 0);
        bytes.push(self.kind as u8);
        bytes.extend(self.revision.0.to_le_bytes());
        bytes.extend(since_epoch.unwrap_or_default().as_secs().to_le_bytes());
        bytes.extend(self.digest.0);
        for field in [self.mutation_id.as_str().as_bytes(), &self.reply] {
            bytes.extend(length(field.len())?);
            bytes.extend(field);
        }
        bytes.extend(&self.change);
        let body_length = length(bytes.len() - HEADER)?;
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&body_length);
        checksum.update(&bytes[HEADER..]);
        bytes[4..8].copy_from_slice(&body_length);
        bytes[8..HEADER].copy_from_slice(&checksum.finalize().to_le_bytes());
        Ok(bytes)
    }

    /// Reads the record that `range` starts with, where a scan has found one.
    pub(super) fn read_at(log: &File, range: Range<u64>, changes: Changes) -> Result<Self, Error> {
        let mut reader = BufReader::new(Span(log, range.clone()));
        let found = read(&mut reader, range.clone(), changes)?;
        Ok(found.ok_or_else(|| damage(range.start))?.1)
    }
}

/// Which changes are read into memory. The others are only checked, and come back empty.
#[derive(Clone, Copy)]
pub(super) enum Changes {
    None,
    After(Revision),
    All,
}

pub(super) fn hash_id(id: &MutationId) -> IdHash {
    let hash = Sha256::digest(id.as_str());
    *hash.first_chunk().expect("a SHA-256 has 32 bytes")
}

/// Whether `log` has `header` at `offset`, and is long enough for that record's body.
pub(super) fn is_at(log: &File, offset: u64, header: &Header) -> io::Result<bool> {
    let end = claimed_size(header).and_then(|size| offset.checked_add(size));
    let length = log.metadata()?.len();
    Ok(end.is_some_and(|end| end <= length) && header_at(log, offset..length)? == *header)
}

/// Writes a record over itself, under the session's lock, so that the next sync covers it. After a
/// failed sync Linux keeps the pages but counts them as written, and would not try them again.
pub(super) fn write_again(disk: &dyn Disk, file: &File, place: Range<u64>) -> io::Result<()> {
    let modified = file.metadata()?.modified()?;
    let mut piece = vec![0; PIECE.min((place.end - place.start) as usize)];
    for offset in place.clone().step_by(PIECE) {
        let piece = &mut piece[..PIECE.min((place.end - offset) as usize)];
        file.read_exact_at(piece, offset)?;
        disk.write_at(file, piece, offset)?;
    }
    // Only the file's owner may set its time, which serves only listing and expiry.
    let _ = file.set_modified(modified);
    Ok(())
}

/// Visits each record from `start` on, and returns where the last valid one ends. Only a torn last
/// record can lie beyond that.
pub(super) fn scan(
    log: &File,
    start: u64,
    changes: Changes,
    mut visit: impl FnMut(Place, Record) -> Result<(), Error>,
) -> Result<u64, Error> {
    let length = log.metadata()?.len();
    let mut reader = BufReader::with_capacity(1 << 16, Span(log, start..length));
    let mut offset = start;
    while let Some((place, record)) = read(&mut reader, offset..length, changes)? {
        visit(place, record)?;
        offset = place.end();
    }
    // A log is born whole, with its first record in it. A reader that lacks the session's lock may
    // find that a writer has just put a good record in the place of the torn one.
    let is_sound = offset > 0
        && (could_be_torn(log, offset..length)?
            || Record::read_at(log, offset..length, Changes::None).is_ok());
    is_sound.then_some(offset).ok_or_else(|| damage(offset))
}

/// Reads the record that `range` starts with, if there is a valid one. `reader` stands at its start.
fn read(
    reader: impl Read,
    range: Range<u64>,
    changes: Changes,
) -> io::Result<Option<(Place, Record)>> {
    match decode(reader, range, changes) {
        Err(error)
            if [ErrorKind::InvalidData, ErrorKind::UnexpectedEof].contains(&error.kind()) =>
        {
            Ok(None)
        }
        decoded => decoded.map(Some),
    }
}

fn decode(
    mut reader: impl Read,
    range: Range<u64>,
    changes: Changes,
) -> io::Result<(Place, Record)> {
    let header: Header = read_array(&mut reader)?;
    let size = valid(claimed_size(&header).filter(|size| range.start + size <= range.end))?;
    let body_bytes = size - HEADER as u64;
    let mut body = Summing::new(&header[4..8], reader.take(body_bytes)).take(body_bytes);
    let [kind] = read_array(&mut body)?;
    let revision = Revision(u64::from_le_bytes(read_array(&mut body)?));
    let seconds = Duration::from_secs(u64::from_le_bytes(read_array(&mut body)?));
    let digest = Digest(read_array(&mut body)?);
    let mutation_id = String::from_utf8(read_field(&mut body)?).ok();
    let reply = read_field(&mut body)?;
    let change_bytes = body.limit();
    let is_wanted = match changes {
        Changes::None => false,
        Changes::After(applied) => revision > applied,
        Changes::All => true,
    };
    let change = read_bytes(&mut body, if is_wanted { change_bytes } else { 0 })?;
    let checksum = body.into_inner().finish()?;
    valid((header[8..] == checksum.to_le_bytes()).then_some(()))?;

    let kinds = [Kind::Create, Kind::Edit, Kind::Close];
    let record = Record {
        kind: valid(kinds.into_iter().find(|known| *known as u8 == kind))?,
        revision: valid(REVISIONS.contains(&revision.0).then_some(revision))?,
        time: valid(SystemTime::UNIX_EPOCH.checked_add(seconds))?,
        mutation_id: valid(mutation_id.and_then(|id| id.try_into().ok()))?,
        digest,
        reply,
        change,
    };
    let place = Place {
        offset: range.start,
        header,
        change_bytes,
    };
    Ok((place, record))
}

fn valid<T>(value: Option<T>) -> io::Result<T> {
    value.ok_or(ErrorKind::InvalidData.into())
}

fn read_array<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map(|()| bytes)
}

/// Reads a length, and then that many bytes.
fn read_field(body: &mut io::Take<impl Read>) -> io::Result<Vec<u8>> {
    let length = u32::from_le_bytes(read_array(body)?);
    read_bytes(body, length.into())
}

fn read_bytes(body: &mut io::Take<impl Read>, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; valid((count <= body.limit()).then_some(count as usize))?];
    body.read_exact(&mut bytes).map(|()| bytes)
}

/// The size of a whole record, by its header.
fn claimed_size(header: &Header) -> Option<u64> {
    let length = header.strip_prefix(&MAGIC)?.first_chunk()?;
    Some(HEADER as u64 + u64::from(u32::from_le_bytes(*length)))
}

/// The first bytes of `range`, with zeros for any that it lacks.
fn header_at(log: &File, range: Range<u64>) -> io::Result<Header> {
    read_array(&mut Span(log, range).chain(io::repeat(0)))
}

fn damage(offset: u64) -> Error {
    Error::Damaged(format!("the record at byte {offset} of `commits` is bad"))
}

/// Only one record is ever unsynced, so a crash cannot leave a second one after a bad one.
fn could_be_torn(log: &File, tail: Range<u64>) -> io::Result<bool> {
    if let Some(size) = claimed_size(&header_at(log, tail.clone())?)
        && header_at(log, tail.start + size..tail.end)?.starts_with(&MAGIC)
    {
        return Ok(false);
    }
    let (mut reader, mut offset) = (BufReader::new(Span(log, tail.clone())), tail.start);
    while let skipped @ 1.. = reader.skip_until(MAGIC[0])? {
        offset += skipped as u64;
        if starts_with_whole_record(log, offset - 1..tail.end)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a record's checksum holds there, even if what it says makes no sense.
fn starts_with_whole_record(log: &File, range: Range<u64>) -> io::Result<bool> {
    let header = header_at(log, range.clone())?;
    let end = claimed_size(&header).map(|size| range.start + size);
    let Some(end) = end.filter(|end| *end <= range.end) else {
        return Ok(false);
    };
    let body = Span(log, range.start + HEADER as u64..end);
    Ok(Summing::new(&header[4..8], body).finish()?.to_le_bytes() == header[8..])
}
