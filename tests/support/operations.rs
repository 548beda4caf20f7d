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

/// The name of a case of [`Targets::ops`].
pub type Kind = &'static str;

/// Those that can be tracked come first, and `protect` is the last.
#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    "insert Markdown", "insert text", "insert inline", "replace all", "replace inline",
    "replace a block's text", "replace a block", "delete", "move", "format text", "insert a row",
    "delete a row", "delete a range", "format a block", "link", "insert a column",
    "delete a column", "merge cells", "comment", "change a style", "section", "header",
    "properties", "contents", "delete a style", "resolve", "caption", "reference",
    "list of tables", "update fields", "content control", "merge", "insert a document",
    "legal list", "new style", "watermark", "redact", "delete comments", "scrub", "protect",
];
pub const TRACKABLE: &[Kind] = KINDS.split_at(12).0;
/// All but `protect`, after which a document refuses most others.
pub const UNPROTECTING: &[Kind] = KINDS.split_at(KINDS.len() - 1).0;
/// Those that remove tracked changes or comments.
pub const REMOVING: &[Kind] = &["resolve", "delete comments", "scrub"];
/// Those that need the numbers of pages.
pub const PAGINATING: &[Kind] = &["contents", "list of tables"];

pub fn any_of(kinds: &[Kind], random: &mut Rng) -> Kind {
    kinds[random.usize(..kinds.len())]
}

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
    pub fn ops(&self, random: &mut Rng, kind: Kind) -> Vec<Value> {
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
            "insert Markdown" => {
                json!({"op": "insert", "block": block, "position": side, "markdown": markdown})
            }
            "insert text" => {
                json!({"op": "insert", "block": block, "position": side, "text": "Literal\ttext"})
            }
            "insert inline" => {
                json!({"op": "insert", "find": find, "occurrence": 1, "position": edge, "markdown": inline})
            }
            "replace all" => {
                json!({"op": "replace", "find": find, "all": true, "with": "new words"})
            }
            "replace inline" => {
                json!({"op": "replace", "find": find, "occurrence": 1, "markdown": inline})
            }
            "replace a block's text" => {
                json!({"op": "replace", "block": block, "with": format!("Now {find} only")})
            }
            "replace a block" => json!({"op": "replace", "block": block, "markdown": markdown}),
            "delete" => json!({"op": "delete", "block": block}),
            "move" => json!({"op": "move", "block": block, side: other}),
            "format text" => json!({"op": "format", "find": find, "occurrence": 1, "format": look}),
            "insert a row" => {
                json!({"op": "table", "block": table, "cells": row, "action": insert, "values": [["**v**"]]})
            }
            "delete a row" => {
                json!({"op": "table", "block": table, "cells": row, "action": "delete"})
            }
            "delete a range" => json!({"op": "delete", "block": block, "through": other}),
            "format a block" => {
                json!({"op": "format", "block": block, "format": {"list": "number", "style": "Quote", "borders": ["all"], "italic": true}})
            }
            "link" => {
                json!({"op": "format", "find": find, "occurrence": 1, "link": "https://example.com/l", "bookmark": name})
            }
            "insert a column" => {
                json!({"op": "table", "block": table, "cells": column, "action": insert, "header_rows": 1, "format": {"shading": "#eee", "borders": ["all"]}})
            }
            "delete a column" => {
                json!({"op": "table", "block": table, "cells": column, "action": "delete"})
            }
            "merge cells" => {
                json!({"op": "table", "block": table, "cells": "A1:B2", "action": "merge"})
            }
            "comment" => {
                json!({"op": "comment", "find": find, "occurrence": 1, "text": "A\nremark"})
            }
            "change a style" => json!({"op": "style", "name": "Heading 2", "format": look}),
            "section" => {
                json!({"op": "page", "block": block, "break": "next_page", "orientation": "landscape", "margins": "2cm", "columns": 2})
            }
            "header" => {
                json!({"op": "page", "header": "![l](logo.png)\tRight", "footer": "{page}", "first_header": "", "first_number": 3})
            }
            "properties" => json!({"op": "properties", "title": "T", "keywords": "k"}),
            "contents" => {
                json!([{"op": "append", "markdown": "# Listed"}, {"op": "toc", "story": "body", "position": "start"}])
            }
            "delete a style" => json!({"op": "style", "name": "Quote", "delete": true}),
            "resolve" => json!({"op": one_of(&["accept", "reject"])}),
            "caption" => json!([
                {"op": "insert", "block": block, "position": side, "markdown": "Figure {#}: Sales"},
                {"op": "reference", "find": find, "occurrence": 1, "position": edge, "to": "Figure 1"},
            ]),
            "reference" => {
                json!({"op": "reference", "find": find, "occurrence": 1, "to": block, "show": "text"})
            }
            "list of tables" => json!([
                {"op": "append", "markdown": "Table {#}: Costs"},
                {"op": "toc", "block": block, "position": side, "captions": "Table"},
                {"op": "reference", "block": other, "position": edge, "to": "Table 1", "show": "page"},
            ]),
            "update fields" => json!({"op": "update_fields"}),
            "content control" => {
                json!({"op": "field", "find": find, "occurrence": 1, "name": name, "kind": one_of(&["text", "date", "checkbox"])})
            }
            "merge" => json!([
                {"op": "field", "find": find, "occurrence": 1, "name": "total", "switches": "\\# 0.00"},
                {"op": "merge", "data": {"total": 12.5}, "blanks": true},
            ]),
            "insert a document" => {
                json!({"op": "insert", "block": block, "document": "other.docx", "keep": one_of(&["content", "look", "pages"])})
            }
            "legal list" => json!({"op": "format", "block": block, "format": {"list": "legal"}}),
            "new style" => json!([
                {"op": "style", "name": name, "based_on": "Normal", "format": look},
                {"op": "format", "block": block, "format": {"style": name}},
                {"op": "style", "name": name, "rename": format!("Former {name}")},
            ]),
            "watermark" => json!({"op": "watermark", "text": one_of(&["DRAFT", "Copy", ""])}),
            "redact" => json!({"op": "redact", "find": find}),
            "delete comments" => json!({"op": "comment", "all": true, "delete": true}),
            "scrub" => {
                json!({"op": "scrub", "except": [one_of(&["changes", "comments", "unused"])]})
            }
            "protect" => {
                json!({"op": "protect", "allow": one_of(&["nothing", "comments", "tracked_changes", "forms"])})
            }
            _ => panic!("no kind is named {kind}"),
        };
        match ops {
            Value::Array(several) => several,
            one => vec![one],
        }
    }
}
