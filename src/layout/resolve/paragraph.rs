//! Turns the pieces of a paragraph into spans.

use std::borrow::Cow;
use std::rc::Rc;

use docx::Story;
use docx::story::{self, PagePiece, Piece, PieceKind};
use docx::wml::properties::{Alignment, TabStop};
use docx::xml::{Element, Ns};

use super::fields::form_field;
use super::formats::ParagraphFormat;
use super::markup::ShownLabel;
use super::{Resolver, Surroundings};
use crate::model::{Backdrop, Break, Content, Format, Label, Paragraph, Ruby, Span};
use crate::page::{NodeId, Role, Target};
use crate::{Error, drawing};

/// A picture bullet is no taller than this share of the size of its text.
const BULLET_HEIGHT: f32 = 0.8;

/// The spans of a paragraph as they are collected, and the formatting of the piece at hand.
pub struct Spans {
    pub all: Vec<Span>,
    pub format: Rc<Format>,
    pub link: Option<Target>,
    pub node: NodeId,
    pub backdrop: Backdrop,
    is_in_body: bool,
    /// Whether the paragraph has no label, and one piece besides its bookmarks.
    has_one_piece: bool,
    /// How many spans at the start belong to the label. No text may be joined to those.
    sealed: usize,
}

impl Spans {
    pub fn push(&mut self, content: Content) {
        let (format, link) = (self.format.clone(), self.link.clone());
        self.all.push(Span {
            format,
            link,
            content,
        });
    }

    pub fn push_text(&mut self, text: &str) {
        match self.all[self.sealed..].last_mut() {
            Some(Span {
                content: Content::Text(before),
                format,
                link,
            }) if Rc::ptr_eq(format, &self.format) && *link == self.link => {
                before.push_str(text);
            }
            _ => self.push(Content::Text(text.to_owned())),
        }
    }

    pub fn push_in_font(&mut self, text: &str, family: &str) {
        let mut properties = self.format.properties.clone();
        properties.set_font(family);
        self.format = Format::reviewed(properties, self.format.style, self.format.reviewed);
        self.push_text(text);
    }
}

/// Gives each horizontal rule and each display equation a line of its own. The spans before `start`
/// are a list item's label.
fn set_apart(spans: &mut Vec<Span>, start: usize) {
    let is_display = |span: &Span| span.content.display().is_some();
    let stands_alone = |span: &Span| {
        is_display(span)
            || matches!(&span.content, Content::Inline(it) if it.share_of_line.is_some())
    };
    if !spans.iter().any(stands_alone) {
        return;
    }
    let has_display = spans.iter().any(is_display);
    // Whether the last thing on the line stands alone, if anything is on it.
    let mut last = None;
    for span in spans.split_off(start) {
        match &span.content {
            Content::Break(_) => last = None,
            Content::Anchor(_) | Content::Float(_) | Content::Footnote(_) => {}
            Content::Text(text) if has_display && text.trim_matches(' ').is_empty() => {}
            _ => {
                if last.is_some_and(|was_alone| was_alone || stands_alone(&span)) {
                    spans.push(Span::new(span.format.clone(), Content::Break(Break::Line)));
                }
                last = Some(stands_alone(&span));
            }
        }
        spans.push(span);
    }
}

/// Sets text in two lines of half its size, where its formatting asks for that (ECMA-376 17.3.2.10).
fn combine_lines(spans: &mut Spans) {
    for span in &mut spans.all[spans.sealed..] {
        let (Content::Text(text), true) = (&span.content, span.format.properties.is_combined)
        else {
            continue;
        };
        let mut small = span.format.properties.clone();
        (small.size, small.complex_size) = (small.size / 2.0, small.complex_size / 2.0);
        let (raise, format) = (small.size, Format::new(small, None));
        let half = text.char_indices().nth(text.chars().count().div_ceil(2));
        let (upper, lower) = text.split_at(half.map_or(text.len(), |(index, _)| index));
        let [reading, base] = [upper, lower].map(|text| {
            let line = Span::new(format.clone(), Content::Text(text.to_owned()));
            Paragraph::bare(Rc::default(), format.clone(), vec![line], spans.node)
        });
        span.content = Content::Ruby(Box::new(Ruby {
            base,
            reading,
            raise,
        }));
    }
}

pub fn target(address: &str) -> Option<Target> {
    match address.strip_prefix('#') {
        Some(name) => Some(Target::Anchor(name.into())),
        None => (!address.is_empty()).then(|| Target::Address(address.into())),
    }
}

impl<'a> Resolver<'a> {
    /// Resolves a paragraph. `list` is the node of the list that the paragraph before it is in.
    pub(super) fn paragraph(
        &mut self,
        source: &story::Paragraph<'a>,
        around: Surroundings,
        list: &mut Option<NodeId>,
    ) -> Result<Paragraph, Error> {
        let format = self.paragraph_format(around.table, source.properties);
        let mark = self.run_format(&format, source.properties.and_then(|it| it.w("rPr")));
        let ends_section = source.properties.is_some_and(|it| it.w("sectPr").is_some());
        let level = self
            .numbering
            .definition(source.properties, &self.cascade.styles);
        let level = level.filter(|_| source.is_counted());
        let shown = self.changed_label(source).unwrap_or_else(|| {
            let label = source.label(&mut self.numbering, &self.cascade.styles);
            ShownLabel {
                printed: label.map(|label| label.printed).unwrap_or_default(),
                ..ShownLabel::default()
            }
        });

        let heading = format.properties.outline_level.map(|level| level + 1);
        let is_item = level.is_some() && heading.is_none();
        *list = is_item.then(|| list.unwrap_or_else(|| self.node(around.parent, Role::List)));
        let item = list.map(|list| self.node(Some(list), Role::ListItem));
        let label_node = item.map(|item| self.node(Some(item), Role::Label));
        let role = if is_item {
            Role::ListBody
        } else {
            Role::Paragraph
        };
        let node = self.node(item.or(around.parent), role);

        let backdrop = Backdrop {
            fill: format.properties.shading.or(around.backdrop.fill),
            ..around.backdrop
        };
        let shows = |piece: &&Piece| match piece.kind {
            PieceKind::Page(PagePiece::Object(element)) => !element.is(Ns::W, "bookmarkStart"),
            _ => !piece.text.is_empty(),
        };
        let mut spans = Spans {
            all: Vec::new(),
            format: mark.clone(),
            link: None,
            node,
            backdrop,
            is_in_body: around.parent.is_none() && self.part == self.document.main,
            has_one_piece: level.is_none()
                && source.pieces.iter().filter(shows).take(2).count() == 1,
            sealed: 0,
        };
        let mut label = None;
        if let Some(level) = level {
            let plain = self.label_format(&mark, level);
            if let Some((former, change)) = shown.former {
                spans.format = change.apply_to(&plain);
                spans.push(Content::Text(former));
            }
            spans.format = shown.change.map_or(plain.clone(), |it| it.apply_to(&plain));
            self.push_label(level, shown.printed, label_node.unwrap_or(node), &mut spans)?;
            spans.sealed = spans.all.len();
            label = (spans.sealed > 0).then(|| Label {
                spans: spans.sealed,
                alignment: Alignment::named(&level.value_of("lvlJc").unwrap_or_default()),
                node: label_node.unwrap_or(node),
            });
        }
        let page_fields = self.page_fields;
        let mut joined = None;
        for (index, piece) in source.pieces.iter().enumerate() {
            // The text after a hidden mark has the style of the paragraph that it is stored in.
            let member = source.member_at(index);
            if index > 0 && member.start == index {
                joined = Some(self.paragraph_format(around.table, member.properties));
            }
            let format = joined.as_ref().unwrap_or(&format);
            if self.markup.is_some() {
                self.marked_piece(piece, format, &mut spans)?;
            } else {
                self.piece(piece, format, &mut spans)?;
            }
        }
        combine_lines(&mut spans);
        self.mark_paragraph(source.properties, &mut spans);
        set_apart(&mut spans.all, spans.sealed);
        spans.all.shrink_to_fit();
        let paragraph = Paragraph {
            format: format.properties,
            style: format.style,
            mark,
            spans: spans.all,
            label,
            backdrop,
            node,
            id: source.id(),
            ends_section,
            has_page_fields: self.page_fields > page_fields,
            shaped: Default::default(),
            page: Default::default(),
        };
        self.describe(&paragraph, heading);
        Ok(paragraph)
    }

    /// Adds a label and what follows it. `node` is the label's own.
    fn push_label(
        &mut self,
        level: &'a Element,
        mut text: String,
        node: NodeId,
        spans: &mut Spans,
    ) -> Result<(), Error> {
        // Only its level hides it. A line whose mark is hidden, as by a style separator, keeps it.
        if level.w("rPr").and_then(|own| own.switch("vanish")) == Some(true) {
            return Ok(());
        }
        if let Some((part, picture)) = self.picture_bullet(level)? {
            let outer = std::mem::replace(&mut self.part, part);
            for content in drawing::resolve(self, picture, node, spans.backdrop)? {
                if let Content::Inline(mut graphic) = content {
                    graphic.shrink_to(BULLET_HEIGHT * spans.format.properties.size);
                    spans.push(Content::Inline(graphic));
                    text.clear();
                }
            }
            self.part = outer;
        }
        match level.value_of("suff").as_deref() {
            Some("nothing") => {}
            Some("space") => text.push(' '),
            _ => text.push('\t'),
        }
        if !text.is_empty() {
            spans.push(Content::Text(text));
        }
        Ok(())
    }

    /// The numbering part, and the picture in it that is a level's bullet (ECMA-376 17.9.9).
    fn picture_bullet(&self, level: &Element) -> Result<Option<(&'a str, &'a Element)>, Error> {
        let Some(id) = level.number_of("lvlPicBulletId") else {
            return Ok(None);
        };
        let package = &self.document.package;
        let part = package.related(&self.document.main, "numbering")?[0];
        let mut bullets = package.root(part)?.children_named(Ns::W, "numPicBullet");
        let bullet = bullets.find(|bullet| bullet.w_number("numPicBulletId") == Some(id));
        let picture = bullet.and_then(|bullet| {
            bullet
                .descendants()
                .find(|it| matches!(it.local(), "pict" | "drawing"))
        });
        Ok(picture.map(|picture| (part, picture)))
    }

    /// Gives a paragraph's node its language, and its text if it is a heading.
    fn describe(&mut self, paragraph: &Paragraph, heading: Option<u8>) {
        let node = &mut self.structure[paragraph.node.0 as usize];
        let first = paragraph
            .spans
            .iter()
            .find(|span| matches!(span.content, Content::Text(_)));
        let language = first.and_then(|span| span.format.properties.language.as_deref());
        if language != self.default_language.as_deref() {
            node.language = language.map(Into::into);
        }
        if let Some(level) = heading {
            let text = paragraph.text(|_| true);
            if !text.is_empty() {
                let text = format!("{} {text}", paragraph.label_text());
                node.role = Role::Heading(level, text.trim_start().to_owned());
            }
        }
    }

    pub(super) fn piece(
        &mut self,
        piece: &Piece<'a>,
        paragraph: &ParagraphFormat,
        spans: &mut Spans,
    ) -> Result<(), Error> {
        self.weight += 1 + piece.text.len();
        spans.format = self.run_format(paragraph, piece.format);
        if piece.link.is_some() && spans.format.style.is_some() && self.is_in_contents() {
            spans.format = self.contents_link_format(paragraph, piece.format);
        }
        self.mark_format(piece, &mut spans.format);
        if spans.format.properties.is_combined
            && let Some(own) = piece.format.and_then(|it| it.w("eastAsianLayout"))
            && own
                .w_attribute("combineBrackets")
                .is_some_and(|it| it != "none")
        {
            self.omit("the brackets around two lines in one");
        }
        spans.link = piece.link.as_ref().and_then(|link| target(&link.address));
        match piece.kind {
            PieceKind::Page(PagePiece::FieldStart(start)) => {
                self.begin_field(start, &piece.text, spans)
            }
            PieceKind::Page(PagePiece::FieldEnd) => self.end_field(spans),
            PieceKind::Page(PagePiece::Object(element)) if element.ns() == Ns::Math => self
                .each_view(element, |this, view| {
                    this.equation((element, view), paragraph, spans.has_one_piece, spans)
                }),
            PieceKind::Page(PagePiece::Object(element)) => self.object(element, spans)?,
            _ if self.take_as_stored_result(&piece.text, spans) => {}
            _ => spans.push_text(&piece.text),
        }
        Ok(())
    }

    fn object(&mut self, element: &'a Element, spans: &mut Spans) -> Result<(), Error> {
        let attribute = |name| {
            element
                .attribute(element.ns(), name)
                .unwrap_or(Cow::Borrowed(""))
        };
        match element.name() {
            (Ns::W, "tab") => spans.push_text("\t"),
            (Ns::W, "softHyphen") => spans.push_text("\u{AD}"),
            (Ns::W, "noBreakHyphen") => spans.push_text("\u{2011}"),
            // Outside the body's own paragraphs, Word ignores a page or column break.
            (Ns::W, "br")
                if !spans.is_in_body && matches!(&*attribute("type"), "page" | "column") => {}
            (Ns::W, "br" | "cr") => spans.push(Content::Break(match &*attribute("type") {
                "page" => Break::Page,
                "column" => Break::Column,
                _ if matches!(&*attribute("clear"), "all" | "left" | "right") => Break::Clear,
                _ => Break::Line,
            })),
            (Ns::W, "ptab") => spans.push(Content::AlignmentTab {
                share: match &*attribute("alignment") {
                    "center" => 0.5,
                    "right" => 1.0,
                    _ => 0.0,
                },
                from_indents: attribute("relativeTo") == "indent",
                leader: TabStop::leader_of(element),
            }),
            (Ns::W, "sym") | (Ns::W16Symbol, "symEx") => {
                let code = u32::from_str_radix(&attribute("char"), 16).ok();
                let text = String::from_iter(code.and_then(char::from_u32));
                spans.push_in_font(&text, &attribute("font"));
            }
            (Ns::W, "bookmarkStart") => spans.push(Content::Anchor(attribute("name").into())),
            (Ns::W, "footnoteReference") => self.note_reference(Story::Footnote, element, spans)?,
            (Ns::W, "endnoteReference") => self.note_reference(Story::Endnote, element, spans)?,
            (Ns::W, "footnoteRef" | "endnoteRef") => self.own_note_mark(spans),
            (Ns::W, "separator") => spans.push(Content::Separator { is_full: false }),
            (Ns::W, "continuationSeparator") => spans.push(Content::Separator { is_full: true }),
            (Ns::W, "pgNum") => self.page_number(spans),
            (Ns::W, "ffData") => form_field(element, spans),
            (Ns::W, "ruby") => self.ruby(element, spans)?,
            (Ns::W, "drawing" | "pict" | "object") => {
                for content in drawing::resolve(self, element, spans.node, spans.backdrop)? {
                    spans.push(content);
                }
            }
            (Ns::W, "altChunk") => self.unknown(
                "an embedded file that is missing, or is no HTML, text or Word file (altChunk)",
            ),
            (Ns::W, "subDoc") => self.unknown("a subdocument"),
            (_, "contentPart") => self.unknown("ink"),
            // Word opens no file with another program's element, unless it may ignore that.
            (Ns::Other, name) => self.omit(format!("the element {name:.40}")),
            (
                Ns::W,
                "dayShort" | "dayLong" | "monthShort" | "monthLong" | "yearShort" | "yearLong",
            ) => {
                self.omit("a block for today's date");
            }
            (_, name) => self.unknown(format!("the element {name:.40}")),
        }
        Ok(())
    }

    fn ruby(&mut self, ruby: &'a Element, spans: &mut Spans) -> Result<(), Error> {
        let plain = self.paragraph_format(Default::default(), None);
        let mut line = |name| -> Result<Paragraph, Error> {
            let (mut inner, mark) = (Vec::new(), spans.format.clone());
            for block in ruby
                .w(name)
                .map(|it| self.walk(it))
                .transpose()?
                .unwrap_or_default()
            {
                let story::Block::Paragraph(paragraph) = block else {
                    continue;
                };
                for piece in paragraph.pieces {
                    let properties = self.cascade.run(&mark.properties, piece.format);
                    let (format, content) = (
                        Format::new(properties, None),
                        Content::Text(piece.text.into()),
                    );
                    inner.push(Span::new(format, content));
                }
            }
            Ok(Paragraph::bare(
                plain.properties.clone(),
                mark,
                inner,
                spans.node,
            ))
        };
        let (base, reading) = (line("rubyBase")?, line("rt")?);
        let raise = ruby.w("rubyPr").and_then(|it| it.number_of("hpsRaise"));
        let raise = raise.map_or(spans.format.properties.size, |halves| {
            halves.clamp(0, 3276) as f32 / 2.0
        });
        spans.push(Content::Ruby(Box::new(Ruby {
            base,
            reading,
            raise,
        })));
        Ok(())
    }
}
