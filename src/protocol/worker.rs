//! What the router and a worker say to each other. Private to one release.
//!
//! The worker opens with [`Hello`] and the router answers with [`Welcome`]; each attaches its own
//! pidfd. Then the router sends [`Order`]s, and the worker answers each job with [`Done`].

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Answer, Command, Error, Timing};
use crate::ids::{Digest, MutationId, Revision, SessionKey};
use crate::system::clock::Deadline;

pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub release: String,
    pub pid: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Welcome {
    pub state_dir: PathBuf,
    pub max_expanded: u64,
    pub max_output: u64,
    pub render: crate::config::Render,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Run(Box<Job>, Command),
    /// Forget a hot document. It has gone `cold` unless another worker now holds it.
    Unload {
        session: SessionKey,
        cold: bool,
    },
}

/// All that goes with a command.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub request_id: String,
    /// Also set for a command that makes its session.
    pub session: Option<SessionKey>,
    pub mutation: Option<Mutation>,
    pub expected_revision: Option<Revision>,
    /// Nothing is committed after this.
    pub deadline: Option<Deadline>,
    /// The staged copy of the client's file.
    pub input: Option<PathBuf>,
    /// Where to build an export or a new session. The router removes whatever is left there.
    pub output: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mutation {
    pub id: MutationId,
    pub digest: Digest,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Done {
    pub outcome: Result<Answer, Error>,
    pub timing: Timing,
    /// The memory that the job's document takes, if the worker still holds it.
    pub hot_bytes: Option<u64>,
}
