//! The scheduler under seeded schedules of requests, deaths, timeouts, cancellations and evictions,
//! against a model of the world that checks each action. `DOCWORKER_PROOF=long` runs 100,000.

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use bytesize::ByteSize;
use fastrand::Rng;

use super::*;

const SESSIONS: u8 = 5;
const EVENTS: usize = 100;

/// A job that has had no reply.
struct Open {
    ticket: Ticket,
    /// How many workers can have read it.
    deliveries: u32,
    /// When its client stops waiting for the worker that has it.
    due: Option<Instant>,
    overdue: bool,
    place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Queued,
    Running,
    /// The job's worker has just died with it, and the scheduler must say what becomes of it.
    Orphaned,
    Reconciling,
}

struct Worker {
    ready: bool,
    /// Whether the worker is on its way out, and takes no more jobs.
    ending: bool,
    killed: bool,
    job: Option<JobId>,
    last_job: Option<JobId>,
    /// When it was started, given its job, or asked to exit.
    since: Instant,
    /// When it was asked to give up its job, if that is no mutation.
    stopped: Option<Instant>,
    hot: BTreeMap<SessionId, u64>,
}

struct World<'a> {
    scheduler: Scheduler,
    pool: Pool,
    random: Rng,
    now: Instant,
    submitted: u64,
    /// The open jobs by number, which is the order of receipt.
    open: BTreeMap<u64, Open>,
    workers: BTreeMap<WorkerIndex, Worker>,
    most_workers: usize,
    stopping: bool,
    seen: &'a mut BTreeMap<String, u64>,
}

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

fn client(connection: u64) -> Client {
    Client {
        owner: Owner::user(connection as u32 % 2 + 1),
        pid: connection as u32 % 4,
        connection,
    }
}

fn size(pool: &mut Pool, random: &mut Rng) {
    pool.workers = NonZeroUsize::new(random.usize(1..=4)).unwrap();
    pool.interactive_workers = random.usize(..pool.workers.get()) * random.usize(..2);
}

impl<'a> World<'a> {
    fn new(seed: u64, seen: &'a mut BTreeMap<String, u64>) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut pool = Pool {
            queue_capacity: NonZeroUsize::new(random.usize(1..12)).unwrap(),
            startup_timeout: ms(random.u64(20..500)),
            command_timeout: ms(random.u64(20..500)),
            stop_grace: ms(random.u64(1..100)),
            shutdown_grace: ms(random.u64(20..500)),
            affinity_idle: ms(random.u64(20..2000)),
            worker_idle: ms(random.u64(20..2000)),
            max_hot_sessions: random.usize(..5),
            max_hot_memory: ByteSize::mb(random.u64(1..60)),
            restart_limit: NonZeroU32::new(random.u32(1..5)).unwrap(),
            restart_backoff: ms(random.u64(1..50)),
            ..Pool::default()
        };
        size(&mut pool, &mut random);
        Self {
            scheduler: Scheduler::new(pool.clone()),
            most_workers: pool.workers.get(),
            pool,
            random,
            now: Instant::now(),
            submitted: 0,
            open: BTreeMap::new(),
            workers: BTreeMap::new(),
            stopping: false,
            seen,
        }
    }

    fn run(&mut self) {
        for _ in 0..EVENTS {
            self.something_happens();
        }
        // Once nothing more goes wrong every job is answered, and then every worker exits.
        for _ in 0..1000 {
            if self.progress() {
                continue;
            }
            let Some(tick) = self.scheduler.next_tick() else {
                assert_eq!((self.open.len(), self.workers.len()), (0, 0), "it hangs");
                assert!(self.scheduler.busy.is_empty());
                return;
            };
            self.pass(tick - self.now);
        }
        panic!("it never comes to rest");
    }

    fn something_happens(&mut self) {
        let worker = self
            .random
            .choice(Vec::from_iter(self.workers.keys().copied()));
        match (self.random.u32(..400), worker) {
            (0..130, _) => self.submit(),
            (130..280, _) => drop(self.progress()),
            (280..310, Some(worker)) => self.dies(worker),
            (310..315, Some(index)) if self.workers[&index].ready => {
                let worker = self.workers.get_mut(&index).unwrap();
                if !std::mem::replace(&mut worker.ending, true) {
                    worker.since = self.now;
                }
                self.send(Event::Leaving(index));
            }
            (315..325, _) => {
                let gone = client(self.random.u64(..6));
                self.send(Event::Disconnect(gone));
                assert!(self.at(Place::Queued).all(|ticket| ticket.client != gone));
                for worker in self.workers.values() {
                    let running = worker.job.map(|job| self.open[&job.0].ticket);
                    let is_unwanted = running.is_some_and(|it| it.client == gone && !it.mutation);
                    assert!(!is_unwanted || worker.stopped.is_some());
                }
            }
            (325..329, _) => {
                size(&mut self.pool, &mut self.random);
                self.most_workers = self.most_workers.max(self.pool.workers.get());
                self.send(Event::Resize(Box::new(self.pool.clone())));
            }
            (329, _) => {
                self.stopping = true;
                self.send(Event::Stop);
            }
            _ => {
                let most = [2, 20, 400][self.random.usize(..3)];
                let wait = ms(self.random.u64(..most));
                self.pass(wait);
            }
        }
    }

    fn submit(&mut self) {
        self.submitted += 1;
        let random = &mut self.random;
        let session = (random.u8(..5) > 0).then(|| SessionKey {
            owner: Owner::user(1),
            id: SessionId([random.u8(..SESSIONS); 16]),
        });
        let ticket = Ticket {
            job: JobId(self.submitted),
            client: client(random.u64(..6)),
            session,
            mutation: session.is_some() && random.bool(),
            short: random.bool(),
            background: random.u8(..5) == 0,
            deadline: (random.u8(..4) == 0).then(|| self.now + ms(random.u64(..200))),
            run_limit: (random.u8(..4) == 0).then(|| ms(random.u64(1..100))),
            digest: random.bool().then(|| Digest([random.u8(..2); 32])),
        };
        let open = Open {
            ticket,
            deliveries: 0,
            due: None,
            overdue: false,
            place: Place::Queued,
        };
        let before = self.scheduler.queued();
        self.open.insert(self.submitted, open);
        self.send(Event::Submit(ticket));
        assert!(self.scheduler.queued() <= before.max(self.pool.queue_capacity.get()));
    }

    /// One of the things that are under way gets done. Returns false if there is none.
    fn progress(&mut self) -> bool {
        let active = self.workers.iter();
        let active = active.filter(|(_, it)| !it.ready || it.ending || it.job.is_some());
        let workers = active.map(|(index, _)| Ok(*index));
        let reconciling = self.at(Place::Reconciling).map(|ticket| Err(ticket.job));
        let choices = Vec::from_iter(workers.chain(reconciling));
        match self.random.choice(choices) {
            Some(Ok(index)) => self.advance(index),
            Some(Err(job)) => {
                let session = self.open[&job.0].ticket.session.unwrap();
                self.answer(job, "reconciled");
                self.send(Event::Reconciled(session));
            }
            None => return false,
        }
        true
    }

    /// What a worker said just before it was killed may still arrive.
    fn advance(&mut self, index: WorkerIndex) {
        let worker = self.workers.get_mut(&index).unwrap();
        if worker.killed && self.random.u8(..4) > 0 {
            self.dies(index);
        } else if !std::mem::replace(&mut worker.ready, true) {
            self.send(Event::Ready(index));
        } else if let Some(job) = worker.job.take() {
            worker.last_job = Some(job);
            let session = self.open[&job.0].ticket.session;
            let holds = session.is_some() && self.random.u8(..8) > 0;
            let hot_bytes = holds.then(|| self.random.u64(..30_000_000));
            match (session, hot_bytes) {
                (Some(key), Some(bytes)) => drop(worker.hot.insert(key.id, bytes)),
                (Some(key), None) => drop(worker.hot.remove(&key.id)),
                (None, _) => {}
            }
            self.answer(job, "finished");
            let worker = index;
            self.send(Event::Finished { worker, hot_bytes });
        } else {
            self.dies(index);
        }
    }

    fn dies(&mut self, worker: WorkerIndex) {
        let Worker { job, last_job, .. } = self.workers.remove(&worker).unwrap();
        let delivered = job.filter(|_| self.random.u8(..4) > 0);
        if let Some(job) = job {
            let open = self.open.get_mut(&job.0).unwrap();
            open.deliveries += u32::from(delivered.is_some());
            open.place = if open.ticket.mutation && delivered.is_some() {
                Place::Orphaned
            } else {
                Place::Queued
            };
        }
        let took = delivered.or(last_job);
        self.send(Event::Gone { worker, took });
    }

    /// Time passes, with a tick only when the scheduler has asked for one.
    fn pass(&mut self, wait: Duration) {
        let until = self.now + wait;
        while let Some(tick) = self.scheduler.next_tick().filter(|tick| *tick <= until) {
            self.now = tick;
            self.send(Event::Tick);
        }
        self.now = until;
        self.check();
    }

    fn send(&mut self, event: Event) {
        self.count("events");
        for action in self.scheduler.handle(event, self.now) {
            self.obey(action);
        }
        self.check();
    }

    fn obey(&mut self, action: Action) {
        let now = self.now;
        match action {
            Action::Start(index) => {
                assert!(!self.stopping && index.0 <= self.pool.workers.get());
                let worker = Worker {
                    ready: false,
                    ending: false,
                    killed: false,
                    job: None,
                    last_job: None,
                    since: now,
                    stopped: None,
                    hot: BTreeMap::new(),
                };
                assert!(
                    self.workers.insert(index, worker).is_none(),
                    "two in a slot"
                );
            }
            Action::Dispatch { worker, job } => self.dispatch(worker, job),
            Action::Unload {
                worker,
                session,
                cold,
            } => {
                let worker = self.workers.get_mut(&worker).unwrap();
                assert!(worker.hot.remove(&session.id).is_some());
                self.count(if cold { "evicted" } else { "moved" });
            }
            Action::Retire(index) => {
                let worker = self.workers.get_mut(&index).unwrap();
                assert!(worker.job.is_none() || self.stopping);
                (worker.ending, worker.since) = (true, now);
            }
            Action::Kill(index) => {
                assert_eq!(self.limit(&self.workers[&index]), Some(now), "killed early");
                let worker = self.workers.get_mut(&index).unwrap();
                (worker.ending, worker.killed) = (true, true);
                self.count("killed");
            }
            Action::Stop(index) => {
                let worker = self.workers.get_mut(&index).unwrap();
                let open = &self.open[&worker.job.unwrap().0];
                assert!(open.overdue || !open.ticket.mutation);
                assert!(worker.stopped.is_none());
                worker.stopped = (!open.ticket.mutation).then_some(now);
                self.count("stopped");
            }
            Action::Report { job, .. } => {
                assert!(job.is_none_or(|it| self.open.contains_key(&it.0)))
            }
            Action::Refuse(job, why) => {
                let Open { ticket, place, .. } = self.open[&job.0];
                // Each refusal tells the client that nothing was changed.
                assert_eq!(place, Place::Queued);
                assert!(why != Refusal::Deadline || ticket.deadline.unwrap() <= now);
                assert!(why != Refusal::ShuttingDown || self.stopping);
                assert!(why != Refusal::Quarantined || ticket.digest.is_some());
                assert!(why != Refusal::WorkerDied || self.open[&job.0].deliveries == 2);
                let is_full = self.at(Place::Queued).count() > self.pool.queue_capacity.get();
                assert!(why != Refusal::QueueFull || is_full);
                self.answer(job, &format!("{why:?}"));
            }
            Action::Overdue(job) => {
                let open = self.open.get_mut(&job.0).unwrap();
                assert_eq!((open.place, open.due), (Place::Running, Some(now)));
                assert!(!std::mem::replace(&mut open.overdue, true));
                self.count("overdue");
            }
            Action::Reconcile(job, _) => {
                let place = &mut self.open.get_mut(&job.0).unwrap().place;
                assert_eq!(
                    std::mem::replace(place, Place::Reconciling),
                    Place::Orphaned
                );
            }
        }
    }

    fn dispatch(&mut self, index: WorkerIndex, job: JobId) {
        let ticket = self.open[&job.0].ticket;
        assert!(self.is_next(&ticket), "out of order, or two at once");
        assert!(self.suits(index, &ticket) && !self.stopping);
        assert!(ticket.deadline.is_none_or(|deadline| self.now < deadline));
        let open = self.open.get_mut(&job.0).unwrap();
        assert_eq!(
            std::mem::replace(&mut open.place, Place::Running),
            Place::Queued
        );
        assert!(
            open.deliveries <= u32::from(!ticket.mutation),
            "tried too often"
        );
        let limit = ticket.run_limit.map(|limit| self.now + limit);
        (open.due, open.overdue) = (limit.into_iter().chain(ticket.deadline).min(), false);
        let worker = self.workers.get_mut(&index).unwrap();
        assert!(worker.ready && !worker.ending && worker.job.replace(job).is_none());
        (worker.since, worker.stopped) = (self.now, None);
    }

    /// What must hold between events.
    fn check(&self) {
        let queued = self.at(Place::Queued).count();
        assert_eq!(self.scheduler.queued(), queued);
        // Only a job that a worker has given back may be beyond the capacity.
        assert!(queued <= self.pool.queue_capacity.get() + self.most_workers);
        assert!(
            self.scheduler
                .next_tick()
                .is_none_or(|tick| tick > self.now),
            "it spins"
        );
        for open in self.open.values() {
            let is_late = open.ticket.deadline.is_some_and(|it| it <= self.now);
            match open.place {
                Place::Queued => assert!(!is_late && !self.stopping),
                Place::Running => {
                    assert_eq!(open.due.is_some_and(|it| it <= self.now), open.overdue)
                }
                Place::Orphaned => panic!("a mutation is not reconciled"),
                Place::Reconciling => {}
            }
        }
        let mut hot = BTreeMap::new();
        for (index, worker) in &self.workers {
            assert!(
                self.limit(worker).is_none_or(|it| self.now < it),
                "not killed"
            );
            for (session, bytes) in &worker.hot {
                assert!(
                    hot.insert(*session, (*bytes, worker)).is_none(),
                    "hot twice"
                );
            }
            if worker.ready && !worker.ending && worker.job.is_none() {
                self.check_idle(*index);
            }
        }
        let unqueued = self.open.values().filter(|it| it.place != Place::Queued);
        let busy: BTreeSet<_> = unqueued
            .filter_map(|it| Some(it.ticket.session?.id))
            .collect();
        hot.retain(|session, _| !busy.contains(session));
        let bytes: u64 = hot.values().map(|(bytes, _)| bytes).sum();
        assert!(hot.len() <= self.pool.max_hot_sessions);
        assert!(hot.len() <= 1 || bytes <= self.pool.max_hot_memory.as_u64());
    }

    /// A job waits beside an idle worker only for the one that holds its document, and briefly.
    fn check_idle(&self, index: WorkerIndex) {
        for ticket in self.at(Place::Queued) {
            if self.suits(index, ticket) && self.is_next(ticket) {
                let session = ticket.session.expect("a job waits for nothing");
                let home = self
                    .workers
                    .values()
                    .find(|it| it.hot.contains_key(&session.id));
                assert!(home.is_some_and(|it| it.job.is_some() && self.now - it.since < ms(35)));
            }
        }
    }

    /// When a worker is to be killed, unless it gets on.
    fn limit(&self, worker: &Worker) -> Option<Instant> {
        let allowed = match worker {
            Worker { killed: true, .. } => return None,
            Worker { ending: true, .. } => self.pool.shutdown_grace,
            Worker { ready: false, .. } => self.pool.startup_timeout,
            Worker { job: None, .. } => return None,
            Worker {
                stopped: Some(stopped),
                ..
            } => (*stopped - worker.since + self.pool.stop_grace).min(self.pool.command_timeout),
            Worker { .. } => self.pool.command_timeout,
        };
        Some(worker.since + allowed)
    }

    fn suits(&self, index: WorkerIndex, ticket: &Ticket) -> bool {
        index.0 <= self.pool.workers.get()
            && (ticket.short || index.0 > self.pool.interactive_workers)
    }

    /// Whether every earlier job of its session has been answered.
    fn is_next(&self, ticket: &Ticket) -> bool {
        let mut earlier = self.open.range(..ticket.job.0);
        ticket.session.is_none() || earlier.all(|(_, it)| it.ticket.session != ticket.session)
    }

    fn at(&self, place: Place) -> impl Iterator<Item = &Ticket> {
        let there = self.open.values().filter(move |open| open.place == place);
        there.map(|open| &open.ticket)
    }

    fn answer(&mut self, job: JobId, how: &str) {
        assert!(self.open.remove(&job.0).is_some(), "a second reply");
        self.count(how);
    }

    fn count(&mut self, what: &str) {
        *self.seen.entry(what.to_owned()).or_default() += 1;
    }
}

#[test]
fn every_schedule_keeps_order_and_bounds_and_answers_each_request_once() {
    let long = std::env::var("DOCWORKER_PROOF").is_ok_and(|form| form == "long");
    let schedules = if long { 100_000 } else { 1_000 };
    let mut seen = BTreeMap::new();
    for seed in 0..schedules {
        let run = std::panic::AssertUnwindSafe(|| World::new(seed, &mut seen).run());
        assert!(std::panic::catch_unwind(run).is_ok(), "seed {seed}");
    }
    println!("{schedules} schedules: {seen:?}");
    // Events, the eight refusals, two other ends of a job, and five things that befall a worker.
    assert_eq!(seen.len(), 16, "the schedules miss something: {seen:?}");
}
