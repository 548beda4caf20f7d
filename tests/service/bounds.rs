//! Bounds on disk, memory and descriptors: nobody's work takes what another's needs.

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use nix::sys::signal::Signal;
use procfs::process::Process;
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::{Value, json};

use crate::formats::{convert, file_of};
use crate::parts::case_path;
use crate::service::*;

/// Text that deflate shrinks by no more than a quarter.
pub fn noise(bytes: usize, seed: usize) -> String {
    let mut random = Rng::with_seed(seed as u64);
    String::from_iter((0..bytes).map(|_| random.alphanumeric()))
}

pub fn add(session: &str, text: &str) -> Value {
    edit(session, json!([{"op": "append", "markdown": text}]))
}

fn revert(session: &str, revision: usize) -> Value {
    json!({"command": "revert", "session": session, "payload": {"revision": revision}})
}

fn listed(service: &Service, payload: Value) -> Vec<Value> {
    let reply = service.call(json!({"command": "list", "payload": payload}));
    ok(&reply)["result"]["sessions"].as_array().unwrap().clone()
}

fn set_age(service: &Service, session: &str, age: Duration) {
    let log = File::open(service.session_file(session, "commits")).unwrap();
    log.set_modified(SystemTime::now() - age).unwrap();
}

/// In bytes: the most that it has held, and what it holds apart from files.
fn memory(pid: u32) -> (u64, u64) {
    let status = Process::new(pid.cast_signed()).unwrap().status().unwrap();
    (status.vmhwm.unwrap() << 10, status.rssanon.unwrap() << 10)
}

#[test]
fn a_quota_stops_only_its_owner_and_never_a_resend_an_undo_an_export_or_a_close() {
    let mut service = Service::start("[store]\nquota = '200KiB'\nuser-quota = '240KiB'");
    let session = &service.create("Start");
    let step = |number: usize| {
        let id = json!({"mutation_id": number.to_string()});
        with(add(session, &noise(50_000, number)), id)
    };
    // Sent at once, so each must be measured against those before it.
    let mut wire = service.connect();
    (0..5).for_each(|number| wire.send(step(number)));
    let replies = [(); 5].map(|()| wire.receive());
    assert_eq!(ok(&replies[2])["revision"], 4);
    assert!(fails(&replies[3], "quota_exceeded").contains("store.quota"));

    service.end(Signal::SIGKILL);
    service.launch();
    fails(&service.call(step(3)), "quota_exceeded");
    assert_eq!(ok(&service.call(step(2)))["revision"], 4);
    let export = json!({"command": "export", "session": session, "payload": {"format": "docx"}});
    ok(&service.call(export));
    ok(&service.call(convert(b"Plain", json!({"format": "docx"}))));
    let create = |tenant: &str, bytes| {
        let payload = json!({"markdown": noise(bytes, 9)});
        service.call(json!({"command": "create", "tenant": tenant, "payload": payload}))
    };
    ok(&create("ann", 10));
    assert!(fails(&create("bob", 100_000), "quota_exceeded").contains("store.user-quota"));
    ok(&service.call(revert(session, 3)));
    fails(&service.call(revert(session, 4)), "quota_exceeded");

    ok(&service.call(json!({"command": "close", "session": session})));
    ok(&create("bob", 100_000));
    service.create(&noise(100_000, 0));
}

#[cfg(debug_assertions)]
#[test]
fn a_quota_holds_from_the_start_and_no_request_waits_for_the_count() {
    let mut service = Service::start("[store]\nquota = '200KiB'");
    let large = || json!({"command": "create", "payload": {"markdown": noise(150_000, 0)}});
    let first = service.call(large());
    service.end(Signal::SIGTERM);
    let removed = service.session_file(ok(&first)["session"].as_str().unwrap(), "");
    fs::remove_dir_all(removed).unwrap();

    service.fault("count@any", "hold");
    service.launch();
    fails(&service.call(large()), "quota_exceeded");
    service.held_at("count@any");
    ok(&service.call(add(&service.create("Small"), "More")));
    service.release("count@any");
    wait_until("the count", || service.call(large())["ok"] == true);
    fails(&service.call(large()), "quota_exceeded");
}

#[test]
fn an_edit_is_refused_if_its_document_could_not_be_exported_and_opened_again() {
    let service = Service::start("max-input = '100KiB'");
    let session = &service.create("Start");
    // This is far past the limit until it is compressed.
    for _ in 0..3 {
        ok(&service.call(add(session, &"x".repeat(100_000))));
    }
    let mut replies = (0..9).map(|number| service.call(add(session, &noise(30_000, number))));
    let taken = replies.position(|reply| reply["ok"] != true).unwrap();
    assert_eq!(taken, 4);
    let refused = service.call(add(session, &noise(30_000, 9)));
    assert!(fails(&refused, "too_large").contains("pool.max-input"));
    assert_eq!(service.lines(session).len(), 4 + taken);
    let docx = json!({"format": "docx", "inline": true});
    let file =
        file_of(&service.call(json!({"command": "export", "session": session, "payload": docx})));
    let open = json!({"command": "open", "payload": {"base64": BASE64_STANDARD.encode(file)}});
    ok(&service.call(open));
}

#[test]
fn list_gives_sizes_and_the_recent_first_and_close_takes_many_or_the_old() {
    let service = Service::start("");
    let sessions = [0, 100_000, 0, 0].map(|bytes| service.create(&noise(bytes, 0)));
    let tenants = service.call(json!({"command": "create", "tenant": "ann"}));
    let uid = nix::unistd::geteuid();
    let tenants = format!("../{uid}.ann/{}", ok(&tenants)["session"].as_str().unwrap());
    for (days, session) in (0..).zip(sessions.iter().chain([&tenants])) {
        set_age(&service, session, Duration::from_hours(24 * days));
    }
    let recent = listed(&service, json!({"recent": true}));
    let ids = Vec::from_iter(recent.iter().map(|it| it["session"].as_str().unwrap()));
    assert_eq!(ids[..4], sessions);
    let [small, large] = [0, 1].map(|at| recent[at]["bytes"].as_u64().unwrap());
    assert!(small > 0 && (70_000..90_000).contains(&(large - small)));
    let rest = listed(&service, json!({"recent": true, "after": sessions[1]}));
    assert_eq!(rest, recent[2..]);

    let run = |arguments: &[&str]| {
        let mut command = Command::new(EXECUTABLE);
        command
            .args(arguments)
            .arg("--socket")
            .arg(service.socket());
        let output = command.output().unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stdout).unwrap(),
        )
    };
    let table = run(&["list", "--recent"]).1;
    assert!(table.contains("SIZE") && table.lines().nth(1).unwrap().starts_with(&sessions[0]));
    let closed = format!("{}\n{}\n", sessions[3], sessions[2]);
    assert_eq!(run(&["close", "--older-than", "36h"]), (Some(0), closed));
    let rest = ["close", &sessions[0], &sessions[2], &sessions[1]];
    assert_eq!(run(&rest).0, Some(66));
    assert!(
        listed(&service, json!({}))
            .iter()
            .all(|it| it["tenant"] == "ann")
    );
    assert!(service.session_file(&tenants, "document.docx").exists());
}

#[test]
fn an_idle_sessions_log_shrinks_to_what_revert_needs() {
    let service = Service::start("affinity-idle = '100ms'\n[store]\nshrink-after = '100ms'");
    let session = &service.create("Start");
    let mut wire = service.connect();
    wire.send(add(session, &"x".repeat(200_000)));
    (0..100).for_each(|_| wire.send(add(session, "y")));
    (0..101).for_each(|_| _ = ok(&wire.receive()));
    let before = listed(&service, json!({}))[0].clone();
    let log = service.session_file(session, "commits");
    wait_until("a short log", || {
        fs::metadata(&log).unwrap().len() < 100_000
    });
    assert_eq!(
        listed(&service, json!({}))[0]["modified"],
        before["modified"]
    );
    ok(&service.call(revert(session, 2)));
    assert_eq!(service.lines(session).len(), 2);
}

#[test]
fn a_file_that_the_router_has_no_descriptor_for_is_not_taken_for_none() {
    let service = Service::start("");
    let mut wire = service.connect();
    ok(&wire.call(json!({"command": "create"})));
    let reference = File::open(case_path("minimal.docx")).unwrap();
    let (pid, resource) = (Pid::from_raw(service.pid().cast_signed()), Resource::Nofile);
    let none = Rlimit {
        current: Some(3),
        ..rustix::process::getrlimit(resource)
    };
    let usual = prlimit(pid, resource, none).unwrap();
    wire.send_with(json!({"command": "create"}), &reference);
    assert!(fails(&wire.receive(), "queue_full").contains("descriptor"));
    prlimit(pid, resource, usual).unwrap();
    wire.send_with(json!({"command": "create"}), &reference);
    ok(&wire.receive());
}

fn merge(data: Value) -> Value {
    let template = BASE64_STANDARD.encode("Dear {{ name }}");
    let payload = json!({"data": data, "base64": template, "format": "text", "inline": true});
    json!({"command": "merge", "payload": payload})
}

#[test]
fn the_router_parses_no_large_data_and_a_worker_foresees_what_would_not_fit() {
    let service = Service::start("worker-memory = '64MiB'");
    let fits = merge(json!({"name": "Ann", "unused": noise(300_000, 0)}));
    assert_eq!(file_of(&service.call(fits)).trim_ascii(), b"Dear Ann");

    let before = memory(service.pid()).0;
    // Parsed, these 2 MB would take 70 MB.
    let zeros = vec![0; 1_000_000];
    let refused = service.call(merge(json!({"name": zeros})));
    assert!(fails(&refused, "too_large").contains("pool.worker-memory"));
    let op = json!([{"op": "merge", "data": {"name": zeros}}]);
    assert!(fails(&service.call(edit(&"0".repeat(32), op)), "too_large").contains("values"));
    assert!(memory(service.pid()).0 < before + (20 << 20));
    assert_eq!(service.files_in("state/staging"), 0);
}

fn table(rows: usize) -> Value {
    let markdown = "|a|b|\n|-|-|\n".to_owned() + &"|1|2|\n".repeat(rows);
    convert(
        markdown.as_bytes(),
        json!({"name": "a.md", "format": "docx"}),
    )
}

#[test]
fn a_job_that_outgrows_its_worker_is_too_large_and_the_memory_comes_back() {
    let service = Service::start("workers = 1\nworker-memory = '160MiB'");
    let session = &service.create("Hot");
    let worker = service.worker_pids()[0];
    let at_rest = memory(worker).1 + (10 << 20);
    ok(&service.call(table(10_000)));
    assert!(memory(worker).0 > at_rest + (20 << 20));
    wait_until("the memory's return", || memory(worker).1 < at_rest);

    assert!(fails(&service.call(table(100_000)), "too_large").contains("160.0 MiB"));
    assert_eq!(service.lines(session), ["Hot"]);
    assert_eq!(service.worker_pids(), [worker]);
}
