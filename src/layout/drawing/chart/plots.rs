//! The series on upright axes: bars, areas, lines, markers and bubbles.

use kurbo::{BezPath, Circle, Point, Rect, Shape as _, Vec2};

use super::axes::Plane;
use super::labels::{beside, beyond};
use super::model::{Datum, Kind, Plot, Position, Series, Stacking};
use super::painter::{Painter, UNWRAPPED};
use crate::Error;
use crate::drawing::line::polyline;

/// The largest bubble's diameter, as a share of the plot area's shorter side.
const BUBBLE: f64 = 0.25;
/// How far the cap of an error bar reaches to each side.
const CAP: f64 = 2.25;

impl Plane<'_> {
    fn point(&self, plot: &Plot, x: f64, value: f64) -> Point {
        let [first, second] = plot.axes;
        self.at(
            first,
            self.scales[first].share(x),
            self.scales[second].share(value),
        )
    }

    /// Where a bar or an area begins: on the one under it, or on the axis.
    fn foot(&self, plot: &Plot, x: f64, point: &Datum) -> Point {
        let first = plot.axes[0];
        if point.base != 0.0 {
            return self.point(plot, x, point.base);
        }
        let across = self.scales[plot.axes[1]].crossing(self.axes[first].crossing);
        self.at(first, self.scales[first].share(x), across)
    }

    fn shows(&self, point: Point) -> bool {
        self.area.inflate(0.1, 0.1).contains(point)
    }

    fn nearest(&self, point: Point) -> Point {
        let Rect { x0, y0, x1, y1 } = self.area;
        Point::new(point.x.clamp(x0, x1), point.y.clamp(y0, y1))
    }
}

impl Painter<'_, '_> {
    /// Paints the plots that lie under the axes, or else the others.
    pub fn plots(&mut self, plane: &Plane, are_under: bool) -> Result<(), Error> {
        for plot in &self.chart.plots {
            if matches!(plot.kind, Kind::Bar { .. } | Kind::Area) != are_under {
                continue;
            }
            let points = plot.series.iter().flat_map(|series| &series.points);
            let largest = points.map(|point| point.size).fold(0.0, f64::max);
            for (index, series) in plot.series.iter().enumerate() {
                // From a category to the middle of its bar.
                let mut shift = 0.0;
                match plot.kind {
                    Kind::Bar { gap, overlap } => {
                        let is_clustered = plot.stacking == Stacking::None || overlap < 1.0;
                        let others = if is_clustered {
                            plot.series.len() - 1
                        } else {
                            0
                        };
                        let width = 1.0 / (1.0 + others as f64 * (1.0 - overlap) + gap);
                        let start =
                            (gap / 2.0 + index.min(others) as f64 * (1.0 - overlap)) * width;
                        self.bars(plane, plot, series, start - 0.5, width)?;
                        shift = start - 0.5 + width / 2.0;
                    }
                    Kind::Area => self.area(plane, plot, series)?,
                    Kind::Bubble { scale, is_by_width } => {
                        let most = BUBBLE * scale * plane.area.size().min_side() / 2.0;
                        let power = if is_by_width { 1.0 } else { 0.5 };
                        self.bubbles(plane, plot, series, |size| {
                            most * (size / largest).powf(power)
                        })?;
                    }
                    _ => {
                        let place = |point: &Datum| plane.point(plot, point.x, point.top);
                        let room = plane.area.inflate(2.0, 2.0);
                        self.clipped(room, |painter| painter.line(series, place, false));
                        self.markers(series, |point| {
                            Some(place(point)).filter(|it| plane.shows(*it))
                        })?;
                    }
                }
                self.error_bars(plane, plot, series, shift);
            }
        }
        Ok(())
    }

    fn error_bars(&mut self, plane: &Plane, plot: &Plot, series: &Series, shift: f64) {
        for (axis, bars) in series.error_bars.iter().enumerate() {
            let Some(bars) = bars else { continue };
            let along = Vec2::new(f64::from(axis == 0), f64::from(axis == 1));
            for point in series.points.iter().filter(|point| point.value.is_some()) {
                let ends = point.errors[axis].map(|error| {
                    let end = Point::new(point.x + shift, point.top) + along * error;
                    plane.point(plot, end.x, end.y)
                });
                let [from, to] = ends.map(|end| plane.nearest(end));
                if from == to || !(plane.shows(ends[0]) || plane.shows(ends[1])) {
                    continue;
                }
                self.segment(from, to, &bars.line);
                let across = (to - from).normalize().turn_90() * CAP;
                for (end, has_cap) in ends.into_iter().zip(bars.has_caps) {
                    if has_cap && plane.shows(end) {
                        self.segment(end - across, end + across, &bars.line);
                    }
                }
            }
        }
    }

    /// Trend lines go over every series. An equation ends where its line does, unless it was moved.
    pub fn trends(&mut self, plane: &Plane) -> Result<(), Error> {
        let chart = self.chart;
        for plot in &chart.plots {
            for trend in plot.series.iter().flat_map(|series| &series.trends) {
                let course = trend.course.iter().map(|it| plane.point(plot, it.x, it.y));
                let (end, path) = (course.clone().next_back(), polyline(course, false));
                self.clipped(plane.area.inflate(2.0, 2.0), |painter| {
                    painter.stroke(&path, &trend.style.look.line)
                });
                if let Some((label, end)) = trend.label.as_ref().zip(end) {
                    let block = self.caption(&label.text, UNWRAPPED)?;
                    let usual = block.area(plane.nearest(end), Vec2::new(1.0, 0.5)).origin();
                    let at = label.layout.origin(usual, chart.size);
                    self.boxed(block, at, Vec2::ZERO, &label.look);
                }
            }
        }
        Ok(())
    }

    /// Paints the bars of a series. `start` and `width` are measured in categories.
    fn bars(
        &mut self,
        plane: &Plane,
        plot: &Plot,
        series: &Series,
        start: f64,
        width: f64,
    ) -> Result<(), Error> {
        for point in series.points.iter().filter(|point| point.value.is_some()) {
            let x = point.x + start;
            let corners = [
                plane.foot(plot, x, point),
                plane.point(plot, x + width, point.top),
            ];
            let [from, to] = corners.map(|corner| plane.nearest(corner));
            let bar = Rect::from_points(from, to);
            if bar.area() > 0.0 {
                self.rectangle(bar, &point.style.look);
            }
            let middle = x + width / 2.0;
            let foot = plane.nearest(plane.foot(plot, middle, point));
            let head = plane.nearest(plane.point(plot, middle, point.top));
            let rising = plane.at(plot.axes[0], 0.0, 1.0) - plane.at(plot.axes[0], 0.0, 0.0);
            let direction = if head == foot { rising } else { head - foot }.normalize();
            let usual = match plot.stacking {
                Stacking::None => Position::OutsideEnd,
                _ => Position::Center,
            };
            self.label((series, point), 0.0, head, |label, block| {
                match label.position.unwrap_or(usual) {
                    Position::Center => bar.center(),
                    Position::InsideEnd => beyond(head, -direction, block),
                    Position::InsideBase => beyond(foot, direction, block),
                    _ => beyond(head, direction, block),
                }
            })?;
        }
        Ok(())
    }

    fn area(&mut self, plane: &Plane, plot: &Plot, series: &Series) -> Result<(), Error> {
        let head = |point: &Datum| plane.point(plot, point.x, point.top);
        let foot = |point: &Datum| plane.foot(plot, point.x, point);
        let points = || series.points.iter();
        let outline = polyline(points().map(head).chain(points().rev().map(foot)), true);
        if !series.points.is_empty() {
            self.clipped(plane.area, |painter| {
                painter.shape(&outline, &series.style.look)
            });
        }
        for point in points() {
            let middle = plane
                .nearest(head(point))
                .midpoint(plane.nearest(foot(point)));
            self.label((series, point), 0.0, middle, |_, _| middle)?;
        }
        Ok(())
    }

    fn bubbles(
        &mut self,
        plane: &Plane,
        plot: &Plot,
        series: &Series,
        radius: impl Fn(f64) -> f64,
    ) -> Result<(), Error> {
        for point in series
            .points
            .iter()
            .filter(|it| it.value.is_some() && it.size > 0.0)
        {
            let (center, radius) = (plane.point(plot, point.x, point.top), radius(point.size));
            if plane.shows(center) {
                self.shape(
                    &Circle::new(center, radius).to_path(0.05),
                    &point.style.look,
                );
                self.label((series, point), 0.0, center, |label, block| {
                    beside(center, radius, label.position, block)
                })?;
            }
        }
        Ok(())
    }

    /// Paints the line of a series. Each segment has the style of the point that it leads to.
    pub fn line(&mut self, series: &Series, place: impl Fn(&Datum) -> Point, is_closed: bool) {
        let spans_gaps = self.chart.spans_gaps;
        for stretch in series
            .points
            .split(|point| point.value.is_none() && !spans_gaps)
        {
            let mut points: Vec<_> = stretch.iter().filter(|it| it.value.is_some()).collect();
            if is_closed && stretch.len() == series.points.len() {
                points.extend(points.first().copied());
            }
            let at = |index: usize| place(points[index.min(points.len() - 1)]);
            let mut path = BezPath::new();
            for index in 1..points.len() {
                let (from, to, style) = (at(index - 1), at(index), &points[index].style);
                if path.elements().is_empty() {
                    path.move_to(from);
                }
                if series.is_smooth {
                    let leaving = (to - at(index.saturating_sub(2))) / 6.0;
                    path.curve_to(from + leaving, to - (at(index + 1) - from) / 6.0, to);
                } else {
                    path.line_to(to);
                }
                if points
                    .get(index + 1)
                    .is_none_or(|next| !std::rc::Rc::ptr_eq(&next.style, style))
                {
                    self.stroke(&std::mem::take(&mut path), &style.look.line);
                }
            }
        }
    }

    /// Paints the markers and the labels of the points that have a place.
    pub fn markers(
        &mut self,
        series: &Series,
        place: impl Fn(&Datum) -> Option<Point>,
    ) -> Result<(), Error> {
        for point in series.points.iter().filter(|point| point.value.is_some()) {
            let Some(at) = place(point) else { continue };
            let marker = point.style.marker.as_ref();
            if let Some(marker) = marker {
                self.marker(marker, at, f64::INFINITY);
            }
            let radius = marker.map_or(1.0, |marker| marker.size / 2.0);
            self.label((series, point), 0.0, at, |label, block| {
                beside(at, radius, label.position, block)
            })?;
        }
        Ok(())
    }
}
