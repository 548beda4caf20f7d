//! A file that cannot be used gets an error that names the cause.

use docx::limits::{MAX_DEPTH, MAX_ELEMENTS};
use docx::{Document, ErrorKind, Limits, ReadFormat, View};
use serde_json::json;

use crate::files::*;
use crate::parts::case;

#[track_caller]
fn assert_refused(bytes: Vec<u8>, kind: ErrorKind, cause: &str) {
    let error = Document::open(bytes, Limits::default()).err().expect(cause);
    assert!(
        error.kind == kind && error.message.contains(cause),
        "{error:?}"
    );
}

fn overwrite(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    let places: Vec<_> = memchr::memmem::find_iter(bytes, old).collect();
    assert!(!places.is_empty());
    for place in places {
        bytes[place..place + old.len()].copy_from_slice(new);
    }
}

#[test]
fn files_of_other_kinds() {
    let invalid = ErrorKind::InvalidDocument;
    assert_refused(Vec::new(), invalid, "empty");
    assert_refused(b"%PDF-1.7".into(), invalid, "not a zip");
    assert_refused(case("minimal.docx")[..500].into(), invalid, "truncated");
    assert_refused(
        case("encrypted.docx"),
        ErrorKind::Unsupported,
        "password-protected",
    );
    assert_refused(
        case("encrypted.docx")[..512].into(),
        ErrorKind::Unsupported,
        ".doc",
    );
    assert_refused(
        zip(&Parts::from([("a.txt".into(), vec![])])),
        invalid,
        "not a Word document",
    );
    assert_refused(zip(&package("<workbook/>")), invalid, "not a Word document");
}

#[test]
fn malformed_xml_in_any_part_that_the_engine_needs() {
    for (content, cause) in [
        ("<w:p>", "malformed XML at byte"),
        ("<w:p></w:r>", "malformed"),
        ("<w:p a='1' a='2'/>", "repeated attribute"),
        ("<w:p a=1/>", "malformed"),
        ("<w:p a='<'/>", "bad value"),
        ("<w:p a='&#1;'/>", "bad value"),
        ("<q:p/>", "undeclared prefix"),
        ("<w:p q:a='1'/>", "undeclared prefix"),
        ("<1/>", "bad name"),
        ("<w:t>&nbsp;</w:t>", "bad reference"),
        ("<w:t>a & b</w:t>", "malformed"),
        ("<w:t>\u{1}</w:t>", "U+0001"),
    ] {
        assert_refused(
            zip(&package_with(content, &[])),
            ErrorKind::InvalidDocument,
            cause,
        );
    }
    for kind in ["styles", "numbering", "header", "footnotes"] {
        let file = zip(&package_with("", &[(kind, "<w:p>")]));
        assert_refused(
            file,
            ErrorKind::InvalidDocument,
            &format!("word/{kind}.xml: malformed"),
        );
    }
    let document = root("document", "");
    for (main, cause) in [
        (
            format!("<!DOCTYPE a [<!ENTITY b 'c'>]>{document}").into_bytes(),
            "DTD",
        ),
        (
            format!("<?xml version='1.0' encoding='latin1'?>{document}").into(),
            "latin1",
        ),
        (document.repeat(2).into(), "one root"),
        (Vec::new(), "one root"),
        (b"<a>\xE9</a>".into(), "UTF-8"),
    ] {
        assert_refused(zip(&package(main)), ErrorKind::InvalidDocument, cause);
    }
}

#[test]
fn archives_that_expand_too_far_or_lie_about_it() {
    let size = 3_000_017_u32;
    let mut parts = package_with("", &[]);
    parts.insert("word/media/a.bin".into(), vec![0; size as usize]);
    let mut bytes = zip(&parts);
    let limits = Limits {
        max_expanded: 1_000_000,
    };
    let error = Document::open(bytes.clone(), limits).err().unwrap();
    assert_eq!(error.kind, ErrorKind::TooLarge);

    overwrite(&mut bytes, &size.to_le_bytes(), &10_u32.to_le_bytes());
    assert_refused(bytes, ErrorKind::InvalidDocument, "word/media/a.bin");

    let elements = zip(&package_with(&"<a/>".repeat(MAX_ELEMENTS), &[]));
    assert_refused(elements, ErrorKind::TooLarge, "XML elements");
}

#[test]
fn two_parts_with_one_name() {
    let mut parts = package_with("", &[]);
    parts.insert("word/DOCUMENT.xml".into(), Vec::new());
    let mut bytes = zip(&parts);
    assert_refused(bytes.clone(), ErrorKind::InvalidDocument, "same name");
    overwrite(&mut bytes, b"DOCUMENT", b"document");
    assert_refused(bytes, ErrorKind::InvalidDocument, "same name");
}

#[test]
fn the_deepest_xml_allowed_fits_a_small_stack_and_deeper_is_refused() {
    let nest = |tags: &[&str], count: usize, inner: &str| {
        let open: String = tags.iter().map(|tag| format!("<{tag}>")).collect();
        let close: String = tags.iter().rev().map(|tag| format!("</{tag}>")).collect();
        [open.repeat(count), inner.into(), close.repeat(count)].concat()
    };
    let work = move || {
        let shapes: [&[&str]; 6] = [
            &["w:sdt"],
            &["w:hyperlink"],
            &["w:txbxContent"],
            &["m:oMath"],
            &["m:f", "m:num"],
            &["w:tbl", "w:tr", "w:tc"],
        ];
        for tags in shapes {
            let deep = nest(tags, (MAX_DEPTH - 6) / tags.len(), &paragraph("deep"));
            let deep = if tags[0] == "m:f" {
                nest(&["m:oMath"], 1, &deep)
            } else {
                deep
            };
            let mut document = with_body(&(deep + &paragraph("deep")));
            edit(&mut document, replace("deep", "down", true));
            assert!(markdown(&open(document.to_docx().unwrap())).contains("down"));
            assert!(text(&document).contains("down"));
        }
        let file = zip(&package_with(&nest(&["w:sdt"], 200_000, ""), &[]));
        assert_refused(file, ErrorKind::InvalidDocument, "nested");
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(work);
    thread.unwrap().join().unwrap();
}

#[test]
fn random_damage_gives_an_error_or_a_document_that_works() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut sound = open_case("every-story.docx");
    edit(&mut sound, append(REPORT));
    let (file, parts) = (sound.to_docx().unwrap(), saved(&sound));
    let mut opened = 0;
    for round in 0..1_000 {
        let mut damage = |bytes: &mut Vec<u8>| {
            let place = random.usize(..bytes.len());
            bytes[place] = *random.choice(b"<>/&\"' :-09az\xC3\xFF\0").unwrap();
        };
        let bytes = if round % 2 == 0 {
            let mut bytes = file.clone();
            damage(&mut bytes);
            bytes
        } else {
            let mut parts = parts.clone();
            let index = round / 2 % parts.len();
            damage(parts.values_mut().nth(index).unwrap());
            zip(&parts)
        };
        let Ok(mut document) = Document::open(bytes, Limits::default()) else {
            continue;
        };
        opened += 1;
        document.read(ReadFormat::Markdown, View::Original).unwrap();
        edit(&mut document, append("# new\n\n1. [a](b)"));
        edit(&mut document, replace("e", "f", true));
        assert!(
            text(&open(document.to_docx().unwrap())).contains("nfw"),
            "round {round}"
        );
    }
    assert!(opened > 50, "{opened}");
}

#[test]
fn a_relationship_is_not_removed_along_with_another_of_the_same_id() {
    let mut parts = package_with(&paragraph("Text"), &[]);
    let kinds = "http://schemas.openxmlformats.org/package/2006/relationships";
    let relationships = format!(
        r#"<Relationships xmlns="{kinds}">
        <Relationship Id="a" Type="{R}/officeDocument" Target="word/document.xml"/>
        <Relationship Id="a" Type="{kinds}/metadata/thumbnail" Target="thumbnail.jpeg"/>
        </Relationships>"#
    );
    parts.insert("_rels/.rels".into(), relationships.into());
    parts.insert("thumbnail.jpeg".into(), Vec::new());
    let message = refusal(&mut open(zip(&parts)), json!({"op": "scrub"}), None);
    assert!(message.contains("several relationships"), "{message}");
}

#[test]
fn a_match_in_a_paragraph_within_a_run_is_refused() {
    let (outer, inner) = (run("Some text"), paragraph("more"));
    let mut document = with_body(&format!("<w:p>{outer}<w:r>{inner}</w:r></w:p>"));
    let comment = json!({"op": "comment", "find": "me", "text": "Why?"});
    let message = refusal(&mut document, comment, None);
    assert!(message.contains("within another"), "{message}");
}
