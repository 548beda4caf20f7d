//! LibreOffice as a renderer. Its PDF is read back and compared with the document.

mod check;
mod expected;

use std::sync::Arc;

use docx::Document;
use docx::wml::sections::{self, Section, SectionStart};
use docx::wml::settings::Settings;
use layout::fonts::Library;

use super::{Content, Error, Rendered};
use crate::libreoffice::{self, Office, Target};
use crate::protocol::Renderer;
use expected::Expected;

/// Has LibreOffice draw `view`, which has no tracked changes and no comments. `needed_for` opens
/// the message if there is no LibreOffice.
pub fn draw(
    view: &Document,
    archival: bool,
    needed_for: &str,
    office: &mut Office,
    library: &Library,
) -> Result<Rendered, Error> {
    let (merged, mut warnings) = match view.with_chunks_merged()? {
        Some(merged) => (Some(merged.document.final_view()?), merged.warnings),
        None => (None, Vec::new()),
    };
    let view = merged.as_ref().unwrap_or(view);
    let expected = Expected::of(view)?;
    office.check_document(view).map_err(|error| match error {
        libreoffice::Error::InsertedFile => Error::Unrenderable(error.to_string()),
        other => other.into(),
    })?;
    let docx = libreoffice::for_libreoffice(&view.with_field_results()?)?;
    let has_sides = has_sides(view)?;
    let target = Target::Pdf {
        archival,
        has_sides,
    };
    let bytes = Arc::new(office.convert((&docx, "docx"), None, target, needed_for)?);
    let page_count = check::pages_showing(&expected, bytes.clone())?;

    let missing = (expected.families.iter()).filter(|family| !library.has_equal_of(family));
    let substituted = missing
        .map(|name| format!("the font \"{name}\" is not installed; another was substituted"));
    let links = libreoffice::linked_images_warning(view.count_linked_images()?);
    warnings.extend(substituted.chain(links));
    Ok(Rendered {
        content: Content::Pdf { bytes, page_count },
        renderer: Renderer::Libreoffice,
        warnings,
    })
}

/// LibreOffice puts a blank page between any two odd numbers, as where the count restarts. Word
/// does so only in a document that tells left pages from right ones.
fn has_sides(document: &Document) -> Result<bool, Error> {
    let root = document.related_root("settings").unwrap_or_default();
    let differ = ["evenAndOddHeaders", "mirrorMargins"].map(|name| Settings { root }.is_on(name));
    let body = document.package.root(&document.main)?.w("body");
    let all = body.map(sections::within).unwrap_or_default();
    let mut starts = all
        .iter()
        .map(|(_, section)| Section(Some(section)).start());
    Ok(differ.contains(&true)
        || starts.any(|it| matches!(it, SectionStart::OddPage | SectionStart::EvenPage)))
}
