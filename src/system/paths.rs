//! Where the packaged service keeps things. The files in `units/` say the same.

use std::path::{Path, PathBuf};

pub const ROUTER_SOCKET: &str = "/run/docworker/router.sock";
pub const STATE_DIR: &str = "/var/lib/docworker";
/// The name of both the service's user and the clients' group.
pub const ACCOUNT: &str = "docworker";
pub const HTTP_ACCOUNT: &str = "docworker-http";
pub const PROCESSORS_ACCOUNT: &str = "docworker-processors";
pub const PROCESSORS_UNIT: &str = "docworker-processors.service";

/// The system service's configuration file. Without one, the defaults apply.
pub fn config() -> Option<&'static Path> {
    Some(Path::new(CONFIG)).filter(|path| !matches!(path.try_exists(), Ok(false)))
}

pub const CONFIG: &str = "/etc/docworker/config.toml";

pub const TOKENS: &str = "/etc/docworker/tokens";
/// What the HTTP service knows of the tokens.
pub const TOKEN_DIGESTS: &str = "/run/docworker/tokens.json";

pub fn worker_socket(index: usize) -> PathBuf {
    format!("/run/docworker/workers/{index}.sock").into()
}

/// The folder that the units are in, if they are installed.
pub fn unit_folder() -> Option<&'static Path> {
    [
        "/usr/lib/systemd/system",
        "/lib/systemd/system",
        "/etc/systemd/system",
    ]
    .map(Path::new)
    .into_iter()
    .find(|folder| folder.join("docworker-router.socket").exists())
}
