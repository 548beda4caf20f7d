//! Pies and doughnuts.

use std::f64::consts::{FRAC_PI_2, TAU};

use kurbo::{BezPath, Circle, Insets, Rect, Shape as _, Vec2};

use super::labels::beyond;
use super::model::{Datum, Kind, Position, Series};
use super::painter::Painter;
use super::{PLOT_MARGIN, within};
use crate::Error;

/// The direction at a share of a turn, clockwise from the top.
pub fn direction(share: f64) -> Vec2 {
    Vec2::from_angle(share * TAU - FRAC_PI_2)
}

fn slice(circle: Circle, inner: f64, start: f64, share: f64) -> BezPath {
    if share >= 1.0 {
        let hole = Circle::new(circle.center, inner).path_elements(0.05);
        return circle
            .path_elements(0.05)
            .chain(hole.filter(|_| inner > 0.0))
            .collect();
    }
    let mut path = (circle.segment(inner, start * TAU - FRAC_PI_2, share * TAU)).to_path(0.05);
    path.close_path();
    path
}

impl Painter<'_, '_> {
    /// The circle of a plot that leaves `margin` for its labels, unless it was placed by hand.
    pub fn circle(&mut self, room: Rect, margin: f64) -> Circle {
        let chart = self.chart;
        let usual = within(room, Insets::uniform(PLOT_MARGIN + margin));
        let area = chart.plot_layout.area(usual, chart.size).unwrap_or(usual);
        let circle = Circle::new(area.center(), area.size().min_side() / 2.0);
        self.rectangle(circle.bounding_box(), &chart.plot_look);
        circle
    }

    pub fn pies(&mut self, room: Rect) -> Result<(), Error> {
        let plot = &self.chart.plots[0];
        let Kind::Pie { hole, degrees } = plot.kind else {
            return Ok(());
        };
        let points = || plot.series.iter().flat_map(|series| &series.points);
        let labels = points().filter_map(|point| point.label.as_ref());
        let outside = labels.filter(|it| {
            hole == 0.0
                && matches!(
                    it.position,
                    None | Some(Position::OutsideEnd | Position::BestFit)
                )
        });
        let margin = outside
            .map(|label| 1.6 * label.text.font.em())
            .fold(0.0, f64::max);
        let explosion = points().map(|it| it.style.explosion).fold(0.0, f64::max);
        let whole = self.circle(room, margin);
        let radius = whole.radius / (1.0 + explosion);
        let thickness = radius * (1.0 - hole) / plot.series.len() as f64;
        for (index, series) in plot.series.iter().enumerate() {
            let inner = radius * hole + thickness * index as f64;
            let ring = Circle::new(whole.center, inner + thickness);
            let explodes = index + 1 == plot.series.len();
            self.ring(series, ring, inner, degrees / 360.0, explodes)?;
        }
        Ok(())
    }

    fn ring(
        &mut self,
        series: &Series,
        ring: Circle,
        inner: f64,
        mut start: f64,
        explodes: bool,
    ) -> Result<(), Error> {
        let size = |point: &Datum| point.value.unwrap_or(0.0).abs();
        let total = series
            .points
            .iter()
            .map(size)
            .sum::<f64>()
            .max(f64::MIN_POSITIVE);
        for point in &series.points {
            let (share, radius) = (size(point) / total, ring.radius);
            let outward = direction(start + share / 2.0);
            let center =
                ring.center + outward * radius * point.style.explosion * f64::from(explodes);
            if share > 0.0 {
                self.shape(
                    &slice(Circle::new(center, radius), inner, start, share),
                    &point.style.look,
                );
            }
            start += share;
            let rim = center + outward * radius;
            self.label((series, point), share, rim, |label, block| {
                let size = block.bounds();
                let across = size.width * outward.y.abs() + size.height * outward.x.abs();
                let fits = across < 0.65 * radius * share * TAU && size.width < 0.8 * radius;
                match label.position.unwrap_or(Position::BestFit) {
                    position if inner > 0.0 || position == Position::Center => {
                        center + outward * (inner + radius) / 2.0
                    }
                    Position::InsideEnd => beyond(rim, -outward, block),
                    Position::BestFit if fits => {
                        beyond(rim - outward * 0.1 * radius, -outward, block)
                    }
                    _ => beyond(rim + outward * 2.0, outward, block),
                }
            })?;
        }
        Ok(())
    }
}
