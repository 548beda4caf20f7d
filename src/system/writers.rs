//! Asks the kernel whether any process has a file open for writing.

use std::fs::File;
use std::os::fd::AsRawFd;

use nix::errno::Errno;
use nix::libc::{self, c_int};

/// This command of `fcntl` is defined in `linux/fcntl.h`.
const F_SETSIG: c_int = 10;
/// NFS, CIFS and SMB 2, from `linux/magic.h`. They refuse a lease that their server has not granted,
/// whether or not there is a writer.
const NETWORKED: [u32; 3] = [0x6969, 0xFF53_4D42, 0xFE53_4D42];

/// Whether a writer holds `file`, which must be open for reading only. None if that cannot be told:
/// it takes a local file system, and the file's owner or `CAP_LEASE`.
///
/// fcntl(2): a read lease is refused, with `EAGAIN`, exactly while the file has a writer.
pub fn has_writer(file: &File) -> Option<bool> {
    super::fault::failure("lease").ok()?;
    if NETWORKED.contains(&(rustix::fs::fstatfs(file).ok()?.f_type as u32)) {
        return None;
    }
    // A writer that comes while the lease is held raises a signal. Unlike SIGIO, this one is ignored.
    control(file, F_SETSIG, libc::SIGURG).ok()?;
    match control(file, libc::F_SETLEASE, libc::F_RDLCK) {
        Ok(()) => (control(file, libc::F_SETLEASE, libc::F_UNLCK).ok()).map(|()| false),
        Err(Errno::EAGAIN) => Some(true),
        Err(_) => None,
    }
}

#[allow(unsafe_code)]
fn control(file: &File, command: c_int, argument: c_int) -> Result<(), Errno> {
    // SAFETY: the descriptor is open, and both commands take an integer and touch no memory.
    Errno::result(unsafe { libc::fcntl(file.as_raw_fd(), command, argument) }).map(drop)
}
