//! What is known of the pages of one revision of a document. Without it, reading or drawing a
//! document page by page would lay the whole of it out for each page.

use docx::{Document, Pagination};

use super::{Content, Error, Options, Painted, Rendered, Renderers};

/// The first request for a picture paints only its own page, since an edit often follows. Each
/// later one that misses paints this many times as many pages, up to [`MOST_PAINTED`].
const GROWTH: usize = 8;
/// The most painted pages that are kept. This many pages of dense text take about 40 MB.
const MOST_PAINTED: usize = 512;

/// The pages of one revision of a document. Its owner replaces it with an empty one whenever the
/// document changes.
#[derive(Default)]
pub struct PageCache {
    /// The number of the scan that found the fonts with which the pages were laid out.
    font_scan: u32,
    pagination: Option<Pagination>,
    drawn: Option<Drawn>,
}

/// Some neighbouring pages of the document, ready to be made into pictures.
struct Drawn {
    options: Options,
    /// How many pages were asked for.
    count: usize,
    rendered: Rendered,
    bytes: usize,
}

impl PageCache {
    /// The page of each paragraph. `option` is the field of the request that needs the pages.
    pub fn pagination(
        &mut self,
        document: &Document,
        option: &'static str,
        renderers: &mut Renderers,
    ) -> Result<&Pagination, Error> {
        self.follow_fonts(renderers);
        let pagination = match self.pagination.take() {
            Some(known) => known,
            None => renderers.pagination(document, option)?,
        };
        Ok(self.pagination.insert(pagination))
    }

    /// The document's pages, of which at least the one at `index` can be made into a picture.
    pub fn with_page(
        &mut self,
        index: usize,
        document: &Document,
        options: Options,
        renderers: &mut Renderers,
    ) -> Result<&Rendered, Error> {
        self.follow_fonts(renderers);
        let count = (self.drawn.as_ref()).map_or(1, |last| (last.count * GROWTH).min(MOST_PAINTED));
        let known = self.drawn.take().filter(|last| last.serves(index, options));
        let drawn = match known {
            Some(known) => known,
            None => Drawn::around(index, count, document, options, renderers)?,
        };
        Ok(&self.drawn.insert(drawn).rendered)
    }

    pub fn memory_bytes(&self) -> u64 {
        let pagination = self.pagination.as_ref().map_or(0, Pagination::memory_bytes);
        (pagination + self.drawn.as_ref().map_or(0, |drawn| drawn.bytes)) as u64
    }

    /// Forgets the pages if a font has been installed or removed since they were laid out.
    fn follow_fonts(&mut self, renderers: &mut Renderers) {
        renderers.fonts.library(&mut renderers.office);
        if self.font_scan != renderers.fonts.scans {
            *self = Self {
                font_scan: renderers.fonts.scans,
                ..Self::default()
            };
        }
    }
}

impl Drawn {
    /// Draws the `count` pages among which `index` is. They begin at a multiple of `count`, so that
    /// a reader who goes backward misses as seldom as one who goes forward.
    fn around(
        index: usize,
        count: usize,
        document: &Document,
        mut options: Options,
        renderers: &mut Renderers,
    ) -> Result<Self, Error> {
        let first = index - index % count;
        options.painted = Painted::Some { first, count };
        let mut rendered = renderers.draw(document, options)?;
        let bytes = match &mut rendered.content {
            Content::Pages(pages) => {
                // A picture needs only the frame of its own page.
                (pages.structure, pages.anchors) = Default::default();
                for (index, page) in pages.pages.iter_mut().enumerate() {
                    if !options.painted.contains(index) {
                        page.frame = Default::default();
                    }
                }
                pages.memory_bytes()
            }
            // LibreOffice draws every page, whichever are asked for.
            Content::Pdf { bytes, .. } => {
                options.painted = Painted::All;
                bytes.len()
            }
        };
        Ok(Self {
            options,
            count,
            rendered,
            bytes,
        })
    }

    fn serves(&self, index: usize, options: Options) -> bool {
        let painted = self.options.painted;
        painted.contains(index) && self.options == Options { painted, ..options }
    }
}
