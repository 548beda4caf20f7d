//! A whole batch as one file, for a front end that hands over only one.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::Mutex;

use bytesize::ByteSize;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Batch, Error, Event, Output, Summary};
use crate::protocol::{self, Code, Format};

pub const MAX_FAILURES: usize = 20;

pub struct Bundle {
    /// The combined file, or a ZIP file with each record's.
    pub file: File,
    pub extension: &'static str,
    pub summary: Summary,
    /// The first records that failed, each with its place in the data.
    pub failures: Vec<String>,
}

/// The ZIP file of the records' files.
struct Archive {
    zip: ZipWriter<File>,
    bytes: u64,
}

impl Batch<'_> {
    /// It is an error if no record could be merged, or if their files pass `max_bytes`.
    pub fn bundle(
        &self,
        data: impl Read + Seek,
        max_bytes: u64,
    ) -> Result<Bundle, protocol::Error> {
        let archive = Mutex::new(Archive {
            zip: ZipWriter::new(tempfile::tempfile().map_err(unwritable)?),
            bytes: 0,
        });
        let sink = |event: Event| match event {
            Event::File { name, content, .. } => {
                (archive.lock().expect("no holder panics")).add(name, content, max_bytes)
            }
            _ => Ok(()),
        };
        let collected = self.collect(data, MAX_FAILURES, &sink);
        let collected = collected.map_err(|error| match error {
            Error::Client(error) => error.into(),
            Error::Data(cause) => Code::InvalidDocument.error(cause).at("the data"),
            Error::Output(error) => error.downcast().unwrap_or_else(unwritable),
        })?;
        let failures = collected.failure_lines();
        let summary = collected.summary;
        if let (0, Some(first)) = (summary.merged, collected.failures.values().next()) {
            let message = format!("no record was merged; {}", failures[0]);
            return Err(protocol::Error {
                message,
                ..first.clone()
            });
        }
        let zip = archive.into_inner().expect("no holder panics").zip;
        let file = collected.combined.map_or_else(|| zip.finish(), Ok);
        let mut file = file.map_err(|error| unwritable(error.into()))?;
        file.rewind().map_err(unwritable)?;
        Ok(Bundle {
            file,
            extension: match self.output {
                Output::Each(_) => "zip",
                Output::Combined => self.merge.format.extension(),
            },
            summary,
            failures,
        })
    }
}

/// The format that is asked for, by itself or by the ending of the records' `names`.
pub fn format_of(
    format: Option<Format>,
    names: Option<&str>,
) -> Result<Option<Format>, protocol::Error> {
    match (format, names.and_then(Format::of_file)) {
        (Some(format), Some(named)) if format.extension() != named.extension() => {
            let message = format!("must end in .{} for this format", format.extension());
            Err(Code::InvalidRequest.error(message).in_field("names"))
        }
        (format, named) => Ok(format.or(named)),
    }
}

impl Archive {
    fn add(&mut self, name: &str, content: &[u8], max_bytes: u64) -> io::Result<()> {
        self.bytes += content.len() as u64;
        if self.bytes > max_bytes {
            let error = Code::TooLarge.error(format!("the files pass {}", ByteSize(max_bytes)));
            return Err(io::Error::other(
                error.with_hint("merge fewer records at a time"),
            ));
        }
        // Word files and PDFs are compressed already.
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        self.zip.start_file(name, stored)?;
        self.zip.write_all(content)
    }
}

fn unwritable(error: io::Error) -> protocol::Error {
    Code::StorageFailed.error(format!("a temporary file failed: {}", error.kind()))
}
