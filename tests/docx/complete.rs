//! On real files, a read lacks nothing, however it is cut up.

use std::process::Command;

use docx::{Document, Read, ReadFormat, View};
use serde_json::json;

use crate::files::*;
use crate::parts::{corpus, have_command};
use crate::ranges::{items, pages};

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn html_text(document: &Document) -> String {
    let html = String::from_utf8(document.to_html(View::Final).unwrap().bytes).unwrap();
    let page = scraper::Html::parse_document(&html);
    page.root_element().text().collect()
}

#[test]
fn every_word_of_the_final_view_is_read() {
    let Some(paths) = corpus().filter(|_| have_command("python3", &["python3", "-V"])) else {
        return;
    };
    let script = crate::parts::tests_folder().join("docx/words.py");
    let output = Command::new("python3")
        .arg(script)
        .args(&paths)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let expected: Vec<Vec<String>> = serde_json::from_slice(&output.stdout).unwrap();
    assert!(expected.iter().any(|it| !it.is_empty()) && expected.len() == paths.len());
    let mut missing = Vec::new();
    for (path, stretches) in paths.iter().zip(expected) {
        let document = open(std::fs::read(path).unwrap());
        for (format, read) in [("text", text(&document)), ("html", html_text(&document))] {
            let read = squeezed(&read);
            let lost = stretches.iter().find(|it| !read.contains(&squeezed(it)));
            missing.extend(lost.map(|it| format!("{} as {format}: {it}", path.display())));
        }
    }
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
fn pages_add_up_to_the_whole_and_every_listing_can_be_read() {
    for path in corpus().unwrap_or_default() {
        let document = open(std::fs::read(&path).unwrap());
        let paragraphs = |mut blocks: Vec<serde_json::Value>| {
            // Each page repeats the table that it continues, and ends with its own notes.
            blocks.retain(|it| it["type"] != "table");
            let mut lines: Vec<_> = blocks.iter().map(ToString::to_string).collect();
            lines.sort();
            lines
        };
        let whole = paragraphs(items(&document, json!({"format": "blocks"})));
        let budget = whole.iter().map(String::len).sum::<usize>() / 4 + 1;
        let paged = pages(&document, json!({"format": "blocks", "max_chars": budget}));
        let paged = paged
            .iter()
            .flat_map(|text| text.lines().map(|line| line.parse().unwrap()));
        let paged = paragraphs(paged.collect());
        let odd = whole.iter().zip(&paged).find(|(left, right)| left != right);
        assert!(whole == paged, "{}: {odd:?}", path.display());

        use ReadFormat::*;
        let listings = [
            Styles, Tables, Images, Sections, Footnotes, Comments, Changes, Fields, Controls,
            Bookmarks, Properties,
        ];
        for format in listings {
            let read = Read {
                format,
                view: View::Markup,
                ..Read::default()
            };
            assert!(
                document.excerpt(&read).is_ok(),
                "{}: {format:?}",
                path.display()
            );
        }
    }
}
