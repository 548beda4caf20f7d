//! The boxes from which an equation is put together.

use docx::wml::color::Rgb;
use docx::wml::units::Points;
use kurbo::Affine;

use crate::page::{Effect, Frame, Item, Point, Size, Tag};

/// A piece of an equation, with its origin at the left end of its baseline.
#[derive(Default)]
pub struct MathBox {
    pub frame: Frame,
    pub width: Points,
    /// How far the ink reaches above the baseline, and then below it.
    pub ascent: Points,
    pub descent: Points,
    /// How much of its width a subscript may be tucked under.
    pub(super) overhang: Points,
    /// Whether it is a single character, whose scripts stand at the usual heights.
    pub(super) is_character: bool,
}

impl MathBox {
    pub(super) fn blank(width: Points) -> Self {
        Self {
            width,
            ..Self::default()
        }
    }

    pub(super) fn height(&self) -> Points {
        self.ascent + self.descent
    }

    /// Takes in another box, whose baseline is `raise` above this one's.
    pub(super) fn place(&mut self, other: Self, x: Points, raise: Points) {
        self.width = self.width.max(x + other.width);
        self.ascent = self.ascent.max(other.ascent + raise);
        self.descent = self.descent.max(other.descent - raise);
        (self.overhang, self.is_character) = (0.0, false);
        let at = Point::new(x, -raise);
        if other.frame.items.len() > 1 {
            self.frame.push_group(at, other.frame, Tag::Inherited);
        } else {
            let items = other.frame.items.into_iter();
            (self.frame.items).extend(items.map(|(own, item)| (own + at, item)));
        }
    }

    pub(super) fn append(&mut self, other: Self, gap: Points) {
        self.place(other, self.width + gap, 0.0);
    }

    /// Takes in another box in the middle of its width.
    pub(super) fn center(&mut self, other: Self, raise: Points) {
        let x = (self.width - other.width) / 2.0;
        self.place(other, x, raise);
    }

    /// Adds a rule whose lower edge is `raise` above the baseline.
    pub(super) fn rule(&mut self, x: Points, raise: Points, size: Size, color: Rgb) {
        let top = raise + size.height;
        (self.frame).push(Point::new(x, -top), Item::Rectangle(size, color));
        (self.ascent, self.descent) = (self.ascent.max(top), self.descent.max(-raise));
    }

    pub(super) fn raised(self, raise: Points) -> Self {
        let (overhang, mut moved) = (self.overhang, Self::default());
        moved.place(self, 0.0, raise);
        Self { overhang, ..moved }
    }

    pub(super) fn scaled(self, across: f32, up: f32) -> Self {
        let transform = Affine::scale_non_uniform(across.into(), up.into());
        let (mut frame, clip) = (Frame::default(), None);
        frame.push_with(Point::ZERO, self.frame, Effect { transform, clip });
        Self {
            frame,
            ascent: self.ascent * up,
            descent: self.descent * up,
            ..Self::blank(self.width * across)
        }
    }
}
