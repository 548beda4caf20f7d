//! A page's content stream: the operators that paint its frame, marked with their structure.

use docx::wml::color::Rgb;
use kurbo::{Affine, BezPath, PathEl, Point, QuadBez, Rect};

use super::Shared;
use super::resources::{Opacity, Resources};
use super::syntax::{Syntax, hundredths, nearest};
use super::text::Typesetter;
use crate::Error;
use crate::page::{
    self, Effect, Frame, GlyphRun, GlyphStyle, Item, NodeId, Page, Paint, Picture, Shape, Tag,
};

pub struct Painter<'a, 'b> {
    out: &'b mut Syntax,
    shared: &'b mut Shared<'a>,
    space: Space,
    state: State,
    /// The start of the current line in hundredths, while a text object is open.
    line: Option<(i32, i32)>,
    /// The open sequence of marked content. It belongs to a node, or is an artifact.
    marked: Option<Option<NodeId>>,
    resources: Resources,
}

/// The coordinates that operators are written in. Their unit is about a point on the page, however
/// an effect scales its frame, so that two decimals are always enough.
#[derive(Clone, Copy)]
struct Space {
    /// The number of these units in one of the frame's. Unlike the frame's, their y grows upward.
    scale: f64,
    to_page: Affine,
}

/// What the graphics state holds, so that nothing is set twice.
#[derive(Clone, Copy, Default)]
struct State {
    fill: Rgb,
    stroke: Rgb,
    opacity: Opacity,
    /// The width of a solid line in hundredths, and whether it is round. This is unknown at first,
    /// and after a dashed line.
    solid_line: Option<(i32, bool)>,
    font: Option<(usize, i32)>,
    text_mode: u8,
}

impl Space {
    fn place(self, origin: Point, x: impl Into<f64>, y: impl Into<f64>) -> Point {
        origin + (x.into() * self.scale, -y.into() * self.scale)
    }

    fn rectangle(self, origin: Point, size: page::Size) -> Rect {
        Rect::from_points(origin, self.place(origin, size.width, size.height))
    }
}

impl<'a, 'b> Painter<'a, 'b> {
    pub fn paint(
        page: &'a Page,
        shared: &'b mut Shared<'a>,
        out: &'b mut Syntax,
    ) -> Result<Resources, Error> {
        let mut painter = Self {
            out,
            shared,
            space: Space {
                scale: 1.0,
                to_page: Affine::IDENTITY,
            },
            state: State::default(),
            line: None,
            marked: None,
            resources: Resources::default(),
        };
        let top_left = Point::new(0.0, page.height.into());
        painter.frame(&page.frame, top_left, Tag::Inherited)?;
        painter.end_marked();
        Ok(painter.resources)
    }

    fn frame(&mut self, frame: &'a Frame, origin: Point, tag: Tag) -> Result<(), Error> {
        let node = match tag {
            Tag::Node(node) => Some(node),
            Tag::Inherited | Tag::Artifact => None,
        };
        for (at, item) in &frame.items {
            let at = self.space.place(origin, at.x, at.y);
            match item {
                Item::Group(group) => match &group.effect {
                    None => self.frame(&group.frame, at, tag.around(group.tag))?,
                    Some(effect) => self.effect(effect, &group.frame, at, tag.around(group.tag))?,
                },
                Item::Text(run) => self.text(run, at, node),
                Item::Rectangle(size, color) => {
                    self.mark_decoration(node);
                    self.set_opacity(Opacity::default());
                    self.set_fill(*color);
                    self.rectangle(self.space.rectangle(at, *size));
                }
                Item::Shape(shape) => self.shape(shape, at, node),
                Item::Picture(picture) => self.picture(picture, at, node)?,
                Item::Link(size, target) => {
                    let area = self.space.rectangle(at, *size);
                    let area = self.space.to_page.transform_rect_bbox(area);
                    if let Some(annotation) = self.shared.add_link(area, target, node) {
                        self.resources.annotations.push(annotation);
                        // Text that follows must come after the link in the structure.
                        self.end_marked();
                    }
                }
                Item::Mark(_) => {}
            }
        }
        Ok(())
    }

    fn effect(
        &mut self,
        effect: &Effect,
        frame: &'a Frame,
        at: Point,
        tag: Tag,
    ) -> Result<(), Error> {
        let outer = self.space;
        let flipped = |scale: f64| Affine::scale_non_uniform(scale, -scale);
        let placed = (flipped(outer.scale) * effect.transform).then_translate(at.to_vec2());
        let scale = placed.determinant().abs().sqrt();
        if !scale.is_normal() {
            return Ok(());
        }
        let matrix = placed * flipped(scale.recip());
        self.end_marked();
        let saved = self.state;
        self.out.word("q ");
        for factor in &matrix.as_coeffs()[..4] {
            self.out.fixed::<5>(nearest(factor * 1e5));
        }
        self.out.point(matrix.translation().to_point()).word("cm\n");
        self.space = Space {
            scale,
            to_page: outer.to_page * matrix,
        };
        if let Some(clip) = &effect.clip {
            if clip.is_empty() {
                self.out.word("0 0 0 0 re ");
            } else {
                self.path(clip, Point::ZERO);
            }
            self.out.word("W n\n");
        }
        self.frame(frame, Point::ZERO, tag)?;
        self.end_marked();
        self.out.word("Q\n");
        (self.state, self.space) = (saved, outer);
        Ok(())
    }

    fn text(&mut self, run: &'a GlyphRun, at: Point, node: Option<NodeId>) {
        let size = hundredths(f64::from(run.size) * self.space.scale);
        if run.glyphs.is_empty() || size <= 0 {
            return;
        }
        self.mark(node);
        self.set_opacity(Opacity::new(run.style.opacity(), run.style.opacity()));
        self.set_fill(run.color);
        let mode = if run.style.hollow {
            1
        } else {
            2 * u8::from(run.style.embolden)
        };
        if mode != 0 {
            self.set_stroke(run.color);
            self.set_line(run.size * GlyphStyle::EMBOLDENING, &[], true);
        }
        if self.line.is_none() {
            self.out.word("BT ");
        }
        if std::mem::replace(&mut self.state.text_mode, mode) != mode {
            self.out.integer(mode).word(" Tr ");
        }
        let (x, y) = (hundredths(at.x), hundredths(at.y));
        let (from_x, from_y) = self.line.replace((x, y)).unwrap_or_default();
        self.out.fixed::<2>(x - from_x).fixed::<2>(y - from_y);
        self.out.word("Td");
        let typesetter = Typesetter {
            out: self.out,
            file: &mut self.shared.file,
            fonts: &mut self.shared.fonts,
            selected: &mut self.state.font,
            used: &mut self.resources.fonts,
            run,
            size,
            ems: self.space.scale * 100.0 / f64::from(size),
        };
        typesetter.write();
    }

    /// The edges are rounded, not the lengths, so that neighbours meet.
    fn rectangle(&mut self, area: Rect) {
        let [left, bottom, right, top] = [area.x0, area.y0, area.x1, area.y1].map(hundredths);
        // Readers would draw a rectangle without area as a thin line.
        if left < right && bottom < top {
            for length in [left, bottom, right - left, top - bottom] {
                self.out.fixed::<2>(length);
            }
            self.out.word("re f\n");
        }
    }

    fn shape(&mut self, shape: &Shape, at: Point, node: Option<NodeId>) {
        let operator = match (&shape.fill, &shape.stroke) {
            _ if shape.path.is_empty() => return,
            (None, None) => return,
            (Some(_), None) if shape.by_winding => "f\n",
            (Some(_), Some(_)) if shape.by_winding => "B\n",
            (Some(_), None) => "f*\n",
            (None, Some(_)) => "S\n",
            (Some(_), Some(_)) => "B*\n",
        };
        self.mark_decoration(node);
        let (mut fill_opacity, mut stroke_opacity) = (1.0, 1.0);
        if let Some(Paint::Solid(color, opacity)) = shape.fill {
            self.set_fill(color);
            fill_opacity = opacity;
        }
        if let Some(stroke) = &shape.stroke {
            let Paint::Solid(color, opacity) = stroke.paint;
            self.set_stroke(color);
            self.set_line(stroke.width, &stroke.dashes, stroke.round);
            stroke_opacity = opacity;
        }
        self.set_opacity(Opacity::new(fill_opacity, stroke_opacity));
        self.path(&shape.path, at);
        self.out.word(operator);
    }

    fn path(&mut self, path: &BezPath, origin: Point) {
        let space = self.space;
        let place = |point: Point| space.place(origin, point.x, point.y);
        let (mut start, mut pen) = (Point::ZERO, Point::ZERO);
        for element in path.elements() {
            match *element {
                PathEl::MoveTo(to) => {
                    start = to;
                    self.out.point(place(to)).word("m ")
                }
                PathEl::LineTo(to) => self.out.point(place(to)).word("l "),
                PathEl::QuadTo(control, to) => {
                    let cubic = QuadBez::new(pen, control, to).raise();
                    self.out.point(place(cubic.p1)).point(place(cubic.p2));
                    self.out.point(place(to)).word("c ")
                }
                PathEl::CurveTo(first, second, to) => {
                    self.out.point(place(first)).point(place(second));
                    self.out.point(place(to)).word("c ")
                }
                PathEl::ClosePath => self.out.word("h "),
            };
            pen = element.end_point().unwrap_or(start);
        }
    }

    fn picture(
        &mut self,
        picture: &'a Picture,
        at: Point,
        node: Option<NodeId>,
    ) -> Result<(), Error> {
        let area = self.space.rectangle(at, picture.size);
        if hundredths(area.width().min(area.height())) == 0 {
            return Ok(());
        }
        let image = (self.shared.pictures).image(picture, &mut self.shared.file)?;
        self.resources.images.insert(image);
        self.end_text();
        self.mark(node);
        self.set_opacity(Opacity::new(picture.opacity, 1.0));
        self.out.word("q ").length(area.width()).word("0 0 ");
        self.out.length(area.height()).point(area.origin());
        self.out.word("cm/I").integer(image.get()).word(" Do Q\n");
        Ok(())
    }

    /// Makes what is painted next the content of `node`, or else an artifact.
    fn mark(&mut self, node: Option<NodeId>) {
        if self.marked == Some(node) {
            return;
        }
        self.end_marked();
        self.marked = Some(node);
        match node {
            Some(node) => self.shared.structure.begin_content(node, self.out),
            None => {
                self.out.word("/Artifact BMC\n");
            }
        }
    }

    /// A rule or a shape is an artifact, unless it is in a figure or in the middle of a node's text.
    fn mark_decoration(&mut self, node: Option<NodeId>) {
        self.end_text();
        if self.marked != Some(node) {
            self.mark(node.filter(|&node| self.shared.structure.is_figure(node)));
        }
    }

    fn end_marked(&mut self) {
        self.end_text();
        if self.marked.take().is_some() {
            self.out.word("EMC\n");
        }
    }

    fn end_text(&mut self) {
        if self.line.take().is_some() {
            self.out.word("ET ");
        }
    }

    fn set_fill(&mut self, color: Rgb) {
        if std::mem::replace(&mut self.state.fill, color) != color {
            self.color(color).word("rg ");
        }
    }

    fn set_stroke(&mut self, color: Rgb) {
        if std::mem::replace(&mut self.state.stroke, color) != color {
            self.color(color).word("RG ");
        }
    }

    /// Writes a colour. Its channels are rounded upward, so that readers that truncate get the same
    /// byte as those that round.
    fn color(&mut self, color: Rgb) -> &mut Syntax {
        for channel in color.0 {
            (self.out).fixed::<3>((u32::from(channel) * 1000).div_ceil(255) as i32);
        }
        self.out
    }

    fn set_line(&mut self, width: f32, dashes: &[f32], is_round: bool) {
        let units = |length: f32| hundredths(f64::from(length) * self.space.scale).max(0);
        let is_solid = dashes.iter().all(|&dash| units(dash) == 0);
        let line = is_solid.then_some((units(width), is_round));
        if std::mem::replace(&mut self.state.solid_line, line) == line && is_solid {
            return;
        }
        self.out.fixed::<2>(units(width));
        (self.out).word(if is_round { "w 1 J 1 j[" } else { "w 0 J 0 j[" });
        for &dash in dashes.iter().filter(|_| !is_solid) {
            self.out.fixed::<2>(units(dash));
        }
        self.out.word("]0 d ");
    }

    fn set_opacity(&mut self, opacity: Opacity) {
        if std::mem::replace(&mut self.state.opacity, opacity) != opacity {
            self.resources.opacities.insert(opacity);
            self.out.word("/").word(&opacity.name()).word(" gs ");
        }
    }
}
