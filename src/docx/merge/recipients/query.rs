//! The SQL in which Word keeps the filter and the order of a recipient list (ECMA-376 17.14.26).

use std::cmp::Reverse;
use std::iter::Peekable;
use std::sync::LazyLock;

use jiff::civil::DateTime;
use minijinja::Value;
use regex::Regex;

use crate::merge::values::compare;
use crate::merge::{MergeOptions, date, number, record};

/// How deep brackets may be nested. Word's dialog makes only a few levels.
const MAX_DEPTH: usize = 32;

/// A quoted name, a text, a date, a comparison, a word or number, or any other sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"`[^`]*`|"[^"]*"|\[[^\]]*\]|'(?:[^']|'')*'|#[^#]*#|<>|[<>!]=|-?[\w.]+|\S"#;
    Regex::new(pattern).expect("the pattern is valid")
});

enum Condition {
    Any(Vec<Condition>),
    All(Vec<Condition>),
    Not(Box<Condition>),
    /// A column's index, and what it is compared with, in lower case.
    Compare(usize, &'static str, Value),
    Like(usize, Regex),
}

#[derive(Default)]
pub struct Query {
    pub columns: Vec<String>,
    filter: Option<Condition>,
    /// The index of each column to sort by, and whether it descends.
    order: Vec<(usize, bool)>,
}

/// Where a record stands in the order of the list.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SortKey(Vec<Directed>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Directed {
    Up(Rank),
    Down(Reverse<Rank>),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Blank,
    /// A number, in millionths.
    Number(i128),
    Date(DateTime),
    /// A text without its accents, and then with them.
    Text(Box<str>, Box<str>),
}

/// The end of a statement, from `WHERE` or `ORDER BY` on. What comes before names the author's file.
pub fn clauses(statement: &str) -> Result<&str, String> {
    let is_any =
        |token: &str, words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(token));
    let mut tokens = TOKEN.find_iter(statement).peekable();
    let mut before = "";
    while let Some(token) = tokens.next() {
        let (word, next) = (
            token.as_str(),
            tokens.peek().map_or("", |next| next.as_str()),
        );
        // A path is not quoted, and may have any word in it.
        let stands_alone = statement[..token.start()].ends_with(char::is_whitespace);
        if stands_alone
            && (is_any(word, &["where"]) || is_any(word, &["order"]) && is_any(next, &["by"]))
        {
            return Ok(statement[token.start()..].trim_end());
        }
        if is_any(before, &["select"]) && is_any(word, &["top", "distinct"])
            || is_any(word, &["having"])
        {
            return Err(unknown(word));
        }
        before = word;
    }
    Ok("")
}

fn unknown(token: &str) -> String {
    format!(
        "its filter cannot be applied at \"{token:.40}\"; clear the filter in Word, and leave those rows out of the data"
    )
}

struct Parser<'a> {
    tokens: Peekable<std::vec::IntoIter<&'a str>>,
    columns: Vec<String>,
}

impl Parser<'_> {
    fn accept(&mut self, word: &str) -> bool {
        (self
            .tokens
            .next_if(|token| token.eq_ignore_ascii_case(word)))
        .is_some()
    }

    fn expect(&mut self, word: &str) -> Result<(), String> {
        if self.accept(word) {
            Ok(())
        } else {
            Err(self.stuck())
        }
    }

    fn stuck(&mut self) -> String {
        unknown(self.tokens.peek().unwrap_or(&"the end"))
    }

    fn column(&mut self) -> Result<usize, String> {
        let is_quoted = |token: &str| token.len() > 2 && token.starts_with(['`', '"', '[']);
        let is_name = |token: &&str| is_quoted(token) || token.starts_with(char::is_alphabetic);
        let token = self.tokens.next_if(is_name).ok_or_else(|| self.stuck())?;
        let name = if is_quoted(token) {
            &token[1..token.len() - 1]
        } else {
            token
        };
        self.columns.push(name.to_owned());
        Ok(self.columns.len() - 1)
    }

    fn literal(&mut self) -> Result<Value, String> {
        let token = self.tokens.next().unwrap_or_default();
        if token.len() > 1 && token.starts_with(['\'', '#']) {
            let text = token[1..token.len() - 1].replace("''", "'");
            // Between number signs, the month comes first whatever the author's language.
            let date_order = Some(crate::merge::DateOrder::Mdy);
            let options = MergeOptions {
                date_order,
                ..MergeOptions::default()
            };
            return Ok(if token.starts_with('#') {
                date::read(&text, options)?.to_string().into()
            } else {
                text.trim().to_lowercase().into()
            });
        }
        match (
            token.parse::<i64>(),
            token.parse::<f64>(),
            token.to_lowercase(),
        ) {
            (Ok(whole), ..) => Ok(whole.into()),
            (_, Ok(float), _) if float.is_finite() => Ok(float.into()),
            (.., word) if word == "true" || word == "false" => Ok(word.into()),
            _ => Err(unknown(token)),
        }
    }

    fn any(&mut self, depth: usize) -> Result<Condition, String> {
        let mut any = Vec::new();
        while any.is_empty() || self.accept("or") {
            let mut all = Vec::new();
            while all.is_empty() || self.accept("and") {
                all.push(self.one(depth)?);
            }
            any.push(Condition::All(all));
        }
        Ok(Condition::Any(any))
    }

    fn one(&mut self, depth: usize) -> Result<Condition, String> {
        if depth == MAX_DEPTH {
            return Err(self.stuck());
        }
        if self.accept("not") {
            return Ok(Condition::Not(self.one(depth + 1)?.into()));
        }
        if self.accept("(") {
            let inner = self.any(depth + 1)?;
            return self.expect(")").map(|()| inner);
        }
        let column = self.column()?;
        let (is_null_test, is_negated) = (self.accept("is"), self.accept("not"));
        let condition = if is_null_test {
            self.expect("null")?;
            Condition::Compare(column, "=", "".into())
        } else if self.accept("like") {
            let pattern = regex::escape(&self.literal()?.to_string());
            let pattern = format!("(?s)^{}$", pattern.replace('%', ".*").replace('_', "."));
            Condition::Like(column, Regex::new(&pattern).map_err(|_| unknown("LIKE"))?)
        } else {
            let mut operators = ["=", "<>", "!=", "<", "<=", ">", ">="].into_iter();
            let operator = operators.find(|operator| !is_negated && self.accept(operator));
            let operator = operator.ok_or_else(|| self.stuck())?;
            Condition::Compare(
                column,
                if operator == "!=" { "<>" } else { operator },
                self.literal()?,
            )
        };
        Ok(if is_negated {
            Condition::Not(condition.into())
        } else {
            condition
        })
    }
}

impl Query {
    pub fn parse(clauses: &str) -> Result<Self, String> {
        if clauses.is_empty() {
            return Ok(Self::default());
        }
        let tokens = Vec::from_iter(TOKEN.find_iter(clauses).map(|token| token.as_str()));
        let mut parser = Parser {
            tokens: tokens.into_iter().peekable(),
            columns: Vec::new(),
        };
        let filter = parser.accept("where").then(|| parser.any(0)).transpose()?;
        let mut order = Vec::new();
        if parser.accept("order") {
            parser.expect("by")?;
            while order.is_empty() || parser.accept(",") {
                let column = parser.column()?;
                order.push((column, !parser.accept("asc") && parser.accept("desc")));
            }
        }
        parser.accept(";");
        if parser.tokens.peek().is_some() {
            return Err(parser.stuck());
        }
        let columns = parser.columns;
        Ok(Self {
            columns,
            filter,
            order,
        })
    }

    pub fn sorts(&self) -> bool {
        !self.order.is_empty()
    }

    /// The record's place in the order, or `None` if the filter leaves it out. Like Word, this
    /// ignores letter case.
    pub fn apply(&self, record: &Value, options: MergeOptions) -> Result<Option<SortKey>, String> {
        let cell = |name: &String| match record::find(record, name)? {
            Some(value) if value.is_number() => Ok(value),
            Some(value) => Ok(number::shown(&value).trim().to_lowercase().into()),
            None => Err(format!(
                "it is filtered or sorted by \"{name}\", for which there is no value"
            )),
        };
        let cells = self
            .columns
            .iter()
            .map(cell)
            .collect::<Result<Vec<Value>, String>>()?;
        if let Some(filter) = &self.filter
            && !filter.holds(&cells, options)?
        {
            return Ok(None);
        }
        let key = self.order.iter().map(|&(column, descends)| {
            let rank = Rank::of(&cells[column], options)?;
            Ok(if descends {
                Directed::Down(Reverse(rank))
            } else {
                Directed::Up(rank)
            })
        });
        key.collect::<Result<_, String>>().map(SortKey).map(Some)
    }
}

fn is_blank(value: &Value) -> bool {
    value.as_str() == Some("")
}

impl Condition {
    fn holds(&self, cells: &[Value], options: MergeOptions) -> Result<bool, String> {
        let each = |conditions: &[Self]| -> Result<Vec<bool>, String> {
            conditions
                .iter()
                .map(|inner| inner.holds(cells, options))
                .collect()
        };
        Ok(match self {
            Self::Any(conditions) => each(conditions)?.contains(&true),
            Self::All(conditions) => !each(conditions)?.contains(&false),
            Self::Not(inner) => !inner.holds(cells, options)?,
            Self::Like(column, pattern) => pattern.is_match(&cells[*column].to_string()),
            Self::Compare(column, operator, literal) => {
                let (cell, is_equality) = (&cells[*column], matches!(*operator, "=" | "<>"));
                // Only LIKE has wildcards, and an empty cell is neither more nor less than anything.
                if is_blank(cell) || is_equality && literal.to_string().contains(['*', '?']) {
                    return Ok(is_equality && (cell == literal) == (*operator == "="));
                }
                compare(cell, operator, literal, options)?
            }
        })
    }
}

impl Rank {
    fn of(cell: &Value, options: MergeOptions) -> Result<Self, String> {
        use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
        let text = cell.to_string();
        Ok(if is_blank(cell) {
            Self::Blank
        } else if number::is_number(cell) {
            Self::Number((number::read(cell, options)?.to_f64() * 1e6).round() as i128)
        } else if date::is_date(&text) {
            Self::Date(date::read(&text, options)?)
        } else {
            let bare = text
                .nfd()
                .filter(|character| !is_combining_mark(*character));
            Self::Text(bare.collect(), text.into())
        })
    }
}
