//! What LibreOffice would drop without a word. A file with such content is refused instead.

use std::io::{Cursor, Read};

use docx::wml::notes::NoteOptions;
use docx::wml::sections::{self, Section};
use docx::wml::settings::Settings;
use docx::xml::{Element, Ns};
use docx::{Document, FileType, Story};
use memchr::memmem;

use super::{Error, Foreign, Office, has_math, locate};

/// The list of parts in a real ODT file is far shorter than this.
const MAX_MANIFEST: u64 = 16 << 20;

impl Office {
    /// Refuses `document` unless all of it would arrive in LibreOffice.
    pub fn check_document(&self, document: &Document) -> Result<(), Error> {
        let mut parts = vec![document.main.as_str()];
        for kind in ["header", "footer", "footnotes", "endnotes"] {
            parts.extend(document.package.related(&document.main, kind)?);
        }
        let lacks_math = self.lacks_math();
        let ends_notes_early = ends_notes_early(document)?;
        for part in parts {
            for element in document.package.root(part)?.descendants() {
                match element.name() {
                    (Ns::Math, "oMath") if lacks_math => return Err(Error::NoMath),
                    (Ns::W, "endnoteReference") if ends_notes_early => {
                        return Err(Error::SectionEndnotes);
                    }
                    (Ns::W, "altChunk") if is_word_file(document, part, element)? => {}
                    (Ns::W, "altChunk" | "subDoc") => return Err(Error::InsertedFile),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Refuses a file of which LibreOffice would not read all.
    pub(super) fn check_file(&self, file: &[u8], format: Foreign) -> Result<(), Error> {
        if self.lacks_math() && has_equations(file, format) {
            return Err(Error::NoMath);
        }
        Ok(())
    }

    /// Whether LibreOffice is there but lacks equations. If it is not there at all, the conversion
    /// says so.
    fn lacks_math(&self) -> bool {
        locate(self.settings()).is_ok_and(|program| !has_math(&program))
    }
}

/// Whether a section before the last has its endnotes after it, as each letter of a merge does.
/// LibreOffice would give them all to the last recipient.
fn ends_notes_early(document: &Document) -> Result<bool, Error> {
    let settings = Settings {
        root: document.related_root("settings").unwrap_or_default(),
    };
    let body = document.package.root(&document.main)?.w("body");
    let all = body.map(sections::within).unwrap_or_default();
    let mut earlier = all.iter().rev().skip(1).map(|(_, it)| Section(Some(it)));
    Ok(earlier.any(|section| {
        NoteOptions::new(Story::Endnote, section, settings).follows_text
            && !section.is_on("noEndnote")
    }))
}

/// Whether an `altChunk` is a Word file. LibreOffice reads no other kind that a document can import
/// (ECMA-376 17.17.2.1).
fn is_word_file(document: &Document, part: &str, chunk: &Element) -> Result<bool, Error> {
    let (package, id) = (&document.package, chunk.attribute(Ns::R, "id"));
    let relations = package.relations(part)?;
    let relationship = id.and_then(|id| relations.get(&id));
    let Some(name) = relationship.and_then(|found| package.target(part, found)) else {
        return Ok(false);
    };
    Ok(FileType::of(&package.bytes(name)?, name) == FileType::Docx)
}

fn has_equations(file: &[u8], format: Foreign) -> bool {
    let holds = |bytes: &[u8], mark: &str| memmem::find(bytes, mark.as_bytes()).is_some();
    match format {
        // Its equations are embedded objects, which keep their pictures.
        Foreign::Doc | Foreign::Word2003 => false,
        Foreign::Rtf => holds(file, r"\moMath"),
        Foreign::FlatOdt => holds(file, "<math ") || holds(file, "<math:math"),
        Foreign::Odt => manifest(file).is_some_and(|list| holds(&list, "opendocument.formula")),
    }
}

fn manifest(odt: &[u8]) -> Option<Vec<u8>> {
    let mut zip = zip::ZipArchive::new(Cursor::new(odt)).ok()?;
    let mut entry = zip
        .by_name("META-INF/manifest.xml")
        .ok()?
        .take(MAX_MANIFEST);
    let mut bytes = Vec::new();
    entry.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
