//! Short ways to make, edit and read documents.

use std::io::Cursor;

use docx::{Document, EditContext, Edited, Error, Limits, Op, OpResult, ReadFormat, View};
use serde_json::Value;

pub use crate::packages::*;

/// Uses every piece of Markdown, spelled as a read spells it.
pub const REPORT: &str = include_str!("report.md");

pub fn run(text: &str) -> String {
    format!(r#"<w:r><w:t xml:space="preserve">{text}</w:t></w:r>"#)
}

pub fn paragraph(text: &str) -> String {
    format!("<w:p>{}</w:p>", run(text))
}

pub fn field(code: &str, result: &str) -> String {
    let mark = |kind| format!(r#"<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>"#);
    let code = format!("<w:r><w:instrText>{code}</w:instrText></w:r>");
    [
        mark("begin"),
        code,
        mark("separate"),
        run(result),
        mark("end"),
    ]
    .concat()
}

pub fn with_body(body: &str) -> Document {
    open(zip(&package_with(body, &[])))
}

pub fn create(markdown: &str) -> Document {
    Document::from_markdown(markdown, Limits::default()).unwrap()
}

pub fn saved(document: &Document) -> Parts {
    unzip(&document.to_docx().unwrap())
}

pub fn xml(document: &Document, part: &str) -> String {
    String::from_utf8(saved(document).remove(part).unwrap()).unwrap()
}

pub fn text(document: &Document) -> String {
    document.read(ReadFormat::Text, View::Final).unwrap()
}

pub fn markdown(document: &Document) -> String {
    document.read(ReadFormat::Markdown, View::Final).unwrap()
}

pub fn append(markdown: &str) -> Op {
    let markdown = markdown.into();
    Op::Append { markdown }
}

pub fn replace(find: &str, with: &str, all: bool) -> Op {
    Op::replace(find, with, all)
}

pub fn edit(document: &mut Document, op: Op) -> Edited {
    document.edit(&[op], &Default::default()).unwrap()
}

/// Runs an operation that must fail and must leave the file as it was.
pub fn refused(document: &mut Document, op: Op) -> Error {
    let before = document.to_docx().unwrap();
    let error = document.edit(&[op], &Default::default()).unwrap_err();
    assert!(document.to_docx().unwrap() == before, "changed by: {error}");
    error
}

pub fn ops(list: Value) -> Vec<Op> {
    serde_json::from_value(if list.is_array() {
        list
    } else {
        Value::Array(vec![list])
    })
    .unwrap()
}

pub fn png(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::RgbImage::new(width, height)
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

/// Runs one operation or a list of them. The image `logo.png` and the document `other.docx` are
/// supplied.
pub fn attempt(document: &mut Document, list: Value, track: Option<&str>) -> Result<Edited, Error> {
    let images = [("logo.png".to_owned(), png(40, 20))].into();
    let is_inserted = list.to_string().contains("other.docx");
    let other = is_inserted.then(|| ("other.docx".to_owned(), open_case("every-story.docx")));
    document.edit(
        &ops(list),
        &EditContext {
            track,
            images: &images,
            documents: &other.into_iter().collect(),
            paginate: &crate::design::paragraph_numbers,
            ..Default::default()
        },
    )
}

#[track_caller]
pub fn apply(document: &mut Document, list: Value) -> Vec<OpResult> {
    attempt(document, list, None).unwrap().results
}

#[track_caller]
pub fn track(document: &mut Document, list: Value) -> Vec<OpResult> {
    attempt(document, list, Some("Legal")).unwrap().results
}

/// A copy with an edit that must act on something.
#[track_caller]
pub fn after(document: &Document, op: Value) -> Document {
    let mut copy = document.clone();
    let results = apply(&mut copy, op);
    assert!(results.iter().all(|it| it.count > 0));
    copy
}

/// The message of an edit that must fail and must leave the file as it was.
#[track_caller]
pub fn refusal(document: &mut Document, list: Value, track: Option<&str>) -> String {
    let before = document.to_snapshot().unwrap();
    let error = attempt(document, list, track).unwrap_err();
    assert!(
        document.to_snapshot().unwrap() == before,
        "changed by: {error}"
    );
    error.message
}

/// The id of the first paragraph that holds `text`.
#[track_caller]
pub fn id_of(document: &Document, text: &str) -> String {
    document.find(text).unwrap().matches[0]
        .block
        .unwrap()
        .to_string()
}

pub fn listing(document: &Document, format: &str) -> Vec<Value> {
    let format = serde_json::from_value(format.into()).unwrap();
    let lines = document.read(format, View::Final).unwrap();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
