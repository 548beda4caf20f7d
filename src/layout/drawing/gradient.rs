//! Gradients and patterns. Each becomes a small picture, which every output can draw alike.

use std::sync::Arc;

use docx::wml::color::Rgb;
use image::RgbaImage;
use kurbo::{Affine, Point, Rect, Vec2};

use super::canvas::Canvas;
use super::color::Color;
use super::layers::Layers;
use super::picture::Image;
use super::pixels::encode;
use super::shape::fitting;
use crate::Error;

/// The pixels along a gradient, which are as many as a channel has values.
const STEPS: u32 = 256;
/// The pixels across a tile of a pattern, which repeats after eight.
const TILE: u32 = 64;
const GAMMA: f32 = 2.2;
pub const MOST_STOPS: usize = 64;

#[derive(Clone)]
pub struct Gradient {
    /// Each colour with its position, from 0 to 1, in order. There is at least one.
    stops: Vec<(f64, Color)>,
    form: Form,
    /// Whether its colours change at an even rate, even between just two.
    is_even: bool,
}

#[derive(Clone, Copy)]
pub enum Form {
    /// The angle is clockwise from the right. A scaled angle is the one that the gradient would
    /// have in a square.
    Linear {
        degrees: f64,
        is_scaled: bool,
    },
    /// The colours run outward from a focus, which is given in shares of the box.
    Circular(Point),
    Rectangular(Rect),
}

impl Gradient {
    pub fn new(mut stops: Vec<(f64, Color)>, form: Form) -> Option<Self> {
        stops.sort_by(|one, other| one.0.total_cmp(&other.0));
        stops.dedup();
        (!stops.is_empty()).then_some(Self {
            stops,
            form,
            is_even: false,
        })
    }

    pub fn even(self) -> Self {
        Self {
            is_even: true,
            ..self
        }
    }

    pub fn at(&self, position: f64) -> Color {
        let next = self.stops.partition_point(|stop| stop.0 <= position);
        let (from, first) = self.stops[next.saturating_sub(1)];
        let (to, second) = self.stops[next.min(self.stops.len() - 1)];
        if to <= from {
            return first;
        }
        let share = ((position - from) / (to - from)) as f32;
        if self.is_even || !matches!(self.stops[..], [(0.0, _), (1.0, _)]) {
            return first.mixed(second, share);
        }
        // Between just two colours, Word's pages ease in and out, and mix in linear light.
        let share = share * share * (3.0 - 2.0 * share);
        let channel = |index: usize| {
            let [from, to] = [first, second].map(|end| f32::from(end.rgb.0[index]).powf(GAMMA));
            (from + (to - from) * share).powf(GAMMA.recip()).round() as u8
        };
        Color {
            rgb: Rgb(std::array::from_fn(channel)),
            ..first.mixed(second, share)
        }
    }

    /// The position in the gradient of a point of its picture, which is a unit square.
    fn position(&self, point: Point, area: Rect) -> f64 {
        match self.form {
            Form::Linear { .. } => point.x,
            Form::Circular(focus) => {
                let length = |x: f64, y: f64| (x * area.width()).hypot(y * area.height());
                let furthest = length(focus.x.max(1.0 - focus.x), focus.y.max(1.0 - focus.y));
                length(point.x - focus.x, point.y - focus.y) / furthest
            }
            Form::Rectangular(focus) => {
                let outward = |at: f64, near: f64, far: f64| {
                    ((near - at) / near.max(1e-6)).max((at - far) / (1.0 - far).max(1e-6))
                };
                outward(point.x, focus.x0, focus.x1).max(outward(point.y, focus.y0, focus.y1))
            }
        }
    }

    /// Where its picture lies, and the transform under which that covers `area`.
    fn cover(&self, area: Rect) -> (Rect, Affine) {
        let Form::Linear { degrees, is_scaled } = self.form else {
            return (area, Affine::IDENTITY);
        };
        let mut direction = Vec2::from_angle(degrees.to_radians());
        if is_scaled {
            direction = Vec2::new(direction.x * area.height(), direction.y * area.width());
        }
        let turn = Affine::rotate(direction.atan2());
        (turn.inverse().transform_rect_bbox(area), turn)
    }
}

/// Whether a pixel of a pattern has the foreground colour (ECMA-376 20.1.10.51).
fn is_inked(name: &str, x: u32, y: u32) -> bool {
    let (x, y) = (x % 8, y % 8);
    if let Some(Ok(per_cent)) = name.strip_prefix("pct").map(str::parse::<u32>) {
        // Bayer's order of dithering.
        let bit = |place: u32| (((x ^ y) >> place & 1) << 1 | y >> place & 1) << (4 - 2 * place);
        return (0..3).map(bit).sum::<u32>() * 100 < per_cent.min(100) * 64;
    }
    let (down, up) = (x + 8 - y, x + y);
    let (period, width) = match name {
        _ if name.starts_with("lt") || name == "smGrid" => (4, 1),
        _ if name.starts_with("dk") || name == "trellis" => (4, 2),
        _ if name.starts_with("nar") => (2, 1),
        _ if name.starts_with("wd") => (8, 3),
        _ => (8, 1),
    };
    let on = |distance: u32| distance % period < width;
    let is_dashed = name.starts_with("dash");
    let is = |kind: &str| name.to_ascii_lowercase().ends_with(kind);
    match name {
        "smCheck" => (x / 2 + y / 2) % 2 == 0,
        "lgCheck" | "plaid" => (x / 4 + y / 4) % 2 == 0,
        "cross" | "smGrid" | "lgGrid" => on(x) || on(y),
        "dotGrid" => (on(x) || on(y)) && up % 2 == 0,
        "diagCross" | "openDmnd" | "trellis" | "weave" => on(down) || on(up),
        "dotDmnd" => (on(down) || on(up)) && x % 2 == 0,
        "solidDmnd" | "sphere" => x.abs_diff(3) + y.abs_diff(3) <= 3,
        "horzBrick" => y % 4 == 0 || x == y / 4 * 4,
        "diagBrick" | "shingle" => on(up + 1) || (on(down) && x >= 4),
        "zigZag" | "wave" => y % 4 == x.min(7 - x),
        "lgConfetti" => (x / 2 + y / 2 * 3) % 4 == 0,
        _ if is("horz") => {
            if is_dashed {
                y == x / 4 * 4
            } else {
                on(y)
            }
        }
        _ if is("vert") => {
            if is_dashed {
                x == y / 4 * 4
            } else {
                on(x)
            }
        }
        _ if is("dndiag") => on(down) && (!is_dashed || y < 4),
        _ if is("updiag") => on(up) && (!is_dashed || y < 4),
        _ => (x * 3 + y * 5 + y / 2) % 8 == 0,
    }
}

/// Makes a tile of a named pattern.
pub fn pattern(name: &str, ink: Color, ground: Color) -> Result<Image, Error> {
    let pixel = |x, y| if is_inked(name, x, y) { ink } else { ground }.pixel();
    let mut image = Image::new(Arc::new(encode(
        RgbaImage::from_fn(TILE, TILE, pixel),
        false,
    )?));
    image.tiles = Some(Vec2::new(1.0, 1.0));
    Ok(image)
}

impl Canvas<'_, '_> {
    pub fn paint_gradient(
        &mut self,
        gradient: &Gradient,
        area: Rect,
        layers: &mut Layers,
    ) -> Result<(), Error> {
        let height = if matches!(gradient.form, Form::Linear { .. }) {
            1
        } else {
            STEPS
        };
        self.spend((STEPS * height / 64) as usize)?;
        let last = f64::from(STEPS - 1);
        let ramp: Vec<_> = (0..STEPS)
            .map(|step| gradient.at(f64::from(step) / last).pixel())
            .collect();
        let to_unit = fitting(
            Rect::new(0.0, 0.0, last, last),
            Rect::new(0.0, 0.0, 1.0, 1.0),
        );
        let pixels = RgbaImage::from_fn(STEPS, height, |x, y| {
            let position = gradient.position(to_unit * Point::new(x.into(), y.into()), area);
            ramp[(position.clamp(0.0, 1.0) * last).round() as usize]
        });
        let (cover, transform) = gradient.cover(area);
        let mut inner = Layers::default();
        Image::new(Arc::new(encode(pixels, false)?)).paint_bitmap(cover, &mut inner.art);
        layers.push_group(inner.into_group(), transform, None);
        Ok(())
    }
}
