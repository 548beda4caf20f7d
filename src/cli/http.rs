//! Starting the HTTP service.

use std::net::TcpListener;
use std::path::{Path, PathBuf};

use tracing::level_filters::LevelFilter;

use super::args::Global;
use super::failure::{Exit, Failure};
use super::token::TokenFolder;
use super::{service, systemd};
use crate::client::Endpoint;
use crate::config::Config;
use crate::http::tokens::{Source, Tokens};
use crate::http::{self, Service};
use crate::system::{log, paths, process};

#[derive(clap::Args)]
pub struct Http {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7390")]
    listen: String,
    /// The configuration file [default: that of the service in use]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    folder: TokenFolder,
}

pub fn serve(http: &Http, global: &Global) -> Result<(), Failure> {
    log::to_stderr(LevelFilter::INFO);
    let endpoint = global.endpoint()?;
    let config = http.config.clone().or(service::config_file(&endpoint));
    let config = Config::load(config.as_deref())?;
    let folder = http.folder.path(global)?;
    folder.read_dir().map_err(|error| {
        Exit::Config.at(&folder)(format!("{error}; `docworker token add NAME` makes a token"))
    })?;
    let tokens = Tokens::new(vec![Source::Folder(folder, "")]);
    let listener = TcpListener::bind(&http.listen);
    let listener = listener.map_err(Exit::CannotCreate.at(Path::new(&http.listen)))?;
    run(Service::new(config, endpoint, tokens), listener)
}

/// Runs as `docworker-http.service`. A drop-in may pass further tokens as the credentials
/// `token_NAME`.
pub fn serve_activated() -> Result<(), Failure> {
    let listener = systemd::activate(listenfd::ListenFd::take_tcp_listener)?;
    let config = Config::load(paths::config()).inspect_err(|_| http::turn_away(&listener))?;
    let credentials = std::env::var_os("CREDENTIALS_DIRECTORY");
    let mut sources = vec![Source::Digests(paths::TOKEN_DIGESTS.into())];
    sources.extend(credentials.map(|folder| Source::Folder(folder.into(), "token_")));
    run(
        Service::new(config, Endpoint::System, Tokens::new(sources)),
        listener,
    )
}

pub fn run(service: Service, listener: TcpListener) -> Result<(), Failure> {
    let outcome = process::set_service_limits().and_then(|()| service.run(listener));
    outcome.map_err(|error| Exit::Software.because(error))
}
