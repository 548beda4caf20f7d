//! What a PDF says of itself, in its information dictionary and in XMP. PDF/A needs them to agree.

use pdf_writer::writers::DocumentInfo;
use pdf_writer::{Name, Ref, TextStr};
use xmp_writer::{CustomNamespace, Namespace, XmpWriter};

use super::attachments::Invoice;
use super::file::File;
use super::syntax::within_limit;
use super::{Archive, Metadata};
use crate::Error;
use crate::page::Pages;

pub const PRODUCER: &str = "docworker";

/// The metadata, in a form that both the information dictionary and XMP can hold.
pub struct Description<'a> {
    title: Option<String>,
    pub language: Option<&'a str>,
    author: Option<String>,
    subject: Option<String>,
    keywords: Option<String>,
}

/// The standards that a file declares.
pub struct Claims<'a> {
    pub archive: Option<Archive>,
    pub is_accessible: bool,
    pub invoice: Option<&'a Invoice>,
}

impl<'a> Description<'a> {
    pub fn new(pages: &'a Pages, given: &'a Metadata) -> Self {
        Self {
            title: one_line(&given.title).or_else(|| one_line(&pages.title)),
            language: (given.language.as_deref().or(pages.language.as_deref()))
                .filter(|tag| is_language_tag(tag)),
            author: one_line(&given.author),
            subject: one_line(&given.subject),
            keywords: one_line(&given.keywords),
        }
    }

    /// PDF/UA-1 asks for a title and a language (ISO 14289-1, 7.1 and 7.2).
    pub fn check_accessible(&self) -> Result<(), Error> {
        let mistake = match (&self.title, self.language) {
            (None, _) => "PDF/UA-1 needs a title; give the document one, or pass `title`",
            (_, None) => {
                "PDF/UA-1 needs a language; set the language of the document's text, or pass `language`"
            }
            _ => return Ok(()),
        };
        Err(Error::BadOptions(mistake.into()))
    }

    pub fn write_dictionary(&self, file: &mut File) -> Ref {
        file.add(|object| {
            let mut information = object.start::<DocumentInfo>();
            let texts = [
                ("Title", &self.title),
                ("Author", &self.author),
                ("Subject", &self.subject),
                ("Keywords", &self.keywords),
            ];
            for (key, text) in texts {
                if let Some(text) = text {
                    information.pair(Name(key.as_bytes()), TextStr(text));
                }
            }
            information.producer(TextStr(PRODUCER));
        })
    }

    pub fn write_xmp(&self, claims: &Claims, file: &mut File) -> Ref {
        let mut xmp = XmpWriter::new();
        xmp.producer(PRODUCER);
        if let Some(title) = &self.title {
            xmp.title([(None, title.as_str())]);
        }
        if let Some(author) = &self.author {
            xmp.creator([author.as_str()]);
        }
        if let Some(subject) = &self.subject {
            xmp.description([(None, subject.as_str())]);
        }
        if let Some(keywords) = &self.keywords {
            xmp.pdf_keywords(keywords);
        }

        claims.write(&mut xmp);
        file.add_stream(&[xmp.finish(None).as_bytes()], |stream| {
            stream.pair(Name(b"Type"), Name(b"Metadata"));
            stream.pair(Name(b"Subtype"), Name(b"XML"));
        })
    }
}

impl Claims<'_> {
    fn write(&self, xmp: &mut XmpWriter) {
        if self.is_accessible {
            xmp.pdfua_part(1);
        }
        let Some(archive) = self.archive else { return };
        xmp.pdfa_part(archive as i32).pdfa_conformance("B");
        let factur_x = Namespace::Custom(Box::new(CustomNamespace::new(
            "Factur-X PDFA Extension",
            "fx",
            "urn:factur-x:pdfa:CrossIndustryDocument:invoice:1p0#",
        )));
        let properties = self.invoice.map(|invoice| {
            [
                ("DocumentType", "INVOICE", "The type of the document"),
                ("DocumentFileName", invoice.name, "The name of the XML file"),
                ("Version", "1.0", "The version of the XML schema"),
                (
                    "ConformanceLevel",
                    invoice.profile,
                    "The profile of the XML",
                ),
            ]
        });
        for &(name, value, _) in properties.iter().flatten() {
            xmp.element(name, factur_x.clone()).value(value);
        }
        if !self.is_accessible && properties.is_none() {
            return;
        }
        // PDF/A wants a description of each property that XMP itself does not define.
        let mut schemas = xmp.extension_schemas();
        if self.is_accessible {
            schemas.pdfua_id().properties().describe_part();
        }
        if let Some(properties) = properties {
            let mut schema = schemas.add_schema();
            let mut described = schema.namespace(factur_x).properties();
            for (name, _, description) in properties {
                (described.add_property().name(name).value_type("Text"))
                    .category(false)
                    .description(description);
            }
        }
    }
}

/// XML cannot hold most control characters, and its readers change the rest.
fn one_line(text: &Option<String>) -> Option<String> {
    let is_unwritable =
        |character: char| character.is_control() || matches!(character, '\u{FFFE}' | '\u{FFFF}');
    let text = within_limit(text.as_ref()?).replace(is_unwritable, " ");
    Some(text.trim().to_string()).filter(|text| !text.is_empty())
}

/// Whether a text has the form of a language tag (RFC 3066, 2.1).
pub fn is_language_tag(tag: &str) -> bool {
    tag.split('-').enumerate().all(|(index, subtag)| {
        let is_allowed =
            |byte: u8| byte.is_ascii_alphabetic() || index > 0 && byte.is_ascii_digit();
        (1..=8).contains(&subtag.len()) && subtag.bytes().all(is_allowed)
    })
}
