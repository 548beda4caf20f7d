//! Gives floating objects their places.

use docx::wml::units::Points;

use super::paragraph::Setting;
use super::wrapping::{Obstacle, owner_of};
use super::{Checkpoint, Container, Filler, SLACK};
use crate::Error;
use crate::border::Edges;
use crate::drawing::{Axis, Base, Placement, Position, Wrap};
use crate::inline::{Measure, fit_line};
use crate::model::{Content, Paragraph};
use crate::page::{Frame, Point, Size, Tag};

/// A floating object, ready to paint.
pub struct Floating {
    pub at: Point,
    pub frame: Frame,
    pub is_behind_text: bool,
    pub depth: i64,
}

/// Text with the objects that lie behind it and in front of it.
pub fn layered(text: Frame, mut floats: Vec<Floating>) -> Frame {
    if floats.is_empty() {
        return text;
    }
    floats.sort_by_key(|float| (!float.is_behind_text, float.depth));
    let (mut frame, mut text) = (Frame::default(), text.items);
    for float in floats {
        if !float.is_behind_text {
            frame.items.append(&mut text);
        }
        frame.push_group(float.at, float.frame, Tag::Inherited);
    }
    frame.items.append(&mut text);
    frame
}

/// Where an object's anchor is.
#[derive(Clone, Copy)]
pub struct Anchor {
    pub paragraph_top: Points,
    pub line_top: Points,
    pub x: Points,
}

/// The stretches of one axis that a position can refer to.
struct Bases {
    page: (Points, Points),
    margins: (Points, Points),
    text: (Points, Points),
    anchor: Points,
    is_inside_first: bool,
}

impl Bases {
    fn place(&self, axis: Axis, length: Points) -> Points {
        let (before, after) = ((self.page.0, self.margins.0), (self.margins.1, self.page.1));
        let (start, end) = match axis.base {
            Base::Page => self.page,
            Base::Margins => self.margins,
            Base::Text => self.text,
            Base::Anchor => (self.anchor, self.anchor),
            Base::Before => before,
            Base::After => after,
            base if (base == Base::Inside) == self.is_inside_first => before,
            _ => after,
        };
        let aligned = |share: f32| {
            if end.is_finite() {
                start + share * (end - start - length)
            } else {
                start
            }
        };
        match axis.position {
            Position::Offset(offset) => start + offset,
            Position::Share(share) if end.is_finite() => start + share * (end - start),
            Position::Share(_) => start,
            Position::Aligned(share) => aligned(share),
            side if (side == Position::Inside) == self.is_inside_first => aligned(0.0),
            _ => aligned(1.0),
        }
    }
}

impl Filler<'_, '_> {
    /// Places the objects that are anchored before the atom `end`, and returns the last one's atom.
    pub(super) fn place_floats(
        &mut self,
        setting: &Setting,
        end: usize,
        paragraph_top: Points,
        text_top: Points,
    ) -> Result<Option<usize>, Error> {
        let Setting {
            paragraph,
            shaped,
            indents,
            ..
        } = setting;
        let mut last = None;
        for (span, atom) in shaped.spans(setting.from..end) {
            let Content::Float(float) = &paragraph.spans[span].content else {
                continue;
            };
            let placement = &float.placement;
            let mut anchor = Anchor {
                paragraph_top,
                line_top: text_top,
                x: self.area.edges.left,
            };
            let mut from = setting.from;
            while [placement.horizontal.base, placement.vertical.base].contains(&Base::Anchor) {
                self.engine.step()?;
                let measure = Measure::new(self.area.edges.width(), *indents, from == 0);
                let line = [fit_line(self.engine, paragraph, shaped, from, &measure)];
                if atom < line[0].atoms.end {
                    anchor.x += measure.start
                        + shaped.atoms[from..atom]
                            .iter()
                            .map(|it| it.advance)
                            .sum::<Points>();
                    break;
                }
                anchor.line_top += self
                    .engine
                    .line_height(paragraph, shaped, &line, self.area.line_pitch)
                    .total;
                from = line[0].atoms.end;
            }
            self.engine.step()?;
            let (frame, size) = self.engine.paint_graphic(&float.graphic)?;
            let at = self.position(placement, size, anchor);
            self.add_float(placement, Edges::new(at, size), at, frame);
            last = Some(atom);
        }
        Ok(last)
    }

    /// Whether an object that was placed since `checkpoint` moves with this paragraph, has text
    /// round it, and passes the bottom margin. From Word 2013 on, both then go to the next page.
    pub(super) fn has_overrunning_float(
        &self,
        paragraph: &Paragraph,
        checkpoint: Checkpoint,
    ) -> bool {
        let moves_with_text = |obstacle: &Obstacle| {
            paragraph.spans.iter().any(|span| {
                matches!(&span.content, Content::Float(float)
                    if owner_of(&float.placement) == obstacle.owner
                        && matches!(float.placement.vertical.base, Base::Text | Base::Anchor))
            })
        };
        let mut placed = self.filled.obstacles[checkpoint.obstacles..].iter();
        placed.any(|it| it.edges.bottom > self.area.edges.bottom + SLACK && moves_with_text(it))
            && self.engine.rules.is_modern
            && self.area.container == Container::Body
            && !self.must_advance()
    }

    /// The top left of an object of this size.
    pub fn position(&self, placement: &Placement, size: Size, anchor: Anchor) -> Point {
        if let Some(known) = self
            .foreseen
            .iter()
            .find(|known| known.owner == owner_of(placement))
        {
            return known.edges.origin();
        }
        let (sheet, column) = (&self.engine.sheet, self.area.edges);
        let in_cell = self.area.container == Container::Cell
            && (placement.stays_in_cell || self.engine.rules.is_modern);
        let paper = Edges::new(Point::ZERO, sheet.size);
        let cell = Edges {
            bottom: Points::INFINITY,
            ..column
        };
        let (page, margins) = if in_cell {
            (cell, cell)
        } else {
            (paper, sheet.text)
        };
        let is_inside_first = sheet.number % 2 != 0;
        let across = Bases {
            page: (page.left, page.right),
            margins: (margins.left, margins.right),
            text: (column.left, column.right),
            anchor: anchor.x,
            is_inside_first,
        };
        let down = Bases {
            page: (page.top, page.bottom),
            margins: (margins.top, margins.bottom),
            text: (anchor.paragraph_top, Points::INFINITY),
            anchor: anchor.line_top,
            is_inside_first,
        };
        let mut at = Point::new(
            across.place(placement.horizontal, size.width),
            down.place(placement.vertical, size.height),
        );
        if placement.wrap == Wrap::None || self.area.container == Container::Other {
            return at;
        }
        // Outside a header, an object that text wraps round stays on the paper, or in its cell.
        at.x = at.x.min(page.right - size.width).max(page.left);
        at.y = at.y.min(page.bottom - size.height).max(page.top);
        if !placement.may_overlap {
            for other in self
                .filled
                .obstacles
                .iter()
                .filter(|other| other.owner != owner_of(placement))
            {
                if !other
                    .edges
                    .grown([-SLACK; 4])
                    .overlaps(&Edges::new(at, size))
                {
                    continue;
                }
                if other.reach.right + size.width <= page.right {
                    at.x = other.reach.right;
                } else {
                    at.y = other.reach.bottom;
                }
            }
        }
        at
    }

    /// Adds an object that covers `edges`, and whose frame has its origin at `at`.
    pub fn add_float(&mut self, placement: &Placement, edges: Edges, at: Point, frame: Frame) {
        let Placement {
            is_behind_text,
            depth,
            ..
        } = *placement;
        self.filled.floats.push(Floating {
            at,
            frame,
            is_behind_text,
            depth,
        });
        if placement.wrap == Wrap::None {
            return;
        }
        let obstacle = Obstacle::new(placement, edges);
        // In a header, a picture that fills the page is a background, whatever its wrapping says.
        if self.area.container == Container::Other && obstacle.fills(&self.engine.sheet.text) {
            return;
        }
        let text_so_far = Edges {
            bottom: self.filled.bottom - 1.0,
            ..self.area.edges
        };
        let is_foreseen = self
            .foreseen
            .iter()
            .any(|known| known.owner == obstacle.owner);
        if self.filled.has_advanced && !is_foreseen && obstacle.reach.overlaps(&text_so_far) {
            self.intruder.get_or_insert_with(|| obstacle.clone());
        }
        self.filled.obstacles.push(obstacle);
    }
}
