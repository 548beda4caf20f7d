//! Pages from a document. A page is right or it is refused.
//!
//! The renderer gets a copy prepared to suit it, and the PDF that it returns is read back and
//! compared with what the document says should be on the pages.

mod cff;
mod check;
mod fonts;
mod prepare;
mod refusal;

use std::panic::catch_unwind;
use std::sync::Arc;

use hayro_syntax::Pdf;

use crate::document::{self, Document};
use check::Drawn;

pub struct Rendered {
    pub bytes: Vec<u8>,
    pub renderer: &'static str,
    /// Substituted fonts and linked images, a sentence each.
    pub warnings: Vec<String>,
}

/// Why there is no PDF. The messages may quote the document, so they are never for a log.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The pages would lack something or show it wrongly.
    #[error("the PDF would not match the document: {0}")]
    Unrenderable(String),
    #[error("the built-in renderer failed: {0}")]
    Failed(String),
    #[error(transparent)]
    Document(#[from] document::Error),
}

/// Draws the final view of `document`, without its comments.
pub fn pdf(document: &Document) -> Result<Rendered, Error> {
    let view = document.final_view()?;
    let prepared = prepare::prepare(&view)?;
    let (bytes, drawn) = draw(prepared.copy.write()?)?;
    check::body(&prepared.expected, &drawn)?;

    // A header that is on no page may just have had no page to be on. Giving it one settles that.
    let unseen = check::unseen_margins(&prepared.expected, &drawn);
    if !unseen.is_empty() {
        let (_, drawn) = draw(prepared.copy.with_a_page_for_each(&unseen)?.write()?)?;
        check::margins(&unseen, &drawn)?;
    }
    Ok(Rendered {
        bytes,
        renderer: "builtin",
        warnings: prepared.warnings,
    })
}

fn draw(docx: Vec<u8>) -> Result<(Vec<u8>, Drawn), Error> {
    let bytes = catch_unwind(move || docxide_pdf::convert_docx_bytes_to_pdf_bytes(&docx))
        .map_err(|panic| {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or(panic.downcast_ref::<&str>().copied());
            Error::Failed(message.unwrap_or("it panicked").to_owned())
        })?
        .map_err(|error| Error::Failed(error.to_string()))?;
    let bytes = Arc::new(bytes);
    let read = Pdf::new(bytes.clone()).ok();
    let read = read.and_then(|pdf| Some((Drawn::read(&pdf)?, cff::update(&pdf))));
    let (drawn, update) =
        read.ok_or_else(|| Error::Failed("its PDF cannot be read back".to_owned()))?;
    let mut bytes = Arc::unwrap_or_clone(bytes);
    bytes.extend(update.unwrap_or_default());
    Ok((bytes, drawn))
}

/// Whether a font family is installed where the renderer looks.
pub fn has_font(family: &str) -> bool {
    fonts::Family::named(family).is_some()
}
