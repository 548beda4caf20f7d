//! The router's one loop: feeds the scheduler its events and carries out its actions.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Instant, SystemTime};

use tokio::sync::mpsc;
use tokio::task::spawn_local;
use tokio::time::timeout_at;

use super::Shared;
use super::job::{LOCK_WAIT_AFTER_DEATH, LOCK_WAIT_AT_DEADLINE, Pending};
use super::link::{Gone, Link};
use super::outbox::Responder;
use super::roster::{self, Roster};
use super::scheduler::{Action, Client, Event, JobId, Refusal, Scheduler, Ticket};
use crate::config::Pool;
use crate::protocol::ids::{Owner, SessionKey, WorkerIndex};
use crate::protocol::worker::{Done, Order};
use crate::protocol::{Answer, Error, Exposition, Metrics, Timing, WorkerState};
use crate::store::replay;
use crate::system::log::id;
use crate::system::notify::Pulse;

pub enum Message {
    Submit(Ticket, Box<Pending>),
    Status(Owner, Responder),
    Metrics(Metrics, Responder),
    Disconnect(Client),
    Ready(WorkerIndex, u32),
    Done(WorkerIndex, Box<Done>),
    Leaving(WorkerIndex),
    Gone(WorkerIndex, Gone),
    /// What the log says of a mutation whose worker is still on it.
    Consulted(JobId, Result<Answer, Error>),
    Reconciled(SessionKey),
    Resize(Box<Pool>),
    Stop,
}

pub struct Dispatcher {
    shared: Rc<Shared>,
    scheduler: Scheduler,
    jobs: HashMap<JobId, Pending>,
    roster: Roster,
    stopping: bool,
}

impl Dispatcher {
    pub fn new(shared: Rc<Shared>) -> Self {
        let pool = &shared.config.pool;
        Self {
            scheduler: Scheduler::new(pool.clone()),
            jobs: HashMap::new(),
            roster: Roster::default(),
            stopping: false,
            shared,
        }
    }

    /// Returns once it has been told to stop and every worker has gone.
    pub async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Message>) {
        let mut pulse = Pulse::new(None);
        while !(self.stopping && self.roster.is_empty()) {
            pulse.beat(|| self.summary());
            let ticks = self.scheduler.next_tick().into_iter().chain(pulse.due());
            let message = match ticks.min() {
                Some(tick) => timeout_at(tick.into(), inbox.recv()).await.ok().flatten(),
                None => inbox.recv().await,
            };
            match message {
                Some(message) => self.receive(message),
                None => self.schedule(Event::Tick, None),
            }
        }
    }

    fn summary(&self) -> String {
        if self.shared.draining.get() {
            return format!("draining; {} queued", self.scheduler.queued());
        }
        roster::summary(&self.scheduler)
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Submit(ticket, pending) => {
                self.jobs.insert(ticket.job, *pending);
                self.schedule(Event::Submit(ticket), None);
            }
            Message::Status(viewer, responder) => {
                let status = self.roster.status(&self.scheduler, &self.shared, viewer);
                spawn_local(async move {
                    responder.send(Ok(Answer::new(&status.await)), Timing::default(), None);
                });
            }
            Message::Metrics(asked, responder) => {
                let status = (self.roster).status(&self.scheduler, &self.shared, Owner::ROOT);
                let metrics = Rc::clone(&self.shared.metrics);
                spawn_local(async move {
                    let text = metrics.encode(&status.await, asked.openmetrics);
                    responder.send(
                        Ok(Answer::new(&Exposition { text })),
                        Timing::default(),
                        None,
                    );
                });
            }
            Message::Leaving(worker) => self.schedule(Event::Leaving(worker), None),
            Message::Resize(pool) => self.schedule(Event::Resize(pool), None),
            Message::Disconnect(client) => self.schedule(Event::Disconnect(client), None),
            Message::Ready(worker, pid) => {
                tracing::info!(%worker, pid, "worker {worker} is ready");
                self.roster.worker(worker).pid = Some(pid);
                self.schedule(Event::Ready(worker), None);
            }
            Message::Done(worker, done) => {
                self.shared.metrics.finished(&done);
                let job = self.roster.worker(worker).job.take();
                let job = job.expect("it was given one");
                if let Some((key, bytes)) = self.jobs[&job].job.session.zip(done.stored_bytes) {
                    self.shared.space.note_size(key, bytes);
                }
                self.end(job, done.outcome, done.timing);
                let hot_bytes = done.hot_bytes;
                self.schedule(Event::Finished { worker, hot_bytes }, None);
            }
            Message::Gone(worker, gone) => {
                let place = self.roster.worker(worker);
                let never_started = place.pid.take().is_none();
                (place.link, place.job) = (None, None);
                let took = gone.took;
                self.schedule(Event::Gone { worker, took }, Some(&gone));
                // The workers' sockets are being stopped too, so the queue cannot be finished here.
                let mut states = self.scheduler.slots().map(|(_, state)| state);
                if never_started
                    && self.shared.draining.get()
                    && !states.any(|state| state == WorkerState::Busy)
                {
                    self.shared.tell(Message::Stop);
                }
            }
            Message::Consulted(job, outcome) => {
                if let Some(pending) = self.jobs.get_mut(&job) {
                    self.shared.metrics.consulted(&outcome);
                    pending.reply(outcome, Timing::default(), &self.shared);
                }
            }
            Message::Reconciled(session) => self.schedule(Event::Reconciled(session), None),
            Message::Stop => {
                self.stopping = true;
                self.schedule(Event::Stop, None);
            }
        }
    }

    /// `gone` comes with the one event that can lead to a report or a reconciliation.
    fn schedule(&mut self, event: Event, gone: Option<&Gone>) {
        let gone = || gone.expect("the action follows from a worker's end");
        for action in self.scheduler.handle(event, Instant::now()) {
            match action {
                Action::Start(worker) => {
                    self.shared.metrics.starts.inc();
                    self.roster.worker(worker).link =
                        Some(Link::start(worker, Rc::clone(&self.shared)));
                }
                Action::Dispatch { worker, job } => {
                    let pending = self.jobs.get_mut(&job).expect("it was submitted");
                    let waited = pending.received.elapsed();
                    let again = pending.dispatched.replace((worker, waited)).is_some();
                    // A job that makes its session has an output, and no delivery.
                    let is_new = pending.output.is_some() && pending.delivery.is_none();
                    let stored = pending.job.session.filter(|_| !is_new);
                    let at_home = stored.map(|session| self.scheduler.holds(worker, session));
                    self.shared.metrics.dispatched(waited, again, at_home);
                    let grows = pending
                        .job
                        .session
                        .filter(|_| pending.job.mutation.is_some());
                    pending.job.room = grows.map(|key| self.shared.space.room(key.owner));
                    if self.scheduler.gives_way(worker) {
                        self.roster.link(worker).give_way();
                    }
                    (self.roster.link(worker)).run(job, &pending.job, Rc::clone(&pending.order));
                    let place = self.roster.worker(worker);
                    (place.job, place.last_used) = (Some(job), Some(SystemTime::now()));
                }
                Action::Unload {
                    worker,
                    session,
                    cold,
                } => {
                    self.shared.metrics.unloaded(cold);
                    (self.roster.link(worker)).tell(&Order::Unload { session, cold });
                }
                Action::Retire(worker) => self.roster.link(worker).retire(),
                Action::Stop(worker) => {
                    self.shared.metrics.stops.inc();
                    self.roster.link(worker).stop();
                }
                Action::Kill(worker) => self.roster.link(worker).kill(),
                Action::Report {
                    worker,
                    ending,
                    job,
                } => {
                    let job = job.map(|job| &self.jobs[&job].job);
                    self.roster.report(worker, ending, job, gone());
                    self.shared.metrics.worker_ended(ending);
                    self.report_rest(worker);
                }
                Action::Refuse(job, why) => {
                    self.shared.metrics.refused(why);
                    self.end(job, Err(why.into()), Timing::default());
                }
                Action::Overdue(job) => self.overdue(job),
                Action::Reconcile(job, why) if gone().ended => self.reconcile(job, why.into()),
                Action::Reconcile(job, _) => self.reconcile(job, replay::outcome_unknown()),
            }
        }
    }

    fn end(&mut self, job: JobId, outcome: Result<Answer, Error>, timing: Timing) {
        let mut pending = self.jobs.remove(&job).expect("a job ends once");
        pending.reply(outcome, timing, &self.shared);
    }

    fn overdue(&mut self, job: JobId) {
        let shared = Rc::clone(&self.shared);
        let pending = self.jobs.get_mut(&job).expect("it is running");
        shared.metrics.timeouts.add("deadline");
        let late = Refusal::Deadline.into();
        if pending.job.mutation.is_none() {
            return pending.reply(Err(late), Timing::default(), &shared);
        }
        let outcome = pending.consult_log(&shared.store, LOCK_WAIT_AT_DEADLINE, late);
        spawn_local(async move { shared.tell(Message::Consulted(job, outcome.await)) });
    }

    fn reconcile(&mut self, job: JobId, otherwise: Error) {
        let shared = Rc::clone(&self.shared);
        let mut pending = self.jobs.remove(&job).expect("a job ends once");
        spawn_local(async move {
            let outcome = pending.consult_log(&shared.store, LOCK_WAIT_AFTER_DEATH, otherwise);
            let outcome = outcome.await;
            shared.metrics.consulted(&outcome);
            pending.reply(outcome, Timing::default(), &shared);
            let session = pending.job.session.expect("a mutation has a session");
            (shared.space).note_size(session, shared.store.stored_bytes(session));
            shared.tell(Message::Reconciled(session));
        });
    }

    /// Says so if a worker's end has put its slot to rest.
    fn report_rest(&self, worker: WorkerIndex) {
        let mut slots = self.scheduler.slots();
        if slots.any(|(slot, state)| slot.index == worker && state == WorkerState::Resting) {
            let message_id = id::SLOT_RESTING;
            tracing::error!(message_id, %worker, "worker {worker} reached pool.restart-limit");
        }
    }
}
