//! Parts a PNG's colours from its alpha, which a PDF keeps in an image of its own.
//!
//! A PNG filter predicts each byte from the same channel of its neighbours. So the filtered bytes
//! can be sorted by channel as they are, which saves undoing the filters and choosing them again.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::bufread::ZlibDecoder;
use flate2::write::ZlibEncoder;

use super::png::{Colors, Png};
use super::{MAX_BYTES, damaged, too_large};
use crate::Error;

/// How much is inflated at a time.
const BATCH_BYTES: usize = 128 << 10;

/// A picture as zlib streams of filtered rows, with eight bits to a sample.
pub(crate) struct Planes {
    pub width: u32,
    pub height: u32,
    pub is_grey: bool,
    pub colors: Vec<u8>,
    /// This is `None` if the picture is opaque.
    pub alpha: Option<Vec<u8>>,
}

impl Planes {
    pub fn image(&self) -> Png<'_> {
        self.plane(&self.colors, self.is_grey)
    }

    pub fn mask(&self) -> Option<Png<'_>> {
        Some(self.plane(self.alpha.as_ref()?, true))
    }

    fn plane<'a>(&self, data: &'a [u8], is_grey: bool) -> Png<'a> {
        Png {
            width: self.width,
            height: self.height,
            bits: 8,
            colors: if is_grey { Colors::Grey } else { Colors::Rgb },
            has_alpha: false,
            data: vec![data],
        }
    }
}

pub(crate) fn separate(png: &Png) -> Result<Planes, Error> {
    if u64::from(png.width) * u64::from(png.height) * 4 > MAX_BYTES {
        return Err(too_large());
    }
    let planes = if png.channels() == 1 {
        sort::<1, 2>(png)
    } else {
        sort::<3, 4>(png)
    };
    planes.map_err(|_| damaged())
}

fn sort<const COLORS: usize, const ALL: usize>(png: &Png) -> io::Result<Planes> {
    let (width, height) = (png.width as usize, png.height as usize);
    let [row_length, colors_length, alpha_length] = [ALL, COLORS, 1].map(|count| 1 + width * count);
    let batch = (BATCH_BYTES / row_length).clamp(1, height);
    let stream = png.data.concat();
    let mut input = ZlibDecoder::new(&stream[..]);
    let deflater = || ZlibEncoder::new(Vec::new(), Compression::new(2));
    let mut output = deflater();
    let (mut rows, mut colors) = (vec![0; batch * row_length], vec![0; batch * colors_length]);
    let (mut alpha, mut is_opaque) = (vec![0; height * alpha_length], true);
    for (number, alpha) in alpha.chunks_mut(batch * alpha_length).enumerate() {
        let count = alpha.len() / alpha_length;
        input.read_exact(&mut rows[..count * row_length])?;
        let planes = colors
            .chunks_mut(colors_length)
            .zip(alpha.chunks_mut(alpha_length));
        for (index, (row, (colors, alpha))) in rows.chunks(row_length).zip(planes).enumerate() {
            (colors[0], alpha[0]) = (row[0], row[0]);
            let pixels = row[1..].as_chunks::<ALL>().0;
            for (color, pixel) in colors[1..]
                .as_chunks_mut::<COLORS>()
                .0
                .iter_mut()
                .zip(pixels)
            {
                color.copy_from_slice(&pixel[..COLORS]);
            }
            for (alpha, pixel) in alpha[1..].iter_mut().zip(pixels) {
                *alpha = pixel[COLORS];
            }
            let [first, others] = opaque_row(row[0], number + index == 0)?;
            let differences = alpha[2..]
                .iter()
                .fold(alpha[1] ^ first, |all, byte| all | byte ^ others);
            is_opaque &= differences == 0;
        }
        output.write_all(&colors[..count * colors_length])?;
    }
    let deflated_alpha = || {
        let mut output = deflater();
        output.write_all(&alpha)?;
        output.finish()
    };
    Ok(Planes {
        width: png.width,
        height: png.height,
        is_grey: COLORS == 1,
        colors: output.finish()?,
        alpha: (!is_opaque).then(deflated_alpha).transpose()?,
    })
}

/// The first byte and the other bytes of a row of 255s, once it is filtered (ISO/IEC 15948, 9.2).
/// The row above is the same, unless this is the top.
fn opaque_row(filter: u8, is_top: bool) -> io::Result<[u8; 2]> {
    Ok(match (filter, is_top) {
        (0, _) | (2, true) => [255, 255],
        (1, _) | (4, true) => [255, 0],
        (2 | 4, false) => [0, 0],
        (3, true) => [255, 128],
        (3, false) => [128, 0],
        _ => return Err(io::ErrorKind::InvalidData.into()),
    })
}
