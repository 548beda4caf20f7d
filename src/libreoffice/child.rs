//! The worker's end of one LibreOffice process.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use bytesize::ByteSize;
use libreofficekit::DocUrl;

use super::Setup;
use super::scratch::Scratch;
use super::task::{Failure, Task, Verdict};
use crate::system::clock::Deadline;
use crate::system::memory;

/// How often the memory of a busy child is measured, and a stop is looked for.
const WATCH: Duration = Duration::from_millis(100);
/// While it works, a child may hold this many times what it may keep afterwards.
const PEAK_FACTOR: u64 = 4;
const MIN_PEAK: ByteSize = ByteSize::gib(1);
const MAX_VERDICT: usize = 4096;

/// A LibreOffice process. Dropping this kills and reaps the process, and then removes its folder.
pub struct Child {
    process: std::process::Child,
    stream: UnixStream,
    scratch: Scratch,
}

/// Why a task has no verdict.
#[derive(Debug)]
pub enum Lost {
    Died,
    Late,
    TooLarge(String),
    Io(io::Error),
}

impl From<io::Error> for Lost {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl Child {
    pub fn start(setup: &Setup, program: &Path) -> io::Result<Self> {
        let scratch = Scratch::new(&setup.staging, &setup.fonts)?;
        let profile = DocUrl::from_path(scratch.path().join("profile"));
        let profile = profile.map_err(|error| io::Error::other(error.to_string()))?;
        let (stream, theirs) = UnixStream::pair()?;
        let process = Command::new(&setup.executable)
            .arg0("docworker")
            .arg("libreoffice")
            .args([program, scratch.path()])
            .args(&setup.fonts)
            .env_clear()
            .envs([("HOME", scratch.path()), ("TMPDIR", scratch.path())])
            // LibreOffice expands `$name` in this value.
            .env("UserInstallation", profile.to_string().replace('$', "%24"))
            .env("LC_ALL", "C.UTF-8")
            .current_dir(scratch.path())
            .stdin(OwnedFd::from(theirs))
            // Its messages may quote a document.
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self {
            process,
            stream,
            scratch,
        })
    }

    pub fn if_alive(mut self) -> Option<Self> {
        matches!(self.process.try_wait(), Ok(None)).then_some(self)
    }

    /// Whether a document has left something behind that a later document could get at.
    pub fn has_remnants(&self) -> bool {
        self.scratch.has_remnants()
    }

    pub fn exceeds(&self, limit: ByteSize) -> bool {
        memory::exceeds(self.process.id(), limit.as_u64())
    }

    pub fn run(
        &mut self,
        task: &Task,
        file: &[u8],
        deadline: Deadline,
        setup: &Setup,
    ) -> Result<Result<Vec<u8>, Failure>, Lost> {
        let scratch = self.scratch.path();
        fs::create_dir(Task::folder(scratch))?;
        fs::write(task.input(scratch), file)?;
        let mut line = serde_json::to_vec(task).expect("a task is plain data");
        line.push(b'\n');
        self.stream.set_write_timeout(Some(WATCH))?;
        // A child that could not start has closed its end, and its verdict says why.
        let _ = (&self.stream).write_all(&line);

        let peak = (setup.settings.libreoffice_memory * PEAK_FACTOR).max(MIN_PEAK);
        let outcome = match self.verdict(deadline, peak)? {
            Ok(()) => Ok(read_bounded(&Task::output(scratch), setup.max_bytes)?),
            Err(failure) => Err(failure),
        };
        fs::remove_dir_all(Task::folder(scratch))?;
        Ok(outcome)
    }

    fn verdict(&self, deadline: Deadline, peak: ByteSize) -> Result<Verdict, Lost> {
        let (mut line, mut length) = ([0; MAX_VERDICT], 0);
        while !line[..length].ends_with(b"\n") {
            docx::stop::poll();
            let wait = deadline.remaining().min(WATCH);
            if wait.is_zero() {
                return Err(Lost::Late);
            }
            self.stream.set_read_timeout(Some(wait))?;
            match (&self.stream)
                .read(&mut line[length..])
                .map_err(|it| it.kind())
            {
                Ok(count @ 1..) => length += count,
                Err(io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                    if self.exceeds(peak) {
                        return Err(Lost::TooLarge(format!(
                            "LibreOffice needs more than {peak} of memory for this file; \
                             see render.libreoffice-memory"
                        )));
                    }
                }
                Ok(0) | Err(_) => return Err(Lost::Died),
            }
        }
        serde_json::from_slice(&line[..length]).map_err(|_| Lost::Died)
    }
}

fn read_bounded(path: &Path, max_bytes: u64) -> Result<Vec<u8>, Lost> {
    let mut bytes = Vec::new();
    (File::open(path)?.take(max_bytes + 1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        let limit = ByteSize(max_bytes);
        return Err(Lost::TooLarge(format!(
            "the result has more than the {limit} that pool.max-output allows"
        )));
    }
    Ok(bytes)
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
