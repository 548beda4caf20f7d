//! The command line's grammar and help.

use std::path::PathBuf;
use std::time::Duration;

use serde::de::{DeserializeOwned, value};

use super::editing::{CreateArgs, EditArgs, FindArgs, ReadArgs};
use super::failure::Failure;
use super::{convert, export};
use crate::client::{Client, Endpoint, UserService};
use crate::protocol::{MutationId, SessionId};

/// Create, edit and convert Word documents
#[derive(clap::Parser)]
#[command(name = "docworker", version, max_term_width = 100)]
#[command(after_help = "A file named - is standard input or output.")]
pub struct Args {
    #[command(subcommand)]
    pub command: Subcommand,
    #[command(flatten)]
    pub global: Global,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Global {
    /// The router's socket [default: $DOCWORKER_SOCKET, the system service, or your own]
    #[arg(long, global = true, value_name = "PATH", conflicts_with = "user")]
    pub socket: Option<PathBuf>,
    /// Use your own service, even if the system's is installed
    #[arg(long, global = true)]
    pub user: bool,
    /// Print the reply as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Give up after this long, time in the queue included, such as 5s
    #[arg(long, global = true, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub deadline: Option<Duration>,
}

// Deferred, so that only the arguments of the subcommand in use are built.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Subcommand {
    #[command(flatten)]
    Request(Request),
    /// Send protocol requests, one JSON object a line, and print each reply on a line
    Call,
    /// Work with the configuration file
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Run the router and its workers in the foreground
    Serve(Serve),
    /// Run the configured processors, which work off watched folders and queues
    Process(super::process::ConfigFile),
    /// Send a job to a queue in NATS, and print its id or wait for its result
    Submit(super::submit::Arguments),
    /// Serve the Model Context Protocol to an agent, on standard input and output
    Mcp {
        /// The folders in which it may open and save files [default: the current one, unless that
        /// holds your home folder]
        #[arg(value_name = "FOLDER")]
        folders: Vec<PathBuf>,
    },
    /// Run the HTTP service in the foreground
    Http(super::http::Http),
    /// Make, list or revoke tokens for the HTTP service
    Token(super::token::Arguments),
    /// Write the sessions, tokens and settings to one file, while the service runs
    Backup(super::backup::Backup),
    /// Put a backup in place, on this host or a new one
    Restore(super::backup::Restore),
    /// Print the HTTP service's OpenAPI document
    Openapi,
    /// Stop your own service; the next command starts it again
    Stop,
    /// Say whether the service is healthy, without waking a worker
    Health,
    /// Check everything that the service needs, and say how to mend it
    Doctor,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Worker,
    #[command(hide = true)]
    Libreoffice {
        program: PathBuf,
        scratch: PathBuf,
        fonts: Vec<PathBuf>,
    },
    #[command(hide = true, subcommand)]
    Systemd(Role),
    #[command(hide = true)]
    ManPages { manual: PathBuf, output: PathBuf },
}

/// What the files in `units/` run.
#[derive(clap::Subcommand)]
pub enum Role {
    Http,
    Router,
    Worker,
    Processors,
    Tokens,
    Generator { output: PathBuf },
}

/// The subcommands that are one request each.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Request {
    /// Convert a file, or many into a folder, with no session
    Convert(convert::Arguments),
    /// Write the differences between two files or revisions as a redline, or list them
    Compare(super::combining::CompareArgs),
    /// Join files into one, each with its own numbers, sections and headers
    Join(super::combining::JoinArgs),
    /// Fill a template from a data file: a file for each record, or one for all
    Merge(super::merge::Arguments),
    /// List the data that a template needs, and its mistakes
    Inspect {
        template: PathBuf,
        #[command(flatten)]
        reading: export::Reading,
    },
    /// Start a session with a new document, and print its id
    Create {
        #[command(flatten)]
        args: CreateArgs,
        #[command(flatten)]
        once: Once,
    },
    /// Start a session with a copy of a file, and print its id
    Open {
        /// A Word, ODT, RTF, PDF, Markdown, HTML or text file
        input: PathBuf,
        #[command(flatten)]
        reading: export::Reading,
        #[command(flatten)]
        once: Once,
    },
    /// Print a session's document, a part of it, or a listing of what it holds
    Read {
        session: SessionId,
        #[command(flatten)]
        args: ReadArgs,
    },
    /// Show where a text occurs
    Find {
        session: SessionId,
        #[command(flatten)]
        args: FindArgs,
    },
    /// Change a session's document, wholly or not at all
    Edit {
        session: SessionId,
        #[command(flatten)]
        args: EditArgs,
        #[command(flatten)]
        guard: Guard,
    },
    /// List a session's latest revisions
    History { session: SessionId },
    /// Go back to an earlier revision, as a new one
    Revert {
        session: SessionId,
        revision: u64,
        #[command(flatten)]
        guard: Guard,
    },
    /// Write a session's document to a file
    Export {
        session: SessionId,
        /// The file to write, replaced atomically
        output: PathBuf,
        #[command(flatten)]
        writing: export::Writing,
    },
    /// Write a managed export to a file
    Fetch { export: String, output: PathBuf },
    /// List your sessions and their sizes
    List {
        /// Put the most recently changed first
        #[arg(long)]
        recent: bool,
    },
    /// End sessions and delete their documents
    Close(super::sessions::Closing),
    /// Show the fonts that a worker sees, and what stands in for those that it lacks
    Fonts,
    /// Show the router and its workers
    Status,
    /// Print the router's metrics, in the text format of Prometheus
    Metrics {
        /// Print OpenMetrics instead
        #[arg(long)]
        openmetrics: bool,
    },
}

#[derive(clap::Args)]
pub struct Once {
    /// A name for this change; repeating it never applies the change again
    #[arg(long, value_name = "ID")]
    pub mutation_id: Option<MutationId>,
}

#[derive(clap::Args)]
pub struct Guard {
    #[command(flatten)]
    pub once: Once,
    /// Fail unless the session is at this revision
    #[arg(long, value_name = "N")]
    pub expected_revision: Option<u64>,
}

#[derive(clap::Subcommand)]
pub enum ConfigCommand {
    /// Check a configuration file, and print the settings that it gives
    Check {
        /// [default: $DOCWORKER_CONFIG, or the file of the service that you would use]
        file: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct Serve {
    /// The folder that holds the sessions
    #[arg(long, value_name = "FOLDER")]
    pub state_dir: PathBuf,
    /// The configuration file
    #[arg(long, value_name = "FILE", env = "DOCWORKER_CONFIG")]
    pub config: Option<PathBuf>,
    /// Detach, log only warnings, and exit after pool.worker-idle without a client
    #[arg(long, hide = true)]
    pub on_demand: bool,
    #[command(flatten)]
    pub web: super::serve_http::Arguments,
}

impl Global {
    pub fn endpoint(&self) -> Result<Endpoint, Failure> {
        let mut endpoint = match &self.socket {
            Some(socket) => Endpoint::Socket(socket.clone()),
            None if self.user => Endpoint::User(UserService::locate()?),
            None => Endpoint::discover()?,
        };
        if let (Endpoint::User(service), Ok(own)) = (&mut endpoint, std::env::current_exe()) {
            service.executable = own;
        }
        Ok(endpoint)
    }

    pub fn client(&self) -> Result<Client, Failure> {
        self.endpoint().map(Client::new)
    }
}

/// Parses one of the protocol's enums by its name there.
pub fn by_name<T: DeserializeOwned>(name: &str) -> Result<T, value::Error> {
    T::deserialize(value::StringDeserializer::new(name.to_ascii_lowercase()))
}
