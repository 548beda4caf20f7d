//! Paints the border around a page.

use docx::wml::properties::Side;

use crate::border::{self, Edges};
use crate::engine::Engine;
use crate::page::{Frame, Point};

impl Engine<'_> {
    /// ECMA-376 17.6.10: a page border is measured from the paper's edge or from the text.
    pub(super) fn paint_page_border(&self, frame: &mut Frame) {
        let (sheet, section) = (&self.sheet, &self.model.sections[self.sheet.section]);
        let Some(element) = section.properties.get("pgBorders") else {
            return;
        };
        match element.w_attribute("display").as_deref() {
            Some("firstPage") if !sheet.is_first_of_section => return,
            Some("notFirstPage") if sheet.is_first_of_section => return,
            _ => {}
        }
        let borders = [Side::Start, Side::Top, Side::End, Side::Bottom]
            .map(|side| section.page_borders.get(side));
        let outer = match element.w_attribute("offsetFrom").as_deref() {
            Some("page") => {
                Edges::new(Point::ZERO, sheet.size).grown(borders.map(|border| -border.space))
            }
            _ => {
                let margins = section.properties.margins();
                let mut text = sheet.text;
                let surrounds = |name| !self.model.settings.is_on(name);
                if surrounds("bordersDoNotSurroundHeader") {
                    text.top = text.top.min(margins.header);
                }
                if surrounds("bordersDoNotSurroundFooter") {
                    text.bottom = text.bottom.max(sheet.size.height - margins.footer);
                }
                text.grown(borders.map(|border| border.extent()))
            }
        };
        border::paint_box(frame, outer, borders);
    }
}
