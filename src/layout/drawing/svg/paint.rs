//! From the tree of an SVG picture to layers. Paths are stored in points, with no transform.

use docx::wml::color::Rgb;
use kurbo::{Affine, BezPath, Cap, Join, PathEl, Point, Rect, Shape as _, StrokeOpts, Vec2};
use usvg::tiny_skia_path::{self, PathSegment};
use usvg::{FillRule, ImageKind, LineCap, LineJoin, Node, Paint, PaintOrder, SpreadMethod};

use super::{Stop, TOO_INTRICATE};
use crate::drawing::canvas::Canvas;
use crate::drawing::color::Color;
use crate::drawing::gradient::{Form, Gradient};
use crate::drawing::layers::{Layers, MOST_DASHES, push_path};
use crate::drawing::metafile::View;
use crate::drawing::picture::Image;
use crate::drawing::pixels::recolor;
use crate::drawing::shape::{REACH, is_within_reach};
use crate::page::Stroke;

const EFFECT: Stop = Stop::Unknown("an SVG picture with a filter, a mask or a blend");
const RARE_PAINT: Stop = Stop::Unknown("an SVG picture with a pattern or a rare gradient");
const RARE_CLIP: Stop = Stop::Unknown("an SVG picture with an intricate clip");

pub struct Painter<'p, 'r, 'a> {
    pub canvas: &'p mut Canvas<'r, 'a>,
    pub view: View<'p>,
}

fn affine(it: usvg::Transform) -> Affine {
    Affine::new([it.sx, it.ky, it.kx, it.sy, it.tx, it.ty].map(f64::from))
}

fn point(x: f32, y: f32) -> Point {
    Point::new(x.into(), y.into())
}

fn curve(path: &tiny_skia_path::Path) -> BezPath {
    let at = |it: tiny_skia_path::Point| point(it.x, it.y);
    let element = |segment| match segment {
        PathSegment::MoveTo(to) => PathEl::MoveTo(at(to)),
        PathSegment::LineTo(to) => PathEl::LineTo(at(to)),
        PathSegment::QuadTo(control, to) => PathEl::QuadTo(at(control), at(to)),
        PathSegment::CubicTo(first, second, to) => PathEl::CurveTo(at(first), at(second), at(to)),
        PathSegment::Close => PathEl::ClosePath,
    };
    path.segments().map(element).collect()
}

/// A clip is filled by the winding rule, which equals the other only for a single outline.
fn as_clip(curve: BezPath, by_winding: bool) -> Result<BezPath, Stop> {
    let is_start = |element: &PathEl| matches!(element, PathEl::MoveTo(_));
    if !by_winding && curve.iter().filter(is_start).count() > 1 {
        return Err(RARE_CLIP);
    }
    // Outlines that all run the same way add up to their union.
    Ok(if curve.area() < 0.0 {
        curve.reverse_subpaths()
    } else {
        curve
    })
}

/// Adds the members of a clip to `union`.
fn unite(group: &usvg::Group, outer: Affine, union: &mut BezPath) -> Result<(), Stop> {
    if group.clip_path().is_some() {
        return Err(RARE_CLIP);
    }
    let transform = outer * affine(group.transform());
    for node in group.children() {
        match node {
            Node::Group(inner) => unite(inner, transform, union)?,
            Node::Text(text) => unite(text.flattened(), transform, union)?,
            Node::Path(path) if path.is_visible() => {
                let by_winding = path.fill().is_none_or(|it| it.rule() == FillRule::NonZero);
                union.extend(as_clip(transform * curve(path.data()), by_winding)?);
            }
            Node::Path(_) | Node::Image(_) => {}
        }
    }
    Ok(())
}

impl Painter<'_, '_, '_> {
    /// The opacity of a group is given to each of its members.
    pub fn group(
        &mut self,
        group: &usvg::Group,
        outer: Affine,
        opacity: f32,
        layers: &mut Layers,
    ) -> Result<(), Stop> {
        let is_blended = group.blend_mode() != usvg::BlendMode::Normal;
        if is_blended || group.mask().is_some() || !group.filters().is_empty() {
            return Err(EFFECT);
        }
        let (transform, opacity) = (
            outer * affine(group.transform()),
            opacity * group.opacity().get(),
        );
        let mut clipped = Layers::default();
        let target = if group.clip_path().is_some() {
            &mut clipped
        } else {
            &mut *layers
        };
        for node in group.children() {
            match node {
                Node::Group(inner) => self.group(inner, transform, opacity, target)?,
                Node::Text(text) => self.group(text.flattened(), transform, opacity, target)?,
                Node::Path(path) => self.path(path, transform, opacity, target)?,
                Node::Image(image) => self.bitmap(image, transform, opacity, target)?,
            }
        }
        if let Some(clip) = group.clip_path() {
            if clip.clip_path().is_some() {
                return Err(RARE_CLIP);
            }
            let mut union = BezPath::new();
            unite(
                clip.root(),
                transform * affine(clip.transform()),
                &mut union,
            )?;
            if !is_within_reach(&union) {
                return Err(RARE_CLIP);
            }
            if !union.is_empty() {
                layers.push_group(clipped.into_group(), Affine::IDENTITY, Some(union));
            }
        }
        Ok(())
    }

    /// Whether anything within `bounds` survives the crop. What does not is not stored.
    fn shows(&self, bounds: usvg::Rect, transform: Affine) -> bool {
        let bounds = Rect::from_points(
            point(bounds.left(), bounds.top()),
            point(bounds.right(), bounds.bottom()),
        );
        (transform.transform_rect_bbox(bounds)).overlaps(self.view.window)
    }

    fn color(&self, color: usvg::Color, opacity: f32) -> Color {
        let color = Color::from(Rgb([color.red, color.green, color.blue]));
        recolor(self.view.recolors, color).faded(opacity)
    }

    fn bitmap(
        &mut self,
        source: &usvg::Image,
        transform: Affine,
        opacity: f32,
        layers: &mut Layers,
    ) -> Result<(), Stop> {
        let (ImageKind::PNG(file) | ImageKind::JPEG(file)) = source.kind() else {
            return Ok(());
        };
        let whole = Rect::from_points(
            Point::ZERO,
            point(source.size().width(), source.size().height()),
        );
        let shown = (transform.inverse().transform_rect_bbox(self.view.window)).intersect(whole);
        if !source.is_visible() || !shown.is_finite() || shown.is_zero_area() {
            return Ok(());
        }
        let (mut image, mut inner) = (Image::new(file.clone()), Layers::default());
        let (across, down) = (whole.width(), whole.height());
        image.crop = [
            shown.x0 / across,
            shown.y0 / down,
            1.0 - shown.x1 / across,
            1.0 - shown.y1 / down,
        ];
        (image.opacity, image.recolors) = (opacity, self.view.recolors.to_vec());
        self.canvas.paint_image(&image, shown, &mut inner)?;
        layers.push_group(inner.into_group(), transform, None);
        Ok(())
    }

    fn path(
        &mut self,
        path: &usvg::Path,
        transform: Affine,
        opacity: f32,
        layers: &mut Layers,
    ) -> Result<(), Stop> {
        let bounds = path.stroke_bounding_box().filter(|_| path.is_visible());
        if !bounds.is_some_and(|bounds| self.shows(bounds, transform)) {
            return Ok(());
        }
        let curve = curve(path.data());
        if !is_within_reach(&(transform * &curve)) {
            return Err(TOO_INTRICATE);
        }
        let fills_first = path.paint_order() == PaintOrder::FillAndStroke;
        for is_fill in [fills_first, !fills_first] {
            match (is_fill, path.fill(), path.stroke()) {
                (true, Some(fill), _) => {
                    let paint = (fill.paint(), opacity * fill.opacity().get());
                    self.fill(
                        &curve,
                        fill.rule() == FillRule::NonZero,
                        paint,
                        transform,
                        layers,
                    )?;
                }
                (false, _, Some(stroke)) => {
                    self.stroke(&curve, stroke, transform, opacity, layers)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A line that the display list cannot describe is filled as its outline.
    fn stroke(
        &mut self,
        curve: &BezPath,
        stroke: &usvg::Stroke,
        transform: Affine,
        opacity: f32,
        layers: &mut Layers,
    ) -> Result<(), Stop> {
        let opacity = opacity * stroke.opacity().get();
        let (width, dashes) = (stroke.width().get(), stroke.dasharray().unwrap_or_default());
        let [xx, xy, yx, yy, ..] = transform.as_coeffs();
        let (across, down) = (Vec2::new(xx, xy), Vec2::new(yx, yy));
        let scale = across.length().midpoint(down.length());
        let is_even =
            (across.length() - down.length()).abs() + across.dot(down).abs() / scale < 0.05 * scale;
        let (cap, join) = (stroke.linecap(), stroke.linejoin());
        let round = (cap, join) == (LineCap::Round, LineJoin::Round);
        if let Paint::Color(color) = stroke.paint()
            && (round || (cap, join) == (LineCap::Butt, LineJoin::Miter))
            && is_even
            && stroke.dashoffset() == 0.0
        {
            let stroke = Stroke {
                paint: self.color(*color, opacity).paint(),
                width: width * scale as f32,
                dashes: dashes.iter().map(|dash| dash * scale as f32).collect(),
                round,
            };
            push_path(&mut layers.art, transform * curve, None, true, Some(stroke));
            return Ok(());
        }
        let period = f64::from(dashes.iter().sum::<f32>());
        if !dashes.is_empty() && curve.perimeter(1.0) * dashes.len() as f64 > MOST_DASHES * period {
            return Err(TOO_INTRICATE);
        }
        let style = kurbo::Stroke::new(width.into())
            .with_caps(match cap {
                LineCap::Butt => Cap::Butt,
                LineCap::Round => Cap::Round,
                LineCap::Square => Cap::Square,
            })
            .with_join(match join {
                LineJoin::Miter | LineJoin::MiterClip => Join::Miter,
                LineJoin::Round => Join::Round,
                LineJoin::Bevel => Join::Bevel,
            })
            .with_miter_limit(stroke.miterlimit().get().into())
            .with_dashes(
                stroke.dashoffset().into(),
                dashes.iter().map(|dash| f64::from(*dash)),
            );
        if f64::from(width) * scale > REACH {
            return Err(TOO_INTRICATE);
        }
        let outline = kurbo::stroke(curve, &style, &StrokeOpts::default(), 0.02 / scale);
        self.canvas.spend(outline.elements().len())?;
        self.fill(&outline, true, (stroke.paint(), opacity), transform, layers)
    }

    fn fill(
        &mut self,
        curve: &BezPath,
        by_winding: bool,
        (paint, opacity): (&Paint, f32),
        transform: Affine,
        layers: &mut Layers,
    ) -> Result<(), Stop> {
        // The space in which a gradient runs from x = 0 to 1, or from the origin to a radius of 1.
        let (gradient, unit) = match paint {
            Paint::Color(color) => {
                let color = Some(self.color(*color, opacity));
                push_path(&mut layers.art, transform * curve, color, by_winding, None);
                return Ok(());
            }
            Paint::LinearGradient(it) => {
                let (from, to) = (point(it.x1(), it.y1()), point(it.x2(), it.y2()));
                let Vec2 { x, y } = to - from;
                (&***it, Affine::new([x, y, -y, x, from.x, from.y]))
            }
            Paint::RadialGradient(it)
                if (it.fx(), it.fy(), it.fr().get()) == (it.cx(), it.cy(), 0.0) =>
            {
                (
                    &***it,
                    Affine::scale(it.r().get().into())
                        .then_translate(point(it.cx(), it.cy()).to_vec2()),
                )
            }
            _ => return Err(RARE_PAINT),
        };
        let unit = affine(gradient.transform()) * unit;
        let area = (unit.inverse() * curve).control_box();
        if gradient.spread_method() != SpreadMethod::Pad || !area.is_finite() {
            return Err(RARE_PAINT);
        }
        if area.is_zero_area() {
            return Ok(());
        }
        // A `Gradient` runs across its area, or out to the furthest corner of that.
        let (form, start, length) = if let Paint::LinearGradient(_) = paint {
            (
                Form::Linear {
                    degrees: 0.0,
                    is_scaled: false,
                },
                area.x0,
                area.width(),
            )
        } else {
            let focus = Point::new(-area.x0 / area.width(), -area.y0 / area.height());
            (
                Form::Circular(focus),
                0.0,
                area.x1.max(-area.x0).hypot(area.y1.max(-area.y0)),
            )
        };
        let stops = gradient.stops().iter().map(|stop| {
            let position = (f64::from(stop.offset().get()) - start) / length;
            (
                position,
                self.color(stop.color(), opacity * stop.opacity().get()),
            )
        });
        let gradient = Gradient::new(stops.collect(), form).ok_or(RARE_PAINT)?;
        let (mut picture, mut placed) = (Layers::default(), Layers::default());
        // The area is scaled up, since a PDF keeps few decimals of its size.
        let zoom = 100.0 / area.size().max_side();
        self.canvas
            .paint_gradient(&gradient.even(), area.scale_from_origin(zoom), &mut picture)?;
        placed.push_group(
            picture.into_group(),
            (transform * unit).pre_scale(zoom.recip()),
            None,
        );
        layers.push_group(
            placed.into_group(),
            Affine::IDENTITY,
            Some(as_clip(transform * curve, by_winding)?),
        );
        Ok(())
    }
}
