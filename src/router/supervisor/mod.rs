//! How a worker is obtained and ended: the one thing that differs between the ways to run.

mod child;
mod thread;

use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;

pub use child::Children;
pub use thread::Threads;

use crate::ids::WorkerIndex;

pub trait Supervisor {
    /// Sets a worker going, and returns the connection on which it will say hello. Called on the
    /// router's thread, so it must not block.
    fn launch(&self, index: WorkerIndex) -> io::Result<(UnixStream, Box<dyn Process>)>;
}

/// One life of one worker.
pub trait Process {
    /// Becomes readable once the worker can no longer touch the store.
    fn ended(&self) -> BorrowedFd<'_>;

    fn kill(&self);

    /// Clears away what is left of a worker that has been killed or has ended, and says for the
    /// administrator how it went.
    fn bury(self: Box<Self>) -> String;
}
