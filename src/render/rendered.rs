//! A document's pages, and the files that are made of them.

use std::io::{Cursor, Write};
use std::sync::Arc;

use bytesize::ByteSize;
use hayro::RenderCache;
use layout::Watermark;
use layout::page::Pages;
use layout::pdf;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Error, catch_panic, readback};
use crate::protocol::Renderer;

#[derive(Clone)]
pub struct Rendered {
    pub(super) content: Content,
    /// The renderer that drew the pages, which is never [`Renderer::Auto`].
    pub renderer: Renderer,
    /// Substituted fonts and linked images, a sentence each.
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Content {
    /// The layout engine's display list.
    Pages(Pages),
    /// Another program's finished file.
    Pdf {
        bytes: Arc<Vec<u8>>,
        page_count: usize,
    },
}

/// Pages are counted from 1. Those that are asked for must exist, and be in order.
impl Rendered {
    pub fn page_count(&self) -> usize {
        match &self.content {
            Content::Pages(pages) => pages.pages.len(),
            Content::Pdf { page_count, .. } => *page_count,
        }
    }

    /// Only the built-in renderer's pages take a watermark. See
    /// [`Options::needs_builtin`](super::Options::needs_builtin).
    pub fn stamp(&mut self, watermark: &Watermark) {
        if let Content::Pages(pages) = &mut self.content {
            for page in &mut pages.pages {
                watermark.stamp(page);
            }
        }
    }

    /// Makes a PDF of all the pages.
    pub fn pdf(&self, options: pdf::Options) -> Result<Vec<u8>, Error> {
        self.pdf_of(&Vec::from_iter(1..=self.page_count()), options)
    }

    /// Makes a PDF with these pages, and no text or picture of the others. LibreOffice has written
    /// its file already, so `options` apply only to the built-in renderer's pages.
    pub fn pdf_of(&self, numbers: &[usize], mut options: pdf::Options) -> Result<Vec<u8>, Error> {
        match &self.content {
            Content::Pages(pages) => {
                options.pages = Some(numbers.iter().map(|number| number - 1).collect());
                Ok(catch_panic(|| pdf::write(pages, &options))??)
            }
            Content::Pdf { bytes, page_count } if numbers.len() == *page_count => {
                Ok(bytes.to_vec())
            }
            Content::Pdf { bytes, .. } => readback::select_pages(bytes, numbers),
        }
    }

    pub fn png(&self, number: usize, dpi: u16) -> Result<Vec<u8>, Error> {
        let mut only = Vec::new();
        self.each_png(&[number], dpi, |_, picture| {
            only = picture;
            Ok(())
        })?;
        Ok(only)
    }

    /// A ZIP file with `page-N.png` for each number, all padded to one length so that they sort.
    pub fn png_zip(&self, numbers: &[usize], dpi: u16, max_bytes: u64) -> Result<Vec<u8>, Error> {
        let digits = self.page_count().to_string().len();
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let (mut zip, mut bytes) = (ZipWriter::new(Cursor::new(Vec::new())), 0);
        self.each_png(numbers, dpi, |number, picture| {
            docx::stop::poll();
            bytes += picture.len() as u64;
            if bytes > max_bytes {
                return Err(Error::TooLarge(format!(
                    "by page {number} the pictures pass the {} that pool.max-output allows; \
                     ask for fewer pages or a lower dpi",
                    ByteSize(max_bytes)
                )));
            }
            let name = format!("page-{number:0digits$}.png");
            zip.start_file(name, stored).map_err(unzippable)?;
            zip.write_all(&picture).map_err(unzippable)
        })?;
        Ok(zip.finish().map_err(unzippable)?.into_inner())
    }

    fn each_png(
        &self,
        numbers: &[usize],
        dpi: u16,
        mut take: impl FnMut(usize, Vec<u8>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match &self.content {
            Content::Pages(pages) => numbers.iter().try_for_each(|&number| {
                let draw = || layout::raster::png(&pages.pages[number - 1], dpi);
                take(number, catch_panic(draw)??)
            }),
            Content::Pdf { bytes, .. } => {
                let pdf = readback::read(bytes.clone())?;
                let cache = RenderCache::new();
                (numbers.iter())
                    .try_for_each(|&number| take(number, readback::png(&pdf, number, dpi, &cache)?))
            }
        }
    }
}

fn unzippable(error: impl std::fmt::Display) -> Error {
    Error::Failed(format!("the pictures cannot be put in a ZIP file: {error}"))
}
