//! Waiting on the event loop for descriptors that tokio has no type for.

use std::io;
use std::os::fd::BorrowedFd;

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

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
