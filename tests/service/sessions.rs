//! A session's life, and who may see it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use docworker::protocol::{Create, Edit, Op, Read, Revision};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::parts;
use crate::service::*;

#[test]
fn the_typed_client_creates_edits_and_reads_with_and_without_the_pool() {
    for settings in ["", "enabled = false"] {
        let service = Service::start(settings);
        let mut client = service.client();
        let created = client.request(Create::default()).send().unwrap();
        let session = created.session.unwrap();
        assert_eq!(created.revision, Some(Revision(1)));
        let ops = vec![Op::Append {
            markdown: "Total: **12**".into(),
        }];
        let edited = client
            .request(Edit::from(ops))
            .session(session)
            .send()
            .unwrap();
        assert!(edited.reply.timing.unwrap().save_ms > 0.0);
        let read = client
            .request(Read::default())
            .session(session)
            .send()
            .unwrap();
        assert_eq!(read.revision, Some(Revision(2)));
        assert_eq!(read.result.content.to_string().trim(), "Total: **12**");
        let in_process = service.worker_pids() == [service.pid()];
        assert_eq!(in_process, !settings.is_empty());
    }
}

#[test]
fn a_mutation_id_gives_the_same_reply_across_restarts_and_after_close() {
    let mut service = Service::start("");
    let file = BASE64_STANDARD.encode(parts::case("minimal.docx"));
    let open = json!({"command": "open", "mutation_id": "o", "payload": {"base64": file}});
    let create = json!({"command": "create", "mutation_id": "c"});
    let session = service.call(create.clone())["session"].clone();
    let session = session.as_str().unwrap();
    let close = json!({"command": "close", "session": session, "mutation_id": "x"});
    let requests = [open, create, append(session, "once"), close];
    let all = |service: &Service| requests.clone().map(|it| untimed(service.call(it)));
    let first = all(&service);
    assert_eq!(first.each_ref().map(|it| &it["revision"]), [1, 1, 2, 3]);
    for how in [Signal::SIGKILL, Signal::SIGTERM] {
        assert_eq!(all(&service), first);
        service.end(how);
        service.launch();
    }
    assert_eq!(all(&service), first);
    fails(&service.call(read(session)), "not_found");
    fails(&service.call(append(session, "late")), "not_found");
    assert!(!service.session_file(session, "document.docx").exists());
    let listed = service.call(json!({"command": "list"}))["result"]["sessions"].clone();
    assert_eq!(listed.as_array().unwrap().len(), 1);
    assert_eq!(listed[0]["session"], first[0]["session"]);
}

#[test]
fn conflicts_and_failed_batches_change_nothing() {
    let service = Service::start("");
    let session = &service.create("one");
    ok(&service.call(append(session, "two")));
    let reused = with(append(session, "other"), json!({"mutation_id": "two"}));
    fails(&service.call(reused), "mutation_conflict");
    let stale = with(append(session, "stale"), json!({"expected_revision": 1}));
    assert!(fails(&service.call(stale), "revision_conflict").contains("revision 2"));
    let batch = json!([{"op": "append", "markdown": "half"}, {"op": "replace", "find": "zero", "with": "0"}]);
    assert!(fails(&service.call(edit(session, batch)), "no_match").starts_with("ops[1]"));
    let fresh = with(append(session, "three"), json!({"expected_revision": 2}));
    assert_eq!(service.call(fresh)["revision"], 3);
    assert_eq!(service.lines(session), ["one", "two", "three"]);

    let create =
        |text| json!({"command": "create", "mutation_id": "c", "payload": {"markdown": text}});
    ok(&service.call(create("a")));
    fails(&service.call(create("b")), "mutation_conflict");
}

#[test]
fn a_cold_session_has_an_up_to_date_snapshot_that_exports_do_not_betray() {
    let service = Service::start("affinity-idle = \"20ms\"");
    let session = &service.create("one");
    ok(&service.call(append(session, "two")));
    let snapshot = wait_for("the checkpoint", || {
        let bytes = fs::read(service.session_file(session, "document.docx")).unwrap();
        let archive = zip::ZipArchive::new(std::io::Cursor::new(&bytes)).unwrap();
        let stamp = String::from_utf8_lossy(archive.comment()).into_owned();
        stamp.contains("00002 ").then_some(bytes)
    });
    assert!(
        service
            .workers()
            .iter()
            .all(|it| it["hot_sessions"] == json!([]))
    );
    let payload = json!({"base64": BASE64_STANDARD.encode(snapshot)});
    let copy = service.call(json!({"command": "open", "payload": payload}));
    let copy = copy["session"].as_str().unwrap();
    for session in [session, copy] {
        assert_eq!(service.lines(session), ["one", "two"]);
        let mut wire = service.connect();
        wire.send(json!({"command": "export", "session": session, "payload": {"format": "docx"}}));
        let exported = zip::ZipArchive::new(wire.receive_with().1.unwrap()).unwrap();
        assert!(exported.comment().is_empty());
    }
}

#[test]
fn a_damaged_session_is_reported_and_left_alone() {
    let mut service = Service::start("");
    let (session, sound) = (&service.create("one"), &service.create("sound"));
    ok(&service.call(append(session, "two")));
    service.end(Signal::SIGTERM);
    let log = service.session_file(session, "commits");
    let mut bytes = fs::read(&log).unwrap();
    bytes[5] ^= 1;
    fs::write(&log, &bytes).unwrap();
    service.launch();
    assert!(fails(&service.call(append(session, "three")), "store_damaged").contains("commits"));
    assert_eq!(fs::read(&log).unwrap(), bytes);
    assert_eq!(service.lines(sound), ["sound"]);
}

#[test]
fn a_retention_removes_untouched_sessions() {
    let service = Service::start("[store]\nretention = \"200ms\"");
    let session = &service.create("one");
    wait_until("the sweep", || !service.session_file(session, "").exists());
    fails(&service.call(read(session)), "not_found");
}

#[test]
fn to_another_user_a_session_does_not_exist() {
    if !parts::have(
        "root, to act as other users",
        nix::unistd::geteuid().is_root(),
    ) {
        return;
    }
    let service = Service::start("");
    fs::set_permissions(service.folder.path(), Permissions::from_mode(0o755)).unwrap();
    fs::set_permissions(service.socket(), Permissions::from_mode(0o666)).unwrap();
    let [mut owner, mut stranger] = [1001, 1002].map(|uid| {
        let connect = || {
            rustix::thread::set_thread_uid(rustix::thread::Uid::from_raw(uid)).unwrap();
            assert!(fs::read_dir(service.path("state")).is_err());
            service.connect()
        };
        std::thread::scope(|scope| scope.spawn(connect).join().unwrap())
    });
    let create = json!({"command": "create", "mutation_id": "c", "payload": {"markdown": "mine"}});
    let created = owner.call(create.clone());
    let session = created["session"].as_str().unwrap();
    let export = json!({"command": "export", "session": session, "payload": {"format": "docx"}});
    let name = owner.call(export.clone())["result"]["export"].clone();
    let fetch = json!({"command": "fetch", "payload": {"export": name}});
    let close = json!({"command": "close", "session": session});
    for request in [read(session), append(session, "x"), export, close, fetch] {
        fails(&stranger.call(request), "not_found");
    }
    for command in ["list", "status"] {
        let shows = |wire: &mut Wire| {
            wire.call(json!({"command": command}))
                .to_string()
                .contains(session)
        };
        assert!(shows(&mut owner) && shows(&mut service.connect()) && !shows(&mut stranger));
    }
    assert_ne!(ok(&stranger.call(create))["session"], session);
    assert_eq!(service.lines(session), ["mine"]);

    signal(service.worker_pids()[0], Signal::SIGKILL);
    let has_failure = |wire: &mut Wire| {
        wire.call(json!({"command": "status"}))
            .to_string()
            .contains("last_failure")
    };
    wait_until("the death", || has_failure(&mut service.connect()));
    assert!(!has_failure(&mut owner));
}

#[test]
fn no_content_reaches_the_log() {
    let service = Service::start("");
    let session = &service.create("Confidential Confidential");
    for op in [
        json!({"op": "replace", "find": "Confidential", "with": "x"}),
        json!({"op": "Confidential"}),
    ] {
        let reply = service.call(edit(session, json!([op])));
        assert!(reply["error"].to_string().contains("Confidential"));
    }
    let log = service.log();
    assert!(log.contains("ambiguous_match") && log.contains("invalid_request"));
    assert!(!log.contains("Confidential"));
}

#[test]
fn each_tenant_has_its_own_sessions() {
    let service = Service::start("");
    let ask = |tenant: &str, request| service.call(with(request, json!({"tenant": tenant})));
    let create = json!({"command": "create", "mutation_id": "same"});
    let (first, second) = (ask("a", create.clone()), ask("b", create.clone()));
    assert_ne!(ok(&first)["session"], ok(&second)["session"]);
    let session = first["session"].as_str().unwrap();
    ok(&ask("a", read(session)));
    fails(&ask("b", read(session)), "not_found");
    fails(&ask("a", read(&service.create("the user's"))), "not_found");
    for command in ["list", "status"] {
        let shows = |tenant| ask(tenant, json!({"command": command})).to_string();
        assert!(shows("a").contains(session) && !shows("b").contains(session));
    }
    fails(&ask("../0", create), "invalid_request");
}
