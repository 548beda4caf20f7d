//! Bad input gets an error that names its cause, or a closed connection, and harms nobody else.

use std::io::Write;
use std::net::Shutdown;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::packages::{package, zip};
use crate::parts;
use crate::service::*;

/// `minimal.docx` with another main part.
fn docx_with(main: &str) -> Vec<u8> {
    zip(&package(main))
}

#[test]
fn a_bad_file_is_refused_and_makes_no_session() {
    let service = Service::start("max-input = \"100KiB\"\nmax-expanded = \"1MiB\"");
    let whole = parts::case("minimal.docx");
    let deep = "<a>".repeat(50_000) + &"</a>".repeat(50_000);
    for (file, code) in [
        (b"plain text".to_vec(), "invalid_document"),
        (Vec::new(), "invalid_document"),
        (whole[..whole.len() / 2].to_vec(), "invalid_document"),
        (docx_with("<a><b></a>"), "invalid_document"),
        (docx_with(&deep), "invalid_document"),
        (docx_with(&" ".repeat(2 << 20)), "too_large"),
        (vec![0; 101 << 10], "too_large"),
    ] {
        let payload = json!({"name": "a.docx", "base64": BASE64_STANDARD.encode(file)});
        fails(
            &service.call(json!({"command": "open", "payload": payload})),
            code,
        );
    }
    assert_eq!(
        service.files_in("state/sessions") + service.files_in("state/staging"),
        0
    );
    assert!(
        service
            .workers()
            .iter()
            .all(|worker| worker["restarts"] == 0)
    );
}

#[test]
fn a_bad_request_is_refused_by_name_and_its_connection_goes_on() {
    let service = Service::start("");
    let session = &service.create("intact");
    let mut wire = service.connect();
    let op = |op| edit(session, json!([{"op": "append", "markdown": "x"}, op]));
    for (request, named) in [
        (json!({"command": "list", "colour": 1}), "`colour`"),
        (
            json!({"command": "list", "payload": {"colour": 1}}),
            "`colour`",
        ),
        (
            op(json!({"op": "append", "markdown": "x", "colour": 1})),
            "ops[1]: unknown field `colour`",
        ),
        (op(json!({"op": "paint"})), "`paint`"),
        (json!({"command": "paint"}), "`paint`"),
        (json!({"command": "read"}), "`session`"),
        (
            json!({"command": "create", "session": session}),
            "`session`",
        ),
        (
            json!({"command": "create", "mutation_id": ""}),
            "mutation_id",
        ),
        (json!({"command": "list", "deadline_ms": -1}), "deadline_ms"),
        (
            json!({"command": "open", "payload": {"name": "/etc/passwd"}}),
            "descriptor",
        ),
        (
            json!({"command": "open", "payload": {"base64": "!"}}),
            "base64",
        ),
    ] {
        let reply = wire.call(request);
        assert!(fails(&reply, "invalid_request").contains(named), "{reply}");
        assert_eq!(reply["id"], "r");
    }
    fails(
        &wire.call(json!({"version": 2, "novelty": 1})),
        "unsupported_version",
    );
    fails(&wire.call(read("../../etc")), "not_found");
    let (pipe, _writer) = std::io::pipe().unwrap();
    wire.send_with(json!({"command": "open"}), pipe);
    assert!(fails(&wire.receive(), "invalid_request").contains("regular file"));

    let nested = "[".repeat(100_000);
    for body in [&b""[..], b"{\"id\":", b"\xFF\xFE", b"[]", nested.as_bytes()] {
        wire.0
            .write_all(&(body.len() as u32).to_le_bytes())
            .unwrap();
        wire.0.write_all(body).unwrap();
        fails(&wire.receive(), "invalid_request");
    }
    assert_eq!(ok(&wire.call(read(session)))["revision"], 1);
}

#[test]
fn an_oversized_frame_is_refused_unread() {
    let service = Service::start("max-input = \"1KiB\"");
    let mut wire = service.connect();
    wire.0.write_all(&u32::MAX.to_le_bytes()).unwrap();
    assert!(fails(&wire.receive(), "too_large").contains("max-input"));
    wire.wait_for_close();

    let create = docworker::protocol::Create {
        markdown: "x".repeat(5 << 20),
        ..Default::default()
    };
    let error = service.client().request(create).send().unwrap_err();
    assert!(error.to_string().contains("too_large"), "{error}");
}

#[test]
fn a_client_that_stalls_in_mid_frame_is_dropped_and_an_idle_one_is_not() {
    let service = Service::start("client-timeout = \"300ms\"");
    let mut idle = service.connect();
    let request = framed(json!({"command": "status"}));
    for cut in [2, 10] {
        let mut stalled = service.connect();
        stalled.0.write_all(&request[..cut]).unwrap();
        stalled.wait_for_close();
    }
    ok(&idle.call(json!({"command": "status"})));
}

const SMALL_BUDGET: &str = "max-input = \"1MiB\"\nmax-output = \"1MiB\"\n\
                            max-in-flight = \"2MiB\"\nclient-timeout = \"1h\"";

#[test]
fn clients_that_stall_cannot_keep_the_budget_from_others() {
    let service = Service::start(SMALL_BUDGET);
    let _stalled = [(); 2].map(|()| {
        let mut wire = service.connect();
        wire.0.write_all(&(1u32 << 20).to_le_bytes()).unwrap();
        wire
    });
    service.status();
    let session = service.create(&"word ".repeat(20_000));
    assert_eq!(service.lines(&session).len(), 1);
    assert!(service.log().contains("stalled"));
}

#[test]
fn a_client_that_never_reads_is_dropped_and_others_are_served() {
    let service = Service::start(SMALL_BUDGET);
    let session = &service.create(&"word ".repeat(40_000));
    let mut deaf = service.connect();
    for _ in 0..40 {
        deaf.send(read(session));
    }
    ok(&service.call(append(session, "heard")));
    wait_until("the drop", || service.log().contains("stalled"));
    deaf.wait_for_close();
    assert_eq!(service.lines(session)[1], "heard");
}

#[test]
fn unread_replies_hold_no_more_descriptors_than_the_budget_allows() {
    let service = Service::start(SMALL_BUDGET);
    let session = service.create("start");
    let export = json!({"command": "export", "session": session, "payload": {"format": "docx"}});
    let name = service.call(export)["result"]["export"].clone();
    let fetch = framed(json!({"command": "fetch", "payload": {"export": name}}));
    let mut deaf = service.connect();
    deaf.0.write_all(&fetch.repeat(800)).unwrap();
    wait_until("the drop", || {
        let open = std::fs::read_dir(format!("/proc/{}/fd", service.pid()));
        assert!(open.unwrap().count() < 100);
        service.log().contains("stalled")
    });
}

#[test]
fn a_client_that_only_stops_writing_still_gets_its_replies() {
    let service = Service::start("");
    let session = &service.create("start");
    let mut wire = service.connect();
    for number in 0..20 {
        wire.send(append(session, &format!("n{number}")));
    }
    wire.0.shutdown(Shutdown::Write).unwrap();
    for revision in 2..22 {
        assert_eq!(wire.receive()["revision"], revision);
    }
    wire.wait_for_close();
}
