//! A document and fonts in, pages out. `docs/dev/layout.md` describes the stages.

mod border;
mod drawing;
mod engine;
mod error;
mod flow;
pub mod fonts;
mod images;
mod inline;
mod markup;
mod math;
mod model;
mod outlines;
pub mod page;
pub mod pdf;
pub mod raster;
mod resolve;
mod table;
mod watermark;

use docx::{Document, View};

pub use error::Error;
use fonts::{Fonts, Library};
use page::Pages;
pub use watermark::Watermark;

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub painted: Painted,
    /// Show tracked changes and comments, as Word prints all markup.
    pub markup: bool,
}

/// The pages whose text is painted. The others still get their sizes, labels and marks, which
/// takes much less time.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Painted {
    #[default]
    All,
    /// These are `count` pages, of which the first has the index `first`.
    Some {
        first: usize,
        count: usize,
    },
    None,
}

impl Painted {
    pub fn contains(self, index: usize) -> bool {
        match self {
            Self::All => true,
            Self::Some { first, count } => index >= first && index - first < count,
            Self::None => false,
        }
    }
}

/// Lays out the final view of a document: changes accepted, comments and hidden text left out.
pub fn lay_out(document: &Document, library: &Library) -> Result<Pages, Error> {
    lay_out_with(document, library, Options::default())
}

pub fn lay_out_with(
    document: &Document,
    library: &Library,
    options: Options,
) -> Result<Pages, Error> {
    let merged = document.with_chunks_merged()?;
    let document = merged.as_ref().map_or(document, |it| &it.document);
    let view = if options.markup {
        View::Markup
    } else {
        View::Final
    };
    let model = resolve::resolve(document, view, library)?;
    let mut engine = engine::Engine::new(&model, Fonts::new(library, document));
    // With markup, the number of pages depends on the balloons, whose places only painting shows.
    if !options.markup {
        engine.painted = options.painted;
    }
    let mut pages = flow::paginate(&mut engine)?;
    if options.markup {
        markup::add_to(&mut pages, &mut engine)?;
    }
    let mut warnings = engine.fonts.warnings()?;
    warnings.extend((model.warnings.union(&engine.warnings)).map(|warning| warning.to_string()));
    warnings.extend(merged.iter().flat_map(|it| it.warnings.clone()));
    let omitted = model.omitted.iter();
    warnings.extend(omitted.map(|what| format!("the built-in renderer left out {what}")));
    Ok(Pages {
        lacks_details: !model.omitted.is_empty(),
        pages,
        anchors: engine.fields.facts.anchors,
        structure: model.structure,
        title: model.title,
        language: model.language,
        warnings,
    })
}
