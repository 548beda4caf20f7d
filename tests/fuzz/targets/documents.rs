//! The targets `package`, `tree` and `edits`: Word files, and what is done to them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::SystemTime;

use docx::{Change, Document, Documents, EditContext, Images, Limits, Op, Read, View};
use fastrand::Rng;
use memchr::memmem;
use serde_json::{from_value, json};

use super::bundle::{self, Members};
use super::{LIMITS, has_ending, read_all};
use crate::operations::{KINDS, TRACKABLE, Targets, any_of};
use crate::parts::case;

static MINIMAL: LazyLock<Members> = LazyLock::new(|| bundle::unzip(&case("minimal.docx")).unwrap());

/// The documents that `edits` chooses from.
static EDITED: LazyLock<Vec<Document>> = LazyLock::new(|| {
    let names = "every-story clauses commented link-edge tracked invoice-template rules/bound \
                 rules/clean-tracked rules/merged-row rules/notes-inserted rules/refs rules/toc-b \
                 store-1/da138024724351d5766e0f9b7451b187";
    let open = |name| Document::open(case(&format!("{name}.docx")), LIMITS).unwrap();
    names.split_whitespace().map(open).collect()
});

/// The smallest document around a main part, with further parts.
pub fn with_main(main: String, mut parts: Members) -> Option<Document> {
    const MAIN: &str = "word/document.xml";
    parts.push((MAIN.into(), main.into()));
    parts.extend(MINIMAL.iter().filter(|(name, _)| name != MAIN).cloned());
    Document::open(bundle::zip(&parts)?, LIMITS).ok()
}

fn sorted_parts(document: &Document) -> Members {
    let mut parts = bundle::unzip(&document.to_docx().unwrap()).unwrap();
    parts.sort();
    parts
}

/// Runs batches, each with the author who tracks it, and returns the document if any was accepted.
/// It must be a file that opens, and its changes must replay and be taken back.
pub fn edit(original: &Document, batches: &[(Vec<Op>, Option<&str>)]) -> Option<Document> {
    static IMAGES: LazyLock<Images> =
        LazyLock::new(|| [("logo.png".into(), case("merge/red.png"))].into());
    static DOCUMENTS: LazyLock<Documents> =
        LazyLock::new(|| [("other.docx".into(), EDITED[0].clone())].into());
    let (mut document, mut changes) = (original.clone(), Vec::<Change>::new());
    for (ops, track) in batches {
        let context = EditContext {
            track: *track,
            images: &IMAGES,
            documents: &DOCUMENTS,
            paginate: &|_| Ok(HashMap::new()),
            ..EditContext::default()
        };
        if let Ok(edited) = document.edit(ops, &context) {
            changes.push(from_value(json!(edited.change)).unwrap());
        }
    }
    let edited = (!changes.is_empty()).then(|| document.clone());
    if edited.is_some() {
        Document::from_snapshot(document.to_snapshot().unwrap()).unwrap();
        let change = Change::from_iter(changes);
        let mut replayed = original.clone();
        replayed.replay(&change).unwrap();
        assert!(sorted_parts(&replayed) == sorted_parts(&document));
        document.replay(&change.inverse()).unwrap();
    }
    assert!(sorted_parts(&document) == sorted_parts(original));
    edited
}

/// Reads a document in every way, then edits it in one that `choice` picks.
pub fn exercise(document: &Document, choice: usize) {
    let view = [View::Final, View::Original, View::Markup][choice % 3];
    let formats = "markdown text outline blocks styles tables images sections footnotes comments \
                   changes fields controls bookmarks properties";
    for format in formats.split_whitespace() {
        let format = from_value(json!(format)).unwrap();
        let _ = document.excerpt(&Read {
            format,
            view,
            ..Read::default()
        });
    }
    let _ = document.to_html(view);
    let ops = [
        json!({"op": "append", "markdown": "# New\n\n1. [a](b)"}),
        json!({"op": "replace", "find": "e", "with": "f\tg", "all": true}),
        json!({"op": "format", "find": "t", "all": true, "format": {"bold": true}}),
        json!({"op": "comment", "find": "e", "occurrence": 1, "text": "?", "author": "A"}),
        json!({"op": "delete", "block": "b2"}),
        json!({"op": "accept"}),
        json!({"op": "reject"}),
        json!({"op": "update_fields"}),
        json!({"op": "scrub"}),
        json!({"op": "redact", "find": "re"}),
        json!({"op": "watermark", "text": "DRAFT"}),
    ];
    let op = from_value(ops[choice % ops.len()].clone()).unwrap();
    let author = choice.is_multiple_of(2).then_some("B");
    edit(document, &[(vec![op], author)]);
}

/// A whole file.
pub fn package(bytes: &[u8]) -> bool {
    let opened = Document::open(bytes.to_vec(), LIMITS);
    opened.inspect(|it| exercise(it, bytes.len())).is_ok()
}

/// Each small file, both as it is and uncompressed.
pub fn packages(files: &[PathBuf]) -> Vec<Vec<u8>> {
    let mut seeds = read_all(files, "docx");
    seeds.retain(|file| file.len() < 4_000);
    let stored = |file: &Vec<u8>| bundle::zip(&bundle::unzip(file)?);
    seeds.extend(Vec::from_iter(seeds.iter().filter_map(stored)));
    seeds
}

/// A bundle of parts. They keep their bytes when the document is saved.
pub fn tree(bytes: &[u8]) -> bool {
    let Some((document, parts)) = open_bundle(bytes) else {
        return false;
    };
    let saved = sorted_parts(&document);
    let mut files = parts
        .iter()
        .filter(|(name, _)| has_ending(name, "xml rels"));
    assert!(files.all(|part| saved.iter().any(|(_, bytes)| *bytes == part.1)));
    exercise(&document, bytes.len());
    true
}

pub fn open_bundle(bytes: &[u8]) -> Option<(Document, Members)> {
    let parts = bundle::split(bytes)?;
    Some((Document::open(bundle::zip(&parts)?, LIMITS).ok()?, parts))
}

/// Each Word file as a bundle, without the bulk that Word adds to every file.
pub fn trees(files: &[PathBuf]) -> Vec<Vec<u8>> {
    let bulk = ["thumbnail", "stylesWithEffects", "webSettings", "printer"];
    let tree = |file: &Vec<u8>| {
        let mut parts = bundle::unzip(file)?;
        parts.retain(|(name, _)| !bulk.iter().any(|word| name.contains(word)));
        for (_, xml) in &mut parts {
            remove_element(xml, "w:latentStyles");
            shorten_styles(xml);
        }
        Some(bundle::join(&parts))
    };
    read_all(files, "docx").iter().filter_map(tree).collect()
}

fn remove_element(xml: &mut Vec<u8>, name: &str) {
    let (open, close) = (format!("<{name}"), format!("</{name}>"));
    let find = |text: &str| memmem::find(xml, text.as_bytes());
    if let Some((start, end)) = find(&open).zip(find(&close)) {
        xml.drain(start..end + close.len());
    }
}

/// Keeps the styles that begin within the first 8,000 bytes.
fn shorten_styles(xml: &mut Vec<u8>) {
    if let Some(next) = memmem::find_iter(xml, b"<w:style ").find(|start| *start > 8_000) {
        xml.splice(next.., *b"</w:styles>");
    }
}

/// A byte that chooses the document, and then a batch on each line. A `+` before one tracks it.
/// Comparing the result with the original must give a file that opens.
pub fn edits(bytes: &[u8]) -> bool {
    let [choice, lines @ ..] = bytes else {
        return false;
    };
    let batch = |line: &[u8]| {
        let tracked = line.strip_prefix(b"+");
        let ops = serde_json::from_slice(tracked.unwrap_or(line)).ok()?;
        Some((ops, tracked.map(|_| "Legal")))
    };
    let batches = lines.split(|byte| *byte == b'\n').filter_map(batch);
    let original = &EDITED[usize::from(*choice) % EDITED.len()];
    let Some(edited) = edit(original, &Vec::from_iter(batches.take(8))) else {
        return false;
    };
    let limits = Limits::default();
    if let Ok(comparison) = original.compare(&edited, "C", SystemTime::UNIX_EPOCH, limits) {
        comparison.differences().unwrap();
        Document::from_snapshot(comparison.redline.to_snapshot().unwrap()).unwrap();
    }
    true
}

pub fn edit_lists(_: &[PathBuf]) -> Vec<Vec<u8>> {
    let (mut random, mut seeds) = (Rng::with_seed(0), Vec::new());
    for (choice, document) in (0..).zip(&*EDITED) {
        let targets = Targets::of(document);
        for &last in KINDS {
            let mut seed = vec![choice];
            for kind in [
                any_of(KINDS, &mut random),
                any_of(TRACKABLE, &mut random),
                last,
            ] {
                let is_tracked = TRACKABLE.contains(&kind) && random.bool();
                let (mark, ops) = (
                    if is_tracked { "+" } else { "" },
                    targets.ops(&mut random, kind),
                );
                seed.extend(format!("\n{mark}{}", json!(ops)).bytes());
            }
            seeds.push(seed);
        }
    }
    seeds
}
