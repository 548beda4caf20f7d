//! From a chart's part to a [`Chart`]. Whatever would not be drawn is named.

mod axes;
mod format;
mod series;
mod statistics;

use std::borrow::Cow;
use std::rc::Rc;

use docx::wml::color::Rgb;
use docx::xml::{Element, Ns, on_off};
use kurbo::{Shape as _, Size};

use super::model::{Chart, Kind, Layout, Legend, Look, Plot, Side, Stacking};
use crate::Error;
use crate::drawing::canvas::Canvas;
use crate::drawing::dml::{child, text};
use crate::drawing::layers::{Layer, Layers};
use crate::drawing::plain_children;
use crate::drawing::shape::Place;

/// The elements that are drawn, or that change nothing in print.
const KNOWN: &str = "area3DChart areaChart auto autoTitleDeleted axId axPos backward bar3DChart \
    barChart barDir baseTimeUnit bubbleChart bubbleScale bubbleSize cat catAx chart crossAx \
    crossBetween crosses crossesAt dLbl dLblPos dLbls dPt date1904 dateAx delete dispBlanksAs \
    dispEq dispRSqr doughnutChart errBarType errBars errDir errValType explosion f firstSliceAng \
    formatCode forward gapDepth gapWidth grouping h hMode holeSize idx intercept invertIfNegative \
    lang layout layoutTarget lblAlgn lblOffset leaderLines legend legendEntry legendPos \
    line3DChart lineChart logBase lvl majorGridlines majorTickMark majorTimeUnit majorUnit \
    manualLayout marker max min minorGridlines minorTickMark minorTimeUnit minorUnit minus \
    multiLvlStrCache multiLvlStrRef name noEndCap noMultiLvlLbl numCache numFmt numLit numRef \
    order orientation overlap overlay period pie3DChart pieChart plotArea plotVisOnly plus pt \
    ptCount radarChart radarStyle rich roundedCorners scaling scatterChart scatterStyle separator \
    ser shape showBubbleSize showCatName showDLblsOverMax showLeaderLines showLegendKey \
    showPercent showSerName showVal size sizeRepresents smooth spPr strCache strLit strRef style \
    symbol tickLblPos tickLblSkip tickMarkSkip title trendline trendlineLbl trendlineType tx txPr \
    userShapes v val valAx varyColors w wMode x xMode xVal y yMode yVal";
const MOST_AXES: usize = 4;
/// The work of laying out a chart's axes, in the units of [`Canvas::spend`].
const CHART_WORK: usize = 2000;

struct Reader<'c, 'r, 'a> {
    canvas: &'c mut Canvas<'r, 'a>,
    root: &'a Element,
    /// The chart's number among Office's 48 styles.
    style: usize,
    /// Whether it has several plots, whose colours then tell series apart and not points.
    is_combined: bool,
    has_dates: bool,
}

fn value<'a>(parent: &'a Element, name: &str) -> Option<Cow<'a, str>> {
    child(parent, name).map(|it| text(it, "val"))
}

fn parsed(text: &str) -> Option<f64> {
    let number: f64 = text.trim().trim_end_matches('%').parse().ok()?;
    let number = if number.abs() < 1e-100 { 0.0 } else { number };
    Some(number).filter(|number| number.abs() < 1e100)
}

fn number(parent: &Element, name: &str) -> Option<f64> {
    parsed(&value(parent, name)?)
}

/// A switch without a value is on.
fn switch(parent: &Element, name: &str) -> Option<bool> {
    value(parent, name).map(|it| it.is_empty() || on_off(&it))
}

fn is_on(parent: &Element, name: &str) -> bool {
    switch(parent, name) == Some(true)
}

fn named<'a>(parent: &'a Element, name: &'a str) -> impl Iterator<Item = &'a Element> {
    plain_children(parent).filter(move |it| it.local() == name)
}

/// Whether an element is a plot of any kind, such as `c:barChart`, and whether or not it is drawn.
fn is_plot(element: &Element) -> bool {
    element.local().ends_with("Chart")
}

fn is_axis(element: &Element) -> bool {
    matches!(element.local(), "catAx" | "dateAx" | "serAx" | "valAx")
}

fn layout(parent: &Element) -> Layout {
    let Some(own) = child(parent, "layout").and_then(|it| child(it, "manualLayout")) else {
        return Layout::default();
    };
    let share = |name| number(own, name).map(|it| it.clamp(-1.0, 1.0));
    let is_edge = |name| value(own, name).is_some_and(|it| it == "edge");
    let length = |name, mode, start| {
        let start = share(start).filter(|_| is_edge(mode)).unwrap_or(0.0);
        Some(share(name)? - start).filter(|length| *length > 0.001)
    };
    let size = length("w", "wMode", "x").zip(length("h", "hMode", "y"));
    Layout {
        start: ["x", "y"].map(share),
        is_from_edge: ["xMode", "yMode"].map(is_edge),
        size: size.map(Size::from),
        is_inner: value(own, "layoutTarget").is_some_and(|it| it == "inner"),
    }
}

impl<'a> Canvas<'_, 'a> {
    /// Draws the chart that a `c:chart` refers to.
    pub(in crate::drawing) fn chart(
        &mut self,
        reference: &Element,
        place: Place,
    ) -> Result<(), Error> {
        let package = &self.resolver.document.package;
        let relations = package.relations(self.part)?;
        let relation = (reference.attribute(Ns::R, "id")).and_then(|id| relations.get(&id));
        let part = relation.and_then(|relation| package.target(self.part, relation));
        let root = part.map(|part| package.root(part)).transpose()?;
        let Some((part, root)) = part.zip(root.filter(|it| it.is(Ns::Chart, "chartSpace"))) else {
            self.resolver.unknown("a chart");
            return Ok(());
        };
        self.spend(CHART_WORK + root.source_length() / 16)?;
        let overrides = package.related(part, "themeOverride")?;
        let overrides = overrides.first().map(|it| package.root(it)).transpose()?;
        let (theme, outer) = (self.resolver.cascade.theme, self.part);
        (self.resolver.cascade.theme, self.part) = (theme.overridden(overrides), part);
        let style = number(root, "style").map_or(2, |it| it.clamp(1.0, 48.0) as usize);
        let chart = Reader {
            canvas: self,
            root,
            style,
            is_combined: false,
            has_dates: false,
        }
        .chart(place.size);
        (self.resolver.cascade.theme, self.part) = (theme, outer);
        let mut layers = Layers::default();
        layers.push(Layer::Chart(Box::new(chart?)));
        let clip = place.size.to_rect().inflate(1.0, 1.0).to_path(0.1);
        (self.layers).push_group(layers.into_group(), place.transform, Some(clip));
        self.user_shapes(part, place)
    }
}

impl<'a> Reader<'_, '_, 'a> {
    fn unknown(&mut self, what: &str) {
        self.canvas.resolver.unknown(what);
    }

    fn omit(&mut self, what: &str) {
        self.canvas.resolver.omit(what);
    }

    fn name_unknown(&mut self, parent: &Element) {
        let is_invisible = |element: &Element| {
            let line = child(element, "spPr").and_then(|it| child(it, "ln"));
            line.is_some_and(|line| child(line, "noFill").is_some())
        };
        for element in plain_children(parent).filter(|it| it.ns() == Ns::Chart) {
            let name = element.local();
            let what = match name {
                // A 3-D chart is drawn flat, without these.
                "view3D" | "floor" | "sideWall" | "backWall" | "serAx" => continue,
                "externalData" | "printSettings" => continue,
                "protection" | "pivotSource" | "pivotFmts" | "clrMapOvr" | "pt" => continue,
                "extLst" => {
                    let mut switches = element
                        .descendants()
                        .filter(|it| it.local() == "showDataLabelsRange");
                    if !switches.any(|it| on_off(&text(it, "val"))) {
                        continue;
                    }
                    "a chart's labels from cells"
                }
                "bubble3D" | "showNegBubbles" if !is_on(parent, name) => continue,
                "hiLowLines" | "dropLines" | "serLines" if is_invisible(element) => continue,
                "hiLowLines" | "dropLines" | "serLines" | "upDownBars" => {
                    "the lines or bars between a chart's series"
                }
                "dTable" => "a chart's data table",
                "dispUnits" => "the units of a chart's axis",
                _ if KNOWN.split(' ').any(|known| known == name) => {
                    self.name_unknown(element);
                    continue;
                }
                _ if is_plot(element) => {
                    self.unknown(&format!("a chart of the kind {name:.40}"));
                    continue;
                }
                _ => &format!("the element {name:.40} in a chart"),
            };
            self.omit(what);
        }
    }

    fn chart(&mut self, size: Size) -> Result<Chart, Error> {
        let root = self.root;
        self.name_unknown(root);
        let mapping = child(root, "clrMapOvr").map(|it| text(it, "bg1"));
        if self.style > 40 || mapping.is_some_and(|it| it.starts_with("dk")) {
            self.omit("a chart's dark style");
        }
        let own = child(root, "chart").unwrap_or(root);
        let area = child(own, "plotArea").unwrap_or(own);
        let blanks = value(own, "dispBlanksAs").unwrap_or("gap".into());
        let axes = plain_children(area).filter(|child| is_axis(child));
        let axes: Vec<_> = axes.take(MOST_AXES).collect();
        self.has_dates = axes.iter().any(|it| it.local() == "dateAx");
        let mut sources = Vec::new();
        let plots = || plain_children(area).filter(|child| is_plot(child));
        self.is_combined = plots().nth(1).is_some();
        for element in plots() {
            let plot = self.plot(element, &axes, blanks == "zero")?;
            sources.extend(
                plot.filter(|plot| !plot.series.is_empty())
                    .map(|plot| (plot, element)),
            );
        }
        let family = |plot: &Plot| match plot.kind {
            Kind::Pie { .. } => (1, [0; 2]),
            Kind::Radar { .. } => (2, plot.axes),
            _ => (0, [0; 2]),
        };
        let are_alike = |pair: &[(Plot, _)]| {
            family(&pair[0].0) == family(&pair[1].0) && family(&pair[0].0).0 != 1
        };
        if !sources.windows(2).all(are_alike) {
            self.unknown("a pie or a radar that is combined with another chart");
            sources.clear();
        }
        let axes = self.axes(&axes, &mut sources)?;
        for (plot, element) in &mut sources {
            for (series, source) in plot.series.iter_mut().zip(series::sources_of(element)) {
                self.trends(source, plot.kind, series)?;
            }
        }
        let mut plots: Vec<_> = sources.into_iter().map(|(plot, _)| plot).collect();
        plots.sort_by_key(|plot| match plot.kind {
            Kind::Area => 0,
            Kind::Bar { .. } => 1,
            _ => 2,
        });

        let only = plots
            .first()
            .filter(|plot| !self.is_combined && plot.series.len() == 1);
        let name = only.map(|plot| plot.series[0].name.clone());
        let title = match child(own, "title") {
            Some(title) => Some(title),
            None => Some(root)
                .filter(|_| name.is_some() && switch(own, "autoTitleDeleted") == Some(false)),
        };
        let name = name.unwrap_or_else(|| Rc::from("Chart Title"));
        let white = Look {
            fill: Some(Rgb::WHITE.into()),
            line: None,
        };
        let has_axes = !axes.is_empty() && self.style <= 32;
        Ok(Chart {
            size,
            look: self.look(
                root,
                &Look {
                    line: Some(self.rule()),
                    ..white.clone()
                },
            )?,
            is_rounded: switch(root, "roundedCorners").unwrap_or(true),
            title: title.map(|it| self.title(it, name, true)).transpose()?,
            legend: child(own, "legend").map(|it| self.legend(it)).transpose()?,
            plot_look: self.look(area, &if has_axes { white } else { Look::default() })?,
            plot_layout: layout(area),
            plots,
            axes,
            spans_gaps: blanks == "span",
        })
    }

    fn plot(
        &mut self,
        element: &'a Element,
        axes: &[&Element],
        fills_gaps: bool,
    ) -> Result<Option<Plot>, Error> {
        let share = |name, usual: f64, least, most| {
            number(element, name).unwrap_or(usual).clamp(least, most) / 100.0
        };
        let stacking = match value(element, "grouping").as_deref() {
            Some("stacked") => Stacking::Stacked,
            Some("percentStacked") => Stacking::Percent,
            _ => Stacking::None,
        };
        let degrees = number(element, "firstSliceAng").unwrap_or(0.0) % 360.0;
        if element.local().contains("3D") {
            self.canvas.warn("a 3-D chart is drawn flat");
        }
        let kind = match element.local() {
            "areaChart" | "area3DChart" => Kind::Area,
            "bar3DChart" => Kind::Bar {
                gap: share("gapWidth", 150.0, 0.0, 500.0),
                overlap: f64::from(stacking != Stacking::None),
            },
            "barChart" => Kind::Bar {
                gap: share("gapWidth", 150.0, 0.0, 500.0),
                overlap: share("overlap", 0.0, -100.0, 100.0),
            },
            "lineChart" | "line3DChart" => Kind::Line,
            "scatterChart" => Kind::Scatter,
            "bubbleChart" => Kind::Bubble {
                scale: share("bubbleScale", 100.0, 0.0, 300.0),
                is_by_width: value(element, "sizeRepresents").is_some_and(|it| it == "w"),
            },
            "pieChart" | "pie3DChart" => Kind::Pie { hole: 0.0, degrees },
            "doughnutChart" => Kind::Pie {
                hole: share("holeSize", 50.0, 1.0, 90.0),
                degrees,
            },
            "radarChart" => Kind::Radar {
                is_filled: value(element, "radarStyle").is_some_and(|it| it == "filled"),
            },
            _ => return Ok(None),
        };
        let index_of = |id: &Element| {
            (axes.iter()).position(|axis| value(axis, "axId") == Some(text(id, "val")))
        };
        let ids: Vec<_> = named(element, "axId")
            .filter_map(index_of)
            .take(2)
            .collect();
        let is_of_values = |index: usize| axes[index].local() == "valAx";
        let axes = match ids[..] {
            _ if matches!(kind, Kind::Pie { .. }) => [0; 2],
            [first, second] if first != second && is_of_values(second) => [first, second],
            [first, second] if first != second && is_of_values(first) => [second, first],
            _ => {
                self.unknown("a chart that lacks an axis");
                return Ok(None);
            }
        };
        let mut plot = Plot {
            kind,
            stacking,
            lists_points: false,
            series: Vec::new(),
            axes,
        };
        self.fill_plot(element, &mut plot, fills_gaps)?;
        Ok(Some(plot))
    }

    fn legend(&mut self, element: &'a Element) -> Result<Legend, Error> {
        let entry = |entry: &'a Element| {
            let font = (!is_on(entry, "delete")).then(|| self.font(&[entry, element]));
            Some((number(entry, "idx")? as usize, font))
        };
        Ok(Legend {
            side: match value(element, "legendPos").as_deref() {
                Some("l") => Side::Left,
                Some("t") => Side::Top,
                Some("b") => Side::Bottom,
                Some("tr") => Side::TopRight,
                _ => Side::Right,
            },
            entries: named(element, "legendEntry").filter_map(entry).collect(),
            font: self.font(&[element]),
            look: self.look(element, &Look::default())?,
            layout: layout(element),
            overlays: is_on(element, "overlay"),
        })
    }
}
