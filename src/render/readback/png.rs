//! Pictures of the pages of a finished PDF.

use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache};
use hayro_syntax::Pdf;

use crate::render::Error;

/// Draws the page `number`, which counts from 1.
pub fn png<'a>(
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
    layout::raster::check_size(&number.to_string(), width.into(), height.into())?;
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
