//! The manual's Markdown as roff. A table becomes a list, with its first column as the terms.

use clap_mangen::roff::{Inline, Roff, bold, roman};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// The text under a second-level heading.
pub fn section<'a>(page: &'a str, heading: &str) -> Option<&'a str> {
    let (_, rest) = page.split_once(&format!("\n## {heading}\n"))?;
    rest.split("\n## ").next()
}

/// The commands in a page's `sh` blocks, each with its continued lines.
pub fn shell_commands(page: &str) -> Vec<String> {
    let mut script = String::new();
    let mut is_shell = false;
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                is_shell = &*language == "sh"
            }
            Event::End(TagEnd::CodeBlock) => is_shell = false,
            Event::Text(text) if is_shell => script += &text,
            _ => {}
        }
    }
    let lines = Vec::from_iter(script.lines());
    let commands = lines.split_inclusive(|line| !line.ends_with('\\'));
    // A command with a here-document would mean nothing without the lines that follow it.
    commands
        .map(|lines| lines.join("\n"))
        .filter(|it| !it.contains("<<"))
        .collect()
}

pub fn verbatim(text: &str, page: &mut Roff) {
    page.control("PP", [])
        .control("RS", ["4"])
        .control("nf", []);
    for line in text.lines() {
        page.text([roman(line)]);
    }
    page.control("fi", []).control("RE", []);
}

pub fn to_roff(markdown: &str, page: &mut Roff) {
    let mut inlines = Vec::new();
    let (mut headings, mut cells) = (Vec::new(), Vec::new());
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(text) => inlines.push(roman(&*text)),
            Event::Code(text) => inlines.push(bold(&*text)),
            Event::SoftBreak => inlines.push(roman(" ")),
            Event::End(TagEnd::Heading(_)) => {
                let title = plain(inlines.split_off(0));
                // Tables of the configuration keep their own spelling.
                let title = if title.starts_with('[') {
                    title
                } else {
                    title.to_uppercase()
                };
                page.control("SH", [title.as_str()]);
            }
            Event::End(TagEnd::Paragraph) => {
                page.control("PP", []).text(inlines.split_off(0));
            }
            Event::End(TagEnd::Item) => {
                page.control("IP", [r"\(bu", "2"])
                    .text(inlines.split_off(0));
            }
            Event::End(TagEnd::CodeBlock) => verbatim(&plain(inlines.split_off(0)), page),
            Event::End(TagEnd::TableCell) => cells.push(inlines.split_off(0)),
            Event::End(TagEnd::TableHead) => headings = Vec::from_iter(cells.drain(..).map(plain)),
            Event::End(TagEnd::TableRow) => row(cells.split_off(0), &headings, page),
            _ => {}
        }
    }
}

/// The last cell is the term's meaning, and those between are labelled with their columns' names.
fn row(mut cells: Vec<Vec<Inline>>, headings: &[String], page: &mut Roff) {
    let meaning = cells.pop().unwrap_or_default();
    let mut term = Vec::new();
    for (index, (cell, heading)) in cells.into_iter().zip(headings).enumerate() {
        if index == 0 {
            term = cell;
        } else if !cell.is_empty() {
            term.push(roman(format!(
                " ({}: {})",
                heading.to_lowercase(),
                plain(cell)
            )));
        }
    }
    page.control("TP", []).text(term).text(meaning);
}

fn plain(inlines: Vec<Inline>) -> String {
    let texts = inlines.into_iter().map(|inline| match inline {
        Inline::Roman(text) | Inline::Italic(text) | Inline::Bold(text) => text,
        Inline::LineBreak => "\n".to_owned(),
    });
    texts.collect()
}
