//! Borders and shading, which runs, paragraphs, cells and pages share.

use crate::wml::color::Rgb;
use crate::wml::theme::Theme;
use crate::wml::units::Points;
use crate::xml::Element;

pub(super) const THEMED_COLOR: [&str; 3] = ["themeColor", "themeTint", "themeShade"];

/// How a border is drawn. The many compound lines of ECMA-376 17.18.2 are grouped by their look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum BorderStyle {
    #[default]
    None,
    Dotted,
    Dashed,
    DotDash,
    Single,
    Double,
    /// A thin line on the outside and a thick one within.
    ThinThick,
    ThickThin,
    Triple,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Border {
    pub style: BorderStyle,
    /// The thickness of one of its lines.
    pub size: Points,
    /// The distance from the text.
    pub space: Points,
    /// `None` is automatic.
    pub color: Option<Rgb>,
}

impl Border {
    pub fn of(element: &Element, theme: &Theme) -> Self {
        let name = element.w_attribute("val").unwrap_or_default();
        let style = match &*name {
            "" | "nil" | "none" => return Self::default(),
            "dotted" => BorderStyle::Dotted,
            "dashed" | "dashSmallGap" => BorderStyle::Dashed,
            "dotDash" | "dotDotDash" | "dashDotStroked" => BorderStyle::DotDash,
            "double" | "doubleWave" => BorderStyle::Double,
            "triple" => BorderStyle::Triple,
            name if name.starts_with("thinThickThin") => BorderStyle::Triple,
            name if name.starts_with("thinThick") => BorderStyle::ThinThick,
            name if name.starts_with("thickThin") => BorderStyle::ThickThin,
            _ => BorderStyle::Single,
        };
        // ECMA-376 17.3.4: eighths of a point, from 2 to 96; the space is whole points, up to 31.
        Self {
            style,
            size: element.w_number("sz").unwrap_or(0).clamp(2, 96) as f32 / 8.0,
            space: element.w_number("space").unwrap_or(0).clamp(0, 31) as f32,
            color: Rgb::of(element, "color", THEMED_COLOR, theme),
        }
    }

    pub fn is_visible(&self) -> bool {
        self.style != BorderStyle::None
    }

    /// The thickness of all its lines and the gaps between them.
    pub fn width(&self) -> Points {
        match self.style {
            BorderStyle::None => 0.0,
            BorderStyle::Double => self.size * 3.0,
            BorderStyle::Triple => self.size * 5.0,
            BorderStyle::ThinThick | BorderStyle::ThickThin => self.size + 1.5,
            _ => self.size,
        }
    }

    /// The room that it takes beside text.
    pub fn extent(&self) -> Points {
        self.width() + self.space
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Top,
    Start,
    Bottom,
    End,
    /// Between rows, or between paragraphs that share their borders.
    Between,
    /// Between columns.
    InsideVertical,
    DiagonalDown,
    DiagonalUp,
}

impl Side {
    /// Finds a side by the name of its element, in either dialect.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "top" => Self::Top,
            "left" | "start" => Self::Start,
            "bottom" => Self::Bottom,
            "right" | "end" => Self::End,
            "between" | "insideH" => Self::Between,
            "insideV" => Self::InsideVertical,
            "tl2br" => Self::DiagonalDown,
            "tr2bl" => Self::DiagonalUp,
            _ => return None,
        })
    }
}

/// The borders of each side. One that is not given differs from one that is given as none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Borders([Option<Border>; 8]);

impl Borders {
    pub fn apply(&mut self, element: &Element, theme: &Theme) {
        for child in element.children() {
            if let Some(side) = Side::named(child.local()) {
                self.set(side, Border::of(child, theme));
            }
        }
    }

    pub fn set(&mut self, side: Side, border: Border) {
        self.0[side as usize] = Some(border);
    }

    pub fn given(&self, side: Side) -> Option<Border> {
        self.0[side as usize]
    }

    pub fn get(&self, side: Side) -> Border {
        self.given(side).unwrap_or_default()
    }

    pub fn any_visible(&self) -> bool {
        self.0.iter().flatten().any(Border::is_visible)
    }
}

/// The colour that a `w:shd` shows. A pattern is taken as its two colours mixed (ECMA-376 17.18.78).
pub fn shading(element: &Element, theme: &Theme) -> Option<Rgb> {
    let themed_fill = ["themeFill", "themeFillTint", "themeFillShade"];
    let fill = Rgb::of(element, "fill", themed_fill, theme);
    let pattern = element.w_attribute("val").unwrap_or_default();
    let share = match &*pattern {
        "nil" => return None,
        "" | "clear" => return fill,
        "solid" => 1.0,
        thin if thin.starts_with("thin") => 0.25,
        other => (other.strip_prefix("pct").and_then(|it| it.parse().ok()))
            .map_or(0.5, |percent: u8| f32::from(percent.min(100)) / 100.0),
    };
    let color = Rgb::of(element, "color", THEMED_COLOR, theme).unwrap_or(Rgb::BLACK);
    Some(fill.unwrap_or(Rgb::WHITE).mixed(color, share))
}
