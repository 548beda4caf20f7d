//! Drawings: what they show, and where they stand.
//!
//! `dml` and `vml` read Word's two drawing languages into one kind of `Shape`, which a `Canvas`
//! paints. Whatever they cannot draw, they name.

mod barcode;
mod canvas;
mod chart;
mod color;
mod dml;
mod gradient;
mod layers;
mod lettering;
mod line;
mod linked_boxes;
mod metafile;
mod paint_shape;
mod picture;
mod pixels;
mod placement;
mod shape;
mod svg;
mod vml;
mod vml_style;

use std::sync::Arc;

use docx::wml::units::Points;
use docx::xml::{Element, Ns};
use rustc_hash::FxHashMap;

pub use barcode::barcode;
pub use layers::{Layer, TextBox};
pub use linked_boxes::Link;
pub use placement::{Axis, Base, Placement, Position, Wrap};

use crate::Error;
use crate::model::{Backdrop, Content, Float};
use crate::page::{NodeId, Size};
use crate::resolve::Resolver;

/// What a drawing shows, with its origin at its top left.
pub struct Graphic {
    pub size: Size,
    /// The room that shadows and rotation need at its left, top, right and bottom.
    pub effects: [Points; 4],
    /// How far its bottom lies under the baseline, when it stands in a line.
    pub depth: Points,
    /// For a horizontal rule, the share of its line that it takes, whatever its size says.
    pub share_of_line: Option<f32>,
    /// The layers in the order of painting.
    pub layers: Vec<Layer>,
    /// The shape of a box that takes the size of its text. The text is then the only layer, and the
    /// shape is painted under it.
    pub fitted: Option<Box<shape::Shape>>,
    pub node: NodeId,
}

impl Graphic {
    /// Scales a picture down to a height, if it is taller.
    pub fn shrink_to(&mut self, height: Points) {
        let scale = (height / self.size.height).min(1.0);
        self.size = Size::new(self.size.width * scale, self.size.height * scale);
        let group = layers::Group::new(std::mem::take(&mut self.layers));
        let mut scaled = layers::Layers::default();
        scaled.push_group(group, kurbo::Affine::scale(scale.into()), None);
        self.layers = scaled.finish();
    }
}

/// What the drawings of a document share.
#[derive(Default)]
pub struct Shared<'a> {
    /// The `v:shapetype` elements of each part, by their ids.
    shape_types: FxHashMap<&'a str, FxHashMap<String, &'a Element>>,
    chains: linked_boxes::Chains<'a>,
    /// The recoloured bitmaps, and then the played vector pictures. The key is a file of
    /// [`Resolver::files`] and a description of what was done to it.
    recolored: FxHashMap<(*const Vec<u8>, String), Arc<Vec<u8>>>,
    vectors: FxHashMap<(*const Vec<u8>, String), metafile::Played>,
    /// The work so far on what a small file can multiply: metafiles, diagrams, tiles and gradients.
    spent: usize,
}

/// A drawing, and where it stands if it floats.
type Drawing = (Graphic, Option<Placement>);

fn effect_extent(holder: &Element) -> [Points; 4] {
    let extent = holder.child(Ns::WordDrawing, "effectExtent");
    ["l", "t", "r", "b"].map(|side| extent.and_then(|it| it.emu_points(side)).unwrap_or(0.0))
}

/// The children of an element, with the fallback in place of each choice of markup.
fn plain_children(parent: &Element) -> impl Iterator<Item = &Element> {
    parent.children().iter().flat_map(|child| {
        if !child.is(Ns::Compatibility, "AlternateContent") {
            return std::slice::from_ref(child);
        }
        child.children().last().map_or(&[], Element::children)
    })
}

/// What a `w:drawing`, `w:pict` or `w:object` puts in its paragraph, whose node is `parent`.
pub fn resolve<'a>(
    resolver: &mut Resolver<'a>,
    element: &'a Element,
    parent: NodeId,
    backdrop: Backdrop,
) -> Result<Vec<Content>, Error> {
    let mut contents = Vec::new();
    for child in plain_children(element) {
        let drawing = match child.name() {
            (Ns::WordDrawing, _) => dml::drawing(resolver, child, parent, backdrop)?,
            (Ns::Vml, "shapetype") => None,
            (Ns::Vml, _) => vml::drawing(resolver, child, parent, backdrop)?,
            (Ns::W, "drawing") => {
                contents.extend(resolve(resolver, child, parent, backdrop)?);
                None
            }
            // An embedded object is shown by the preview that stands beside these.
            (Ns::W, "control" | "objectEmbed" | "objectLink" | "movie")
            | (Ns::VmlOffice | Ns::VmlWord, _) => None,
            (_, name) => {
                resolver.unknown(format!("the element {name:.40} in a drawing"));
                None
            }
        };
        contents.extend(drawing.map(|(graphic, placement)| match placement {
            Some(placement) => Content::Float(Box::new(Float { graphic, placement })),
            None => Content::Inline(Box::new(graphic)),
        }));
    }
    Ok(contents)
}
