//! The space and the borders above and below a paragraph, which depend on its neighbours.

use docx::wml::properties::ParagraphProperties;
use docx::wml::properties::{Border, Gap, Side};
use docx::wml::units::Points;

use super::{Container, Filler};
use crate::model::{Block, Paragraph};

/// The space before or after a paragraph that asks for automatic spacing, as in HTML.
const AUTOMATIC_GAP: Points = 14.0;

/// One end of a paragraph.
#[derive(Clone, Copy, Default)]
pub struct End {
    pub gap: Points,
    pub border: Border,
    /// Whether the paragraph on this side shares its borders, and so its box.
    pub is_joined: bool,
}

impl Filler<'_, '_> {
    fn paragraph_at(&self, block: Option<usize>) -> Option<&Paragraph> {
        match self.blocks.get(block?)? {
            Block::Paragraph(paragraph) => Some(paragraph),
            _ => None,
        }
    }

    fn gap(
        &self,
        gap: Gap,
        own: &Paragraph,
        neighbour: Option<&Paragraph>,
        is_outermost: bool,
    ) -> Points {
        let list = |paragraph: &Paragraph| paragraph.label.is_some();
        if own.format.contextual_spacing && neighbour.is_some_and(|other| other.style == own.style)
        {
            0.0
        } else if gap.automatic && !self.engine.rules.adds_spacing {
            let is_within_list = list(own) && neighbour.is_some_and(list);
            if is_outermost || is_within_list {
                0.0
            } else {
                AUTOMATIC_GAP
            }
        } else if gap.lines > 0.0 {
            gap.lines * self.engine.sheet.grid.line_pitch.unwrap_or(12.0)
        } else {
            gap.length
        }
    }

    pub(super) fn top_of(&self, block: usize, paragraph: &Paragraph) -> End {
        let previous = self.paragraph_at(block.checked_sub(1));
        let is_joined = previous.is_some_and(|previous| shares_box(previous, paragraph));
        let is_outermost =
            block == 0 && (self.area.container != Container::Body || self.engine.sheet.index == 0);
        End {
            gap: self.gap(paragraph.format.before, paragraph, previous, is_outermost),
            border: paragraph
                .format
                .borders
                .get(if is_joined { Side::Between } else { Side::Top }),
            is_joined,
        }
    }

    pub(super) fn bottom_of(&self, block: usize, paragraph: &Paragraph) -> End {
        let next = self.paragraph_at(Some(block + 1));
        let is_joined = next.is_some_and(|next| shares_box(paragraph, next));
        let is_outermost = block + 1 == self.blocks.len() && self.area.container == Container::Cell;
        let borders = &paragraph.format.borders;
        let space = borders.get(Side::Between).space;
        End {
            gap: self.gap(paragraph.format.after, paragraph, next, is_outermost),
            border: if is_joined {
                Border {
                    space,
                    ..Border::default()
                }
            } else {
                borders.get(Side::Bottom)
            },
            is_joined,
        }
    }

    /// The distance from the last line or row to a block that wants `before` above it.
    pub fn distance(&self, before: Points) -> Points {
        let after = self.filled.gap_below;
        match self.area.gap_above {
            _ if self.filled.has_advanced && self.engine.rules.adds_spacing => after + before,
            _ if self.filled.has_advanced => after.max(before),
            Some(_) if self.engine.rules.adds_spacing => before,
            Some(spent) => (before - spent).max(0.0),
            None => 0.0,
        }
    }
}

/// ECMA-376 17.3.1.42: neighbours with the same borders and indents stand in one box.
fn shares_box(first: &Paragraph, second: &Paragraph) -> bool {
    let (first, second) = (&first.format, &second.format);
    let left =
        |format: &ParagraphProperties| format.start.length + format.first_line.length.min(0.0);
    let is_boxed =
        first.borders.any_visible() || (first.shading.is_some() && second.shading.is_some());
    let sides = [
        Side::Top,
        Side::Start,
        Side::Bottom,
        Side::End,
        Side::Between,
    ];
    is_boxed
        && sides
            .into_iter()
            .all(|side| first.borders.get(side) == second.borders.get(side))
        && (left(first), first.end) == (left(second), second.end)
}
