//! What `docworker process` tells the router of its processors, for `status` and the metrics.

use std::fmt;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// Replaces what this connection reported before. It is forgotten when the connection closes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Report {
    pub processors: Vec<ProcessorStatus>,
}

/// One processor, with all of its instances. The counts are since its host started.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProcessorStatus {
    pub name: String,
    pub instances: usize,
    pub state: ProcessorState,
    /// When an instance last finished a step, or looked for work and found none.
    #[serde(with = "humantime_serde")]
    pub last_progress: Option<SystemTime>,
    pub done: u64,
    pub failed: u64,
    pub resets: u64,
    /// Threads that were replaced and have not ended.
    pub stuck: usize,
    /// Why it is `blocked`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProcessorState {
    Idle,
    Working,
    /// A folder, the queue or the router cannot be used. It keeps trying.
    Blocked,
}

impl fmt::Display for ProcessorState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
