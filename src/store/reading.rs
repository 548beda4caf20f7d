//! Reading a stored file in pieces, so that even a large one takes little memory.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;

/// Reads a range of a file's bytes, without using the file's own position.
pub(super) struct Span<'a>(pub &'a File, pub Range<u64>);

impl Read for Span<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, range) = self;
        let wanted = (range.end.saturating_sub(range.start)).min(buffer.len() as u64);
        if wanted == 0 {
            return Ok(0);
        }
        let count = file.read_at(&mut buffer[..wanted as usize], range.start)?;
        range.start += count as u64;
        Ok(count)
    }
}

/// Computes the CRC-32 of all that is read through it.
pub(super) struct Summing<R> {
    reader: R,
    hasher: crc32fast::Hasher,
}

impl<R: Read> Summing<R> {
    /// The sum begins with `prefix`.
    pub fn new(prefix: &[u8], reader: R) -> Self {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(prefix);
        Self { reader, hasher }
    }

    /// Reads whatever is left, and returns the sum.
    pub fn finish(mut self) -> io::Result<u32> {
        io::copy(&mut self, &mut io::sink())?;
        Ok(self.hasher.finalize())
    }
}

impl<R: Read> Read for Summing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}
