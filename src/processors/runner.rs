//! A runner: the thread that calls one instance of a processor in a loop.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::{Factory, Notifier, Obstacle, Outcome, Processor, lock};
use crate::config::{self, Priority};
use crate::protocol::{ProcessorState, ProcessorStatus};
use crate::system::fault;

const FIRST_SLEEP: Duration = Duration::from_millis(20);
/// This pause keeps a processor that panics at once from doing so in a tight loop.
const PAUSE_AFTER_RESET: Duration = Duration::from_secs(1);

/// What the runners of one named processor share.
pub struct Group {
    pub name: String,
    pub instances: usize,
    priority: Priority,
    idle_sleep: Duration,
    factory: Factory,
    /// This is notified when there may be work.
    notifier: Arc<Notifier>,
    /// This is notified when there is something new to report, or a runner has ended.
    changes: Arc<Notifier>,
    stopping: AtomicBool,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    /// This and `problems` have an entry for each instance.
    working: Vec<bool>,
    problems: Vec<Option<String>>,
    last_progress: Option<SystemTime>,
    done: u64,
    failed: u64,
    resets: u64,
    /// The leases of runners that were replaced, and whose threads have not ended.
    stuck: Vec<Lease>,
}

impl Group {
    pub fn new(
        settings: &config::Processor,
        factory: Factory,
        notifier: Arc<Notifier>,
        changes: &Arc<Notifier>,
    ) -> Arc<Self> {
        let instances = settings.instances.get();
        Arc::new(Self {
            name: settings.name.clone(),
            instances,
            priority: settings.priority,
            idle_sleep: settings.idle_sleep,
            factory,
            notifier,
            changes: Arc::clone(changes),
            stopping: AtomicBool::new(false),
            tally: Mutex::new(Tally {
                working: vec![false; instances],
                problems: vec![None; instances],
                ..Tally::default()
            }),
        })
    }

    /// Each runner ends after the unit that it is in.
    pub fn stop(&self) {
        self.stopping.store(true, SeqCst);
        self.notifier.notify();
    }

    pub fn status(&self) -> ProcessorStatus {
        let mut tally = lock(&self.tally);
        tally.stuck.retain(|lease| !lease.0.ended.load(SeqCst));
        let problem = tally.problems.iter().flatten().next().cloned();
        ProcessorStatus {
            name: self.name.clone(),
            instances: self.instances,
            state: match (&problem, tally.working.contains(&true)) {
                (Some(_), _) => ProcessorState::Blocked,
                (None, true) => ProcessorState::Working,
                (None, false) => ProcessorState::Idle,
            },
            last_progress: tally.last_progress,
            done: tally.done,
            failed: tally.failed,
            resets: tally.resets,
            stuck: tally.stuck.len(),
            problem,
        }
    }
}

/// A runner's right to publish, and the way it shows progress. A reset revokes it for good.
#[derive(Clone)]
pub struct Lease(Arc<Tenure>);

struct Tenure {
    group: Arc<Group>,
    instance: usize,
    revoked: AtomicBool,
    ended: AtomicBool,
    /// The time of the last progress, or none while the runner waits for the router.
    progress: Mutex<Option<Instant>>,
}

impl Lease {
    pub fn is_revoked(&self) -> bool {
        self.0.revoked.load(SeqCst)
    }

    pub fn check(&self) -> Result<(), Obstacle> {
        if self.is_revoked() {
            Err(Obstacle("this runner has been replaced".into()))
        } else {
            Ok(())
        }
    }

    /// Says that a unit has been found.
    pub fn begin(&self) {
        self.note(|tally| tally.working[self.0.instance] = true);
        self.0.group.changes.notify();
    }

    /// Starts the budget afresh, after a step of a long unit.
    pub fn progress(&self) {
        self.restart_clock();
        self.note(|tally| tally.last_progress = Some(SystemTime::now()));
    }

    /// Stops the clock for a wait that something else bounds.
    pub fn off_the_clock<T>(&self, wait: impl FnOnce() -> T) -> T {
        *lock(&self.0.progress) = None;
        let output = wait();
        self.restart_clock();
        output
    }

    /// Runs the clock for one step within such a wait.
    pub fn on_the_clock<T>(&self, step: impl FnOnce() -> T) -> T {
        self.progress();
        let output = step();
        *lock(&self.0.progress) = None;
        output
    }

    /// The thread is alive, whether or not the work has moved.
    fn restart_clock(&self) {
        *lock(&self.0.progress) = Some(Instant::now());
    }

    /// A test can hold, kill or panic a runner here.
    pub fn fault_point(&self, point: &str) {
        fault::point(point, &self.0.group.name);
    }

    fn note(&self, change: impl FnOnce(&mut Tally)) {
        let mut tally = lock(&self.0.group.tally);
        if !self.is_revoked() {
            change(&mut tally);
        }
    }

    /// Counts a call's outcome, and logs an obstacle only when it comes or goes.
    fn record(&self, outcome: &Result<Outcome, Obstacle>) {
        let Tenure {
            group, instance, ..
        } = &*self.0;
        let problem = outcome.as_ref().err().map(ToString::to_string);
        let (mut changed, mut news) = (false, false);
        self.note(|tally| {
            tally.done += u64::from(matches!(outcome, Ok(Outcome::Done)));
            tally.failed += u64::from(matches!(outcome, Ok(Outcome::Failed)));
            news = tally.problems[*instance] != problem;
            tally.problems[*instance].clone_from(&problem);
            changed = std::mem::take(&mut tally.working[*instance]) || news;
        });
        let processor = &group.name;
        match problem.filter(|_| news) {
            Some(problem) => tracing::warn!(processor, "{processor} is blocked: {problem}"),
            None if news => tracing::info!(processor, "{processor} is no longer blocked"),
            None => {}
        }
        match outcome {
            Ok(_) => self.progress(),
            Err(_) => self.restart_clock(),
        }
        if changed {
            group.changes.notify();
        }
    }
}

pub struct Runner {
    lease: Lease,
    /// The sum of the processor's budget and its longest sleep.
    pub allowance: Duration,
}

/// Tells the monitor that a thread has ended, whether it returned, panicked or never started.
struct Ending(Lease);

impl Drop for Ending {
    fn drop(&mut self) {
        let tenure = &self.0.0;
        tenure.ended.store(true, SeqCst);
        tenure.group.changes.notify();
    }
}

impl Runner {
    pub fn start(group: &Arc<Group>, instance: usize) -> Self {
        Self::start_after(Duration::ZERO, group, instance)
    }

    fn start_after(pause: Duration, group: &Arc<Group>, instance: usize) -> Self {
        let lease = Lease(Arc::new(Tenure {
            group: Arc::clone(group),
            instance,
            revoked: AtomicBool::new(false),
            ended: AtomicBool::new(false),
            progress: Mutex::new(Some(Instant::now())),
        }));
        let processor = (group.factory)();
        let runner = Self {
            allowance: processor.budget() + group.idle_sleep,
            lease: lease.clone(),
        };
        let ending = Ending(lease);
        let spawned = thread::Builder::new().name(runner.name()).spawn(move || {
            thread::sleep(pause);
            run(processor, &ending.0);
            drop(ending);
        });
        if let Err(error) = spawned {
            tracing::error!("{} got no thread: {error}", runner.name());
            thread::sleep(PAUSE_AFTER_RESET);
        }
        runner
    }

    pub fn processor(&self) -> &str {
        &self.lease.0.group.name
    }

    pub fn name(&self) -> String {
        format!("{}/{}", self.processor(), self.lease.0.instance + 1)
    }

    pub fn has_ended(&self) -> bool {
        self.lease.0.ended.load(SeqCst)
    }

    /// How much longer it may go without progress.
    pub fn time_left(&self) -> Duration {
        let silence = lock(&self.lease.0.progress).map(|since| since.elapsed());
        self.allowance.saturating_sub(silence.unwrap_or_default())
    }

    /// A thread cannot be killed, so this one is disowned and another takes its place.
    pub fn reset(&mut self) {
        let old = self.lease.clone();
        let Tenure {
            group, instance, ..
        } = &*old.0;
        old.note(|tally| {
            old.0.revoked.store(true, SeqCst);
            tally.resets += 1;
            tally.working[*instance] = false;
            tally.stuck.push(old.clone());
        });
        *self = Self::start_after(PAUSE_AFTER_RESET.min(group.idle_sleep), group, *instance);
        group.changes.notify();
    }
}

fn run(mut processor: Box<dyn Processor>, lease: &Lease) {
    let group = &lease.0.group;
    // On Linux, niceness belongs to the thread.
    if let Err(error) = rustix::process::nice(group.priority.niceness()) {
        tracing::warn!("{} keeps its niceness: {error}", group.name);
    }
    let mut sleep = FIRST_SLEEP;
    loop {
        let seen = group.notifier.generation();
        if lease.is_revoked() || group.stopping.load(SeqCst) {
            return;
        }
        let outcome = processor.work(lease);
        lease.record(&outcome);
        let wait = match outcome {
            Ok(Outcome::Done | Outcome::Failed) => {
                sleep = FIRST_SLEEP;
                continue;
            }
            Ok(Outcome::NotYet(wait)) => wait,
            Ok(Outcome::NoWork) | Err(_) => sleep,
        };
        sleep = if group.notifier.wait(seen, wait.min(group.idle_sleep)) && outcome.is_ok() {
            FIRST_SLEEP
        } else {
            group.idle_sleep.min(sleep * 2)
        };
    }
}
