//! Sessions as REST, the OpenAPI document with the programs that read it, and `serve --http`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use base64::prelude::{BASE64_STANDARD, Engine};
use docworker::internal::frame;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::parts::{self, have_command};
use crate::service::*;
use crate::web::{Page, Web, port_in, succeed};

fn post(web: &Web, path: &str, body: Value, headers: &[&str]) -> Page {
    let body = body.to_string();
    let headers = headers.iter().flat_map(|header| ["-H", header]);
    let options = Vec::from_iter(["--json", &body].into_iter().chain(headers));
    web.curl("ann", path, &options)
}

fn appending(markdown: &str) -> Value {
    json!({"ops": [{"op": "append", "markdown": markdown}]})
}

/// Returns the new session's path.
fn create(web: &Web, markdown: &str) -> String {
    let made = post(web, "/sessions", json!({"markdown": markdown}), &[]).json();
    format!("/sessions/{}", made["session"].as_str().unwrap())
}

#[test]
fn a_session_is_opened_read_edited_exported_and_closed() {
    let web = Web::start("");
    let get = |path: &str| web.curl("ann", path, &[]);
    let opened = web.curl("ann", "/sessions/open", &["-F", "file=@minimal.docx"]);
    assert_eq!((opened.status, opened.header("etag")), (201, "\"1\""));
    let session = format!("/sessions/{}", opened.json()["session"].as_str().unwrap());
    assert!(
        opened
            .header("location")
            .ends_with(&format!("{}{session}", web.port))
    );
    assert_eq!(
        get("/sessions").json()["sessions"][0]["name"],
        "minimal.docx"
    );
    web.curl("bob", &session, &[]).fails(404, "not_found");

    let edited = post(
        &web,
        &format!("{session}/edits"),
        appending("Total: 12"),
        &[],
    );
    assert_eq!(
        (edited.header("etag"), &edited.json()["ops"][0]["count"]),
        ("\"2\"", &json!(1))
    );
    let text = get(&format!("{session}?format=text")).json();
    assert!(text["content"].as_str().unwrap().contains("Total: 12"));
    let found = get(&format!("{session}/matches?text=%5Cd%2B&regex=true")).json();
    assert_eq!(found["matches"][0]["text"], "12");

    let pdf = get(&format!("{session}/export?format=pdf"));
    assert!(pdf.body.starts_with(b"%PDF-") && pdf.header("etag") == "\"2\"");
    assert_eq!(web.service.files_in("state/exports"), 0);
    let kept = post(
        &web,
        &format!("{session}/export"),
        json!({"format": "text", "keep": true}),
        &[],
    );
    let link = kept.header("content-location");
    assert_eq!(
        web.curl("", &link[link.find("/exports").unwrap()..], &[])
            .body,
        kept.body
    );

    let revisions = format!("{session}/revisions");
    assert_eq!(
        post(&web, &revisions, json!({"revision": 1}), &[]).json()["revision"],
        3
    );
    assert_eq!(get(&revisions).json()["revisions"][0]["reverted_to"], 1);
    assert_eq!(web.curl("ann", &session, &["-X", "DELETE"]).status, 200);
    get(&session).fails(404, "not_found");
}

#[test]
fn a_key_applies_a_mutation_once_and_a_tag_guards_it() {
    let mut web = Web::start("");
    let start = |web: &Web| post(web, "/sessions", json!({}), &["Idempotency-Key: start"]).json();
    let session = format!("/sessions/{}", start(&web)["session"].as_str().unwrap());
    let edits = format!("{session}/edits");
    let first = post(
        &web,
        &edits,
        appending("One"),
        &["Idempotency-Key: a", "If-Match: \"1\""],
    );
    web.restart();
    assert!(session.ends_with(start(&web)["session"].as_str().unwrap()));
    let again = post(
        &web,
        &edits,
        appending("One"),
        &["Idempotency-Key: \"a\"", "If-Match: W/\"1\""],
    );
    assert_eq!((again.status, again.json()), (200, first.json()));

    let edit = |header| post(&web, &edits, appending("Two"), &[header]);
    edit("Idempotency-Key: a").fails(409, "mutation_conflict");
    edit("If-Match: \"1\"").fails(412, "revision_conflict");
    for unclear in [
        "If-Match: \"1\", \"2\"",
        "If-Match: two",
        "Idempotency-Key;",
    ] {
        edit(unclear).fails(400, "invalid_request");
    }
    let read = |header| web.curl("ann", &session, &["-H", header]);
    assert_eq!(
        read("If-None-Match: \"1\"").json()["content"]
            .as_str()
            .unwrap()
            .trim(),
        "One"
    );
    assert_eq!(read("If-None-Match: \"1\", \"2\"").status, 304);
    let close = ["-X", "DELETE", "-H", "If-Match: \"1\""];
    web.curl("ann", &session, &close)
        .fails(412, "revision_conflict");
    assert_eq!(edit("If-Match: *").json()["revision"], 3);
}

#[test]
fn a_field_in_the_wrong_place_is_refused_and_not_passed_over() {
    let web = Web::start("");
    let session = create(&web, "One");
    for query in [
        "?formt=text",
        "?format=text&format=text",
        "/export?format=pdf&open_password=x",
    ] {
        web.curl("ann", &format!("{session}{query}"), &[])
            .fails(400, "invalid_request");
    }
    post(
        &web,
        &format!("{session}/edits?dry_run=true"),
        appending("x"),
        &[],
    )
    .fails(400, "invalid_request");
    let with_body = ["-X", "DELETE", "--json", r#"{"expected_revision": 9}"#];
    web.curl("ann", &session, &with_body)
        .fails(400, "invalid_request");
    let wrong = post(
        &web,
        &format!("{session}/edits"),
        json!({"ops": [{"op": "delete", "find": "x"}]}),
        &[],
    );
    wrong.fails(422, "no_match");
    assert_eq!(wrong.json()["error"]["path"], "ops[0].find");
    assert_eq!(web.curl("ann", &session, &[]).json()["revision"], 1);
}

#[test]
fn a_file_comes_and_goes_as_json() {
    let web = Web::start("");
    // Longer than one piece of a streamed reply, and no multiple of three.
    let text = "A line of text.\n".repeat(4000) + "The end.";
    let path = web.service.path("body.json");
    let body = json!({"name": "a.txt", "base64": BASE64_STANDARD.encode(&text), "format": "text"});
    let convert = |body: Value| {
        fs::write(&path, body.to_string()).unwrap();
        web.curl(
            "ann",
            "/convert",
            &["--json", &format!("@{}", path.display())],
        )
    };
    let plain = convert(body.clone());
    let inline = convert(with(body, json!({"inline": true}))).json();
    assert!(plain.text().trim_end().ends_with("The end."));
    assert_eq!(
        BASE64_STANDARD
            .decode(inline["base64"].as_str().unwrap())
            .unwrap(),
        plain.body
    );

    let template = BASE64_STANDARD.encode("Dear {{ name }}");
    let merge = json!({"base64": template, "format": "text", "data": [{"name": "Ada"}, {}]});
    let partly = post(&web, "/merge", merge, &[]);
    partly.fails(422, "records_failed");
    assert!(
        partly.json()["failures"][0]
            .as_str()
            .unwrap()
            .starts_with("data[1]: ")
    );
}

#[test]
fn a_file_comes_and_goes_behind_a_frame() {
    let web = Web::start("");
    let send = |body: &[u8]| {
        let file = web.service.path("body");
        fs::write(&file, body).unwrap();
        let [sent, wanted] = ["Content-Type", "Accept"]
            .map(|name| format!("{name}: application/vnd.docworker.frame"));
        let body = format!("@{}", file.display());
        web.curl(
            "ann",
            "/convert",
            &["-H", &sent, "-H", &wanted, "--data-binary", &body],
        )
    };
    // The text is long enough to travel in several pieces each way.
    let text = String::from_iter((0..900).map(|line| format!("{line:x>1000}\n")));
    let head = frame::encode(&json!({"name": "a.txt", "format": "text"}));
    let page = send(&[&head, text.as_bytes()].concat());
    let (header, rest) = page.body.split_first_chunk().unwrap();
    let (result, file) = rest.split_at(frame::length(*header));
    assert_eq!(
        serde_json::from_slice::<Value>(result).unwrap()["bytes"],
        file.len()
    );
    assert!(
        str::from_utf8(file)
            .unwrap()
            .split_whitespace()
            .eq(text.split_whitespace())
    );
    for length in [0, 3, head.len() - 1] {
        send(&head[..length]).fails(400, "invalid_request");
    }
}

#[test]
fn each_wrong_operation_of_a_batch_has_its_own_error() {
    let web = Web::start("");
    let ops = json!({"ops": [{"op": "delete", "find": "x"}, {"op": "delete", "find": "y"}]});
    let refused = post(&web, &format!("{}/edits", create(&web, "One")), ops, &[]);
    assert_eq!(refused.json()["error"]["others"][0]["path"], "ops[1].find");
}

#[test]
fn two_files_or_two_revisions_are_compared() {
    let web = Web::start("");
    let versions = [
        "-F",
        "old=Pay in 30 days.;filename=a.md",
        "-F",
        "new=Pay in 60 days.;filename=b.md",
    ];
    let compare = |field| web.curl("ann", "/compare", &[&versions[..], &["-F", field]].concat());
    assert!(compare("format=pdf").body.starts_with(b"%PDF-"));
    assert_eq!(compare("list=true").json()["differences"][0]["new"], "60");
    fs::write(
        web.service.path("redline.docx"),
        compare("author=Counsel").body,
    )
    .unwrap();
    let redline = format!("file=@{}", web.service.path("redline.docx").display());
    let opened = web.curl("ann", "/sessions/open", &["-F", &redline]).json();
    let changes = format!(
        "/sessions/{}?format=changes",
        opened["session"].as_str().unwrap()
    );
    assert_eq!(
        web.curl("ann", &changes, &[]).json()["content"][0]["author"],
        "Counsel"
    );

    let session = create(&web, "One");
    post(&web, &format!("{session}/edits"), appending("Two"), &[]);
    let asked =
        json!({"old": {"revision": 1}, "author": "Counsel", "export": {"format": "markdown"}});
    let redline = post(
        &web,
        &format!("{session}/comparisons"),
        asked,
        &["If-Match: \"2\""],
    );
    assert!(redline.text().contains("{++Two"), "{}", redline.text());
}

#[test]
fn a_forgotten_at_sign_is_a_mistake() {
    let web = Web::start("");
    for (path, fields, named) in [
        ("/convert", &["file=minimal.docx"][..], "file"),
        ("/convert", &["file=@minimal.docx;filename="], "file"),
        (
            "/convert",
            &["file=@minimal.docx", "attachment=letters.csv"],
            "attachment",
        ),
        ("/sessions/open", &["file=minimal.docx"], "file"),
        ("/uploads", &["file=minimal.docx"], "file"),
        (
            "/merge",
            &["template=@letter-fields.docx", "data=letters.csv"],
            "data",
        ),
    ] {
        let refused = web.curl(
            "ann",
            path,
            &Vec::from_iter(fields.iter().flat_map(|it| ["-F", it])),
        );
        assert!(refused.fails(400, "invalid_request").contains("=@FILE"));
        assert_eq!(refused.json()["error"]["path"], named);
    }
    let bare = |body| web.curl("ann", "/convert", &["--data-binary", body]);
    bare("minimal.docx").fails(400, "invalid_request");
    assert_eq!(bare("@minimal.docx").status, 200);
}

#[test]
fn a_client_that_reads_only_after_writing_gets_an_early_refusal() {
    let web = Web::start("max-input = \"1MiB\"");
    // More than the kernel's buffers hold.
    let body = vec![b'x'; 48 << 20];
    for (token, status) in [("wrong".into(), "401"), (web.token("ann"), "413")] {
        let mut stream = TcpStream::connect(("127.0.0.1", web.port)).unwrap();
        let head = "POST /convert HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer";
        write!(
            stream,
            "{head} {token}\r\nContent-Length: {}\r\n\r\n",
            body.len()
        )
        .unwrap();
        stream.write_all(&body).unwrap();
        let reply = io::read_to_string(stream).unwrap();
        assert!(reply.starts_with(&format!("HTTP/1.1 {status}")), "{reply}");
    }
}

#[test]
fn each_type_has_a_name_of_its_own_and_each_field_of_a_read_is_in_its_query() {
    let document: Value =
        serde_json::from_slice(&succeed(Command::new(EXECUTABLE).arg("openapi"))).unwrap();
    let schemas = document["components"]["schemas"].as_object().unwrap();
    // schemars tells two types of one name apart by a digit, which the next type may change.
    assert_eq!(
        schemas.keys().find(|name| name.ends_with(char::is_numeric)),
        None
    );
    for (path, payload) in [("", "ReadRequest"), ("/matches", "FindRequest")] {
        let parameters =
            &document["paths"][format!("/sessions/{{session}}{path}")]["get"]["parameters"];
        for name in schemas[payload]["properties"].as_object().unwrap().keys() {
            let parameter = parameters
                .as_array()
                .unwrap()
                .iter()
                .find(|it| it["name"] == *name);
            let kind = &parameter.unwrap_or_else(|| panic!("{name}"))["schema"]["type"];
            assert!(
                kind != "array" && kind != "object",
                "a query cannot hold {name}"
            );
        }
    }
}

#[test]
fn schemathesis_finds_no_fault() {
    if !have_command("schemathesis", &["schemathesis", "--version"]) {
        return;
    }
    let web = Web::start("");
    for settings in ["all.toml", "session.toml"] {
        let session = create(&web, "# Terms\n\nPay in 30 days.\n\n|a|b|\n|-|-|\n|1|2|");
        let settings = parts::tests_folder()
            .join("service/schemathesis")
            .join(settings);
        let mut run = web.client("schemathesis");
        run.arg("--config-file").arg(settings);
        run.args(["run", &format!("{}/openapi.json", web.url())]);
        succeed(run.env("SESSION", session.rsplit('/').next().unwrap()));
    }
}

#[test]
fn the_node_example_checks_against_generated_types_and_runs() {
    if !have_command("openapi-typescript", &["openapi-typescript", "--version"]) {
        return;
    }
    let web = Web::start("");
    let modules =
        String::from_utf8(succeed(Command::new("npm").args(["root", "--global"]))).unwrap();
    std::os::unix::fs::symlink(modules.trim(), web.service.path("node_modules")).unwrap();
    let example =
        fs::read_to_string(parts::tests_folder().join("../docs/examples/approve.mts")).unwrap();
    fs::write(web.service.path("approve.mts"), &example).unwrap();
    // The same with a misspelt operation must not pass.
    let line = "    body: { ops: [{ op: \"append\"";
    let wrong = example.replace(
        line,
        &format!("// @ts-expect-error\n{}", line.replace("append", "apend")),
    );
    assert_ne!(wrong, example);
    fs::write(web.service.path("wrong.mts"), wrong).unwrap();

    let document = format!("{}/openapi.json", web.url());
    succeed(
        web.client("openapi-typescript")
            .args([&document, "--output", "docworker.d.ts"]),
    );
    let check =
        "--strict --noEmit --skipLibCheck --module nodenext --types node approve.mts wrong.mts";
    succeed(web.client("tsc").args(check.split(' ')));
    let mut node = web.client("node");
    node.arg("approve.mts")
        .arg(parts::case_path("minimal.docx"));
    assert_eq!(succeed(node.args(["out.pdf", &web.url()])), b"revision 2\n");
    assert!(
        fs::read(web.service.path("out.pdf"))
            .unwrap()
            .starts_with(b"%PDF-")
    );
    assert_eq!(
        web.curl("ann", "/sessions", &[]).json()["sessions"],
        json!([])
    );
}

const SECRET: &str = "0123456789abcdef0123456789abcdef";

/// `docworker serve --http`.
struct Combined {
    process: Child,
    port: u16,
    socket: PathBuf,
}

impl Combined {
    fn command(folder: &Path) -> Command {
        let mut command = Command::new(EXECUTABLE);
        command.args("serve --state-dir state --http 127.0.0.1:0 --http-host docs".split(' '));
        command.current_dir(folder).env("DOCWORKER_TOKEN", SECRET);
        command
    }

    fn start(folder: &Path) -> Self {
        let log = folder.join("log");
        let process = Self::command(folder)
            .stderr(File::create(&log).unwrap())
            .spawn()
            .unwrap();
        Self {
            process,
            port: port_in(&log),
            socket: folder.join("state/router.sock"),
        }
    }

    fn router(&self) -> u32 {
        children(self.process.id())[0]
    }
}

impl Drop for Combined {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn one_command_serves_both_and_finishes_its_requests_before_the_router_stops() {
    let folder = tempfile::tempdir().unwrap();
    let mut both = Combined::start(folder.path());
    let router = both.router();
    UnixStream::connect(&both.socket).unwrap();
    let second = Combined::command(folder.path()).output().unwrap();
    assert_eq!(second.status.code(), Some(75), "{second:?}");

    let mut stream = TcpStream::connect(("127.0.0.1", both.port)).unwrap();
    let head = "POST /sessions HTTP/1.1\r\nHost: docs\r\nContent-Length: 2\r\nExpect: 100-continue";
    write!(stream, "{head}\r\nAuthorization: Bearer {SECRET}\r\n\r\n").unwrap();
    stream.peek(&mut [0]).unwrap();
    signal(both.process.id(), Signal::SIGTERM);
    wait_until("the port to close", || {
        TcpStream::connect(("127.0.0.1", both.port)).is_err()
    });
    stream.write_all(b"{}").unwrap();
    assert!(io::read_to_string(stream).unwrap().contains("201 Created"));
    assert!(both.process.wait().unwrap().success() && !is_running(router));
}

#[test]
fn neither_half_of_one_command_outlives_the_other() {
    let folder = tempfile::tempdir().unwrap();
    let mut both = Combined::start(folder.path());
    signal(both.router(), Signal::SIGKILL);
    assert_eq!(both.process.wait().unwrap().code(), Some(70));

    let both = Combined::start(folder.path());
    let router = both.router();
    drop(both);
    wait_until("the router to stop", || !is_running(router));

    let mut command = Combined::command(folder.path());
    assert_eq!(
        command
            .env("DOCWORKER_TOKEN", "weak")
            .output()
            .unwrap()
            .status
            .code(),
        Some(78)
    );
    assert_eq!(
        command
            .env_remove("DOCWORKER_TOKEN")
            .output()
            .unwrap()
            .status
            .code(),
        Some(78)
    );
}
