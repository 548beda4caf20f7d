//! The targets `frame` and `record`: what the router and the store read.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use docworker::internal::store::{self, Store};
use docworker::internal::{SessionKey, frame};
use docworker::protocol::{Command, Request};
use docx::Document;
use serde_json::{Value, json};

use super::LIMITS;
use super::documents::edit;
use crate::parts::case;

/// A stored session with a table, a list, a picture, a note, a comment and tracked changes.
const SESSION: &str = "da138024724351d5766e0f9b7451b187";

/// A frame's body. What the router accepts, it must be able to pass on, and a worker to run.
pub fn request(body: &[u8]) -> bool {
    static DOCUMENT: LazyLock<Document> =
        LazyLock::new(|| Document::open(case(&format!("store-1/{SESSION}.docx")), LIMITS).unwrap());
    let Ok(request) = Request::parse(body) else {
        return false;
    };
    let passed_on = frame::encode(&request.command);
    let (header, json) = passed_on.split_first_chunk().unwrap();
    assert_eq!(frame::length(*header), json.len());
    let command: Command = frame::decode(json).unwrap();
    assert_eq!(frame::encode(&command), passed_on);
    match command {
        Command::Edit(asked) => {
            let author = asked.track.as_ref().map(|track| &*track.author);
            edit(&DOCUMENT, &[(asked.ops.clone(), author)]);
        }
        Command::Read(read) => drop(DOCUMENT.excerpt(&read)),
        Command::Find(find) => drop(DOCUMENT.search(&find)),
        _ => {}
    }
    true
}

pub fn requests(_: &[PathBuf]) -> Vec<Vec<u8>> {
    let on_session = |command: &str, payload: Value| {
        let session = "0".repeat(32);
        json!({"version": 1, "id": "", "command": command, "session": session, "payload": payload})
    };
    let examples = concat!(
        include_str!("../../../docs/editing.md"),
        include_str!("../../../docs/review.md")
    );
    let ops = examples
        .lines()
        .filter(|line| line.starts_with(r#"{"op""#))
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let edits = ops.map(|op| on_session("edit", json!({"ops": [op]})));
    let exchanges = case("store-1/exchanges.jsonl");
    let recorded = serde_json::Deserializer::from_slice(&exchanges)
        .into_iter::<Value>()
        .map(|it| it.unwrap()[0].take());
    let others = [
        on_session(
            "read",
            json!({"format": "blocks", "block": "b1", "through": "b2", "max_chars": 9}),
        ),
        on_session(
            "find",
            json!({"text": "A(c|d)+me", "regex": true, "context": 4}),
        ),
        on_session(
            "export",
            json!({"format": "png", "pages": "1-2,4", "dpi": 50}),
        ),
    ];
    let all = edits.chain(recorded).chain(others);
    all.map(|request| request.to_string().into()).collect()
}

fn stored(name: &str) -> Vec<u8> {
    case(&format!("store-1/state/sessions/0/{SESSION}/{name}"))
}

/// A session's log. Damage is left as it is, and otherwise at most a tail is cut off.
pub fn log(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    // The checksums would stop every mutation at the door.
    if bytes.iter().fold(0, |sum, byte| sum ^ byte) % 4 > 0 {
        let mut rest = &mut bytes[..];
        while let Some((header, after)) = rest.split_first_chunk_mut::<12>() {
            let length = u32::from_le_bytes(*header[4..].first_chunk().unwrap());
            let Some((body, after)) = after.split_at_mut_checked(length as usize) else {
                break;
            };
            let checksum = crc32fast::hash(&[&header[4..8], body].concat());
            header[8..].copy_from_slice(&checksum.to_le_bytes());
            rest = after;
        }
    }
    let root = tempfile::tempdir_in("/dev/shm").unwrap();
    let (owner, id) = ("0".parse().unwrap(), "0".repeat(32).parse().unwrap());
    let (key, store) = (SessionKey { owner, id }, Store::new(root.path().into()));
    let path = root.path().join(format!("sessions/{owner}/{id}"));
    fs::create_dir_all(&path).unwrap();
    fs::write(path.join("state.json"), stored("state.json")).unwrap();
    fs::write(path.join("document.docx"), stored("document.docx")).unwrap();
    fs::write(path.join("commits"), &bytes).unwrap();

    let _ = store.summary(key);
    let loaded = store.lock(key, Duration::ZERO).unwrap().load();
    let kept = fs::read(path.join("commits")).unwrap();
    let (log, contents) = match loaded {
        Ok(loaded) => loaded,
        Err(error) => {
            assert!(matches!(error, store::Error::Damaged(_)) && kept == bytes);
            return false;
        }
    };
    assert!(bytes.starts_with(&kept));
    log.recent(log.oldest_reachable()).unwrap();
    contents.is_some_and(|contents| {
        let mut document = Document::from_snapshot(contents.snapshot).unwrap();
        contents.changes.iter().all(|change| {
            serde_json::from_slice(change).is_ok_and(|change| document.replay(&change).is_ok())
        })
    })
}

pub fn logs(_: &[PathBuf]) -> Vec<Vec<u8>> {
    vec![stored("commits")]
}
