//! Puts a paragraph in an area, with its floating objects, its borders and its shading.

use std::rc::Rc;

use docx::wml::properties::{Border, Side};
use docx::wml::units::Points;

use super::lines::{Band, notes_in};
use super::spacing::End;
use super::{Container, Cursor, Filler, Placed, Within};
use crate::Error;
use crate::border::{self, Edges};
use crate::inline::{Class, Ending, Indents, Shaped, mark_anchors, paint_line};
use crate::model::Block;
use crate::model::{Break, Content, Paragraph};
use crate::page::{Frame, Item, Mark, Point, Tag};

/// A paragraph as it is being placed.
pub(super) struct Setting<'p> {
    pub paragraph: &'p Paragraph,
    pub shaped: Rc<Shaped>,
    pub indents: Indents,
    /// The first atom that goes in this area.
    pub from: usize,
    pub is_start: bool,
    /// The space that the paragraph's first line keeps above it, from a floating object as well as
    /// from text.
    pub gap_above: Points,
}

impl Filler<'_, '_> {
    pub(super) fn place_paragraph(
        &mut self,
        cursor: &Cursor,
        paragraph: &Paragraph,
        holds_back: bool,
    ) -> Result<Placed, Error> {
        let grid = self.engine.sheet.grid;
        let (shaped, from, is_start) = match &cursor.within {
            Within::Paragraph(shaped, atom) => (shaped.clone(), *atom, false),
            _ => (self.engine.shaped(paragraph, grid)?, 0, true),
        };
        let is_body = self.area.container == Container::Body;
        if is_start && self.takes_no_room(cursor.block, paragraph) {
            self.mark_unseen(paragraph);
            if paragraph.ends_section {
                self.filled.gap_below = paragraph.format.after.length;
            }
            return Ok(Placed::Whole);
        }

        if is_body && is_start && paragraph.format.page_break_before && !self.is_at_top_of_page() {
            return Ok(Placed::Broken(Break::Page, Some(Within::Start)));
        }
        let (mut above, below) = (
            self.top_of(cursor.block, paragraph),
            self.bottom_of(cursor.block, paragraph),
        );
        if !self.filled.has_advanced && above.is_joined {
            above.border = paragraph.format.borders.get(Side::Top);
        }
        if !is_start {
            above = End::default();
        }
        let top = self.filled.bottom + self.distance(above.gap);
        let paragraph_top = self.filled.end().min(top);
        let (indents, gap_above) = (self.engine.indents(paragraph, grid), above.gap);
        let setting = Setting {
            paragraph,
            shaped,
            indents,
            from,
            is_start,
            gap_above,
        };

        // An object is on the page of its anchor, so one whose line does not fit is taken back.
        let checkpoint = self.checkpoint();
        let mut anchored_before = self.end_of_page_text(&setting);
        let bands = loop {
            let last_anchor = self.place_floats(&setting, anchored_before, paragraph_top, top)?;
            let bands =
                self.bands_that_fit(&setting, top + above.border.extent(), below, holds_back)?;
            let Some(end) = bands.last().map(|band| band.atoms().end) else {
                return Ok(Placed::Nothing);
            };
            if last_anchor.is_none_or(|anchor| anchor < end) {
                break bands;
            }
            self.restore(checkpoint);
            anchored_before = end;
        };
        if self.has_overrunning_float(paragraph, checkpoint) {
            return Ok(Placed::Nothing);
        }
        let last = bands.last().expect("some fit").last();
        let rest = Within::Paragraph(setting.shaped.clone(), last.atoms.end);
        let is_over = last.atoms.end == setting.shaped.atoms.len();
        let placed = match last.ending {
            Ending::Paragraph => Placed::Whole,
            Ending::Break(Break::Page)
                if is_body && is_over && !self.engine.rules.mark_follows_page_break =>
            {
                Placed::Broken(Break::Page, None)
            }
            Ending::Break(kind @ (Break::Page | Break::Column)) if is_body => {
                Placed::Broken(kind, Some(rest))
            }
            _ => Placed::Part(rest),
        };
        let is_whole = matches!(placed, Placed::Whole | Placed::Broken(_, None));
        self.commit(
            &setting,
            &bands,
            above,
            if is_whole { below } else { End::default() },
        )?;
        Ok(placed)
    }

    pub fn is_at_top_of_page(&self) -> bool {
        !self.filled.has_advanced && self.engine.sheet.is_blank
    }

    /// Word gives no line to the mark that ends a cell after a table, or a section after other text.
    fn takes_no_room(&self, block: usize, paragraph: &Paragraph) -> bool {
        let previous = block.checked_sub(1).map(|block| &self.blocks[block]);
        let ends_cell = self.area.container == Container::Cell && block + 1 == self.blocks.len();
        paragraph.is_empty()
            && match previous {
                Some(Block::Table(table)) if ends_cell => table.placement.is_none(),
                Some(Block::Paragraph(_)) => paragraph.ends_section,
                _ => false,
            }
    }

    fn mark_unseen(&mut self, paragraph: &Paragraph) {
        let at = Point::new(self.area.edges.left, self.filled.bottom);
        for span in &paragraph.spans {
            if let Content::Anchor(name) = &span.content {
                self.filled
                    .frame
                    .push(at, Item::Mark(Mark::Anchor(name.clone())));
            }
        }
    }

    /// The atom before which floating objects are anchored on this page: the one after the first
    /// page or column break, or else the paragraph's end.
    fn end_of_page_text(&self, setting: &Setting) -> usize {
        let has_floats = setting
            .paragraph
            .spans
            .iter()
            .any(|span| matches!(span.content, Content::Float(_)));
        if !has_floats {
            return setting.from;
        }
        let mut rest = setting.shaped.atoms[setting.from..].iter();
        let is_body = self.area.container == Container::Body;
        let found = rest.position(|atom| {
            is_body && matches!(atom.class, Class::Break(Break::Page | Break::Column))
        });
        let end = found.map_or(setting.shaped.atoms.len(), |index| setting.from + index + 1);
        let is_last = setting.shaped.atoms[end..]
            .iter()
            .all(|atom| atom.class == Class::Invisible);
        if is_last {
            setting.shaped.atoms.len()
        } else {
            end
        }
    }

    fn commit(
        &mut self,
        setting: &Setting,
        bands: &[Band],
        above: End,
        below: End,
    ) -> Result<(), Error> {
        let Setting {
            paragraph, shaped, ..
        } = setting;
        let (edges, last) = (self.area.edges, &bands[bands.len() - 1]);
        let top = bands[0].top - above.border.extent();
        let bottom = last.top + last.height.total + below.border.extent();
        self.paint_box(setting, (top, bottom), above, below);
        let mut frame = Frame::default();
        if setting.is_start {
            paragraph.page.set(self.engine.sheet.index);
            frame.items.extend(
                paragraph
                    .id
                    .map(|id| (Point::new(edges.left, top), Item::Mark(Mark::Block(id)))),
            );
        } else if let Some(id) = paragraph.id {
            let signs = shaped.signs(paragraph, setting.from..last.atoms().end);
            frame.push(
                Point::new(edges.left, top),
                Item::Mark(Mark::Rest(id, signs)),
            );
        }
        for band in bands {
            let origin = Point::new(edges.left, band.top + band.height.baseline);
            for line in &band.lines {
                let top_left = Point::new(edges.left, band.top);
                mark_anchors(paragraph, shaped, line, top_left, &mut frame);
                if !self.area.is_painted {
                    continue;
                }
                paint_line(
                    self.engine,
                    paragraph,
                    shaped,
                    line,
                    (origin, edges.width()),
                    &band.height,
                    &mut frame,
                );
            }
            if self.area.container == Container::Body && !paragraph.format.suppress_line_numbers {
                self.filled.baselines.push(origin.y);
            }
            self.add_notes(&notes_in(setting, band))?;
        }
        self.filled
            .frame
            .push_group(Point::ZERO, frame, Tag::Node(paragraph.node));
        self.filled.bottom = bottom;
        self.filled.gap_below = below.gap;
        self.filled.has_advanced = true;
        Ok(())
    }

    /// Paints a paragraph's shading and borders, which lie outside its indents.
    fn paint_box(
        &mut self,
        setting: &Setting,
        (top, bottom): (Points, Points),
        above: End,
        below: End,
    ) {
        let (format, indents) = (&setting.paragraph.format, setting.indents);
        if format.shading.is_none() && !format.borders.any_visible() {
            return;
        }
        let (left, right) = (
            format.borders.get(Side::Start),
            format.borders.get(Side::End),
        );
        let mut insets = [indents.start + indents.first_line.min(0.0), indents.end];
        if format.right_to_left {
            insets.reverse();
        }
        let overhang = |border: Border| border.extent() + 1.5;
        let outer = Edges {
            left: self.area.edges.left + insets[0] - overhang(left),
            top: if above.is_joined && self.filled.has_advanced {
                self.filled.bottom
            } else {
                top
            },
            right: self.area.edges.right - insets[1] + overhang(right),
            bottom,
        };
        let frame = &mut self.filled.frame;
        if let Some(color) = format.shading {
            self.shading
                .push(outer.origin(), Item::Rectangle(outer.size(), color));
        }
        border::paint_box(
            frame,
            outer,
            [left, Default::default(), right, below.border],
        );
        border::paint_across(
            frame,
            Point::new(outer.left, top),
            outer.width(),
            above.border,
            false,
        );
    }
}
