//! Starting and stopping the service's own processes.

use std::fs::{self, Permissions};
use std::io;
use std::num::NonZeroUsize;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf, absolute};

use tracing::level_filters::LevelFilter;

use super::args::{Global, Serve};
use super::failure::{Exit, Failure};
use super::files;
use crate::client::{Endpoint, UserService};
use crate::config::Config;
use crate::router::Router;
use crate::router::supervisor::{Children, Supervisor, Threads};
use crate::store::{self, Store};
use crate::system::pidfd::Pidfd;
use crate::system::{log, process, socket};
use crate::worker;

const SYSTEM_CONFIG: &str = "/etc/docworker/config.toml";

pub fn serve(serve: &Serve, global: &Global) -> Result<(), Failure> {
    if serve.on_demand {
        process::detach().map_err(system_failure)?;
    }
    let mut config = Config::load(serve.config.as_deref())?;
    let state_dir = absolute(&serve.state_dir).map_err(Exit::Usage.at(&serve.state_dir))?;
    let socket = (global.socket.clone()).unwrap_or(state_dir.join("router.sock"));
    let store = Store::new(state_dir.clone());
    let claim = store.claim().map_err(|error| match error {
        store::Error::Busy => Exit::TryAgain.at(&state_dir)("another router serves this store"),
        store::Error::Io(error) => Exit::CannotCreate.at(&state_dir)(error),
        other => Exit::Io.at(&state_dir)(other),
    })?;
    process::set_service_limits().map_err(system_failure)?;
    let supervisor: Box<dyn Supervisor> = if config.pool.enabled {
        let executable = config.pool.worker_executable.clone();
        Box::new(Children { executable })
    } else {
        (config.pool.workers, config.pool.interactive_workers) = (NonZeroUsize::MIN, 0);
        let engine = worker::run;
        Box::new(Threads { engine })
    };
    if serve.on_demand {
        // Or the folder that the first client was in could not be unmounted.
        std::env::set_current_dir("/").map_err(system_failure)?;
    }
    log::start(match serve.on_demand {
        true => LevelFilter::WARN,
        false => LevelFilter::INFO,
    });
    let router = Router {
        exit_when_idle: serve.on_demand.then_some(config.pool.worker_idle),
        config,
        store,
        claim,
        supervisor,
    };
    let listen = || listen(&socket).map_err(|error| io::Error::other(at(&socket, &error)));
    router
        .run(listen)
        .map_err(|error| Exit::CannotCreate.because(error))
}

/// Takes the place of a socket that nobody listens on any more, and of nothing else.
fn listen(path: &Path) -> io::Result<UnixListener> {
    if fs::symlink_metadata(path).is_ok_and(|it| it.file_type().is_socket())
        && socket::connect(path).is_err_and(|it| it.kind() == io::ErrorKind::ConnectionRefused)
    {
        fs::remove_file(path)?;
    }
    let listener = socket::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o660))?;
    Ok(listener)
}

fn at(path: &Path, error: &io::Error) -> String {
    format!("{}: {error}", path.display())
}

/// A worker, with its router at the other end of standard input.
pub fn work() -> Result<(), Failure> {
    log::start(LevelFilter::WARN);
    process::become_child_worker().map_err(system_failure)?;
    let stream = io::stdin().as_fd().try_clone_to_owned();
    if let Err(error) = stream.map(UnixStream::from).and_then(worker::run) {
        tracing::error!(%error, "the connection to the router failed");
    }
    // The router may be gone, and then nobody else would end them.
    process::exit_with_descendants()
}

/// Returns once the user's router has drained and ended, or at once if there is none.
pub fn stop() -> Result<(), Failure> {
    let Ok(stream) = socket::connect(&UserService::locate()?.socket()) else {
        return Ok(());
    };
    let stop = || {
        let pid = rustix::net::sockopt::socket_peercred(&stream)?.pid;
        let router = Pidfd::open(pid.as_raw_pid().cast_unsigned())?;
        drop(stream);
        router.terminate()?;
        router.wait()
    };
    stop().map_err(system_failure)
}

pub fn check_config(file: Option<PathBuf>, global: &Global) -> Result<(), Failure> {
    let file = match file.or(std::env::var_os("DOCWORKER_CONFIG").map(PathBuf::from)) {
        Some(file) => Some(file),
        None => match global.endpoint()? {
            Endpoint::User(service) => service.config,
            Endpoint::System => Some(SYSTEM_CONFIG.into()),
            Endpoint::Socket(_) => return Err(Exit::Usage.because("name the file to check")),
        },
    };
    let config = Config::load(file.as_deref())?;
    if global.json {
        return files::print_json(&config);
    }
    let verdict = file.map_or("No configuration file".to_owned(), |file| {
        format!("{} is valid", file.display())
    });
    let settings = toml::to_string(&config).map_err(|error| Exit::Software.because(error))?;
    files::print(format_args!("# {verdict}. The settings:\n{settings}"))
}

fn system_failure(error: io::Error) -> Failure {
    Exit::Software.because(error)
}
