//! One place in the pool, and the life of the workers that fill it.

use std::time::{Duration, Instant};

use super::{Action, JobId, Ticket};
use crate::config::Pool;
use crate::protocol::WorkerState;
use crate::protocol::ids::WorkerIndex;

/// A worker that has lived this long was not failing when it died.
const PROVEN_AFTER: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The worker exited when asked to.
    Retired,
    Died,
    StartupTimeout,
    CommandTimeout,
    /// The worker was asked to give up its job, and had to be killed.
    StopIgnored,
    /// The worker was asked to exit, and had to be killed.
    GraceExpired,
}

pub struct Running {
    pub ticket: Ticket,
    pub retried: bool,
    pub since: Instant,
    pub overdue: bool,
    /// When it was asked to stop, unless it is a mutation: no client's wish kills one of those.
    pub abandoned: Option<Instant>,
}

impl Running {
    /// When its worker is killed, and for what.
    fn limit(&self, pool: &Pool) -> (Instant, Ending) {
        let timeout = self.since + pool.command_timeout;
        match self.abandoned.map(|since| since + pool.stop_grace) {
            Some(grace) if grace < timeout => (grace, Ending::StopIgnored),
            _ => (timeout, Ending::CommandTimeout),
        }
    }
}

#[derive(Clone, Copy)]
enum Phase {
    Stopped,
    Starting { since: Instant },
    Up { since: Instant, used: Instant },
    Retiring { since: Instant },
    Killed(Ending),
    Paused { until: Instant },
}

pub struct Slot {
    pub index: WorkerIndex,
    pub interactive: bool,
    /// The pool has shrunk below it: it finishes its job and takes no other.
    pub surplus: bool,
    pub restarts: u64,
    phase: Phase,
    running: Option<Running>,
    /// How many of its workers have failed in a row.
    failures: u32,
}

impl Slot {
    pub fn new(index: WorkerIndex) -> Self {
        Self {
            index,
            interactive: false,
            surplus: false,
            restarts: 0,
            phase: Phase::Stopped,
            running: None,
            failures: 0,
        }
    }

    pub fn state(&self, pool: &Pool) -> WorkerState {
        match self.phase {
            Phase::Stopped => WorkerState::Stopped,
            Phase::Starting { .. } => WorkerState::Starting,
            Phase::Up { .. } if self.running.is_some() => WorkerState::Busy,
            Phase::Up { .. } => WorkerState::Idle,
            Phase::Retiring { .. } | Phase::Killed(_) => WorkerState::Stopping,
            Phase::Paused { .. } if self.is_failing(pool) => WorkerState::Resting,
            Phase::Paused { .. } => WorkerState::Backoff,
        }
    }

    /// Whether the restart limit has been reached, and no worker has come up since.
    pub fn is_failing(&self, pool: &Pool) -> bool {
        self.failures >= pool.restart_limit.get() && !matches!(self.phase, Phase::Up { .. })
    }

    pub fn suits(&self, ticket: &Ticket) -> bool {
        !self.surplus && (ticket.short || !self.interactive)
    }

    pub fn running(&self) -> Option<&Running> {
        self.running.as_ref()
    }

    pub fn start(&mut self, now: Instant, actions: &mut Vec<Action>) {
        self.phase = Phase::Starting { since: now };
        actions.push(Action::Start(self.index));
    }

    pub fn ready(&mut self, now: Instant) {
        if let Phase::Starting { .. } = self.phase {
            self.phase = Phase::Up {
                since: now,
                used: now,
            };
        }
    }

    pub fn leaving(&mut self, now: Instant) {
        if let Phase::Up { .. } = self.phase {
            self.phase = Phase::Retiring { since: now };
        }
    }

    pub fn run(&mut self, running: Running) {
        self.running = Some(running);
    }

    pub fn stop(&mut self, now: Instant, actions: &mut Vec<Action>) {
        if let Some(running) = self.running.as_mut().filter(|it| it.abandoned.is_none()) {
            running.abandoned = (!running.ticket.mutation).then_some(now);
            actions.push(Action::Stop(self.index));
        }
    }

    pub fn finished(&mut self, now: Instant) -> Running {
        self.failures = 0;
        if let Phase::Up { used, .. } = &mut self.phase {
            *used = now;
        }
        self.running.take().expect("only a busy worker finishes")
    }

    /// A death in mid-job is held against the request, not the slot. Otherwise a few bad documents
    /// could put the whole pool to rest.
    pub fn gone(
        &mut self,
        pool: &Pool,
        took: Option<JobId>,
        now: Instant,
    ) -> (Ending, Option<Running>) {
        let running = self.running.take();
        let in_mid_job = running.as_ref().is_some_and(|r| took == Some(r.ticket.job));
        let ending = match self.phase {
            Phase::Retiring { .. } if !in_mid_job => Ending::Retired,
            Phase::Killed(ending) => ending,
            Phase::Up { since, .. } if now - since >= PROVEN_AFTER => {
                self.failures = 0;
                Ending::Died
            }
            _ => Ending::Died,
        };
        self.phase = match ending {
            Ending::Retired | Ending::GraceExpired => {
                self.failures = 0;
                Phase::Stopped
            }
            _ if in_mid_job => Phase::Paused { until: now },
            _ => {
                self.failures = self.failures.saturating_add(1);
                Phase::Paused {
                    until: now + self.pause(pool),
                }
            }
        };
        (ending, running)
    }

    fn pause(&self, pool: &Pool) -> Duration {
        let limit = pool.restart_limit.get();
        let doublings = match self.failures {
            failures if failures >= limit => limit,
            1 => return Duration::ZERO,
            failures => failures - 2,
        };
        let pause = (pool.restart_backoff).saturating_mul(2u32.saturating_pow(doublings));
        pause.min(LONGEST_PAUSE.max(pool.restart_backoff))
    }

    /// When `supervise` next has something to do.
    pub fn due(&self, pool: &Pool) -> Option<Instant> {
        self.phase_ends(pool)
            .into_iter()
            .chain(self.deadline())
            .min()
    }

    /// Acts on whatever has run out of time.
    pub fn supervise(
        &mut self,
        pool: &Pool,
        stopping: bool,
        now: Instant,
        actions: &mut Vec<Action>,
    ) {
        if self.deadline().is_some_and(|deadline| deadline <= now)
            && let Some(running) = &mut self.running
        {
            running.overdue = true;
            actions.push(Action::Overdue(running.ticket.job));
            self.stop(now, actions);
        }
        let stopping = stopping || (self.surplus && self.running.is_none());
        let ended = self.phase_ends(pool).is_some_and(|end| end <= now);
        let mut kill = |ending| {
            actions.push(Action::Kill(self.index));
            Phase::Killed(ending)
        };
        self.phase = match self.phase {
            Phase::Starting { .. } if ended => kill(Ending::StartupTimeout),
            Phase::Up { .. } if ended && let Some(running) = &self.running => {
                kill(running.limit(pool).1)
            }
            Phase::Retiring { .. } if ended => kill(Ending::GraceExpired),
            Phase::Starting { .. } | Phase::Up { .. } if ended || stopping => {
                actions.push(Action::Retire(self.index));
                Phase::Retiring { since: now }
            }
            Phase::Paused { .. } if stopping => Phase::Stopped,
            Phase::Paused { .. } if ended => {
                self.restarts += 1;
                return self.start(now, actions);
            }
            phase => phase,
        };
    }

    fn phase_ends(&self, pool: &Pool) -> Option<Instant> {
        match (self.phase, &self.running) {
            (Phase::Stopped | Phase::Killed(_), _) => None,
            (Phase::Starting { since }, _) => Some(since + pool.startup_timeout),
            (Phase::Up { .. }, Some(running)) => Some(running.limit(pool).0),
            (Phase::Up { used, .. }, None) => Some(used + pool.worker_idle),
            (Phase::Retiring { since }, _) => Some(since + pool.shutdown_grace),
            (Phase::Paused { until }, _) => Some(until),
        }
    }

    fn deadline(&self) -> Option<Instant> {
        let running = self.running.as_ref().filter(|running| !running.overdue)?;
        let limit = running.ticket.run_limit.map(|limit| running.since + limit);
        limit.into_iter().chain(running.ticket.deadline).min()
    }
}
