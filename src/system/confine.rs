//! Shuts a process in, for good: Landlock limits its files, and seccomp everything else.
//!
//! Linux 6.1's Landlock knows nothing of sockets, signals, truncation or a file's mode and owner,
//! so the system calls are an allowlist that leaves those out.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    make_bitflags, path_beneath_rules,
};
use nix::libc;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// Calls that reach only the process itself, its descriptors, or paths that Landlock judges.
#[rustfmt::skip]
const HARMLESS: &[libc::c_long] = {
    use libc::*;
    &[
        SYS_brk, SYS_madvise, SYS_membarrier, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_msync,
        SYS_munmap,

        SYS_exit, SYS_exit_group, SYS_futex, SYS_restart_syscall, SYS_rseq, SYS_rt_sigaction,
        SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sched_getaffinity, SYS_sched_yield,
        SYS_set_robust_list, SYS_sigaltstack,

        SYS_clock_getres, SYS_clock_gettime, SYS_clock_nanosleep, SYS_gettimeofday, SYS_nanosleep,

        SYS_getcwd, SYS_getegid, SYS_geteuid, SYS_getgid, SYS_getpid, SYS_getrandom, SYS_gettid,
        SYS_getuid, SYS_sysinfo, SYS_umask, SYS_uname,

        SYS_close, SYS_dup, SYS_dup3, SYS_eventfd2, SYS_fallocate, SYS_fdatasync, SYS_fstat,
        SYS_fstatfs, SYS_fsync, SYS_ftruncate, SYS_getdents64, SYS_lseek, SYS_pipe2, SYS_ppoll,
        SYS_pread64, SYS_pwrite64, SYS_read, SYS_readv, SYS_write, SYS_writev,

        SYS_faccessat, SYS_faccessat2, SYS_mkdirat, SYS_newfstatat, SYS_readlinkat, SYS_renameat2,
        SYS_statfs, SYS_statx, SYS_unlinkat,
    ]
};

/// Earlier forms of those calls, which the C library uses where they exist.
#[rustfmt::skip]
const HARMLESS_HERE: &[libc::c_long] = {
    #[allow(unused_imports)]
    use libc::*;
    cfg_select! {
        target_arch = "x86_64" => &[
            SYS_access, SYS_dup2, SYS_lstat, SYS_mkdir, SYS_poll, SYS_readlink, SYS_rename,
            SYS_renameat, SYS_rmdir, SYS_stat, SYS_time, SYS_unlink,
        ],
        // `renameat`, which the libc crate does not name there.
        target_arch = "aarch64" => &[38],
        _ => &[],
    }
};

/// These succeed and do nothing. Landlock does not judge them, and the library that decrypts files
/// gives up if it cannot set the mode of its own database.
const PRETENDED: &[libc::c_long] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    libc::SYS_fchmodat,
];

/// Says why [`enter`] would fail on this machine, without confining anything.
pub fn check() -> io::Result<()> {
    filters().map_err(io::Error::other)?;
    ruleset()?.create().map_err(no_landlock).map(drop)
}

/// From now on this process can read `readable`, keep plain files in `scratch` and use the
/// descriptors that it has. Call it before starting a thread. Absent paths are passed over.
pub fn enter(readable: &[PathBuf], scratch: &Path) -> io::Result<()> {
    let read = make_bitflags!(AccessFs::{ReadFile | ReadDir});
    // No links or special files, so that whoever reads the folder cannot be led out of it.
    let write = make_bitflags!(AccessFs::{
        WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir | Refer
    });
    (ruleset()?.create())
        .and_then(|rules| rules.add_rules(path_beneath_rules(readable, read)))
        .and_then(|rules| rules.add_rules(path_beneath_rules([scratch], read | write)))
        .and_then(|rules| rules.restrict_self())
        .map_err(no_landlock)?;
    for filter in filters().map_err(io::Error::other)? {
        seccompiler::apply_filter(&filter).map_err(io::Error::other)?;
    }
    Ok(())
}

/// The first version of Landlock is required, and what later ones add is used where it exists.
fn ruleset() -> io::Result<Ruleset> {
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    (required.handle_access(AccessFs::from_all(ABI::V1)))
        .map(|rules| rules.set_compatibility(CompatLevel::BestEffort))
        .and_then(|rules| rules.handle_access(AccessFs::from_all(ABI::V5)))
        .map_err(no_landlock)
}

fn no_landlock(error: landlock::RulesetError) -> io::Error {
    io::Error::other(format!(
        "Landlock is not available; it needs Linux 5.13, with `landlock` among the `lsm=` ({error})"
    ))
}

/// A call runs only if both allow it.
fn filters() -> Result<[BpfProgram; 2], seccompiler::BackendError> {
    use libc::*;
    let masked = |argument, mask: c_int, value: c_int| {
        let comparison = SeccompCmpOp::MaskedEq(mask.cast_unsigned().into());
        let value = value.cast_unsigned().into();
        let condition = SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value);
        SeccompRule::new(vec![condition?])
    };
    let is = |argument, value| masked(argument, !0, value);
    // F_SETOWN is left out, since it aims a signal at any process.
    let controls = [
        F_DUPFD,
        F_DUPFD_CLOEXEC,
        F_GETFD,
        F_SETFD,
        F_GETFL,
        F_SETFL,
        F_GETLK,
        F_SETLK,
    ];
    let limited = [
        // Only threads may be made. The C library turns to `clone` when `clone3` is missing.
        (SYS_clone, vec![masked(0, CLONE_THREAD, CLONE_THREAD)]),
        (SYS_tgkill, vec![is(0, std::process::id().cast_signed())]),
        (SYS_prlimit64, vec![is(0, 0)]),
        (SYS_prctl, vec![is(0, PR_SET_NAME)]),
        (SYS_fcntl, controls.map(|command| is(1, command)).into()),
        // O_TRUNC also empties a file that is opened only for reading.
        (
            SYS_openat,
            vec![
                masked(2, O_TRUNC, 0),
                masked(2, O_ACCMODE, O_WRONLY),
                masked(2, O_ACCMODE, O_RDWR),
            ],
        ),
    ];
    let always = |calls: &[c_long]| BTreeMap::from_iter(calls.iter().map(|&it| (it, Vec::new())));
    let mut rules = always(&[HARMLESS, HARMLESS_HERE, PRETENDED].concat());
    for (call, cases) in limited {
        rules.insert(call, cases.into_iter().collect::<Result<_, _>>()?);
    }
    let (allow, fail) = (SeccompAction::Allow, SeccompAction::Errno);
    let architecture = std::env::consts::ARCH.try_into()?;
    Ok([
        SeccompFilter::new(always(PRETENDED), allow.clone(), fail(0), architecture)?.try_into()?,
        SeccompFilter::new(rules, fail(ENOSYS.cast_unsigned()), allow, architecture)?.try_into()?,
    ])
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File, Permissions};
    use std::net::{TcpListener, TcpStream};
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
    use std::os::unix::net::{UnixListener, UnixStream};
    use std::process::Command;

    use nix::sys::signal::kill;
    use nix::unistd::Pid;

    use super::*;

    /// Both mechanisms bind the calling thread only, so the test's other thread stays free.
    #[test]
    fn a_confined_thread_reaches_only_its_own_folder() {
        if let Err(error) = check() {
            assert!(std::env::var_os("CI").is_none(), "{error}");
            return eprintln!("SKIPPED: {error}");
        }
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::create_dir(path("scratch")).unwrap();
        fs::write(path("font"), "font").unwrap();
        fs::write(path("secret"), "secret").unwrap();
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, _unix) = (
            tcp.local_addr(),
            UnixListener::bind(path("socket")).unwrap(),
        );
        let confined = || {
            enter(&[path("font")], &path("scratch")).unwrap();
            fs::write(path("scratch/own"), "own").unwrap();
            assert_eq!(fs::read(path("font")).unwrap(), b"font");

            assert!(fs::read(path("secret")).is_err());
            assert!(fs::write(path("font"), "").is_err());
            let mut emptying = File::options();
            emptying.read(true).custom_flags(libc::O_TRUNC);
            assert!(emptying.open(path("font")).is_err());
            fs::set_permissions(path("secret"), Permissions::from_mode(0o777)).unwrap();
            assert!(symlink(path("secret"), path("scratch/link")).is_err());
            assert!(fs::hard_link(path("secret"), path("scratch/link")).is_err());
            assert!(TcpStream::connect(address.unwrap()).is_err());
            assert!(UnixStream::connect(path("socket")).is_err());
            assert!(kill(Pid::this(), None).is_err());
            assert!(Command::new("true").status().is_err());
        };
        std::thread::scope(|scope| scope.spawn(confined).join().unwrap());
        assert_eq!(fs::read(path("font")).unwrap(), b"font");
        let mode = fs::metadata(path("secret")).unwrap().permissions().mode();
        assert_eq!(mode & 0o111, 0);
    }
}
