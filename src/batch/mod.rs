//! Merges a data file with a template through the service, for any front end: records in, named
//! files out. It reads and writes no path of its own.
//!
//! ```no_run
//! use docworker::batch::{Batch, Event, Output, data::Source};
//! use docworker::client::{Client, Endpoint};
//! use docworker::protocol::{Format, Merge};
//! use std::fs::{self, File};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let endpoint = Endpoint::discover()?;
//! let batch = Batch {
//!     connect: &|| Client::new(endpoint.clone()),
//!     template: &File::open("letter.docx")?,
//!     merge: Merge { format: Format::Pdf, ..Merge::default() },
//!     source: Source { name: "customers.csv".into(), ..Source::default() },
//!     output: Output::Each("{{ id }}.pdf".into()),
//!     images: &|_| Default::default(),
//!     deadline: None,
//! };
//! let summary = batch.run(File::open("customers.csv")?, &|event| match event {
//!     Event::File { name, content, .. } => fs::write(name, content),
//!     Event::Failed { position, error } => Ok(eprintln!("{position}: {error}")),
//!     _ => Ok(()),
//! })?;
//! println!("{} merged, {} failed", summary.merged, summary.failed);
//! # Ok(())
//! # }
//! ```

mod bundle;
mod collect;
mod combined;
mod conventions;
pub mod data;
mod each;
mod fan_out;
mod records;
mod spool;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use crate::client::{self, Client, Response};
use crate::protocol::{self, Archive, EncodedImages, FieldKind, Inspection, Merge, Payload};
pub(crate) use bundle::MAX_FAILURES;
pub use bundle::{Bundle, format_of};
pub(crate) use collect::Rejected;
use data::{Position, Source};
use docx::merge::{left_out_warning, records_in};
use records::{EachDocument, Records};

pub struct Batch<'a> {
    /// Makes a client. There is one for each worker, and one more.
    pub connect: &'a (dyn Fn() -> Client + Sync),
    pub template: &'a File,
    /// The template's name and password, the format and the options. The rest is filled in.
    pub merge: Merge,
    pub source: Source,
    pub output: Output,
    /// The files that a record names. Asked only if the template can show images, or with `attach_each`.
    pub images: &'a (dyn Fn(&Value) -> EncodedImages + Sync),
    /// The deadline of each request.
    pub deadline: Option<Duration>,
}

pub enum Output {
    /// A file for each record, named by a pattern such as `{{ city }}/{{ id }}.pdf`.
    /// `{{ record_number }}` counts the records from 1.
    Each(String),
    Combined,
}

pub enum Event<'a> {
    /// A record's file. The name is relative, has no `..`, and is no other record's.
    File {
        position: Position,
        name: &'a str,
        content: &'a [u8],
    },
    /// The one file of [`Output::Combined`].
    Combined(File),
    /// A record that is left out. The others go on.
    Failed {
        position: Position,
        error: protocol::Error,
    },
    /// This many more records are done.
    Merged { records: u64 },
    /// The data file has been read to its end.
    Read { records: u64 },
}

/// Is told what happens, from several threads and in no fixed order. An error ends the batch.
pub type Sink<'a> = dyn Fn(Event) -> io::Result<()> + Sync + 'a;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub merged: u64,
    pub failed: u64,
    /// The warnings of all records, without repeats.
    pub warnings: Vec<String>,
}

/// Why a batch ended early. The files that it had made by then are whole.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The template or the pattern was refused, or the service cannot be used.
    #[error(transparent)]
    Client(#[from] client::Error),
    /// The data file cannot be read, or has no record.
    #[error("{0}")]
    Data(String),
    /// The [`Sink`] has failed.
    #[error(transparent)]
    Output(#[from] io::Error),
}

impl From<docx::Error> for Error {
    fn from(error: docx::Error) -> Self {
        Self::Client(protocol::Error::from(error).into())
    }
}

/// A batch whose template has been found sound.
struct Run<'a> {
    batch: &'a Batch<'a>,
    sink: &'a Sink<'a>,
    records: &'a Records<'a>,
    /// The names that the template takes from a record.
    wanted: Vec<String>,
    takes_files: bool,
}

impl Batch<'_> {
    pub fn run(&self, mut data: impl Read + Seek, sink: &Sink) -> Result<Summary, Error> {
        let mut client = (self.connect)();
        let inspection: Inspection = self.send(&mut client, self.merge.template())?.result;
        inspection.verdict()?;
        let names = inspection.fields.iter().map(|it| &*it.name);
        // A field of a group's rows is a column too.
        let names = names.map(|name| match self.source.group_by {
            Some(_) => name
                .strip_prefix(&format!("{}[].", spool::ROWS))
                .unwrap_or(name),
            None => name,
        });
        let wanted = names.flat_map(|it| [it, it.split(['.', '[']).next().unwrap_or(it)]);
        let mut kinds = inspection.fields.iter().map(|field| field.kind);
        let records = Records::new(&self.source, &self.merge, inspection.recipients.clone());
        let records = &records.map_err(client::Error::from)?;
        let run = Run {
            batch: self,
            sink,
            records,
            wanted: (wanted
                .chain(self.source.group_by.as_deref())
                .map(str::to_owned))
            .collect(),
            takes_files: self.merge.attach_each.is_some()
                || kinds.any(|kind| matches!(kind, FieldKind::Image | FieldKind::Markdown)),
        };
        let documents = match self
            .merge
            .factur_x
            .as_ref()
            .or(self.merge.attach_each.as_ref())
        {
            Some(_) => run.first_two(&mut data).len(),
            None => 1,
        };
        let is_split = matches!(self.output, Output::Each(_));
        (self.merge.check(documents, is_split)).map_err(client::Error::from)?;
        // PDF/A-1 limits the length of lists, which only a file that is written at once can heed.
        let is_joinable = self.merge.format.is_pdf() && self.merge.pdfa != Some(Archive::A1b);
        // The records of a directory share their pages.
        let is_joinable = is_joinable && !inspection.recipients.is_directory;
        let mut summary = match &self.output {
            Output::Each(pattern) => each::run(run, pattern, data, &mut client),
            Output::Combined if is_joinable => combined::in_pieces(&run, data, &mut client),
            Output::Combined => combined::at_once(&run, data, &mut client),
        }?;
        summary
            .warnings
            .extend(left_out_warning(records.left_out()));
        match summary.merged + summary.failed {
            0 if records.left_out() > 0 => Err(Error::Data(docx::merge::all_left_out().message)),
            0 => Err(Error::Data("it holds no record".into())),
            _ => Ok(summary),
        }
    }

    /// Sends a request with the template, behind other clients' work.
    fn send<P: Payload>(
        &self,
        client: &mut Client,
        payload: P,
    ) -> Result<Response<P::Result>, client::Error> {
        let call = client.request(payload).file(self.template).background();
        call.deadline(self.deadline).send_patiently()
    }
}

impl Run<'_> {
    fn read(&self, data: impl Read + Seek, each: &mut EachDocument) -> Result<(), String> {
        self.records.read(data, &self.wanted, each)
    }

    /// The data of the first two documents. There are fewer if the file has fewer, or cannot be read.
    fn first_two(&self, data: impl Read + Seek) -> Vec<Value> {
        let mut records = Vec::new();
        let read = self.read(data, &mut |_, record| {
            records.extend(record.ok());
            if records.len() < 2 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        read.map_or(Vec::new(), |()| records)
    }

    fn request(&self, mut records: Vec<Value>, split: bool) -> Merge {
        let mut merge = self.batch.merge.clone();
        for record in records.iter().filter(|_| self.takes_files) {
            merge.images.extend((self.batch.images)(record));
        }
        // The error for one record on its own then needs no index. One of a sheet's records does.
        let data = match &mut records[..] {
            [only] if only.is_object() && records_in(only) == 1 && !split => only.take(),
            _ => records.into(),
        };
        Merge {
            data,
            split,
            inline: false,
            keep: Some(false),
            options: self.records.options(),
            ..merge
        }
    }

    /// Reports one record, or all those of a sheet of labels.
    fn fail(
        &self,
        positions: &[Position],
        mut error: protocol::Error,
        summary: &mut Summary,
    ) -> io::Result<()> {
        summary.failed += positions.len() as u64;
        if positions.len() > 1 {
            error = error.at("its sheet");
        }
        positions.iter().try_for_each(|&position| {
            let error = error.clone();
            (self.sink)(Event::Failed { position, error })
        })
    }
}

impl Summary {
    fn add(&mut self, other: Self) {
        self.merged += other.merged;
        self.failed += other.failed;
        self.warn(other.warnings);
    }

    fn warn(&mut self, mut warnings: Vec<String>) {
        warnings.retain(|it| !self.warnings.contains(it));
        self.warnings.extend(warnings);
    }
}

fn no_file() -> io::Error {
    io::Error::other("the service sent no file")
}

/// Roughly how many bytes a value takes.
fn memory(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(memory).sum(),
            Value::Object(fields) => fields.iter().map(|it| it.0.len() + memory(it.1)).sum(),
            _ => 0,
        }
}
