//! Workers that hang, fail or idle, and a router that ends.

use std::fs;
use std::os::unix::net::UnixStream;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::service::*;

/// A worker with a descendant that would outlive it.
const WITH_DESCENDANT: &str =
    "sleep 600 </dev/null & echo $! > descendant; exec \"$WORKER\" worker";

fn descendant(service: &Service) -> u32 {
    let pid = fs::read_to_string(service.path("descendant")).unwrap();
    pid.trim().parse().unwrap()
}

#[test]
fn a_hung_worker_is_killed_with_its_descendants_and_replaced() {
    let service = Service::with_script(WITH_DESCENDANT, "workers = 1\ncommand-timeout = \"2s\"");
    let session = &service.create("start");
    let descendant = descendant(&service);
    let (mut wire, worker) = service.hold("commit@hung", append(session, "hung"));
    signal(worker, Signal::SIGSTOP);
    assert!(fails(&wire.receive(), "timeout").contains("command-timeout"));
    assert!(!is_running(worker));
    wait_until("the descendant to end", || !is_running(descendant));
    ok(&service.call(append(session, "next")));
    assert_eq!(service.lines(session), ["start", "next"]);
    assert_eq!(service.workers()[0]["restarts"], 1);
}

#[test]
fn workers_start_on_demand_and_exit_when_idle() {
    let service = Service::start("worker-idle = \"100ms\"");
    assert!(service.workers().iter().all(|it| it["state"] == "stopped"));
    let session = &service.create("start");
    for text in ["a", "b"] {
        let (mut wire, worker) = service.hold(&format!("reply@{text}"), append(session, text));
        service.release(&format!("reply@{text}"));
        ok(&wire.receive());
        wait_until("the idle exit", || !is_running(worker));
    }
    assert!(service.workers().iter().all(|it| it["restarts"] == 0));
    assert_eq!(service.lines(session), ["start", "a", "b"]);
}

#[test]
fn a_worker_that_gets_sigterm_finishes_its_command_and_is_no_failure() {
    let service = Service::start("workers = 1");
    let session = &service.create("start");
    let (mut wire, worker) = service.hold("commit@running", append(session, "running"));
    wire.send(append(session, "queued"));
    signal(worker, Signal::SIGTERM);
    service.release("commit@running");
    for revision in [2, 3] {
        assert_eq!(wire.receive()["revision"], revision);
    }
    wait_until("the exit", || !service.worker_pids().contains(&worker));
    assert_eq!(service.workers()[0]["restarts"], 0);
}

#[test]
fn a_worker_that_never_says_hello_is_replaced() {
    let script = "mkdir once && exec sleep 600; exec \"$WORKER\" worker";
    let service = Service::with_script(script, "workers = 1\nstartup-timeout = \"1s\"");
    assert_eq!(service.lines(&service.create("served")), ["served"]);
    let failure = service.workers()[0]["last_failure"].to_string();
    assert!(failure.contains("startup-timeout"), "{failure}");
}

#[test]
fn a_failing_pool_rests_tells_only_the_administrator_why_and_heals() {
    let script =
        "[ -e mended ] && exec \"$WORKER\" worker; seq 50000 >&2; echo no licence >&2; exit 3";
    let service = Service::with_script(script, "restart-limit = 3\nrestart-backoff = \"100ms\"");
    let reply = service.call(json!({"command": "create"}));
    assert!(!fails(&reply, "unavailable").contains("licence"));
    let status = service.status();
    assert_eq!(status["health"], "unavailable");
    let failure = status["workers"][0]["last_failure"].as_str().unwrap();
    assert!(failure.contains("exit status: 3") && failure.ends_with("no licence"));
    assert!(failure.len() < 5000);
    assert!(service.log().contains("no licence"));

    fs::write(service.path("mended"), "").unwrap();
    wait_until("healing", || service.status()["health"] == "healthy");
    assert_eq!(service.lines(&service.create("served")), ["served"]);
}

#[test]
fn a_request_that_keeps_killing_workers_is_refused_but_never_a_docx_export() {
    let service = Service::start("restart-limit = 2");
    let session = &service.create("start");
    service.fault("start@killer", "kill");
    let killer = |request| with(request, json!({"id": "killer"}));
    for _ in 0..3 {
        fails(&service.call(killer(append(session, "x"))), "worker_died");
    }
    let again = with(append(session, "x"), json!({"mutation_id": "fresh"}));
    fails(&service.call(again), "quarantined");
    let export = json!({"command": "export", "session": session, "payload": {"format": "docx"}});
    for _ in 0..3 {
        fails(&service.call(killer(export.clone())), "worker_died");
    }
    ok(&service.call(export));
    ok(&service.call(append(session, "y")));
    assert_eq!(service.lines(session), ["start", "y"]);
    assert_eq!(service.status()["health"], "healthy");
}

#[test]
fn sigterm_drains_then_leaves_no_process() {
    let mut service = Service::with_script(WITH_DESCENDANT, "workers = 1");
    let session = &service.create("start");
    let (mut wire, worker) = service.hold("commit@running", append(session, "running"));
    wire.send(append(session, "queued"));
    service.wait_for_queue(1);
    signal(service.pid(), Signal::SIGTERM);
    wait_until("the drain", || {
        UnixStream::connect(service.socket()).is_err()
    });
    fails(&wire.call(append(session, "late")), "shutting_down");
    service.release("commit@running");
    for revision in [2, 3] {
        assert_eq!(wire.receive()["revision"], revision);
    }
    assert!(service.wait().success());
    assert!(!is_running(worker));
    wait_until("the descendant to end", || {
        !is_running(descendant(&service))
    });
    let state = fs::read_to_string(service.session_file(session, "state.json")).unwrap();
    assert!(state.contains("\"revision\":3"), "{state}");
}

#[test]
fn sigterm_ends_a_stuck_worker_after_the_grace_period() {
    let mut service = Service::start("shutdown-grace = \"500ms\"");
    let session = &service.create("start");
    let (mut wire, worker) = service.hold("commit@stuck", append(session, "stuck"));
    assert!(service.end(Signal::SIGTERM).success());
    fails(&wire.receive(), "shutting_down");
    assert!(!is_running(worker));
}

#[test]
fn sigkill_of_the_router_leaves_no_worker_busy_idle_or_stopped() {
    let mut service = Service::with_script(
        "sleep 600 </dev/null & echo $! >> descendants; exec \"$WORKER\" worker",
        "workers = 3",
    );
    let held =
        ["start@a", "start@b", "start@c"].map(|it| service.hold(it, json!({"command": "create"})));
    let [(_, busy), (mut wire, idle), (_, stopped)] = held;
    service.release("start@b");
    ok(&wire.receive());
    signal(stopped, Signal::SIGSTOP);
    wait_until("the stop", || {
        fs::read_to_string(format!("/proc/{stopped}/stat"))
            .unwrap()
            .contains(") T ")
    });
    service.end(Signal::SIGKILL);
    let descendants = fs::read_to_string(service.path("descendants")).unwrap();
    let descendants = descendants.lines().map(|pid| pid.parse().unwrap());
    for pid in [busy, idle, stopped].into_iter().chain(descendants) {
        wait_until("every process to end", || !is_running(pid));
    }
}

#[test]
fn a_second_router_leaves_the_first_ones_store_and_socket_alone() {
    let service = Service::start("");
    for (state, named) in [("state", "another router"), ("other", "in use")] {
        let output = std::process::Command::new(EXECUTABLE)
            .args(["serve", "--socket", "router.sock", "--state-dir", state])
            .current_dir(service.folder.path())
            .output()
            .unwrap();
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains(named));
    }
    assert_eq!(service.status()["pid"], service.pid());
}
