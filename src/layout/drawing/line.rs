//! The line around a shape, with its dashes and arrowheads.

use kurbo::{
    Affine, BezPath, Ellipse, Insets, ParamCurve, PathEl, PathSeg, Point, Rect, Shape as _, Vec2,
};

use super::color::Color;
use super::layers::push_shape;
use super::shape::{fitting, is_within_reach};
use crate::page::{Frame, Stroke};

/// Word sizes the arrowheads of thinner lines as if they had this width.
const LEAST_ARROW_UNIT: f64 = 2.0;

#[derive(Clone)]
pub struct Line {
    pub color: Color,
    pub width: f64,
    /// The lengths of dashes and gaps in turn, as multiples of the width.
    pub dashes: Vec<f64>,
    pub is_round: bool,
    /// The parallel strokes that make up the line. Each has its distance outward and its own width,
    /// as shares of the line's width.
    pub strands: &'static [(f64, f64)],
    /// The arrowheads at the line's start and at its end.
    pub arrows: [Option<Arrow>; 2],
}

#[derive(Clone, Copy)]
pub struct Arrow {
    head: Head,
    /// The width and the length are multiples of the width of the line.
    width: f64,
    length: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Head {
    Triangle,
    Stealth,
    Diamond,
    Oval,
    Open,
}

/// The dashes of a style, by its name in DrawingML or VML (ECMA-376 20.1.10.49).
pub fn dashes(name: &str) -> Vec<f64> {
    let name = name.to_ascii_lowercase();
    let name = name.replace("short", "sys").replace("long", "lg");
    let lengths: &[f64] = match name.as_str() {
        "dot" => &[1., 3.],
        "dash" => &[4., 3.],
        "lgdash" => &[8., 3.],
        "dashdot" => &[4., 3., 1., 3.],
        "lgdashdot" => &[8., 3., 1., 3.],
        "lgdashdotdot" => &[8., 3., 1., 3., 1., 3.],
        "sysdot" => &[1., 1.],
        "sysdash" => &[3., 1.],
        "sysdashdot" => &[3., 1., 1., 1.],
        "sysdashdotdot" => &[3., 1., 1., 1., 1., 1.],
        _ => &[],
    };
    lengths.to_vec()
}

/// The strands of a compound line, by its name in DrawingML or VML (ECMA-376 20.1.10.15).
pub fn strands(name: &str) -> &'static [(f64, f64)] {
    const THIRD: f64 = 1.0 / 3.0;
    match name {
        "dbl" | "thinThin" => &[(THIRD, THIRD), (-THIRD, THIRD)],
        "thickThin" => &[(0.2, 0.6), (-0.4, 0.2)],
        "thinThick" => &[(0.4, 0.2), (-0.2, 0.6)],
        "tri" | "thickBetweenThin" => &[(0.42, 0.16), (0.0, THIRD), (-0.42, 0.16)],
        _ => &[(0.0, 1.0)],
    }
}

impl Arrow {
    /// Makes an arrowhead from the names that DrawingML or VML gives to its kind and its sizes.
    pub fn named(kind: &str, width: &str, length: &str) -> Option<Self> {
        let size = |name| match name {
            "sm" | "narrow" | "short" => 2.0,
            "lg" | "wide" | "long" => 5.0,
            _ => 3.0,
        };
        let head = match kind {
            "triangle" | "block" => Head::Triangle,
            "stealth" | "classic" => Head::Stealth,
            "diamond" => Head::Diamond,
            "oval" => Head::Oval,
            "arrow" | "open" => Head::Open,
            _ => return None,
        };
        let (width, length) = (size(width), size(length));
        Some(Self {
            head,
            width,
            length,
        })
    }

    /// The outline of the head, pointing right with its tip at the origin, and how far before the
    /// tip the line must stop.
    fn outline(self, line_width: f64) -> (BezPath, f64) {
        let unit = line_width.max(LEAST_ARROW_UNIT);
        let (long, half) = (self.length * unit, self.width * unit / 2.0);
        let back = line_width / 2.0;
        let (corners, setback): (&[(f64, f64)], _) = match self.head {
            Head::Oval => {
                let oval = Ellipse::new(Point::ZERO, (long / 2.0, half), 0.0);
                return (oval.to_path(0.05), 0.0);
            }
            Head::Triangle => (&[(-long, -half), (0., 0.), (-long, half)], long * 0.8),
            Head::Stealth => (
                &[(-long, -half), (0., 0.), (-long, half), (-long * 0.6, 0.)],
                long * 0.5,
            ),
            Head::Diamond => (
                &[(0., -half), (long / 2., 0.), (0., half), (-long / 2., 0.)],
                0.0,
            ),
            Head::Open => (
                &[(-long - back, -half), (-back, 0.), (-long - back, half)],
                back,
            ),
        };
        let corners = corners.iter().map(|&corner| corner.into());
        (polyline(corners, self.head != Head::Open), setback)
    }
}

pub fn polyline(corners: impl IntoIterator<Item = Point>, is_closed: bool) -> BezPath {
    let mut path = BezPath::new();
    for corner in corners {
        if path.elements().is_empty() {
            path.move_to(corner);
        } else {
            path.line_to(corner);
        }
    }
    if is_closed && !path.elements().is_empty() {
        path.close_path();
    }
    path
}

/// Cuts a path where it last comes within `distance` of its end, and returns that point.
fn cut_near_end(segments: &mut Vec<PathSeg>, distance: f64) -> Point {
    let tip = segments.last().map_or(Point::ZERO, PathSeg::end);
    let mut cut = tip;
    while let Some(segment) = segments.pop() {
        let mut times = (0..256).rev().map(|step| f64::from(step) / 256.0);
        let is_outside = |time: &f64| segment.eval(*time).distance(tip) >= distance;
        if let Some(time) = times.find(is_outside) {
            segments.push(segment.subsegment(0.0..time));
            return segment.eval(time);
        }
        cut = segment.start();
    }
    cut
}

impl Line {
    /// Makes a solid line with flat ends and no arrowheads.
    pub fn plain(color: Color, width: f64) -> Self {
        Self {
            color,
            width,
            dashes: Vec::new(),
            is_round: false,
            strands: strands(""),
            arrows: [None; 2],
        }
    }

    pub fn stroke(&self) -> Stroke {
        // Round ends lengthen each dash by a width.
        let ends = if self.is_round { 1.0 } else { 0.0 };
        let dashes = (self.dashes.iter().zip([-ends, ends].into_iter().cycle()))
            .map(|(length, change)| ((length + change).max(0.01) * self.width.max(0.5)) as f32);
        Stroke {
            paint: self.color.paint(),
            width: self.width as f32,
            dashes: dashes.collect(),
            round: self.is_round,
        }
    }

    /// Paints the line along a path of the box `area`, moved outward by `outset`.
    pub fn paint(&self, curve: &BezPath, area: Rect, outset: f64, frame: &mut Frame) {
        let has_arrows = self.arrows.iter().any(Option::is_some);
        for &(offset, share) in if has_arrows {
            strands("")
        } else {
            self.strands
        } {
            let outward = fitting(area, area + Insets::uniform(outset + offset * self.width));
            let mut strand = self.clone();
            strand.width *= share;
            strand.paint_strand(&(outward * curve), frame);
        }
    }

    fn paint_strand(&self, curve: &BezPath, frame: &mut Frame) {
        let is_closed = curve.elements().last() == Some(&PathEl::ClosePath);
        if is_closed || self.arrows.iter().all(Option::is_none) {
            return push_shape(frame, curve.clone(), None, Some(self.stroke()));
        }
        if !is_within_reach(curve) {
            return;
        }
        let mut segments: Vec<_> = curve.segments().collect();
        let mut heads = Vec::new();
        // The path is reversed before each of its ends is dealt with.
        for arrow in self.arrows {
            segments.reverse();
            segments.iter_mut().for_each(|it| *it = it.reverse());
            let (Some(arrow), Some(tip)) = (arrow, segments.last().map(PathSeg::end)) else {
                continue;
            };
            // A head points along the chord over its own length, whatever the path does within that.
            let (outline, setback) = arrow.outline(self.width);
            let length = arrow.length * self.width.max(LEAST_ARROW_UNIT);
            let base = cut_near_end(&mut segments, length);
            let angle = (tip - base).atan2();
            let stop = tip - Vec2::from_angle(angle) * setback.min(tip.distance(base));
            segments.push(PathSeg::Line(kurbo::Line::new(base, stop)));
            let aim = Affine::rotate(angle).then_translate(tip.to_vec2());
            heads.push((arrow.head, aim * outline));
        }
        let shaft = BezPath::from_path_segments(segments.into_iter());
        push_shape(frame, shaft, None, Some(self.stroke()));
        for (head, outline) in heads {
            if head == Head::Open {
                let mut stroke = self.stroke();
                (stroke.dashes, stroke.round) = (Vec::new(), true);
                push_shape(frame, outline, None, Some(stroke));
            } else {
                push_shape(frame, outline, Some(self.color), None);
            }
        }
    }
}
