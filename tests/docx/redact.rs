//! The operation `redact`. What is left is searched here as plain bytes, without the engine.

use docx::{Document, EditContext, ErrorKind, Limits};
use serde_json::{Value, json};

use crate::files::*;
use crate::parts::{case, word_pages};
use crate::scrub::{everything, png_saying};
use crate::validity::{check, keep};

/// The real documents up to this size are enough for a quick test.
pub const SMALL: u64 = 20_000;

fn redact(find: &str) -> Value {
    json!({"op": "redact", "find": find})
}

fn is_anywhere(document: &Document, text: &str) -> bool {
    everything(document)
        .to_lowercase()
        .contains(&text.to_lowercase())
}

#[track_caller]
fn unsupported(parts: &Parts, find: &str) -> String {
    let mut document = open(zip(parts));
    let error = refused(&mut document, ops(redact(find)).remove(0));
    assert_eq!(error.kind, ErrorKind::Unsupported, "{error}");
    error.message
}

#[test]
fn the_text_is_left_in_no_part_in_any_letter_case() {
    let mut document = open_case("review/dirty.docx");
    let before = everything(&document)
        .to_lowercase()
        .matches("zorblatt")
        .count();
    let block = id_of(&document, "Marked text");
    let result = apply(&mut document, redact("Zorblatt")).remove(0);
    assert_eq!(result.count, before);
    assert!(!is_anywhere(&document, "zorblatt") && !is_anywhere(&document, "thumbnail"));
    assert!(text(&document).contains("The buyer is [redacted]. Signed for [redacted]."));
    assert!(markdown(&document).contains("(about:blank"));
    assert_eq!(id_of(&document, "Marked text"), block);
    let warnings = result.warnings.join("\n");
    assert!(
        warnings.contains("picture") && warnings.contains("history"),
        "{warnings}"
    );
    assert!(!warnings.contains("Zorblatt"));

    let folder = tempfile::tempdir().unwrap();
    keep(
        folder.path(),
        "dirty",
        Some(&case("review/dirty.docx")),
        &document,
    );
    check(folder.path());
    assert!(
        refusal(&mut document, redact("Zorblatt"), None).contains("does not occur in any part")
    );
}

#[test]
fn it_is_found_however_it_is_stored_or_spelled() {
    let deleted = r#"<w:del w:id="1" w:author="A"><w:r><w:delText>x</w:delText></w:r></w:del>"#;
    let inserted = format!(r#"<w:ins w:id="2" w:author="A">{}</w:ins>"#, run("y"));
    let hidden = "<w:r><w:rPr><w:vanish/></w:rPr><w:t>z</w:t></w:r>";
    let joined = r#"<w:p><w:pPr><w:rPr><w:del w:id="3" w:author="A"/></w:rPr></w:pPr>"#;
    let drop_cap = r#"<w:p><w:pPr><w:framePr w:dropCap="drop"/></w:pPr>"#;
    let split = |between: &str| format!("<w:p>{}{between}{}</w:p>", run("Zör"), run("blatt Co"));
    let code = |text: &str| format!("<w:r><w:instrText>{text}</w:instrText></w:r>");
    let link = field("CODE", "site").replace(
        &code("CODE"),
        &(code("HYPERLINK \"https://example.com/Z%C3%B6rbl") + &code("att%20Co\"")),
    );
    for body in [
        split(""),
        split(deleted),
        split(&inserted),
        split(hidden),
        split("<w:r><w:softHyphen/></w:r>"),
        format!("{joined}{}</w:p>{}", run("Zör"), paragraph("blatt Co")),
        format!("{drop_cap}{}</w:p>{}", run("Z"), paragraph("örblatt Co")),
        paragraph("ZÖRBLATT\u{A0}CO"),
        paragraph("Zo\u{308}r\u{AD}blatt Co"),
        paragraph("Z&#246;rblatt  Co"),
        paragraph("zörblatt.co@example.com"),
        format!(
            "<w:p>{}<w:r><w:br/></w:r>{}</w:p>",
            run("Zörblatt"),
            run("Co")
        ),
        format!("<w:p>{link}</w:p>"),
        r#"<w:p><w:smartTag><w:smartTagPr><w:attr w:val="zörblatt.co"/></w:smartTagPr></w:smartTag></w:p>"#.into(),
        "<w:p><m:oMath><m:r><m:t>Zör</m:t></m:r><m:r><m:t>blatt Co</m:t></m:r></m:oMath></w:p>"
            .into(),
    ] {
        let mut document = with_body(&body);
        assert_eq!(
            apply(&mut document, redact("Zörblatt Co"))[0].count,
            1,
            "{body}"
        );
        assert!(
            !is_anywhere(&document, "latt") && !is_anywhere(&document, "att%20"),
            "{body}"
        );
    }
}

#[test]
fn names_change_alike_wherever_they_are_used() {
    let mut document = create("Acme and Globex\n\nSee here");
    apply(
        &mut document,
        json!([
            {"op": "style", "name": "Acme Body", "format": {"font": "Acme Sans"}},
            {"op": "style", "name": "Globex Body", "format": {"bold": true}},
            {"op": "format", "block": "b1", "format": {"style": "Acme Body"}},
            {"op": "format", "find": "and", "bookmark": "Acme_term"},
            {"op": "reference", "find": "here", "to": "Acme_term"},
            {"op": "redact", "find": "acme", "with": "A"},
            {"op": "redact", "find": "globex", "with": "B"},
        ]),
    );
    edit(&mut document, replace("A and", "A or", false));
    assert!(!is_anywhere(&document, "acme") && !is_anywhere(&document, "globex"));
    let bookmark = listing(&document, "bookmarks").remove(0);
    let code = listing(&document, "fields").remove(0);
    assert_eq!(
        code["code"],
        format!("REF {} \\h", bookmark["name"].as_str().unwrap())
    );
    assert_eq!(text(&document), "A or B\nSee or\n");
    let styles = listing(&document, "styles");
    assert_ne!(styles[1]["name"], styles[2]["name"]);
    assert_eq!(listing(&document, "blocks")[0]["style"], styles[1]["name"]);
}

#[test]
fn words_and_numbers_of_the_format_itself_stay() {
    let mut document = create("# Heading\n\nCenter Page 1440 Normal Calibri Microsoft main");
    apply(
        &mut document,
        json!([
            {"op": "format", "block": "b2", "format": {"align": "center"}},
            {"op": "page", "footer": "{page}"},
        ]),
    );
    let before = saved(&document);
    for word in [
        "Heading",
        "Center",
        "Page",
        "1440",
        "Normal",
        "Calibri",
        "Microsoft",
        "main",
    ] {
        assert_eq!(apply(&mut document, redact(word))[0].count, 1, "{word}");
    }
    let after = saved(&document);
    assert!(
        before
            .keys()
            .all(|name| name == MAIN || before[name] == after[name])
    );
    let main = xml(&document, MAIN);
    assert!(main.contains("\"center\"") && main.contains("\"1440\"") && main.contains("Heading1"));
}

#[test]
fn outdated_text_in_a_bound_control_and_the_metadata_of_a_picture_are_redacted() {
    let mut stale = open_case("rules/bound-stale.docx");
    let main = xml(&stale, MAIN);
    let stored = main
        .split("<w:sdtContent>")
        .nth(1)
        .unwrap()
        .split("</w:t>")
        .next()
        .unwrap();
    let stored = stored.rsplit('>').next().unwrap();
    assert!(!text(&stale).contains(stored));
    apply(&mut stale, redact(stored));
    assert!(!is_anywhere(&stale, stored));

    let mut parts = unzip(&case("review/dirty.docx"));
    parts.insert("word/media/image1.png".into(), png_saying("Quux"));
    let clean = after(&open(zip(&parts)), redact("quux"));
    assert!(saved(&clean)["word/media/image1.png"] == png(4, 4));
}

#[test]
fn where_absence_cannot_be_proved_it_fails_and_names_the_place() {
    let with_object = |bytes: Vec<u8>| {
        let object = r#"<w:p><w:r><w:object><w:objectEmbed r:id="o"/></w:object></w:r></w:p>"#;
        let mut parts = package_with(&(paragraph("Zorblatt") + object), &[("settings", "")]);
        let name = "word/_rels/document.xml.rels";
        let own = format!(
            r#"<Relationship Id="o" Type="{R}/oleObject" Target="embeddings/oleObject1.bin"/></"#
        );
        let relationships = String::from_utf8(parts[name].clone()).unwrap();
        parts.insert(name.into(), relationships.replace("</", &own).into());
        parts.insert("word/embeddings/oleObject1.bin".into(), bytes);
        parts
    };
    let error = unsupported(
        &with_object(b"\xD0\xCF\x11\xE0 anything".to_vec()),
        "Zorblatt",
    );
    assert!(
        error.contains("word/embeddings/oleObject1.bin: this cannot be searched"),
        "{error}"
    );
    assert!(error.contains("delete block b2"), "{error}");

    let embedded = |body: String| with_object(zip(&package_with(&body, &[])));
    let split = format!("<w:p>{}{}</w:p>", run("Zor"), run("blatt"));
    let error = unsupported(&embedded(split), "Zorblatt");
    assert!(
        error.contains("oleObject1.bin: word/document.xml: the text is in"),
        "{error}"
    );
    after(
        &open(zip(&embedded(paragraph("Other")))),
        redact("Zorblatt"),
    );

    let wide = Vec::from_iter("\u{1}ZORBLATT".encode_utf16().flat_map(u16::to_le_bytes));
    for (name, bytes) in [
        ("word/media/image1.emf", wide),
        ("word/media/zorblatt-logo.png", png(1, 1)),
        ("customXml/item1.xml", b"<Zorblatt/>".to_vec()),
        ("customXml/item1.xml", b"<a xmlns='urn:zorblatt'/>".to_vec()),
        (
            "customXml/item1.xml",
            b"<a><!-- Zorblatt --><b/></a>".to_vec(),
        ),
        ("customXml/item1.xml", b"<a><b/>Zorblatt</a>".to_vec()),
        ("customXml/item1.xml", b"<a/><!-- Zorblatt -->".to_vec()),
        ("customXml/item1.xml", b"<a>not closed".to_vec()),
    ] {
        let mut parts = package_with(&paragraph("Zorblatt"), &[]);
        parts.insert(name.into(), bytes);
        assert!(unsupported(&parts, "Zorblatt").contains(name), "{name}");
    }
}

#[test]
fn mistakes_are_refused() {
    let mut document = create("An act, and aabb");
    for (op, track, cause) in [
        (redact("act"), None, "give another \"with\""),
        (redact(" "), None, "1 to 500 characters"),
        (redact("and"), Some("Al"), "cannot be a tracked change"),
    ] {
        let error = refusal(&mut document, op, track);
        assert!(error.contains(cause), "{error}");
    }
    apply(
        &mut document,
        json!({"op": "redact", "find": "ab", "with": ""}),
    );
    assert_eq!(text(&document), "An act, and \n");
}

#[test]
fn real_documents_lose_the_word_and_nothing_else() {
    let files = word_pages().unwrap_or_default();
    for path in files
        .iter()
        .filter(|path| path.metadata().unwrap().len() < SMALL)
    {
        let mut document = Document::open(std::fs::read(path).unwrap(), Limits::default()).unwrap();
        let before = text(&document);
        let words = before.split(|it: char| !it.is_ascii_alphabetic());
        let Some(word) = words
            .max_by_key(|word| word.len())
            .filter(|word| word.len() > 8)
        else {
            continue;
        };
        let context = EditContext {
            overrides_protection: true,
            ..Default::default()
        };
        let op = json!({"op": "redact", "find": word, "with": "§§"});
        if let Err(error) = document.edit(&ops(op), &context) {
            assert!(
                error.message.contains("cannot be searched"),
                "{path:?} {word}: {error}"
            );
            continue;
        }
        let clean = open(document.to_docx().unwrap());
        let word = word.to_lowercase();
        let expected = before.to_lowercase().replace(&word, "§§");
        assert!(text(&clean).to_lowercase() == expected, "{path:?} {word}");
        assert!(!is_anywhere(&clean, &word), "{path:?} {word}");
    }
}

#[test]
fn cutting_into_a_longer_word_gives_a_warning_and_whole_words_avoids_it() {
    let original = create("Ann's plan**ning**, [ann_2](https://example.com/joann), 安Ann安");
    let warns = |op: Value| {
        let warnings = apply(&mut original.clone(), op).remove(0).warnings;
        warnings.iter().any(|it| it.contains("whole_words"))
    };
    let whole = json!({"op": "redact", "find": "Ann", "with": "X", "whole_words": true});
    assert!(warns(redact("Ann")));
    assert!(!warns(redact("planning")) && !warns(whole.clone()));
    let document = after(&original, whole);
    assert_eq!(text(&document), "X's planning, X_2, 安X安\n");
    assert!(!is_anywhere(&document, "joann"));

    let whole = json!({"op": "redact", "find": "Li Li", "with": "X", "whole_words": true});
    assert_eq!(text(&after(&create("Ali Li Li"), whole)), "Ali X\n");
}
