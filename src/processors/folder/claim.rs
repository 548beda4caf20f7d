//! One input on its way from the watched folder to `done/` or `failed/`, exactly once.
//!
//! A claim is a folder in `working/` that holds the input, and whose name is its whole state. Every
//! step is one rename, so a crash leaves the state before it or the one after.
//!
//! 1. The result is written and synced under a hidden name in the output folder.
//! 2. The claim is renamed to carry its verdict. This is the commit point: from here on, a result
//!    that is no longer under its hidden name has been published.
//! 3. The result is renamed into view, and then the input is moved.
//!
//! Taking over a claim renames it too, so its last holder's commit finds nothing to rename.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::arrivals::Stamp;
use super::dir::{Dir, Move};
use super::names::{self, DONE, FAILED, WARNINGS};
use super::receipts::Receipt;
use crate::processors::{Lease, Obstacle};
use crate::protocol::ids::random_name;

/// The folders of one processor.
pub struct Places {
    pub folder: Dir,
    pub working: Dir,
    pub output: Dir,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Open,
    Done,
    Failed,
}

/// A claim's name: `<id>.<holder>.<attempts>.<verdict>`.
#[derive(Clone)]
pub struct Label {
    pub id: String,
    /// This number grows each time the claim changes hands, and keeps its holders' files apart.
    holder: u64,
    /// This counts the attempts that were begun, apart from those that an obstacle cut short.
    pub attempts: u32,
    pub verdict: Verdict,
}

impl Label {
    pub fn fresh() -> Self {
        Self {
            id: random_name(),
            holder: 1,
            attempts: 1,
            verdict: Verdict::Open,
        }
    }

    pub fn parse(name: &OsStr) -> Option<Self> {
        let [id, holder, attempts, verdict] = Vec::from_iter(name.to_str()?.split('.'))[..] else {
            return None;
        };
        let label = Self {
            id: id.to_owned(),
            holder: holder.parse().ok()?,
            attempts: attempts.parse().ok()?,
            verdict: match verdict {
                "open" => Verdict::Open,
                "done" => Verdict::Done,
                "failed" => Verdict::Failed,
                _ => return None,
            },
        };
        (id.len() == 32 && hex::decode(id).is_ok() && *name == *label.to_string()).then_some(label)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.verdict {
            Verdict::Open => "open",
            Verdict::Done => "done",
            Verdict::Failed => "failed",
        };
        write!(f, "{}.{}.{}.{verdict}", self.id, self.holder, self.attempts)
    }
}

pub struct Claim<'a> {
    places: &'a Places,
    pub label: Label,
    pub dir: Dir,
    pub input: OsString,
    /// The input as it was converted, if it may have had a writer that could not be seen.
    pub unproven: Option<Box<Stamp>>,
}

impl<'a> Claim<'a> {
    /// Takes a file from the watched folder, unless another instance was first.
    pub fn take(places: &'a Places, label: Label, input: OsString) -> io::Result<Option<Self>> {
        let dir = places.working.make(label.to_string())?;
        let moved = places.folder.rename(&input, &dir, &input);
        if !matches!(moved, Ok(Move::Made)) {
            places.working.remove_if_empty(label.to_string())?;
            return moved.map(|_| None);
        }
        Ok(Some(Self {
            places,
            label,
            dir,
            input,
            unproven: None,
        }))
    }

    /// Takes over a claim that nobody holds, unless there is nothing left of it to do.
    pub fn resume(places: &'a Places, label: Label) -> io::Result<Option<Self>> {
        let Some(dir) = places.working.enter_if_there(label.to_string())? else {
            return Ok(None);
        };
        let input = dir.names()?.into_iter().find(|name| names::is_input(name));
        let mut claim = Self {
            places,
            label,
            dir,
            input: input.unwrap_or_default(),
            unproven: None,
        };
        if claim.input.is_empty() {
            return claim.clear().map(|()| None);
        }
        // After the commit, each step can be taken only once, whoever takes it.
        let ours = claim.label.verdict != Verdict::Open
            || claim.relabel(|label| {
                label.holder = label.holder.wrapping_add(1);
                label.attempts = label.attempts.saturating_add(1);
            })?;
        Ok(ours.then_some(claim))
    }

    /// Makes the hidden folder in which to write the result, which is one file or one folder.
    pub fn stage(&self) -> io::Result<Dir> {
        let staging = self.places.output.make_unsynced(self.staging())?;
        staging.make_unsynced(self.label.holder.to_string())
    }

    /// `note` is the reason for a failure, or else the warnings.
    pub fn commit(&mut self, verdict: Verdict, note: &str, lease: &Lease) -> Result<(), Obstacle> {
        lease.check()?;
        if !note.is_empty() {
            self.dir.write(self.note(), note.as_bytes())?;
        }
        self.sync_folders()?;
        lease.fault_point("commit");
        if self.relabel(|label| label.verdict = verdict)? {
            Ok(())
        } else {
            Err(Obstacle("a claim was taken from its holder".into()))
        }
    }

    /// Syncs the input's move and the stage. Until the commit, losing either loses only this attempt,
    /// and a journal that is written once for all of them is several times as fast.
    fn sync_folders(&self) -> io::Result<()> {
        if let Some((staging, stage)) = self.entered_stage()? {
            stage.sync()?;
            staging.sync()?;
            self.places.output.sync()?;
        }
        self.dir.sync()?;
        self.places.folder.sync()
    }

    /// Removes what this holder has staged, unless that has been committed.
    pub fn unstage(&self) -> io::Result<()> {
        if let (Verdict::Open, Some(staging)) = (self.label.verdict, self.entered_staging()?) {
            staging.discard(self.label.holder.to_string())?;
            self.places.output.remove_if_empty(self.staging())?;
        }
        Ok(())
    }

    /// Leaves the claim for later, and does not count this attempt against its input.
    pub fn postpone(&mut self) -> io::Result<()> {
        let uncount = |label: &mut Label| label.attempts = label.attempts.saturating_sub(1);
        self.relabel(uncount).map(drop)
    }

    /// Returns the input to the watched folder.
    pub fn give_back(self) -> io::Result<()> {
        move_as(
            &self.dir,
            &self.input,
            &self.places.folder,
            &self.input,
            None,
        )?;
        self.clear()
    }

    /// Does whatever is left to do after the commit.
    pub fn finish(self, lease: &Lease) -> Result<(), Obstacle> {
        self.places.working.sync()?;
        lease.fault_point("publish");
        lease.check()?;
        let result = self.publish()?;
        lease.fault_point("archive");
        lease.check()?;
        let archived = self.archive()?;
        if let Some(&converted) = self.unproven.as_deref() {
            let receipt = Receipt {
                input: self.input.clone(),
                converted,
                has_failed: self.label.verdict == Verdict::Failed,
                archived,
                result,
            };
            receipt.keep(&self.label.id, self.places)?;
        }
        lease.fault_point("clear");
        Ok(self.clear()?)
    }

    /// Returns the result's name and stamp, unless an earlier holder has published it.
    fn publish(&self) -> io::Result<Option<(OsString, Stamp)>> {
        let (output, mut result) = (&self.places.output, None);
        if let Some((_, stage)) = self.entered_stage()? {
            for staged in stage.names()? {
                let ending = Path::new(&staged).extension().unwrap_or_default();
                let ending = format!("{:.8}", ending.to_string_lossy());
                let stamp = stage.stat(&staged)?.map(Stamp::from);
                let name = move_as(&stage, &staged, output, &self.input, Some(&ending))?;
                result = Some(name).zip(stamp);
            }
        }
        output.sync()?;
        output.discard(self.staging()).map(|()| result)
    }

    /// The note goes first, so that no input is ever in `failed/` without its reason. Returns
    /// the input's new name.
    fn archive(&self) -> io::Result<OsString> {
        let folder = &self.places.folder;
        let failed = self.label.verdict == Verdict::Failed;
        let shelf = folder.make(if failed { FAILED } else { DONE })?;
        let notes = match self.dir.read(self.note()) {
            Ok(note) => {
                let notes = folder.make(if failed { FAILED } else { WARNINGS })?;
                Some((io::read_to_string(note)?, notes))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        for name in names::candidates(&self.input, None) {
            if shelf.stat(&name)?.is_some() {
                continue;
            }
            if let Some((note, notes)) = &notes
                && !self.place_note(note, notes, &name)?
            {
                continue;
            }
            if self.dir.rename(&self.input, &shelf, &name)? != Move::NameTaken {
                return shelf.sync().map(|()| name);
            }
        }
        unreachable!("there is no end of names")
    }

    /// Puts `note` in `<name>.txt`, and says whether that file now holds it. It may have been put
    /// there before a crash.
    fn place_note(&self, note: &str, notes: &Dir, name: &OsStr) -> io::Result<bool> {
        let name = Path::new(name).with_added_extension("txt");
        let copy = format!(".{}", random_name());
        self.dir.write(&copy, note.as_bytes())?;
        if self.dir.rename(&copy, notes, &name)? == Move::Made {
            return notes.sync().map(|()| true);
        }
        let head = |file| io::read_to_string(io::Read::take(file, note.len() as u64 + 1));
        Ok((notes.read(&name).and_then(head)).is_ok_and(|there| there == note))
    }

    /// Removes the claim's own files, which are hidden, and the claim if that empties it.
    fn clear(&self) -> io::Result<()> {
        self.places.output.discard(self.staging())?;
        let mut own = (self.dir.names()?.into_iter()).filter(|name| !names::is_input(name));
        own.try_for_each(|name| self.dir.discard(name))?;
        self.places.working.remove_if_empty(self.label.to_string())
    }

    /// Renames the claim, and says whether it was still this holder's.
    fn relabel(&mut self, change: impl FnOnce(&mut Label)) -> io::Result<bool> {
        let (working, mut label) = (&self.places.working, self.label.clone());
        change(&mut label);
        let (old, new) = (self.label.to_string(), label.to_string());
        // Until it is known not to have happened, a commit must be taken to have.
        let before = std::mem::replace(&mut self.label, label);
        let moved = working.rename(old, working, new)? == Move::Made;
        if !moved {
            self.label = before;
        }
        Ok(moved)
    }

    fn entered_staging(&self) -> io::Result<Option<Dir>> {
        self.places.output.enter_if_there(self.staging())
    }

    /// The claim's hidden folder, and within it this holder's.
    fn entered_stage(&self) -> io::Result<Option<(Dir, Dir)>> {
        let Some(staging) = self.entered_staging()? else {
            return Ok(None);
        };
        let stage = staging.enter_if_there(self.label.holder.to_string())?;
        Ok(stage.map(|stage| (staging, stage)))
    }

    fn staging(&self) -> String {
        format!(".docworker-{}", self.label.id)
    }

    fn note(&self) -> String {
        format!(".note-{}", self.label.holder)
    }
}

/// Moves `name` to the first free name that is made from `like`, and returns that.
pub fn move_as(
    from: &Dir,
    name: &OsStr,
    to: &Dir,
    like: &OsStr,
    end: Option<&str>,
) -> io::Result<OsString> {
    for candidate in names::candidates(like, end) {
        if from.rename(name, to, &candidate)? != Move::NameTaken {
            return Ok(candidate);
        }
    }
    unreachable!("there is no end of names")
}
