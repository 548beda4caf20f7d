//! Starts the subjects, and times their steps.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use docworker::internal::memory;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::report::Run;
use crate::service::{Service, Wire, children, ok, with};

/// A name, and its settings.
pub const SUBJECTS: [(&str, &str); 2] = [("pool", ""), ("in process", "enabled = false")];
pub const WARM_UP: usize = 3;

pub fn target() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

/// Beside the build, since /tmp may not be a disk.
pub fn folder() -> TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

pub fn start(settings: &str) -> Service {
    // Otherwise the last scenario's files are written out during this one.
    nix::unistd::sync();
    Service::start_in(folder(), settings)
}

/// The proportional set size of a process and its descendants.
pub fn memory_of(pid: u32) -> u64 {
    memory::proportional(pid).unwrap_or(0) + children(pid).into_iter().map(memory_of).sum::<u64>()
}

impl Run {
    /// A step returns whether it succeeded.
    pub fn time(&mut self, step: impl FnOnce() -> bool) {
        let start = Instant::now();
        let succeeded = step();
        let seconds = start.elapsed().as_secs_f64();
        self.seconds += seconds;
        self.milliseconds.extend(succeeded.then_some(seconds * 1e3));
        self.failures += usize::from(!succeeded);
    }

    pub fn on(self, service: &Service) -> Self {
        let memory_bytes = Some(memory_of(service.pid()));
        Self {
            memory_bytes,
            ..self
        }
    }
}

/// Takes `count` steps on each of `clients` connections at once, after a few that are not timed.
/// A step gets its client's index and its own.
pub fn steps(
    service: &Service,
    clients: usize,
    count: usize,
    step: impl Fn(&mut Wire, usize, usize) -> bool + Sync,
) -> Run {
    let mut run = Run::default();
    for numbers in [0..WARM_UP, WARM_UP..WARM_UP + count] {
        let client = |client| {
            let (mut wire, mut run) = (service.connect(), Run::default());
            for number in numbers.clone() {
                run.time(|| step(&mut wire, client, number));
            }
            run
        };
        let start = Instant::now();
        let runs = std::thread::scope(|scope| {
            let threads = Vec::from_iter((0..clients).map(|it| scope.spawn(move || client(it))));
            Vec::from_iter(threads.into_iter().map(|it| it.join().unwrap()))
        });
        run = Run {
            seconds: start.elapsed().as_secs_f64(),
            failures: runs.iter().map(|it| it.failures).sum(),
            milliseconds: runs.into_iter().flat_map(|it| it.milliseconds).collect(),
            ..Run::default()
        };
    }
    run.on(service)
}

/// Runs a scenario of `tests/bench/peers.py`, if the peers are installed.
pub fn peer(scenario: &str, input: &Path, count: usize, clients: usize) -> Option<Run> {
    let python = Some(target().join("peers/bin/python")).filter(|it| it.exists())?;
    let folder = folder();
    nix::unistd::sync();
    let output = Command::new(python)
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bench/peers.py"))
        .arg(scenario)
        .arg(input)
        .args([count * clients, clients].map(|it| it.to_string()))
        .current_dir(&folder)
        .stderr(Stdio::inherit())
        .output();
    Some(serde_json::from_slice(&output.unwrap().stdout).expect("the peer failed"))
}

impl Wire {
    pub fn succeeds(&mut self, request: Value) -> bool {
        let reply = self.call(request);
        if let Some(message) = reply["error"]["message"].as_str() {
            eprintln!("failed: {message:.300}");
        }
        reply["ok"] == true
    }

    pub fn open(&mut self, path: &Path) -> String {
        self.send_with(json!({"command": "open"}), File::open(path).unwrap());
        ok(&self.receive())["session"].as_str().unwrap().to_owned()
    }

    pub fn close(&mut self, session: &str) {
        ok(&self.call(json!({"command": "close", "session": session})));
    }

    /// Whether an export of the session succeeds. Its file is read to the end.
    pub fn exports(&mut self, session: &str, format: &str) -> bool {
        self.exports_with(session, json!({"format": format}))
    }

    pub fn exports_with(&mut self, session: &str, payload: Value) -> bool {
        let payload = with(json!({"keep": false}), payload);
        self.send(json!({"command": "export", "session": session, "payload": payload}));
        self.download().is_some()
    }

    /// The result and the file, if the conversion succeeds.
    pub fn convert(&mut self, path: &Path, payload: Value) -> Option<(Value, Vec<u8>)> {
        let name = path.file_name().unwrap().to_str();
        let payload = with(json!({"name": name, "keep": false}), payload);
        let request = json!({"command": "convert", "payload": payload});
        self.send_with(request, File::open(path).unwrap());
        self.download()
    }

    pub fn download(&mut self) -> Option<(Value, Vec<u8>)> {
        let (mut reply, file) = self.receive_with();
        let mut bytes = Vec::new();
        std::io::Read::read_to_end(&mut file?, &mut bytes).unwrap();
        Some((reply["result"].take(), bytes))
    }
}
