//! Tracked changes and comments.

use docx::{ReadFormat, View};
use serde_json::json;

use crate::files::*;

#[test]
fn a_tracked_replacement_across_a_link_edge_keeps_the_link() {
    let mut document = open_case("link-edge.docx");
    let original = markdown(&document);
    track(
        &mut document,
        json!({"op": "replace", "find": "the price", "with": "our fee"}),
    );
    let accepted = after(&document, json!({"op": "accept"}));
    assert_eq!(text(&accepted), "See our fee list today.\n");
    assert_eq!(
        markdown(&accepted),
        original.replace("the [price", "our [fee")
    );
    assert_eq!(
        markdown(&after(&document, json!({"op": "reject"}))),
        original
    );
}

#[test]
fn changes_are_resolved_by_id_and_by_author() {
    let mut document = create("a b c");
    let first = track(
        &mut document,
        json!({"op": "replace", "find": "a", "with": "x"}),
    );
    track(
        &mut document,
        json!({"op": "replace", "find": "b", "with": "y"}),
    );
    attempt(
        &mut document,
        json!({"op": "replace", "find": "c", "with": "z"}),
        Some("Sales"),
    )
    .unwrap();
    apply(
        &mut document,
        json!([{"op": "reject", "ids": first[0].changes}, {"op": "accept", "author": "Sales"}]),
    );
    assert_eq!(text(&document), "a y z\n");
    assert_eq!(
        document.read(ReadFormat::Text, View::Original).unwrap(),
        "a b z\n"
    );
    assert!(refusal(&mut document, json!({"op": "accept", "ids": [999]}), None).contains("999"));
}

#[test]
fn an_edit_inside_anothers_insertion_is_a_change_of_its_own() {
    let mut document = create("start");
    track(
        &mut document,
        json!({"op": "insert", "block": "b1", "position": "end", "text": " one two three"}),
    );
    attempt(
        &mut document,
        json!({"op": "replace", "find": "two", "with": "2"}),
        Some("Sales"),
    )
    .unwrap();
    assert_eq!(text(&document), "start one 2 three\n");
    assert_eq!(
        text(&after(
            &document,
            json!({"op": "reject", "author": "Sales"})
        )),
        "start one two three\n"
    );
    assert_eq!(text(&after(&document, json!({"op": "reject"}))), "start\n");
}

#[test]
fn rejected_formatting_gives_back_the_same_xml() {
    let mut document = create("# *Title*\n\ntext");
    let before = xml(&document, MAIN);
    track(
        &mut document,
        json!({"op": "format", "story": "body", "format": {"bold": true, "align": "center"}}),
    );
    assert!(markdown(&document).contains("**text**"));
    apply(&mut document, json!({"op": "reject"}));
    assert_eq!(xml(&document, MAIN), before);
}

#[test]
fn what_cannot_be_tracked_is_refused() {
    let mut document = create("# Head\n\n| a | b |\n|-|-|");
    for op in [
        json!({"op": "page", "size": "A5"}),
        json!({"op": "style", "name": "New"}),
        json!({"op": "properties", "title": "x"}),
        json!({"op": "format", "block": "b1", "link": "#x"}),
        json!({"op": "table", "block": "b2", "action": "merge"}),
        json!({"op": "table", "block": "b2", "cells": "A", "action": "delete"}),
    ] {
        assert!(refusal(&mut document, op, Some("Legal")).contains("cannot be a tracked change"));
    }
}

#[test]
fn a_file_without_styles_or_comments_takes_a_heading_a_list_and_a_thread() {
    let mut document = open_case("minimal.docx");
    let made = apply(
        &mut document,
        json!([
            {"op": "append", "markdown": "# Heading\n\n- item"},
            {"op": "comment", "find": "plain", "text": "Why?", "author": "Legal"},
        ]),
    );
    let id = made[1].comments[0];
    apply(
        &mut document,
        json!({"op": "comment", "id": id, "text": "Because.", "author": "Sales", "resolved": true}),
    );
    let comments = listing(&document, "comments");
    assert_eq!(
        (&comments[0]["text"], &comments[0]["resolved"]),
        (&json!("Why?"), &json!(true))
    );
    assert_eq!(comments[1]["reply_to"], id, "{comments:?}");
    assert_eq!(text(&document), "One plain paragraph.\nHeading\n• item\n");
    let folder = tempfile::tempdir().unwrap();
    let input = crate::parts::case("minimal.docx");
    crate::validity::keep(folder.path(), "thread", Some(&input), &document);
    crate::validity::check(folder.path());

    apply(
        &mut document,
        json!({"op": "comment", "id": id, "delete": true}),
    );
    assert!(listing(&document, "comments").is_empty());
    assert!(!xml(&document, MAIN).contains("comment"));
    assert!(!xml(&document, "word/commentsExtended.xml").contains("paraId"));
}

#[test]
fn untracked_text_is_never_part_of_anothers_insertion() {
    for (op, new) in [
        (
            json!({"op": "replace", "find": "100", "with": "120"}),
            "120",
        ),
        (
            json!({"op": "replace", "find": "100", "with": "100 net"}),
            " net",
        ),
        (
            json!({"op": "replace", "find": "100", "markdown": "*120*"}),
            "120",
        ),
        (
            json!({"op": "replace", "block": "b1", "with": "Fee: 120 euro"}),
            "120",
        ),
        (
            json!({"op": "replace", "block": "b1", "markdown": "Fee: **120** euro"}),
            "120",
        ),
        (
            json!({"op": "insert", "find": "10", "position": "end", "text": "5"}),
            "5",
        ),
    ] {
        let document = after(&open_case("rules/their-ins.docx"), op.clone());
        for change in listing(&document, "changes") {
            assert!(!change["text"].as_str().unwrap().contains(new), "{op}");
        }
        let rejected = after(&document, json!({"op": "reject"}));
        assert_eq!(text(&rejected), format!("Fee: {new}\n"), "{op}");
    }
}

#[test]
fn formatting_is_never_part_of_anothers_change() {
    let mut document = create("word");
    let format = |format| json!({"op": "format", "find": "word", "format": format});
    track(&mut document, format(json!({"bold": true})));
    let untracked = after(&document, format(json!({"italic": true})));
    let rejected = after(&untracked, json!({"op": "reject"}));
    assert_eq!(markdown(&rejected), "*word*\n");
    attempt(
        &mut document,
        format(json!({"italic": true})),
        Some("Sales"),
    )
    .unwrap();
    assert_eq!(listing(&document, "changes")[0]["author"], "Sales");
    let rejected = after(&document, json!({"op": "reject"}));
    assert_eq!(markdown(&rejected), "word\n");
}

#[test]
fn the_last_mark_of_the_body_or_a_cell_is_never_inserted_or_deleted_by_new_blocks() {
    let original = create("| Head |\n|-|\n| Cell |\n\n# Last");
    let (cell, last) = (id_of(&original, "Cell"), id_of(&original, "Last"));
    for markdown in ["Added", "- One\n- Two", "| a |\n|-|\n| b |"] {
        for op in [
            json!({"op": "append", "markdown": markdown}),
            json!({"op": "insert", "block": last, "markdown": markdown}),
            json!({"op": "insert", "block": cell, "markdown": markdown}),
            json!({"op": "replace", "block": last, "markdown": format!("{markdown}\n\nMore")}),
            json!({"op": "replace", "block": cell, "markdown": format!("{markdown}\n\nMore")}),
        ] {
            let mut document = original.clone();
            track(&mut document, op.clone());
            let main = xml(&document, MAIN);
            let ending = if op["block"] == cell {
                "</w:tc>"
            } else {
                "<w:sectPr"
            };
            let container = &main[..main.rfind(ending).unwrap()];
            let paragraph = &container[container
                .rfind("<w:p>")
                .max(container.rfind("<w:p/>"))
                .unwrap()..];
            let mark = paragraph.split_once("</w:pPr>").unwrap_or_default().0;
            assert!(!container.ends_with("</w:tbl>"), "{op}");
            assert!(
                !mark.contains("<w:ins ") && !mark.contains("<w:del "),
                "{op}"
            );

            let rejected = after(&document, json!({"op": "reject"}));
            assert_eq!(xml(&rejected, MAIN), xml(&original, MAIN), "{op}");
            assert_eq!(listing(&rejected, "blocks"), listing(&original, "blocks"));
            let accepted = after(&document, json!({"op": "accept"}));
            let untracked = after(&original, op.clone());
            assert_eq!(
                crate::files::markdown(&accepted),
                crate::files::markdown(&untracked),
                "{op}"
            );
        }
    }
}

#[test]
fn a_rejected_append_leaves_what_was_added_around_it() {
    let mut document = create("Start");
    let append = |markdown| json!({"op": "append", "markdown": markdown});
    let first = track(&mut document, append("# One"));
    let second = track(&mut document, append("- Two"));
    apply(
        &mut document,
        json!({"op": "insert", "block": "b1", "markdown": "> Plain"}),
    );
    let reject = |ids| markdown(&after(&document, json!({"op": "reject", "ids": ids})));
    assert_eq!(reject(&second[0].changes), "Start\n\n> Plain\n\n# One\n");
    assert_eq!(reject(&first[0].changes), "Start\n\n> Plain\n\n- Two\n");
    let rejected = after(&document, json!({"op": "reject"}));
    assert_eq!(markdown(&rejected), "Start\n\n> Plain\n");
}

#[test]
fn a_last_paragraph_that_word_cannot_remove_loses_its_style_when_it_is_rejected() {
    for original in [create(""), create("| Head |\n|-|\n| Cell |")] {
        for (markdown, style) in [("# Added", "Heading1"), ("- One\n- Two", "ListParagraph")] {
            let mut document = original.clone();
            track(&mut document, json!({"op": "append", "markdown": markdown}));
            let main = xml(&document, MAIN);
            let (last, record) = main[main.rfind("<w:p>").unwrap()..]
                .split_once("<w:pPrChange ")
                .unwrap();
            assert!(
                last.contains(style) && !record.contains("pStyle") && !record.contains("numPr")
            );
            let rejected = after(&document, json!({"op": "reject"}));
            assert_eq!(xml(&rejected, MAIN), xml(&original, MAIN));
        }
    }
}

#[test]
fn all_comments_or_all_of_one_author_are_deleted_at_once() {
    let mut document = create("One two three");
    let comment =
        |find, author| json!({"op": "comment", "find": find, "text": "?", "author": author});
    let made = apply(
        &mut document,
        json!([
            comment("One", "Al"),
            comment("two", "Bo"),
            comment("three", "Cy")
        ]),
    );
    let reply = json!({"op": "comment", "id": made[0].comments[0], "text": "!", "author": "Bo"});
    apply(&mut document, reply);
    let mut delete = json!({"op": "comment", "all": true, "delete": true, "author": "Al"});
    assert_eq!(apply(&mut document, delete.clone())[0].count, 2);
    delete["author"] = json!(null);
    assert_eq!(apply(&mut document, delete.clone())[0].count, 2);
    assert!(!crate::scrub::everything(&document).contains("comment"));
    assert!(refusal(&mut document, delete, None).contains("no such comment"));
}
