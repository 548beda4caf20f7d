//! What is worked out from a series' values: its trend lines and its error bars.

use std::rc::Rc;

use docx::wml::color::Rgb;
use docx::wml::properties::Script;
use docx::xml::Element;
use kurbo::Point;

use super::format::name;
use super::series::{Cache, POINT_WORK};
use super::{Reader, is_on, layout, named, number, value};
use crate::Error;
use crate::drawing::chart::model::{
    Caption, Datum, ErrorBars, Kind, Look, PointStyle, Series, Title, Trend, Words,
};
use crate::drawing::chart::trend::{Fit, Form, HIGHEST_POWER, moving_average, short};
use crate::drawing::dml::child;
use crate::drawing::line::Line;
use crate::model::Format;

/// The work of fitting and drawing a curve, in points of a series.
const CURVE_POINTS: usize = 100;

impl<'a> Reader<'_, '_, 'a> {
    fn thin_black(&mut self, element: &Element) -> Result<Look, Error> {
        let line = Some(Line::plain(Rgb::BLACK.into(), 0.75));
        self.look(element, &Look { fill: None, line })
    }

    /// Reads the error bars of a series (ECMA-376 21.2.2.55). The points must still be in the order
    /// of their cells.
    pub(super) fn error_bars(
        &mut self,
        source: &Element,
        has_x: bool,
        points: &mut [Datum],
    ) -> Result<[Option<ErrorBars>; 2], Error> {
        let mut both = [None, None];
        for element in named(source, "errBars").take(2) {
            let is_along_x = has_x && value(element, "errDir").is_some_and(|it| it == "x");
            let own = |point: &Datum| if is_along_x { point.x } else { point.top };
            let known = points.iter().filter(|point| point.value.is_some());
            let known = Vec::from_iter(known.map(own));
            let count = known.len().max(2) as f64;
            let mean = known.iter().sum::<f64>() / known.len().max(1) as f64;
            let squares: f64 = known.iter().map(|it| (it - mean).powi(2)).sum();
            let deviation = (squares / (count - 1.0)).sqrt();

            let sides = value(element, "errBarType").unwrap_or_default();
            let is_shown = [sides != "plus", sides != "minus"];
            let kind = value(element, "errValType").unwrap_or_default();
            let amount = number(element, "val").unwrap_or(1.0);
            let custom = ["minus", "plus"].map(|side| Cache::of(child(element, side)));
            for (index, point) in points.iter_mut().enumerate() {
                let reach = |side: usize| match &*kind {
                    _ if !is_shown[side] => 0.0,
                    "cust" => custom[side].repeated(index).unwrap_or(0.0),
                    "percentage" => own(point).abs() * amount / 100.0,
                    "stdDev" => deviation * amount,
                    "stdErr" => deviation / count.sqrt(),
                    _ => amount,
                };
                // Those of the standard deviation stand about the mean, whatever the point's value.
                let middle = if kind == "stdDev" {
                    mean - own(point)
                } else {
                    0.0
                };
                point.errors[usize::from(!is_along_x)] = [middle - reach(0), middle + reach(1)];
            }
            both[usize::from(!is_along_x)] = Some(ErrorBars {
                line: self.thin_black(element)?.line,
                has_caps: is_shown.map(|it| it && !is_on(element, "noEndCap")),
            });
        }
        Ok(both)
    }

    /// Reads the trend lines of a series (ECMA-376 21.2.2.211). The points must be at their places
    /// on the axis.
    pub(super) fn trends(
        &mut self,
        source: &'a Element,
        kind: Kind,
        series: &mut Series,
    ) -> Result<(), Error> {
        // An equation counts categories from 1.
        let shift = f64::from(!matches!(kind, Kind::Scatter | Kind::Bubble { .. }));
        for element in named(source, "trendline") {
            let place = |point: &Datum| Some(Point::new(point.x + shift, point.value?));
            let points = Vec::from_iter(series.points.iter().filter_map(place));
            (self.canvas).spend((points.len() + CURVE_POINTS) * POINT_WORK)?;
            let whole = |name, most| (number(element, name).unwrap_or(2.0) as usize).clamp(2, most);
            let (period, order) = (whole("period", 255), whole("order", HIGHEST_POWER));
            let (form, title) = match value(element, "trendlineType").as_deref() {
                Some("movingAvg") => (None, &*format!("{period} per. Mov. Avg.")),
                Some("poly") => (Some(Form::Polynomial(order)), "Poly."),
                Some("log") => (Some(Form::Logarithmic), "Log."),
                Some("exp") => (Some(Form::Exponential), "Expon."),
                Some("power") => (Some(Form::Power), "Power"),
                _ => (Some(Form::Polynomial(1)), "Linear"),
            };
            let usual_name = format!("{title} ({})", series.name);
            let fit = form.and_then(|form| Fit::new(form, &points, number(element, "intercept")));
            let mut course = match &fit {
                Some(fit) => {
                    let places = || points.iter().map(|point| point.x);
                    let beyond = |name| number(element, name).unwrap_or(0.0).max(0.0);
                    fit.course(
                        places().fold(f64::INFINITY, f64::min) - beyond("backward"),
                        places().fold(f64::NEG_INFINITY, f64::max) + beyond("forward"),
                    )
                }
                None if form.is_none() => moving_average(&points, period),
                None => Vec::new(),
            };
            course.iter_mut().for_each(|point| point.x -= shift);
            let label = fit.map(|fit| self.trend_label(element, &fit));
            series.trends.push(Trend {
                name: name(&child(element, "name").map_or(usual_name.into(), Element::text)),
                style: PointStyle {
                    look: self.thin_black(element)?,
                    marker: None,
                    explosion: 0.0,
                },
                course,
                label: label.transpose()?.flatten(),
            });
        }
        Ok(())
    }

    fn trend_label(&mut self, trend: &'a Element, fit: &Fit) -> Result<Option<Title>, Error> {
        let mut lines = Vec::new();
        if is_on(trend, "dispEq") && self.has_dates {
            self.omit("the equation of a trend line over dates");
        } else if is_on(trend, "dispEq") {
            lines.push(fit.equation());
        }
        if is_on(trend, "dispRSqr") {
            lines.push(vec![format!("R² = {}", short(fit.r_squared))]);
        }
        if lines.is_empty() {
            return Ok(None);
        }
        let own = child(trend, "trendlineLbl");
        let font = self.font(own.as_slice());
        let mut raised = font.format.properties.clone();
        raised.script = Script::Superscript;
        let formats = [font.format.clone(), Format::new(raised, None)];
        let run = |text: &str, format: &Rc<Format>| (Words::Plain(text.into()), format.clone());
        let mut runs = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            if index > 0 {
                runs.push(run("\n", &font.format));
            }
            let pieces = line.iter().zip(formats.iter().cycle());
            runs.extend(pieces.map(|(text, format)| run(text, format)));
        }
        let typed = own.and_then(|own| self.caption(&[own], None));
        let look = own.map(|own| self.look(own, &Look::default()));
        Ok(Some(Title {
            text: typed.unwrap_or(Caption { runs, font }),
            look: look.transpose()?.unwrap_or_default(),
            layout: own.map(layout).unwrap_or_default(),
            overlays: true,
        }))
    }
}
