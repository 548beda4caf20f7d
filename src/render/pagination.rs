//! The pages on which a document's paragraphs and bookmarks land.

use std::collections::HashMap;

use docx::{Document, Pagination};
use layout::page::{Item, Mark};

use super::{Attempt, Error, Options, Painted, Renderers, readback};

/// The options for the pages that a PDF has by default, when none of them will be looked at.
fn unpainted() -> Options {
    Options {
        painted: Painted::None,
        ..Options::default()
    }
}

impl Renderers {
    /// Finds the page of each paragraph. `option` is the field of the request that needs the pages.
    pub(super) fn pagination(
        &mut self,
        document: &Document,
        option: &'static str,
    ) -> Result<Pagination, Error> {
        let pages = match self.lay_out(document, unpainted())? {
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

    /// Finds the number that the page of each bookmark shows, such as `7` or `iv`.
    pub fn page_numbers(
        &mut self,
        document: &Document,
    ) -> Result<HashMap<String, String>, docx::Error> {
        let mut find = || match self.lay_out(document, unpainted())? {
            Attempt::LaidOut(pages) => Ok((pages.anchors.iter())
                .map(|(name, &index)| (name.to_string(), pages.pages[index].label.clone()))
                .collect()),
            Attempt::Declined(reason) => readback::page_numbers(document, |copy| {
                self.fall_back(copy, unpainted(), &reason)?
                    .pdf(Default::default())
            }),
        };
        find().map_err(|error| match error {
            Error::Document(error) => error,
            other => {
                docx::Error::unsupported(format!("page numbers need the document's pages: {other}"))
            }
        })
    }
}
