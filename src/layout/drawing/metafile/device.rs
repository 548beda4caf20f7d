//! A device context of Windows' GDI: its coordinates, its state, and the figures that it draws.

use std::f64::consts::TAU;
use std::rc::Rc;

use docx::wml::color::Rgb;
use kurbo::{Affine, Arc, BezPath, Ellipse, PathEl, Point, Rect, Shape as _, Vec2};

use super::bitmap::Inversion;
use super::objects::{Brush, Object, Pen};
use super::output::{Clip, Output};
use super::paint::COPY_PEN;
use super::text::Font;
use super::{DAMAGED, ONLY_PLUS, Unknown, View};
use crate::drawing::canvas::MOST_WORK;
use crate::drawing::line::polyline;
use crate::drawing::shape::{REACH, is_within_reach};

const MOST_SAVED: usize = 4096;

pub struct Device<'a> {
    pub output: Output<'a>,
    pub state: State,
    /// The transform from the device's pixels to points.
    pub to_points: Affine,
    pub pixels_per_mm: Vec2,
    /// The path that has been begun, in points, and whether figures still go into it.
    pub path: BezPath,
    pub is_in_path: bool,
    pub inversion: Option<Inversion>,
    /// Where the last bitmap went, if it was a mask.
    pub last_mask: Option<Rect>,
    saved: Vec<State>,
    skipped: Option<Unknown>,
}

#[derive(Clone)]
pub struct State {
    pub world: Affine,
    pub map_mode: u32,
    pub window_origin: Point,
    pub window_extent: Point,
    pub viewport_origin: Point,
    pub viewport_extent: Point,
    pub position: Point,
    pub pen: Option<Pen>,
    pub brush: Option<Brush>,
    pub font: Rc<Font>,
    pub text_color: Rgb,
    pub text_alignment: u32,
    pub background: Rgb,
    pub is_opaque: bool,
    pub fills_by_winding: bool,
    pub is_clockwise: bool,
    pub mix: u32,
    pub clip: Rc<Clip>,
    /// The clip to which `clip` returns when it is reset.
    pub outer_clip: Rc<Clip>,
}

/// What becomes of the ends of an arc.
#[derive(Clone, Copy, PartialEq)]
pub enum Ends {
    Open,
    FromPosition,
    Chord,
    Pie,
}

impl<'a> Device<'a> {
    pub fn new(view: View<'a>) -> Self {
        let clip = Rc::new(Clip::new(view.window));
        let state = State {
            world: Affine::IDENTITY,
            map_mode: 1,
            window_origin: Point::ZERO,
            window_extent: Point::new(1.0, 1.0),
            viewport_origin: Point::ZERO,
            viewport_extent: Point::new(1.0, 1.0),
            position: Point::ZERO,
            pen: None,
            brush: Some(Brush::Solid(Rgb::WHITE)),
            font: Rc::default(),
            text_color: Rgb::BLACK,
            text_alignment: 0,
            background: Rgb::WHITE,
            is_opaque: true,
            fills_by_winding: false,
            is_clockwise: false,
            mix: COPY_PEN,
            outer_clip: clip.clone(),
            clip,
        };
        let mut device = Self {
            output: Output::new(view),
            state,
            to_points: Affine::IDENTITY,
            pixels_per_mm: Vec2::new(96.0, 96.0) / 25.4,
            path: BezPath::new(),
            is_in_path: false,
            inversion: None,
            last_mask: None,
            saved: Vec::new(),
            skipped: None,
        };
        device.select(Object::pen(0, 0.0, Rgb::BLACK));
        device
    }

    /// Plays each record of a file. `size_of` reads the size of the record with which some bytes
    /// begin, and gives `None` for the record that ends the file. Each has a header of `least` bytes.
    pub fn play_records(
        &mut self,
        mut rest: &[u8],
        least: usize,
        size_of: fn(&[u8]) -> Option<usize>,
        mut play: impl FnMut(&mut Self, &[u8]) -> Result<(), Unknown>,
    ) -> Result<(), Unknown> {
        while !rest.is_empty()
            && let Some(size) = size_of(rest)
        {
            let record;
            (record, rest) =
                (rest.split_at_checked(size).filter(|_| size >= least)).ok_or(DAMAGED)?;
            self.check_work()?;
            match play(self, record) {
                // After these, nothing of the picture would be right. Other records are left out.
                Err(why @ (DAMAGED | ONLY_PLUS)) => return Err(why),
                Err(why) => self.skipped = self.skipped.or(Some(why)),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    pub fn skipped(&self) -> Option<Unknown> {
        let inversion = self.inversion.as_ref();
        (self.skipped).or(inversion.map(|_| "a metafile that inverts colours"))
    }

    /// Refuses a metafile that has taken too much work. It is called before each record.
    pub fn check_work(&self) -> Result<(), Unknown> {
        if self.output.work > MOST_WORK || self.saved.len() > MOST_SAVED {
            return Err("a metafile that is too intricate");
        }
        Ok(())
    }

    /// The transform from logical units to points ([MS-EMF] 2.1.21).
    pub fn transform(&self) -> Affine {
        let state = &self.state;
        let metric = |mm: f64| Vec2::new(self.pixels_per_mm.x, -self.pixels_per_mm.y) * mm;
        let (window, viewport) = (state.window_extent, state.viewport_extent);
        let free = Vec2::new(viewport.x / window.x, viewport.y / window.y);
        let scale = match state.map_mode {
            2 => metric(0.1),
            3 => metric(0.01),
            4 => metric(0.254),
            5 => metric(0.0254),
            6 => metric(25.4 / 1440.0),
            7 => Vec2::new(free.x.signum(), free.y.signum()) * free.x.abs().min(free.y.abs()),
            8 => free,
            _ => Vec2::new(1.0, 1.0),
        };
        let to_pixels = (state.world.then_translate(-state.window_origin.to_vec2()))
            .then_scale_non_uniform(scale.x, scale.y)
            .then_translate(state.viewport_origin.to_vec2());
        self.to_points * to_pixels
    }

    pub fn save(&mut self) {
        self.saved.push(self.state.clone());
    }

    /// A negative level counts back from the last state that was saved.
    pub fn restore(&mut self, level: f64) {
        let count = if level < 0.0 {
            self.saved.len() as f64 + level + 1.0
        } else {
            level
        };
        if (1.0..=self.saved.len() as f64).contains(&count) {
            self.saved.truncate(count as usize);
            self.state = self.saved.pop().expect("it has `count` states");
        }
    }

    pub fn select(&mut self, object: Object) {
        match object {
            Object::Pen(pen) => self.state.pen = pen,
            Object::Brush(brush) => self.state.brush = brush,
            Object::Font(font) => self.state.font = font,
            Object::Other => {}
        }
    }

    /// Combines a path in points with the clip ([MS-EMF] 2.1.29).
    pub fn clip(&mut self, path: BezPath, mode: u32) -> Result<(), Unknown> {
        if mode == 5 {
            self.state.clip = self.state.outer_clip.clone();
        }
        // Rectangles that stand for "everything" are far larger than any page.
        let bounds = path
            .control_box()
            .intersect(Rect::new(-REACH, -REACH, REACH, REACH));
        let path = if is_within_reach(&path) {
            path
        } else {
            bounds.to_path(0.1)
        };
        let clip = Rc::make_mut(&mut self.state.clip);
        match mode {
            1 | 5 => clip.intersect(path),
            4 => clip.exclude(path),
            _ => Err("a metafile with an intricate clip"),
        }
    }

    pub fn clip_rect(&mut self, area: Rect, mode: u32) -> Result<(), Unknown> {
        self.clip(self.transform() * area.abs().to_path(0.1), mode)
    }

    pub fn move_to(&mut self, to: Point) {
        self.state.position = to;
        if self.is_in_path {
            self.path.move_to(self.transform() * to);
        }
    }

    /// Continues from the current position.
    pub fn continue_with(
        &mut self,
        steps: impl IntoIterator<Item = PathEl>,
    ) -> Result<(), Unknown> {
        let mut curve = polyline([self.state.position], false);
        curve.extend(steps);
        let end = curve.elements().last().and_then(PathEl::end_point);
        self.state.position = end.unwrap_or(self.state.position);
        let is_joined = self
            .path
            .elements()
            .last()
            .is_some_and(|last| *last != PathEl::ClosePath);
        if self.is_in_path && is_joined {
            self.path
                .extend((self.transform() * curve).into_iter().skip(1));
            return Ok(());
        }
        self.figure(curve, false)
    }

    /// Outlines a figure in logical units and may fill it, or adds it to the path that has been begun.
    pub fn figure(&mut self, curve: BezPath, is_filled: bool) -> Result<(), Unknown> {
        let curve = self.transform() * curve;
        if self.is_in_path {
            self.path.extend(curve);
            return Ok(());
        }
        self.paint(curve, is_filled, true)
    }

    pub fn set_pixel(&mut self, at: Point, color: Rgb) -> Result<(), Unknown> {
        let pixel = Rect::from_origin_size(at, (1.0, 1.0)).to_path(0.1);
        self.fill(&(self.transform() * pixel), Brush::Solid(color))
    }

    pub fn rounded(&mut self, area: Rect, corner: Point) -> Result<(), Unknown> {
        let area = area.abs();
        let radius = (corner.x.abs().min(corner.y.abs()) / 2.0).min(area.size().min_side() / 2.0);
        self.figure(
            area.to_rounded_rect(radius).to_path(radius / 1000.0 + 1e-3),
            true,
        )
    }

    pub fn ellipse(&mut self, area: Rect) -> Result<(), Unknown> {
        let tolerance = area.abs().size().max_side() / 4000.0 + 1e-3;
        let mut curve = Ellipse::from_rect(area.abs()).to_path(tolerance);
        curve.close_path();
        self.figure(curve, true)
    }

    /// Draws the arc of the ellipse in `area` between the rays through two points.
    pub fn arc(&mut self, area: Rect, from: Point, to: Point, ends: Ends) -> Result<(), Unknown> {
        let (center, radii) = (area.center(), area.abs().size().to_vec2() / 2.0);
        let angle = |ray: Vec2| (ray.y * radii.x).atan2(ray.x * radii.y);
        let (from, to) = (angle(from - center), angle(to - center));
        let sweep = if self.state.is_clockwise == (self.transform().determinant() > 0.0) {
            TAU - (from - to).rem_euclid(TAU)
        } else {
            (to - from).rem_euclid(TAU) - TAU
        };
        let arc = Arc::new(center, radii, from, sweep, 0.0);
        let mut curve = arc.to_path(radii.hypot() / 2000.0 + 1e-3);
        match ends {
            Ends::Open => return self.figure(curve, false),
            Ends::FromPosition => {
                return self.continue_with(curve.into_iter().map(|step| match step {
                    PathEl::MoveTo(start) => PathEl::LineTo(start),
                    step => step,
                }));
            }
            Ends::Pie => curve.line_to(center),
            Ends::Chord => {}
        }
        curve.close_path();
        self.figure(curve, true)
    }

    /// Draws polygons or polylines, which take their corners from `points` in turn.
    pub fn polygons(
        &mut self,
        counts: Vec<usize>,
        points: Vec<Point>,
        is_closed: bool,
    ) -> Result<(), Unknown> {
        let mut points = points.into_iter();
        let mut curve = BezPath::new();
        for count in counts {
            curve.extend(polyline(points.by_ref().take(count), is_closed));
        }
        self.figure(curve, is_closed)
    }
}
