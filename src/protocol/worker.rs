//! What the router and a worker say to each other. Clients never see it.
//!
//! The worker opens with [`Hello`] and the router answers with [`Welcome`]; each attaches its own
//! pidfd. Then the router sends [`Order`]s, and the worker answers each job with [`Done`].

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::ids::{Digest, MutationId, Owner, Revision, SessionKey, WorkerIndex};
use super::{Answer, Code, Command, Error, Renderer, Timing, frame};
use crate::system::clock::Deadline;

/// Raised when a worker could no longer serve the router of the release before, which it is asked
/// to do for a moment during an upgrade.
pub const PROTOCOL: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    pub pid: u32,
    /// systemd's name for this run of the worker's unit.
    pub invocation: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Welcome {
    pub index: WorkerIndex,
    pub command_timeout: Duration,
    pub state_dir: PathBuf,
    pub max_expanded: u64,
    pub max_output: u64,
    /// No edit may make a document's file larger.
    pub max_document: Option<u64>,
    /// What the worker must hold itself to. One that is a unit has its cgroup's limit instead.
    pub max_memory: Option<u64>,
    pub render: Render,
}

/// The `[render]` table of the configuration, which only workers use.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Render {
    pub renderer: Renderer,
    /// Folders that are searched for fonts before the usual ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub font_folders: Vec<PathBuf>,
    /// LibreOffice's `program` folder, if it is not in a usual place.
    pub libreoffice: Option<PathBuf>,
    /// A LibreOffice that holds more after a conversion is replaced.
    pub libreoffice_memory: ByteSize,
    #[serde(with = "humantime_serde")]
    pub libreoffice_timeout: Duration,
}

impl Default for Render {
    fn default() -> Self {
        Self {
            renderer: Renderer::Auto,
            font_folders: Vec::new(),
            libreoffice: None,
            libreoffice_memory: ByteSize::mib(384),
            libreoffice_timeout: Duration::from_secs(120),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Run(Box<Job>, Box<Command>),
    /// Forget a hot document. It has gone `cold` unless another worker now holds it.
    Unload {
        session: SessionKey,
        cold: bool,
    },
    /// Leave the processor to others first, from now on.
    GiveWay,
    /// Give up the running job. No other order is sent while one runs, so the worker need not read
    /// this to know of it. If the job has ended meanwhile, it means nothing.
    Stop,
}

/// The frame of [`Order::Run`] in two pieces. The command can be large, so it is encoded once. The
/// job is complete only when a worker takes it.
pub struct RunOrder;

impl RunOrder {
    /// Makes the end of the frame from the command's JSON.
    pub fn tail(mut command: Vec<u8>) -> Vec<u8> {
        command.reserve_exact(2);
        command.extend(b"]}");
        command.shrink_to_fit();
        command
    }

    pub fn head(job: &Job, tail: &[u8]) -> Vec<u8> {
        let mut head = [&[0; frame::HEADER][..], br#"{"Run":["#].concat();
        serde_json::to_writer(&mut head, job).expect("jobs are plain data");
        head.push(b',');
        frame::set_length(&mut head, tail.len());
        head
    }
}

/// All that goes with a command.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub request_id: String,
    /// Whose document it is.
    pub owner: Option<Owner>,
    /// The session that the command uses or makes.
    pub session: Option<SessionKey>,
    pub mutation: Option<Mutation>,
    pub expected_revision: Option<Revision>,
    /// Nothing is committed after this.
    pub deadline: Option<Deadline>,
    /// The staged copy of the client's file.
    pub input: Option<PathBuf>,
    /// Where to build an export or a new session. The router removes whatever is left there.
    pub output: Option<PathBuf>,
    /// The staged JSON of a merge's `data`, if that was too large to leave in the command.
    pub data: Option<PathBuf>,
    /// How much the job may add to the store, if it is a mutation.
    pub room: Option<Room>,
}

/// How much a mutation may add to the store, and why no more.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Room {
    pub bytes: u64,
    pub bound: Bound,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Bound {
    Quota(ByteSize),
    UserQuota(ByteSize),
    Reserve,
}

impl Room {
    pub fn check(self, bytes: usize) -> Result<(), Error> {
        if bytes as u64 <= self.bytes {
            return Ok(());
        }
        let error = match self.bound {
            Bound::Quota(quota) => Code::QuotaExceeded.error(format!(
                "your sessions would take more than the {quota} that store.quota allows"
            )),
            Bound::UserQuota(quota) => Code::QuotaExceeded.error(format!(
                "the sessions of your user and its tenants would take more than the {quota} that \
                 store.user-quota allows"
            )),
            Bound::Reserve => {
                Code::StoreFull.error("the disk would have less free space than store.reserve")
            }
        };
        Err(error.with_hint("close some sessions; `list` gives their sizes"))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mutation {
    pub id: MutationId,
    pub digest: Digest,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    Done(Box<Done>),
    /// The worker was told to stop by someone else, and takes no more orders.
    Leaving,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Done {
    pub outcome: Result<Answer, Error>,
    pub timing: Timing,
    /// The memory that the job's document takes, if the worker still holds it.
    pub hot_bytes: Option<u64>,
    /// Whether the document was in memory and current, if the job needed a stored one.
    pub cache_hit: Option<bool>,
    /// What the session takes on disk, if a mutation may have changed that.
    pub stored_bytes: Option<u64>,
}
