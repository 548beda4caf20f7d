//! Sections: the page, its margins and columns, and what is repeated on it (ECMA-376 17.6).

mod list;

use std::borrow::Cow;

pub use list::{HeadersAndFooters, within};

use super::settings::Settings;
use super::units::Points;
use crate::xml::{Element, Ns};

/// The most columns that Word sets on a page.
const MAX_COLUMNS: i64 = 45;

/// A view of a `w:sectPr`. Without one, a section has Word's defaults: US Letter with inch margins.
#[derive(Clone, Copy, Default)]
pub struct Section<'a>(pub Option<&'a Element>);

/// How a section begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionStart {
    Continuous,
    NextColumn,
    NextPage,
    EvenPage,
    OddPage,
}

/// A negative top or bottom margin holds however tall the header or footer is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Margins {
    pub top: Points,
    pub right: Points,
    pub bottom: Points,
    pub left: Points,
    pub header: Points,
    pub footer: Points,
    pub gutter: Points,
}

/// A column, measured from where the text of the page begins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    pub offset: Points,
    pub width: Points,
}

/// The East Asian document grid (ECMA-376 17.6.5).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Grid {
    pub line_pitch: Option<Points>,
    /// What the grid adds to the default font size to give the pitch of characters.
    pub character_space: Option<Points>,
    /// Whether each character is set in a cell of the grid.
    pub snaps_characters: bool,
}

/// The pages of a section that one header or footer is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PageKind {
    Default,
    First,
    Even,
}

impl PageKind {
    pub const ALL: [Self; 3] = [Self::Default, Self::First, Self::Even];

    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::First => "first",
            Self::Even => "even",
        }
    }

    /// Finds the kind by the `w:type` of a reference to a header or footer.
    pub fn named(name: Option<&str>) -> Self {
        let named = |kind: &Self| Some(kind.name()) == name;
        Self::ALL.into_iter().find(named).unwrap_or(Self::Default)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HeaderFooter {
    Header,
    Footer,
}

impl HeaderFooter {
    pub const ALL: [Self; 2] = [Self::Header, Self::Footer];

    /// The kind of the relationship to one.
    pub fn name(self) -> &'static str {
        match self {
            Self::Header => "header",
            Self::Footer => "footer",
        }
    }

    /// The name of the root of its part.
    pub fn root(self) -> &'static str {
        match self {
            Self::Header => "hdr",
            Self::Footer => "ftr",
        }
    }

    /// The name of the element by which a section refers to one.
    pub fn reference(self) -> &'static str {
        match self {
            Self::Header => "headerReference",
            Self::Footer => "footerReference",
        }
    }
}

impl<'a> Section<'a> {
    /// The section that a paragraph with these properties ends.
    pub fn ended_by(properties: Option<&'a Element>) -> Option<Self> {
        Some(Self(Some(properties?.w("sectPr")?)))
    }

    /// The last section, given the root of the main part.
    pub fn last(root: &'a Element) -> Self {
        let children = root.w("body").map_or(&[][..], Element::children);
        Self(children.iter().rfind(|child| child.is(Ns::W, "sectPr")))
    }

    pub fn get(&self, name: &str) -> Option<&'a Element> {
        self.0?.w(name)
    }

    /// An on/off property, such as `titlePg` or `bidi`.
    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(Element::is_on)
    }

    fn length(&self, name: &str, attribute: &str) -> Option<Points> {
        self.get(name)?.w_points(attribute)
    }

    pub fn start(&self) -> SectionStart {
        match self.0.and_then(|it| it.value_of("type")).as_deref() {
            Some("continuous") => SectionStart::Continuous,
            Some("nextColumn") => SectionStart::NextColumn,
            Some("evenPage") => SectionStart::EvenPage,
            Some("oddPage") => SectionStart::OddPage,
            _ => SectionStart::NextPage,
        }
    }

    /// The width and the height of the paper.
    pub fn paper(&self) -> (Points, Points) {
        let side = |name| self.length("pgSz", name).filter(|length| *length >= 7.2);
        (side("w").unwrap_or(612.0), side("h").unwrap_or(792.0))
    }

    pub fn margins(&self) -> Margins {
        let margin = |side, default| self.length("pgMar", side).unwrap_or(default);
        Margins {
            top: margin("top", 72.0),
            right: margin("right", 72.0),
            bottom: margin("bottom", 72.0),
            left: margin("left", 72.0),
            header: margin("header", 36.0),
            footer: margin("footer", 36.0),
            gutter: margin("gutter", 0.0),
        }
    }

    /// The width between the margins, with the gutter at the side.
    pub fn text_width(&self) -> Points {
        let margins = self.margins();
        self.paper().0 - margins.left - margins.right - margins.gutter
    }

    /// The columns within `width`. There is always one.
    pub fn columns(&self, width: Points) -> Vec<Column> {
        let element = self.get("cols");
        let count = element.and_then(|it| it.w_number("num")).unwrap_or(1);
        let count = count.clamp(1, MAX_COLUMNS) as usize;
        let listed = element.filter(|it| count > 1 && it.w_flag("equalWidth") == Some(false));
        let mut sizes: Vec<_> = (listed.into_iter())
            .flat_map(|it| it.children_named(Ns::W, "col").take(count))
            .filter_map(|it| Some((it.w_points("w")?, it.w_points("space").unwrap_or(0.0))))
            .collect();
        if sizes.len() < count {
            let gap = self.length("cols", "space").unwrap_or(36.0);
            sizes = vec![((width + gap) / count as f32 - gap, gap); count];
        }
        let mut next = 0.0;
        let place = |(width, gap)| {
            let offset = next;
            next += width + gap;
            Column { offset, width }
        };
        sizes.into_iter().map(place).collect()
    }

    /// The number of its first page, if it does not go on counting.
    pub fn first_page_number(&self) -> Option<i64> {
        let start = self.get("pgNumType")?.w_number("start")?;
        Some(start.clamp(0, i32::MAX.into()))
    }

    pub fn page_number_format(&self) -> Cow<'a, str> {
        let format = self.get("pgNumType").and_then(|it| it.w_attribute("fmt"));
        format.unwrap_or("decimal".into())
    }

    pub fn grid(&self) -> Grid {
        let Some(grid) = self.get("docGrid") else {
            return Grid::default();
        };
        let kind = grid.w_attribute("type").unwrap_or_default();
        let has_characters = matches!(&*kind, "linesAndChars" | "snapToChars");
        let has_lines = has_characters || kind == "lines";
        let space = grid.w_number("charSpace").unwrap_or(0) as i32;
        Grid {
            line_pitch: (grid.w_points("linePitch")).filter(|pitch| has_lines && *pitch >= 1.0),
            character_space: has_characters.then_some(space as f32 / 4096.0),
            snaps_characters: kind == "snapToChars",
        }
    }

    /// Whether any of its pages take a header or footer of this kind (ECMA-376 17.10.1, 17.10.6).
    pub fn has_pages(&self, kind: PageKind, settings: Settings) -> bool {
        match kind {
            PageKind::Default => true,
            PageKind::First => self.is_on("titlePg"),
            PageKind::Even => settings.is_on("evenAndOddHeaders"),
        }
    }

    /// The relationship id of a header or footer of its own. [`HeadersAndFooters`] also has
    /// those that it inherits.
    pub fn reference(&self, which: HeaderFooter, kind: PageKind) -> Option<Cow<'a, str>> {
        let is_wanted = |reference: &&Element| {
            PageKind::named(reference.w_attribute("type").as_deref()) == kind
        };
        let mut references = self.0?.children_named(Ns::W, which.reference());
        references.find(is_wanted)?.attribute(Ns::R, "id")
    }
}
