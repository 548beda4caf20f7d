//! MCP over Streamable HTTP. Files come as uploads or base64, and leave as links.

use std::io::{Seek, Write};
use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use schemars::JsonSchema;
use serde::Deserialize;

use super::caller::Caller;
use super::uploads::Reach;
use super::{Problem, download};
use crate::mcp::{Files, Finished, Input, Location, Refusal, Server};
use crate::protocol::Code;

/// Each request has a server of its own, which knows only its caller. The state is all in the
/// router, so a client of any revision outlives a restart of this service.
pub async fn serve(
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
) -> Result<Response, Problem> {
    let (parts, body) = request.into_parts();
    let body = caller.read_whole(body).await?;
    // The gate has checked Host, Origin and size.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX)
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let files = Arc::new(Remote(caller));
    let server = move || {
        let Caller {
            service, tenant, ..
        } = &*files.0;
        let (tools, endpoint) = (Arc::clone(&service.tools), service.endpoint.clone());
        Ok(Server::new(tools, endpoint, *tenant, Arc::clone(&files)))
    };
    let service =
        StreamableHttpService::new(server, Arc::new(NeverSessionManager::default()), config);
    let request = Request::from_parts(parts, Body::from(body));
    Ok(service.handle(request).await.into_response())
}

pub struct Remote(Arc<Caller>);

/// An `upload` id from POST /uploads, or `base64` with a `name`. Never a path.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[serde(expecting = "{\"upload\":ID} or {\"base64\":…,\"name\":…}; this server opens no path")]
pub struct Source {
    upload: Option<String>,
    base64: Option<String>,
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Target {}

impl Files for Remote {
    type Source = Source;
    type Target = Target;
    const ARE_LOCAL: bool = false;

    fn instructions(&self) -> String {
        format!(
            "To send a file, POST it to {}/uploads with your bearer token (curl -F file=@FILE) \
             and pass the `upload` id. Finished files are links that need no token and expire.",
            self.0.base
        )
    }

    fn named(name: &str) -> Source {
        Source {
            upload: Some(name.to_owned()),
            base64: None,
            name: None,
        }
    }

    fn open(&self, source: Source) -> Result<Input, Refusal> {
        let refuse = |code: Code, message| Refusal::new(code, message, self.instructions());
        let mut input = match (source.upload, source.base64) {
            (Some(id), None) => (self.0.service.uploads.get(Reach::Token(self.0.tenant), &id))
                .ok_or_else(|| refuse(Code::NotFound, "no such upload; it may have expired"))?,
            (None, Some(text)) => decode(text)?,
            _ => {
                return Err(refuse(
                    Code::InvalidRequest,
                    "give either `upload` or `base64`",
                ));
            }
        };
        input.name = source.name.unwrap_or(input.name);
        Ok(input)
    }

    fn max_output(&self) -> u64 {
        self.0.service.config.pool.max_output.as_u64()
    }

    fn deliver(&self, _: Target, made: &Finished<'_>) -> Result<Location, Refusal> {
        let link = download::link(&self.0, made);
        Ok(link.map_err(|error| Code::StorageFailed.error(error))?)
    }
}

fn decode(mut text: String) -> Result<Input, crate::protocol::Error> {
    text.retain(|it| !it.is_ascii_whitespace());
    let bytes = BASE64_STANDARD.decode(text);
    let bytes = bytes.map_err(|error| Code::InvalidRequest.error(format!("base64: {error}")))?;
    let spool = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(&bytes)?;
        file.rewind().map(|()| file)
    };
    Ok(Input {
        file: Arc::new(spool().map_err(|error| Code::StorageFailed.error(error))?),
        name: String::new(),
        origin: None,
    })
}
