//! Takes a result back when its input turns out to have been unfinished.
//!
//! A writer on another host, or another user's, cannot always be seen. One that pauses for long
//! enough goes on writing to the file in `done/`. So such an input leaves a receipt in `working/`,
//! and is looked at again for a day.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufReader, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::arrivals::Stamp;
use super::claim::{Places, move_as};
use super::dir::Dir;
use super::names::{self, DONE, FAILED, WARNINGS};
use crate::processors::{Lease, Obstacle, lock};

const RECEIPTS: &str = ".receipts";
const LIFETIME: Duration = Duration::from_hours(24);
const MAX_BYTES: u64 = 16 << 10;
/// However many receipts there are, reviews take no more than one part in this many of the time.
const SHARE: u32 = 50;

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    /// The input's name in the watched folder.
    pub input: OsString,
    pub converted: Stamp,
    pub has_failed: bool,
    /// The input's name in `done/` or `failed/`.
    pub archived: OsString,
    pub result: Option<(OsString, Stamp)>,
}

pub struct Reviews {
    interval: Duration,
    next: Mutex<Instant>,
}

impl Reviews {
    pub fn every(interval: Duration) -> Self {
        let next = Mutex::new(Instant::now());
        Self { interval, next }
    }

    pub fn run_if_due(&self, places: &Places, lease: &Lease) -> Result<(), Obstacle> {
        let start = Instant::now();
        let mut next = lock(&self.next);
        if start < *next {
            return Ok(());
        }
        // The lock is not held during the review, since a share can hang. Two reviews at once do no
        // harm.
        *next = start + self.interval;
        drop(next);
        let outcome = review_all(places, lease);
        *lock(&self.next) = start + self.interval.max(start.elapsed() * SHARE);
        outcome
    }
}

fn review_all(places: &Places, lease: &Lease) -> Result<(), Obstacle> {
    let Some(receipts) = if_there(places.working.enter(RECEIPTS))? else {
        return Ok(());
    };
    for name in receipts.names()? {
        lease.check()?;
        let Ok(file) = receipts.read(&name) else {
            continue;
        };
        let written = file.metadata()?;
        let is_expired = (written.modified()?.elapsed()).is_ok_and(|age| age > LIFETIME);
        // A receipt that cannot be parsed may be one that is being written.
        let receipt = serde_json::from_reader::<_, Receipt>(BufReader::new(file.take(MAX_BYTES)));
        let is_spent = match receipt.ok().filter(Receipt::names_plain_files) {
            Some(receipt) => receipt.review(written.uid(), places)?,
            None => false,
        };
        if is_spent || is_expired {
            receipts.discard(&name)?;
        }
        lease.progress();
    }
    Ok(())
}

impl Receipt {
    pub fn keep(&self, id: &str, places: &Places) -> io::Result<()> {
        let receipts = places.working.make(RECEIPTS)?;
        receipts.write(id, &serde_json::to_vec(self)?[..])?;
        receipts.sync()
    }

    /// Whoever drops files can also plant a receipt.
    fn names_plain_files(&self) -> bool {
        let result = self.result.as_ref().map(|(name, _)| name);
        let mut all = [&self.input, &self.archived].into_iter().chain(result);
        all.all(|name| {
            !name.is_empty()
                && !name.as_bytes().contains(&b'/')
                && !name.as_bytes().starts_with(b".")
        }) && names::is_input(&self.input)
    }

    /// Says whether there is no more to watch. A crash leaves the receipt, so each step is retried.
    fn review(&self, author: u32, places: &Places) -> io::Result<bool> {
        let (shelf, notes) = if self.has_failed {
            (FAILED, FAILED)
        } else {
            (DONE, WARNINGS)
        };
        let Some(shelf) = if_there(places.folder.enter(shelf))? else {
            return Ok(true);
        };
        match shelf.stat(&self.archived)?.map(Stamp::from) {
            Some(now) if now.is_same_file(self.converted) => {
                if now.has_content_of(self.converted) {
                    return Ok(false);
                }
            }
            _ => return Ok(true),
        }
        if let Some((name, published)) = &self.result {
            withdraw(name, *published, author, &places.output)?;
        }
        if let Some(notes) = if_there(places.folder.enter(notes))? {
            notes.discard(Path::new(&self.archived).with_added_extension("txt"))?;
        }
        move_as(&shelf, &self.archived, &places.folder, &self.input, None)?;
        tracing::warn!("an input changed after it was converted, and is converted again");
        places.folder.sync().map(|()| true)
    }
}

/// Removes a result, but only if it is still as it was published and was made by the receipt's
/// author.
fn withdraw(name: &OsStr, published: Stamp, author: u32, output: &Dir) -> io::Result<()> {
    let now = output.stat(name)?.filter(|stat| stat.st_uid == author);
    if (now.map(Stamp::from))
        .is_some_and(|it| it.is_same_file(published) && it.has_content_of(published))
    {
        output.discard(name)?;
        output.sync()?;
    }
    Ok(())
}

/// Whatever else stands in a folder's place is reported when that folder is needed.
fn if_there(folder: io::Result<Dir>) -> io::Result<Option<Dir>> {
    match folder {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        folder => folder.map(Some),
    }
}
