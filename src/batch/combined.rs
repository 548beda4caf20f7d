//! All records in one file.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::sync::Mutex;

use serde_json::Value;

use super::fan_out::{FanOut, Item};
use super::{Batch, Error, Event, Output, Run, Summary, memory, no_file};
use crate::client::{self, Client};
use crate::protocol::{self, Code, Merge, Renderer};
use crate::render::{Joiner, Protection};

/// The most memory that the records of one document may take. A small file can pass it, since each
/// record repeats the header's names.
const MAX_MEMORY: usize = 256 << 20;
/// How many pages go in one piece of a PDF.
const PIECE_PAGES: usize = 1000;

/// The pieces of a PDF that have arrived.
#[derive(Default)]
enum Pieces {
    #[default]
    None,
    /// An only piece stays as it is.
    One(u64, File),
    Several(Box<Joiner>),
}

impl Pieces {
    fn add(&mut self, position: u64, file: File) -> io::Result<()> {
        let mut joiner = match std::mem::take(self) {
            Self::None => {
                *self = Self::One(position, file);
                return Ok(());
            }
            Self::One(first, earlier) => {
                let mut joiner = Box::new(Joiner::new(None)?);
                joiner.add(first, earlier)?;
                joiner
            }
            Self::Several(joiner) => joiner,
        };
        joiner.add(position, file)?;
        *self = Self::Several(joiner);
        Ok(())
    }
}

/// Makes a long PDF in pieces, with all workers.
pub(super) fn in_pieces(
    run: &Run,
    mut data: impl Read + Seek,
    client: &mut Client,
) -> Result<Summary, Error> {
    // The pieces have to be read, so it is the joined file that is encrypted.
    let pieces = match Protection::new(&run.batch.merge.export()).map_err(client::Error::from)? {
        None => Pieces::None,
        protection => Pieces::Several(Box::new(Joiner::new(protection)?)),
    };
    let batch = &Batch {
        merge: Merge {
            open_password: None,
            owner_password: None,
            deny: None,
            ..run.batch.merge.clone()
        },
        source: run.batch.source.clone(),
        output: Output::Combined,
        ..*run.batch
    };
    let run = &Run {
        batch,
        wanted: run.wanted.clone(),
        ..*run
    };
    let least_records = records_in_a_piece(run, &mut data, client).unwrap_or(1);
    let pieces = Mutex::new(pieces);
    let deliver = |file: File, items: &[&Item]| {
        let mut pieces = pieces.lock().expect("no holder panics");
        pieces.add(items[0].number, file)
    };
    let fan_out = FanOut {
        run,
        split: false,
        least_records,
        deliver: &deliver,
    };
    let summary = fan_out.run(data, client, &mut |_, _, _| Ok(String::new()))?;
    match pieces.into_inner().expect("no holder panics") {
        _ if summary.merged == 0 => {}
        Pieces::None => {}
        Pieces::One(_, file) => (run.sink)(Event::Combined(file))?,
        Pieces::Several(joiner) => (run.sink)(Event::Combined(joiner.finish()?))?,
    }
    Ok(summary)
}

/// Tries the first record, to see how many fill a piece. `None` leaves that to the time that they
/// take: where they bring pictures, where LibreOffice draws them, and where the first one fails.
fn records_in_a_piece(run: &Run, data: impl Read + Seek, client: &mut Client) -> Option<usize> {
    let mut records = run.first_two(data);
    // An only record need not be drawn twice.
    records.pop().filter(|_| !records.is_empty())?;
    let request = run.request(records, false);
    if !request.images.is_empty() {
        return None;
    }
    let trial = run.batch.send(client, request).ok()?.result;
    let pages = (trial.page_count).filter(|_| trial.renderer == Some(Renderer::Builtin))?;
    PIECE_PAGES.checked_div(pages)
}

/// Has one worker make the whole document, as every format but PDF needs.
pub(super) fn at_once(
    run: &Run,
    data: impl Read + Seek,
    client: &mut Client,
) -> Result<Summary, Error> {
    let (mut positions, mut records, mut unread) = (Vec::new(), Vec::new(), Vec::new());
    let mut held = 0;
    let read = run.read(data, &mut |own, record| {
        held += record
            .as_ref()
            .map_or_else(|it| size_of::<Value>() + it.len(), memory);
        if held > MAX_MEMORY {
            return ControlFlow::Break(());
        }
        match record {
            Ok(record) => {
                positions.extend(own);
                records.push(record);
            }
            Err(cause) => unread.push((own, Code::InvalidOperation.error(cause))),
        }
        ControlFlow::Continue(())
    });
    read.map_err(Error::Data)?;
    if held > MAX_MEMORY {
        let error = Code::TooLarge.error("too many records for one document");
        let error = error.with_hint("make a PDF, or a file for each record");
        return Err(Error::Client(error.into()));
    }
    let unread_count: usize = unread.iter().map(|(own, _)| own.len()).sum();
    (run.sink)(Event::Read {
        records: (positions.len() + unread_count) as u64,
    })?;
    let mut summary = Summary::default();
    for (own, error) in unread {
        run.fail(&own, error, &mut summary)?;
    }
    if records.is_empty() {
        return Ok(summary);
    }
    let response = match (
        run.batch.send(client, run.request(records, false)),
        &positions[..],
    ) {
        (Err(client::Error::Refused(error)), &[only]) if error.code == Code::InvalidOperation => {
            run.fail(&[only], error, &mut summary)?;
            return Ok(summary);
        }
        // The caller knows the record by its place in the data file, not in the request.
        (Err(client::Error::Refused(error)), _) if error.path.as_deref() == Some("data[0]") => {
            let error = protocol::Error {
                path: None,
                ..error.at(positions[0])
            };
            return Err(Error::Client(error.into()));
        }
        (response, _) => response?,
    };
    summary.merged = (positions.len() - response.result.failures.len()) as u64;
    for failure in response.result.failures {
        run.fail(&[positions[failure.index]], failure.error, &mut summary)?;
    }
    (run.sink)(Event::Merged {
        records: summary.merged,
    })?;
    summary.warn(response.result.warnings);
    (run.sink)(Event::Combined(response.file.ok_or_else(no_file)?))?;
    Ok(summary)
}
