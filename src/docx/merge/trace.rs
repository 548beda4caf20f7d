//! What a template's program prints: plain text, and marks that say which of the template's
//! elements comes next. No XML passes through Jinja, so no value can become markup.

use std::borrow::Cow;

use super::outline::{Id, Spot};

/// The three characters that delimit events. They are not characters of XML, and they are taken out
/// of the data.
const OPEN: char = '\u{FFFE}';
const CLOSE: char = '\u{FFFF}';
const BETWEEN: char = '\u{1F}';
const RESERVED: [char; 3] = [OPEN, CLOSE, BETWEEN];

pub enum Event<'a> {
    Text(&'a str),
    /// Where the following text goes, and whether that is a value.
    At(Spot, bool),
    Enter(Id),
    Leave(Id),
    /// An element as the template has it.
    Whole(Id),
    /// A loop's next round.
    Round(usize),
    Done(usize),
    Fill {
        node: Id,
        state: &'a str,
        text: &'a str,
    },
    /// One of docxtpl's tags for a cell, and its argument.
    Cell(&'a str, &'a str),
    Markdown(&'a str),
    /// The address of a link or the text of a watermark, for the copy of that element that follows.
    Attribute {
        node: Id,
        text: &'a str,
    },
    /// A field that has this instruction and no result.
    Field(&'a str),
    /// A picture, whose size is in twentieths of a point.
    Image {
        source: &'a str,
        alt: &'a str,
        width: Option<i64>,
        height: Option<i64>,
    },
}

pub fn write(event: &Event) -> String {
    let body = match event {
        Event::Text(text) => return (*text).to_owned(),
        Event::At(Spot { run, is_code }, is_value) => match (is_code, is_value) {
            (false, false) => format!("@{run}"),
            (false, true) => format!("^{run}"),
            (true, false) => format!("${run}"),
            (true, true) => format!("&{run}"),
        },
        Event::Enter(id) => format!("<{id}"),
        Event::Leave(id) => format!(">{id}"),
        Event::Whole(id) => format!("={id}"),
        Event::Round(id) => format!("+{id}"),
        Event::Done(id) => format!(".{id}"),
        Event::Fill { node, state, text } => format!("?{node}{BETWEEN}{state}{BETWEEN}{text}"),
        Event::Cell(name, argument) => format!("|{name}{BETWEEN}{argument}"),
        Event::Markdown(text) => format!("*{text}"),
        Event::Attribute { node, text } => format!("~{node}{BETWEEN}{text}"),
        Event::Field(code) => format!("%{code}"),
        Event::Image {
            source,
            alt,
            width,
            height,
        } => {
            let [width, height] = [width, height].map(|it| it.unwrap_or(0));
            format!("!{source}{BETWEEN}{alt}{BETWEEN}{width}{BETWEEN}{height}")
        }
    };
    format!("{OPEN}{body}{CLOSE}")
}

fn parse(mark: &str) -> Option<Event<'_>> {
    let (kind, rest) = mark.split_at_checked(1)?;
    let mut fields = rest.split(BETWEEN);
    let first = fields.next()?;
    let id = || first.parse().ok();
    let length = |field: Option<&str>| field?.parse().ok().filter(|it| *it > 0);
    Some(match kind {
        "@" | "^" | "$" | "&" => Event::At(
            Spot {
                run: id()?,
                is_code: matches!(kind, "$" | "&"),
            },
            matches!(kind, "^" | "&"),
        ),
        "<" => Event::Enter(id()?),
        ">" => Event::Leave(id()?),
        "=" => Event::Whole(id()?),
        "+" => Event::Round(id()?),
        "." => Event::Done(id()?),
        "?" => Event::Fill {
            node: id()?,
            state: fields.next()?,
            text: fields.next()?,
        },
        "|" => Event::Cell(first, fields.next()?),
        "*" => Event::Markdown(first),
        "~" => Event::Attribute {
            node: id()?,
            text: fields.next()?,
        },
        "%" => Event::Field(first),
        "!" => Event::Image {
            source: first,
            alt: fields.next()?,
            width: length(fields.next()),
            height: length(fields.next()),
        },
        _ => return None,
    })
}

/// `None` stands for a mark that a filter has mangled.
pub fn read(trace: &str) -> impl Iterator<Item = Option<Event<'_>>> {
    let mut rest = trace;
    std::iter::from_fn(move || {
        let Some(marked) = rest.strip_prefix(OPEN) else {
            let text;
            (text, rest) = rest.split_at(rest.find(OPEN).unwrap_or(rest.len()));
            return (!text.is_empty()).then_some(Some(Event::Text(text)));
        };
        let mark;
        (mark, rest) = marked.split_once(CLOSE).unwrap_or_default();
        Some(parse(mark))
    })
}

/// A text from outside, in which nothing can pass for a mark.
pub fn without_marks(text: &str) -> Cow<'_, str> {
    if text.contains(RESERVED) {
        text.replace(RESERVED, "\u{FFFD}").into()
    } else {
        text.into()
    }
}

/// The text of a trace, without its marks.
pub fn plain(trace: &str) -> String {
    let texts = read(trace).filter_map(|event| match event {
        Some(Event::Text(text) | Event::Markdown(text)) => Some(text),
        _ => None,
    });
    texts.collect()
}
