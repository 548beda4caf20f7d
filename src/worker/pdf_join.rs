//! Joins clients' PDFs. Like documents they may be hostile, so only a worker reads them.

use std::fs::File;
use std::path::Path;

use super::files::check_size;
use crate::protocol::options::Options;
use crate::protocol::{
    Code, Error, Exported, Format, Join, JoinPdfs, Open, PdfFile, decode_base64,
};
use crate::render::{Joiner, Protection};
use crate::store;
use docx::FileType;

/// The join of PDFs that `join` amounts to, if it is to make pages of PDFs. Those files must not be
/// opened as documents, which would keep their text and lose their pages.
pub fn instead_of(join: &Join) -> Result<Option<JoinPdfs>, Error> {
    let Join { documents, export } = join;
    if !export.format.has_pages() || !documents.iter().any(is_pdf) {
        return Ok(None);
    }
    if let Some(index) = documents.iter().position(|open| !is_pdf(open)) {
        let error = Code::Unsupported.error("the pages of a PDF can be joined only to other PDFs");
        return Err((error.in_field(format!("documents[{index}]")))
            .with_hint("convert the other files to PDF first"));
    }
    let file = |open: &Open| PdfFile {
        name: open.name.clone(),
        base64: open.base64.clone().unwrap_or_default(),
    };
    let asked = JoinPdfs::new(documents.iter().map(file).collect(), export);
    let honoured = asked.export().values();
    let options = export.values().into_iter().map(|(name, _)| name);
    let ignored = (options.filter(|name| !honoured.contains_key(name)))
        .chain((export.format != Format::Pdf).then(|| "format".to_owned()))
        .chain((!export.attachments.is_empty()).then(|| "attachments".to_owned()))
        .next();
    match ignored {
        Some(name) => Err(Code::InvalidRequest
            .error("a join of PDFs makes a plain PDF, and takes only metadata and passwords")
            .in_field(format!("export.{name}"))),
        None => Ok(Some(asked)),
    }
}

/// Decodes only the start of the file.
fn is_pdf(open: &Open) -> bool {
    let digits = open.base64.as_deref().unwrap_or_default().bytes();
    let head = digits.filter(|byte| !byte.is_ascii_whitespace()).take(1024);
    decode_base64(Vec::from_iter(head))
        .is_ok_and(|head| FileType::of(&head, &open.name) == FileType::Pdf)
}

pub fn join_pdfs(asked: &JoinPdfs, output: &Path, max_output: u64) -> Result<Exported, Error> {
    let export = asked.export();
    export.check()?;
    if asked.files.is_empty() {
        return Err(Code::InvalidRequest
            .error("give at least one")
            .in_field("files"));
    }
    let mut joiner = Joiner::new(Protection::new(&export)?).map_err(store::Error::Io)?;
    let mut page_count = 0;
    for (position, file) in (0..).zip(&asked.files) {
        let path = format!("files[{position}]");
        let added = decode_base64(file.base64.as_str())
            .and_then(|pdf| joiner.add_foreign(position, &pdf, &export));
        page_count += added.map_err(|error| match &*file.name {
            "" => error.in_field(path),
            name => error.at(format_args!("{name:.200}")).with_path(path),
        })?;
    }
    let write = || std::io::copy(&mut joiner.finish()?, &mut File::create(output)?);
    let bytes = write().map_err(store::Error::Io)?;
    check_size(bytes as usize, max_output)?;
    Ok(Exported {
        format: Format::Pdf,
        bytes,
        page_count: Some(page_count),
        ..Exported::default()
    })
}
