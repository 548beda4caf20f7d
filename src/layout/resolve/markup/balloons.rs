//! Makes the balloons of comments and of changes to formatting.

use std::rc::Rc;

use docx::Document;
use docx::wml::color::Rgb;
use docx::wml::comments::{self, Comment};
use docx::wml::properties::{LineSpacing, ParagraphProperties, Toggle};
use docx::wml::revisions::Revision;
use docx::wml::units::Points;
use docx::xml::Element;
use rustc_hash::FxHashMap;

use super::formatting::describe;
use crate::Error;
use crate::markup::{Balloon, Change, Reviewed};
use crate::model::{Backdrop, Block, Content, Format, Paragraph, Span};
use crate::page::{NodeId, Role};
use crate::resolve::Resolver;
use crate::resolve::paragraph::Spans;

const TEXT_SIZE: Points = 9.0;
const MAX_PICTURE_WIDTH: Points = 220.0;
const RESOLVED: Rgb = Rgb([0x80; 3]);

#[derive(Default)]
pub struct Comments<'a> {
    part: &'a str,
    /// The first comment of the thread that each comment is in.
    firsts: FxHashMap<i64, &'a Element>,
    /// Each thread that has no balloons yet, by the id of its first comment.
    threads: FxHashMap<i64, Vec<Comment<'a>>>,
    shown: usize,
}

impl<'a> Comments<'a> {
    pub fn of(document: &'a Document) -> Result<Self, Error> {
        let parts = document.package.related(&document.main, "comments")?;
        let all = comments::all(document)?;
        let mut own = Self {
            part: parts.first().copied().unwrap_or_default(),
            ..Self::default()
        };
        let (firsts, replies): (Vec<_>, _) = all.into_iter().partition(|it| it.reply_to.is_none());
        for comment in firsts.into_iter().chain(replies) {
            let first = comment.reply_to.filter(|id| own.threads.contains_key(id));
            let thread = own.threads.entry(first.unwrap_or(comment.id)).or_default();
            own.firsts
                .insert(comment.id, thread.first().unwrap_or(&comment).element);
            thread.push(comment);
        }
        Ok(own)
    }

    /// The first comment of the thread whose range a `w:commentRangeStart` begins.
    pub fn begun_by(&self, start: &Element) -> Option<&'a Element> {
        self.firsts.get(&start.w_number("id")?).copied()
    }
}

/// The initials that Word stored, or else the first letters of the author's names.
fn initials(comment: &Element) -> String {
    let stored = comment
        .w_attribute("initials")
        .filter(|it| !it.trim().is_empty());
    let author = comment.w_attribute("author").unwrap_or_default();
    let letters = author.split_whitespace().filter_map(|it| it.chars().next());
    let all = stored.map_or_else(|| String::from_iter(letters), String::from);
    all.chars().take(9).collect()
}

/// A balloon shows a comment's fonts and emphasis, but not its sizes or its spacing.
fn restyle(paragraph: &mut Paragraph, color: Option<Rgb>) {
    let mut format = (*paragraph.format).clone();
    (format.before, format.after) = Default::default();
    format.set_line_spacing(LineSpacing::Multiple(1.0));
    paragraph.format = format.into();
    let small = |format: &Format| {
        let mut properties = format.properties.clone();
        (properties.size, properties.complex_size) = (TEXT_SIZE, TEXT_SIZE);
        properties.color = color.or(properties.color);
        Format::new(properties, None)
    };
    paragraph.mark = small(&paragraph.mark);
    for span in &mut paragraph.spans {
        span.format = small(&span.format);
        if let Content::Inline(graphic) = &mut span.content {
            graphic
                .shrink_to(graphic.size.height * MAX_PICTURE_WIDTH / graphic.size.width.max(1.0));
        }
    }
}

impl<'a> Resolver<'a> {
    /// Adds the balloons of the thread that a comment begins.
    pub(super) fn comment(&mut self, id: i64, spans: &mut Spans) -> Result<(), Error> {
        // What a comment holds has no markup of its own, and does not count in the document's lists.
        let mut markup = self.markup.take().expect("only markup has comments");
        let thread = markup.comments.threads.remove(&id).unwrap_or_default();
        let is_resolved = thread.first().is_some_and(|first| first.resolved);
        let first = markup.comments.shown + 1;
        for comment in &thread {
            markup.comments.shown += 1;
            let mut name = format!("{}{}", initials(comment.element), markup.comments.shown);
            if comment.id == id {
                let balloon = Some(markup.balloons.len() as u32);
                spans.push_place(Reviewed {
                    change: None,
                    balloon,
                });
            } else {
                name += &format!("R{first}");
            }
            let node = self.node(Some(spans.node), Role::Division);
            let numbering = self.numbering.clone();
            let part = markup.comments.part;
            let blocks = self.story(part, comment.element, Some(node), Backdrop::default())?;
            self.numbering = numbering;
            let title = format!("Commented [{name}]: ");
            let ink = is_resolved.then_some(RESOLVED);
            let (blocks, stub) = self.titled(blocks, &title, node, ink);
            let color = markup.color_of(comment.element);
            markup.balloons.push(Balloon {
                color,
                is_comment: true,
                blocks,
                stub,
            });
        }
        self.markup = Some(markup);
        Ok(())
    }

    /// Adds a balloon if `change` records former properties, unless the text before has the same.
    pub(super) fn note_formatting(
        &mut self,
        change: Option<&'a Element>,
        properties: Option<&Element>,
        spans: &mut Spans,
    ) {
        let Some(markup) = &mut self.markup else {
            return;
        };
        let change = change.filter(|it| Revision::of(it) == Some(Revision::Formatting));
        let described = change.zip(properties).map(|(change, properties)| {
            let description = describe(properties, change, &self.cascade.styles);
            (markup.color_of(change), description)
        });
        let before = std::mem::replace(&mut markup.formatting, described.clone());
        let Some((color, description)) = described.filter(|it| Some(it) != before.as_ref()) else {
            return;
        };
        let kind = Revision::Formatting;
        spans.push_place(Reviewed {
            change: Some(Change { kind, color }),
            balloon: (!description.is_empty()).then_some(markup.balloons.len() as u32),
        });
        if description.is_empty() {
            return;
        }
        let node = self.node(Some(spans.node), Role::Division);
        let text = self.line(&[(&description, false)], node);
        let (blocks, stub) = self.titled(
            vec![Block::Paragraph(text.into())],
            "Formatted: ",
            node,
            None,
        );
        let balloon = Balloon {
            color,
            is_comment: false,
            blocks,
            stub,
        };
        self.markup
            .as_mut()
            .expect("it is shown")
            .balloons
            .push(balloon);
    }

    /// The text of a balloon after its title, and its stub.
    fn titled(
        &mut self,
        mut blocks: Vec<Block>,
        title: &str,
        parent: NodeId,
        ink: Option<Rgb>,
    ) -> (Vec<Block>, Paragraph) {
        let mut heading = self.line(&[(title, true)], parent);
        match blocks.first_mut() {
            Some(Block::Paragraph(first)) if first.label.is_none() => {
                first.spans.insert(0, heading.spans.remove(0));
            }
            _ => blocks.insert(0, Block::Paragraph(heading.into())),
        }
        for block in &mut blocks {
            if let Block::Paragraph(paragraph) = block {
                restyle(paragraph, ink);
                // A comment's heading is none of the document's.
                let role = &mut self.structure[paragraph.node.0 as usize].role;
                if matches!(role, Role::Heading(..)) {
                    *role = Role::Paragraph;
                }
            }
        }
        let mut stub = self.line(&[(title, true), ("see after the last page", false)], parent);
        restyle(&mut stub, ink);
        (blocks, stub)
    }

    /// A paragraph of texts in the document's default font, each with whether it is bold.
    fn line(&mut self, texts: &[(&str, bool)], parent: NodeId) -> Paragraph {
        let plain = self.default_format();
        let spans = Vec::from_iter(texts.iter().map(|&(text, is_bold)| {
            let mut properties = plain.properties.clone();
            properties.toggles.set(Toggle::Bold, is_bold);
            Span::new(Format::new(properties, None), Content::Text(text.into()))
        }));
        let node = self.node(Some(parent), Role::Paragraph);
        let mark = spans[0].format.clone();
        self.weight += 1;
        Paragraph::bare(Rc::new(ParagraphProperties::default()), mark, spans, node)
    }
}
