//! Pages from a document. A page is right or it is refused.
//!
//! The layout engine draws every document of which it knows all the content. The others go to
//! `office`, whose PDFs are read back and checked.

mod fonts;
mod join;
mod office;
mod page_cache;
mod pagination;
mod protection;
mod readback;
mod rendered;

use std::panic::{AssertUnwindSafe, catch_unwind};

use docx::Document;
pub use layout::Painted;
use layout::Watermark;
use layout::page::Pages;
use layout::pdf::Conversions;

use fonts::Fonts;
pub use fonts::font_folders;
pub use join::Joiner;
pub use page_cache::PageCache;
pub use protection::Protection;
use rendered::Content;
pub use rendered::Rendered;

use crate::libreoffice::{self, Office};
use crate::protocol::{FontListing, Renderer};

/// What one worker draws pages with.
pub struct Renderers {
    pub office: Office,
    /// The pictures and glyphs that have been converted for the files of the command in hand.
    pub conversions: Conversions,
    fonts: Fonts,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Options {
    /// This takes the place of the configured renderer.
    pub renderer: Option<Renderer>,
    /// Show tracked changes and comments.
    pub markup: bool,
    /// Whether LibreOffice is to write PDF/A-2b. The layout engine's pages serve any kind of PDF.
    pub archival: bool,
    /// The name of an option of the export that LibreOffice cannot honour.
    pub needs_builtin: Option<&'static str>,
    pub painted: Painted,
}

/// Why there is no file. The messages may quote the document, so they must never be logged.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The pages would lack something or show it wrongly.
    #[error("the PDF would not match the document: {0}")]
    Unrenderable(String),
    /// The document cannot be the kind of PDF that is asked for.
    #[error("{0}")]
    Unfit(String),
    #[error("LibreOffice cannot honour this option, and {reason}")]
    NeedsBuiltin {
        option: &'static str,
        reason: String,
    },
    #[error("the built-in renderer failed: {0}")]
    Failed(String),
    #[error("{0}")]
    TooLarge(String),
    #[error(transparent)]
    Office(#[from] libreoffice::Error),
    #[error(transparent)]
    Document(#[from] docx::Error),
}

impl From<layout::Error> for Error {
    fn from(error: layout::Error) -> Self {
        match error {
            layout::Error::Document(error) => Self::Document(error),
            layout::Error::TooLarge(what) => Self::TooLarge(what),
            layout::Error::BadOptions(why) => Self::Unfit(why),
            other => Self::Unrenderable(other.to_string()),
        }
    }
}

enum Attempt {
    LaidOut(Pages),
    /// Why another renderer is needed.
    Declined(String),
}

impl Renderers {
    pub fn new(office: Office) -> Self {
        Self {
            office,
            conversions: Conversions::default(),
            fonts: Fonts::default(),
        }
    }

    /// Lets go of what was kept only for the command in hand.
    pub fn end_job(&mut self) {
        self.conversions = Conversions::default();
        self.fonts.is_checked = false;
    }

    pub fn fonts(&mut self) -> FontListing {
        let library = self.fonts.library(&mut self.office);
        fonts::listing(library, &self.office.settings().font_folders)
    }

    fn chosen(&self, options: Options) -> Renderer {
        options.renderer.unwrap_or(self.office.settings().renderer)
    }

    fn may_use_office(&self, options: Options) -> bool {
        self.chosen(options) == Renderer::Auto
            && options.needs_builtin.is_none()
            && libreoffice::locate(self.office.settings()).is_ok()
    }

    /// Draws `document` with the renderer that is asked for, or else with the first that loses nothing.
    pub fn draw(&mut self, document: &Document, options: Options) -> Result<Rendered, Error> {
        let markup = options.markup && document.is_under_review()?;
        let options = Options {
            markup,
            needs_builtin: options.needs_builtin.or(markup.then_some("markup")),
            ..options
        };
        match self.lay_out(document, options)? {
            Attempt::LaidOut(mut pages) => Ok(Rendered {
                renderer: Renderer::Builtin,
                warnings: std::mem::take(&mut pages.warnings),
                content: Content::Pages(pages),
            }),
            Attempt::Declined(reason) => self.fall_back(document, options, &reason),
        }
    }

    pub fn watermark(&mut self, text: &str, is_under: bool) -> Result<Watermark, Error> {
        let library = self.fonts.library(&mut self.office);
        Ok(catch_panic(|| Watermark::new(text, is_under, library))??)
    }

    fn lay_out(&mut self, document: &Document, options: Options) -> Result<Attempt, Error> {
        if self.chosen(options) == Renderer::Libreoffice {
            return Ok(Attempt::Declined(
                "the renderer is set to libreoffice".into(),
            ));
        }
        let library = self.fonts.library(&mut self.office);
        let asked = layout::Options {
            painted: options.painted,
            markup: options.markup,
        };
        match catch_panic(|| layout::lay_out_with(document, library, asked)) {
            Ok(Err(unknown @ layout::Error::Unknown(_))) => {
                Ok(Attempt::Declined(unknown.to_string()))
            }
            Ok(Ok(pages)) if pages.lacks_details && self.may_use_office(options) => {
                Ok(Attempt::Declined(pages.warnings.join("; ")))
            }
            Ok(pages) => Ok(Attempt::LaidOut(pages?)),
            Err(panic) => Ok(Attempt::Declined(panic.to_string())),
        }
    }

    /// Draws a document that the layout engine has declined for `reason`.
    fn fall_back(
        &mut self,
        document: &Document,
        options: Options,
        reason: &str,
    ) -> Result<Rendered, Error> {
        let renderer = self.chosen(options);
        if renderer == Renderer::Builtin {
            return Err(Error::Unrenderable(reason.to_owned()));
        }
        if let Some(option) = options.needs_builtin {
            let reason = reason.to_owned();
            return Err(Error::NeedsBuiltin { option, reason });
        }
        let view = document.with_bound_data()?.final_view()?;
        let library = self.fonts.library(&mut self.office);
        match office::draw(&view, options.archival, reason, &mut self.office, library) {
            Err(Error::Office(libreoffice::Error::Unavailable(both)))
                if renderer != Renderer::Libreoffice =>
            {
                Err(Error::Unrenderable(both))
            }
            drawn => drawn,
        }
    }
}

/// A renderer changes nothing that outlives its call, so its panic need not end the worker and
/// the sessions that it holds.
fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        // A stop is no failure of the renderer's, and goes on.
        docx::stop::poll();
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(panic.downcast_ref::<&str>().copied());
        Error::Failed(message.unwrap_or("it panicked").to_owned())
    })
}
