//! What a caller may ask of a PDF.

use std::sync::Arc;

use super::Conversions;
use crate::Error;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The indices of the pages to write, from 0, in the order to write them. `None` is all of
    /// them. Nothing of the other pages is in the file.
    pub pages: Option<Vec<usize>>,
    pub archive: Option<Archive>,
    /// Whether the file is to be PDF/UA-1. That needs a title, a language, and an alternative text
    /// for every figure.
    pub accessible: bool,
    pub metadata: Metadata,
    /// Of the parts of PDF/A, only PDF/A-3 may have attachments.
    pub attachments: Vec<Attachment>,
    /// The XML of a Factur-X or ZUGFeRD invoice, to attach and declare. It implies PDF/A-3b.
    pub factur_x: Option<Arc<Vec<u8>>>,
    /// Files that have pictures or fonts in common should share this, to convert those only once.
    pub conversions: Conversions,
}

/// A part of PDF/A (ISO 19005), at level B.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Archive {
    /// This part has no transparency, so what is translucent must lie on a plain ground.
    A1b = 1,
    A2b = 2,
    A3b = 3,
}

#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// This takes the place of the document's own title.
    pub title: Option<String>,
    pub author: Option<String>,
    pub subject: Option<String>,
    pub keywords: Option<String>,
    /// A BCP 47 tag that takes the place of the document's own language.
    pub language: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Attachment {
    /// A file name, without a folder.
    pub name: String,
    pub bytes: Arc<Vec<u8>>,
    /// A type such as `text/csv`. `None` stands for `application/octet-stream`.
    pub media_type: Option<String>,
    pub description: Option<String>,
    pub relationship: Relationship,
}

/// What an attachment is to the document (ISO 19005-3, annex E).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Relationship {
    /// The figures that it shows.
    Data,
    /// The document's content in another form.
    Alternative,
    #[default]
    Supplement,
}

impl Options {
    /// The part of PDF/A that the file will meet, or why these options contradict each other.
    pub fn check(&self) -> Result<Option<Archive>, Error> {
        let has_attachments = self.factur_x.is_some() || !self.attachments.is_empty();
        let mistake = match self.archive {
            Some(Archive::A1b | Archive::A2b) if has_attachments => {
                "PDF/A-1b and PDF/A-2b cannot have attachments; ask for PDF/A-3b"
            }
            Some(Archive::A1b) if self.accessible => {
                "a PDF/A-1b file cannot also be PDF/UA-1; ask for PDF/A-2b"
            }
            _ if self.factur_x.is_some() => return Ok(Some(Archive::A3b)),
            archive => return Ok(archive),
        };
        Err(Error::BadOptions(mistake.into()))
    }
}
