//! Paints the borders of runs, paragraphs, cells and pages.

use docx::wml::properties::{Border, BorderStyle};
use docx::wml::units::Points;
use kurbo::BezPath;
use rustc_hash::FxHashMap;

use crate::page::{Frame, Item, Paint, Point, Shape, Size, Stroke};

/// A rectangle, by its edges.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Edges {
    pub left: Points,
    pub top: Points,
    pub right: Points,
    pub bottom: Points,
}

impl Edges {
    pub fn new(at: Point, size: Size) -> Self {
        Self {
            left: at.x,
            top: at.y,
            right: at.x + size.width,
            bottom: at.y + size.height,
        }
    }

    pub fn origin(&self) -> Point {
        Point::new(self.left, self.top)
    }

    pub fn width(&self) -> Points {
        self.right - self.left
    }

    pub fn size(&self) -> Size {
        Size::new(self.width(), self.bottom - self.top)
    }

    /// The rectangle with room added at its left, top, right and bottom.
    pub fn grown(&self, [left, top, right, bottom]: [Points; 4]) -> Self {
        Self {
            left: self.left - left,
            top: self.top - top,
            right: self.right + right,
            bottom: self.bottom + bottom,
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }
}

/// Paints the left, top, right and bottom borders just inside a rectangle.
pub fn paint_box(frame: &mut Frame, outer: Edges, [left, top, right, bottom]: [Border; 4]) {
    let size = outer.size();
    paint_down(frame, outer.origin(), size.height, left, false);
    paint_down(
        frame,
        Point::new(outer.right - right.width(), outer.top),
        size.height,
        right,
        true,
    );
    paint_across(frame, outer.origin(), size.width, top, false);
    paint_across(
        frame,
        Point::new(outer.left, outer.bottom - bottom.width()),
        size.width,
        bottom,
        true,
    );
}

/// Paints a horizontal border whose top left is `at`. A mirrored one has its lines in reverse order.
pub fn paint_across(
    frame: &mut Frame,
    at: Point,
    length: Points,
    border: Border,
    is_mirrored: bool,
) {
    paint(frame, at, length, border, is_mirrored, Point::new);
}

pub fn paint_down(frame: &mut Frame, at: Point, length: Points, border: Border, is_mirrored: bool) {
    paint(frame, at, length, border, is_mirrored, |along, across| {
        Point::new(across, along)
    });
}

fn paint(
    frame: &mut Frame,
    at: Point,
    length: Points,
    border: Border,
    is_mirrored: bool,
    orient: fn(Points, Points) -> Point,
) {
    let (size, color) = (border.size, border.color.unwrap_or_default());
    let dash = size.max(0.5);
    let (lines, dashes): (&[(Points, Points)], &[f32]) = match border.style {
        BorderStyle::None => return,
        BorderStyle::Single => (&[(0.0, size)], &[]),
        BorderStyle::Double => (&[(0.0, size), (2.0 * size, size)], &[]),
        BorderStyle::Triple => (&[(0.0, size), (2.0 * size, size), (4.0 * size, size)], &[]),
        BorderStyle::ThinThick => (&[(0.0, size), (size + 0.75, 0.75)], &[]),
        BorderStyle::ThickThin => (&[(0.0, 0.75), (1.5, size)], &[]),
        BorderStyle::Dotted => (&[(0.0, size)], &[1.0, 1.0]),
        BorderStyle::Dashed => (&[(0.0, size)], &[4.0, 3.0]),
        BorderStyle::DotDash => (&[(0.0, size)], &[7.0, 3.0, 2.0, 3.0]),
    };
    for &(offset, thickness) in lines {
        let offset = if is_mirrored {
            border.width() - offset - thickness
        } else {
            offset
        };
        let (at, far) = (at + orient(0.0, offset), orient(length, thickness));
        if dashes.is_empty() {
            frame.push(at, Item::Rectangle(Size::new(far.x, far.y), color));
            continue;
        }
        let mut path = BezPath::new();
        let ends = [0.0, length].map(|along| orient(along, thickness / 2.0));
        path.move_to((ends[0].x, ends[0].y));
        path.line_to((ends[1].x, ends[1].y));
        let dashes = dashes.iter().map(|share| share * dash).collect();
        let stroke = Stroke {
            paint: Paint::Solid(color, 1.0),
            width: thickness,
            dashes,
            round: false,
        };
        frame.push(
            at,
            Item::Shape(Box::new(Shape {
                path,
                fill: None,
                by_winding: false,
                stroke: Some(stroke),
            })),
        );
    }
}

/// Joins the rules that continue each other, which spares a large table most of them. Where colours
/// differ, the order of painting matters, so such borders stay as they are.
pub fn joined(borders: Frame) -> Frame {
    let color_of = |(_, item): &(Point, Item)| match item {
        Item::Rectangle(_, color) => Some(*color),
        _ => None,
    };
    let first = borders.items.first().and_then(color_of);
    let Some(color) = first.filter(|_| borders.items.iter().all(|it| color_of(it) == first)) else {
        return borders;
    };
    let mut rules: Vec<Edges> = Vec::new();
    // The latest rule on each line, by its direction and by the bits of its two sides.
    let mut latest = FxHashMap::default();
    for (at, item) in borders.items {
        let Item::Rectangle(size, _) = item else {
            continue;
        };
        let (new, is_across) = (Edges::new(at, size), size.width > size.height);
        let sides = if is_across {
            [new.top, new.bottom]
        } else {
            [new.left, new.right]
        };
        let index = latest
            .entry((is_across, sides.map(f32::to_bits)))
            .or_insert(usize::MAX);
        let meets = |start: Points, end: Points, next| (start..=end + 0.001).contains(&next);
        match rules.get_mut(*index) {
            Some(old) if is_across && meets(old.left, old.right, new.left) => {
                old.right = old.right.max(new.right)
            }
            Some(old) if !is_across && meets(old.top, old.bottom, new.top) => {
                old.bottom = old.bottom.max(new.bottom)
            }
            _ => {
                *index = rules.len();
                rules.push(new);
            }
        }
    }
    let item = |rule: Edges| (rule.origin(), Item::Rectangle(rule.size(), color));
    Frame {
        items: rules.into_iter().map(item).collect(),
    }
}
