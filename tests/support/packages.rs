//! Makes small Word files and takes saved ones apart, without the engine's help.

// Each test executable uses its own share of these.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use docx::{Document, Limits};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

pub const MAIN: &str = "word/document.xml";
pub const W: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
pub const R: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

pub type Parts = BTreeMap<String, Vec<u8>>;

pub fn unzip(bytes: &[u8]) -> Parts {
    let mut zip = ZipArchive::new(Cursor::new(bytes)).unwrap();
    let entry = |index| {
        let mut entry = zip.by_index(index).unwrap();
        let mut content = Vec::new();
        entry.read_to_end(&mut content).unwrap();
        (entry.name().unwrap().into_owned(), content)
    };
    let count = ZipArchive::new(Cursor::new(bytes)).unwrap().len();
    (0..count).map(entry).collect()
}

pub fn zip(parts: &Parts) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The smallest package around a main part.
pub fn package(main: impl Into<Vec<u8>>) -> Parts {
    let mut parts = unzip(&crate::parts::case("minimal.docx"));
    parts.insert(MAIN.into(), main.into());
    parts
}

pub fn root(name: &str, content: &str) -> String {
    let math = "http://schemas.openxmlformats.org/officeDocument/2006/math";
    format!(r#"<w:{name} xmlns:w="{W}" xmlns:r="{R}" xmlns:m="{math}">{content}</w:{name}>"#)
}

/// A package with this body and, for each relationship type, a part with this content.
pub fn package_with(body: &str, related: &[(&str, &str)]) -> Parts {
    let mut parts = package(root("document", &format!("<w:body>{body}</w:body>")));
    let mut relationships = String::new();
    for (kind, content) in related {
        parts.insert(format!("word/{kind}.xml"), root(kind, content).into());
        relationships +=
            &format!(r#"<Relationship Id="{kind}" Type="{R}/{kind}" Target="{kind}.xml"/>"#);
    }
    let namespace = "http://schemas.openxmlformats.org/package/2006/relationships";
    let relationships =
        format!(r#"<Relationships xmlns="{namespace}">{relationships}</Relationships>"#);
    parts.insert("word/_rels/document.xml.rels".into(), relationships.into());
    parts
}

pub fn open(bytes: Vec<u8>) -> Document {
    Document::open(bytes, Limits::default()).unwrap()
}

pub fn open_case(name: &str) -> Document {
    open(crate::parts::case(name))
}
