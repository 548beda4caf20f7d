//! A clean copy holds nothing that was deleted or said in review, and no file holds an orphan.

use std::collections::BTreeSet;
use std::path::PathBuf;

use docx::Document;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::files::*;
use crate::operations::{TRACKABLE, Targets, UNPROTECTING, any_of};
use crate::orphans::orphans;
use crate::parts::{case, corpus, is_long_proof, word_pages};
use crate::properties::starts;

const RELATIONSHIPS: &str = "word/_rels/document.xml.rels";
const DELETED: &str = r#"w:id="90" w:author="Ann""#;

fn clean(document: &Document) -> Parts {
    saved(&document.final_view().unwrap())
}

fn mentions(parts: &Parts, word: &str) -> bool {
    let mut all = parts.iter();
    all.any(|(name, bytes)| name.contains(word) || String::from_utf8_lossy(bytes).contains(word))
}

/// What the operations give: each comment deleted, and then every change accepted.
fn by_operations(document: &Document) -> Document {
    let mut copy = document.clone();
    let mut comments = listing(&copy, "comments");
    comments.retain(|comment| comment["reply_to"].is_null());
    for comment in comments {
        let delete = json!({"op": "comment", "id": comment["id"], "delete": true});
        apply(&mut copy, delete);
    }
    if let Err(error) = attempt(&mut copy, json!({"op": "accept"}), None) {
        assert!(error.message.contains("no tracked change"), "{error}");
    }
    copy
}

/// The operations leave the parts that held comments, emptied. A clean copy lacks them.
fn without_review_parts(mut parts: Parts) -> Parts {
    let is_review = |text: &str| {
        let words = ["comments", "people", "documenttasks"];
        words.iter().any(|word| text.contains(word))
    };
    parts.retain(|name, _| !is_review(name));
    for (name, bytes) in &mut parts {
        if name.ends_with(".rels") || name == "[Content_Types].xml" {
            let text = String::from_utf8_lossy(bytes);
            let entries = text.split('<').map(str::trim);
            *bytes = String::from_iter(entries.filter(|entry| !is_review(entry))).into();
        }
    }
    parts
}

#[track_caller]
fn check(name: &str, document: &Document, known: &BTreeSet<String>) {
    let view = document.final_view().unwrap();
    let (exported, cleaned) = (saved(document), saved(&view));
    for (which, parts) in [("exported", &exported), ("clean", &cleaned)] {
        let new = Vec::from_iter(orphans(parts).difference(known).cloned());
        assert!(new.is_empty(), "{name}, {which}: {new:?}");
    }
    for (part, bytes) in cleaned.iter().filter(|(part, _)| part.ends_with(".xml")) {
        let xml = String::from_utf8_lossy(bytes);
        let is_marked = ["w:author=", "<w:delText", "<w:comment"].map(|mark| xml.contains(mark));
        assert!(
            !is_marked.contains(&true) || part.contains("glossary"),
            "{name}: {part}"
        );
    }
    let words = |document| String::from_iter(text(document).split_whitespace());
    assert_eq!(words(&view), words(document), "{name}");
    let [cleaned, expected] = [cleaned, saved(&by_operations(document))].map(without_review_parts);
    assert!(cleaned.keys().eq(expected.keys()), "{name}");
    for (part, bytes) in &cleaned {
        assert!(*bytes == expected[part], "{name}: {part} differs");
    }
}

/// Returns how many of the operations applied.
fn edit_at_random(document: &mut Document, random: &mut Rng, count: usize) -> usize {
    let targets = Targets::of(document);
    let mut applied = 0;
    for _ in 0..count {
        let track = [None, Some("Legal"), Some("Sales")][random.usize(..3)];
        let kind = any_of(track.map_or(UNPROTECTING, |_| TRACKABLE), random);
        applied += usize::from(attempt(document, json!(targets.ops(random, kind)), track).is_ok());
    }
    applied
}

#[test]
fn after_any_edits_a_clean_copy_is_what_the_operations_give_and_nothing_is_orphaned() {
    let tracked = ["tracked", "rules/clean-tracked", "rules/merged-row"];
    let tracked = tracked.map(|name| open_case(&format!("{name}.docx")));
    let documents = Vec::from_iter(starts().into_iter().map(|start| start.1).chain(tracked));
    let mut applied = 0;
    for (seed, mut document) in (0..).zip(vec![documents; 6].concat()) {
        let (mut random, known) = (Rng::with_seed(seed), orphans(&saved(&document)));
        for round in 0..4 {
            applied += edit_at_random(&mut document, &mut random, 6);
            check(&format!("seed {seed}, round {round}"), &document, &known);
        }
    }
    assert!(applied > 600, "{applied}");
}

/// Every file in the long form, and otherwise one in `step`.
fn check_real_files(paths: Option<Vec<PathBuf>>, step: usize) {
    let step = if is_long_proof() { 1 } else { step };
    for (seed, path) in (0..).zip(paths.unwrap_or_default()).step_by(step) {
        let input = std::fs::read(&path).unwrap();
        let (known, mut document) = (orphans(&unzip(&input)), open(input));
        let name = format!("{} (seed {seed})", path.display());
        assert!(edit_at_random(&mut document, &mut Rng::with_seed(seed), 16) > 0);
        check(&name, &document, &known);
    }
}

#[test]
fn the_same_holds_on_the_corpus() {
    check_real_files(corpus(), 3);
}

#[test]
fn the_same_holds_on_real_documents() {
    check_real_files(word_pages(), 12);
}

#[test]
fn deleted_notes_pictures_workbooks_and_addresses_are_not_in_a_clean_copy() {
    let document = open_case("rules/clean-tracked.docx");
    let (before, parts) = (saved(&document), clean(&document));
    for word in ["SECRET_FOOTNOTE", "media/", "book1", "External", "Ann"] {
        assert!(mentions(&before, word) && !mentions(&parts, word), "{word}");
    }
    assert!(parts == saved(&after(&document, json!({"op": "accept"}))));
    assert!(saved(&document) == before);
}

#[test]
fn a_cell_merged_with_a_deleted_row_starts_anew() {
    let view = open_case("rules/merged-row.docx").final_view().unwrap();
    let main = xml(&view, MAIN);
    assert_eq!(main.matches("<w:vMerge").count(), 1);
    assert!(main.contains(r#"<w:vMerge w:val="restart"/>"#) && !main.contains("South"));
}

/// Adds a part, and a relationship to it from `word/` or from the part `from`.
fn relate(parts: &mut Parts, from: &str, id: &str, kind: &str, content: &str) {
    let namespace = "http://schemas.openxmlformats.org/package/2006/relationships";
    let blank = || format!(r#"<Relationships xmlns="{namespace}"></Relationships>"#).into();
    let entry = format!(r#"<Relationship Id="{id}" Type="{kind}" Target="{id}.xml"/></Rel"#);
    let list = parts.entry(format!("word/_rels/{from}.xml.rels"));
    let list = list.or_insert_with(blank);
    *list = String::from_utf8_lossy(list)
        .replace("</Rel", &entry)
        .into();
    parts.insert(format!("word/{id}.xml"), content.into());
}

#[test]
fn a_deleted_chart_diagram_or_section_takes_all_its_parts_along() {
    let drawings = r#"<w:drawing><c:chart xmlns:c="urn:c" r:id="chart"/>
        <d:relIds xmlns:d="urn:d" r:dm="data"/></w:drawing>"#;
    let section = r#"<w:sectPr><w:headerReference w:type="first" r:id="head"/></w:sectPr>"#;
    let body = format!(
        r#"<w:p><w:pPr><w:rPr><w:del {DELETED}/></w:rPr>{section}</w:pPr>
        <w:del {DELETED}><w:r>{drawings}</w:r></w:del></w:p>{}"#,
        paragraph("Kept")
    );
    let mut parts = package_with(&body, &[]);
    let header = root("hdr", &paragraph("SECRET"));
    let chart = format!(r#"<c xmlns:r="{R}" r:id="book">SECRET</c>"#);
    let drawing = "http://schemas.microsoft.com/office/2007/relationships/diagramDrawing";
    let data = r#"<d><dataModelExt relId="shapes"/>SECRET</d>"#;
    for (from, id, kind, content) in [
        ("document", "head", format!("{R}/header"), &*header),
        ("document", "chart", format!("{R}/chart"), &chart),
        ("chart", "book", format!("{R}/package"), "SECRET"),
        ("document", "data", format!("{R}/diagramData"), data),
        ("document", "shapes", drawing.to_owned(), "<s>SECRET</s>"),
    ] {
        relate(&mut parts, from, id, &kind, content);
    }
    assert_eq!(orphans(&parts), BTreeSet::new());
    let parts = clean(&open(zip(&parts)));
    assert!(!mentions(&parts, "SECRET") && mentions(&parts, "Kept"));
    assert_eq!(orphans(&parts), BTreeSet::new());
    assert!(!String::from_utf8_lossy(&parts[RELATIONSHIPS]).contains("Target"));
}

#[test]
fn a_deleted_section_passes_on_only_the_headers_that_later_pages_show() {
    let references = r#"<w:headerReference w:type="default" r:id="usual"/>
        <w:headerReference w:type="first" r:id="cover"/><w:titlePg/>"#;
    let body = format!(
        "<w:p><w:pPr><w:rPr><w:del {DELETED}/></w:rPr><w:sectPr>{references}</w:sectPr></w:pPr></w:p>{}<w:sectPr/>",
        paragraph("Kept")
    );
    let mut parts = package_with(&body, &[]);
    for (id, words) in [("usual", "Running head"), ("cover", "SECRET")] {
        let header = root("hdr", &paragraph(words));
        relate(&mut parts, "document", id, &format!("{R}/header"), &header);
    }
    let parts = clean(&open(zip(&parts)));
    assert!(mentions(&parts, "Running head") && !mentions(&parts, "SECRET"));
    assert_eq!(orphans(&parts), BTreeSet::new());
}

#[test]
fn a_link_goes_with_its_text_whatever_marks_it_held() {
    let body = format!(
        r#"<w:p>{}<w:hyperlink w:anchor="SECRET"><w:proofErr w:type="spellStart"/><w:r><w:rPr/></w:r>
        <w:del {DELETED}><w:r><w:delText>x</w:delText></w:r></w:del></w:hyperlink></w:p>"#,
        run("Kept")
    );
    assert!(!mentions(&clean(&with_body(&body)), "SECRET"));
}

#[test]
fn a_deleted_fraction_leaves_no_empty_frame() {
    let term =
        |name| format!("<m:{name}><w:del {DELETED}><m:r><m:t>2</m:t></m:r></w:del></m:{name}>");
    let (above, below) = (term("num"), term("den"));
    let document = with_body(&format!(
        "<w:p><m:oMath><m:r><m:t>x</m:t></m:r><m:f><m:fPr><m:ctrlPr><w:del {DELETED}><w:rPr/></w:del>\
         </m:ctrlPr></m:fPr>{above}{below}</m:f></m:oMath></w:p>"
    ));
    let accepted = after(&document, json!({"op": "accept"}));
    assert_eq!(text(&accepted), "x\n");
    assert!(clean(&document) == saved(&accepted));
    assert_eq!(text(&after(&document, json!({"op": "reject"}))), "x2/2\n");
}

#[test]
fn a_document_without_markup_is_its_own_clean_copy() {
    let input = case("clauses.docx");
    assert!(clean(&open(input.clone())) == unzip(&input));
}

#[test]
fn a_clean_copy_can_be_edited_by_the_same_ids_and_stored() {
    let mut document = open_case("commented.docx");
    track(&mut document, json!({"op": "append", "markdown": "Added"}));
    let (block, mut view) = (id_of(&document, "Added"), document.final_view().unwrap());
    assert!(!mentions(&saved(&view), "omment"));
    let edits = json!([
        {"op": "replace", "block": block, "with": "Changed"},
        {"op": "comment", "block": block, "text": "New"},
    ]);
    apply(&mut view, edits);
    let stored = Document::from_snapshot(view.to_snapshot().unwrap()).unwrap();
    assert_eq!(text(&stored), "The price is 900 euros.\nChanged\n");
    let comments = listing(&stored, "comments");
    let texts = Vec::from_iter(comments.iter().map(|comment| &comment["text"]));
    assert_eq!(texts, [&Value::from("New")]);
}
