//! The bitmaps within a metafile, and the raster operations with which it paints them.

use std::sync::Arc;

use docx::wml::color::Rgb;
use image::{Rgba, RgbaImage, imageops};
use kurbo::{Affine, BezPath, Rect, Shape as _};

use super::device::Device;
use super::objects::{Brush, Object};
use super::paint::{COPY_PEN, MASK_PEN};
use super::{DAMAGED, Reader, Unknown};
use crate::drawing::color::Color;
use crate::drawing::layers::Layers;
use crate::drawing::picture::Image;
use crate::drawing::pixels::{Recolor, encode, recolored};
use crate::drawing::shape::{fitting, is_within_reach};
use crate::images;

/// Raster operations, by the byte that holds their truth table ([MS-WMF] 2.1.1.31).
pub const SOURCE_COPY: u32 = 0xcc;
const SOURCE_AND: u32 = 0x88;
const SOURCE_PAINT: u32 = 0xee;
const SOURCE_INVERT: u32 = 0x66;
const PATTERN_COPY: u32 = 0xf0;
const BLACKNESS: u32 = 0x00;
const WHITENESS: u32 = 0xff;
const NOTHING: u32 = 0xaa;
const PATTERN_AND: u32 = 0xa0;
const PATTERN_INVERT: u32 = 0x5a;
/// This paints the brush where the source is black.
const PATTERN_MASKED: u32 = 0xb8;

/// GDI has no masks, so programs invert an area, blacken what is to show, and invert it again.
/// This is what lies between the two inversions.
pub enum Inversion {
    Color(Rgb),
    Bitmap {
        stencil: BezPath,
        mask: Option<RgbaImage>,
    },
}

/// A device-independent bitmap ([MS-WMF] 2.2.2.9).
#[derive(Clone, Copy)]
pub struct Bitmap<'a> {
    /// The bitmap's header and its colour table.
    pub header: &'a [u8],
    pub bits: &'a [u8],
}

pub enum Blend {
    Operation(u32),
    Alpha { opacity: f32, is_per_pixel: bool },
    Keyed(Rgb),
}

impl<'a> Bitmap<'a> {
    /// Reads a bitmap whose header is followed directly by its bits.
    pub fn packed(bytes: &'a [u8]) -> Self {
        let field = |offset| Reader::at(bytes, offset);
        let size = field(0).size();
        let (depth, entry) = if size == 12 {
            (field(10).u16(), 3)
        } else {
            (field(14).u16(), 4)
        };
        let mut colors = if size == 12 { 0 } else { field(32).size() };
        if colors == 0 && (1..=8).contains(&depth) {
            colors = 1 << depth;
        }
        let masks = if size == 40 && field(16).u32() == 3 {
            12
        } else {
            0
        };
        let mut reader = Reader(bytes);
        let header = reader.take(
            size.saturating_add(masks)
                .saturating_add(colors.saturating_mul(entry)),
        );
        Self {
            header,
            bits: reader.0,
        }
    }

    /// The height is negative if the first row is at the top.
    pub fn size(self) -> (f64, f64) {
        let mut reader = Reader(self.header);
        let size = if reader.u32() == 12 {
            reader.short_point()
        } else {
            reader.point()
        };
        size.into()
    }

    fn file(self) -> Vec<u8> {
        // These two compressions are JPEG and PNG.
        if self.header.len() >= 40 && matches!(Reader::at(self.header, 16).u32(), 4 | 5) {
            return self.bits.to_vec();
        }
        let start = 14 + self.header.len() as u32;
        let fields = [start.saturating_add(self.bits.len() as u32), 0, start].map(u32::to_le_bytes);
        [b"BM", fields.as_flattened(), self.header, self.bits].concat()
    }

    fn pixels(self) -> Result<RgbaImage, Unknown> {
        Ok(images::decode(&self.file(), [0.0; 4])
            .map_err(|_| DAMAGED)?
            .into_rgba8())
    }

    /// Decodes a bitmap of 32 bits to a pixel, whose last eight are an alpha that the colours are
    /// premultiplied by.
    fn translucent(self) -> Result<RgbaImage, Unknown> {
        let (width, height) = self.size();
        let samples =
            self.bits
                .as_chunks()
                .0
                .iter()
                .flat_map(|&[blue, green, red, alpha]: &[u8; 4]| {
                    let whole =
                        |value| (u32::from(value) * 255 / u32::from(alpha.max(1))).min(255) as u8;
                    [whole(red), whole(green), whole(blue), alpha]
                });
        let mut samples: Vec<_> = samples.collect();
        samples.truncate((width * height.abs() * 4.0) as usize);
        let pixels = RgbaImage::from_raw(width as u32, height.abs() as u32, samples);
        let mut pixels = pixels.filter(|it| !it.is_empty()).ok_or(DAMAGED)?;
        if height > 0.0 {
            imageops::flip_vertical_in_place(&mut pixels);
        }
        Ok(pixels)
    }
}

impl Device<'_> {
    fn decoded(&mut self, bitmap: Bitmap) -> Result<RgbaImage, Unknown> {
        let pixels = bitmap.pixels()?;
        self.output.work += pixels.len() / 256;
        Ok(pixels)
    }

    /// A brush of the bitmap's mean colour, which is how its small pattern looks on paper.
    pub fn pattern_brush(&mut self, bitmap: Bitmap) -> Object {
        let mean = self.decoded(bitmap).map_or([128; 3], |pixels| {
            let count = (pixels.len() / 4) as u64;
            [0, 1, 2].map(|channel| {
                (pixels
                    .pixels()
                    .map(|it| u64::from(it[channel]))
                    .sum::<u64>()
                    / count) as u8
            })
        });
        Object::Brush(Some(Brush::Pattern(Rgb(mean).into())))
    }

    /// Plays a raster operation that has no source.
    pub fn fill_area(&mut self, area: Rect, operation: u32) -> Result<(), Unknown> {
        let brush = match (operation, self.state.brush) {
            (BLACKNESS, _) => Brush::Solid(Rgb::BLACK),
            (WHITENESS, _) => Brush::Solid(Rgb::WHITE),
            (NOTHING, _) | (_, None) => return Ok(()),
            (PATTERN_COPY | PATTERN_AND, Some(brush)) => brush,
            (PATTERN_INVERT, Some(Brush::Solid(rgb) | Brush::Pattern(Color { rgb, .. }))) => {
                self.inversion = self.inversion.is_none().then_some(Inversion::Color(rgb));
                return Ok(());
            }
            _ => return Err("a metafile that inverts colours"),
        };
        let mix = std::mem::replace(
            &mut self.state.mix,
            if operation == PATTERN_AND {
                MASK_PEN
            } else {
                COPY_PEN
            },
        );
        let filled = self.fill(&(self.transform() * area.abs().to_path(0.1)), brush);
        self.state.mix = mix;
        filled
    }

    /// Paints the pixels `source`, counted from the top, over `area`. Either may be mirrored.
    pub fn bitmap(
        &mut self,
        bitmap: Bitmap,
        source: Rect,
        area: Rect,
        blend: Blend,
    ) -> Result<(), Unknown> {
        let replace = |from: Rgb, to: Color| Recolor::Replace(from, to);
        let clear = |key: Rgb| replace(key, Color::from(key).faded(0.0));
        let mut recolors = Vec::new();
        let (mut opacity, mut stencil, mut pixels) = (self.output.view.opacity, None, None);
        match blend {
            Blend::Operation(SOURCE_COPY) => {}
            Blend::Operation(SOURCE_AND) => match self.inversion {
                Some(Inversion::Bitmap { .. }) => {
                    let mask = Some(self.decoded(bitmap)?);
                    let stencil = BezPath::new();
                    self.inversion = Some(Inversion::Bitmap { stencil, mask });
                    return Ok(());
                }
                Some(Inversion::Color(rgb)) => {
                    recolors = vec![clear(Rgb::WHITE), replace(Rgb::BLACK, rgb.into())]
                }
                None => recolors.push(clear(Rgb::WHITE)),
            },
            Blend::Operation(SOURCE_PAINT) => recolors.push(clear(Rgb::BLACK)),
            Blend::Operation(SOURCE_INVERT) => match self.inversion.take() {
                Some(Inversion::Bitmap {
                    mask: Some(mask), ..
                }) => pixels = Some(masked(self.decoded(bitmap)?, &mask)),
                Some(Inversion::Bitmap { stencil: path, .. }) => stencil = Some(path),
                // An icon is a black mask, and then its colours by inversion.
                _ if self.last_mask == Some(area) => recolors.push(clear(Rgb::BLACK)),
                _ => {
                    let (stencil, mask) = Default::default();
                    self.inversion = Some(Inversion::Bitmap { stencil, mask });
                    return Ok(());
                }
            },
            Blend::Operation(PATTERN_MASKED) => match self.state.brush {
                Some(Brush::Solid(rgb)) => {
                    recolors = vec![clear(Rgb::WHITE), replace(Rgb::BLACK, rgb.into())]
                }
                _ => recolors.push(clear(Rgb::WHITE)),
            },
            // The table of an operation that ignores its source has equal pairs of bits.
            Blend::Operation(operation) if (operation >> 2 ^ operation) & 0x33 == 0 => {
                return self.fill_area(area, operation);
            }
            Blend::Operation(_) => return Err("a metafile that inverts colours"),
            Blend::Keyed(key) => recolors.push(clear(key)),
            Blend::Alpha {
                opacity: share,
                is_per_pixel,
            } => {
                opacity *= share;
                pixels = is_per_pixel.then(|| bitmap.translucent()).transpose()?;
            }
        }
        self.last_mask = matches!(blend, Blend::Operation(SOURCE_AND)).then_some(area);

        // The bitmap is laid upright where it lands, and cropped to what shows of it.
        let (width, height) = bitmap.size();
        let whole = Rect::new(0.0, 0.0, width, height.abs());
        let to_points = self.transform() * fitting(source, area);
        let visible = to_points
            .inverse()
            .transform_rect_bbox(self.state.clip.bounds)
            .expand();
        let shown = source.abs().intersect(whole).intersect(visible);
        let scale = to_points.determinant().abs().sqrt();
        if shown.is_zero_area()
            || !scale.is_normal()
            || !is_within_reach(&(to_points * shown.to_path(0.1)))
        {
            return Ok(());
        }
        self.output.work += bitmap.bits.len() / 64 + (whole.area() / 256.0) as usize;
        let encoded = |pixels| encode(pixels, false).map_err(|_| DAMAGED);
        let mut file = pixels.map_or_else(|| Ok(bitmap.file()), encoded)?;
        recolors.extend(self.output.view.recolors);
        if !recolors.is_empty() {
            file = encoded(recolored(&file, &recolors).map_err(|_| DAMAGED)?)?;
        }
        let mut image = Image::new(Arc::new(file));
        image.opacity = opacity;
        image.crop = [
            shown.x0 / width,
            shown.y0 / whole.y1,
            1.0 - shown.x1 / width,
            1.0 - shown.y1 / whole.y1,
        ];
        let (mut inner, mut placed) = (Layers::default(), Layers::default());
        image.paint_bitmap(shown.scale_from_origin(scale), &mut inner.art);
        placed.push_group(
            inner.into_group(),
            to_points * Affine::scale(scale.recip()),
            None,
        );
        if let Some(layers) = self
            .output
            .under(&self.state.clip, to_points.transform_rect_bbox(shown))
        {
            layers.push_group(placed.into_group(), Affine::IDENTITY, stencil);
        }
        Ok(())
    }
}

/// The pixels that lie under the black of a mask.
fn masked(mut pixels: RgbaImage, mask: &RgbaImage) -> RgbaImage {
    let (width, height) = pixels.dimensions();
    let scaled =
        |at: u32, from: u32, to: u32| (u64::from(at) * u64::from(to) / u64::from(from)) as u32;
    for (x, y, Rgba([.., alpha])) in pixels.enumerate_pixels_mut() {
        *alpha = 255
            - mask[(
                scaled(x, width, mask.width()),
                scaled(y, height, mask.height()),
            )][1];
    }
    pixels
}
