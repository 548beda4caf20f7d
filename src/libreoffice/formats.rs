//! The formats that LibreOffice reads and writes for us.

use std::borrow::Cow;
use std::sync::LazyLock;

use docx::{Document, Imported, Limits};
use regex::bytes::{Captures, Regex};

use super::{Error, Office, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foreign {
    Doc,
    Odt,
    FlatOdt,
    Rtf,
    Word2003,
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
        Foreign::Word2003 => "xml",
    };
    office.check_file(file, format)?;
    let (file, blocked) = match format {
        Foreign::Rtf => without_picture_fields(file),
        _ => (file.into(), 0),
    };
    let need = match format {
        Foreign::Word2003 => "Word 2003 XML is read by LibreOffice".to_owned(),
        _ => format!("{} is read by LibreOffice", extension.to_uppercase()),
    };
    let docx = office.convert((&file, extension), password, Target::Docx, &need)?;
    let document = Document::open(docx, limits)?;
    let warning = linked_images_warning(blocked + document.count_linked_images()?);
    let warnings = Vec::from_iter(warning);
    Ok(Imported { document, warnings })
}

/// LibreOffice follows an RTF's `INCLUDEPICTURE` fields whatever its settings, and says nothing
/// when its confinement stops it. This turns their instructions into groups that a reader skips,
/// and counts the fields that hold no copy of their picture.
fn without_picture_fields(rtf: &[u8]) -> (Cow<'_, [u8]>, usize) {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"(?-u)(?:\\\*\s*)?\\fldinst((?:[\s{}]|\\[a-z]+-?\d*)*(?i:INCLUDEPICTURE))",
            r"(?-u)\\(?:(pict)|par|field|cell)\b",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [instruction, picture_or_end] = &*PATTERNS;
    let (mut blocked, mut next) = (0, None::<Option<Captures>>);
    let rtf = instruction.replace_all(rtf, |field: &Captures| {
        let at = field.get_match().end();
        // The search is not repeated over the same bytes, however many fields there are.
        next.take_if(|next| next.as_ref().is_some_and(|it| it.get_match().start() < at));
        let next = next.get_or_insert_with(|| picture_or_end.captures_at(rtf, at));
        blocked += usize::from(next.as_ref().is_none_or(|it| it.get(1).is_none()));
        [br"\*\blocked", &field[1]].concat()
    });
    (rtf, blocked)
}

/// The Word file that LibreOffice is given in place of `document`.
pub fn for_libreoffice(document: &Document) -> Result<Vec<u8>, docx::Error> {
    let copy = document.with_bound_data()?.with_notes_in_order()?;
    copy.with_barcode_pictures()?
        .without_linked_images()?
        .to_docx()
}

/// Writes [`Target::Odt`] or [`Target::Rtf`]. Returns the file, and warnings about it.
pub fn export_foreign(
    document: &Document,
    target: Target,
    office: &mut Office,
) -> Result<(Vec<u8>, Vec<String>), Error> {
    let need = format!("{target:?}").to_uppercase() + " is written by LibreOffice";
    office.check_document(document)?;
    let docx = for_libreoffice(document)?;
    let file = office.convert((&docx, "docx"), None, target, &need)?;
    let warning = linked_images_warning(document.count_linked_images()?);
    Ok((file, Vec::from_iter(warning)))
}

pub fn linked_images_warning(count: usize) -> Option<String> {
    match count {
        0 => None,
        1 => Some("a linked image was not fetched and is absent".to_owned()),
        _ => Some(format!(
            "{count} linked images were not fetched and are absent"
        )),
    }
}
