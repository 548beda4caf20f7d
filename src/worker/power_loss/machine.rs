//! A store on a volatile disk, with the router's claim on it and a worker's engine.

use std::fs;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::disk::VolatileDisk;
use super::image::Image;
use crate::config::Render;
use crate::protocol::ids::{Digest, MutationId, Owner, SessionKey, WorkerIndex};
use crate::protocol::worker::{Job, Mutation, Welcome};
use crate::protocol::{Answer, Code, Command, Error};
use crate::store::replay;
use crate::store::{self, Claim, Kind, Record, Store, UNDO_REVISIONS};
use crate::worker::execute::Engine;
use crate::worker::hot::rebuild;

const MINIMAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/minimal.docx");

/// A mutation. The document's state is told by the marks in its text, which are capital letters
/// after an `@`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ask {
    Create,
    Open,
    Append(char),
    /// Appends the mark `R`, `S` or `T`, with operations that change and add several parts.
    Rework(char),
    Revert(u64),
    Close,
}

impl Ask {
    fn mutation(self) -> Mutation {
        let id = match self {
            Self::Open => return Self::Create.mutation(),
            ask => format!("{ask:?}").parse().unwrap(),
        };
        let digest = Digest([0; 32]);
        Mutation { id, digest }
    }

    fn command(self) -> Command {
        match self {
            Self::Create => command("create", json!({})),
            Self::Open => command("open", json!({})),
            Self::Append(mark) => {
                let append = json!({"op": "append", "markdown": format!("@{mark}")});
                command("edit", json!({"ops": [append]}))
            }
            Self::Rework(mark) => command("edit", rework(mark)),
            Self::Revert(revision) => command("revert", json!({"revision": revision})),
            Self::Close => command("close", json!({})),
        }
    }
}

fn rework(mark: char) -> Value {
    let append = json!({"op": "append", "markdown": format!("@{mark}")});
    match mark {
        'R' => json!({
            "documents": {"other.docx": BASE64_STANDARD.encode(fs::read(MINIMAL).unwrap())},
            "ops": [
                append,
                {"op": "append", "markdown": "Figure {#}: Sales\n\nSee XX, NAME."},
                {"op": "reference", "find": "XX", "to": "Figure 1"},
                {"op": "field", "find": "NAME", "name": "customer"},
                {"op": "insert", "story": "body", "document": "other.docx"},
                {"op": "watermark", "text": "DRAFT"},
            ],
        }),
        'S' => json!({
            "track": {"author": "Legal"},
            "ops": [append, {"op": "move", "block": "b1", "after": "b3"}],
        }),
        _ => json!({"ops": [
            append,
            {"op": "merge", "data": {"customer": "Acme"}},
            {"op": "scrub"},
            {"op": "redact", "find": "Sales"},
            {"op": "protect", "allow": "comments"},
        ]}),
    }
}

fn command(name: &str, payload: Value) -> Command {
    serde_json::from_value(json!({"command": name, "payload": payload})).unwrap()
}

pub struct Machine {
    pub disk: Arc<VolatileDisk>,
    pub store: Store,
    claim: Option<Claim>,
    /// The worker's engine, which is started when it is needed.
    engine: Option<Engine>,
    _top: TempDir,
}

impl Machine {
    pub fn boot(image: &Image) -> Self {
        let top = image.restore();
        let disk = VolatileDisk::under(top.path());
        Self {
            store: Store::on(top.path().join("state"), disk.clone()),
            disk,
            claim: None,
            engine: None,
            _top: top,
        }
    }

    /// Whether the last process to use the disk died. If so its memory is gone.
    pub fn revive(&mut self) -> bool {
        let died = self.disk.revive();
        self.engine.take_if(|_| died);
        died
    }

    pub fn claim(&mut self) -> Result<(), store::Error> {
        self.claim = Some(self.store.claim()?);
        Ok(())
    }

    /// Leaves the disk double out from here on, which is quicker.
    pub fn stop_watching(&mut self) {
        self.store = Store::new(self.store.root().to_owned());
    }

    pub fn key(&self) -> SessionKey {
        let claim = self.claim.as_ref().unwrap();
        claim.session_for(Owner::user(7), &Ask::Create.mutation().id)
    }

    pub fn send(&mut self, ask: Ask) -> Result<Answer, Error> {
        self.run(Some(ask.mutation()), ask.command())
    }

    pub fn reconcile(&self, ask: Ask) -> Result<Option<Answer>, Error> {
        replay::reconcile(&self.store, self.key(), &ask.mutation(), Duration::ZERO)
    }

    /// The document's marks, or none if there is no open session.
    pub fn marks(&mut self) -> Result<Option<String>, Error> {
        match self.run(None, command("read", json!({"format": "text"}))) {
            Err(error) if error.code == Code::NotFound => Ok(None),
            answer => {
                let answer = answer?;
                let marked = answer.result.get().split('@').skip(1);
                Ok(Some(marked.map(|text| &text[..1]).collect()))
            }
        }
    }

    /// The document's blocks, with their ids and their tracked changes. The changes' own ids are
    /// left out, since a reloaded document may give other free ones.
    pub fn description(&mut self) -> Result<String, Error> {
        let payload = json!({"format": "blocks", "view": "markup"});
        let answer = self.run(None, command("read", payload))?;
        let pieces = answer.result.get().split(">>change ");
        Ok(pieces
            .map(|piece| piece.trim_start_matches(char::is_numeric))
            .collect())
    }

    /// The names and contents of the session's files.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let SessionKey { owner, id } = self.key();
        let folder = self.store.root().join(format!("sessions/{owner}/{id}"));
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries
            .map(|it| {
                (
                    it.file_name().into_string().unwrap(),
                    fs::read(it.path()).unwrap(),
                )
            })
            .collect();
        files.sort();
        files
    }

    /// Commits changes that do nothing, such that the second checkpoint from now shortens the log.
    pub fn pad_log(&self) -> Result<(), store::Error> {
        let folder = self.store.lock(self.key(), Duration::ZERO)?;
        let mut log = folder.log()?;
        for padding in [1 << 20].into_iter().chain([0; UNDO_REVISIONS]) {
            let record = Record {
                kind: Kind::Edit,
                revision: log.revision().next(),
                time: SystemTime::now(),
                mutation_id: MutationId::random(),
                digest: Digest([0; 32]),
                reply: Vec::new(),
                change: [&b"[]"[..], &vec![b' '; padding]].concat(),
            };
            log.commit(&folder, &record)?;
        }
        Ok(())
    }

    fn run(&mut self, mutation: Option<Mutation>, command: Command) -> Result<Answer, Error> {
        let scratch = self.store.scratch();
        let job = Job {
            session: Some(self.key()),
            mutation,
            input: matches!(command, Command::Open(_)).then(|| MINIMAL.into()),
            output: Some(scratch.path().to_owned()),
            ..Job::default()
        };
        let engine = self.engine.get_or_insert_with(|| {
            let welcome = Welcome {
                index: WorkerIndex(1),
                command_timeout: Duration::MAX,
                state_dir: self.store.root().to_owned(),
                max_expanded: 1 << 30,
                max_output: 1 << 30,
                max_document: None,
                max_memory: Some(u64::MAX),
                render: Render::default(),
            };
            Engine::new(&welcome, self.store.clone()).unwrap()
        });
        engine.run(&job, command).outcome
    }
}

/// As the checkpointer does, with `meanwhile` run while the snapshot is being made.
pub fn checkpoint(
    store: &Store,
    key: SessionKey,
    meanwhile: impl FnOnce(),
) -> Result<(), store::Error> {
    store.checkpoint(key, |contents| {
        meanwhile();
        Ok(rebuild(contents)?.to_snapshot().unwrap())
    })
}
