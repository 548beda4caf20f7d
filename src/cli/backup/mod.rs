//! `docworker backup` and `restore`: all that a service would need on a new host, in one file.

mod archive;
mod owners;
mod system;

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::args::Global;
use super::failure::{Exit, Failure};
use super::token::{self, TokenFolder};
use super::{files, service};
use crate::client::{Endpoint, UserService};
use crate::config::Config;
use crate::http::tokens;
use crate::protocol::ids::Owner;
use crate::store::{self, Store};
use crate::system::atomic_file::AtomicFile;
use crate::system::{paths, process};
use archive::{Archive, Settings};
use owners::{Handover, Uids};

#[derive(clap::Args)]
pub struct Backup {
    /// The ZIP file to write. It holds documents and secrets, so only you can read it
    output: PathBuf,
    #[command(flatten)]
    places: Places,
}

#[derive(clap::Args)]
pub struct Restore {
    /// A file that `docworker backup` wrote
    input: PathBuf,
    /// Delete the sessions and tokens that the service has now
    #[arg(long)]
    replace: bool,
    /// Give the sessions of a user in the backup to one of this host. Each is a name or a uid
    #[arg(long, value_name = "OLD=NEW")]
    owner: Vec<Handover>,
    #[command(flatten)]
    places: Places,
}

#[derive(clap::Args)]
struct Places {
    /// The store of a `docworker serve` [default: that of the service that you would use]
    #[arg(long, value_name = "FOLDER")]
    state_dir: Option<PathBuf>,
    /// That service's configuration file
    #[arg(long, value_name = "FILE", requires = "state_dir")]
    config: Option<PathBuf>,
    #[command(flatten)]
    tokens: TokenFolder,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    System,
    User,
    Served,
}

/// Where one service keeps things.
struct Site {
    kind: Kind,
    store: Store,
    config: Option<PathBuf>,
    tokens: Option<PathBuf>,
}

impl Places {
    fn site(&self, global: &Global) -> Result<Site, Failure> {
        let (kind, root, config) = match &self.state_dir {
            Some(root) => (Kind::Served, root.clone(), self.config.clone()),
            None => match global.endpoint()? {
                Endpoint::System if !nix::unistd::geteuid().is_root() => {
                    let cause =
                        "only root can reach the system service's files; use sudo, or --user";
                    return Err(Exit::Usage.because(cause));
                }
                Endpoint::System => (
                    Kind::System,
                    paths::STATE_DIR.into(),
                    Some(paths::CONFIG.into()),
                ),
                Endpoint::User(own) => (
                    Kind::User,
                    own.state_dir,
                    own.config.or(UserService::usual_config()),
                ),
                Endpoint::Socket(_) => {
                    return Err(Exit::Usage.because("name that service's store with --state-dir"));
                }
            },
        };
        let tokens = match kind {
            Kind::Served => self.tokens.tokens.clone(),
            _ => Some(self.tokens.path(global)?),
        };
        let store = Store::new(std::path::absolute(&root).map_err(Exit::Usage.at(&root))?);
        Ok(Site {
            kind,
            store,
            config,
            tokens,
        })
    }
}

pub fn take(backup: &Backup, global: &Global) -> Result<(), Failure> {
    let (site, output) = (backup.places.site(global)?, &backup.output);
    let root = site.store.root();
    if site.kind == Kind::Served && !root.join("sessions").is_dir() {
        return Err(Exit::NoInput.at(root)("this is no store of docworker's"));
    }
    let settings = site.read_settings()?;
    let mut sessions = 0;
    let mut write = |file: &mut dyn Write| {
        let write = || archive::write(BufWriter::new(file), &site.store, &settings);
        process::as_owner_of(root, write)?.map(|count| sessions = count)
    };
    if files::is_standard(output) {
        if io::stdout().is_terminal() {
            return Err(Exit::Usage.because("a backup is not for a terminal; name a file"));
        }
        return write(&mut io::stdout().lock()).map_err(|error| Exit::Io.because(error));
    }
    let file = AtomicFile::at(output).private();
    (file.write_with(|file| write(file))).map_err(Exit::CannotCreate.at(output))?;
    sum_up("saved", sessions, &settings, global)
}

pub fn restore(restore: &Restore, global: &Global) -> Result<(), Failure> {
    let (site, input) = (restore.places.site(global)?, &restore.input);
    // Everything that can be refused is refused before anything is stopped or changed.
    let file = seekable(input).map_err(Exit::NoInput.at(input))?;
    let unsound = |error| Exit::Data.at(input)(format!("this is no whole backup: {error}"));
    let mut archive = Archive::check(file).map_err(unsound)?;
    let settings = archive.settings().map_err(unsound)?;
    let root = site.store.root();
    let own = nix::unistd::geteuid().as_raw();
    let keeper = (site.kind != Kind::System).then(|| root.metadata().map_or(own, |it| it.uid()));
    let uids = Uids::settle(&archive.manifest, &restore.owner, keeper)?;
    site.check_room(&settings, restore.replace)?;

    match site.kind {
        Kind::System => system::stop()?,
        Kind::User => service::stop()?,
        Kind::Served => {}
    }
    let restored =
        (site.write_sessions(&mut archive, &uids)).and_then(|()| site.write_settings(&settings));
    // After a failure too, the service goes on with the sessions that it has.
    let started = match site.kind {
        Kind::System => system::start(restored.is_ok() && settings.http_is_enabled),
        _ => Ok(()),
    };
    restored.and(started)?;
    sum_up(
        "restored",
        archive.manifest.sessions.len(),
        &settings,
        global,
    )
}

impl Site {
    fn read_settings(&self) -> Result<Settings, Failure> {
        let mut settings = match self.kind {
            Kind::System => system::read_settings()?,
            _ => Settings::default(),
        };
        let read = |path: &Path| fs::read(path).map_err(Exit::NoInput.at(path));
        // A file that was named must be there.
        let config = (self.config.as_deref()).filter(|it| self.kind == Kind::Served || it.exists());
        settings.config = config.map(read).transpose()?;
        if let Some(folder) = &self.tokens {
            for token in token::read(folder).map_err(Exit::NoInput.at(folder))? {
                match (token.name.parse(), token.digest) {
                    (Ok(name), Ok(_)) => settings
                        .tokens
                        .push((name, read(&folder.join(&token.name))?)),
                    _ => files::say(format_args!(
                        "warning: the token {} is left out; `docworker token list` says why",
                        super::tables::printable(&token.name)
                    )),
                }
            }
        }
        Ok(settings)
    }

    fn check_room(&self, settings: &Settings, replace: bool) -> Result<(), Failure> {
        if settings.config.is_some() && self.config.is_none() {
            return Err(
                Exit::Usage.because("the backup has settings; name their file with --config")
            );
        }
        if !settings.tokens.is_empty() && self.tokens.is_none() {
            return Err(
                Exit::Usage.because("the backup has tokens; name their folder with --tokens")
            );
        }
        let root = self.store.root();
        let sessions = self
            .store
            .sessions_of(Owner::ROOT)
            .map_err(Exit::Io.at(root))?;
        let is_open = |key| !self.store.summary(key).is_ok_and(|it| it.closed);
        let has_tokens = |folder: &PathBuf| token::read(folder).is_ok_and(|it| !it.is_empty());
        if !replace && (sessions.into_iter().any(is_open) || self.tokens.iter().any(has_tokens)) {
            let cause = "the service has sessions or tokens; pass --replace to delete them";
            return Err(Exit::CannotCreate.because(cause));
        }
        Ok(())
    }

    fn write_sessions(&self, archive: &mut Archive, uids: &Uids) -> Result<(), Failure> {
        let root = self.store.root();
        let private = DirBuilder::new().recursive(true).mode(0o700).create(root);
        private.map_err(Exit::CannotCreate.at(root))?;
        if self.kind == Kind::System {
            system::hand_over(root).map_err(Exit::CannotCreate.at(root))?;
        }
        let written = process::as_owner_of(root, || archive.unpack(&self.store, uids));
        match written.map_err(store::Error::Io).flatten() {
            Ok(()) => Ok(()),
            Err(store::Error::Busy) => {
                Err(Exit::TryAgain.at(root)("stop the router that serves it"))
            }
            Err(error) => Err(Exit::Io.at(root)(error)),
        }
    }

    fn write_settings(&self, settings: &Settings) -> Result<(), Failure> {
        if let (Some(path), Some(text)) = (&self.config, &settings.config) {
            write_setting(path, text)?;
            if let Err(error) = Config::load(Some(path)) {
                files::say(format_args!("warning: {error}"));
            }
        }
        if let Some(folder) = &self.tokens {
            let write = || {
                for old in token::read(folder)? {
                    fs::remove_file(folder.join(old.name))?;
                }
                let mut tokens = settings.tokens.iter();
                tokens.try_for_each(|(name, secret)| tokens::write(folder, *name, secret, true))
            };
            write().map_err(Exit::CannotCreate.at(folder))?;
        }
        match self.kind {
            Kind::System => system::write_drop_ins(settings),
            _ => Ok(()),
        }
    }
}

/// Writes a file that every user may read. One that was there and differs is kept as `NAME.old`.
fn write_setting(path: &Path, content: &[u8]) -> Result<(), Failure> {
    let write = || {
        match fs::read(path) {
            Ok(old) if old == content => return Ok(()),
            Ok(_) => drop(fs::copy(path, path.with_added_extension("old"))?),
            Err(_) => fs::create_dir_all(path.parent().unwrap_or(path))?,
        }
        AtomicFile::at(path).write(content)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o644))
    };
    write().map_err(Exit::CannotCreate.at(path))
}

/// A ZIP file is read from its end, and may be too large for memory.
fn seekable(path: &Path) -> io::Result<File> {
    let mut stream: Box<dyn io::Read> = if files::is_standard(path) {
        Box::new(io::stdin())
    } else if fs::metadata(path)?.is_file() {
        return File::open(path);
    } else {
        Box::new(File::open(path)?)
    };
    let folder = std::env::var_os("TMPDIR").unwrap_or("/var/tmp".into());
    let mut copy = tempfile::tempfile_in(folder)?;
    io::copy(&mut stream, &mut copy).map(|_| copy)
}

fn sum_up(
    verb: &str,
    sessions: usize,
    settings: &Settings,
    global: &Global,
) -> Result<(), Failure> {
    let tokens = settings.tokens.len();
    let files = usize::from(settings.config.is_some()) + settings.drop_ins.len();
    if global.json {
        files::print_json(&json!({"sessions": sessions, "tokens": tokens, "settings": files}))
    } else {
        files::print(format_args!(
            "{verb} sessions: {sessions}, tokens: {tokens}, files of settings: {files}\n"
        ))
    }
}
