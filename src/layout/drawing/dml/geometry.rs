//! The outline of a shape, from its guides and paths (ECMA-376 20.1.9).

use std::borrow::Cow;
use std::f64::consts::{PI, TAU};
use std::sync::{LazyLock, OnceLock};

use docx::xml::{Element, parse_document};
use kurbo::{Affine, Arc, BezPath, Point, Rect, Size, Vec2};
use rustc_hash::FxHashMap;

use super::{child, flag, number, text};
use crate::drawing::shape::{Geometry, Path, REACH};

const EMU_PER_POINT: f64 = 12_700.0;
/// Angles are in sixty-thousandths of a degree.
const FULL_CIRCLE: f64 = 21_600_000.0;
const RADIAN: f64 = FULL_CIRCLE / TAU;

/// The standard's definition of a preset shape, which is written as a custom one is.
fn preset(name: &str) -> Option<&'static Element> {
    type Definition = (&'static str, OnceLock<Option<Element>>);
    static PRESETS: LazyLock<FxHashMap<&str, Definition>> = LazyLock::new(|| {
        let lines = include_str!("presets.txt").lines();
        (lines.filter_map(|line| line.split_once('\t')))
            .map(|(name, xml)| (name, (xml, OnceLock::new())))
            .collect()
    });
    let (xml, parsed) = PRESETS.get(name)?;
    let parse = || Some(parse_document(xml.to_string(), usize::MAX).ok()?.0);
    parsed.get_or_init(parse).as_ref()?.children().first()
}

/// Reads the geometry from a shape's properties. Returns `None` if they name a preset that the
/// standard lacks.
pub fn of(properties: &Element, size: Size) -> Option<Geometry> {
    let chosen = child(properties, "prstGeom");
    let definition = match chosen.map(|it| text(it, "prst")).as_deref() {
        Some("rect") => None,
        Some(name) => Some(preset(name)?),
        None => child(properties, "custGeom"),
    };
    let Some(definition) = definition else {
        return Some(Geometry::rectangle(size));
    };
    let mut guides = Guides {
        size: size * EMU_PER_POINT,
        values: FxHashMap::default(),
    };
    let adjustments = chosen.and_then(|it| child(it, "avLst"));
    let lists = [
        child(definition, "avLst"),
        adjustments,
        child(definition, "gdLst"),
    ];
    for guide in lists.into_iter().flatten().flat_map(Element::children) {
        let value = guides.evaluate(&text(guide, "fmla"));
        guides.values.insert(text(guide, "name"), value);
    }
    let text_area = child(definition, "rect").map_or(size.to_rect(), |area| {
        let side = |name| (guides.get(&text(area, name)) / EMU_PER_POINT).clamp(-REACH, REACH);
        Rect::new(side("l"), side("t"), side("r"), side("b")).abs()
    });
    let paths = child(definition, "pathLst").map_or(&[][..], Element::children);
    let paths = paths.iter().map(|path| guides.path(path)).collect();
    Some(Geometry { paths, text_area })
}

/// The named values of a shape. Lengths are in EMU.
struct Guides<'a> {
    size: Size,
    values: FxHashMap<Cow<'a, str>, f64>,
}

impl Guides<'_> {
    fn get(&self, name: &str) -> f64 {
        let known = self.values.get(name).copied();
        let value = known.or_else(|| name.parse().ok().or_else(|| self.built_in(name)));
        value.filter(|value| value.abs() < 1e30).unwrap_or(0.0)
    }

    /// The value of a predefined name, such as `hc`, or `3cd4` for three quarters of a circle
    /// (ECMA-376 20.1.10.56).
    fn built_in(&self, name: &str) -> Option<f64> {
        let Size { width, height } = self.size;
        Some(match name {
            "l" | "t" => 0.0,
            "w" | "r" => width,
            "h" | "b" => height,
            "hc" => width / 2.0,
            "vc" => height / 2.0,
            "ss" => width.min(height),
            "ls" => width.max(height),
            _ => {
                let (whole, divisor) = name.split_once('d')?;
                let whole = match whole.strip_suffix('c') {
                    Some(count) => count.parse().unwrap_or(1.0) * FULL_CIRCLE,
                    None => self.built_in(whole)?,
                };
                whole / divisor.parse::<f64>().ok()?
            }
        })
    }

    /// Evaluates the formula of a guide (ECMA-376 20.1.9.11).
    fn evaluate(&self, formula: &str) -> f64 {
        let mut words = formula.split_whitespace();
        let operator = words.next().unwrap_or_default();
        let [x, y, z] = [(); 3].map(|()| words.next().map_or(0.0, |word| self.get(word)));
        match operator {
            "*/" => x * y / z,
            "+-" => x + y - z,
            "+/" => (x + y) / z,
            "?:" if x > 0.0 => y,
            "?:" => z,
            "abs" => x.abs(),
            "at2" => y.atan2(x) * RADIAN,
            "cat2" => x * z.atan2(y).cos(),
            "sat2" => x * z.atan2(y).sin(),
            "cos" => x * (y / RADIAN).cos(),
            "sin" => x * (y / RADIAN).sin(),
            "tan" => x * (y / RADIAN).tan(),
            "max" => x.max(y),
            "min" => x.min(y),
            "mod" => x.hypot(y).hypot(z),
            "pin" if y < x => x,
            "pin" => y.min(z),
            "sqrt" => x.sqrt(),
            _ => x,
        }
    }

    fn path(&self, path: &Element) -> Path {
        let mut curve = BezPath::new();
        let (mut start, mut pen) = (Point::ZERO, Point::ZERO);
        for step in path.children() {
            let value = |element, name| self.get(&text(element, name));
            let point = |index: usize| {
                let point = step.children().get(index);
                point.map_or(pen, |it| Point::new(value(it, "x"), value(it, "y")))
            };
            if curve.elements().is_empty() && step.local() != "moveTo" {
                curve.move_to(pen);
            }
            match step.local() {
                "moveTo" => {
                    start = point(0);
                    curve.move_to(start);
                }
                "lnTo" => curve.line_to(point(0)),
                "quadBezTo" => curve.quad_to(point(0), point(1)),
                "cubicBezTo" => curve.curve_to(point(0), point(1), point(2)),
                "arcTo" => {
                    let radii = Vec2::new(value(step, "wR"), value(step, "hR"));
                    let [from, sweep] = ["stAng", "swAng"].map(|name| value(step, name) / RADIAN);
                    arc(&mut curve, pen, radii, from, sweep.clamp(-TAU, TAU));
                }
                "close" => curve.close_path(),
                _ => {}
            }
            let last = curve.elements().last();
            pen = last.and_then(|it| it.end_point()).unwrap_or(start);
        }
        let scale = |name, side: f64| {
            let units = number(path, name).filter(|units| *units > 0.0);
            units.map_or(1.0, |units| side / units) / EMU_PER_POINT
        };
        let (across, down) = (scale("w", self.size.width), scale("h", self.size.height));
        curve.apply_affine(Affine::scale_non_uniform(across, down));
        Path {
            curve,
            lighting: match &*text(path, "fill") {
                "none" => None,
                "darken" => Some(-0.4),
                "darkenLess" => Some(-0.2),
                "lighten" => Some(0.4),
                "lightenLess" => Some(0.2),
                _ => Some(0.0),
            },
            is_stroked: flag(path, "stroke").unwrap_or(true),
        }
    }
}

/// Continues from `pen` along an ellipse. The angles are those seen from its centre.
fn arc(curve: &mut BezPath, pen: Point, radii: Vec2, from: f64, sweep: f64) {
    let parameter = |angle: f64| {
        let parameter = (radii.x * angle.sin()).atan2(radii.y * angle.cos());
        angle + (parameter - angle + PI).rem_euclid(TAU) - PI
    };
    let from = from % TAU;
    let (from, to) = (parameter(from), parameter(from + sweep));
    let center = pen - Vec2::new(radii.x * from.cos(), radii.y * from.sin());
    let tolerance = radii.hypot() / 2000.0;
    if tolerance > 0.0 {
        curve.extend(Arc::new(center, radii, from, to - from, 0.0).append_iter(tolerance));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_has_an_outline_near_its_box() {
        let lines = include_str!("presets.txt").lines();
        let names: Vec<_> = lines.filter_map(|line| line.split_once('\t')).collect();
        assert_eq!(names.len(), 187);
        for (name, _) in names {
            let xml = format!(r#"<spPr><prstGeom prst="{name}"/></spPr>"#);
            let (top, _) = parse_document(xml, 10).unwrap();
            let geometry = of(&top.children()[0], Size::new(100.0, 80.0)).expect(name);
            let bounds =
                (geometry.paths.iter()).map(|path| kurbo::Shape::bounding_box(&path.curve));
            let bounds = bounds.reduce(|all, one| all.union(one)).expect(name);
            assert!(bounds.area() > 1000.0, "{name}: {bounds:?}");
            let near = Rect::new(-50.0, -40.0, 150.0, 120.0);
            assert!(near.contains_rect(bounds), "{name}: {bounds:?}");
        }
    }
}
