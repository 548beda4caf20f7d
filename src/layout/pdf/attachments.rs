//! Files that travel inside a PDF, among them the XML of a Factur-X invoice.

use std::collections::BTreeMap;
use std::sync::Arc;

use docx::limits::MAX_ELEMENTS;
use docx::xml::{Element, parse_document};
use pdf_writer::writers::{Catalog, EmbeddingParams, FileSpec};
use pdf_writer::{Name, Ref, Str, TextStr};

use super::file::File;
use super::syntax::within_limit;
use super::{Attachment, Relationship};
use crate::Error;

/// What the PDF must declare of an invoice, which follows from the invoice's profile.
pub struct Invoice {
    pub name: &'static str,
    pub profile: &'static str,
    pub attachment: Attachment,
}

impl Invoice {
    /// Reads the profile of an invoice. Nothing but the XML's form and its profile is checked.
    pub fn read(xml: &Arc<Vec<u8>>) -> Result<Self, Error> {
        let refuse = |reason: &str| Error::BadOptions(format!("the Factur-X invoice {reason}"));
        let text = str::from_utf8(xml).map_err(|_| refuse("is not in UTF-8"))?;
        let (document, _) = parse_document(text.into(), MAX_ELEMENTS)
            .map_err(|error| refuse(&format!("cannot be read: {error}")))?;
        let guideline = guideline(&document).map(Element::text).unwrap_or_default();
        let (name, profile) = match guideline.trim().rsplit(':').next().unwrap_or_default() {
            "" => {
                return Err(refuse(
                    "is no CrossIndustryInvoice that names its guideline",
                ));
            }
            "minimum" => ("factur-x.xml", "MINIMUM"),
            "basicwl" => ("factur-x.xml", "BASIC WL"),
            "basic" => ("factur-x.xml", "BASIC"),
            "extended" | "extended-ctc-fr" => ("factur-x.xml", "EXTENDED"),
            _ if guideline.contains("xrechnung") => ("xrechnung.xml", "XRECHNUNG"),
            _ if guideline.contains("urn:cen.eu:en16931:2017") => ("factur-x.xml", "EN 16931"),
            _ => return Err(refuse("names a guideline that is no profile of Factur-X")),
        };
        // These two profiles lack the invoice's lines, so they cannot stand for it.
        let is_whole = !matches!(profile, "MINIMUM" | "BASIC WL");
        let attachment = Attachment {
            name: name.into(),
            bytes: xml.clone(),
            media_type: Some("text/xml".into()),
            description: Some("Factur-X invoice".into()),
            relationship: if is_whole {
                Relationship::Alternative
            } else {
                Relationship::Data
            },
        };
        Ok(Self {
            name,
            profile,
            attachment,
        })
    }
}

/// Whether `xml` can be the invoice of a Factur-X file.
pub fn check_invoice(xml: &Arc<Vec<u8>>) -> Result<(), Error> {
    Invoice::read(xml).map(drop)
}

/// The specification identifier (EN 16931, BT-24).
fn guideline(document: &Element) -> Option<&Element> {
    let path = [
        "CrossIndustryInvoice",
        "ExchangedDocumentContext",
        "GuidelineSpecifiedDocumentContextParameter",
        "ID",
    ];
    path.into_iter().try_fold(document, |parent, name| {
        (parent.children().iter()).find(|child| child.local() == name)
    })
}

/// The specifications of the attached files, by their encoded names.
pub struct Attached(BTreeMap<Vec<u8>, Ref>);

impl Attached {
    pub fn write<'a>(
        attachments: impl Iterator<Item = &'a Attachment>,

        file: &mut File,
    ) -> Result<Self, Error> {
        let mut attached = BTreeMap::new();
        for attachment in attachments {
            let name = &attachment.name;
            let key = if name.is_ascii() {
                name.clone().into_bytes()
            } else {
                let units = [0xFEFF].into_iter().chain(name.encode_utf16());
                units.flat_map(u16::to_be_bytes).collect()
            };
            if attached.insert(key, attachment.write(file)?).is_some() {
                return Err(Error::BadOptions(format!(
                    "two attachments are named {name:?}"
                )));
            }
        }
        Ok(Self(attached))
    }

    pub fn list(&self, catalog: &mut Catalog) {
        if self.0.is_empty() {
            return;
        }
        catalog.insert(Name(b"AF")).array().items(self.0.values());
        let mut names = catalog.names();
        let mut tree = names.embedded_files();
        let mut entries = tree.names();
        for (name, &specification) in &self.0 {
            entries.insert(Str(name), specification);
        }
    }
}

impl Attachment {
    fn media_type(&self) -> &str {
        (self.media_type.as_deref()).unwrap_or("application/octet-stream")
    }

    pub fn check(&self) -> Result<(), Error> {
        let name = self.name.as_str();
        let is_forbidden = |character: char| character.is_control() || "/\\".contains(character);
        if matches!(name, "" | "." | "..") || name.len() > 255 || name.contains(is_forbidden) {
            return Err(Error::BadOptions(format!(
                "an attachment needs a file name without a folder, and {name:?} is none"
            )));
        }
        let media_type = self.media_type();
        let is_token = |token: &str| {
            let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-+._".contains(&byte);
            !token.is_empty() && token.bytes().all(is_allowed)
        };
        let tokens = media_type
            .split_once('/')
            .filter(|_| media_type.len() <= 127);
        if !tokens.is_some_and(|(kind, subtype)| is_token(kind) && is_token(subtype)) {
            return Err(Error::BadOptions(format!(
                "the attachment {name:?} needs a media type such as text/csv, not {media_type:?}"
            )));
        }
        Ok(())
    }

    fn write(&self, file: &mut File) -> Result<Ref, Error> {
        self.check()?;
        let (name, media_type) = (self.name.as_str(), self.media_type());
        let stream = file.add_deflated(&self.bytes, |stream| {
            stream.pair(Name(b"Type"), Name(b"EmbeddedFile"));
            stream.pair(Name(b"Subtype"), Name(media_type.as_bytes()));
            let mut parameters = stream.insert(Name(b"Params")).start::<EmbeddingParams>();
            parameters.size(self.bytes.len() as i32);
        });
        let relationship = match self.relationship {
            Relationship::Data => "Data",
            Relationship::Alternative => "Alternative",
            Relationship::Supplement => "Supplement",
        };
        Ok(file.add(|object| {
            let plain_name = name.replace(|character: char| !character.is_ascii(), "_");
            let mut specification = object.start::<FileSpec>();
            (specification.path(Str(plain_name.as_bytes())))
                .unic_file(TextStr(name))
                .embedded_file_with_unicode(stream)
                .pair(Name(b"AFRelationship"), Name(relationship.as_bytes()));
            if let Some(description) = &self.description {
                specification.description(TextStr(within_limit(description)));
            }
        }))
    }
}
