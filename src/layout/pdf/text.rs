//! A run of glyphs as a string of character codes, one for each character.

use std::collections::BTreeSet;

use pdf_writer::Ref;
use unicode_bidi::{BidiClass, bidi_class};

use super::file::File;
use super::fonts::{Fonts, MAX_PARTS};
use super::syntax::{Escaped, Syntax, nearest};
use super::truetype::{Outline, Part, coordinate};
use crate::page::{Fixed, Glyph, GlyphRun, Look};

/// How far the pen may be from its true place before it is corrected, in points.
const TOLERANCE: f64 = 0.03;
/// The widest drawing and the widest code, in ems.
const MAX_WIDTH: f64 = 7.0;
/// The width of a lone combining mark, in ems. Poppler may split a word at a narrower character.
/// MuPDF ignores the width of a combining mark, and sees a space in a gap of 0.15, so a cluster's
/// marks get no width if there are several.
const MARK_WIDTH: f64 = 0.105;

/// Writes one run, from the start of a line in a text object.
pub struct Typesetter<'a, 'b> {
    pub out: &'b mut Syntax,
    pub file: &'b mut File,
    pub fonts: &'b mut Fonts<'a>,
    /// The index and size of the selected font.
    pub selected: &'b mut Option<(usize, i32)>,
    /// The fonts that the page has selected.
    pub used: &'b mut BTreeSet<Ref>,
    pub run: &'a GlyphRun,
    /// The size in hundredths of the current unit.
    pub size: i32,
    /// The number of ems in one of the run's points.
    pub ems: f64,
}

/// What changes from one code to the next.
#[derive(Clone, Copy)]
struct Pen {
    font: usize,
    /// How far the reader's pen is past its true place, in thousandths of an em.
    lead: f64,
    tolerance: f64,
}

impl Pen {
    #[inline(always)]
    fn write(&mut self, shown: Shown, out: &mut Syntax) {
        if self.lead.abs() > self.tolerance {
            let correction = nearest(self.lead);
            out.word(")").integer(correction).word("(");
            self.lead -= f64::from(correction);
        }
        out.code(shown.code);
        self.lead += f64::from(shown.excess);
    }
}

#[derive(Clone, Copy, Default)]
struct Shown {
    code: Escaped,
    /// By how much the code is wider than it should be, in thousandths of an em.
    excess: f32,
}

/// The code that each glyph had when it last stood alone for a character. Nearly all text is found here.
pub struct Recent(Box<[(Usage, Shown); Self::SLOTS]>);

impl Recent {
    const SLOTS: usize = 512;
}

impl Default for Recent {
    fn default() -> Self {
        Self(Box::new(
            [(Usage([u64::MAX; 2]), Shown::default()); Self::SLOTS],
        ))
    }
}

/// The bits of everything that decides a glyph's code.
#[derive(Clone, Copy, PartialEq)]
struct Usage([u64; 2]);

impl Typesetter<'_, '_> {
    pub fn write(mut self) {
        let mut pen = Pen {
            font: self.open(),
            lead: 0.0,
            tolerance: (TOLERANCE * 1e5 / f64::from(self.size)).max(0.6),
        };
        let mut rest = &self.run.glyphs[..];
        loop {
            rest = self.write_recent(&mut pen, rest);
            let Some(cluster) = rest.chunk_by(|left, right| left.text == right.text).next() else {
                break;
            };
            if let Some(character) = lone_character(self.run, rest) {
                let glyph = &cluster[0];
                let part = self.part(&pen, glyph, 0.0);
                let shown = self.show(
                    &mut pen,
                    &[part],
                    character,
                    f64::from(glyph.advance) * self.ems,
                );
                let entry = (self.usage(glyph, character), shown);
                self.fonts.fonts[pen.font].recent.0[usize::from(glyph.look.id) % Recent::SLOTS] =
                    entry;
            } else {
                self.write_cluster(&mut pen, cluster);
            }
            rest = &rest[cluster.len()..];
        }
        self.out.word(")]TJ\n");
    }

    /// Writes glyphs for as long as their codes are recent. Returns the others.
    fn write_recent<'g>(&mut self, pen: &mut Pen, mut glyphs: &'g [Glyph]) -> &'g [Glyph] {
        let recent = &*self.fonts.fonts[pen.font].recent.0;
        // As locals, these can stay in registers.
        let (mut out, mut moved) = (std::mem::take(self.out), *pen);
        while let [glyph, rest @ ..] = glyphs
            && let Some(character) = lone_character(self.run, glyphs)
            && let (usage, shown) = &recent[usize::from(glyph.look.id) % Recent::SLOTS]
            && *usage == self.usage(glyph, character)
        {
            moved.write(*shown, &mut out);
            glyphs = rest;
        }
        (*self.out, *pen) = (out, moved);
        glyphs
    }

    #[inline(always)]
    fn usage(&self, glyph: &Glyph, character: char) -> Usage {
        let Look {
            id,
            stretch,
            offset: [x, y],
        } = glyph.look;
        let bits = |value: Fixed| u64::from(value.0.cast_unsigned());
        let advance = (glyph.advance * self.ems as f32).to_bits();
        let slant = u64::from(self.run.style.slant);
        Usage([
            u64::from(id) | bits(stretch) << 16 | bits(x) << 32 | bits(y) << 48,
            u64::from(advance) | u64::from(character) << 32 | slant << 63,
        ])
    }

    /// Makes a glyph into a part of a drawing, with its pen `x` points into that drawing.
    fn part(&self, pen: &Pen, glyph: &Glyph, x: f64) -> Part {
        let units = f64::from(self.fonts.fonts[pen.font].em);
        let [right, down] = glyph.look.offset.map(|ems| f64::from(ems.get()));
        Part {
            outline: Outline {
                glyph: glyph.look.id,
                slant: self.run.style.slant,
                stretch: glyph.look.stretch,
            },
            x: coordinate((x * self.ems + right) * units),
            y: coordinate(-down * units),
        }
    }

    /// A long cluster, such as a tab's leader, is drawn in several pieces.
    fn write_cluster(&mut self, pen: &mut Pen, mut cluster: &[Glyph]) {
        let mut text = text_of(self.run, &cluster[0]);
        while !cluster.is_empty() {
            let (mut parts, mut advance) = (Vec::new(), 0.0);
            while let [glyph, rest @ ..] = cluster
                && parts.len() < MAX_PARTS
                && (parts.is_empty() || f64::abs(advance * self.ems) < MAX_WIDTH)
            {
                parts.push(self.part(pen, glyph, advance));
                advance += f64::from(glyph.advance);
                cluster = rest;
            }
            self.show_cluster(pen, &parts, std::mem::take(&mut text), advance * self.ems);
        }
    }

    /// The first code draws the whole cluster, and the others are blank. They share its width.
    fn show_cluster(&mut self, pen: &mut Pen, mut parts: &[Part], text: &str, advance: f64) {
        let text = if text.is_empty() { " " } else { text };
        let is_right_to_left =
            |character| matches!(bidi_class(character), BidiClass::R | BidiClass::AL);
        let count = text.chars().count();
        let marks = text.chars().filter(|&character| is_mark(character)).count();
        let mark_width = match marks {
            _ if marks == count => advance / count as f64,
            1 => MARK_WIDTH.min(advance / count as f64),
            _ => 0.0,
        };
        let share = (advance - mark_width * marks as f64) / (count - marks).max(1) as f64;
        let show = |character| {
            let width = if is_mark(character) {
                mark_width
            } else {
                share
            };
            self.show(pen, std::mem::take(&mut parts), character, width);
        };
        // Readers take characters to be in visual order, and turn right-to-left text back.
        if text.chars().any(is_right_to_left) {
            text.chars().rev().for_each(show);
        } else {
            text.chars().for_each(show);
        }
    }

    /// Writes the code of one character. `advance` is in ems.
    fn show(&mut self, pen: &mut Pen, parts: &[Part], character: char, advance: f64) -> Shown {
        if self.fonts.fonts[pen.font].is_full() {
            self.out.word(")]TJ\n");
            pen.font = self.open();
        }
        let advance = advance * 1000.0;
        let mut width = (advance + 0.5).min(MAX_WIDTH * 1000.0) as u16;
        // pdf.js puts a space after a letter that has no width at all.
        if width == 0 && !is_mark(character) {
            width = 1;
        }
        let code = self.fonts.fonts[pen.font].code(parts, character, width);
        let shown = Shown {
            code: Escaped::new(code.number),
            excess: (f64::from(code.width) - advance) as f32,
        };
        pen.write(shown, self.out);
        shown
    }

    /// Selects a font of the run's face and opens a string. Returns the font's index.
    fn open(&mut self) -> usize {
        let font = self.fonts.of(&self.run.face, self.file);
        if self.selected.replace((font, self.size)) != Some((font, self.size)) {
            let id = self.fonts.fonts[font].id;
            self.out.word("/F").integer(id.get()).word(" ");
            self.out.fixed::<2>(self.size).word("Tf");
            self.used.insert(id);
        }
        self.out.word("[(");
        font
    }
}

/// The character that the first of `glyphs` stands for, if its cluster has just that glyph and one
/// character.
#[inline(always)]
fn lone_character(run: &GlyphRun, glyphs: &[Glyph]) -> Option<char> {
    let (glyph, rest) = glyphs.split_first()?;
    if rest.first().is_some_and(|next| next.text == glyph.text) {
        return None;
    }
    match run
        .text
        .as_bytes()
        .get(usize::from(glyph.text.start)..usize::from(glyph.text.end))?
    {
        &[byte] if byte.is_ascii() => Some(byte.into()),
        _ => text_of(run, glyph).parse().ok(),
    }
}

fn text_of<'a>(run: &'a GlyphRun, glyph: &Glyph) -> &'a str {
    let range = usize::from(glyph.text.start)..usize::from(glyph.text.end);
    run.text.get(range).unwrap_or_default()
}

fn is_mark(character: char) -> bool {
    bidi_class(character) == BidiClass::NSM
}
