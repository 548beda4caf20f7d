//! Reads by page, the pages of matches, and the choice of markup. poppler says what is where.

use std::fs;

use serde_json::{Value, json};

use crate::batch::user_with;
use crate::formats::file_of;
use crate::pdf_options::{have_judges, judge};
use crate::service::{Service, edit, fails, ok, with};

fn ask(service: &Service, session: &str, command: &str, payload: Value) -> Value {
    service.call(json!({"command": command, "session": session, "payload": payload}))
}

/// The text of each page.
fn printed(service: &Service, session: &str, options: Value) -> Vec<String> {
    let options = with(json!({"format": "pdf", "inline": true}), options);
    let pdf = file_of(&ask(service, session, "export", options));
    fs::write(service.path("a.pdf"), pdf).unwrap();
    let text = judge(&service.path(""), "pdftotext -raw a.pdf -").unwrap();
    text.split_terminator('\u{c}').map(String::from).collect()
}

#[test]
fn every_word_is_found_and_read_on_the_page_that_prints_it() {
    if !have_judges() {
        return;
    }
    let mut numbers = 0..;
    let mut words = |count| {
        let words = numbers
            .by_ref()
            .take(count)
            .map(|it| format!("w{it}{}z", "m".repeat(14)));
        Vec::from_iter(words).join(" ")
    };
    let markdown = format!(
        "# Start\n\n1. {}[^1] {}[^2] {}\n\n{}\n\n|A|B|\n|-|-|\n|{}|{}|\n\n{}\n\n[^1]: {}\n\n[^2]: {}",
        words(20),
        words(200),
        words(100),
        words(40),
        words(60),
        words(3),
        words(30),
        words(5),
        words(5),
    );
    let service = Service::start("");
    let session = &service.create(&markdown);
    let pages = printed(&service, session, json!({}));
    assert!(pages.len() > 3);
    let search = json!({"text": r"w\d+m", "regex": true, "pages": true});
    let found = ask(&service, session, "find", search);
    let matches = ok(&found)["result"]["matches"].as_array().unwrap();
    assert_eq!(matches.len(), 463);
    let reads = Vec::from_iter((1..=pages.len()).map(|page| {
        let read = ask(
            &service,
            session,
            "read",
            json!({"format": "text", "page": page}),
        );
        ok(&read)["result"]["content"].as_str().unwrap().to_owned()
    }));
    for found in matches {
        let (word, page) = (found["text"].as_str().unwrap(), &found["page"]);
        let index = pages.iter().position(|text| text.contains(word)).unwrap();
        assert_eq!(*page, index + 1, "{word}");
        assert!(reads[index].contains(word), "{word}");
    }
    assert!(!reads[0].contains("w452m") && !reads[pages.len() - 1].contains("w0m"));

    let beyond = ask(&service, session, "read", json!({"page": 99}));
    assert!(fails(&beyond, "invalid_operation").contains(&format!("has {}", pages.len())));
    let plain = ask(&service, session, "find", json!({"text": "w0m"}));
    assert_eq!(ok(&plain)["result"]["matches"][0].get("page"), None);
}

#[test]
fn the_command_line_reads_a_page_and_names_the_page_of_a_match() {
    let user = user_with(&[("a.txt", "One\n\u{c}\nTwo\n".as_bytes())]);
    let session = user.run(&["open", "a.txt"]);
    let session = session.trim();
    assert_eq!(user.run(&["read", session, "--page", "2"]).trim(), "Two");
    assert!(
        user.run(&["find", session, "Two", "--pages"])
            .contains("body, page 2")
    );
}

#[test]
fn changes_and_comments_can_be_asked_for_separately() {
    if !have_judges() {
        return;
    }
    let service = Service::start("");
    let session = &service.create("Pay in sixty days.");
    let ops = json!([
        {"op": "replace", "find": "sixty", "with": "thirty"},
        {"op": "comment", "find": "days", "text": "Working ones?", "author": "Ann"},
    ]);
    let mut request = edit(session, ops);
    request["payload"]["track"] = json!({"author": "Bob"});
    ok(&service.call(request));
    for (options, shown) in [
        (json!({}), [false, false]),
        (json!({"markup": true}), [true, true]),
        (json!({"changes": true}), [true, false]),
        (json!({"markup": true, "changes": false}), [false, true]),
    ] {
        let text = with(options.clone(), json!({"format": "text", "inline": true}));
        let text = String::from_utf8(file_of(&ask(&service, session, "export", text))).unwrap();
        for text in [text, printed(&service, session, options.clone()).concat()] {
            let holds = ["sixty", "Working ones?"].map(|words| text.contains(words));
            assert_eq!(holds, shown, "{options}: {text}");
        }
    }
    let foreign = json!({"format": "pdf", "markup": true, "renderer": "libreoffice"});
    assert_eq!(
        ask(&service, session, "export", foreign)["error"]["path"],
        "markup"
    );
}

#[test]
fn pages_that_are_asked_for_one_at_a_time_follow_the_options_and_the_edits() {
    let service = Service::start("");
    let paragraphs = String::from_iter((1..=10).map(|number| format!("Page {number}.\n\n")));
    let session = &service.create(&paragraphs);
    let change = |op: Value| _ = ok(&service.call(edit(session, json!([op]))));
    change(json!({"op": "format", "story": "body", "format": {"page_break_before": true}}));
    let export = |options| {
        let options = with(json!({"inline": true, "dpi": 30}), options);
        file_of(&ask(&service, session, "export", options))
    };
    let check = |last_page: &str| {
        for options in [json!({}), json!({"watermark": "Draft"}), json!({})] {
            let all = export(with(json!({"format": "png_zip"}), options.clone()));
            let mut all = zip::ZipArchive::new(std::io::Cursor::new(all)).unwrap();
            for page in [1, 2, 3, 10, 9] {
                let mut expected = Vec::new();
                std::io::copy(&mut all.by_index(page - 1).unwrap(), &mut expected).unwrap();
                let one = json!({"format": "png", "pages": page.to_string()});
                assert!(
                    export(with(one, options.clone())) == expected,
                    "{page} {options}"
                );
            }
        }
        let read = ask(
            &service,
            session,
            "read",
            json!({"format": "text", "page": 10}),
        );
        assert_eq!(
            ok(&read)["result"]["content"].as_str().unwrap().trim(),
            last_page
        );
    };
    check("Page 10.");
    change(json!({"op": "format", "find": "Page 2.", "format": {"size": 400}}));
    let found = ask(
        &service,
        session,
        "find",
        json!({"text": "Page 3.", "pages": true}),
    );
    let moved_to = ok(&found)["result"]["matches"][0]["page"].as_u64().unwrap();
    assert!(moved_to > 3);
    check(&format!("Page {}.", 13 - moved_to));
}
