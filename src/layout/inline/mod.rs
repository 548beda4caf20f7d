//! The second stage: a paragraph's spans become glyphs, and the glyphs become lines.

mod align;
mod bidi;
mod break_opportunities;
mod cache;
mod complex;
pub mod decorate;
mod height;
mod line_breaking;
mod markup;
mod paint;
mod shape;
mod signs;
mod tabs;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use docx::wml::properties::{Indent, Leader};
use docx::wml::sections::Grid;
use docx::wml::units::Points;

pub use cache::ShapedCache;
pub use height::Height;
pub use line_breaking::{Measure, fit_line};
pub use paint::{mark_anchors, paint_line};

use crate::Error;
use crate::engine::Engine;
use crate::fonts::{DrawnId, FontId};
use crate::model::{Break, Content, Paragraph};
use crate::page::{Frame, Look, Point};
use crate::table::Extent;

/// A paragraph as one long line, in logical order.
#[derive(Default)]
pub struct Shaped {
    pub text: String,
    pub atoms: Vec<Atom>,
    pub runs: Vec<Run>,
    /// Whether any of it runs from right to left.
    is_bidirectional: bool,
}

/// A glyph, or whatever else cannot be divided.
#[derive(Clone, Copy)]
pub struct Atom {
    pub advance: Points,
    look: Look,
    /// The byte of the text at which its cluster begins.
    text: u32,
    pub run: u32,
    pub class: Class,
    /// Whether a line may begin with it.
    opens_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Letter,
    /// An East Asian character, after which a justified line may be widened.
    Wide,
    /// East Asian punctuation, half of which is blank.
    WidePunctuation,
    Space,
    Tab,
    SoftHyphen,
    /// An atom that takes no room and paints no glyph, such as a bookmark or a floating object's
    /// anchor.
    Invisible,
    /// What a run's [`Object`] shows.
    Object,
    Break(Break),
}

/// Neighbouring atoms of one span that share a face, a size and a direction.
pub struct Run {
    pub span: usize,
    font: FontId,
    drawn: DrawnId,
    /// The size of its glyphs, which is smaller for scripts and small capitals.
    size: Points,
    /// How far its baseline is above the line's.
    raise: Points,
    /// The ascent and the descent that the run's font asks of the line.
    ascent: Points,
    descent: Points,
    /// The run's bidirectional embedding level. An odd one runs from right to left.
    level: u8,
    object: Option<Object>,
}

/// Something ready to paint that stands in a line. Its origin is on the baseline.
struct Object {
    frame: Arc<Frame>,
    ascent: Points,
    descent: Points,
}

/// Some atoms, fitted between two places. Lengths count from the edge at which lines begin.
pub struct Line {
    pub atoms: Range<usize>,
    pub ending: Ending,
    /// Where its first atom begins, and where the last visible one ends, before alignment.
    start: Points,
    end: Points,
    /// How far the line may reach.
    limit: Points,
    tabs: Vec<TabWidth>,
}

#[derive(Clone, Copy)]
struct TabWidth {
    atom: usize,
    width: Points,
    leader: Leader,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Wrapped,
    Hyphenated,
    Break(Break),
    Paragraph,
}

impl Class {
    fn is_visible(self) -> bool {
        matches!(
            self,
            Self::Letter | Self::Wide | Self::WidePunctuation | Self::Object
        )
    }
}

impl Shaped {
    /// The character at which an atom's cluster begins.
    fn character(&self, atom: &Atom) -> char {
        self.text[atom.text as usize..]
            .chars()
            .next()
            .unwrap_or('\0')
    }

    fn content<'p>(&self, paragraph: &'p Paragraph, atom: &Atom) -> &'p Content {
        &paragraph.spans[self.runs[atom.run as usize].span].content
    }

    fn text_offset(&self, atom: usize) -> u32 {
        self.atoms
            .get(atom)
            .map_or(self.text.len() as u32, |atom| atom.text)
    }

    /// The indices of the spans from the first of these atoms to the last.
    pub fn span_range(&self, atoms: Range<usize>) -> Range<usize> {
        let span = |atom: &Atom| self.runs[atom.run as usize].span;
        match &self.atoms[atoms] {
            [] => 0..0,
            [first, .., last] | [first @ last] => span(first)..span(last) + 1,
        }
    }

    /// The index of each span that has one of these atoms, with the first such atom.
    pub fn spans(&self, atoms: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let mut last = usize::MAX;
        atoms.filter_map(move |index| {
            let span = self.runs[self.atoms[index].run as usize].span;
            (std::mem::replace(&mut last, span) != span).then_some((span, index))
        })
    }
}

impl Line {
    pub fn width(&self) -> Points {
        self.end - self.start
    }
}

/// A paragraph's indents, from the edges of its column.
#[derive(Clone, Copy)]
pub struct Indents {
    pub start: Points,
    pub end: Points,
    pub first_line: Points,
}

impl Engine<'_> {
    /// A paragraph's glyphs, with its page fields as they are on the current page.
    pub fn shaped(&mut self, paragraph: &Paragraph, grid: Grid) -> Result<Rc<Shaped>, Error> {
        if let Some(known) = paragraph.shaped.borrow().upgrade() {
            return Ok(known);
        }
        let shaped = Rc::new(shape::shape(self, paragraph, grid)?);
        if !paragraph.has_page_fields {
            paragraph.shaped.replace(self.shaped_cache.keep(&shaped));
        }
        Ok(shaped)
    }

    pub fn indents(&self, paragraph: &Paragraph, grid: Grid) -> Indents {
        let format = &paragraph.format;
        let pitch = |size| size + grid.character_space.unwrap_or(0.0);
        let length = |indent: Indent, size| match indent.characters {
            0.0 => indent.length,
            characters => characters * pitch(size),
        };
        let usual = self.model.default_format.properties.size;
        let first = paragraph
            .spans
            .first()
            .map_or(&paragraph.mark, |span| &span.format);
        let first_line = length(format.first_line, first.properties.size);
        // In characters, the start is that of the first line, and the others hang from it.
        let hangs = format.first_line.characters < 0.0;
        let indents = Indents {
            start: match format.start.characters {
                characters if hangs => characters * pitch(usual) - first_line,
                _ => length(format.start, usual),
            },
            end: length(format.end, usual),
            first_line,
        };
        if format.mirrors_indents && self.sheet.number % 2 == 0 {
            return Indents {
                start: indents.end,
                end: indents.start,
                first_line,
            };
        }
        indents
    }

    /// The width of a paragraph's widest word, and the width that it takes when it is not wrapped.
    pub fn paragraph_extent(&mut self, paragraph: &Paragraph) -> Result<Extent, Error> {
        let grid = self.sheet.grid;
        let (shaped, indents) = (self.shaped(paragraph, grid)?, self.indents(paragraph, grid));
        let mut extent = Extent::default();
        let mut word = indents.first_line;
        for atom in &shaped.atoms {
            word = if atom.opens_line {
                atom.advance
            } else {
                word + atom.advance
            };
            if atom.class.is_visible() {
                extent.least = extent.least.max(word + indents.start + indents.end);
            }
        }
        let mut from = 0;
        while from < shaped.atoms.len() {
            let line = fit_line(
                self,
                paragraph,
                &shaped,
                from,
                &Measure::endless(indents, from == 0),
            );
            extent.most = extent.most.max(line.end + indents.end);
            from = line.atoms.end;
        }
        Ok(extent)
    }

    /// Paints a paragraph on one line, with its origin at the start of its baseline. Also returns
    /// its width and height.
    pub fn single_line(&mut self, paragraph: &Paragraph) -> Result<(Frame, Points, Height), Error> {
        let shaped = self.shaped(paragraph, Grid::default())?;
        let measure = Measure::endless(self.indents(paragraph, Grid::default()), true);
        let mut line = fit_line(self, paragraph, &shaped, 0, &measure);
        line.limit = line.end;
        let height = self.line_height(paragraph, &shaped, std::slice::from_ref(&line), None);
        let mut frame = Frame::default();
        let origin = Point::new(-line.start, 0.0);
        paint_line(
            self,
            paragraph,
            &shaped,
            &line,
            (origin, line.end + line.start),
            &height,
            &mut frame,
        );
        Ok((frame, line.width(), height))
    }
}
