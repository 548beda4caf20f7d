//! Waiting for any descriptor, on the event loop or off it.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Blocks until `fd` is readable or `deadline` has passed, and says whether it is readable.
pub fn readable_before(
    fd: BorrowedFd<'_>,
    deadline: impl Into<Option<Instant>>,
) -> io::Result<bool> {
    let deadline = deadline.into();
    let ready = retry_on_intr(|| {
        let wait = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let wait = wait.and_then(|wait| wait.try_into().ok());
        poll(&mut [PollFd::new(&fd, PollFlags::IN)], wait.as_ref())
    })?;
    Ok(ready > 0)
}

pub async fn readable(fd: BorrowedFd<'_>) -> io::Result<()> {
    ready(fd, Interest::READABLE).await
}

pub async fn writable(fd: BorrowedFd<'_>) -> io::Result<()> {
    ready(fd, Interest::WRITABLE).await
}

/// Waits until the peer of a Unix socket has closed both directions, not just its writing.
pub async fn hung_up(socket: BorrowedFd<'_>) -> io::Result<()> {
    // No urgent data is ever sent, so this interest is woken by the hang-up alone.
    ready(socket, Interest::PRIORITY).await
}

/// Waits on a duplicate, since the descriptor itself may be registered already.
async fn ready(fd: BorrowedFd<'_>, interest: Interest) -> io::Result<()> {
    let duplicate = watch(fd.try_clone_to_owned()?, interest)?;
    duplicate.ready(interest).await.map(drop)
}

/// Registers a descriptor with the event loop.
#[allow(unsafe_code)]
pub fn watch(fd: OwnedFd, interest: Interest) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: an `OwnedFd` keeps one descriptor open for as long as it lives.
    Ok(unsafe { AsyncFd::register_with_interest(fd, interest) }?)
}
