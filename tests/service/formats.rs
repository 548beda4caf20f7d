//! The formats that go in and come out, and their options.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::installed::have_libreoffice;
use crate::packages::{Parts, unzip, zip};
use crate::parts::{case, have_command};
use crate::service::{Service, fails, ok, with};

/// A request with no name, so that only the content can say what the file is.
pub fn convert(file: &[u8], options: Value) -> Value {
    let payload = json!({"base64": BASE64_STANDARD.encode(file), "inline": true});
    json!({"command": "convert", "payload": with(payload, options)})
}

fn open(file: &[u8], options: Value) -> Value {
    let payload = json!({"base64": BASE64_STANDARD.encode(file)});
    json!({"command": "open", "payload": with(payload, options)})
}

#[track_caller]
pub fn file_of(reply: &Value) -> Vec<u8> {
    let text = ok(reply)["result"]["base64"].as_str().unwrap();
    BASE64_STANDARD.decode(text).unwrap()
}

impl Service {
    #[track_caller]
    fn converted(&self, file: &[u8], options: Value) -> Vec<u8> {
        file_of(&self.call(convert(file, options)))
    }

    #[track_caller]
    fn text_of(&self, file: &[u8], markup: bool) -> String {
        let text = self.converted(file, json!({"format": "text", "markup": markup}));
        String::from_utf8(text).unwrap().trim().to_owned()
    }

    fn poppler(&self, tool: &[&str], pdf: &[u8], after: &[&str]) -> String {
        fs::write(self.path("seen.pdf"), pdf).unwrap();
        let mut command = Command::new(tool[0]);
        let output = command
            .args(&tool[1..])
            .arg(self.path("seen.pdf"))
            .args(after);
        String::from_utf8(output.output().unwrap().stdout).unwrap()
    }
}

/// The parts of a Word file, with the first `old` in each replaced.
fn reworded(docx: &[u8], old: &str, new: &str) -> Parts {
    let mut parts = unzip(docx);
    for xml in parts.values_mut() {
        *xml = str::from_utf8(xml).unwrap().replacen(old, new, 1).into();
    }
    parts
}

fn have_tools() -> bool {
    have_libreoffice() && have_command("poppler-utils", &["pdftotext", "-v"])
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

fn size_of_png(png: &[u8]) -> [u32; 2] {
    assert!(png.starts_with(b"\x89PNG"));
    [16, 20].map(|at| u32::from_be_bytes(*png[at..].first_chunk().unwrap()))
}

fn flat_odt(body: &str) -> Vec<u8> {
    let names = ["office", "text", "drawing"]
        .map(|name| format!("urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"));
    let [office, text, draw] = names;
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
        <office:document xmlns:office="{office}" xmlns:text="{text}" xmlns:draw="{draw}"
          xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"
          xmlns:xlink="http://www.w3.org/1999/xlink" office:version="1.2"
          office:mimetype="application/vnd.oasis.opendocument.text">
        <office:body><office:text>{body}</office:text></office:body></office:document>"#
    )
    .into_bytes()
}

#[test]
fn a_copy_for_reading_is_clean_and_one_for_editing_keeps_its_markup() {
    let service = Service::start("");
    let commented = case("commented.docx");
    for format in ["markdown", "html", "text"] {
        let clean = service.converted(&commented, json!({"format": format}));
        assert!(holds(&clean, "The price is 900 euros.") && !holds(&clean, "700"));
        let marked = service.converted(&commented, json!({"format": format, "markup": true}));
        assert!(holds(&marked, "we would take 700"), "{format}");
    }
    let kept = service.converted(&commented, json!({"format": "docx"}));
    assert_eq!(unzip(&kept), unzip(&commented));
    let clean = json!({"format": "docx", "markup": false});
    let uncommented = service.converted(&commented, clean.clone());
    for (name, bytes) in unzip(&uncommented) {
        assert!(
            !holds(&bytes, "comment") && !holds(&bytes, "Reviewer"),
            "{name}"
        );
    }
    let accepted = service.converted(&case("tracked.docx"), clean);
    assert_eq!(
        service.text_of(&accepted, true),
        "Payment is due in 30 days."
    );

    let png = |file, markup| service.converted(file, json!({"format": "png", "markup": markup}));
    let default = service.converted(&commented, json!({"format": "png"}));
    assert!(default == png(&uncommented, true) && default != png(&commented, true));
}

#[test]
fn pages_are_chosen_and_drawn_at_a_bounded_size() {
    if !have_command("poppler-utils", &["pdftotext", "-v"]) {
        return;
    }
    let service = Service::start("");
    let lines = String::from_iter((1..=90).map(|number| format!("Line {number}.\n\n")));
    let call = |options| service.call(convert(lines.as_bytes(), options));
    let whole = call(json!({"format": "pdf"}));
    let count = whole["result"]["page_count"].as_u64().unwrap() as usize;
    let text = service.poppler(&["pdftotext"], &file_of(&whole), &["-"]);
    let rest = file_of(&call(json!({"format": "pdf", "pages": "2-"})));
    assert_eq!(
        service.poppler(&["pdftotext"], &rest, &["-"]),
        text.split_once('\u{c}').unwrap().1
    );

    let all = unzip(&file_of(&call(json!({"format": "png_zip", "dpi": 36}))));
    assert_eq!(all.len(), count);
    let second = file_of(&call(json!({"format": "png", "pages": "2", "dpi": 36})));
    assert!(second == all["page-2.png"] && second != all["page-1.png"]);
    let twice = file_of(&call(json!({"format": "png", "dpi": 72})));
    assert_eq!(
        size_of_png(&twice).map(|side| side.div_ceil(2)),
        size_of_png(&second)
    );

    for (options, named) in [
        (json!({"format": "png", "pages": "1-2"}), "png_zip"),
        (json!({"format": "pdf", "pages": "99"}), "no page 99"),
        (json!({"format": "pdf", "pages": "2-1"}), "pages: "),
        (json!({"format": "docx", "pages": "1"}), "pages: "),
        (json!({"format": "png", "dpi": 601}), "dpi: "),
    ] {
        let reply = call(options);
        assert!(fails(&reply, "invalid_request").contains(named), "{reply}");
    }
}

#[test]
fn libreoffice_reads_and_writes_the_other_formats() {
    if !have_tools() {
        return;
    }
    let service = Service::start("workers = 1");
    let (commented, tracked) = (case("commented.docx"), case("tracked.docx"));
    for (format, signature) in [("odt", "opendocument.text"), ("rtf", "{\\rtf")] {
        let kept = service.converted(&commented, json!({"format": format}));
        assert!(holds(&kept, signature));
        assert!(
            service.text_of(&kept, true).contains("take 700"),
            "{format}"
        );
        let clean = service.converted(&commented, json!({"format": format, "markup": false}));
        assert_eq!(service.text_of(&clean, true), "The price is 900 euros.");

        let kept = service.converted(&tracked, json!({"format": format}));
        assert_eq!(service.text_of(&kept, false), "Payment is due in 30 days.");
        let cut = service.call(convert(&kept[..kept.len() / 2], json!({"format": "text"})));
        fails(&cut, "invalid_document");
    }
    let doc = case("clauses.doc");
    assert_eq!(
        service.text_of(&doc, false),
        service.text_of(&case("clauses.docx"), false)
    );
    fails(
        &service.call(convert(&doc[..doc.len() / 2], json!({"format": "text"}))),
        "invalid_document",
    );
    assert_eq!(
        service.text_of(&flat_odt("<text:p>Zoë &amp; co</text:p>"), false),
        "Zoë & co"
    );

    for (asked, used) in [("auto", "builtin"), ("libreoffice", "libreoffice")] {
        let archival = service.call(convert(
            &tracked,
            json!({"format": "pdfa", "renderer": asked}),
        ));
        assert_eq!(archival["result"]["renderer"], used);
        let about = service.poppler(&["pdfinfo", "-meta"], &file_of(&archival), &[]);
        assert!(about.contains("<pdfaid:part>2<"), "{about}");
    }
}

#[test]
fn a_password_opens_its_file_and_is_kept_nowhere() {
    let service = Service::start("workers = 1");
    let odt = have_libreoffice().then_some("encrypted.odt");
    for name in ["encrypted.docx"].into_iter().chain(odt) {
        let call = |options| {
            let request = open(&case(name), options);
            service.call(with(request, json!({"mutation_id": name})))
        };
        fails(&call(json!({})), "password_required");
        fails(&call(json!({"password": "barley"})), "wrong_password");
        let opened = call(json!({"password": "sesame"}));
        let session = ok(&opened)["session"].as_str().unwrap();
        assert_eq!(service.lines(session), ["One plain paragraph."]);
        // With the password in the digest, this would be a conflict.
        assert_eq!(call(json!({"password": "barley"}))["session"], session);
    }
    let mut search = Command::new("grep");
    search.args(["-rE", "sesame|barley"]).arg(service.path("."));
    assert_eq!(search.status().unwrap().code(), Some(1));
}

fn docx_linking(address: &str) -> Vec<u8> {
    let office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let drawing = "http://schemas.openxmlformats.org/drawingml/2006";
    let picture = format!(
        r#"<w:r><w:drawing><inline xmlns="{drawing}/wordprocessingDrawing">
        <extent cx="900000" cy="900000"/><docPr id="1" name="Linked"/>
        <graphic xmlns="{drawing}/main"><graphicData uri="{drawing}/picture">
        <pic xmlns="{drawing}/picture"><blipFill><blip xmlns="{drawing}/main" xmlns:l="{office}" l:link="far"/>
        </blipFill><spPr/></pic></graphicData></graphic></inline></w:drawing></w:r></w:p>"#
    );
    let link = format!(
        r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
        <Relationship Id="far" Type="{office}/image" Target="{address}" TargetMode="External"/></Relationships>"#
    );
    let mut parts = reworded(&case("minimal.docx"), "</w:p>", &picture);
    parts.insert("word/_rels/document.xml.rels".into(), link.into());
    zip(&parts)
}

#[test]
fn a_linked_image_is_neither_fetched_nor_read() {
    if !have_tools() {
        return;
    }
    let service = Service::start("workers = 1");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let private = service.converted(b"Private", json!({"format": "png", "dpi": 10}));
    fs::write(service.path("private.png"), private).unwrap();
    for address in [
        format!("http://{}/far.png", listener.local_addr().unwrap()),
        format!("file://{}", service.path("private.png").display()),
    ] {
        let rtf = format!(
            r#"{{\rtf1 One plain paragraph.{{\field{{\*\fldinst INCLUDEPICTURE "{address}" \\d}}{{\fldrslt}}}}\par}}"#
        );
        let odt = flat_odt(&format!(
            r#"<text:p>One plain paragraph.<draw:frame text:anchor-type="as-char" svg:width="2cm" svg:height="2cm">
            <draw:image xlink:href="{address}" xlink:type="simple"/></draw:frame></text:p>"#
        ));
        for (kind, file) in [
            ("docx", docx_linking(&address)),
            ("rtf", rtf.into()),
            ("fodt", odt),
        ] {
            for options in [
                json!({"format": "pdf", "renderer": "builtin"}),
                json!({"format": "pdf", "renderer": "libreoffice"}),
                json!({"format": "odt"}),
            ] {
                let reply = service.call(convert(&file, options.clone()));
                let (made, what) = (file_of(&reply), format!("{kind} {address} {options}"));
                let warnings = reply["result"]["warnings"].to_string();
                assert_eq!(
                    warnings.matches("not fetched").count(),
                    1,
                    "{what}: {warnings}"
                );
                if options["format"] == "odt" {
                    let names = unzip(&made).into_keys();
                    assert!(!String::from_iter(names).contains("Pictures/"), "{what}");
                    continue;
                }
                let pictures = service.poppler(&["pdfimages", "-list"], &made, &[]);
                assert_eq!(pictures.lines().count(), 2, "{what}: {pictures}");
                let text = service.poppler(&["pdftotext"], &made, &["-"]);
                assert_eq!(text.trim(), "One plain paragraph.", "{what}");
            }
        }
    }
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

/// With an element that the layout engine does not know.
fn with_unknown_content(docx: &[u8]) -> Vec<u8> {
    zip(&reworded(docx, "</w:p>", "<w:r><w:novelty/></w:r></w:p>"))
}

#[test]
fn without_libreoffice_only_what_needs_it_is_refused() {
    let service = Service::start("[render]\nlibreoffice = \"$DIR\"");
    let plain = case("minimal.docx");
    for format in ["docx", "pdf", "pdfa", "png", "html"] {
        service.converted(&plain, json!({"format": format}));
    }
    for (file, options, code) in [
        (&plain, json!({"format": "odt"}), "unsupported"),
        (
            &with_unknown_content(&plain),
            json!({"format": "pdfa"}),
            "unrenderable",
        ),
        (
            &plain,
            json!({"format": "pdf", "renderer": "libreoffice"}),
            "unsupported",
        ),
        (
            &case("clauses.doc"),
            json!({"format": "text"}),
            "unsupported",
        ),
        (
            &with_unknown_content(&case("scripts.docx")),
            json!({"format": "pdf"}),
            "unrenderable",
        ),
    ] {
        let reply = service.call(convert(file, options));
        assert!(
            fails(&reply, code).contains("install libreoffice-writer"),
            "{reply}"
        );
    }
}

#[test]
fn libreoffice_gives_each_mark_its_own_note() {
    if !have_tools() {
        return;
    }
    let service = Service::start("");
    for (name, notes) in [
        (
            "notes-inserted",
            &["FIRST-NOTE", "PRICE-NOTE", "TERM-NOTE"][..],
        ),
        ("deleted-note-printed", &["net of tax."]),
    ] {
        let file = case(&format!("rules/{name}.docx"));
        let odt = service.converted(&file, json!({"format": "odt", "markup": false}));
        let content = unzip(&odt).remove("content.xml");
        let pdf = service.converted(&file, json!({"format": "pdf", "renderer": "libreoffice"}));
        for text in [
            String::from_utf8(content.unwrap()).unwrap(),
            service.poppler(&["pdftotext"], &pdf, &["-"]),
        ] {
            let places = notes.iter().map(|note| text.find(note).unwrap());
            assert!(places.is_sorted() && !text.contains("Internal"), "{text}");
        }
    }
}

#[test]
fn equations_come_back_from_odt_and_rtf_or_are_refused_for_want_of_math() {
    if !have_libreoffice() {
        return;
    }
    let writer_alone = tempfile::tempdir().unwrap();
    fs::write(writer_alone.path().join("libswlo.so"), "").unwrap();
    let without_math = Service::start(&format!(
        "[render]\nlibreoffice = {:?}",
        writer_alone.path()
    ));
    let refuses = |file: &[u8], options: Value| {
        let reply = without_math.call(convert(file, options));
        assert!(fails(&reply, "unsupported").contains("equations"));
        assert_eq!(reply["error"]["hint"], "install libreoffice-math");
    };
    let (service, maths) = (Service::start("workers = 1"), case("rules/maths.docx"));
    let text = service.text_of(&maths, false);
    assert!(text.contains('∑'), "{text}");
    for format in ["odt", "rtf"] {
        let file = service.converted(&maths, json!({"format": format}));
        assert_eq!(service.text_of(&file, false), text, "{format}");
        refuses(&maths, json!({"format": format}));
        refuses(&file, json!({"format": "docx"}));
    }
    refuses(&maths, json!({"format": "pdfa", "renderer": "libreoffice"}));
}

#[test]
fn an_inserted_file_comes_back_from_odt_and_rtf_or_is_refused() {
    if !have_libreoffice() {
        return;
    }
    let (service, with_html) = (Service::start("workers = 1"), case("rules/chunk.docx"));
    let parts = unzip(&with_html).into_iter().map(|(name, bytes)| {
        let bytes = match &*name {
            "word/chunk.html" => case("minimal.docx"),
            _ => String::from_utf8(bytes)
                .unwrap()
                .replace("html", "docx")
                .into(),
        };
        (name.replace(".html", ".docx"), bytes)
    });
    let with_docx = zip(&parts.collect());
    for format in ["odt", "rtf"] {
        let reply = service.call(convert(&with_html, json!({"format": format})));
        assert!(fails(&reply, "unsupported").contains("altChunk"));
        let file = service.converted(&with_docx, json!({"format": format}));
        assert_eq!(service.text_of(&file, false), "One plain paragraph.");
    }
}
