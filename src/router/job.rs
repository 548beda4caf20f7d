//! A request between its admission and its reply, and the ways in which it can end.

use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::budget::Reservation;
use super::journal::{Entry, Queued};
use super::outbox::{Attachment, Responder};
use super::scheduler::{Client, Refusal};
use super::{Shared, blocking};
use crate::protocol::ids::WorkerIndex;
use crate::protocol::worker::Job;
use crate::protocol::{Answer, Code, Delivery, Error, Exported, Timing, frame};
use crate::store::replay;
use crate::store::{self, Kept, Scratch, Store};
use crate::system::log::id;

/// The lock of a worker that has ended is free at once; any other holder is a leftover on its way
/// out, or a checkpoint.
pub const LOCK_WAIT_AFTER_DEATH: Duration = Duration::from_secs(5);
/// This is enough for a healthy worker to finish the commit that it is in.
pub const LOCK_WAIT_AT_DEADLINE: Duration = Duration::from_millis(250);

pub struct Pending {
    pub job: Job,
    pub command: &'static str,
    pub client: Client,
    /// The tail of the order for the worker.
    pub order: Rc<Vec<u8>>,
    pub delivery: Option<Delivery>,
    /// The way to answer the client. It is taken when the client gets its reply, which may be
    /// before the job ends.
    pub responder: Option<Responder>,
    pub received: Instant,
    /// The worker that the job went to, and how long it waited for that.
    pub dispatched: Option<(WorkerIndex, Duration)>,
    pub output: Option<Scratch>,
    pub _inputs: [Option<Scratch>; 2],
    pub _reservations: (Reservation, Option<Reservation>),
}

impl Pending {
    /// Replies, unless that has been done.
    pub fn reply(&mut self, outcome: Result<Answer, Error>, mut timing: Timing, shared: &Shared) {
        let Some(responder) = self.responder.take() else {
            return;
        };
        let queued = self.dispatched.map(|(_, queued)| queued);
        timing.queue_ms = Timing::milliseconds(queued.unwrap_or(self.received.elapsed()));
        let (mut outcome, attachment) = match (outcome, self.delivery) {
            (Ok(answer), Some(delivery)) => match self.hand_over(&answer, delivery, shared) {
                Ok(attachment) => (Ok(answer), Some(attachment)),
                Err(error) => (Err(store::Error::Io(error).into()), None),
            },
            (outcome, _) => (outcome, None),
        };
        let entry = self.entry(timing);
        match &mut outcome {
            Ok(_) if self.job.mutation.is_some() => shared.space.note_write(),
            Ok(_) => {}
            Err(error) => {
                shared.journal.failure(&entry, error);
                shared.space.note_error(error.code);
            }
        }
        let file_bytes = attachment.as_ref().map_or(0, |it| it.exported.bytes);
        (shared.metrics).answered(self.command, &outcome, file_bytes);
        let success = outcome.as_ref().ok().map(|answer| answer.revision);
        responder.send(outcome, timing, attachment);
        if let Some(revision) = success {
            shared.journal.success(entry, revision);
        }
    }

    fn entry(&self, timing: Timing) -> Entry {
        Entry {
            owner: self.client.owner,
            command: Some(self.command),
            request_id: Some(self.job.request_id.clone()),
            queued: Some(Queued {
                session: self.job.session.map(|key| key.id),
                mutation_id: self.job.mutation.as_ref().map(|it| it.id.clone()),
                worker: self.dispatched.map(|(worker, _)| worker),
                timing,
                total_ms: Timing::milliseconds(self.received.elapsed()),
            }),
        }
    }

    fn hand_over(
        &mut self,
        answer: &Answer,
        delivery: Delivery,
        shared: &Shared,
    ) -> io::Result<Attachment> {
        let mut exported: Exported = frame::decode(answer.result.get().as_bytes())?;
        let output = self.output.take().expect("an export has an output");
        let kept = Kept::open(output.path())?;
        if delivery.keep {
            let (owner, extension) = (self.client.owner, exported.extension());
            exported.export = Some(shared.store.keep_export(owner, &output, extension)?);
            exported.expires = Some(kept.made + shared.config.store.export_lifetime);
            shared.sweeper.note_export(kept.bytes);
        }
        Ok(Attachment {
            file: kept.file,
            exported,
            inline: delivery.inline,
        })
    }

    /// Asks the commit log what became of this mutation: its reply, or `otherwise` if it has no
    /// record. The caller knows that no worker can still commit it, or passes an error that does
    /// not claim so.
    pub fn consult_log(
        &self,
        store: &Store,
        wait: Duration,
        otherwise: Error,
    ) -> impl Future<Output = Result<Answer, Error>> + use<> {
        let (store, job) = (store.clone(), self.job.clone());
        blocking(move || {
            let (key, mutation) = job.session.zip(job.mutation).expect("it is a mutation");
            let answer = replay::reconcile(&store, key, &mutation, wait)?.ok_or(otherwise)?;
            let mutation_id = mutation.id.as_str();
            tracing::warn!(
                message_id = id::RECOVERED_COMMIT,
                session_id = %key.id,
                request_id = job.request_id,
                mutation_id,
                "recovered a commit from the log"
            );
            Ok(answer)
        })
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let (code, cause) = match refusal {
            Refusal::QueueFull => (Code::QueueFull, "the queue is full"),
            Refusal::Deadline => (Code::Timeout, "the deadline passed"),
            Refusal::Cancelled => (Code::Timeout, "the client disconnected"),
            Refusal::CommandTimeout => (
                Code::Timeout,
                "the command ran past pool.command-timeout, and its worker was replaced",
            ),
            Refusal::WorkerDied => (Code::WorkerDied, "the worker died running this request"),
            Refusal::Quarantined => (
                Code::Quarantined,
                "this very request keeps killing workers, and is refused for a minute",
            ),
            Refusal::Unavailable => (
                Code::Unavailable,
                "no worker can be started; `docworker status` shows the administrator why",
            ),
            Refusal::ShuttingDown => (Code::ShuttingDown, "the service is shutting down"),
        };
        code.error(format!("{cause}; nothing was changed"))
    }
}
