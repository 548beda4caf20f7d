//! Writes a document as one HTML page that loads nothing and runs nothing.

mod inline;
mod table;

use std::borrow::Cow;
use std::collections::HashSet;

use rustc_hash::FxHashMap;

use super::Reader;
use super::markdown::as_number;
use crate::read::conventions::{DONE_TASK, OPEN_TASK, Role};
use crate::story::{Block, Flow, Paragraph, joined};
use crate::wml::cascade::Cascade;
use crate::wml::numbering::Label;
use crate::wml::properties::Alignment;
use crate::xml::{Element, Ns};
use crate::{Document, Error, Story, View, Written};

const HEAD: &str = r#"<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<style>
body { font-family: Calibri, Carlito, sans-serif; line-height: 1.4; max-width: 48em; margin: 2em auto; padding: 0 1em }
p, h1, h2, h3, h4, h5, h6 { white-space: pre-wrap }
li > p, td > p, th > p { margin: .2em 0 }
li.labelled { list-style: none }
table { border-collapse: collapse; margin: 1em 0 }
td, th { border: 1px solid #bbb; padding: .2em .5em; text-align: start; vertical-align: top }
img { max-width: 100%; height: auto }
blockquote, aside { border-left: 3px solid #ccc; margin: 1em 0; padding-left: 1em }
header, footer, .note { color: #555; font-size: .9em }
ins { color: #060 }
del { color: #a00 }
.remark { background: #fff3bf; font-size: .85em; padding: 0 .3em }
</style>
"#;

/// Whether following a link can only open a page or a message, and never runs or reads anything.
pub fn is_safe_address(address: &str) -> bool {
    // Browsers skip control characters within a scheme, so an odd one is no relative address.
    match address.find([':', '/', '?', '#']) {
        Some(end) if address[end..].starts_with(':') => {
            let mut schemes = ["http", "https", "ftp", "mailto", "tel"].into_iter();
            schemes.any(|scheme| address[..end].eq_ignore_ascii_case(scheme))
        }
        _ => !address.is_empty() && !address.starts_with('\\'),
    }
}

fn escape(text: &str) -> Cow<'_, str> {
    quick_xml::escape::escape(text)
}

impl Document {
    /// Writes the document as HTML, with its images embedded. The warnings name those that a
    /// browser cannot show.
    pub fn to_html(&self, view: View) -> Result<Written, Error> {
        let (reader, flows) = Reader::whole(self, view)?;
        let mut page = Page {
            reader,
            cascade: Cascade::new(self)?,
            attributes: FxHashMap::default(),
            out: format!(
                "{HEAD}<title>{}</title>\n</head>\n<body>\n",
                escape(&self.title())
            ),
            warnings: Vec::new(),
            warned: HashSet::new(),
        };
        let mut headers_and_footers = HashSet::new();
        let mut written = Vec::new();
        for flow in joined(flows) {
            let start = page.out.len();
            page.flow(&flow)?;
            let html = page.out.split_off(start);
            // Each section can have its own copy of the same header.
            if flow.story == Story::Body || headers_and_footers.insert(html.clone()) {
                written.push((flow.story, html));
            }
        }
        written.sort_by_key(|(story, _)| (*story != Story::Header, *story == Story::Footer));
        page.out.extend(written.into_iter().map(|(_, html)| html));
        page.out.push_str("</body>\n</html>\n");
        Ok(Written {
            bytes: page.out.into_bytes(),
            warnings: page.warnings,
        })
    }

    fn title(&self) -> String {
        let properties = super::listing::properties(self).unwrap_or_default();
        let title = properties.iter().find(|it| it["name"] == "title");
        title
            .and_then(|it| it["value"].as_str())
            .unwrap_or("Document")
            .to_owned()
    }
}

type Attributes = (&'static str, &'static str);

struct Page<'a> {
    reader: Reader<'a>,
    cascade: Cascade<'a>,
    /// The attributes that have been worked out, by the XML of a paragraph's properties. Few
    /// paragraphs differ in that.
    attributes: FxHashMap<Option<Cow<'a, str>>, Attributes>,
    out: String,
    warnings: Vec<String>,
    warned: HashSet<&'a str>,
}

/// The level and the tag of each list that is open. Each has an open item.
type Lists = Vec<(usize, &'static str)>;

impl<'a> Page<'a> {
    fn flow(&mut self, flow: &Flow<'a>) -> Result<(), Error> {
        let name = flow
            .note
            .and_then(|id| self.reader.notes.name(flow.story, id));
        let (tag, rest) = match (flow.story, name) {
            (_, Some(name)) => (
                "div",
                format!(r#" class="note" id="note-{name}"><sup>{name}</sup"#),
            ),
            (Story::Header, _) => ("header", String::new()),
            (Story::Footer, _) => ("footer", String::new()),
            _ => ("main", String::new()),
        };
        self.out.extend(["<", tag, &rest, ">\n"]);
        self.blocks(&flow.blocks)?;
        self.out.extend(["</", tag, ">\n"]);
        Ok(())
    }

    fn blocks(&mut self, blocks: &[Block<'a>]) -> Result<(), Error> {
        let mut lists = Lists::new();
        for block in blocks {
            match block {
                Block::Paragraph(paragraph) => self.paragraph(paragraph, &mut lists)?,
                Block::Table(table) => {
                    self.close_lists(&mut lists, |_| true);
                    self.table(table)?;
                }
                Block::TextBox(blocks) => {
                    self.out.push_str("<aside>\n");
                    self.blocks(blocks)?;
                    self.out.push_str("</aside>\n");
                }
                Block::Graphic(part) => {
                    for line in self.reader.graphic_lines(part)? {
                        self.out.extend(["<p>", &escape(&line), "</p>\n"]);
                    }
                }
            }
        }
        self.close_lists(&mut lists, |_| true);
        Ok(())
    }

    fn paragraph(&mut self, paragraph: &Paragraph<'a>, lists: &mut Lists) -> Result<(), Error> {
        let role = Role::of(&self.reader.styles, paragraph.properties);
        let label = match (self.reader.label(paragraph)?, role) {
            (Some(label), Role::Text | Role::Quote) => self.item(label, lists),
            (label, _) => {
                self.close_lists(lists, |_| true);
                label.map(|label| label.text)
            }
        };
        let inside = paragraph
            .element
            .into_iter()
            .flat_map(|it| it.children_named(Ns::W, "bookmarkStart"));
        for name in inside.filter_map(|it| it.w_attribute("name")) {
            self.out.extend(["<a id=\"", &escape(&name), "\"></a>"]);
        }
        if paragraph.pieces.is_empty() && label.is_none() {
            return Ok(());
        }
        let tag = match role {
            Role::Heading(level) => &format!("h{}", level.min(6)),
            Role::Quote => "blockquote",
            Role::Code => "pre",
            Role::Text => "p",
        };
        let (alignment, direction) = self.attributes(paragraph.properties);
        self.out.extend(["<", tag, alignment, direction, ">"]);
        if let Some(label) = label {
            self.out.extend([&escape(&label), " "]);
        }
        self.inline(paragraph)?;
        self.out.extend(["</", tag, ">\n"]);
        Ok(())
    }

    /// The attributes for the alignment and the direction of a paragraph with this `w:pPr`.
    fn attributes(&mut self, properties: Option<&'a Element>) -> Attributes {
        let known = self.attributes.entry(properties.map(Element::source));
        *known.or_insert_with(|| {
            let format = (self.cascade).paragraph(&[], properties, &self.reader.numbering);
            let alignment = match format.alignment {
                Alignment::Start => "",
                Alignment::Center => r#" style="text-align: center""#,
                Alignment::End => r#" style="text-align: end""#,
                Alignment::Justified | Alignment::Distributed => r#" style="text-align: justify""#,
            };
            (
                alignment,
                if format.right_to_left {
                    r#" dir="rtl""#
                } else {
                    ""
                },
            )
        })
    }

    /// Opens a list item, and returns its label if the browser would not draw that itself.
    fn item(&mut self, label: Label, lists: &mut Lists) -> Option<String> {
        let tag = if label.bullet { "ul" } else { "ol" };
        self.close_lists(lists, |open| {
            open.0 >= label.level && open != (label.level, tag)
        });
        if lists.last() == Some(&(label.level, tag)) {
            self.out.push_str("</li>\n");
        } else {
            lists.push((label.level, tag));
            self.out.extend(["<", tag, ">\n"]);
        }
        match as_number(&label) {
            Some((number, '.')) if !label.bullet => {
                self.out.push_str(&format!("<li value=\"{number}\">"))
            }
            _ if label.bullet && ![OPEN_TASK, DONE_TASK].contains(&&*label.text) => {
                self.out.push_str("<li>")
            }
            _ => {
                self.out.push_str("<li class=\"labelled\">");
                return Some(label.text);
            }
        }
        None
    }

    fn close_lists(&mut self, lists: &mut Lists, ends: impl Fn((usize, &str)) -> bool) {
        while let Some((_, tag)) = lists.pop_if(|open| ends(*open)) {
            self.out.extend(["</li>\n</", tag, ">\n"]);
        }
    }
}
