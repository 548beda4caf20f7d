//! A command's result as a response: JSON, a file, or JSON with the file in it.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_LOCATION, CONTENT_TYPE, ETAG, LOCATION};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::envelope::{Envelope, entity_tag};
use super::framed;
use crate::client::{self, Client};
use crate::http::caller::Caller;
use crate::http::{Problem, download, merge};
use crate::mcp::Input;
use crate::protocol::{Code, Command, Exported, Reply, Revision};

pub struct Outcome {
    content: Content,
    revision: Option<Revision>,
    /// The path of the session that was made.
    made: Option<String>,
    /// The path of the file that is kept.
    kept: Option<String>,
}

enum Content {
    Unchanged,
    Json(String),
    /// The JSON is an object to which the file is added as `base64`.
    Inline(String, File),
    Framed(String, File),
    File {
        file: File,
        about: Exported,
        source: String,
    },
}

impl Outcome {
    /// Sends the command. A file always comes from the router as a descriptor, so that this service
    /// holds none in memory.
    pub fn of(
        client: &mut Client,
        envelope: Envelope,
        mut command: Command,
        input: Option<Input>,
    ) -> Result<Self, client::Error> {
        let mut wants_json = false;
        if let Some((inline, keep)) = command.delivery_mut() {
            wants_json = std::mem::take(inline);
            keep.get_or_insert(false);
        }
        wants_json |= matches!(&command, Command::Compare(compare) if compare.list);
        let makes_session = command.makes_session();
        let source = command.label().unwrap_or_default().to_owned();
        let attached = input.as_ref().map(|input| input.file.as_fd());
        let (reply, file) = client.exchange(envelope.around(command), attached)?;
        if let Some(error) = reply.error {
            return Err(error.into());
        }
        let result = reply.result.as_ref().map_or("{}", |result| result.get());
        let about = file
            .as_ref()
            .map(|_| serde_json::from_str::<Exported>(result));
        let about = (about.transpose()).map_err(|_| Code::Internal.error("unexpected result"))?;
        let kept = about.as_ref().and_then(|about| about.export.as_ref());
        let kept = kept.map(|name| format!("/exports/{name}"));
        let text = || with_session(result, &reply);
        let is_cached = (reply.revision).is_some_and(|now| envelope.cached.contains(&now));
        let content = match file.zip(about) {
            _ if is_cached => Content::Unchanged,
            None => Content::Json(text()),
            Some((file, _)) if envelope.accepts_frame => Content::Framed(text(), file),
            Some((file, _)) if wants_json => Content::Inline(text(), file),
            Some((file, about)) => Content::File {
                file,
                about,
                source,
            },
        };
        let made = reply.session.filter(|_| makes_session);
        Ok(Self {
            content,
            revision: reply.revision,
            made: made.map(|session| format!("/sessions/{session}")),
            kept,
        })
    }

    pub fn respond(self, caller: &Caller) -> Result<Response, Problem> {
        let json = [
            (CONTENT_TYPE, "application/json"),
            (CACHE_CONTROL, "no-store"),
        ];
        let mut response = match self.content {
            Content::Unchanged => StatusCode::NOT_MODIFIED.into_response(),
            Content::Json(text) => (json, text).into_response(),
            Content::Inline(text, file) => (json, with_base64(text, file)?).into_response(),
            Content::Framed(text, file) => framed::respond(&text, file)?,
            Content::File { file, about, .. } if !about.failures.is_empty() => {
                return merge::incomplete_export(&file, &about, caller);
            }
            Content::File {
                file,
                about,
                source,
            } => download::send(Some(file), &about, &source)?,
        };
        if self.made.is_some() {
            *response.status_mut() = StatusCode::CREATED;
        }
        let headers = response.headers_mut();
        headers.extend(self.revision.map(|it| (ETAG, entity_tag(it))));
        for (name, path) in [(LOCATION, self.made), (CONTENT_LOCATION, self.kept)] {
            let url =
                path.and_then(|path| HeaderValue::try_from(format!("{}{path}", caller.base)).ok());
            headers.extend(url.map(|url| (name, url)));
        }
        Ok(response)
    }
}

/// Puts `session` and `revision` in front of a result's fields, which are not parsed, as they can be long.
fn with_session(result: &str, reply: &Reply) -> String {
    let Some((session, revision)) = reply.session.zip(reply.revision) else {
        return result.to_owned();
    };
    let (rest, comma) = (&result[1..], if result == "{}" { "" } else { "," });
    format!(r#"{{"session":"{session}","revision":{revision}{comma}{rest}"#)
}

fn with_base64(mut object: String, file: File) -> io::Result<Body> {
    object.pop();
    object.push_str(",\"base64\":\"");
    let length = file.metadata()?.len();
    let pieces = download::pieces(file, length).map_ok(|piece| BASE64_STANDARD.encode(piece));
    let (start, end) = (stream::iter([Ok(object)]), stream::iter([Ok("\"}".into())]));
    Ok(Body::from_stream(start.chain(pieces).chain(end)))
}
