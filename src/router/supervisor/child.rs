//! Workers as the router's own children.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::rc::Rc;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::net::unix::pipe::Receiver;
use tokio::task::JoinHandle;

use super::{Process, Supervisor};
use crate::protocol::ids::WorkerIndex;
use crate::system::pidfd::Pidfd;

const TAIL_BYTES: usize = 4096;

pub struct Children {
    /// A worker is run as `<executable> worker`, with the connection as its standard input.
    pub executable: Option<PathBuf>,
}

struct Child {
    child: std::process::Child,
    pidfd: Pidfd,
    stderr: Rc<Tail>,
    follower: JoinHandle<()>,
}

/// The last bytes that a worker wrote to its standard error.
struct Tail {
    pipe: Receiver,
    bytes: RefCell<VecDeque<u8>>,
}

impl Supervisor for Children {
    fn launch(&self, index: WorkerIndex) -> io::Result<(UnixStream, Box<dyn Process>)> {
        let (ours, theirs) = UnixStream::pair()?;
        let (pipe, stderr) = io::pipe()?;
        let tail = Rc::new(Tail {
            pipe: Receiver::from_owned_fd(pipe.into())?,
            bytes: RefCell::default(),
        });
        // This link leads to the router's own release even after the file has been replaced.
        let executable = self.executable.clone().unwrap_or("/proc/self/exe".into());
        let mut child = Command::new(&executable)
            .arg0("docworker")
            .arg("worker")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(stderr)
            // In a group of its own, its descendants can be ended and a terminal's ^C spares it.
            .process_group(0)
            .spawn()
            .map_err(|error| io::Error::other(format!("{}: {error}", executable.display())))?;
        let pidfd = Pidfd::open(child.id()).inspect_err(|_| {
            let _ = child.kill().and_then(|()| child.wait());
        })?;
        let child = Child {
            child,
            pidfd,
            follower: tokio::task::spawn_local(Rc::clone(&tail).follow(index)),
            stderr: tail,
        };
        Ok((ours, Box::new(child)))
    }

    fn leaves_memory_to_workers(&self) -> bool {
        true
    }
}

impl Process for Child {
    fn ended(&self) -> Option<BorrowedFd<'_>> {
        Some(self.pidfd.as_fd())
    }

    fn kill(&self) {
        // Both fail only when there is nothing left to kill. The group's number is still this
        // child's, since it has not been reaped.
        let _ = self.pidfd.kill();
        let _ = killpg(
            Pid::from_raw(self.child.id().cast_signed()),
            Signal::SIGKILL,
        );
    }

    fn bury(self: Box<Self>) -> String {
        self.kill();
        self.follower.abort();
        let _ = self.stderr.take_some();
        let Self {
            mut child, stderr, ..
        } = *self;
        let status = match child.try_wait() {
            Ok(Some(status)) => status.to_string(),
            _ => {
                std::thread::spawn(move || child.wait());
                "killed, but not yet ended".to_owned()
            }
        };
        match stderr.text().as_str() {
            "" => status,
            tail => format!("{status}; its last output:\n{tail}"),
        }
    }
}

impl Tail {
    /// Keeps the pipe empty. What a living worker has to say is logged too, within a bound.
    async fn follow(self: Rc<Self>, worker: WorkerIndex) {
        let mut allowance = 16;
        while self.pipe.readable().await.is_ok() {
            let output = match self.pipe.try_io(|| self.take_some()) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => continue,
                Ok(output) if !output.is_empty() => output,
                _ => break,
            };
            if allowance > 0 {
                allowance -= 1;
                let output = String::from_utf8_lossy(&output);
                tracing::warn!(%worker, output = output.trim_end(), "worker wrote to standard error");
            }
            tokio::task::yield_now().await;
        }
    }

    /// Empties the pipe once, and returns the end of what was in it.
    fn take_some(&self) -> io::Result<Vec<u8>> {
        let mut output = vec![0; 1 << 16];
        let count = rustix::io::read(&self.pipe, &mut output)?;
        let output = output[count.saturating_sub(TAIL_BYTES)..count].to_vec();
        let mut bytes = self.bytes.borrow_mut();
        bytes.extend(&output);
        let excess = bytes.len().saturating_sub(TAIL_BYTES);
        bytes.drain(..excess);
        Ok(output)
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes.borrow_mut().make_contiguous())
            .trim()
            .to_owned()
    }
}
