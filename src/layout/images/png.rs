//! PNG files whose rows a PDF can hold without their being decoded.

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};

use crate::Error;

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

pub(crate) struct Png<'a> {
    pub width: u32,
    pub height: u32,
    /// The number of bits in one sample.
    pub bits: u8,
    pub colors: Colors<'a>,
    pub has_alpha: bool,
    /// The pieces of one zlib stream.
    pub data: Vec<&'a [u8]>,
}

#[derive(Clone, Copy)]
pub(crate) enum Colors<'a> {
    Grey,
    Rgb,
    /// The palette has three bytes for each colour.
    Palette(&'a [u8]),
}

impl<'a> Png<'a> {
    /// Returns `None` for any other file, and for a PNG file that has a transparent colour, 16 bits,
    /// interlacing, a wrong checksum or no end.
    pub fn read(file: &'a [u8]) -> Option<Self> {
        let mut rest = file.strip_prefix(SIGNATURE)?;
        let (b"IHDR", header) = take_chunk(&mut rest)? else {
            return None;
        };
        let (width, header) = header.split_first_chunk()?;
        let (height, header) = header.split_first_chunk()?;
        let (bits, colors) = match *header {
            [bits @ (1 | 2 | 4 | 8), 0, 0, 0, 0] | [bits @ 8, 4, 0, 0, 0] => (bits, Colors::Grey),
            [8, 2 | 6, 0, 0, 0] => (8, Colors::Rgb),
            [bits @ (1 | 2 | 4 | 8), 3, 0, 0, 0] => (bits, Colors::Palette(&[])),
            _ => return None,
        };
        let mut png = Self {
            width: u32::from_be_bytes(*width),
            height: u32::from_be_bytes(*height),
            bits,
            colors,
            has_alpha: header[1] & 4 != 0,
            data: Vec::new(),
        };
        loop {
            match (take_chunk(&mut rest)?, &mut png.colors) {
                ((b"IDAT", data), _) => png.data.push(data),
                ((b"PLTE", data), Colors::Palette(palette)) => *palette = data,
                ((b"tRNS", _), _) => return None,
                ((b"IEND", _), _) => return png.is_sound().then_some(png),
                _ => {}
            }
        }
    }

    /// The number of channels, not counting alpha.
    pub fn channels(&self) -> u8 {
        match self.colors {
            Colors::Rgb => 3,
            Colors::Grey | Colors::Palette(_) => 1,
        }
    }

    fn is_sound(&self) -> bool {
        let has_colors = match self.colors {
            Colors::Palette(palette) => {
                (3..=3 << self.bits).contains(&palette.len()) && palette.len() % 3 == 0
            }
            Colors::Grey | Colors::Rgb => true,
        };
        let stored: u64 = self.data.iter().map(|piece| piece.len() as u64).sum();
        let row_bits = u64::from(self.width) * u64::from(self.bits * self.channels());
        let bytes = row_bits.div_ceil(8).saturating_mul(self.height.into());
        // Deflate shrinks nothing more than 1032 times.
        has_colors && (1..=stored * 1032).contains(&bytes) && self.width.max(self.height) < 1 << 24
    }
}

/// A plain PNG file of grey or RGB `samples`. A filter helps photographs, and hinders text.
pub(crate) fn encode(
    samples: &[u8],
    (width, height): (u32, u32),
    filter: FilterType,
) -> Result<Vec<u8>, Error> {
    let is_grey = samples.len() == width as usize * height as usize;
    let colors = if is_grey {
        ExtendedColorType::L8
    } else {
        ExtendedColorType::Rgb8
    };
    let mut file = Vec::new();
    PngEncoder::new_with_quality(&mut file, CompressionType::Level(2), filter)
        .write_image(samples, width, height, colors)
        .map_err(super::refusal)?;
    Ok(file)
}

fn take_chunk<'a>(rest: &mut &'a [u8]) -> Option<(&'a [u8; 4], &'a [u8])> {
    let (length, after) = rest.split_first_chunk()?;
    let (chunk, after) = after.split_at_checked(4 + u32::from_be_bytes(*length) as usize)?;
    let (checksum, after) = after.split_first_chunk()?;
    *rest = after;
    let mut crc = flate2::Crc::new();
    crc.update(chunk);
    if crc.sum() != u32::from_be_bytes(*checksum) {
        return None;
    }
    chunk.split_first_chunk()
}
