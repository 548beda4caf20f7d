//! Changes to the colours of a picture, and the files of pictures that are made here.

use std::io::Cursor;

use docx::wml::color::Rgb;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageFormat, RgbaImage};

use super::color::Color;
use crate::{Error, images};

/// A change to the colours of a picture (ECMA-376 20.1.8).
#[derive(Clone, Copy, Debug)]
pub enum Recolor {
    Gray,
    /// Colours become white from this brightness on, and black below it.
    Threshold(f32),
    /// A factor for the contrast, and a brightness from -1 to 1.
    Levels {
        gain: f32,
        brightness: f32,
    },
    /// The colours that black and white become.
    Duotone(Color, Color),
    Replace(Rgb, Color),
}

pub fn recolor(changes: &[Recolor], color: Color) -> Color {
    changes.iter().fold(color, |color, change| {
        let [red, green, blue] = color.rgb.0.map(f32::from);
        let gray = (0.299 * red + 0.587 * green + 0.114 * blue) / 255.0;
        let changed = match *change {
            Recolor::Gray => Rgb::BLACK.mixed(Rgb::WHITE, gray).into(),
            Recolor::Threshold(least) if gray < least => Rgb::BLACK.into(),
            Recolor::Threshold(_) => Rgb::WHITE.into(),
            // Half of the brightness is added before the contrast is changed, and half after.
            Recolor::Levels { gain, brightness } => {
                let half = brightness * 127.5;
                let level = |value: u8| (f32::from(value) + half - 127.5) * gain + 127.5 + half;
                Rgb(color.rgb.0.map(|value| level(value).round() as u8)).into()
            }
            Recolor::Duotone(dark, light) => dark.mixed(light, gray),
            Recolor::Replace(from, to) if from == color.rgb => to,
            Recolor::Replace(..) => color.rgb.into(),
        };
        Color::faded(changed, color.opacity)
    })
}

pub fn recolored(file: &[u8], changes: &[Recolor]) -> Result<RgbaImage, Error> {
    let mut pixels = images::decode(file, [0.0; 4])?.into_rgba8();
    let mut last = None;
    for pixel in pixels.pixels_mut() {
        if last.is_none_or(|(before, _)| before != *pixel) {
            let [red, green, blue, alpha] = pixel.0;
            let color = Color::from(Rgb([red, green, blue])).faded(f32::from(alpha) / 255.0);
            last = Some((*pixel, recolor(changes, color).pixel()));
        }
        *pixel = last.map_or(*pixel, |(_, after)| after);
    }
    Ok(pixels)
}

/// A PNG file, or a JPEG file for a photograph that is opaque.
pub fn encode(pixels: RgbaImage, is_photograph: bool) -> Result<Vec<u8>, Error> {
    let is_opaque = pixels.pixels().all(|pixel| pixel[3] == u8::MAX);
    let mut pixels = DynamicImage::from(pixels);
    if is_opaque {
        pixels = pixels.into_rgb8().into();
    }
    let mut file = Cursor::new(Vec::new());
    let written = if is_opaque && is_photograph {
        pixels.write_with_encoder(JpegEncoder::new_with_quality(&mut file, 90))
    } else {
        pixels.write_to(&mut file, ImageFormat::Png)
    };
    written.map_err(images::refusal)?;
    Ok(file.into_inner())
}
