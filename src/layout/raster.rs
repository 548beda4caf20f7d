//! A page of the display list as a PNG picture.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use docx::wml::color::Rgb;
use image::codecs::png::FilterType;
use image::{RgbaImage, imageops};
use kurbo::{Affine, BezPath, Cap, Join, Rect};
use rustc_hash::FxHashMap;
use vello_cpu::color::{AlphaColor, Srgb};
use vello_cpu::peniko::{Fill, ImageAlphaType, ImageSampler};
use vello_cpu::{Image, ImageSource, PixelMetadata, Pixmap, RenderContext, Resources};

use crate::fonts::Face;
use crate::outlines::Outlines;
use crate::page::{Fixed, Frame, GlyphRun, GlyphStyle, Item, Page, Paint, Picture, Shape, Size};
use crate::{Error, images};

/// This is enough for A4 at 600 dpi. Each pixel takes four bytes while it is drawn.
const MAX_PIXELS: f64 = 36e6;
const MAX_SIDE: f64 = 16_000.0;
/// This is the default of PDF, so that both outputs draw the same corners.
const MITRE_LIMIT: f64 = 10.0;

/// Refuses to draw a page at a width and height in pixels that would take too much memory.
pub fn check_size(label: &str, width: f64, height: f64) -> Result<(), Error> {
    if width * height > MAX_PIXELS || width.max(height) > MAX_SIDE {
        return Err(Error::TooLarge(format!(
            "page {label} would be {width:.0} by {height:.0} pixels; ask for a lower dpi"
        )));
    }
    Ok(())
}

pub fn png(page: &Page, dpi: u16) -> Result<Vec<u8>, Error> {
    let scale = f64::from(dpi) / 72.0;
    let [width, height] =
        [page.width, page.height].map(|side| (f64::from(side) * scale).round().max(1.0));
    check_size(&page.label, width, height)?;
    let mut canvas = Canvas {
        context: RenderContext::new(width as u16, height as u16),
        faces: FxHashMap::default(),
        glyphs: FxHashMap::default(),
        pictures: FxHashMap::default(),
    };
    canvas.context.set_paint(color(Rgb::WHITE, 1.0));
    canvas
        .context
        .fill_rect(&Rect::new(0.0, 0.0, width, height));
    canvas.frame(&page.frame, Affine::scale(scale))?;
    canvas.context.flush();
    let mut pixmap = Pixmap::new(width as u16, height as u16);
    canvas.context.render(&mut pixmap, &mut Resources::new());
    let pictured: usize = canvas
        .pictures
        .values()
        .map(|picture| picture.data().len())
        .sum();
    let filter = if pictured as f64 > width * height / 8.0 {
        FilterType::Adaptive
    } else {
        FilterType::NoFilter
    };
    drop(canvas);

    let mut samples = pixmap.take_rgba8(ImageAlphaType::AlphaPremultiplied);
    let pixels = samples.as_chunks::<4>().0;
    if (pixels.iter()).all(|[red, green, blue, _]| red == green && green == blue) {
        samples = pixels.iter().map(|[grey, ..]| *grey).collect();
    } else {
        images::drop_alpha::<4>(&mut samples);
    }
    images::png::encode(&samples, (width as u32, height as u32), filter)
}

struct Canvas<'a> {
    context: RenderContext,
    faces: FxHashMap<*const Face, Outlines<'a>>,
    /// The outlines so far, by face, glyph, stretch and slant.
    glyphs: FxHashMap<(*const Face, u16, Fixed, bool), BezPath>,
    /// The scaled pictures so far, by file, the bits of the crop and opacity, and the size on the
    /// page in pixels.
    pictures: FxHashMap<PictureKey, Arc<Pixmap>>,
}

type PictureKey = (*const Vec<u8>, [u32; 4], u32, [u32; 2]);

impl<'a> Canvas<'a> {
    fn frame(&mut self, frame: &'a Frame, outer: Affine) -> Result<(), Error> {
        for (at, item) in &frame.items {
            let placed = outer.pre_translate((f64::from(at.x), f64::from(at.y)).into());
            match item {
                Item::Group(group) => {
                    let effect = group.effect.as_ref();
                    let inner = effect.map_or(placed, |effect| placed * effect.transform);
                    if !inner.determinant().is_normal() {
                        continue;
                    }
                    let clip = effect.and_then(|effect| effect.clip.as_ref());
                    if let Some(clip) = clip {
                        self.context.set_transform(inner);
                        self.context.push_clip_path(clip);
                    }
                    self.frame(&group.frame, inner)?;
                    if clip.is_some() {
                        self.context.pop_clip();
                    }
                }
                Item::Text(run) => self.text(run, placed)?,
                Item::Rectangle(size, fill) => self.rectangle(*size, *fill, placed),
                Item::Shape(shape) => self.shape(shape, placed),
                Item::Picture(picture) => self.picture(picture, placed)?,
                Item::Link(..) | Item::Mark(_) => {}
            }
        }
        Ok(())
    }

    fn text(&mut self, run: &'a GlyphRun, placed: Affine) -> Result<(), Error> {
        let face = Arc::as_ptr(&run.face);
        let outlines = (self.faces.entry(face)).or_insert_with(|| Outlines::new(&run.face));
        let (size, style) = (f64::from(run.size), run.style);
        self.context.set_paint(color(run.color, style.opacity()));
        (self.context).set_stroke(kurbo::Stroke::new(GlyphStyle::EMBOLDENING.into()));
        let mut pen = 0.0;
        for glyph in &run.glyphs {
            let look = glyph.look;
            let key = (face, look.id, look.stretch, style.slant);
            let path = match self.glyphs.entry(key) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(outlines.path(look.id, look.stretch, style.slant)?)
                }
            };
            let offset = look.offset_at(run.size);
            let (x, y) = (pen + f64::from(offset.x), f64::from(offset.y));
            pen += f64::from(glyph.advance);
            (self.context).set_transform(placed * Affine::new([size, 0.0, 0.0, -size, x, y]));
            if !style.hollow {
                self.context.fill_path(path);
            }
            if style.hollow || style.embolden {
                self.context.stroke_path(path);
            }
        }
        Ok(())
    }

    fn rectangle(&mut self, size: Size, fill: Rgb, placed: Affine) {
        self.context.set_paint(color(fill, 1.0));
        let (transform, area) = on_pixels(size, placed);
        self.context.set_transform(transform);
        self.context.fill_rect(&area);
    }

    fn shape(&mut self, shape: &Shape, placed: Affine) {
        self.context.set_transform(placed);
        if let Some(Paint::Solid(fill, opacity)) = shape.fill {
            self.context.set_paint(color(fill, opacity));
            if !shape.by_winding {
                self.context.set_fill_rule(Fill::EvenOdd);
            }
            self.context.fill_path(&shape.path);
            self.context.set_fill_rule(Fill::NonZero);
        }
        let Some(stroke) = &shape.stroke else { return };
        let Paint::Solid(ink, opacity) = stroke.paint;
        let pixel = placed.determinant().abs().sqrt().recip();
        let (cap, join) = if stroke.round {
            (Cap::Round, Join::Round)
        } else {
            (Cap::Butt, Join::Miter)
        };
        // As in a PDF reader, a line is never thinner than a pixel.
        let mut line = kurbo::Stroke::new(f64::from(stroke.width).max(pixel))
            .with_caps(cap)
            .with_join(join)
            .with_miter_limit(MITRE_LIMIT);
        let dashes = stroke.dashes.iter().map(|&dash| f64::from(dash).max(0.0));
        if dashes.clone().sum::<f64>() >= pixel {
            line = line.with_dashes(0.0, dashes);
        }
        self.context.set_paint(color(ink, opacity));
        self.context.set_stroke(line);
        self.context.stroke_path(&shape.path);
    }

    fn picture(&mut self, picture: &Picture, placed: Affine) -> Result<(), Error> {
        let (transform, area) = on_pixels(picture.size, placed);
        if area.is_zero_area() {
            return Ok(());
        }
        let [across_x, across_y, down_x, down_y, ..] = transform.as_coeffs();
        let (across, down) = (across_x.hypot(across_y), down_x.hypot(down_y));
        let size = [area.width() * across, area.height() * down]
            .map(|pixels| pixels.ceil().clamp(1.0, MAX_SIDE) as u32);
        let (crop, opacity) = (picture.crop.map(f32::to_bits), picture.opacity.to_bits());
        let pixmap = match self
            .pictures
            .entry((Arc::as_ptr(&picture.file), crop, opacity, size))
        {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Arc::new(reduced(picture, size)?)),
        };
        let fitted = Affine::scale_non_uniform(
            area.width() / f64::from(pixmap.width()),
            area.height() / f64::from(pixmap.height()),
        );
        self.context.set_transform(transform);
        (self.context).set_paint_transform(fitted.then_translate(area.origin().to_vec2()));
        self.context.set_paint(Image {
            image: ImageSource::Pixmap(pixmap.clone()),
            sampler: ImageSampler::default(),
        });
        self.context.fill_rect(&area);
        self.context.reset_paint_transform();
        Ok(())
    }
}

/// A rectangle to fill, and its transform. An upright one is moved to whole pixels, as in a PDF
/// reader, so that rules are sharp and no seam shows between the shading of two cells.
fn on_pixels(size: Size, placed: Affine) -> (Affine, Rect) {
    let area = Rect::new(0.0, 0.0, size.width.into(), size.height.into()).abs();
    let [across, skew_y, skew_x, down, ..] = placed.as_coeffs();
    if area.is_zero_area() || skew_x != 0.0 || skew_y != 0.0 || across < 0.0 || down < 0.0 {
        return (placed, area);
    }
    let area = placed.transform_rect_bbox(area).round();
    let size = (area.width().max(1.0), area.height().max(1.0));
    (Affine::IDENTITY, area.with_size(size))
}

/// A picture with no more pixels than it covers. Sampling alone would skip its thin lines.
fn reduced(picture: &Picture, [width, height]: [u32; 2]) -> Result<Pixmap, Error> {
    let decoded = images::decode(&picture.file, picture.crop)?;
    let is_translucent = decoded.has_alpha() || picture.opacity < 1.0;
    let mut pixels: RgbaImage = decoded.into_rgba8();
    if is_translucent {
        let opacity = (picture.opacity.clamp(0.0, 1.0) * 255.0).round() as u16;
        let times = |value: u8, share: u16| ((u16::from(value) * share + 127) / 255) as u8;
        for [colors @ .., alpha] in pixels.as_chunks_mut::<4>().0 {
            *alpha = times(*alpha, opacity);
            *colors = colors.map(|value| times(value, (*alpha).into()));
        }
    }
    let (width, height) = (width.min(pixels.width()), height.min(pixels.height()));
    if (width, height) != pixels.dimensions() {
        pixels = imageops::thumbnail(&pixels, width, height);
    }
    let metadata = PixelMetadata::new(ImageAlphaType::AlphaPremultiplied, is_translucent);
    Ok(Pixmap::from_parts(
        pixels.into_raw(),
        width as u16,
        height as u16,
        metadata,
    ))
}

fn color(Rgb([red, green, blue]): Rgb, opacity: f32) -> AlphaColor<Srgb> {
    AlphaColor::from_rgb8(red, green, blue).with_alpha(opacity.clamp(0.0, 1.0))
}
