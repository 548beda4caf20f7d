//! What each command does.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use super::files;
use super::hot::Hot;
use super::janitor::Janitor;
use crate::document::{Document, EditContext, Imported, Limits};
use crate::ids::{Revision, SessionKey};
use crate::protocol::worker::{Done, Job, Mutation, Welcome};
use crate::protocol::{
    Answer, Code, Command, Content, Edited, Empty, Error, Export, Opened, Timing,
};
use crate::recall;
use crate::render;
use crate::render::office::{Office, Setup};
use crate::store::{self, Folder, Kind, Log, Record, Store};
use crate::system::clock::Deadline;
use crate::system::fault;

/// Longer than a worker without a router lives, so its lock is waited out.
const LOCK_WAIT: Duration = Duration::from_secs(5);

pub struct Engine {
    store: Store,
    limits: Limits,
    max_output: u64,
    hot: HashMap<SessionKey, Hot>,
    janitor: Janitor,
    office: Rc<RefCell<Office>>,
    /// Of the command in hand.
    timing: Timing,
}

impl Engine {
    pub fn new(welcome: &Welcome) -> io::Result<Self> {
        let store = Store::new(welcome.state_dir.clone());
        let office = Office::new(Setup {
            settings: welcome.render.clone(),
            // This link leads to the worker's own release even after the file has been replaced.
            executable: "/proc/self/exe".into(),
            staging: store.staging(),
            max_bytes: welcome.max_output,
        });
        Ok(Self {
            office: Rc::new(RefCell::new(office)),
            janitor: Janitor::start(store.clone())?,
            store,
            limits: Limits {
                max_expanded: welcome.max_expanded,
            },
            max_output: welcome.max_output,
            hot: HashMap::new(),
            timing: Timing::default(),
        })
    }

    pub fn run(&mut self, job: &Job, command: Command) -> Done {
        let outcome = self.execute(job, command).and_then(|answer| {
            // A committed mutation is never turned into an error.
            if job.mutation.is_none() {
                files::check_size(answer.result.get().len(), self.max_output)?;
            }
            Ok(answer)
        });
        let hot = job.session.and_then(|key| self.hot.get(&key));
        let hot_bytes = hot
            .filter(|hot| !hot.log.is_closed())
            .map(Hot::memory_bytes);
        if let (Some(key), None) = (job.session, hot_bytes) {
            self.hot.remove(&key);
        }
        Done {
            outcome,
            timing: std::mem::take(&mut self.timing),
            hot_bytes,
        }
    }

    pub fn hot_count(&self) -> usize {
        self.hot.len()
    }

    pub fn unload(&mut self, key: SessionKey, cold: bool) {
        let hot = self.hot.remove(&key);
        if cold && hot.is_some_and(|hot| hot.log.unapplied() > 0) {
            self.janitor.request(key);
        }
    }

    /// Lets every document go cold.
    pub fn finish(mut self) {
        for key in self.hot.keys().copied().collect::<Vec<_>>() {
            self.unload(key, true);
        }
        self.janitor.finish();
    }

    fn execute(&mut self, job: &Job, command: Command) -> Result<Answer, Error> {
        let (limits, max_output) = (self.limits, self.max_output);
        let office = Rc::clone(&self.office);
        office.borrow_mut().set_deadline(job.deadline);
        let import =
            |open| files::import(given(&job.input), open, limits, &mut office.borrow_mut());
        let export = |document: &Document, asked: &Export, timing: &mut Timing| {
            timed(&mut timing.serialize_ms, || {
                let office = &mut office.borrow_mut();
                files::export(document, asked, given(&job.output), max_output, office)
            })
        };
        match command {
            Command::Create(create) => self.create(job, &create.name, || {
                let document = Document::from_markdown(&create.markdown, limits)?;
                let warnings = Vec::new();
                Ok(Imported { document, warnings })
            }),
            Command::Open(open) => self.create(job, &open.name, || import(&open)),
            Command::Read(read) => self.look(job, |document, timing| {
                let content = timed(&mut timing.execute_ms, || {
                    document.read(read.format, read.view)
                })?;
                Ok(timed(&mut timing.serialize_ms, || {
                    Answer::new(&Content { content })
                }))
            }),
            Command::Find(find) => self.look(job, |document, timing| {
                let found = timed(&mut timing.execute_ms, || document.find(&find.text))?;
                Ok(Answer::new(&found))
            }),
            Command::Export(asked) => self.look(job, |document, timing| {
                Ok(Answer::new(&export(document, &asked, timing)?))
            }),
            Command::Convert(convert) => {
                let (open, asked) = convert.into_steps();
                let imported = timed(&mut self.timing.load_ms, || import(&open))?;
                let mut exported = export(&imported.document, &asked, &mut self.timing)?;
                exported
                    .warnings
                    .retain(|it| !imported.warnings.contains(it));
                exported.warnings.extend(imported.warnings);
                Ok(Answer::new(&exported))
            }
            Command::Edit(edit) => self.edit(job, |document| {
                let context = EditContext {
                    paginate: &|document| render::page_numbers(document, &mut office.borrow_mut()),
                    ..EditContext::new(limits, SystemTime::now())
                };
                let edited = document.edit(&edit.ops, &context)?;
                let answer = Answer::new(&Edited {
                    ops: edited.results,
                });
                Ok((answer, to_json(&edited.change)))
            }),
            Command::Close(_) => self.close(job),
            Command::Fetch(_) | Command::List(_) | Command::Status(_) => {
                unreachable!("the router answers these itself")
            }
        }
    }

    fn create(
        &mut self,
        job: &Job,
        name: &str,
        build: impl FnOnce() -> Result<Imported, Error>,
    ) -> Result<Answer, Error> {
        let (key, mutation) = mutation_of(job);
        let mut document = None;
        let folder = match self.lock(job, key) {
            Err(store::Error::NotFound) => {
                let imported = timed(&mut self.timing.load_ms, build)?;
                let (built, warnings) = (document.insert(imported.document), imported.warnings);
                let docx = timed(&mut self.timing.serialize_ms, || built.to_snapshot())?;
                let answer = Answer::new(&Opened { warnings }).at(key.id, Revision::FIRST);
                let record = record(Kind::Create, mutation, &answer, Vec::new());
                fault::point("commit", &job.request_id);
                timed(&mut self.timing.save_ms, || {
                    let scratch = given(&job.output);
                    self.store
                        .create(key, scratch, name, docx, &record, job.deadline)
                })?;
                self.store.lock(key, LOCK_WAIT).map_err(outcome_unknown)?
            }
            folder => folder?,
        };
        // The reply comes from the log either way: a leftover worker may have got there first.
        let mut log = folder.log().map_err(outcome_unknown)?;
        let answer = timed(&mut self.timing.save_ms, || {
            recall::answer(&folder, &mut log, mutation)
        })?;
        if let Some(document) = document.filter(|_| log.revision() == Revision::FIRST) {
            self.hot.insert(key, Hot::new(log, Some(document)));
        }
        answer.ok_or_else(|| store::Error::Damaged("its first record is missing".into()).into())
    }

    /// Runs a command that changes nothing. The lock is let go first, since it may take long.
    fn look(
        &mut self,
        job: &Job,
        command: impl FnOnce(&Document, &mut Timing) -> Result<Answer, Error>,
    ) -> Result<Answer, Error> {
        let key = job.session.expect("the router checks for a session");
        drop(self.load(job, key)?);
        let Hot { log, document, .. } = &self.hot[&key];
        check_revision(job, log)?;
        let document = document.as_ref().expect("an open session has a document");
        Ok(command(document, &mut self.timing)?.at(key.id, log.revision()))
    }

    /// Runs a command that changes the document wholly or not at all, and commits its change.
    fn edit(
        &mut self,
        job: &Job,
        command: impl FnOnce(&mut Document) -> Result<(Answer, Vec<u8>), Error>,
    ) -> Result<Answer, Error> {
        let (key, mutation) = mutation_of(job);
        let folder = self.load(job, key)?;
        let hot = self.hot.get_mut(&key).expect("it was just loaded");
        if let Some(answer) = recall::answer(&folder, &mut hot.log, mutation)? {
            return Ok(answer);
        }
        check_revision(job, &hot.log)?;
        let document = hot.document.as_mut().expect("an open session has one");
        let (answer, change) = timed(&mut self.timing.execute_ms, || command(document))?;
        let answer = answer.at(key.id, hot.log.revision().next());
        let record = record(Kind::Edit, mutation, &answer, change);
        if let Err(error) = timed(&mut self.timing.save_ms, || {
            commit(job, &folder, &mut hot.log, &record)
        }) {
            // The document in memory has an edit that the store lacks.
            self.hot.remove(&key);
            return Err(error.into());
        }
        if hot.has_outgrown_snapshot() {
            self.janitor.request(key);
        }
        Ok(answer)
    }

    /// Needs only the log, so a session whose document does not load can still be closed.
    fn close(&mut self, job: &Job) -> Result<Answer, Error> {
        let (key, mutation) = mutation_of(job);
        let folder = self.lock(job, key)?;
        let mut log = timed(&mut self.timing.load_ms, || folder.log())?;
        let answer = match recall::answer(&folder, &mut log, mutation)? {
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
        self.hot.remove(&key);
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
        self.hot.insert(key, Hot::current(cached, &folder)?);
        self.timing.load_ms = Timing::milliseconds(start.elapsed());
        Ok(folder)
    }

    fn lock(&self, job: &Job, key: SessionKey) -> Result<Folder, store::Error> {
        let wait = job.deadline.map_or(LOCK_WAIT, Deadline::remaining);
        self.store.lock(key, wait.min(LOCK_WAIT))
    }
}

/// The deadline is checked under the lock. So once the router has had the lock after a deadline
/// and seen no record, it knows that there will never be one.
fn commit(job: &Job, folder: &Folder, log: &mut Log, record: &Record) -> Result<(), store::Error> {
    fault::point("commit", &job.request_id);
    if job.deadline.is_some_and(Deadline::has_passed) {
        return Err(store::Error::Late);
    }
    log.commit(folder, record)
}

fn check_revision(job: &Job, log: &Log) -> Result<(), Error> {
    if log.is_closed() {
        return Err(Code::NotFound.error("the session has been closed"));
    }
    match job.expected_revision {
        Some(expected) if expected != log.revision() => Err(Code::RevisionConflict.error(format!(
            "the session is at revision {}, not {expected}; read it again before editing",
            log.revision()
        ))),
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

/// For a failure to read a session back, which must not claim that nothing was changed.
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

fn given(path: &Option<impl AsRef<Path>>) -> &Path {
    let path = path.as_ref();
    path.expect("the router stages what a command needs")
        .as_ref()
}

fn to_json(value: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("changes and replies are plain data")
}

fn timed<T>(milliseconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let output = work();
    let earlier = Duration::from_secs_f64(*milliseconds / 1000.0);
    *milliseconds = Timing::milliseconds(earlier + start.elapsed());
    output
}
