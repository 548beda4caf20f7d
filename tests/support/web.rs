//! The real HTTP service in front of a real router, and curl to call it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::service::{EXECUTABLE, Service, wait_for};

/// An HTTP service with its router. It has the tokens `admin`, `ann` and `bob`.
pub struct Web {
    pub process: Child,
    pub port: u16,
    pub service: Service,
}

pub struct Page {
    pub status: u16,
    headers: Value,
    pub body: Vec<u8>,
}

impl Web {
    pub fn start(settings: &str) -> Self {
        let service = Service::start(settings);
        for name in ["admin", "ann", "bob"] {
            let made = command(&service, &["token", name]).output().unwrap();
            assert!(made.status.success());
        }
        let (process, port) = launch(&service);
        Self {
            process,
            port,
            service,
        }
    }

    pub fn restart(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
        (self.process, self.port) = launch(&self.service);
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        command(&self.service, arguments)
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// A program that runs in the service's folder, and whose environment leads to it as `ann`.
    pub fn client(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        (command.current_dir(self.service.path("")))
            .env("DOCWORKER_SOCKET", self.service.socket())
            .env("DOCWORKER_URL", self.url())
            .env("DOCWORKER_TOKEN", self.token("ann"))
            .env("no_proxy", "*");
        command
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.service.path("http.log")).unwrap()
    }

    pub fn token(&self, name: &str) -> String {
        let text = fs::read_to_string(self.service.path(&format!("tokens/{name}")));
        text.unwrap().trim().to_owned()
    }

    /// Runs curl in `tests/cases`. `holder` is a token's name, or empty.
    pub fn curl(&self, holder: &str, path: &str, options: &[&str]) -> Page {
        let mut curl = Command::new("curl");
        curl.args(["--disable", "--silent", "--noproxy", "*", "--write-out"])
            .arg("%{stderr}[%{response_code},%{header_json}]")
            .arg(format!("http://127.0.0.1:{}{path}", self.port))
            .args(options)
            .current_dir(crate::parts::case_path(""));
        if !holder.is_empty() {
            curl.args(["--oauth2-bearer", &self.token(holder)]);
        }
        let output = curl.output().expect("the tests of HTTP need curl");
        let (status, headers) = serde_json::from_slice(&output.stderr).unwrap();
        let body = output.stdout;
        Page {
            status,
            headers,
            body,
        }
    }

    pub fn rpc(&self, holder: &str, method: &str, params: Value) -> Page {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let body = tempfile::NamedTempFile::new().unwrap();
        fs::write(&body, request.to_string()).unwrap();
        let body = format!("@{}", body.path().display());
        let accept = "Accept: application/json, text/event-stream";
        self.curl(holder, "/mcp", &["-H", accept, "--json", &body])
    }

    pub fn tool(&self, holder: &str, name: &str, arguments: Value) -> Value {
        let call = json!({"name": name, "arguments": arguments});
        tool_result(&self.rpc(holder, "tools/call", call).json())
    }
}

/// What a model reads of a tool's result: the result itself, or `error`.
#[track_caller]
pub fn tool_result(reply: &Value) -> Value {
    let text = reply["result"]["content"][0]["text"].as_str();
    let value: Value = serde_json::from_str(text.unwrap_or_else(|| panic!("{reply}"))).unwrap();
    assert_eq!(reply["result"]["isError"], value["error"].is_object());
    value
}

fn command(service: &Service, arguments: &[&str]) -> Command {
    let mut command = Command::new(EXECUTABLE);
    command.current_dir(service.path("")).args(arguments);
    command.args(["--socket", "router.sock", "--tokens", "tokens"]);
    command
}

fn launch(service: &Service) -> (Child, u16) {
    let log = service.path("http.log");
    let arguments = ["http", "--listen", "127.0.0.1:0", "--config", "config.toml"];
    let mut command = command(service, &arguments);
    command.env("DOCWORKER_LOG", "trace");
    let process = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
    (process, port_in(&log))
}

/// Waits for the HTTP service to say where it listens.
pub fn port_in(log: &Path) -> u16 {
    wait_for("the HTTP service", || {
        let log = fs::read_to_string(log).ok()?;
        let rest = log.split_once("http://127.0.0.1:")?.1;
        rest.split_once('\n')?.0.parse().ok()
    })
}

/// Returns what the command prints.
#[track_caller]
pub fn succeed(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{out}{errors}");
    output.stdout
}

impl Drop for Web {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Page {
    pub fn header(&self, name: &str) -> &str {
        self.headers[name][0].as_str().unwrap_or_default()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("{}", self.text()))
    }

    /// Returns the error's message.
    #[track_caller]
    pub fn fails(&self, status: u16, code: &str) -> String {
        assert_eq!(self.status, status, "{:.500}", self.text());
        crate::service::fails(&self.json(), code).to_owned()
    }
}
