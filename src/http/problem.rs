//! An error as an HTTP response: a status, and the protocol's error object.

use std::error::Error;
use std::fmt::Display;
use std::{io, iter};

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::gate::Peer;
use crate::protocol::{self, Code, ErrorId, Tenant};
use crate::system::log::id;

#[derive(Clone, Debug, serde::Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    code: Box<str>,
    message: Box<str>,
    retryable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<Box<str>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    others: Box<[protocol::Error]>,
    id: ErrorId,
    /// The log gets these words. There are none if the router has logged this failure.
    #[serde(skip)]
    cause: Option<Box<str>>,
}

impl Problem {
    /// The message is logged, so it must hold nothing of the request.
    pub fn new(status: StatusCode, code: impl Display, message: impl Display) -> Self {
        Self {
            status,
            code: code.to_string().into(),
            message: message.to_string().into(),
            id: ErrorId::random(),
            cause: Some(message.to_string().into()),
            retryable: false,
            path: None,
            hint: None,
            others: Box::default(),
        }
    }

    pub fn invalid(message: impl Display) -> Self {
        Code::InvalidRequest.error(message).into()
    }

    pub fn invalid_field(key: &str, message: impl Display) -> Self {
        Code::InvalidRequest.error(message).in_field(key).into()
    }

    /// Says why a body could not be read. That is the gate's own reason, if the reader's error
    /// wraps one.
    pub fn of_body(error: impl Error + 'static) -> Self {
        let causes = || iter::successors(Some(&error as &dyn Error), |it| (*it).source());
        let own = causes().find_map(|cause| cause.downcast_ref::<Self>());
        let deepest = || causes().last().map(ToString::to_string).unwrap_or_default();
        own.cloned().unwrap_or_else(|| Self::invalid(deepest()))
    }
}

impl From<protocol::Error> for Problem {
    fn from(error: protocol::Error) -> Self {
        let status = match error.code {
            Code::InvalidRequest | Code::UnsupportedVersion => StatusCode::BAD_REQUEST,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::RevisionConflict => StatusCode::PRECONDITION_FAILED,
            Code::MutationConflict => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Unsupported => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Code::QueueFull => StatusCode::TOO_MANY_REQUESTS,
            Code::QuotaExceeded => StatusCode::INSUFFICIENT_STORAGE,
            Code::StoreDamaged | Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            code if code.is_retryable() => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self {
            status,
            cause: error.id.is_none().then(|| error.cause().into()),
            id: error.id.unwrap_or_else(ErrorId::random),
            code: error.code.to_string().into(),
            message: error.message.into(),
            retryable: error.retryable,
            path: error.path.map(Into::into),
            hint: error.hint.map(Into::into),
            others: error.others,
        }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        let message = format!("a temporary file failed: {}", error.kind());
        Code::StorageFailed.error(message).into()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        self.beside(json!({}))
    }
}

impl Problem {
    /// Makes a response whose body also has the fields of `more`.
    pub fn beside(self, mut more: Value) -> Response {
        more["error"] = json!(self);
        let id = [("docworker-error-id", self.id.to_string())];
        let mut response = (self.status, id, Json(more)).into_response();
        let headers = response.headers_mut();
        if self.retryable {
            headers.insert(RETRY_AFTER, HeaderValue::from(1));
        }
        if self.status == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        // The gate, which knows who asked, logs it.
        response.extensions_mut().insert(self);
        response
    }

    pub fn log(&self, route: Option<&str>, tenant: Option<Tenant>, peer: &Peer) {
        let (Some(cause), code) = (&self.cause, &*self.code) else {
            return;
        };
        let sender = tenant.map_or(peer.to_string(), |name| format!("{name} at {peer}"));
        macro_rules! entry {
            ($level:ident, $message_id:expr) => {
                tracing::$level!(
                    message_id = $message_id,
                    tenant = tenant.map(display),
                    peer = display(peer.address),
                    forwarded_for = peer.forwarded_for.map(display),
                    code,
                    error_id = display(self.id),
                    "{}: {code} from {sender}: {cause}",
                    route.unwrap_or("request")
                )
            };
        }
        match self.status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => entry!(warn, id::REFUSED_LOGIN),
            _ => entry!(info, None::<&str>),
        }
    }
}
