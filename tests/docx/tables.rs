//! The `table` operation.

use docx::Document;
use serde_json::{Value, json};

use crate::files::*;

const TABLE: &str = "| A | B | C |\n|-|-|-:|\n| 1 | 2 | 3 |\n| 4 | 5 | 6 |";

fn changed(steps: Value) -> Document {
    let mut document = create(TABLE);
    for mut step in steps.as_array().unwrap().clone() {
        (step["op"], step["block"]) = ("table".into(), "b1".into());
        apply(&mut document, step);
    }
    document
}

#[test]
fn rows_and_columns_are_set_added_and_deleted() {
    for (step, expected) in [
        (
            json!({"cells": "B2", "values": [["-", "1."], [""]]}),
            "A B C/1 - 1./4  6/",
        ),
        (
            json!({"action": "insert_after", "values": [["7", "8", "9"]]}),
            "A B C/1 2 3/4 5 6/7 8 9/",
        ),
        (
            json!({"cells": "2", "action": "insert_before", "values": [["x", "y", "z"]]}),
            "A B C/x y z/1 2 3/4 5 6/",
        ),
        (
            json!({"cells": "A", "action": "insert_after", "values": [["N"], ["x"], ["y"]]}),
            "A N B C/1 x 2 3/4 y 5 6/",
        ),
        (json!({"cells": "1:2", "action": "delete"}), "4 5 6/"),
        (json!({"cells": "B", "action": "delete"}), "A C/1 3/4 6/"),
        (json!({"cells": "A:C", "action": "delete"}), ""),
    ] {
        assert_eq!(
            text(&changed(json!([step])))
                .replace('\t', " ")
                .replace('\n', "/"),
            expected
        );
    }
}

#[test]
fn a_row_below_the_header_looks_like_the_data() {
    let main = xml(
        &changed(json!([{"cells": "1", "action": "insert_after"}])),
        MAIN,
    );
    assert_eq!(
        (
            main.matches("<w:tblHeader").count(),
            main.matches("\"right\"").count()
        ),
        (1, 4)
    );
}

#[test]
fn a_new_row_does_not_look_like_a_paragraph_that_is_tracked_as_deleted() {
    let mut document = create("| Sum |\n|--:|\n| 12 |");
    let [table] = &listing(&document, "tables")[..] else {
        panic!("there is one table");
    };
    let row = json!({"op": "table", "block": table["id"], "cells": "2", "action": "insert_after"});
    let block = document.find("12").unwrap().matches[0].block;
    let nested = json!({"op": "replace", "block": block, "markdown": "| a |\n|:-:|\n| b |"});
    attempt(&mut document, json!([nested, row]), Some("Legal")).unwrap();
    let main = xml(&document, MAIN);
    let (_, added) = main.rsplit_once("<w:tr>").unwrap();
    assert!(added.contains(r#"<w:jc w:val="center"/>"#), "{added}");
}

#[test]
fn merged_cells_keep_all_text_and_follow_later_changes() {
    let merge = json!({"cells": "A2:B3", "action": "merge"});
    let count = |steps: Value, what: &str| xml(&changed(steps), MAIN).matches(what).count();
    let document = changed(json!([merge]));
    assert!(
        ["1", "2", "4", "5"]
            .iter()
            .all(|it| document.find(it).unwrap().total == 1)
    );
    assert_eq!(
        count(
            json!([merge, {"cells": "A", "action": "insert_after"}]),
            "<w:gridSpan w:val=\"3\""
        ),
        2
    );
    assert_eq!(
        count(
            json!([merge, {"cells": "2", "action": "insert_after"}]),
            "<w:vMerge"
        ),
        3
    );
    assert_eq!(
        count(
            json!([merge, {"cells": "2", "action": "delete"}]),
            "restart"
        ),
        1
    );
    assert_eq!(
        count(
            json!([merge, {"cells": "B", "action": "delete"}]),
            "gridSpan"
        ),
        0
    );
    let cut = json!({"op": "table", "block": "b1", "cells": "B2:C2", "action": "merge"});
    assert!(refusal(&mut document.clone(), cut, None).contains("merged cell"));
}

#[test]
fn widths_lines_shading_and_header_rows_are_set() {
    let main = xml(
        &changed(json!([
            {"widths": ["1in", "2in", "72pt"], "header_rows": 2},
            {"cells": "3", "format": {"shading": "#eee", "borders": ["top"], "bold": true}},
        ])),
        MAIN,
    );
    for (what, count) in [
        ("w:w=\"2880\"", 4),
        ("<w:tblHeader", 2),
        ("EEEEEE", 3),
        ("<w:top w:val=\"single\"", 3),
    ] {
        assert_eq!(main.matches(what).count(), count, "{what}");
    }
    let past = json!({"op": "table", "find": "6", "cells": "C3", "values": [["a", "b"]]});
    assert!(refusal(&mut create(TABLE), past, None).contains("past the table"));
}
