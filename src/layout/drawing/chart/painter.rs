//! Paints the shapes and the text of a chart.

use std::rc::Rc;

use docx::wml::properties::{Alignment, ParagraphProperties};
use docx::wml::sections::Grid;
use kurbo::{Affine, BezPath, Point, Rect, Shape as _, Size, Vec2};

use super::model::{Caption, Chart, Font, Look, Marker, Words};
use crate::Error;
use crate::drawing::layers::push_shape;
use crate::drawing::line::{Line, polyline};
use crate::engine::Engine;
use crate::inline::{Measure, fit_line, paint_line};
use crate::model::{Break, Content, Paragraph, Span};
use crate::page::{self, Effect, Frame, NodeId};

/// This is wider than any text that must not wrap.
pub const UNWRAPPED: f64 = 4000.0;
pub const MIDDLE: Vec2 = Vec2::new(0.5, 0.5);

pub struct Painter<'p, 'a> {
    engine: &'p mut Engine<'a>,
    pub chart: &'p Chart,
    pub frame: Frame,
    /// The data labels, which go over every series.
    pub labels: Frame,
}

/// Some lines of text.
pub struct Block {
    frame: Frame,
    /// The distance from the frame's origin to the left edge of the text.
    left: f64,
    /// The size of the text before it is turned.
    pub size: Size,
    pub degrees: f64,
}

impl Block {
    pub fn bounds(&self) -> Size {
        let turn = Affine::rotate(self.degrees.to_radians());
        turn.transform_rect_bbox(self.size.to_rect()).size()
    }

    /// The area that the text covers when the point at the shares `anchor` of its bounds lies at
    /// `at`.
    pub fn area(&self, at: Point, anchor: Vec2) -> Rect {
        let size = self.bounds();
        let origin = at - Vec2::new(anchor.x * size.width, anchor.y * size.height);
        Rect::from_origin_size(origin, size)
    }
}

impl Font {
    pub fn em(&self) -> f64 {
        self.format.properties.size.into()
    }

    pub fn caption(&self, text: &str) -> Caption {
        Caption {
            runs: vec![(Words::Plain(text.into()), self.format.clone())],
            font: self.clone(),
        }
    }
}

impl<'p, 'a> Painter<'p, 'a> {
    pub fn new(engine: &'p mut Engine<'a>, chart: &'p Chart) -> Self {
        let (frame, labels) = Default::default();
        Self {
            engine,
            chart,
            frame,
            labels,
        }
    }

    pub fn shape(&mut self, path: &BezPath, look: &Look) {
        push_shape(&mut self.frame, path.clone(), look.fill, None);
        self.stroke(path, &look.line);
    }

    pub fn rectangle(&mut self, area: Rect, look: &Look) {
        self.shape(&area.to_path(0.1), look);
    }

    pub fn stroke(&mut self, path: &BezPath, line: &Option<Line>) {
        if let Some(line) = line.as_ref().filter(|_| path.elements().len() > 1) {
            line.paint(path, path.control_box(), 0.0, &mut self.frame);
        }
    }

    pub fn segment(&mut self, from: Point, to: Point, line: &Option<Line>) {
        self.stroke(&polyline([from, to], false), line);
    }

    pub fn marker(&mut self, marker: &Marker, at: Point, largest: f64) {
        let path = BezPath::from_svg(marker.outline).expect("a test draws every marker");
        let place = Affine::scale(marker.size.min(largest) / 2.0).then_translate(at.to_vec2());
        self.shape(&(place * path), &marker.look);
    }

    /// Paints only within an area.
    pub fn clipped(&mut self, area: Rect, paint: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.frame);
        paint(self);
        let inner = std::mem::replace(&mut self.frame, outer);
        let effect = Effect {
            transform: Affine::IDENTITY,
            clip: Some(area.to_path(0.1)),
        };
        self.frame.push_with(page::Point::ZERO, inner, effect);
    }

    pub fn raise_labels(&mut self) {
        self.frame.items.append(&mut self.labels.items);
    }

    pub fn text(&mut self, text: &str, font: &Font, width: f64) -> Result<Block, Error> {
        self.caption(&font.caption(text), width)
    }

    pub fn caption(&mut self, caption: &Caption, width: f64) -> Result<Block, Error> {
        self.aligned(caption, width, Alignment::Center)
    }

    pub fn aligned(
        &mut self,
        caption: &Caption,
        width: f64,
        alignment: Alignment,
    ) -> Result<Block, Error> {
        let mut spans = Vec::new();
        for (words, format) in &caption.runs {
            let Words::Plain(text) = words else { continue };
            let line = |line: &str| [Content::Break(Break::Line), Content::Text(line.into())];
            spans.extend(
                text.split('\n')
                    .flat_map(line)
                    .skip(1)
                    .map(|content| Span::new(format.clone(), content)),
            );
        }
        let mut format = ParagraphProperties::default();
        format.alignment = alignment;
        let mark = caption.font.format.clone();
        let paragraph = Paragraph::bare(Rc::new(format), mark, spans, NodeId(0));
        let (engine, grid) = (&mut *self.engine, Grid::default());
        let shaped = engine.shaped(&paragraph, grid)?;
        let width = width.max(2.0 * caption.font.em()) as f32;
        let mut measure = Measure::new(width, engine.indents(&paragraph, grid), true);
        measure.may_hyphenate = false;
        let (mut frame, mut widest, mut top, mut from) = (Frame::default(), 0f32, 0.0, 0);
        while from < shaped.atoms.len() {
            let line = fit_line(engine, &paragraph, &shaped, from, &measure);
            let height = engine.line_height(&paragraph, &shaped, std::slice::from_ref(&line), None);
            let place = (page::Point::new(0.0, top + height.baseline), width);
            paint_line(
                engine, &paragraph, &shaped, &line, place, &height, &mut frame,
            );
            (widest, top) = (widest.max(line.width()), top + height.total);
            from = line.atoms.end.max(from + 1);
        }
        let share = if alignment == Alignment::Center {
            0.5
        } else {
            0.0
        };
        Ok(Block {
            frame,
            left: (share * (width - widest).max(0.0)).into(),
            size: Size::new(widest.into(), top.into()),
            degrees: caption.font.degrees.unwrap_or(0.0),
        })
    }

    /// Paints text so that the point at the shares `anchor` of its bounds lies at `at`.
    pub fn place(&mut self, block: Block, at: Point, anchor: Vec2) {
        let center = block.area(at, anchor).center();
        let transform = Affine::translate(block.size.to_vec2() / -2.0 - Vec2::new(block.left, 0.0))
            .then_rotate(block.degrees.to_radians())
            .then_translate(center.to_vec2());
        if transform.is_finite() {
            let clip = None;
            (self.frame).push_with(page::Point::ZERO, block.frame, Effect { transform, clip });
        }
    }

    pub fn boxed(&mut self, block: Block, at: Point, anchor: Vec2, look: &Look) {
        self.rectangle(block.area(at, anchor).inflate(3.0, 1.5), look);
        self.place(block, at, anchor);
    }
}
