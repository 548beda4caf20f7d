//! Unattended work: many named processors in one process, each a client of the router.
//!
//! A [`Processor`] does one unit of work. A runner calls it in a loop, on a thread of its own. The
//! monitor knows only the runners, and replaces one that has stopped making progress.

pub mod folder;
mod merge;
mod monitor;
mod notifier;
pub mod queue;
mod reporter;
mod router_client;
mod runner;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use monitor::StuckThreads;
pub use notifier::Notifier;
pub use reporter::LONGEST_GAP as LONGEST_REPORT_GAP;
pub use runner::Lease;

use crate::client::Endpoint;
use crate::config::{Config, Source};
use monitor::Monitor;
use router_client::RouterClient;
use runner::Group;

pub trait Processor: Send {
    /// Does one unit of work, if there is any. Nothing may be published once `lease` is revoked.
    fn work(&mut self, lease: &Lease) -> Result<Outcome, Obstacle>;

    /// How long a unit may go without progress.
    fn budget(&self) -> Duration;
}

pub enum Outcome {
    Done,
    /// The input was at fault, and has been put aside with the reason.
    Failed,
    NoWork,
    /// There may be work after this long, with no notification.
    NotYet(Duration),
}

/// What keeps a processor from working, through no fault of an input's. It is logged and shown to
/// every user, so it holds no document's name or content.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Obstacle(String);

impl From<io::Error> for Obstacle {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}

/// Makes an instance of a processor: one for each runner, and another after each reset.
type Factory = Box<dyn Fn() -> Box<dyn Processor> + Send + Sync>;

/// The configured processors, ready to run.
pub struct Host {
    monitor: Monitor,
    endpoint: Endpoint,
    grace: Duration,
}

impl Host {
    pub fn new(config: &Config, endpoint: Endpoint) -> io::Result<Self> {
        let (watcher, changes) = (folder::Watcher::start(), Arc::<Notifier>::default());
        let mut nats = None;
        let mut groups = Vec::new();
        for settings in &config.processors {
            let notifier = Arc::<Notifier>::default();
            let router = RouterClient::new(endpoint.clone(), settings, &config.pool);
            let factory = match settings.source() {
                Source::Folder { folder, output } => {
                    folder::factory(settings, [folder, output], router, &watcher, &notifier)
                }
                Source::Queue(name) => {
                    let runtime = match &nats {
                        Some(runtime) => runtime,
                        None => nats.insert(queue::start_runtime()?),
                    };
                    queue::factory(settings, name, &config.nats, router, runtime, &notifier)
                }
            };
            groups.push(Group::new(settings, factory, notifier, &changes));
        }
        Ok(Self {
            monitor: Monitor::new(groups, changes),
            endpoint,
            grace: config.pool.shutdown_grace,
        })
    }

    /// Calling the result makes [`Self::run`] return, once the units under way have ended.
    pub fn stopper(&self) -> impl FnOnce() + Send + use<> {
        self.monitor.stopper()
    }

    pub fn run(self) -> Result<(), StuckThreads> {
        let (groups, changes) = self.monitor.subjects();
        std::thread::spawn(move || reporter::run(self.endpoint, &groups, &changes));
        self.monitor.run(self.grace)
    }
}

/// One runner's panic must not spread to its neighbours.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
