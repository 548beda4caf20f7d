//! The backup's format: a ZIP file, whose checksums and directory show whether it is whole.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

use nix::unistd::User;
use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::owners::Uids;
use crate::protocol::ids::{Owner, SessionKey};
use crate::protocol::{RELEASE, Tenant};
use crate::store::{self, FormerUids, SESSION_FILES, Store};

const FORMAT: u32 = 1;
const MANIFEST: &str = "manifest.json";
const SECRET: &str = "secret";
const CONFIG: &str = "config.toml";
const TOKENS: &str = "tokens/";
const DROP_INS: &str = "systemd/";

/// The parts of a backup that are not in the store.
#[derive(Default)]
pub struct Settings {
    pub config: Option<Vec<u8>>,
    pub tokens: Vec<(Tenant, Vec<u8>)>,
    /// Each drop-in is named by its path below systemd's folder.
    pub drop_ins: Vec<(String, Vec<u8>)>,
    pub http_is_enabled: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    release: String,
    #[serde(with = "humantime_serde")]
    taken: SystemTime,
    /// The uid that the store belonged to.
    pub keeper: Option<u32>,
    /// The name, if it had one, of each uid that has sessions.
    pub users: BTreeMap<u32, Option<String>>,
    pub former_uids: FormerUids,
    http_is_enabled: bool,
    pub sessions: Vec<Session>,
}

#[derive(Serialize, Deserialize)]
pub struct Session {
    #[serde(flatten)]
    key: SessionKey,
    #[serde(with = "humantime_serde")]
    modified: SystemTime,
}

fn path_of(key: SessionKey, name: &str) -> String {
    format!("sessions/{}/{}/{name}", key.owner, key.id)
}

/// Returns the number of sessions.
pub fn write(output: impl Write, store: &Store, settings: &Settings) -> io::Result<usize> {
    let mut zip = ZipWriter::new_stream(output);
    let mut add = |name: &str, size: u64, content: &mut dyn Read| {
        let options = SimpleFileOptions::default().unix_permissions(0o600);
        // Deflating can make a file a little longer.
        let options = options.large_file(size > u64::from(u32::MAX / 2));
        let options = if name.ends_with(".docx") {
            options.compression_method(CompressionMethod::Stored)
        } else {
            options.compression_level(Some(1))
        };
        zip.start_file(name, options)?;
        io::copy(content, &mut zip).map(drop)
    };
    let in_store =
        |error: io::Error| io::Error::other(format!("{}: {error}", store.root().display()));
    let mut manifest = Manifest {
        format: FORMAT,
        release: RELEASE.to_owned(),
        taken: SystemTime::now(),
        keeper: store.root().metadata().ok().map(|it| it.uid()),
        users: BTreeMap::new(),
        former_uids: store.former_uids().map_err(in_store)?,
        http_is_enabled: settings.http_is_enabled,
        sessions: Vec::new(),
    };
    for key in store.sessions_of(Owner::ROOT).map_err(in_store)? {
        let mut modified = None;
        for mut file in store.freeze(key).map_err(in_store)? {
            add(
                &path_of(key, file.name),
                file.content.limit(),
                &mut file.content,
            )?;
            // The log comes last, and its time is the session's.
            modified = Some(file.modified);
        }
        if let Some(modified) = modified {
            manifest.sessions.push(Session { key, modified });
            let name = || Some(User::from_uid(key.owner.uid.into()).ok()??.name);
            manifest.users.entry(key.owner.uid).or_insert_with(name);
        }
    }
    let mut add = |name: &str, mut bytes: &[u8]| add(name, bytes.len() as u64, &mut bytes);
    if let Some(secret) = store.secret().map_err(in_store)? {
        add(SECRET, &secret)?;
    }
    if let Some(config) = &settings.config {
        add(CONFIG, config)?;
    }
    for (name, secret) in &settings.tokens {
        add(&format!("{TOKENS}{name}"), secret)?;
    }
    for (path, text) in &settings.drop_ins {
        add(&format!("{DROP_INS}{path}"), text)?;
    }
    add(MANIFEST, &serde_json::to_vec(&manifest)?)?;
    zip.finish()?.flush()?;
    Ok(manifest.sessions.len())
}

pub struct Archive {
    zip: Entries,
    pub manifest: Manifest,
}

struct Entries(ZipArchive<BufReader<File>>);

impl Entries {
    fn open(&mut self, name: &str) -> io::Result<Option<impl Read>> {
        match self.0.by_name(name) {
            Err(zip::result::ZipError::FileNotFound) => Ok(None),
            entry => Ok(Some(entry?)),
        }
    }

    fn read(&mut self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        let read = self
            .open(name)?
            .map(|mut entry| entry.read_to_end(&mut bytes));
        Ok(read.transpose()?.map(|_| bytes))
    }

    /// Each file in a folder, by the rest of its name.
    fn read_all(&mut self, folder: &str) -> io::Result<Vec<(String, Vec<u8>)>> {
        let names = self.0.file_names().flatten();
        let names =
            Vec::from_iter(names.filter_map(|it| Some(it.strip_prefix(folder)?.to_owned())));
        let read = |name: String| {
            let content = self.read(&format!("{folder}{name}"))?;
            Ok((name, content.unwrap_or_default()))
        };
        names.into_iter().map(read).collect()
    }
}

impl Archive {
    /// Reads every byte, so that damage is found before anything is replaced.
    pub fn check(file: File) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let mut zip = Entries(ZipArchive::new(BufReader::new(file))?);
        let json = zip.read(MANIFEST)?;
        let json = json.ok_or_else(|| io::Error::other(format!("it has no {MANIFEST}")))?;
        let Version { format } = serde_json::from_slice(&json)?;
        if format != FORMAT {
            return Err(io::Error::other(format!(
                "its format, {format}, needs a later release"
            )));
        }
        for index in 0..zip.0.len() {
            io::copy(&mut zip.0.by_index(index)?, &mut io::sink())?;
        }
        let manifest = serde_json::from_slice(&json)?;
        Ok(Self { zip, manifest })
    }

    pub fn settings(&mut self) -> io::Result<Settings> {
        let token =
            |(name, secret): (String, _)| Ok((name.parse().map_err(io::Error::other)?, secret));
        let tokens = self.zip.read_all(TOKENS)?.into_iter().map(token);
        let drop_ins = self.zip.read_all(DROP_INS)?;
        if !drop_ins
            .iter()
            .all(|(path, _)| super::system::is_drop_in(path))
        {
            return Err(io::Error::other("it has settings for another service"));
        }
        Ok(Settings {
            config: self.zip.read(CONFIG)?,
            tokens: tokens.collect::<io::Result<_>>()?,
            drop_ins,
            http_is_enabled: self.manifest.http_is_enabled,
        })
    }

    /// Makes the backup's sessions the store's, each under its owner's uid on this host.
    pub fn unpack(&mut self, store: &Store, uids: &Uids) -> Result<(), store::Error> {
        let restoration = store.restoration()?;
        for &Session { key, modified } in &self.manifest.sessions {
            let owner = uids.owner(key.owner)?;
            for name in SESSION_FILES {
                if let Some(content) = self.zip.open(&path_of(key, name))? {
                    restoration.add(SessionKey { owner, ..key }, name, content, modified)?;
                }
            }
        }
        let former = uids.former(&self.manifest.former_uids);
        Ok(restoration.finish(self.zip.read(SECRET)?.as_deref(), &former)?)
    }
}
