//! The engine on a thread of the router's own process, for `pool.enabled = false`.

use std::io::{self, PipeReader};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use super::{Process, Supervisor};
use crate::protocol::ids::WorkerIndex;

/// The engine gets as much stack as a worker process's main thread has.
const STACK_BYTES: usize = 8 << 20;

pub struct Threads {
    pub engine: fn(UnixStream) -> io::Result<()>,
}

/// The pipe reaches end of file when the thread ends.
struct Thread(PipeReader);

impl Supervisor for Threads {
    fn launch(&self, _: WorkerIndex) -> io::Result<(UnixStream, Box<dyn Process>)> {
        let (ours, theirs) = UnixStream::pair()?;
        let (ended, alive) = io::pipe()?;
        let engine = self.engine;
        std::thread::Builder::new()
            .name("engine".into())
            .stack_size(STACK_BYTES)
            .spawn(move || {
                let _alive = alive;
                if let Err(error) = engine(theirs) {
                    tracing::warn!(%error, "the engine failed");
                }
            })?;
        Ok((ours, Box::new(Thread(ended))))
    }
}

impl Process for Thread {
    fn ended(&self) -> Option<BorrowedFd<'_>> {
        Some(self.0.as_fd())
    }

    /// A thread cannot be killed. It ends when it finds its connection closed.
    fn kill(&self) {}

    fn bury(self: Box<Self>) -> String {
        "the engine's thread was given up".to_owned()
    }
}
