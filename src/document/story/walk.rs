//! Walks the XML of a story and keeps what a view shows.
//!
//! An element that the walk does not know is looked into, so text in any wrapper is found.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::mem::{replace, take};
use std::rc::Rc;

use super::fields::Fields;
use super::{Block, Cell, Paragraph, Piece, PieceKind, Table, is_hidden, math, symbols};
use crate::document::house::Link;
use crate::document::limits::MAX_COLUMNS;
use crate::document::package::{Package, Relationship};
use crate::document::xml::{Element, Identity, Ns};
use crate::document::{Error, Story, View};

/// The longest link target that a read shows, in bytes. Word stops at about 2,000.
const MAX_TARGET: usize = 8192;

/// The blocks of one container as they are collected.
#[derive(Default)]
struct Output<'a> {
    blocks: Vec<Block<'a>>,
    /// The open paragraph. It stays open past a paragraph mark that the view leaves out.
    pieces: Vec<Piece<'a>>,
    anchored: Vec<Block<'a>>,
}

impl<'a> Output<'a> {
    fn len(&self) -> usize {
        self.blocks.len() + self.pieces.len() + self.anchored.len()
    }

    fn end_paragraph(&mut self, properties: Option<&'a Element>) {
        let pieces = take(&mut self.pieces);
        let paragraph = Paragraph { properties, pieces };
        self.blocks.push(Block::Paragraph(paragraph));
        self.blocks.append(&mut self.anchored);
    }

    fn flush(&mut self) {
        if !self.pieces.is_empty() {
            self.end_paragraph(None);
        }
        self.blocks.append(&mut self.anchored);
    }
}

/// What the ancestors of an element pass down.
#[derive(Clone, Default)]
struct Context<'a> {
    format: Option<&'a Element>,
    link: Option<Rc<Link>>,
    /// The `wp:docPr` of the drawing.
    drawing: Option<&'a Element>,
}

pub struct Walker<'a> {
    package: &'a Package,
    part: &'a str,
    relationships: HashMap<Cow<'a, str>, Relationship<'a>>,
    view: View,
    preserve_space: bool,
    fields: Fields,
    /// The starts of fields that never end.
    stray: HashSet<Identity>,
    output: Output<'a>,
    pub note_marks: Vec<(Story, i64)>,
}

fn preserves_space(element: &Element) -> bool {
    element.attribute(Ns::Xml, "space").as_deref() == Some("preserve")
}

impl<'a> Walker<'a> {
    pub fn new(package: &'a Package, part: &'a str, view: View) -> Result<Self, Error> {
        let relationships = package.relationships(part)?.into_iter();
        Ok(Self {
            package,
            part,
            relationships: relationships.map(|it| (it.id.clone(), it)).collect(),
            view,
            preserve_space: preserves_space(package.root(part)?),
            fields: Fields::default(),
            stray: HashSet::new(),
            output: Output::default(),
            note_marks: Vec::new(),
        })
    }

    /// The blocks of a container that no field reaches into or out of.
    pub fn story(&mut self, container: &'a Element) -> Vec<Block<'a>> {
        let outer = take(&mut self.fields);
        let mut blocks = self.blocks(container);
        // A field that never ends would swallow the rest of the story, so walk again without it.
        let unclosed = take(&mut self.fields).into_unclosed();
        if !unclosed.is_empty() {
            self.stray.extend(unclosed);
            blocks = self.blocks(container);
        }
        self.fields = outer;
        blocks
    }

    fn blocks(&mut self, container: &'a Element) -> Vec<Block<'a>> {
        let outer = take(&mut self.output);
        self.children(container, &Context::default());
        self.output.flush();
        replace(&mut self.output, outer).blocks
    }

    fn children(&mut self, parent: &'a Element, context: &Context<'a>) {
        for child in parent.children() {
            self.element(child, context);
        }
    }

    // This recurses as deep as the XML, so the arms that need stack space are functions.
    fn element(&mut self, element: &'a Element, context: &Context<'a>) {
        match element.name() {
            (Ns::W, "pPr" | "rPr" | "sdtPr" | "sdtEndPr" | "sectPr" | "background") => {}
            (Ns::W, "p") => self.paragraph(element),
            (Ns::W, "r") => self.run(element, context),
            (Ns::W, "tbl") => self.table(element),
            (Ns::W, "hyperlink") => self.hyperlink(element, context),
            (Ns::W, "fldChar") => self.field_character(element, context),
            (Ns::W, "fldSimple") if !self.stray.contains(&element.identity()) => {
                self.simple_field(element, context)
            }
            (Ns::W, "ruby") => self.ruby(element, context),
            (Ns::W, "txbxContent") => {
                let blocks = self.story(element);
                self.anchor(Block::TextBox(blocks));
            }
            (Ns::WordDrawing, "inline" | "anchor") => {
                let mut context = context.clone();
                context.drawing = element.child(Ns::WordDrawing, "docPr");
                self.children(element, &context);
            }
            (Ns::Compatibility, "AlternateContent") => self.alternatives(element, context),
            _ if is_hidden(element, self.view) => {}
            _ if self.leaf(element, context).is_some() => {}
            _ => self.children(element, context),
        }
    }

    /// Handles an element that has no story content below it, or returns `None`.
    fn leaf(&mut self, element: &'a Element, context: &Context<'a>) -> Option<()> {
        let text = PieceKind::Text(element);
        let (kind, text) = match element.name() {
            (Ns::W, "t" | "delText") => (text, self.shown_text(element)),
            (Ns::W, "tab" | "ptab") => (text, "\t".into()),
            (Ns::W, "noBreakHyphen") => (text, "\u{2011}".into()),
            (Ns::W, "br" | "cr") => match element.w_attribute("type").as_deref() {
                Some("page" | "column") => (PieceKind::Fixed, "\n".into()),
                _ => (text, "\n".into()),
            },
            (Ns::W, "instrText" | "delInstrText") => {
                self.fields.push_code(&element.text());
                return Some(());
            }
            (Ns::W, "sym") | (Ns::W16Symbol, "symEx") => (
                PieceKind::Fixed,
                symbols::symbol(element)?.to_string().into(),
            ),
            (Ns::W, name @ ("footnoteReference" | "endnoteReference")) => {
                let story = match name {
                    "footnoteReference" => Story::Footnote,
                    _ => Story::Endnote,
                };
                let id = element.w_number("id")?;
                self.note_marks.push((story, id));
                (PieceKind::Note(story, id), "".into())
            }
            (Ns::Math, "oMath" | "oMathPara") => {
                (PieceKind::Fixed, math::linear(element, self.view).into())
            }
            (Ns::Vml, "textpath") => (PieceKind::Fixed, element.attribute(Ns::None, "string")?),
            (Ns::Drawing, "blip") | (Ns::Vml, "imagedata") => {
                let part = self.target(element, "embed").or(self.target(element, "id"));
                let description = (context.drawing).and_then(|it| it.attribute(Ns::None, "descr"));
                let kind = PieceKind::Picture(part.unwrap_or_default());
                (kind, description.unwrap_or_default())
            }
            (Ns::Chart, "chart") | (Ns::Diagram, "relIds") => {
                let part = self.target(element, "id").or(self.target(element, "dm"))?;
                self.anchor(Block::Graphic(part));
                return Some(());
            }
            _ => return None,
        };
        self.push(kind, text, context);
        Some(())
    }

    /// Word drops the outer white space of text that does not preserve it, and never breaks a line
    /// at a line end in the XML.
    fn shown_text(&self, element: &'a Element) -> Cow<'a, str> {
        let mut text = element.text();
        if text.trim_ascii().len() < text.len() && !self.preserve_space && !preserves_space(element)
        {
            text = text.trim_ascii().to_owned().into();
        }
        match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
            Some(_) => text.replace(['\n', '\r'], " ").into(),
            None => text,
        }
    }

    fn push(&mut self, kind: PieceKind<'a>, text: Cow<'a, str>, context: &Context<'a>) {
        let empty = text.is_empty() && matches!(kind, PieceKind::Text(_) | PieceKind::Fixed);
        if !empty && !self.is_concealed(context) {
            self.output.pieces.push(Piece {
                kind,
                text,
                format: context.format,
                link: context.link.clone().or_else(|| self.fields.link()),
                field: self.fields.computed(),
            });
        }
    }

    fn is_concealed(&self, context: &Context) -> bool {
        self.fields.in_code() || context.format.and_then(|it| it.switch("vanish")) == Some(true)
    }

    fn anchor(&mut self, block: Block<'a>) {
        if !self.fields.in_code() {
            self.output.anchored.push(block);
        }
    }

    fn relationship(&self, element: &Element, attribute: &str) -> Option<&Relationship<'a>> {
        let id = element.attribute(Ns::R, attribute)?;
        self.relationships.get(&*id)
    }

    fn target(&self, element: &Element, attribute: &str) -> Option<&'a str> {
        (self.package).target(self.part, self.relationship(element, attribute)?)
    }

    /// The properties called `name` as they are in this view.
    fn properties(&self, owner: &'a Element, name: &str, change: &str) -> Option<&'a Element> {
        let current = owner.w(name)?;
        match (self.view, current.w(change)) {
            (View::Original, Some(change)) => change.w(name),
            _ => Some(current),
        }
    }

    /// Whether the properties of a paragraph mark, row or cell take it out of this view.
    fn marks_hidden(&self, properties: Option<&Element>) -> bool {
        let marks = properties.map_or(&[][..], Element::children);
        marks.iter().any(|mark| is_hidden(mark, self.view))
    }

    fn paragraph(&mut self, paragraph: &'a Element) {
        self.children(paragraph, &Context::default());
        let mark = paragraph.w("pPr").and_then(|it| it.w("rPr"));
        if !self.marks_hidden(mark) && !self.fields.in_code() {
            let properties = self.properties(paragraph, "pPr", "pPrChange");
            self.output.end_paragraph(properties);
        }
    }

    fn run(&mut self, run: &'a Element, context: &Context<'a>) {
        let mut context = context.clone();
        context.format = self.properties(run, "rPr", "rPrChange");
        self.children(run, &context);
    }

    fn hyperlink(&mut self, link: &'a Element, context: &Context<'a>) {
        let target = self.relationship(link, "id").map_or("", |it| &it.target);
        let (bookmark, title) = (link.w_attribute("anchor"), link.w_attribute("tooltip"));
        // Many links can share one target, so an absurd one must not be copied for each.
        let target = if target.len() > MAX_TARGET {
            ""
        } else {
            target
        };
        let mut context = context.clone();
        context.link = Some(Link::new(target, bookmark.as_deref(), title.as_deref()).into());
        self.children(link, &context);
    }

    fn field_character(&mut self, element: &'a Element, context: &Context<'a>) {
        match element.w_attribute("fldCharType").as_deref() {
            Some("begin") if !self.stray.contains(&element.identity()) => {
                if let Some(value) = element.w("ffData").and_then(symbols::form_value) {
                    self.push(PieceKind::Fixed, value, context);
                }
                self.fields.begin(element);
            }
            Some("separate") => self.fields.separate(),
            Some("end") => self.fields.end(),
            _ => {}
        }
    }

    fn simple_field(&mut self, field: &'a Element, context: &Context<'a>) {
        self.fields.begin(field);
        (self.fields).push_code(&field.w_attribute("instr").unwrap_or_default());
        self.fields.separate();
        self.children(field, context);
        self.fields.end();
    }

    /// The base text, then its reading in brackets.
    fn ruby(&mut self, ruby: &'a Element, context: &Context<'a>) {
        for (name, after) in [("rubyBase", "("), ("rt", ")")] {
            if let Some(content) = ruby.w(name) {
                self.children(content, context);
            }
            self.push(PieceKind::Fixed, after.into(), context);
        }
    }

    /// The first branch that shows anything is the content. The later ones repeat it.
    fn alternatives(&mut self, element: &'a Element, context: &Context<'a>) {
        let before = self.output.len();
        for branch in element.children() {
            if self.output.len() == before {
                self.children(branch, context);
            } else {
                let blocks = self.story(branch);
                self.anchor(Block::Copy(blocks));
            }
        }
    }

    fn table(&mut self, table: &'a Element) {
        let mut rows = Vec::new();
        for row in self.members(table, "tr", "trPr") {
            let columns = |properties: Option<&Element>, name| {
                let count = properties.and_then(|it| it.number_of(name));
                count.map(|count| count.clamp(0, MAX_COLUMNS as i64) as usize)
            };
            let mut cells = Vec::new();
            if let Some(span @ 1..) = columns(row.w("trPr"), "gridBefore") {
                let blocks = Vec::new();
                cells.push(Cell { span, blocks });
            }
            for cell in self.members(row, "tc", "tcPr") {
                let span = columns(cell.w("tcPr"), "gridSpan").unwrap_or(1).max(1);
                let blocks = self.blocks(cell);
                cells.push(Cell { span, blocks });
            }
            rows.extend((!cells.is_empty()).then_some(cells));
        }
        if !rows.is_empty() {
            self.output.flush();
            let properties = table.w("tblPr");
            (self.output.blocks).push(Block::Table(Table { properties, rows }));
        }
    }

    /// The rows or cells that this view shows, through any content controls around them.
    fn members(&self, parent: &'a Element, name: &str, properties: &str) -> Vec<&'a Element> {
        let mut members = Vec::new();
        for child in parent.children() {
            if child.is(Ns::W, name) {
                members.extend((!self.marks_hidden(child.w(properties))).then_some(child));
            } else if !is_hidden(child, self.view) {
                members.append(&mut self.members(child, name, properties));
            }
        }
        members
    }
}
