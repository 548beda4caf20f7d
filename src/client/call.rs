//! One typed request, and its typed result.

use std::fs::File;
use std::marker::PhantomData;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use super::{Client, Error};
use crate::protocol::{Code, MutationId, Payload, Reply, Request, Revision, SessionId};

/// How long a full queue is waited out, and how often it is tried meanwhile.
const QUEUE_PATIENCE: Duration = Duration::from_secs(60);
const QUEUE_PAUSE: Duration = Duration::from_millis(100);

#[must_use = "a call does nothing until it is sent"]
pub struct Call<'a, P> {
    client: &'a mut Client,
    request: Request,
    file: Option<BorrowedFd<'a>>,
    payload: PhantomData<P>,
}

#[derive(Debug)]
pub struct Response<T> {
    pub result: T,
    pub session: Option<SessionId>,
    pub revision: Option<Revision>,
    /// An export's file is here, unless it was asked for inline.
    pub file: Option<File>,
    /// This is the reply as it came, with its mutation id and timing.
    pub reply: Reply,
}

impl<'a, P: Payload> Call<'a, P> {
    pub(super) fn new(client: &'a mut Client, request: Request) -> Self {
        Self {
            client,
            request,
            file: None,
            payload: PhantomData,
        }
    }

    pub fn session(mut self, session: SessionId) -> Self {
        self.request.session = Some(session);
        self
    }

    /// Gives the mutation a name of your own, which keeps it from being applied twice even when
    /// your program restarts and sends it again.
    pub fn mutation_id(mut self, id: impl Into<Option<MutationId>>) -> Self {
        self.request.mutation_id = id.into();
        self
    }

    pub fn expected_revision(mut self, revision: impl Into<Option<Revision>>) -> Self {
        self.request.expected_revision = revision.into();
        self
    }

    pub fn deadline(mut self, wait: impl Into<Option<Duration>>) -> Self {
        self.request.deadline_ms = wait.into().map(milliseconds);
        self
    }

    pub fn background(mut self) -> Self {
        self.request.background = true;
        self
    }

    /// Attaches the file for `open` or `convert`.
    pub fn file(mut self, file: &'a impl AsFd) -> Self {
        self.file = Some(file.as_fd());
        self
    }

    /// Does what [`Self::send`] does, but waits up to a minute for room in a full queue.
    pub fn send_patiently(self) -> Result<Response<P::Result>, Error> {
        self.send_while(|waited| waited < QUEUE_PATIENCE)
    }

    /// Sends the request again for as long as the queue is full and `keeps_waiting` says so.
    pub(crate) fn send_while(
        mut self,
        keeps_waiting: impl Fn(Duration) -> bool,
    ) -> Result<Response<P::Result>, Error> {
        let start = Instant::now();
        loop {
            match self.attempt() {
                Err(Error::Refused(error))
                    if error.code == Code::QueueFull && keeps_waiting(start.elapsed()) =>
                {
                    std::thread::sleep(QUEUE_PAUSE);
                }
                response => return response,
            }
        }
    }

    pub fn send(mut self) -> Result<Response<P::Result>, Error> {
        self.attempt()
    }

    fn attempt(&mut self) -> Result<Response<P::Result>, Error> {
        let (reply, file) = self.client.transmit(&mut self.request, self.file)?;
        if let Some(error) = reply.error {
            return Err(match error.code {
                // The caller cannot send it again without the id, which it may not have chosen.
                Code::OutcomeUnknown => Error::Unanswered {
                    cause: error.to_string(),
                    mutation_id: reply.mutation_id,
                },
                _ => error.into(),
            });
        }
        let json = reply.result.as_ref().map_or("", |result| result.get());
        let result = serde_json::from_str(json)
            .map_err(|error| Code::Internal.error(format!("unexpected result: {error}")))?;
        Ok(Response {
            result,
            session: reply.session,
            revision: reply.revision,
            file,
            reply,
        })
    }
}

pub(crate) fn milliseconds(time: Duration) -> u32 {
    time.as_millis().try_into().unwrap_or(u32::MAX)
}
