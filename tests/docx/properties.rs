//! What holds for any batch of operations, on the small cases and on real files.

use docx::{Change, Document, ReadFormat, View};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::files::*;
use crate::operations::{KINDS, Kind, REMOVING, TRACKABLE, Targets, any_of};
use crate::parts::{case, corpus, is_long_proof};
use crate::validity::{check, keep};

pub fn starts() -> Vec<(Option<Vec<u8>>, Document)> {
    let names = [
        "minimal",
        "split-runs",
        "every-story",
        "link-edge",
        "clauses",
        "commented",
    ];
    let cases = names
        .map(|name| case(&format!("{name}.docx")))
        .map(|it| (Some(it.clone()), open(it)));
    cases.into_iter().chain([(None, create(REPORT))]).collect()
}

/// The long form tries ten times as many seeds.
fn repeats(usual: usize) -> usize {
    usual * if is_long_proof() { 10 } else { 1 }
}

/// All that a document is: its parts, and its ids in their order.
fn state(document: &Document) -> (Parts, Vec<String>) {
    (saved(document), Targets::of(document).blocks)
}

#[test]
fn batches_are_valid_and_atomic_and_can_be_replayed_and_taken_back() {
    let folder = tempfile::tempdir().unwrap();
    let (mut never_committed, mut failed) = (KINDS.to_vec(), 0);
    for (seed, (input, mut hot)) in (0..).zip(vec![starts(); repeats(3)].concat()) {
        let mut random = Rng::with_seed(seed);
        let first = state(&hot);
        let (mut snapshots, mut log) = (vec![hot.to_snapshot().unwrap()], Vec::new());
        let mut is_protected = false;
        for _ in 0..40 {
            let (targets, track) = (Targets::of(&hot), (random.u8(..3) == 0).then_some("Legal"));
            let kinds: Vec<_> = (0..random.usize(1..3))
                .map(|_| any_of(KINDS, &mut random))
                .collect();
            let batch = kinds.iter().flat_map(|kind| targets.ops(&mut random, kind));
            let mut batch = Vec::from_iter(batch);
            // A protection that stayed would refuse most of the later batches.
            if std::mem::take(&mut is_protected) {
                batch = vec![json!({"op": "protect", "allow": "everything"})];
            }
            let is_lifting = batch[0]["allow"] == "everything";
            match attempt(&mut hot, json!(batch), track.filter(|_| !is_lifting)) {
                Ok(edited) => {
                    if !is_lifting {
                        never_committed.retain(|kind| !kinds.contains(kind));
                        is_protected = kinds.contains(&"protect");
                    }
                    log.push(serde_json::to_string(&edited.change).unwrap());
                    snapshots.push(hot.to_snapshot().unwrap());
                }
                Err(error) => {
                    failed += 1;
                    assert!(
                        snapshots.last() == Some(&hot.to_snapshot().unwrap()),
                        "seed {seed}: {error}"
                    );
                }
            }
        }
        keep(folder.path(), &seed.to_string(), input.as_deref(), &hot);
        let changes = |from: usize| {
            log[from..]
                .iter()
                .map(|it| serde_json::from_str(it).unwrap())
                .collect::<Change>()
        };
        let mut cold = hot.clone();
        for from in [0, log.len() / 2] {
            cold = Document::from_snapshot(snapshots[from].clone()).unwrap();
            cold.replay(&changes(from)).unwrap();
            assert!(state(&cold) == state(&hot), "seed {seed} from {from}");
        }
        for mut document in [
            Document::from_snapshot(cold.to_snapshot().unwrap()).unwrap(),
            hot,
        ] {
            document.replay(&changes(0).inverse()).unwrap();
            assert!(state(&document) == first, "seed {seed}");
        }
    }
    assert!(
        never_committed.is_empty() && failed > 100,
        "{never_committed:?} {failed}"
    );
    check(folder.path());
}

#[test]
fn what_a_hot_document_remembers_does_not_change_an_edit() {
    const SAMPLE: &[Kind] = &[
        "insert Markdown",
        "insert Markdown",
        "insert inline",
        "delete",
        "move",
        "insert a row",
        "insert a row",
        "insert a row",
        "delete a row",
        "insert a column",
        "delete a column",
        "merge cells",
        "resolve",
    ];
    let numbers = regex::Regex::new(r#"(id="|name="Picture |name="moved)\d+""#).unwrap();
    let mut compared = 0;
    for seed in 0..repeats(6) as u64 {
        let (mut random, mut hot) = (Rng::with_seed(seed), create(REPORT));
        for _ in 0..50 {
            let kind = any_of(SAMPLE, &mut random);
            let op = Targets::of(&hot).ops(&mut random, kind).remove(0);
            let track = (random.u8(..4) == 0).then_some("Legal");
            let mut cold = Document::from_snapshot(hot.to_snapshot().unwrap()).unwrap();
            // What is rolled back must be forgotten.
            let failing = json!([op, {"op": "delete", "block": "b999999"}]);
            attempt(&mut hot, failing, track).unwrap_err();
            let [one, other] = [&mut hot, &mut cold].map(|document| {
                let edited = attempt(document, op.clone(), track);
                edited
                    .map(|it| it.results[0].count)
                    .map_err(|it| it.message)
            });
            assert_eq!(one, other, "seed {seed}: {op}");
            // The free numbers for changes, moves and drawings may differ.
            let [one, other] = [&hot, &cold].map(|it| xml(it, MAIN));
            assert!(
                numbers.replace_all(&one, "") == numbers.replace_all(&other, ""),
                "seed {seed}: {op}"
            );
            assert_eq!(shown(&hot), shown(&cold), "seed {seed}: {op}");
            compared += usize::from(one.contains("<w:tbl>"));
        }
    }
    assert!(compared > 200, "{compared}");
}

/// The text with its formatting. Paragraphs that only keep tables apart do not show in it.
fn shown(document: &Document) -> String {
    document.read(ReadFormat::Markdown, View::Final).unwrap()
}

fn resolved(document: &Document, op: &str) -> Document {
    let mut copy = document.clone();
    // A replacement by the same text tracks nothing.
    if let Err(error) = attempt(&mut copy, json!({"op": op}), None) {
        assert!(
            error.message.contains("there is no tracked change"),
            "{error}"
        );
    }
    assert_eq!(listing(&copy, "changes"), [] as [Value; 0]);
    copy
}

#[test]
fn rejecting_gives_the_original_and_accepting_what_untracked_edits_give() {
    let mut compared = 0;
    for (seed, (_, original)) in (0..).zip(vec![starts(); repeats(30)].concat()) {
        let mut random = Rng::with_seed(seed);
        // Only the first blocks have the same ids in both.
        let targets = Targets::of(&original);
        let (mut tracked, mut plain, mut done) = (original.clone(), original.clone(), Vec::new());
        for _ in 0..4 {
            let kind = any_of(TRACKABLE, &mut random);
            let op = json!(targets.ops(&mut random, kind));
            let (mut one, mut other) = (tracked.clone(), plain.clone());
            if attempt(&mut one, op.clone(), Some("Legal")).is_ok()
                && attempt(&mut other, op.clone(), None).is_ok()
            {
                (tracked, plain) = (one, other);
                done.push(op);
                compared += 1;
                // A tracked move gives its blocks new ids.
                if kind == "move" {
                    break;
                }
            }
        }
        let done = json!(done);
        assert_eq!(
            shown(&resolved(&tracked, "accept")),
            shown(&plain),
            "seed {seed}: {done}"
        );
        let rejected = resolved(&tracked, "reject");
        assert_eq!(shown(&rejected), shown(&original), "seed {seed}: {done}");
        assert_eq!(text(&rejected), text(&original), "seed {seed}: {done}");
    }
    assert!(compared > 400, "{compared}");
}

#[test]
fn every_kind_of_operation_leaves_real_files_valid() {
    let Some(paths) = corpus() else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut never_applied = KINDS.to_vec();
    for (seed, path) in (0..).zip(&paths) {
        let input = std::fs::read(path).unwrap();
        let (mut random, mut document) = (Rng::with_seed(seed), open(input.clone()));
        let targets = Targets::of(&document);
        // Deleting a range comes first, and only every third file has its changes and comments
        // removed, so that these do not hide what the others write.
        let mut kinds = KINDS.to_vec();
        kinds.retain(|kind| seed % 3 == 0 || !REMOVING.contains(kind));
        kinds.sort_by_key(|kind| *kind != "delete a range");
        for kind in kinds {
            let track = (TRACKABLE.contains(&kind) && random.bool()).then_some("Legal");
            let done = (0..3).any(|_| {
                attempt(&mut document, json!(targets.ops(&mut random, kind)), track).is_ok()
            });
            never_applied.retain(|it| !(done && *it == kind));
        }
        keep(
            folder.path(),
            &format!("{seed}-{}", path.file_stem().unwrap().display()),
            Some(&input),
            &document,
        );
    }
    assert!(never_applied.is_empty(), "{never_applied:?}");
    check(folder.path());
}
