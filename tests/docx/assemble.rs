//! Inserting one document into another, and joining them.

use docx::{Document, EditContext, Error, Limits, OpResult};
use serde_json::{Value, json};

use crate::files::*;
use crate::parts::{case, corpus};
use crate::validity::{check, keep};

/// Inserts `other` at the end of the body, unless `fields` say otherwise.
fn insert(
    document: &mut Document,
    other: &Document,
    fields: Value,
    track: Option<&str>,
) -> Result<OpResult, Error> {
    let mut op = json!({"op": "insert", "document": "other", "story": "body"});
    op.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    let context = EditContext {
        track,
        documents: &[("other".to_owned(), other.clone())].into(),
        paginate: &crate::design::paragraph_numbers,
        ..Default::default()
    };
    Ok(document.edit(&ops(op), &context)?.results.remove(0))
}

fn with(document: &Document, other: &Document, fields: Value) -> Document {
    let mut copy = document.clone();
    insert(&mut copy, other, fields, None).unwrap();
    copy
}

fn joined(documents: &[&Document]) -> Document {
    let mut joiner = docx::Joiner::new(documents[0].clone());
    for other in &documents[1..] {
        joiner.add(other, Limits::default()).unwrap();
    }
    joiner.finish()
}

/// The story and the bytes of each picture.
fn pictures(document: &Document) -> Vec<(Value, Vec<u8>)> {
    let parts = saved(document);
    let all = listing(document, "images").into_iter();
    all.map(|it| {
        (
            it["story"].clone(),
            parts[it["name"].as_str().unwrap()].clone(),
        )
    })
    .collect()
}

#[test]
fn a_piece_arrives_with_its_picture_cells_and_caption_and_the_logo_stays() {
    let (brand, piece) = (
        open_case("review/brand.docx"),
        open_case("review/piece.docx"),
    );
    let folder = tempfile::tempdir().unwrap();
    for look in ["content", "look", "pages"] {
        let document = with(&brand, &piece, json!({"keep": look}));
        assert!(text(&document).contains(&text(&piece)), "{look}");
        assert_eq!(
            pictures(&document),
            [pictures(&piece), pictures(&brand)].concat()
        );
        assert!(xml(&document, MAIN).contains(r#"<w:gridSpan w:val="3"/>"#));
        assert_eq!(
            listing(&document, "fields")[0]["code"],
            r"SEQ Figure \* ARABIC"
        );
        keep(
            folder.path(),
            look,
            Some(&case("review/brand.docx")),
            &document,
        );
    }
    check(folder.path());
}

#[test]
fn markdown_of_a_read_never_takes_another_documents_picture() {
    let (mut brand, mut piece) = (
        open_case("review/brand.docx"),
        open_case("review/piece.docx"),
    );
    let append = json!({"op": "append", "markdown": markdown(&piece)});
    assert!(refusal(&mut brand, append.clone(), None).contains("insert that \"document\""));
    apply(&mut piece, append);
    assert_eq!(pictures(&piece)[0], pictures(&piece)[1]);
}

#[test]
fn lists_notes_comments_and_bookmarks_stay_each_documents_own() {
    let make = |name: &str| {
        let mut document = create(&format!(
            "# Fees\n\n1. {name}[^1]\n2. [See](#fees) <https://{name}.example/>\n\n[^1]: Note {name}"
        ));
        let comment = json!({"op": "comment", "find": "Fees", "text": name, "author": "Legal"});
        let id = apply(&mut document, comment)[0].comments[0];
        apply(
            &mut document,
            json!({"op": "comment", "id": id, "text": "Yes", "author": "Sales"}),
        );
        document
    };
    let document = with(&make("one"), &make("two"), json!({}));
    let shown = markdown(&document);
    for line in [
        "1. two[^2]",
        "[^1]: Note one",
        "[^2]: Note two",
        "https://two.example/",
    ] {
        assert!(shown.contains(line), "{line} is not in {shown}");
    }
    let names = listing(&document, "bookmarks");
    assert!(names[0]["name"] == "fees" && names[1]["name"] != "fees");
    assert!(shown.contains(&format!("[See](#{})", names[1]["name"].as_str().unwrap())));
    let comments = listing(&document, "comments");
    assert_eq!(
        (&comments[2]["text"], &comments[2]["on"]),
        (&json!("two"), &json!("Fees"))
    );
    assert_eq!(comments[3]["reply_to"], comments[2]["id"]);
    let folder = tempfile::tempdir().unwrap();
    keep(folder.path(), "both", None, &document);
    check(folder.path());
}

#[test]
fn clauses_count_on_in_our_look_and_start_again_in_their_own() {
    let supply = open_case("rules/supply.docx");
    let ours = with(&supply, &supply, json!({"range": "b6:b13"}));
    assert!(text(&ours).contains("6. Payment") && text(&ours).contains("to clause 6.2,"));
    let theirs = with(&supply, &supply, json!({"range": "b6:b13", "keep": "look"}));
    assert_eq!(text(&theirs).matches("3.2 Late sums").count(), 2);
    assert_eq!(
        xml(&theirs, "word/styles.xml"),
        xml(&supply, "word/styles.xml")
    );

    let part = insert(
        &mut supply.clone(),
        &supply,
        json!({"range": "b7:b7"}),
        None,
    );
    assert!(part.unwrap().warnings[0].contains("cross-reference"));
    let missing = insert(
        &mut supply.clone(),
        &supply,
        json!({"range": "Nowhere"}),
        None,
    );
    assert!(
        missing
            .unwrap_err()
            .path
            .unwrap()
            .starts_with("ops[0].range")
    );
}

#[test]
fn a_style_that_looks_different_comes_along_once_and_only_if_the_look_is_kept() {
    let ours = create("# Ours");
    let red = json!({"op": "style", "name": "heading 1", "format": {"color": "#C00000"}});
    let theirs = after(&create("# Theirs"), red);
    let styles = |document: &Document| xml(document, "word/styles.xml");
    assert_eq!(styles(&with(&ours, &theirs, json!({}))), styles(&ours));
    let once = with(&ours, &theirs, json!({"keep": "look"}));
    assert!(styles(&once).contains("heading 1 (2)") && styles(&once).contains("C00000"));
    assert_eq!(markdown(&once), "# Ours\n\n# Theirs\n");
    assert_eq!(
        styles(&with(&once, &theirs, json!({"keep": "look"}))),
        styles(&once)
    );
}

#[test]
fn a_tracked_insertion_is_rejected_whole() {
    let original = create("Start[^1]\n\nEnd\n\n[^1]: Ours");
    for name in ["review/piece.docx", "tracked.docx", "every-story.docx"] {
        let (mut document, other) = (original.clone(), open_case(name));
        insert(&mut document, &other, json!({"block": "b1"}), Some("Legal")).unwrap();
        let untracked = with(&original, &other, json!({"block": "b1"}));
        assert_eq!(
            text(&after(&document, json!({"op": "accept"}))),
            text(&untracked),
            "{name}"
        );
        assert_eq!(
            markdown(&after(&document, json!({"op": "reject"}))),
            markdown(&original)
        );
    }
}

#[test]
fn joined_documents_keep_their_pages_and_headers() {
    let page = |text, page: Value| after(&create(text), page);
    let first = page(
        "One",
        json!({"op": "page", "header": "First", "footer": "{page} of {pages}"}),
    );
    let second = page(
        "Two",
        json!({"op": "page", "orientation": "landscape", "header": "Second"}),
    );
    let document = joined(&[&first, &second, &create("Three")]);
    let main = xml(&document, MAIN);
    let sections = Vec::from_iter(main.split("<w:sectPr").skip(1));
    assert_eq!(sections.len(), 3);
    assert!(sections[1].contains("landscape") && !sections[2].contains("landscape"));
    assert!(sections[1..].iter().all(|it| it.contains(r#"w:start="1""#)));
    let listed = listing(&document, "sections");
    let shown = |index: usize| listed[index].to_string();
    assert!(
        shown(0).contains("First") && shown(1).contains("Second"),
        "{listed:?}"
    );
    assert!(
        !shown(1).contains(" of ") && !shown(2).contains("Second"),
        "{listed:?}"
    );

    let middle = after(&first, json!({"op": "append", "markdown": "Last"}));
    let middle = with(&middle, &second, json!({"block": "b1", "keep": "pages"}));
    let listed = listing(&middle, "sections");
    let headers = Vec::from_iter(listed.iter().map(|it| it.to_string().contains("First")));
    assert_eq!(headers, [true, false, true]);
    let folder = tempfile::tempdir().unwrap();
    keep(folder.path(), "joined", None, &document);
    keep(folder.path(), "middle", None, &middle);
    check(folder.path());
}

#[test]
fn endnotes_that_arrive_late_in_a_join_stay_with_their_own_document() {
    let body = r#"<w:p><w:r><w:endnoteReference w:id="1"/></w:r></w:p>"#;
    let note = format!(r#"<w:endnote w:id="1">{}</w:endnote>"#, paragraph("Source"));
    let noted = open(zip(&package_with(body, &[("endnotes", &note)])));
    let plain = create("Plain");
    let document = joined(&[&plain, &plain, &plain, &noted, &plain, &noted]);
    assert!(xml(&document, "word/settings.xml").contains(r#"<w:pos w:val="sectEnd"/>"#));
    let folder = tempfile::tempdir().unwrap();
    keep(folder.path(), "joined", None, &document);
    check(folder.path());
}

#[test]
fn every_corpus_file_can_be_joined_to_the_one_before() {
    let Some(paths) = corpus() else { return };
    let body = |document: &Document| {
        let blocks = listing(document, "blocks").into_iter();
        let blocks = blocks.filter(|block| block["story"].is_null() || block["story"] == "body");
        Vec::from_iter(blocks.map(|block| {
            (
                block["label"].clone(),
                block["text"].as_str().map(|it| it.is_empty()),
            )
        }))
    };
    let mut first = create("Start");
    for path in paths {
        let second = open(std::fs::read(&path).unwrap());
        if second.dialect != first.dialect {
            continue;
        }
        let mut joiner = docx::Joiner::new(first.clone());
        let outcome = joiner.add(&second, Limits::default());
        outcome.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let document = open(joiner.finish().to_docx().unwrap());
        assert!(
            body(&document).ends_with(&body(&second)),
            "{}",
            path.display()
        );
        first = second;
    }
}

/// The titles in each table of contents, once they have been refreshed.
fn contents(document: &Document) -> Vec<String> {
    let fields = listing(&after(document, json!({"op": "toc"})), "fields").into_iter();
    let tables = fields.filter(|field| field["code"].as_str().unwrap().starts_with("TOC"));
    let titles = |table: Value| {
        table["text"]
            .as_str()
            .unwrap()
            .replace(|character: char| !character.is_alphabetic(), "")
    };
    tables.map(titles).collect()
}

#[test]
fn each_table_of_contents_lists_the_headings_of_its_own_document() {
    let report = |name: &str| {
        let document = create(&format!("Front\n\n# {name}\n\n## Part{name}\n\nText"));
        after(&document, json!({"op": "toc", "block": "b1"}))
    };
    let (one, two) = (report("A"), report("B"));
    // This one has other headings and lists only built-in styles, by a code that two runs share.
    let mut parts = saved(&after(
        &report("C"),
        json!({"op": "style", "name": "heading 1", "format": {"color": "red"}}),
    ));
    parts.insert(
        MAIN.into(),
        String::from_utf8_lossy(&parts[MAIN])
            .replace(r" \u", "")
            .replace("TOC ", "TO</w:instrText></w:r><w:r><w:instrText>C")
            .into(),
    );
    let three = joined(&[&one, &two, &open(zip(&parts))]);
    assert_eq!(contents(&three), ["APartA", "BPartB", "CPartC"]);

    // What is inserted becomes part of our document.
    let inserted = with(&one, &two, json!({}));
    assert_eq!(contents(&inserted), ["APartABPartB", "BPartB"]);
    let book = joined(&[&create("Cover\n\n[TOC]"), &one, &two]);
    assert_eq!(contents(&book), ["APartABPartB", "APartA", "BPartB"]);

    let folder = tempfile::tempdir().unwrap();
    keep(folder.path(), "joined", None, &three);
    keep(folder.path(), "inserted", None, &inserted);
    check(folder.path());
}

#[test]
fn the_result_names_the_first_and_the_last_block_of_an_inserted_document() {
    let mut document = create("Ours");
    let result = insert(
        &mut document,
        &create("One\n\nTwo\n\nThree\n\nFour"),
        json!({}),
        None,
    )
    .unwrap();
    assert_eq!(result.count, 4);
    let [first, last] = result.blocks[..] else {
        panic!("{result:?}")
    };
    apply(
        &mut document,
        json!({"op": "delete", "block": first, "through": last}),
    );
    assert_eq!(text(&document), "Ours\n");
}
