//! One run of a script with some faults in it, and what must hold after a power cut in that run.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;
use std::time::Duration;

use fastrand::Rng;

use super::image::{Cut, Image, Print};
use super::machine::{Ask, Machine, checkpoint};
use crate::protocol::{Answer, Code, Error};
use crate::store;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Claim,
    Send(Ask),
    /// A checkpoint, perhaps with a mutation that commits while the snapshot is being made.
    Checkpoint(Option<Ask>),
    PadLog,
    /// The session has been idle.
    Shrink,
    /// The retention runs out.
    Expire,
}

/// What comes between a failed attempt and the client's next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aftermath {
    Nothing,
    /// The router asks the log about a dead worker's mutation.
    Reconciliation,
    Checkpoint,
}

/// What the client has been told.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Told {
    acknowledged: Vec<(Ask, String)>,
    /// The mutation that has been sent and not acknowledged.
    pending: Option<Ask>,
    /// Whether the pending mutation may have happened.
    in_doubt: bool,
    expiring: bool,
}

/// Judges images, each once.
pub struct Judge {
    /// How many outcomes of one cut are tried.
    pub breadth: usize,
    pub random: Rng,
    pub cuts: usize,
    pub passed: HashSet<(Print, Told)>,
}

pub struct Trial<'a> {
    pub machine: Machine,
    pub told: Told,
    pub aftermath: Aftermath,
    /// The judge of the cuts. There is none while a script's start is being made.
    pub judge: Option<&'a mut Judge>,
}

pub type Verdict = Result<(), String>;

impl Trial<'_> {
    /// Tries a step until it succeeds, as a client or the service itself would.
    pub fn perform(&mut self, step: Step) -> Verdict {
        self.persist(step, self.aftermath)
    }

    fn persist(&mut self, mut step: Step, aftermath: Aftermath) -> Verdict {
        for _ in 0..4 {
            if self.attempt(&mut step, aftermath)? {
                return Ok(());
            }
            if aftermath == Aftermath::Checkpoint && matches!(step, Step::Send(_)) {
                self.attempt(&mut Step::Checkpoint(None), Aftermath::Nothing)?;
            }
        }
        Err(format!("{step:?} never succeeds again"))
    }

    fn attempt(&mut self, step: &mut Step, aftermath: Aftermath) -> Result<bool, String> {
        let outcome = match step {
            Step::Send(ask) => return self.send(*ask, aftermath),
            Step::Claim => self.machine.claim(),
            Step::PadLog => self.machine.pad_log(),
            Step::Shrink => (self.machine.store).shrink(self.machine.key(), Duration::ZERO),
            Step::Expire => {
                self.told.expiring = true;
                (self.machine.store).expire(self.machine.key(), Some(Duration::ZERO))
            }
            Step::Checkpoint(meanwhile) => {
                let (store, mut verdict) = (self.machine.store.clone(), Ok(()));
                let outcome = checkpoint(&store, self.machine.key(), || {
                    if let Some(ask) = meanwhile.take() {
                        verdict = self.persist(Step::Send(ask), Aftermath::Reconciliation);
                    }
                });
                verdict?;
                outcome
            }
        };
        let died = self.machine.revive();
        self.judge_cuts()?;
        match outcome {
            Ok(()) => Ok(!died),
            Err(store::Error::Damaged(damage)) => Err(damage),
            Err(_) => Ok(false),
        }
    }

    fn send(&mut self, ask: Ask, aftermath: Aftermath) -> Result<bool, String> {
        let was_in_doubt = self.told.in_doubt;
        (self.told.pending, self.told.in_doubt) = (Some(ask), true);
        let mut outcome = self.machine.send(ask).map(Some);
        let mut died = self.machine.revive();
        if died && aftermath == Aftermath::Reconciliation {
            outcome = self.machine.reconcile(ask);
            died = self.machine.revive();
        }
        self.judge_cuts()?;
        match outcome {
            _ if died => {}
            Ok(Some(answer)) => {
                self.told.acknowledged.push((ask, text_of(&answer)));
                (self.told.pending, self.told.in_doubt) = (None, false);
            }
            Ok(None) => self.told.in_doubt = false,
            Err(error) if error.code == Code::StorageFailed => self.told.in_doubt = was_in_doubt,
            Err(error) if error.code == Code::OutcomeUnknown => {}
            Err(error) => return Err(error.to_string()),
        }
        self.judge_cuts()?;
        Ok(self.told.pending.is_none())
    }

    /// Judges a power cut before each call since the last judgement, and one now.
    fn judge_cuts(&mut self) -> Verdict {
        let Some(judge) = &mut self.judge else {
            return Ok(());
        };
        let mut disk = self.machine.disk.state();
        let (mut cuts, now) = (std::mem::take(&mut disk.cuts), disk.cut());
        drop(disk);
        cuts.push(now);
        cuts.iter().try_for_each(|cut| judge.judge(cut, &self.told))
    }
}

impl Judge {
    fn judge(&mut self, cut: &Cut, told: &Told) -> Verdict {
        self.cuts += 1;
        for image in cut.images(self.breadth, &mut self.random) {
            let case = (image.print(), told.clone());
            if !self.passed.contains(&case) {
                recovers(&image, told).map_err(|Broken(why)| why)?;
                self.passed.insert(case);
            }
        }
        Ok(())
    }
}

struct Broken(String);

impl<E: Into<Error>> From<E> for Broken {
    fn from(error: E) -> Self {
        Self(error.into().code.to_string())
    }
}

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Broken> {
    holds.then_some(()).ok_or_else(|| Broken(otherwise()))
}

/// The power is back, and the client sends everything again.
fn recovers(image: &Image, told: &Told) -> Result<(), Broken> {
    let mut machine = Machine::boot(image);
    machine.claim()?;
    machine.stop_watching();
    let acknowledged = || told.acknowledged.iter().map(|(ask, _)| *ask);
    let before = marks_after(acknowledged());
    let after = marks_after(acknowledged().chain(told.pending));
    let found = machine.marks()?;
    if told.expiring && found.is_none() {
        return Ok(());
    }
    ensure(found == before || (told.in_doubt && found == after), || {
        format!("the document is {found:?}, not {before:?}")
    })?;

    machine
        .store
        .expire(machine.key(), None)
        .or_else(|error| match error {
            store::Error::NotFound => Ok(()),
            error => Err(error),
        })?;
    let files = machine.files();
    let names: Vec<_> = files.iter().map(|(name, _)| name.as_str()).collect();
    let is_tidy = match found {
        Some(_) => (names.iter().filter(|name| **name != "commits.index")).eq(&[
            "commits",
            "document.docx",
            "state.json",
        ]),
        None if files.is_empty() => true,
        None => {
            names == ["commits", "state.json"]
                && memchr::memmem::find(&files[0].1, b"<w:t").is_none()
        }
    };
    ensure(is_tidy, || format!("a sweep leaves too much in {names:?}"))?;

    for (ask, answer) in &told.acknowledged {
        let again = text_of(&machine.send(*ask)?);
        ensure(again == *answer, || format!("{ask:?} gets another reply"))?;
    }
    told.pending.map(|ask| machine.send(ask)).transpose()?;
    let found = machine.marks()?;
    ensure(found == after, || {
        format!("after resending, the document is {found:?}, not {after:?}")
    })?;
    if let Some(expected) = after.and_then(|marks| REWORKED.get(&marks)) {
        let found = machine.description()?;
        ensure(found == *expected, || {
            format!("the document is {found}, not {expected}")
        })?;
    }
    Ok(())
}

/// The description of the document after each rework, by its marks. It comes from a worker that
/// stays hot.
static REWORKED: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let mut machine = Machine::boot(&Image::default());
    machine.claim().unwrap();
    machine.send(Ask::Open).unwrap();
    let rework = |mark| {
        machine.send(Ask::Rework(mark)).unwrap();
        (
            machine.marks().unwrap().unwrap(),
            machine.description().unwrap(),
        )
    };
    ['R', 'S', 'T'].map(rework).into()
});

/// The model: a document's marks after some mutations.
fn marks_after(asks: impl Iterator<Item = Ask>) -> Option<String> {
    let mut revisions: Vec<String> = Vec::new();
    for ask in asks {
        revisions.push(match ask {
            Ask::Create | Ask::Open => String::new(),
            Ask::Append(mark) | Ask::Rework(mark) => format!("{}{mark}", revisions.last()?),
            Ask::Revert(revision) => revisions[revision as usize - 1].clone(),
            Ask::Close => return None,
        });
    }
    revisions.pop()
}

fn text_of(answer: &Answer) -> String {
    serde_json::to_string(answer).unwrap()
}
