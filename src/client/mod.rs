//! The typed client. It names every mutation, and reconnects and resends when the service
//! restarts, so each mutation is applied once.
//!
//! ```no_run
//! use docworker::client::{Client, Endpoint};
//! use docworker::protocol::{Create, Edit, Export, Format, Op};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut client = Client::new(Endpoint::discover()?);
//! let session = client.request(Create::default()).send()?.session.unwrap();
//!
//! let ops = vec![Op::Append { markdown: "Total: **12**".into() }];
//! client.request(Edit::from(ops)).session(session).send()?;
//!
//! let export = Export { format: Format::Pdf, ..Export::default() };
//! let mut pdf = client.request(export).session(session).send()?.file.unwrap();
//! std::io::copy(&mut pdf, &mut std::fs::File::create("total.pdf")?)?;
//! # Ok(())
//! # }
//! ```

mod call;
mod endpoint;
mod hang_up;

use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::fs::{MemfdFlags, memfd_create};

pub(crate) use call::milliseconds;
pub use call::{Call, Response};
pub use endpoint::{Endpoint, UserService};
pub(crate) use hang_up::{HangUp, Line};

use crate::protocol::{self, Code, MutationId, Payload, Reply, Request, Tenant, frame};

/// How long a service that has gone away is waited for.
const PATIENCE: Duration = Duration::from_secs(30);
const MAX_ATTEMPTS: u32 = 30;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The service answered, with an error.
    #[error(transparent)]
    Refused(#[from] protocol::Error),
    /// The request was never sent.
    #[error("cannot reach {}: {cause}", socket.display())]
    Unreachable { socket: PathBuf, cause: String },
    /// The request was sent, and may have been carried out.
    #[error("no answer from the service: {cause}{}", resend_hint(mutation_id.as_ref()))]
    Unanswered {
        cause: String,
        mutation_id: Option<MutationId>,
    },
}

/// A front end tells its own client of the router's absence as it does of any other error.
impl From<Error> for protocol::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(error) => error,
            Error::Unanswered {
                mutation_id: Some(_),
                ..
            } => Code::OutcomeUnknown.error(error),
            _ => Code::Unavailable.error(error),
        }
    }
}

fn resend_hint(id: Option<&MutationId>) -> String {
    id.map(|id| {
        let id = id.as_str();
        format!("; to learn the outcome, send the request again with mutation id {id}")
    })
    .unwrap_or_default()
}

/// An empty file in memory, for content that a request is to attach.
pub(crate) fn memory_file() -> io::Result<File> {
    Ok(memfd_create("input", MemfdFlags::CLOEXEC)?.into())
}

/// One connection, made when it is first needed, with one request on it at a time.
pub struct Client {
    endpoint: Endpoint,
    stream: Option<Arc<UnixStream>>,
    line: Line,
    /// Once the service has been seen, its absence is taken for a restart.
    has_connected: bool,
    restart_patience: Duration,
    terms: Option<Terms>,
    sent: u64,
    tenant: Option<Tenant>,
}

#[derive(Clone, Copy)]
struct Terms {
    background: bool,
    run_limit: Duration,
}

impl Client {
    pub fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            stream: None,
            line: Line::default(),
            has_connected: false,
            restart_patience: PATIENCE,
            terms: None,
            sent: 0,
            tenant: None,
        }
    }

    /// Makes later requests on behalf of one of the user's tenants or, given none, of the user.
    #[must_use]
    pub fn acting_for(mut self, tenant: Option<Tenant>) -> Self {
        self.tenant = tenant;
        self
    }

    #[must_use]
    pub(crate) fn on_line(mut self, line: Line) -> Self {
        self.line = line;
        self
    }

    /// Decides for every request whether it is background work and, unless it is a mutation, how
    /// long a worker may take over it.
    #[must_use]
    pub fn with_terms(mut self, background: bool, run_limit: Duration) -> Self {
        self.terms = Some(Terms {
            background,
            run_limit,
        });
        self
    }

    /// Sets how long to wait for a service that has gone away. The default is 30 seconds.
    #[must_use]
    pub fn with_patience(mut self, patience: Duration) -> Self {
        self.restart_patience = patience;
        self
    }

    pub fn request<P: Payload>(&mut self, payload: P) -> Call<'_, P> {
        self.sent += 1;
        let id = self.sent.to_string();
        Call::new(self, Request::new(id, payload.into()))
    }

    /// Sends any request and returns its reply, good or bad, with the file attached to it.
    pub fn exchange(
        &mut self,
        mut request: Request,
        file: Option<BorrowedFd<'_>>,
    ) -> Result<(Reply, Option<File>), Error> {
        self.transmit(&mut request, file)
    }

    /// The request is borrowed, since it may be large and its sender may want to repeat it.
    fn transmit(
        &mut self,
        request: &mut Request,
        file: Option<BorrowedFd<'_>>,
    ) -> Result<(Reply, Option<File>), Error> {
        if request.command.is_mutation() {
            request.mutation_id.get_or_insert_with(MutationId::random);
        }
        request.tenant = self.tenant.or(request.tenant);
        if let Some(Terms {
            background,
            run_limit,
        }) = self.terms
        {
            request.background = background;
            request.run_limit_ms =
                (!request.command.is_mutation()).then(|| milliseconds(run_limit));
        }
        let frame = frame::encode(&request);
        let unanswered = |cause: String| Error::Unanswered {
            cause,
            mutation_id: request.mutation_id.clone(),
        };
        // An earlier attempt may have committed, and a later one's "nothing was changed" would
        // speak only for itself.
        let mut in_doubt = false;
        let mut cause = String::new();
        for attempt in 0..MAX_ATTEMPTS {
            std::thread::sleep(Duration::from_millis(20) * attempt);
            let stream = match self.connect() {
                Err(error) if attempt > 0 => return Err(unanswered(error.to_string())),
                stream => stream?,
            };
            // The service may have refused a frame that it did not read to the end, and said why.
            let written = frame::write(&stream, &frame, file);
            let (reply, file): (Reply, _) = match written {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
                _ => frame::read(&stream),
            }
            .unwrap_or_else(|error| {
                in_doubt = request.mutation_id.is_some();
                let lost = Code::ShuttingDown.error(format!("the connection was lost: {error}"));
                (Reply::refusal(None, lost), None)
            });
            let resend = reply.error.as_ref().filter(|error| {
                let silent_on_earlier = error.retryable || error.code == Code::Quarantined;
                error.code == Code::ShuttingDown || (in_doubt && silent_on_earlier)
            });
            if let Some(error) = resend {
                cause.clone_from(&error.message);
                continue;
            }
            // A reply without an id is the last on its connection.
            self.stream = reply.id.is_some().then_some(stream);
            return Ok((reply, file.map(File::from)));
        }
        Err(unanswered(cause))
    }

    fn patience(&self) -> Duration {
        if self.has_connected {
            self.restart_patience
        } else {
            self.endpoint.first_patience()
        }
    }

    fn connect(&mut self) -> Result<Arc<UnixStream>, Error> {
        if let Some(stream) = self.stream.take() {
            return Ok(stream);
        }
        let start = Instant::now();
        while !self.line.is_dead() {
            match self.endpoint.connect() {
                Err(_) if start.elapsed() < self.patience() => {
                    std::thread::sleep(Duration::from_millis(20));
                }
                stream => {
                    if let Some(stream) = self.line.join(stream?) {
                        self.has_connected = true;
                        return Ok(stream);
                    }
                }
            }
        }
        Err(Error::Unreachable {
            socket: self.endpoint.socket(),
            cause: "the caller has left".into(),
        })
    }
}
