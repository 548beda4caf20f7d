//! Finds what marks a stretch of a story, and the text of that stretch: tracked changes, comments,
//! fields, content controls and bookmarks.
//!
//! It goes through what is stored, and not through a view, since marks also stand in properties,
//! between rows and in what a view leaves out.

use std::collections::HashMap;

use crate::wml::appearance::{Appearance, Inherited, Look};
use crate::wml::fields::{FieldPart, Nesting};
use crate::wml::revisions::{is_removal, is_revision, is_wrapper};
use crate::wml::runs::{is_page_break, preserves_space, text_of};
use crate::xml::{Element, Ns};
use crate::{BlockId, Document, Error, ReadFormat, Story};

/// The bytes of a stretch that are kept. It bounds the work however many stretches overlap.
const MAX_TEXT: usize = 1_000;

pub struct Mark<'a> {
    pub element: &'a Element,
    pub parent: &'a str,
    pub story: Story,
    /// The paragraph that it starts in, or else the next one.
    pub block: Option<BlockId>,
    pub text: String,
    /// The instruction of a field.
    pub code: String,
    ended: bool,
}

/// The marks of the kind that `format` lists, in the order of their starts.
pub fn scan(document: &Document, format: ReadFormat) -> Result<Vec<Mark<'_>>, Error> {
    let mut marks = Vec::new();
    for (story, part) in document.story_parts()? {
        let root = document.package.root(part)?;
        let mut scanner = Scanner {
            appearance: Appearance::new(document, part)?,
            inherited: Inherited::default(),
            look: Look::default(),
            preserve_space: preserves_space(root),
            format,
            story,
            marks: Vec::new(),
            block: None,
            placed: 0,
            growing: Vec::new(),
            ranges: HashMap::new(),
            fields: Nesting::default(),
        };
        scanner.children(root);
        marks.append(&mut scanner.marks);
    }
    Ok(marks)
}

struct Scanner<'a> {
    appearance: Appearance<'a>,
    /// What the paragraph around this point gives to its runs, and how the run around it looks.
    inherited: Inherited<'a>,
    look: Look,
    preserve_space: bool,
    format: ReadFormat,
    story: Story,
    marks: Vec<Mark<'a>>,
    block: Option<BlockId>,
    /// How many marks are known to have their block.
    placed: usize,
    /// These three hold indexes of marks: those that still take text, open ranges by id, and the
    /// open fields.
    growing: Vec<usize>,
    ranges: HashMap<Option<i64>, usize>,
    fields: Nesting<usize>,
}

impl<'a> Scanner<'a> {
    fn children(&mut self, parent: &'a Element) {
        for child in parent.children() {
            match child.name() {
                (Ns::Compatibility, "Fallback") => {}
                (Ns::W, _) => self.element(child, parent.local()),
                (Ns::Math, "t") => self.text(&child.text()),
                _ => self.children(child),
            }
        }
    }

    fn element(&mut self, element: &'a Element, parent: &'a str) {
        use ReadFormat::{Bookmarks, Changes, Comments, Controls, Fields};
        match (self.format, element.local()) {
            (_, "p") => self.paragraph(element),
            (_, "r") => {
                let look = self.appearance.run(&self.inherited, element.w("rPr"));
                let outer = std::mem::replace(&mut self.look, look);
                self.children(element);
                self.look = outer;
            }
            _ if parent == "r"
                && let Some(text) = text_of(element, self.preserve_space) =>
            {
                // A change to hidden text is a change all the same.
                if !self.growing.is_empty() && (!self.look.hidden || self.format == Changes) {
                    self.text(&self.look.decode(element, text).replace(['\t', '\n'], " "));
                }
            }
            _ if is_page_break(element) => self.text(" "),
            (_, "txbxContent") => {
                let outer = std::mem::replace(&mut self.story, Story::TextBox);
                self.children(element);
                self.story = outer;
            }
            (Changes, tag) if is_wrapper(tag) => self.whole(element, parent),
            (Controls, "sdt") => self.whole(element, parent),
            (Changes, tag) if is_revision(tag) => {
                let index = self.start(element, parent);
                self.marks[index].ended = true;
            }
            (Bookmarks | Controls | Fields, tag) if is_removal(tag) => {}
            (Bookmarks, "bookmarkStart") | (Comments, "commentRangeStart") => {
                let index = self.start(element, parent);
                self.ranges.insert(element.w_number("id"), index);
            }
            (Bookmarks, "bookmarkEnd") | (Comments, "commentRangeEnd" | "commentReference") => {
                let index = match self.ranges.remove(&element.w_number("id")) {
                    Some(index) => index,
                    None if self.format == Comments => self.start(element, parent),
                    None => return,
                };
                self.marks[index].ended = true;
            }
            (Fields, _) => self.field_part(element, parent),
            _ => self.children(element),
        }
    }

    /// Marks all that `element` holds.
    fn whole(&mut self, element: &'a Element, parent: &'a str) {
        let index = self.start(element, parent);
        self.children(element);
        self.marks[index].ended = true;
    }

    fn paragraph(&mut self, paragraph: &'a Element) {
        let id = paragraph.block_id();
        for mark in &mut self.marks[self.placed..] {
            mark.block = mark.block.or(id);
        }
        self.placed = self.marks.len();
        let outer = std::mem::replace(&mut self.block, id);
        let inherited = self.appearance.paragraph(paragraph, paragraph.w("pPr"));
        let around = std::mem::replace(&mut self.inherited, inherited);
        self.children(paragraph);
        self.inherited = around;
        self.text("\n");
        self.block = outer;
    }

    fn field_part(&mut self, element: &'a Element, parent: &'a str) {
        match FieldPart::of(element) {
            Some(FieldPart::Begin) => self.begin_field(element, parent),
            Some(FieldPart::Code) => self.fields.push_code(&element.text()),
            Some(FieldPart::Separate) => self.begin_result(),
            Some(FieldPart::End) => self.end_field(),
            Some(FieldPart::Simple) => {
                self.begin_field(element, parent);
                self.begin_result();
                self.children(element);
                self.end_field();
            }
            None => self.children(element),
        }
    }

    fn begin_field(&mut self, element: &'a Element, parent: &'a str) {
        let index = self.start(element, parent);
        self.fields.begin_at(element, index);
    }

    fn begin_result(&mut self) {
        if let Some(field) = self.fields.separate() {
            let mark = &mut self.marks[field.data];
            mark.code = std::mem::take(&mut field.code);
            mark.text.clear();
        }
    }

    fn end_field(&mut self) {
        self.begin_result();
        if let Some(field) = self.fields.end() {
            self.marks[field.data].ended = true;
        }
    }

    fn start(&mut self, element: &'a Element, parent: &'a str) -> usize {
        self.growing.push(self.marks.len());
        self.marks.push(Mark {
            element,
            parent,
            story: self.story,
            block: self.block,
            text: String::new(),
            code: String::new(),
            ended: false,
        });
        self.marks.len() - 1
    }

    fn text(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        self.growing.retain(|&index| {
            let mark = &mut self.marks[index];
            if mark.ended {
                return false;
            }
            let kept = text.floor_char_boundary(MAX_TEXT - mark.text.len());
            mark.text.push_str(&text[..kept]);
            mark.text.extend((kept < text.len()).then_some('…'));
            kept == text.len()
        });
    }
}
