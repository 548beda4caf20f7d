//! One inotify instance and one thread for all folders. Without it, they are only polled.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex, Once};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::arrivals::{Arrivals, Event};
use super::names;
use crate::processors::{Notifier, lock};

/// Pairs each flag with its meaning in an event that has this cookie.
fn events(cookie: u32) -> [(ReadFlags, Event); 8] {
    [
        (ReadFlags::CREATE, Event::Created),
        (ReadFlags::OPEN, Event::Opened),
        (ReadFlags::MODIFY, Event::Modified),
        (ReadFlags::CLOSE_WRITE, Event::ClosedByWriter),
        (ReadFlags::CLOSE_NOWRITE, Event::ClosedByReader),
        (ReadFlags::MOVED_TO, Event::MovedIn(cookie)),
        (ReadFlags::MOVED_FROM, Event::MovedOut(cookie)),
        (ReadFlags::DELETE, Event::Removed),
    ]
}

/// Where one folder's events go.
pub struct Listener {
    pub arrivals: Mutex<Arrivals>,
    pub notifier: Arc<Notifier>,
}

pub struct Watcher {
    inotify: Result<OwnedFd, Errno>,
    listeners: Mutex<HashMap<i32, Arc<Listener>>>,
}

impl Watcher {
    pub fn start() -> Arc<Self> {
        let watcher = Arc::new(Self {
            inotify: inotify::init(CreateFlags::CLOEXEC),
            listeners: Mutex::default(),
        });
        let own = Arc::clone(&watcher);
        std::thread::spawn(move || own.inotify.as_ref().map(|fd| own.listen(fd)).is_ok());
        watcher
    }

    /// Watching a folder again is harmless, and is how one that was made anew comes to be watched.
    pub fn watch(&self, folder: &Path, listener: &Arc<Listener>) {
        static WARNING: Once = Once::new();
        let bits = events(0).into_iter().map(|(flag, _)| flag.bits());
        let flags = bits
            .map(WatchFlags::from_bits_retain)
            .collect::<WatchFlags>();
        let inotify = self.inotify.as_ref().map_err(|error| *error);
        match inotify.and_then(|fd| inotify::add_watch(fd, folder, flags | WatchFlags::EXCL_UNLINK))
        {
            Ok(watch) => drop(lock(&self.listeners).insert(watch, Arc::clone(listener))),
            Err(error) => WARNING.call_once(|| {
                tracing::warn!("some folders are only polled, because inotify failed: {error}");
            }),
        }
    }

    fn listen(&self, inotify: &OwnedFd) {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(inotify, &mut buffer);
        loop {
            match reader.next() {
                Ok(event) => self.pass_on(&event),
                Err(Errno::INTR) => {}
                Err(error) => return tracing::error!("inotify failed: {error}"),
            }
        }
    }

    fn pass_on(&self, heard: &inotify::Event<'_>) {
        let (flags, mut listeners) = (heard.events(), lock(&self.listeners));
        if flags.contains(ReadFlags::QUEUE_OVERFLOW) {
            for listener in listeners.values() {
                lock(&listener.arrivals).forget_writers();
                listener.notifier.notify();
            }
        } else if flags.contains(ReadFlags::IGNORED) {
            listeners.remove(&heard.wd());
        } else if !flags.contains(ReadFlags::ISDIR)
            && let Some(listener) = listeners.get(&heard.wd())
            && let Some(name) = heard.file_name().map(|it| OsStr::from_bytes(it.to_bytes()))
            && let Some((_, event)) =
                (events(heard.cookie()).into_iter()).find(|(flag, _)| flags.contains(*flag))
        {
            // A file with another kind of name may be renamed to an input while it is still open.
            lock(&listener.arrivals).hear(name, event);
            if let Event::Created | Event::ClosedByWriter | Event::MovedIn(_) = event
                && names::is_input(name)
            {
                listener.notifier.notify();
            }
        }
    }
}
