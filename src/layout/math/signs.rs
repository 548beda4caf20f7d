//! The signs that stretch, as paths, so that no mathematical font is needed.

use docx::wml::color::Rgb;
use docx::wml::units::Points;
use kurbo::{Affine, BezPath, Circle, Shape as _};

use super::MathBox;
use crate::page::{Item, Paint, Point, Shape, Stroke};

/// The width of a sign's lines, in em.
pub const STROKE: f32 = 0.06;

/// An outline in SVG's notation, within a square of 100.
#[derive(Clone, Copy)]
enum Outline {
    Filled(&'static str),
    Stroked(&'static str),
}
use Outline::{Filled, Stroked};

const PARENTHESIS: Outline = Filled("M88 0C-4 20-4 80 88 100L92 98.5C24 78 24 22 92 1.5Z");
const BRACE: Outline = Filled(
    "M92 0C50 0 40 5 40 15V36C40 45 30 49 10 49V51C30 51 40 55 40 64V85C40 95 50 100 92 100V98.5\
     C65 98 58 94 58 85V63C58 55 48 51 30 50C48 49 58 45 58 37V15C58 6 65 2 92 1.5Z",
);
const BRACKET: Outline = Stroked("M88 0H36V100H88");
const INTEGRAL: Outline = Filled(
    "M100 2L94 9C84 2 70 2 66 20L54 76C48 100 22 103 0 98L6 91C16 98 30 98 34 80L46 24C52 0 78-3 100 2Z",
);
const ARROW: Outline = Stroked("M0 50H100");

const ACROSS: Affine = Affine::new([-1.0, 0.0, 0.0, 1.0, 100.0, 0.0]);
const DOWN: Affine = Affine::new([1.0, 0.0, 0.0, -1.0, 0.0, 100.0]);
const TRANSPOSED: Affine = Affine::new([0.0, 1.0, 1.0, 0.0, 0.0, 0.0]);

/// A box that stands on the baseline, and is drawn into.
pub struct Pen {
    pub drawn: MathBox,
    em: Points,
    color: Rgb,
}

impl Pen {
    pub fn new(em: Points, color: Rgb) -> Self {
        let drawn = MathBox::default();
        Self { drawn, em, color }
    }

    fn sized(mut self, width: Points, height: Points) -> Self {
        (self.drawn.width, self.drawn.ascent) = (width, height);
        self
    }

    fn push(&mut self, path: BezPath, stroke: Option<f32>) {
        let paint = Paint::Solid(self.color, 1.0);
        let shape = Shape {
            path,
            fill: stroke.is_none().then(|| paint.clone()),
            by_winding: false,
            stroke: stroke.map(|width| Stroke {
                paint,
                width: width * self.em,
                dashes: Vec::new(),
                round: true,
            }),
        };
        (self.drawn.frame).push(Point::ZERO, Item::Shape(Box::new(shape)));
    }

    /// Draws a line through some points, whose second coordinate grows upward.
    pub fn line(&mut self, points: &[(Points, Points)], width: f32) {
        let mut path = BezPath::new();
        path.move_to((points[0].0, -points[0].1));
        points[1..].iter().for_each(|&(x, y)| path.line_to((x, -y)));
        self.push(path, Some(width));
    }

    /// Stretches an outline over the box.
    fn outline(&mut self, outline: Outline, turn: Affine) {
        let (source, stroke) = match outline {
            Filled(source) => (source, None),
            Stroked(source) => (source, Some(STROKE)),
        };
        let [width, height] = [self.drawn.width, self.drawn.ascent].map(f64::from);
        let fit = Affine::new([width / 100.0, 0.0, 0.0, height / 100.0, 0.0, -height]);
        let path = BezPath::from_svg(source).expect("a test draws every sign");
        self.push(fit * turn * path, stroke);
    }

    pub fn delimiter(self, sign: char, height: Points) -> Option<MathBox> {
        let (outline, width) = match sign {
            '(' | ')' => (PARENTHESIS, 0.42),
            '{' | '}' => (BRACE, 0.42),
            '[' | ']' => (BRACKET, 0.35),
            '⌈' | '⌉' => (Stroked("M88 0H36V100"), 0.35),
            '⌊' | '⌋' => (Stroked("M36 0V100H88"), 0.35),
            '⟨' | '⟩' => (Stroked("M85 0L20 50L85 100"), 0.38),
            '⟦' | '⟧' => (Stroked("M90 0H25V100H90M55 0V100"), 0.46),
            '|' | '∣' | '│' => (Stroked("M50 0V100"), 0.32),
            '‖' | '∥' => (Stroked("M30 0V100M70 0V100"), 0.48),
            '/' | '\\' => (Stroked("M90 0L10 100"), 0.5),
            _ => return None,
        };
        let width = width * self.em + 0.05 * (height - self.em).clamp(0.0, 3.0 * self.em);
        let is_mirrored = ")}]⌉⌋⟩⟧\\".contains(sign);
        let mut pen = self.sized(width, height);
        pen.outline(
            outline,
            if is_mirrored {
                ACROSS
            } else {
                Affine::IDENTITY
            },
        );
        Some(pen.drawn)
    }

    pub fn nary(self, sign: char, height: Points) -> Option<MathBox> {
        let (outline, proportion) = match sign {
            '∫'..='∳' => return Some(self.integral(sign, height)),
            '∑' => (
                Filled("M6 0H92V20H88L82 6H28L62 47L22 90H84L91 76H95L93 100H5V96L47 52L6 4Z"),
                0.74,
            ),
            '∏' | '∐' => (
                Filled(
                    "M4 0H96V4L84 7V93L96 96V100H60V96L71 93V6H29V93L40 96V100H4V96L16 93V7L4 4Z",
                ),
                0.8,
            ),
            '⋃' | '⋂' => (Stroked("M12 0V60C12 112 88 112 88 60V0"), 0.72),
            '⋁' | '⋀' => (Stroked("M8 0L50 100L92 0"), 0.72),
            _ => return None,
        };
        let width = proportion * height.min(2.0 * self.em);
        let is_inverted = "∐⋂⋀".contains(sign);
        let mut pen = self.sized(width, height);
        pen.outline(outline, if is_inverted { DOWN } else { Affine::IDENTITY });
        Some(pen.drawn)
    }

    fn integral(mut self, sign: char, height: Points) -> MathBox {
        let count = match sign {
            '∬' | '∯' => 2,
            '∭' | '∰' => 3,
            _ => 1,
        };
        let (em, width) = (self.em, 0.4 * self.em + 0.13 * height.min(3.0 * self.em));
        for index in 0..count {
            let mut one = Self::new(em, self.color).sized(width, height);
            one.outline(INTEGRAL, Affine::IDENTITY);
            (self.drawn).place(one.drawn, 0.6 * width * index as f32, 0.0);
        }
        let (middle, level) = (self.drawn.width / 2.0, height / 2.0);
        let radii = (middle - 0.05 * width, 0.45 * width);
        if sign >= '∮' {
            let ring = kurbo::Ellipse::new((middle, -level), (radii.0.into(), radii.1.into()), 0.0);
            self.push(ring.to_path(0.05), Some(0.7 * STROKE));
        }
        if sign >= '∱' {
            let (x, wing) = (middle + radii.0, 0.1 * em);
            let back = level + if sign == '∳' { -wing } else { wing };
            self.line(
                &[(x - wing, back), (x, level), (x + wing, back)],
                0.7 * STROKE,
            );
        }
        self.drawn.overhang = 0.35 * width;
        self.drawn
    }

    /// Draws the sign of a root, whose bar goes on over a base of some width. Also returns the
    /// sign's own width.
    pub fn radical(mut self, base: Points, height: Points) -> (MathBox, Points) {
        let em = self.em;
        let width = 0.66 * em + 0.09 * (height - em).clamp(0.0, em);
        let (hook, top) = ((0.5 * height).min(0.8 * em), height - STROKE * em / 2.0);
        let (start, foot) = ((0.19 * em, hook), (0.4 * em, 0.03 * em));
        let points = [
            (0.05 * em, hook - 0.08 * em),
            start,
            foot,
            (width, top),
            (width + base, top),
        ];
        self.line(&points, 0.9 * STROKE);
        self.line(&[start, (foot.0 - 0.02 * em, 0.09 * em)], 1.5 * STROKE);
        (self.sized(width + base, height).drawn, width)
    }

    /// An accent, a bar, a brace or an arrow along a base of some width.
    pub fn along(self, sign: char, width: Points) -> Option<MathBox> {
        let (em, level) = (self.em, Affine::IDENTITY);
        let (short, hat) = (0.16 * em, width.min(3.0 * em));
        let (outline, turn, width, height) = match sign {
            '\u{302}' | '^' | 'ˆ' => (Stroked("M10 100L50 0L90 100"), level, hat, 0.14),
            '\u{30C}' | 'ˇ' => (Stroked("M10 100L50 0L90 100"), DOWN, hat, 0.14),
            '\u{303}' | '~' | '˜' => (Stroked("M5 90C35-130 65 230 95 10"), level, hat, 0.12),
            '\u{306}' | '˘' => (Stroked("M10 0C25 130 75 130 90 0"), level, hat, 0.12),
            '\u{311}' => (Stroked("M10 0C25 130 75 130 90 0"), DOWN, hat, 0.12),
            '\u{301}' | '´' => (Stroked("M0 100L100 0"), level, short, 0.15),
            '\u{300}' | '`' => (Stroked("M0 0L100 100"), level, short, 0.15),
            '\u{30A}' => (Stroked("M50 0A50 50 0 1 0 51 0Z"), level, short, 0.16),
            '\u{304}' | '\u{305}' | '\u{332}' | '¯' | '‾' | '_' => (ARROW, level, width, STROKE),
            '\u{33F}' => (Stroked("M0 0H100M0 100H100"), level, width, 0.14),
            '⏞' => (BRACE, TRANSPOSED, width, 0.35),
            '⏟' => (BRACE, DOWN * TRANSPOSED, width, 0.35),
            '⏜' => (PARENTHESIS, TRANSPOSED, width, 0.3),
            '⏝' => (PARENTHESIS, DOWN * TRANSPOSED, width, 0.3),
            '⎴' => (BRACKET, TRANSPOSED, width, 0.3),
            '⎵' => (BRACKET, DOWN * TRANSPOSED, width, 0.3),
            '\u{307}' | '˙' => return Some(self.dots(1)),
            '\u{308}' | '¨' => return Some(self.dots(2)),
            '\u{20DB}' => return Some(self.dots(3)),
            _ => return self.arrow(sign, width),
        };
        let mut pen = self.sized(width, height * em);
        pen.outline(outline, turn);
        Some(pen.drawn)
    }

    fn dots(mut self, count: u8) -> MathBox {
        let (pitch, radius) = (0.19 * self.em, 0.055 * self.em);
        for index in 0..count {
            let center = ((f32::from(index) + 0.5) * pitch, -radius);
            self.push(Circle::new(center, radius.into()).to_path(0.02), None);
        }
        self.sized(pitch * f32::from(count), 2.0 * radius).drawn
    }

    fn arrow(self, sign: char, width: Points) -> Option<MathBox> {
        let points_left = "←↔⇐⇔⟵⟷↼\u{20D6}\u{20E1}\u{20D0}".contains(sign);
        let points_right = "→↔⇒⇔⟶⟷⇀\u{20D7}\u{20E1}\u{20D1}".contains(sign);
        if !points_left && !points_right {
            return None;
        }
        let is_double = "⇐⇒⇔".contains(sign);
        let is_harpoon = "↼⇀\u{20D0}\u{20D1}".contains(sign);
        let wing = if is_double { 0.2 } else { 0.11 } * self.em;
        let mut pen = self.sized(width, 2.0 * wing);
        let inset = |has_head| {
            if has_head && is_double {
                0.5 * wing
            } else {
                0.0
            }
        };
        let levels: &[f32] = if is_double { &[0.6, 1.4] } else { &[1.0] };
        for level in levels {
            let ends = [inset(points_left), width - inset(points_right)];
            pen.line(&ends.map(|x| (x, level * wing)), 0.8 * STROKE);
        }
        let heads = [(points_left, 0.0, 1.2), (points_right, width, -1.2)];
        for (_, tip, back) in heads.into_iter().filter(|head| head.0) {
            let back = tip + back * wing;
            let head = [(back, 2.0 * wing), (tip, wing), (back, 0.0)];
            pen.line(&head[..if is_harpoon { 2 } else { 3 }], 0.8 * STROKE);
        }
        Some(pen.drawn)
    }
}

/// Whether [`Pen::along`] draws a sign.
pub fn goes_along(sign: char) -> bool {
    Pen::new(1.0, Rgb::BLACK).along(sign, 1.0).is_some()
}
