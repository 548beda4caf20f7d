//! The geometry and the number of one page.

use docx::wml::sections::{Grid, Margins};
use docx::wml::units::Points;

use crate::border::Edges;
use crate::model::{Rules, Section};
use crate::page::Size;

/// The least room for text that a page keeps, whatever its margins and headers ask.
pub const LEAST_ROOM: Points = 7.2;

#[derive(Clone, Copy, Default)]
pub struct Sheet {
    /// The index of the page, from 0.
    pub index: usize,
    /// The number that it shows.
    pub number: i64,
    /// The section whose headers it has.
    pub section: usize,
    pub is_first_of_section: bool,
    pub size: Size,
    /// The area within its margins.
    pub text: Edges,
    pub grid: Grid,
    /// Whether the page has no text before the column that is being filled.
    pub is_blank: bool,
    pub column_width: Points,
}

impl Sheet {
    /// Takes the margins and the grid of a section, which may begin within the page.
    pub fn adopt(&mut self, section: &Section, rules: &Rules) {
        let properties = section.properties;
        let (width, height) = properties.paper();
        let Margins {
            mut top,
            mut right,
            bottom,
            mut left,
            gutter,
            ..
        } = properties.margins();
        top = top.abs();
        if rules.gutter_at_top {
            top += gutter;
        } else if properties.is_on("rtlGutter") {
            right += gutter;
        } else {
            left += gutter;
        }
        if rules.mirror_margins && self.number % 2 == 0 {
            (left, right) = (right, left);
        }
        self.size = Size::new(width, height);
        self.text = Edges {
            left,
            top,
            right: (width - right).max(left + LEAST_ROOM),
            bottom: (height - bottom.abs()).max(top + LEAST_ROOM),
        };
        self.grid = properties.grid();
        self.column_width = self.text.width();
    }
}
