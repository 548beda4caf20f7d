//! A disk that knows written from synced, and so what a power cut could leave.
//!
//! Calls act on real files, which stand for the page cache. Beside them it keeps every value that
//! each file and each folder entry has had since its last sync. Any of those may survive a cut,
//! each regardless of the others, which is less than any real file system promises.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use super::image::{Content, Cut};
use crate::store::{Disk, RealDisk};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The call returns an error.
    Fail,
    /// The process dies in the call: no call has an effect until [`VolatileDisk::revive`].
    Kill,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    pub what: &'static str,
    pub name: String,
    /// The place in the source that made the call. It is known only for syncs.
    pub from: Option<&'static Location<'static>>,
}

impl Call {
    pub fn is_log_sync(&self) -> bool {
        self.what == "sync" && self.name == "commits"
    }
}

#[derive(Default)]
pub struct State {
    /// Each fault, with the number of the call that it strikes.
    pub faults: Vec<(usize, Fault)>,
    /// A sync that does nothing.
    pub omitted: Option<Call>,
    pub calls: Vec<Call>,
    /// A cut before each of these calls is noted in `cuts`.
    pub cut_calls: Range<usize>,
    pub cuts: Vec<Cut>,
    dead: bool,
    top: Inode,
    files: HashMap<Inode, Written>,
    folders: HashMap<Inode, Entries>,
}

/// A file that has been written. The first of its `values` is the durable one.
struct Written {
    /// The open file, which keeps its inode number from being used again.
    _held: File,
    values: Vec<Content>,
    /// What a sync would make durable.
    next: Vec<u8>,
}

struct Entries {
    held: File,
    values: BTreeMap<OsString, Vec<Option<Inode>>>,
}

pub struct VolatileDisk(Mutex<State>);

fn path_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// An inode's number and its device, since the folders above the store may be on other file systems.
type Inode = (u64, u64);

fn inode(metadata: &fs::Metadata) -> Inode {
    (metadata.dev(), metadata.ino())
}

impl VolatileDisk {
    /// Whatever `top` holds now is durable.
    pub fn under(top: &Path) -> Arc<Self> {
        let mut state = State::default();
        state.top = state.adopt(top);
        for entries in state.folders.values_mut() {
            entries.sync();
        }
        Arc::new(Self(Mutex::new(state)))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Ends a simulated death, and returns whether the process had died.
    pub fn revive(&self) -> bool {
        std::mem::take(&mut self.state().dead)
    }

    fn change_folders(
        &self,
        what: &'static str,
        path: &Path,
        change: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let mut state = self.state();
        state.begin(what, path, None)?;
        change().inspect(|()| state.observe())
    }
}

impl State {
    /// What a cut now could leave.
    pub fn cut(&mut self) -> Cut {
        self.observe();
        self.cut_at(self.top)
    }

    fn cut_at(&self, inode: Inode) -> Cut {
        let Some(entries) = self.folders.get(&inode) else {
            return Cut::File(self.files[&inode].values.clone());
        };
        // Nothing in the staging folder is ever read after a restart.
        let kept = entries.values.iter().filter(|(name, _)| *name != "staging");
        let cuts = kept.map(|(name, values)| {
            let values = values.iter().map(|it| it.map(|inode| self.cut_at(inode)));
            (name.clone(), values.collect())
        });
        Cut::Folder(cuts.collect())
    }

    fn adopt(&mut self, path: &Path) -> Inode {
        let metadata = fs::metadata(path).unwrap();
        let inode = inode(&metadata);
        if self.files.contains_key(&inode) || self.folders.contains_key(&inode) {
            return inode;
        }
        let held = File::open(path).unwrap();
        if metadata.is_dir() {
            let values = BTreeMap::new();
            self.folders.insert(inode, Entries { held, values });
            self.observe_folder(inode);
        } else {
            let next = fs::read(path).unwrap();
            let (_held, values) = (held, vec![Content::new(next.clone())]);
            self.files.insert(
                inode,
                Written {
                    _held,
                    values,
                    next,
                },
            );
        }
        inode
    }

    /// Folders are read rather than modelled, which also catches what is done past the [`Disk`].
    fn observe(&mut self) {
        for inode in self.folders.keys().copied().collect::<Vec<_>>() {
            self.observe_folder(inode);
        }
    }

    fn observe_folder(&mut self, inode: Inode) {
        let listing = fs::read_dir(path_of(&self.folders[&inode].held)).unwrap();
        let now: HashMap<_, _> = (listing.flatten())
            .map(|entry| (entry.file_name(), self.adopt(&entry.path())))
            .collect();
        let entries = &mut self.folders.get_mut(&inode).unwrap().values;
        for name in now.keys() {
            entries.entry(name.clone()).or_insert(vec![None]);
        }
        for (name, values) in entries {
            let value = now.get(name).copied();
            if values.last() != Some(&value) {
                values.push(value);
            }
        }
    }

    /// Counts a call, and fails it if that is due. Returns false for the sync that is left out.
    fn begin(
        &mut self,
        what: &'static str,
        path: &Path,
        from: Option<&'static Location<'static>>,
    ) -> io::Result<bool> {
        if self.dead {
            return Err(io::Error::other("the process is dead"));
        }
        let number = self.calls.len();
        if self.cut_calls.contains(&number) {
            let cut = self.cut();
            self.cuts.push(cut);
        }
        let name = match path.file_name().unwrap().to_str().unwrap() {
            name if name.len() == 32 => "the session's folder",
            name if name.starts_with(".tmp") => "the store's parent",
            name if name.starts_with(char::is_numeric) => "the owner's folder",
            name => name,
        };
        let name = name.to_owned();
        self.calls.push(Call { what, name, from });
        if let Some((_, fault)) = self.faults.iter().find(|(at, _)| *at == number) {
            self.dead = *fault == Fault::Kill;
            return Err(io::Error::other("an injected fault"));
        }
        Ok(self.calls.last() != self.omitted.as_ref())
    }

    fn written(&mut self, file: &File) -> &mut Written {
        self.files
            .get_mut(&inode(&file.metadata().unwrap()))
            .unwrap()
    }
}

impl Written {
    fn note(&mut self, value: Vec<u8>) {
        let value = Content::new(value);
        if !self.values.iter().any(|it| it.print == value.print) {
            self.values.push(value);
        }
    }

    fn write(&mut self, bytes: &[u8], offset: usize) {
        let (half, end) = (bytes.len() / 2, offset + bytes.len());
        let length = self.next.len();
        self.next.resize(length.max(end), 0);
        // Torn two ways: the second half alone is there, or the first alone.
        let mut torn = self.next.clone();
        torn[offset + half..end].copy_from_slice(&bytes[half..]);
        self.note(torn);
        self.next[offset..offset + half].copy_from_slice(&bytes[..half]);
        self.note(self.next[..length.max(offset + half)].to_vec());
        self.next[offset..end].copy_from_slice(bytes);
        self.note(self.next.clone());
    }

    fn truncate(&mut self, length: usize) {
        self.next.resize(length, 0);
        self.note(self.next.clone());
    }
}

impl Entries {
    fn sync(&mut self) {
        for values in self.values.values_mut() {
            values.drain(..values.len() - 1);
        }
    }
}

impl Disk for VolatileDisk {
    fn create_folder(&self, path: &Path) -> io::Result<()> {
        self.change_folders("create", path, || RealDisk.create_folder(path))
    }

    fn create(&self, path: &Path) -> io::Result<File> {
        let mut state = self.state();
        state.begin("create", path, None)?;
        let file = RealDisk.create(path)?;
        state.observe();
        state.written(&file).truncate(0);
        Ok(file)
    }

    fn write_at(&self, file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut state = self.state();
        let was_dead = state.dead;
        let begun = state.begin("write", &fs::read_link(path_of(file))?, None);
        let bytes = match begun {
            Ok(_) => bytes,
            Err(error) if was_dead => return Err(error),
            Err(_) => &bytes[..bytes.len() / 2],
        };
        RealDisk.write_at(file, bytes, offset)?;
        state.written(file).write(bytes, offset as usize);
        begun.map(drop)
    }

    fn truncate(&self, file: &File, length: u64) -> io::Result<()> {
        let mut state = self.state();
        state.begin("truncate", &fs::read_link(path_of(file))?, None)?;
        state.written(file).truncate(length as usize);
        RealDisk.truncate(file, length)
    }

    fn sync(&self, file: &File) -> io::Result<()> {
        let (mut state, from) = (self.state(), Some(Location::caller()));
        let begun = state.begin("sync", &fs::read_link(path_of(file))?, from);
        let is_dead = state.dead;
        let written = state.written(file);
        match begun {
            Ok(true) => written.values = vec![Content::new(written.next.clone())],
            // As on Linux, what a sync failed to write can still be read, and no later sync tries
            // it again.
            Err(_) if !is_dead => {
                let length = written.next.len();
                written.next = written.values[0].bytes.to_vec();
                written.truncate(length);
            }
            _ => {}
        }
        begun.map(drop)
    }

    fn sync_folder(&self, path: &Path) -> io::Result<()> {
        let (mut state, inode) = (self.state(), inode(&fs::metadata(path)?));
        let from = Some(Location::caller());
        if state.folders.contains_key(&inode) && state.begin("sync", path, from)? {
            state.observe_folder(inode);
            state.folders.get_mut(&inode).unwrap().sync();
        }
        Ok(())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.change_folders("rename", to, || RealDisk.rename(from, to))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.change_folders("remove", path, || RealDisk.remove(path))
    }
}
