//! The series of a plot: their cached values, their styles and their labels.

use std::collections::BTreeMap;
use std::rc::Rc;

use docx::wml::color::Rgb;
use docx::xml::Element;

use super::format::name;
use super::{Reader, is_on, layout, named, number, parsed, switch, value};
use crate::Error;
use crate::drawing::chart::model::{
    Caption, Datum, Field, Kind, Label, Look, Marker, Plot, PointStyle, Position, Series, Side,
    Stacking, Words,
};
use crate::drawing::chart::numbers::NumberFormat;
use crate::drawing::dml::{child, text};
use crate::drawing::line::Line;

/// The work of a point and of a character of text, in the units of `Canvas::spend`.
pub const POINT_WORK: usize = 30;
const CHARACTER_WORK: usize = 2;

/// Series take these markers in turn, unless they name one.
const MARKERS: [(&str, &str); 9] = [
    ("diamond", "M0-1L1 0L0 1L-1 0Z"),
    ("square", "M-1-1H1V1H-1Z"),
    ("triangle", "M0-1L1 1H-1Z"),
    ("x", "M-1-1L1 1M1-1L-1 1"),
    ("star", "M-1-1L1 1M1-1L-1 1M0-1V1"),
    (
        "circle",
        "M1 0C1 .55 .55 1 0 1S-1 .55-1 0S-.55-1 0-1S1-.55 1 0Z",
    ),
    ("plus", "M-1 0H1M0-1V1"),
    ("dot", "M0-.2H1V.2H0Z"),
    ("dash", "M-1-.2H1V.2H-1Z"),
];

/// The values that a series keeps of some cells.
#[derive(Default)]
pub struct Cache<'a> {
    count: usize,
    cells: BTreeMap<usize, &'a Element>,
    pub code: Option<&'a Element>,
    pub is_numeric: bool,
    /// The groups of categories that begin at each index, from the innermost.
    groups: BTreeMap<usize, Vec<&'a Element>>,
}

impl<'a> Cache<'a> {
    pub fn of(source: Option<&'a Element>) -> Self {
        let is_cache = |it: &&Element| {
            matches!(
                it.local(),
                "numCache" | "strCache" | "multiLvlStrCache" | "numLit" | "strLit"
            )
        };
        let Some(cache) = source.and_then(|it| it.descendants().find(is_cache)) else {
            return Self::default();
        };
        let cell = |cell: &'a Element| {
            Some((
                text(cell, "idx").parse::<u32>().ok()? as usize,
                child(cell, "v")?,
            ))
        };
        let cells = named(child(cache, "lvl").unwrap_or(cache), "pt").filter_map(cell);
        let cells: BTreeMap<_, _> = cells.collect();
        let used = cells.last_key_value().map_or(0, |(index, _)| index + 1);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        let outer = named(cache, "lvl").skip(1).flat_map(|it| named(it, "pt"));
        for (index, group) in outer.filter_map(cell) {
            groups.entry(index).or_default().push(group);
        }
        Self {
            count: used.max(number(cache, "ptCount").unwrap_or(0.0) as usize),
            cells,
            code: child(cache, "formatCode"),
            is_numeric: cache.local().starts_with("num"),
            groups,
        }
    }

    pub fn number(&self, index: usize) -> Option<f64> {
        parsed(&self.cells.get(&index)?.text())
    }

    /// The number at `index`. If the cache has a single number, that serves for every point.
    pub fn repeated(&self, index: usize) -> Option<f64> {
        self.number(if self.count == 1 { 0 } else { index })
    }

    /// The name of a category, followed by the names of the groups that begin with it.
    pub fn text(&self, index: usize, format: &NumberFormat) -> Rc<str> {
        let groups = self.groups.get(&index).into_iter().flatten();
        groups.fold(self.own_text(index, format), |text, group| {
            name(&format!("{text}\n{}", group.text()))
        })
    }

    /// A number is shown in `format`. Without any cells, the categories are counted.
    fn own_text(&self, index: usize, format: &NumberFormat) -> Rc<str> {
        match (self.number(index), self.cells.get(&index)) {
            (Some(number), _) if self.is_numeric => name(&format.show(number)),
            (_, Some(cell)) => name(&cell.text()),
            _ if self.cells.is_empty() => (index + 1).to_string().into(),
            _ => "".into(),
        }
    }
}

/// The text of a `c:tx` that refers to cells.
pub fn name_of(source: &Element) -> Option<Rc<str>> {
    let cells = source.descendants().filter(|it| it.local() == "v");
    let words: Vec<_> = cells.map(Element::text).collect();
    (!words.is_empty()).then(|| name(&words.join(" ")))
}

/// The `c:ser` elements that a plot shows, in order. A pie shows only its first.
pub fn sources_of(plot: &Element) -> Vec<&Element> {
    let mut sources: Vec<_> = named(plot, "ser").collect();
    sources.sort_by_key(|it| number(it, "order").unwrap_or(0.0) as usize);
    if plot.local().starts_with("pie") {
        sources.truncate(1);
    }
    sources
}

pub fn categories_of(series: &Element) -> Cache<'_> {
    Cache::of(child(series, "cat").or(child(series, "xVal")))
}

fn by_index<'a>(elements: impl Iterator<Item = &'a Element>) -> BTreeMap<usize, &'a Element> {
    let indexed = elements.filter_map(|it| Some((number(it, "idx")? as usize, it)));
    indexed.collect()
}

/// Bars pile up on either side of zero, and lines and areas add up with their signs.
fn stack(plot: &mut Plot) {
    let count = plot
        .series
        .iter()
        .map(|it| it.points.len())
        .max()
        .unwrap_or(0);
    let (mut totals, mut piles) = (vec![0.0; count], vec![[0.0; 2]; count]);
    for (index, point) in plot
        .series
        .iter()
        .flat_map(|it| it.points.iter().enumerate())
    {
        totals[index] += point.top.abs();
    }
    let is_bar = matches!(plot.kind, Kind::Bar { .. });
    for (index, point) in plot
        .series
        .iter_mut()
        .flat_map(|it| it.points.iter_mut().enumerate())
    {
        if plot.stacking == Stacking::Percent && totals[index] > 0.0 {
            point.top /= totals[index];
        }
        let pile = &mut piles[index][usize::from(is_bar && point.top < 0.0)];
        (point.base, point.top) = (*pile, *pile + point.top);
        *pile = point.top;
    }
}

impl<'a> Reader<'_, '_, 'a> {
    pub(super) fn fill_plot(
        &mut self,
        element: &'a Element,
        plot: &mut Plot,
        fills_gaps: bool,
    ) -> Result<(), Error> {
        let sources = sources_of(element);
        let may_vary = match plot.kind {
            Kind::Pie { .. } => true,
            Kind::Area | Kind::Radar { is_filled: true } => false,
            _ if self.is_combined => false,
            _ => matches!(sources[..], [only] if child(only, "spPr").is_none()),
        };
        let varies = may_vary && switch(element, "varyColors").unwrap_or(true);
        plot.lists_points = varies || matches!(plot.kind, Kind::Pie { .. });
        let shared = Shared {
            labels: child(element, "dLbls"),
            kind: plot.kind,
            varies,
            fills_gaps: fills_gaps && matches!(plot.kind, Kind::Line | Kind::Radar { .. }),
            count: sources.len(),
        };
        for source in sources {
            plot.series.push(self.series(source, &shared)?);
        }
        if plot.stacking != Stacking::None {
            stack(plot);
        }
        Ok(())
    }

    pub(super) fn cached_format(&mut self, cache: &Cache) -> Rc<NumberFormat> {
        self.number_format(&cache.code.map(Element::text).unwrap_or_default())
    }

    fn series(&mut self, source: &'a Element, plot: &Shared<'a>) -> Result<Series, Error> {
        let index = number(source, "idx").unwrap_or(0.0).clamp(0.0, 1e6) as usize;
        let own_values = child(source, "val").or(child(source, "yVal"));
        let (values, categories) = (Cache::of(own_values), categories_of(source));
        let sizes = Cache::of(child(source, "bubbleSize"));
        if own_values.is_some_and(|it| {
            it.descendants()
                .all(|it| !matches!(it.local(), "numCache" | "numLit"))
        }) {
            self.unknown("a chart whose values are only in its workbook");
        }
        let count = values.count.max(categories.count);
        self.canvas
            .spend(count.saturating_add(10).saturating_mul(POINT_WORK))?;

        let usual = self.usual_style(plot, index, plot.count);
        let style = Rc::new(self.styled(source, &usual, plot)?);
        let own_styles = by_index(named(source, "dPt"));
        let labels = child(source, "dLbls").or(plot.labels);
        let own_labels = by_index(labels.into_iter().flat_map(|it| named(it, "dLbl")));
        let label = labels
            .map(|it| self.label(&[it], plot.kind))
            .transpose()?
            .flatten();
        let (format, category_format) =
            (self.cached_format(&values), self.cached_format(&categories));
        let own_name = child(source, "tx").and_then(name_of);
        let name = own_name.unwrap_or_else(|| format!("Series{}", index + 1).into());
        let has_x = matches!(plot.kind, Kind::Scatter | Kind::Bubble { .. });
        let inverts = matches!(plot.kind, Kind::Bar { .. }) && is_on(source, "invertIfNegative");
        let mut points = Vec::with_capacity(count);
        for index in 0..count {
            let mut value = values.number(index).or(plot.fills_gaps.then_some(0.0));
            let mut x = index as f64 + f64::from(has_x);
            if has_x && categories.is_numeric {
                value = categories.number(index).and(value);
                x = categories.number(index).unwrap_or(x);
            }
            let mut style = style.clone();
            if plot.varies {
                style =
                    Rc::new(self.styled(source, &self.usual_style(plot, index, count), plot)?);
            }
            if let Some(own) = own_styles.get(&index) {
                style = Rc::new(self.styled(own, &style, plot)?);
            } else if inverts && value.is_some_and(|it| it < 0.0) {
                let look = &mut Rc::make_mut(&mut style).look;
                look.fill = look.fill.map(|_| Rgb::WHITE.into());
                look.line
                    .get_or_insert(Line::plain(Rgb::BLACK.into(), 0.75));
            }
            let label = match own_labels.get(&index).zip(labels) {
                Some((own, all)) => self.label(&[own, all], plot.kind)?,
                None => label.clone(),
            };
            let category = categories.text(index, &category_format);
            let length = |(words, _): &(Words, _)| match words {
                Words::Plain(text) => text.len(),
                Words::Field(_) => POINT_WORK + name.len() + category.len(),
            };
            let shown: usize = label.iter().flat_map(|it| &it.text.runs).map(length).sum();
            self.canvas
                .spend((shown + category.len()) * CHARACTER_WORK)?;
            points.push(Datum {
                category,
                x,
                value,
                base: 0.0,
                top: value.unwrap_or(0.0),
                size: if sizes.cells.is_empty() {
                    1.0
                } else {
                    sizes.number(index).unwrap_or(0.0)
                },
                errors: Default::default(),
                style,
                label,
            });
        }
        Ok(Series {
            name,
            style,
            is_smooth: matches!(plot.kind, Kind::Line | Kind::Scatter)
                && switch(source, "smooth").unwrap_or(true),
            format,
            error_bars: self.error_bars(source, has_x, &mut points)?,
            trends: Vec::new(),
            points,
        })
    }

    fn usual_style(&self, plot: &Shared, index: usize, count: usize) -> PointStyle {
        let color = self.automatic(index, count);
        let is_line = matches!(
            plot.kind,
            Kind::Line | Kind::Scatter | Kind::Radar { is_filled: false }
        );
        let mut line = Line::plain(color, 2.25);
        line.is_round = true;
        let marker = Marker {
            outline: MARKERS[index % MARKERS.len()].1,
            size: 7.0,
            look: Look {
                fill: Some(color),
                line: Some(Line::plain(color, 0.75)),
            },
        };
        PointStyle {
            look: Look {
                fill: Some(color),
                line: is_line.then_some(line),
            },
            marker: Some(marker).filter(|_| is_line),
            explosion: 0.0,
        }
    }

    /// What a series or a point makes of the style that it would have.
    fn styled(
        &mut self,
        source: &Element,
        usual: &PointStyle,
        plot: &Shared,
    ) -> Result<PointStyle, Error> {
        let parts =
            ["spPr", "marker"].map(|name| child(source, name).map_or(0, Element::source_length));
        self.canvas
            .spend(source.children().len() + (parts[0] + parts[1]) / 16)?;
        let mut marker = usual.marker.clone();
        if let Some(own) = child(source, "marker") {
            let symbol = value(own, "symbol").unwrap_or_default();
            if let Some((_, outline)) = MARKERS.iter().find(|(name, _)| *name == symbol) {
                let look = Look {
                    fill: usual.look.fill,
                    line: usual.look.fill.map(|color| Line::plain(color, 0.75)),
                };
                let size = 5.0;
                marker
                    .get_or_insert(Marker {
                        outline,
                        size,
                        look,
                    })
                    .outline = outline;
            } else if symbol == "picture" {
                self.omit("a pattern or a picture in a chart");
            }
            marker.take_if(|_| symbol == "none" || plot.kind == Kind::Radar { is_filled: true });
            if let Some(marker) = &mut marker {
                marker.size = number(own, "size").map_or(marker.size, |it| it.clamp(2.0, 72.0));
                marker.look = self.look(own, &marker.look)?;
            }
        }
        let explosion = number(source, "explosion").map(|it| it.clamp(0.0, 400.0) / 100.0);
        Ok(PointStyle {
            look: self.look(source, &usual.look)?,
            marker,
            explosion: explosion.unwrap_or(usual.explosion),
        })
    }

    /// Reads a label from a `c:dLbls`, or from a `c:dLbl` and the `c:dLbls` that it is in.
    fn label(&mut self, owners: &[&'a Element], kind: Kind) -> Result<Option<Rc<Label>>, Error> {
        let own = owners[0];
        self.canvas
            .spend(owners.iter().map(|it| it.children().len()).sum())?;
        let nearest = |name| owners.iter().copied().find(|it| child(it, name).is_some());
        let shows = |name| nearest(name).is_some_and(|it| is_on(it, name));
        let fields = [
            ("showSerName", Field::Series),
            ("showCatName", Field::Category),
            ("showVal", Field::Value),
            ("showBubbleSize", Field::Size),
            ("showPercent", Field::Percentage),
        ];
        let applies = |field: &Field| match field {
            Field::Size => matches!(kind, Kind::Bubble { .. }),
            Field::Percentage => matches!(kind, Kind::Pie { .. }),
            _ => true,
        };
        let fields = fields.iter().filter(|it| shows(it.0)).map(|it| it.1);
        let fields: Vec<_> = fields.filter(applies).collect();
        if fields.is_empty() || is_on(own, "delete") {
            return Ok(None);
        }
        let text = self.caption(owners, None).unwrap_or_else(|| {
            let font = self.font(owners);
            let usual = if fields == [Field::Category, Field::Percentage] {
                "\n"
            } else {
                ", "
            };
            let separator = nearest("separator").and_then(|it| child(it, "separator"));
            let separator = name(&separator.map_or(usual.into(), Element::text));
            let words = fields
                .iter()
                .flat_map(|it| [Words::Plain(separator.clone()), Words::Field(*it)]);
            let runs = words.skip(1).map(|it| (it, font.format.clone())).collect();
            Caption { runs, font }
        });
        let position = nearest("dLblPos").and_then(|it| value(it, "dLblPos"));
        let leader = nearest("leaderLines").and_then(|it| child(it, "leaderLines"));
        let leader = leader.map_or(Ok(Some(self.rule())), |it| self.line(it))?;
        Ok(Some(Rc::new(Label {
            text,
            format: nearest("numFmt").and_then(|it| self.own_format(it)),
            position: position.map(|name| match &*name {
                "ctr" => Position::Center,
                "inEnd" => Position::InsideEnd,
                "inBase" => Position::InsideBase,
                "outEnd" => Position::OutsideEnd,
                "l" => Position::Beside(Side::Left),
                "t" => Position::Beside(Side::Top),
                "r" => Position::Beside(Side::Right),
                "b" => Position::Beside(Side::Bottom),
                _ => Position::BestFit,
            }),
            look: self.look(nearest("spPr").unwrap_or(own), &Look::default())?,
            layout: layout(own),
            has_key: shows("showLegendKey"),
            leader: leader.filter(|_| shows("showLeaderLines")),
        })))
    }
}

/// What a plot gives to each of its series.
struct Shared<'a> {
    labels: Option<&'a Element>,
    kind: Kind,
    varies: bool,
    /// Whether a missing value counts as zero.
    fills_gaps: bool,
    count: usize,
}
