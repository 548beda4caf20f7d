//! Paints a drawing, with the text of its boxes.

use docx::wml::units::Points;

use super::{Area, Cursor, fill};
use crate::Error;
use crate::drawing::{Graphic, Layer, Link, TextBox};
use crate::engine::Engine;
use crate::model::{Block, each_paragraph};
use crate::page::{Effect, Frame, Point, Size, Tag};

/// Word shows a line of a text box as long as some of it is inside the shape.
const OVERHANG: Points = 12.0;

impl Engine<'_> {
    /// Paints a drawing. Also returns the size that it turns out to have.
    pub fn paint_graphic(&mut self, graphic: &Graphic) -> Result<(Frame, Size), Error> {
        let tag = Tag::Node(graphic.node);
        let (Some(shape), [Layer::Text(text_box)]) = (&graphic.fitted, &graphic.layers[..]) else {
            return Ok((self.paint_layers(&graphic.layers, tag)?, graphic.size));
        };
        // The size that is stored with such a box is often that of the box that was first inserted.
        let (text, height) = self.fill_text_box(text_box)?;
        let growth = height - text_box.size.height;
        let [.., across, down, _, _] = text_box
            .transform
            .as_coeffs()
            .map(|factor| factor.round() as f32);
        let size = Size::new(
            graphic.size.width + growth * across.abs(),
            graphic.size.height + growth * down.abs(),
        );
        let mut frame = self.paint_layers(&shape.resized(size), tag)?;
        let at = Point::new(growth * (-across).max(0.0), 0.0);
        let (transform, clip) = (text_box.transform, None);
        frame.push_with(at, text, Effect { transform, clip });
        Ok((frame, size))
    }

    fn paint_layers(&mut self, layers: &[Layer], tag: Tag) -> Result<Frame, Error> {
        let mut frame = Frame::default();
        for layer in layers {
            let mut art = Frame::default();
            match layer {
                Layer::Art(art) => frame.push_group(Point::ZERO, art.clone(), tag),
                Layer::Text(text_box) => self.paint_text_box(text_box, &mut frame)?,
                Layer::Lettering(lettering) => self.paint_lettering(lettering, &mut art)?,
                Layer::Chart(chart) => art = self.paint_chart(chart)?,
                Layer::Group(group, effect) => {
                    let painted = match group.painted.get() {
                        Some(painted) => painted,
                        None => {
                            let painted = self.paint_layers(&group.layers, Tag::Inherited)?;
                            group.painted.get_or_init(|| painted.into())
                        }
                    };
                    art.push_with(Point::ZERO, painted.clone(), effect.clone());
                }
            }
            frame.push_group(Point::ZERO, art, tag);
        }
        Ok(frame)
    }

    fn text_area(&self, width: Points, height: Points) -> Area<'static> {
        let mut area = Area::endless(0.0, 0.0, width);
        (area.edges.bottom, area.line_pitch) = (height, self.sheet.grid.line_pitch);
        area
    }

    /// Where the text of a linked box begins, unless it ends in the boxes before. Those are filled
    /// again, since they may stand on later pages.
    fn start_in_chain(&mut self, link: &Link, blocks: &[Block]) -> Result<Option<Cursor>, Error> {
        let mut start = Some(Cursor::default());
        for (_, room) in link.chain.rooms.borrow().range(..link.place) {
            let Some(cursor) = &start else { break };
            start = fill(
                self,
                blocks,
                cursor,
                self.text_area(room.width, room.height),
            )?
            .rest;
        }
        Ok(start)
    }

    /// Lays out the text of a box. Also returns its height.
    fn fill_text_box(&mut self, text_box: &TextBox) -> Result<(Frame, Points), Error> {
        let (mut blocks, mut start, mut is_last) = (&text_box.blocks[..], Cursor::default(), true);
        if let Some(link) = &text_box.link {
            blocks = link.chain.blocks.get().map_or(&[], Vec::as_slice);
            is_last = link.chain.rooms.borrow().keys().next_back() == Some(&link.place);
            match self.start_in_chain(link, blocks)? {
                Some(cursor) => start = cursor,
                None => return Ok(Default::default()),
            }
        }
        let Size {
            mut width,
            mut height,
        } = text_box.size;
        if is_last {
            height += if text_box.grows {
                Points::INFINITY
            } else {
                OVERHANG
            };
            if !text_box.wraps {
                width = width.max(self.extent_of(blocks)?.most + 0.05);
            }
        }
        let filled = fill(self, blocks, &start, self.text_area(width, height))?;
        if let Some(rest) = filled.rest.as_ref().filter(|_| is_last) {
            let mut is_cut = false;
            each_paragraph(&blocks[rest.block..], &mut |paragraph| {
                is_cut |= !paragraph.is_empty()
            });
            if is_cut {
                self.warnings.insert(
                    "a text box is too small for its text, whose end is cut off as in Word",
                );
            }
        }
        let height = filled.end();
        Ok((filled.into_frame(), height))
    }

    fn paint_text_box(&mut self, text_box: &TextBox, frame: &mut Frame) -> Result<(), Error> {
        let (text, height) = self.fill_text_box(text_box)?;
        let spare = (text_box.size.height - height).max(0.0);
        let transform = text_box
            .transform
            .pre_translate((0.0, f64::from(spare * text_box.vertical_share)).into());
        frame.push_with(
            Point::ZERO,
            text,
            Effect {
                transform,
                clip: None,
            },
        );
        Ok(())
    }
}
