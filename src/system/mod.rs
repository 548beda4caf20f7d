//! Linux: descriptors over sockets, pidfds, process memory, the clock and the log.

pub mod clock;
pub mod fault;
pub mod log;
pub mod memory;
pub mod pidfd;
pub mod process;
pub mod ready;
pub mod socket;
