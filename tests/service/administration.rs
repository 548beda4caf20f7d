//! What an administrator relies on: the log, tokens, manual pages and alerts.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use regex::Regex;
use serde_json::{Value, json};

use crate::cli::User;
use crate::http::begin_upload;
use crate::parts::have_command;
use crate::service::*;
use crate::web::Web;

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs");

/// The one line of `log` that has the id of the error in `reply`.
#[track_caller]
fn entry(log: &str, reply: &Value) -> String {
    let id = reply["error"]["id"].as_str().unwrap();
    let lines = Vec::from_iter(log.lines().filter(|line| line.contains(id)));
    assert_eq!(lines.len(), 1, "{reply}\n{log}");
    lines[0].to_owned()
}

#[test]
fn each_failure_is_logged_once_by_its_id_with_a_user_and_a_cause_but_no_content() {
    let service = Service::start("max-input = \"1KiB\"");
    let session = service.create("Confidential");
    let user = nix::unistd::User::from_uid(nix::unistd::geteuid());
    let user = user.unwrap().unwrap().name;
    let replace = json!([{"op": "replace", "find": "Confidential!", "with": "x"}]);
    let open = |base64: String| json!({"command": "open", "payload": {"name": "Confidential.docx", "base64": base64}});
    for (request, expected) in [
        (
            edit(&session, replace),
            "edit: no_match from USER: the text to look for is not",
        ),
        (
            open("UEsDBAAA".into()),
            "open: invalid_document from USER: the file is damaged",
        ),
        (
            open("AAAA".repeat(1000)),
            "open: too_large from USER: the file has 2.9 KiB, and pool.max-input",
        ),
        (
            with(read(&session), json!({"tenant": "ann"})),
            "read: not_found from USER for ann: ",
        ),
        (
            json!({"command": "fetch", "payload": {"export": "Confidential"}}),
            "fetch: not_found from USER: ",
        ),
        (
            json!({"command": "Confidential"}),
            "request: invalid_request from USER: ",
        ),
    ] {
        let reply = service.call(request);
        let line = entry(&service.log(), &reply);
        assert!(line.contains(&expected.replace("USER", &user)), "{line}");
        assert!(reply["error"].get("cause").is_none());
    }
    assert!(!service.log().contains("Confidential"));

    let socket = service.socket();
    let said = User::new().feed(
        &[
            "read",
            &"0".repeat(32),
            "--socket",
            socket.to_str().unwrap(),
        ],
        b"",
    );
    let said = String::from_utf8(said.stderr).unwrap();
    let id = said
        .trim_end()
        .rsplit_once(" [")
        .unwrap()
        .1
        .trim_end_matches(']');
    entry(&service.log(), &json!({"error": {"id": id}}));
}

#[test]
fn an_http_failure_has_its_id_and_a_refused_login_is_logged_and_counted() {
    let web = Web::start("");
    let logs = || web.service.log() + &web.log();
    let damaged = web.curl(
        "ann",
        "/convert",
        &["-F", "file=PK\u{3}\u{4}Confidential;filename=a.docx"],
    );
    assert!(entry(&logs(), &damaged.json()).contains("for ann: the file is damaged"));
    assert_eq!(
        damaged.json()["error"]["id"],
        damaged.header("docworker-error-id")
    );
    let tool = web.tool("bob", "read", json!({"session": "0".repeat(32)}));
    assert!(entry(&logs(), &tool).contains("for bob"));

    let proxied = [
        "--oauth2-bearer",
        "Confidential",
        "-H",
        "X-Forwarded-For: Confidential, 192.0.2.7",
    ];
    for (page, expected) in [
        (
            web.curl("ann", "/convert", &["-F", "Confidential=1"]),
            "INFO /convert: invalid_request from ann at 127.0.0.1",
        ),
        (
            web.curl("", "/Confidential", &[]),
            "INFO request: not_found from 127.0.0.1",
        ),
        (
            web.curl("", "/metrics", &[]),
            "WARN /metrics: unauthorized from 127.0.0.1",
        ),
        (
            web.curl("", "/mcp", &proxied),
            "WARN /mcp: unauthorized from 192.0.2.7 via 127.0.0.1",
        ),
        (
            web.curl("bob", "/metrics", &[]),
            "WARN /metrics: forbidden from bob at 127.0.0.1",
        ),
    ] {
        let line = entry(&logs(), &page.json());
        assert!(line.contains(expected), "{line}");
    }
    assert!(!logs().contains("Confidential"));
    let metrics = web.curl("admin", "/metrics", &[]).text();
    for (reason, count) in [("token", 2), ("role", 1), ("site", 0)] {
        let line = format!("docworker_refused_logins_total{{reason=\"{reason}\"}} {count}\n");
        assert!(metrics.contains(&line), "{metrics}");
    }
}

#[test]
fn a_token_is_added_and_revoked_at_once_and_no_request_is_cut() {
    let web = Web::start("");
    let token = |arguments: &[&str]| {
        web.command(&[&["token"], arguments].concat())
            .output()
            .unwrap()
    };
    let status = |secret: &str| {
        web.curl("", "/uploads", &["-d", "x", "--oauth2-bearer", secret])
            .status
    };
    let (anns, mut in_hand) = (web.token("ann"), begin_upload(&web));

    assert!(token(&["add", "list"]).status.success());
    assert_eq!(status(&web.token("list")), 201);
    assert!(token(&["revoke", "list"]).status.success());
    assert!(token(&["revoke", "ann"]).status.success());
    assert_eq!(status(&anns), 401);
    assert_eq!(token(&["revoke", "ann"]).status.code(), Some(66));
    assert_eq!(token(&["bob", "list"]).status.code(), Some(64));
    let bobs = web.token("bob");
    fs::write(web.service.path("tokens/bob"), "weak").unwrap();
    wait_until("a change in place", || status(&bobs) == 401);

    let listed = String::from_utf8(token(&["list"]).stdout).unwrap();
    assert!(listed.starts_with("admin\nbob is left out: "), "{listed}");
    assert_eq!(web.service.files_in("tokens"), 2);
    in_hand.write_all(b"x").unwrap();
    let mut lines = io::BufRead::lines(io::BufReader::new(in_hand));
    assert!(lines.any(|line| line.unwrap().contains("201 Created")));
}

#[test]
fn a_users_service_heals_when_its_socket_is_deleted() {
    let user = User::new();
    let session = user.run(&["create", "--markdown", "kept"]);
    let router = user.status()["pid"].as_u64().unwrap() as u32;
    fs::remove_file(user.home.join(".local/state/docworker/router.sock")).unwrap();
    assert_eq!(user.run(&["read", session.trim()]), "kept\n");
    wait_until("the old router's end", || !is_running(router));
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let user = User::new();
    user.write("a.md", "![](../elsewhere.png)\n\nText");
    user.write("many/bad.docx", "no zip");
    let session = user.run(&["create", "a.md"]);
    let commands: [(&[&str], i32); 8] = [
        (&["--help"], 0),
        (&["completions", "bash"], 74),
        (&["convert", "a.md", "a.docx"], 0),
        (&["convert", "a.md", "-", "--format", "text"], 74),
        (
            &[
                "convert",
                "a.md",
                "many/bad.docx",
                "out/",
                "--format",
                "docx",
            ],
            65,
        ),
        (&["read", session.trim(), "--max-chars", "1"], 74),
        (&["token", "add", "ann"], 74),
        (&["backup", "-"], 74),
    ];
    for (arguments, code) in commands {
        let (reader, writer) = io::pipe().unwrap();
        // Another test's child may hold the reader for an instant.
        drop(reader);
        wait_until("the pipe to close", || (&writer).write(b"x").is_err());
        let mut command = Command::new(EXECUTABLE);
        command
            .args(arguments)
            .arg("--user")
            .env_clear()
            .env("HOME", &user.home);
        command.current_dir(&user.home).stdin(Stdio::null());
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(
            command.status().unwrap().code(),
            Some(code),
            "{arguments:?}"
        );
    }
    assert!(user.home.join("a.docx").exists());
}

#[test]
fn the_manual_pages_have_files_environment_exit_codes_examples_and_every_setting() {
    let user = User::new();
    user.run(&["man-pages", DOCS, "man"]);
    let page = |name| {
        String::from_utf8(user.read(name))
            .unwrap()
            .replace(r"\-", "-")
    };
    let main = page("man/man1/docworker.1");
    for (section, holds) in [
        ("\"EXIT STATUS\"", "78"),
        ("ENVIRONMENT", "DOCWORKER_SOCKET"),
        ("FILES", "/var/lib/docworker"),
        ("EXAMPLES", "docworker convert"),
    ] {
        let text = main.split("\n.SH ").find(|it| it.starts_with(section));
        assert!(text.unwrap().contains(holds), "{section}");
    }
    assert!(page("man/man1/docworker-token-revoke.1").contains("sudo docworker token revoke "));

    let (settings, page) = (
        user.run(&["config", "check"]),
        page("man/man5/docworker-config.5"),
    );
    let keys = settings
        .split("\n[")
        .filter(|table| !table.starts_with("nats]"));
    for (key, _) in keys
        .flat_map(str::lines)
        .filter_map(|line| line.split_once(" = "))
    {
        assert!(page.contains(&format!("\\fB{key}\\fR")), "{key}");
    }
}

#[test]
fn the_alerts_name_real_metrics_and_promtool_sees_each_fire() {
    let rules = fs::read_to_string(Path::new(DOCS).join("examples/alerts.yml")).unwrap();
    let metrics = Web::start("").curl("admin", "/metrics", &[]).text();
    let manual = include_str!("../../docs/operations.md");
    for name in Regex::new(r"docworker_(\w+?)(_bucket)?\b")
        .unwrap()
        .captures_iter(&rules)
    {
        // A metric with no labels yet is not in a scrape.
        let is_real = metrics.contains(&name[0]) || manual.contains(&format!("`{}`", &name[1]));
        assert!(is_real, "{}", &name[0]);
    }
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/service/alerts.yml");
    let tried = fs::read_to_string(cases).unwrap();
    for alert in Regex::new(r"alert: (\w+)").unwrap().captures_iter(&rules) {
        assert!(tried.contains(&alert[1]), "{} is not tested", &alert[1]);
    }
    if have_command("promtool", &["promtool", "--version"]) {
        for arguments in [
            ["check", "rules", "examples/alerts.yml"],
            ["test", "rules", cases],
        ] {
            let output = Command::new("promtool")
                .args(arguments)
                .current_dir(DOCS)
                .output()
                .unwrap();
            assert!(output.status.success(), "{output:?}");
        }
    }
}
