//! Radar charts.

use kurbo::{Circle, Point, Rect, Vec2};

use super::labels::beyond;
use super::model::{Datum, Kind};
use super::painter::{MIDDLE, Painter};
use super::pie::direction;
use crate::Error;
use crate::drawing::line::polyline;

impl Painter<'_, '_> {
    pub fn radars(&mut self, room: Rect) -> Result<(), Error> {
        let chart = self.chart;
        let [around, outward] = chart.plots[0].axes.map(|index| &chart.axes[index]);
        let Some(categories) = &around.categories else {
            return Ok(());
        };
        let Circle { center, radius } = self.circle(room, around.font.em());
        let (scale, labels) = self.value_labels(chart.plots[0].axes[1], radius)?;
        let turn = if around.is_reversed { -1.0 } else { 1.0 } / categories.count.max(1) as f64;
        let at = |x: f64, share: f64| -> Point {
            center + direction(x * turn) * radius * share.clamp(0.0, 1.0)
        };
        let spokes = || (0..categories.count).map(|index| index as f64);
        for is_minor in [true, false] {
            let line = &outward.grid_lines[usize::from(is_minor)];
            for value in scale.ticks(is_minor).into_iter().filter(|_| line.is_some()) {
                self.stroke(
                    &polyline(spokes().map(|x| at(x, scale.share(value))), true),
                    line,
                );
            }
        }
        let spoke = outward
            .line
            .clone()
            .filter(|_| outward.is_shown)
            .or(around.grid_lines[0].clone());
        spokes().for_each(|x| self.segment(center, at(x, 1.0), &spoke));
        for plot in &chart.plots {
            for series in &plot.series {
                let place = |point: &Datum| at(point.x, scale.share(point.top));
                if plot.kind == (Kind::Radar { is_filled: true }) {
                    self.shape(
                        &polyline(series.points.iter().map(place), true),
                        &series.style.look,
                    );
                } else {
                    self.line(series, place, true);
                }
                self.markers(series, |point| Some(place(point)))?;
            }
        }
        for (value, block) in labels
            .into_iter()
            .filter(|_| outward.is_shown && outward.labels.is_some())
        {
            let end = at(0.0, scale.share(value)) - Vec2::new(1.1 * outward.font.em(), 0.0);
            self.place(block, end, Vec2::new(1.0, 0.5));
        }
        for (x, name) in categories
            .names
            .iter()
            .filter(|_| around.is_shown && around.labels.is_some())
        {
            let block = self.text(name, &around.font, chart.size.width / 4.0)?;
            let Vec2 { x: across, y: down } = direction(x * turn);
            let side = Vec2::new((4.0 * across).clamp(-1.0, 1.0), down);
            let middle = beyond(at(*x, 1.0), side, &block);
            self.place(block, middle, MIDDLE);
        }
        Ok(())
    }
}
