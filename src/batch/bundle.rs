//! A whole batch as one file, for a front end that hands over only one.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::Mutex;

use bytesize::ByteSize;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::data::Position;
use super::{Batch, Error, Event, Output, Summary};
use crate::protocol::{self, Code, Format};

const MAX_FAILURES: usize = 20;

pub struct Bundle {
    /// The combined file, or a ZIP file with each record's.
    pub file: File,
    pub extension: &'static str,
    pub summary: Summary,
    /// The first that failed, each with its place in the data.
    pub failures: Vec<String>,
}

struct Gathered {
    zip: ZipWriter<File>,
    bytes: u64,
    combined: Option<File>,
    failures: BTreeMap<Position, protocol::Error>,
}

impl Batch<'_> {
    /// It is an error if no record could be merged, or if their files pass `max_bytes`.
    pub fn bundle(
        &self,
        data: impl Read + Seek,
        max_bytes: u64,
    ) -> Result<Bundle, protocol::Error> {
        let gathered = Mutex::new(Gathered {
            zip: ZipWriter::new(tempfile::tempfile().map_err(unwritable)?),
            bytes: 0,
            combined: None,
            failures: BTreeMap::new(),
        });
        let sink = |event: Event| {
            gathered
                .lock()
                .expect("no holder panics")
                .take(event, max_bytes)
        };
        let summary = self.run(data, &sink).map_err(|error| match error {
            Error::Client(error) => error.into(),
            Error::Data(cause) => Code::InvalidDocument.error(format!("the data: {cause}")),
            Error::Output(error) => error.downcast().unwrap_or_else(unwritable),
        })?;
        let gathered = gathered.into_inner().expect("no holder panics");
        let failures = gathered.failures.iter();
        let failures =
            Vec::from_iter(failures.map(|(at, it)| format!("{at}: {:.500}", it.message)));
        if let (0, Some(first)) = (summary.merged, gathered.failures.values().next()) {
            return Err(first
                .code
                .error(format!("no record was merged; {}", failures[0])));
        }
        let file = gathered.combined.map_or_else(|| gathered.zip.finish(), Ok);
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
            let message = format!("names: must end in .{} for this format", format.extension());
            Err(Code::InvalidRequest.error(message))
        }
        (format, named) => Ok(format.or(named)),
    }
}

impl Gathered {
    fn take(&mut self, event: Event, max_bytes: u64) -> io::Result<()> {
        match event {
            Event::File { name, content, .. } => {
                self.bytes += content.len() as u64;
                if self.bytes > max_bytes {
                    let max = ByteSize(max_bytes);
                    let message = format!("the files pass {max}; merge fewer records at a time");
                    return Err(io::Error::other(Code::TooLarge.error(message)));
                }
                // Word files and PDFs are compressed already.
                let stored =
                    SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
                self.zip.start_file(name, stored)?;
                self.zip.write_all(content)?;
            }
            Event::Combined(file) => self.combined = Some(file),
            Event::Failed { position, error } => {
                self.failures.insert(position, error);
                if self.failures.len() > MAX_FAILURES {
                    self.failures.pop_last();
                }
            }
            Event::Read { .. } | Event::Merged { .. } => {}
        }
        Ok(())
    }
}

fn unwritable(error: io::Error) -> protocol::Error {
    Code::StorageFailed.error(format!("a temporary file failed: {}", error.kind()))
}
