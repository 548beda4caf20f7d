//! A real router with real workers in a folder of its own, and a raw connection to it.

// Each test executable uses its own share of these.
#![allow(dead_code)]

use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use docworker::client::{Client, Endpoint};
use docworker::internal::frame;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

/// A build with `DOCWORKER_EXECUTABLE` set drives that executable, such as a package's.
pub const EXECUTABLE: &str = match option_env!("DOCWORKER_EXECUTABLE") {
    Some(path) => path,
    None => env!("CARGO_BIN_EXE_docworker"),
};
/// However busy the machine is, this worker is never killed for being slow to stop.
pub const ONE_PATIENT_WORKER: &str = "workers = 1\nstop-grace = '1h'\n";
/// How long a wait may last. Only a test that fails ever reaches it.
const GIVE_UP: Duration = Duration::from_secs(60);

#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < GIVE_UP, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

pub fn signal(pid: u32, signal: Signal) {
    kill(Pid::from_raw(pid.cast_signed()), signal).unwrap();
}

/// Whether a process is running. A zombie counts as ended, since who reaps an orphan is up to the host.
pub fn is_running(pid: u32) -> bool {
    let stat = procfs::process::Process::new(pid.cast_signed()).and_then(|it| it.stat());
    stat.is_ok_and(|stat| stat.state != 'Z')
}

/// The children of a process, zombies included.
pub fn children(parent: u32) -> Vec<u32> {
    let all = procfs::process::all_processes()
        .unwrap()
        .filter_map(|it| it.ok()?.stat().ok());
    let children = all.filter(|it| it.ppid == parent.cast_signed());
    children.map(|it| it.pid.cast_unsigned()).collect()
}

pub struct Service {
    pub folder: tempfile::TempDir,
    router: Option<Child>,
}

impl Service {
    /// `settings` are the lines of the configuration's `[pool]` table, and any table after it.
    pub fn start(settings: &str) -> Self {
        Self::start_in(tempfile::tempdir().unwrap(), settings)
    }

    /// Starts a service in `folder`. In `settings`, `$DIR` stands for that folder.
    pub fn start_in(folder: tempfile::TempDir, settings: &str) -> Self {
        let mut service = Self {
            folder,
            router: None,
        };
        let settings = settings.replace("$DIR", service.folder.path().to_str().unwrap());
        fs::write(service.path("config.toml"), format!("[pool]\n{settings}")).unwrap();
        fs::create_dir(service.path("faults")).unwrap();
        service.launch();
        service
    }

    /// Workers are started through a shell script, in which `$WORKER` is the real one.
    pub fn with_script(script: &str, settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("worker.sh");
        let text = format!("#!/bin/sh\nWORKER='{EXECUTABLE}'\ncd \"${{0%/*}}\"\n{script}\n");
        // Written by another process: a descriptor open for writing here could be inherited by
        // another test's fork, and the script would then be too busy to run.
        let mut install = Command::new("sh");
        install.args(["-c", "printf %s \"$1\" > \"$0\" && chmod +x \"$0\""]);
        assert!(install.arg(path).arg(text).status().unwrap().success());
        let settings = format!("worker-executable = \"$DIR/worker.sh\"\n{settings}");
        Self::start_in(folder, &settings)
    }

    pub fn launch(&mut self) {
        self.spawn();
        wait_for("the router", || UnixStream::connect(self.socket()).ok());
    }

    pub fn spawn(&mut self) {
        let log = File::options().append(true).create(true).clone();
        let router = Command::new(EXECUTABLE)
            .args(["serve", "--socket", "router.sock", "--state-dir", "state"])
            .args(["--config", "config.toml"])
            .current_dir(self.folder.path())
            .env("DOCWORKER_FAULTS", self.path("faults"))
            .stderr(log.open(self.path("log")).unwrap())
            .spawn();
        self.router = Some(router.unwrap());
    }

    pub fn pid(&self) -> u32 {
        self.router.as_ref().unwrap().id()
    }

    pub fn wait(&mut self) -> ExitStatus {
        let router = self.router.as_mut().unwrap();
        let status = wait_for("the router to end", || router.try_wait().unwrap());
        self.router = None;
        status
    }

    pub fn end(&mut self, how: Signal) -> ExitStatus {
        signal(self.pid(), how);
        self.wait()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn socket(&self) -> PathBuf {
        self.path("router.sock")
    }

    pub fn session_file(&self, session: &str, name: &str) -> PathBuf {
        let uid = nix::unistd::geteuid();
        self.path(&format!("state/sessions/{uid}/{session}/{name}"))
    }

    pub fn files_in(&self, folder: &str) -> usize {
        fs::read_dir(self.path(folder)).unwrap().count()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    pub fn client(&self) -> Client {
        Client::new(Endpoint::Socket(self.socket()))
    }

    pub fn connect(&self) -> Wire {
        let stream = UnixStream::connect(self.socket()).unwrap();
        stream.set_read_timeout(Some(GIVE_UP)).unwrap();
        Wire(stream)
    }

    /// Sends one request on a connection of its own.
    pub fn call(&self, request: Value) -> Value {
        self.connect().call(request)
    }

    pub fn create(&self, markdown: &str) -> String {
        let reply = self.call(json!({"command": "create", "payload": {"markdown": markdown}}));
        ok(&reply)["session"].as_str().unwrap().to_owned()
    }

    /// The lines of a session's text that are not blank.
    pub fn lines(&self, session: &str) -> Vec<String> {
        let reply = self.call(read(session));
        let text = ok(&reply)["result"]["content"].as_str().unwrap();
        let lines = text.lines().filter(|line| !line.is_empty());
        lines.map(String::from).collect()
    }

    pub fn status(&self) -> Value {
        ok(&self.call(json!({"command": "status"})))["result"].clone()
    }

    pub fn workers(&self) -> Vec<Value> {
        self.status()["workers"].as_array().unwrap().clone()
    }

    pub fn worker_pids(&self) -> Vec<u32> {
        let workers = self.workers().into_iter();
        workers
            .filter_map(|it| Some(it["pid"].as_u64()? as u32))
            .collect()
    }

    /// Whether the metrics have this line, after `docworker_`.
    pub fn has_metric(&self, line: &str) -> bool {
        let reply = self.call(json!({"command": "metrics"}));
        let text = ok(&reply)["result"]["text"].as_str().unwrap();
        text.contains(&format!("\ndocworker_{line}\n"))
    }

    pub fn wait_for_queue(&self, length: usize) {
        wait_until("the queue's length", || self.status()["queued"] == length);
    }

    /// Arms a fault point, named `<point>@<request id>`, with `hold`, `kill` or `kill once`.
    pub fn fault(&self, point: &str, order: &str) {
        fs::write(self.path(&format!("faults/{point}")), order).unwrap();
    }

    /// The pid of the worker that is held at `point`, once there is one.
    pub fn held_at(&self, point: &str) -> u32 {
        let held = self.path(&format!("faults/{point}.held"));
        wait_for(point, || fs::read_to_string(&held).ok()?.parse().ok())
    }

    pub fn release(&self, point: &str) {
        fs::remove_file(self.path(&format!("faults/{point}"))).unwrap();
    }

    /// Sends a request that is held at `point` until released, and returns its connection and the
    /// worker's pid.
    pub fn hold(&self, point: &str, request: Value) -> (Wire, u32) {
        self.fault(point, "hold");
        let mut wire = self.connect();
        wire.send(with(
            request,
            json!({"id": point.split_once('@').unwrap().1}),
        ));
        (wire, self.held_at(point))
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the router's log:\n{}", self.log());
        }
        // Lets go of any worker that is held.
        let _ = fs::remove_dir_all(self.path("faults"));
        if let Some(router) = &mut self.router {
            signal(router.id(), Signal::SIGTERM);
            let _ = router.wait();
        }
    }
}

pub struct Wire(pub UnixStream);

impl Wire {
    pub fn send(&mut self, request: Value) {
        self.0.write_all(&framed(request)).unwrap();
    }

    pub fn send_with(&mut self, request: Value, fd: impl AsFd) {
        frame::write(&self.0, &framed(request), Some(fd.as_fd())).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        self.receive_with().0
    }

    pub fn receive_with(&mut self) -> (Value, Option<File>) {
        let (reply, fd) = frame::read(&self.0).unwrap();
        (reply, fd.map(File::from))
    }

    pub fn call(&mut self, request: Value) -> Value {
        self.send(request);
        self.receive()
    }

    /// Reads whatever is left, until the router closes the connection.
    pub fn wait_for_close(&mut self) {
        let rest = std::io::copy(&mut self.0, &mut std::io::sink());
        assert!(!rest.is_err_and(|error| error.kind() != std::io::ErrorKind::ConnectionReset));
    }
}

pub fn framed(request: Value) -> Vec<u8> {
    frame::encode(&with(json!({"version": 1, "id": "r"}), request))
}

pub fn with(mut request: Value, more: Value) -> Value {
    let fields = request.as_object_mut().unwrap();
    fields.extend(more.as_object().unwrap().clone());
    request
}

pub fn edit(session: &str, ops: Value) -> Value {
    json!({"command": "edit", "session": session, "payload": {"ops": ops}})
}

/// A request that appends `text`, which is also its mutation id.
pub fn append(session: &str, text: &str) -> Value {
    let request = edit(session, json!([{"op": "append", "markdown": text}]));
    with(request, json!({"id": text, "mutation_id": text}))
}

pub fn read(session: &str) -> Value {
    json!({"command": "read", "session": session, "payload": {"format": "text"}})
}

#[track_caller]
pub fn ok(reply: &Value) -> &Value {
    assert_eq!(reply["ok"], true, "{reply}");
    reply
}

/// Checks that a reply is an error with this code, and returns its message.
#[track_caller]
pub fn fails<'a>(reply: &'a Value, code: &str) -> &'a str {
    assert_eq!(reply["error"]["code"], code, "{reply:.2000}");
    reply["error"]["message"].as_str().unwrap()
}

/// A good reply without its timing, which belongs to the attempt.
#[track_caller]
pub fn untimed(reply: Value) -> Value {
    ok(&reply);
    with(reply, json!({"timing": null}))
}
