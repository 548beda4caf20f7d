//! Watched folders: each file is taken when whole, and accounted for once.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;

use nix::sys::signal::Signal;

use super::{Host, watching};
use crate::formats::{convert, file_of};
use crate::parts::case;
use crate::service::wait_until;

/// An empty file waits longest. Once a later one is taken, no rest is left to wait out.
fn outwait_every_rest(host: &Host) {
    host.put("in/later.txt", "");
    wait_until("a later file", || {
        !host.names("in").iter().any(|it| it.starts_with("later"))
    });
}

fn begin(host: &Host, name: &str) -> File {
    let mut file = File::create(host.service.path(name)).unwrap();
    file.write_all(b"First").unwrap();
    file
}

/// Ends the file that was begun as `in/<stem>.md`, and checks its one result.
fn finish(host: &Host, mut file: File, stem: &str) {
    file.write_all(b" and last").unwrap();
    drop(file);
    let [input, result] = [format!("in/done/{stem}.md"), format!("in-out/{stem}.txt")];
    let is_whole = |name: &str| {
        fs::read_to_string(host.service.path(name)).is_ok_and(|it| it.trim() == "First and last")
    };
    wait_until("the whole file", || is_whole(&result) && is_whole(&input));
    for folder in ["in/done", "in-out"] {
        let names = host.names(folder);
        assert_eq!(names.iter().filter(|it| it.starts_with(stem)).count(), 1);
    }
}

#[test]
fn a_file_is_left_to_its_writer_across_a_start_a_touch_and_a_rename() {
    let mut host = Host::new(&["in"], &watching("in", ""));
    let path = |name| host.service.path(name);
    let (moved, renamed, touched) = (
        path("moved.md"),
        path("in/renamed.md"),
        path("in/touched.md"),
    );
    let (inside, unfinished) = (path("in/moved.md"), path("in/renamed.part"));
    let stalled = begin(&host, "in/stalled.md");
    host.launch();
    host.wait_for_watch("in");
    let files = [
        (stalled, "stalled"),
        (begin(&host, "in/touched.md"), "touched"),
        (begin(&host, "in/renamed.part"), "renamed"),
        (begin(&host, "moved.md"), "moved"),
    ];
    drop(File::options().append(true).open(touched).unwrap());
    fs::rename(unfinished, renamed).unwrap();
    fs::rename(moved, inside).unwrap();
    outwait_every_rest(&host);
    let waiting = host.names("in");
    for (file, stem) in files {
        assert!(waiting.contains(&format!("{stem}.md")), "{waiting:?}");
        finish(&host, file, stem);
    }
}

#[test]
fn the_result_of_half_a_file_is_taken_back_when_an_unseen_writer_goes_on() {
    let mut host = Host::new(&["in"], &watching("in", "idle-sleep = '50ms'"));
    host.service.fault("lease@any", "fail");
    let stalled = begin(&host, "in/a.md");
    host.launch();
    host.wait_for("in", "done", 1);
    assert_eq!(host.text("in-out/a.txt"), "First");
    host.end(Signal::SIGKILL);
    host.launch();
    finish(&host, stalled, "a");
}

#[test]
fn two_hundred_files_are_each_accounted_for_once_though_the_service_is_killed_twice() {
    let mut host = Host::start(&["in"], &watching("in", "instances = 3"));
    let (mut results, mut done, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for number in 0..200 {
        if number % 10 == 3 {
            let name = format!("{number:03}.docx");
            host.put(&format!("in/{name}"), &case("minimal.docx")[..300 + number]);
            failed.extend([name.clone(), name + ".txt"]);
        } else {
            host.put(&format!("in/{number:03}.md"), format!("Number {number:03}"));
            results.push(format!("{number:03}.txt"));
            done.push(format!("{number:03}.md"));
        }
        // The kills are sure to meet work, since more is still to come.
        if number == 70 || number == 140 {
            wait_until("some results", || host.names("in/done").len() > number - 50);
            host.end(Signal::SIGKILL);
            host.service.end(Signal::SIGKILL);
            host.service.launch();
            host.launch();
        }
    }
    wait_until("the last file", || {
        host.names("in") == ["done", "failed", "working"] && host.names("in/working") == [".lock"]
    });
    assert_eq!(host.names("in-out"), results);
    assert_eq!(host.names("in/done"), done);
    assert_eq!(host.names("in/failed"), failed);
    for name in results {
        let text = host.text(&format!("in-out/{name}"));
        assert_eq!(text, format!("Number {}", &name[..3]));
    }
    assert!(
        host.text("in/failed/003.docx.txt")
            .ends_with("(invalid_document)")
    );
    assert!(!host.service.log().contains("003.docx"));
}

#[test]
fn a_crash_at_any_step_doubles_nothing_even_if_the_result_has_been_taken_away() {
    let mut host = Host::new(&["in"], &watching("in", ""));
    let steps = [
        "claimed",
        "converted",
        "commit",
        "publish",
        "archive",
        "clear",
    ];
    for step in steps {
        host.service.fault(&format!("{step}@in"), "kill once");
        host.put(&format!("in/{step}.md"), step);
        host.launch();
        assert!(!host.wait().success());
        let result = format!("in-out/{step}.txt");
        let taken = fs::remove_file(host.service.path(&result)).is_ok();
        assert_eq!(taken, ["archive", "clear"].contains(&step), "{step}");

        host.launch();
        wait_until(step, || host.names("in/working") == [".lock"]);
        assert!(host.end(Signal::SIGTERM).success());
        assert_eq!(host.text(&format!("in/done/{step}.md")), step);
        if !taken {
            assert_eq!(host.text(&result), step);
            fs::remove_file(host.service.path(&result)).unwrap();
        }
        assert_eq!(host.names("in-out"), [""; 0], "{step}");
    }
    assert_eq!(host.names("in/done").len(), steps.len());
}

#[test]
fn only_a_file_that_is_delivered_whole_and_proven_closed_is_taken_without_a_rest() {
    let host = Host::start(&["in"], &watching("in", "").replace("20ms", "10m"));
    let path = |name| host.service.path(name);
    host.wait_for_watch("in");
    for name in ["in/written.md", "in/renamed.part", "in/.hidden"] {
        fs::write(path(name), "Text").unwrap();
    }
    let _open = begin(&host, "open.md");
    fs::rename(path("open.md"), path("in/open.md")).unwrap();
    fs::rename(path("in/renamed.part"), path("in/renamed.md")).unwrap();
    fs::rename(path("in/.hidden"), path("in/hidden.md")).unwrap();
    host.put("in/moved.md", "Text");
    host.wait_for("in", "done", 2);
    assert_eq!(host.names("in/done"), ["hidden.md", "moved.md"]);
    assert_eq!(
        host.names("in"),
        ["done", "open.md", "renamed.md", "working", "written.md"]
    );
}

#[test]
fn a_slowly_copied_file_is_not_taken_early() {
    let host = Host::start(&["in"], &watching("in", ""));
    host.wait_for_watch("in");
    let mut slow = File::create(host.service.path("in/slow.docx")).unwrap();
    let document = case("minimal.docx");
    let (head, tail) = document.split_at(document.len() / 2);
    for part in [&[], head, tail] {
        slow.write_all(part).unwrap();
        outwait_every_rest(&host);
        assert!(host.names("in").contains(&"slow.docx".to_owned()));
    }
    drop(slow);
    wait_until("the result", || {
        host.service.path("in-out/slow.txt").exists()
    });
    assert_eq!(host.text("in-out/slow.txt"), "One plain paragraph.");
}

#[test]
fn a_file_that_changes_while_it_is_converted_is_converted_again() {
    let host = Host::start(&["in"], &watching("in", ""));
    host.service.fault("converted@in", "hold");
    // As on a share, the writer is not seen, and has paused for longer than the file must rest.
    host.service.fault("lease@any", "fail");
    let mut late = File::create(host.service.path("a.md")).unwrap();
    late.write_all(b"First").unwrap();
    fs::rename(host.service.path("a.md"), host.service.path("in/a.md")).unwrap();
    host.service.held_at("converted@in");
    late.write_all(b" and last").unwrap();
    drop(late);
    host.service.release("converted@in");
    host.wait_for("in", "done", 1);
    assert_eq!(host.names("in-out"), ["a.txt"]);
    assert_eq!(host.text("in-out/a.txt"), "First and last");
}

#[test]
fn nothing_is_overwritten_and_lock_files_are_left_alone() {
    let host = Host::start(&["in"], &watching("in", ""));
    let ignored = [".a.md", "a.md.part", "~$a.docx"];
    (ignored.iter()).for_each(|name| host.put(&format!("in/{name}"), "not yet"));
    for round in 1..=2 {
        host.put("in/a.md", format!("Round {round}"));
        host.put("in/b.docx", &case("minimal.docx")[..99]);
        host.wait_for("in", "done", round);
        host.wait_for("in", "failed", round);
    }
    assert_eq!(host.text("in-out/a.txt"), "Round 1");
    assert_eq!(host.text("in-out/a (2).txt"), "Round 2");
    assert_eq!(host.names("in/done"), ["a (2).md", "a.md"]);
    let failed = ["b (2).docx", "b (2).docx.txt", "b.docx", "b.docx.txt"];
    assert_eq!(host.names("in/failed"), failed);
    (ignored.iter()).for_each(|name| assert_eq!(host.text(&format!("in/{name}")), "not yet"));
}

#[test]
fn links_are_not_followed_out_of_the_folder() {
    let host = Host::start(&["in", "private"], &watching("in", "idle-sleep = '50ms'"));
    let path = |name| host.service.path(name);
    host.put("private/secret.md", "Secret");
    symlink(path("private/secret.md"), path("in/link.md")).unwrap();
    host.wait_for("in", "failed", 1);
    assert!(host.text("in/failed/link.md.txt").contains("symbolic link"));
    assert_eq!(host.names("in-out"), [""; 0]);

    symlink(path("private"), path("in/done")).unwrap();
    // An empty file rests as long as a link. Once this one is taken, the link has been passed over.
    host.put("in/later.docx", "");
    wait_until("a later file", || path("in/failed/later.docx").exists());
    host.put("in/a.md", "Text");
    let blocked = host.wait_for("in", "state", "blocked");
    assert!(blocked["problem"].as_str().unwrap().contains("in/done"));
    assert_eq!(host.names("private"), ["secret.md"]);
    fs::remove_file(path("in/done")).unwrap();
    host.wait_for("in", "done", 1);
    assert_eq!(host.names("in-out"), ["a.txt"]);
}

#[test]
fn a_missing_folder_or_router_blocks_the_processor_and_fails_no_file() {
    let settings = watching("in", "idle-sleep = '50ms'\nmax-attempts = 1");
    let mut host = Host::start(&[], &settings);
    host.wait_for("in", "state", "blocked");
    assert!(host.print(&["status"]).contains("in is blocked: "));
    let findings = host.print(&["doctor"]);
    assert!(findings.contains("PROBLEM  folders") && findings.contains("mkdir -p"));

    host.service.end(Signal::SIGTERM);
    for folder in ["in", "in-out"] {
        fs::create_dir(host.service.path(folder)).unwrap();
    }
    host.put("in/a.md", "Text");
    wait_until("a third try", || {
        let claims = host.names("in/working");
        (claims.iter()).any(|claim| {
            claim
                .split('.')
                .nth(1)
                .and_then(|number| number.parse().ok())
                > Some(2)
        })
    });
    host.service.launch();
    wait_until("the result", || host.names("in/done") == ["a.md"]);
    assert_eq!(host.text("in-out/a.txt"), "Text");
}

#[test]
fn a_file_that_keeps_killing_the_service_is_put_aside() {
    let mut host = Host::new(&["in"], &watching("in", "max-attempts = 2"));
    host.service.fault("converted@in", "kill");
    host.put("in/a.md", "Text");
    for _ in 0..2 {
        host.launch();
        host.wait();
    }
    host.launch();
    host.wait_for("in", "failed", 1);
    assert!(
        host.text("in/failed/a.md.txt")
            .contains("max-attempts is 2")
    );
}

#[test]
fn a_second_process_stands_by_until_the_first_has_gone() {
    let mut first = Host::start(&["in"], &watching("in", "idle-sleep = '50ms'"));
    first.wait_for_watch("in");
    let folder = first.service.path("").display().to_string();
    let settings = watching("in", "idle-sleep = '50ms'").replace("$DIR/", &folder);
    let second = Host::start(&[], &settings);
    let problem = &second.wait_for("in", "state", "blocked")["problem"];
    assert!(problem.as_str().unwrap().contains("another process"));
    first.end(Signal::SIGKILL);
    first.put("in/a.md", "Text");
    second.wait_for("in", "done", 1);
}

#[test]
fn a_folder_converts_with_the_options_that_it_is_given() {
    let host = Host::start(&["in"], &watching("in", "markup = true"));
    host.put("in/a.docx", case("rules/their-ins.docx"));
    wait_until("the result", || host.names("in-out") == ["a.txt"]);
    let text_with = |markup: bool| {
        let options = serde_json::json!({"format": "text", "markup": markup});
        let reply = host
            .service
            .call(convert(&case("rules/their-ins.docx"), options));
        String::from_utf8(file_of(&reply))
            .unwrap()
            .trim()
            .to_owned()
    };
    assert_eq!(host.text("in-out/a.txt").trim(), text_with(true));
    assert_ne!(text_with(true), text_with(false));
}
