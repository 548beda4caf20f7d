//! The display list: what is on each page. PDF, PNG and page numbers all come from it.
//!
//! Lengths are points. The origin is at the top left, and y grows downward.

use std::ops::Range;
use std::sync::Arc;

use docx::BlockId;
use docx::wml::color::Rgb;
use docx::wml::units::Points;
use kurbo::{Affine, BezPath};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fonts::Face;

/// A document that has been laid out.
#[derive(Clone, Default)]
pub struct Pages {
    pub pages: Vec<Page>,
    /// The index of the page of each [anchor](Mark::Anchor) that is not in a header or a footer.
    pub anchors: FxHashMap<Arc<str>, usize>,
    /// The logical structure. A node comes after its parent, and siblings are in reading order.
    pub structure: Vec<Node>,
    pub title: Option<String>,
    /// The language of most of the text, as a BCP 47 tag.
    pub language: Option<String>,
    /// Substituted fonts and absent pictures, a sentence each.
    pub warnings: Vec<String>,
    /// Whether the pages lack a detail that another renderer may draw. The warnings name it.
    pub lacks_details: bool,
}

#[derive(Clone)]
pub struct Page {
    pub width: Points,
    pub height: Points,
    /// The number that the page shows, such as `7` or `iv`.
    pub label: String,
    pub frame: Frame,
}

/// Items in the order of painting, each with the place of its origin.
#[derive(Clone, Default)]
pub struct Frame {
    pub items: Vec<(Point, Item)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: Points,
    pub y: Points,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub width: Points,
    pub height: Points,
}

#[derive(Clone)]
pub enum Item {
    Group(Group),
    /// Some text, whose origin is the left end of its baseline.
    Text(GlyphRun),
    /// A filled rectangle, such as shading or a plain rule.
    Rectangle(Size, Rgb),
    Shape(Box<Shape>),
    Picture(Box<Picture>),
    /// An area that can be clicked.
    Link(Size, Target),
    /// A place that paints nothing.
    Mark(Mark),
}

/// Groups share their frames, so a header is built once for all its pages.
#[derive(Clone)]
pub struct Group {
    pub frame: Arc<Frame>,
    pub tag: Tag,
    pub effect: Option<Box<Effect>>,
}

#[derive(Clone)]
pub struct Effect {
    /// The transform from the frame's coordinates to those whose origin is the group's place.
    pub transform: Affine,
    /// The clip is in the frame's coordinates.
    pub clip: Option<BezPath>,
}

/// What the text and pictures of a group are in the logical structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// The content has the tag of the group around it. At the top of a page, it is an artifact.
    Inherited,
    /// The content is outside the structure, as a header or a repeated row is. This outranks any
    /// tag within.
    Artifact,
    Node(NodeId),
}

/// An index into [`Pages::structure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub u32);

#[derive(Clone, Debug)]
pub struct Node {
    /// The parent, or `None` for a child of the document itself. A node may turn out to have no
    /// content on any page.
    pub parent: Option<NodeId>,
    pub role: Role,
    /// The node's language, where that is not the document's.
    pub language: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Paragraph,
    /// A heading, with a level from 1 to 9 and its text for the outline.
    Heading(u8, String),
    List,
    ListItem,
    Label,
    ListBody,
    Table,
    Row,
    Cell {
        is_heading: bool,
        columns: u16,
        rows: u32,
    },
    /// A figure, with its alternative text.
    Figure(String),
    /// An equation, with its linear form.
    Formula(String),
    Note,
    /// A text box.
    Division,
}

#[derive(Clone)]
pub struct GlyphRun {
    pub face: Arc<Face>,
    pub size: Points,
    pub color: Rgb,
    pub style: GlyphStyle,
    /// The characters that the glyphs stand for, in logical order.
    pub text: String,
    /// The glyphs from left to right.
    pub glyphs: Vec<Glyph>,
}

/// What is done to outlines because the face lacks it, or the formatting asks for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GlyphStyle {
    /// The glyphs are also stroked, with a line of [`Self::EMBOLDENING`] em.
    pub embolden: bool,
    /// The glyphs are sheared by [`Self::SLANT`].
    pub slant: bool,
    /// The glyphs are stroked and not filled.
    pub hollow: bool,
    /// The glyphs are painted with an opacity of [`Self::TRANSLUCENCE`].
    pub translucent: bool,
}

impl GlyphStyle {
    pub const EMBOLDENING: f32 = 0.03;
    pub const SLANT: f32 = 0.22;
    pub const TRANSLUCENCE: f32 = 0.25;

    pub fn opacity(self) -> f32 {
        if self.translucent {
            Self::TRANSLUCENCE
        } else {
            1.0
        }
    }
}

/// A glyph takes only sixteen bytes, since a long document has millions.
#[derive(Clone, Debug, PartialEq)]
pub struct Glyph {
    pub look: Look,
    /// How far the pen moves, which need not be the glyph's own advance.
    pub advance: Points,
    /// The bytes of the run's text that the glyph's cluster stands for. All glyphs of a cluster
    /// have the same range.
    pub text: Range<u16>,
}

/// Which outline a glyph has and where that stands, whatever the size of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Look {
    pub id: u16,
    /// The factor by which the outline is widened.
    pub stretch: Fixed,
    /// The offset from the pen to the glyph's origin, rightward and downward, in ems.
    pub offset: [Fixed; 2],
}

/// A number between -8 and 8, in 4096ths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fixed(pub i16);

impl Fixed {
    pub fn new(value: f32) -> Self {
        Self((value * 4096.0 + 0.5_f32.copysign(value)) as i16)
    }

    pub fn get(self) -> f32 {
        f32::from(self.0) / 4096.0
    }
}

impl Look {
    pub fn new(id: u16, stretch: f32, offset: [f32; 2]) -> Self {
        Self {
            id,
            stretch: Fixed::new(stretch),
            offset: offset.map(Fixed::new),
        }
    }

    /// The offset from the pen to the glyph's origin, in text of this size.
    pub fn offset_at(self, size: Points) -> Point {
        Point::new(self.offset[0].get() * size, self.offset[1].get() * size)
    }
}

#[derive(Clone)]
pub struct Shape {
    pub path: BezPath,
    pub fill: Option<Paint>,
    /// Whether it is filled by the nonzero winding rule, and not by the even-odd rule.
    pub by_winding: bool,
    pub stroke: Option<Stroke>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Paint {
    /// A colour and its opacity, from 0 to 1.
    Solid(Rgb, f32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stroke {
    pub paint: Paint,
    pub width: Points,
    /// The lengths of dashes and gaps in turn. A solid line has none.
    pub dashes: Vec<Points>,
    /// Whether its ends and corners are round. Otherwise they are flat and mitred.
    pub round: bool,
}

#[derive(Clone)]
pub struct Picture {
    /// A PNG, JPEG, GIF, BMP, TIFF or WebP file. Pictures of one part share it.
    pub file: Arc<Vec<u8>>,
    pub size: Size,
    /// The shares of the file that are cut off at the left, top, right and bottom, from 0 to 1.
    pub crop: [f32; 4],
    pub opacity: f32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Address(Arc<str>),
    /// The name of a [`Mark::Anchor`]. A link to one that is on no page is left out.
    Anchor(Arc<str>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Mark {
    /// A bookmark or a note. If several have one name, the first counts.
    Anchor(Arc<str>),
    /// Where a paragraph begins.
    Block(BlockId),
    /// Where a paragraph continues, with the number of [signs](docx::Pagination::signs) that it has
    /// there.
    Rest(BlockId, usize),
    /// The top of a line, at a place that a review has touched.
    Reviewed(ReviewMark),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReviewMark {
    pub height: Points,
    pub is_changed: bool,
    /// The index of the balloon that points here.
    pub balloon: Option<u32>,
}

impl Pages {
    /// Estimates the memory that the pages take. The file of a picture counts once.
    pub fn memory_bytes(&self) -> usize {
        let mut bytes = size_of_val(&self.pages[..]) + size_of_val(&self.structure[..]);
        let mut files = FxHashSet::default();
        for page in &self.pages {
            page.frame.visit(&mut |item, _, _| {
                bytes += size_of::<(Point, Item)>();
                bytes += match item {
                    Item::Text(run) => run.text.len() + size_of_val(&run.glyphs[..]),
                    Item::Shape(shape) => size_of_val(shape.path.elements()),
                    Item::Picture(picture) if files.insert(Arc::as_ptr(&picture.file)) => {
                        picture.file.len()
                    }
                    _ => 0,
                };
            });
        }
        bytes
    }
}

impl Point {
    pub const ZERO: Self = Self { x: 0.0, y: 0.0 };

    pub fn new(x: Points, y: Points) -> Self {
        Self { x, y }
    }
}

impl std::ops::Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Size {
    pub fn new(width: Points, height: Points) -> Self {
        Self { width, height }
    }
}

impl Frame {
    pub fn push(&mut self, at: Point, item: Item) {
        self.items.push((at, item));
    }

    pub fn push_group(&mut self, at: Point, frame: impl Into<Arc<Frame>>, tag: Tag) {
        let frame = frame.into();
        if !frame.items.is_empty() {
            let effect = None;
            self.push(at, Item::Group(Group { frame, tag, effect }));
        }
    }

    pub fn push_with(&mut self, at: Point, frame: impl Into<Arc<Frame>>, effect: Effect) {
        let group = Group {
            frame: frame.into(),
            tag: Tag::Inherited,
            effect: Some(Box::new(effect)),
        };
        self.push(at, Item::Group(group));
    }

    /// Whether its first item is the colour of a page of this width.
    pub(crate) fn has_background(&self, width: Points) -> bool {
        matches!(self.items.first(), Some((_, Item::Rectangle(size, _))) if size.width == width)
    }

    /// Calls `visit` with each item that is no group, the transform from its coordinates to this
    /// frame's, and its effective tag.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Item, Affine, Tag)) {
        self.visit_within(Affine::IDENTITY, Tag::Inherited, visit);
    }

    fn visit_within<'a>(
        &'a self,
        outer: Affine,
        tag: Tag,
        visit: &mut impl FnMut(&'a Item, Affine, Tag),
    ) {
        for (at, item) in &self.items {
            let placed = outer.pre_translate((f64::from(at.x), f64::from(at.y)).into());
            let Item::Group(group) = item else {
                visit(item, placed, tag);
                continue;
            };
            let inner = (group.effect.as_ref()).map_or(placed, |effect| placed * effect.transform);
            group
                .frame
                .visit_within(inner, tag.around(group.tag), visit);
        }
    }
}

impl Tag {
    /// The effective tag of a group that has `inner`, within a group that has this one.
    pub fn around(self, inner: Self) -> Self {
        match (self, inner) {
            (Self::Artifact, _) | (_, Self::Inherited) => self,
            _ => inner,
        }
    }
}
