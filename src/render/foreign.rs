//! The formats that LibreOffice reads and writes for us.

use super::office::Target;
use super::prepare::linked_images_warning;
use super::{Error, Office};
use crate::document::{Document, Imported, Limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foreign {
    Doc,
    Odt,
    FlatOdt,
    Rtf,
}

pub fn import_foreign(
    file: &[u8],
    format: Foreign,
    password: Option<&str>,
    limits: Limits,
    office: &mut Office,
) -> Result<Imported, Error> {
    let extension = match format {
        Foreign::Doc => "doc",
        Foreign::Odt => "odt",
        Foreign::FlatOdt => "fodt",
        Foreign::Rtf => "rtf",
    };
    let need = format!("{} is read by LibreOffice", extension.to_uppercase());
    let docx = office.convert((file, extension), password, Target::Docx, &need)?;
    let document = Document::open(docx, limits)?;
    let warning = linked_images_warning(document.count_linked_images()?);
    let warnings = Vec::from_iter(warning);
    Ok(Imported { document, warnings })
}

/// Writes [`Target::Odt`] or [`Target::Rtf`]. Returns the file, and warnings about it.
pub fn export_foreign(
    document: &Document,
    target: Target,
    office: &mut Office,
) -> Result<(Vec<u8>, Vec<String>), Error> {
    let need = format!("{target:?}").to_uppercase() + " is written by LibreOffice";
    let file = office.convert((&document.to_docx()?, "docx"), None, target, &need)?;
    let warning = linked_images_warning(document.count_linked_images()?);
    Ok((file, Vec::from_iter(warning)))
}
