//! Writes a file so that whoever reads it meanwhile sees the old one or the new one, whole.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// By default the file is synced, and replaces what is there with that file's permissions. A link
/// is replaced, not followed.
#[must_use]
pub struct AtomicFile<'a> {
    path: &'a Path,
    is_private: bool,
    owner: Option<u32>,
    is_synced: bool,
    replaces: bool,
}

impl<'a> AtomicFile<'a> {
    pub fn at(path: &'a Path) -> Self {
        Self {
            path,
            is_private: false,
            owner: None,
            is_synced: true,
            replaces: true,
        }
    }

    /// Lets only this user read the file.
    pub fn private(mut self) -> Self {
        self.is_private = true;
        self
    }

    /// Gives the file to another user, as only root can.
    pub fn owned_by(mut self, uid: u32) -> Self {
        self.owner = Some(uid);
        self
    }

    /// Does not wait for the disk.
    pub fn unsynced(mut self) -> Self {
        self.is_synced = false;
        self
    }

    /// Unless `replaces` is set, it is an error that the file exists.
    pub fn replacing(mut self, replaces: bool) -> Self {
        self.replaces = replaces;
        self
    }

    pub fn write(self, mut content: impl Read) -> io::Result<()> {
        self.write_with(|file| io::copy(&mut content, file).map(drop))
    }

    pub fn write_with(self, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let path = std::path::absolute(self.path)?;
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        let exact_mode = if self.is_private {
            Some(Permissions::from_mode(0o600))
        } else {
            let existing = fs::symlink_metadata(&path).ok();
            existing
                .filter(|it| it.is_file())
                .map(|it| it.permissions())
        };
        let mut new = tempfile::Builder::new()
            .prefix(".docworker-")
            .permissions(exact_mode.clone().unwrap_or(Permissions::from_mode(0o666)))
            .tempfile_in(folder)
            // The message would name the temporary file.
            .map_err(|error| match error.kind() {
                kind @ io::ErrorKind::NotFound => io::Error::new(kind, "its folder does not exist"),
                kind => kind.into(),
            })?;
        // The umask applied when it was made.
        if let Some(mode) = exact_mode {
            new.as_file().set_permissions(mode)?;
        }
        if self.owner.is_some() {
            std::os::unix::fs::fchown(new.as_file(), self.owner, None)?;
        }
        fill(new.as_file_mut())?;
        if self.is_synced {
            new.as_file().sync_data()?;
        }
        if self.replaces {
            new.persist(&path)?;
        } else {
            new.persist_noclobber(&path)?;
        }
        // A folder may be writable without being readable.
        if self.is_synced
            && let Ok(folder) = File::open(folder)
        {
            folder.sync_all()?;
        }
        Ok(())
    }
}
