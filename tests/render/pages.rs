//! Exports a file and looks at the result with poppler.

use std::cell::RefCell;
use std::path::Path;
use std::process::Command;

use docworker::internal::config;
use docworker::internal::libreoffice::{Office, Setup};
use docworker::internal::render::{self, Error, Options, Renderers};
use docworker::protocol::Renderer;
use docx::{Document, Limits};

use crate::installed::have_libreoffice;
use crate::parts::{have, have_command};

pub fn have_poppler() -> bool {
    have_command("poppler-utils", &["pdftotext", "-v"])
}

/// Whether poppler and the fonts that docs/rendering.md recommends are all there.
pub fn have_poppler_and_fonts() -> bool {
    let listed = Command::new("fc-list").args([":", "family"]).output();
    let listed = listed.map(|output| String::from_utf8_lossy(&output.stdout).into_owned());
    let families = [
        "Liberation Sans",
        "Carlito",
        "Caladea",
        "DejaVu Sans",
        "Noto Sans Math",
        "Noto Sans CJK SC",
    ];
    let present = listed.is_ok_and(|listed| families.iter().all(|family| listed.contains(family)));
    have_poppler()
        && have(
            "fontconfig and the Liberation, Carlito, Caladea, DejaVu and Noto fonts",
            present,
        )
}

/// A PDF, and what the reply would say of it.
pub struct Pdf {
    pub bytes: Vec<u8>,
    pub renderer: Renderer,
    pub warnings: Vec<String>,
}

/// Runs `test` with a LibreOffice of its own, which starts if it is needed.
pub fn with_office(renderer: Renderer, test: impl FnOnce(&mut Renderers)) {
    if have_poppler_and_fonts() && have_libreoffice() {
        let staging = tempfile::tempdir().unwrap();
        test(&mut renderers(renderer, staging.path()));
    }
}

pub fn renderers(renderer: Renderer, staging: &Path) -> Renderers {
    Renderers::new(Office::new(Setup {
        settings: config::Render {
            renderer,
            ..Default::default()
        },
        executable: env!("CARGO_BIN_EXE_docworker").into(),
        staging: staging.to_owned(),
        fonts: render::font_folders(&[]),
        max_bytes: 1 << 30,
    }))
}

pub fn draw(
    document: &Document,
    options: Options,
    renderers: &mut Renderers,
) -> Result<Pdf, Error> {
    let rendered = renderers.draw(document, options)?;
    Ok(Pdf {
        bytes: rendered.pdf(layout::pdf::Options {
            archive: options.archival.then_some(layout::pdf::Archive::A2b),
            ..Default::default()
        })?,
        renderer: rendered.renderer,
        warnings: rendered.warnings,
    })
}

pub fn open(docx: Vec<u8>) -> Document {
    Document::open(docx, Limits::default()).unwrap()
}

/// With the built-in renderer.
pub fn export(docx: Vec<u8>) -> Result<Pdf, Error> {
    thread_local! {
        static BUILT_IN: RefCell<Renderers> =
            RefCell::new(renderers(Renderer::Builtin, Path::new("/nonexistent")));
    }
    BUILT_IN.with_borrow_mut(|renderers| draw(&open(docx), Options::default(), renderers))
}

pub fn markdown(text: &str) -> Vec<u8> {
    let document = Document::from_markdown(text, Limits::default()).unwrap();
    document.to_docx().unwrap()
}

pub fn refusal(docx: Vec<u8>) -> String {
    match export(docx) {
        Err(Error::Unrenderable(reason)) => reason,
        Err(other) => panic!("failed rather than refused: {other}"),
        Ok(_) => panic!("not refused"),
    }
}

/// The output of a poppler tool, which must find nothing to complain of.
pub fn poppler(tool: &str, options: &[&str], pdf: &Pdf, after: &[&str]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &pdf.bytes).unwrap();
    let output = Command::new(tool)
        .args(options)
        .arg(file.path())
        .args(after)
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
    output.stdout
}

/// The text in drawing order, with a form feed after each page.
pub fn raw_text(pdf: &Pdf) -> String {
    String::from_utf8(poppler("pdftotext", &["-raw"], pdf, &["-"])).unwrap()
}

/// The text on one line, with single spaces.
pub fn text(pdf: &Pdf) -> String {
    Vec::from_iter(raw_text(pdf).split_whitespace()).join(" ")
}

pub fn text_of(docx: Vec<u8>) -> String {
    text(&export(docx).unwrap())
}

pub fn font_list(pdf: &Pdf) -> String {
    String::from_utf8(poppler("pdffonts", &[], pdf, &[])).unwrap()
}

pub fn picture_count(pdf: &Pdf) -> usize {
    let list = String::from_utf8(poppler("pdfimages", &["-list"], pdf, &[])).unwrap();
    list.lines().skip(2).count()
}
