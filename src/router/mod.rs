//! The router: admits requests, orders them, routes them to workers, supervises those, and
//! reconciles after a death. It runs on one thread and never parses a document.

mod admission;
mod budget;
mod connection;
mod dispatcher;
mod job;
mod journal;
mod link;
mod listener;
mod lookup;
mod metrics;
mod outbox;
mod reload;
mod reports;
mod roster;
mod scheduler;
mod space;
pub mod supervisor;
mod sweeper;
mod usage;
mod wait_group;
mod wire;

use std::cell::{Cell, RefCell};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixListener;
use std::rc::Rc;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::{JoinHandle, LocalSet, spawn_blocking, spawn_local};
use tokio::time::timeout;

use crate::config::{self, Config};
use crate::store::{Claim, Store};
use crate::system::{memory, notify, ready};
use budget::Budget;
use dispatcher::{Dispatcher, Message};
use metrics::Metrics;
use supervisor::Supervisor;
use sweeper::Sweeper;
use wait_group::WaitGroup;

/// How long a draining router waits for a client to send its first request or to read a reply.
const COURTESY: Duration = Duration::from_secs(1);

pub type Reload = fn() -> Result<Config, config::Error>;

pub struct Router {
    pub config: Config,
    pub store: Store,
    pub claim: Claim,
    pub supervisor: Box<dyn Supervisor>,
    /// The router stops after this long without a client.
    pub exit_when_idle: Option<Duration>,
    /// Where SIGHUP gets the pool's new size from.
    pub reload: Option<Reload>,
}

/// What the router's tasks have in common.
struct Shared {
    config: Config,
    store: Store,
    claim: Claim,
    supervisor: Box<dyn Supervisor>,
    budget: Rc<Budget>,
    /// This is held while a large request is parsed, since it is then in memory more than once.
    parsing: Semaphore,
    space: Rc<space::Space>,
    sweeper: Sweeper,
    metrics: Rc<Metrics>,
    journal: journal::Journal,
    /// The router's settings that the last reload found changed, and could not apply.
    needs_restart: RefCell<Vec<String>>,
    reports: reports::Reports,
    dispatcher: mpsc::UnboundedSender<Message>,
    connections: WaitGroup,
    /// Connections that have yet to send a request.
    newcomers: WaitGroup,
    /// Requests whose reply has yet to be written.
    unanswered: WaitGroup,
    draining: Cell<bool>,
    serial: Cell<u64>,
}

impl Shared {
    fn tell(&self, message: Message) {
        // Once the dispatcher has ended, the process is about to.
        let _ = self.dispatcher.send(message);
    }

    fn serial(&self) -> u64 {
        self.serial.replace(self.serial.get() + 1)
    }
}

impl Router {
    /// Serves until SIGTERM or SIGINT, then drains and ends the workers. `listen` is called once
    /// those signals are handled, so that whoever sees the socket can send them.
    pub fn run(self, listen: impl FnOnce() -> io::Result<UnixListener>) -> io::Result<()> {
        let (signalled, signal) = io::pipe()?;
        for number in [SIGTERM, SIGINT] {
            signal_hook::low_level::pipe::register(number, signal.try_clone()?)?;
        }
        let serve = self.serve(listen()?, signalled);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        // The future that is blocked on is polled whenever any task wakes, so it does nothing itself.
        let tasks = LocalSet::new();
        let outcome = tasks.block_on(&runtime, joined(tasks.spawn_local(serve)));
        // A sweep may be under way, or a read of a client's file stuck; neither is worth a wait.
        runtime.shutdown_background();
        outcome
    }

    async fn serve(self, listener: UnixListener, signalled: io::PipeReader) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        let listener = tokio::net::UnixListener::from_std(listener)?;
        let (dispatcher, inbox) = mpsc::unbounded_channel();
        let shared = Rc::new(Shared {
            budget: Budget::new(self.config.pool.max_in_flight.as_u64()),
            parsing: Semaphore::new(1),
            space: Rc::new(space::Space::new(
                self.config.store.clone(),
                self.store.clone(),
            )),
            sweeper: Sweeper::new(self.config.store.max_exports.as_u64()),
            metrics: Rc::new(Metrics::new()),
            journal: journal::Journal::default(),
            needs_restart: RefCell::default(),
            reports: reports::Reports::default(),
            config: self.config,
            store: self.store,
            claim: self.claim,
            supervisor: self.supervisor,
            dispatcher,
            connections: WaitGroup::default(),
            newcomers: WaitGroup::default(),
            unanswered: WaitGroup::default(),
            draining: Cell::new(false),
            serial: Cell::new(0),
        });
        let front = async {
            let hang_ups = self.reload.map(reload::hang_ups).transpose()?;
            tracing::info!("ready, with {} workers", shared.config.pool.workers);
            notify::ready();
            // Parsing the command line and the settings has left garbage.
            memory::give_back();
            tokio::select! {
                signal = ready::readable(signalled.as_fd()) => signal?,
                () = idle_for(self.exit_when_idle, &shared) => {}
                failure = reload::follow(hang_ups, &shared) => failure?,
                never = listener::accept(&listener, &shared) => never,
                never = shared.budget.give_back_memory() => never,
                never = shared.space.keep_totals_saved() => never,
                never = sweeper::sweep_exports(&shared) => never,
                never = sweeper::sweep_sessions(&shared) => never,
            }
            drop(listener);
            drain(&shared).await;
            io::Result::Ok(())
        };
        let dispatching = spawn_local(Dispatcher::new(Rc::clone(&shared)).run(inbox));
        let back = async {
            joined(dispatching).await;
            Ok(())
        };
        tokio::try_join!(front, back)?;
        let last_replies = job::LOCK_WAIT_AFTER_DEATH.min(shared.config.pool.shutdown_grace);
        let _ = timeout(last_replies, shared.unanswered.none()).await;
        let _ = timeout(COURTESY, shared.space.save_totals()).await;
        tracing::info!("stopped");
        Ok(())
    }
}

async fn drain(shared: &Shared) {
    tracing::info!("draining");
    shared.draining.set(true);
    // Lets the connections that were accepted last count themselves.
    tokio::task::yield_now().await;
    let _ = timeout(COURTESY, shared.newcomers.none()).await;
    let _ = timeout(shared.config.pool.shutdown_grace, shared.unanswered.none()).await;
    shared.tell(Message::Stop);
}

async fn idle_for(duration: Option<Duration>, shared: &Shared) {
    let Some(duration) = duration else {
        return std::future::pending().await;
    };
    loop {
        shared.connections.none().await;
        // Each new connection takes a serial number.
        let seen = shared.serial.get();
        tokio::time::sleep(duration).await;
        if shared.serial.get() == seen {
            return;
        }
    }
}

/// Runs work that may block on another thread.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    joined(spawn_blocking(work)).await
}

/// Waits for a task, and passes on its panic.
async fn joined<T>(task: JoinHandle<T>) -> T {
    match task.await {
        Ok(output) => output,
        Err(error) => std::panic::resume_unwind(error.into_panic()),
    }
}
