//! The command line, as a user with nothing else started.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use crate::parts;
use crate::service::{EXECUTABLE, is_running, wait_until};

pub struct User {
    pub home: PathBuf,
    _folder: tempfile::TempDir,
}

impl User {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        // Too deep for a socket's address.
        let home = folder.path().join("home".repeat(30));
        fs::create_dir(&home).unwrap();
        Self {
            home,
            _folder: folder,
        }
    }

    pub fn feed(&self, args: &[&str], input: &[u8]) -> Output {
        let own = (!args.contains(&"--socket")).then_some("--user");
        let mut child = Command::new(EXECUTABLE)
            .args(args)
            .args(own)
            .env_clear()
            .env("HOME", &self.home)
            .current_dir(&self.home)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap()
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        let output = self.feed(args, b"");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, args: &[&str], code: i32, named: &str) {
        let output = self.feed(args, b"");
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.contains(named), "{said}");
    }

    pub fn status(&self) -> Value {
        let reply: Value = serde_json::from_str(&self.run(&["status", "--json"])).unwrap();
        reply["result"].clone()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.home.join(name)).unwrap()
    }
}

impl Drop for User {
    fn drop(&mut self) {
        self.feed(&["stop"], b"");
    }
}

#[test]
fn the_readmes_example_becomes_a_pdf_through_a_router_and_a_worker() {
    let user = User::new();
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/examples/report.md");
    std::thread::scope(|scope| {
        for name in ["a.pdf", "b.PDF", "c.pdf", "d.pdf"] {
            scope.spawn(|| {
                user.run(&["convert", example, name]);
                assert!(user.read(name).starts_with(b"%PDF-"));
            });
        }
    });
    let status = user.status();
    let pids =
        [&status["pid"], &status["workers"][0]["pid"]].map(|pid| pid.as_u64().unwrap() as u32);
    assert_ne!(pids[0], pids[1]);
    assert!(user.run(&["status"]).contains("WORKER  PID"));
    user.run(&["stop"]);
    assert!(!pids.into_iter().any(is_running));
}

#[test]
fn a_session_outlives_the_router_that_exits_when_idle() {
    let user = User::new();
    user.write(
        ".config/docworker/config.toml",
        "[pool]\nworker-idle = \"300ms\"",
    );
    user.write("contract.docx", parts::case("every-story.docx"));
    let session = user.run(&["open", "contract.docx"]);
    let session = session.trim();
    user.fails(
        &["edit", session, "--replace", "Acme", "Globex"],
        65,
        "ambiguous_match",
    );
    let edited = user.run(&["edit", session, "--replace", "Acme", "Globex", "--all"]);
    assert_eq!(edited, "revision 2\n  ops[0]: count 8\n");
    let router = user.status()["pid"].as_u64().unwrap() as u32;
    wait_until("the idle exit", || !is_running(router));

    user.run(&[
        "edit",
        session,
        "--append",
        "- a point",
        "--expected-revision",
        "2",
    ]);
    let ops = br#"[{"op": "replace", "find": "a point", "with": "the point"}]"#;
    assert!(
        user.feed(&["edit", session, "--ops", "-"], ops)
            .status
            .success()
    );
    assert!(user.run(&["read", session]).contains("- the point"));
    assert_eq!(user.run(&["find", session, "Globex"]).lines().count(), 9);
    let listed = user.run(&["list"]);
    assert!(
        listed.contains(session) && listed.contains("  4  ") && listed.contains("contract.docx")
    );
    user.run(&["export", session, "out.docx"]);
    assert!(
        user.run(&["convert", "out.docx", "-", "--format", "text"])
            .contains("Footer Globex")
    );
    user.run(&["close", session]);
    user.fails(&["read", session], 66, "not_found");
}

#[test]
fn standard_streams_carry_documents() {
    let user = User::new();
    let docx = user.feed(
        &["convert", "-", "-", "--from-markdown", "--format", "docx"],
        b"# Title",
    );
    let markdown = user.feed(&["convert", "-", "-", "--format", "md"], &docx.stdout);
    assert_eq!(markdown.stdout.trim_ascii(), b"# Title");
    let session = String::from_utf8(user.feed(&["create", "-"], b"*new*").stdout).unwrap();
    assert_eq!(
        user.run(&["read", session.trim(), "--format", "text"])
            .trim(),
        "new"
    );
}

#[test]
fn an_output_is_replaced_whole_or_not_at_all() {
    let user = User::new();
    user.write("bad.docx", "not a zip");
    user.write("good.md", "new");
    user.write("out/real.txt", "old");
    let real = user.home.join("out/real.txt");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink(&real, user.home.join("link.txt")).unwrap();
    let reader = fs::File::open(&real).unwrap();

    user.fails(&["convert", "bad.docx", "link.txt"], 65, "invalid_document");
    assert_eq!(user.read("link.txt"), b"old");
    user.run(&["convert", "good.md", "link.txt"]);
    assert_eq!(user.read("out/real.txt").trim_ascii(), b"new");
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(user.home.join("out")).unwrap().count(), 1);
}

#[test]
fn each_kind_of_failure_has_its_exit_code() {
    let user = User::new();
    user.write("a.md", "text");
    user.fails(&["status", "--socket", "none.sock"], 69, "none.sock");
    assert!(!user.home.join(".local").exists());
    user.fails(&["convert", "a.md"], 64, "<OUTPUT>");
    user.fails(&["convert", "a.md", "a.xyz"], 64, "--format");
    user.fails(&["convert", "missing.docx", "a.pdf"], 66, "missing.docx");
    user.fails(
        &["convert", "a.md", "nowhere/a.docx"],
        73,
        "nowhere/a.docx: its folder does not exist",
    );
    user.fails(
        &["convert", "a.md", "a.docx", "--deadline", "0s"],
        75,
        "timeout",
    );
    let output = user.feed(&["read", &"0".repeat(32), "--json"], b"");
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(reply["error"]["code"], "not_found");
}

#[test]
fn a_bad_configuration_is_named_by_the_check_and_by_a_first_use() {
    let user = User::new();
    user.write("defaults.toml", user.run(&["config", "check"]));
    assert!(
        user.run(&["config", "check", "defaults.toml"])
            .contains("workers = 2")
    );
    user.write(".config/docworker/config.toml", "[pool]\nworker = 3");
    user.fails(&["config", "check"], 78, "unknown field `worker`");
    user.fails(&["list"], 69, "unknown field `worker`");
}

#[test]
fn call_answers_each_line_with_a_line() {
    let user = User::new();
    let input = b"{\"command\":\"create\"}\r\n\nnot json\n{\"id\":\"mine\",\"command\":\"list\"}";
    let output = user.feed(&["call"], input);
    let lines = output.stdout.trim_ascii().split(|byte| *byte == b'\n');
    let replies: Vec<Value> = lines
        .map(|line| serde_json::from_slice(line).unwrap())
        .collect();
    assert_eq!(replies[0]["id"], "1");
    assert_eq!(replies[1]["error"]["code"], "invalid_request");
    assert_eq!(replies[2]["id"], "mine");
    assert_eq!(
        replies[2]["result"]["sessions"][0]["session"],
        replies[0]["session"]
    );
    assert_eq!(output.status.code(), Some(65));
}

#[test]
fn only_images_below_the_markdowns_own_folder_go_with_it() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let user = User::new();
    let png = BASE64_STANDARD.decode(crate::editing::PNG).unwrap();
    fs::create_dir_all(user.home.join("report/art")).unwrap();
    let write = |name: &str, bytes: &[u8]| fs::write(user.home.join(name), bytes).unwrap();
    write("report/art/a b.png", &png);
    write("private.png", &png);
    symlink("../private.png", user.home.join("report/link.png")).unwrap();
    write(
        "report/r.md",
        b"![In](art/a%20b.png) ![Up](../private.png) ![Link](link.png)",
    );
    write(
        "report/ops.json",
        br#"[{"op":"append","markdown":"![Op](<art/a b.png>) ![Named](private.png)"}]"#,
    );

    let created = user.feed(&["create", "report/r.md"], b"");
    let warnings = String::from_utf8(created.stderr).unwrap();
    assert_eq!(warnings.matches("outside").count(), 2, "{warnings}");
    let session = String::from_utf8(created.stdout).unwrap();
    let session = session.trim();
    user.run(&[
        "edit",
        session,
        "--ops",
        "report/ops.json",
        "--image",
        "private.png",
    ]);
    let images = user.run(&["read", session, "--format", "images"]);
    let described = |line| serde_json::from_str::<Value>(line).unwrap()["alt"].clone();
    assert_eq!(
        images.lines().map(described).collect::<Vec<_>>(),
        ["In", "Op", "Named"]
    );
    assert_eq!(user.run(&["revert", session, "1"]), "revision 3\n");
    assert!(user.run(&["history", session]).contains("reverted to 1"));
}

#[test]
fn an_edit_that_breaks_a_link_warns_on_standard_error() {
    let user = User::new();
    let session = user.run(&["create", "--markdown", "# Fees\n\n[See](#fees)"]);
    let ops = br#"[{"op": "delete", "block": "b1"}]"#;
    let output = user.feed(&["edit", session.trim(), "--ops", "-"], ops);
    assert_eq!(output.stdout, b"revision 2\n  ops[0]: count 1\n");
    let warned = String::from_utf8(output.stderr).unwrap();
    assert!(
        warned.contains("warning: ops[0]: a cross-reference or link in b2 "),
        "{warned}"
    );
}

#[test]
fn a_long_batch_is_summed_up_and_a_bad_operation_is_named() {
    let user = User::new();
    let session = user.run(&["create"]);
    let edit = ["edit", session.trim(), "--ops", "ops.json"];
    let ops = [r#"{"op":"append","markdown":"x"}"#; 50].join(",");
    user.write("ops.json", format!("[{ops}]"));
    assert_eq!(
        user.run(&edit),
        "revision 2\n  50 operations, count 50; --json lists them\n"
    );
    user.write("ops.json", format!(r#"[{ops},{{"op":"delete","id":1}}]"#));
    user.fails(&edit, 65, "ops[50]: unknown field `id`, expected");
}
