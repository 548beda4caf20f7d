//! A worker: runs one command at a time against the documents that it holds hot.

mod attaching;
mod check;
mod checkpointer;
mod combining;
mod editing;
mod execute;
mod files;
mod growth;
mod history;
mod hot;
mod merging;
pub mod pdf_import;
mod pdf_join;
mod pdf_options;
#[cfg(test)]
mod power_loss;
mod svg;
mod watch;

use std::convert::Infallible;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use crate::protocol::ids::WorkerIndex;
use crate::protocol::worker::{Hello, Job, Order, PROTOCOL, Report, Welcome};
use crate::protocol::{Code, Command, Timing, frame};
use crate::store::{Scratch, Store};
use crate::system::notify::Pulse;
use crate::system::pidfd::Pidfd;
use crate::system::{fault, memory, process, ready};
use execute::Engine;
use watch::Watch;

/// How long a worker that has lost its router may go on with its command and its checkpoints.
const ORPHAN_GRACE: Duration = Duration::from_secs(2);
/// The router gets the first chance to end a hung command, since it can tell the client why.
const WATCHDOG_MARGIN: Duration = Duration::from_secs(20);
/// The niceness of a worker that gives way. At 0, an edit often waits out a conversion's time slice.
const NICENESS: i32 = 10;
/// Freed memory is kept for this long, since a job that follows at once would only ask for it again.
const REST: Duration = Duration::from_millis(500);
/// The little that short jobs have freed is kept for this long.
const LONG_REST: Duration = Duration::from_secs(10);

/// Serves the router at the other end of `stream` until that reaches end of file.
pub fn run(stream: UnixStream) -> io::Result<()> {
    let hello = Hello {
        protocol: PROTOCOL,
        pid: std::process::id(),
        invocation: std::env::var("INVOCATION_ID").ok(),
    };
    frame::write(&stream, &frame::encode(&hello), Some(Pidfd::own()?.as_fd()))?;
    // Parsing the command line has left garbage.
    memory::give_back();
    let (welcome, router): (Welcome, _) = frame::read(&stream)?;
    if let Some(router) = router {
        exit_after(router.into())?;
    }
    let mut engine = Engine::new(&welcome, Store::new(welcome.state_dir.clone()))?;
    let pulse = Pulse::new(Some(welcome.command_timeout + WATCHDOG_MARGIN));
    let watch = Watch::start(&stream, engine.memory_limit())?;
    let Err(ending) = obey(&stream, welcome.index, &mut engine, &watch, pulse);
    // The router hears this only if it did not end the conversation itself.
    let _ = frame::write(&stream, &frame::encode(&Report::Leaving), None);
    engine.finish();
    match ending.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe => Ok(()),
        _ => Err(ending),
    }
}

fn obey(
    stream: &UnixStream,
    index: WorkerIndex,
    engine: &mut Engine,
    watch: &Watch,
    mut pulse: Pulse,
) -> io::Result<Infallible> {
    let mut served = 0u64;
    // How long the worker must rest before it gives back what it has freed.
    let mut rest = None;
    loop {
        let hot = engine.hot_count();
        let status = || format!("{served} commands run, {hot} hot");
        let mut give_back_at = rest.map(|rest| Instant::now() + rest);
        // A worker that waited in `read` would also be woken each time that the router reads.
        loop {
            pulse.beat(status);
            let due = pulse.due().into_iter().chain(give_back_at).min();
            if ready::readable_before(stream.as_fd(), due)? {
                break;
            }
            if give_back_at
                .take_if(|time| *time <= Instant::now())
                .is_some()
            {
                engine.rest();
                rest = None;
            }
        }
        // A beat just before a command gives it the watchdog's whole period.
        pulse.beat(status);
        match frame::read(stream)?.0 {
            Order::Run(job, command) => {
                let name = command.name();
                fault::point("start", &job.request_id);
                let changes = matches!(*command, Command::Edit(_) | Command::Revert(_));
                let done = (watch.run(|| engine.run(&job, *command)))
                    .unwrap_or_else(|cause| engine.give_up(&job, changes, cause));
                fault::point("reply", &job.request_id);
                let timing = done.timing;
                let was_too_large =
                    matches!(&done.outcome, Err(error) if error.code == Code::TooLarge);
                let report = frame::encode(&Report::Done(Box::new(done)));
                let sent = frame::write(stream, &report, None);
                log(index, name, &job, timing);
                engine.tidy();
                // What such a job has freed would otherwise be held against the next.
                if was_too_large {
                    engine.rest();
                }
                // The next router may have emptied the staging folder before this was written.
                sent.inspect_err(|_| drop(job.output.map(Scratch::from)))?;
                served += 1;
                rest = Some(if watch.saw_long_job() {
                    REST
                } else {
                    rest.unwrap_or(LONG_REST)
                });
            }
            Order::Unload { session, cold } => {
                engine.unload(session, cold);
                rest = Some(REST);
            }
            Order::Stop => {}
            Order::GiveWay => _ = rustix::process::nice(NICENESS)?,
        }
    }
}

fn log(worker: WorkerIndex, command: &str, job: &Job, timing: Timing) {
    tracing::info!(
        %worker,
        command,
        request_id = job.request_id,
        session_id = job.session.map(|key| display(key.id)),
        mutation_id = job.mutation.as_ref().map(|it| it.id.as_str()),
        load_ms = timing.load_ms,
        execute_ms = timing.execute_ms,
        save_ms = timing.save_ms,
        serialize_ms = timing.serialize_ms,
        "ran {command} in {:.1} ms",
        timing.load_ms + timing.execute_ms + timing.save_ms + timing.serialize_ms
    );
}

/// End of file reaches only a worker that is waiting for an order; this reaches a busy one too.
/// The store is safe against an exit at any instant.
fn exit_after(router: Pidfd) -> io::Result<()> {
    let watch = move || {
        if router.wait().is_ok() {
            std::thread::sleep(ORPHAN_GRACE);
            process::exit_with_descendants();
        }
    };
    std::thread::Builder::new()
        .name("router-watch".into())
        .spawn(watch)
        .map(drop)
}
