//! Charts, from the values that they cache (ECMA-376 21.2). They are read with the document, and
//! laid out once the fonts are at hand. The automatic layout follows Word's pages.

mod axes;
mod labels;
mod legend;
mod model;
mod numbers;
mod painter;
mod pie;
mod plots;
mod radar;
mod read;
mod scale;
mod trend;

use kurbo::{Insets, Point, Rect, Shape as _, Vec2};

pub use model::Chart;

use crate::Error;
use crate::engine::Engine;
use crate::page::Frame;
use model::Kind;
use painter::Painter;

/// The distances from the edge of a chart, or of its legend, to the plot and to text.
const PLOT_MARGIN: f64 = 11.0;
const TEXT_MARGIN: f64 = 6.5;

/// What is left of a rectangle within some insets. It is never empty.
fn within(area: Rect, insets: Insets) -> Rect {
    let inner = area - insets;
    let (x0, y0) = (inner.x0.min(area.x1), inner.y0.min(area.y1));
    Rect::new(x0, y0, inner.x1.max(x0 + 1.0), inner.y1.max(y0 + 1.0))
}

impl Engine<'_> {
    pub fn paint_chart(&mut self, chart: &Chart) -> Result<Frame, Error> {
        let mut painter = Painter::new(self, chart);
        let whole = chart.size.to_rect();
        let radius = if chart.is_rounded { 9.0 } else { 0.0 };
        let ground = whole.inset(-0.375).abs().to_rounded_rect(radius);
        painter.shape(&ground.to_path(0.05), &chart.look);

        let (mut room, mut title) = (whole, None);
        if let Some(own) = &chart.title {
            let block = painter.caption(&own.text, 0.8 * whole.width())?;
            let size = block.bounds();
            let usual = Point::new((whole.width() - size.width) / 2.0, 9.0);
            if !own.overlays {
                room.y0 += size.height + 12.0;
            }
            title = Some((block, own.layout.origin(usual, chart.size), &own.look));
        }
        let legend = (chart.legend.as_ref()).map(|legend| painter.arrange(legend, &mut room));
        let legend = legend.transpose()?;

        match chart.plots.first().map(|plot| plot.kind) {
            Some(Kind::Pie { .. }) => painter.pies(room)?,
            Some(Kind::Radar { .. }) => painter.radars(room)?,
            Some(_) => painter.on_axes(room)?,
            None => {}
        }
        painter.raise_labels();
        if let Some((block, at, look)) = title {
            painter.boxed(block, at, Vec2::ZERO, look);
        }
        if let Some(legend) = legend {
            painter.legend(legend);
        }
        Ok(painter.frame)
    }
}
