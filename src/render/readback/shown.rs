//! The text and the pictures on the pages of a PDF.

use std::collections::HashMap;

use hayro::hayro_interpret::font::{Glyph, GlyphRun, OutlineGlyph};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, RectExt, SoftMask, interpret_page,
};
use hayro::kurbo::{Affine, BezPath, Point, Rect};
use hayro_syntax::Pdf;
use hayro_syntax::object::{self, Dict};
use skrifa::instance::Size;
use skrifa::outline::pen::PathElement;
use skrifa::{FontRef, GlyphId, MetadataProvider};

#[derive(Default)]
pub struct Shown {
    /// The text in the order of drawing, without what lies off the paper.
    pub text: String,
    /// The part of the text that is drawn as a font's box for "no such glyph".
    pub boxes: String,
    pub pictures: usize,
    paper: Rect,
    /// Whether each glyph so far is such a box.
    is_box: HashMap<u128, bool>,
}

impl Shown {
    pub fn in_pdf(pdf: &Pdf) -> Self {
        let (mut shown, cache) = (Self::default(), InterpreterCache::new());
        for page in pdf.pages().iter() {
            docx::stop::poll();
            // Text that is flush with the edge may start a hair outside it.
            shown.paper = page.media_box().to_kurbo().inflate(1.0, 1.0);
            let (xref, settings) = (page.xref(), Default::default());
            let mut context = Context::new(Affine::IDENTITY, shown.paper, &cache, xref, settings);
            interpret_page(page, &mut context, &mut shown);
        }
        shown
    }
}

/// LibreOffice stores a copy of the box for each character that lacks a glyph.
fn is_box(glyph: &OutlineGlyph) -> Option<bool> {
    let file = glyph.font_data()?.data;
    let outlines = FontRef::new((*file).as_ref()).ok()?.outline_glyphs();
    let outline = |id| {
        let mut path = Vec::<PathElement>::new();
        let glyph = outlines.get(GlyphId::new(id))?;
        glyph.draw(Size::unscaled(), &mut path).ok()?;
        (!path.is_empty()).then_some(path)
    };
    Some(outline(0)? == outline(glyph.glyph_id().to_u32())?)
}

impl<'a> Device<'a> for Shown {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs() {
            if !(self.paper).contains(props.transform * glyph.transform() * Point::ZERO) {
                continue;
            }
            let start = self.text.len();
            match glyph.as_unicode() {
                Some(BfString::Char(character)) => self.text.push(character),
                Some(BfString::String(text)) => self.text.push_str(&text),
                None => {}
            }
            if let Glyph::Outline(glyph) = &**glyph {
                let known = self.is_box.entry(glyph.identifier().glyph_key());
                if *known.or_insert_with(|| is_box(glyph) == Some(true)) {
                    self.boxes.push_str(&self.text[start..]);
                }
            }
        }
    }

    /// Glyphs that were merged or reordered have their text beside them, in UTF-16.
    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        if let Some(text) = properties.and_then(|it| it.get::<object::String>("ActualText")) {
            self.text += &encoding_rs::UTF_16BE.decode(text.as_bytes()).0;
        }
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.pictures += 1;
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }
    fn pop_transparency_group(&mut self) {}
}
