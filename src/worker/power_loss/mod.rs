//! The real engine and store through failed calls, deaths and power cuts at every storage call.
//! The quick form cuts at every call and samples the faults; `DOCWORKER_PROOF=long` tries them all.

mod disk;
mod image;
mod machine;
mod trial;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use fastrand::Rng;

use disk::{Call, Fault};
use image::Image;
use machine::Ask::{Append, Close, Create, Open, Revert, Rework};
use machine::Machine;
use trial::Step::{Checkpoint, Claim, Expire, PadLog, Send, Shrink};
use trial::{Aftermath, Judge, Step, Told, Trial};

const FAULTS: [Fault; 2] = [Fault::Fail, Fault::Kill];
const AFTERMATHS: [Aftermath; 3] = [
    Aftermath::Nothing,
    Aftermath::Reconciliation,
    Aftermath::Checkpoint,
];

struct Script {
    /// The disk that the script starts from, all of which is durable.
    image: Image,
    told: Told,
    steps: &'static [Step],
    /// The calls of a run with no fault.
    calls: Vec<Call>,
    takes_faults: bool,
}

#[derive(Clone, Debug)]
struct Plan {
    faults: Vec<(usize, Fault)>,
    aftermath: Aftermath,
    /// The power is cut before each of these calls, as well as after each attempt.
    cut_calls: Range<usize>,
    omitted: Option<Call>,
}

const FAULTLESS: Plan = Plan {
    faults: Vec::new(),
    aftermath: Aftermath::Nothing,
    cut_calls: 0..usize::MAX,
    omitted: None,
};

fn scripts() -> [Script; 9] {
    let edited = [Claim, Send(Open), Send(Append('A'))];
    let padded = [
        Claim,
        Send(Open),
        PadLog,
        Checkpoint(None),
        Send(Append('A')),
    ];
    let life = &[
        Send(Open),
        Send(Append('A')),
        Send(Append('B')),
        Checkpoint(None),
        Send(Revert(2)),
        Send(Close),
    ];
    [
        Script::new(&[Claim], life),
        Script::new(&[], &[Claim, Send(Create)]),
        Script::new(&padded, &[Checkpoint(None), Send(Append('B'))]),
        Script::new(&padded, &[Checkpoint(Some(Append('B')))]),
        // The snapshot is behind the log in the first. In the second it may not yet be durable.
        Script::new(&padded, &[Shrink, Send(Append('B'))]),
        Script::new(&padded[..3], &[Checkpoint(None), Shrink]),
        // The worker stays hot, so nobody else syncs the folder between these checkpoints.
        Script::new(
            &padded[..3],
            &[
                Send(Append('A')),
                Checkpoint(None),
                Send(Append('B')),
                Checkpoint(None),
            ],
        )
        .faultless(),
        // Large changes to several parts are replayed on top of each other and of a snapshot.
        Script::new(
            &[Claim, Send(Open)],
            &[
                Send(Rework('R')),
                Send(Rework('S')),
                Checkpoint(None),
                Send(Rework('T')),
            ],
        ),
        // An expiry deletes past the disk double, so only a power cut can stop it.
        Script::new(&edited, &[Expire]).faultless(),
    ]
}

impl Script {
    fn new(start: &[Step], steps: &'static [Step]) -> Self {
        let mut trial = Trial {
            machine: Machine::boot(&Image::default()),
            told: Told::default(),
            aftermath: Aftermath::Nothing,
            judge: None,
        };
        start.iter().try_for_each(|it| trial.perform(*it)).unwrap();
        let mut script = Self {
            image: trial.machine.disk.state().cut().image(0),
            told: trial.told,
            steps,
            calls: Vec::new(),
            takes_faults: true,
        };
        script.calls = script.run(&FAULTLESS, None).unwrap();
        script
    }

    fn faultless(self) -> Self {
        Self {
            takes_faults: false,
            ..self
        }
    }

    /// Runs the script, and returns the calls that it made.
    fn run(&self, plan: &Plan, judge: Option<&mut Judge>) -> Result<Vec<Call>, String> {
        let mut machine = Machine::boot(&self.image);
        if !matches!(self.steps[0], Claim) {
            machine.claim().unwrap();
        }
        let mut disk = machine.disk.state();
        disk.calls.clear();
        disk.faults.clone_from(&plan.faults);
        (disk.cut_calls, disk.omitted) = (plan.cut_calls.clone(), plan.omitted.clone());
        drop(disk);
        let mut trial = Trial {
            machine,
            told: self.told.clone(),
            aftermath: plan.aftermath,
            judge,
        };
        self.steps.iter().try_for_each(|it| trial.perform(*it))?;
        Ok(trial.machine.disk.state().calls.clone())
    }

    /// Every way for call `at` to go wrong, alone or with one of the `reach` calls after it.
    fn plans_at(&self, at: usize, reach: usize) -> Vec<Plan> {
        if !self.takes_faults {
            return Vec::new();
        }
        let seconds = (at + 1..=at + reach).flat_map(|later| FAULTS.map(|it| Some((later, it))));
        let mut plans = Vec::new();
        for second in [None].into_iter().chain(seconds) {
            for first in FAULTS {
                plans.extend(AFTERMATHS.map(|aftermath| Plan {
                    faults: [(at, first)].into_iter().chain(second).collect(),
                    aftermath,
                    cut_calls: 0..0,
                    omitted: None,
                }));
            }
        }
        plans
    }

    /// The sync that commits the first edit. Two before it make and settle the session's log.
    fn first_commit(&self) -> usize {
        let mut syncs = (0..self.calls.len()).filter(|at| self.calls[*at].is_log_sync());
        syncs.nth(2).unwrap()
    }
}

fn judge(breadth: usize) -> Judge {
    Judge {
        breadth,
        random: Rng::with_seed(1),
        cuts: 0,
        passed: HashSet::new(),
    }
}

#[test]
fn every_acknowledged_mutation_is_there_once_whatever_fails() {
    let long = std::env::var("DOCWORKER_PROOF").is_ok_and(|form| form == "long");
    let mut judge = judge(if long { 12 } else { 4 });
    let (mut calls, mut runs) = (0, 0);
    for (number, script) in scripts().iter().enumerate() {
        let mut plans = vec![FAULTLESS];
        for at in 0..script.calls.len() {
            if long {
                // A failed sync of the log has the longest way back, so that is struck again.
                let reach = if script.calls[at].is_log_sync() { 3 } else { 0 };
                let all = script.plans_at(at, reach).into_iter();
                plans.extend(all.map(|plan| Plan {
                    cut_calls: at + 1..at + 5,
                    ..plan
                }));
            } else if judge.random.u8(..if number == 0 { 2 } else { 6 }) == 0 {
                plans.extend(judge.random.choice(script.plans_at(at, 0)));
            }
        }
        if !long && number == 0 {
            plans.extend(script.plans_at(script.first_commit(), 2));
        }
        for plan in &plans {
            if let Err(why) = script.run(plan, Some(&mut judge)) {
                let struck = plan.faults.first().map(|(at, _)| &script.calls[*at]);
                panic!("{why}\nin {:?}\nwith {plan:?}\nat {struck:?}", script.steps);
            }
        }
        calls += script.calls.len();
        runs += plans.len();
    }
    let (cuts, images) = (judge.cuts, judge.passed.len());
    println!("{calls} storage calls, {runs} runs, {cuts} cuts, {images} distinct recoveries");
}

#[test]
fn without_any_one_sync_something_is_lost() {
    let scripts = scripts();
    let life = &scripts[0];
    let mut trials = Vec::from_iter(scripts.iter().map(|script| (script, FAULTLESS)));
    // Some syncs of the log matter only once an edit's own has gone wrong.
    let commit = life.first_commit();
    let faulty = life
        .plans_at(commit, 0)
        .into_iter()
        .map(|plan| (life, plan));
    trials.splice(1..1, faulty);
    let calls = Vec::from_iter(trials.iter().map(|(it, plan)| it.run(plan, None).unwrap()));
    let syncs: BTreeSet<_> = calls
        .iter()
        .flatten()
        .filter(|it| it.what == "sync")
        .collect();

    let mut judge = judge(10);
    let mut needless = Vec::new();
    for sync in &syncs {
        let mut with_it = trials
            .iter()
            .zip(&calls)
            .filter(|(_, calls)| calls.contains(sync));
        let loss = with_it.find_map(|((script, plan), calls)| {
            let first = calls.iter().position(|call| call == *sync);
            let plan = Plan {
                omitted: Some((*sync).clone()),
                cut_calls: first.unwrap()..plan.cut_calls.end,
                ..plan.clone()
            };
            let loss = script.run(&plan, Some(&mut judge)).err()?;
            let control = Plan {
                omitted: None,
                ..plan
            };
            script.run(&control, Some(&mut judge)).unwrap();
            Some(loss)
        });
        match loss {
            Some(loss) => println!("{}, {}: {loss}", sync.from.unwrap(), sync.name),
            None => needless.push(sync),
        }
    }
    println!("{} syncs", syncs.len());
    assert!(needless.is_empty(), "{needless:#?}");
}
