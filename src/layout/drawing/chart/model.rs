//! A chart with its formatting resolved.

use std::collections::BTreeMap;
use std::rc::Rc;

use kurbo::{Point, Rect, Size};

use super::numbers::NumberFormat;
use crate::drawing::color::Color;
use crate::drawing::line::Line;
use crate::model::Format;

pub struct Chart {
    pub size: Size,
    pub look: Look,
    pub is_rounded: bool,
    pub title: Option<Title>,
    pub legend: Option<Legend>,
    pub plot_look: Look,
    pub plot_layout: Layout,
    /// The plots in the order of painting. They are all pies, all radars, or all on upright axes.
    pub plots: Vec<Plot>,
    pub axes: Vec<Axis>,
    /// Whether a line goes on across a missing value.
    pub spans_gaps: bool,
}

#[derive(Clone, Default)]
pub struct Look {
    pub fill: Option<Color>,
    pub line: Option<Line>,
}

/// A place that was chosen by hand, in shares of the chart.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub start: [Option<f64>; 2],
    /// Whether each coordinate of `start` counts from the chart's edge, and not from the automatic
    /// place.
    pub is_from_edge: [bool; 2],
    pub size: Option<Size>,
    /// Whether the size is that of the plot without its labels.
    pub is_inner: bool,
}

impl Layout {
    pub fn origin(self, usual: Point, chart: Size) -> Point {
        let along = |index: usize, usual: f64, length: f64| match self.start[index] {
            Some(share) if self.is_from_edge[index] => share * length,
            share => usual + share.unwrap_or(0.0) * length,
        };
        Point::new(
            along(0, usual.x, chart.width),
            along(1, usual.y, chart.height),
        )
    }

    pub fn area(self, usual: Rect, chart: Size) -> Option<Rect> {
        let shares = self.size?;
        let size = Size::new(shares.width * chart.width, shares.height * chart.height);
        let origin = self.origin(usual.origin(), chart);
        Some(Rect::from_origin_size(origin, size))
    }
}

#[derive(Clone)]
pub struct Font {
    pub format: Rc<Format>,
    /// The clockwise angle of the text. Without one, the chart decides.
    pub degrees: Option<f64>,
}

#[derive(Clone)]
pub struct Caption {
    pub runs: Vec<(Words, Rc<Format>)>,
    pub font: Font,
}

#[derive(Clone)]
pub enum Words {
    Plain(Rc<str>),
    Field(Field),
}

/// What a data label can show, in the order in which it does.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Series,
    Category,
    Value,
    Size,
    Percentage,
}

pub struct Title {
    pub text: Caption,
    pub look: Look,
    pub layout: Layout,
    pub overlays: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Top,
    Right,
    Bottom,
    TopRight,
}

pub struct Legend {
    pub side: Side,
    pub font: Font,
    pub look: Look,
    pub layout: Layout,
    pub overlays: bool,
    /// The entries that have a font of their own, or none because they are deleted.
    pub entries: BTreeMap<usize, Option<Font>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Area,
    /// The gap and the overlap are measured in widths of a bar.
    Bar {
        gap: f64,
        overlap: f64,
    },
    Line,
    Scatter,
    Bubble {
        scale: f64,
        is_by_width: bool,
    },
    /// `hole` is a share of the radius.
    Pie {
        hole: f64,
        degrees: f64,
    },
    Radar {
        is_filled: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stacking {
    None,
    Stacked,
    Percent,
}

/// Some series of one kind on the same axes.
pub struct Plot {
    pub kind: Kind,
    pub stacking: Stacking,
    /// Whether the legend names the points, which then differ in colour.
    pub lists_points: bool,
    pub series: Vec<Series>,
    /// The indices into [`Chart::axes`] of the axis of categories or of x, and of the axis of
    /// values.
    pub axes: [usize; 2],
}

pub struct Series {
    pub name: Rc<str>,
    pub style: Rc<PointStyle>,
    pub is_smooth: bool,
    pub format: Rc<NumberFormat>,
    pub points: Vec<Datum>,
    /// The error bars along the first axis and along the second.
    pub error_bars: [Option<ErrorBars>; 2],
    pub trends: Vec<Trend>,
}

pub struct ErrorBars {
    pub line: Option<Line>,
    /// Whether there is a cap at the lower end, and at the upper one.
    pub has_caps: [bool; 2],
}

pub struct Trend {
    pub name: Rc<str>,
    pub style: PointStyle,
    /// The points of the line, as values on the axes.
    pub course: Vec<Point>,
    /// The label that shows the line's equation.
    pub label: Option<Title>,
}

impl Series {
    /// Every place that the axes have to show.
    pub fn reach(&self) -> impl Iterator<Item = Point> {
        let known = self.points.iter().filter(|point| point.value.is_some());
        let ends = known.flat_map(|point| {
            let [[left, right], [low, high]] = point.errors;
            [(0.0, 0.0), (left, low), (right, high)].map(|it| Point::new(point.x, point.top) + it)
        });
        ends.chain(self.trends.iter().flat_map(|it| it.course.iter().copied()))
    }
}

pub struct Datum {
    pub category: Rc<str>,
    /// The point's place on the first axis. Categories count from 0.
    pub x: f64,
    pub value: Option<f64>,
    /// Where it begins and ends on the second axis, once it is stacked.
    pub base: f64,
    pub top: f64,
    pub size: f64,
    /// The distances from the point to the ends of its error bars, along each axis.
    pub errors: [[f64; 2]; 2],
    pub style: Rc<PointStyle>,
    pub label: Option<Rc<Label>>,
}

#[derive(Clone)]
pub struct PointStyle {
    pub look: Look,
    pub marker: Option<Marker>,
    /// How far a slice is pulled out, in radii.
    pub explosion: f64,
}

#[derive(Clone)]
pub struct Marker {
    /// The outline as an SVG path, with coordinates from -1 to 1.
    pub outline: &'static str,
    pub size: f64,
    pub look: Look,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    Center,
    InsideEnd,
    InsideBase,
    OutsideEnd,
    BestFit,
    Beside(Side),
}

pub struct Label {
    pub text: Caption,
    pub format: Option<Rc<NumberFormat>>,
    pub position: Option<Position>,
    pub look: Look,
    pub layout: Layout,
    pub has_key: bool,
    pub leader: Option<Line>,
}

/// Where an axis crosses the other axis, as a value on that one.
#[derive(Clone, Copy)]
pub enum Crossing {
    Zero,
    Least,
    Most,
    At(f64),
}

pub struct Axis {
    pub is_shown: bool,
    pub is_level: bool,
    pub is_reversed: bool,
    /// An axis that has no categories is an axis of values.
    pub categories: Option<Categories>,
    pub least: Option<f64>,
    pub most: Option<f64>,
    pub log_base: Option<f64>,
    /// The major unit and the minor one. `grid_lines` and `ticks` have the same order.
    pub units: [Option<f64>; 2],
    pub grid_lines: [Option<Line>; 2],
    /// Whether the ticks reach outward, and whether they reach inward.
    pub ticks: [[bool; 2]; 2],
    /// The index into [`Chart::axes`] of the axis that this one crosses.
    pub other: usize,
    pub crossing: Crossing,
    /// Where its labels stand on the other axis, if it has any.
    pub labels: Option<Crossing>,
    pub format: Rc<NumberFormat>,
    pub font: Font,
    pub line: Option<Line>,
    pub title: Option<Title>,
}

#[derive(Default)]
pub struct Categories {
    pub count: usize,
    /// The categories that may be labelled, each with its place.
    pub names: Vec<(f64, Rc<str>)>,
    /// Whether each category lies between two ticks, and not on one.
    pub are_between: bool,
    pub label_step: Option<usize>,
    pub tick_step: Option<usize>,
}
