//! The outline of a VML shape: one of the predefined ones, or a path with its formulas.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use docx::xml::{Element, Ns};
use kurbo::{Affine, Arc, BezPath, Ellipse, Insets, Point, Rect, Shape as _, Size, Vec2};

use super::{Vml, fraction, number, pair};
use crate::drawing::line::polyline;
use crate::drawing::shape::{Geometry, Path, REACH, fitting};

/// Angles are in 65,536ths of a degree.
const RADIAN: f64 = 65_536.0 * 360.0 / TAU;
/// These are Office's own limits. They also bound the work for a type that many shapes use.
const MOST_FORMULAS: usize = 128;
const MOST_ADJUSTMENTS: usize = 10;
const LONGEST_INHERITED_PATH: usize = 8192;

impl Vml<'_> {
    /// The number of its type among Office's own.
    pub(super) fn type_number(self) -> Option<u32> {
        let named = || self.get("type")?.strip_prefix("#_x0000_t")?.parse().ok();
        self.office("spt")
            .and_then(|it| it.parse().ok())
            .or_else(named)
    }
}

/// The path of a line, a polyline or a curve, which has points in place of a box.
pub fn through_points(vml: Vml) -> Option<BezPath> {
    let point = |name| pair(vml.get(name), |text| vml.coordinate(text), 0.0);
    match vml.own.local() {
        "line" => Some(polyline([point("from"), point("to")], false)),
        "curve" => {
            let mut curve = polyline([point("from")], false);
            curve.curve_to(point("control1"), point("control2"), point("to"));
            Some(curve)
        }
        "polyline" => {
            let text = vml.get("points")?;
            let values = text.split([',', ' ']).filter_map(|it| vml.coordinate(it));
            let values: Vec<_> = values.collect();
            let corners = values.as_chunks().0.iter().map(|&[x, y]| Point::new(x, y));
            Some(polyline(corners, false))
        }
        _ => None,
    }
}

pub fn of(vml: Vml, size: Size) -> Option<Geometry> {
    let area = size.to_rect();
    let name = vml.own.local();
    if let Some(curve) = through_points(vml) {
        let mut geometry = Geometry::of(fitting(curve.control_box(), area) * curve, area);
        if name == "line" {
            geometry.paths[0].lighting = None;
        }
        return Some(geometry);
    }
    let oval = || {
        let inner = Rect::from_center_size(area.center(), size * FRAC_1_SQRT_2);
        let mut curve = Ellipse::from_rect(area).to_path(0.02);
        curve.close_path();
        Geometry::of(curve, inner)
    };
    let rounded = |share: f64| {
        let radius = share.clamp(0.0, 0.5) * size.min_side();
        let inner = area - Insets::uniform(radius * (1.0 - FRAC_1_SQRT_2));
        Geometry::of(area.to_rounded_rect(radius).to_path(0.02), inner)
    };
    let path = vml.either("path", "path", "v");
    Some(match (name, vml.type_number(), path) {
        ("rect" | "image", ..) | (_, Some(1 | 75 | 201 | 202), _) => Geometry::rectangle(size),
        ("oval", ..) | ("shape", Some(3), None) => oval(),
        ("roundrect", ..) => rounded(
            vml.get("arcsize")
                .and_then(|it| fraction(&it))
                .unwrap_or(0.2),
        ),
        ("arc", ..) => {
            let angle = |name, usual| vml.get(name).and_then(|it| fraction(&it)).unwrap_or(usual);
            let (from, to) = (angle("startangle", 0.0), angle("endangle", 90.0));
            let [from, sweep] = [from - 90.0, (to - from) % 360.0].map(f64::to_radians);
            let arc = Arc::new(area.center(), size.to_vec2() / 2.0, from, sweep, 0.0);
            Geometry::of(arc.to_path(0.02), area)
        }
        ("shape", _, Some(path)) => {
            let is_own = vml.inherited.is_none() || vml.own.attribute(Ns::None, "path").is_some();
            if !is_own && path.len() > LONGEST_INHERITED_PATH {
                return None;
            }
            Formulas::new(vml, size).geometry(vml, &path)?
        }
        ("shape", Some(20 | 32), None) => Geometry::of(
            polyline([Point::ZERO, size.to_vec2().to_point()], false),
            area,
        ),
        ("shape", None | Some(0 | 100 | 136), None) => Geometry::rectangle(size),
        _ => return None,
    })
}

/// The values that a path may refer to.
struct Formulas {
    size: Size,
    extent: Rect,
    /// The point at which the shape is stretched, so that its corners keep their form.
    limo: Option<Point>,
    adjustments: [f64; MOST_ADJUSTMENTS],
    results: Vec<f64>,
}

impl Formulas {
    fn new(vml: Vml, size: Size) -> Self {
        let mut adjustments = [0.0; MOST_ADJUSTMENTS];
        for layer in vml.inherited.into_iter().chain([vml.own]) {
            let given = layer.attribute(Ns::None, "adj").unwrap_or_default();
            for (value, text) in adjustments.iter_mut().zip(given.split(',')) {
                *value = number(text).unwrap_or(*value);
            }
        }
        let limo = vml.of_child("path", "limo");
        let mut formulas = Self {
            size,
            extent: vml.extent(),
            limo: limo.map(|text| pair(Some(text), number, 0.0)),
            adjustments,
            results: Vec::new(),
        };
        // Such a shape has equal units across and down: its longer side has more of them.
        if formulas.limo.is_some() && size.min_side() > 0.01 {
            let (extent, ratio) = (formulas.extent, size.width / size.height);
            let (width, height) = (
                extent.width() * ratio.max(1.0),
                extent.height() / ratio.min(1.0),
            );
            formulas.extent = extent.with_size((width, height));
        }
        let list = vml.child("formulas").map_or(&[][..], Element::children);
        for formula in list.iter().take(MOST_FORMULAS) {
            let result = formulas.evaluate(&formula.attribute(Ns::None, "eqn").unwrap_or_default());
            (formulas.results).push(if result.abs() < 1e12 { result } else { 0.0 });
        }
        formulas
    }

    fn get(&self, word: &str) -> f64 {
        let entry = |list: &[f64], sign| {
            list.get(word.strip_prefix(sign)?.parse::<usize>().ok()?)
                .copied()
        };
        let known = entry(&self.results, '@').or(entry(&self.adjustments, '#'));
        let Size { width, height } = self.size;
        known
            .or(number(word))
            .unwrap_or_else(|| match word.to_ascii_lowercase().as_str() {
                "width" => self.extent.width(),
                "height" => self.extent.height(),
                "xcenter" => self.extent.center().x,
                "ycenter" => self.extent.center().y,
                "xlimo" => self.limo.unwrap_or_default().x,
                "ylimo" => self.limo.unwrap_or_default().y,
                "hasfill" | "hasstroke" | "linedrawn" | "pixellinewidth" => 1.0,
                "pixelwidth" => width / 0.75,
                "pixelheight" => height / 0.75,
                "emuwidth" => width * 12_700.0,
                "emuheight" => height * 12_700.0,
                "emuwidth2" => width * 6350.0,
                "emuheight2" => height * 6350.0,
                _ => 0.0,
            })
    }

    /// Evaluates a formula (ECMA-376 part 4, 19.1.2.4).
    fn evaluate(&self, formula: &str) -> f64 {
        let mut words = formula.split([' ', ',']).filter(|word| !word.is_empty());
        let operator = words.next().unwrap_or_default();
        let [v, p, q] = [(); 3].map(|()| words.next().map_or(0.0, |word| self.get(word)));
        match operator {
            "sum" => v + p - q,
            "prod" | "product" => v * p / q,
            "mid" => (v + p) / 2.0,
            "abs" => v.abs(),
            "min" => v.min(p),
            "max" => v.max(p),
            "if" if v > 0.0 => p,
            "if" => q,
            "mod" => v.hypot(p).hypot(q),
            "atan2" => p.atan2(v) * RADIAN,
            "sin" => v * (p / RADIAN).sin(),
            "cos" => v * (p / RADIAN).cos(),
            "tan" => v * (p / RADIAN).tan(),
            "cosatan2" => v * q.atan2(p).cos(),
            "sinatan2" => v * q.atan2(p).sin(),
            "sqrt" => v.sqrt(),
            "sumangle" => v + (p - q) * 65_536.0,
            "ellipse" => q * (1.0 - (v / p).powi(2)).sqrt(),
            _ => v,
        }
    }

    /// The values after a command. One that is left out is zero, and `@` or `#` begins a new one.
    fn arguments(&self, text: &str) -> Vec<f64> {
        let mut values = Vec::new();
        for field in text.split(',') {
            let spaced = field.replace('@', " @").replace('#', " #");
            let before = values.len();
            values.extend(spaced.split_whitespace().map(|word| self.get(word)));
            if values.len() == before {
                values.push(0.0);
            }
        }
        values
    }

    fn geometry(&self, vml: Vml, path: &str) -> Option<Geometry> {
        let to_points = fitting(self.extent, self.size.to_rect());
        let mut pen = Pen::default();
        let mut rest = path.trim_start();
        while !rest.is_empty() {
            let is_single = rest.starts_with(['m', 'l', 'c', 'x', 'e', 't', 'r', 'v']);
            let (command, after) = rest.split_at_checked(if is_single { 1 } else { 2 })?;
            let end = after.find(|it: char| it.is_ascii_alphabetic());
            let (arguments, after) = after.split_at(end.unwrap_or(after.len()));
            pen.follow(command, self.arguments(arguments))?;
            rest = after;
        }
        pen.follow("e", Vec::new())?;
        let is_allowed = |name| {
            vml.of_child("path", name)
                .is_none_or(|it| super::is_true(&it))
        };
        for path in &mut pen.paths {
            path.curve.apply_affine(to_points);
            path.lighting = path.lighting.filter(|_| is_allowed("fillok"));
            path.is_stroked &= is_allowed("strokeok");
        }
        let boxes = vml.of_child("path", "textboxrect").unwrap_or_default();
        // Of several boxes Office picks by the adjustment, whose usual value is in the middle.
        let middle = boxes.split(';').nth(boxes.matches(';').count() / 2)?;
        let text_area = match self.arguments(middle)[..] {
            [left, top, right, bottom] => {
                to_points.transform_rect_bbox(Rect::new(left, top, right, bottom))
            }
            _ => self.size.to_rect(),
        };
        Some(Geometry {
            paths: pen.paths,
            text_area: text_area.intersect(Rect::new(-REACH, -REACH, REACH, REACH)),
        })
    }
}

/// Follows the commands of a path (ECMA-376 part 4, 19.1.2.14).
#[derive(Default)]
struct Pen {
    paths: Vec<Path>,
    curve: BezPath,
    at: Point,
    is_hollow: bool,
    is_unstroked: bool,
}

impl Pen {
    fn go(&mut self, to: Point, draws: bool) {
        if draws && !self.curve.elements().is_empty() {
            self.curve.line_to(to);
        } else {
            self.curve.move_to(to);
        }
        self.at = to;
    }

    /// The path so far. If it is empty, it is begun where the pen is.
    fn begun(&mut self) -> &mut BezPath {
        if self.curve.elements().is_empty() {
            self.curve.move_to(self.at);
        }
        &mut self.curve
    }

    fn arc(&mut self, center: Point, radii: Vec2, from: f64, sweep: f64, is_joined: bool) {
        let onto = Affine::scale_non_uniform(radii.x, radii.y).then_translate(center.to_vec2());
        self.go(onto * Vec2::from_angle(from).to_point(), is_joined);
        let arc = Arc::new(Point::ZERO, (1.0, 1.0), from, sweep.clamp(-TAU, TAU), 0.0);
        self.curve
            .extend(arc.append_iter(0.0005).map(|step| onto * step));
        self.at = onto * Vec2::from_angle(from + sweep).to_point();
    }

    fn follow(&mut self, command: &str, mut values: Vec<f64>) -> Option<()> {
        let count = match command {
            "c" | "v" | "ae" | "al" => 3,
            "at" | "ar" | "wa" | "wr" => 4,
            _ => 1,
        };
        values.resize(values.len().max(1).next_multiple_of(2 * count), 0.0);
        let points: Vec<_> = values
            .as_chunks()
            .0
            .iter()
            .map(|&[x, y]| Point::new(x, y))
            .collect();
        for (index, given) in points.chunks(count).enumerate() {
            let is_relative = matches!(command, "t" | "r" | "v");
            let origin = if is_relative {
                self.at.to_vec2()
            } else {
                Vec2::ZERO
            };
            let (from, to) = (self.at, given[count - 1] + origin);
            match command {
                "m" | "t" => self.go(to, false),
                "l" | "r" => {
                    self.begun();
                    self.go(to, true);
                }
                "c" | "v" => {
                    self.begun()
                        .curve_to(given[0] + origin, given[1] + origin, to);
                    self.at = to;
                }
                // Quarters of an ellipse, which set out across and down in turn.
                "qx" | "qy" => {
                    let is_across = (command == "qx") == (index % 2 == 0);
                    let corner = if is_across {
                        (to.x, from.y)
                    } else {
                        (from.x, to.y)
                    };
                    let [first, second] = [from, to].map(|end| end.lerp(corner.into(), 0.5523));
                    self.begun().curve_to(first, second, to);
                    self.at = to;
                }
                "qb" => {
                    if let Some(&next) = points.get(index + 1) {
                        let is_last = index + 2 == points.len();
                        let end = if is_last { next } else { to.midpoint(next) };
                        self.begun().quad_to(to, end);
                        self.at = end;
                    }
                }
                "ae" | "al" => {
                    let (from, sweep) = (-to.x / RADIAN, -to.y / RADIAN);
                    self.arc(given[0], given[1].to_vec2(), from, sweep, command == "ae");
                }
                "at" | "ar" | "wa" | "wr" => {
                    let bounds = Rect::from_points(given[0], given[1]);
                    let (center, radii) = (bounds.center(), bounds.size().to_vec2() / 2.0);
                    let angle = |ray: Vec2| (ray.y * radii.x).atan2(ray.x * radii.y);
                    let (from, to) = (angle(given[2] - center), angle(to - center));
                    let sweep = if command.starts_with('w') {
                        TAU - (from - to).rem_euclid(TAU)
                    } else {
                        (to - from).rem_euclid(TAU) - TAU
                    };
                    let is_joined = index > 0 || !command.ends_with('r');
                    self.arc(center, radii, from, sweep, is_joined);
                }
                "x" => self.begun().close_path(),
                "nf" => self.is_hollow = true,
                "ns" => self.is_unstroked = true,
                "e" if self.curve.elements().is_empty() => {}
                "e" => self.paths.push(Path {
                    curve: std::mem::take(&mut self.curve),
                    lighting: (!std::mem::take(&mut self.is_hollow)).then_some(0.0),
                    is_stroked: !std::mem::take(&mut self.is_unstroked),
                }),
                // Hints for editing.
                _ if command.starts_with('h') => {}
                _ => return None,
            }
        }
        Some(())
    }
}
