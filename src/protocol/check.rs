//! The command by which `docworker doctor` sees what a worker sees.

use serde::{Deserialize, Serialize};

/// Has a worker try what depends on its host and its unit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkup {
    pub libreoffice: OfficeState,
    /// Whether the store's file system is mounted `noexec`.
    pub store_is_noexec: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum OfficeState {
    /// LibreOffice has just converted a file.
    Works {
        has_math: bool,
    },
    NotInstalled,
    Unconfinable {
        cause: String,
    },
    Failing {
        cause: String,
    },
}
