//! Every command that takes a document, and every kind of read, on the socket at three sizes.

use std::fs::File;
use std::path::PathBuf;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::editing::add_total;
use crate::report::{Report, Run};
use crate::service::{Wire, ok};
use crate::subjects::subjects;
use crate::{rig, samples};

const READS: &[&str] = &[
    "text",
    "markdown",
    "outline",
    "blocks",
    "tables",
    "images",
    "footnotes",
    "comments",
    "changes",
    "fields",
    "controls",
    "bookmarks",
    "styles",
    "sections",
    "properties",
    "scrub",
    "template",
];
const EXPORTS: &[&str] = &["docx", "pdf", "pdfa", "png", "markdown", "text", "html"];

/// One of the documents, as a file and as a session.
struct Subject {
    file: PathBuf,
    base64: String,
    session: String,
    wire: Wire,
}

impl Subject {
    fn request(&self, command: &str, payload: Value) -> Value {
        json!({"command": command, "session": self.session, "payload": payload})
    }

    fn ask(&mut self, command: &str, payload: Value) -> bool {
        self.wire.succeeds(self.request(command, payload))
    }

    /// Sends the file with a command that has no session.
    fn hand_over(&mut self, command: &str, payload: Value) -> Value {
        let request = json!({"command": command, "payload": payload});
        self.wire
            .send_with(request, File::open(&self.file).unwrap());
        self.wire.receive()
    }

    fn read_in_pieces(&mut self, format: &str) -> bool {
        let mut from = Value::Null;
        loop {
            let payload = json!({"format": format, "max_chars": 8000, "from": from});
            from = ok(&self.wire.call(self.request("read", payload)))["result"]["next"].clone();
            if from.is_null() {
                return true;
            }
        }
    }
}

pub fn commands(report: &mut Report) {
    let service = rig::start("workers = 1");
    let mut subjects = Vec::from_iter(subjects().into_iter().map(|subject| {
        let file = samples::write(&format!("{}.docx", subject.name), &subject.docx);
        let mut wire = service.connect();
        Subject {
            base64: BASE64_STANDARD.encode(subject.docx),
            session: wire.open(&file),
            file,
            wire,
        }
    }));
    let mut table = report.table("commands", &["Command", "Small", "Large", "Ten times"]);
    // An edit goes before each step, so that no step is answered from the work of the one before.
    let mut time = |name: &str, step: &dyn Fn(&mut Subject) -> bool| {
        let medians = subjects.iter_mut().map(|subject| {
            let mut run = Run::default();
            for _ in 0..3 {
                ok(&subject.wire.call(add_total(&subject.session)));
                run.time(|| step(subject));
            }
            run.median()
        });
        table.row(name, medians);
    };

    time("`open` and `close`", &|subject| {
        let session = subject.wire.open(&subject.file);
        subject
            .wire
            .succeeds(json!({"command": "close", "session": session}))
    });
    for format in READS {
        time(&format!("`read` {format}"), &|subject| {
            subject.ask("read", json!({"format": format}))
        });
    }
    for format in ["markdown", "blocks"] {
        time(&format!("`read` {format}, all in pieces"), &|subject| {
            subject.read_in_pieces(format)
        });
    }
    time("`read` one block", &|subject| {
        subject.ask("read", json!({"block": "b9"}))
    });
    time("`read` three pages in turn", &|subject| {
        (1..=3).all(|page| subject.ask("read", json!({"page": page})))
    });
    for (name, payload) in [
        ("`find`", json!({"text": "Total: 12"})),
        (
            "`find` an expression",
            json!({"text": r"\b\d{4}\b", "regex": true}),
        ),
        (
            "`find` with pages",
            json!({"text": "Total: 12", "pages": true}),
        ),
    ] {
        time(name, &|subject| subject.ask("find", payload.clone()));
    }
    for format in EXPORTS {
        time(&format!("`export` {format}"), &|subject| {
            subject.wire.exports(&subject.session, format)
        });
    }
    time("`convert` to PDF", &|subject| {
        subject.hand_over("convert", json!({"format": "pdf", "keep": false}))["ok"] == true
    });
    time("`inspect`", &|subject| {
        subject.hand_over("inspect", json!({}))["ok"] == true
    });
    time("`merge` one record", &|subject| {
        subject.hand_over("merge", json!({"data": {}, "keep": false}))["ok"] == true
    });
    time("`compare` with a file", &|subject| {
        let payload =
            json!({"old": {"base64": subject.base64}, "export": {"format": "docx", "keep": false}});
        subject.ask("compare", payload)
    });
    time("`join` two", &|subject| {
        let file = json!({"base64": subject.base64});
        let payload =
            json!({"documents": [file, file], "export": {"format": "docx", "keep": false}});
        subject
            .wire
            .succeeds(json!({"command": "join", "payload": payload}))
    });
    time("`history` and `revert`", &|subject| {
        let history = subject.wire.call(subject.request("history", json!({})));
        let revision = &ok(&history)["result"]["revisions"][1]["revision"];
        subject.ask("revert", json!({"revision": revision}))
    });
}
