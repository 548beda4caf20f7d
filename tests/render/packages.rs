//! However a file names and encodes its parts, the pages are the same.

use crate::file::{File, IN_LIST, bitmap, line, p, picture, run};
use crate::pages::{export, have_poppler, picture_count, text};

fn assert_whole(encode: impl Fn(String) -> Vec<u8>) {
    if !have_poppler() {
        return;
    }
    let body = p(&format!("{IN_LIST}{}", run("Café"))) + &p(&picture("embed"));
    let file = File::new(body)
        .list("upperRoman", "%1)", "Arial")
        .header(&line("Head"))
        .note("footnote", &line("Note"))
        .bytes_part("image", bitmap());
    let pdf = export(file.transformed(encode)).unwrap();
    assert_eq!(text(&pdf), "Head I) Café 1 Note");
    assert_eq!(picture_count(&pdf), 1);
}

#[test]
fn parts_are_found_by_relationship() {
    assert_whole(String::into_bytes);
}

#[test]
fn parts_may_have_a_byte_order_mark() {
    assert_whole(|xml| format!("\u{feff}{xml}").into_bytes());
}

#[test]
fn parts_may_be_utf16() {
    assert_whole(|xml| {
        let xml = format!("\u{feff}<?xml version=\"1.0\" encoding=\"UTF-16\"?>{xml}");
        xml.encode_utf16().flat_map(u16::to_le_bytes).collect()
    });
}

#[test]
fn a_file_may_be_strict() {
    assert_whole(|xml| {
        let strict = |xml: String, area| {
            let transitional = format!("http://schemas.openxmlformats.org/{area}/2006/");
            xml.replace(
                &transitional,
                &format!("http://purl.oclc.org/ooxml/{area}/"),
            )
        };
        ["wordprocessingml", "drawingml", "officeDocument"]
            .into_iter()
            .fold(xml, strict)
            .into_bytes()
    });
}

#[test]
fn a_linked_image_is_not_read_and_the_reply_says_so() {
    if !have_poppler() {
        return;
    }
    let image = tempfile::NamedTempFile::with_suffix(".bmp").unwrap();
    std::fs::write(&image, bitmap()).unwrap();
    let path = image.path().to_str().unwrap();
    for address in [path, &format!("file://{path}")] {
        let file = File::new(p(&(run("Logo") + &picture("link")))).link("image", address);
        let pdf = export(file.bytes()).unwrap();
        assert_eq!((text(&pdf).as_str(), picture_count(&pdf)), ("Logo", 0));
        assert_eq!(
            pdf.warnings,
            ["a linked image was not fetched and is absent"]
        );
    }
}
