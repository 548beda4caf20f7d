//! A service with every front end running, and the thinnest client for each. A client takes a step
//! as words, and returns the milliseconds until it had the whole answer. A failure ends the run.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::fd::AsFd;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use docworker::internal::frame;
use docworker::protocol::Reply;

use crate::rig;
use crate::service::{EXECUTABLE, Service, Wire, wait_for, wait_until};

/// The name of the HTTP service's token.
pub const TENANT: &str = "bench";

const PROCESSORS: &str = "
[[processor]]
name = 'convert'
folder = '$DIR/convert'
output = '$DIR/results'
format = 'docx'
[[processor]]
name = 'merge'
folder = '$DIR/merge'
output = '$DIR/results'
format = 'docx'
template = '$DIR/a.docx'";

pub struct Clients {
    pub wire: Wire,
    /// The file of the socket's last reply.
    pub received: Option<Vec<u8>>,
    web: BufReader<TcpStream>,
    token: String,
    mcp: Process,
    /// On the socket, and over HTTP.
    python: [Process; 2],
    _servers: [Process; 2],
    pub service: Service,
}

/// A child that answers a line with a line. It is killed when this is dropped.
struct Process(Child, BufReader<ChildStdout>);

impl Process {
    fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::with_capacity(1 << 16, child.stdout.take().unwrap());
        Self(child, output)
    }

    fn ask(&mut self, line: &str) -> (f64, String) {
        let (line, mut answer) = (format!("{line}\n"), String::new());
        let (milliseconds, _) = timed(|| {
            self.0
                .stdin
                .as_ref()
                .unwrap()
                .write_all(line.as_bytes())
                .unwrap();
            self.1.read_line(&mut answer).unwrap()
        });
        (milliseconds, answer)
    }

    /// Python times the call itself.
    fn call(&mut self, step: &str) -> f64 {
        let (_, seconds) = self.ask(&format!("client.{step}"));
        seconds.trim().parse::<f64>().expect(step) * 1e3
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn timed<T>(step: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let outcome = step();
    (start.elapsed().as_secs_f64() * 1e3, outcome)
}

fn docworker(service: &Service, arguments: &str) -> Command {
    let mut command = Command::new(EXECUTABLE);
    command
        .args(arguments.split(' '))
        .current_dir(service.path(""));
    command.env("DOCWORKER_SOCKET", service.socket());
    command
}

impl Clients {
    pub fn start() -> Self {
        let service = rig::start(PROCESSORS);
        for folder in ["convert", "merge", "results"] {
            fs::create_dir(service.path(folder)).unwrap();
        }
        let token = docworker(&service, &format!("token {TENANT} --tokens tokens")).output();
        let token = String::from_utf8(token.unwrap().stdout)
            .unwrap()
            .trim()
            .to_owned();
        let servers = ["http --listen 127.0.0.1:0 --tokens tokens", "process"].map(|line| {
            let log = File::options()
                .append(true)
                .open(service.path("log"))
                .unwrap();
            Process::start(
                docworker(&service, line)
                    .args(["--config", "config.toml"])
                    .stderr(log),
            )
        });
        let address = wait_for("the HTTP service", || {
            Some(
                service
                    .log()
                    .split_once("http://")?
                    .1
                    .split_once('\n')?
                    .0
                    .to_owned(),
            )
        });
        let web = TcpStream::connect(&address).unwrap();
        web.set_nodelay(true).unwrap();

        let mut mcp = Process::start(&mut docworker(&service, "mcp ."));
        let hello = r#"{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}"#;
        mcp.ask(&format!(
            r#"{{"jsonrpc":"2.0","id":0,"method":"initialize","params":{hello}}}"#
        ));

        let python = ["router.sock".to_owned(), format!("http://{address}")].map(|address| {
            let top = env!("CARGO_MANIFEST_DIR");
            let mut python = Command::new("python3");
            python.args(["-B", &format!("{top}/tests/bench/interfaces.py"), &address]);
            python.env("PYTHONPATH", format!("{top}/packaging/python/src"));
            Process::start(
                python
                    .env("DOCWORKER_TOKEN", &token)
                    .current_dir(service.path("")),
            )
        });
        Self {
            wire: service.connect(),
            received: None,
            web: BufReader::new(web),
            token,
            mcp,
            python,
            _servers: servers,
            service,
        }
    }

    /// A request without `version` and `id`, then any file to attach.
    pub fn socket(&mut self, step: &str) -> f64 {
        let (request, attached) = step.split_once(' ').unwrap_or((step, ""));
        let mut request = format!(r#"----{{"version":1,"id":"1",{}"#, &request[1..]).into_bytes();
        frame::set_length(&mut request, 0);
        let file = (!attached.is_empty()).then(|| File::open(self.service.path(attached)).unwrap());
        let milliseconds;
        (milliseconds, self.received) = timed(|| {
            frame::write(&self.wire.0, &request, file.as_ref().map(File::as_fd)).unwrap();
            let (reply, file) = frame::read::<Reply>(&self.wire.0).unwrap();
            assert_eq!(reply.error, None);
            file.map(|file| {
                let mut content = Vec::new();
                File::from(file).read_to_end(&mut content).unwrap();
                content
            })
        });
        milliseconds
    }

    /// The arguments.
    pub fn cli(&mut self, step: &str) -> f64 {
        let mut command = docworker(&self.service, step);
        let (milliseconds, output) = timed(|| command.output().unwrap());
        assert!(
            output.status.success(),
            "{step}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        milliseconds
    }

    /// The method and the path, then JSON or the fields of a form, as curl takes them.
    pub fn http(&mut self, step: &str) -> f64 {
        let words = Vec::from_iter(step.split(' '));
        let (media_type, body) = match words[2..] {
            [] => ("application/json", Vec::new()),
            [json] if json.starts_with('{') => ("application/json", json.into()),
            ref fields => (
                "multipart/form-data; boundary=7d82a1c0e5b9f346",
                self.form(fields),
            ),
        };
        let head = format!(
            "{} {} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n\
             Content-Type: {media_type}\r\nContent-Length: {}\r\n\r\n",
            words[0],
            words[1],
            self.token,
            body.len()
        );
        let request = [head.as_bytes(), &body].concat();
        let (milliseconds, (head, body)) = timed(|| {
            self.web.get_mut().write_all(&request).unwrap();
            let mut head = String::new();
            while self.web.read_line(&mut head).unwrap() > 2 {}
            let length = head
                .lines()
                .find_map(|line| line.strip_prefix("content-length: "));
            let mut body = vec![0; length.unwrap().parse().unwrap()];
            self.web.read_exact(&mut body).unwrap();
            (head, body)
        });
        assert!(
            head.starts_with("HTTP/1.1 20"),
            "{}",
            String::from_utf8_lossy(&body)
        );
        milliseconds
    }

    fn form(&self, fields: &[&str]) -> Vec<u8> {
        let mut form = Vec::new();
        for (name, value) in fields.iter().filter_map(|field| field.split_once('=')) {
            let (file_name, content) = match value.strip_prefix('@') {
                Some(file) => (
                    format!("; filename=\"{file}\""),
                    fs::read(self.service.path(file)).unwrap(),
                ),
                None => (String::new(), value.into()),
            };
            let head = format!(
                "--7d82a1c0e5b9f346\r\nContent-Disposition: form-data; name=\"{name}\"{file_name}\r\n\r\n"
            );
            form.append(&mut [head.as_bytes(), &content, b"\r\n"].concat());
        }
        [&form[..], b"--7d82a1c0e5b9f346--\r\n"].concat()
    }

    /// A tool, then its arguments.
    pub fn mcp(&mut self, step: &str) -> f64 {
        let (tool, arguments) = step.split_once(' ').unwrap();
        let call = format!(r#"{{"name":"{tool}","arguments":{arguments}}}"#);
        let request =
            format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{call}}}"#);
        let (milliseconds, answer) = self.mcp.ask(&request);
        assert!(answer.contains(r#""isError":false"#), "{answer}");
        milliseconds
    }

    /// A call of the client's.
    pub fn python(&mut self, step: &str) -> f64 {
        self.python[0].call(step)
    }

    pub fn python_over_http(&mut self, step: &str) -> f64 {
        self.python[1].call(step)
    }

    /// A watched folder, then a file. The time runs from moving it in until its result is there.
    pub fn folder(&mut self, step: &str) -> f64 {
        let (folder, name) = step.split_once(' ').unwrap();
        let path = |name: &str| self.service.path(name);
        let (result, done) = (
            path("results/a.docx"),
            path(&format!("{folder}/done/{name}")),
        );
        fs::copy(path(name), path("draft")).unwrap();
        File::open(path("draft")).unwrap().sync_all().unwrap();
        let start = Instant::now();
        let (milliseconds, ()) = timed(|| {
            fs::rename(path("draft"), path(&format!("{folder}/{name}"))).unwrap();
            while !result.exists() {
                assert!(
                    start.elapsed() < Duration::from_secs(60),
                    "{step} gave no result"
                );
                std::thread::sleep(Duration::from_micros(200));
            }
        });
        let claims = format!("{folder}/working");
        wait_until("the claim to end", || self.service.files_in(&claims) == 1);
        fs::remove_file(result).and(fs::remove_file(done)).unwrap();
        milliseconds
    }
}
