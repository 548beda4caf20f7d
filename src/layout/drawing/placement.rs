//! Where a floating object stands, and how text goes round it (ECMA-376 20.4.2, 17.3.1.11, 17.4.57).

use docx::wml::sections::Section;
use docx::wml::units::Emu;
use docx::wml::units::Points;
use docx::xml::{Element, Ns, on_off};

use super::vml_style::VmlStyle;
use crate::page::Point;

/// The units of a wrapping polygon across its object.
const POLYGON_UNITS: f32 = 21_600.0;

#[derive(Clone, Debug)]
pub struct Placement {
    pub horizontal: Axis,
    pub vertical: Axis,
    pub wrap: Wrap,
    /// How far text keeps from its left, top, right and bottom.
    pub distances: [Points; 4],
    /// The outline that text follows, in shares of the object's size. If this is empty, text
    /// follows the object's rectangle.
    pub outline: Vec<Point>,
    pub is_behind_text: bool,
    /// An object with a greater depth is painted later.
    pub depth: i64,
    /// Whether, in a table, it is placed within its cell.
    pub stays_in_cell: bool,
    pub may_overlap: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub base: Base,
    pub position: Position,
}

/// What a position is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Page,
    /// The area within the margins.
    Margins,
    /// The column, or the paragraph.
    Text,
    /// The anchor's character, or its line.
    Anchor,
    /// The left or top margin itself.
    Before,
    After,
    Inside,
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Position {
    Offset(Points),
    /// An offset as a share of the base.
    Share(f32),
    /// The object is aligned, and this share of the spare room comes before it.
    Aligned(f32),
    Inside,
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// Text ignores the object.
    None,
    BothSides,
    Left,
    Right,
    Largest,
    TopAndBottom,
}

impl Base {
    fn named(name: &str) -> Self {
        match name {
            "page" => Self::Page,
            "margin" => Self::Margins,
            "character" | "char" | "line" => Self::Anchor,
            "leftMargin" | "topMargin" | "left-margin-area" | "top-margin-area" => Self::Before,
            "rightMargin" | "bottomMargin" | "right-margin-area" | "bottom-margin-area" => {
                Self::After
            }
            "insideMargin" | "inner-margin-area" => Self::Inside,
            "outsideMargin" | "outer-margin-area" => Self::Outside,
            _ => Self::Text,
        }
    }
}

impl Position {
    fn aligned(name: &str) -> Option<Self> {
        Some(match name.trim() {
            "left" | "top" => Self::Aligned(0.0),
            "center" => Self::Aligned(0.5),
            "right" | "bottom" => Self::Aligned(1.0),
            "inside" => Self::Inside,
            "outside" => Self::Outside,
            _ => return None,
        })
    }
}

impl Axis {
    fn new(base: &str, alignment: Option<&str>, offset: Option<Points>) -> Self {
        let offset = Position::Offset(offset.unwrap_or(0.0));
        Self {
            base: Base::named(base),
            position: alignment.and_then(Position::aligned).unwrap_or(offset),
        }
    }

    /// A frame or table that moves with its paragraph cannot be aligned with it.
    fn vertical(base: &str, alignment: Option<&str>, offset: Option<Points>) -> Self {
        Self::new(base, alignment.filter(|_| base != "text"), offset)
    }

    fn of_anchor(anchor: &Element, name: &str) -> Self {
        // The position may come twice, as a share and as an offset for older programs.
        let mut candidates = anchor.children().iter().flat_map(|child| match child.ns() {
            Ns::Compatibility => child.children().first().map_or(&[][..], Element::children),
            _ => std::slice::from_ref(child),
        });
        let Some(element) = candidates.find(|child| child.is(Ns::WordDrawing, name)) else {
            return Self::new("", None, None);
        };
        let text = |name| element.child(Ns::WordDrawing, name).map(Element::text);
        let offset = text("posOffset").and_then(|emu| emu.trim().parse::<i32>().ok());
        let offset = offset.map(|emu| Emu(emu.into()).points());
        let base = element
            .attribute(Ns::None, "relativeFrom")
            .unwrap_or_default();
        let mut axis = Self::new(&base, text("align").as_deref(), offset);
        let share = element
            .children()
            .iter()
            .find(|child| child.local().starts_with("pctPos"));
        if let Some(share) = share.and_then(|it| it.text().trim().parse::<i32>().ok()) {
            axis.position = Position::Share(share as f32 / 100_000.0);
        }
        axis
    }
}

/// The width and the height that a `wp:anchor` has as shares of the page or its margins ([MS-ODRAWXML] 2.20).
pub fn relative_size(anchor: &Element, section: Section) -> (Option<Points>, Option<Points>) {
    let length = |name: &str, axis: usize| {
        let element = anchor
            .children()
            .iter()
            .find(|child| child.local() == name)?;
        let share = element
            .children()
            .first()?
            .text()
            .trim()
            .parse::<u32>()
            .ok()
            .filter(|it| *it > 0)?;
        let whole = relative_base(section, &element.attribute(Ns::None, "relativeFrom")?)[axis];
        Some(whole * (share as f32 / 100_000.0).min(10.0))
    };
    // A box that grows with its text keeps the height that its text gave it.
    let grows = || {
        anchor
            .descendants()
            .any(|element| element.is(Ns::Drawing, "spAutoFit"))
    };
    (
        length("sizeRelH", 0),
        length("sizeRelV", 1).filter(|_| !grows()),
    )
}

/// The width and the height of the base that a relative size names.
pub fn relative_base(section: Section, name: &str) -> [Points; 2] {
    let ((width, height), margins) = (section.paper(), section.margins());
    let across = (width, margins.left, margins.right);
    let down = (height, margins.top.abs(), margins.bottom.abs());
    let length = |(page, before, after)| match Base::named(name) {
        Base::Page => page,
        Base::Before | Base::Inside => before,
        Base::After | Base::Outside => after,
        _ => page - before - after,
    };
    [across, down].map(|axis| Points::max(length(axis), 0.0))
}

fn sides(name: Option<&str>) -> Wrap {
    match name {
        Some("left") => Wrap::Left,
        Some("right") => Wrap::Right,
        Some("largest") => Wrap::Largest,
        _ => Wrap::BothSides,
    }
}

impl Placement {
    fn new(horizontal: Axis, vertical: Axis, wrap: Wrap, distances: [Points; 4]) -> Self {
        Self {
            horizontal,
            vertical,
            wrap,
            distances,
            outline: Vec::new(),
            is_behind_text: false,
            depth: i64::MIN,
            stays_in_cell: true,
            may_overlap: true,
        }
    }

    /// Reads the placement of a `wp:anchor`.
    pub fn of_anchor(anchor: &Element) -> Self {
        let flag = |name, usual| {
            anchor
                .attribute(Ns::None, name)
                .map_or(usual, |it| on_off(&it))
        };
        let wrapping = anchor
            .children()
            .iter()
            .find(|child| child.local().starts_with("wrap"));
        let wrap = match wrapping.map(|it| (it.local(), it.attribute(Ns::None, "wrapText"))) {
            None | Some(("wrapNone", _)) => Wrap::None,
            Some(("wrapTopAndBottom", _)) => Wrap::TopAndBottom,
            Some((_, side)) => sides(side.as_deref()),
        };
        let polygon = wrapping.and_then(|it| it.child(Ns::WordDrawing, "wrapPolygon"));
        let corner = |corner: &Element| {
            let share = |name| {
                Some(corner.attribute(Ns::None, name)?.parse::<i32>().ok()? as f32 / POLYGON_UNITS)
            };
            Some(Point::new(share("x")?, share("y")?))
        };
        let outline: Vec<_> = polygon
            .into_iter()
            .flat_map(Element::children)
            .take(1000)
            .filter_map(corner)
            .collect();
        let effects = super::effect_extent(anchor)
            .map(|extent| if outline.is_empty() { extent } else { 0.0 });
        let names = ["distL", "distT", "distR", "distB"];
        let distances = std::array::from_fn(|side| {
            anchor.emu_points(names[side]).unwrap_or(0.0) + effects[side]
        });
        let (horizontal, vertical) = (
            Axis::of_anchor(anchor, "positionH"),
            Axis::of_anchor(anchor, "positionV"),
        );
        Self {
            outline,
            is_behind_text: flag("behindDoc", false),
            depth: anchor
                .attribute(Ns::None, "relativeHeight")
                .and_then(|it| it.parse().ok())
                .unwrap_or(0),
            stays_in_cell: flag("layoutInCell", true),
            may_overlap: flag("allowOverlap", true),
            ..Self::new(horizontal, vertical, wrap, distances)
        }
    }

    /// Reads the placement of a VML shape, if it floats.
    pub fn of_vml(shape: &Element, style: &VmlStyle, origin: Point) -> Option<Self> {
        style
            .get("position")
            .filter(|it| matches!(*it, "absolute" | "relative"))?;
        let axis = |name: &str, side: &str, offset| {
            let base = style
                .get(&format!("mso-position-{name}-relative"))
                .unwrap_or("text");
            let mut axis = Axis::new(
                base,
                style.get(&format!("mso-position-{name}")),
                Some(offset),
            );
            // In thousandths. Word writes -10001 for none.
            let share = style.get(&format!("mso-{side}-percent"));
            if let Some(share @ -10_000..) = share.and_then(|it| it.parse::<i16>().ok())
                && matches!(axis.position, Position::Offset(_))
            {
                axis.position = Position::Share(f32::from(share) / 1000.0);
            }
            axis
        };
        let wrapping = shape.child(Ns::VmlWord, "wrap");
        let attribute = |name| wrapping?.attribute(Ns::None, name);
        let wrap = match attribute("type").as_deref() {
            Some("square" | "tight" | "through") => sides(attribute("side").as_deref()),
            Some("topAndBottom") => Wrap::TopAndBottom,
            _ => Wrap::None,
        };
        let distances =
            [("left", 9.0), ("top", 0.0), ("right", 9.0), ("bottom", 0.0)].map(|(side, usual)| {
                style
                    .length(&format!("mso-wrap-distance-{side}"))
                    .unwrap_or(usual)
            });
        let depth: i64 = style
            .get("z-index")
            .and_then(|it| it.parse().ok())
            .unwrap_or(0);
        let is_off = |name| {
            shape
                .attribute(Ns::VmlOffice, name)
                .is_some_and(|it| it.starts_with('f'))
        };
        Some(Self {
            is_behind_text: depth < 0,
            depth: depth.saturating_abs(),
            stays_in_cell: !is_off("allowincell"),
            may_overlap: !is_off("allowoverlap"),
            ..Self::new(
                axis("horizontal", "left", origin.x),
                axis("vertical", "top", origin.y),
                wrap,
                distances,
            )
        })
    }

    /// Reads the placement of a frame, from the attributes of its `w:framePr`.
    pub fn of_frame<'a>(
        get: impl Fn(&str) -> Option<&'a str>,
        length: impl Fn(&str) -> Option<Points>,
    ) -> Self {
        let wrap = match get("wrap") {
            Some("notBeside" | "none") => Wrap::TopAndBottom,
            _ => Wrap::BothSides,
        };
        let [across, down] = ["hSpace", "vSpace"].map(|name| length(name).unwrap_or(0.0));
        let is_placed = get("y").or(get("yAlign")).is_some();
        let vertical = get("vAnchor").unwrap_or("margin");
        Self::new(
            Axis::new(get("hAnchor").unwrap_or("text"), get("xAlign"), length("x")),
            Axis::vertical(
                if is_placed { vertical } else { "text" },
                get("yAlign"),
                length("y"),
            ),
            wrap,
            [across, down, across, down],
        )
    }

    /// Reads the placement of a floating table, from its `w:tblpPr`.
    pub fn of_table(position: &Element) -> Self {
        let get = |name| position.w_attribute(name);
        let distances = [
            "leftFromText",
            "topFromText",
            "rightFromText",
            "bottomFromText",
        ];
        let is_placed = get("tblpY").or(get("tblpYSpec")).is_some();
        let vertical =
            get("vertAnchor").unwrap_or(if is_placed { "margin" } else { "text" }.into());
        Self::new(
            Axis::new(
                &get("horzAnchor").unwrap_or_default(),
                get("tblpXSpec").as_deref(),
                position.w_points("tblpX"),
            ),
            Axis::vertical(
                &vertical,
                get("tblpYSpec").as_deref(),
                position.w_points("tblpY"),
            ),
            Wrap::BothSides,
            distances.map(|name| position.w_points(name).unwrap_or(0.0)),
        )
    }
}
