//! `docworker process`: hosts the configured processors in the foreground.

use std::path::PathBuf;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tracing::level_filters::LevelFilter;

use super::args::Global;
use super::failure::{Exit, Failure};
use super::service;
use crate::client::Endpoint;
use crate::config::Config;
use crate::processors::Host;
use crate::system::{log, paths, process};

#[derive(clap::Args)]
pub struct ConfigFile {
    /// The configuration file [default: that of the service that you would use]
    #[arg(long, value_name = "FILE", env = "DOCWORKER_CONFIG")]
    config: Option<PathBuf>,
}

impl ConfigFile {
    pub fn load(&self, global: &Global) -> Result<Config, Failure> {
        let file = match &self.config {
            Some(file) => Some(file.clone()),
            None => service::config_file(&global.endpoint()?),
        };
        Ok(Config::load(file.as_deref())?)
    }
}

pub fn run(file: &ConfigFile, global: &Global) -> Result<(), Failure> {
    let config = file.load(global)?;
    if config.processors.is_empty() {
        return Err(Exit::Config.because("the configuration has no [[processor]]"));
    }
    log::to_stderr(LevelFilter::INFO);
    host(&config, global.endpoint()?)
}

/// Succeeds at once if there is no processor, as when the last one has been taken out of the file.
pub fn run_as_unit() -> Result<(), Failure> {
    let config = Config::load(paths::config())?;
    log::to_journal().map_err(|error| Exit::Unavailable.because(format!("journald: {error}")))?;
    if config.processors.is_empty() {
        tracing::info!("the configuration has no [[processor]]");
        crate::system::notify::ready();
        return Ok(());
    }
    host(&config, Endpoint::System)
}

fn host(config: &Config, endpoint: Endpoint) -> Result<(), Failure> {
    let prepare = || {
        process::set_service_limits()?;
        std::io::Result::Ok((
            Signals::new([SIGTERM, SIGINT])?,
            Host::new(config, endpoint)?,
        ))
    };
    let (mut signals, host) = prepare().map_err(|error| Exit::Software.because(error))?;
    let stop = host.stopper();
    std::thread::spawn(move || {
        signals.forever().next();
        stop();
    });
    host.run().map_err(|stuck| Exit::Software.because(stuck))
}
