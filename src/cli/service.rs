//! Starting and stopping the service's own processes.

use std::fs::{self, Permissions};
use std::io;
use std::net::Shutdown;
use std::num::NonZeroUsize;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf, absolute};
use std::time::Duration;

use signal_hook::consts::SIGTERM;
use signal_hook::iterator::Signals;
use tracing::level_filters::LevelFilter;

use super::args::{Global, Serve};
use super::failure::{Exit, Failure};
use super::{files, serve_http};
use crate::client::{Endpoint, UserService};
use crate::config::Config;
use crate::router::Router;
use crate::router::supervisor::{Children, Supervisor, Threads};
use crate::store::{self, Store};
use crate::system::pidfd::Pidfd;
use crate::system::{log, paths, process, socket};
use crate::worker;

pub fn serve(serve: &Serve, global: &Global) -> Result<(), Failure> {
    if serve.on_demand {
        process::detach().map_err(system_failure)?;
    }
    let config = Config::load(serve.config.as_deref())?;
    let state_dir = absolute(&serve.state_dir).map_err(Exit::Usage.at(&serve.state_dir))?;
    let socket = (global.socket.clone()).unwrap_or(state_dir.join("router.sock"));
    if let Some(address) = &serve.web.http {
        return serve_http::run(serve, address, config, socket);
    }
    let executable = config.pool.worker_executable.clone();
    let mut router = router(config, &state_dir, Box::new(Children { executable }))?;
    if serve.on_demand {
        // Otherwise the folder that the first client was in could not be unmounted.
        std::env::set_current_dir("/").map_err(system_failure)?;
        router.exit_when_idle = Some(router.config.pool.worker_idle);
        log::to_stderr(LevelFilter::WARN);
    } else {
        log::to_stderr(LevelFilter::INFO);
    }
    let listen = || {
        let listener = listen(&socket)?;
        if serve.on_demand {
            stop_without(socket.clone())?;
        }
        if serve.web.attached {
            serve_http::attach()?;
        }
        Ok(listener)
    };
    router.run(listen).map_err(Exit::CannotCreate.at(&socket))
}

/// A router whose socket has been deleted can get no client, yet keeps the store from the one that
/// the next client starts. So it stops.
fn stop_without(socket: PathBuf) -> io::Result<()> {
    let inode = move || fs::symlink_metadata(&socket).map(|it| it.ino());
    let own = inode()?;
    let watch = move || {
        while inode().is_ok_and(|now| now == own) {
            std::thread::sleep(Duration::from_millis(500));
        }
        signal_hook::low_level::raise(SIGTERM)
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// Makes a router that has claimed its store, and gets its workers from `pool` unless that is
/// disabled.
pub fn router(
    mut config: Config,
    state_dir: &Path,
    pool: Box<dyn Supervisor>,
) -> Result<Router, Failure> {
    let store = Store::new(state_dir.to_owned());
    let claim = store.claim().map_err(|error| match error {
        store::Error::Busy => Exit::TryAgain.at(state_dir)("another router serves this store"),
        store::Error::Io(error) => Exit::CannotCreate.at(state_dir)(error),
        other => Exit::Io.at(state_dir)(other),
    })?;
    process::set_service_limits().map_err(system_failure)?;
    let supervisor = if config.pool.enabled {
        pool
    } else {
        (config.pool.workers, config.pool.interactive_workers) = (NonZeroUsize::MIN, 0);
        let engine = worker::run;
        Box::new(Threads { engine })
    };
    Ok(Router {
        config,
        store,
        claim,
        supervisor,
        exit_when_idle: None,
        reload: None,
    })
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

/// Runs a worker, whose router is at the other end of standard input.
pub fn work() -> Result<(), Failure> {
    log::to_stderr(LevelFilter::WARN);
    process::become_child_worker().map_err(system_failure)?;
    let stream = io::stdin().as_fd().try_clone_to_owned();
    if let Err(error) = stream.map(UnixStream::from).and_then(run_worker) {
        tracing::error!("the connection to the router failed: {error}");
    }
    // The router may be gone, and then nobody else would end them.
    process::exit_with_descendants()
}

/// Runs a worker that drains on SIGTERM. Shutting its connection for reading does that with no
/// race: a job that was sent is still read and finished, and the router can send no other.
pub fn run_worker(stream: UnixStream) -> io::Result<()> {
    let (mut signals, connection) = (Signals::new([SIGTERM])?, stream.try_clone()?);
    std::thread::spawn(move || {
        signals.forever().next();
        connection.shutdown(Shutdown::Read)
    });
    worker::run(stream)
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

/// The file that configures the service at `endpoint`, as far as a client can know.
pub fn config_file(endpoint: &Endpoint) -> Option<PathBuf> {
    match endpoint {
        Endpoint::User(service) => service.config.clone(),
        Endpoint::System => paths::config().map(Path::to_owned),
        Endpoint::Socket(_) => std::env::var_os("DOCWORKER_CONFIG").map(PathBuf::from),
    }
}

pub fn check_config(file: Option<PathBuf>, global: &Global) -> Result<(), Failure> {
    let file = match file {
        Some(file) => Some(file),
        None => config_file(&global.endpoint()?),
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
