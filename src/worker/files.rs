//! Between files and documents: what comes in through staging and what goes out as an export.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs;
use std::path::Path;

use bytesize::ByteSize;

use super::editing::{compose, decode_images};
use super::pdf_options;
use crate::libreoffice::{self, Foreign, Office, Target};
use crate::protocol::{Archive, Code, Error, Export, Exported, Format, Open, Pages, decode_base64};
use crate::render::{self, PageCache, Painted, Protection, Rendered, Renderers};
use crate::store;
use docx::{Document, EditContext, FileType, Imported, Limits, ReadFormat, Review, View, WordType};

/// Small print is legible, and a page stays within what vision models take unscaled.
const DEFAULT_DPI: u16 = 120;

/// Opens the file of `open`, or that of `convert`, which says what it is for. Markdown and HTML
/// get all that `create` gives it.
pub fn open(
    staged: &Path,
    open: &Open,
    converting: Option<(Format, Option<&str>)>,
    limits: Limits,
    renderers: &RefCell<Renderers>,
) -> Result<Imported, Error> {
    let bytes = recoded(fs::read(staged).map_err(store::Error::Io)?, open)?;
    let file_type = FileType::of(&bytes, &open.name);
    if file_type == FileType::Pdf && converting.is_some_and(|(format, _)| format.has_pages()) {
        let message =
            "a PDF is read as text without its layout, so its pages would not be the same";
        return Err((Code::Unsupported.error(message)).with_hint("convert it to docx"));
    }
    let reference = converting.and_then(|(_, reference)| reference);
    if !matches!(file_type, FileType::Markdown | FileType::Html) && reference.is_none() {
        return import_bytes(bytes, open, limits, &mut renderers.borrow_mut().office);
    }
    let reference =
        (reference.map(decode_base64).transpose()).map_err(|it| it.in_field("reference"))?;
    compose(
        reference,
        &open.images,
        limits,
        renderers,
        |reference, context| Document::import_styled(&bytes, file_type, reference, context),
    )
}

pub fn import(
    staged: &Path,
    open: &Open,
    limits: Limits,
    office: &mut Office,
) -> Result<Imported, Error> {
    let bytes = fs::read(staged).map_err(store::Error::Io)?;
    import_bytes(recoded(bytes, open)?, open, limits, office)
}

/// Imports a file that came in the payload itself, as one of several.
pub fn import_inline(open: &Open, limits: Limits, office: &mut Office) -> Result<Imported, Error> {
    let base64 = open.base64.as_deref();
    let base64 = base64.ok_or_else(|| Code::InvalidRequest.error("give the file as `base64`"))?;
    let bytes = decode_base64(base64).map_err(|error| error.in_field("base64"))?;
    import_bytes(recoded(bytes, open)?, open, limits, office)
}

fn recoded(bytes: Vec<u8>, open: &Open) -> Result<Vec<u8>, Error> {
    Ok(match open.encoding {
        Some(encoding) => encoding.recode(bytes, &open.name)?,
        None => bytes,
    })
}

/// Imports a file whose text, if it is text, has been recoded.
fn import_bytes(
    bytes: Vec<u8>,
    open: &Open,
    limits: Limits,
    office: &mut Office,
) -> Result<Imported, Error> {
    let password = open.password.as_ref().map(|password| &*password.0);
    let foreign = match FileType::of(&bytes, &open.name) {
        FileType::Doc => Foreign::Doc,
        FileType::Odt => Foreign::Odt,
        FileType::FlatOdt => Foreign::FlatOdt,
        FileType::Rtf => Foreign::Rtf,
        FileType::Word2003 => Foreign::Word2003,
        FileType::Pdf => return super::pdf_import::import(&bytes, password, limits),
        FileType::Markdown => {
            let context = EditContext {
                limits,
                images: &decode_images(&open.images)?,
                ..EditContext::default()
            };
            return Ok(Document::import_styled(
                &bytes,
                FileType::Markdown,
                None,
                &context,
            )?);
        }
        own => return Ok(Document::import(bytes, own, password, limits)?),
    };
    let imported = libreoffice::import_foreign(&bytes, foreign, password, limits, office);
    Ok(imported?)
}

/// Writes a document to `output`. `cache` is given if the document is a session's own.
pub fn export(
    document: &Document,
    cache: Option<&mut PageCache>,
    asked: &Export,
    output: &Path,
    max_output: u64,
    renderers: &mut Renderers,
) -> Result<Exported, Error> {
    let (bytes, exported) = write(document, cache, asked, max_output, renderers)?;
    fs::write(output, bytes).map_err(store::Error::Io)?;
    Ok(exported)
}

pub fn write(
    document: &Document,
    cache: Option<&mut PageCache>,
    asked: &Export,
    max_output: u64,
    renderers: &mut Renderers,
) -> Result<(Vec<u8>, Exported), Error> {
    asked.check()?;
    let format = asked.format;
    let mut exported = Exported {
        format,
        ..Exported::default()
    };
    // A file that people go on editing keeps everything; one for reading is clean.
    let markup = asked
        .markup
        .unwrap_or(!format.is_text() && !format.has_pages());
    let kept = Review {
        changes: asked.changes.unwrap_or(markup),
        comments: asked.comments.unwrap_or(markup),
    };
    // A view shows both or neither, so one of the two is shown from a copy that lacks the other.
    let partial = (kept.changes != kept.comments).then(|| document.keeping(kept));
    let partial = partial.transpose()?;
    let (document, markup) = (
        partial.as_ref().unwrap_or(document),
        kept.changes || kept.comments,
    );
    let editable = || {
        if markup {
            Ok(document.clone())
        } else {
            document.final_view()
        }
    };
    let word = |word_type| {
        let written = editable()?.to_word(word_type)?;
        Ok::<_, Error>((written.bytes, written.warnings))
    };
    let view = if markup { View::Markup } else { View::Final };
    let office = &mut renderers.office;
    let (bytes, warnings) = match format {
        Format::Docx => word(WordType::Docx)?,
        Format::Docm => word(WordType::Docm)?,
        Format::Dotx => word(WordType::Dotx)?,
        Format::Dotm => word(WordType::Dotm)?,
        Format::Odt => libreoffice::export_foreign(&editable()?, Target::Odt, office)?,
        Format::Rtf => libreoffice::export_foreign(&editable()?, Target::Rtf, office)?,
        Format::Markdown => (document.read(ReadFormat::Markdown, view)?.into(), vec![]),
        Format::Html => document.to_html(view).map(|it| (it.bytes, it.warnings))?,
        Format::Text => (document.read(ReadFormat::Text, view)?.into(), vec![]),
        Format::Pdf | Format::Pdfa | Format::Png | Format::PngZip => {
            let (mut pdf, protection) = (pdf_options::of(asked)?, Protection::new(asked)?);
            pdf.conversions = renderers.conversions.clone();
            let first = asked.pages.as_ref().map_or(1, Pages::first) - 1;
            let options = render::Options {
                renderer: asked.renderer,
                markup,
                archival: pdf.archive.is_some(),
                needs_builtin: asked.builtin_option(),
                painted: match format {
                    Format::Png => Painted::Some { first, count: 1 },
                    _ => Painted::All,
                },
            };
            let mut rendered = match cache.filter(|_| format == Format::Png && partial.is_none()) {
                Some(cache) => Cow::Borrowed(cache.with_page(first, document, options, renderers)?),
                None => Cow::Owned(renderers.draw(document, options)?),
            };
            if let Some(text) = &asked.watermark {
                // PDF/A-1 has no transparency.
                let is_under = asked.pdfa == Some(Archive::A1b);
                rendered
                    .to_mut()
                    .stamp(&renderers.watermark(text, is_under)?);
            }
            exported.renderer = Some(rendered.renderer);
            exported.page_count = Some(rendered.page_count());
            let mut bytes = pages(&rendered, asked, pdf, max_output)?;
            if let Some(protection) = protection {
                bytes = protection.apply(&bytes)?;
            }
            (bytes, rendered.warnings.clone())
        }
    };
    check_size(bytes.len(), max_output)?;
    exported.bytes = bytes.len() as u64;
    exported.warnings = warnings;
    Ok((bytes, exported))
}

/// The pages that are asked for, in the format that is asked for.
fn pages(
    rendered: &Rendered,
    asked: &Export,
    pdf: layout::pdf::Options,
    max: u64,
) -> Result<Vec<u8>, Error> {
    let count = rendered.page_count();
    let invalid = |mistake: &str| Code::InvalidRequest.error(mistake).in_field("pages");
    let chosen = match &asked.pages {
        Some(pages) => pages.among(count).map_err(|page| {
            invalid(&format!(
                "there is no page {page}; the document has {count}"
            ))
        })?,
        None if asked.format == Format::Png => vec![1],
        None => Vec::from_iter(1..=count),
    };
    let dpi = asked.dpi.unwrap_or(DEFAULT_DPI);
    Ok(match (asked.format, &chosen[..]) {
        (Format::Png, &[page]) => rendered.png(page, dpi)?,
        (Format::Png, _) => {
            let hint = "ask for one, or for the format png_zip";
            return Err(invalid("a png holds one page").with_hint(hint));
        }
        (Format::PngZip, _) => rendered.png_zip(&chosen, dpi, max)?,
        _ => rendered.pdf_of(&chosen, pdf)?,
    })
}

pub fn check_size(bytes: usize, max_output: u64) -> Result<(), Error> {
    if bytes as u64 <= max_output {
        return Ok(());
    }
    Err(Code::TooLarge
        .error(format!(
            "the result has {}, and pool.max-output allows {}",
            ByteSize(bytes as u64),
            ByteSize(max_output)
        ))
        .loggable())
}

impl From<render::Error> for Error {
    fn from(error: render::Error) -> Self {
        use render::Error::*;
        let code = match error {
            Document(error) => return error.into(),
            Office(error) => return error.into(),
            NeedsBuiltin { option, .. } => return Code::Unrenderable.error(error).in_field(option),
            Unrenderable(_) | Failed(_) | Unfit(_) => Code::Unrenderable,
            TooLarge(_) => Code::TooLarge,
        };
        code.error(error)
    }
}

impl From<libreoffice::Error> for Error {
    fn from(error: libreoffice::Error) -> Self {
        use libreoffice::Error::*;
        let code = match error {
            Document(error) => return error.into(),
            Failed(_) => Code::Unrenderable,
            Unavailable(_) | NoMath | InsertedFile | SectionEndnotes => Code::Unsupported,
            Unreadable => Code::InvalidDocument,
            PasswordRequired => Code::PasswordRequired,
            WrongPassword => Code::WrongPassword,
            Late => Code::Timeout,
            TooLarge(_) => Code::TooLarge,
            Io(_) => Code::Unavailable,
        };
        // `Unavailable` begins with why LibreOffice was needed, which may quote the document.
        let cause = match &error {
            Unavailable(_) => "LibreOffice is needed, and cannot be used".into(),
            other => other.to_string().into(),
        };
        let refusal = match error.hint() {
            Some(hint) => code.error(error).with_hint(hint),
            None => code.error(error),
        };
        Self {
            cause: Some(cause),
            ..refusal
        }
    }
}
