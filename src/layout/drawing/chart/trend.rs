//! Trend lines: the curve that fits a series best, and its equation (ECMA-376 21.2.3.50).

use kurbo::Point;

use super::numbers::NumberFormat;

pub const HIGHEST_POWER: usize = 6;
/// A curve is drawn in this many straight pieces.
const PIECES: usize = 64;

/// A polynomial's factors, from the constant up.
type Factors = [f64; HIGHEST_POWER + 1];

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Polynomial(usize),
    Logarithmic,
    Exponential,
    Power,
}

/// A polynomial, in the logarithm of x or of y where the form asks for that.
pub struct Fit {
    form: Form,
    /// The factors for `(x - middle) / spread`. Without that shift, the powers of a year would lose
    /// their precision.
    factors: Factors,
    middle: f64,
    spread: f64,
    /// The share of the variance that it explains.
    pub r_squared: f64,
}

/// The mean of each `period` points in a row, at the last of them.
pub fn moving_average(points: &[Point], period: usize) -> Vec<Point> {
    let mean = |window: &[Point]| {
        let sum: f64 = window.iter().map(|point| point.y).sum();
        Point::new(window[period - 1].x, sum / period as f64)
    };
    points.windows(period).map(mean).collect()
}

/// Fits a polynomial by the method of Gram and Schmidt: each power is made orthogonal to those
/// before it, and adds its share.
fn least_squares(points: &[Point], powers: impl Iterator<Item = usize>) -> Factors {
    // A column is a polynomial's values at the points, followed by its factors.
    let count = points.len();
    let dot = |one: &[f64], other: &[f64]| (0..count).map(|at| one[at] * other[at]).sum::<f64>();
    let heights = Vec::from_iter(points.iter().map(|point| point.y));
    let (mut basis, mut sum) = (Vec::<Vec<f64>>::new(), Factors::default());
    for power in powers {
        let values = points.iter().map(|point| point.x.powi(power as i32));
        let factors = (0..=HIGHEST_POWER).map(|own| f64::from(own == power));
        let mut column = Vec::from_iter(values.chain(factors));
        for other in &basis {
            let share = dot(&column, other) / dot(other, other);
            (column.iter_mut().zip(other)).for_each(|(own, other)| *own -= share * other);
        }
        if dot(&column, &column) > 1e-18 {
            let share = dot(&column, &heights) / dot(&column, &column);
            (sum.iter_mut().zip(&column[count..])).for_each(|(sum, own)| *sum += share * own);
            basis.push(column);
        }
    }
    sum
}

impl Form {
    fn across(self, x: f64) -> f64 {
        match self {
            Self::Logarithmic | Self::Power => x.ln(),
            _ => x,
        }
    }

    fn is_logarithm_of_y(self) -> bool {
        matches!(self, Self::Exponential | Self::Power)
    }

    fn up(self, y: f64) -> f64 {
        if self.is_logarithm_of_y() { y.ln() } else { y }
    }
}

impl Fit {
    /// Word draws no line through fewer than two points, or where a logarithm does not exist.
    pub fn new(form: Form, points: &[Point], intercept: Option<f64>) -> Option<Self> {
        let fixed = intercept.map(|it| form.up(it));
        let constant = fixed.unwrap_or(0.0);
        let plain = |point: &Point| Point::new(form.across(point.x), form.up(point.y) - constant);
        let mut points = Vec::from_iter(points.iter().map(plain));
        if points.len() < 2 || !points.iter().all(|point| point.is_finite()) {
            return None;
        }
        let count = points.len() as f64;
        let mean = (points.iter()).fold(Point::ZERO, |sum, point| sum + point.to_vec2() / count);
        let middle = if fixed.is_some() { 0.0 } else { mean.x };
        let distances = points.iter().map(|point| (point.x - middle).abs());
        let spread = distances.fold(f64::MIN_POSITIVE, f64::max);
        (points.iter_mut()).for_each(|point| point.x = (point.x - middle) / spread);
        let order = match form {
            Form::Polynomial(order) => order,
            _ => 1,
        };
        let mut factors = least_squares(&points, usize::from(fixed.is_some())..=order);
        let squares = |expected: &dyn Fn(f64) -> f64| -> f64 {
            (points.iter().map(|it| (it.y - expected(it.x)).powi(2))).sum()
        };
        let (left, whole) = (squares(&|x| evaluate(&factors, x)), squares(&|_| mean.y));
        factors[0] += constant;
        Some(Self {
            form,
            factors,
            middle,
            spread,
            r_squared: if whole > 0.0 { 1.0 - left / whole } else { 1.0 },
        })
    }

    pub fn course(&self, from: f64, to: f64) -> Vec<Point> {
        let at = |piece: usize| {
            let x = from + (to - from) * piece as f64 / PIECES as f64;
            let y = evaluate(
                &self.factors,
                (self.form.across(x) - self.middle) / self.spread,
            );
            Point::new(
                x,
                if self.form.is_logarithm_of_y() {
                    y.exp()
                } else {
                    y
                },
            )
        };
        (0..=PIECES)
            .map(at)
            .filter(|it| it.y.abs() < 1e100)
            .collect()
    }

    /// The equation of the curve, in pieces that alternate between the baseline and a superscript.
    pub fn equation(&self) -> Vec<String> {
        // By Horner's rule, with the shifted and scaled x in place of a number.
        let mut plain = Factors::default();
        for factor in self.factors.into_iter().rev() {
            let lower = |power: usize| power.checked_sub(1).map_or(0.0, |it| plain[it]);
            plain = std::array::from_fn(|at| (lower(at) - self.middle * plain[at]) / self.spread);
            plain[0] += factor;
        }
        let scale = format!("y = {}", short(plain[0].exp()));
        let (order, variable) = match self.form {
            Form::Exponential => return vec![scale + "e", short(plain[1]) + "x"],
            Form::Power => return vec![scale + "x", short(plain[1])],
            Form::Logarithmic => (1, "ln(x)"),
            Form::Polynomial(order) => (order, "x"),
        };
        let (mut pieces, mut open) = (Vec::new(), "y = ".to_owned());
        for power in (0..=order)
            .rev()
            .filter(|it| *it == order || plain[*it] != 0.0)
        {
            open += match (power == order, plain[power] < 0.0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            open += &short(plain[power].abs());
            open += if power > 0 { variable } else { "" };
            if power > 1 {
                pieces.extend([std::mem::take(&mut open), power.to_string()]);
            }
        }
        pieces.push(open);
        pieces
    }
}

fn evaluate(factors: &Factors, x: f64) -> f64 {
    (factors.iter().rev()).fold(0.0, |sum, factor| sum * x + factor)
}

/// Writes a number with five digits, of which at most four are decimals.
pub fn short(value: f64) -> String {
    let size = value.abs();
    if size != 0.0 && !(0.000_05..1e6).contains(&size) {
        return NumberFormat::parse("0E+00").unwrap_or_default().show(value);
    }
    let step = 10f64.powf((4.0 - size.log10().floor()).clamp(0.0, 4.0));
    NumberFormat::default().show((value * step).round() / step)
}
