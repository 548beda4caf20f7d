//! Converts the pictures that a PDF cannot hold as they are.

use image::DynamicImage;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::FilterType;

use super::jpeg::is_jpeg;
use super::planes::{self, Planes};
use super::png::{self, Png};
use crate::page::Picture;
use crate::{Error, images};

/// The quality of a JPEG file that has to be encoded again.
const JPEG_QUALITY: u8 = 90;

pub(crate) enum Converted {
    Jpeg(Vec<u8>),
    Planes(Planes),
}

impl Converted {
    pub fn memory_bytes(&self) -> usize {
        match self {
            Self::Jpeg(file) => file.len(),
            Self::Planes(planes) => planes.colors.len() + planes.alpha.as_ref().map_or(0, Vec::len),
        }
    }
}

pub(crate) fn convert(picture: &Picture) -> Result<Converted, Error> {
    if let Some(png) = Png::read(&picture.file)
        && png.has_alpha
        && images::is_whole(png.width, png.height, picture.crop)
    {
        return planes::separate(&png).map(Converted::Planes);
    }
    let pixels = images::decode(&picture.file, picture.crop)?;
    if is_jpeg(&picture.file) {
        let mut encoded = Vec::new();
        let encoder = JpegEncoder::new_with_quality(&mut encoded, JPEG_QUALITY);
        (pixels.write_with_encoder(encoder)).map_err(images::refusal)?;
        return Ok(Converted::Jpeg(encoded));
    }
    let (width, height) = (pixels.width(), pixels.height());
    let is_grey = !pixels.color().has_color();
    // PDF compresses rows as PNG does, so the PNG encoder serves.
    let deflated = |samples: Vec<u8>| {
        let encoded = png::encode(&samples, (width, height), FilterType::Adaptive)?;
        Ok::<_, Error>(
            Png::read(&encoded)
                .ok_or_else(images::too_large)?
                .data
                .concat(),
        )
    };
    let (colors, alpha) = separate(pixels);
    Ok(Converted::Planes(Planes {
        width,
        height,
        is_grey,
        colors: deflated(colors)?,
        alpha: alpha.map(deflated).transpose()?,
    }))
}

/// The colours, and the alpha channel unless it is all opaque.
fn separate(pixels: DynamicImage) -> (Vec<u8>, Option<Vec<u8>>) {
    fn split<const CHANNELS: usize>(mut samples: Vec<u8>) -> (Vec<u8>, Option<Vec<u8>>) {
        let pixels = samples.as_chunks::<CHANNELS>().0.iter();
        let alpha: Vec<_> = pixels.map(|pixel| pixel[CHANNELS - 1]).collect();
        images::drop_alpha::<CHANNELS>(&mut samples);
        let is_opaque = alpha.iter().fold(255, |all, alpha| all & alpha) == 255;
        (samples, (!is_opaque).then_some(alpha))
    }
    match pixels {
        DynamicImage::ImageLumaA8(pixels) => split::<2>(pixels.into_raw()),
        DynamicImage::ImageRgba8(pixels) => split::<4>(pixels.into_raw()),
        opaque => (opaque.into_bytes(), None),
    }
}
