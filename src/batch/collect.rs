//! What is left of a batch's events when it ends: the combined file and the first failures.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::data::Position;
use super::{Batch, Error, Event, Sink, Summary};
use crate::protocol;

#[derive(Default)]
pub struct Collected {
    pub summary: Summary,
    /// The file of [`Output::Combined`](super::Output::Combined).
    pub combined: Option<File>,
    /// The failures that come first in the data.
    pub failures: BTreeMap<Position, protocol::Error>,
}

/// An error by which a sink fails the record whose file it was given, and no other record.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Rejected(pub protocol::Error);

impl Batch<'_> {
    /// Runs the batch and keeps up to `max_failures`. `sink` gets all but the combined file.
    pub(crate) fn collect(
        &self,
        data: impl Read + Seek,
        max_failures: usize,
        sink: &Sink,
    ) -> Result<Collected, Error> {
        let (collected, rejected) = (Mutex::new(Collected::default()), AtomicU64::new(0));
        let lock = || collected.lock().expect("no holder panics");
        let note = |position, error| {
            let failures = &mut lock().failures;
            failures.insert(position, error);
            if failures.len() > max_failures {
                failures.pop_last();
            }
        };
        let mut summary = self.run(data, &|event| match event {
            Event::Combined(file) => {
                lock().combined = Some(file);
                Ok(())
            }
            Event::Failed {
                position,
                ref error,
            } => {
                note(position, error.clone());
                sink(event)
            }
            Event::File { position, .. } => sink(event).or_else(|error| {
                let Rejected(error) = error.downcast()?;
                rejected.fetch_add(1, Ordering::Relaxed);
                note(position, error);
                Ok(())
            }),
            Event::Read { .. } | Event::Merged { .. } => sink(event),
        })?;
        let rejected = rejected.into_inner();
        summary.merged -= rejected;
        summary.failed += rejected;
        Ok(Collected {
            summary,
            ..collected.into_inner().expect("no holder panics")
        })
    }
}

impl Collected {
    /// A line for each failure, with its place in the data.
    pub fn failure_lines(&self) -> Vec<String> {
        (self.failures.iter())
            .map(|(position, error)| format!("{position}: {:.500}", error.message))
            .collect()
    }
}
