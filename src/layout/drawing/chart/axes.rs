//! Upright axes: the room that their labels and titles take, and their lines.

use kurbo::{Insets, Point, Rect, Size, Vec2};

use super::model::{Axis, Categories, Crossing};
use super::painter::{Block, MIDDLE, Painter, UNWRAPPED};
use super::scale::Scale;
use super::{PLOT_MARGIN, TEXT_MARGIN, within};
use crate::Error;

/// The length of a tick, and then the gaps before the labels of a vertical and of a horizontal
/// axis. All are in em.
const TICK: f64 = 0.32;
const LABEL_GAPS: [f64; 2] = [0.9, 0.65];
/// The least distance between labels that lie one over another, in em.
const PITCH: f64 = 1.4;

/// The plot area, with the scale of each axis.
pub struct Plane<'c> {
    pub area: Rect,
    pub axes: &'c [Axis],
    pub scales: Vec<Scale>,
}

/// The labels of an axis, each with its value.
type Labels = Vec<(f64, Block)>;

impl Plane<'_> {
    /// The point that lies at the share `along` of an axis, and at the share `across` of the other
    /// one.
    pub fn at(&self, axis: usize, along: f64, across: f64) -> Point {
        let (x, y) = if self.axes[axis].is_level {
            (along, across)
        } else {
            (across, along)
        };
        Point::new(
            self.area.x0 + x * self.area.width(),
            self.area.y1 - y * self.area.height(),
        )
    }

    /// How far across an axis one of its crossings lies.
    pub fn across(&self, axis: usize, crossing: Crossing) -> f64 {
        self.scales[self.axes[axis].other].crossing(crossing)
    }

    /// How far across an axis its labels stand, and the direction in which they leave it.
    fn label_side(&self, index: usize) -> (f64, Vec2) {
        let axis = &self.axes[index];
        let across = self.across(index, axis.labels.unwrap_or(axis.crossing));
        let outward = if axis.is_level {
            (0.0, 1.0)
        } else {
            (-1.0, 0.0)
        };
        (
            across,
            Vec2::from(outward) * if across < 1.0 { 1.0 } else { -1.0 },
        )
    }

    /// Where a label lies. One that is slanted ends at its tick.
    fn label_area(&self, index: usize, value: f64, block: &Block) -> Rect {
        let (axis, (across, outward)) = (&self.axes[index], self.label_side(index));
        let gap = LABEL_GAPS[usize::from(axis.is_level)] * axis.font.em();
        let mut at = self.at(index, self.scales[index].share(value), across) + outward * gap;
        if axis.is_level && block.degrees != 0.0 {
            let reach = block.size.width / 2.0 * block.degrees.to_radians().cos();
            at.x += reach * block.degrees.signum() * outward.y;
        }
        block.area(at, MIDDLE - outward / 2.0)
    }
}

/// The side of some insets that lies in a direction.
fn side(insets: &mut Insets, direction: Vec2) -> &mut f64 {
    match (direction.x, direction.y) {
        (..0.0, _) => &mut insets.x0,
        (_, ..0.0) => &mut insets.y0,
        (_, 0.0) => &mut insets.x1,
        _ => &mut insets.y1,
    }
}

impl<'p> Painter<'p, '_> {
    pub fn on_axes(&mut self, room: Rect) -> Result<(), Error> {
        let (chart, area) = (self.chart, within(room, Insets::uniform(PLOT_MARGIN)));
        let given = chart.plot_layout.area(area, chart.size);
        let mut plane = Plane {
            area: given.unwrap_or(area),
            axes: &chart.axes,
            scales: Vec::new(),
        };
        // The labels depend on the room, and the room on the labels.
        let mut labels = self.fit_axes(&mut plane)?;
        let (titles, taken) = self.axis_titles(&plane, room)?;
        for _ in 0..2 {
            plane.area = match given {
                Some(_) if chart.plot_layout.is_inner => break,
                Some(outer) => within(outer, margins(&plane, &labels, 0.0, 0.0)),
                None => within(
                    room - taken,
                    margins(&plane, &labels, PLOT_MARGIN, TEXT_MARGIN),
                ),
            };
            labels = self.fit_axes(&mut plane)?;
        }

        self.rectangle(plane.area, &chart.plot_look);
        for is_minor in [true, false] {
            for (index, axis) in chart.axes.iter().enumerate() {
                let (scale, line) = (plane.scales[index], &axis.grid_lines[usize::from(is_minor)]);
                for along in scale.ticks(is_minor).into_iter().map(|it| scale.share(it)) {
                    self.segment(
                        plane.at(index, along, 0.0),
                        plane.at(index, along, 1.0),
                        line,
                    );
                }
            }
        }
        self.plots(&plane, true)?;
        (0..chart.axes.len()).for_each(|index| self.axis_line(&plane, index));
        self.plots(&plane, false)?;
        self.trends(&plane)?;
        let mut reach = plane.area;
        for (index, labels) in labels.into_iter().enumerate() {
            for (value, block) in labels {
                let area = plane.label_area(index, value, &block);
                reach = reach.union(area);
                self.place(block, area.origin(), Vec2::ZERO);
            }
        }
        for (index, block) in titles {
            let (outward, middle) = (plane.label_side(index).1, plane.area.center());
            let edge = reach.inflate(5.0, 5.0);
            let far = middle + outward * 1e6;
            let at = Point::new(far.x.clamp(edge.x0, edge.x1), far.y.clamp(edge.y0, edge.y1));
            let usual = block.area(at, MIDDLE - outward / 2.0).origin();
            if let Some(title) = &chart.axes[index].title {
                self.boxed(
                    block,
                    title.layout.origin(usual, chart.size),
                    Vec2::ZERO,
                    &title.look,
                );
            }
        }
        Ok(())
    }

    /// The titles of the axes, and the room that they take.
    fn axis_titles(
        &mut self,
        plane: &Plane,
        room: Rect,
    ) -> Result<(Vec<(usize, Block)>, Insets), Error> {
        let (mut titles, mut taken) = (Vec::new(), Insets::ZERO);
        for (index, axis) in plane.axes.iter().enumerate() {
            let Some(title) = &axis.title else { continue };
            let length = if axis.is_level {
                room.width()
            } else {
                room.height()
            };
            let mut block = self.caption(&title.text, 0.85 * length)?;
            if !axis.is_level {
                block.degrees = title.text.font.degrees.unwrap_or(-90.0);
            }
            let Size { width, height } = block.bounds();
            let depth = if axis.is_level { height } else { width };
            *side(&mut taken, plane.label_side(index).1) += depth + 9.0;
            titles.push((index, block));
        }
        Ok((titles, taken))
    }

    /// Chooses the scales and the labels that the area has room for.
    fn fit_axes(&mut self, plane: &mut Plane) -> Result<Vec<Labels>, Error> {
        plane.scales.clear();
        let mut all = Vec::new();
        for (index, axis) in plane.axes.iter().enumerate() {
            let length = if axis.is_level {
                plane.area.width()
            } else {
                plane.area.height()
            };
            let (scale, mut labels) = match &axis.categories {
                Some(categories) => {
                    let mut scale = Scale::of(self.chart, index, 0.0);
                    let (labels, step) = self.category_labels(axis, categories, length)?;
                    scale.step_by(categories.tick_step.unwrap_or(step));
                    (scale, labels)
                }
                None => self.value_labels(index, length)?,
            };
            labels.retain(|_| axis.is_shown && axis.labels.is_some());
            plane.scales.push(scale);
            all.push(labels);
        }
        Ok(all)
    }

    pub fn value_labels(&mut self, index: usize, length: f64) -> Result<(Scale, Labels), Error> {
        let (chart, axis) = (self.chart, &self.chart.axes[index]);
        let mut pitch = PITCH * axis.font.em();
        let mut scale = Scale::of(chart, index, length / pitch);
        let set = |painter: &mut Self, scale: Scale| -> Result<Labels, Error> {
            let label = |value| {
                Ok((
                    value,
                    painter.text(&axis.format.show(value), &axis.font, UNWRAPPED)?,
                ))
            };
            scale.ticks(false).into_iter().map(label).collect()
        };
        if axis.is_level {
            let widths = set(self, scale)?
                .into_iter()
                .map(|(_, block)| block.bounds().width);
            pitch = widths.fold(0.0, f64::max) + axis.font.em();
            scale = Scale::of(chart, index, length / pitch);
        }
        Ok((scale, set(self, scale)?))
    }

    /// Sets the labels of categories. They are wrapped if their words fit and slanted otherwise,
    /// and then thinned out. Also returns how many categories lie between two labels.
    fn category_labels(
        &mut self,
        axis: &Axis,
        categories: &Categories,
        length: f64,
    ) -> Result<(Labels, usize), Error> {
        let (font, names) = (&axis.font, &categories.names);
        let slot = length / names.len().max(1) as f64;
        let step_for = |pitch: f64| {
            let step = categories
                .label_step
                .unwrap_or((pitch / slot).ceil() as usize);
            step.clamp(1, names.len().max(1))
        };
        let mut step = step_for(PITCH * font.em());
        let mut degrees = font.degrees.unwrap_or(0.0);
        let mut width = 0.4 * self.chart.size.width;
        if axis.is_level && degrees == 0.0 {
            let mut longest = 0f64;
            for (_, name) in names.iter().step_by(step) {
                let words = name.replace(' ', "\n");
                longest = longest.max(self.text(&words, font, UNWRAPPED)?.size.width);
            }
            if longest + 2.0 <= slot * step as f64 || font.degrees.is_some() {
                step = step_for(longest + 2.0).max(step);
                width = (slot * step as f64 - 2.0).max(longest + 0.1);
            } else {
                degrees = -45.0;
            }
        }
        if axis.is_level && degrees != 0.0 {
            let slant = degrees.to_radians().sin().abs().max(0.2);
            step = step_for(1.2 * font.em() / slant);
            width = 0.5 * self.chart.size.height / slant;
        }
        let mut labels = Vec::new();
        for (place, name) in names.iter().step_by(step) {
            let mut block = self.text(name, font, width)?;
            block.degrees = degrees;
            labels.push((*place, block));
        }
        Ok((
            labels,
            step * (categories.count / names.len().max(1)).max(1),
        ))
    }

    fn axis_line(&mut self, plane: &Plane, index: usize) {
        let (axis, scale) = (&plane.axes[index], plane.scales[index]);
        if !axis.is_shown {
            return;
        }
        let across = plane.across(index, axis.crossing);
        let at = |along| plane.at(index, along, across);
        self.segment(at(0.0), at(1.0), &axis.line);
        let outward = plane.label_side(index).1 * TICK * axis.font.em();
        for (is_minor, length) in [(false, 1.0), (true, 0.75)] {
            let [outer, inner] = axis.ticks[usize::from(is_minor)].map(|it| length * f64::from(it));
            for value in scale
                .ticks(is_minor)
                .into_iter()
                .filter(|_| outer + inner > 0.0)
            {
                let point = at(scale.share(value));
                self.segment(point + outward * outer, point - outward * inner, &axis.line);
            }
        }
    }
}

/// The margins around the plot area. Each is at least `least`, and reaches `clear` beyond the
/// labels on its side.
fn margins(plane: &Plane, labels: &[Labels], least: f64, clear: f64) -> Insets {
    let mut reach = plane.area.inflate(least, least);
    for (index, labels) in labels.iter().enumerate() {
        let sideways = if plane.axes[index].is_level {
            least
        } else {
            clear
        };
        let upward = if plane.axes[index].is_level {
            clear
        } else {
            0.0
        };
        for (value, block) in labels {
            reach = reach.union(
                plane
                    .label_area(index, *value, block)
                    .inflate(sideways, upward),
            );
        }
    }
    reach - plane.area
}
