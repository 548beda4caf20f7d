//! What a handler has of an admitted request: its tenant, its share of the budget, and the router.

use std::sync::Arc;

use axum::body::Body;
use bytesize::ByteSize;
use futures_util::TryStreamExt;
use tokio::sync::OwnedSemaphorePermit;

use super::budget::Charge;
use super::{Problem, Service};
use crate::client::{self, Client, Line};
use crate::mcp::Input;
use crate::protocol::{self, Code, Tenant};

/// While a request is in hand, its JSON is also there parsed, and twice as a frame for the router.
const COPIES: u64 = 3;

/// An admitted request. It counts until its threads have ended, even if its client has left.
pub struct Caller {
    pub service: Arc<Service>,
    pub tenant: Option<Tenant>,
    /// Links to this service start with this address.
    pub base: String,
    pub charge: Charge,
    pub line: Line,
    pub _place: OwnedSemaphorePermit,
}

impl Caller {
    pub fn client(&self) -> Client {
        (Client::new(self.service.endpoint.clone()).acting_for(self.tenant))
            .on_line(self.line.clone())
    }

    /// Talks to the router, on another thread.
    pub async fn ask<T: Send + 'static>(
        self: &Arc<Self>,
        talk: impl FnOnce(&mut Client) -> Result<T, client::Error> + Send + 'static,
    ) -> Result<T, Problem> {
        let caller = Arc::clone(self);
        let answer = tokio::task::spawn_blocking(move || {
            talk(&mut caller.client()).map_err(protocol::Error::from)
        });
        let answer = answer.await;
        Ok(answer.map_err(|_| Code::Internal.error("a fault in docworker"))??)
    }

    /// Reads a body of JSON into memory.
    pub async fn read_whole(&self, body: Body) -> Result<Vec<u8>, Problem> {
        let (mut chunks, mut whole) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.try_next().await.map_err(Problem::of_body)? {
            self.charge_for_json(chunk.len() as u64)?;
            whole.extend_from_slice(&chunk);
        }
        Ok(whole)
    }

    /// Charges for the copies that will be made of this many bytes of JSON.
    pub fn charge_for_json(&self, bytes: u64) -> Result<(), Problem> {
        Ok(self.charge.add(bytes * COPIES)?)
    }

    /// Charges for files that will travel to the router inside a request.
    pub fn charge_for_base64<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a Input>,
    ) -> Result<(), Problem> {
        for input in inputs {
            self.charge_for_json(input.file.metadata()?.len() * 4 / 3)?;
        }
        Ok(())
    }

    pub fn too_large(&self) -> Problem {
        let max = ByteSize(self.service.config.pool.max_input.as_u64());
        let message = format!("the request is larger than pool.max-input allows: {max}");
        Code::TooLarge.error(message).loggable().into()
    }
}
