//! Redlines: accepting every change gives the new version, and rejecting every change the old.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use docx::{Comparison, Document, Limits, ReadFormat, View};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::files::*;
use crate::parts::{case, corpus, have_command, is_long_proof, tests_folder, word_pages};

fn compare(old: &Document, new: &Document) -> Comparison {
    (old.compare(new, "Legal", SystemTime::UNIX_EPOCH, Limits::default())).unwrap()
}

/// Each difference as its type, what it is of, the old text and the new.
fn differences(comparison: &Comparison) -> Vec<String> {
    let all = comparison.differences().unwrap().into_iter();
    all.map(|it| format!("{:?} {}: {}>{}", it.kind, it.of, it.old, it.new))
        .collect()
}

/// Pairs of versions and their redlines, for a program that shares no code with the engine.
/// It also keeps where the engine's own `accept` or `reject` went wrong.
struct Judge(TempDir, RefCell<Vec<String>>);

impl Judge {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), RefCell::default())
    }

    /// Also holds the redline to the engine's own `accept` and `reject`.
    #[track_caller]
    fn compare(&self, name: &str, old: &Document, new: &Document) -> Comparison {
        let comparison = compare(old, new);
        let redline = comparison
            .redline
            .to_word(docx::WordType::Docx)
            .unwrap()
            .bytes;
        let path = |kind| self.0.path().join(format!("{name}.{kind}.docx"));
        std::fs::write(path("out"), &redline).unwrap();
        let redline = open(redline);
        for (kind, op, version) in [("old", "reject", old), ("new", "accept", new)] {
            let version = version.with_bound_data().unwrap().final_view().unwrap();
            std::fs::write(path(kind), version.to_docx().unwrap()).unwrap();
            let mut resolved = redline.clone();
            let context = docx::EditContext {
                fields: docx::OutdatedFields::Keep,
                overrides_protection: true,
                ..Default::default()
            };
            let outcome = resolved.edit(&ops(json!({"op": op})), &context);
            assert!(
                outcome.is_ok() || listing(&redline, "changes").is_empty(),
                "{name}"
            );
            let (have, want) = (body(&resolved), body(&version));
            if have != want {
                let first = have.iter().zip(&want).find(|(own, other)| own != other);
                self.1.borrow_mut().push(format!("{name}: {op}: {first:?}"));
            }
        }
        comparison
    }

    /// The characters that are marked in all.
    fn verdict(&self) -> Option<usize> {
        let own = self.1.borrow();
        if !have_command("python3", &["python3", "--version"]) {
            assert!(own.is_empty(), "{own:#?}");
            return None;
        }
        let script = tests_folder().join("docx/redline.py");
        let output = Command::new("python3")
            .arg(script)
            .arg(self.0.path())
            .output()
            .unwrap();
        let [faults, counts] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        println!("{counts}");
        assert!(
            output.status.success() && own.is_empty(),
            "{faults}{own:#?}"
        );
        Some(faults.trim().parse().unwrap())
    }
}

/// The label, style and text of each block of the body. An empty paragraph before a table is left
/// out, since the engine keeps one between tables that would otherwise come to touch.
fn body(document: &Document) -> Vec<String> {
    let mut blocks = listing(document, "blocks");
    blocks.retain(|block| block["story"].is_null() || block["story"] == "body");
    let is_spacer = |at: usize| {
        blocks[at]["text"] == ""
            && blocks
                .get(at + 1)
                .is_some_and(|next| next["type"] == "table")
    };
    let shown = (0..blocks.len())
        .filter(|at| !is_spacer(*at))
        .map(|at| &blocks[at]);
    shown
        .map(|it| format!("{} {} {}", it["label"], it["style"], it["text"]))
        .collect()
}

const CONTRACT: &str = "# Supply\n\nThe seller ships the goods by July 2020 at its own cost.[^1]\n\n\
    # Samples\n\nSamples are free of charge and stay the property of the seller.\n\n\
    # Payment\n\nInvoices are due within thirty days. Late sums bear [interest](https://a.example/).\n\n\
    1. First\n2. Second\n\n| Item | Price |\n|-|-|\n| Bolts | 18 |\n| Nuts | 9 |\n\n\
    Signed in two copies.\n\n[^1]: By road.";

#[test]
fn each_kind_of_change_is_found_and_named() {
    let (judge, old) = (Judge::new(), create(CONTRACT));
    let table = listing(&old, "tables")[0]["id"].clone();
    let cases = [
        (
            json!({"op": "replace", "find": "July 2020", "with": "January 2027"}),
            &["Replace text: July 2020>January 2027"][..],
        ),
        (
            json!({"op": "replace", "find": "road", "with": "rail"}),
            &["Replace text: road>rail"],
        ),
        (
            json!({"op": "delete", "block": id_of(&old, "Second")}),
            &["Delete paragraph: Second>"],
        ),
        (
            json!({"op": "append", "markdown": "# Annex"}),
            &["Insert text: ¶"],
        ),
        (
            json!({"op": "format", "find": "thirty", "format": {"bold": true}}),
            &["Format text: >thirty"],
        ),
        (
            json!({"op": "format", "find": "Signed", "format": {"align": "center"}}),
            &["Format paragraph: >Signed in two copies."],
        ),
        (
            json!({"op": "format", "find": "interest", "link": "https://b.example/"}),
            &["Replace link: https://a.example/>https://b.example/"],
        ),
        (
            json!({"op": "format", "find": "thirty", "link": "https://b.example/"}),
            &["Insert link: >https://b.example/"],
        ),
        (
            json!({"op": "table", "find": "Bolts", "action": "delete"}),
            &["Delete row: Bolts | 18>"],
        ),
        (
            json!({"op": "table", "block": table, "cells": "A", "action": "insert_after", "values": [["Tax"]]}),
            &["Insert cell: >Tax"],
        ),
        (
            json!({"op": "page", "orientation": "landscape"}),
            &["Format section: >"],
        ),
        (
            json!({"op": "page", "header": "Draft"}),
            &["Insert paragraph: >Draft"],
        ),
        (
            json!({"op": "style", "name": "heading 1", "format": {"italic": true}}),
            &["Format style: >heading 1"],
        ),
        (
            json!({"op": "insert", "find": "copies.", "position": "end", "markdown": "![](logo.png)"}),
            &["Insert text: >[drawing]"],
        ),
    ];
    for (index, (op, expected)) in cases.into_iter().enumerate() {
        let new = after(&old, op.clone());
        let found = differences(&judge.compare(&index.to_string(), &old, &new));
        match op["op"].as_str().unwrap() {
            "append" => assert!(
                found.contains(&"Insert text: >Annex".to_owned()),
                "{found:?}"
            ),
            "table" => assert!(found.contains(&expected[0].to_owned()), "{found:?}"),
            _ => assert_eq!(found, expected),
        }
        judge.compare(&format!("{index}-back"), &new, &old);
    }
    judge.verdict();
    crate::validity::check(judge.0.path());
}

#[test]
fn a_change_that_the_text_does_not_show_is_named() {
    let link = |address: &str, text| field(&format!("HYPERLINK \"{address}\""), text);
    let control = |tag: &str| {
        let content = run("Acme");
        format!(
            r#"<w:sdt><w:sdtPr><w:tag w:val="{tag}"/></w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"#
        )
    };
    for (old, new, expected) in [
        (
            link("https://a.example/", "Pay"),
            link("https://b.example/", "Settle"),
            &[
                "Replace text: Pay>Settle",
                "Replace link: https://a.example/>https://b.example/",
            ][..],
        ),
        (
            field("REF a", "4"),
            field("REF b", "4"),
            &["Replace field: REF a>REF b"],
        ),
        (
            String::new(),
            field("XE Bolts", ""),
            &["Insert field: >XE Bolts"],
        ),
        (
            control("buyer"),
            control("seller"),
            &["Replace control: Acme>Acme"],
        ),
    ] {
        let [old, new] = [old, new]
            .map(|content| with_body(&format!("<w:p>{}{content}</w:p>", run("Please see "))));
        assert_eq!(differences(&compare(&old, &new)), expected);
    }
}

#[test]
fn a_section_that_was_moved_and_edited_is_one_move() {
    let (judge, old) = (Judge::new(), create(CONTRACT));
    let new = after(
        &old,
        json!([
            {"op": "move", "section": "Samples", "after": id_of(&old, "Second")},
            {"op": "replace", "find": "charge", "with": "cost"},
        ]),
    );
    let comparison = judge.compare("moved", &old, &new);
    let found = differences(&comparison);
    for line in [
        "MoveFrom paragraph: Samples>",
        "Delete text: charge>",
        "MoveTo paragraph: >Samples",
        "Insert text: >cost",
    ] {
        assert!(found.contains(&line.to_owned()), "{found:?}");
    }
    assert_eq!(
        xml(&comparison.redline, MAIN)
            .matches("RangeStart ")
            .count(),
        2
    );
    judge.verdict();
    crate::validity::check(judge.0.path());
}

#[test]
fn a_split_paragraph_marks_no_words() {
    let old = create("The seller ships the goods. The buyer pays for them in cash.\n\nEnd");
    let new = create("The seller ships the goods.\n\n> The buyer pays for them in cash.\n\nEnd");
    let judge = Judge::new();
    judge.compare("split", &old, &new);
    judge.compare("joined", &new, &old);
    assert!(judge.verdict().is_none_or(|marked| marked == 2));
}

#[test]
fn changes_in_the_versions_count_as_accepted_and_new_comments_stay() {
    let mut new = create("Pay in 60 days.");
    let old = new.clone();
    track(
        &mut new,
        json!([
            {"op": "replace", "find": "60", "with": "30"},
            {"op": "comment", "find": "days", "text": "Why?", "author": "Sales"},
        ]),
    );
    let comparison = compare(&old, &new);
    assert_eq!(differences(&comparison), ["Replace text: 60>30"]);
    let first = &comparison.differences().unwrap()[0];
    assert_eq!((&*first.before, &*first.after), ("Pay in ", " days."));
    assert_eq!(listing(&comparison.redline, "comments")[0]["on"], "days");
    assert_eq!(
        comparison
            .redline
            .read(ReadFormat::Text, View::Original)
            .unwrap(),
        text(&old)
    );
}

#[test]
fn a_document_does_not_differ_from_itself() {
    let cases = [
        "every-story.docx",
        "clauses.docx",
        "rules/supply.docx",
        "review/piece.docx",
    ];
    let corpus = corpus()
        .into_iter()
        .flatten()
        .map(|path| std::fs::read(path).unwrap());
    for (index, bytes) in cases.map(case).into_iter().chain(corpus).enumerate() {
        let comparison = compare(&open(bytes.clone()), &open(bytes));
        assert_eq!(differences(&comparison), [""; 0], "{index}");
        assert!(comparison.warnings.is_empty());
    }
}

#[test]
fn unrelated_documents_are_versions_too() {
    let names = [
        "minimal",
        "every-story",
        "clauses",
        "letter-fields",
        "rules/supply",
        "review/brand",
    ];
    let (judge, all) = (
        Judge::new(),
        names.map(|name| open_case(&format!("{name}.docx"))),
    );
    for (index, old) in all.iter().enumerate() {
        for step in [1, 2] {
            judge.compare(
                &format!("{index}-{step}"),
                old,
                &all[(index + step) % all.len()],
            );
        }
    }
    judge.verdict();
}

/// A copy with up to `count` edits of all kinds. Those that the document refuses are left out.
fn edited(original: &Document, seed: u64, count: usize) -> Document {
    let (mut document, mut random) = (original.clone(), fastrand::Rng::with_seed(seed));
    let blocks = listing(original, "blocks");
    for _ in 0..count {
        let [block, other] = [(); 2].map(|()| random.choice(&blocks).unwrap_or(&Value::Null));
        let (id, words) = (
            &block["id"],
            block["text"].as_str().unwrap_or("the").split(' '),
        );
        let word = random.choice(Vec::from_iter(words));
        let op = match random.usize(..14) {
            0..3 => {
                json!({"op": "replace", "block": id, "find": word, "occurrence": 1, "with": "some new words"})
            }
            3 => json!({"op": "delete", "block": id}),
            4 => {
                json!({"op": "insert", "block": id, "markdown": "1. New[^1]\n2. ![](logo.png)\n\n[^1]: Note"})
            }
            5 => json!({"op": "insert", "block": id, "markdown": "| A | B |\n|-|-|\n| 1 | 2 |"}),
            6 | 7 => json!({"op": "move", "block": id, "after": other["id"]}),
            8 => {
                json!({"op": "format", "block": id, "find": word, "occurrence": 1, "format": {"italic": true, "align": "right"}})
            }
            9 => {
                json!({"op": "table", "block": id, "action": random.choice(["delete", "insert_after"])})
            }
            10 => {
                json!({"op": "table", "block": id, "cells": "B", "action": random.choice(["delete", "insert_before"])})
            }
            11 => json!({"op": "page", "block": id, "break": "next_page", "footer": "Page {page}"}),
            12 => json!({"op": "insert", "block": id, "position": "before", "text": other["text"]}),
            _ => json!({"op": "append", "markdown": "Last words"}),
        };
        let _ = attempt(&mut document, op, None);
    }
    document
}

fn judge_edits(documents: impl Iterator<Item = (String, Vec<u8>)>, seeds: u64) {
    let judge = Judge::new();
    for (name, bytes) in documents {
        let old = open(bytes).final_view().unwrap();
        for seed in 0..seeds {
            let new = edited(&old, seed + name.len() as u64, 12);
            let (old, new) = if seed % 2 == 0 {
                (&old, &new)
            } else {
                (&new, &old)
            };
            judge.compare(&format!("{name}-{seed}"), old, new);
        }
    }
    judge.verdict();
}

#[test]
fn seeded_edits_are_accepted_and_rejected_whole() {
    let cases = ["every-story", "clauses", "rules/supply", "review/piece"];
    let cases = cases.map(|name| (name.replace('/', "-"), case(&format!("{name}.docx"))));
    let made = [CONTRACT, REPORT].map(|it| (it.len().to_string(), create(it).to_docx().unwrap()));
    judge_edits(
        cases.into_iter().chain(made),
        if is_long_proof() { 40 } else { 4 },
    );
}

#[test]
fn seeded_edits_to_real_documents_are_too() {
    let Some(paths) = word_pages() else { return };
    let named = |path: &PathBuf| {
        (
            path.file_stem().unwrap().display().to_string(),
            std::fs::read(path).unwrap(),
        )
    };
    let step = if is_long_proof() { 1 } else { 12 };
    judge_edits(paths.iter().step_by(step).map(named), 2);
}

/// `DOCWORKER_VERSIONS` names a folder with `pairs.tsv`, whose rows after the first give a name, an
/// old file, a new file, and the fewest characters that another program marked.
#[test]
fn other_programs_pairs_hold_with_about_as_little_marked() {
    let Some(folder) = crate::parts::folder("DOCWORKER_VERSIONS") else {
        return;
    };
    let read = |name: &str| std::fs::read(Path::new(&folder).join(name)).unwrap();
    let (judge, mut fewest) = (Judge::new(), 0);
    for row in String::from_utf8(read("pairs.tsv"))
        .unwrap()
        .lines()
        .skip(1)
    {
        let [name, old, new, marked] = Vec::from_iter(row.split('\t'))[..] else {
            panic!("{row}");
        };
        judge.compare(name, &open(read(old)), &open(read(new)));
        // The versions are judged as they were given, with the changes that they hold.
        for (kind, file) in [("old", old), ("new", new)] {
            std::fs::write(
                judge.0.path().join(format!("{name}.{kind}.docx")),
                read(file),
            )
            .unwrap();
        }
        fewest += marked.parse::<usize>().unwrap();
    }
    let marked = judge.verdict().unwrap_or(0);
    println!("{marked} characters are marked, and the fewest by others are {fewest}");
    assert!(marked <= fewest + fewest / 200);
}
