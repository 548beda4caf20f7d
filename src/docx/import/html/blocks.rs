//! Walks a page, and writes what a browser would show as blocks of Markdown.

use std::mem::{replace, take};
use std::rc::Rc;

use scraper::{ElementRef, Node};

use super::pictures::Pictures;
use super::too_deep;
use crate::Error;
use crate::limits::{MAX_DEPTH, MAX_MARKDOWN_BYTES};
use crate::read::conventions::{DONE_TASK, Marks, OPEN_TASK};
use crate::read::{Place, Span, fenced, is_safe_address, picture, spans_to_markdown};
use crate::wml::links::Link;
use crate::wml::numbering::LEVELS;

/// An image that asks to be wider than the text is fitted to it instead.
const MAX_PIXELS: u16 = 600;

#[rustfmt::skip]
const UNSEEN: &[&str] = &[
    "head", "script", "style", "template", "title", "datalist", "rp", "noembed", "noframes",
];
#[rustfmt::skip]
const BLOCKS: &[&str] = &[
    "address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6",
    "header", "legend", "li", "main", "menu", "nav", "ol", "option", "p", "pre", "section",
    "summary", "table", "tr", "ul",
];

/// What the ancestors of a node pass down.
#[derive(Clone, Default)]
pub struct Context {
    marks: Marks,
    link: Option<Rc<Link>>,
    /// Whether blocks become line breaks, as they do in a heading or a cell, which hold one line of
    /// Markdown.
    flat: bool,
    preformatted: bool,
    /// How many lists and quotes are around the node.
    containers: usize,
    depth: usize,
}

#[derive(Default)]
pub struct Converter<'a> {
    pub blocks: Vec<String>,
    /// The open paragraph.
    spans: Vec<Span>,
    /// How many bytes of text have been made. A link's address is repeated for each paragraph in it.
    spent: usize,
    /// The addresses of images that are not in the page itself.
    pub left_out: Vec<String>,
    pub pictures: Pictures<'a>,
}

/// The value of a property in an element's own `style`.
fn style(element: ElementRef, property: &str) -> Option<String> {
    let declarations = element.attr("style")?.rsplit(';');
    let mut pairs = declarations.filter_map(|declaration| declaration.split_once(':'));
    let (_, value) = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(property))?;
    Some(value.split('!').next()?.trim().to_ascii_lowercase())
}

pub fn is_unseen(element: ElementRef) -> bool {
    UNSEEN.contains(&element.value().name())
        || element.attr("hidden").is_some()
        || style(element, "display").as_deref() == Some("none")
}

impl Context {
    fn inside(&self, element: ElementRef) -> Self {
        let mut inner = self.clone();
        inner.depth += 1;
        let marks = &mut inner.marks;
        match element.value().name() {
            "b" | "strong" => marks.bold = true,
            "i" | "em" | "cite" | "dfn" | "var" => marks.italic = true,
            "s" | "strike" | "del" => marks.strike = true,
            "code" | "kbd" | "samp" | "tt" => marks.code = true,
            "pre" => inner.preformatted = true,
            "a" => {
                let address = element.attr("href").map(str::trim);
                let address = address.filter(|address| is_safe_address(address));
                inner.link = address.map(|it| Link::new(it, None, element.attr("title")).into());
            }
            other => marks
                .of_tag(other)
                .into_iter()
                .for_each(|mark| *mark = true),
        }
        if let Some(weight) = style(element, "font-weight") {
            marks.bold = weight.starts_with("bold") || weight.parse().is_ok_and(|it: u16| it > 500);
        }
        if let Some(slant) = style(element, "font-style") {
            marks.italic = slant != "normal";
        }
        marks.strike |= style(element, "text-decoration").is_some_and(|it| it.contains("through"));
        inner
    }
}

impl Converter<'_> {
    pub fn convert(&mut self, root: ElementRef) -> Result<String, Error> {
        self.nested(|this| this.element(root, &Context::default()))
    }

    /// The blocks that `fill` writes, apart from those around them.
    fn nested(
        &mut self,
        fill: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<String, Error> {
        self.end_paragraph();
        let outer = take(&mut self.blocks);
        fill(self)?;
        self.end_paragraph();
        let mut markdown = String::new();
        for block in replace(&mut self.blocks, outer) {
            follow(&mut markdown, &block);
        }
        Ok(markdown)
    }

    pub fn end_paragraph(&mut self) {
        let paragraph = spans_to_markdown(&take(&mut self.spans), Place::Paragraph);
        self.blocks
            .extend((!paragraph.is_empty()).then_some(paragraph));
    }

    /// The content of a heading or a cell.
    pub fn line(
        &mut self,
        element: ElementRef,
        context: &Context,
        place: Place,
    ) -> Result<String, Error> {
        self.end_paragraph();
        let mut context = context.inside(element);
        context.flat = true;
        self.children(element, &context)?;
        Ok(spans_to_markdown(&take(&mut self.spans), place))
    }

    fn children(&mut self, parent: ElementRef, context: &Context) -> Result<(), Error> {
        for child in parent.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(text), _) => self.text(text, context)?,
                (_, Some(element)) => self.element(element, context)?,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn element(&mut self, element: ElementRef, outer: &Context) -> Result<(), Error> {
        if outer.depth > MAX_DEPTH {
            return Err(too_deep());
        }
        if is_unseen(element) {
            return Ok(());
        }
        let context = &outer.inside(element);
        let name = element.value().name();
        match name {
            "br" => self.push("\n", context)?,
            "img" | "svg" | "iframe" | "object" | "embed" | "video" => {
                self.image(element, context)?
            }
            "input" => match (element.attr("type"), element.attr("checked")) {
                (Some("checkbox" | "radio"), Some(_)) => self.text(DONE_TASK, context)?,
                (Some("checkbox" | "radio"), None) => self.text(OPEN_TASK, context)?,
                (Some("hidden" | "password"), _) => {}
                _ => self.text(element.attr("value").unwrap_or_default(), context)?,
            },
            "td" | "th" => {
                self.children(element, context)?;
                self.text(" ", context)?;
            }
            _ if name != "hr" && !BLOCKS.contains(&name) => self.children(element, context)?,
            _ if context.flat => self.flattened(element, context)?,
            _ => {
                self.end_paragraph();
                self.block(element, context)?;
                self.end_paragraph();
            }
        }
        Ok(())
    }

    fn block(&mut self, element: ElementRef, context: &Context) -> Result<(), Error> {
        let block = match element.value().name() {
            "hr" => "___".to_owned(),
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                let level = usize::from(name.as_bytes()[1] - b'0');
                match self.line(element, context, Place::Heading)? {
                    text if text.is_empty() => return Ok(()),
                    text => format!("{} {text}", "#".repeat(level)),
                }
            }
            "pre" => {
                let mut context = context.clone();
                context.flat = true;
                self.children(element, &context)?;
                let spans = self.spans.drain(..).filter(|span| !span.verbatim);
                fenced(spans.map(|span| span.text).collect::<String>().trim_end())
            }
            "table" => return self.table(element, context),
            name @ ("blockquote" | "ul" | "ol" | "menu") if context.containers < LEVELS => {
                let mut context = context.clone();
                context.containers += 1;
                match name {
                    "blockquote" => {
                        let inner = self.nested(|this| this.children(element, &context))?;
                        format!("> {}", inner.replace('\n', "\n> "))
                    }
                    _ => self.list(element, &context)?,
                }
            }
            _ => return self.children(element, context),
        };
        self.blocks.push(block);
        Ok(())
    }

    fn flattened(&mut self, element: ElementRef, context: &Context) -> Result<(), Error> {
        self.end_line(context)?;
        if element.value().name() == "li" {
            let list = element.parent().and_then(ElementRef::wrap);
            let label = match list.filter(|list| list.value().name() == "ol") {
                Some(list) => {
                    let earlier = element.prev_siblings().filter(|it| it.value().is_element());
                    let earlier = earlier.count();
                    self.spend(earlier / 100)?;
                    format!("{}. ", first_number(list) + earlier)
                }
                None => "• ".to_owned(),
            };
            self.push(&label, context)?;
        }
        self.children(element, context)?;
        self.end_line(context)
    }

    fn end_line(&mut self, context: &Context) -> Result<(), Error> {
        match self.spans.last() {
            Some(last) if !last.text.ends_with('\n') => self.push("\n", context),
            _ => Ok(()),
        }
    }

    fn list(&mut self, list: ElementRef, context: &Context) -> Result<String, Error> {
        // Editors put a sublist beside its item, where it belongs to the item before it.
        let mut items: Vec<String> = Vec::new();
        for child in list.children() {
            let element = ElementRef::wrap(child);
            let content = self.nested(|this| match (element, child.value()) {
                (Some(element), _) => this.element(element, context),
                (_, Node::Text(text)) => this.text(text, context),
                _ => Ok(()),
            })?;
            let is_item = element.is_some_and(|it| it.value().name() == "li" && !is_unseen(it));
            match items.last_mut() {
                _ if content.is_empty() && !is_item => {}
                Some(last) if !is_item => follow(last, &content),
                _ => items.push(content),
            }
        }
        // Only another kind of marker keeps a list apart from the one before it.
        let last_marker = self.blocks.last().and_then(|it| it.split(' ').next());
        let other = last_marker.is_some_and(|marker| marker.ends_with(['-', '.']));
        let items = items
            .iter()
            .zip(first_number(list)..)
            .map(|(item, number)| {
                let marker = match (list.value().name(), other) {
                    ("ol", false) => format!("{number}. "),
                    ("ol", true) => format!("{number}) "),
                    (_, false) => "- ".to_owned(),
                    (_, true) => "+ ".to_owned(),
                };
                let margin = format!("\n{}", " ".repeat(marker.len()));
                marker + &item.replace('\n', &margin)
            });
        Ok(items.collect::<Vec<_>>().join("\n"))
    }

    fn image(&mut self, element: ElementRef, context: &Context) -> Result<(), Error> {
        let source = element.attr("src").or(element.attr("data"));
        let description = element.attr("alt").unwrap_or_default();
        if let Some(name) = source.and_then(|source| self.pictures.name(source)) {
            let pixels = style(element, "width").or(element.attr("width").map(String::from));
            let pixels = pixels.and_then(|it| it.trim_end_matches("px").parse::<u16>().ok());
            let size = pixels.filter(|it| (1..=MAX_PIXELS).contains(it));
            let size = size.map(|it| format!("{{width={}pt}}", f32::from(it) * 0.75));
            let mut span = Span::verbatim(picture(description, &name) + &size.unwrap_or_default());
            span.link = context.link.clone();
            span.add_to(&mut self.spans);
            return self
                .spend(description.len() + context.link.as_ref().map_or(0, |it| it.address.len()));
        }
        let name = source.and_then(|it| it.split(";base64,").next());
        let unnamed = || format!("<{}>", element.value().name());
        self.left_out.push(name.map_or_else(unnamed, str::to_owned));
        self.text(description, context)
    }

    fn text(&mut self, text: &str, context: &Context) -> Result<(), Error> {
        if context.preformatted {
            return self.push(text, context);
        }
        let last = self.spans.last().map(|span| &span.text);
        let mut spaced = last.is_none_or(|text| text.ends_with([' ', '\n']));
        let mut collapsed = String::with_capacity(text.len());
        for character in text.chars() {
            let space = character.is_ascii_whitespace();
            if !(space && spaced) {
                collapsed.push(if space { ' ' } else { character });
            }
            spaced = space;
        }
        self.push(&collapsed, context)
    }

    fn push(&mut self, text: &str, context: &Context) -> Result<(), Error> {
        if text.is_empty() {
            return Ok(());
        }
        let link = context.link.clone();
        self.spend(
            text.len()
                + link
                    .as_ref()
                    .map_or(0, |it| it.address.len() + it.title.len()),
        )?;
        let mut marks = context.marks;
        marks.code &= !text.contains('\n');
        let span = Span {
            text: text.to_owned(),
            marks,
            link,
            verbatim: false,
        };
        span.add_to(&mut self.spans);
        Ok(())
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        self.spent += bytes;
        if self.spent > MAX_MARKDOWN_BYTES {
            let message = format!("the page has more than {MAX_MARKDOWN_BYTES} bytes of text");
            return Err(Error::too_large(message));
        }
        Ok(())
    }
}

/// A blank line before a sublist would space out the list around it, so it is left out if it can be.
fn follow(markdown: &mut String, block: &str) {
    let item = ["- ", "+ ", "1. ", "1) "]
        .iter()
        .find_map(|it| block.strip_prefix(it));
    let interrupts = item.is_some_and(|it| it.starts_with(|first| first != '\n'));
    if !markdown.is_empty() {
        markdown.push_str(if interrupts { "\n" } else { "\n\n" });
    }
    markdown.push_str(block);
}

fn first_number(list: ElementRef) -> usize {
    let own = list.child_elements().next().and_then(|it| it.attr("value"));
    let start = (own.or(list.attr("start"))).and_then(|it| it.trim().parse().ok());
    start.filter(|&start| start < 100_000_000).unwrap_or(1)
}
