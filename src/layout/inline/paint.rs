//! Turns a line into items of the display list.

use std::ops::Range;

use docx::wml::color::Rgb;
use docx::wml::properties::{Alignment, TabKind, Toggle};
use docx::wml::units::Points;
use kurbo::Affine;

use super::align::{Advances, align};
use super::{Atom, Class, Ending, Height, Line, Run, Shaped, bidi, decorate, markup};
use crate::engine::Engine;
use crate::fonts::DrawnId;
use crate::model::{Content, Paragraph};
use crate::page::{Effect, Frame, Glyph, GlyphRun, GlyphStyle, Item, Mark, Point, Size, Tag};

/// A glyph refers to the bytes of its run's text with sixteen bits, so a longer run is split.
const MAX_RUN_BYTES: u32 = 60_000;

/// Paints `line`. `place` has the point on its baseline at the column's left, and the column's width.
pub fn paint_line(
    engine: &mut Engine,
    paragraph: &Paragraph,
    shaped: &Shaped,
    line: &Line,
    (origin, column): (Point, Points),
    height: &Height,
    frame: &mut Frame,
) {
    let atoms = &shaped.atoms[line.atoms.clone()];
    let is_inked = |atom: &Atom| atom.class.is_visible() || atom.class == Class::Tab;
    let inked_end = line.atoms.start + atoms.iter().rposition(is_inked).map_or(0, |last| last + 1);
    let mut advances = Advances {
        first: line.atoms.start,
        widths: atoms.iter().map(|atom| atom.advance).collect(),
    };
    for tab in &line.tabs {
        advances.widths[tab.atom - advances.first] = tab.width;
    }
    let (shift, added) = align(engine, paragraph, shaped, line, inked_end, &mut advances);
    let right_to_left = paragraph.format.right_to_left;
    let mut x = origin.x
        + if right_to_left {
            column - line.end - shift - added
        } else {
            line.start + shift
        };

    let mut stretches = Vec::new();
    let mut start = line.atoms.start;
    let same = |left: &Atom, right: &Atom| {
        left.run == right.run && left.class != Class::Tab && right.class != Class::Tab
    };
    for stretch in shaped.atoms[start..inked_end].chunk_by(same) {
        let end = start + stretch.len();
        while start < end {
            let last = shaped.text_offset(start) + MAX_RUN_BYTES;
            let rest = &shaped.atoms[start..end];
            let is_short = rest[rest.len() - 1].text <= last;
            let count = if is_short {
                rest.len()
            } else {
                rest.partition_point(|atom| atom.text <= last)
            };
            stretches.push(start..start + count);
            start += count;
        }
    }
    let mut painter = Painter {
        engine,
        paragraph,
        shaped,
        line,
        height,
        advances,
        frame,
    };
    for stretch in bidi::reorder(shaped, stretches) {
        // The space at which a line wraps is kept, so that copied words stay apart.
        let next = shaped.atoms[..line.atoms.end]
            .get(inked_end)
            .filter(|_| stretch.end == inked_end && !shaped.is_bidirectional);
        let last = &shaped.atoms[stretch.end - 1];
        let has_space = next.is_some_and(|next| next.class == Class::Space && same(last, next));
        x += painter.stretch(stretch, has_space, Point::new(x, origin.y));
    }
    if line.ending == Ending::Hyphenated {
        let run = &shaped.runs[shaped.atoms[line.atoms.end - 1].run as usize];
        painter.repeat(run, '-', 1, Point::new(x, origin.y));
    }
    for (span, atom) in shaped.spans(inked_end..line.atoms.end) {
        let (run, at) = (
            &shaped.runs[shaped.atoms[atom].run as usize],
            Point::new(x, origin.y),
        );
        markup::mark(
            &paragraph.spans[span],
            run,
            (at, 0.0),
            height,
            painter.frame,
        );
    }
    for bar in paragraph
        .format
        .tabs
        .iter()
        .filter(|stop| stop.kind == TabKind::Bar)
    {
        let x = origin.x
            + if right_to_left {
                column - bar.position
            } else {
                bar.position
            };
        let rule = Item::Rectangle(Size::new(0.5, height.total), Rgb::BLACK);
        frame.push(Point::new(x, origin.y - height.baseline), rule);
    }
}

struct Painter<'p, 'a> {
    engine: &'p mut Engine<'a>,
    paragraph: &'p Paragraph,
    shaped: &'p Shaped,
    line: &'p Line,
    height: &'p Height,
    advances: Advances,
    frame: &'p mut Frame,
}

impl Painter<'_, '_> {
    fn color(&self, run: &Run) -> Rgb {
        let format = &self.paragraph.spans[run.span].format;
        self.paragraph.backdrop.color_of(&format.properties)
    }

    /// Paints a tab, an object or some glyphs of one run, and returns their width.
    fn stretch(&mut self, atoms: Range<usize>, has_space: bool, at: Point) -> Points {
        let first = &self.shaped.atoms[atoms.start];
        let run = &self.shaped.runs[first.run as usize];
        let span = &self.paragraph.spans[run.span];
        let properties = &span.format.properties;
        let width: Points = self.advances.of(atoms.clone()).iter().sum();
        let (ascent, descent) = match &run.object {
            Some(object) => (object.ascent, object.descent),
            None => (self.height.ascent, self.height.descent),
        };
        let (corner, size) = (
            Point::new(at.x, at.y - ascent),
            Size::new(width, ascent + descent),
        );
        decorate::background(properties, (corner, size), self.frame);
        let raised = Point::new(at.x, at.y - run.raise);
        if let Some(object) = &run.object {
            let at = Point::new(at.x, at.y - properties.position);
            let room = self.line.limit - self.line.start;
            match &span.content {
                Content::Inline(graphic)
                    if graphic.share_of_line.is_some() && self.line.limit.is_finite() =>
                {
                    let scale =
                        graphic.share_of_line.unwrap_or(1.0) * room / graphic.size.width.max(1.0);
                    let effect = Effect {
                        transform: Affine::scale_non_uniform(scale.into(), 1.0),
                        clip: None,
                    };
                    let share = match self.paragraph.format.alignment {
                        Alignment::Center => 0.5,
                        Alignment::End => 1.0,
                        _ => 0.0,
                    };
                    self.frame.push_with(
                        Point::new(at.x - share * room, at.y),
                        object.frame.clone(),
                        effect,
                    );
                }
                // What is too wide for a line, and has nowhere to break, is scaled to fit.
                Content::Equation(_) if (1.0..width).contains(&room) => {
                    let (transform, clip) = (Affine::scale((room / width).into()), None);
                    (self.frame).push_with(at, object.frame.clone(), Effect { transform, clip });
                }
                _ => self
                    .frame
                    .push_group(at, object.frame.clone(), Tag::Inherited),
            }
        } else if first.class == Class::Tab {
            self.leader(run, atoms.start, at, width);
        } else {
            self.glyphs(run, atoms.start..atoms.end + usize::from(has_space), raised);
        }
        if run.object.is_none() && width > 0.0 {
            let heights = self.engine.fonts.heights(run.font);
            let pieces = self.shaped.atoms[atoms.clone()]
                .iter()
                .zip(self.advances.of(atoms.clone()));
            let pieces = pieces.map(|(atom, width)| (atom.class.is_visible(), *width));
            let color = self.color(run);
            decorate::rules(
                properties,
                (heights, run.size),
                raised,
                pieces.clone(),
                color,
                self.frame,
            );
            if let Some((sign, is_under)) = properties.emphasis {
                let y = raised.y + if is_under { 0.6 } else { -0.65 } * run.size;
                let mut x = at.x;
                for (is_visible, width) in pieces.collect::<Vec<_>>() {
                    let own = self.engine.fonts.set(run.font, sign).advance * run.size;
                    self.repeat(
                        run,
                        sign,
                        is_visible.into(),
                        Point::new(x + (width - own) / 2.0, y),
                    );
                    x += width;
                }
            }
        }
        markup::mark(span, run, (at, width), self.height, self.frame);
        if let Some(target) = span.link.as_ref().filter(|_| width > 0.0) {
            self.frame.push(corner, Item::Link(size, target.clone()));
        }
        width
    }

    fn glyph_run(&self, run: &Run, drawn: DrawnId, text: String, glyphs: Vec<Glyph>) -> GlyphRun {
        let (face, style) = self.engine.fonts.drawn(drawn).clone();
        let hollow = self.paragraph.spans[run.span]
            .format
            .properties
            .has(Toggle::Outline);
        GlyphRun {
            face,
            size: run.size,
            color: self.color(run),
            style: GlyphStyle { hollow, ..style },
            text,
            glyphs,
        }
    }

    fn glyphs(&mut self, run: &Run, atoms: Range<usize>, at: Point) {
        let shaped = self.shaped;
        let is_drawn = |class: Class| class.is_visible() || class == Class::Space;
        if !shaped.atoms[atoms.clone()]
            .iter()
            .any(|atom| is_drawn(atom.class))
        {
            return;
        }
        let length = shaped.text_offset(atoms.end) - shaped.text_offset(atoms.start);
        let (mut text, mut glyphs) = (
            String::with_capacity(length as usize),
            Vec::with_capacity(atoms.len()),
        );
        let mut index = atoms.start;
        let alike = |left: &Atom, right: &Atom| is_drawn(left.class) == is_drawn(right.class);
        for piece in shaped.atoms[atoms].chunk_by(alike) {
            let range = index..index + piece.len();
            index = range.end;
            if !is_drawn(piece[0].class) {
                continue;
            }
            let (start, end, before) =
                (piece[0].text, shaped.text_offset(index), text.len() as u32);
            text.push_str(&shaped.text[start as usize..end as usize]);
            let within = |offset: u32| (offset - start + before) as u16;
            let glyph = |(index, (atom, &advance)): (usize, (&Atom, _))| {
                let next = piece[index + 1..]
                    .iter()
                    .find(|next| next.text != atom.text);
                Glyph {
                    look: atom.look,
                    advance,
                    text: within(atom.text)..within(next.map_or(end, |next| next.text)),
                }
            };
            glyphs.extend(
                piece
                    .iter()
                    .zip(self.advances.of(range))
                    .enumerate()
                    .map(glyph),
            );
        }
        if run.level % 2 == 1 {
            glyphs.reverse();
        }
        let painted = self.glyph_run(run, run.drawn, text, glyphs);
        let properties = &self.paragraph.spans[run.span].format.properties;
        if let Some(offset) = decorate::relief(properties, run.size) {
            let mut shadow = Frame::default();
            let color = painted.color.mixed(Rgb([150; 3]), 0.8);
            shadow.push(
                Point::new(offset, offset),
                Item::Text(GlyphRun {
                    color,
                    ..painted.clone()
                }),
            );
            self.frame.push_group(at, shadow, Tag::Artifact);
        }
        match self
            .paragraph
            .label
            .as_ref()
            .filter(|label| run.span < label.spans)
        {
            Some(label) => {
                let items = vec![(Point::ZERO, Item::Text(painted))];
                self.frame
                    .push_group(at, Frame { items }, Tag::Node(label.node));
            }
            None => self.frame.push(at, Item::Text(painted)),
        }
    }

    /// Paints a character `count` times, as a decoration that is not part of the text.
    fn repeat(&mut self, run: &Run, character: char, count: usize, at: Point) {
        let set = self.engine.fonts.set(run.font, character);
        let length = character.len_utf8() as u16;
        let glyph = |index: u16| Glyph {
            look: set.look(1.0),
            advance: set.advance * run.size,
            text: index * length..(index + 1) * length,
        };
        if count > 0 {
            let (text, glyphs) = (
                character.to_string().repeat(count),
                (0..count as u16).map(glyph).collect(),
            );
            let items = vec![(
                Point::ZERO,
                Item::Text(self.glyph_run(run, set.drawn, text, glyphs)),
            )];
            self.frame.push_group(at, Frame { items }, Tag::Artifact);
        }
    }

    /// The characters of a leader stand at multiples of their advance, so that rows line up.
    fn leader(&mut self, run: &Run, atom: usize, at: Point, width: Points) {
        let index = self.line.tabs.partition_point(|tab| tab.atom < atom);
        let Some(character) = self.line.tabs[index].leader else {
            return;
        };
        let step = (self.engine.fonts.set(run.font, character).advance * run.size).max(0.5);
        let (first, last) = ((at.x / step).ceil(), ((at.x + width) / step).floor());
        self.repeat(
            run,
            character,
            (last - first).clamp(0.0, 4000.0) as usize,
            Point::new(first * step, at.y),
        );
    }
}

/// Marks the bookmarks and notes that begin in `line`, whose top left is `at`.
pub fn mark_anchors(
    paragraph: &Paragraph,
    shaped: &Shaped,
    line: &Line,
    at: Point,
    frame: &mut Frame,
) {
    for span in &paragraph.spans[shaped.span_range(line.atoms.clone())] {
        if let Content::Anchor(name) = &span.content {
            frame.push(at, Item::Mark(Mark::Anchor(name.clone())));
        }
    }
}
