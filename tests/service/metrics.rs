//! The router counts what happens to it.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::parts::have_command;
use crate::service::*;

fn scrape(service: &Service, options: &[&str]) -> String {
    let mut command = Command::new(EXECUTABLE);
    command.args(["metrics", "--socket"]).arg(service.socket());
    String::from_utf8(command.args(options).output().unwrap().stdout).unwrap()
}

#[test]
fn each_event_is_counted_once() {
    let service = Service::start("workers = 1\nqueue-capacity = 1\nmax-hot-sessions = 1");
    let session = &service.create("start");
    service.fault("reply@x", "kill once");
    ok(&service.call(append(session, "x")));
    service.fault("reply@y", "kill once");
    ok(&service.call(with(read(session), json!({"id": "y"}))));
    service.create("the first goes cold");
    let (mut held, _) = service.hold("commit@z", append(session, "z"));
    let late = with(read(session), json!({"deadline_ms": 1}));
    fails(&service.call(late), "timeout");
    let mut waiting = service.connect();
    waiting.send(read(session));
    service.wait_for_queue(1);
    fails(&waiting.call(read(session)), "queue_full");

    let text = scrape(&service, &[]);
    for line in [
        "health{state=\"healthy\"} 1",
        "queue_depth 1",
        "active_commands 1",
        "queue_wait_seconds_count 5",
        "commands_total{command=\"create\",code=\"ok\"} 2",
        "refusals_total{code=\"queue_full\"} 1",
        "timeouts_total{limit=\"deadline\"} 1",
        "retries_total 1",
        "recovered_commits_total 1",
        "worker_starts_total 3",
        "worker_restarts_total 2",
        "worker_failures_total{cause=\"died\"} 2",
        "affinity_lookups_total{result=\"hit\"} 1",
        "affinity_lookups_total{result=\"miss\"} 3",
        "affinity_evictions_total 1",
        "cache_lookups_total{result=\"miss\"} 1",
        "phase_seconds_count{phase=\"save\"} 2",
        "input_bytes_count 8",
        "output_bytes_count 4",
    ] {
        assert!(
            text.contains(&format!("\ndocworker_{line}\n")),
            "{line}\n{text}"
        );
    }
    service.release("commit@z");
    ok(&held.receive());
    ok(&waiting.receive());
    let open = scrape(&service, &["--openmetrics"]);
    assert!(open.contains("docworker_cache_lookups_total{result=\"hit\"} 1\n"));
    assert!(open.ends_with("# EOF\n"));

    let manual = include_str!("../../docs/operations.md");
    for line in text
        .lines()
        .filter_map(|it| it.strip_prefix("# TYPE docworker_"))
    {
        let name = line.split(' ').next().unwrap();
        assert!(
            manual.contains(&format!("`{name}`")),
            "{name} is not in the manual"
        );
    }
    if have_command("promtool", &["promtool", "--version"]) {
        let mut check = Command::new("promtool");
        check.args(["check", "metrics"]).stdin(Stdio::piped());
        let mut check = check.spawn().unwrap();
        let written = check.stdin.take().unwrap().write_all(text.as_bytes());
        assert!(check.wait().unwrap().success() && written.is_ok());
    }
}
