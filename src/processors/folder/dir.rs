//! An open folder. Whoever drops files can also plant links, so no name in it is ever followed.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustix::fs::{AtFlags, Mode, OFlags, RenameFlags, Stat};
use rustix::io::Errno;

use crate::processors::lock;
use crate::system::writers::has_writer;

pub struct Dir {
    file: File,
    /// Errors call the folder by this path, which is never made from a document's name.
    shown: PathBuf,
}

impl Dir {
    /// Links in a configured path are the administrator's own.
    pub fn open(path: &Path) -> io::Result<Self> {
        let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
        let fd = rustix::fs::open(path, flags, Mode::empty()).map_err(at(path))?;
        Ok(Self {
            file: fd.into(),
            shown: path.to_owned(),
        })
    }

    /// Opens a configured path, which is not trusted where it runs through this folder.
    pub fn reach(&self, path: &Path) -> io::Result<Self> {
        match path.strip_prefix(&self.shown) {
            Ok(below) => (below.iter()).try_fold(self.enter(".")?, |dir, name| dir.enter(name)),
            Err(_) => Self::open(path),
        }
    }

    /// Opens a configured file in the same way.
    pub fn reach_file(&self, path: &Path) -> io::Result<File> {
        match path.parent().zip(path.file_name()) {
            Some((folder, name)) if path.starts_with(&self.shown) => self.reach(folder)?.read(name),
            _ => File::open(path),
        }
    }

    pub fn enter(&self, name: impl AsRef<OsStr>) -> io::Result<Self> {
        let shown: PathBuf = self.shown.join(name.as_ref()).components().collect();
        let file = self.open_at(name.as_ref(), OFlags::DIRECTORY);
        let file = file.map_err(at(&shown))?;
        Ok(Self { file, shown })
    }

    pub fn enter_if_there(&self, name: impl AsRef<OsStr>) -> io::Result<Option<Self>> {
        match self.enter(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            folder => folder.map(Some),
        }
    }

    /// Enters a folder, which is first made if it is not there.
    pub fn make(&self, name: impl AsRef<OsStr>) -> io::Result<Self> {
        if self.make_if_absent(name.as_ref())? {
            self.sync()?;
        }
        self.enter(name)
    }

    /// Does the same, but leaves the sync to the caller.
    pub fn make_unsynced(&self, name: impl AsRef<OsStr>) -> io::Result<Self> {
        self.make_if_absent(name.as_ref())?;
        self.enter(name)
    }

    fn make_if_absent(&self, name: &OsStr) -> io::Result<bool> {
        match rustix::fs::mkdirat(&self.file, name, Mode::from(0o777)) {
            Err(Errno::EXIST) => Ok(false),
            made => made.map(|()| true).map_err(at(&self.shown)),
        }
    }

    /// Does what [`Self::make_unsynced`] does, for a name that comes from a document and so must be
    /// in no error.
    pub fn make_unnamed(&self, name: &str) -> io::Result<Self> {
        let made = self.make_unsynced(name).map_err(|error| error.kind());
        Ok(Self {
            file: made.map_err(at(&self.shown))?.file,
            shown: self.shown.clone(),
        })
    }

    /// Returns a path that reaches this very folder, whatever has become of its name.
    pub fn handle(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.file.as_raw_fd()).into()
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        let entries = fs::read_dir(self.handle()).map_err(at(&self.shown))?;
        (entries.map(|entry| Ok(entry?.file_name())))
            .collect::<io::Result<_>>()
            .map_err(at(&self.shown))
    }

    pub fn stat(&self, name: impl AsRef<OsStr>) -> io::Result<Option<Stat>> {
        match rustix::fs::statat(&self.file, name.as_ref(), AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => Ok(None),
            stat => stat.map(Some).map_err(at(&self.shown)),
        }
    }

    /// Opens a regular file to read it. The error says only what is wrong with it.
    pub fn read(&self, name: impl AsRef<OsStr>) -> io::Result<File> {
        let refusal = |what| io::Error::new(ErrorKind::InvalidInput, what);
        match self.open_at(name.as_ref(), OFlags::NONBLOCK) {
            Ok(file) if file.metadata()?.is_file() => Ok(file),
            Ok(_) | Err(Errno::NXIO) => Err(refusal("it is not a regular file")),
            Err(Errno::LOOP) => Err(refusal("it is a symbolic link, which is not followed")),
            Err(error) => Err(error.into()),
        }
    }

    /// Whether some process has the file open for writing, if the kernel can say.
    pub fn has_writer(&self, name: &OsStr) -> io::Result<Option<bool>> {
        self.read(name).map(|file| has_writer(&file))
    }

    /// Writes a new file, and syncs its content.
    pub fn write(&self, name: impl AsRef<OsStr>, content: impl Read) -> io::Result<()> {
        let file = self.write_unsynced(name, content)?;
        file.sync_data().map_err(at(&self.shown))
    }

    pub fn write_unsynced(
        &self,
        name: impl AsRef<OsStr>,
        mut content: impl Read,
    ) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        let mut file = self
            .open_at(name.as_ref(), flags)
            .map_err(at(&self.shown))?;
        io::copy(&mut content, &mut file).map_err(at(&self.shown))?;
        Ok(file)
    }

    /// Takes the lock on the file `name`, unless another process has it.
    pub fn try_lock(&self, name: &str) -> io::Result<File> {
        let file = self.open_at(name.as_ref(), OFlags::RDWR | OFlags::CREATE);
        let file = file.map_err(at(&self.shown))?;
        let locked = file.try_lock().map_err(|error| match error {
            fs::TryLockError::WouldBlock => io::Error::other("another process works here"),
            fs::TryLockError::Error(error) => error,
        });
        locked.map(|()| file).map_err(at(&self.shown))
    }

    pub fn rename(
        &self,
        name: impl AsRef<OsStr>,
        to: &Self,
        new: impl AsRef<OsStr>,
    ) -> io::Result<Move> {
        /// Without NOREPLACE, as on NFS, at least this process's threads cannot race.
        static LOOK_THEN_MOVE: Mutex<()> = Mutex::new(());
        let (name, new, flags) = (name.as_ref(), new.as_ref(), RenameFlags::NOREPLACE);
        let mut moved = rustix::fs::renameat_with(&self.file, name, &to.file, new, flags);
        if moved == Err(Errno::INVAL) {
            let _alone = lock(&LOOK_THEN_MOVE);
            moved = match to.stat(new)? {
                Some(_) => Err(Errno::EXIST),
                None => rustix::fs::renameat(&self.file, name, &to.file, new),
            };
        }
        match moved {
            Ok(()) => Ok(Move::Made),
            Err(Errno::EXIST) => Ok(Move::NameTaken),
            Err(Errno::NOENT) if self.stat(name)?.is_none() => Ok(Move::Gone),
            Err(error) => Err(at(&self.shown)(error)),
        }
    }

    /// Removes a file or a tree of our own making, if it is there.
    pub fn discard(&self, name: impl AsRef<OsStr>) -> io::Result<()> {
        let path = self.handle().join(name.as_ref());
        let removed = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        match removed {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(at(&self.shown)),
        }
    }

    pub fn remove_if_empty(&self, name: impl AsRef<OsStr>) -> io::Result<()> {
        match rustix::fs::unlinkat(&self.file, name.as_ref(), AtFlags::REMOVEDIR) {
            Err(Errno::NOENT | Errno::NOTEMPTY) => Ok(()),
            removed => removed.map_err(at(&self.shown)),
        }
    }

    pub fn sync(&self) -> io::Result<()> {
        match rustix::fs::fsync(&self.file) {
            // Some network file systems have no such call for folders.
            Err(Errno::INVAL) => Ok(()),
            synced => synced.map_err(at(&self.shown)),
        }
    }

    /// Syncs all that has been written to this folder's file system.
    pub fn sync_file_system(&self) -> io::Result<()> {
        rustix::fs::syncfs(&self.file).map_err(at(&self.shown))
    }

    fn open_at(&self, name: &OsStr, flags: OFlags) -> Result<File, Errno> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        rustix::fs::openat(&self.file, name, flags, Mode::from(0o666)).map(File::from)
    }
}

/// What came of a rename, which never replaces anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Made,
    NameTaken,
    /// Someone else has moved it.
    Gone,
}

fn at<E: Into<io::Error>>(path: &Path) -> impl Fn(E) -> io::Error {
    move |error| {
        let error = error.into();
        io::Error::new(error.kind(), format!("{}: {error}", path.display()))
    }
}
