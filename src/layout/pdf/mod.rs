//! The display list as a tagged PDF. `docs/dev/pdf.md` describes the design.

mod attachments;
mod content;
mod conversions;
mod file;
mod flatten;
mod fonts;
mod metadata;
mod navigation;
mod options;
mod pictures;
mod resources;
mod srgb;
mod structure;
mod syntax;
mod text;
mod truetype;

use pdf_writer::writers::{self, Catalog};
use pdf_writer::{Name, Rect, Ref, TextStr};

pub use self::attachments::check_invoice;
use self::attachments::{Attached, Invoice};
use self::content::Painter;
pub use self::conversions::Conversions;
use self::file::File;
use self::fonts::Fonts;
use self::metadata::{Claims, Description};
pub use self::metadata::{PRODUCER, is_language_tag};
use self::navigation::Places;
pub use self::options::{Archive, Attachment, Metadata, Options, Relationship};
use self::pictures::Pictures;
use self::structure::Structure;
use self::syntax::Syntax;
pub use self::truetype::GlyphPool;
use crate::Error;
use crate::page::{NodeId, Page, Pages, Target};

/// What the pages of one file have in common.
struct Shared<'a> {
    file: File,
    fonts: Fonts<'a>,
    pictures: Pictures<'a>,
    structure: Structure<'a>,
    places: Places<'a>,
}

/// The objects that the pages leave for the catalogue.
struct Body {
    page_tree: Ref,
    structure: Option<Ref>,
    outline: Option<Ref>,
    labels: Option<Ref>,
}

/// Writes a PDF. The same pages and options always give the same bytes.
pub fn write(pages: &Pages, options: &Options) -> Result<Vec<u8>, Error> {
    let indices = selection(pages, options)?;
    let invoice = options.factur_x.as_ref().map(Invoice::read).transpose()?;
    let claims = Claims {
        archive: options.check()?,
        is_accessible: options.accessible,
        invoice: invoice.as_ref(),
    };
    let description = Description::new(pages, &options.metadata);
    if claims.is_accessible {
        description.check_accessible()?;
    }

    let is_version_1_4 = claims.archive == Some(Archive::A1b);
    let flat = is_version_1_4
        .then(|| flatten::flatten(pages, &indices))
        .transpose()?;
    let pages = flat.as_ref().unwrap_or(pages);
    let (mut file, body) = write_body(
        File::new(is_version_1_4),
        pages,
        &indices,
        &claims,
        &options.conversions,
    )?;

    let attachments = (claims
        .invoice
        .map(|invoice| &invoice.attachment)
        .into_iter())
    .chain(&options.attachments);
    let attached = Attached::write(attachments, &mut file)?;
    let information = description.write_dictionary(&mut file);
    let has_claims = claims.archive.is_some() || claims.is_accessible;
    let xmp = has_claims.then(|| description.write_xmp(&claims, &mut file));
    let intent = claims.archive.map(|_| srgb::write_output_intent(&mut file));
    let catalog = file.add(|object| {
        let mut catalog = object.start::<Catalog>();
        catalog.pages(body.page_tree);
        let optional = [
            ("StructTreeRoot", body.structure),
            ("Outlines", body.outline),
            ("PageLabels", body.labels),
            ("Metadata", xmp),
        ];
        for (key, id) in optional {
            if let Some(id) = id {
                catalog.pair(Name(key.as_bytes()), id);
            }
        }
        catalog.mark_info().marked(body.structure.is_some());
        if let Some(language) = description.language {
            catalog.lang(TextStr(language));
        }
        if claims.is_accessible {
            catalog.viewer_preferences().display_doc_title(true);
        }
        if let Some(intent) = intent {
            catalog.insert(Name(b"OutputIntents")).array().item(intent);
        }
        attached.list(&mut catalog);
    });
    file.finish(catalog, information)
}

fn selection(pages: &Pages, options: &Options) -> Result<Vec<usize>, Error> {
    let count = pages.pages.len();
    let indices = (options.pages.clone()).unwrap_or_else(|| (0..count).collect());
    match indices.iter().max() {
        None => Err(Error::BadOptions("a PDF needs at least one page".into())),
        Some(&last) if last >= count => Err(Error::BadOptions(format!(
            "there is no page {}; the document has {count}",
            last.saturating_add(1)
        ))),
        Some(_) => Ok(indices),
    }
}

fn write_body(
    mut file: File,
    pages: &Pages,
    indices: &[usize],
    claims: &Claims,
    conversions: &Conversions,
) -> Result<(File, Body), Error> {
    let page_tree = file.reserve();
    let chosen: Vec<_> = indices.iter().map(|&index| &pages.pages[index]).collect();
    let ids: Vec<_> = indices.iter().map(|_| file.reserve()).collect();
    let mut first_ids = vec![None; pages.pages.len()];
    for (&index, &id) in indices.iter().zip(&ids) {
        first_ids[index].get_or_insert(id);
    }
    let mut shared = Shared {
        file,
        fonts: Fonts::default(),
        pictures: Pictures::new(claims.archive.is_some(), conversions.clone()),
        structure: Structure::new(&pages.structure, chosen.len()),
        places: Places::find(pages, &first_ids),
    };
    let mut content = Syntax::default();
    for (page, &id) in chosen.iter().zip(&ids) {
        docx::stop::poll();
        shared.write_page(page, id, page_tree, &mut content)?;
    }
    let mut file = shared.file;
    file.put(page_tree, |object| {
        (object.start::<writers::Pages>().count(ids.len() as i32)).kids(ids);
    });
    shared.fonts.write(conversions, &mut file)?;
    let body = Body {
        page_tree,
        structure: shared.structure.write(claims.is_accessible, &mut file)?,
        outline: shared.places.write_outline(&mut file),
        labels: navigation::write_labels(&chosen, &mut file),
    };
    Ok((file, body))
}

impl<'a> Shared<'a> {
    fn write_page(
        &mut self,
        page: &'a Page,
        id: Ref,
        parent: Ref,
        content: &mut Syntax,
    ) -> Result<(), Error> {
        let key = self.structure.begin_page(id);
        content.0.clear();
        let resources = Painter::paint(page, self, content)?;
        let content = self.file.add_deflated(&content.0, |_| {});
        let allows_transparency = !self.file.is_version_1_4();
        self.file.put(id, |object| {
            let mut dictionary = object.start::<writers::Page>();
            dictionary.parent(parent).contents(content);
            dictionary.media_box(Rect::new(0.0, 0.0, page.width, page.height));
            dictionary.struct_parents(key);
            resources.write(&mut dictionary, allows_transparency);
        });
        Ok(())
    }

    /// Returns the annotation, unless the link is left out.
    fn add_link(
        &mut self,
        area: kurbo::Rect,
        target: &Target,
        node: Option<NodeId>,
    ) -> Option<Ref> {
        let action = self.places.action(target)?;
        let annotation = self.file.reserve();
        let key = self.structure.add_link(node, annotation, &mut self.file);
        (self.file).put(annotation, |object| action.write_link(object, area, key));
        Some(annotation)
    }
}
