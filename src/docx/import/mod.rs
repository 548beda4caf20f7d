//! Makes a document of any file that needs no outside program. Nothing is ever fetched.

mod chunks;
mod decrypt;
mod embedded;
mod file_type;
mod flat_opc;
pub(crate) mod html;
mod mhtml;
mod rtf;
mod text;

pub use file_type::FileType;

use crate::{Document, EditContext, Encoding, Error, Limits};

pub struct Imported {
    pub document: Document,
    /// What the file had and the document lacks.
    pub warnings: Vec<String>,
}

impl Document {
    /// Opens a file that [`FileType::of`] has looked at. A password that is not needed is ignored.
    /// DOC, ODT, RTF, PDF and Word 2003 XML are refused as unsupported, so convert those first.
    pub fn import(
        bytes: Vec<u8>,
        file_type: FileType,
        password: Option<&str>,
        limits: Limits,
    ) -> Result<Imported, Error> {
        let document = match file_type {
            FileType::Docx => Self::open(bytes, limits)?,
            FileType::Encrypted => Self::open(decrypt::decrypt(&bytes, password)?, limits)?,
            FileType::Html | FileType::Markdown => {
                let context = EditContext {
                    limits,
                    ..EditContext::default()
                };
                return Self::import_styled(&bytes, file_type, None, &context);
            }
            FileType::FlatOpc => flat_opc::import(bytes, limits)?,
            FileType::Mhtml => return mhtml::import(&bytes, limits),
            FileType::Text => text::import(&Encoding::default().decode(&bytes)?, limits)?,
            FileType::Doc
            | FileType::Odt
            | FileType::FlatOdt
            | FileType::Rtf
            | FileType::Word2003 => {
                let message =
                    "DOC, ODT, RTF and Word 2003 XML files must be converted by LibreOffice first";
                return Err(Error::unsupported(message));
            }
            FileType::Pdf => return Err(Error::unsupported("a PDF must be converted first")),
            FileType::Unknown if bytes.is_empty() => {
                return Err(Error::invalid_document("the file is empty"));
            }
            FileType::Unknown => {
                return Err(Error::invalid_document(
                    "the file is damaged, or is not a Word, ODT, RTF, PDF, HTML, Markdown or text file",
                ));
            }
        };
        let warnings = Vec::new();
        Ok(Imported { document, warnings })
    }

    /// Opens a Markdown or HTML file, which take their look from `reference` if there is one.
    /// Markdown also takes its images and page numbers from `context`.
    pub fn import_styled(
        bytes: &[u8],
        file_type: FileType,
        reference: Option<Self>,
        context: &EditContext,
    ) -> Result<Imported, Error> {
        match file_type {
            FileType::Html => html::import(bytes, reference, context),
            FileType::Markdown => {
                let markdown = Encoding::default().decode(bytes)?;
                let (document, warnings) = Self::with_warnings(reference, &markdown, context)?;
                Ok(Imported { document, warnings })
            }
            _ => Err(Error::invalid_operation(
                "only Markdown and HTML take the look of another file",
            )
            .with_hint("leave it out")
            .in_field("reference")),
        }
    }
}

impl Encoding {
    /// Makes a file of text in this encoding one that any importer reads. Other files stay as they are.
    pub fn recode(self, bytes: Vec<u8>, name: &str) -> Result<Vec<u8>, Error> {
        let is_text = match FileType::of(&bytes, name) {
            FileType::Html | FileType::Markdown | FileType::Text => true,
            // UTF-16 without a byte order mark looks like no text at all.
            FileType::Unknown => !self.0.is_ascii_compatible(),
            _ => false,
        };
        if !is_text {
            return Ok(bytes);
        }
        // The mark outranks what a page says of its own encoding.
        Ok(format!("\u{FEFF}{}", self.decode(&bytes)?).into())
    }
}
