//! How a command meets the store: lock, load, recognise a repeat, commit.

use std::io;
use std::time::{Duration, Instant, SystemTime};

use super::{Engine, given, timed, to_json};
use crate::protocol::ids::{Revision, SessionKey};
use crate::protocol::worker::{Job, Mutation};
use crate::protocol::{Answer, Code, Empty, Error, Opened, Timing};
use crate::render::PageCache;
use crate::store::replay;
use crate::store::{self, Folder, Kind, Log, Record};
use crate::system::clock::Deadline;
use crate::system::fault;
use crate::worker::growth::Size;
use crate::worker::hot::Hot;
use docx::{Document, Imported};

/// How long to wait for a session's lock. It is longer than a worker without a router lives, so the
/// lock of such a worker is waited out.
const LOCK_WAIT: Duration = Duration::from_secs(5);

/// A change that the document in memory has, and the store is yet to.
pub(super) struct Applied {
    pub answer: Answer,
    pub change: Vec<u8>,
    pub charge: Charge,
}

/// Which bounds a change is held to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Charge {
    Nothing,
    /// The change's record must have room in the store.
    Log,
    /// The change's record must have room, and the document must not grow too large.
    Growth,
}

impl Engine {
    pub(super) fn create(
        &mut self,
        job: &Job,
        name: &str,
        build: impl FnOnce() -> Result<Imported, Error>,
    ) -> Result<Answer, Error> {
        let (key, mutation) = mutation_of(job);
        let mut document = None;
        let folder = match self.lock(job, key) {
            Err(store::Error::NotFound) => {
                check_room(job, 1)?;
                let imported = timed(&mut self.timing.load_ms, build)?;
                let (built, warnings) = (document.insert(imported.document), imported.warnings);
                let docx = timed(&mut self.timing.serialize_ms, || built.to_snapshot())?;
                check_room(job, docx.len())?;
                let answer = Answer::new(&Opened { warnings }).at(key.id, Revision::FIRST);
                let record = record(Kind::Create, mutation, &answer, Vec::new());
                fault::point("commit", &job.request_id);
                let is_ours = timed(&mut self.timing.save_ms, || {
                    let scratch = given(&job.output);
                    self.store
                        .create(key, scratch, name, docx, &record, job.deadline)
                })?;
                // What another worker built need not be the same, byte for byte.
                document = document.filter(|_| is_ours);
                self.store.lock(key, LOCK_WAIT).map_err(outcome_unknown)?
            }
            folder => folder?,
        };
        // The reply comes from the log either way: a leftover worker may have got there first.
        let mut log = folder.log().map_err(outcome_unknown)?;
        let answer = timed(&mut self.timing.save_ms, || {
            replay::answer(&folder, &mut log, mutation)
        })?;
        if let Some(document) = document.filter(|_| log.revision() == Revision::FIRST) {
            self.hot.insert(key, Hot::new(log, Some(document)));
        }
        answer.ok_or_else(|| store::Error::Damaged("its first record is missing".into()).into())
    }

    /// Runs a command that changes nothing. The lock is let go first, since it may take long.
    pub(super) fn look(
        &mut self,
        job: &Job,
        command: impl FnOnce(&Document, &mut PageCache, &mut Timing) -> Result<Answer, Error>,
    ) -> Result<Answer, Error> {
        self.with_hot(job, |document, _, pages, timing| {
            command(document, pages, timing)
        })
    }

    /// Like [`Self::look`], with the log. The command must leave the document as it was.
    pub(super) fn examine(
        &mut self,
        job: &Job,
        command: impl FnOnce(&mut Document, &Log, &mut Timing) -> Result<Answer, Error>,
    ) -> Result<Answer, Error> {
        self.with_hot(job, |document, log, _, timing| {
            command(document, log, timing)
        })
    }

    fn with_hot(
        &mut self,
        job: &Job,
        command: impl FnOnce(&mut Document, &Log, &mut PageCache, &mut Timing) -> Result<Answer, Error>,
    ) -> Result<Answer, Error> {
        let key = job.session.expect("the router checks for a session");
        drop(self.load(job, key)?);
        let Hot {
            log,
            document,
            pages,
            ..
        } = self.hot.get_mut(&key).expect("it was just loaded");
        check_revision(job, log)?;
        let document = document.as_mut().expect("an open session has a document");
        Ok(command(document, log, pages, &mut self.timing)?.at(key.id, log.revision()))
    }

    /// Runs a command that changes the document wholly or not at all, and commits its change.
    pub(super) fn edit(
        &mut self,
        job: &Job,
        command: impl FnOnce(&mut Document, &Log) -> Result<Applied, Error>,
    ) -> Result<Answer, Error> {
        let (key, mutation) = mutation_of(job);
        let folder = self.load(job, key)?;
        let hot = self.hot.get_mut(&key).expect("it was just loaded");
        if let Some(answer) = replay::answer(&folder, &mut hot.log, mutation)? {
            return Ok(answer);
        }
        check_revision(job, &hot.log)?;
        hot.pages = PageCache::default();
        let document = hot.document.as_mut().expect("an open session has one");
        let before = Size::of(document);
        let Applied {
            answer,
            change,
            charge,
        } = timed(&mut self.timing.execute_ms, || command(document, &hot.log))?;
        let answer = answer.at(key.id, hot.log.revision().next());
        let record = record(Kind::Edit, mutation, &answer, change);
        let save = || {
            if charge != Charge::Nothing {
                check_room(job, record.size())?;
            }
            match charge {
                Charge::Growth => self.bounds.check(hot, before, record.change.len())?,
                Charge::Log | Charge::Nothing => hot.headroom = None,
            }
            Ok::<_, Error>(commit(job, &folder, &mut hot.log, &record)?)
        };
        if let Err(error) = timed(&mut self.timing.save_ms, save) {
            // The document in memory has an edit that the store lacks.
            self.hot.remove(&key);
            return Err(error);
        }
        if hot.has_outgrown_snapshot() {
            self.checkpointer.request(key);
        }
        Ok(answer)
    }

    /// Closing needs only the log, so a session whose document does not load can still be closed.
    pub(super) fn close(&mut self, job: &Job) -> Result<Answer, Error> {
        let (key, mutation) = mutation_of(job);
        let folder = self.lock(job, key)?;
        // A hot log is already known to be durable, which saves three syncs.
        let cached = self.hot.remove(&key).map(|hot| hot.log);
        let mut log = match cached.filter(|log| log.is_current(&folder)) {
            Some(log) => log,
            None => timed(&mut self.timing.load_ms, || folder.log())?,
        };
        let answer = match replay::answer(&folder, &mut log, mutation)? {
            Some(answer) => answer,
            None => {
                check_revision(job, &log)?;
                let answer = Answer::new(&Empty {}).at(key.id, log.revision().next());
                let record = record(Kind::Close, mutation, &answer, Vec::new());
                timed(&mut self.timing.save_ms, || {
                    commit(job, &folder, &mut log, &record)
                })?;
                answer
            }
        };
        if let Err(error) = timed(&mut self.timing.save_ms, || log.purge(&folder)) {
            tracing::warn!(session_id = %key.id, %error, "a closed session is not yet deleted");
        }
        Ok(answer)
    }

    /// Locks a session and makes its hot document the stored one.
    fn load(&mut self, job: &Job, key: SessionKey) -> Result<Folder, store::Error> {
        let start = Instant::now();
        let cached = self.hot.remove(&key);
        let folder = self.lock(job, key)?;
        let cached = cached.filter(|hot| hot.log.is_current(&folder));
        self.cache_hit = Some(cached.is_some());
        let hot = cached.map_or_else(|| Hot::load(&folder), Ok)?;
        self.hot.insert(key, hot);
        self.timing.load_ms = Timing::milliseconds(start.elapsed());
        Ok(folder)
    }

    fn lock(&self, job: &Job, key: SessionKey) -> Result<Folder, store::Error> {
        let wait = job.deadline.map_or(LOCK_WAIT, Deadline::remaining);
        self.store.lock(key, wait.min(LOCK_WAIT))
    }
}

/// Appends a record to the log, after checking the deadline under the lock. So once the router has
/// had the lock after a deadline and seen no record, it knows that there will never be one.
fn commit(job: &Job, folder: &Folder, log: &mut Log, record: &Record) -> Result<(), store::Error> {
    fault::point("commit", &job.request_id);
    if job.deadline.is_some_and(Deadline::has_passed) {
        return Err(store::Error::Late);
    }
    log.commit(folder, record)
}

fn check_room(job: &Job, bytes: usize) -> Result<(), Error> {
    job.room.map_or(Ok(()), |room| room.check(bytes))
}

fn check_revision(job: &Job, log: &Log) -> Result<(), Error> {
    if log.is_closed() {
        return Err(Code::NotFound.error("the session has been closed"));
    }
    match job.expected_revision {
        Some(expected) if expected != log.revision() => Err(Code::RevisionConflict
            .error(format!(
                "the session is at revision {}, not {expected}",
                log.revision()
            ))
            .with_path("expected_revision")
            .with_hint("read it again before editing")),
        _ => Ok(()),
    }
}

fn record(kind: Kind, mutation: &Mutation, answer: &Answer, change: Vec<u8>) -> Record {
    Record {
        kind,
        revision: answer.revision.expect("a mutation's reply has a revision"),
        time: SystemTime::now(),
        mutation_id: mutation.id.clone(),
        digest: mutation.digest,
        reply: to_json(answer),
        change,
    }
}

/// A failure to read a new session back must not claim that nothing was changed.
fn outcome_unknown(error: store::Error) -> store::Error {
    match error {
        store::Error::Io(error) => store::Error::OutcomeUnknown(error),
        store::Error::Busy => store::Error::OutcomeUnknown(io::ErrorKind::TimedOut.into()),
        other => other,
    }
}

fn mutation_of(job: &Job) -> (SessionKey, &Mutation) {
    let both = job.session.zip(job.mutation.as_ref());
    both.expect("the router gives each mutation a session and an id")
}
