//! The one folder in which a LibreOffice child can write. Its worker holds a lock on it, so a
//! folder without a lock was left by a worker that was killed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const PREFIX: &str = "libreoffice-";
const SETTINGS: &str = include_str!("settings.xcu");

/// The folder is removed when this is dropped.
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    pub fn new(staging: &Path, font_folders: &[PathBuf]) -> io::Result<Self> {
        sweep(staging);
        // Keeps a sweep from finding the folder before it is locked.
        let turn = File::open(staging)?;
        turn.lock_shared()?;
        let folder = TempDir::with_prefix_in(PREFIX, staging.canonicalize()?)?;
        let lock = File::open(&folder)?;
        lock.lock()?;

        let path = folder.path();
        fs::create_dir_all(path.join("profile/user"))?;
        fs::write(
            path.join("profile/user/registrymodifications.xcu"),
            SETTINGS,
        )?;
        // The folder is the child's home, so this gives it the fonts of the built-in renderer.
        fs::create_dir(path.join(".fonts"))?;
        for (index, fonts) in font_folders.iter().enumerate() {
            symlink(fonts, path.join(format!(".fonts/{index}")))?;
        }
        Ok(Self {
            folder,
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Whether there is a file that LibreOffice is not known to make for itself. A document's
    /// embedded fonts are such files, and LibreOffice offers them to every later document.
    pub fn has_remnants(&self) -> bool {
        self.holds_remnant(self.path()).unwrap_or(true)
    }

    fn holds_remnant(&self, folder: &Path) -> io::Result<bool> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let path = entry.path();
            let is_remnant = if entry.file_type()?.is_dir() {
                self.holds_remnant(&path)?
            } else {
                !path.strip_prefix(self.path()).is_ok_and(is_own)
            };
            if is_remnant {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether a file is one that belongs in the folder: a link to the fonts, a cache, a part of the
/// profile, or an empty database of LibreOffice's decryption library.
fn is_own(file: &Path) -> bool {
    let is_in = |folder: &str| file.starts_with(folder);
    let is_named = |name: &str| file.ends_with(name);
    ([".fonts", ".cache", "profile"].into_iter().any(is_in) && !is_in("profile/user/temp"))
        || ["cert9.db", "key4.db", "pkcs11.txt"]
            .into_iter()
            .any(is_named)
}

/// Removes the folders that have no lock. What cannot be removed now goes at a later sweep, or when
/// the router next starts.
pub fn sweep(staging: &Path) {
    let Ok(_turn) = File::open(staging).and_then(|turn| turn.lock().map(|()| turn)) else {
        return;
    };
    for entry in fs::read_dir(staging).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
