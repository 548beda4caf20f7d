//! Pictures of the pages of a finished PDF.

use std::io::{Cursor, Write};
use std::sync::Arc;

use bytesize::ByteSize;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache};
use hayro_syntax::Pdf;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Error, pages};

/// Enough for A4 at 600 dpi. Each takes four bytes while it is drawn.
const MAX_PIXELS: f32 = 36e6;
const MAX_SIDE: f32 = 16_000.0;

/// `number` counts from 1.
pub fn png(pdf: Arc<Vec<u8>>, number: usize, dpi: u16) -> Result<Vec<u8>, Error> {
    let pdf = pages::read(pdf)?;
    draw(&pdf, number, dpi, &RenderCache::new())
}

/// A ZIP file with `page-N.png` for each number, all padded to one length so that they sort.
pub fn png_zip(
    pdf: Arc<Vec<u8>>,
    numbers: &[usize],
    dpi: u16,
    max_bytes: u64,
) -> Result<Vec<u8>, Error> {
    let pdf = pages::read(pdf)?;
    let cache = RenderCache::new();
    let digits = pdf.pages().len().to_string().len();
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let (mut zip, mut bytes) = (ZipWriter::new(Cursor::new(Vec::new())), 0);
    for &number in numbers {
        let picture = draw(&pdf, number, dpi, &cache)?;
        bytes += picture.len() as u64;
        if bytes > max_bytes {
            return Err(Error::TooLarge(format!(
                "by page {number} the pictures pass the {} that pool.max-output allows; \
                 ask for fewer pages or a lower dpi",
                ByteSize(max_bytes)
            )));
        }
        let name = format!("page-{number:0digits$}.png");
        zip.start_file(name, stored).map_err(failed)?;
        zip.write_all(&picture).map_err(failed)?;
    }
    Ok(zip.finish().map_err(failed)?.into_inner())
}

fn draw<'a>(
    pdf: &'a Pdf,
    number: usize,
    dpi: u16,
    cache: &RenderCache<'a>,
) -> Result<Vec<u8>, Error> {
    let page = pdf.pages().get(number.wrapping_sub(1));
    let page = page.ok_or_else(|| failed(format!("there is no page {number}")))?;
    let scale = f32::from(dpi) / 72.0;
    let (width, height) = page.render_dimensions();
    let (width, height) = (width * scale, height * scale);
    if width * height > MAX_PIXELS || width.max(height) > MAX_SIDE {
        return Err(Error::TooLarge(format!(
            "page {number} would be {width:.0} by {height:.0} pixels; ask for a lower dpi"
        )));
    }
    let picture = PixmapSettings {
        x_scale: scale,
        y_scale: scale,
        bg_color: WHITE,
    };
    let (reading, drawing) = Default::default();
    let pixels = hayro::render(page, cache, &reading, &drawing, &picture);
    pixels.into_png().map_err(failed)
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Failed(format!("a picture cannot be written: {error}"))
}
