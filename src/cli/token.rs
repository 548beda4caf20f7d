//! `docworker token`: making, listing and revoking the HTTP service's tokens.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use nix::unistd::User;
use serde_json::json;

use super::args::Global;
use super::failure::{Exit, Failure};
use super::{files, tables};
use crate::client::{Endpoint, UserService};
use crate::http::tokens::{self, Token};
use crate::protocol::Tenant;
use crate::system::atomic_file::AtomicFile;
use crate::system::paths;

#[derive(clap::Args)]
#[command(subcommand_negates_reqs = true, arg_required_else_help = true)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// Short for `token add NAME`
    #[arg(required = true)]
    name: Option<Tenant>,
    #[arg(long, hide = true)]
    replace: bool,
    #[command(flatten)]
    folder: TokenFolder,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token, and print it
    Add {
        /// Who it is for. Each name has its own sessions; admin reads workers and metrics instead
        name: Tenant,
        /// Give the name a new secret. Its sessions stay
        #[arg(long)]
        replace: bool,
    },
    /// List the tokens' names, and say why any is left out
    List,
    /// Delete a token. Its requests in hand finish, and its sessions stay
    Revoke { name: Tenant },
}

#[derive(clap::Args)]
pub struct TokenFolder {
    /// The folder with a file for each token [default: /etc/docworker/tokens for the system
    /// service, else your own]
    #[arg(long, global = true, value_name = "FOLDER")]
    pub tokens: Option<PathBuf>,
}

impl TokenFolder {
    pub fn path(&self, global: &Global) -> Result<PathBuf, Failure> {
        Ok(match (&self.tokens, global.endpoint()?) {
            (Some(folder), _) => folder.clone(),
            (None, Endpoint::System) => paths::TOKENS.into(),
            (None, _) => UserService::locate()?.state_dir.join("tokens"),
        })
    }
}

pub fn run(arguments: &Arguments, global: &Global) -> Result<(), Failure> {
    let folder = &arguments.folder.path(global)?;
    match (&arguments.action, arguments.name) {
        (Some(Action::List), None) => list(folder, global),
        (Some(Action::Revoke { name }), None) => revoke(folder, *name),
        (Some(Action::Add { name, replace }), None) => {
            add(folder, *name, *replace || arguments.replace, global)
        }
        (None, Some(name)) => add(folder, name, arguments.replace, global),
        _ => Err(Exit::Usage.because("the name comes last, as in `docworker token revoke NAME`")),
    }
}

fn add(folder: &Path, name: Tenant, replace: bool, global: &Global) -> Result<(), Failure> {
    let path = folder.join(name.to_string());
    let secret = tokens::generate(folder, name, replace).map_err(|error| {
        Exit::CannotCreate.at(&path)(match error.kind() {
            ErrorKind::AlreadyExists => "it exists; pass --replace for a new secret".to_owned(),
            _ => error.to_string(),
        })
    })?;
    announce(folder)?;
    files::say(format_args!("wrote {}", path.display()));
    if global.json {
        files::print_json(&json!({ "token": secret }))
    } else {
        files::print(format_args!("{secret}\n"))
    }
}

fn list(folder: &Path, global: &Global) -> Result<(), Failure> {
    let tokens = read(folder).map_err(Exit::NoInput.at(folder))?;
    if global.json {
        let entry = |it: &Token| json!({"name": it.name, "left_out": it.digest.as_ref().err()});
        return files::print_json(&Vec::from_iter(tokens.iter().map(entry)));
    }
    tokens.iter().try_for_each(|token| {
        let name = tables::printable(&token.name);
        match &token.digest {
            Ok(_) => files::print(format_args!("{name}\n")),
            Err(cause) => files::print(format_args!("{name} is left out: {cause}\n")),
        }
    })
}

fn revoke(folder: &Path, name: Tenant) -> Result<(), Failure> {
    let path = folder.join(name.to_string());
    let removed = fs::remove_file(&path).and_then(|()| File::open(folder)?.sync_all());
    // The service is told even if the file was not there, since it may have been deleted by hand.
    let announced = announce(folder);
    removed.map_err(|error| match error.kind() {
        ErrorKind::NotFound => Exit::NoInput.at(&path)("there is no such token"),
        _ => Exit::CannotCreate.at(&path)(error),
    })?;
    announced
}

/// A folder that has not been made yet holds no token.
pub fn read(folder: &Path) -> io::Result<Vec<Token>> {
    match tokens::read_folder(folder, "") {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        tokens => tokens,
    }
}

/// Tells the packaged service of a change in its folder. Any other reads its folder by itself.
fn announce(folder: &Path) -> Result<(), Failure> {
    let is_packaged = folder.canonicalize().ok() == Path::new(paths::TOKENS).canonicalize().ok();
    let sockets = Path::new(paths::TOKEN_DIGESTS).parent();
    if is_packaged && sockets.is_some_and(Path::exists) {
        publish()?;
    }
    Ok(())
}

/// Gives the packaged service the digests of the secrets, which only root may read.
pub fn publish() -> Result<(), Failure> {
    let path = Path::new(paths::TOKEN_DIGESTS);
    let publish = || {
        let reader = User::from_name(paths::HTTP_ACCOUNT)?;
        let reader = reader.ok_or(io::Error::other("the account `docworker-http` is missing"))?;
        // Of two commands at once, the one that read the folder last must write last.
        let turn = File::open(paths::TOKENS).ok();
        turn.as_ref().map(File::lock).transpose()?;
        let digests = serde_json::to_vec(&read(paths::TOKENS.as_ref())?)?;
        fs::create_dir_all(path.parent().expect("it is in a folder"))?;
        let file = AtomicFile::at(path).private().owned_by(reader.uid.as_raw());
        file.write(&digests[..])
    };
    publish().map_err(Exit::CannotCreate.at(path))
}
