//! The pens, brushes and fonts that a metafile creates and selects.

use std::rc::Rc;

use docx::wml::color::Rgb;

use super::text::Font;
use crate::drawing::color::Color;
use crate::drawing::line::dashes;

#[derive(Clone)]
pub enum Object {
    Pen(Option<Pen>),
    Brush(Option<Brush>),
    Font(Rc<Font>),
    /// A palette or a region, which takes a place in the table but has no effect here.
    Other,
}

#[derive(Clone)]
pub struct Pen {
    pub color: Rgb,
    /// The width in logical units. A pen of no width draws a hairline.
    pub width: f64,
    /// The lengths of dashes and gaps, as multiples of the width.
    pub dashes: Vec<f64>,
    pub is_round: bool,
}

#[derive(Clone, Copy)]
pub enum Brush {
    Solid(Rgb),
    /// A hatching, with the number of its style.
    Hatched(Rgb, u32),
    /// A small bitmap, which is painted in its mean colour.
    Pattern(Color),
}

impl Object {
    /// Makes a pen of one of the styles in [MS-WMF] 2.1.1.23.
    pub fn pen(style: u32, width: f64, color: Rgb) -> Self {
        let name = match style & 0xf {
            1 => "sysDash",
            2 | 8 => "sysDot",
            3 => "sysDashDot",
            4 => "sysDashDotDot",
            5 => return Self::Pen(None),
            _ => "",
        };
        Self::Pen(Some(Pen {
            color,
            width: width.abs(),
            dashes: dashes(name),
            is_round: style & 0xf00 == 0 && style & 0xf000 == 0,
        }))
    }

    /// Makes a brush of one of the styles in [MS-WMF] 2.1.1.4.
    pub fn brush(style: u32, color: Rgb, hatch: u32) -> Self {
        Self::Brush(match style {
            1 => None,
            2 if hatch < 6 => Some(Brush::Hatched(color, hatch)),
            _ => Some(Brush::Solid(color)),
        })
    }

    /// One of the predefined objects in [MS-EMF] 2.1.31.
    pub fn stock(number: u32) -> Self {
        let gray = |level| Self::brush(0, Rgb([level; 3]), 0);
        match number {
            0 | 18 => gray(255),
            1 => gray(192),
            2 => gray(128),
            3 => gray(64),
            4 => gray(0),
            5 => Self::Brush(None),
            6 => Self::pen(0, 0.0, Rgb::WHITE),
            7 | 19 => Self::pen(0, 0.0, Rgb::BLACK),
            8 => Self::Pen(None),
            15 => Self::Other,
            _ => Self::Font(Rc::default()),
        }
    }
}
