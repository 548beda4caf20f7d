//! Gives the engine what `create` and `edit` need from outside it: images, the time and pages.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use crate::protocol::{Code, Create, Edit, EncodedImages, Error, Export, Open, decode_base64};
use crate::render::Renderers;
use crate::store;
use docx::{Document, Documents, EditContext, Images, Imported, Limits, Op, OutdatedFields};

pub fn decode_images(images: &EncodedImages) -> Result<Images, Error> {
    let decode = |(name, text): (&String, &String)| {
        let bytes = decode_base64(text.as_str())
            .map_err(|it| it.in_field(format!("images.{name:.200}")))?;
        Ok((name.clone(), bytes))
    };
    images.iter().map(decode).collect()
}

pub fn create(
    create: &Create,
    reference: Option<&Path>,
    limits: Limits,
    renderers: &RefCell<Renderers>,
) -> Result<Imported, Error> {
    let reference = (reference.map(fs::read).transpose()).map_err(store::Error::Io)?;
    compose(
        reference,
        &create.images,
        limits,
        renderers,
        |reference, context| {
            let (document, warnings) =
                Document::with_warnings(reference, &create.markdown, context)?;
            Ok(Imported { document, warnings })
        },
    )
}

/// Makes a new document through `make`, with the look of the Word file `reference`.
pub fn compose(
    reference: Option<Vec<u8>>,
    images: &EncodedImages,
    limits: Limits,
    renderers: &RefCell<Renderers>,
    make: impl FnOnce(Option<Document>, &EditContext) -> Result<Imported, docx::Error>,
) -> Result<Imported, Error> {
    let open = |bytes| Document::open(bytes, limits).map_err(|error| error.in_field("reference"));
    let context = EditContext {
        images: &decode_images(images)?,
        paginate: &|document| renderers.borrow_mut().page_numbers(document),
        draw_svg: &|svg, size| super::svg::draw(svg, size, &mut renderers.borrow_mut()),
        ..EditContext::new(limits, SystemTime::now())
    };
    Ok(make(reference.map(open).transpose()?, &context)?)
}

pub fn in_context<T>(
    edit: &Edit,
    limits: Limits,
    renderers: &RefCell<Renderers>,
    work: impl FnOnce(&EditContext) -> Result<T, docx::Error>,
) -> Result<T, Error> {
    let (mut documents, mut expanded) = (Documents::new(), 0);
    for (name, base64) in &edit.documents {
        let open = Open {
            name: name.clone(),
            base64: Some(base64.clone()),
            images: edit.images.clone(),
            ..Open::default()
        };
        // They are held at once, so the limit is for all of them together.
        let max_expanded = limits.max_expanded.saturating_sub(expanded);
        let office = &mut renderers.borrow_mut().office;
        let imported = super::files::import_inline(&open, Limits { max_expanded }, office);
        let imported =
            imported.map_err(|error| error.in_field(format!("documents.{name:.200}")))?;
        expanded += imported.document.package.expanded_bytes();
        documents.insert(name.clone(), imported.document);
    }
    let context = EditContext {
        documents: &documents,
        track: edit.track.as_ref().map(|track| &*track.author),
        overrides_protection: edit.override_protection,
        fields: edit.fields,
        images: &decode_images(&edit.images)?,
        paginate: &|document| renderers.borrow_mut().page_numbers(document),
        draw_svg: &|svg, size| super::svg::draw(svg, size, &mut renderers.borrow_mut()),
        ..EditContext::new(limits, SystemTime::now())
    };
    Ok(work(&context)?)
}

/// The document to export: itself, or a copy whose tables of contents have been rebuilt. Where they
/// cannot be they stay as stored, as Word would print them, and the warning says why.
pub fn as_asked<'a>(
    document: &'a Document,
    asked: &Export,
    limits: Limits,
    renderers: &RefCell<Renderers>,
) -> (Cow<'a, Document>, Option<String>) {
    let stored = Cow::Borrowed(document);
    if !asked.refresh_contents {
        return (stored, None);
    }
    let edit = Edit {
        override_protection: true,
        fields: OutdatedFields::Keep,
        ..Edit::from(vec![Op::Toc(Box::default())])
    };
    let mut copy = document.clone();
    match in_context(&edit, limits, renderers, |it| copy.edit(&edit.ops, it)) {
        Ok(_) => (Cow::Owned(copy), None),
        // It has no table, or no heading.
        Err(error) if error.code == Code::NoMatch => (stored, None),
        Err(error) => (
            stored,
            Some(format!("the contents are as stored: {}", error.message)),
        ),
    }
}
