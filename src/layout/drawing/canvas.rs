//! Collects the layers of one drawing, shape by shape.

use std::f64::consts::FRAC_PI_2;

use docx::wml::color::Rgb;
use docx::xml::{Element, Ns};
use kurbo::{Affine, BezPath, Insets, Rect, Shape as _, Size};

use super::color::Color;
use super::layers::{Layers, page_size, push_shape};
use super::linked_boxes::Link;
use super::shape::{Fill, Shape, is_within_reach};
use super::{Graphic, Layer, TextBox};
use crate::Error;
use crate::model::{Backdrop, Block};
use crate::page::{NodeId, Role};
use crate::resolve::Resolver;

/// This bound keeps the display list of a document's drawings under about half a gigabyte.
pub const MOST_WORK: usize = 8_000_000;

pub struct Canvas<'r, 'a> {
    pub resolver: &'r mut Resolver<'a>,
    /// The part whose relationships the shapes refer to.
    pub part: &'a str,
    pub node: NodeId,
    /// The node of the paragraph that holds the drawing.
    pub parent: NodeId,
    backdrop: Backdrop,
    pub layers: Layers,
    /// Whether the drawing is a group, and not one shape.
    pub is_group: bool,
    fitted: Option<Box<Shape>>,
}

/// How text is set in a shape.
pub struct TextBody {
    pub insets: Insets,
    /// The quarter turns of the text, clockwise from the shape's own direction.
    pub quarter_turns: i8,
    /// Whether it stays level when the shape is turned.
    pub is_upright: bool,
    pub vertical_share: f32,
    pub wraps: bool,
    pub grows: bool,
    pub link: Option<Link>,
}

pub fn too_intricate() -> Error {
    Error::TooLarge(
        "its drawings are too intricate to draw; replace the largest with bitmaps".into(),
    )
}

impl<'r, 'a> Canvas<'r, 'a> {
    /// Begins a canvas for the drawing `root`. Boxes and lines that have no description are not
    /// tagged as a figure.
    pub fn new(
        resolver: &'r mut Resolver<'a>,
        root: &Element,
        description: &str,
        parent: NodeId,
        backdrop: Backdrop,
    ) -> Self {
        let is_picture = |it: &Element| it.is(Ns::Drawing, "blip") || it.is(Ns::Vml, "imagedata");
        let role = if description.is_empty() && !root.descendants().any(is_picture) {
            Role::Division
        } else {
            Role::Figure(description.to_owned())
        };
        Self {
            node: resolver.node(Some(parent), role),
            part: resolver.part,
            resolver,
            parent,
            backdrop,
            layers: Layers::default(),
            is_group: false,
            fitted: None,
        }
    }

    pub fn finish(self, size: Size) -> Graphic {
        Graphic {
            size: page_size(size),
            effects: [0.0; 4],
            depth: 0.0,
            share_of_line: None,
            layers: self.layers.finish(),
            fitted: self.fitted,
            node: self.node,
        }
    }

    pub fn warn(&mut self, warning: &'static str) {
        self.resolver.warnings.insert(warning);
    }

    /// Counts work, in units of about a point of a path, towards the bound for one document.
    pub fn spend(&mut self, work: usize) -> Result<(), Error> {
        let spent = &mut self.resolver.drawings.spent;
        *spent = spent.saturating_add(work);
        if *spent > MOST_WORK {
            return Err(too_intricate());
        }
        Ok(())
    }

    pub fn draw(&mut self, shape: &Shape) -> Result<(), Error> {
        shape.paint_shadow(&mut self.layers);
        let area = shape.place.size.to_rect();
        let mut layers = Layers::default();
        let image = shape.image.clone().map(Fill::Image);
        for path in &shape.geometry.paths {
            let Some(lighting) = path.lighting else {
                continue;
            };
            for fill in shape.fill.iter().chain(&image) {
                self.fill(fill, &path.curve, lighting, area, &mut layers)?;
            }
        }
        shape.paint_edge(&mut layers.art);
        (self.layers).push_group(layers.into_group(), shape.place.transform, None);
        Ok(())
    }

    fn fill(
        &mut self,
        fill: &Fill,
        curve: &BezPath,
        lighting: f32,
        area: Rect,
        layers: &mut Layers,
    ) -> Result<(), Error> {
        if let Fill::Solid(color) = fill {
            push_shape(
                &mut layers.art,
                curve.clone(),
                Some(color.lit(lighting)),
                None,
            );
            return Ok(());
        }
        if !is_within_reach(curve) {
            return Ok(());
        }
        // The tail of a callout lies outside its box.
        let reach = area.union(curve.bounding_box());
        let mut inner = Layers::default();
        let mut overflows = true;
        match fill {
            Fill::Solid(_) => {}
            Fill::Gradient(gradient) => self.paint_gradient(gradient, reach, &mut inner)?,
            Fill::Image(image) | Fill::Pattern(image, _) => {
                overflows = image.tiles.is_some();
                self.paint_image(image, reach, &mut inner)?;
            }
        }
        if lighting != 0.0 {
            let light = Color::from(if lighting < 0.0 {
                Rgb::BLACK
            } else {
                Rgb::WHITE
            });
            push_shape(
                &mut inner.art,
                curve.clone(),
                Some(light.faded(lighting.abs())),
                None,
            );
        }
        let is_whole_box = curve.elements().len() <= 6 && curve.area().abs() >= reach.area() - 0.01;
        let clip = (overflows || !is_whole_box).then(|| curve.clone());
        layers.push_group(inner.into_group(), Affine::IDENTITY, clip);
        Ok(())
    }

    /// What lies behind the text of a shape, whose style gives automatic text the colour `text`.
    pub fn backdrop(&self, shape: &Shape, text: Option<Rgb>) -> Backdrop {
        let ground = self.backdrop.fill.unwrap_or(Rgb::WHITE);
        let color = shape.fill.as_ref().and_then(Fill::color);
        let fill = color.map(|it| it.over(ground)).or(self.backdrop.fill);
        Backdrop { fill, text }
    }

    /// Sets a `w:txbxContent` in a shape. In a chain of linked boxes, only the first has such
    /// content.
    pub fn text_box(
        &mut self,
        shape: &Shape,
        content: Option<&'a Element>,
        mut body: TextBody,
        color: Option<Rgb>,
    ) -> Result<(), Error> {
        // Word keeps text inside the shape's line.
        let rim = shape.line.as_ref().map_or(0.0, |line| line.width / 2.0);
        body.insets = body.insets + Insets::uniform(rim);
        let mut blocks = Vec::new();
        if let Some(content) = content {
            let node = self.resolver.node(Some(self.parent), Role::Division);
            let backdrop = self.backdrop(shape, color);
            let was_in_box = std::mem::replace(&mut self.resolver.drawings.chains.is_in_box, true);
            blocks = (self.resolver).story(self.part, content, Some(node), backdrop)?;
            self.resolver.drawings.chains.is_in_box = was_in_box;
        }
        if let Some(link) = body.link.as_ref().filter(|link| link.place == 0) {
            link.chain
                .blocks
                .get_or_init(|| std::mem::take(&mut blocks));
        }
        if body.grows && !self.is_group && shape.is_plain_box() {
            self.layers = Layers::default();
            self.fitted = Some(Box::new(shape.clone()));
        }
        self.set_text(shape, blocks, &body);
        Ok(())
    }

    pub fn set_text(&mut self, shape: &Shape, blocks: Vec<Block>, body: &TextBody) {
        let area = shape.geometry.text_area - body.insets;
        let center = shape.place.transform * area.center();
        // Text is never mirrored: flipped across it stays as it is, and flipped down it is turned over.
        let [.., down_x, down_y, _, _] = shape.place.transform.as_coeffs();
        let mut angle = (-down_x).atan2(down_y);
        let mut is_sideways = body.quarter_turns % 2 != 0;
        if body.is_upright {
            is_sideways ^= angle.sin().abs() > angle.cos().abs();
            angle = 0.0;
        }
        let (mut length, mut depth) = (area.width(), area.height());
        if is_sideways {
            (length, depth) = (depth, length);
        }
        // A box that grows may be stored with less room than its insets take.
        let size = Size::new(
            length.max(0.0),
            if body.grows { depth } else { depth.max(0.0) },
        );
        let transform = Affine::translate(size.to_vec2() / -2.0)
            .then_rotate(angle + f64::from(body.quarter_turns) * FRAC_PI_2)
            .then_translate(center.to_vec2());
        if let Some(Link { chain, place }) = &body.link {
            chain.rooms.borrow_mut().insert(*place, page_size(size));
        }
        self.layers.push(Layer::Text(TextBox {
            blocks,
            link: body.link.clone(),
            size: page_size(size),
            transform,
            vertical_share: body.vertical_share,
            wraps: body.wraps,
            grows: body.grows,
        }));
    }
}
