//! Runs operations of every kind on a service that nothing disturbs, and notes what they give.
//! Under any signals, the same requests must give the same.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use docx::{Document, EditContext, Limits, Op};
use fastrand::Rng;
use regex::Regex;
use serde_json::{Value, json};
use zip::ZipArchive;

use super::Exchange;
use crate::operations::{KINDS, PAGINATING, TRACKABLE, Targets};
use crate::parts::case;
use crate::service::*;

const STEPS: usize = 4;

/// The life of one session.
pub struct Script {
    pub opening: Value,
    /// Each mutation, with the [`outcome`] of its reply.
    pub steps: Vec<Exchange>,
    parts: BTreeMap<String, String>,
}

impl Script {
    /// Takes the reply to an [`export`] after the last step.
    pub fn check(&self, exported: &Value) {
        let parts = parts(exported);
        assert!(parts.keys().eq(self.parts.keys()), "{:?}", parts.keys());
        for (name, xml) in parts {
            assert_eq!(xml, self.parts[&name], "{name}");
        }
    }
}

pub fn export() -> Value {
    json!({"command": "export", "payload": {"format": "docx", "inline": true}})
}

/// The revision and the result of a reply. Of the comments and changes that it made, only the
/// count is kept, since a reloaded document may give them other free ids.
pub fn outcome(reply: &Value) -> Value {
    let mut result = reply["result"].clone();
    let ops = result.get_mut("ops").and_then(Value::as_array_mut);
    for op in ops.into_iter().flatten() {
        for list in ["comments", "changes"] {
            op[list] = json!(op[list].as_array().map(Vec::len));
        }
    }
    json!([reply["revision"], result])
}

/// The parts of an exported file, without the times of its changes and without those ids.
fn parts(exported: &Value) -> BTreeMap<String, String> {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        let time = "[0-9-]{10}T[0-9:]{8}Z";
        let id = r#"(id="|name="Picture |name="moved?|WaterMarkObject|<w:id w:val=")[0-9]+"#;
        let comment_key = r#"(paraId|paraIdParent|durableId)="[0-9A-F]{8}"#;
        Regex::new(&[time, id, comment_key].join("|")).unwrap()
    });
    let file = BASE64_STANDARD.decode(exported["result"]["base64"].as_str().unwrap());
    let mut archive = ZipArchive::new(Cursor::new(file.unwrap())).unwrap();
    let indexes = 0..archive.len();
    let part = |index| {
        let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        (
            entry.name().unwrap().into_owned(),
            VARYING.replace_all(&text, "").into_owned(),
        )
    };
    indexes.map(part).collect()
}

fn edit_of(ops: Vec<Value>, is_tracked: bool) -> Value {
    let mut payload = json!({"ops": ops, "override_protection": true});
    let files = [
        ("images", "logo.png", "merge/red.png"),
        ("documents", "other.docx", "clauses.docx"),
    ];
    for (field, name, path) in files {
        if payload["ops"].to_string().contains(name) {
            payload[field] = json!({name: BASE64_STANDARD.encode(case(path))});
        }
    }
    if is_tracked {
        payload["track"] = json!({"author": "Legal"});
    }
    json!({"command": "edit", "payload": payload})
}

/// A small document with every story, a table, a comment and a tracked change.
fn start() -> Document {
    let mut document = Document::open(case("every-story.docx"), Limits::default()).unwrap();
    let ops = json!([
        {"op": "append", "markdown": "| H | I |\n|-|-|\n| j | k |\n\nRemark"},
        {"op": "comment", "find": "Remark", "text": "Why?"},
    ]);
    let ops: Vec<Op> = serde_json::from_value(ops).unwrap();
    let mut context = EditContext::default();
    document.edit(&ops, &context).unwrap();
    context.track = Some("Sales");
    let markdown = "Added".into();
    document.edit(&[Op::Append { markdown }], &context).unwrap();
    document
}

/// Between them the scripts have each kind of operation, and tracked too if it can be. Those that
/// lay out pages are left out, since a debug build takes longer over that than a worker lives here.
pub fn scripts(random: &mut Rng) -> Vec<Script> {
    let service = Service::start("workers = 1");
    let mut wire = service.connect();
    let start = start();
    let targets = Targets::of(&start);
    let opening = json!({"command": "open", "payload": {"base64": BASE64_STANDARD.encode(start.to_docx().unwrap())}});
    let plain = KINDS
        .iter()
        .filter(|kind| !PAGINATING.contains(kind))
        .map(|kind| (*kind, false));
    let mut waiting = Vec::from_iter(plain.chain(TRACKABLE.iter().map(|kind| (*kind, true))));
    random.shuffle(&mut waiting);

    let mut scripts = Vec::new();
    while !waiting.is_empty() {
        assert!(
            scripts.len() < KINDS.len(),
            "these are always refused: {waiting:?}"
        );
        let session = json!({"session": ok(&wire.call(opening.clone()))["session"]});
        let mut attempt = |request: Value| {
            let reply = wire.call(with(request.clone(), session.clone()));
            (reply["ok"] == true).then(|| (request, outcome(&reply)))
        };
        let mut steps = Vec::new();
        // A kind that this document refuses waits for a later script.
        waiting.retain(|&(kind, is_tracked)| {
            let tries = if steps.len() < STEPS { 4 } else { 0 };
            let step =
                (0..tries).find_map(|_| attempt(edit_of(targets.ops(random, kind), is_tracked)));
            step.map(|step| steps.push(step)).is_none()
        });
        if scripts.len() % 4 == 3 {
            steps.extend(attempt(
                json!({"command": "revert", "payload": {"revision": 3}}),
            ));
        }
        scripts.push(Script {
            opening: opening.clone(),
            steps,
            parts: parts(&wire.call(with(export(), session))),
        });
    }
    scripts
}
