//! What an edit reads, which its result does not show.

use serde_json::json;

use super::place::summaries::SUMMARIZED;
use crate::package::BUILT;
use crate::wml::fields::SURVEYS;
use crate::{Document, EditContext, Limits, Op};

#[test]
fn repeated_edits_index_no_part_and_no_table_again() {
    let markdown = "| A | B |\n|-|-|\n| 1 | 2 |\n\nText";
    let mut document = Document::from_markdown(markdown, Limits::default()).unwrap();
    let mut round = |number: usize| {
        let before = BUILT.get();
        let item = format!("1. [a](https://example.com/{number})[^1]\n\n[^1]: Note");
        let ops: Vec<Op> = serde_json::from_value(json!([
            {"op": "append", "markdown": item},
            {"op": "insert", "block": "b1", "position": "before", "text": "Above"},
            {"op": "table", "block": "b1", "cells": "2", "action": "insert_after", "values": [["x"]]},
            {"op": "table", "block": "b1", "cells": "B3", "values": [["y"]], "format": {"shading": "red"}},
            {"op": "table", "block": "b1", "cells": "2", "action": "delete"},
        ]))
        .unwrap();
        document.edit(&ops, &EditContext::default()).unwrap();
        BUILT.get() - before
    };
    assert!(round(0) + round(1) > 0);
    assert_eq!((2..6).map(round).sum::<usize>(), 0);
}

#[test]
fn only_an_edit_of_what_a_field_depends_on_surveys_the_document() {
    let supply = include_bytes!("../../../tests/cases/rules/supply.docx");
    let mut document = Document::open(supply.to_vec(), Limits::default()).unwrap();
    let mut reads = |op| {
        let before = (SURVEYS.get(), BUILT.get());
        let ops: Vec<Op> = serde_json::from_value(json!([op])).unwrap();
        document.edit(&ops, &EditContext::default()).unwrap();
        (SURVEYS.get() - before.0, BUILT.get() - before.1)
    };
    let append = json!({"op": "append", "markdown": "Signed\n\n| A |\n|-|\n| 1 |"});
    let reword = |find, with| json!({"op": "replace", "find": find, "with": with, "occurrence": 1});
    assert_eq!(
        reads(append.clone()).0 + reads(reword("Signed", "Sealed")).0,
        0
    );
    for op in [
        append,
        reword("Sealed", "Signed"),
        json!({"op": "format", "find": "Signed", "all": true, "format": {"align": "right"}}),
        json!({"op": "delete", "find": "Signed", "occurrence": 2}),
    ] {
        assert_eq!(reads(op.clone()), (0, 0), "{op}");
    }
    for op in [
        json!({"op": "style", "name": "Aside", "format": {"bold": true}}),
        json!({"op": "style", "name": "Aside", "delete": true}),
        json!({"op": "append", "markdown": "1. First\n2. Second"}),
        json!({"op": "format", "find": "Signed", "bookmark": "signature"}),
    ] {
        assert_eq!(reads(op.clone()).0, 0, "{op}");
    }
    // A reference to a clause's number does not depend on the words of any clause.
    assert_eq!(reads(reword("interest", "no interest")).0, 0);
    assert_eq!(reads(reword("crates", "boxes")).0, 0);
    assert!(reads(json!({"op": "insert", "find": "monthly", "text": "New"})).0 > 0);
}

#[test]
fn rewording_a_heading_that_the_contents_do_not_list_surveys_nothing() {
    let markdown = "Front\n\n# Terms\n\n## Fees\n\n### Pay monthly";
    let mut document = Document::from_markdown(markdown, Limits::default()).unwrap();
    let paginate = |_: &Document| {
        let pages = ["_Toc000002", "_Toc000003"].map(|name| (name.to_owned(), "1".to_owned()));
        Ok(pages.into_iter().collect())
    };
    let context = EditContext {
        paginate: &paginate,
        ..EditContext::default()
    };
    let mut surveys = |op| {
        let before = SURVEYS.get();
        let ops: Vec<Op> = serde_json::from_value(json!([op])).unwrap();
        document.edit(&ops, &context).unwrap();
        SURVEYS.get() - before
    };
    surveys(json!({"op": "toc", "block": "b1", "levels": 2}));
    assert_eq!(
        surveys(json!({"op": "replace", "block": "b4", "with": "Pay weekly"})),
        0
    );
    assert!(surveys(json!({"op": "replace", "block": "b3", "with": "Prices"})) > 0);
}

#[test]
fn an_operation_on_one_place_reads_only_what_is_near_it() {
    let markdown = String::from_iter(
        (1..=800).map(|n| format!("Clause {n} applies.[^{n}]\n\n[^{n}]: Note {n}.\n\n")),
    );
    let mut document = Document::from_markdown(&markdown, Limits::default()).unwrap();
    let places = [100, 300, 500, 700].map(|n| {
        let found = document.find(&format!("Clause {n} ")).unwrap();
        (n, found.matches[0].block.unwrap().to_string())
    });
    let mut run = |op, track| {
        let before = (SUMMARIZED.get(), BUILT.get() + SURVEYS.get());
        let ops: Vec<Op> = serde_json::from_value(json!([op])).unwrap();
        let context = EditContext {
            track,
            ..EditContext::default()
        };
        let result = document.edit(&ops, &context).unwrap().results.remove(0);
        (
            result,
            SUMMARIZED.get() - before.0,
            BUILT.get() + SURVEYS.get() - before.1,
        )
    };
    // The first rounds make the parts and their indexes.
    for (round, (n, block)) in places.into_iter().enumerate() {
        let mut local = |op: serde_json::Value, track| {
            let (result, stretches, wholes) = run(op.clone(), track);
            assert!(
                round < 2 || stretches <= 12 && wholes == 0,
                "{op}: {stretches}, {wholes}"
            );
            result
        };

        let change = local(
            json!({"op": "insert", "block": block, "text": "New"}),
            Some("Legal"),
        );
        local(json!({"op": "accept", "ids": change.changes}), None);
        local(
            json!({"op": "replace", "find": format!("Clause {n} applies"), "with": "Void"}),
            None,
        );
        local(
            json!({"op": "replace", "find": format!("Note {n}."), "with": "None."}),
            None,
        );
        let id = local(
            json!({"op": "comment", "block": block, "text": "Why?"}),
            None,
        )
        .comments[0];
        local(json!({"op": "comment", "id": id, "text": "So."}), None);
        local(json!({"op": "comment", "id": id, "delete": true}), None);
        local(
            json!({"op": "page", "block": block, "break": "next_page", "margins": "2cm"}),
            None,
        );
        local(json!({"op": "delete", "block": block}), None);
    }
}
