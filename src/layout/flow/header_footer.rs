//! Lays out the header and the footer of a page, which decide how much room its text has.

use std::sync::Arc;

use docx::wml::sections::PageKind;
use docx::wml::units::Points;

use super::sheet::LEAST_ROOM;
use super::{Area, Cursor, Obstacle, fill};
use crate::Error;
use crate::engine::Engine;
use crate::page::{Frame, Point, Tag};

/// The header and the footer of a page.
pub struct HeaderAndFooter {
    pub frame: Arc<Frame>,
    /// Where the text of the page may begin and has to end.
    pub top: Points,
    pub bottom: Points,
    pub obstacles: Vec<Obstacle>,
    pub has_page_fields: bool,
}

impl Engine<'_> {
    pub(super) fn page_kind(&self) -> PageKind {
        let properties = self.model.sections[self.sheet.section].properties;
        if self.sheet.is_first_of_section && properties.is_on("titlePg") {
            PageKind::First
        } else if self.rules.even_and_odd_headers && self.sheet.number % 2 == 0 {
            PageKind::Even
        } else {
            PageKind::Default
        }
    }

    pub(super) fn header_and_footer(&mut self) -> Result<HeaderAndFooter, Error> {
        let (sheet, kind) = (self.sheet, self.page_kind() as usize);
        let section = &self.model.sections[sheet.section];
        let margins = section.properties.margins();
        let area = |top| Area {
            line_pitch: None,
            ..Area::endless(sheet.text.left, top, sheet.text.width())
        };
        let (mut top, mut bottom, start) = (sheet.text.top, sheet.text.bottom, Cursor::default());
        let (mut frame, mut obstacles, mut has_page_fields) = (Frame::default(), Vec::new(), false);
        // These results are worked out again once all pages are known.
        let given = self.fields.given.len();
        if let Some(header) = &section.headers[kind] {
            let mut filled = fill(self, &header.blocks, &start, area(margins.header))?;
            if margins.top >= 0.0 {
                top = top.max(filled.end());
            }
            obstacles.append(&mut filled.obstacles);
            frame.push_group(Point::ZERO, filled.into_frame(), Tag::Artifact);
            has_page_fields |= header.has_page_fields;
        }
        if let Some(footer) = &section.footers[kind] {
            let end = sheet.size.height - margins.footer;
            let guess = end - 14.0;
            let height = fill(self, &footer.blocks, &start, area(guess))?.end() - guess;
            let mut filled = fill(self, &footer.blocks, &start, area(end - height))?;
            if margins.bottom >= 0.0 {
                bottom = bottom.min(end - height);
            }
            obstacles.append(&mut filled.obstacles);
            frame.push_group(Point::ZERO, filled.into_frame(), Tag::Artifact);
            has_page_fields |= footer.has_page_fields;
        }
        self.fields.given.truncate(given);
        if bottom - top < LEAST_ROOM {
            let message = "a header or footer leaves no room for the text of its page";
            return Err(Error::Undrawable(message.to_owned()));
        }
        Ok(HeaderAndFooter {
            frame: frame.into(),
            top,
            bottom,
            obstacles,
            has_page_fields,
        })
    }
}
