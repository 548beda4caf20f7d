//! A full disk and a failed sync give a clear error and lose nothing, and then service resumes.
//! `DOCWORKER_PROOF=long` fills the disk 100 times.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::process::Command;

use fastrand::Rng;
use nix::sys::signal::Signal;
use serde_json::json;

use crate::bounds::{add, noise};
use crate::formats::convert;
use crate::parts::{have_command, is_long_proof};
use crate::service::*;

const INSIDE: &str = "DOCWORKER_SMALL_DISK";
const PAGE: u64 = 4096;

/// Whether the temporary folder is a small file system of this process's own. If it is not, the
/// calling test is run again in a process where it is.
fn is_on_a_small_disk() -> bool {
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let folder = tempfile::tempdir().unwrap();
    let mount = "mount -t tmpfs -o size=16m tmpfs \"$0\" && TMPDIR=$0 exec \"$@\"";
    let within = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount];
    let within = [&within[..], &[folder.path().to_str().unwrap()]].concat();
    if have_command("user namespaces", &[&within[..], &["true"]].concat()) {
        let output = Command::new(within[0])
            .args(&within[1..])
            .arg(std::env::current_exe().unwrap())
            .args([
                "--exact",
                "--nocapture",
                std::thread::current().name().unwrap(),
            ])
            .env(INSIDE, "1")
            .output()
            .unwrap();
        let [said, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        assert!(
            output.status.success() && said.contains(" 1 passed"),
            "{said}{errors}"
        );
        print!("{errors}");
    }
    false
}

/// Takes all the room but `spare` bytes, until the file is dropped.
fn fill_disk(spare: u64) -> File {
    let mut ballast = tempfile::tempfile().unwrap();
    let full = std::iter::repeat_with(|| ballast.write_all(&[1; 1 << 16])).find_map(Result::err);
    assert_eq!(full.unwrap().kind(), ErrorKind::StorageFull);
    ballast
        .set_len(ballast.metadata().unwrap().len() - spare)
        .unwrap();
    ballast
}

#[test]
fn a_full_disk_refuses_what_needs_room_and_keeps_what_was_acknowledged() {
    if !is_on_a_small_disk() {
        return;
    }
    // The router's log is on the same disk, and a checkpoint follows every command.
    let mut service = Service::start("max-hot-sessions = 0\n[store]\nreserve = '0B'");
    let mut random = Rng::with_seed(8);
    let body = |service: &Service, session: &str| {
        let lines = service.lines(session).into_iter();
        Vec::from_iter(lines.take_while(|line| line != "[header]"))
    };
    let (rounds, mut acknowledged) = (if is_long_proof() { 100 } else { 4 }, 0);
    for round in 0..rounds {
        let session = &service.create("start");
        let mut lines = vec!["start".to_owned()];
        let ballast = fill_disk(PAGE * random.u64(..12));
        let mut replies = Vec::new();
        let (request, line) = loop {
            let line = format!("n{}{}", lines.len(), "x".repeat(random.usize(..6000)));
            // These change other parts than the body, and add new ones.
            let others = [
                json!({"op": "watermark", "text": format!("Draft {}", lines.len())}),
                json!({"op": "protect", "allow": "tracked_changes"}),
                json!({"op": "scrub"}),
                json!({"op": "update_fields"}),
            ];
            let ops = json!([{"op": "append", "markdown": line}, random.choice(others)]);
            let mut request = edit(session, ops);
            request["payload"]["override_protection"] = json!(true);
            let request = with(request, json!({"mutation_id": lines.len().to_string()}));
            let reply = service.call(request.clone());
            if reply["ok"] != true {
                assert!(fails(&reply, "storage_failed").contains("No space left on device"));
                break (request, line);
            }
            lines.push(line);
            replies.push((request, untimed(reply)));
        };
        // Each is larger than all the room that a checkpoint could give back.
        let noise = String::from_iter((0..100_000).map(|_| random.alphanumeric()));
        let create = json!({"command": "create", "payload": {"markdown": noise}});
        let open = json!({"command": "open", "payload": {"base64": noise}});
        for request in [create, open] {
            assert!(fails(&service.call(request), "storage_failed").contains("No space"));
        }
        assert_eq!(body(&service, session), lines);
        service.end([Signal::SIGKILL, Signal::SIGTERM][round % 2]);
        service.launch();
        assert_eq!(body(&service, session), lines);
        for (request, reply) in replies {
            assert_eq!(untimed(service.call(request)), reply);
        }

        drop(ballast);
        lines.push(line);
        assert_eq!(ok(&service.call(request))["revision"], lines.len());
        assert_eq!(body(&service, session), lines);
        acknowledged += lines.len() - 1;
        ok(&service.call(json!({"command": "close", "session": session})));
        let files = || {
            fs::read_dir(service.session_file(session, ""))
                .unwrap()
                .count()
        };
        wait_until("a tidy store", || {
            files() == 2 && service.files_in("state/staging") == 0
        });
    }
    eprintln!("the disk filled {rounds} times, around {acknowledged} acknowledged edits");
}

#[test]
fn sessions_leave_a_reserve_for_conversions_and_a_full_store_shows() {
    if !is_on_a_small_disk() {
        return;
    }
    let service = Service::start("");
    let session = &service.create("start");
    let reserve = service.status()["store"]["reserve_bytes"].as_u64().unwrap();
    assert_eq!(reserve, (16 << 20) / 10);
    let ballast = fill_disk(reserve + 300_000);
    let mut replies = (0..20).map(|number| service.call(add(session, &noise(50_000, number))));
    let refused = replies.find(|reply| reply["ok"] != true).unwrap();
    assert!(fails(&refused, "store_full").contains("store.reserve"));
    assert!(service.log().contains("WARN the store is full"));
    assert_eq!(service.status()["health"], "degraded");
    assert!(service.has_metric("store_state{state=\"full\"} 1"));
    ok(&service.call(convert(
        noise(300_000, 0).as_bytes(),
        json!({"format": "docx"}),
    )));

    drop(ballast);
    assert_eq!(service.status()["health"], "healthy");
    ok(&service.call(add(session, &noise(50_000, 0))));
}

#[cfg(debug_assertions)]
#[test]
fn a_failed_sync_is_never_acknowledged() {
    use docworker::protocol::{Edit, Op};

    let service = Service::start("workers = 1");
    let session = &service.create("start");
    service.fault("sync@any", "fail once");
    let refused = service.call(append(session, "a"));
    assert!(fails(&refused, "storage_failed").contains("Input/output error"));
    assert_eq!(service.lines(session), ["start"]);
    assert_eq!(service.status()["health"], "degraded");
    assert!(service.log().contains("WARN the store is failing"));
    assert_eq!(ok(&service.call(append(session, "a")))["revision"], 2);
    assert_eq!(service.status()["health"], "healthy");

    // Now cutting the record off fails too, and the client's caller needs the id to try again.
    service.fault("sync@any", "fail");
    let (mut client, id) = (service.client(), session.parse().unwrap());
    let edit = Edit::from(vec![Op::Append {
        markdown: "b".into(),
    }]);
    let unknown = client.request(edit.clone()).session(id).send().unwrap_err();
    let docworker::client::Error::Unanswered { cause, mutation_id } = unknown else {
        panic!("{unknown}");
    };
    assert!(cause.contains("outcome_unknown") && mutation_id.is_some());
    fails(
        &service.call(json!({"command": "create"})),
        "storage_failed",
    );
    assert_eq!(service.lines(session), ["start", "a"]);

    service.release("sync@any");
    client
        .request(edit)
        .session(id)
        .mutation_id(mutation_id)
        .send()
        .unwrap();
    assert_eq!(service.lines(session), ["start", "a", "b"]);
}
