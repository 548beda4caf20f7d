//! What the instances on one folder share: which input is next, and who holds which claim.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::fs::FileType;

use super::arrivals::{Next, Stamp};
use super::claim::{Claim, Label, Places};
use super::dir::Dir;
use super::names;
use super::receipts::Reviews;
use super::watcher::{Listener, Watcher};
use crate::processors::{Lease, Obstacle, lock};

const LOCK: &str = ".lock";

pub struct Intake {
    pub folder: PathBuf,
    pub output: PathBuf,
    pub watcher: Arc<Watcher>,
    pub listener: Arc<Listener>,
    /// While this lock is held, any claim that is not in `holders` has been abandoned.
    pub folder_lock: Mutex<Option<File>>,
    pub reviews: Reviews,
    /// Each holder is listed under its claim's id.
    pub holders: Mutex<HashMap<String, Lease>>,
}

pub enum Found<'a> {
    Claim(Claim<'a>, Hold<'a>),
    /// The time is that after which a file will have rested enough, if any is resting.
    Nothing(Option<Duration>),
}

/// Keeps other instances from a claim, until it is dropped or its lease is revoked.
pub struct Hold<'a> {
    intake: &'a Intake,
    id: String,
    lease: &'a Lease,
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let mut holders = lock(&self.intake.holders);
        // Otherwise the entry may be a successor's.
        if !self.lease.is_revoked() {
            holders.remove(&self.id);
        }
    }
}

impl Intake {
    /// The folders are opened for each unit, so that one that is made anew or mounted later is
    /// found.
    pub fn open(&self) -> io::Result<Places> {
        let folder = Dir::open(&self.folder)?;
        self.watcher.watch(&folder.handle(), &self.listener);
        let (output, working) = (folder.reach(&self.output)?, folder.make(names::WORKING)?);
        self.keep_lock(&working)?;
        Ok(Places {
            folder,
            working,
            output,
        })
    }

    fn keep_lock(&self, working: &Dir) -> io::Result<()> {
        let mut held = lock(&self.folder_lock);
        let ours = held.as_ref().and_then(|file| file.metadata().ok());
        let there = working.stat(LOCK)?;
        if ours
            .zip(there)
            .is_none_or(|(ours, there)| ours.ino() != there.st_ino)
        {
            *held = None;
            *held = Some(working.try_lock(LOCK)?);
        }
        Ok(())
    }

    /// Takes an abandoned claim, or else the input that has waited longest.
    pub fn next<'a>(&'a self, places: &'a Places, lease: &'a Lease) -> Result<Found<'a>, Obstacle> {
        let claims = places.working.names()?;
        for label in claims.iter().filter_map(|name| Label::parse(name)) {
            if let Some(hold) = self.hold(&label, lease)
                && let Some(claim) = Claim::resume(places, label)?
            {
                return Ok(Found::Claim(claim, hold));
            }
        }
        loop {
            let (name, stamp) = match self.candidate(&places.folder, lease)? {
                Ok(candidate) => candidate,
                Err(wait) => {
                    return match lock(&self.listener.arrivals).obstacle() {
                        Some(cause) => Err(Obstacle(format!("a file cannot be moved: {cause}"))),
                        None => Ok(Found::Nothing(wait)),
                    };
                }
            };
            lease.check()?;
            let is_delivered = lock(&self.listener.arrivals).is_delivered(&name);
            let must_rest = match places.folder.has_writer(&name) {
                Ok(Some(has_writer)) => has_writer,
                Ok(None) | Err(_) => is_delivered,
            };
            if must_rest {
                lock(&self.listener.arrivals).rest_again(&name);
                continue;
            }
            let label = Label::fresh();
            if places.folder.stat(&name)?.map(Stamp::from) == Some(stamp)
                && let Some(hold) = self.hold(&label, lease)
            {
                match Claim::take(places, label, name.clone()) {
                    Ok(Some(claim)) => return Ok(Found::Claim(claim, hold)),
                    Ok(None) => {}
                    Err(error) => {
                        lock(&self.listener.arrivals).could_not_move(name, error.to_string());
                        lease.progress();
                    }
                }
            }
        }
    }

    /// The folder is listed only when the last listing has been worked off.
    fn candidate(
        &self,
        folder: &Dir,
        lease: &Lease,
    ) -> io::Result<Result<(OsString, Stamp), Option<Duration>>> {
        let Listener { arrivals, notifier } = &*self.listener;
        match lock(arrivals).next(Instant::now()) {
            Next::Take(name, stamp) => return Ok(Ok((name, stamp))),
            Next::Wait(wait) => return Ok(Err(wait)),
            Next::Scan => {}
        }
        let mut files = Vec::new();
        let is_input = |name: &OsString| names::is_input(name) && !names::is_reserved(name);
        for name in folder.names()?.into_iter().filter(is_input) {
            let stat = folder.stat(&name)?;
            let file = stat.filter(|it| FileType::from_raw_mode(it.st_mode) != FileType::Directory);
            files.extend(file.map(|stat| (name, stat.into())));
            lease.progress();
        }
        let mut arrivals = lock(arrivals);
        let wait = arrivals.list(files, Instant::now());
        // The other instances may be asleep, and there may be enough for them.
        Ok(arrivals.take().inspect(|_| notifier.notify()).ok_or(wait))
    }

    fn hold<'a>(&'a self, label: &Label, lease: &'a Lease) -> Option<Hold<'a>> {
        let mut holders = lock(&self.holders);
        holders.retain(|_, holder| !holder.is_revoked());
        if lease.is_revoked() || holders.contains_key(&label.id) {
            return None;
        }
        holders.insert(label.id.clone(), lease.clone());
        Some(Hold {
            intake: self,
            id: label.id.clone(),
            lease,
        })
    }
}
