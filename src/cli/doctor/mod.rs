//! `docworker doctor`: looks at everything that the service needs, and says how to mend it.

mod fonts;
mod libreoffice;
mod processors;

use std::fmt::Display;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytesize::ByteSize;
use nix::unistd::{Group, User};
use serde::Serialize;

use super::args::Global;
use super::failure::{Exit, Failure};
use super::{files, health, service};
use crate::client::{Client, Endpoint};
use crate::config::Config;
use crate::processors::LONGEST_REPORT_GAP;
use crate::protocol::{Convert, Format, Health, PoolStatus};
use crate::system::paths;

/// This command also lets the workers see folders that have been configured or made since they
/// started.
const RESTART: &str = "systemctl daemon-reload && systemctl restart docworker";
const PATIENCE: Duration = Duration::from_secs(20);
const REPORT_WAIT: Duration = LONGEST_REPORT_GAP.saturating_add(Duration::from_secs(1));

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Ok,
    /// The service works, but some documents or some users will suffer.
    Warning,
    Problem,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    verdict: Verdict,
    found: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    mend: String,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

pub fn run(global: &Global) -> Result<(), Failure> {
    let endpoint = global.endpoint()?;
    let mut findings = Findings::default();
    let config = findings.configuration(&endpoint);
    let status = findings.router(&endpoint, &config);
    if let Endpoint::System = endpoint {
        findings.units(&config, status.as_ref());
    }
    let state_dir: Option<PathBuf> = match &endpoint {
        Endpoint::System => Some(paths::STATE_DIR.into()),
        Endpoint::User(service) => Some(service.state_dir.clone()),
        Endpoint::Socket(_) => status.as_ref().map(|it| it.state_dir.clone().into()),
    };
    if let Some(state_dir) = state_dir {
        findings.store(&state_dir, &config);
    }
    findings.processors(&config, &endpoint, status.as_ref());
    if status.is_some() {
        findings.fonts(&endpoint);
        findings.libreoffice(&endpoint, &config);
        findings.conversion(endpoint);
    }

    if global.json {
        files::print_json(&findings.0)?;
    } else {
        findings.0.iter().try_for_each(files::print)?;
    }
    if findings.0.iter().any(|it| it.verdict == Verdict::Problem) {
        Err(Failure::Quiet(Exit::Unavailable))
    } else {
        Ok(())
    }
}

impl Findings {
    fn note(&mut self, check: &'static str, verdict: Verdict, found: impl Display, mend: &str) {
        self.0.push(Finding {
            check,
            verdict,
            found: found.to_string(),
            mend: mend.to_owned(),
        });
    }

    fn ok(&mut self, check: &'static str, found: impl Display) {
        self.note(check, Verdict::Ok, found, "");
    }

    fn warning(&mut self, check: &'static str, found: impl Display, mend: &str) {
        self.note(check, Verdict::Warning, found, mend);
    }

    fn problem(&mut self, check: &'static str, found: impl Display, mend: &str) {
        self.note(check, Verdict::Problem, found, mend);
    }

    fn configuration(&mut self, endpoint: &Endpoint) -> Config {
        let file = service::config_file(endpoint);
        let config = Config::load(file.as_deref());
        match (&config, file) {
            (Err(error), _) => self.problem("configuration", error, "correct the file"),
            (Ok(_), Some(file)) => self.ok("configuration", file.display()),
            (Ok(_), None) => self.ok("configuration", "no file to check"),
        }
        config.unwrap_or_default()
    }

    fn router(&mut self, endpoint: &Endpoint, config: &Config) -> Option<PoolStatus> {
        let ask = || health::ask(Client::new(endpoint.clone()), PATIENCE).map(|it| it.result);
        let (start, mut status) = (Instant::now(), ask());
        // Just after a restart of either, the processors have yet to report to the router.
        let is_early = |it: &PoolStatus| it.processors.len() < config.processors.len();
        while status.as_ref().is_ok_and(is_early) && start.elapsed() < REPORT_WAIT {
            std::thread::sleep(Duration::from_millis(100));
            status = ask();
        }
        match &status {
            Ok(status) if status.health == Health::Healthy => {
                self.ok(
                    "router",
                    format!("healthy, at {}", endpoint.socket().display()),
                );
            }
            Ok(status) => {
                let mend =
                    "as root, see `docworker status` and the log for why workers or the store fail";
                self.problem("router", status.health, mend);
            }
            Err(failure) => self.problem("router", failure, ""),
        }
        let keys = status.iter().flat_map(|status| &status.needs_restart);
        for key in keys {
            let found = format!("the router still has the old value of {key}");
            self.warning("settings", found, RESTART);
        }
        status.ok()
    }

    fn units(&mut self, config: &Config, status: Option<&PoolStatus>) {
        let workers = config.pool.workers.get();
        let reload = "systemctl daemon-reload && systemctl reload-or-restart docworker-router";
        let sockets = (1..=workers).map(|index| format!("docworker@{index}.socket"));
        let down: Vec<_> = (sockets.chain(["docworker-router.socket".to_owned()]))
            .filter(|unit| {
                let mut ask = Command::new("systemctl");
                let active = ask.args(["is-active", "--quiet", unit]).status();
                !active.is_ok_and(|status| status.success())
            })
            .collect();
        match status.map(|status| status.workers.len()) {
            _ if !down.is_empty() => {
                let found = format!("not listening: {}", down.join(", "));
                self.problem("sockets", found, reload);
            }
            Some(running) if running != workers => {
                let found = format!("the router has {running} workers, not {workers}");
                self.warning("sockets", found, reload);
            }
            _ => self.ok(
                "sockets",
                format!("the router's and {workers} workers' listen"),
            ),
        }

        let group = Group::from_name(paths::ACCOUNT).ok().flatten();
        let user = User::from_name(paths::ACCOUNT).ok().flatten();
        let (Some(group), Some(user)) = (group, user) else {
            let found = "the account `docworker` is missing";
            return self.problem("permissions", found, "systemd-sysusers");
        };
        let restart = "systemctl restart docworker.target";
        if let Ok(socket) = fs::metadata(paths::ROUTER_SOCKET)
            && (socket.gid() != group.gid.as_raw() || socket.mode() & 0o777 != 0o660)
        {
            let found = "the router's socket is not open to just the group `docworker`";
            self.warning("permissions", found, restart);
        }
        if fs::metadata(paths::STATE_DIR).is_ok_and(|store| store.uid() != user.uid.as_raw()) {
            let mend = format!("chown -R docworker: {}", paths::STATE_DIR);
            self.problem("permissions", "the store belongs to another user", &mend);
        }
    }

    fn store(&mut self, state_dir: &Path, config: &Config) {
        let shown = state_dir.display();
        match fs::metadata(state_dir) {
            Ok(store) if store.mode() & 0o077 != 0 => {
                let found = format!("other users can enter {shown}");
                self.warning("permissions", found, &format!("chmod 700 {shown}"));
            }
            Ok(_) => self.ok("permissions", format!("{shown} is private")),
            Err(_) => {}
        }
        // The store is made on first use.
        let statvfs = |path| nix::sys::statvfs::statvfs(path).ok();
        let Some(disk) = state_dir.ancestors().find_map(statvfs) else {
            return;
        };
        let free = ByteSize(disk.blocks_available() * disk.fragment_size());
        let found = format!("{free} free under {shown}");
        let mend = "close sessions that are done with, set store.retention, or add space";
        if free < config.pool.max_input + config.pool.max_output {
            self.problem("disk", found, mend);
        } else if disk.files() > 0 && disk.files_available() < 100 {
            self.problem("disk", format!("no inodes left under {shown}"), mend);
        } else if free < config.pool.max_in_flight + config.store.max_exports {
            self.warning("disk", found, mend);
        } else {
            self.ok("disk", found);
        }
    }

    fn conversion(&mut self, endpoint: Endpoint) {
        let convert = Convert {
            name: "doctor.md".into(),
            base64: Some(BASE64_STANDARD.encode("# A page")),
            format: Format::Pdf,
            keep: Some(false),
            ..Convert::default()
        };
        match Client::new(endpoint)
            .request(convert)
            .deadline(PATIENCE)
            .send()
        {
            Ok(_) => self.ok("conversion", "a worker made a PDF"),
            Err(error) => self.problem("conversion", error, "see the service's log"),
        }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verdict = match self.verdict {
            Verdict::Ok => "ok",
            Verdict::Warning => "warning",
            Verdict::Problem => "PROBLEM",
        };
        let indent = format!("\n{:24}", "");
        let found = self.found.replace('\n', &indent);
        write!(f, "{verdict:9}{:15}{found}", self.check)?;
        if !self.mend.is_empty() {
            write!(f, "{indent}to mend: {}", self.mend)?;
        }
        writeln!(f)
    }
}
