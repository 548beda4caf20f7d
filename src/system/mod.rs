//! Linux: descriptors over sockets, pidfds, confinement, process memory, the clock and the log.

pub mod clock;
pub mod confine;
pub mod fault;
pub mod log;
pub mod memory;
pub mod pidfd;
pub mod process;
pub mod ready;
pub mod socket;
