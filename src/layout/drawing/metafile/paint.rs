//! How a device fills and outlines a path with its brush and pen.

use docx::wml::color::Rgb;
use kurbo::{Affine, BezPath, Point, Rect};

use super::Unknown;
use super::bitmap::Inversion;
use super::device::Device;
use super::objects::Brush;
use crate::drawing::color::Color;
use crate::drawing::layers::{Layers, push_path, push_shape};
use crate::drawing::line::Line;
use crate::drawing::shape::is_within_reach;

/// The width of the thinnest line, in points.
const HAIRLINE: f64 = 0.25;
const HATCH_PITCH: f64 = 4.0;
/// Two of the ways to mix a pen or brush with what is under it ([MS-WMF] 2.1.1.2).
pub const MASK_PEN: u32 = 9;
pub const COPY_PEN: u32 = 13;

impl Device<'_> {
    /// The colour that ink leaves under the current mix, if it leaves any.
    fn mixed(&self, ink: Color, is_pattern: bool) -> Result<Option<Color>, Unknown> {
        let color = match self.state.mix {
            1 => Rgb::BLACK.into(),
            11 => return Ok(None),
            16 => Rgb::WHITE.into(),
            // A mask darkens what is under it. A dithered one stands for translucent paint.
            MASK_PEN if is_pattern => {
                Color::from(Rgb::BLACK).faded(1.0 - f32::from(ink.rgb.0[1]) / 255.0)
            }
            MASK_PEN if ink.rgb == Rgb::WHITE => return Ok(None),
            15 if ink.rgb == Rgb::BLACK => return Ok(None),
            MASK_PEN | COPY_PEN | 15 | 0 => ink,
            _ => return Err("a metafile that inverts colours"),
        };
        Ok(Some(self.output.shown(match self.inversion {
            Some(Inversion::Color(rgb)) if color.rgb == Rgb::BLACK => Color { rgb, ..color },
            _ => color,
        })))
    }

    /// Paints a path that is in points.
    pub fn paint(&mut self, curve: BezPath, fills: bool, strokes: bool) -> Result<(), Unknown> {
        self.output.work += curve.elements().len();
        if curve.elements().is_empty() || !is_within_reach(&curve) {
            return Ok(());
        }
        if let Some(Inversion::Bitmap { stencil, .. }) = &mut self.inversion {
            stencil.extend(curve);
            return Ok(());
        }
        if fills && let Some(brush) = self.state.brush {
            self.fill(&curve, brush)?;
        }
        if strokes
            && let Some(pen) = &self.state.pen
            && let Some(color) = self.mixed(pen.color.into(), false)?
        {
            let width = pen.width * self.transform().determinant().abs().sqrt();
            let width = if width > HAIRLINE {
                width.min(1584.0)
            } else {
                HAIRLINE
            };
            let line = Line {
                dashes: pen.dashes.clone(),
                is_round: pen.is_round && pen.dashes.is_empty(),
                ..Line::plain(color, width)
            };
            let bounds = curve.control_box().inflate(line.width, line.width);
            if let Some(layers) = self.output.under(&self.state.clip, bounds) {
                push_shape(&mut layers.art, curve, None, Some(line.stroke()));
            }
        }
        Ok(())
    }

    pub fn fill(&mut self, curve: &BezPath, brush: Brush) -> Result<(), Unknown> {
        let color = match brush {
            Brush::Solid(rgb) => self.mixed(rgb.into(), false)?,
            Brush::Pattern(color) => self.mixed(color, true)?,
            Brush::Hatched(..) if self.state.is_opaque => {
                self.mixed(self.state.background.into(), false)?
            }
            Brush::Hatched(..) => None,
        };
        let bounds = curve.control_box().intersect(self.state.clip.bounds);
        let mut inner = Layers::default();
        if let Brush::Hatched(rgb, style) = brush {
            let line = Line::plain(self.output.shown(rgb), HATCH_PITCH / 8.0);
            let lines = hatching(bounds, style);
            self.output.work += lines.elements().len();
            push_shape(&mut inner.art, lines, None, Some(line.stroke()));
        }
        if let Some(layers) = self.output.under(&self.state.clip, curve.control_box()) {
            let by_winding = self.state.fills_by_winding;
            push_path(&mut layers.art, curve.clone(), color, by_winding, None);
            if !inner.art.items.is_empty() {
                layers.push_group(inner.into_group(), Affine::IDENTITY, Some(curve.clone()));
            }
        }
        Ok(())
    }
}

/// Lines that cover `area` in one of the six styles ([MS-WMF] 2.1.1.12).
fn hatching(area: Rect, style: u32) -> BezPath {
    let angles: &[f64] = match style {
        0 => &[0.0],
        1 => &[90.0],
        2 => &[45.0],
        3 => &[-45.0],
        4 => &[0.0, 90.0],
        _ => &[45.0, -45.0],
    };
    let mut lines = BezPath::new();
    for angle in angles {
        let turn = Affine::rotate(angle.to_radians());
        let cover = turn.inverse().transform_rect_bbox(area);
        for row in (cover.y0 / HATCH_PITCH) as i32..=(cover.y1 / HATCH_PITCH) as i32 {
            let y = f64::from(row) * HATCH_PITCH;
            lines.move_to(turn * Point::new(cover.x0, y));
            lines.line_to(turn * Point::new(cover.x1, y));
        }
    }
    lines
}
