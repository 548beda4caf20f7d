//! Runners and their monitor.

use std::os::unix::net::UnixDatagram;

use nix::sys::signal::Signal;
use procfs::process::Process;
use serde_json::json;

use super::{Host, watching};
use crate::service::wait_until;

/// For a busy machine, a step of real work is still far within this.
const QUICK: &str = "time-budget = '2s'\nidle-sleep = '100ms'";

#[test]
fn a_blocked_processor_is_reset_while_its_neighbour_carries_on_and_does_no_harm_on_waking() {
    // Before its result is staged, past its last check of the lease, and after its commit.
    let steps = ["converted", "commit", "publish"];
    let settings = steps.map(|name| watching(name, QUICK)).concat() + &watching("free", "");
    let host = Host::start(&[&steps[..], &["free"]].concat(), &settings);
    for step in steps {
        host.service.fault(&format!("{step}@{step}"), "hold once");
        host.put(&format!("{step}/a.md"), "Text");
    }
    for (passed, step) in steps.iter().enumerate() {
        host.service.held_at(&format!("{step}@{step}"));
        host.put(&format!("free/{step}.md"), "Text");
        host.wait_for("free", "done", passed + 1);
    }
    for step in steps {
        let status = host.wait_for(step, "done", 1);
        assert_eq!([&status["resets"], &status["stuck"]], [1, 1]);
        let warning = format!("{step}/1 made no progress for 2s 100ms, and is reset");
        assert!(host.service.log().contains(&warning));

        host.service.release(&format!("{step}@{step}"));
        let status = host.wait_for(step, "stuck", 0);
        assert_eq!(
            (&status["done"], &status["state"]),
            (&json!(1), &json!("idle"))
        );
        assert_eq!(host.names(&format!("{step}-out")), ["a.txt"]);
        assert_eq!(host.names(&format!("{step}/done")), ["a.md"]);
        assert_eq!(host.names(&format!("{step}/working")), [".lock"]);
    }
    host.wait_for("free", "resets", 0);
}

#[test]
fn a_processor_that_panics_is_reset_and_its_file_is_not_lost() {
    let host = Host::start(&["in"], &watching("in", "idle-sleep = '50ms'"));
    host.service.fault("converted@in", "panic once");
    host.put("in/a.md", "Text");
    assert_eq!(host.wait_for("in", "done", 1)["resets"], 1);
    assert!(host.service.log().contains("in/1 panicked, and is reset"));
    let metrics = host.print(&["metrics"]);
    for figure in [
        r#"inputs_total{processor="in",result="done"} 1"#,
        r#"resets_total{processor="in"} 1"#,
        r#"state{processor="in",state="blocked"} 0"#,
    ] {
        assert!(
            metrics.contains(&format!("docworker_processor_{figure}\n")),
            "{metrics}"
        );
    }
    assert_eq!(host.names("in-out"), ["a.txt"]);
}

#[test]
fn time_in_the_routers_queue_does_not_count_but_a_workers_does() {
    let settings = format!("workers = 1\n{}", watching("in", QUICK));
    let host = Host::start(&["in", "clock"], &(settings + &watching("clock", QUICK)));
    let (_wire, _) = (host.service).hold("start@other", json!({"command": "create"}));
    host.put("in/a.md", "Text");
    host.service.wait_for_queue(1);
    // A neighbour with the same budget, which blocks later, tells when that has run out.
    host.service.fault("claimed@clock", "hold once");
    host.put("clock/a.md", "Text");
    host.wait_for("clock", "resets", 1);
    host.service.release("start@other");
    assert_eq!(host.wait_for("in", "done", 1)["resets"], 0);
    host.wait_for("clock", "done", 1);

    // The runner's second request.
    host.service.fault("start@2", "hold");
    host.put("in/b.md", "Text");
    assert_eq!(host.wait_for("in", "failed", 1)["resets"], 0);
    assert!(host.text("in/failed/b.md.txt").contains("time-budget (2s)"));
}

#[test]
fn a_pile_of_stuck_threads_triggers_the_watchdog() {
    let settings = watching("in", "time-budget = '50ms'\nidle-sleep = '10ms'");
    let mut host = Host::new(&["in"], &settings);
    let systemd = UnixDatagram::bind(host.service.path("notify")).unwrap();
    host.service.fault("claimed@in", "hold");
    host.put("in/a.md", "Text");
    let mut command = host.command(&["process"]);
    command.env("NOTIFY_SOCKET", host.service.path("notify"));
    host.launch_as(command);
    assert_eq!(host.wait().code(), Some(70));
    systemd.set_nonblocking(true).unwrap();
    for expected in ["READY=1\n", "WATCHDOG=trigger\n"] {
        let mut message = [0; 100];
        let length = systemd.recv(&mut message).unwrap();
        assert_eq!(str::from_utf8(&message[..length]), Ok(expected));
    }
}

#[test]
fn idle_processors_sleep_on_named_threads_and_keep_no_worker_alive() {
    let low = watching("low", "priority = 'low'\ninstances = 2\nidle-sleep = '1h'");
    let settings = format!(
        "worker-idle = '50ms'\n{low}{}",
        watching("high", "priority = 'high'")
    );
    let mut host = Host::start(&["low", "high"], &settings);
    host.wait_for_watch("low");
    host.wait_for_watch("high");
    host.put("low/a.md", "Text");
    host.wait_for("low", "done", 1);
    wait_until("no worker", || host.service.worker_pids().is_empty());

    let process = Process::new(host.pid().cast_signed()).unwrap();
    let own = process.stat().unwrap().nice;
    let threads = process
        .tasks()
        .unwrap()
        .map(|it| it.unwrap().stat().unwrap());
    let runners = threads.filter(|it| it.comm.contains('/'));
    let mut runners: Vec<_> = runners.map(|it| (it.comm, it.nice)).collect();
    runners.sort();
    let low = 19.min(own + 10);
    let expected = [("high/1", own), ("low/1", low), ("low/2", low)];
    assert_eq!(
        runners,
        expected.map(|(name, nice)| (name.to_owned(), nice))
    );

    assert!(host.end(Signal::SIGTERM).success());
    wait_until("their report to go", || {
        host.service.status()["processors"] == json!([])
    });
}
