//! Handing documents to the router, and telling a bad input from a bad moment.

use std::fs::File;
use std::time::Duration;

use bytesize::ByteSize;

use super::{Lease, Obstacle};
use crate::client::{self, Client, Endpoint, Response};
use crate::config::{self, Pool};
use crate::protocol::{self, Code, Convert, Export, Format, Health, Open, Payload, Status};

/// A runner tries again by itself, so it need not wait out a long restart within one request.
const ROUTER_PATIENCE: Duration = Duration::from_secs(2);
const FULL_QUEUE_PAUSE: Duration = Duration::from_millis(100);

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

/// A finished file.
pub struct Product {
    pub file: File,
    pub format: Format,
    pub warnings: Vec<String>,
}

/// One instance's connection to the router, and the terms on which it sends work.
pub struct Desk {
    endpoint: Endpoint,
    client: Client,
    background: bool,
    pub budget: Duration,
    pub max_input: ByteSize,
}

impl Clone for Desk {
    /// With a connection of its own.
    fn clone(&self) -> Self {
        Self {
            endpoint: self.endpoint.clone(),
            client: connection(&self.endpoint),
            ..*self
        }
    }
}

fn connection(endpoint: &Endpoint) -> Client {
    Client::new(endpoint.clone()).with_patience(ROUTER_PATIENCE)
}

impl Desk {
    pub fn new(endpoint: Endpoint, settings: &config::Processor, pool: &Pool) -> Self {
        Self {
            client: connection(&endpoint),
            endpoint,
            background: settings.priority.is_background(),
            budget: settings.time_budget,
            max_input: pool.max_input,
        }
    }

    /// Whether the router could take a job now. Asking wakes no worker.
    pub fn check_router(&mut self, lease: &Lease) -> Result<(), Obstacle> {
        match lease.off_the_clock(|| self.client.request(Status {}).send()) {
            Ok(status) if status.result.health != Health::Unavailable => Ok(()),
            Ok(_) => Err(Obstacle("the router has no workers".into())),
            Err(error) => Err(Obstacle(error.to_string())),
        }
    }

    pub fn convert(
        &mut self,
        name: &str,
        input: &File,
        export: Export,
        lease: &Lease,
    ) -> Result<Product, Fault> {
        let open = Open {
            name: name.to_owned(),
            ..Open::default()
        };
        let export = Export {
            inline: false,
            keep: Some(false),
            ..export
        };
        let response = self.send(&Convert::new(open, export), input, lease)?;
        Ok(Product {
            file: (response.file).ok_or(Obstacle("the router sent no file".into()))?,
            format: response.result.format,
            warnings: response.result.warnings,
        })
    }

    /// Only the router knows when a job leaves its queue, so it keeps the budget meanwhile.
    fn send<P: Payload + Clone>(
        &mut self,
        payload: &P,
        file: &File,
        lease: &Lease,
    ) -> Result<Response<P::Result>, Fault> {
        loop {
            lease.check()?;
            let mut call = self.client.request(payload.clone()).file(file);
            if self.background {
                call = call.background();
            }
            match lease.off_the_clock(|| call.run_limit(self.budget).send()) {
                Ok(response) => return Ok(response),
                Err(client::Error::Refused(error)) if error.code == Code::QueueFull => {
                    lease.off_the_clock(|| std::thread::sleep(FULL_QUEUE_PAUSE));
                }
                Err(client::Error::Refused(error)) => return Err(self.blame(error)),
                Err(error) => return Err(Obstacle(error.to_string()).into()),
            }
        }
    }

    fn blame(&self, error: protocol::Error) -> Fault {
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
pub fn given_up(attempts: u32) -> protocol::Error {
    Code::Quarantined.error(format!(
        "no attempt at it came to an end, and max-attempts is {attempts}"
    ))
}
