//! The command line's own input and output, where `-` is a standard stream.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use sha2::{Digest as _, Sha256};

use super::failure::{Exit, Failure};
use crate::client::memory_file;
use crate::protocol::Encoding;
use crate::protocol::ids::Digest;
use crate::system::atomic_file::AtomicFile;

/// This is more than any `pool.max-input` allows, so that an endless stream ends in the service's
/// error.
pub const MAX_STREAM: u64 = (2 << 30) + 1;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What to call a file in a request.
pub fn label(path: &Path) -> String {
    let name = path.file_name().filter(|_| !is_standard(path));
    name.unwrap_or("stdin".as_ref()).display().to_string()
}

fn reader(path: &Path) -> io::Result<impl Read> {
    let reader: Box<dyn Read> = if is_standard(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    Ok(reader.take(MAX_STREAM))
}

/// Opens an input as the regular file that the service needs. A stream is first read into memory.
pub fn open(path: &Path) -> Result<File, Failure> {
    let open = || {
        if !is_standard(path) && fs::metadata(path)?.is_file() {
            return File::open(path);
        }
        let mut copy = memory_file()?;
        io::copy(&mut reader(path)?, &mut copy)?;
        Ok(copy)
    };
    open().map_err(Exit::NoInput.at(path))
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = reader(path).and_then(|mut it| it.read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(Exit::NoInput.at(path))
}

/// Reads a text file for which the command has no `--encoding`.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    let text = Encoding::default().decode(&read(path)?);
    text.map_err(|_| Exit::Data.at(path)("must be saved as UTF-8"))
}

/// Hashes a file that is at its start, and leaves it there.
pub fn hash(mut file: &File) -> io::Result<Digest> {
    let (mut hash, mut buffer) = (Sha256::new(), vec![0; 64 << 10]);
    let mut head = file.take(MAX_STREAM);
    while let count @ 1.. = head.read(&mut buffer)? {
        hash.update(&buffer[..count]);
    }
    file.rewind()?;
    Ok(Digest(hash.finalize().into()))
}

/// Whoever reads `path` meanwhile sees the old file or the new one, whole.
pub fn save(mut content: impl Read, path: &Path) -> Result<(), Failure> {
    if is_standard(path) {
        return to_stdout(|out| io::copy(&mut content, out).map(drop));
    }
    let mut save = || {
        if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
            // A device or a pipe is written to, never replaced.
            let mut stream = File::options().write(true).open(path)?;
            return io::copy(&mut content, &mut stream).map(drop);
        }
        // A link stays a link, and its target is replaced.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        AtomicFile::at(&target).write(&mut content)
    };
    save().map_err(Exit::CannotCreate.at(path))
}

pub fn print(text: impl Display) -> Result<(), Failure> {
    to_stdout(|out| write!(out, "{text}"))
}

/// Prints a line on standard error. If nobody reads that any more, the command goes on all the
/// same.
pub fn say(text: impl Display) {
    let _ = writeln!(io::stderr(), "docworker: {text}");
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    to_stdout(|out| {
        serde_json::to_writer(&mut *out, value)?;
        writeln!(out)
    })
}

fn to_stdout(write: impl FnOnce(&mut io::StdoutLock) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    (write(&mut out).and_then(|()| out.flush())).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::Quiet(Exit::Io),
        _ => Exit::Io.because(format!("standard output: {error}")),
    })
}
