//! From the options of an export to those of the PDF writer.

use std::sync::Arc;

use layout::pdf::{self, Relationship};

use crate::protocol::{Archive, Attachment, Code, Error, Export, decode_base64};

/// Media types, by the ending of a file's name.
const MEDIA_TYPES: [(&str, &str); 11] = [
    ("csv", "text/csv"),
    (
        "docx",
        "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ),
    ("html", "text/html"),
    ("jpeg", "image/jpeg"),
    ("jpg", "image/jpeg"),
    ("json", "application/json"),
    ("pdf", "application/pdf"),
    ("png", "image/png"),
    ("txt", "text/plain"),
    (
        "xlsx",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ),
    ("xml", "text/xml"),
];

/// The writer's options. Every mistake in them that does not depend on the document is found here.
pub fn of(asked: &Export) -> Result<pdf::Options, Error> {
    let factur_x = (asked.factur_x.clone()).map(|xml| Arc::new(xml.into_bytes()));
    if let Some(xml) = &factur_x {
        pdf::check_invoice(xml)
            .map_err(|error| Code::InvalidRequest.error(error).in_field("factur_x"))?;
    }
    if !asked.language.as_deref().is_none_or(pdf::is_language_tag) {
        let error = Code::InvalidRequest.error("give a language tag, such as en or de-CH");
        return Err(error.in_field("language"));
    }
    let attachments = asked.attachments.iter().enumerate().map(attachment);
    Ok(pdf::Options {
        pages: None,
        conversions: pdf::Conversions::default(),
        archive: asked.archive().map(|archive| match archive {
            Archive::A1b => pdf::Archive::A1b,
            Archive::A2b => pdf::Archive::A2b,
            Archive::A3b => pdf::Archive::A3b,
        }),
        accessible: asked.pdfua,
        metadata: pdf::Metadata {
            title: asked.title.clone(),
            author: asked.author.clone(),
            subject: asked.subject.clone(),
            keywords: asked.keywords.clone(),
            language: asked.language.clone(),
        },
        attachments: attachments.collect::<Result<_, _>>()?,
        factur_x,
    })
}

fn attachment((index, given): (usize, &Attachment)) -> Result<pdf::Attachment, Error> {
    let field = format!("attachments[{index}]");
    let by_ending = || {
        let (_, ending) = given.name.rsplit_once('.')?;
        let known = (MEDIA_TYPES.iter()).find(|(known, _)| known.eq_ignore_ascii_case(ending));
        known.map(|&(_, media_type)| media_type.to_owned())
    };
    let bytes = decode_base64(given.base64.as_str())
        .map_err(|it| it.in_field(format_args!("{field}.base64")))?;
    let attachment = pdf::Attachment {
        name: given.name.clone(),
        bytes: Arc::new(bytes),
        media_type: given.media_type.clone().or_else(by_ending),
        description: given.description.clone(),
        relationship: Relationship::Supplement,
    };
    (attachment.check()).map_err(|error| Code::InvalidRequest.error(error).in_field(field))?;
    Ok(attachment)
}
