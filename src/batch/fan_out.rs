//! Spreads records over all workers. One thread reads the data; the others each keep a worker busy
//! with as many records at a time as take it a moment.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use serde_json::Value;

use super::data::Position;
use super::{Error, Event, Run, Summary, memory, no_file};
use crate::client::{self, Client};
use crate::protocol::{self, Code, Status};

/// How long a request should hold its worker. Another client's edit may wait so long.
const MOMENT_MS: f64 = 25.0;
const MAX_RECORDS: usize = 128;
/// A request takes no further record once those that it has fill this much memory.
const MAX_MEMORY: usize = 4 << 20;
/// A waiting record takes one more place in the queue for each so many bytes, as a large group does.
const PLACE_BYTES: usize = 64 << 10;

pub struct Item {
    /// Where each of its records is in the data. Those that fail are taken out.
    pub positions: Vec<Position>,
    /// The item's place in the output. In a sorted list, that differs from its place in the data.
    pub number: u64,
    pub name: String,
    record: Value,
}

/// Names a record, given its number.
pub type Name<'a> = dyn FnMut(Position, &Value, u64) -> Result<String, protocol::Error> + 'a;

pub struct FanOut<'a> {
    pub run: &'a Run<'a>,
    /// Whether a request gives a ZIP file, or else one combined file.
    pub split: bool,
    /// How many records a request takes, even if they hold its worker for more than a moment.
    pub least_records: usize,
    /// Takes the file that a request gave, with the records that are in it.
    pub deliver: &'a (dyn Fn(File, &[&Item]) -> io::Result<()> + Sync),
}

impl FanOut<'_> {
    pub fn run(
        &self,
        data: impl Read + Seek,
        client: &mut Client,
        name: &mut Name,
    ) -> Result<Summary, Error> {
        let workers = client.request(Status {}).send()?.result.workers;
        let (run, has_failed) = (self.run, &AtomicBool::new(false));
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(2 * MAX_RECORDS);
            let receiver = Arc::new(Mutex::new(receiver));
            // One more than there are workers, so that none waits while files are saved.
            let threads = (0..=workers.iter().filter(|it| !it.interactive).count()).map(|_| {
                let receiver = Arc::clone(&receiver);
                scope.spawn(move || {
                    self.work(&receiver, has_failed)
                        .inspect_err(|_| has_failed.store(true, Ordering::Relaxed))
                })
            });
            let threads = Vec::from_iter(threads);
            drop(receiver);

            let (mut summary, mut records, mut reported) = (Summary::default(), 0, Ok(()));
            let mut number = 0;
            let read = run.read(data, &mut |positions, record| {
                (number, records) = (number + 1, records + positions.len() as u64);
                let record = record.map_err(|cause| Code::InvalidOperation.error(cause));
                let named =
                    record.and_then(|record| Ok((name(positions[0], &record, number)?, record)));
                let goes_on = match named {
                    Ok((name, record)) => {
                        let item = Item {
                            positions,
                            number,
                            name,
                            record,
                        };
                        give(&sender, item)
                    }
                    Err(error) => {
                        reported = run.fail(&positions, error, &mut summary);
                        reported.is_ok()
                    }
                };
                if goes_on {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
            drop(sender);
            let reported = reported.and_then(|()| (run.sink)(Event::Read { records }));
            for thread in threads {
                summary.add(thread.join().expect("no thread panics")?);
            }
            reported?;
            read.map(|()| summary).map_err(Error::Data)
        })
    }

    fn work(
        &self,
        receiver: &Mutex<mpsc::Receiver<Option<Item>>>,
        has_failed: &AtomicBool,
    ) -> Result<Summary, Error> {
        let (mut client, mut summary, mut count) =
            ((self.run.batch.connect)(), Summary::default(), 1);
        while !has_failed.load(Ordering::Relaxed) {
            let count_now = count.max(self.least_records);
            let mut items = take(&receiver.lock().expect("no holder panics"), count_now);
            if items.is_empty() {
                break;
            }
            let each_ms = self.merge(&mut client, &mut items, &mut summary)? / items.len() as f64;
            count = ((MOMENT_MS / each_ms) as usize).clamp(1, MAX_RECORDS.min(8 * count));
        }
        Ok(summary)
    }

    /// Sends one request, and returns the milliseconds that the worker took.
    fn merge(
        &self,
        client: &mut Client,
        items: &mut [Item],
        summary: &mut Summary,
    ) -> Result<f64, Error> {
        let run = self.run;
        let request = run.request(
            items.iter().map(|it| it.record.clone()).collect(),
            self.split,
        );
        let response = match run.batch.send(client, request) {
            Err(client::Error::Refused(error)) if may_be_a_record(error.code) => {
                // Halving keeps the other records together, but a culprit must not end many workers.
                let is_costly = matches!(
                    error.code,
                    Code::WorkerDied | Code::Quarantined | Code::Timeout
                );
                let size = if is_costly {
                    1
                } else {
                    items.len().div_ceil(2)
                };
                match items {
                    [item] => run.fail(&item.positions, error, summary)?,
                    _ => (items.chunks_mut(size))
                        .try_for_each(|fewer| self.merge(client, fewer, summary).map(drop))?,
                }
                return Ok(f64::INFINITY);
            }
            response => response?,
        };
        // A failure's index counts records, of which a sheet has several.
        let (mut failures, mut index) = (response.result.failures.into_iter().peekable(), 0);
        for item in items.iter_mut() {
            for position in std::mem::take(&mut item.positions) {
                match failures.next_if(|failure| failure.index == index) {
                    Some(failure) => run.fail(&[position], failure.error, summary)?,
                    None => item.positions.push(position),
                }
                index += 1;
            }
        }
        let merged = Vec::from_iter(items.iter().filter(|item| !item.positions.is_empty()));
        (self.deliver)(response.file.ok_or_else(no_file)?, &merged)?;
        let records = merged.iter().map(|item| item.positions.len() as u64).sum();
        summary.merged += records;
        summary.warn(response.result.warnings);
        (run.sink)(Event::Merged { records })?;
        Ok(response.reply.timing.map_or(MOMENT_MS, |it| it.execute_ms))
    }
}

/// Queues an item. Returns false if no thread is left to take it.
fn give(sender: &mpsc::SyncSender<Option<Item>>, item: Item) -> bool {
    let places = (memory(&item.record) / PLACE_BYTES).min(2 * MAX_RECORDS);
    sender.send(Some(item)).is_ok() && (0..places).all(|_| sender.send(None).is_ok())
}

fn take(receiver: &mpsc::Receiver<Option<Item>>, count: usize) -> Vec<Item> {
    let (mut items, mut held) = (Vec::new(), 0);
    while items.len() < count
        && held < MAX_MEMORY
        && let Ok(item) = receiver.recv()
    {
        held += item.as_ref().map_or(0, |item| memory(&item.record));
        items.extend(item);
    }
    items
}

/// Whether one record can have caused a request's failure, which the others must not suffer for.
fn may_be_a_record(code: Code) -> bool {
    use Code::*;
    matches!(
        code,
        InvalidOperation | Unrenderable | TooLarge | WorkerDied | Quarantined | Timeout
    )
}
