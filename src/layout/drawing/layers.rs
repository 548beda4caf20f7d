//! The layers of a drawing: what is painted at once, and text that has to wait for the fonts.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use docx::wml::properties::{ParagraphProperties, RunProperties};
use docx::wml::units::Points;
use kurbo::{Affine, BezPath, Point, Shape as _};

use super::chart::Chart;
use super::color::Color;
use super::linked_boxes::Link;
use super::shape::is_within_reach;
use crate::model::{Block, Content, Format, Paragraph, Span};
use crate::page::{self, Effect, Frame, Item, NodeId, Size, Stroke, Tag};

/// A line that would have more dashes than this is drawn solid.
pub const MOST_DASHES: f64 = 20_000.0;

pub enum Layer {
    Art(Arc<Frame>),
    Text(TextBox),
    Lettering(Box<Lettering>),
    Chart(Box<Chart>),
    Group(Rc<Group>, Effect),
}

/// Layers that are the same on every page, and so are painted once.
pub struct Group {
    pub layers: Vec<Layer>,
    pub painted: OnceCell<Arc<Frame>>,
}

/// Text within a shape. It is laid out with the pages, since it may hold page fields.
pub struct TextBox {
    /// This is empty in a linked box, whose chain has the text.
    pub blocks: Vec<Block>,
    pub link: Option<Link>,
    /// The room for text, within the insets.
    pub size: Size,
    /// The transform from the room for text to the graphic.
    pub transform: Affine,
    /// The share of the spare height that goes above the text.
    pub vertical_share: f32,
    pub wraps: bool,
    /// Whether all its text is shown. Otherwise lines past the bottom are cut off, as in Word.
    pub grows: bool,
}

/// One line of text in a metafile or in WordArt, set at the size [`Self::EM`].
pub struct Lettering {
    pub paragraph: Paragraph,
    pub transform: Affine,
    pub setting: Setting,
}

pub enum Setting {
    /// The line is set as text, about the origin.
    Text {
        /// The advance of each character. If this is empty, the font's own advances are used.
        advances: Vec<Points>,
        /// The share of its width that lies before the origin.
        share_before: f32,
        level: Level,
    },
    /// The glyphs are drawn as outlines, and stretched over a box.
    Outlines {
        size: Size,
        /// Whether the box holds only their ink, and not the whole height of the line.
        is_trimmed: bool,
        fill: Option<Color>,
        stroke: Option<Stroke>,
    },
}

/// Which height of a line lies at its origin.
#[derive(Clone, Copy)]
pub enum Level {
    Top,
    Baseline,
    Bottom,
}

impl Group {
    pub fn new(layers: Vec<Layer>) -> Rc<Self> {
        let painted = OnceCell::new();
        Rc::new(Self { layers, painted })
    }
}

impl Lettering {
    pub const EM: Points = 20.0;

    pub fn new(text: String, mut font: RunProperties, transform: Affine, setting: Setting) -> Self {
        (font.size, font.complex_size) = (Self::EM, Self::EM);
        let format = Format::new(font, None);
        let span = Span::new(format.clone(), Content::Text(text));
        let mut line = ParagraphProperties::default();
        (line.space_beside_letters, line.space_beside_digits) = (false, false);
        Self {
            paragraph: Paragraph::bare(Rc::new(line), format, vec![span], NodeId(0)),
            transform,
            setting,
        }
    }
}

/// Collects layers in the order of painting.
#[derive(Default)]
pub struct Layers {
    done: Vec<Layer>,
    /// What has been painted since the last finished layer.
    pub art: Frame,
}

impl Layers {
    pub fn push(&mut self, layer: Layer) {
        self.close_art();
        self.done.push(layer);
    }

    fn close_art(&mut self) {
        if !self.art.items.is_empty() {
            let art = std::mem::take(&mut self.art);
            self.done.push(Layer::Art(Arc::new(art)));
        }
    }

    pub fn finish(mut self) -> Vec<Layer> {
        self.close_art();
        self.done
    }

    pub fn into_group(self) -> Rc<Group> {
        Group::new(self.finish())
    }

    /// Adds a group under a transform and a clip, with no effect where none is needed.
    pub fn push_group(&mut self, group: Rc<Group>, transform: Affine, clip: Option<BezPath>) {
        if !transform.is_finite() || !clip.as_ref().is_none_or(is_within_reach) {
            return;
        }
        let is_shift = clip.is_none() && transform.as_coeffs()[..4] == [1.0, 0.0, 0.0, 1.0];
        let effect = Effect { transform, clip };
        match &group.layers[..] {
            [] => {}
            [Layer::Art(art)] if is_shift => {
                let at = page_point(transform.translation().to_point());
                self.art.push_group(at, art.clone(), Tag::Inherited);
            }
            [Layer::Art(art)] => self.art.push_with(page::Point::ZERO, art.clone(), effect),
            _ => self.push(Layer::Group(group, effect)),
        }
    }
}

pub fn page_point(point: Point) -> page::Point {
    page::Point::new(point.x as f32, point.y as f32)
}

pub fn page_size(size: kurbo::Size) -> Size {
    Size::new(size.width as f32, size.height as f32)
}

/// Adds a path that is filled by the even-odd rule, as the shapes of Office are.
pub fn push_shape(frame: &mut Frame, path: BezPath, fill: Option<Color>, stroke: Option<Stroke>) {
    push_path(frame, path, fill, false, stroke);
}

pub fn push_path(
    frame: &mut Frame,
    path: BezPath,
    fill: Option<Color>,
    by_winding: bool,
    mut stroke: Option<Stroke>,
) {
    let fill = fill.filter(|it| it.opacity > 0.0).map(Color::paint);
    if (fill.is_none() && stroke.is_none()) || !is_within_reach(&path) {
        return;
    }
    if let Some(Stroke { dashes, .. }) = &mut stroke
        && !dashes.is_empty()
        && path.perimeter(1.0) > MOST_DASHES * f64::from(dashes.iter().sum::<f32>())
    {
        dashes.clear();
    }
    let shape = page::Shape {
        path,
        fill,
        by_winding,
        stroke,
    };
    frame.push(page::Point::ZERO, Item::Shape(Box::new(shape)));
}
