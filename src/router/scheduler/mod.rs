//! Every decision the router makes, with no socket, clock or lock: an event and the time go in,
//! actions come out.
//!
//! Each submitted job ends in exactly one of: a `Finished` event, a `Refuse` action, or a
//! `Reconcile` action. A session runs one job at a time, in the order submitted.

mod affinity;
mod placement;
mod quarantine;
mod queue;
#[cfg(test)]
mod schedules;
mod slot;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::time::Instant;

use crate::config::Pool;
use crate::protocol::ids::{Digest, Owner, SessionId, SessionKey, WorkerIndex};
use crate::protocol::{Health, WorkerState};
use affinity::Affinity;
use quarantine::Quarantine;
use queue::{Queue, Waiting};
pub use slot::Ending;
use slot::{Running, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JobId(pub u64);

/// Who sent a job. Turns are shared out among users, then processes, then connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Client {
    pub owner: Owner,
    pub pid: u32,
    pub connection: u64,
}

/// All that the scheduler knows of a job.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub job: JobId,
    pub client: Client,
    pub session: Option<SessionKey>,
    pub mutation: bool,
    /// Whether an interactive worker may take the job.
    pub short: bool,
    pub background: bool,
    pub deadline: Option<Instant>,
    /// A deadline that starts when a worker takes the job.
    pub run_limit: Option<std::time::Duration>,
    /// What a repeat of the request is known by, unless it must never be quarantined.
    pub digest: Option<Digest>,
}

#[derive(Debug)]
pub enum Event {
    Submit(Ticket),
    Disconnect(Client),
    /// The worker has said hello.
    Ready(WorkerIndex),
    Finished {
        worker: WorkerIndex,
        hot_bytes: Option<u64>,
    },
    /// The worker is exiting of its own accord, in good order.
    Leaving(WorkerIndex),
    /// The worker has ended, or never began. `took` is the last job that it can have read.
    Gone {
        worker: WorkerIndex,
        took: Option<JobId>,
    },
    /// The store has been consulted for a `Reconcile`, so the session's next job may run.
    Reconciled(SessionKey),
    /// Take `workers` and `interactive-workers` from these settings.
    Resize(Box<Pool>),
    /// Refuse what waits and end every worker.
    Stop,
    Tick,
}

/// What the router must do after the scheduler has seen an event.
#[derive(Debug, PartialEq, Eq)]
pub enum Action {
    Start(WorkerIndex),
    Dispatch {
        worker: WorkerIndex,
        job: JobId,
    },
    Unload {
        worker: WorkerIndex,
        session: SessionKey,
        cold: bool,
    },
    /// Close the worker's connection, which asks it to exit.
    Retire(WorkerIndex),
    Kill(WorkerIndex),
    /// Tell the administrator why a worker ended.
    Report {
        worker: WorkerIndex,
        ending: Ending,
        job: Option<JobId>,
    },
    Refuse(JobId, Refusal),
    /// The job's client has waited as long as it wanted to.
    Overdue(JobId),
    /// Ask the worker to give up its job, for which nobody waits any more.
    Stop(WorkerIndex),
    /// A mutation's worker is gone: answer from the commit log, or else with the refusal.
    Reconcile(JobId, Refusal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    QueueFull,
    Deadline,
    Cancelled,
    Quarantined,
    Unavailable,
    ShuttingDown,
    CommandTimeout,
    WorkerDied,
}

pub struct Scheduler {
    pool: Pool,
    slots: Vec<Slot>,
    queue: Queue,
    /// Sessions with a job that is running or being reconciled.
    busy: HashSet<SessionKey>,
    affinity: Affinity,
    quarantine: Quarantine,
    /// When a job that waits for its session's worker will have waited enough.
    patience_ends: Option<Instant>,
    stopping: bool,
    actions: Vec<Action>,
}

impl Scheduler {
    pub fn new(pool: Pool) -> Self {
        let mut scheduler = Self {
            slots: Vec::new(),
            pool: pool.clone(),
            queue: Queue::default(),
            busy: HashSet::new(),
            affinity: Affinity::default(),
            quarantine: Quarantine::default(),
            patience_ends: None,
            stopping: false,
            actions: Vec::new(),
        };
        scheduler.resize(&pool);
        scheduler
    }

    pub fn handle(&mut self, event: Event, now: Instant) -> Vec<Action> {
        let mut newcomer = None;
        match event {
            Event::Submit(ticket) => {
                self.queue.push(ticket);
                newcomer = Some(ticket);
            }
            Event::Disconnect(client) => self.disconnect(client, now),
            Event::Ready(worker) => self.slot(worker).ready(now),
            Event::Finished { worker, hot_bytes } => self.finished(worker, hot_bytes, now),
            Event::Gone { worker, took } => self.gone(worker, took, now),
            Event::Reconciled(session) => drop(self.busy.remove(&session)),
            Event::Leaving(worker) => self.slot(worker).leaving(now),
            Event::Resize(pool) => self.resize(&pool),
            Event::Stop => self.stopping = true,
            Event::Tick => {}
        }
        self.refuse_queued(|this, ticket| this.objection(ticket, now));
        self.place_jobs(now);
        let placed = self.actions.len();
        // Only now is it known whether the newcomer has to wait at all.
        if let Some(newcomer) = newcomer
            && self.queue.len() > self.pool.queue_capacity.get()
            && let Some(job) = self.queue.shed_for(&newcomer)
        {
            self.actions.push(Action::Refuse(job, Refusal::QueueFull));
        }
        self.affinity
            .evict(&self.pool, &self.busy, now, &mut self.actions);
        // A job may have been waiting behind the one that was shed, or for an unloaded document.
        if self.actions.len() > placed {
            self.place_jobs(now);
        }
        for slot in &mut self.slots {
            slot.supervise(&self.pool, self.stopping, now, &mut self.actions);
        }
        std::mem::take(&mut self.actions)
    }

    /// When to send a `Tick`, if nothing else has happened by then.
    pub fn next_tick(&self) -> Option<Instant> {
        let slots = self.slots.iter().filter_map(|slot| slot.due(&self.pool));
        slots
            .chain(self.queue.tickets().filter_map(|ticket| ticket.deadline))
            .chain(self.affinity.due(&self.pool, &self.busy))
            .chain(self.patience_ends)
            .min()
    }

    pub fn queued(&self) -> usize {
        self.queue.len()
    }

    pub fn health(&self) -> Health {
        let slots = || self.slots.iter().filter(|slot| !slot.surplus);
        let failing = |slot: &Slot| slot.is_failing(&self.pool);
        if slots().all(|slot| slot.interactive || failing(slot)) {
            Health::Unavailable
        } else if slots().any(failing) {
            Health::Degraded
        } else {
            Health::Healthy
        }
    }

    /// Every place in the pool, and any beyond it whose worker has yet to exit.
    pub fn slots(&self) -> impl Iterator<Item = (&Slot, WorkerState)> {
        let slots = self.slots.iter().map(|slot| (slot, slot.state(&self.pool)));
        slots.filter(|(slot, state)| !slot.surplus || *state != WorkerState::Stopped)
    }

    pub fn hot_sessions(&self, worker: WorkerIndex, viewer: Owner) -> Vec<SessionId> {
        let held = self.affinity.held_by(worker);
        let visible = held.filter(|key| viewer.oversees(key.owner));
        let mut ids: Vec<_> = visible.map(|key| key.id).collect();
        ids.sort();
        ids
    }

    pub fn holds(&self, worker: WorkerIndex, session: SessionKey) -> bool {
        (self.affinity.home(session)).is_some_and(|home| home.worker == worker)
    }

    /// Whether there are interactive workers, and this is not one.
    pub fn gives_way(&self, worker: WorkerIndex) -> bool {
        self.slots[0].interactive && !self.slots[worker.0 - 1].interactive
    }

    fn slot(&mut self, worker: WorkerIndex) -> &mut Slot {
        &mut self.slots[worker.0 - 1]
    }

    fn resize(&mut self, pool: &Pool) {
        let new = self.slots.len() + 1..=pool.workers.get();
        self.slots.extend(new.map(WorkerIndex).map(Slot::new));
        for slot in &mut self.slots {
            slot.interactive = slot.index.0 <= pool.interactive_workers;
            slot.surplus = slot.index.0 > pool.workers.get();
        }
    }

    /// Why a job should wait no longer.
    fn objection(&self, ticket: &Ticket, now: Instant) -> Option<Refusal> {
        let mut suitable = self.slots.iter().filter(|slot| slot.suits(ticket));
        if self.stopping {
            Some(Refusal::ShuttingDown)
        } else if ticket.deadline.is_some_and(|deadline| deadline <= now) {
            Some(Refusal::Deadline)
        } else if self.quarantine.holds(ticket, now) {
            Some(Refusal::Quarantined)
        } else if suitable.all(|slot| slot.state(&self.pool) == WorkerState::Resting) {
            Some(Refusal::Unavailable)
        } else {
            None
        }
    }

    fn disconnect(&mut self, client: Client, now: Instant) {
        let is_theirs = |ticket: &Ticket| ticket.client.connection == client.connection;
        self.refuse_queued(|_, ticket| is_theirs(ticket).then_some(Refusal::Cancelled));
        for slot in &mut self.slots {
            // A mutation runs on, since its client may come back to learn the outcome.
            if (slot.running()).is_some_and(|it| is_theirs(&it.ticket) && !it.ticket.mutation) {
                slot.stop(now, &mut self.actions);
            }
        }
    }

    fn refuse_queued(&mut self, reason: impl Fn(&Self, &Ticket) -> Option<Refusal>) {
        let refused: Vec<_> = (self.queue.tickets())
            .filter_map(|ticket| Some((ticket.job, reason(self, ticket)?)))
            .collect();
        for (job, refusal) in refused {
            self.queue.remove(job);
            self.actions.push(Action::Refuse(job, refusal));
        }
    }

    fn finished(&mut self, worker: WorkerIndex, hot_bytes: Option<u64>, now: Instant) {
        let Running { ticket, .. } = self.slot(worker).finished(now);
        self.quarantine.acquit(&ticket);
        if let Some(session) = ticket.session {
            self.busy.remove(&session);
            self.affinity.used(session, worker, hot_bytes, now);
        }
    }

    fn gone(&mut self, worker: WorkerIndex, took: Option<JobId>, now: Instant) {
        self.affinity.forget_worker(worker);
        let (ending, running) = self.slots[worker.0 - 1].gone(&self.pool, took, now);
        if ending != Ending::Retired {
            let job = running.as_ref().map(|running| running.ticket.job);
            self.actions.push(Action::Report {
                worker,
                ending,
                job,
            });
        }
        let Some(Running {
            ticket,
            retried,
            abandoned,
            ..
        }) = running
        else {
            return;
        };
        let refusal = match ending {
            _ if abandoned.is_some() => Refusal::Cancelled,
            Ending::CommandTimeout => Refusal::CommandTimeout,
            _ if self.stopping => Refusal::ShuttingDown,
            _ => Refusal::WorkerDied,
        };
        let delivered = took == Some(ticket.job);
        if delivered {
            self.quarantine.blame(&ticket, now);
        }
        if delivered && ticket.mutation {
            self.actions.push(Action::Reconcile(ticket.job, refusal));
            return;
        }
        if let Some(session) = ticket.session {
            self.busy.remove(&session);
        }
        // A job that no worker has seen is not being tried again: it has yet to be tried.
        if refusal == Refusal::WorkerDied && !(delivered && retried) {
            self.queue.put_back(ticket, retried || delivered);
        } else {
            self.actions.push(Action::Refuse(ticket.job, refusal));
        }
    }
}
