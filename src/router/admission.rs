//! From a client's frame to a job: check it, stage its file, give it an id and a digest.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use sha2::{Digest as _, Sha256};
use tokio::time::timeout;

use super::budget::Reservation;
use super::dispatcher::Message;
use super::job::Pending;
use super::outbox::Responder;
use super::scheduler::{Client, JobId, Refusal, Ticket};
use super::{Shared, blocking, lookup};
use crate::protocol::ids::{Digest, MutationId, Revision, SessionId};
use crate::protocol::worker::{Job, Mutation, RunOrder};
use crate::protocol::{Code, Command, Error, Format, Malformed, Request, decode_base64, frame};
use crate::store::{self, Scratch, Store};
use crate::system::clock::Deadline;
use crate::system::socket::Attached;

/// A request above this size is not short, and is handled off the router's thread.
const SHORT_FRAME: usize = 256 << 10;
const MAX_NAME: usize = 1024;

pub struct Frame {
    pub body: Vec<u8>,
    pub fd: Attached,
    pub reservation: Reservation,
    /// Whether the frame arrived while the router was draining.
    pub too_late: bool,
}

/// A client's file or a merge's data, copied to where a worker can read it.
struct Staged {
    scratch: Scratch,
    hash: Sha256,
    bytes: u64,
}

pub fn no_room() -> Error {
    Code::QueueFull.error("the service holds as many bytes as pool.max-in-flight allows")
}

/// Admits a request. It returns once the request has its place in line, so a connection's requests keep their order.
pub async fn admit(
    frame: Frame,
    mut client: Client,
    mut responder: Responder,
    shared: &Rc<Shared>,
) {
    let received = Instant::now();
    let large = frame.body.len() > SHORT_FRAME;
    let mut turn = if large {
        shared.parsing.acquire().await.ok()
    } else {
        None
    };
    let (body, store) = (frame.body, shared.store.clone());
    let (mut request, data) = match aside_if(large, move || parse(&body, &store)).await {
        Ok(parsed) => parsed,
        Err(malformed) => {
            shared.space.note_error(malformed.error.code);
            responder.id = malformed.id;
            return responder.refuse(malformed.error);
        }
    };
    responder.id = Some(request.id.clone());
    client.owner.tenant = request.tenant;
    (responder.owner, responder.command) = (client.owner, Some(request.command.name()));
    if request.command.is_mutation() {
        let id = request.mutation_id.get_or_insert_with(MutationId::random);
        responder.mutation_id = Some(id.clone());
    }
    if frame.too_late {
        return responder.refuse(Refusal::ShuttingDown.into());
    }
    let Ok(fd) = frame.fd.transpose() else {
        let cause = "the router has no descriptor left for the attached file";
        tracing::warn!("{cause}");
        return responder.refuse(Code::QueueFull.error(cause));
    };
    // Copying a client's file can wait for long.
    turn.take_if(|_| fd.is_some());
    match &request.command {
        Command::Status(_) => return shared.tell(Message::Status(client.owner, responder)),
        Command::Metrics(asked) => return shared.tell(Message::Metrics(asked.clone(), responder)),
        Command::List(list) => return lookup::list(list, client.owner, responder, shared).await,
        Command::Fetch(fetch) => return lookup::fetch(fetch, client.owner, responder, shared),
        Command::Report(report) => return shared.reports.take(report, client, responder).await,
        _ => {}
    }
    // The worker's reading is taken first, so that it has passed by the time the router's has.
    let wait = request
        .deadline_ms
        .map(|ms| Duration::from_millis(ms.into()));
    let deadline = wait.map(|wait| Deadline::after(wait.saturating_sub(received.elapsed())));
    let own_deadline = deadline.map(|deadline| {
        let remaining = deadline.remaining();
        Instant::now() + remaining
    });
    let mut held = None;
    let staged = match stage(&mut request.command, fd, large, &mut held, shared).await {
        Ok(staged) => staged,
        Err(error) => {
            shared.space.note_error(error.code);
            return responder.refuse(error);
        }
    };

    let file_bytes: u64 = staged.iter().chain(&data).map(|it| it.bytes).sum();
    let Request { mut command, .. } = request;
    let session = match &request.mutation_id {
        Some(id) if command.makes_session() => Some(shared.claim.session_for(client.owner, id)),
        _ => (request.session).map(|id| shared.store.resolve(client.owner, id)),
    };
    if let Some(key) = session.filter(|_| command.is_mutation()) {
        shared.space.expect_mutation(key);
    }
    let delivery = command.delivery();
    let output = (delivery.is_some() || command.makes_session()).then(|| shared.store.scratch());
    let mut job = Job {
        request_id: request.id,
        owner: Some(session.map_or(client.owner, |key| key.owner)),
        session,
        mutation: None,
        expected_revision: request.expected_revision,
        deadline,
        input: staged.as_ref().map(|it| it.scratch.path().to_owned()),
        output: output.as_ref().map(|it| it.path().to_owned()),
        data: data.as_ref().map(|it| it.scratch.path().to_owned()),
        room: None,
    };
    let name = command.name();
    // Reading another document can take as long as opening it.
    let inserts = matches!(&command, Command::Edit(edit) if !edit.documents.is_empty());
    let short = !large && !inserts && !request.background && staged.is_none() && delivery.is_none();
    // A document must always be able to leave the service.
    let exempt = matches!(&command, Command::Export(export) if export.format == Format::Docx);
    let mut hash = staged
        .as_ref()
        .map(|it| it.hash.clone())
        .unwrap_or_default();
    if let Some(data) = &data {
        hash.update(data.hash.clone().finalize());
    }
    let (job, digest, order) = aside_if(large, move || {
        let encode = |command: &Command| serde_json::to_vec(command).expect("it is plain data");
        let json = encode(&command);
        // The digest is stored, and would let a password be guessed.
        let password = command.password_mut().and_then(Option::take);
        let public = password.map(|_| encode(&command));
        let asked = public.as_ref().unwrap_or(&json);
        let digest = digest(hash, asked, request.session, job.expected_revision);
        job.mutation = request.mutation_id.map(|id| Mutation { id, digest });
        (job, digest, RunOrder::tail(json))
    })
    .await;
    drop(turn);

    let ticket = Ticket {
        job: JobId(shared.serial()),
        client,
        session,
        mutation: job.mutation.is_some(),
        short,
        background: request.background,
        deadline: own_deadline,
        run_limit: request
            .run_limit_ms
            .map(|ms| Duration::from_millis(ms.into())),
        digest: (!exempt).then_some(digest),
    };
    let input_bytes = file_bytes + order.len() as u64;
    shared.metrics.input.observe(input_bytes as f64);
    let pending = Pending {
        job,
        command: name,
        client,
        order: Rc::new(order),
        delivery,
        responder: Some(responder),
        received,
        dispatched: None,
        output,
        _inputs: [staged, data].map(|staged| staged.map(|it| it.scratch)),
        _reservations: (frame.reservation, held),
    };
    shared.tell(Message::Submit(ticket, Box::new(pending)));
}

/// What a request is known by. `hash` has taken its files, and here takes the frame of
/// `[command, session, expected]`. Stored logs hold these digests, so that form cannot change.
fn digest(
    hash: Sha256,
    command: &[u8],
    session: Option<SessionId>,
    expected: Option<Revision>,
) -> Digest {
    let mut rest = serde_json::to_vec(&(session, expected)).expect("they are plain data");
    rest[0] = b',';
    let mut start = [0, 0, 0, 0, b'['];
    frame::set_length(&mut start, command.len() + rest.len());
    let hash = hash.chain_update(start).chain_update(command);
    Digest(hash.chain_update(rest).finalize().into())
}

/// The records of a large merge go from the frame to the staging folder, and are never parsed here.
fn parse(body: &[u8], store: &Store) -> Result<(Request, Option<Staged>), Malformed> {
    if body.len() <= SHORT_FRAME {
        return Ok((Request::parse(body)?, None));
    }
    let (request, data) = Request::parse_large(body)?;
    let data = data.map(|place| stage_bytes(&body[place], store));
    let data = data.transpose().map_err(|error| Malformed {
        id: Some(request.id.clone()),
        error,
    })?;
    Ok((request, data))
}

/// Moves the command's file, if it takes one, from the request to the staging folder. An attached
/// file was not in the frame, so its part of the budget is left in `held`.
async fn stage(
    command: &mut Command,
    fd: Option<OwnedFd>,
    large: bool,
    held: &mut Option<Reservation>,
    shared: &Shared,
) -> Result<Option<Staged>, Error> {
    let invalid = |message: &str| Err(Code::InvalidRequest.error(message));
    if command.label().is_some_and(|name| name.len() > MAX_NAME) {
        let message = format!("longer than {MAX_NAME} bytes");
        return Err(Code::InvalidRequest.error(message).in_field("name"));
    }
    let pool = &shared.config.pool;
    let (store, max) = (shared.store.clone(), pool.max_input.as_u64());
    let optional = matches!(command, Command::Create(_));
    let field = if optional { "reference" } else { "base64" };
    match (command.file_mut().map(Option::take), fd) {
        (None, None) => Ok(None),
        (Some(None), None) if optional => Ok(None),
        (None, Some(_)) => invalid("this command takes no attached descriptor"),
        (Some(None), None) => invalid("payload: give `base64`, or attach a descriptor"),
        (Some(Some(_)), Some(_)) => invalid(&format!("give `{field}` or a descriptor, not both")),
        (Some(Some(text)), None) => {
            let staged = aside_if(large, move || stage_base64(field, text, max, &store));
            staged.await.map(Some)
        }
        (Some(None), Some(fd)) => {
            // Even asking its size can block, if a network or FUSE file system is behind it.
            let (file, size) = blocking(move || measure(fd.into(), max)).await?;
            let reservation = timeout(pool.client_timeout, shared.budget.reserve(size)).await;
            let reservation = reservation.map_err(|_| no_room())?;
            let staged = blocking(move || stage_file(&file, size, &store)).await?;
            *held = Some(reservation);
            Ok(Some(staged))
        }
    }
}

fn stage_base64(field: &str, text: String, max: u64, store: &Store) -> Result<Staged, Error> {
    let bytes = decode_base64(text).map_err(|error| error.in_field(field))?;
    check_size(bytes.len() as u64, max)?;
    stage_bytes(&bytes, store)
}

fn stage_bytes(bytes: &[u8], store: &Store) -> Result<Staged, Error> {
    let (scratch, mut staged) = store.stage().map_err(store::Error::Io)?;
    staged.write_all(bytes).map_err(store::Error::Io)?;
    Ok(Staged {
        scratch,
        hash: Sha256::new_with_prefix(bytes),
        bytes: bytes.len() as u64,
    })
}

/// A pipe or a device could go on for ever, or never start.
fn measure(file: File, max: u64) -> Result<(File, u64), Error> {
    let metadata = file.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        let message = "the attached descriptor must be a regular file or a memfd";
        return Err(Code::InvalidRequest.error(message));
    }
    check_size(metadata.len(), max)?;
    Ok((file, metadata.len()))
}

/// Copies the whole file, and leaves the position that it shares with the client alone.
fn stage_file(file: &File, size: u64, store: &Store) -> Result<Staged, Error> {
    const CHUNK: usize = 64 << 10;
    let (scratch, mut staged) = store.stage().map_err(store::Error::Io)?;
    let mut hash = Sha256::new();
    let mut buffer = vec![0; CHUNK];
    for offset in (0..size).step_by(CHUNK) {
        let chunk = &mut buffer[..CHUNK.min((size - offset) as usize)];
        file.read_exact_at(chunk, offset).map_err(unreadable)?;
        hash.update(&chunk);
        staged.write_all(chunk).map_err(store::Error::Io)?;
    }
    Ok(Staged {
        scratch,
        hash,
        bytes: size,
    })
}

fn unreadable(error: io::Error) -> Error {
    Code::InvalidRequest.error(format!("the attached file cannot be read: {error}"))
}

fn check_size(size: u64, max: u64) -> Result<(), Error> {
    if size <= max {
        return Ok(());
    }
    Err(Code::TooLarge
        .error(format!(
            "the file has {}, and pool.max-input allows {}",
            ByteSize(size),
            ByteSize(max)
        ))
        .loggable())
}

/// Does small work in place, and large work on another thread.
async fn aside_if<T: Send + 'static>(large: bool, work: impl FnOnce() -> T + Send + 'static) -> T {
    if large { blocking(work).await } else { work() }
}
