//! The arithmetic of a formula: its operators and its functions (ECMA-376 17.16.3).

use crate::wml::fields::number::{DecimalMark, Number, tidy};

const MAX_DEPTH: usize = 32;

/// The operators, from those that bind least tightly.
const OPERATORS: [&[&str]; 4] = [
    &["<=", ">=", "<>", "<", ">", "="],
    &["+", "-"],
    &["*", "/"],
    &["^"],
];

/// Gives the numbers that a name stands for, such as `ABOVE`, `A1:B2`, `Price` or `Table1 B2`.
pub type Names<'n> = &'n mut dyn FnMut(&str) -> Option<Vec<f64>>;

/// There is no value if the expression is malformed, has an unknown name or divides by zero.
pub fn evaluate(expression: &str, mark: DecimalMark, names: Names) -> Option<f64> {
    let mut parser = Parser {
        rest: expression,
        mark,
        names,
        depth: 0,
    };
    let value = parser.binary(0)?.iter().sum::<f64>();
    (parser.rest.trim().is_empty() && value.is_finite()).then_some(value)
}

/// A value is a list of numbers, since a name can stand for many cells.
struct Parser<'e, 'n> {
    rest: &'e str,
    mark: DecimalMark,
    names: Names<'n>,
    depth: usize,
}

impl<'e> Parser<'e, '_> {
    fn take(&mut self, token: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'e str {
        let text = self.rest.trim_start();
        self.rest = text.trim_start_matches(belongs);
        text[..text.len() - self.rest.len()].trim_end()
    }

    fn binary(&mut self, level: usize) -> Option<Vec<f64>> {
        let Some(operators) = OPERATORS.get(level) else {
            return self.operand();
        };
        let mut value = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            let right = self.binary(level + 1)?.iter().sum();
            value = vec![apply(operator, value.iter().sum(), right)?];
        }
        Some(value)
    }

    fn operand(&mut self) -> Option<Vec<f64>> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let mut value = if self.take("-") {
            vec![-self.operand()?.iter().sum::<f64>()]
        } else if self.take("+") {
            self.operand()?
        } else if self.take("(") {
            self.binary(0).filter(|_| self.take(")"))?
        } else if (self.rest.trim_start())
            .starts_with(|first: char| first.is_alphabetic() || first == '_')
        {
            self.named()?
        } else {
            vec![self.number()?]
        };
        self.depth -= 1;
        if self.take("%") {
            value = vec![value.iter().sum::<f64>() / 100.0];
        }
        Some(value)
    }

    fn number(&mut self) -> Option<f64> {
        let has_comma = self.mark == DecimalMark::Comma;
        let is_part = |character: char| character.is_ascii_digit() || "$€£¥.".contains(character);
        let start = self.rest.trim_start();
        self.take_while(|character| is_part(character) || has_comma && character == ',');
        // Outside a list of arguments, a comma can only group thousands.
        while self.depth == 1 && self.take(",") {
            self.take_while(is_part);
        }
        let text = &start[..start.len() - self.rest.len()];
        Some(Number::parse(text, Some(self.mark)).ok()?.to_f64())
    }

    fn named(&mut self) -> Option<Vec<f64>> {
        let name =
            self.take_while(|character| character.is_alphanumeric() || "_: ".contains(character));
        let function = name.to_uppercase();
        if !self.take("(") {
            return match &*function {
                "TRUE" => Some(vec![1.0]),
                "FALSE" => Some(vec![0.0]),
                _ => (self.names)(name),
            };
        }
        if function == "DEFINED" {
            let mut open = 1;
            let end = self.rest.find(|character| {
                open += i32::from(character == '(') - i32::from(character == ')');
                open == 0
            })?;
            let after = &self.rest[end + 1..];
            let depth = self.depth;
            let is_defined = self.binary(0).is_some();
            (self.rest, self.depth) = (after, depth);
            return Some(vec![f64::from(is_defined)]);
        }
        let mut arguments = self.binary(0)?;
        while self.take(",") || self.take(";") {
            arguments.extend(self.binary(0)?);
        }
        self.take(")").then_some(vec![call(&function, &arguments)?])
    }
}

fn apply(operator: &str, left: f64, right: f64) -> Option<f64> {
    let order = tidy(left).partial_cmp(&tidy(right))?;
    let value = match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" => left / right,
        "^" => left.powf(right),
        "=" => order.is_eq().into(),
        "<>" => order.is_ne().into(),
        "<" => order.is_lt().into(),
        "<=" => order.is_le().into(),
        ">" => order.is_gt().into(),
        _ => order.is_ge().into(),
    };
    value.is_finite().then_some(value)
}

fn call(function: &str, arguments: &[f64]) -> Option<f64> {
    let all = arguments.iter().copied();
    Some(match (function, arguments) {
        ("SUM", _) => all.sum(),
        ("PRODUCT", _) => all.reduce(|left, right| left * right).unwrap_or(0.0),
        ("COUNT", _) => arguments.len() as f64,
        ("AVERAGE", _) => all.sum::<f64>() / arguments.len().max(1) as f64,
        ("MIN", _) => all.reduce(f64::min).unwrap_or(0.0),
        ("MAX", _) => all.reduce(f64::max).unwrap_or(0.0),
        ("ABS", [x]) => x.abs(),
        ("INT", [x]) => tidy(*x).trunc(),
        ("SIGN", [x]) => f64::from(*x > 0.0) - f64::from(*x < 0.0),
        ("NOT", [x]) => (*x == 0.0).into(),
        ("AND", [x, y]) => (*x != 0.0 && *y != 0.0).into(),
        ("OR", [x, y]) => (*x != 0.0 || *y != 0.0).into(),
        ("MOD", [x, y]) => x % y,
        ("ROUND", [x, places]) => {
            let scale = 10_f64.powi(*places as i32);
            tidy(x * scale).round() / scale
        }
        ("IF", [test, _, otherwise]) if *test == 0.0 => *otherwise,
        ("IF", [_, then, _]) => *then,
        _ => return None,
    })
}
