//! Parses Markdown into a flat list of blocks, as Word has no nested ones.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use pulldown_cmark::{Alignment, Event, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::bookmarks::mark_linked;
use super::fields::Listed;
use super::lists::Marker;
use crate::Error;
use crate::edit::values::twips;
use crate::limits::{
    MAX_COLUMNS, MAX_ELEMENTS, MAX_MARKDOWN_BYTES, MAX_MARKDOWN_DEPTH, too_many_elements,
};
use crate::read::conventions::{DONE_TASK, Marks, OPEN_TASK};
use crate::wml::links::Link;
use crate::wml::numbering::LEVELS;
use crate::wml::runs::extra_elements;
use crate::xml::{check_characters, normalize_line_ends};

/// Word refuses a file in which a link's target is not a URI.
const NOT_IN_URI: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');

/// No Markdown viewer shows an HTML comment, so its author does not expect it on a page.
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s) *<!--.*?--> *\n?").expect("the pattern is valid"));

/// What opens a caption: the name of its sequence, and the place of its number.
static CAPTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\p{L}+)\.?\s?\{#\}").expect("the pattern is valid"));

pub struct Span {
    pub text: String,
    pub marks: Marks,
    pub link: Option<Rc<Link>>,
    /// What the span shows in place of text.
    pub object: Option<Object>,
}

pub enum Object {
    /// The label of a footnote.
    Note(String),
    Image(Image),
    /// The next number of the sequence with this name.
    Number(String),
}

/// The size is in twentieths of a point.
#[derive(Default)]
pub struct Image {
    pub source: String,
    pub alt: String,
    pub width: Option<i64>,
    pub height: Option<i64>,
}

/// The text of each footnote, by its label in lower case.
pub type Notes = BTreeMap<String, Vec<Block>>;

pub struct Markdown {
    pub blocks: Vec<Block>,
    pub notes: Notes,
}

pub enum Content {
    Text(Vec<Span>),
    Heading(u8, Vec<Span>),
    Caption(Vec<Span>),
    Contents(Listed),
    Code(String),
    Rule,
    PageBreak,
    Table(Table),
}

pub struct Table {
    pub alignments: Vec<Alignment>,
    /// The first row is the header. Every row has one cell for each alignment.
    pub rows: Vec<Vec<Vec<Span>>>,
}

pub struct Block {
    pub content: Content,
    /// How many lists and quotes are around the block.
    pub depth: usize,
    pub quoted: bool,
    /// The list item that this block opens, if any.
    pub item: Option<Item>,
    /// The slug of a heading that a link names.
    pub slug: Option<String>,
}

impl Block {
    pub fn spans(&self) -> impl Iterator<Item = &Span> {
        let (own, rows) = match &self.content {
            Content::Text(spans) | Content::Heading(_, spans) | Content::Caption(spans) => {
                (&spans[..], &[][..])
            }
            Content::Table(table) => (&[][..], &table.rows[..]),
            Content::Code(_) | Content::Rule | Content::PageBreak | Content::Contents(_) => {
                (&[][..], &[][..])
            }
        };
        own.iter().chain(rows.iter().flatten().flatten())
    }
}

#[derive(Clone, Copy)]
pub struct Item {
    pub marker: Marker,
    pub level: usize,
    /// Whether space follows it even when another item does.
    pub loose: bool,
}

pub fn parse(markdown: &str) -> Result<Markdown, Error> {
    if markdown.len() > MAX_MARKDOWN_BYTES {
        return Err(Error::too_large(format!(
            "the Markdown is longer than {MAX_MARKDOWN_BYTES} bytes"
        ))
        .with_hint("append it in pieces"));
    }
    check_characters(markdown)?;
    let source = normalize_line_ends(markdown.strip_prefix('\u{FEFF}').unwrap_or(markdown));
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES;
    let mut state = State::default();
    for (event, range) in Parser::new_ext(&source, options).into_offset_iter() {
        let start = range.start;
        state.handle(event, &source, range).map_err(|error| {
            let line = source[..start].matches('\n').count() + 1;
            error.at(format_args!("Markdown line {line}"))
        })?;
    }
    state.end_text();
    // A note that nothing refers to would be lost, so it stays as it was written.
    let unused = state
        .notes
        .extract_if(.., |label, _| !state.cited.contains(label));
    for (label, mut blocks) in unused.collect::<Vec<_>>() {
        state.text(&format!("[^{label}]: "), false)?;
        if let Some(Content::Text(spans)) = blocks.first_mut().map(|it| &mut it.content) {
            state.spans.append(spans);
            blocks.remove(0);
        }
        state.end_text();
        state.blocks.extend(blocks);
    }
    mark_linked(&mut state.blocks, &state.notes);
    Ok(Markdown {
        blocks: state.blocks,
        notes: state.notes,
    })
}

/// Parses content for within a line: its outer spaces count, and `- ` or `1.` at its start is text.
pub fn parse_line(markdown: &str) -> Result<Markdown, Error> {
    const GUARD: &str = "&#32;";
    let (line, rest) = markdown.split_at(markdown.find('\n').unwrap_or(markdown.len()));
    let padded = line.ends_with([' ', '\t']) && rest.is_empty();
    let mut parsed = parse(&[GUARD, line, if padded { GUARD } else { "" }, rest].concat())?;
    if let Some(Content::Text(spans)) = parsed.blocks.first_mut().map(|it| &mut it.content) {
        spans[0].text.remove(0);
        if padded && let Some(last) = spans.last_mut() {
            last.text.pop();
        }
        spans.retain(|it| !it.text.is_empty() || it.object.is_some());
    }
    Ok(parsed)
}

#[derive(Default)]
struct State {
    blocks: Vec<Block>,
    spans: Vec<Span>,
    /// For each open tag, the formatting inside it.
    open: Vec<(Marks, Option<Rc<Link>>)>,
    lists: Vec<Marker>,
    ordered_lists: usize,
    quotes: usize,
    /// An item that has begun and has no block yet.
    item: Option<Item>,
    table: Option<Table>,
    /// Where the last cell of the current row ends in the source.
    cells_end: usize,
    /// The characters seen since the outermost open link began.
    link_text: usize,
    elements: usize,
    notes: Notes,
    cited: HashSet<String>,
    /// For each open footnote definition, its label and the blocks before it.
    defining: Vec<(String, Vec<Block>)>,
    /// The open image, and how many tags are open around it.
    image: Option<(Image, usize)>,
}

impl State {
    fn handle(&mut self, event: Event, source: &str, range: Range<usize>) -> Result<(), Error> {
        crate::stop::poll();
        // Markdown can be far smaller than its XML, so give up long before building that.
        self.elements += 1;
        if self.elements > MAX_ELEMENTS {
            return Err(too_many_elements());
        }
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag, source, range),
            Event::Code(text) => self.text(&text, true),
            Event::Html(html) => self.text(&with_breaks(&html), false),
            Event::InlineHtml(html) if html.starts_with("<!--") => Ok(()),
            Event::InlineHtml(html) => {
                let name = html.trim_matches(['<', '/', '>']);
                match self.open.last_mut().and_then(|it| it.0.of_tag(name)) {
                    Some(mark) => *mark = !html.starts_with("</"),
                    None => self.text(&with_breaks(&html.replace('\n', " ")), false)?,
                }
                Ok(())
            }
            Event::Text(text) | Event::InlineMath(text) | Event::DisplayMath(text) => {
                self.text(&normalize_line_ends(&text), false)
            }
            Event::FootnoteReference(label) => {
                self.cited.insert(label.to_lowercase());
                self.object(Object::Note(label.to_lowercase()));
                Ok(())
            }
            Event::SoftBreak => self.text(" ", false),
            Event::HardBreak => self.text("\n", false),
            Event::Rule => {
                self.end_text();
                self.push(Content::Rule);
                Ok(())
            }
            Event::TaskListMarker(done) => match &mut self.item {
                Some(item) if item.marker == Marker::Bullet => {
                    item.marker = Marker::Task { done };
                    Ok(())
                }
                _ => self.text(
                    &format!("{} ", if done { DONE_TASK } else { OPEN_TASK }),
                    false,
                ),
            },
        }
    }

    fn object(&mut self, object: Object) {
        self.link_text += 1;
        self.elements += 20;
        let (marks, link) = self.open.last().cloned().unwrap_or_default();
        self.spans.push(Span {
            text: String::new(),
            marks,
            link,
            object: Some(object),
        });
    }

    fn text(&mut self, mut text: &str, code: bool) -> Result<(), Error> {
        // A character reference can smuggle in what the source was checked for.
        check_characters(text)?;
        if let Some((image, _)) = &mut self.image {
            image.alt.push_str(text);
            return Ok(());
        }
        if let Some(Some(Object::Image(image))) = self.spans.last_mut().map(|it| &mut it.object) {
            text = image.take_size(text)?;
        }
        self.elements += extra_elements(text);
        self.link_text += text.len();
        let (marks, link) = self.open.last().cloned().unwrap_or_default();
        let marks = Marks { code, ..marks };
        match self.spans.last_mut() {
            Some(last) if last.object.is_none() && last.marks == marks && last.link == link => {
                last.text.push_str(text)
            }
            _ if text.is_empty() => {}
            _ => self.spans.push(Span {
                text: text.to_owned(),
                marks,
                link,
                object: None,
            }),
        }
        Ok(())
    }

    fn start(&mut self, tag: Tag) -> Result<(), Error> {
        // A list and its item are two tags for one level.
        if self.open.len() >= MAX_MARKDOWN_DEPTH + self.lists.len() {
            let message = format!("it is nested more than {MAX_MARKDOWN_DEPTH} levels deep");
            return Err(Error::too_large(message));
        }
        let (mut marks, mut link) = self.open.last().cloned().unwrap_or_default();
        match tag {
            Tag::Strong => marks.bold = true,
            Tag::Emphasis => marks.italic = true,
            Tag::Strikethrough => marks.strike = true,
            Tag::Link {
                link_type,
                dest_url,
                title,
                ..
            } => {
                if link.is_none() {
                    self.link_text = 0;
                    let scheme = if link_type == LinkType::Email {
                        "mailto:"
                    } else {
                        ""
                    };
                    link = make_link(&format!("{scheme}{dest_url}"), &title)?;
                }
            }
            Tag::Image { dest_url, .. } => {
                let image = Image {
                    source: dest_url.to_string(),
                    ..Image::default()
                };
                self.image.get_or_insert((image, self.open.len()));
            }
            Tag::Paragraph => self.item.iter_mut().for_each(|item| item.loose = true),
            Tag::TableHead | Tag::TableRow => {
                self.table
                    .iter_mut()
                    .for_each(|table| table.rows.push(Vec::new()));
            }
            Tag::TableCell => self.elements += 4,
            block => {
                self.end_text();
                self.start_block(block)?;
            }
        }
        self.open.push((marks, link));
        Ok(())
    }

    fn start_block(&mut self, tag: Tag) -> Result<(), Error> {
        match tag {
            Tag::BlockQuote(_) => {
                self.end_empty_item();
                self.quotes += 1;
            }
            Tag::List(start) => {
                self.end_empty_item();
                // Two lists in a row would otherwise look like one.
                if let (true, Some(last)) = (self.lists.is_empty(), self.blocks.last_mut()) {
                    last.item.iter_mut().for_each(|item| item.loose = true);
                }
                self.ordered_lists += usize::from(start.is_some());
                let list = self.ordered_lists;
                let marker = start.map_or(Marker::Bullet, |start| Marker::Number { list, start });
                self.lists.push(marker);
            }
            Tag::Item => {
                self.item = self.lists.last().map(|&marker| Item {
                    marker,
                    level: self.lists.len().min(LEVELS) - 1,
                    loose: false,
                });
            }
            Tag::Table(alignments) if alignments.len() > MAX_COLUMNS => {
                let message = format!("a Word table has at most {MAX_COLUMNS} columns");
                return Err(Error::invalid_operation(message));
            }
            Tag::Table(alignments) => {
                let rows = Vec::new();
                self.table = Some(Table { alignments, rows });
            }
            Tag::FootnoteDefinition(label) => {
                self.defining
                    .push((label.to_lowercase(), std::mem::take(&mut self.blocks)));
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, tag: TagEnd, source: &str, range: Range<usize>) -> Result<(), Error> {
        match tag {
            TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough => {}
            TagEnd::Image => {
                if let Some((image, _)) = self.image.take_if(|it| it.1 + 1 == self.open.len()) {
                    self.object(Object::Image(image));
                }
            }
            TagEnd::FootnoteDefinition => {
                self.end_text();
                if let Some((label, outer)) = self.defining.pop() {
                    let blocks = std::mem::replace(&mut self.blocks, outer);
                    self.notes.entry(label).or_default().extend(blocks);
                }
            }
            TagEnd::Paragraph => self.end_paragraph(source[range].trim()),
            TagEnd::Link => {
                // A link without text would be invisible.
                if let (0, Some((_, Some(link)))) = (self.link_text, self.open.last().cloned()) {
                    self.text(&link.address, false)?;
                }
            }
            TagEnd::Heading(level) => {
                let spans = std::mem::take(&mut self.spans);
                self.push(Content::Heading(level as u8, spans));
            }
            TagEnd::CodeBlock => {
                self.drop_last_line_end();
                let code = self.spans.drain(..).map(|span| span.text).collect();
                self.push(Content::Code(code));
            }
            TagEnd::HtmlBlock => {
                for span in &mut self.spans {
                    span.text = COMMENT.replace_all(&span.text, "").into_owned();
                }
                self.spans.retain(|span| !span.text.is_empty());
                self.drop_last_line_end();
                self.end_text();
            }
            TagEnd::TableCell => {
                self.spans.shrink_to_fit();
                let row = self.table.as_mut().and_then(|table| table.rows.last_mut());
                if let Some(row) = row {
                    row.push(std::mem::take(&mut self.spans));
                }
                self.cells_end = range.end;
            }
            TagEnd::TableRow => {
                // The parser drops the cells that the header has no column for.
                let rest = source.get(self.cells_end..range.end).unwrap_or_default();
                if rest.contains(|character: char| character != '|' && !character.is_whitespace()) {
                    return Err(Error::invalid_operation(
                        "this table row has more cells than the header",
                    )
                    .with_hint("write a literal | as \\|"));
                }
            }
            TagEnd::Table => {
                if let Some(table) = self.table.take() {
                    self.push(Content::Table(table));
                }
            }
            TagEnd::Item => {
                self.end_text();
                self.end_empty_item();
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            _ => self.end_text(),
        }
        self.open.pop();
        Ok(())
    }

    /// Markers count only as they are written here, so that escaping one gives its text.
    fn end_paragraph(&mut self, source: &str) {
        let captions = |name: &str| Content::Contents(Listed::Captions(name.to_owned()));
        let content = match source {
            "\\newpage" => Content::PageBreak,
            "[TOC]" | "\\tableofcontents" => Content::Contents(Listed::USUAL),
            "\\listoffigures" => captions("Figure"),
            "\\listoftables" => captions("Table"),
            _ => match self.take_caption(source) {
                Some(spans) => Content::Caption(spans),
                None => return self.end_text(),
            },
        };
        self.spans.clear();
        self.push(content);
    }

    fn take_caption(&mut self, source: &str) -> Option<Vec<Span>> {
        let opening = CAPTION.captures(source).filter(|_| self.item.is_none())?;
        let first = self.spans.first_mut()?;
        first.text = first.text.strip_prefix(&opening[0])?.to_owned();
        let span = |text: &str, object| Span {
            text: text.to_owned(),
            marks: Marks::default(),
            link: None,
            object,
        };
        let label = span(opening[0].trim_end_matches("{#}"), None);
        let number = span("", Some(Object::Number(opening[1].to_owned())));
        let rest = (self.spans.drain(..)).filter(|it| !it.text.is_empty() || it.object.is_some());
        Some([label, number].into_iter().chain(rest).collect())
    }

    fn drop_last_line_end(&mut self) {
        if let Some(last) = self
            .spans
            .last_mut()
            .filter(|last| last.text.ends_with('\n'))
        {
            last.text.pop();
        }
    }

    /// The text of a tight item has no paragraph tags, so the next block is what ends it.
    fn end_text(&mut self) {
        if !self.spans.is_empty() {
            let spans = std::mem::take(&mut self.spans);
            self.push(Content::Text(spans));
        }
    }

    /// Gives the marker a paragraph of its own, when the item does not open with text.
    fn end_empty_item(&mut self) {
        if self.item.is_some() {
            self.push(Content::Text(Vec::new()));
        }
    }

    fn push(&mut self, content: Content) {
        if !matches!(content, Content::Text(_) | Content::Heading(..)) {
            self.end_empty_item();
        }
        self.blocks.push(Block {
            content,
            depth: (self.lists.len() + self.quotes).min(LEVELS),
            quoted: self.quotes > 0,
            item: self.item.take(),
            slug: None,
        });
    }
}

impl Image {
    /// Takes `{width=4cm height=3cm}` off the front of the text that follows the image.
    fn take_size<'a>(&mut self, text: &'a str) -> Result<&'a str, Error> {
        let sized = text.starts_with("{width=") || text.starts_with("{height=");
        let Some((settings, rest)) = text.split_once('}').filter(|_| sized) else {
            return Ok(text);
        };
        for setting in settings[1..].split([' ', ',']).filter(|it| !it.is_empty()) {
            let (name, value) = setting.split_once('=').unwrap_or_default();
            match (name, twips(value.trim_matches('"')).filter(|it| *it > 0)) {
                ("width", Some(length)) => self.width = Some(length),
                ("height", Some(length)) => self.height = Some(length),
                _ => {
                    return Err(Error::invalid_operation(
                        "write an image's size as {width=4cm height=3cm}",
                    ));
                }
            }
        }
        Ok(rest)
    }
}

pub fn make_link(target: &str, title: &str) -> Result<Option<Rc<Link>>, Error> {
    // A data URL is the image itself, and no address that Word could follow.
    if target.is_empty() || target.starts_with("data:") {
        return Ok(None);
    }
    check_characters(target)?;
    check_characters(title)?;
    let address = if target.starts_with('#') {
        target.to_owned()
    } else {
        utf8_percent_encode(target, NOT_IN_URI).to_string()
    };
    let title = title.to_owned();
    Ok(Some(Rc::new(Link { address, title })))
}

/// Raw HTML is kept as text, but for `<br>`, the only way to break a line in a table cell.
fn with_breaks(html: &str) -> String {
    let spellings = ["<br>", "<br/>", "<br />", "<BR>", "<BR/>", "<BR />"];
    (spellings.iter()).fold(html.to_owned(), |text, tag| text.replace(tag, "\n"))
}
