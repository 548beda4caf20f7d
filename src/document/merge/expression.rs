//! Looks into the source of one typed tag.

use std::sync::LazyLock;

use regex::Regex;

/// A string, a number, a name with its attributes and simple subscripts, or an operator.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[0-9][0-9.]*|[\w&&[^0-9]]\w*(?:\.\w+|\[[^\[\]]*\])*|[<>=!]=|\*\*|//|\S"#;
    Regex::new(pattern).expect("the pattern is valid")
});

const KEYWORDS: [&str; 13] = [
    "if", "elif", "else", "and", "or", "not", "in", "is", "for", "set", "with", "true", "false",
];

pub fn words(source: &str) -> Vec<&str> {
    WORD.find_iter(source).map(|it| it.as_str()).collect()
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|it: char| it.is_alphabetic() || it == '_') && !KEYWORDS.contains(&word)
}

/// A cell of a CSV file is text, which Jinja would join with `+` and call greater than any
/// number. So a name beside an operator is read as a number: always if it must be one, and
/// otherwise if it looks like one.
pub fn with_numbers(source: &str) -> String {
    let found = Vec::from_iter(WORD.find_iter(source));
    let word = |index: usize, offset: isize| {
        let at = index
            .checked_add_signed(offset)
            .and_then(|it| found.get(it));
        at.map_or("", |it| it.as_str())
    };
    let is_text = |word: &str| word.starts_with(['"', '\'']);
    let joins_text = (0..found.len())
        .any(|it| word(it, 0) == "+" && (is_text(word(it, -1)) || is_text(word(it, 1))));
    let (mut out, mut done) = (String::new(), 0);
    for (index, name) in found.iter().enumerate().filter(|it| is_name(it.1.as_str())) {
        if matches!(word(index, -1), "|" | "is" | ".")
            || matches!(word(index, 1), "|" | "(" | "is" | "[")
        {
            continue;
        }
        let demand = |side: isize| {
            let other = word(index, 2 * side);
            let is_number = other.starts_with(|it: char| it.is_ascii_digit());
            match word(index, side) {
                _ if is_text(other) => None,
                "-" | "/" | "//" | "**" | "*" | "%" => Some(true),
                "<" | "<=" | ">" | ">=" => Some(is_number),
                "+" if !joins_text => Some(is_number),
                "==" | "!=" if is_number => Some(false),
                _ => None,
            }
        };
        if let Some(must) = demand(-1).max(demand(1)) {
            out += &format!("{}|_dw_operand({must})", &source[done..name.end()]);
            done = name.end();
        }
    }
    out + &source[done..]
}
