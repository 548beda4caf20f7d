//! The operation `scrub`, and the listing of what it would remove.

use docx::{Document, Limits};
use serde_json::json;

use crate::files::*;
use crate::parts::{case, word_pages};
use crate::validity::{check, keep};

const HIDDEN: &str = "<w:rPr><w:vanish/></w:rPr>";

fn hidden(text: &str) -> String {
    format!("<w:r>{HIDDEN}<w:t>{text}</w:t></w:r>")
}

fn scrubbed(document: &Document) -> Document {
    let copy = after(document, json!({"op": "scrub"}));
    assert_eq!(listing(&copy, "scrub"), [""; 0]);
    assert_eq!(text(&copy), text(document));
    copy
}

/// Every part, end to end.
pub fn everything(document: &Document) -> String {
    let parts = saved(document).into_iter();
    let texts = parts.map(|(name, bytes)| format!("{name}\n{}", String::from_utf8_lossy(&bytes)));
    texts.collect()
}

/// A PNG file with a chunk of text. Readers pass over one whose checksum is wrong.
pub fn png_saying(text: &str) -> Vec<u8> {
    let plain = png(4, 4);
    let (start, end) = plain.split_at(plain.len() - 12);
    let data = format!("Author\0{text}");
    let length = (data.len() as u32).to_be_bytes();
    [start, &length, b"tEXt", data.as_bytes(), &[0; 4], end].concat()
}

#[test]
fn what_is_listed_beforehand_goes_and_the_visible_text_stays() {
    let dirty = open_case("review/dirty.docx");
    let listed = listing(&dirty, "scrub");
    for expected in [
        json!({"kind": "comments", "author": "Partner One", "count": 1}),
        json!({"kind": "changes", "author": "Partner One", "count": 1}),
        json!({"kind": "hidden_text", "block": "b3", "text": " Hidden: Zorblatt walks away at 950."}),
        json!({"kind": "properties", "name": "company", "text": "Zorblatt company"}),
        json!({"kind": "properties", "name": "docProps/thumbnail.jpeg"}),
        json!({"kind": "variables", "name": "c", "text": "Zorblatt var"}),
    ] {
        assert!(listed.contains(&expected), "{expected} in {listed:#?}");
    }
    let results = dirty
        .clone()
        .dry_run(&ops(json!({"op": "scrub"})), &Default::default());
    assert_eq!(results.unwrap()[0].count, listed.len());

    let clean = scrubbed(&dirty);
    let all = everything(&clean);
    for gone in [
        "Partner One",
        "go to 900",
        "walks away",
        "Zorblatt deleted",
        "Zorblatt author",
        "Zorblatt editor",
        "Zorblatt company",
        "Zorblatt var",
        "Zorblatt custom",
        "thumbnail",
        "<w:comment",
        "<w:del ",
        "w:rsids",
    ] {
        assert!(
            everything(&dirty).contains(gone) && !all.contains(gone),
            "{gone}"
        );
    }
    // Word would otherwise show an error for the property that has gone.
    assert_eq!(xml(&clean, MAIN).matches("w:fldLock=\"1\"").count(), 2);
    let folder = tempfile::tempdir().unwrap();
    keep(
        folder.path(),
        "dirty",
        Some(&case("review/dirty.docx")),
        &clean,
    );
    check(folder.path());
}

#[test]
fn what_is_excepted_stays() {
    let dirty = open_case("review/dirty.docx");
    let sent = after(
        &dirty,
        json!({"op": "scrub", "except": ["changes", "comments"]}),
    );
    let kinds = Vec::from_iter(
        listing(&sent, "scrub")
            .into_iter()
            .map(|it| it["kind"].clone()),
    );
    assert_eq!(kinds, ["comments", "changes"]);
    let error = refusal(&mut dirty.clone(), json!({"op": "scrub"}), Some("Al"));
    assert!(error.contains("cannot be a tracked change"), "{error}");
}

#[test]
fn hidden_text_takes_its_paragraphs_fields_and_notes_along() {
    let hide = |xml: String| xml.replace("<w:r>", &format!("<w:r>{HIDDEN}"));
    let vanished = |content: &str| format!("<w:p><w:pPr>{HIDDEN}</w:pPr>{content}</w:p>");
    let body = [
        paragraph("Shown"),
        vanished(&format!(
            r#"<w:bookmarkStart w:id="1" w:name="a"/>{}<w:r>{HIDDEN}<w:footnoteReference w:id="2"/></w:r>"#,
            hidden("secret")
        )),
        format!(
            r#"<w:p>{}<w:bookmarkEnd w:id="1"/>{}{}</w:p>"#,
            run("Also"),
            hide(field("HYPERLINK \"https://secret.example\"", "secret")),
            hide(field("XE \"Entry\"", "")),
        ),
        format!(
            "<w:tbl><w:tr><w:tc>{}</w:tc><w:tc>{}</w:tc></w:tr></w:tbl>",
            vanished(&hidden("secret")),
            paragraph("Cell")
        ),
        paragraph("End"),
    ];
    let notes = [2, 3].map(|id| {
        format!(
            r#"<w:footnote w:id="{id}">{}</w:footnote>"#,
            paragraph("secret")
        )
    });
    let document = open(zip(&package_with(
        &body.concat(),
        &[("footnotes", &notes.concat())],
    )));
    let clean = scrubbed(&document);
    assert!(!everything(&clean).contains("secret"));
    let main = xml(&clean, MAIN);
    assert_eq!(main.matches("<w:p>").count(), 5, "{main}");
    assert!(
        main.contains("bookmarkStart") && main.contains("XE "),
        "{main}"
    );
    scrubbed(&open_case("rules/hidden.docx"));
}

#[test]
fn bound_controls_go_on_showing_their_data() {
    for name in ["rules/bound.docx", "rules/bound-stale.docx"] {
        let clean = scrubbed(&open_case(name));
        assert!(!everything(&clean).contains("dataBinding"), "{name}");
    }
}

#[test]
fn unused_parts_unshown_headers_and_the_metadata_of_pictures_go() {
    let mut document = create("Text");
    apply(
        &mut document,
        json!([
            {"op": "append", "markdown": "![](logo.png)"},
            {"op": "page", "header": "Usual", "first_header": "secret"},
        ]),
    );
    let mut parts = saved(&document);
    let main = String::from_utf8(parts[MAIN].clone()).unwrap();
    parts.insert(MAIN.into(), main.replace("<w:titlePg/>", "").into());
    parts.insert("word/old.xml".into(), "<old>secret</old>".into());
    let picture = parts
        .keys()
        .find(|name| name.ends_with(".png"))
        .unwrap()
        .clone();
    parts.insert(picture.clone(), png_saying("secret"));
    let document = open(zip(&parts));
    assert_eq!(listing(&document, "scrub").len(), 3);
    let clean = after(&document, json!({"op": "scrub"}));
    assert!(!everything(&clean).contains("secret"));
    assert!(text(&clean).contains("Usual"));
    assert!(saved(&clean)[&picture] == png(4, 4));
}

#[test]
fn real_documents_are_left_with_their_text_and_nothing_to_list() {
    let files = word_pages().unwrap_or_default();
    let small = files
        .iter()
        .filter(|path| path.metadata().unwrap().len() < crate::redact::SMALL);
    for path in small {
        let mut document = Document::open(std::fs::read(path).unwrap(), Limits::default()).unwrap();
        let body = |document: &Document| {
            let text = text(document);
            text.split("\n[header]")
                .next()
                .unwrap()
                .split("\n[footer]")
                .next()
                .unwrap()
                .to_owned()
        };
        let before = body(&document);
        let context = docx::EditContext {
            overrides_protection: true,
            ..Default::default()
        };
        document
            .edit(&ops(json!({"op": "scrub"})), &context)
            .unwrap();
        let clean = open(document.to_docx().unwrap());
        assert_eq!(listing(&clean, "scrub"), [""; 0], "{path:?}");
        assert!(body(&clean).trim_end() == before.trim_end(), "{path:?}");
    }
}

#[test]
fn the_ids_of_editing_sessions_go_from_the_text_and_the_styles() {
    let body = r#"<w:p w:rsidR="00A1" w:rsidRDefault="00A2"><w:r w:rsidRPr="00A3"><w:t>Text</w:t></w:r></w:p>
        <w:tbl><w:tr w:rsidTr="00A4"><w:tc><w:p w:rsidP="00A5"/></w:tc></w:tr></w:tbl><w:sectPr w:rsidSect="00A6"/>"#;
    let styles = r#"<w:style w:styleId="S"><w:name w:val="S"/><w:rsid w:val="00A7"/></w:style>"#;
    let document = open(zip(&package_with(body, &[("styles", styles)])));
    assert_eq!(
        listing(&document, "scrub"),
        [json!({"kind": "properties", "name": "rsids"})]
    );
    let clean = scrubbed(&document);
    assert!(!everything(&clean).contains("rsid"));
    assert_eq!(listing(&clean, "blocks"), listing(&document, "blocks"));
}
