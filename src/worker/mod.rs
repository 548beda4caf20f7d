//! A worker: runs one command at a time against the documents that it holds hot.

mod editing;
mod execute;
mod files;
mod history;
mod hot;
mod janitor;

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use crate::protocol::frame;
use crate::protocol::worker::{Hello, Order, RELEASE, Welcome};
use crate::system::pidfd::Pidfd;
use crate::system::{fault, process};
use execute::Engine;

/// How long a worker that has lost its router may go on with its command and its checkpoints.
const ORPHAN_GRACE: Duration = Duration::from_secs(2);

/// Serves the router at the other end of `stream` until it closes the connection.
pub fn run(stream: UnixStream) -> io::Result<()> {
    let hello = Hello {
        release: RELEASE.to_owned(),
        pid: std::process::id(),
    };
    frame::write(&stream, &frame::encode(&hello), Some(Pidfd::own()?.as_fd()))?;
    let (welcome, router): (Welcome, _) = frame::read(&stream)?;
    if let Some(router) = router {
        exit_after(router.into())?;
    }
    let mut engine = Engine::new(&welcome)?;
    let Err(ending) = obey(&stream, &mut engine);
    engine.finish();
    match ending.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe => Ok(()),
        _ => Err(ending),
    }
}

fn obey(stream: &UnixStream, engine: &mut Engine) -> io::Result<std::convert::Infallible> {
    loop {
        match frame::read(stream)?.0 {
            Order::Run(job, command) => {
                fault::point("start", &job.request_id);
                let done = engine.run(&job, command);
                fault::point("reply", &job.request_id);
                frame::write(stream, &frame::encode(&done), None)?;
            }
            Order::Unload { session, cold } => engine.unload(session, cold),
        }
    }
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
