//! The README and the guides work to the letter, and the manual's links lead somewhere.
//!
//! A page's `sh` and `python` blocks run in order, in one shell, in an empty folder. A `text` block
//! is all that the block before it prints, and `…` in it stands for any text within a line.
//! `tests/systemd/test_guide.py` follows the server guide.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use docworker::client::Endpoint;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::cli::User;
use crate::parts::{have, have_command};
use crate::service::EXECUTABLE;

/// `cargo run` would build the executable that is under test, so the shell runs that one.
const PRELUDE: &str = r#"set -euo pipefail
cargo() { [ "$1 $2" = "run --" ]; docworker "${@:3}"; }
"#;

fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// One block of commands, and the output that the page shows for it.
struct Step {
    commands: String,
    shown: Option<String>,
}

fn steps(page: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut events = Parser::new(page);
    while let Some(event) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event else {
            continue;
        };
        let code = text_until_end(&mut events);
        let commands = match &*language {
            "sh" => code,
            "python" => format!("python3 -B - <<'PROGRAM'\n{code}PROGRAM\n"),
            "text" => {
                steps.last_mut().unwrap().shown = Some(code);
                continue;
            }
            "json" => {
                serde_json::from_str::<serde_json::Value>(&code).unwrap();
                continue;
            }
            other => panic!("a block of {other:?} would go untested"),
        };
        steps.push(Step {
            commands,
            shown: None,
        });
    }
    steps
}

/// The text of the code block or heading that has just started.
fn text_until_end<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let mut text = String::new();
    for event in events {
        match event {
            Event::Text(piece) | Event::Code(piece) => text += &piece,
            Event::End(TagEnd::CodeBlock | TagEnd::Heading(_)) => break,
            _ => {}
        }
    }
    text
}

/// Runs the page's blocks in the user's home folder, and checks the output that the page shows.
fn follow(page: &str, user: &User) {
    let steps = steps(&fs::read_to_string(checkout(page)).unwrap());
    let scratch = tempfile::tempdir().unwrap();
    let scratch = scratch.path();
    let mut script = PRELUDE.to_owned();
    for (index, step) in steps.iter().enumerate() {
        script += &format!("{{\n{}}} >\"$PRINTED/{index}\" 2>&1\n", step.commands);
    }
    symlink(EXECUTABLE, scratch.join("docworker")).unwrap();
    let path = format!("{}:{}", scratch.display(), std::env::var("PATH").unwrap());
    // The test user's home is deeper than a real one, and too deep for a socket's address.
    let home = user.home.with_file_name("home");
    symlink(&user.home, &home).unwrap();
    let status = Command::new("bash")
        .args(["-c", &script])
        .env_clear()
        .env("HOME", &home)
        .env("PATH", path)
        .env("PRINTED", scratch)
        .env("PYTHONPATH", checkout("packaging/python/src"))
        .current_dir(&user.home)
        .status()
        .unwrap();

    let printed: Vec<String> = (0..steps.len())
        .map_while(|index| fs::read_to_string(scratch.join(index.to_string())).ok())
        .collect();
    assert!(status.success(), "{page} stopped after {printed:#?}");
    for (step, printed) in steps.iter().zip(&printed) {
        if let Some(shown) = &step.shown {
            let commands = &step.commands;
            assert!(is_as_shown(printed, shown), "{commands}printed\n{printed}");
        }
    }
}

fn is_as_shown(printed: &str, shown: &str) -> bool {
    // Whether a font is missing depends on the machine.
    let lines = printed.lines().filter(|line| !line.contains(": the font "));
    let pattern = regex::escape(shown.trim_end()).replace('…', ".*");
    Regex::new(&format!("^{pattern}$"))
        .unwrap()
        .is_match(Vec::from_iter(lines).join("\n").trim_end())
}

/// A user who has followed the guide. Where the system service is installed, the guide's commands
/// would go to that, so the test is skipped.
fn reader_of(guide: &str) -> Option<User> {
    let user = User::new();
    has_no_system_service().then(|| {
        follow(&format!("docs/guides/{guide}.md"), &user);
        user
    })
}

fn has_no_system_service() -> bool {
    let is_installed = matches!(Endpoint::discover(), Ok(Endpoint::System));
    have("a host without the system service", !is_installed)
}

#[track_caller]
fn assert_pdfs(user: &User, names: &[&str]) {
    for name in names {
        assert!(user.read(name).starts_with(b"%PDF-"), "{name}");
    }
}

fn text_of(user: &User, name: &str) -> String {
    user.run(&["convert", name, "-", "--format", "text"])
}

/// The Word file's Markdown, with its tracked changes and comments.
fn markup_of(user: &User, name: &str) -> String {
    let session = user.run(&["open", name]);
    user.run(&["read", session.trim(), "--view", "markup"])
}

#[test]
fn the_readme_makes_its_pdfs() {
    if !has_no_system_service() {
        return;
    }
    let user = User::new();
    symlink(checkout("docs"), user.home.join("docs")).unwrap();
    follow("README.md", &user);
    assert_pdfs(&user, &["report.pdf", "hello.pdf"]);
}

#[test]
fn the_convert_guide_writes_each_format() {
    let Some(user) = reader_of("convert") else {
        return;
    };
    assert_pdfs(&user, &["report.pdf", "draft.pdf", "pdfs/north.pdf"]);
    assert!(user.read("first-page.png").starts_with(b"\x89PNG"));
    let holds = |name, text| String::from_utf8_lossy(&user.read(name)).contains(text);
    assert!(holds("report.html", "<table"));
    assert!(holds("archive.pdf", "pdfaid") && !holds("report.pdf", "pdfaid"));
}

#[test]
fn the_merge_guide_gives_each_customer_a_letter() {
    let Some(user) = reader_of("merge") else {
        return;
    };
    let (second, all) = (
        text_of(&user, "letters/1002.pdf"),
        text_of(&user, "all.pdf"),
    );
    assert!(
        second.contains("Tam") && !second.contains("Ada"),
        "{second}"
    );
    assert!(all.contains("Ada") && all.contains("Tam"), "{all}");
}

#[test]
fn the_edit_guide_saves_its_edits_and_closes_its_sessions() {
    if !have_command("python3", &["python3", "--version"]) {
        return;
    }
    let Some(user) = reader_of("edit") else {
        return;
    };
    assert!(!user.run(&["list"]).contains("contract"));
    assert_pdfs(&user, &["revised.pdf"]);
    let revised = markup_of(&user, "revised.docx");
    for edit in ["Globex supplies", "{++60++}", "## Delivery", "often enough"] {
        assert!(revised.contains(edit), "{edit} is not in {revised}");
    }
    assert!(text_of(&user, "from-python.docx").contains("45 days"));
    assert!(text_of(&user, "contract.docx").contains("Acme within 30 days"));
}

#[test]
fn the_agent_guide_saves_a_tracked_change_beside_the_original() {
    let Some(user) = reader_of("agent") else {
        return;
    };
    assert!(markup_of(&user, "contracts/proposal.docx").contains("{++60++}"));
    assert!(text_of(&user, "contracts/supply.docx").contains("30 days"));
    assert_pdfs(&user, &["redline.pdf"]);
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut events = Parser::new(page);
    while let Some(event) = events.next() {
        if let Event::Start(Tag::Heading { .. }) = event {
            let mut heading = text_until_end(&mut events).to_lowercase();
            heading.retain(|sign| sign.is_alphanumeric() || " -_".contains(sign));
            anchors.push(heading.replace(' ', "-"));
        }
    }
    anchors
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut pages = Vec::new();
    for folder in ["", "docs", "docs/dev", "docs/guides", "packaging/python"] {
        let entries = fs::read_dir(checkout(folder)).unwrap();
        pages.extend(entries.map(|entry| entry.unwrap().path()));
    }
    pages.retain(|path| path.extension().is_some_and(|ending| ending == "md"));

    let mut broken = Vec::new();
    for page in &pages {
        let text = fs::read_to_string(page).unwrap();
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            if !dest_url.contains("://") && !resolves(page, &dest_url) {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

fn resolves(page: &Path, link: &str) -> bool {
    let Some((file, anchor)) = link.split_once('#') else {
        return page.with_file_name(link).exists();
    };
    let target = match file {
        "" => page.to_owned(),
        _ => page.with_file_name(file),
    };
    fs::read_to_string(target).is_ok_and(|text| anchors(&text).iter().any(|name| name == anchor))
}
