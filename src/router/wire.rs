//! Frames on the router's non-blocking sockets.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::protocol::frame;
use crate::system::ready;
use crate::system::socket::{self, Attached};

/// How often a full socket is tried while there is no descriptor to watch it with.
const RETRY: Duration = Duration::from_millis(10);

/// A connection to a client or a worker. It is watched for room to write only while it is full,
/// since the kernel would otherwise wake the router each time that the peer reads.
pub struct Wire(AsyncFd<OwnedFd>);

impl Wire {
    /// The stream must be non-blocking.
    pub fn new(stream: UnixStream) -> io::Result<Self> {
        ready::watch(stream.into(), Interest::READABLE).map(Self)
    }

    /// Receives at least one byte.
    pub async fn receive(&self, buffer: &mut [u8], fd: &mut Attached) -> io::Result<usize> {
        let receive = |stream: &OwnedFd| socket::receive(stream, buffer, fd);
        match self.0.async_io(Interest::READABLE, receive).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            count => Ok(count),
        }
    }

    /// Waits until there is something to read, and says who sent it if the socket records that.
    pub async fn next_sender(&self) -> io::Result<Option<u32>> {
        let peek = |stream: &OwnedFd| socket::next_sender(stream);
        self.0.async_io(Interest::READABLE, peek).await
    }

    /// Sends at least one byte, and `fd` with it.
    pub async fn send(&self, bytes: &[u8], fd: Option<BorrowedFd<'_>>) -> io::Result<usize> {
        loop {
            match socket::send(self, bytes, fd) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                sent => return sent,
            }
            if ready::writable(self.as_fd()).await.is_err() {
                tokio::time::sleep(RETRY).await;
            }
        }
    }

    /// Reads a frame from a worker. How long that may take is the scheduler's business.
    pub async fn read<T: DeserializeOwned>(
        &self,
        limit: usize,
    ) -> io::Result<(T, Option<OwnedFd>)> {
        let mut fd = None;
        let mut fill = async |mut buffer: &mut [u8]| {
            while !buffer.is_empty() {
                let count = self.receive(buffer, &mut fd).await?;
                buffer = &mut buffer[count..];
            }
            io::Result::Ok(())
        };
        let mut header = [0; frame::HEADER];
        fill(&mut header).await?;
        if frame::length(header) > limit {
            return Err(io::Error::other("it sent an oversized frame"));
        }
        let mut body = vec![0; frame::length(header)];
        fill(&mut body).await?;
        Ok((frame::decode(&body)?, fd.transpose()?))
    }

    /// Writes an encoded frame to a worker.
    pub async fn write(&self, mut frame: &[u8], mut fd: Option<BorrowedFd<'_>>) -> io::Result<()> {
        while !frame.is_empty() {
            frame = &frame[self.send(frame, fd.take()).await?..];
        }
        Ok(())
    }
}

impl AsFd for Wire {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.get_ref().as_fd()
    }
}
