//! How much of a document a read walks, which its reply does not show.

use serde_json::{Value, json};

use crate::story::WALKED;
use crate::wml::fields::SURVEYS;
use crate::{Document, EditContext, Limits, Op};

const CHAPTERS: usize = 120;
/// Each chapter has a heading, two list items, a note and a comment.
const PARAGRAPHS: usize = 5 * CHAPTERS;

fn book(chapters: usize) -> Document {
    let chapter = |n| format!("# Part {n}\n\n{n}. Goods[^{n}]\n   - Price\n\n[^{n}]: Note\n\n");
    let markdown = String::from_iter((1..=chapters).map(chapter));
    let mut document = Document::from_markdown(&markdown, Limits::default()).unwrap();
    let comments = (1..=chapters).map(
        |n| json!({"op": "comment", "block": format!("b{}", 3 * n), "text": "Why?", "author": "Ann"}),
    );
    let ops: Vec<Op> = serde_json::from_value(comments.collect()).unwrap();
    document.edit(&ops, &EditContext::default()).unwrap();
    document
}

fn next(document: &Document, read: &Value) -> Option<String> {
    let read = serde_json::from_value(read.clone()).unwrap();
    document.excerpt(&read).unwrap().next
}

/// How many paragraphs are walked to read all of `book` in pieces.
fn walked_in_pieces(book: &Document, mut read: Value) -> usize {
    let (document, before, mut pieces) = (book.clone(), WALKED.get(), 1);
    while let Some(from) = next(&document, &read) {
        read["from"] = from.into();
        pieces += 1;
    }
    assert!(pieces > 5, "{read}: {pieces}");
    WALKED.get() - before
}

#[test]
fn reading_in_pieces_walks_no_more_for_each_paragraph_of_a_longer_book() {
    let books = [book(CHAPTERS), book(4 * CHAPTERS)];
    for (format, view, max_chars) in [
        ("text", "final", 150),
        ("markdown", "markup", 400),
        ("blocks", "final", 3000),
        ("outline", "final", 100),
        ("footnotes", "final", 100),
        ("comments", "final", 100),
    ] {
        let read = json!({"format": format, "view": view, "max_chars": max_chars});
        let [short, long] = books
            .each_ref()
            .map(|book| walked_in_pieces(book, read.clone()));
        assert!(long <= 5 * short, "{format}: {short} and {long}");
    }
}

#[test]
fn reading_each_section_or_clause_looks_at_the_whole_only_once() {
    let (document, before) = (book(CHAPTERS), (WALKED.get(), SURVEYS.get()));
    for number in (1..=CHAPTERS).rev() {
        for name in [format!("Part {number}"), format!("Clause {number}")] {
            next(&document, &json!({"section": name}));
        }
    }
    let walked = WALKED.get() - before.0;
    assert!(walked < 5 * PARAGRAPHS + 32 * 2 * CHAPTERS, "{walked}");
    assert_eq!(SURVEYS.get() - before.1, 1);
}
