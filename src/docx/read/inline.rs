//! Writes the inside of a paragraph as Markdown that parses back to the same text.

use std::rc::Rc;

use pulldown_cmark::{Event, Options, Parser};

use super::Reader;
use super::markup::stretches;
use crate::Error;
use crate::read::conventions::{Marks, picture_address};
use crate::story::{Paragraph, Piece, PieceKind};
use crate::wml::links::Link;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Paragraph,
    Heading,
    Cell,
}

#[derive(Default)]
pub struct Span {
    pub text: String,
    pub marks: Marks,
    pub link: Option<Rc<Link>>,
    /// The text is already Markdown, such as a note's mark or a picture.
    pub verbatim: bool,
}

impl Span {
    pub fn verbatim(text: String) -> Self {
        Self {
            text,
            verbatim: true,
            ..Self::default()
        }
    }

    /// Joins the last of `spans` if it looks the same.
    pub fn add_to(self, spans: &mut Vec<Self>) {
        match spans.last_mut() {
            _ if self.text.is_empty() => {}
            Some(last)
                if (last.marks, &last.link, last.verbatim)
                    == (self.marks, &self.link, self.verbatim) =>
            {
                last.text.push_str(&self.text);
            }
            _ => spans.push(self),
        }
    }
}

/// Something that wraps spans. The earlier one goes outside when two cover the same text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wrapper {
    Link,
    /// An HTML element.
    Tag(&'static str),
    Strike,
    Bold,
    Italic,
}

impl Wrapper {
    /// Unlike emphasis, these wrappers can begin and end anywhere in a line.
    const BRACKETS: [Self; 4] = [
        Self::Link,
        Self::Tag("sup"),
        Self::Tag("sub"),
        Self::Tag("u"),
    ];
    const EMPHASIS: [Self; 3] = [Self::Strike, Self::Bold, Self::Italic];

    /// How many spans it covers from the first.
    fn extent(self, spans: &[Span]) -> usize {
        let covers = |span: &&Span| match self {
            Self::Link => span.link.is_some() && span.link == spans[0].link,
            Self::Tag(name) => { span.marks }.of_tag(name).is_some_and(|on| *on),
            Self::Strike => span.marks.strike,
            Self::Bold => span.marks.bold,
            Self::Italic => span.marks.italic,
        };
        spans.iter().take_while(covers).count()
    }
}

pub fn write(reader: &mut Reader, paragraph: &Paragraph, place: Place) -> Result<String, Error> {
    let mut spans = Vec::new();
    for stretch in stretches(paragraph) {
        let (before, after) = reader.brackets(&stretch[0], escape_inline)?;
        Span::verbatim(before).add_to(&mut spans);
        for piece in stretch {
            span(reader, piece)?.add_to(&mut spans);
        }
        Span::verbatim(after).add_to(&mut spans);
    }
    Ok(spans_to_markdown(&spans, place))
}

pub fn spans_to_markdown(spans: &[Span], place: Place) -> String {
    let render = |wrappers: &[Wrapper], outside: fn(char) -> bool| {
        let mut out = String::new();
        wrap(spans, wrappers, outside, &mut out);
        finish(&out, place)
    };
    let plain = render(&Wrapper::BRACKETS, char::is_whitespace);
    if !spans
        .iter()
        .any(|it| it.marks.bold || it.marks.italic || it.marks.strike)
    {
        return plain;
    }
    // Markdown cannot put emphasis just anywhere. Where its delimiters would be read as text, they
    // move inside the punctuation at their edges, and failing that the emphasis is left out.
    let punctuation = |it: char| !it.is_alphanumeric() && !"\\`*_~[]()<>&#|!".contains(it);
    let expected = parsed_text(&plain);
    let all = [&Wrapper::BRACKETS[..], &Wrapper::EMPHASIS].concat();
    let attempts = [char::is_whitespace, punctuation].into_iter();
    let mut attempts = attempts.map(|outside| render(&all, outside));
    (attempts.find(|markdown| parsed_text(markdown) == expected)).unwrap_or(plain)
}

fn parsed_text(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH) {
        if let Event::Text(piece) | Event::Code(piece) = event {
            text.push_str(&piece);
        }
    }
    text
}

fn span(reader: &mut Reader, piece: &Piece) -> Result<Span, Error> {
    let link = piece.link.clone().filter(|link| !link.address.is_empty());
    let mut marks = Marks::of(&reader.styles, piece.format);
    let markdown = match piece.kind {
        PieceKind::Text(_) | PieceKind::Fixed => None,
        PieceKind::Note(story, id) => {
            Some((reader.notes.name(story, id)).map_or(String::new(), |name| format!("[^{name}]")))
        }
        PieceKind::Page(_) => None,
        PieceKind::Comment(id) => Some(reader.remark(id, escape_inline)?),
        PieceKind::Picture(part) => Some(picture(
            &piece.text,
            &picture_address(&reader.document.package, part),
        )),
    };
    let verbatim = markdown.is_some();
    // The mark of a note is raised anyway.
    marks.superscript &= !verbatim;
    // A code span holds neither Markdown nor a line break.
    marks.code &= !verbatim && piece.text != "\n";
    let text = markdown.unwrap_or_else(|| piece.text.to_string());
    reader.spend(
        text.len()
            + link
                .as_ref()
                .map_or(0, |it| it.address.len() + it.title.len()),
    )?;
    Ok(Span {
        text,
        marks,
        link,
        verbatim,
    })
}

pub fn picture(description: &str, address: &str) -> String {
    let description = escape_inline(&description.replace(char::is_control, " "));
    format!("![{description}]({})", destination(address))
}

/// Writes spans, putting the wrapper that reaches furthest on the outside.
/// Characters at the edge of emphasis for which `outside` holds go outside its delimiters.
fn wrap(mut spans: &[Span], wrappers: &[Wrapper], outside: fn(char) -> bool, out: &mut String) {
    while let Some(first) = spans.first() {
        let extents = wrappers.iter().rev().map(|&it| (it, it.extent(spans)));
        let Some((wrapper, extent @ 1..)) = extents.max_by_key(|(_, extent)| *extent) else {
            match (first.verbatim, first.marks.code) {
                (true, _) => push_bracketed(&first.text, out),
                (false, true) => out.push_str(&code_span(&first.text)),
                (false, false) => {
                    // After a note's mark, a bracket or a colon would make it a link or a definition.
                    if out.ends_with(']') && first.text.starts_with(['(', ':']) {
                        out.push('\\');
                    }
                    out.push_str(&escape_inline(&first.text));
                }
            }
            spans = &spans[1..];
            continue;
        };
        let others: Vec<_> = (wrappers.iter().copied())
            .filter(|&it| it != wrapper)
            .collect();
        let mut inner = String::new();
        wrap(&spans[..extent], &others, outside, &mut inner);
        spans = &spans[extent..];
        match (wrapper, &first.link) {
            (Wrapper::Link, Some(link)) => {
                push_bracketed(&format!("[{inner}]({})", target(link)), out)
            }
            (Wrapper::Tag(name), _) => {
                let tags = [&*format!("<{name}>"), &format!("</{name}>")];
                emphasize(&inner, tags, char::is_whitespace, out);
            }
            (Wrapper::Strike, _) => emphasize(&inner, ["~~"; 2], outside, out),
            (Wrapper::Bold, _) => emphasize(&inner, ["**"; 2], outside, out),
            _ => emphasize(&inner, ["*"; 2], outside, out),
        }
    }
}

/// An exclamation mark before a bracket would make it a picture.
fn push_bracketed(markdown: &str, out: &mut String) {
    if markdown.starts_with('[') && out.ends_with('!') {
        out.insert(out.len() - 1, '\\');
    }
    out.push_str(markdown);
}

fn emphasize(inner: &str, delimiters: [&str; 2], outside: fn(char) -> bool, out: &mut String) {
    let rest = inner.trim_start_matches(outside);
    let core = rest.trim_end_matches(outside);
    let [opening, closing] = if core.is_empty() { [""; 2] } else { delimiters };
    let (before, after) = (&inner[..inner.len() - rest.len()], &rest[core.len()..]);
    out.extend([before, opening, core, closing, after]);
}

pub fn longest_backtick_run(text: &str) -> usize {
    text.split(|it| it != '`').map(str::len).max().unwrap_or(0)
}

fn code_span(code: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(code) + 1);
    // A parser takes one space off each end, when both ends have one.
    let spaced = code.starts_with(' ') && code.ends_with(' ') && !code.trim_matches(' ').is_empty();
    let padding = if spaced || code.starts_with('`') || code.ends_with('`') {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{code}{padding}{fence}")
}

fn target(link: &Link) -> String {
    match link.title.replace(char::is_control, " ") {
        title if title.is_empty() => destination(&link.address),
        title => {
            let title = escape_inline(&title).replace('"', "\\\"");
            format!("{} \"{title}\"", destination(&link.address))
        }
    }
}

fn destination(address: &str) -> String {
    let mut out = String::new();
    for (index, character) in address.char_indices() {
        match character {
            '\\' | '(' | ')' | '<' | '>' => out.extend(['\\', character]),
            '&' if starts_reference(&address[index + 1..]) => out.push_str("\\&"),
            '\0'..=' ' => out.push_str(&format!("%{:02X}", u32::from(character))),
            _ => out.push(character),
        }
    }
    out
}

/// Whether the text after an ampersand would make it a character reference.
fn starts_reference(after: &str) -> bool {
    let name = |it: char| it.is_ascii_alphanumeric() || it == '#';
    after.trim_start_matches(name).starts_with(';')
}

/// Escapes what has a meaning anywhere in a line, and no more, since people quote from a read.
fn escape_inline(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (index, character) in text.char_indices() {
        let after = &text[index + character.len_utf8()..];
        let special = match character {
            '\\' | '`' | '*' | '[' | ']' | '~' => true,
            '_' => {
                !out.ends_with(char::is_alphanumeric) || !after.starts_with(char::is_alphanumeric)
            }
            '<' => !after.starts_with(' '),
            '&' => starts_reference(after),
            _ => false,
        };
        if special {
            out.push('\\');
        }
        out.push(character);
    }
    out
}

/// Escapes what would start a block.
fn escape_line_start(line: &str) -> String {
    let rest = line.trim_start_matches(|it: char| it.is_ascii_digit());
    let digits = &line[..line.len() - rest.len()];
    let marker = |marks: &[char]| {
        let after = rest.strip_prefix(marks);
        after.is_some_and(|after| after.is_empty() || after.starts_with([' ', '\t']))
    };
    // A rule, the underline of a heading, or the second line of a table.
    let drawn = line.chars().all(|it| "-=|: \t".contains(it));
    let special = match digits {
        "" => line.starts_with(['#', '>']) || marker(&['-', '+']) || drawn && !line.is_empty(),
        _ => marker(&['.', ')']),
    };
    format!("{digits}{}{rest}", if special { "\\" } else { "" })
}

/// Deals with line breaks, and with what has a meaning only at the start or the end of a line.
fn finish(markdown: &str, place: Place) -> String {
    let lines = markdown.trim_ascii().split('\n').map(str::trim_ascii);
    match place {
        Place::Paragraph => lines
            .map(escape_line_start)
            .collect::<Vec<_>>()
            .join("\\\n"),
        Place::Cell | Place::Heading => {
            let mut line = lines.collect::<Vec<_>>().join("<br>");
            let kept = line.trim_end_matches('#');
            let closes =
                kept.len() < line.len() && (kept.is_empty() || kept.ends_with([' ', '\t']));
            if place == Place::Heading && closes {
                line.insert(kept.len(), '\\');
            }
            line
        }
    }
}

/// Escapes plain text that is the whole content of a place.
pub fn escape(text: &str, place: Place) -> String {
    finish(&escape_inline(text), place)
}
