//! Every call by which the store changes a session, so that a test can fail or watch each one.
//! Syncs track their caller, so that the test can also leave each one out and show it to be needed.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::Path;

use crate::system::fault;

pub trait Disk: Send + Sync {
    /// Succeeds if the folder is already there.
    fn create_folder(&self, path: &Path) -> io::Result<()>;
    /// Makes an empty file, or empties the one that is there.
    fn create(&self, path: &Path) -> io::Result<File>;
    fn write_at(&self, file: &File, bytes: &[u8], offset: u64) -> io::Result<()>;
    fn truncate(&self, file: &File, length: u64) -> io::Result<()>;
    /// Makes a file's content durable.
    #[track_caller]
    fn sync(&self, file: &File) -> io::Result<()>;
    /// Makes a folder's entries durable.
    #[track_caller]
    fn sync_folder(&self, path: &Path) -> io::Result<()>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Succeeds if the file is already gone.
    fn remove(&self, path: &Path) -> io::Result<()>;
}

impl dyn Disk {
    #[track_caller]
    pub(super) fn write_synced(&self, path: &Path, bytes: &[u8]) -> io::Result<File> {
        let file = self.create(path)?;
        self.write_at(&file, bytes, 0)?;
        self.sync(&file)?;
        Ok(file)
    }

    /// Replaces `folder/name`, atomically, by way of `folder/temporary`. The folder is not synced.
    #[track_caller]
    pub(super) fn replace(
        &self,
        folder: &Path,
        name: &str,
        temporary: &str,
        bytes: &[u8],
    ) -> io::Result<()> {
        let temporary = folder.join(temporary);
        self.write_synced(&temporary, bytes)?;
        self.rename(&temporary, &folder.join(name))
    }
}

pub struct RealDisk;

impl Disk for RealDisk {
    fn create_folder(&self, path: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)
    }

    fn create(&self, path: &Path) -> io::Result<File> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(true);
        options.mode(0o600).open(path)
    }

    fn write_at(&self, file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        file.write_all_at(bytes, offset)
    }

    fn truncate(&self, file: &File, length: u64) -> io::Result<()> {
        file.set_len(length)
    }

    fn sync(&self, file: &File) -> io::Result<()> {
        fault::failure("sync")?;
        file.sync_data()
    }

    fn sync_folder(&self, path: &Path) -> io::Result<()> {
        File::open(path)?.sync_all()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        match fs::remove_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }
}
