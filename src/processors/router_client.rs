//! Handing documents to the router, and telling a bad input from a bad moment.

use std::fs::File;
use std::io::{self, Read};
use std::time::Duration;

use bytesize::ByteSize;

use super::{Lease, Obstacle};
use crate::client::{self, Client, Endpoint, Response, memory_file};
use crate::config::{self, Pool};
use crate::protocol::{self, Code, Convert, Health, Payload, Status};

/// A runner tries again by itself, so it need not wait out a long restart within one request.
const ROUTER_PATIENCE: Duration = Duration::from_secs(2);

pub enum Fault {
    /// Trying again would change nothing. The message may quote the document.
    Input(protocol::Error),
    Obstacle(Obstacle),
}

impl<T: Into<Obstacle>> From<T> for Fault {
    fn from(obstacle: T) -> Self {
        Self::Obstacle(obstacle.into())
    }
}

/// What came of an input.
#[derive(Default)]
pub struct Product {
    pub file: Option<File>,
    /// If there is also a file, this lists the records that a merge left out of it.
    pub failure: Option<protocol::Error>,
    pub warnings: Vec<String>,
}

impl Product {
    /// Returns what there is to publish about an input, unless an obstacle came between.
    pub fn judge(made: Result<Self, Fault>, processor: &str) -> Result<Self, Obstacle> {
        let product = match made {
            Ok(product) => product,
            Err(Fault::Input(error)) => Self {
                failure: Some(error),
                ..Self::default()
            },
            Err(Fault::Obstacle(obstacle)) => return Err(obstacle),
        };
        if let Some(protocol::Error { code, .. }) = product.failure {
            tracing::info!(processor, %code, "{processor}: an input failed: {code}");
        }
        Ok(product)
    }
}

/// One instance's connection to the router, and the terms on which it sends work.
pub struct RouterClient {
    endpoint: Endpoint,
    /// The client is made when it is first needed.
    client: Option<Client>,
    background: bool,
    pub budget: Duration,
    max_input: ByteSize,
}

impl Clone for RouterClient {
    /// A clone has a connection of its own.
    fn clone(&self) -> Self {
        Self {
            endpoint: self.endpoint.clone(),
            client: None,
            ..*self
        }
    }
}

impl RouterClient {
    pub fn new(endpoint: Endpoint, settings: &config::Processor, pool: &Pool) -> Self {
        Self {
            endpoint,
            client: None,
            background: settings.priority.is_background(),
            budget: settings.time_budget,
            max_input: pool.max_input,
        }
    }

    /// Only the router knows when a job leaves its queue, so it keeps the budget meanwhile.
    pub fn connect(&self) -> Client {
        (Client::new(self.endpoint.clone()).with_patience(ROUTER_PATIENCE))
            .with_terms(self.background, self.budget)
    }

    fn client(&mut self) -> &mut Client {
        let client = self.client.take().unwrap_or_else(|| self.connect());
        self.client.insert(client)
    }

    /// Whether the router could take a job now. Asking wakes no worker.
    pub fn check_router(&mut self, lease: &Lease) -> Result<(), Obstacle> {
        match lease.off_the_clock(|| self.client().request(Status {}).send()) {
            Ok(status) if status.result.health != Health::Unavailable => Ok(()),
            Ok(_) => Err(Obstacle("the router has no workers".into())),
            Err(error) => Err(Obstacle(error.to_string())),
        }
    }

    pub fn check_size(&self, bytes: u64) -> Result<(), Fault> {
        let (size, max) = (ByteSize(bytes), self.max_input);
        if size > max {
            Err(Fault::Input(Code::TooLarge.error(format!(
                "the file has {size}, and pool.max-input allows {max}"
            ))))
        } else {
            Ok(())
        }
    }

    /// Reads a file into memory, so that a share which hangs holds this runner and not the router.
    pub fn load(&self, file: File) -> Result<File, Fault> {
        let size = file.metadata()?.len();
        self.check_size(size)?;
        let mut copy = memory_file()?;
        io::copy(&mut file.take(size), &mut copy)?;
        Ok(copy)
    }

    pub fn convert(
        &mut self,
        convert: Convert,
        input: &File,
        lease: &Lease,
    ) -> Result<Product, Fault> {
        let convert = Convert {
            inline: false,
            keep: Some(false),
            ..convert
        };
        let response = self.send(convert, input, lease)?;
        Ok(Product {
            file: Some((response.file).ok_or(Obstacle("the router sent no file".into()))?),
            failure: None,
            warnings: response.result.warnings,
        })
    }

    pub fn send<P: Payload>(
        &mut self,
        payload: P,
        file: &File,
        lease: &Lease,
    ) -> Result<Response<P::Result>, Fault> {
        lease.check()?;
        let call = self.client().request(payload).file(file);
        let response = lease.off_the_clock(|| call.send_while(|_| !lease.is_revoked()));
        response.map_err(|error| self.blame(error))
    }

    pub fn blame(&self, error: client::Error) -> Fault {
        let client::Error::Refused(error) = error else {
            return Obstacle(error.to_string()).into();
        };
        match error.code {
            Code::Timeout => Fault::Input(Code::Timeout.error(format!(
                "a worker took longer over it than time-budget ({}) or pool.command-timeout allows",
                humantime::format_duration(self.budget)
            ))),
            // The router has tried it on a second worker already.
            Code::WorkerDied => Fault::Input(error),
            code if code.is_retryable() => Obstacle(format!("the router answers {code}")).into(),
            _ => Fault::Input(error),
        }
    }
}

/// The reason for an input that keeps ending whatever works on it.
pub fn given_up(attempts: u32) -> Fault {
    Fault::Input(Code::Quarantined.error(format!(
        "no attempt at it came to an end, and max-attempts is {attempts}"
    )))
}
