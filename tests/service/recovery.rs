//! An acknowledged edit is never lost or applied twice, whoever dies.

use std::thread;

use docworker::protocol::{Edit, Op};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::service::*;

#[test]
fn a_worker_killed_before_the_commit_point_changed_nothing_and_is_not_retried() {
    let service = Service::start("");
    let session = &service.create("start");
    let close = json!({"id": "x", "command": "close", "session": session});
    let create = json!({"id": "x", "command": "create"});
    for request in [append(session, "x"), close, create] {
        service.fault("commit@x", "kill once");
        let reply = service.call(request);
        assert!(!fails(&reply, "worker_died").contains("fault injected"));
        assert!(reply["mutation_id"].is_string());
        assert_eq!(service.lines(session), ["start"]);
    }
    assert_eq!(service.call(append(session, "x"))["revision"], 2);
    assert_eq!(service.lines(session), ["start", "x"]);
    assert_eq!(service.files_in("state/staging"), 0);
}

#[test]
fn a_worker_killed_just_after_the_commit_point_has_its_exact_reply_recovered() {
    let service = Service::start("");
    let recover = |request| {
        let request = with(request, json!({"id": "x"}));
        service.fault("reply@x", "kill once");
        let recovered = untimed(service.call(request.clone()));
        assert!(!service.path("faults/reply@x").exists());
        assert_eq!(untimed(service.call(request)), recovered);
        recovered
    };
    let payload = json!({"markdown": "a a"});
    let created = recover(json!({"command": "create", "mutation_id": "c", "payload": payload}));
    let session = created["session"].as_str().unwrap();
    let replace = edit(
        session,
        json!([{"op": "replace", "find": "a", "with": "aa", "all": true}]),
    );
    let edited = recover(with(replace, json!({"mutation_id": "e"})));
    assert_eq!(edited["result"]["ops"][0]["count"], 2);
    assert_eq!(service.lines(session), ["aa aa"]);
    recover(json!({"command": "close", "session": session, "mutation_id": "z"}));
    assert_eq!(service.log().matches("recovered a commit").count(), 3);
}

#[test]
fn an_acknowledged_edit_outlives_its_worker() {
    let service = Service::start("");
    let session = &service.create("start");
    let acknowledged = untimed(service.call(append(session, "x")));
    signal(service.worker_pids()[0], Signal::SIGKILL);
    assert_eq!(untimed(service.call(append(session, "x"))), acknowledged);
    assert_eq!(service.lines(session), ["start", "x"]);
}

#[test]
fn a_read_is_retried_once() {
    let service = Service::start("");
    let session = &service.create("start");
    service.fault("start@r", "kill once");
    ok(&service.call(read(session)));
    service.fault("start@r", "kill");
    fails(&service.call(read(session)), "worker_died");
    assert_eq!(service.log().matches(" died: ").count(), 3);
}

#[test]
fn after_the_router_is_killed_a_resend_finds_each_edit_once() {
    for point in ["commit@x", "reply@x"] {
        let mut service = Service::start("");
        let session = &service.create("start");
        let (mut wire, worker) = service.hold(point, append(session, "x"));
        service.end(Signal::SIGKILL);
        wire.wait_for_close();
        // The worker is left over, and at the first point it still has the session's lock.
        service.launch();
        let resend = with(append(session, "x"), json!({"id": "again"}));
        assert_eq!(ok(&service.call(resend))["revision"], 2);
        assert_eq!(service.lines(session), ["start", "x"]);
        wait_until("the leftover to exit", || !is_running(worker));
    }
}

#[test]
fn a_leftover_worker_cannot_commit_over_a_newer_revision() {
    let mut service = Service::start("");
    let session = &service.create("start");
    let (_wire, leftover) = service.hold("start@old", append(session, "old"));
    service.end(Signal::SIGKILL);
    service.launch();
    ok(&service.call(append(session, "new")));
    service.release("start@old");
    wait_until("the leftover to exit", || !is_running(leftover));
    ok(&service.call(append(session, "old")));
    assert_eq!(service.lines(session), ["start", "new", "old"]);
}

#[test]
fn a_session_that_a_leftover_worker_made_first_is_loaded_from_the_store() {
    let mut service = Service::start("");
    let create = json!({"command": "create", "mutation_id": "c"});
    let (_wire, leftover) = service.hold("commit@old", create.clone());
    service.end(Signal::SIGKILL);
    service.launch();
    let (mut wire, _) = service.hold("commit@new", create);
    service.release("commit@old");
    wait_until("the leftover to exit", || !is_running(leftover));
    let leftover_won = service.session_file("", "").exists();
    service.release("commit@new");
    ok(&wire.receive());
    let holds = |worker: &serde_json::Value| worker["hot_sessions"] != json!([]);
    assert_eq!(service.workers().iter().any(holds), !leftover_won);
}

#[test]
fn a_leftover_worker_leaves_no_file_behind() {
    let mut service = Service::start("");
    let session = &service.create("start");
    let export = json!({"command": "export", "session": session, "payload": {"format": "docx"}});
    let (_wire, leftover) = service.hold("start@old", export);
    service.end(Signal::SIGKILL);
    service.launch();
    service.release("start@old");
    wait_until("the leftover to exit", || !is_running(leftover));
    assert_eq!(service.files_in("state/staging"), 0);
}

#[test]
fn the_client_rides_out_restarts_of_the_router() {
    let mut service = Service::start("");
    let session = service.create("");
    let (mut client, id) = (service.client(), session.parse().unwrap());
    // The client numbers its requests from 1.
    let points = ["reply@3", "commit@6", "start@9"];
    for point in points {
        service.fault(point, "hold");
    }
    let expected: Vec<_> = (1..=12).map(|number| format!("n{number}")).collect();
    thread::scope(|scope| {
        scope.spawn(|| {
            for markdown in expected.clone() {
                let ops = vec![Op::Append { markdown }];
                client.request(Edit::from(ops)).session(id).send().unwrap();
            }
        });
        for point in points {
            service.held_at(point);
            service.end(Signal::SIGKILL);
            service.release(point);
            service.launch();
        }
    });
    assert_eq!(service.lines(&session), expected);
}
