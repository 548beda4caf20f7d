//! `docworker serve --http`: the HTTP service, with the router as its child. The router stays a
//! process that parses nothing, and it outlasts the requests that the service has in hand.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread;

use signal_hook::consts::SIGTERM;
use signal_hook::low_level::raise;
use tracing::level_filters::LevelFilter;

use super::args::Serve;
use super::failure::{Exit, Failure};
use crate::client::Endpoint;
use crate::config::Config;
use crate::http::Service;
use crate::http::tokens::{Source, Token, Tokens};
use crate::system::log;

const TOKEN: &str = "DOCWORKER_TOKEN";

#[derive(clap::Args)]
pub struct Arguments {
    /// Also run the HTTP service, on this address and port. $DOCWORKER_TOKEN is a token for it
    #[arg(long, value_name = "ADDRESS")]
    pub http: Option<String>,
    /// A name that HTTP clients know this host by, beside those of http.hosts
    #[arg(long, value_name = "NAME", requires = "http")]
    http_host: Vec<String>,
    /// The folder with a file for each token [default: tokens, in the state folder]
    #[arg(long, value_name = "FOLDER", requires = "http")]
    tokens: Option<PathBuf>,
    /// Standard input is a socket to the parent. Report there once ready, and stop at its end
    #[arg(long, hide = true)]
    pub attached: bool,
}

pub fn run(
    serve: &Serve,
    address: &str,
    mut config: Config,
    socket: PathBuf,
) -> Result<(), Failure> {
    log::to_stderr(LevelFilter::INFO);
    config.http.hosts.extend_from_slice(&serve.web.http_host);
    config
        .http
        .check()
        .map_err(|error| Exit::Usage.because(format!("--http-host: {error}")))?;
    let tokens = tokens(serve)?;
    let listener = TcpListener::bind(address).map_err(Exit::CannotCreate.at(Path::new(address)))?;

    let software = |error: io::Error| Exit::Software.because(error);
    let (router, mut line) = start_router(serve, &socket).map_err(software)?;
    if line.read_exact(&mut [0]).is_err() {
        return ended(router);
    }
    let watch = line.try_clone().map_err(software)?;
    thread::spawn(move || stop_at_end_of(watch));
    let served = super::http::run(
        Service::new(config, Endpoint::Socket(socket), tokens),
        listener,
    );
    line.shutdown(Shutdown::Write).map_err(software)?;
    served.and(ended(router))
}

fn tokens(serve: &Serve) -> Result<Tokens, Failure> {
    let mut sources = Vec::new();
    if let Ok(secret) = std::env::var(TOKEN) {
        let token = Token::new("default", &secret);
        sources.push(Source::Given(
            token.map_err(Exit::Config.at(Path::new(TOKEN)))?,
        ));
    }
    let named = serve.web.tokens.clone();
    let folder = named.unwrap_or_else(|| serve.state_dir.join("tokens"));
    match folder.read_dir() {
        Ok(_) => sources.push(Source::Folder(folder, "")),
        Err(_) if serve.web.tokens.is_none() && !sources.is_empty() => {}
        Err(error) => {
            let hint = format!("set {TOKEN}, or run `docworker token add NAME --tokens FOLDER`");
            return Err(Exit::Config.at(&folder)(format!("{error}; {hint}")));
        }
    }
    Ok(Tokens::new(sources))
}

fn start_router(serve: &Serve, socket: &Path) -> io::Result<(Child, UnixStream)> {
    let (line, other_end) = UnixStream::pair()?;
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["serve", "--attached", "--state-dir"])
        .arg(&serve.state_dir);
    command.arg("--socket").arg(socket);
    if let Some(config) = &serve.config {
        command.arg("--config").arg(config);
    }
    // The router gets a process group of its own, so that Ctrl+C does not stop it under the
    // requests in hand.
    command.process_group(0).stdin(OwnedFd::from(other_end));
    command.env_remove(TOKEN).env_remove("NOTIFY_SOCKET");
    Ok((command.spawn()?, line))
}

/// Waits for the router. If it chose its own exit code, it has said why.
fn ended(mut router: Child) -> Result<(), Failure> {
    let status = router
        .wait()
        .map_err(|error| Exit::Software.because(error))?;
    let own = [Exit::CannotCreate, Exit::Io, Exit::TryAgain, Exit::Config];
    match own
        .into_iter()
        .find(|&exit| status.code() == Some(exit as i32))
    {
        _ if status.success() => Ok(()),
        Some(exit) => Err(Failure::Quiet(exit)),
        None => Err(Exit::Software.because(format!("the router has ended: {status}"))),
    }
}

/// The router calls this once it listens. It then stops when its parent says so, or dies.
pub fn attach() -> io::Result<()> {
    let mut line = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    line.write_all(b"!")?;
    thread::Builder::new()
        .spawn(move || stop_at_end_of(line))
        .map(drop)
}

fn stop_at_end_of(mut line: UnixStream) -> io::Result<()> {
    let _ = io::copy(&mut line, &mut io::sink());
    raise(SIGTERM)
}
