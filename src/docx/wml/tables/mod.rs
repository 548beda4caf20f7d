//! The formatting of tables, rows and cells, and the conditions of table styles (ECMA-376 17.4, 17.7.6).

pub mod cells;
mod grid;

pub use grid::{
    Merge, column_count, column_widths, columns_before, is_continued, is_deleted, is_heading_row,
    members, span,
};

use super::color::Rgb;
use super::properties::{Alignment, Borders, Side, shading};
use super::styles::{StyleKind, Styles};
use super::theme::Theme;
use super::units::Points;
use crate::xml::{Element, Ns};

/// The width that a table or a cell asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Width {
    #[default]
    Auto,
    Fixed(Points),
    /// A share of the room, or of the table.
    Share(f32),
}

impl Width {
    pub fn of(element: &Element) -> Self {
        let value = element.w_attribute("w").unwrap_or_default();
        let number = value.trim_end_matches('%').parse::<f32>().unwrap_or(0.0);
        let share = |share: f32| Self::Share(share.min(6.0));
        match element.w_attribute("type").as_deref() {
            Some("auto" | "nil") => Self::Auto,
            _ if value.ends_with('%') && number > 0.0 => share(number / 100.0),
            // The unit is a fiftieth of a per cent.
            Some("pct") if number > 0.0 => share(number / 5000.0),
            Some("pct") => Self::Auto,
            _ => (element.w_points("w").filter(|it| *it > 0.0)).map_or(Self::Auto, Self::Fixed),
        }
    }
}

/// An indent, a margin or a spacing, which counts only when it is given in twips.
fn length(element: &Element) -> Points {
    match element.w_attribute("type").as_deref() {
        Some("auto" | "nil" | "pct") => 0.0,
        _ => element.w_points("w").unwrap_or(0.0),
    }
}

/// The margins within a cell, by [`Side`]: top, start, bottom and end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CellMargins([Points; 4]);

impl CellMargins {
    fn apply(&mut self, element: &Element) {
        for child in element.children() {
            if let Some(margin) =
                Side::named(child.local()).and_then(|it| self.0.get_mut(it as usize))
            {
                *margin = length(child).max(0.0);
            }
        }
    }

    pub fn get(&self, side: Side) -> Points {
        self.0[side as usize]
    }
}

/// Which of a style's conditions a table uses (ECMA-376 17.4.55).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Look(u16);

impl Look {
    const FIRST_ROW: u16 = 0x20;
    const LAST_ROW: u16 = 0x40;
    const FIRST_COLUMN: u16 = 0x80;
    const LAST_COLUMN: u16 = 0x100;
    const NO_ROW_BANDS: u16 = 0x200;
    const NO_COLUMN_BANDS: u16 = 0x400;

    fn of(element: &Element) -> Self {
        let value = element.w_attribute("val").unwrap_or_default();
        let mut bits = u16::from_str_radix(&value, 16).unwrap_or(0);
        for (name, bit) in [
            ("firstRow", Self::FIRST_ROW),
            ("lastRow", Self::LAST_ROW),
            ("firstColumn", Self::FIRST_COLUMN),
            ("lastColumn", Self::LAST_COLUMN),
            ("noHBand", Self::NO_ROW_BANDS),
            ("noVBand", Self::NO_COLUMN_BANDS),
        ] {
            if let Some(on) = element.w_flag(name) {
                bits = bits & !bit | if on { bit } else { 0 };
            }
        }
        Self(bits)
    }

    fn has(self, bit: u16) -> bool {
        self.0 & bit != 0
    }
}

#[derive(Clone, Copy)]
pub struct TableProperties<'a> {
    pub width: Width,
    pub alignment: Alignment,
    pub indent: Points,
    pub is_fixed: bool,
    pub right_to_left: bool,
    pub borders: Borders,
    pub shading: Option<Rgb>,
    pub margins: CellMargins,
    /// Half the distance between cells.
    pub cell_spacing: Points,
    /// The `w:tblpPr` of a floating table.
    pub position: Option<&'a Element>,
    look: Look,
    row_band: usize,
    column_band: usize,
}

impl<'a> TableProperties<'a> {
    /// The formatting of a table with this style and this `w:tblPr`.
    pub fn new(style: &TableStyle<'a>, direct: Option<&'a Element>, theme: &Theme) -> Self {
        // With no table style at all, Word keeps half a point at each side of a cell.
        let side = if style.lineage.is_empty() { 0.5 } else { 0.0 };
        let mut properties = Self {
            width: Width::Auto,
            alignment: Alignment::Start,
            indent: 0.0,
            is_fixed: false,
            right_to_left: false,
            borders: Borders::default(),
            shading: None,
            margins: CellMargins([0.0, side, 0.0, side]),
            cell_spacing: 0.0,
            position: None,
            look: Look(Look::FIRST_ROW | Look::FIRST_COLUMN | Look::NO_COLUMN_BANDS),
            row_band: 1,
            column_band: 1,
        };
        let inherited = style.lineage.iter().filter_map(|style| style.w("tblPr"));
        for layer in inherited.chain(direct) {
            properties.apply(layer, theme);
        }
        properties
    }

    /// Lays a `w:tblPr`, or a row's `w:tblPrEx`, over these.
    pub fn apply(&mut self, layer: &'a Element, theme: &Theme) {
        for child in layer.children().iter().filter(|it| it.ns() == Ns::W) {
            let band = || child.w_number("val").unwrap_or(1).max(1) as usize;
            match child.local() {
                "tblW" => self.width = Width::of(child),
                "jc" => {
                    self.alignment = Alignment::named(&child.w_attribute("val").unwrap_or_default())
                }
                "tblInd" => self.indent = length(child),
                "tblLayout" => {
                    self.is_fixed = child.w_attribute("type").as_deref() == Some("fixed")
                }
                "bidiVisual" => self.right_to_left = child.is_on(),
                "tblBorders" => self.borders.apply(child, theme),
                "shd" => self.shading = shading(child, theme),
                "tblCellMar" => self.margins.apply(child),
                "tblCellSpacing" => self.cell_spacing = length(child).max(0.0),
                "tblpPr" => self.position = Some(child),
                "tblLook" => self.look = Look::of(child),
                "tblStyleRowBandSize" => self.row_band = band(),
                "tblStyleColBandSize" => self.column_band = band(),
                _ => {}
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RowProperties {
    pub height: Points,
    /// Whether the height holds whatever is in the row. Otherwise it is the least.
    pub is_exact: bool,
    pub cannot_split: bool,
    /// Whether it is repeated at the top of each page.
    pub is_heading: bool,
    pub is_hidden: bool,
    pub alignment: Option<Alignment>,
}

impl RowProperties {
    /// Lays a `w:trPr` over these.
    pub fn apply(&mut self, layer: &Element) {
        for child in layer.children().iter().filter(|it| it.ns() == Ns::W) {
            match child.local() {
                "trHeight" => {
                    let rule = child.w_attribute("hRule");
                    let height = child
                        .w_points("val")
                        .filter(|_| rule.as_deref() != Some("auto"));
                    self.height = height.unwrap_or(0.0).abs();
                    self.is_exact = rule.as_deref() == Some("exact") && self.height > 0.0;
                }
                "cantSplit" => self.cannot_split = child.is_on(),
                "tblHeader" => self.is_heading = child.is_on(),
                "hidden" => self.is_hidden = child.is_on(),
                "jc" => self.alignment = child.w_attribute("val").map(|it| Alignment::named(&it)),
                _ => {}
            }
        }
    }
}

/// The way that the lines of a cell, a text box or a section run (ECMA-376 17.18.93).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextDirection {
    #[default]
    Across,
    Downward,
    Upward,
}

impl TextDirection {
    pub fn of(element: &Element) -> Self {
        match element.w_attribute("val").as_deref() {
            Some("tbRl" | "tbRlV" | "tbLrV" | "rl" | "rlV" | "lrV") => Self::Downward,
            Some("btLr" | "lr") => Self::Upward,
            _ => Self::Across,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CellProperties {
    pub width: Width,
    pub borders: Borders,
    pub shading: Option<Rgb>,
    pub margins: CellMargins,
    /// The share of the spare height that goes above the text.
    pub vertical_share: f32,
    pub direction: TextDirection,
    pub no_wrap: bool,
    /// Whether the mark that ends it is left out of the row's height.
    pub hides_mark: bool,
}

impl CellProperties {
    /// The formatting of a cell, given the layers of its style and its `w:tcPr`.
    pub fn new(
        table: &TableProperties,
        layers: &[Layer],
        direct: Option<&Element>,
        theme: &Theme,
    ) -> Self {
        let mut properties = Self {
            shading: table.shading,
            margins: table.margins,
            ..Self::default()
        };
        for layer in layers {
            let Some(own) = layer.element.w("tcPr") else {
                continue;
            };
            let mut borders = std::mem::take(&mut properties.borders);
            properties.apply(own, theme);
            // A condition's outer borders are those of all the cells that it covers.
            for (side, is_outer) in layer.outer_sides {
                let inner = match side {
                    Side::Top | Side::Bottom => Side::Between,
                    _ => Side::InsideVertical,
                };
                if let Some(border) = properties
                    .borders
                    .given(if is_outer { side } else { inner })
                {
                    borders.set(side, border);
                }
            }
            properties.borders = borders;
        }
        if let Some(direct) = direct {
            properties.apply(direct, theme);
        }
        properties
    }

    fn apply(&mut self, layer: &Element, theme: &Theme) {
        for child in layer.children().iter().filter(|it| it.ns() == Ns::W) {
            match child.local() {
                "tcW" => self.width = Width::of(child),
                "tcBorders" => self.borders.apply(child, theme),
                "shd" => self.shading = shading(child, theme),
                "tcMar" => self.margins.apply(child),
                "vAlign" => {
                    self.vertical_share = match child.w_attribute("val").as_deref() {
                        Some("center") => 0.5,
                        Some("bottom") => 1.0,
                        _ => 0.0,
                    }
                }
                "textDirection" => self.direction = TextDirection::of(child),
                "noWrap" => self.no_wrap = child.is_on(),
                "hideMark" => self.hides_mark = child.is_on(),
                _ => {}
            }
        }
    }
}

/// A cell's place among the rows of its table, or among the cells of its row.
#[derive(Clone, Copy)]
pub struct Position {
    pub index: usize,
    pub count: usize,
}

/// A table style, or one of its conditions, as it applies to one cell.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub element: &'a Element,
    /// For each side of the cell, whether it is an edge of what the layer covers.
    outer_sides: [(Side, bool); 4],
}

pub struct TableStyle<'a> {
    lineage: Vec<&'a Element>,
    conditions: Vec<(String, &'a Element)>,
}

impl<'a> TableStyle<'a> {
    /// The style that a `w:tblPr` names, or else the default one.
    pub fn new(styles: &Styles<'a>, properties: Option<&Element>) -> Self {
        let lineage = styles.lineage(StyleKind::Table, properties);
        let conditions = (lineage.iter())
            .flat_map(|style| style.children_named(Ns::W, "tblStylePr"))
            .filter_map(|it| Some((it.w_attribute("type")?.into_owned(), it)))
            .collect();
        Self {
            lineage,
            conditions,
        }
    }

    /// What applies to a cell, from the weakest. [MS-OI29500] 2.1.250 gives Word's order.
    pub fn layers(
        &self,
        table: &TableProperties,
        row: Position,
        column: Position,
    ) -> Vec<Layer<'a>> {
        let look = table.look;
        let is_first = |position: Position| position.index == 0;
        let is_last = |position: Position| position.index + 1 == position.count;
        let (top, bottom) = (
            look.has(Look::FIRST_ROW) && is_first(row),
            look.has(Look::LAST_ROW) && is_last(row),
        );
        let (start, end) = (
            look.has(Look::FIRST_COLUMN) && is_first(column),
            look.has(Look::LAST_COLUMN) && is_last(column),
        );
        let band = |position: Position, skipped: u16, size: usize| {
            position.index.saturating_sub(look.has(skipped).into()) / size % 2
        };
        let row_band = ["band1Horz", "band2Horz"][band(row, Look::FIRST_ROW, table.row_band)];
        let column_band =
            ["band1Vert", "band2Vert"][band(column, Look::FIRST_COLUMN, table.column_band)];
        // Each condition has its name, whether it applies, and whether it spans the table's rows
        // and its columns.
        let conditions = [
            ("wholeTable", true, (true, true)),
            (
                row_band,
                !look.has(Look::NO_ROW_BANDS) && !top && !bottom,
                (false, true),
            ),
            (
                column_band,
                !look.has(Look::NO_COLUMN_BANDS) && !start && !end,
                (true, false),
            ),
            ("firstCol", start, (true, false)),
            ("lastCol", end, (true, false)),
            ("firstRow", top, (false, true)),
            ("lastRow", bottom, (false, true)),
            ("nwCell", top && start, (false, false)),
            ("neCell", top && end, (false, false)),
            ("swCell", bottom && start, (false, false)),
            ("seCell", bottom && end, (false, false)),
        ];
        let layer = |element, (rows, columns): (bool, bool)| Layer {
            element,
            outer_sides: [
                (Side::Top, !rows || is_first(row)),
                (Side::Bottom, !rows || is_last(row)),
                (Side::Start, !columns || is_first(column)),
                (Side::End, !columns || is_last(column)),
            ],
        };
        let whole = self.lineage.iter().map(|style| layer(*style, (true, true)));
        let mut layers: Vec<_> = whole.collect();
        for (name, _, spans) in conditions.into_iter().filter(|(_, applies, _)| *applies) {
            let named = self.conditions.iter().filter(|(own, _)| own == name);
            layers.extend(named.map(|(_, element)| layer(element, spans)));
        }
        layers
    }
}
