//! A request's envelope, and how a frame's body becomes one.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::ids::{MutationId, Revision, SessionId, Tenant};
use super::{Code, Command, Error, VERSION, frame, is_default};

const MAX_ID: usize = 200;
/// The most values in a payload, apart from a merge's data. This bounds the memory of parsing.
const MAX_VALUES: usize = 500_000;

#[derive(Clone, Debug, Serialize)]
pub struct Request {
    version: u32,
    pub id: String,
    #[serde(flatten)]
    pub command: Command,
    #[serde(skip_serializing_if = "is_default")]
    pub session: Option<SessionId>,
    #[serde(skip_serializing_if = "is_default")]
    pub mutation_id: Option<MutationId>,
    #[serde(skip_serializing_if = "is_default")]
    pub expected_revision: Option<Revision>,
    /// How long the client will wait, from the router's receipt of the request.
    #[serde(skip_serializing_if = "is_default")]
    pub deadline_ms: Option<u32>,
    /// How long the command may run, from when a worker takes it. A mutation cannot have this.
    #[serde(skip_serializing_if = "is_default")]
    pub run_limit_ms: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub background: bool,
    /// Act for this one of the user's tenants, which has sessions of its own.
    #[serde(skip_serializing_if = "is_default")]
    pub tenant: Option<Tenant>,
}

/// A body that is no request, with its `id` if that much could be read.
#[derive(Debug)]
pub struct Malformed {
    pub id: Option<String>,
    pub error: Error,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    version: u32,
    id: String,
    command: String,
    session: Option<String>,
    mutation_id: Option<MutationId>,
    expected_revision: Option<Revision>,
    deadline_ms: Option<u32>,
    run_limit_ms: Option<u32>,
    #[serde(default)]
    background: bool,
    tenant: Option<Tenant>,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

/// What can still be learned from a body that is not a valid envelope.
#[derive(Default, Deserialize)]
struct Salvage {
    version: Option<u32>,
    id: Option<String>,
}

impl Request {
    pub fn new(id: String, command: Command) -> Self {
        Self {
            version: VERSION,
            id,
            command,
            session: None,
            mutation_id: None,
            expected_revision: None,
            deadline_ms: None,
            run_limit_ms: None,
            background: false,
            tenant: None,
        }
    }

    pub fn parse(body: &[u8]) -> Result<Self, Malformed> {
        Self::parse_with(body, Command::parse)
    }

    /// Parses a large body. A merge's `data` is checked to be JSON and left out, and its place in
    /// `body` is returned.
    pub(crate) fn parse_large(body: &[u8]) -> Result<(Self, Option<Range<usize>>), Malformed> {
        let mut place = None;
        let request = Self::parse_with(body, |name, payload| {
            let Some(data) = (name == "merge").then(|| data_in(payload)).flatten() else {
                return parse_bounded(name, payload);
            };
            let within = |whole: &[u8]| data.as_ptr().addr() - whole.as_ptr().addr();
            place = Some(within(body)..within(body) + data.len());
            let (before, rest) = payload.split_at(within(payload.as_bytes()));
            parse_bounded(name, &[before, "null", &rest[data.len()..]].concat())
        })?;
        Ok((request, place))
    }

    fn parse_with(
        body: &[u8],
        parse_command: impl FnOnce(&str, &str) -> Result<Command, Error>,
    ) -> Result<Self, Malformed> {
        parse_naming_fields(body, "request")
            .and_then(|envelope| Self::from_envelope(envelope, parse_command))
            .map_err(|error| {
                let Salvage { version, id } = serde_json::from_slice(body).unwrap_or_default();
                Malformed {
                    id: id.filter(|id| id.len() <= MAX_ID),
                    // Another version's fields are not this version's mistakes.
                    error: check_version(version.unwrap_or(VERSION))
                        .err()
                        .unwrap_or(error),
                }
            })
    }

    fn from_envelope(
        envelope: Envelope<'_>,
        parse_command: impl FnOnce(&str, &str) -> Result<Command, Error>,
    ) -> Result<Self, Error> {
        let invalid =
            |field, message: String| Err(Code::InvalidRequest.error(message).with_path(field));
        check_version(envelope.version)?;
        if envelope.id.len() > MAX_ID {
            return invalid("id", format!("id: longer than {MAX_ID} bytes"));
        }
        let payload = envelope.payload.map_or("{}", RawValue::get);
        let command = parse_command(&envelope.command, payload)?;
        let name = command.name();
        if command.needs_session() {
            if envelope.session.is_none() {
                let otherwise = match command {
                    Command::Compare(_) => ", or `base64` for both `old` and `new`",
                    _ => "",
                };
                return invalid("session", format!("`{name}` needs a `session`{otherwise}"));
            }
        } else if envelope.session.is_some() || envelope.expected_revision.is_some() {
            let field = envelope.session.map_or("expected_revision", |_| "session");
            return invalid(
                field,
                format!("`{name}` takes no `session` and no `expected_revision`"),
            );
        }
        if envelope.run_limit_ms.is_some() && command.is_mutation() {
            return invalid(
                "run_limit_ms",
                format!("`{name}` is a mutation, and takes no `run_limit_ms`"),
            );
        }
        let session = envelope.session.map(|text| text.parse()).transpose();
        Ok(Self {
            session: session
                .map_err(|rule| Code::NotFound.error(format!("no such session: {rule}")))?,
            mutation_id: envelope.mutation_id.filter(|_| command.is_mutation()),
            expected_revision: envelope.expected_revision,
            deadline_ms: envelope.deadline_ms,
            run_limit_ms: envelope.run_limit_ms,
            background: envelope.background,
            tenant: envelope.tenant,
            ..Self::new(envelope.id, command)
        })
    }
}

/// The text of a merge's `data`, as a slice of `payload`.
fn data_in(payload: &str) -> Option<&str> {
    #[derive(Deserialize)]
    struct WithData<'a> {
        #[serde(borrow)]
        data: &'a RawValue,
    }
    let found = serde_json::from_str::<WithData>(payload).ok()?;
    Some(found.data.get())
}

pub(crate) fn parse_bounded(name: &str, payload: &str) -> Result<Command, Error> {
    if frame::count_values(payload.as_bytes()) > MAX_VALUES {
        let message = format!("the payload holds more than {MAX_VALUES} values");
        return Err((Code::TooLarge.error(message)).with_hint("split it into several requests"));
    }
    Command::parse(name, payload)
}

fn check_version(version: u32) -> Result<(), Error> {
    if version == VERSION {
        return Ok(());
    }
    Err(Code::UnsupportedVersion.error(format!(
        "this service speaks version {VERSION}, not {version}"
    )))
}

/// Parses JSON. An error names the field at fault, or else `whole`.
pub(crate) fn parse_naming_fields<'a, T: Deserialize<'a>>(
    json: &'a [u8],
    whole: &str,
) -> Result<T, Error> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    let value = serde_path_to_error::deserialize(&mut reader)
        .map_err(|error| Error::malformed(&error, whole))?;
    (reader.end()).map_err(|error| Code::InvalidRequest.error(error).at(whole))?;
    Ok(value)
}
