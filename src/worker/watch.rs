//! Watches the running job from another thread, and stops it when the router says so or when
//! memory runs short. The watch wakes only at each tick, and not for each job.

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use bytesize::ByteSize;

use crate::protocol::{Code, Error};
use crate::system::{memory, process, socket};

const TICK: Duration = Duration::from_millis(20);

/// The most that a worker may hold.
#[derive(Clone, Copy)]
pub enum MemoryLimit {
    /// The limit of the worker's unit, at which the kernel kills it.
    OfUnit(u64),
    /// A limit at which the worker ends itself.
    Own(u64),
}

impl MemoryLimit {
    pub fn find(own: Option<u64>) -> Option<Self> {
        (own.map(Self::Own)).or_else(|| memory::own_cgroup_limit().map(Self::OfUnit))
    }

    pub fn bytes(self) -> u64 {
        let (Self::OfUnit(bytes) | Self::Own(bytes)) = self;
        bytes
    }

    /// The memory at which a job is stopped. The rest is for what it allocates before it next polls.
    pub fn for_jobs(self) -> u64 {
        self.bytes() / 8 * 7
    }

    pub fn refusal(self, what: &'static str) -> Error {
        let setting = match self {
            Self::OfUnit(_) => "MemoryMax= of its unit",
            Self::Own(_) => "pool.worker-memory",
        };
        let limit = ByteSize(self.bytes());
        Code::TooLarge
            .error(format!(
                "{what} more memory than a worker has for it; {setting} is {limit}"
            ))
            .loggable()
    }
}

#[derive(Default)]
struct State {
    /// The stop flag of the job that runs.
    flag: Option<Arc<AtomicBool>>,
    /// Why the flag was raised.
    cause: Option<Error>,
    /// Whether a job has started since the last tick.
    is_fresh: bool,
    /// Whether a job has lasted from one tick to the next.
    was_long: bool,
}

pub struct Watch {
    state: Arc<Mutex<State>>,
    thread: Thread,
}

impl Watch {
    pub fn start(router: &UnixStream, limit: Option<MemoryLimit>) -> io::Result<Self> {
        let state = Arc::default();
        // The thread ends with the watch, and so does its hold on the connection.
        let (shared, router) = (Arc::downgrade(&state), router.try_clone()?);
        let watch = move || watch(&shared, &router, limit);
        let thread = thread::Builder::new().name("watch".into()).spawn(watch)?;
        let thread = thread.thread().clone();
        Ok(Self { state, thread })
    }

    /// Runs a job, unless it is stopped.
    pub fn run<T>(&self, job: impl FnOnce() -> T) -> Result<T, Error> {
        let flag = Arc::new(AtomicBool::new(false));
        let mut state = lock(&self.state);
        (state.flag, state.is_fresh) = (Some(Arc::clone(&flag)), true);
        drop(state);
        self.thread.unpark();
        let outcome = docx::stop::run(&flag, job);
        let mut state = lock(&self.state);
        state.flag = None;
        let cause = state.cause.take();
        drop(state);
        outcome.map_err(|_| cause.expect("a flag is raised with its cause"))
    }

    /// Whether a job since the last call ran for long enough to have used much memory.
    pub fn saw_long_job(&self) -> bool {
        std::mem::take(&mut lock(&self.state).was_long)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.state = Arc::default();
        self.thread.unpark();
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("no holder panics")
}

fn watch(state: &Weak<Mutex<State>>, router: &UnixStream, limit: Option<MemoryLimit>) {
    loop {
        thread::sleep(TICK);
        let Some(shared) = state.upgrade() else {
            return;
        };
        let is_busy = lock(&shared).tick(router, limit);
        drop(shared);
        if !is_busy {
            thread::park();
        }
    }
}

impl State {
    /// Says whether jobs are running.
    fn tick(&mut self, router: &UnixStream, limit: Option<MemoryLimit>) -> bool {
        let was_fresh = std::mem::take(&mut self.is_fresh);
        let Some(flag) = &self.flag else {
            return was_fresh;
        };
        self.was_long |= !was_fresh;
        let held = limit.zip(memory::own_anonymous());
        if matches!(held, Some((MemoryLimit::Own(most), held)) if held > most) {
            tracing::error!("the worker holds more than pool.worker-memory, and ends");
            process::exit_with_descendants();
        }
        if self.cause.is_none() {
            let short = held.filter(|(limit, held)| *held > limit.for_jobs());
            self.cause = short.map(|(limit, _)| limit.refusal("the command needs"));
            // The only order that comes while a job runs is the one to stop.
            if socket::has_bytes(router) {
                let cause = "the deadline passed or the client left; nothing was changed";
                self.cause = Some(Code::Timeout.error(cause));
            }
            flag.store(self.cause.is_some(), Relaxed);
        }
        true
    }
}
