//! The router and a worker as systemd runs them, and the generator that sizes the fleet.

use std::fs;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::time::{Duration, Instant};

use listenfd::ListenFd;

use super::failure::{Exit, Failure};
use super::{grants, service};
use crate::config::{Config, Pool};
use crate::protocol::{Code, Reply, frame};
use crate::router::supervisor::Fleet;
use crate::system::{log, notify, paths, ready, socket};

/// A worker that was started by hand waits this long for the router to want it. That is shorter
/// than the unit's `WatchdogSec=`.
const UNCLAIMED: Duration = Duration::from_secs(20);

pub fn route() -> Result<(), Failure> {
    let listener = activate(ListenFd::take_unix_listener)?;
    let router = Config::load(paths::config())
        .map_err(Failure::from)
        .and_then(|config| service::router(config, paths::STATE_DIR.as_ref(), Box::new(Fleet)));
    let mut router = router.inspect_err(|failure| turn_away(&listener, failure))?;
    router.reload = Some(|| Config::load(paths::config()));
    (router.run(|| Ok(listener))).map_err(|error| Exit::Software.because(error))
}

/// Tells the waiting clients why there is no router. Left in the socket's queue, they would wait
/// for ever, and have systemd start this one again and again.
fn turn_away(listener: &UnixListener, failure: &Failure) {
    if !matches!(failure, Failure::Local { .. }) {
        return;
    }
    let error = Code::Unavailable.error(format!("the router cannot start: {failure}"));
    let refusal = frame::encode(&Reply::refusal(None, error));
    if listener.set_nonblocking(true).is_ok() {
        for stream in listener.incoming().map_while(Result::ok) {
            let _ = socket::send(&stream, &refusal, None);
        }
    }
}

/// A worker serves one connection of the router's, then exits.
pub fn work() -> Result<(), Failure> {
    let listener = activate(ListenFd::take_unix_listener)?;
    notify::ready();
    let work = || {
        if !ready::readable_before(listener.as_fd(), Instant::now() + UNCLAIMED)? {
            return Ok(());
        }
        let (stream, _) = listener.accept()?;
        drop(listener);
        service::run_worker(stream)
    };
    work()
        .map_err(|error| Exit::Io.because(format!("the connection to the router failed: {error}")))
}

/// Takes the socket that systemd passed. This must run before any thread starts, because it changes
/// the environment.
pub fn activate<L>(take: fn(&mut ListenFd, usize) -> io::Result<Option<L>>) -> Result<L, Failure> {
    let listener = take(&mut ListenFd::from_env(), 0);
    let listener = listener.map_err(|error| Exit::Usage.because(error))?;
    let listener = listener.ok_or(Exit::Usage.because("systemd passed no socket"))?;
    log::to_journal().map_err(|error| Exit::Unavailable.because(format!("journald: {error}")))?;
    Ok(listener)
}

/// Makes the target and the router want one socket for each of `pool.workers`.
pub fn generate_units(output: &Path) -> Result<(), Failure> {
    let Some(units) = paths::unit_folder() else {
        return Ok(());
    };
    // Only this key is read, because a mistake elsewhere in the file must not shrink a running
    // fleet.
    let wanted = (fs::read_to_string(paths::CONFIG).ok())
        .and_then(|text| text.parse::<toml::Table>().ok())
        .and_then(|config| config.get("pool")?.get("workers")?.as_integer())
        .and_then(|workers| usize::try_from(workers).ok())
        .filter(|workers| (1..=Pool::MAX_WORKERS).contains(workers));
    let link = || {
        for unit in ["docworker.target", "docworker-router.service"] {
            let wants = output.join(format!("{unit}.wants"));
            fs::create_dir_all(&wants)?;
            for index in 1..=wanted.unwrap_or(Pool::default().workers.get()) {
                let instance = wants.join(format!("docworker@{index}.socket"));
                symlink(units.join("docworker@.socket"), instance)?;
            }
        }
        generate_drop_ins(units, output)
    };
    link().map_err(Exit::CannotCreate.at(output))
}

/// Fits the units to the settings, and makes the target want the processors if there are any.
fn generate_drop_ins(units: &Path, output: &Path) -> io::Result<()> {
    // With a mistake in the file no unit can start, and the next reload comes after its mending.
    let config = Config::load(paths::config()).unwrap_or_default();
    let write = |unit: &str, text: String| {
        let folder = output.join(format!("{unit}.d"));
        fs::create_dir_all(&folder)?;
        // The name sorts early, so that an administrator's own drop-ins win.
        fs::write(folder.join("10-settings.conf"), text)
    };
    write("docworker-router.service", grants::for_router(&config.pool))?;
    write("docworker@.service", grants::for_workers(&config.render))?;
    if config.processors.is_empty() {
        return Ok(());
    }
    let unit = paths::PROCESSORS_UNIT;
    symlink(
        units.join(unit),
        output.join("docworker.target.wants").join(unit),
    )?;
    write(
        unit,
        grants::for_processors(&config.processors, &config.nats),
    )
}
