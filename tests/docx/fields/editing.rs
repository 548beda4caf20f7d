//! A batch updates the results that it outdates, and no others.

use docx::{EditContext, OutdatedFields, ReadFormat, View};

use super::*;

fn new_clause() -> serde_json::Value {
    json!({"op": "insert", "find": "Invoices are monthly.", "text": "Invoices are by email."})
}

#[test]
fn a_new_clause_renumbers_the_reference_to_a_later_one() {
    let document = after(&rule("supply"), new_clause());
    assert!(text(&document).contains("3.2 Invoices are by email."));
    assert!(text(&document).contains("subject to clause 3.3, every week"));
}

#[test]
fn a_tracked_batch_tracks_the_references_that_it_changes() {
    let (original, mut document) = (rule("supply"), rule("supply"));
    let changes = track(&mut document, new_clause()).remove(0).changes;
    track(
        &mut document,
        json!({"op": "insert", "find": "by email.", "text": "Or by post."}),
    );
    let markup = document.read(ReadFormat::Text, View::Markup).unwrap();
    assert!(
        markup.contains("3.2") && markup.contains("3.4") && text(&document).contains("clause 3.4,")
    );
    let listed = listing(&document, "changes");
    let of_reference = listed
        .iter()
        .filter(|change| change["block"] == id_of(&document, "crates"));
    let of_reference = Vec::from_iter(of_reference.map(|change| {
        assert!(changes.contains(&change["id"].as_i64().unwrap()));
        (
            change["type"].as_str().unwrap(),
            change["text"].as_str().unwrap(),
        )
    }));
    assert_eq!(of_reference, [("delete", "3.2"), ("insert", "3.4")]);
    assert_eq!(
        text(&after(&document, json!({"op": "reject"}))),
        text(&original)
    );
}

#[test]
fn keep_updates_nothing_and_what_was_wrong_before_stays_until_it_is_asked_for() {
    let mut document = rule("supply");
    let context = EditContext {
        fields: OutdatedFields::Keep,
        ..Default::default()
    };
    document.edit(&ops(new_clause()), &context).unwrap();
    apply(&mut document, new_clause());
    assert!(text(&document).contains("clause 3.2,"));
    assert!(text(&updated(&document)).contains("clause 3.4,"));
}

#[test]
fn a_result_that_the_batch_rewords_itself_stays() {
    let both = json!([{"op": "replace", "find": "3.2", "with": "9.9"}, {"op": "append", "markdown": "1. Item"}]);
    assert!(text(&after(&rule("supply"), both)).contains("clause 9.9,"));
}

#[test]
fn deleting_or_replacing_all_of_a_result_takes_its_field_along() {
    let find = ", subject to clause 3.2,";
    for (op, line) in [
        (json!({"op": "delete", "find": find}), "crates every week."),
        (
            json!({"op": "replace", "find": find, "with": " twice"}),
            "crates twice every week.",
        ),
        (
            json!({"op": "delete", "find": "3.2"}),
            "clause , every week.",
        ),
    ] {
        let (original, mut tracked) = (rule("supply"), rule("supply"));
        track(&mut tracked, op.clone());
        for document in [
            after(&original, op),
            after(&tracked, json!({"op": "accept"})),
        ] {
            assert!(text(&document).contains(line), "{}", text(&document));
            assert!(!xml(&document, MAIN).contains("REF"));
            assert_eq!(fields(&document).len(), 2);
        }
        assert_eq!(
            fields(&after(&tracked, json!({"op": "reject"}))),
            fields(&original)
        );
    }
}

#[test]
fn a_clause_that_is_demoted_takes_the_number_of_its_new_level() {
    let op = json!({"op": "format", "find": "Prices exclude tax.", "format": {"level": 3}});
    let document = after(&rule("supply"), op);
    assert!(
        text(&document).contains("3.2.1 Prices exclude tax."),
        "{}",
        text(&document)
    );
}

#[test]
fn quoted_text_follows_its_bookmark_and_keeps_its_formatting() {
    let bold =
        field("REF party", "Acme Ltd").replace("<w:r><w:t ", "<w:r><w:rPr><w:b/></w:rPr><w:t ");
    let address = marked(
        "address",
        &[paragraph("High Street"), paragraph("Leeds")].concat(),
    );
    let body = [
        line(&[&marked("party", &run("Acme Ltd"))]),
        address,
        line(&[&bold]),
        line(&[&stale("address")]),
    ];
    let mut document = updated(&with_body(&body.concat()));
    apply(
        &mut document,
        json!({"op": "insert", "block": "b1", "position": "before", "text": "First"}),
    );
    apply(
        &mut document,
        json!({"op": "replace", "find": "Acme", "with": "Beta & Sons", "occurrence": 1}),
    );
    apply(
        &mut document,
        json!({"op": "replace", "find": "Leeds", "with": "York", "occurrence": 1}),
    );
    assert_eq!(results(&document), ["Beta & Sons Ltd", "High Street York"]);
    assert!(
        markdown(&document).contains("**Beta & Sons Ltd**"),
        "{}",
        markdown(&document)
    );
}

#[test]
fn totals_and_note_references_follow_their_rows_and_notes() {
    let mut document = updated(&with_body(&table(&[&["1"], &["2"], &["=SUM(ABOVE)"]])));
    apply(
        &mut document,
        json!({"op": "replace", "find": "2", "with": "20"}),
    );
    assert_eq!(results(&document), ["21"]);
    track(
        &mut document,
        json!({"op": "table", "block": "b1", "cells": "1", "action": "delete"}),
    );
    assert_eq!(results(&document), ["20"]);

    let mut parts = saved(&create("One\n\nTwo[^1]\n\n[^1]: Note"));
    let main = String::from_utf8(parts[MAIN].clone()).unwrap();
    let at = main.find("<w:footnoteReference").unwrap();
    let (start, end) = (
        main[..at].rfind("<w:r>").unwrap(),
        at + main[at..].find("</w:p>").unwrap(),
    );
    let note = marked("note", &main[start..end]) + &field(r"NOTEREF note \f \h", "1");
    parts.insert(
        MAIN.into(),
        [&main[..start], &note, &main[end..]].concat().into(),
    );
    let op = json!({"op": "insert", "find": "One", "position": "end", "markdown": "[^a]\n\n[^a]: Earlier"});
    assert_eq!(results(&after(&open(zip(&parts)), op)), ["2"]);
}

#[test]
fn a_reference_to_a_deleted_clause_is_reported_and_not_pointed_at_the_next() {
    let mut document = rule("supply");
    let ops = json!([
        {"op": "delete", "block": id_of(&document, "Late sums")},
        {"op": "delete", "block": id_of(&document, "Invoices")},
    ]);
    assert_eq!(track(&mut document, ops)[0].warnings.len(), 1);
    assert!(text(&document).contains("clause 3.2,"));
}

#[test]
fn a_reference_follows_each_change_to_the_list_that_counts_its_item() {
    let original = after(
        &create("1. One\n2. Two\n3. Three\n\nSee XX"),
        json!({"op": "reference", "find": "XX", "to": "b3"}),
    );
    for (op, number) in [
        (json!({"op": "insert", "block": "b1", "text": "New"}), "4"),
        (json!({"op": "delete", "block": "b1"}), "2"),
        (
            json!({"op": "format", "block": "b1", "format": {"list": "bullet"}}),
            "2",
        ),
        (
            json!({"op": "format", "block": "b2", "format": {"level": 2}}),
            "2",
        ),
        (
            json!({"op": "format", "block": "b3", "format": {"list": "none"}}),
            "0",
        ),
        (json!({"op": "append", "markdown": "- Other"}), "3"),
    ] {
        for author in [None, Some("Legal")] {
            let mut document = original.clone();
            attempt(&mut document, op.clone(), author).unwrap();
            assert_eq!(results(&document), [number], "{op} {author:?}");
        }
    }
}
