//! Bearer tokens: one file each, named for its holder. The name, not the secret, owns the sessions.

use std::collections::HashMap;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq;

use super::gate::Party;
use crate::protocol::ids::{self, Digest, Tenant};
use crate::system::atomic_file::AtomicFile;

const ADMIN: &str = "admin";
const MIN_LENGTH: usize = 32;
/// A file that is changed in place leaves its folder's time as it was, so that is not trusted for long.
const MAX_AGE: Duration = Duration::from_secs(1);

/// A token without its secret. Comparing digests takes the same time whatever the secrets' lengths.
#[derive(Clone, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    /// The secret's digest, or the reason why the token is left out.
    pub digest: Result<Digest, String>,
}

pub enum Source {
    /// The files whose names start with the prefix.
    Folder(PathBuf, &'static str),
    /// What [`read_folder`] found in a folder that the service may not read, as JSON.
    Digests(PathBuf),
    /// One token that was handed to the process.
    Given(Token),
}

/// The tokens in force. They follow their sources, so that a change needs no restart.
pub struct Tokens {
    sources: Vec<Source>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    read: Option<(Instant, Vec<Option<Stamp>>)>,
    digests: Vec<(Digest, Arc<Party>)>,
    /// A name keeps its count of requests in hand when its secret changes.
    parties: HashMap<Tenant, Arc<Party>>,
    complaints: Vec<String>,
}

/// The inode, and the time of its last change.
type Stamp = (u64, i64, i64);

impl Token {
    pub fn new(name: &str, secret: &str) -> io::Result<Self> {
        Ok(Self {
            name: name.into(),
            digest: Ok(digest_of_sound(secret)?),
        })
    }
}

impl Source {
    fn path(&self) -> &Path {
        match self {
            Self::Folder(path, _) | Self::Digests(path) => path,
            Self::Given(_) => Path::new(""),
        }
    }

    fn read(&self) -> io::Result<Vec<Token>> {
        match self {
            Self::Folder(folder, prefix) => read_folder(folder, prefix),
            Self::Given(token) => Ok(vec![token.clone()]),
            Self::Digests(file) => Ok(serde_json::from_slice(&fs::read(file)?)?),
        }
    }

    fn stamp(&self) -> Option<Stamp> {
        let metadata = fs::metadata(self.path()).ok()?;
        Some((metadata.ino(), metadata.ctime(), metadata.ctime_nsec()))
    }
}

impl Tokens {
    pub fn new(sources: Vec<Source>) -> Self {
        let mut known = Known::default();
        known.refresh(&sources);
        let known = Mutex::new(known);
        Self { sources, known }
    }

    pub(super) fn holder(&self, secret: &str) -> Option<Arc<Party>> {
        let mut known = self.known.lock().expect("no holder panics");
        known.refresh(&self.sources);
        let shown = digest(secret);
        let holder = known.digests.iter().fold(None, |found, (digest, party)| {
            bool::from(digest.0.ct_eq(&shown.0))
                .then_some(party)
                .or(found)
        });
        holder.cloned()
    }
}

impl Known {
    /// A token that is not sound is logged and left out, so that it locks out nobody else.
    fn refresh(&mut self, sources: &[Source]) {
        let stamps = Vec::from_iter(sources.iter().map(Source::stamp));
        if (self.read.as_ref()).is_some_and(|(at, seen)| at.elapsed() < MAX_AGE && *seen == stamps)
        {
            return;
        }
        self.read = Some((Instant::now(), stamps));
        let (mut tokens, mut complaints) = (Vec::new(), Vec::new());
        for source in sources {
            match source.read() {
                Ok(read) => tokens.extend(read),
                Err(error) => complaints.push(format!("{}: {error}", source.path().display())),
            }
        }
        leave_out_twins(&mut tokens);
        self.digests.clear();
        for Token { name, digest } in tokens {
            match digest.and_then(|digest| Ok((name.parse::<Tenant>()?, digest))) {
                Ok((tenant, digest)) => {
                    let new = || Arc::new(Party::new((name != ADMIN).then_some(tenant)));
                    let party = self.parties.entry(tenant).or_insert_with(new);
                    self.digests.push((digest, Arc::clone(party)));
                }
                Err(cause) => complaints.push(format!("the token {name} is left out: {cause}")),
            }
        }
        for complaint in complaints.iter().filter(|it| !self.complaints.contains(it)) {
            tracing::error!("{complaint}");
        }
        self.complaints = complaints;
    }
}

/// Reads the tokens in the order of their names. Hidden files, such as one that is being written,
/// are passed over.
pub fn read_folder(folder: &Path, prefix: &str) -> io::Result<Vec<Token>> {
    let mut tokens = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let file_name = entry.file_name().display().to_string();
        if let Some(name) = file_name
            .strip_prefix(prefix)
            .filter(|it| !it.starts_with('.'))
        {
            tokens.push(Token {
                name: name.to_owned(),
                digest: read_token(name, &entry.path()).map_err(|error| error.to_string()),
            });
        }
    }
    tokens.sort_by(|a, b| a.name.cmp(&b.name));
    leave_out_twins(&mut tokens);
    Ok(tokens)
}

fn leave_out_twins(tokens: &mut [Token]) {
    let mut counts = HashMap::<Digest, usize>::new();
    for digest in tokens.iter().flat_map(|token| &token.digest) {
        *counts.entry(*digest).or_default() += 1;
    }
    for token in tokens {
        if token.digest.as_ref().is_ok_and(|digest| counts[digest] > 1) {
            token.digest = Err("another has the same secret".into());
        }
    }
}

fn read_token(name: &str, path: &Path) -> io::Result<Digest> {
    name.parse::<Tenant>().map_err(io::Error::other)?;
    if fs::metadata(path)?.permissions().mode() & 0o006 != 0 {
        return Err(io::Error::other("every user may read or write its file"));
    }
    digest_of_sound(&fs::read_to_string(path)?)
}

fn digest_of_sound(text: &str) -> io::Result<Digest> {
    let secret = text.trim_start_matches('\u{feff}').trim();
    if secret.len() < MIN_LENGTH || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
        let rule = format!("it must be one word of at least {MIN_LENGTH} ASCII characters");
        return Err(io::Error::other(rule));
    }
    Ok(digest(secret))
}

fn digest(secret: &str) -> Digest {
    Digest(Sha256::digest(secret).into())
}

/// Writes a new token that only this user can read, and returns it.
pub fn generate(folder: &Path, name: Tenant, replace: bool) -> io::Result<String> {
    let secret = format!("dw_{}", hex::encode(ids::random_bytes::<32>()));
    write(folder, name, format!("{secret}\n").as_bytes(), replace)?;
    Ok(secret)
}

pub fn write(folder: &Path, name: Tenant, secret: &[u8], replace: bool) -> io::Result<()> {
    (DirBuilder::new().recursive(true).mode(0o700)).create(folder)?;
    let path = folder.join(name.to_string());
    (AtomicFile::at(&path).private().replacing(replace)).write(secret)
}
