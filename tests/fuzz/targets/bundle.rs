//! The members of a ZIP or compound file, one after another and each under a line with its name.
//! Mutating that form changes what the members hold, and leaves the container sound.

use std::io::{Cursor, Read, Write};

use memchr::memmem;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const MARK: &[u8] = b"\n==> ";

pub type Members = Vec<(String, Vec<u8>)>;

pub fn join(members: &Members) -> Vec<u8> {
    let member =
        |(name, content): &(String, Vec<u8>)| [MARK, name.as_bytes(), b"\n", content].concat();
    members.iter().flat_map(member).collect()
}

pub fn split(bundle: &[u8]) -> Option<Members> {
    let mut rest = bundle.strip_prefix(MARK)?;
    let mut members = Vec::new();
    while let Some(line) = memchr::memchr(b'\n', rest) {
        let name = str::from_utf8(&rest[..line]).ok()?;
        rest = &rest[line + 1..];
        let end = memmem::find(rest, MARK).unwrap_or(rest.len());
        members.push((name.into(), rest[..end].into()));
        rest = rest.get(end + MARK.len()..).unwrap_or_default();
    }
    Some(members)
}

pub fn unzip(file: &[u8]) -> Option<Members> {
    let mut archive = ZipArchive::new(Cursor::new(file)).ok()?;
    let indexes = 0..archive.len();
    let member = |index| {
        let (mut entry, mut content) = (archive.by_index(index).ok()?, Vec::new());
        entry.read_to_end(&mut content).ok()?;
        Some((entry.name().ok()?.into_owned(), content))
    };
    indexes.map(member).collect()
}

pub fn zip(members: &Members) -> Option<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, content) in members {
        archive.start_file(name, options).ok()?;
        archive.write_all(content).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}

/// The library panics when it writes a stream whose name is not valid. These names are.
fn is_plain(name: &str) -> bool {
    (1..32).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// The streams at the top of a compound file.
pub fn streams(file: &[u8]) -> Option<Members> {
    let mut compound = cfb::CompoundFile::open(Cursor::new(file)).ok()?;
    let entries = compound.read_root_storage().filter(cfb::Entry::is_stream);
    let names = entries.map(|entry| entry.name().to_owned());
    let names = Vec::from_iter(names.filter(|name| is_plain(name)));
    let stream = |name: String| {
        let mut content = Vec::new();
        let mut stream = compound.open_stream(&name).ok()?;
        stream.read_to_end(&mut content).ok()?;
        Some((name, content))
    };
    names.into_iter().map(stream).collect()
}

pub fn compound(members: &Members) -> Option<Vec<u8>> {
    let mut compound = cfb::CompoundFile::create(Cursor::new(Vec::new())).ok()?;
    for (name, content) in members {
        is_plain(name).then_some(())?;
        compound.create_stream(name).ok()?.write_all(content).ok()?;
    }
    Some(compound.into_inner().into_inner())
}
