//! Equations (ECMA-376 22.1). They are read with the document, and set once the fonts are at hand.

mod boxes;
mod objects;
mod read;
mod row;
mod signs;
mod symbols;

use std::rc::Rc;

use docx::wml::properties::Alignment;
use docx::wml::units::Points;

pub use boxes::MathBox;
pub use read::Reader;

use crate::Error;
use crate::engine::Engine;
use crate::model::{Backdrop, Format, Paragraph};
use crate::page::NodeId;
use row::{Part, Setter, Size};
use symbols::Alphabet;

/// The least that Word leaves above the ink of an equation, in em.
const LEADING: f32 = 0.11;

pub struct Equation {
    /// Only a display equation has more than one line.
    pub lines: Vec<Vec<Term>>,
    /// Whether its fractions and operators are set large.
    pub is_large: bool,
    pub display: Option<Display>,
    pub backdrop: Backdrop,
    pub node: NodeId,
}

/// How an equation stands on lines of its own.
#[derive(Clone, Copy)]
pub struct Display {
    pub alignment: Alignment,
    /// Whether its lines begin together, and are aligned as a whole.
    pub is_group: bool,
}

pub enum Term {
    Symbol(char, Alphabet, Rc<Format>),
    /// Words, which are set as in any paragraph.
    Text(Box<Paragraph>),
    /// An object, with the formatting of its rules and signs.
    Object(Box<Object>, Rc<Format>),
    /// A place that lines up with those of the other rows.
    AlignmentPoint,
    Break,
}

#[derive(Default)]
pub struct Argument {
    terms: Vec<Term>,
    /// How many steps smaller than usual it is.
    smaller: i8,
}

#[derive(Default)]
pub struct Scripts {
    lower: Option<Argument>,
    upper: Option<Argument>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FractionKind {
    Bar,
    NoBar,
    Skewed,
    Linear,
}

pub enum Object {
    Fraction(FractionKind, Argument, Argument),
    Scripts(Argument, Scripts),
    Prescripts(Argument, Scripts),
    Limits(Argument, Scripts),
    Radical {
        degree: Option<Argument>,
        base: Argument,
    },
    Nary {
        sign: char,
        limits: Scripts,
        /// Whether a display has the limits under and over the sign.
        stacks_limits: bool,
        grows: bool,
        base: Argument,
    },
    Delimited {
        /// The opening sign, the separator and the closing sign.
        signs: [Option<char>; 3],
        grows: bool,
        is_centered: bool,
        parts: Vec<Argument>,
    },
    Function(Argument, Argument),
    Accent(char, Argument),
    /// A bar, a brace or an arrow along its base.
    Spanned {
        sign: char,
        is_above: bool,
        /// Whether the sign stands on the baseline, and not the base.
        is_operator: bool,
        base: Argument,
    },
    Box(Argument),
    Bordered {
        /// Each line runs from one point to another, which are given as shares of the width and the
        /// height.
        lines: Vec<[f64; 4]>,
        base: Argument,
    },
    Matrix {
        rows: Vec<Vec<Argument>>,
        /// For each column, the share of the spare width that goes before an entry.
        shares: Vec<f32>,
        anchor: Anchor,
    },
    Array(Vec<Argument>, Anchor),
    Phantom {
        is_shown: bool,
        /// Whether it keeps its width, its ascent and its descent.
        keeps: [bool; 3],
        base: Argument,
    },
}

/// Which part of a pile of rows is level with the text around it.
#[derive(Clone, Copy)]
pub enum Anchor {
    Top,
    Center,
    Bottom,
}

impl Term {
    fn is_number_sign(&self) -> bool {
        matches!(self, Self::Symbol('#', ..))
    }

    /// Whether it is an array in which `#` sets the rest of a row at the margin, as its number.
    pub fn is_numbered(&self) -> bool {
        let Self::Object(object, _) = self else {
            return false;
        };
        matches!(&**object, Object::Array(rows, _)
            if rows.iter().flat_map(|row| &row.terms).any(Self::is_number_sign))
    }

    /// The rows of a line that has such arrays, each as its equation and its number.
    pub fn numbered_rows(line: Vec<Self>) -> Vec<[Vec<Self>; 2]> {
        let (mut numbered, mut open) = (Vec::new(), Vec::new());
        for mut term in line {
            if term.is_numbered()
                && let Self::Object(object, _) = &mut term
                && let Object::Array(rows, _) = &mut **object
            {
                for row in rows {
                    let mut terms = row.terms.drain(..);
                    open.extend(terms.by_ref().take_while(|it| !it.is_number_sign()));
                    numbered.push([std::mem::take(&mut open), terms.collect()]);
                }
            } else {
                open.push(term);
            }
        }
        if !open.is_empty() {
            numbered.push([open, Vec::new()]);
        }
        numbered
    }
}

impl Engine<'_> {
    /// The lines of an equation, each as the pieces between which it may wrap.
    pub fn set_equation(
        &mut self,
        equation: &Equation,
        format: &Format,
    ) -> Result<Vec<Vec<MathBox>>, Error> {
        let column = self.sheet.column_width;
        let mut setter = Setter::new(self, equation.backdrop);
        let size = Size::outermost(equation.is_large);
        let mut lines = Vec::new();
        for terms in &equation.lines {
            lines.push(setter.parts(terms, size)?);
        }
        let has_points = lines.iter().flatten().any(Part::is_alignment_point);
        let is_group = equation.display.is_some_and(|it| it.is_group) || has_points;
        let indents = Some(&lines).filter(|lines| is_group && lines.len() > 1);
        let indents = indents.map(|lines| group_indents(lines));
        let mut lines: Vec<Vec<MathBox>> = match indents.filter(|(_, width)| *width <= column) {
            Some((indents, width)) => {
                let padded = |(parts, indent)| {
                    let mut line = MathBox::blank(width);
                    line.place(row::joined(parts), indent, 0.0);
                    vec![line]
                };
                lines.into_iter().zip(indents).map(padded).collect()
            }
            None => lines.into_iter().map(row::wrappable).collect(),
        };
        let (em, heights) = (format.properties.size, setter.heights());
        for piece in lines.iter_mut().flatten() {
            piece.ascent = (piece.ascent + LEADING * em).max(heights.ascent * em);
            piece.descent = piece.descent.max(heights.descent * em);
        }
        Ok(lines)
    }
}

/// Where each line begins so that the alignment points meet, and the width of them all.
fn group_indents(lines: &[Vec<Part>]) -> (Vec<Points>, Points) {
    let lead = |parts: &Vec<Part>| {
        let point = parts.iter().position(Part::is_alignment_point)?;
        Some(row::width(&parts[..point]))
    };
    let point = lines.iter().filter_map(lead).fold(0.0, f32::max);
    let indent = |parts| lead(parts).map_or(0.0, |lead| point - lead);
    let ends = lines.iter().map(|parts| indent(parts) + row::width(parts));
    (lines.iter().map(indent).collect(), ends.fold(0.0, f32::max))
}
