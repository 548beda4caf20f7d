//! The parts of a shape that need no files: its shadow, its line, and a plain box of any size.

use kurbo::{Affine, Shape as _};

use super::color::Color;
use super::layers::{Layer, Layers, page_size, push_shape};
use super::shape::{Fill, Geometry, Shape};
use crate::page::{Frame, Item, Point, Size, Stroke};

/// The steps in which a shadow's edge fades.
const BLUR_STEPS: u8 = 4;

impl Shape {
    /// A blurred edge is drawn as rims of rising width, which add up towards the shape.
    pub(super) fn paint_shadow(&self, under: &mut Layers) {
        let Some(shadow) = &self.shadow else { return };
        let mut layers = Layers::default();
        let frame = &mut layers.art;
        let is_solid = self.image.is_some() || self.fill.is_some();
        for path in &self.geometry.paths {
            let rim = |color: Color, width: f64| Stroke {
                paint: color.paint(),
                width: width as f32,
                dashes: Vec::new(),
                round: true,
            };
            if is_solid && path.lighting.is_some() {
                let steps = if shadow.blur > 0.0 { BLUR_STEPS } else { 0 };
                let core = shadow.color.faded(if steps > 0 { 0.6 } else { 1.0 });
                push_shape(frame, path.curve.clone(), Some(core), None);
                for step in 1..=steps {
                    let width = shadow.blur * f64::from(step) / f64::from(steps);
                    let rim = rim(shadow.color.faded(0.4 / f32::from(steps)), width);
                    push_shape(frame, path.curve.clone(), None, Some(rim));
                }
            } else if let Some(line) = self.line.as_ref().filter(|_| path.is_stroked) {
                let width = line.width + shadow.blur / 2.0;
                let color = shadow.color.faded((line.width / width.max(0.01)) as f32);
                push_shape(frame, path.curve.clone(), None, Some(rim(color, width)));
            }
        }
        let transform = self.place.transform.then_translate(shadow.offset);
        under.push_group(layers.into_group(), transform, None);
    }

    /// Paints the shape's line and its link.
    pub(super) fn paint_edge(&self, frame: &mut Frame) {
        let area = self.place.size.to_rect();
        if let Some(line) = &self.line {
            for path in self.geometry.paths.iter().filter(|path| path.is_stroked) {
                line.paint(&path.curve, area, self.line_outset, frame);
            }
        }
        if let Some(target) = &self.link {
            frame.push(
                Point::ZERO,
                Item::Link(page_size(area.size()), target.clone()),
            );
        }
    }

    /// Whether it is an upright rectangle of one colour.
    pub(super) fn is_plain_box(&self) -> bool {
        let outline = self.place.size.to_rect().to_path(0.1);
        matches!(&self.geometry.paths[..], [only] if only.curve == outline)
            && matches!(
                (&self.fill, &self.image),
                (None | Some(Fill::Solid(_)), None)
            )
            && self.place.transform.as_coeffs()[..4] == Affine::IDENTITY.as_coeffs()[..4]
    }

    /// Paints a [plain box](Self::is_plain_box) at another size.
    pub fn resized(&self, size: Size) -> Vec<Layer> {
        let mut shape = self.clone();
        shape.place.size = (size.width.into(), size.height.into()).into();
        shape.geometry = Geometry::rectangle(shape.place.size);
        let mut layers = Layers::default();
        shape.paint_shadow(&mut layers);
        let color = shape.fill.as_ref().and_then(Fill::color);
        push_shape(
            &mut layers.art,
            shape.geometry.paths[0].curve.clone(),
            color,
            None,
        );
        shape.paint_edge(&mut layers.art);
        layers.finish()
    }
}
