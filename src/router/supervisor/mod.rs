//! How a worker is obtained and ended: the one thing that differs between the ways to run.

mod child;
mod fleet;
mod thread;

use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;

pub use child::Children;
pub use fleet::Fleet;
pub use thread::Threads;

use crate::protocol::ids::WorkerIndex;
use crate::protocol::worker::Hello;
use crate::system::pidfd::Pidfd;

pub trait Supervisor {
    /// Sets a worker going, and returns the connection on which it will say hello. Called on the
    /// router's thread, so it must not block.
    fn launch(&self, index: WorkerIndex) -> io::Result<(UnixStream, Box<dyn Process>)>;

    /// The systemd unit that runs this worker, if one does.
    fn unit(&self, _index: WorkerIndex) -> Option<String> {
        None
    }

    /// Whether nothing bounds a worker's memory unless the worker does.
    fn leaves_memory_to_workers(&self) -> bool {
        false
    }
}

/// One life of one worker.
pub trait Process {
    /// Learns from its hello who the worker is, if launching it did not tell. `sender` is the pid
    /// that the kernel recorded with the hello.
    fn identify(&mut self, _hello: &Hello, _pidfd: Pidfd, _sender: Option<u32>) -> io::Result<()> {
        Ok(())
    }

    /// A descriptor that becomes readable once the worker can no longer touch the store. There is
    /// none until the worker is identified.
    fn ended(&self) -> Option<BorrowedFd<'_>>;

    fn kill(&self);

    /// Clears away what is left of a worker that has been killed or has ended, and says for the
    /// administrator how it went.
    fn bury(self: Box<Self>) -> String;
}
