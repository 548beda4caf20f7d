//! One client's connection: frames in, replies out, and no harm from a client that stalls.

use std::future::pending;
use std::io;
use std::os::fd::AsFd;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::timeout;

use super::Shared;
use super::admission::{self, Frame};
use super::dispatcher::Message;
use super::outbox::{Outbox, Outgoing, Responder};
use super::scheduler::Client;
use super::wire::Wire;
use crate::protocol::{Code, frame};
use crate::system::ready;
use crate::system::socket::Attached;

/// Requests that a client may send beyond the queue's capacity before it must read a reply.
const UNREAD_REPLIES: usize = 4096;
/// A client that moves no byte for this long is dropped if others need the memory that it holds.
const STALL: Duration = Duration::from_secs(1);

struct Connection {
    stream: Wire,
    client: Client,
    shared: Rc<Shared>,
}

pub async fn serve(stream: Wire, client: Client, shared: Rc<Shared>) {
    let connection = Connection {
        stream,
        client,
        shared,
    };
    let (outbox, replies) = mpsc::unbounded_channel();
    let reading = async {
        match connection.read_requests(outbox).await {
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error),
            // The replies that are still owed are written, unless the client has really gone.
            _ => match ready::hung_up(connection.stream.as_fd()).await {
                Ok(()) => Ok(()),
                Err(_) => pending().await,
            },
        }
    };
    let ending = tokio::select! {
        biased;
        ending = connection.write_replies(replies) => ending,
        ending = reading => ending,
    };
    if ending.is_err_and(|error| error.kind() == io::ErrorKind::TimedOut) {
        tracing::warn!(uid = %client.owner, pid = client.pid, "dropped a client that stalled");
    }
    connection.shared.reports.forget(client);
    connection.shared.tell(Message::Disconnect(client));
}

impl Connection {
    async fn read_requests(&self, outbox: Outbox) -> io::Result<()> {
        let shared = &self.shared;
        let pool = &shared.config.pool;
        let places = pool.queue_capacity.get() + UNREAD_REPLIES;
        let window = Arc::new(Semaphore::new(places));
        let limit = frame::limit_for(pool.max_input.as_u64());
        // A client that was accepted is served its first request, even by a router that drains.
        let mut newcomer = Some(shared.newcomers.hold());
        loop {
            // Replies cannot be refused room, so a client that lets them pile up must read first.
            let is_owed_replies = || window.available_permits() < places;
            shared.budget.wait_while_overdrawn(is_owed_replies).await;
            let place = Arc::clone(&window).acquire_owned().await;
            let place = place.expect("the window is never closed");
            let mut header = [0; frame::HEADER];
            let mut fd = None;
            let begun = self.stream.receive(&mut header, &mut fd).await?;
            let responder = Responder::new(outbox.clone(), place, self.client.owner, shared);
            let first = newcomer.take().is_some();
            self.fill(&mut header[begun..], &mut fd).await?;

            let length = frame::length(header);
            if length > limit {
                // Nothing after this can be trusted to be a frame, so the connection ends.
                let error = Code::TooLarge.error(format!(
                    "a frame of {length} bytes is over the limit of {limit}, which follows from \
                     pool.max-input ({})",
                    ByteSize(pool.max_input.as_u64())
                ));
                responder.refuse(error.loggable());
                return Ok(());
            }
            let reserve = shared.budget.reserve(length as u64);
            let Ok(reservation) = timeout(pool.client_timeout, reserve).await else {
                responder.refuse(admission::no_room());
                return Ok(());
            };
            let mut body = vec![0; length];
            self.fill(&mut body, &mut fd).await?;
            let frame = Frame {
                body,
                fd,
                reservation,
                too_late: shared.draining.get() && !first,
            };
            admission::admit(frame, self.client, responder, shared).await;
        }
    }

    async fn write_replies(
        &self,
        mut replies: mpsc::UnboundedReceiver<Outgoing>,
    ) -> io::Result<()> {
        while let Some(outgoing) = replies.recv().await {
            let ready = outgoing.encode(&self.shared).await;
            let mut fd = ready.file.as_ref().map(AsFd::as_fd);
            let mut rest = &ready.frame[..];
            let begun = Instant::now();
            while !rest.is_empty() {
                let send = self.stream.send(rest, fd.take());
                rest = &rest[self.patiently(begun, send).await?..];
            }
        }
        Ok(())
    }

    async fn fill(&self, mut buffer: &mut [u8], fd: &mut Attached) -> io::Result<()> {
        let begun = Instant::now();
        while !buffer.is_empty() {
            let receive = self.stream.receive(buffer, fd);
            let count = self.patiently(begun, receive).await?;
            buffer = &mut buffer[count..];
        }
        Ok(())
    }

    /// Waits for one step of moving a frame that was `begun` earlier.
    async fn patiently(
        &self,
        begun: Instant,
        step: impl Future<Output = io::Result<usize>>,
    ) -> io::Result<usize> {
        let mut step = pin!(step);
        let allowed = self.shared.config.pool.client_timeout;
        while let Some(left) = allowed.checked_sub(begun.elapsed()) {
            match timeout(left.min(STALL), &mut step).await {
                Ok(moved) => return moved,
                Err(_) if self.shared.budget.is_contended() => break,
                Err(_) => {}
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}
