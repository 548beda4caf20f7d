//! Some of the pages of a finished PDF.

use std::collections::HashSet;

use hayro_syntax::{Pdf, PdfData};
use lopdf::{Dictionary, Object};
use memchr::memmem;

use crate::render::Error;

/// These entries of the catalogue quote or point into every page. The outline has all headings, and
/// the structure has all alternative texts.
const WHOLE_DOCUMENT: [&str; 7] = [
    "Dests",
    "MarkInfo",
    "OpenAction",
    "Outlines",
    "PageLabels",
    "PageMode",
    "StructTreeRoot",
];

pub fn read(pdf: impl Into<PdfData>) -> Result<Pdf, Error> {
    Pdf::new(pdf).map_err(|_| Error::Failed("its PDF cannot be read back".to_owned()))
}

/// A PDF with only these pages, counted from 1, and no text or picture of the others.
pub fn select_pages(pdf: &[u8], numbers: &[usize]) -> Result<Vec<u8>, Error> {
    select(pdf, numbers).map_err(|error| Error::Failed(format!("its PDF cannot be split: {error}")))
}

fn select(pdf: &[u8], numbers: &[usize]) -> lopdf::Result<Vec<u8>> {
    let mut pdf = lopdf::Document::load_mem(pdf)?;
    let all = Vec::from_iter(pdf.page_iter());
    let kept = Vec::from_iter(numbers.iter().filter_map(|it| all.get(it - 1).copied()));
    let is_kept = HashSet::<_>::from_iter(&kept);
    let tree = pdf.catalog()?.get(b"Pages")?.as_reference()?;
    for &id in &kept {
        let mut page = pdf.get_dictionary(id)?.clone();
        page.set("Parent", tree);
        page.remove(b"StructParents");

        // LibreOffice lists every picture of the document on each page.
        let mut resources = page.get_deref(b"Resources", &pdf)?.as_dict()?.clone();
        if let Ok(pictures) = resources.get_deref(b"XObject", &pdf) {
            let content = pdf.get_page_content(id);
            let mut used = Dictionary::new();
            for (name, picture) in pictures.as_dict()? {
                if is_drawn(name, &content) {
                    used.set(name.clone(), picture.clone());
                }
            }
            resources.set("XObject", used);
        }
        page.set("Resources", resources);

        if let Ok(links) = page.get_deref(b"Annots", &pdf).and_then(Object::as_array) {
            let stays =
                |link: &&Object| destination(link, &pdf).is_none_or(|to| is_kept.contains(&to));
            let links = Vec::from_iter(links.iter().filter(stays).cloned());
            page.set("Annots", links);
        }
        pdf.set_object(id, page);
    }
    let root = pdf.get_dictionary_mut(tree)?;
    root.remove(b"Resources");
    root.set("Count", kept.len() as i64);
    root.set(
        "Kids",
        Vec::from_iter(kept.iter().copied().map(Object::from)),
    );
    for key in WHOLE_DOCUMENT {
        pdf.catalog_mut()?.remove(key.as_bytes());
    }
    pdf.trailer.remove(b"Prev");
    pdf.prune_objects();
    let mut bytes = Vec::new();
    pdf.save_to(&mut bytes)?;
    Ok(bytes)
}

fn is_drawn(name: &[u8], content: &[u8]) -> bool {
    memmem::find(content, &[b"/", name, b" Do"].concat()).is_some()
}

/// The page that a link within the document leads to.
fn destination(link: &Object, pdf: &lopdf::Document) -> Option<lopdf::ObjectId> {
    let link = pdf.dereference(link).ok()?.1.as_dict().ok()?;
    let by_action = || link.get_deref(b"A", pdf)?.as_dict()?.get_deref(b"D", pdf);
    let place = link.get_deref(b"Dest", pdf).or_else(|_| by_action()).ok()?;
    place.as_array().ok()?.first()?.as_reference().ok()
}
