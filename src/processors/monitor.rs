//! The monitor: resets a runner that has panicked or shows no progress, and feeds the watchdog.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::Notifier;
use super::runner::{Group, Runner};
use crate::protocol::ProcessorState;
use crate::system::log::id;
use crate::system::notify::{self, Pulse};

/// One hung share can hold every runner once. When this many more threads are stuck, the process
/// ends.
const SPARE_STUCK: usize = 4;

/// Too many threads are stuck, and only the end of the process frees them.
#[derive(Debug, thiserror::Error)]
#[error("{0} threads are stuck, so the processors must be restarted")]
pub struct StuckThreads(usize);

pub struct Monitor {
    groups: Vec<Arc<Group>>,
    changes: Arc<Notifier>,
    stopping: Arc<AtomicBool>,
}

impl Monitor {
    pub fn new(groups: Vec<Arc<Group>>, changes: Arc<Notifier>) -> Self {
        Self {
            groups,
            changes,
            stopping: Arc::default(),
        }
    }

    pub fn subjects(&self) -> (Vec<Arc<Group>>, Arc<Notifier>) {
        (self.groups.clone(), Arc::clone(&self.changes))
    }

    pub fn stopper(&self) -> impl FnOnce() + Send + use<> {
        let (stopping, changes) = (Arc::clone(&self.stopping), Arc::clone(&self.changes));
        move || {
            stopping.store(true, SeqCst);
            changes.notify();
        }
    }

    pub fn run(self, grace: Duration) -> Result<(), StuckThreads> {
        let mut runners: Vec<_> = (self.groups.iter())
            .flat_map(|group| (0..group.instances).map(|instance| Runner::start(group, instance)))
            .collect();
        tracing::info!("ready, with {} processors", self.groups.len());
        notify::ready();
        let mut pulse = Pulse::new(None);
        loop {
            let seen = self.changes.generation();
            if self.stopping.load(SeqCst) {
                self.drain(&runners, grace);
                return Ok(());
            }
            runners.iter_mut().for_each(inspect);
            let stuck = self.groups.iter().map(|group| group.status().stuck).sum();
            if stuck >= runners.len() + SPARE_STUCK {
                tracing::error!("{}", StuckThreads(stuck));
                notify::trigger_watchdog();
                return Err(StuckThreads(stuck));
            }
            pulse.beat(|| self.summary());
            let beat = (pulse.due()).map(|due| due.saturating_duration_since(Instant::now()));
            let next = runners.iter().map(Runner::time_left).chain(beat).min();
            self.changes.wait(seen, next.unwrap_or(grace));
        }
    }

    /// A unit that outlasts `grace` is taken up again at the next start, as after a crash.
    fn drain(&self, runners: &[Runner], grace: Duration) {
        tracing::info!("draining");
        self.groups.iter().for_each(|group| group.stop());
        let begun = Instant::now();
        while let Some(left) = grace.checked_sub(begun.elapsed()) {
            let seen = self.changes.generation();
            if runners.iter().all(Runner::has_ended) {
                return;
            }
            self.changes.wait(seen, left);
        }
    }

    /// The line that `systemctl status` shows.
    fn summary(&self) -> String {
        let all: Vec<_> = self.groups.iter().map(|group| group.status()).collect();
        let count = |state| all.iter().filter(|it| it.state == state).count();
        format!(
            "{} processors, {} working, {} blocked; {} done, {} failed",
            all.len(),
            count(ProcessorState::Working),
            count(ProcessorState::Blocked),
            all.iter().map(|it| it.done).sum::<u64>(),
            all.iter().map(|it| it.failed).sum::<u64>(),
        )
    }
}

fn inspect(runner: &mut Runner) {
    let cause = if runner.has_ended() {
        "panicked".to_owned()
    } else if runner.time_left().is_zero() {
        let allowance = humantime::format_duration(runner.allowance);
        format!("made no progress for {allowance}")
    } else {
        return;
    };
    tracing::warn!(
        message_id = id::PROCESSOR_RESET,
        processor = runner.processor(),
        "{} {cause}, and is reset",
        runner.name()
    );
    runner.reset();
}
