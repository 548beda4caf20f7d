//! Why a command failed, and the exit code that tells a script so.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::files;
use crate::protocol::{self, Code, Reply};
use crate::{client, config};

/// The codes of `sysexits.h`, and the one that monitoring tools take for a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Degraded = 1,
    Usage = 64,
    Data = 65,
    NoInput = 66,
    Unavailable = 69,
    Software = 70,
    CannotCreate = 73,
    Io = 74,
    TryAgain = 75,
    Config = 78,
}

#[derive(Debug)]
pub enum Failure {
    Refused(protocol::Error),
    Local {
        exit: Exit,
        /// The file at fault.
        path: Option<PathBuf>,
        cause: String,
    },
    /// The command has already printed its message.
    Quiet(Exit),
}

impl Exit {
    pub fn because(self, cause: impl Display) -> Failure {
        Failure::Local {
            exit: self,
            path: None,
            cause: cause.to_string(),
        }
    }

    /// Makes a function for `map_err` that blames `path`.
    pub fn at<E: Display>(self, path: &Path) -> impl Fn(E) -> Failure {
        move |error| Failure::Local {
            exit: self,
            path: Some(path.to_owned()),
            cause: error.to_string(),
        }
    }
}

impl Failure {
    pub fn report(self, json: bool) -> ExitCode {
        let exit = match &self {
            Self::Quiet(exit) => return (*exit).into(),
            Self::Local { exit, .. } => *exit,
            Self::Refused(error) => {
                if json {
                    let _ = files::print_json(&Reply::refusal(None, error.clone()));
                }
                error.code.into()
            }
        };
        match &self {
            Self::Refused(protocol::Error { id: Some(id), .. }) => {
                files::say(format_args!("{self} [{id}]"));
            }
            _ => files::say(&self),
        }
        exit.into()
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Refused(error) => error.fmt(f),
            Self::Local {
                path: Some(path),
                cause,
                ..
            } => write!(f, "{}: {cause}", path.display()),
            Self::Local { cause, .. } => cause.fmt(f),
            Self::Quiet(_) => Ok(()),
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl From<Code> for Exit {
    fn from(code: Code) -> Self {
        match code {
            Code::NotFound => Self::NoInput,
            Code::Unavailable => Self::Unavailable,
            Code::Internal | Code::Quarantined => Self::Software,
            Code::StoreFull | Code::StorageFailed | Code::StoreDamaged => Self::Io,
            Code::QuotaExceeded => Self::CannotCreate,
            code if code.is_retryable() => Self::TryAgain,
            _ => Self::Data,
        }
    }
}

impl From<client::Error> for Failure {
    fn from(error: client::Error) -> Self {
        match error {
            client::Error::Refused(error) => Self::Refused(error),
            client::Error::Unreachable { .. } => Exit::Unavailable.because(error),
            client::Error::Unanswered { .. } => Exit::TryAgain.because(error),
        }
    }
}

impl From<config::Error> for Failure {
    fn from(error: config::Error) -> Self {
        Exit::Config.because(error)
    }
}
