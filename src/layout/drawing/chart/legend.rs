//! The legend: its entries, its place and its keys.

use docx::wml::properties::Alignment;
use kurbo::{Point, Rect, Size, Vec2};

use super::model::{Chart, Kind, Legend, PointStyle, Side, Stacking};
use super::painter::{Block, Painter};
use crate::Error;

/// The side of a square key and the gap after it, in em, and the length of a line's key.
pub const KEY: f64 = 0.53;
const KEY_GAP: f64 = 0.24;
const LINE_KEY: f64 = 19.2;
const PADDING: f64 = 5.0;

struct Entry<'c> {
    name: &'c str,
    style: &'c PointStyle,
    is_line: bool,
    index: usize,
}

pub struct Arranged<'c> {
    legend: &'c Legend,
    area: Rect,
    key_width: f64,
    /// The entries, each with the offset of the middle of its left edge from the top left of the
    /// area.
    entries: Vec<(Entry<'c>, Block, Vec2)>,
}

/// The entries follow the order in which their series lie on the page.
fn entries(chart: &Chart, is_column: bool) -> Vec<Entry<'_>> {
    let mut all = Vec::new();
    for plot in &chart.plots {
        let is_line = matches!(
            plot.kind,
            Kind::Line | Kind::Scatter | Kind::Radar { is_filled: false }
        );
        let first = all.len();
        let mut add = |name, style| {
            let index = all.len();
            all.push(Entry {
                name,
                style,
                is_line,
                index,
            });
        };
        match plot.series.first().filter(|_| plot.lists_points) {
            Some(series) => (series.points.iter()).for_each(|it| add(&*it.category, &*it.style)),
            None => (plot.series.iter()).for_each(|it| add(&*it.name, &*it.style)),
        }
        let axis = chart.axes.get(plot.axes[0]);
        let lies_down = axis.is_some_and(|axis| !axis.is_level);
        let rises = match plot.stacking {
            Stacking::None => lies_down && axis.is_some_and(|axis| !axis.is_reversed),
            _ => is_column && !lies_down,
        };
        if rises && !plot.lists_points {
            all[first..].reverse();
        }
    }
    let series = chart.plots.iter().flat_map(|plot| &plot.series);
    for trend in series.flat_map(|series| &series.trends) {
        all.push(Entry {
            name: &trend.name,
            style: &trend.style,
            is_line: true,
            index: all.len(),
        });
    }
    all
}

impl<'p> Painter<'p, '_> {
    /// Lays a legend out, and takes its room from that of the plot.
    pub fn arrange(&mut self, legend: &'p Legend, room: &mut Rect) -> Result<Arranged<'p>, Error> {
        let (chart, em) = (self.chart.size, legend.font.em());
        let is_column = !matches!(legend.side, Side::Top | Side::Bottom);
        let given = legend.layout.area(Rect::ZERO, chart).map(|it| it.size());
        let usual = if is_column {
            chart.width / 3.0
        } else {
            chart.width - 4.0 * PADDING
        };
        let widest = given.map_or(usual, |size| size.width);
        let all = entries(self.chart, is_column);
        let has_lines = all
            .iter()
            .any(|it| it.is_line && it.style.look.line.is_some());
        let key_width = if has_lines { LINE_KEY } else { KEY * em };
        let lead = key_width + KEY_GAP * em;
        let mut set = Vec::new();
        for entry in all {
            if let Some(font) = legend
                .entries
                .get(&entry.index)
                .map_or(Some(&legend.font), Option::as_ref)
            {
                let caption = font.caption(entry.name);
                set.push((
                    entry,
                    self.aligned(&caption, widest - lead, Alignment::Start)?,
                ));
            }
        }

        let sizes = || set.iter().map(|(_, block)| block.size);
        let cell = sizes().fold(Size::ZERO, |all, own| all.max(own));
        let cell = Size::new(cell.width + lead + 2.0 * PADDING, cell.height + 0.59 * em);
        let in_a_row: f64 = sizes().map(|size| size.width + lead + 0.8 * em).sum();
        let is_one_row = in_a_row <= widest && (!is_column || given.is_some());
        let is_one_row = is_one_row && given.is_none_or(|it| it.height < 2.0 * cell.height);
        let count = set.len().max(1);
        let tallest = given.map_or(chart.height - 2.0 * PADDING, |size| size.height);
        let columns = match (widest / cell.width) as usize {
            _ if is_one_row => count,
            _ if (is_column || given.is_some())
                && count as f64 * (cell.height - 0.59 * em) <= tallest =>
            {
                1
            }
            _ if is_column && given.is_none() => {
                (count as f64 * cell.height / tallest.max(1.0)).ceil() as usize
            }
            most => most,
        }
        .clamp(1, count);
        let rows = count.div_ceil(columns) as f64;
        let width = if is_one_row {
            in_a_row
        } else {
            cell.width * columns as f64
        };
        let size = given.unwrap_or(Size::new(width, (cell.height * rows).min(tallest.max(0.0))));

        let (spare, mut pen) = ((size.width - width) / columns as f64, 0.0);
        let mut entries = Vec::new();
        for (index, (entry, block)) in set.into_iter().enumerate() {
            let (own, padding) = if is_one_row {
                (block.size.width + lead + 0.8 * em, 0.4 * em)
            } else {
                (cell.width, PADDING)
            };
            if index % columns == 0 {
                pen = 0.0;
            }
            let y = ((index / columns) as f64 + 0.5) * size.height / rows;
            entries.push((entry, block, Vec2::new(pen + padding + spare / 2.0, y)));
            pen += own + spare;
        }
        let usual = place(legend, size, chart, room);
        Ok(Arranged {
            legend,
            area: Rect::from_origin_size(legend.layout.origin(usual, chart), size),
            key_width,
            entries,
        })
    }

    pub fn legend(&mut self, arranged: Arranged) {
        let (em, key_width) = (arranged.legend.font.em(), arranged.key_width);
        self.rectangle(arranged.area, &arranged.legend.look);
        for (entry, block, offset) in arranged.entries {
            let start = arranged.area.origin() + offset;
            let end = start + Vec2::new(key_width, 0.0);
            if entry.is_line {
                self.segment(start, end, &entry.style.look.line);
                if let Some(marker) = &entry.style.marker {
                    self.marker(marker, start.midpoint(end), 0.6 * em);
                }
            } else {
                let key = Rect::from_center_size(start.midpoint(end), (key_width, KEY * em));
                self.rectangle(key, &entry.style.look);
            }
            self.place(
                block,
                end + Vec2::new(KEY_GAP * em, 0.0),
                Vec2::new(0.0, 0.5),
            );
        }
    }
}

fn place(legend: &Legend, size: Size, chart: Size, room: &mut Rect) -> Point {
    let (before, middle) = (
        *room,
        (
            (chart.width - size.width) / 2.0,
            (room.y0 + chart.height - size.height) / 2.0,
        ),
    );
    let right = chart.width - size.width - PADDING;
    let origin = match legend.side {
        Side::Left => {
            room.x0 += size.width + PADDING;
            (PADDING, middle.1)
        }
        Side::Right | Side::TopRight => {
            room.x1 = right;
            (
                right,
                if legend.side == Side::Right {
                    middle.1
                } else {
                    room.y0 + PADDING
                },
            )
        }
        Side::Top => {
            room.y0 += size.height + 6.0;
            (middle.0, before.y0 + 6.0)
        }
        Side::Bottom => {
            room.y1 -= size.height + 6.0;
            (middle.0, room.y1)
        }
    };
    if legend.overlays {
        *room = before;
    }
    origin.into()
}
