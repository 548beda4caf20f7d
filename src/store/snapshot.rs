//! The snapshot: a Word file whose zip comment holds its revision and a checksum.

use std::fs::File;
use std::io::{self, Read};

use super::Error;
use super::reading::{Span, Summing};
use crate::protocol::ids::Revision;

const STAMP: usize = "docworker revision 00000000000000000000 crc32 00000000".len();
/// The digits that end the stamp. They are the CRC-32 of every byte before them.
const CHECKSUM: usize = 8;

/// Adds the stamp to a zip archive as its comment. The archive must have none yet.
pub(super) fn stamp(mut docx: Vec<u8>, revision: Revision) -> Vec<u8> {
    // Such an archive ends with its comment's length.
    assert!(docx.ends_with(&[0, 0]), "the archive has a comment");
    docx.truncate(docx.len() - 2);
    docx.extend((STAMP as u16).to_le_bytes());
    docx.extend(format!("docworker revision {revision:020} crc32 ").bytes());
    docx.extend(format!("{:08x}", crc32fast::hash(&docx)).bytes());
    docx
}

fn stamped_revision(bytes: &[u8]) -> Option<Revision> {
    let stamp = str::from_utf8(bytes.last_chunk::<STAMP>()?).ok()?;
    let (digits, _) = stamp.strip_prefix("docworker revision ")?.split_once(' ')?;
    digits.parse().ok().map(Revision)
}

/// The revision of a snapshot that is whole.
pub(super) fn verify(bytes: &[u8]) -> Result<Revision, Error> {
    let content = &bytes[..bytes.len().saturating_sub(CHECKSUM)];
    revision_if_whole(bytes, crc32fast::hash(content))
}

/// Like [`verify`], without holding the snapshot in memory.
pub(super) fn verify_file(file: &File) -> Result<Revision, Error> {
    let content = 0..file.metadata()?.len().saturating_sub(CHECKSUM as u64);
    let checksum = Summing::new(&[], Span(file, content)).finish()?;
    revision_if_whole(&read_stamp(file)?, checksum)
}

fn revision_if_whole(ending: &[u8], checksum: u32) -> Result<Revision, Error> {
    stamped_revision(ending)
        .filter(|_| ending.ends_with(format!("{checksum:08x}").as_bytes()))
        .ok_or_else(|| Error::Damaged("`document.docx` fails its checksum".into()))
}

/// The revision that a snapshot claims, without reading all of it.
pub(super) fn peek(file: &File) -> io::Result<Option<Revision>> {
    Ok(stamped_revision(&read_stamp(file)?))
}

fn read_stamp(file: &File) -> io::Result<Vec<u8>> {
    let (length, mut stamp) = (file.metadata()?.len(), Vec::new());
    Span(file, length.saturating_sub(STAMP as u64)..length).read_to_end(&mut stamp)?;
    Ok(stamp)
}
