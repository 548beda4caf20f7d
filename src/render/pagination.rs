//! Where a document's paragraphs land, for reads by page.

use std::sync::Arc;

use docx::{Document, Pagination};
use layout::page::{Item, Mark};

use super::{Attempt, Error, Options, Renderers, Wanted};

impl Renderers {
    /// For the pages that a PDF has by default. `option` is the field of the request that needs them.
    pub fn pagination(
        &mut self,
        document: &Document,
        option: &'static str,
    ) -> Result<Arc<Pagination>, Error> {
        // A worker's fonts never change, so the pages hold until the document does.
        (document.package).remember("", || self.paginate(document, option))
    }

    fn paginate(&self, document: &Document, option: &'static str) -> Result<Pagination, Error> {
        let options = Options {
            wanted: Wanted::None,
            ..Options::default()
        };
        let pages = match self.lay_out(document, options)? {
            Attempt::LaidOut(pages) => pages,
            Attempt::Declined(reason) => return Err(Error::NeedsBuiltin { option, reason }),
        };
        let mut pagination = Pagination::default();
        for page in &pages.pages {
            pagination.turn_page();
            page.frame.visit(&mut |item, _, _| match *item {
                Item::Mark(Mark::Block(id)) => pagination.add_start(id),
                Item::Mark(Mark::Rest(id, signs)) => pagination.add_rest(id, signs),
                _ => {}
            });
        }
        Ok(pagination)
    }
}
