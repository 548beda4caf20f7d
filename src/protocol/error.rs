//! Why a request failed, in a form that programs can act on.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ids::ErrorId;
use docx::ErrorKind;

/// The stable part of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidRequest,
    UnsupportedVersion,
    TooLarge,
    NotFound,
    RevisionConflict,
    MutationConflict,
    InvalidDocument,
    PasswordRequired,
    WrongPassword,
    InvalidOperation,
    NoMatch,
    AmbiguousMatch,
    Unsupported,
    Unrenderable,
    QueueFull,
    Timeout,
    SessionBusy,
    WorkerDied,
    Quarantined,
    Unavailable,
    ShuttingDown,
    OutcomeUnknown,
    QuotaExceeded,
    StoreFull,
    StorageFailed,
    StoreDamaged,
    /// Also stands for any code that a later release adds.
    #[serde(other)]
    Internal,
}

impl Code {
    /// Whether the same request, with the same mutation id, may succeed if sent again.
    pub fn is_retryable(self) -> bool {
        matches!(
            self,
            Self::QueueFull
                | Self::Timeout
                | Self::SessionBusy
                | Self::WorkerDied
                | Self::Unavailable
                | Self::ShuttingDown
                | Self::OutcomeUnknown
                | Self::StoreFull
                | Self::StorageFailed
        )
    }

    /// Whether the fault lies in the form or size of what the client sent.
    pub fn is_bad_input(self) -> bool {
        matches!(
            self,
            Self::InvalidRequest
                | Self::UnsupportedVersion
                | Self::TooLarge
                | Self::InvalidDocument
        )
    }

    pub fn error(self, message: impl fmt::Display) -> Error {
        Error {
            code: self,
            message: message.to_string(),
            retryable: self.is_retryable(),
            path: None,
            hint: None,
            others: Box::default(),
            id: None,
            cause: None,
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The message may quote the document, so it is for the request's sender and never for a log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message} ({code})")]
pub struct Error {
    #[schemars(with = "String")]
    pub code: Code,
    /// The whole sentence: where, what was wrong, and the hint.
    pub message: String,
    pub retryable: bool,
    /// The field of the payload or the envelope that is at fault, such as `ops[2].find`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// What to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The other operations of a batch that are wrong.
    #[serde(default, skip_serializing_if = "super::is_default")]
    #[schemars(skip)]
    pub others: Box<[Error]>,
    /// Names this failure in the service's log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub id: Option<ErrorId>,
    /// Words for the log, which hold nothing of a document. They go no further than the router.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub(crate) cause: Option<Box<str>>,
}

impl Error {
    /// Vouches that the message, as it is now, holds nothing of a document or of its name.
    pub(crate) fn loggable(mut self) -> Self {
        self.cause = Some(self.message.as_str().into());
        self
    }

    /// Why the request failed, in words that a log may hold.
    pub(crate) fn cause(&self) -> &str {
        if let Some(cause) = &self.cause {
            return cause;
        }
        match self.code {
            // The service words these from its own state alone.
            Code::RevisionConflict
            | Code::Quarantined
            | Code::QuotaExceeded
            | Code::StoreDamaged => &self.message,
            code if code.is_retryable() => &self.message,
            Code::InvalidRequest => "the request is malformed",
            Code::UnsupportedVersion => "the request is of another version of the protocol",
            Code::TooLarge => "the request, its document or its result is past a limit",
            Code::NotFound => "this owner has no such session or export",
            Code::MutationConflict => "the mutation id was used for another request",
            Code::InvalidDocument => "the file is damaged, or is no document",
            Code::PasswordRequired => "the file is encrypted, and no password was given",
            Code::WrongPassword => "the password does not open the file",
            Code::InvalidOperation => "an operation does not fit the document",
            Code::NoMatch => "the text to look for is not in the document",
            Code::AmbiguousMatch => "the text to look for occurs more than once",
            Code::Unsupported => "the file's kind, or something in it, is not supported",
            Code::Unrenderable => "the pages would lose content",
            _ => "only the client is told why",
        }
    }
}

/// These methods build an error as those of [`docx::Error`] do.
impl Error {
    pub(crate) fn with_hint(mut self, hint: impl fmt::Display) -> Self {
        self.message = format!("{}; {hint}", self.message);
        self.hint = Some(hint.to_string());
        self
    }

    pub(crate) fn with_path(mut self, field: impl fmt::Display) -> Self {
        self.path = Some(match self.path {
            Some(inner) => format!("{field}.{inner}"),
            None => field.to_string(),
        });
        self
    }

    pub(crate) fn in_field(self, field: impl fmt::Display) -> Self {
        self.at(&field).with_path(field)
    }

    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// A value that does not fit its type. If it is in no field, the message names `whole`.
    pub(crate) fn malformed(
        error: &serde_path_to_error::Error<serde_json::Error>,
        whole: &str,
    ) -> Self {
        // Both can quote the request, which can be large.
        let invalid = Code::InvalidRequest.error(format!("{:.800}", error.inner().to_string()));
        match error.path().to_string().trim_matches(['.', '?']) {
            "" => invalid.at(whole),
            path => invalid.in_field(format!("{path:.200}")),
        }
    }
}

impl From<docx::Error> for Error {
    fn from(error: docx::Error) -> Self {
        let code = match error.kind {
            ErrorKind::InvalidDocument => Code::InvalidDocument,
            ErrorKind::PasswordRequired => Code::PasswordRequired,
            ErrorKind::WrongPassword => Code::WrongPassword,
            ErrorKind::TooLarge => Code::TooLarge,
            ErrorKind::InvalidOperation => Code::InvalidOperation,
            ErrorKind::NoMatch => Code::NoMatch,
            ErrorKind::AmbiguousMatch => Code::AmbiguousMatch,
            ErrorKind::Unsupported => Code::Unsupported,
        };
        Self {
            path: error.path,
            hint: error.hint,
            others: error.others.into_iter().map(Self::from).collect(),
            ..code.error(error.message)
        }
    }
}
