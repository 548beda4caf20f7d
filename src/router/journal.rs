//! The one log entry for each request: who asked, and how it ended.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use nix::unistd::User;

use crate::protocol::ids::{MutationId, Owner, Revision, SessionId, WorkerIndex};
use crate::protocol::{Error, ErrorId, Timing};
use crate::system::log::id;

#[derive(Clone, Default)]
pub struct Journal {
    names: Arc<Mutex<HashMap<u32, Option<String>>>>,
}

/// What is known of a request that was queued.
pub struct Queued {
    pub session: Option<SessionId>,
    pub mutation_id: Option<MutationId>,
    pub worker: Option<WorkerIndex>,
    pub timing: Timing,
    pub total_ms: f64,
}

/// A request can be too broken to show its command and its id.
pub struct Entry {
    pub owner: Owner,
    pub command: Option<&'static str>,
    pub request_id: Option<String>,
    pub queued: Option<Queued>,
}

impl Journal {
    /// Looks up a new user's name. No request waits for that, since a directory server may be slow.
    pub fn meet(&self, uid: u32) {
        let mut names = self.names.lock().expect("no holder panics");
        if names.contains_key(&uid) {
            return;
        }
        names.insert(uid, None);
        let names = Arc::clone(&self.names);
        tokio::task::spawn_blocking(move || {
            let name = User::from_uid(uid.into()).ok().flatten().map(|it| it.name);
            names.lock().expect("no holder panics").insert(uid, name);
        });
    }

    /// Logs a failure before its reply is sent, and gives it the id by which its entry is found.
    pub fn failure(&self, entry: &Entry, error: &mut Error) {
        error.id = Some(ErrorId::random());
        self.write(entry, Some(error), None);
        error.cause = None;
    }

    /// Logs a success once the tasks that are ready have run, so that its reply does not wait.
    pub fn success(&self, entry: Entry, revision: Option<Revision>) {
        let journal = self.clone();
        tokio::task::spawn_local(async move { journal.write(&entry, None, revision) });
    }

    fn write(&self, entry: &Entry, error: Option<&Error>, revision: Option<Revision>) {
        let Entry { owner, command, .. } = *entry;
        let queued = entry.queued.as_ref();
        let names = self.names.lock().expect("no holder panics");
        let user = names.get(&owner.uid).and_then(Option::as_deref);
        let sender = fmt::from_fn(|f| {
            match user {
                Some(name) => f.write_str(name)?,
                None => write!(f, "uid {}", owner.uid)?,
            }
            (owner.tenant).map_or(Ok(()), |tenant| write!(f, " for {tenant}"))
        });
        let result = fmt::from_fn(|f| match (error, revision) {
            (Some(error), _) => write!(f, "{} from {sender}: {}", error.code, error.cause()),
            (None, Some(revision)) => write!(f, "ok, revision {revision}"),
            (None, None) => write!(f, "ok"),
        });
        let is_bad_input = error.is_some_and(|error| error.code.is_bad_input());
        tracing::info!(
            message_id = is_bad_input.then_some(id::REFUSED_INPUT),
            command,
            uid = owner.uid,
            user,
            tenant = owner.tenant.map(display),
            request_id = entry.request_id.as_deref(),
            session_id = queued.and_then(|it| it.session).map(display),
            mutation_id = queued.and_then(|it| Some(it.mutation_id.as_ref()?.as_str())),
            worker = queued.and_then(|it| it.worker).map(|worker| worker.0),
            revision = revision.map(|revision| revision.0),
            code = error.map(|error| display(error.code)),
            error_id = error.and_then(|error| error.id).map(display),
            queue_ms = queued.map(|it| it.timing.queue_ms),
            execute_ms = queued.map(|it| it.timing.execute_ms),
            total_ms = queued.map(|it| it.total_ms),
            "{}: {result}",
            command.unwrap_or("request")
        );
    }
}
