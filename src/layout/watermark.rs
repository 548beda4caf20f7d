//! A line of text across every page, which is asked for with the file and is not in the document.

use std::sync::Arc;

use docx::wml::color::Rgb;
use docx::wml::units::Points;
use docx::{Document, EditContext, View};
use kurbo::Affine;

use crate::engine::Engine;
use crate::fonts::{Fonts, Library};
use crate::model::Block;
use crate::page::{Effect, Frame, GlyphStyle, Item, Page, Point, Tag};
use crate::{Error, resolve};

/// How much of a page's width and height the watermark may take.
const SHARE_OF_PAGE: f64 = 0.8;
const MAX_HEIGHT: f64 = 180.0;
const INK: Rgb = Rgb([96; 3]);

pub struct Watermark {
    /// The text, with its origin at its middle.
    line: Arc<Frame>,
    width: Points,
    height: Points,
    is_under: bool,
}

impl Watermark {
    /// The watermark lies over the content and lets it show through. With `is_under`, which is for
    /// pages without transparency, it lies under the content, so shading and pictures hide it as
    /// they hide Word's.
    pub fn new(text: &str, is_under: bool, library: &Library) -> Result<Self, Error> {
        // A document of its own gives it a font and a direction, whatever its script.
        let markdown = String::from_iter(text.trim().chars().flat_map(|character| {
            let escape = character.is_ascii_punctuation().then_some('\\');
            escape.into_iter().chain([character])
        }));
        let document = Document::from_reference(None, &markdown, &EditContext::default())?;
        let model = resolve::resolve(&document, View::Final, library)?;
        let Some(Block::Paragraph(paragraph)) = model.sections[0].blocks.first() else {
            return Err(Error::BadOptions("the watermark has no text".into()));
        };
        let mut engine = Engine::new(&model, Fonts::new(library, &document));
        let (plain, width, height) = engine.single_line(paragraph)?;
        engine.fonts.warnings()?;
        let middle = Point::new(-width / 2.0, (height.ascent - height.descent) / 2.0);
        let mut line = Frame::default();
        plain.visit(&mut |item, placed, _| {
            let Item::Text(run) = item else { return };
            let (mut run, at) = (run.clone(), placed.translation());
            run.style.translucent = !is_under;
            run.color = if is_under {
                Rgb::WHITE.mixed(INK, GlyphStyle::TRANSLUCENCE)
            } else {
                INK
            };
            line.push(
                middle + Point::new(at.x as f32, at.y as f32),
                Item::Text(run),
            );
        });
        Ok(Self {
            line: line.into(),
            width,
            height: height.ascent + height.descent,
            is_under,
        })
    }

    pub fn stamp(&self, page: &mut Page) {
        let [width, height] = [self.width, self.height].map(f64::from);
        let angle = f64::from(page.height).atan2(page.width.into());
        let (sine, cosine) = angle.sin_cos();
        let across = f64::from(page.width) / (width * cosine + height * sine);
        let down = f64::from(page.height) / (width * sine + height * cosine);
        let scale = (SHARE_OF_PAGE * across.min(down)).min(MAX_HEIGHT / height);
        let effect = Effect {
            transform: Affine::rotate(-angle) * Affine::scale(scale),
            clip: None,
        };
        let mut mark = Frame::default();
        let centre = Point::new(page.width / 2.0, page.height / 2.0);
        mark.push_with(centre, self.line.clone(), effect);

        let frame = &mut page.frame;
        frame.push_group(Point::ZERO, mark, Tag::Artifact);
        if self.is_under {
            let under_content = usize::from(frame.has_background(page.width));
            frame.items[under_content..].rotate_right(1);
        }
    }
}
