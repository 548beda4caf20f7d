//! A reply's way back to its client, with the file that goes with it.

use std::fs::File;
use std::io;
use std::rc::Rc;

use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderWriter;
use memchr::memmem;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::time::timeout;

use super::budget::{Budget, Reservation};
use super::journal::{Entry, Journal};
use super::metrics::Metrics;
use super::wait_group::Held;
use super::{Shared, admission, blocking};
use crate::protocol::ids::Owner;
use crate::protocol::{Answer, Error, Exported, MutationId, Reply, Timing, frame};
use crate::store;

/// What a waiting reply is charged beside its result.
const REPLY_BYTES: usize = 1 << 10;
/// What it is charged for a descriptor that it keeps open.
const DESCRIPTOR_BYTES: usize = 64 << 10;

pub type Outbox = mpsc::UnboundedSender<Outgoing>;

/// The right, and the duty, to answer one request.
pub struct Responder {
    pub id: Option<String>,
    pub mutation_id: Option<MutationId>,
    pub owner: Owner,
    pub command: Option<&'static str>,
    journal: Journal,
    outbox: Outbox,
    budget: Rc<Budget>,
    metrics: Rc<Metrics>,
    owed: Owed,
}

/// Counts a request as unanswered, for its connection and for the router, until it is dropped.
struct Owed {
    _place: OwnedSemaphorePermit,
    _unanswered: Held,
}

/// An export, opened. It is not read until its reply's turn comes.
pub struct Attachment {
    pub file: File,
    pub exported: Exported,
    pub inline: bool,
}

pub struct Outgoing {
    reply: Reply,
    attachment: Option<Attachment>,
    reservation: Reservation,
    owed: Owed,
}

pub struct Encoded {
    pub frame: Vec<u8>,
    pub file: Option<File>,
    _reservation: Reservation,
    _owed: Owed,
}

impl Responder {
    pub fn new(outbox: Outbox, place: OwnedSemaphorePermit, owner: Owner, shared: &Shared) -> Self {
        Self {
            id: None,
            mutation_id: None,
            owner,
            command: None,
            journal: shared.journal.clone(),
            outbox,
            budget: Rc::clone(&shared.budget),
            metrics: Rc::clone(&shared.metrics),
            owed: Owed {
                _place: place,
                _unanswered: shared.unanswered.hold(),
            },
        }
    }

    pub fn refuse(self, error: Error) {
        self.metrics.refusals.add(error.code);
        self.send(Err(error), Timing::default(), None);
    }

    pub fn send(
        self,
        mut outcome: Result<Answer, Error>,
        timing: Timing,
        attachment: Option<Attachment>,
    ) {
        // A request that was queued has had its entry.
        if let Err(error) = &mut outcome
            && error.id.is_none()
        {
            let entry = Entry {
                owner: self.owner,
                command: self.command,
                request_id: self.id.clone(),
                queued: None,
            };
            self.journal.failure(&entry, error);
        }
        let bytes = REPLY_BYTES
            + outcome.as_ref().map_or(0, |it| it.result.get().len())
            + attachment.as_ref().map_or(0, |_| DESCRIPTOR_BYTES);
        // A client that has gone has no use for its reply.
        let _ = self.outbox.send(Outgoing {
            reply: Reply::new(self.id, self.mutation_id, outcome, timing),
            attachment,
            reservation: self.budget.charge(bytes as u64),
            owed: self.owed,
        });
    }
}

impl Outgoing {
    pub async fn encode(self, shared: &Shared) -> Encoded {
        let Self {
            mut reply,
            attachment,
            mut reservation,
            owed,
        } = self;
        let (frame, file) = match attachment {
            None => (frame::encode(&reply), None),
            Some(attachment) if !attachment.inline => {
                reply.result = Some(Answer::new(&attachment.exported).result);
                (frame::encode(&reply), Some(attachment.file))
            }
            Some(attachment) => {
                let id = reply.id.clone();
                let reserve = shared.budget.reserve(attachment.exported.bytes * 4 / 3);
                let frame = match timeout(shared.config.pool.client_timeout, reserve).await {
                    Ok(reserved) => {
                        reservation = reserved;
                        let frame = blocking(move || encode_inline(reply, attachment)).await;
                        frame.map_err(|error| store::Error::Io(error).into())
                    }
                    Err(_) => Err(admission::no_room()),
                };
                let refusal = |error| frame::encode(&Reply::refusal(id, error));
                (frame.unwrap_or_else(refusal), None)
            }
        };
        Encoded {
            frame,
            file,
            _reservation: reservation,
            _owed: owed,
        }
    }
}

/// The file is encoded straight into the frame, so that it is in memory once.
fn encode_inline(mut reply: Reply, mut attachment: Attachment) -> io::Result<Vec<u8>> {
    /// No JSON string can hold this, since its quotes would be escaped.
    const OPENING: &[u8] = br#""base64":""#;
    attachment.exported.base64 = Some(String::new());
    reply.result = Some(Answer::new(&attachment.exported).result);
    let around = frame::encode(&reply);
    let place = memmem::rfind(&around, OPENING).expect("the field was just set") + OPENING.len();
    let length = attachment.exported.bytes.div_ceil(3) as usize * 4;
    let mut start = Vec::with_capacity(around.len() + length);
    start.extend(&around[..place]);
    let mut encoder = EncoderWriter::new(start, &BASE64_STANDARD);
    io::copy(&mut attachment.file, &mut encoder)?;
    let mut whole = encoder.finish()?;
    whole.extend(&around[place..]);
    frame::set_length(&mut whole, 0);
    Ok(whole)
}
