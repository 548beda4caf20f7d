//! A shape as either drawing language describes it: its place, its outline and its paint.

use kurbo::{Affine, BezPath, Point, Rect, Shape as _, Size, Vec2};

use super::color::Color;
use super::gradient::Gradient;
use super::line::Line;
use super::picture::Image;
use crate::page::Target;

/// No coordinate of a drawing is further from its origin than this many points.
pub const REACH: f64 = 100_000.0;

#[derive(Clone)]
pub struct Shape {
    pub place: Place,
    pub geometry: Geometry,
    pub fill: Option<Fill>,
    /// A picture that is painted over the fill.
    pub image: Option<Image>,
    pub line: Option<Line>,
    /// How far outside the outline the middle of the line runs.
    pub line_outset: f64,
    pub shadow: Option<Shadow>,
    pub link: Option<Target>,
}

#[derive(Clone)]
pub enum Fill {
    Solid(Color),
    Gradient(Gradient),
    /// A tile, and the colour that it has from afar.
    Pattern(Image, Color),
    Image(Image),
}

#[derive(Clone)]
pub struct Shadow {
    pub color: Color,
    pub offset: Vec2,
    pub blur: f64,
}

/// The outline of a shape, in points from its top left.
#[derive(Clone)]
pub struct Geometry {
    pub paths: Vec<Path>,
    pub text_area: Rect,
}

#[derive(Clone)]
pub struct Path {
    pub curve: BezPath,
    /// How much lighter or darker than the fill the path is, from -1 to 1. A path without this is
    /// not filled.
    pub lighting: Option<f32>,
    pub is_stroked: bool,
}

/// A shape's box. The transform turns, mirrors and moves it but never scales it, because a group
/// stretches neither the lines nor the text of its members.
#[derive(Clone, Copy)]
pub struct Place {
    pub size: Size,
    pub transform: Affine,
}

/// How a shape is mirrored and then turned, about its centre.
#[derive(Clone, Copy, Default)]
pub struct Turn {
    /// The clockwise angle.
    pub degrees: f64,
    pub flips_across: bool,
    pub flips_down: bool,
}

/// The coordinates in which the members of a group are placed.
#[derive(Clone, Copy)]
pub struct Space {
    origin: Point,
    /// The number of points in one unit.
    scale: Vec2,
    transform: Affine,
}

impl Shape {
    /// A rectangle that shows nothing.
    pub fn plain(place: Place) -> Self {
        Self {
            place,
            geometry: Geometry::rectangle(place.size),
            fill: None,
            image: None,
            line: None,
            line_outset: 0.0,
            shadow: None,
            link: None,
        }
    }
}

impl Turn {
    /// Whether it is nearer to lying on its side than to standing.
    pub fn is_sideways(self) -> bool {
        (45.0..135.0).contains(&self.degrees.rem_euclid(180.0))
    }
}

impl Place {
    pub fn new(center: Point, size: Size, turn: Turn) -> Self {
        let limit = Size::new(REACH, REACH);
        let size = size.clamp(Size::ZERO, limit);
        let center = Vec2::new(center.x.clamp(-REACH, REACH), center.y.clamp(-REACH, REACH));
        let sign = |flips| if flips { -1.0 } else { 1.0 };
        let transform = Affine::translate(size.to_vec2() / -2.0)
            .then_scale_non_uniform(sign(turn.flips_across), sign(turn.flips_down))
            .then_rotate(turn.degrees.to_radians())
            .then_translate(center);
        let transform = Some(transform)
            .filter(Affine::is_finite)
            .unwrap_or_default();
        Self { size, transform }
    }

    /// The space in which `extent` covers this box.
    pub fn space(self, extent: Rect) -> Space {
        let ratio = |points: f64, units: f64| Some(points / units).filter(|it| it.is_finite());
        Space {
            origin: extent.origin(),
            scale: Vec2::new(
                ratio(self.size.width, extent.width()).unwrap_or(1.0),
                ratio(self.size.height, extent.height()).unwrap_or(1.0),
            ),
            transform: self.transform,
        }
    }
}

impl Space {
    pub fn place(self, area: Rect, turn: Turn) -> Place {
        let Vec2 { x, y } = self.scale;
        let offset = area.center() - self.origin;
        let (across, down) = if turn.is_sideways() { (y, x) } else { (x, y) };
        let size = Size::new(area.width() * across, area.height() * down);
        let mut place = Place::new(Point::new(offset.x * x, offset.y * y), size, turn);
        place.transform = self.transform * place.transform;
        place
    }
}

impl Geometry {
    pub fn of(curve: BezPath, text_area: Rect) -> Self {
        let path = Path {
            curve,
            lighting: Some(0.0),
            is_stroked: true,
        };
        Self {
            paths: vec![path],
            text_area,
        }
    }

    pub fn rectangle(size: Size) -> Self {
        Self::of(size.to_rect().to_path(0.1), size.to_rect())
    }
}

impl Fill {
    /// The one colour that stands for the fill, behind text or along a line.
    pub fn color(&self) -> Option<Color> {
        match self {
            Self::Solid(color) | Self::Pattern(_, color) => Some(*color),
            Self::Gradient(gradient) => Some(gradient.at(0.5)),
            Self::Image(_) => None,
        }
    }
}

/// Whether a path can be painted in bounded time, and written in a PDF.
pub fn is_within_reach(curve: &BezPath) -> bool {
    let reach = Rect::new(-REACH, -REACH, REACH, REACH);
    curve.is_finite() && reach.contains_rect(curve.control_box())
}

/// The transform that maps one rectangle onto another. A side of no length is not scaled.
pub fn fitting(from: Rect, to: Rect) -> Affine {
    let ratio = |to: f64, from: f64| if from == 0.0 { 1.0 } else { to / from };
    let across = ratio(to.width(), from.width());
    Affine::translate((-from.x0, -from.y0))
        .then_scale_non_uniform(across, ratio(to.height(), from.height()))
        .then_translate((to.x0, to.y0).into())
}
