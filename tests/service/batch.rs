//! `docworker convert` with many files.

use std::fs;

use serde_json::Value;

use crate::cli::User;
use crate::parts::case;

pub fn user_with(files: &[(&str, &[u8])]) -> User {
    let user = User::new();
    for (name, bytes) in files {
        let path = user.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    user
}

pub fn listing(user: &User, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(user.home.join(folder)).unwrap();
    let mut names = Vec::from_iter(entries.map(|it| it.unwrap().file_name().display().to_string()));
    names.sort();
    names
}

#[test]
fn a_folder_is_converted_to_the_end_and_each_failure_is_named() {
    let docx = case("minimal.docx");
    let user = user_with(&[
        ("in/a broken.docx", &docx[..300]),
        ("in/b.v2.DOCX", &docx),
        ("in/deep/c.md", b"# Deep"),
        ("in/~$b.v2.docx", b"Word's lock"),
        ("in/photo.jpg", b"No document"),
    ]);
    for _ in 0..2 {
        let output = user.feed(&["convert", "in", "in/out", "--format", "text"], b"");
        let said = String::from_utf8(output.stderr).unwrap();
        let lines = Vec::from_iter(said.lines());
        assert!(
            lines[0].starts_with("docworker: in/a broken.docx: "),
            "{said}"
        );
        assert_eq!(lines[1..], ["docworker: converted 2 of 3 files; 1 failed"]);
        assert_eq!(output.status.code(), Some(65));
        assert_eq!(listing(&user, "in/out"), ["b.v2.txt", "deep"]);
    }
    let deep = fs::read_to_string(user.home.join("in/out/deep/c.txt")).unwrap();
    assert_eq!(deep.trim(), "Deep");

    let lines = user.run(&["convert", "in/b.v2.DOCX", "in/deep/c.md", "pdfs", "--json"]);
    for line in lines.lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        assert_eq!(line["result"]["renderer"], "builtin");
    }
    assert_eq!(lines.lines().count(), 2);
    assert_eq!(listing(&user, "pdfs"), ["b.v2.pdf", "c.pdf"]);
    user.fails(
        &["convert", "absent.md", "in/deep/c.md", "pdfs"],
        66,
        "absent.md",
    );
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let docx = case("minimal.docx");
    let long = "Line\n\n".repeat(60);
    let user = user_with(&[
        ("a.md", long.as_bytes()),
        ("a.docx", &docx),
        ("a-1.md", b"One"),
    ]);
    user.fails(
        &["convert", "a.docx", "a.md", "out"],
        73,
        "is the output of a.docx",
    );
    user.fails(
        &["convert", "a.md", ".", "--format", "markdown"],
        73,
        "is an input",
    );
    user.fails(&["convert", "a.md", "./a.md"], 73, "is an input");
    user.fails(
        &["convert", "a.md", "a.docx", "--format", "pdf"],
        64,
        "another format",
    );
    user.fails(
        &["convert", "a.md", "a-1.md", "a.docx"],
        64,
        "must be a folder",
    );
    user.fails(
        &["convert", "a.md", "a-1.md", "out", "--format", "png"],
        73,
        "output of a-1.md",
    );
    assert_eq!(fs::read(user.home.join("a.docx")).unwrap(), docx);
    assert_eq!(fs::read_to_string(user.home.join("a.md")).unwrap(), long);
}

#[test]
fn each_page_of_a_png_gets_a_file() {
    let user = user_with(&[
        ("in.md", "Line\n\n".repeat(90).as_bytes()),
        ("out/.keep", b""),
    ]);
    let named = user.run(&[
        "convert",
        "in.md",
        "out/a.png",
        "--pages",
        "1,3",
        "--dpi",
        "20",
    ]);
    assert_eq!(named, "out/a-1.png\nout/a-3.png\n");
    user.run(&[
        "convert",
        "in.md",
        "out/b.png",
        "--pages",
        "2",
        "--dpi",
        "20",
    ]);
    assert_eq!(
        listing(&user, "out"),
        [".keep", "a-1.png", "a-3.png", "b.png"]
    );
    assert!(
        fs::read(user.home.join("out/b.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
}

#[test]
fn a_password_comes_from_a_file() {
    let user = user_with(&[
        ("in.docx", &case("encrypted.docx")),
        ("key", "\u{feff}sesame\r\n".as_bytes()),
    ]);
    user.fails(&["convert", "in.docx", "out.txt"], 65, "password_required");
    let text = user.run(&[
        "convert",
        "in.docx",
        "-",
        "--format",
        "text",
        "--password-file",
        "key",
    ]);
    assert_eq!(text.trim(), "One plain paragraph.");
}

#[cfg(debug_assertions)]
mod with_a_worker_held {
    use serde_json::json;

    use super::*;
    use crate::formats::convert;
    use crate::service::{Service, ok};

    #[test]
    fn four_short_jobs_do_not_wait_for_a_long_one() {
        let service = Service::start("");
        let book = "Line\n\n".repeat(12_000);
        let (mut long, _) = service.hold(
            "start@long",
            convert(book.as_bytes(), json!({"format": "pdf"})),
        );
        for _ in 0..4 {
            long.send(convert(b"One page", json!({"format": "pdf"})));
        }
        for _ in 0..4 {
            assert_eq!(ok(&long.receive())["result"]["page_count"], 1);
        }
        service.release("start@long");
        assert!(ok(&long.receive())["result"]["page_count"].as_u64() >= Some(300));
    }

    #[test]
    fn a_batch_keeps_every_worker_busy() {
        let service = Service::start("workers = 3");
        let user = user_with(&[("in/a.md", b"A"), ("in/b.md", b"B"), ("in/c.md", b"C")]);
        // Each connection's first request has this id.
        service.fault("start@1", "hold");
        let socket = service.socket().display().to_string();
        std::thread::scope(|scope| {
            scope.spawn(|| user.run(&["convert", "in", "out", "--socket", &socket]));
            crate::service::wait_until("three busy workers", || {
                service.workers().iter().all(|it| it["state"] == "busy")
            });
            service.release("start@1");
        });
        assert_eq!(listing(&user, "out"), ["a.pdf", "b.pdf", "c.pdf"]);
    }
}
