//! Finding the service, and starting the user's own when there is no other.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::{Error, PATIENCE};
use crate::system::{paths, socket};

#[derive(Clone, Debug)]
pub enum Endpoint {
    Socket(PathBuf),
    System,
    User(UserService),
}

/// A router that serves one user. It is started on demand, and exits when idle.
#[derive(Clone, Debug)]
pub struct UserService {
    /// This folder also holds the socket, so that a login and a cron job, whose runtime folders
    /// differ, still find the one router that has this store.
    pub state_dir: PathBuf,
    pub config: Option<PathBuf>,
    pub executable: PathBuf,
}

impl Endpoint {
    /// Chooses the socket in `DOCWORKER_SOCKET`, else the system service if it is installed, else
    /// the user's own. A service that is down is never passed over, because the next one has other
    /// sessions.
    pub fn discover() -> Result<Self, Error> {
        if let Some(socket) = variable("DOCWORKER_SOCKET") {
            return Ok(Self::Socket(socket));
        }
        if paths::unit_folder().is_some() || Path::new(paths::ROUTER_SOCKET).exists() {
            return Ok(Self::System);
        }
        UserService::locate().map(Self::User)
    }

    pub fn socket(&self) -> PathBuf {
        match self {
            Self::Socket(socket) => socket.clone(),
            Self::System => paths::ROUTER_SOCKET.into(),
            Self::User(service) => service.socket(),
        }
    }

    /// Says how long a client that has never connected waits for the socket. The system's socket is
    /// away for a moment while its target restarts.
    pub(super) fn first_patience(&self) -> Duration {
        match self {
            Self::System if !Path::new(paths::ROUTER_SOCKET).exists() => Duration::from_secs(3),
            Self::System => Duration::from_millis(200),
            _ => Duration::ZERO,
        }
    }

    pub(super) fn connect(&self) -> Result<UnixStream, Error> {
        let socket = self.socket();
        let error = match socket::connect(&socket) {
            Ok(stream) => return Ok(stream),
            Err(error) => error,
        };
        let cause = match (self, error.kind()) {
            (Self::User(service), _) => match service.start() {
                Ok(stream) => return Ok(stream),
                Err(error) => format!("the router did not start: {error}"),
            },
            (Self::System, ErrorKind::PermissionDenied) => {
                format!("{error}; join the group `docworker` and log in again, or pass --user")
            }
            (Self::System, _) => {
                format!("{error}; run `systemctl start docworker.target`, or pass --user")
            }
            (Self::Socket(_), ErrorKind::PermissionDenied) => error.to_string(),
            (Self::Socket(_), _) => format!("{error}; is `docworker serve` running?"),
        };
        Err(Error::Unreachable { socket, cause })
    }
}

impl UserService {
    /// Follows the XDG base directories, and takes `docworker` from the `PATH`.
    pub fn locate() -> Result<Self, Error> {
        let state = base_directory("XDG_STATE_HOME", ".local/state");
        let state = state.ok_or_else(|| Error::Unreachable {
            socket: "the per-user service".into(),
            cause: "there is no home folder; set XDG_STATE_HOME".into(),
        })?;
        let own_config = Self::usual_config().filter(|file| file.exists());
        Ok(Self {
            state_dir: state.join("docworker"),
            config: variable("DOCWORKER_CONFIG").or(own_config),
            executable: "docworker".into(),
        })
    }

    /// Returns the usual path of its settings, whether or not the file exists.
    pub(crate) fn usual_config() -> Option<PathBuf> {
        Some(base_directory("XDG_CONFIG_HOME", ".config")?.join("docworker/config.toml"))
    }

    pub fn socket(&self) -> PathBuf {
        self.state_dir.join("router.sock")
    }

    fn start(&self) -> io::Result<UnixStream> {
        (DirBuilder::new().recursive(true).mode(0o700)).create(&self.state_dir)?;
        let log_path = self.state_dir.join("router.log");
        let log = File::options().append(true).create(true).open(&log_path)?;
        // Of many clients that find no router at once, one starts it and the rest then connect.
        log.lock()?;
        let started = self.start_alone(&log_path);
        log.unlock().and(started)
    }

    fn start_alone(&self, log: &Path) -> io::Result<UnixStream> {
        let begun = Instant::now();
        let mut router: Option<Child> = None;
        while begun.elapsed() < PATIENCE {
            if let Ok(stream) = socket::connect(&self.socket()) {
                if let Some(mut router) = router {
                    std::thread::spawn(move || router.wait());
                }
                return Ok(stream);
            }
            match router.as_mut().map(Child::try_wait).transpose()? {
                Some(None) => std::thread::sleep(Duration::from_millis(1)),
                // EX_TEMPFAIL: the last router is still on its way out, and has the store.
                Some(Some(status)) if status.code() != Some(75) => {
                    return Err(io::Error::other(fs::read_to_string(log)?.trim_end()));
                }
                _ => router = Some(self.spawn(log)?),
            }
        }
        Err(io::Error::other(format!("see {}", log.display())))
    }

    fn spawn(&self, log: &Path) -> io::Result<Child> {
        let mut command = Command::new(&self.executable);
        command.args(["serve", "--on-demand", "--state-dir"]);
        command
            .arg(&self.state_dir)
            .arg("--socket")
            .arg(self.socket());
        if let Some(config) = &self.config {
            command.arg("--config").arg(config);
        }
        (command.stdin(Stdio::null()).stdout(Stdio::null()))
            .stderr(File::create(log)?)
            .spawn()
            .map_err(|error| io::Error::other(format!("{}: {error}", self.executable.display())))
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

fn base_directory(name: &str, below_home: &str) -> Option<PathBuf> {
    let set = variable(name).filter(|path| path.is_absolute());
    set.or_else(|| Some(env::home_dir()?.join(below_home)))
}
