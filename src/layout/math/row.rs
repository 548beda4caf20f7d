//! Sets symbols, and spaces the terms of a row.

use docx::wml::color::Rgb;
use docx::wml::sections::Grid;
use docx::wml::units::Points;

use super::symbols::{self, Alphabet, Class};
use super::{Argument, MathBox, Object, Term};
use crate::Error;
use crate::engine::Engine;
use crate::fonts::{Heights, Region, Set, Style};
use crate::inline::decorate;
use crate::model::{Backdrop, Format, Paragraph};
use crate::page::{self, Glyph, GlyphRun, Item, Point};

pub const FAMILY: &str = "Cambria Math";
/// The sizes of text, of scripts and of their scripts.
const SCALES: [f32; 3] = [1.0, 0.73, 0.6];
/// Cambria Math has wider letters and digits for scripts.
const SCRIPT_LETTERS: f32 = 1.11;
const SCRIPT_DIGITS: f32 = 1.045;

#[derive(Clone, Copy)]
pub struct Size {
    /// An index into [`SCALES`].
    level: usize,
    pub is_large: bool,
    /// Whether something lies over it, so that superscripts are lower.
    pub is_cramped: bool,
}

impl Size {
    pub fn outermost(is_large: bool) -> Self {
        Self {
            level: 0,
            is_large,
            is_cramped: false,
        }
    }

    /// Word rounds scripts down to half-points.
    pub fn em(self, format: &Format) -> Points {
        ((format.properties.size * SCALES[self.level] * 2.0).floor() / 2.0).max(0.5)
    }

    pub fn smaller(self, steps: i8) -> Self {
        Self {
            level: self.level.saturating_add_signed(steps.into()).min(2),
            is_large: self.is_large && steps <= 0,
            ..self
        }
    }

    /// The size of a numerator, or of a row in a pile.
    pub fn compact(self) -> Self {
        let is_large = false;
        Self { is_large, ..self }
    }

    pub fn cramped(self) -> Self {
        let is_cramped = true;
        Self { is_cramped, ..self }
    }
}

/// A term that has been set, with the space before it.
pub struct Part {
    set: MathBox,
    gap: Points,
    /// An alignment point has no class.
    class: Option<Class>,
}

impl Part {
    pub fn is_alignment_point(&self) -> bool {
        self.class.is_none()
    }
}

pub fn width(parts: &[Part]) -> Points {
    parts.iter().map(|part| part.gap + part.set.width).sum()
}

pub fn joined(mut parts: Vec<Part>) -> MathBox {
    if parts.len() == 1 && parts[0].gap == 0.0 {
        return parts.remove(0).set;
    }
    let mut row = MathBox::default();
    for part in parts {
        let (overhang, is_character) = (part.set.overhang, part.set.is_character);
        row.append(part.set, part.gap);
        (row.overhang, row.is_character) = (overhang, is_character);
    }
    row
}

/// A row in pieces, each of which begins with an operator.
pub fn wrappable(parts: Vec<Part>) -> Vec<MathBox> {
    let (mut pieces, mut piece) = (Vec::new(), MathBox::default());
    for part in parts {
        piece.width += part.gap;
        if matches!(part.class, Some(Class::Binary | Class::Relation)) && part.gap > 0.0 {
            pieces.push(std::mem::take(&mut piece));
        }
        piece.append(part.set, 0.0);
    }
    pieces.push(piece);
    pieces
}

/// The classes that a term shows to its left and to its right.
fn classes(term: &Term) -> Option<[Class; 2]> {
    let of_base = |base: &Argument| match &base.terms[..] {
        [only] => classes(only),
        _ => None,
    };
    let classes = match term {
        Term::Symbol(character, ..) => Some([Class::of(*character); 2]),
        Term::Text(_) => None,
        Term::AlignmentPoint | Term::Break => return None,
        Term::Object(object, _) => match &**object {
            Object::Nary { .. } | Object::Function(..) => Some([Class::Operator, Class::Ordinary]),
            Object::Fraction(..) => Some([Class::Operator; 2]),
            Object::Delimited { .. } => Some([Class::Opening, Class::Closing]),
            Object::Scripts(base, _) | Object::Limits(base, _) | Object::Box(base) => of_base(base),
            Object::Spanned {
                is_operator: true, ..
            } => Some([Class::Relation; 2]),
            _ => None,
        },
    };
    Some(classes.unwrap_or([Class::Ordinary; 2]))
}

/// The classes of a row's terms. A sign that has nothing to join is not a binary operator, and a
/// comma within a number is not punctuation.
fn classes_in_context(terms: &[Term]) -> Vec<Option<[Class; 2]>> {
    use Class::*;
    let is_digit = |index: usize| matches!(terms.get(index), Some(Term::Symbol('0'..='9', ..)));
    let (mut all, mut before) = (Vec::with_capacity(terms.len()), Opening);
    for (index, term) in terms.iter().enumerate() {
        let mut own = classes(term);
        let is_plain = match own {
            Some([Binary, _]) => {
                !matches!(before, Ordinary | Closing | Operator) || index + 1 == terms.len()
            }
            Some([Punctuation, _]) => is_digit(index.wrapping_sub(1)) && is_digit(index + 1),
            _ => false,
        };
        if is_plain {
            own = Some([Ordinary; 2]);
        }
        if let Some([_, right]) = own.filter(|[left, _]| *left != Space) {
            before = right;
        }
        all.push(own);
    }
    all
}

pub struct Setter<'e, 'a> {
    engine: &'e mut Engine<'a>,
    backdrop: Backdrop,
}

impl<'e, 'a> Setter<'e, 'a> {
    pub fn new(engine: &'e mut Engine<'a>, backdrop: Backdrop) -> Self {
        Self { engine, backdrop }
    }

    pub fn heights(&mut self) -> Heights {
        let fonts = &mut self.engine.fonts;
        let font = fonts.select(FAMILY, Style::default(), Region::default());
        fonts.heights(font)
    }

    pub fn color(&self, format: &Format) -> Rgb {
        self.backdrop.color_of(&format.properties)
    }

    pub fn argument(&mut self, argument: &Argument, size: Size) -> Result<MathBox, Error> {
        let size = size.smaller(argument.smaller);
        Ok(joined(self.parts(&argument.terms, size)?))
    }

    pub fn parts(&mut self, terms: &[Term], size: Size) -> Result<Vec<Part>, Error> {
        let (mut parts, mut before) = (Vec::<Part>::with_capacity(terms.len()), None);
        for (term, classes) in terms.iter().zip(classes_in_context(terms)) {
            let (set, format) = match term {
                Term::Symbol(character, alphabet, format) => {
                    (self.symbol(*character, *alphabet, format, size), format)
                }
                Term::Text(words) => (self.words(words, size)?, &words.mark),
                Term::Object(object, format) => (self.object(object, format, size)?, format),
                Term::AlignmentPoint => {
                    let (set, gap, class) = Default::default();
                    parts.push(Part { set, gap, class });
                    continue;
                }
                Term::Break => continue,
            };
            let [left, right] = classes.unwrap_or([Class::Ordinary; 2]);
            let gap = before.map_or(0.0, |before: Class| before.gap(left, size.level > 0));
            let mut gap = gap * size.em(format);
            // The letters of a word stand as close as they would in text.
            if let Some(last) = parts.last().filter(|last| last.set.is_character)
                && set.is_character
                && set.overhang > 0.0
            {
                gap -= last.set.overhang;
            }
            before = Some(right);
            let class = Some(left);
            parts.push(Part { set, gap, class });
        }
        Ok(parts)
    }

    fn words(&mut self, words: &Paragraph, size: Size) -> Result<MathBox, Error> {
        let shaped = self.engine.shaped(words, Grid::default())?;
        let em = words.mark.properties.size;
        let set = MathBox {
            frame: self.engine.single_line(words)?.0,
            ascent: 0.7 * em,
            descent: 0.2 * em,
            ..MathBox::blank(shaped.atoms.iter().map(|atom| atom.advance).sum())
        };
        let scale = size.em(&words.mark) / em.max(0.5);
        let mut set = if size.level > 0 {
            set.scaled(scale, scale)
        } else {
            set
        };
        set.is_character = true;
        Ok(set)
    }

    pub fn symbol(
        &mut self,
        character: char,
        alphabet: Alphabet,
        format: &Format,
        size: Size,
    ) -> MathBox {
        let (family, style, drawn) = alphabet.drawn(character);
        let fonts = &mut self.engine.fonts;
        let font = fonts.select(family, style, Region::default());
        let mut set = fonts.set(font, drawn);
        let measured = alphabet.measured(character);
        let advance = measured.and_then(|letter| fonts.measured_advance(font, letter));
        let widening = match character {
            _ if size.level == 0 => 1.0,
            '0'..='9' => SCRIPT_DIGITS,
            _ if character.is_alphabetic() => SCRIPT_LETTERS,
            _ => 1.0,
        };
        set.fit_to(advance.unwrap_or(set.advance) * widening);

        let em = size.em(format);
        let (ascent, descent) = symbols::reach(character);
        let overhang = if style.italic {
            symbols::italic_correction(character) * em
        } else {
            0.0
        };
        let mut symbol = MathBox {
            ascent: ascent * em,
            descent: descent * em,
            overhang,
            is_character: true,
            ..MathBox::blank(set.advance * em + overhang)
        };
        let (properties, heights) = (&format.properties, fonts.heights(font));
        let top = Point::new(0.0, -heights.ascent * em);
        let area = page::Size::new(symbol.width, (heights.ascent + heights.descent) * em);
        decorate::background(properties, (top, area), &mut symbol.frame);
        (symbol.frame).push(Point::ZERO, self.glyph(&set, drawn, format, em));
        decorate::rules(
            properties,
            (heights, em),
            Point::ZERO,
            std::iter::once((true, symbol.width)),
            self.color(format),
            &mut symbol.frame,
        );
        symbol
    }

    /// Adds a blank glyph to a sign that a path draws, so that the sign can be copied as text.
    pub fn stand_for(&mut self, sign: char, drawn: &mut MathBox, format: &Format, em: Points) {
        let fonts = &mut self.engine.fonts;
        let font = fonts.select(FAMILY, Style::default(), Region::default());
        let mut set = fonts.set(font, ' ');
        (set.advance, set.shift) = (drawn.width / em, 0.0);
        (drawn.frame).push(Point::ZERO, self.glyph(&set, sign, format, em));
    }

    fn glyph(&self, set: &Set, character: char, format: &Format, em: Points) -> Item {
        let (face, style) = self.engine.fonts.drawn(set.drawn).clone();
        Item::Text(GlyphRun {
            face,
            size: em,
            color: self.color(format),
            style,
            text: character.into(),
            glyphs: vec![Glyph {
                look: set.look(1.0),
                advance: set.advance * em,
                text: 0..character.len_utf8() as u16,
            }],
        })
    }
}

/// The parts between alignment points.
pub fn cells(parts: Vec<Part>) -> Vec<MathBox> {
    let (mut cells, mut cell) = (Vec::new(), MathBox::default());
    for part in parts {
        if part.is_alignment_point() {
            cells.push(std::mem::take(&mut cell));
        } else {
            cell.append(part.set, part.gap);
        }
    }
    cells.push(cell);
    cells
}
