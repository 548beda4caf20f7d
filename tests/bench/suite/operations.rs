//! Every edit operation on the socket, at three sizes, alone and in batches.
//!
//! An operation is written as JSON with these words in it, for each place where it acts:
//!
//! | Word | Stands for |
//! |---|---|
//! | `$block`, `$word` | A paragraph of the body, and its first word |
//! | `$n` | The number of the place |
//! | `$made`, `$id` | The first block, and the first change or comment, that the preparation made there |

use base64::prelude::*;
use serde_json::{Value, json};

use crate::report::{Report, Run};
use crate::service::{Wire, ok, with};
use crate::subjects::subjects;
use crate::{rig, samples};

/// An operation that is timed alone is sent this often, each time for another place.
const SINGLES: usize = 5;
/// The operations in a batch, for the small, the large and the tenfold document.
const BATCHES: [usize; 3] = [0, 100, 1000];

/// Operations, and whether the edit that holds them is tracked.
#[derive(Clone, Copy)]
enum Ops {
    Nothing,
    Plain(&'static str),
    Tracked(&'static str),
}
use Ops::{Nothing, Plain, Tracked};

/// A name, what prepares each place, and what is timed.
type Case = (&'static str, Ops, Ops);

const INSERT: &str = r#"{"op":"insert","block":"$block","text":"Clause Q$n-Z applies."}"#;
const REPLACE: &str =
    r#"{"op":"replace","block":"$block","find":"$word","occurrence":1,"with":"Each"}"#;
const DELETE: &str = r#"{"op":"delete","block":"$made"}"#;
const MOVE: &str = r#"{"op":"move","block":"$made","before":"$block"}"#;
const HEADING: &str = r##"{"op":"insert","block":"$block","markdown":"# Part $n"}"##;
const COMMENT: &str = r#"{"op":"comment","block":"$block","text":"Why?","author":"Legal"}"#;
const TABLE: &str = r#"{"op":"insert","block":"$block","markdown":"|a|b|\n|-|-|\n|1|2|"}"#;
const NOTE: &str = r#"{"op":"insert","block":"$block","markdown":"Net[^1]\n\n[^1]: Without tax."}"#;
const PICTURE: &str = r#"{"op":"insert","block":"$block","markdown":"![Logo](logo.png)"}"#;
const LINK: &str =
    r#"{"op":"insert","block":"$block","markdown":"[Terms](https://example.com/$n)"}"#;
const BOOKMARK: &str = r#"{"op":"format","block":"$block","bookmark":"place$n"}"#;
const STYLE: &str = r#"{"op":"style","name":"Point $n","format":{"bold":true}}"#;
const FIELD: &str = r#"{"op":"field","block":"$block","position":"end","name":"customer"}"#;

/// Those that act on one place.
#[rustfmt::skip]
const LOCAL: &[Case] = &[
    ("`append`", Nothing, Plain(r#"{"op":"append","markdown":"Total: **$n**"}"#)),
    ("`insert` text", Nothing, Plain(INSERT)),
    ("`insert` text, tracked", Nothing, Tracked(INSERT)),
    ("`insert` a heading", Nothing, Plain(HEADING)),
    ("`insert` a list", Nothing, Plain(r#"{"op":"insert","block":"$block","markdown":"1. One\n2. Two"}"#)),
    ("`insert` a table", Nothing, Plain(TABLE)),
    ("`insert` a picture", Nothing, Plain(PICTURE)),
    ("`insert` a link", Nothing, Plain(LINK)),
    ("`insert` a footnote", Nothing, Plain(NOTE)),
    ("`insert` a caption", Nothing, Plain(r#"{"op":"insert","block":"$block","markdown":"Exhibit {#}: Sales"}"#)),
    ("`insert` a document", Nothing, Plain(r#"{"op":"insert","block":"$block","document":"annex.docx"}"#)),
    ("`replace` by id", Nothing, Plain(REPLACE)),
    ("`replace` by id, tracked", Nothing, Tracked(REPLACE)),
    ("`replace` in a heading", Plain(HEADING), Plain(r#"{"op":"replace","block":"$made","find":"Part","with":"Annex"}"#)),
    ("`replace` by text", Plain(INSERT), Plain(r#"{"op":"replace","find":"Q$n-Z","with":"four"}"#)),
    ("`delete` a paragraph", Plain(INSERT), Plain(DELETE)),
    ("`delete` a paragraph, tracked", Plain(INSERT), Tracked(DELETE)),
    ("`delete` a picture", Plain(PICTURE), Plain(DELETE)),
    ("`delete` a link", Plain(LINK), Plain(DELETE)),
    ("`delete` a footnote", Plain(NOTE), Plain(DELETE)),
    ("`move`", Plain(INSERT), Plain(MOVE)),
    ("`move`, tracked", Plain(INSERT), Tracked(MOVE)),
    ("`format` text", Nothing, Plain(r#"{"op":"format","block":"$block","format":{"bold":true}}"#)),
    ("`format` as a list", Nothing, Plain(r#"{"op":"format","block":"$block","format":{"list":"number"}}"#)),
    ("`format` as a bookmark", Nothing, Plain(BOOKMARK)),
    ("`table`, a cell", Plain(TABLE), Plain(r#"{"op":"table","block":"$made","cells":"B2","values":[["12"]]}"#)),
    ("`table`, a new row", Plain(TABLE), Plain(r#"{"op":"table","block":"$made","action":"insert_after"}"#)),
    ("`style`, a new one", Nothing, Plain(STYLE)),
    ("`style`, deleted", Plain(STYLE), Plain(r#"{"op":"style","name":"Point $n","delete":true}"#)),
    ("`page`, margins", Nothing, Plain(r#"{"op":"page","block":"$block","margins":"2cm"}"#)),
    ("`page`, a section with a header", Nothing, Plain(r#"{"op":"page","block":"$block","break":"continuous","header":"Part $n"}"#)),
    ("`properties`", Nothing, Plain(r#"{"op":"properties","subject":"Offer $n"}"#)),
    ("`reference`", Plain(BOOKMARK), Plain(r#"{"op":"reference","block":"$block","position":"end","to":"place$n","show":"page"}"#)),
    ("`field`", Nothing, Plain(FIELD)),
    ("`comment`", Nothing, Plain(COMMENT)),
    ("`comment`, a reply", Plain(COMMENT), Plain(r#"{"op":"comment","id":$id,"text":"Agreed."}"#)),
    ("`comment`, deleted", Plain(COMMENT), Plain(r#"{"op":"comment","id":$id,"delete":true}"#)),
    ("`accept` one change", Tracked(INSERT), Plain(r#"{"op":"accept","ids":[$id]}"#)),
    ("`reject` one change", Tracked(INSERT), Plain(r#"{"op":"reject","ids":[$id]}"#)),
];

/// Those that act on the whole document, with as many places prepared as a batch has.
#[rustfmt::skip]
const WHOLE: &[Case] = &[
    ("`replace` all", Plain(INSERT), Plain(r#"{"op":"replace","find":"-Z applies","with":" holds","all":true}"#)),
    ("`format` the body", Nothing, Plain(r#"{"op":"format","story":"body","format":{"font":"Arial"}}"#)),
    ("`accept` all", Tracked(REPLACE), Plain(r#"{"op":"accept"}"#)),
    ("`reject` all", Tracked(REPLACE), Plain(r#"{"op":"reject"}"#)),
    ("`toc`", Nothing, Plain(r#"{"op":"toc","story":"body","position":"start"}"#)),
    ("`update_fields`", Nothing, Plain(r#"{"op":"update_fields"}"#)),
    ("`merge`", Plain(FIELD), Plain(r#"{"op":"merge","data":{"customer":"Acme"}}"#)),
    ("`watermark`", Nothing, Plain(r#"{"op":"watermark","text":"DRAFT"}"#)),
    ("`protect`", Nothing, Plain(r#"{"op":"protect","allow":"comments"}"#)),
    ("`scrub`", Plain(COMMENT), Plain(r#"{"op":"scrub"}"#)),
    ("`redact`", Plain(INSERT), Plain(r#"{"op":"redact","find":"Z applies"}"#)),
];

#[derive(Clone, Default)]
struct Place {
    number: usize,
    block: String,
    word: String,
    made: String,
    id: String,
}

impl Place {
    fn fill(&self, op: &str) -> Value {
        let op = (op.replace("$block", &self.block))
            .replace("$word", &self.word)
            .replace("$n", &self.number.to_string())
            .replace("$made", &self.made)
            .replace("$id", &self.id);
        serde_json::from_str(&op).unwrap()
    }
}

/// Paragraphs of running text, spread evenly over the body.
fn places(wire: &mut Wire, session: &str, count: usize) -> Vec<Place> {
    let request = json!({"command": "read", "session": session, "payload": {"format": "blocks"}});
    let reply = wire.call(request);
    let blocks = ok(&reply)["result"]["content"].as_array().unwrap();
    let paragraphs = Vec::from_iter(blocks.iter().filter_map(|block| {
        let text = block["text"].as_str()?;
        let word = text.split(' ').next()?;
        let is_running_text =
            text.len() > 60 && !text.contains('\t') && word.chars().all(char::is_alphabetic);
        let is_in_body = block["story"].is_null() && block["table"].is_null();
        let is_heading = block["type"] == "heading";
        (is_running_text && is_in_body && !is_heading && !word.is_empty())
            .then(|| (block["id"].as_str().unwrap(), word))
    }));
    assert!(
        paragraphs.len() >= count,
        "only {} paragraphs",
        paragraphs.len()
    );
    let place = |number| {
        let (block, word) = paragraphs[number * paragraphs.len() / count];
        Place {
            number,
            block: block.to_owned(),
            word: word.to_owned(),
            ..Place::default()
        }
    };
    (0..count).map(place).collect()
}

/// Sends edits, with the files that they name.
struct Editor {
    wire: Wire,
    logo: String,
    annex: String,
}

impl Editor {
    fn request(&self, session: &str, ops: Ops, places: &[Place]) -> Option<Value> {
        let (op, track) = match ops {
            Nothing => return None,
            Plain(op) => (op, None),
            Tracked(op) => (op, Some(json!({"author": "Legal"}))),
        };
        let ops = Vec::from_iter(places.iter().map(|place| place.fill(op)));
        let mut payload = json!({"ops": ops, "track": track});
        if op.contains("logo.png") {
            payload = with(payload, json!({"images": {"logo.png": self.logo}}));
        }
        if op.contains("annex.docx") {
            payload = with(payload, json!({"documents": {"annex.docx": self.annex}}));
        }
        Some(json!({"command": "edit", "session": session, "payload": payload}))
    }

    fn prepare(&mut self, session: &str, ops: Ops, places: &[Place]) -> Vec<Place> {
        let mut places = places.to_vec();
        if let Some(request) = self.request(session, ops, &places) {
            let reply = self.wire.call(request);
            let results = ok(&reply)["result"]["ops"].as_array().unwrap();
            for (place, result) in places.iter_mut().zip(results) {
                place.made = result["blocks"][0].as_str().unwrap_or_default().to_owned();
                place.id = result.get("changes").unwrap_or(&result["comments"])[0].to_string();
            }
        }
        places
    }

    fn time(&mut self, run: &mut Run, session: &str, ops: Ops, places: &[Place]) {
        let request = self.request(session, ops, places).unwrap();
        run.time(|| self.wire.succeeds(request));
    }
}

pub fn operations(report: &mut Report) {
    let service = rig::start("workers = 1");
    let annex = samples::docx("annex.docx", "## Annex\n\n1. One\n2. Two");
    let mut editor = Editor {
        wire: service.connect(),
        logo: BASE64_STANDARD.encode(samples::logo()),
        annex: BASE64_STANDARD.encode(std::fs::read(annex).unwrap()),
    };
    let documents = Vec::from_iter(subjects().into_iter().zip(BATCHES).map(|(subject, batch)| {
        let file = samples::write(&format!("{}.docx", subject.name), subject.docx);
        let session = editor.wire.open(&file);
        let places = places(&mut editor.wire, &session, SINGLES + batch);
        editor.wire.close(&session);
        (file, places)
    }));

    let mut table = report.table(
        "operations",
        &[
            "Operation",
            "Small",
            "Large",
            "Ten times",
            "100 in the large",
            "1,000 in ten times",
        ],
    );
    for &(name, preparation, ops) in LOCAL {
        let (mut singles, mut batches) = (Vec::new(), Vec::new());
        for (file, places) in &documents {
            let session = editor.wire.open(file);
            let mut places = editor.prepare(&session, preparation, places);
            let mut run = Run::default();
            for number in (0..SINGLES).rev() {
                let place = places.remove(number * places.len() / SINGLES);
                editor.time(&mut run, &session, ops, &[place]);
            }
            singles.push(run);
            if !places.is_empty() {
                let mut run = Run::default();
                editor.time(&mut run, &session, ops, &places);
                batches.push(run);
            }
            editor.wire.close(&session);
        }
        table.row(name, singles.iter().chain(&batches).map(Run::median));
    }
    for &(name, preparation, ops) in WHOLE {
        let medians = documents.iter().map(|(file, places)| {
            let mut run = Run::default();
            for _ in 0..3 {
                let session = editor.wire.open(file);
                editor.prepare(&session, preparation, places);
                editor.time(&mut run, &session, ops, &places[..1]);
                editor.wire.close(&session);
            }
            run.median()
        });
        table.row(name, medians);
    }
}
