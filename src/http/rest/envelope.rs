//! What a request's path and headers say: its session, its mutation id, and the revision it expects.

use axum::RequestPartsExt;
use axum::extract::Path;
use axum::http::header::{IF_MATCH, IF_NONE_MATCH};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method};

use crate::http::Problem;
use crate::protocol::{Code, Command, MutationId, Request, Revision, SessionId};

#[derive(Default)]
pub struct Envelope {
    session: Option<SessionId>,
    mutation_id: Option<MutationId>,
    expected_revision: Option<Revision>,
    /// The client already has this reply for these revisions.
    pub cached: Vec<Revision>,
    /// The client wants a file in one body with its result.
    pub accepts_frame: bool,
}

impl Envelope {
    pub async fn of(parts: &mut Parts, command: &Command) -> Result<Self, Problem> {
        let mut envelope = Self {
            accepts_frame: super::framed::is_accepted(&parts.headers),
            ..Self::default()
        };
        if command.is_mutation() {
            envelope.mutation_id = mutation_id(&parts.headers)?;
        }
        if command.needs_session() {
            let name = parts.extract::<Path<String>>().await.ok();
            let session = name.and_then(|Path(name)| name.parse().ok());
            envelope.session = Some(session.ok_or(Code::NotFound.error("no such session"))?);
            envelope.expected_revision = expected_revision(&parts.headers)?;
        }
        if parts.method == Method::GET {
            let lists = parts.headers.get_all(IF_NONE_MATCH).iter();
            let tags = lists
                .flat_map(|it| it.to_str())
                .flat_map(|it| it.split(','));
            envelope.cached = tags.filter_map(revision_of).collect();
        }
        Ok(envelope)
    }

    pub fn of_new_session(headers: &HeaderMap) -> Result<Self, Problem> {
        Ok(Self {
            mutation_id: mutation_id(headers)?,
            ..Self::default()
        })
    }

    pub fn around(&self, command: Command) -> Request {
        let mut request = Request::new("http".into(), command);
        request.session = self.session;
        request.mutation_id.clone_from(&self.mutation_id);
        request.expected_revision = self.expected_revision;
        request
    }
}

pub fn entity_tag(revision: Revision) -> HeaderValue {
    HeaderValue::try_from(format!("\"{revision}\"")).expect("digits are plain ASCII")
}

/// A proxy that compresses a reply marks its tag as weak, and a shell takes the quotes off.
fn revision_of(tag: &str) -> Option<Revision> {
    let tag = tag.trim();
    let digits = unquoted(tag.strip_prefix("W/").unwrap_or(tag));
    let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
    digits.parse().ok().filter(|_| is_number).map(Revision)
}

fn expected_revision(headers: &HeaderMap) -> Result<Option<Revision>, Problem> {
    let mistake = || Problem::invalid_field("If-Match", "give one ETag, such as \"3\"");
    let tag = single(headers, IF_MATCH.as_str()).map_err(|()| mistake())?;
    let tag = tag.filter(|tag| *tag != "*");
    tag.map(|tag| revision_of(tag).ok_or_else(mistake))
        .transpose()
}

/// The IETF's draft has the key in quotes, and most clients send it bare.
fn mutation_id(headers: &HeaderMap) -> Result<Option<MutationId>, Problem> {
    let mistake = || Problem::invalid_field("Idempotency-Key", "give one key of 1 to 200 bytes");
    let key = single(headers, "idempotency-key").map_err(|()| mistake())?;
    key.map(|key| unquoted(key).parse().map_err(|_| mistake()))
        .transpose()
}

/// Fails if the header is repeated or is no text.
fn single<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>, ()> {
    match Vec::from_iter(headers.get_all(name))[..] {
        [] => Ok(None),
        [value] => str::from_utf8(value.as_bytes()).map(Some).map_err(drop),
        _ => Err(()),
    }
}

fn unquoted(text: &str) -> &str {
    let inner = text.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    inner.unwrap_or(text)
}
