//! What a worker and its LibreOffice say to each other: a line of JSON each way for each task.
//! The files are in the child's scratch folder.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Task {
    /// The extension of the input file.
    pub extension: String,
    pub password: Option<String>,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    Docx,
    Odt,
    Rtf,
    Pdf {
        /// Whether it is PDF/A-2b.
        archival: bool,
        /// Whether it has the blank pages that keep odd numbers on the right.
        has_sides: bool,
    },
}

pub type Verdict = Result<(), Failure>;

#[derive(Debug, Serialize, Deserialize)]
pub enum Failure {
    Start(String),
    Password,
    Unreadable,
    Unwritable,
}

impl Task {
    /// The folder that is made for one task. It is removed afterwards, with whatever LibreOffice
    /// put beside the files.
    pub fn folder(scratch: &Path) -> PathBuf {
        scratch.join("task")
    }

    pub fn input(&self, scratch: &Path) -> PathBuf {
        let name = format!("document.{}", self.extension);
        Self::folder(scratch).join(name)
    }

    pub fn output(scratch: &Path) -> PathBuf {
        Self::folder(scratch).join("output")
    }
}
