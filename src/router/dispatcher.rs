//! The router's one loop: feeds the scheduler its events and carries out its actions.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Instant, SystemTime};

use tokio::sync::mpsc;
use tokio::task::spawn_local;

use super::job::{self, LOCK_WAIT_AFTER_DEATH, LOCK_WAIT_AT_DEADLINE, Pending};
use super::link::{Gone, Link};
use super::outbox::Responder;
use super::scheduler::{Action, Client, Ending, Event, JobId, Refusal, Scheduler, Ticket};
use super::{Shared, blocking};
use crate::ids::{Owner, SessionKey, WorkerIndex};
use crate::protocol::worker::{Done, Order, RELEASE};
use crate::protocol::{Answer, Error, PoolStatus, Timing, WorkerState, WorkerStatus, frame};
use crate::system::memory;

pub enum Message {
    Submit(Ticket, Box<Pending>),
    Status(Owner, Responder),
    Disconnect(Client),
    Ready(WorkerIndex, u32),
    Done(WorkerIndex, Box<Done>),
    Gone(WorkerIndex, Gone),
    /// What the log says of a mutation whose worker is still on it.
    Consulted(JobId, Result<Answer, Error>),
    Reconciled(SessionKey),
    Stop,
}

/// What the scheduler has no need to know of a worker.
#[derive(Default)]
struct Worker {
    link: Option<Link>,
    pid: Option<u32>,
    job: Option<JobId>,
    last_used: Option<SystemTime>,
    last_failure: Option<String>,
}

pub struct Dispatcher {
    shared: Rc<Shared>,
    scheduler: Scheduler,
    jobs: HashMap<JobId, Pending>,
    workers: Vec<Worker>,
    stopping: bool,
}

impl Dispatcher {
    pub fn new(shared: Rc<Shared>) -> Self {
        let pool = &shared.config.pool;
        Self {
            scheduler: Scheduler::new(pool.clone()),
            jobs: HashMap::new(),
            workers: (0..pool.workers.get()).map(|_| Worker::default()).collect(),
            stopping: false,
            shared,
        }
    }

    /// Returns once it has been told to stop and every worker has gone.
    pub async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Message>) {
        while !self.stopping || self.workers.iter().any(|worker| worker.link.is_some()) {
            let message = match self.scheduler.next_tick() {
                Some(tick) => tokio::time::timeout_at(tick.into(), inbox.recv())
                    .await
                    .ok(),
                None => Some(inbox.recv().await),
            };
            match message.flatten() {
                Some(message) => self.receive(message),
                None => self.schedule(Event::Tick, None),
            }
        }
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Submit(ticket, pending) => {
                self.jobs.insert(ticket.job, *pending);
                self.schedule(Event::Submit(ticket), None);
            }
            Message::Status(viewer, responder) => self.status(viewer, responder),
            Message::Disconnect(client) => self.schedule(Event::Disconnect(client), None),
            Message::Ready(worker, pid) => {
                tracing::info!(%worker, pid, "worker ready");
                self.worker(worker).pid = Some(pid);
                self.schedule(Event::Ready(worker), None);
            }
            Message::Done(worker, done) => {
                let job = self.worker(worker).job.take();
                self.end(job.expect("it was given one"), done.outcome, done.timing);
                let hot_bytes = done.hot_bytes;
                self.schedule(Event::Finished { worker, hot_bytes }, None);
            }
            Message::Gone(worker, gone) => {
                let place = self.worker(worker);
                (place.link, place.pid, place.job) = (None, None, None);
                let took = gone.took;
                self.schedule(Event::Gone { worker, took }, Some(&gone));
            }
            Message::Consulted(job, outcome) => {
                if let Some(pending) = self.jobs.get_mut(&job) {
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
                    self.worker(worker).link = Some(Link::start(worker, Rc::clone(&self.shared)));
                }
                Action::Dispatch { worker, job } => {
                    let pending = self.jobs.get_mut(&job).expect("it was submitted");
                    pending.queued = Some(pending.received.elapsed());
                    let order = Rc::clone(&pending.order);
                    self.link(worker).send(order, Some(job));
                    let place = self.worker(worker);
                    (place.job, place.last_used) = (Some(job), Some(SystemTime::now()));
                }
                Action::Unload {
                    worker,
                    session,
                    cold,
                } => {
                    let order = frame::encode(&Order::Unload { session, cold });
                    self.link(worker).send(Rc::new(order), None);
                }
                Action::Retire(worker) => self.link(worker).retire(),
                Action::Kill(worker) => self.link(worker).kill(),
                Action::Report {
                    worker,
                    ending,
                    job,
                } => self.report(worker, ending, job, gone()),
                Action::Refuse(job, why) => self.end(job, Err(why.into()), Timing::default()),
                Action::Overdue(job) => self.overdue(job),
                Action::Reconcile(job, why) if gone().ended => self.reconcile(job, why.into()),
                Action::Reconcile(job, _) => self.reconcile(job, job::outcome_unknown()),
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
            pending.reply(outcome.await, Timing::default(), &shared);
            let session = pending.job.session.expect("a mutation has a session");
            shared.tell(Message::Reconciled(session));
        });
    }

    fn report(&mut self, worker: WorkerIndex, ending: Ending, job: Option<JobId>, gone: &Gone) {
        let what = match ending {
            Ending::Retired | Ending::Died => "died",
            Ending::StartupTimeout => "did not start within pool.startup-timeout",
            Ending::CommandTimeout => "ran past pool.command-timeout",
            Ending::GraceExpired => "did not exit within pool.shutdown-grace",
        };
        let job = job.map(|job| &self.jobs[&job].job);
        tracing::warn!(
            %worker,
            request_id = job.map(|job| job.request_id.as_str()),
            session_id = job.and_then(|job| job.session).map(|key| key.id.to_string()),
            account = gone.account,
            "worker {what}"
        );
        if self.scheduler.worker(worker).0 == WorkerState::Resting {
            tracing::error!(%worker, "worker reached pool.restart-limit, and rests");
        }
        self.worker(worker).last_failure = Some(format!("{what}: {}", gone.account));
    }

    fn status(&self, viewer: Owner, responder: Responder) {
        let administrator = viewer.is_root() || viewer.0 == nix::unistd::geteuid().as_raw();
        let workers = self.workers.iter().zip(1..).map(|(worker, index)| {
            let interactive = index <= self.shared.config.pool.interactive_workers;
            let index = WorkerIndex(index);
            let (state, restarts) = self.scheduler.worker(index);
            WorkerStatus {
                index,
                pid: worker.pid,
                state,
                interactive,
                restarts,
                hot_sessions: self.scheduler.hot_sessions(index, viewer),
                last_used: worker.last_used,
                memory_bytes: None,
                last_failure: worker.last_failure.clone().filter(|_| administrator),
            }
        });
        let mut status = PoolStatus {
            health: self.scheduler.health(),
            release: RELEASE.to_owned(),
            pid: std::process::id(),
            memory_bytes: None,
            queued: self.scheduler.queued(),
            workers: workers.collect(),
        };
        spawn_local(async move {
            let answer = blocking(move || {
                status.memory_bytes = memory::proportional(status.pid);
                for worker in &mut status.workers {
                    worker.memory_bytes = worker.pid.and_then(memory::proportional);
                }
                Answer::new(&status)
            });
            responder.send(Ok(answer.await), Timing::default(), None);
        });
    }

    fn worker(&mut self, worker: WorkerIndex) -> &mut Worker {
        &mut self.workers[worker.0 - 1]
    }

    fn link(&mut self, worker: WorkerIndex) -> &mut Link {
        let link = self.worker(worker).link.as_mut();
        link.expect("the scheduler orders only workers that have not gone")
    }
}
