//! `docworker process` beside a real router, on real folders and a real NATS server.

mod folders;
mod merging;
mod queues;
mod supervision;

use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus, Output};

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::service::{EXECUTABLE, Service, signal, wait_for, wait_until};

/// A router and its processors, as one machine has them.
struct Host {
    processors: Option<Child>,
    service: Service,
}

/// A processor that turns what lands in `<name>/` into text in `<name>-out/`.
fn watching(name: &str, more: &str) -> String {
    format!(
        "[[processor]]\nname = '{name}'\nfolder = '$DIR/{name}'\noutput = '$DIR/{name}-out'\n\
         format = 'txt'\nsettle-time = '20ms'\n{more}\n"
    )
}

impl Host {
    /// With the folders of these processors made, and the processors not yet started.
    fn new(folders: &[&str], settings: &str) -> Self {
        let service = Service::start(settings);
        for name in folders {
            fs::create_dir(service.path(name)).unwrap();
            fs::create_dir(service.path(&format!("{name}-out"))).unwrap();
        }
        Self {
            processors: None,
            service,
        }
    }

    fn start(folders: &[&str], settings: &str) -> Self {
        let mut host = Self::new(folders, settings);
        host.launch();
        host
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(EXECUTABLE);
        (command.args(arguments).current_dir(self.service.path("")))
            .env("DOCWORKER_SOCKET", self.service.socket())
            .env("DOCWORKER_CONFIG", self.service.path("config.toml"))
            .env("DOCWORKER_FAULTS", self.service.path("faults"));
        command
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    fn print(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.run(arguments).stdout).unwrap()
    }

    fn launch(&mut self) {
        self.launch_as(self.command(&["process"]));
    }

    fn launch_as(&mut self, mut command: Command) {
        let log = File::options().append(true).open(self.service.path("log"));
        self.processors = Some(command.stderr(log.unwrap()).spawn().unwrap());
    }

    fn pid(&self) -> u32 {
        self.processors.as_ref().unwrap().id()
    }

    fn wait(&mut self) -> ExitStatus {
        let child = self.processors.as_mut().unwrap();
        let status = wait_for("the processors to end", || child.try_wait().unwrap());
        self.processors = None;
        status
    }

    fn end(&mut self, how: Signal) -> ExitStatus {
        signal(self.pid(), how);
        self.wait()
    }

    /// Returns the processor's status, once `field` in it has `value`.
    #[track_caller]
    fn wait_for(&self, name: &str, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        wait_for(&format!("{name} to have {field} {value}"), || {
            let status = self.service.status();
            let mut all = status["processors"].as_array()?.iter();
            all.find(|it| it["name"] == name && it[field] == value)
                .cloned()
        })
    }

    /// Returns once the processor has looked at its folder, and so watches it.
    fn wait_for_watch(&self, name: &str) {
        wait_until("a first look", || {
            let status = self.service.status();
            let mut all = status["processors"].as_array().unwrap().iter();
            all.any(|it| it["name"] == name && it["last_progress"].is_string())
        });
    }

    /// The file appears whole, however slowly the test runs.
    fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.service.path("draft"), content).unwrap();
        fs::rename(self.service.path("draft"), self.service.path(name)).unwrap();
    }

    fn text(&self, name: &str) -> String {
        let text = fs::read_to_string(self.service.path(name));
        text.expect(name).trim().to_owned()
    }

    /// Hidden ones too, in order. A folder that is not there has none.
    fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.service.path(folder))
            .into_iter()
            .flatten();
        let names = entries.map(|it| it.unwrap().file_name().display().to_string());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        if let Some(child) = &mut self.processors {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
