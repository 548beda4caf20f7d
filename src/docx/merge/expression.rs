//! Looks into the source of one typed tag, and has it take a text for what it stands for.

use std::sync::LazyLock;

use minijinja::{Environment, Value};
use regex::Regex;

use super::record::TODAY;
use super::runtime::refuse;
use super::{MergeOptions, date, number};

/// A string, a number, a name with its attributes and simple subscripts, or an operator.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[0-9][0-9.]*|[\w&&[^0-9]]\w*(?:\.\w+|\[[^\[\]]*\])*|[<>=!]=|\*\*|//|\S"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// A text for the filter `format` whose first place takes a number.
static NUMBER_FIRST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("^[^%]*%[-+ #0-9.]*[dfeg]").expect("the pattern is valid"));

const KEYWORDS: [&str; 13] = [
    "if", "elif", "else", "and", "or", "not", "in", "is", "for", "set", "with", "true", "false",
];

pub fn words(source: &str) -> Vec<&str> {
    WORD.find_iter(source).map(|it| it.as_str()).collect()
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|it: char| it.is_alphabetic() || it == '_') && !KEYWORDS.contains(&word)
}

/// A cell of a CSV file is text, which Jinja would join with `+`, call greater than any number,
/// sort by its first letter and find true. So an operand is passed through one of the filters below,
/// chosen by the operator beside it.
pub fn with_types(source: &str) -> String {
    let found = Vec::from_iter(WORD.find_iter(source));
    let word = |index: usize, offset: isize| {
        let at = index
            .checked_add_signed(offset)
            .and_then(|it| found.get(it));
        at.map_or("", |it| it.as_str())
    };
    let is_text = |word: &str| word.starts_with(['"', '\'']);
    let is_order = |word: &str| matches!(word, "<" | "<=" | ">" | ">=");
    let joins_text = (0..found.len())
        .any(|it| word(it, 0) == "+" && (is_text(word(it, -1)) || is_text(word(it, 1))));
    let ranks_items = (0..found.len()).any(|it| {
        matches!(
            [0, 1, 2].map(|at| word(it, at)),
            ["]", "|", "max" | "min" | "sum"]
        )
    });
    // The last word of the operand that each word would begin: its filters, calls and attributes.
    let (mut ends, mut closers) = (Vec::from_iter(0..found.len()), Vec::new());
    for index in (0..found.len()).rev() {
        match word(index, 0) {
            ")" | "]" => closers.push(index),
            "(" | "[" => {
                ends[index] = closers.pop().map_or(index, |it| ends[it]);
                continue;
            }
            _ => {}
        }
        ends[index] = match word(index, 1) {
            "|" | "." if is_name(word(index, 2)) => ends[index + 2],
            "(" | "[" => ends[index + 1],
            _ => index,
        };
    }

    let (mut added, mut in_condition) = (Vec::new(), false);
    for (index, &end) in ends.iter().enumerate() {
        let (own, before, after) = (word(index, 0), word(index, -1), word(end, 1));
        in_condition = matches!(own, "if" | "elif") || in_condition && own != "else";
        let is_test = before == "is" || before == "not" && word(index, -2) == "is";
        if is_text(own) && (is_order(before) || is_order(after)) {
            added.push((end, "|_dw_day"));
        }
        if !is_name(own) || is_test || matches!(before, "|" | ".") || after == "is" {
            continue;
        }
        match (word(index, 1), word(index, 2)) {
            ("|", "round" | "abs" | "filesizeformat") => added.push((index, "|_dw_number(true)")),
            ("|", "pluralize") => added.push((index, "|_dw_number(false)")),
            ("|", "int" | "float") if word(index, 3) != "(" => {
                added.push((index, "|_dw_number(false)"))
            }
            _ => {}
        }
        let is_item = ranks_items && matches!(before, "[" | ",") && matches!(after, "," | "]");
        let is_formatted = [-1, -2, -3].map(|it| word(index, it)) == ["(", "format", "|"]
            && matches!(after, "," | ")")
            && NUMBER_FIRST.is_match(word(index, -4));
        if is_item || is_formatted {
            added.push((end, "|_dw_number(false)"));
        }
        let is_bare = end == index;
        let demand = |operator: &str, other: &str| {
            let is_number = other.starts_with(|it: char| it.is_ascii_digit());
            match operator {
                _ if is_text(other) => None,
                "-" | "/" | "//" | "**" | "*" | "%" => Some(true),
                _ if is_order(operator) => Some(is_number),
                "+" if !joins_text && (is_bare || is_number) => Some(is_number),
                "==" | "!=" if is_number => Some(false),
                _ => None,
            }
        };
        match demand(before, word(index, -2)).max(demand(after, word(end, 2))) {
            Some(true) => added.push((end, "|_dw_number(true)")),
            Some(false) => added.push((end, "|_dw_number(false)")),
            None => {}
        }
        let leads = |word: &str| matches!(word, "if" | "elif" | "not" | "and" | "or");
        let is_day = |word: &str| {
            word == TODAY
                || is_text(word)
                    && date::is_iso(&word[1..])
                    && date::is_date(word.trim_matches(['"', '\'']))
        };
        if is_order(before) && is_day(word(index, -2)) || is_order(after) && is_day(word(end, 2)) {
            added.push((end, "|_dw_day(true)"));
        } else if is_order(before) || is_order(after) {
            added.push((end, "|_dw_day"));
        } else if in_condition
            && (leads(before) || before == "(" && leads(word(index, -2)))
            && matches!(after, "" | "and" | "or" | "else" | ")")
        {
            added.push((end, "|_dw_truth"));
        }
    }
    added.sort_by_key(|it| it.0);
    let (mut out, mut done) = (String::new(), 0);
    for (index, filter) in added {
        out.extend([&source[done..found[index].end()], filter]);
        done = found[index].end();
    }
    out + &source[done..]
}

pub fn add_filters(jinja: &mut Environment, options: MergeOptions) {
    let looks_like_number = |value: &Value| {
        let is_code =
            |text: &str| text.len() > 1 && text.starts_with('0') && !text.contains(['.', ',', '%']);
        value.as_str().is_some_and(|it| !is_code(it)) && number::is_number(value)
    };
    // Always if it must be one, and otherwise if it looks like one.
    jinja.add_filter("_dw_number", move |value: Value, must: bool| {
        if must && value.as_str().is_some() || looks_like_number(&value) {
            return Ok(number::to_value(
                &number::read(&value, options).map_err(refuse)?,
            ));
        }
        Ok::<_, minijinja::Error>(value)
    });
    // A date becomes a text that sorts by time, and a blank comes before everything.
    jinja.add_filter(
        "_dw_day",
        move |value: Value, must: Option<bool>| match value.as_str() {
            Some(text) if text.trim().is_empty() => Ok(Value::from(())),
            Some(text) if date::is_date(text) && !number::is_number(&value) => {
                let time = date::read(text, options).map_err(refuse)?.to_string();
                Ok(Value::from(time.trim_end_matches("T00:00:00")))
            }
            _ if must.is_some() && (value.is_number() || number::is_number(&value)) => {
                let time = date::read(&value.to_string(), options).map_err(refuse)?;
                Ok(time.date().to_string().into())
            }
            _ => Ok::<_, minijinja::Error>(value),
        },
    );
    jinja.add_filter("_dw_truth", move |value: Value| {
        let text = value.as_str().unwrap_or_default();
        if text.eq_ignore_ascii_case("no") {
            return Err(refuse(format!(
                "\"{text}\" could be read two ways; add |yes to test for a yes, or != \"\" for any text"
            )));
        }
        let is_zero = looks_like_number(&value) && !text.contains(|it| matches!(it, '1'..='9'));
        Ok(if is_zero || text.eq_ignore_ascii_case("false") { Value::from(false) } else { value })
    });
}
