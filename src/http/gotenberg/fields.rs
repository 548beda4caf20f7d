//! Gotenberg's form fields as our options. One that would change the result is honoured or refused.
//! The others, such as those for JPEG quality, slides and the viewer's window, are passed over.

use serde_json::Value;

use crate::http::Problem;
use crate::http::form::Form;
use crate::protocol::options::Values;
use crate::protocol::{Action, Actions, Archive, Export, Format, Password};

/// The fields whose files are not inputs.
pub const RESERVED: [&str; 4] = ["embeds", "facturxXml", "stamp", "watermark"];

/// A field that cannot be honoured, and its default, which many clients send though it asks for nothing.
type Refused = (&'static str, &'static str);

const NEVER: &[Refused] = &[
    ("bookmarks", ""),
    ("downloadFrom", ""),
    ("embedsMetadata", ""),
    ("facturxDocumentType", "INVOICE"),
    ("facturxVersion", "1.0"),
    ("rotateAngle", "0"),
    ("splitMode", ""),
    ("splitSpan", ""),
    ("stampSource", ""),
    ("stampExpression", ""),
    ("stamp", ""),
    ("watermarkSource", ""),
    ("watermarkExpression", ""),
    ("watermark", ""),
];
const NOT_IN_CONVERSION: &[Refused] = &[
    ("addOriginalDocumentAsStream", "false"),
    ("convertOooTargetToPdfTarget", "false"),
    ("exportBookmarks", "true"),
    ("exportBookmarksToPdfDestination", "false"),
    ("exportLinksRelativeFsys", "false"),
    ("exportPlaceholders", "false"),
    ("landscape", "false"),
    ("nativeTiledWatermarkText", ""),
];
/// These fields matter only with a `nativeWatermarkText`.
const NOT_IN_WATERMARK: &[Refused] = &[
    ("nativeWatermarkColor", ""),
    ("nativeWatermarkFontHeight", "0"),
    ("nativeWatermarkFontName", ""),
    ("nativeWatermarkRotateAngle", "0"),
];
const NOT_IN_MERGE: &[Refused] = &[
    ("embeds", ""),
    ("facturxXml", ""),
    ("flatten", "false"),
    ("pdfa", ""),
    ("pdfua", "false"),
];

pub fn refuse_common(form: &mut Form) -> Result<(), Problem> {
    refuse(form, NEVER)
}

fn refuse(form: &mut Form, fields: &[Refused]) -> Result<(), Problem> {
    for &(field, default) in fields {
        let is_asked = form.has_file(field)
            || match default.parse::<bool>() {
                Ok(default) => switch(form, field)?.is_some_and(|given| given != default),
                Err(_) => form.text(field)?.is_some_and(|given| given != default),
            };
        if is_asked {
            return Err(Problem::invalid_field(
                field,
                "docworker cannot do this on this route",
            ));
        }
    }
    Ok(())
}

pub fn of_conversion(form: &mut Form) -> Result<Export, Problem> {
    refuse(form, NOT_IN_CONVERSION)?;
    let watermark = form.text("nativeWatermarkText")?;
    if watermark.is_some() {
        refuse(form, NOT_IN_WATERMARK)?;
    }
    let notes = [
        switch(form, "exportNotes")?,
        switch(form, "exportNotesInMargin")?,
    ];
    let pages = form
        .text("nativePageRanges")?
        .map(|text| text.replace(';', ",").parse());
    Ok(Export {
        watermark,
        comments: notes.contains(&Some(true)).then_some(true),
        pages: (pages.transpose())
            .map_err(|error| Problem::invalid_field("nativePageRanges", error))?,
        refresh_contents: switch(form, "updateIndexes")?.unwrap_or(true),
        pdfa: form.text("pdfa")?.as_deref().map(archive).transpose()?,
        pdfua: switch(form, "pdfua")?.unwrap_or(false),
        attachments: form.attachments("embeds")?,
        factur_x: form.text("facturxXml")?,
        ..of_any_pdf(form)?
    })
}

pub fn of_merge(form: &mut Form) -> Result<Export, Problem> {
    refuse(form, NOT_IN_MERGE)?;
    of_any_pdf(form)
}

/// No PDF that these routes make has a form field, so `allowFillingForms` bears on nothing.
fn of_any_pdf(form: &mut Form) -> Result<Export, Problem> {
    let mut denied = Vec::new();
    for (field, action) in [
        ("allowPrinting", Action::Print),
        ("allowCopying", Action::Copy),
        ("allowModifying", Action::Edit),
        ("allowAssembling", Action::Edit),
        ("allowAnnotating", Action::Annotate),
    ] {
        if switch(form, field)? == Some(false) {
            denied.push(action);
        }
    }
    let mut export = Export {
        format: Format::Pdf,
        keep: Some(false),
        open_password: form.text("userPassword")?.map(Password),
        owner_password: form.text("ownerPassword")?.map(Password),
        deny: (!denied.is_empty()).then_some(Actions(denied)),
        ..Export::default()
    };
    if let Some(json) = form.text("metadata")? {
        describe(&mut export, &json).map_err(|error| Problem::invalid_field("metadata", error))?;
    }
    Ok(export)
}

fn describe(export: &mut Export, json: &str) -> Result<(), String> {
    let entries: Values = serde_json::from_str(json).map_err(|_| "it must be a JSON object")?;
    for (key, value) in entries {
        let field = match &*key.to_ascii_lowercase() {
            "title" => &mut export.title,
            "author" => &mut export.author,
            "subject" => &mut export.subject,
            "keywords" => &mut export.keywords,
            _ => {
                let known = "Title, Author, Subject and Keywords";
                return Err(format!(
                    "docworker cannot write {key:.100}, but only {known}"
                ));
            }
        };
        let texts = match &value {
            Value::Array(items) => items.iter().map(Value::as_str).collect(),
            one => one.as_str().map(|text| vec![text]),
        };
        *field = Some(
            texts
                .ok_or_else(|| format!("{key} must be text"))?
                .join(", "),
        );
    }
    Ok(())
}

fn archive(name: &str) -> Result<Archive, Problem> {
    match name {
        "PDF/A-1b" => Ok(Archive::A1b),
        "PDF/A-2b" => Ok(Archive::A2b),
        "PDF/A-3b" => Ok(Archive::A3b),
        _ => Err(Problem::invalid_field(
            "pdfa",
            "give PDF/A-1b, PDF/A-2b or PDF/A-3b",
        )),
    }
}

/// Reads a switch as Go's `strconv.ParseBool` does.
pub fn switch(form: &mut Form, field: &str) -> Result<Option<bool>, Problem> {
    match form.text(field)?.as_deref() {
        None => Ok(None),
        Some("1" | "t" | "T" | "true" | "True" | "TRUE") => Ok(Some(true)),
        Some("0" | "f" | "F" | "false" | "False" | "FALSE") => Ok(Some(false)),
        Some(_) => Err(Problem::invalid_field(field, "give true or false")),
    }
}

/// Returns the Gotenberg field that one of our options came from, if the two names differ.
pub fn name_of(path: &str) -> Option<&'static str> {
    Some(match path.split(['.', '[']).next()? {
        "attachments" => "embeds",
        "deny" => "allowPrinting and its kin",
        "factur_x" => "facturxXml",
        "open_password" => "userPassword",
        "owner_password" => "ownerPassword",
        "pages" => "nativePageRanges",
        "title" | "author" | "subject" | "keywords" => "metadata",
        "watermark" => "nativeWatermarkText",
        _ => return None,
    })
}
