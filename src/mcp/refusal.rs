//! A failed call as a tool result, which tells the model what to try next.

use std::fmt::Display;

use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;

use crate::client;
use crate::protocol::{self, Code, ErrorId};

#[derive(Debug, Serialize)]
pub struct Refusal {
    code: Box<str>,
    message: String,
    retryable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<ErrorId>,
    /// The model's next step, which is the same for every error with this code.
    next: String,
}

impl Refusal {
    /// Makes a refusal for a cause that the front end finds by itself.
    pub fn new(code: impl Display, message: impl Display, next: impl Display) -> Self {
        Self {
            code: code.to_string().into(),
            message: message.to_string(),
            retryable: false,
            path: None,
            hint: None,
            id: None,
            next: next.to_string(),
        }
    }
}

/// A refusal is text alone, because clients check structured content against the schema of a good
/// result.
impl From<Refusal> for CallToolResult {
    fn from(refusal: Refusal) -> Self {
        let json = serde_json::json!({ "error": refusal });
        Self::error(vec![ContentBlock::text(json.to_string())])
    }
}

impl From<protocol::Error> for Refusal {
    fn from(error: protocol::Error) -> Self {
        Self {
            retryable: error.retryable,
            path: error.path,
            hint: error.hint,
            id: error.id,
            ..Self::new(error.code, error.message, next(error.code))
        }
    }
}

impl From<client::Error> for Refusal {
    fn from(error: client::Error) -> Self {
        protocol::Error::from(error).into()
    }
}

fn next(code: Code) -> &'static str {
    match code {
        Code::NotFound => "Call `list` to see your sessions, or `open` the file again.",
        Code::RevisionConflict => {
            "The document has changed. `read` it again, then redo the call on the new revision."
        }
        Code::MutationConflict => "Call again with a mutation_id that you have not used.",
        Code::NoMatch => "Use `find`, or `read` with format text, and quote the document exactly.",
        Code::AmbiguousMatch => "Quote more, or add `block`, `occurrence` or `all`.",
        Code::PasswordRequired | Code::WrongPassword => {
            "Ask the user for the file's password, and pass it as `password`."
        }
        Code::TooLarge => "Ask for less, or send less, in one call.",
        Code::QuotaExceeded => "Call `list`, and ask the user which sessions to `close`.",
        Code::InvalidDocument | Code::Unsupported => {
            "Do as the message says, or tell the user that this cannot be done with this file."
        }
        Code::Unrenderable => "Tell the user what is missing. Export as docx still works.",
        Code::InvalidRequest | Code::InvalidOperation => {
            "Nothing was changed. Correct what the message names, and call again. `help` explains \
            the operations."
        }
        code if code.is_retryable() => {
            "Repeat the same call, with the same mutation_id if it has one: it cannot apply twice."
        }
        _ => "Repeating the call will not help. Tell the user.",
    }
}
