//! Waiting for any descriptor, on the event loop or off it.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Blocks until `fd` is readable, and says whether that was before `deadline`.
pub fn readable_before(fd: BorrowedFd<'_>, deadline: Instant) -> io::Result<bool> {
    let ready = retry_on_intr(|| {
        let wait = deadline
            .saturating_duration_since(Instant::now())
            .try_into()
            .ok();
        poll(&mut [PollFd::new(&fd, PollFlags::IN)], wait.as_ref())
    })?;
    Ok(ready > 0)
}

pub async fn readable(fd: BorrowedFd<'_>) -> io::Result<()> {
    ready(fd, Interest::READABLE).await
}

/// Waits until the peer of a Unix socket has closed both directions, not just its writing.
pub async fn hung_up(socket: BorrowedFd<'_>) -> io::Result<()> {
    // No urgent data is ever sent, so this interest is woken by the hang-up alone.
    ready(socket, Interest::PRIORITY).await
}

/// Waits on a duplicate, since the descriptor itself may be registered already.
#[allow(unsafe_code)]
async fn ready(fd: BorrowedFd<'_>, interest: Interest) -> io::Result<()> {
    let duplicate = fd.try_clone_to_owned()?;
    // SAFETY: an `OwnedFd` keeps one descriptor open for as long as it lives.
    let registered = unsafe { AsyncFd::register_with_interest(duplicate, interest) }?;
    registered.ready(interest).await.map(drop)
}
