//! Between files and documents: what comes in through staging and what goes out as an export.

use std::fs;
use std::path::Path;

use bytesize::ByteSize;

use crate::document::{Document, Limits, ReadFormat, View};
use crate::protocol::{Code, Error, Exported, Format};
use crate::{render, store};

pub fn import(staged: &Path, name: &str, limits: Limits) -> Result<Document, Error> {
    let bytes = fs::read(staged).map_err(store::Error::Io)?;
    if Format::of_file(name) != Some(Format::Markdown) {
        return Ok(Document::open(bytes, limits)?);
    }
    let markdown = str::from_utf8(&bytes).map_err(|error| {
        Code::InvalidDocument.error(format!("Markdown must be saved as UTF-8: {error}"))
    })?;
    Ok(Document::from_markdown(markdown, limits)?)
}

pub fn export(
    document: &Document,
    format: Format,
    output: &Path,
    max_output: u64,
) -> Result<Exported, Error> {
    let mut exported = Exported {
        format,
        ..Exported::default()
    };
    let bytes = match format {
        Format::Docx => document.to_docx()?,
        Format::Markdown => document.read(ReadFormat::Markdown, View::Final)?.into(),
        Format::Text => document.read(ReadFormat::Text, View::Final)?.into(),
        Format::Pdf => {
            let rendered = render::pdf(document)?;
            exported.renderer = Some(rendered.renderer.to_owned());
            exported.warnings = rendered.warnings;
            rendered.bytes
        }
    };
    check_size(bytes.len(), max_output)?;
    fs::write(output, &bytes).map_err(store::Error::Io)?;
    exported.bytes = bytes.len() as u64;
    Ok(exported)
}

pub fn check_size(bytes: usize, max_output: u64) -> Result<(), Error> {
    if bytes as u64 <= max_output {
        return Ok(());
    }
    Err(Code::TooLarge.error(format!(
        "the result has {}, and pool.max-output allows {}",
        ByteSize(bytes as u64),
        ByteSize(max_output)
    )))
}

impl From<render::Error> for Error {
    fn from(error: render::Error) -> Self {
        match error {
            render::Error::Document(error) => error.into(),
            render::Error::Unrenderable(_) | render::Error::Failed(_) => {
                Code::Unrenderable.error(error)
            }
        }
    }
}
