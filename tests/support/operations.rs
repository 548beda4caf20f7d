//! Operations of every kind, aimed at random places of a document. They call for the picture
//! `logo.png` and the document `other.docx`.

// Each test executable uses its own share of these.
#![allow(dead_code)]

use docx::{Document, ReadFormat, View};
use fastrand::Rng;
use serde_json::{Value, json};

const CONTENT: [&str; 7] = [
    "Plain **bold** <&>",
    "A [link](https://example.com/p) and ![logo](logo.png)",
    "Noted[^1]\n\n[^1]: A [note](https://example.com/n).",
    "## Added\n\n1. One\n2. Two",
    "| H | I |\n|-|-|\n| j | k |\n| l | m |",
    "> Quoted\n\n\\newpage",
    "- Item",
];
/// The kinds of operation below this can be tracked.
pub const TRACKABLE: usize = 12;
pub const MOVE: usize = 8;
pub const RESOLVE: usize = 25;
/// The kinds of operation that remove tracked changes or comments.
pub const REMOVING: [usize; 3] = [RESOLVE, 37, 38];
/// The kinds of operation that need the numbers of pages.
pub const PAGINATING: [usize; 2] = [23, 28];
pub const PROTECT: usize = 39;
pub const KINDS: usize = 40;

fn ids(document: &Document, format: ReadFormat) -> Vec<String> {
    let listing = document.read(format, View::Final).unwrap();
    let id = |line| {
        let item: Value = serde_json::from_str(line).unwrap();
        Some(item["id"].as_str()?.to_owned())
    };
    listing.lines().filter_map(id).collect()
}

/// What operations can aim at.
pub struct Targets {
    pub blocks: Vec<String>,
    tables: Vec<String>,
    words: Vec<String>,
}

impl Targets {
    pub fn of(document: &Document) -> Self {
        let text = document.read(ReadFormat::Text, View::Final).unwrap();
        Self {
            blocks: ids(document, ReadFormat::Blocks),
            tables: ids(document, ReadFormat::Tables),
            words: text.split_whitespace().take(500).map(Into::into).collect(),
        }
    }

    /// One operation of this kind, with those that it needs before or after it.
    pub fn ops(&self, random: &mut Rng, kind: usize) -> Vec<Value> {
        let mut pick = |from: &[String]| random.choice(from).cloned().unwrap_or("b1".to_owned());
        let (block, other, table, find) = (
            pick(&self.blocks),
            pick(&self.blocks),
            pick(&self.tables),
            pick(&self.words),
        );
        let (markdown, inline) = (
            CONTENT[random.usize(..CONTENT.len())],
            CONTENT[random.usize(..3)],
        );
        let (side, edge) = (
            ["before", "after"][random.usize(..2)],
            ["start", "end"][random.usize(..2)],
        );
        let (row, column) = (
            random.usize(1..3).to_string(),
            ["A", "B"][random.usize(..2)],
        );
        let (insert, name) = (format!("insert_{side}"), format!("N{}", random.u32(..)));
        let look = json!({"bold": true, "size": 9, "font": "Arial", "highlight": "yellow", "align": "right", "first_line": "-1cm", "space_after": 3});
        let mut one_of = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let ops = match kind {
            0 => json!({"op": "insert", "block": block, "position": side, "markdown": markdown}),
            1 => json!({"op": "insert", "block": block, "position": side, "text": "Literal\ttext"}),
            2 => {
                json!({"op": "insert", "find": find, "occurrence": 1, "position": edge, "markdown": inline})
            }
            3 => json!({"op": "replace", "find": find, "all": true, "with": "new words"}),
            4 => json!({"op": "replace", "find": find, "occurrence": 1, "markdown": inline}),
            5 => json!({"op": "replace", "block": block, "with": format!("Now {find} only")}),
            6 => json!({"op": "replace", "block": block, "markdown": markdown}),
            7 => json!({"op": "delete", "block": block}),
            8 => json!({"op": "move", "block": block, side: other}),
            9 => json!({"op": "format", "find": find, "occurrence": 1, "format": look}),
            10 => {
                json!({"op": "table", "block": table, "cells": row, "action": insert, "values": [["**v**"]]})
            }
            11 => json!({"op": "table", "block": table, "cells": row, "action": "delete"}),
            12 => json!({"op": "delete", "block": block, "through": other}),
            13 => {
                json!({"op": "format", "block": block, "format": {"list": "number", "style": "Quote", "borders": ["all"], "italic": true}})
            }
            14 => {
                json!({"op": "format", "find": find, "occurrence": 1, "link": "https://example.com/l", "bookmark": name})
            }
            15 => {
                json!({"op": "table", "block": table, "cells": column, "action": insert, "header_rows": 1, "format": {"shading": "#eee", "borders": ["all"]}})
            }
            16 => json!({"op": "table", "block": table, "cells": column, "action": "delete"}),
            17 => json!({"op": "table", "block": table, "cells": "A1:B2", "action": "merge"}),
            18 => json!({"op": "comment", "find": find, "occurrence": 1, "text": "A\nremark"}),
            19 => json!({"op": "style", "name": "Heading 2", "format": look}),
            20 => {
                json!({"op": "page", "block": block, "break": "next_page", "orientation": "landscape", "margins": "2cm", "columns": 2})
            }
            21 => {
                json!({"op": "page", "header": "![l](logo.png)\tRight", "footer": "{page}", "first_header": "", "first_number": 3})
            }
            22 => json!({"op": "properties", "title": "T", "keywords": "k"}),
            23 => {
                json!([{"op": "append", "markdown": "# Listed"}, {"op": "toc", "story": "body", "position": "start"}])
            }
            24 => json!({"op": "style", "name": "Quote", "delete": true}),
            25 => json!({"op": one_of(&["accept", "reject"])}),
            26 => json!([
                {"op": "insert", "block": block, "position": side, "markdown": "Figure {#}: Sales"},
                {"op": "reference", "find": find, "occurrence": 1, "position": edge, "to": "Figure 1"},
            ]),
            27 => {
                json!({"op": "reference", "find": find, "occurrence": 1, "to": block, "show": "text"})
            }
            28 => json!([
                {"op": "append", "markdown": "Table {#}: Costs"},
                {"op": "toc", "block": block, "position": side, "captions": "Table"},
                {"op": "reference", "block": other, "position": edge, "to": "Table 1", "show": "page"},
            ]),
            29 => json!({"op": "update_fields"}),
            30 => {
                json!({"op": "field", "find": find, "occurrence": 1, "name": name, "kind": one_of(&["text", "date", "checkbox"])})
            }
            31 => json!([
                {"op": "field", "find": find, "occurrence": 1, "name": "total", "switches": "\\# 0.00"},
                {"op": "merge", "data": {"total": 12.5}, "blanks": true},
            ]),
            32 => {
                json!({"op": "insert", "block": block, "document": "other.docx", "keep": one_of(&["content", "look", "pages"])})
            }
            33 => json!({"op": "format", "block": block, "format": {"list": "legal"}}),
            34 => json!([
                {"op": "style", "name": name, "based_on": "Normal", "format": look},
                {"op": "format", "block": block, "format": {"style": name}},
                {"op": "style", "name": name, "rename": format!("Former {name}")},
            ]),
            35 => json!({"op": "watermark", "text": one_of(&["DRAFT", "Copy", ""])}),
            36 => json!({"op": "redact", "find": find}),
            37 => json!({"op": "comment", "all": true, "delete": true}),
            38 => json!({"op": "scrub", "except": [one_of(&["changes", "comments", "unused"])]}),
            _ => {
                json!({"op": "protect", "allow": one_of(&["nothing", "comments", "tracked_changes", "forms"])})
            }
        };
        match ops {
            Value::Array(several) => several,
            one => vec![one],
        }
    }
}
