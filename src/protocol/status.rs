//! The result of `status`.

use std::fmt;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::ids::{SessionId, WorkerIndex};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PoolStatus {
    pub health: Health,
    /// The release that the router runs.
    pub release: String,
    pub pid: u32,
    pub memory_bytes: Option<u64>,
    pub state_dir: String,
    #[serde(default)]
    pub store: StoreStatus,
    /// Requests that wait for a worker.
    pub queued: usize,
    pub workers: Vec<WorkerStatus>,
    /// The processors, as their hosts last reported them.
    pub processors: Vec<super::ProcessorStatus>,
    /// The settings that a reload found changed, and that only a restart of the router applies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs_restart: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Healthy,
    /// Some workers have reached the restart limit, or the store is full or failing.
    Degraded,
    /// So many workers have reached it that some requests cannot be served.
    Unavailable,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StoreStatus {
    pub state: StoreState,
    /// The free space on the store's file system.
    pub free_bytes: u64,
    /// How much of that sessions must leave.
    pub reserve_bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoreState {
    #[default]
    Ok,
    /// Hardly more than the reserve is free, or less.
    Full,
    /// It has failed a request lately, and has taken no mutation since.
    Failing,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkerStatus {
    pub index: WorkerIndex,
    /// The worker's unit, under systemd.
    pub unit: Option<String>,
    pub pid: Option<u32>,
    pub state: WorkerState,
    pub interactive: bool,
    pub restarts: u64,
    /// The sessions that the worker holds and the caller may see.
    pub hot_sessions: Vec<SessionId>,
    /// How many it holds, whoever they belong to.
    pub hot_count: usize,
    #[serde(with = "humantime_serde")]
    pub last_used: Option<SystemTime>,
    pub memory_bytes: Option<u64>,
    /// How the last worker in this place failed, with the end of its standard error. Given only to
    /// root and to the router's own user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_failure: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkerState {
    /// No process; the next request that needs one starts it.
    Stopped,
    Starting,
    Idle,
    Busy,
    Stopping,
    /// Failed, and will be started again shortly.
    Backoff,
    /// Reached the restart limit, and will be tried again after a longer pause.
    Resting,
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for StoreState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for WorkerState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
