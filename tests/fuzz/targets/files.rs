//! The target `import`: the files other than DOCX that users bring. Those that only LibreOffice
//! reads are no more than recognised here.

use std::fs;
use std::io::Cursor;
use std::ops::ControlFlow;
use std::path::PathBuf;

use docworker::batch::data::Source;
use docworker::internal::import_pdf;
use docworker::internal::render::Joiner;
use docworker::protocol::Export;
use docx::{Document, FileType};

use super::{LIMITS, bundle, has_ending};

const DATA: &str = "csv json jsonl xls xlsx ods";
const DOCUMENTS: &str = "html mht md txt xml doc pdf objects";

/// A line with the file's name, and then its content. That may be a bundle, or a PDF's objects.
pub fn import(input: &[u8]) -> bool {
    let Some((name, file)) = assemble(input) else {
        return false;
    };
    if has_ending(name, DATA) {
        return read_records(name, file);
    }
    let imported = match FileType::of(&file, name) {
        FileType::Pdf if file.len().is_multiple_of(2) => return join(&file),
        FileType::Pdf => import_pdf(&file, None, LIMITS).ok(),
        file_type => Document::import(file, file_type, Some("sesame"), LIMITS).ok(),
    };
    // What is imported must be a file that opens.
    let snapshot = imported.and_then(|imported| imported.document.to_snapshot().ok());
    snapshot
        .map(|bytes| Document::from_snapshot(bytes).unwrap())
        .is_some()
}

fn assemble(input: &[u8]) -> Option<(&str, Vec<u8>)> {
    let line = memchr::memchr(b'\n', input)?;
    let (name, content) = (str::from_utf8(&input[..line]).ok()?, &input[line + 1..]);
    let file = match bundle::split(content) {
        Some(members) if has_ending(name, "xlsx ods") => bundle::zip(&members)?,
        Some(members) => bundle::compound(&members)?,
        None if has_ending(name, "objects") => pdf_of(content),
        None => content.into(),
    };
    Some((name, file))
}

/// A PDF with an object on each line, numbered from 1. A tab begins the data of a stream. The
/// offsets and lengths, which any mutation would spoil, are worked out here.
fn pdf_of(objects: &[u8]) -> Vec<u8> {
    let (mut pdf, mut table, mut size) = (b"%PDF-1.7\n".to_vec(), String::new(), 1);
    for line in objects.split(|byte| *byte == b'\n') {
        table += &format!("{:010} 00000 n \n", pdf.len());
        pdf.extend(format!("{size} 0 obj\n").bytes());
        if let Some(tab) = memchr::memchr(b'\t', line) {
            let (entries, data) = (&line[..tab], &line[tab + 1..]);
            let length = format!("<</Length {}", data.len());
            pdf.extend(
                [
                    length.as_bytes(),
                    entries,
                    b">>stream\n",
                    data,
                    b"\nendstream",
                ]
                .concat(),
            );
        } else {
            pdf.extend(line);
        }
        pdf.extend(b"\nendobj\n");
        size += 1;
    }
    let trailer = format!(
        "trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{}\n%%EOF",
        pdf.len()
    );
    pdf.extend(format!("xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}").bytes());
    pdf
}

fn join(pdf: &[u8]) -> bool {
    let mut joiner = Joiner::new(None).unwrap();
    let mut add = |position| joiner.add_foreign(position, pdf, &Export::default());
    add(1).is_ok() && add(0).is_ok() && joiner.finish().is_ok()
}

fn read_records(name: &str, file: Vec<u8>) -> bool {
    let source = Source {
        name: name.into(),
        ..Source::default()
    };
    let mut count = 0;
    let mut each = |_, _| {
        count += 1;
        // A few bytes of a workbook can honestly hold a million rows.
        if count < 1_000 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    source
        .read(Cursor::new(file), &["name".into()], &mut each)
        .is_ok()
}

pub fn imported_files(files: &[PathBuf]) -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for path in files {
        let name = path.file_name().unwrap().to_str().unwrap();
        if has_ending(name, DATA) || has_ending(name, DOCUMENTS) || name.starts_with("encrypted") {
            let file = fs::read(path).unwrap();
            let members = bundle::unzip(&file).or_else(|| bundle::streams(&file));
            let bundle = members.as_ref().map(bundle::join);
            // A PDF of even length is joined, and one of odd length is imported.
            let padded = has_ending(name, "pdf objects").then(|| [&file[..], b" "].concat());
            let contents = bundle.into_iter().chain(padded).chain([file]);
            seeds.extend(contents.map(|content| [name.as_bytes(), b"\n", &content].concat()));
        }
    }
    seeds
}
