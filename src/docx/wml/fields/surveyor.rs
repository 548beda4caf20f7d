//! Makes a [`Survey`] in one pass over every story.

use std::borrow::Cow;
use std::collections::HashMap;
use std::mem::{replace, take};

use super::survey::{
    Atom, Bookmark, Cell, CellAddress, Edge, Field, Holder, ItemNumber, Note, PARAGRAPH_END,
    Paragraph, Row, Survey, Table,
};
use super::{FieldPart, Instruction, Nesting, is_locked};
use crate::wml::appearance::{Appearance, Inherited};
use crate::wml::controls::Control;
use crate::wml::names::is_properties;
use crate::wml::notes::NoteKind;
use crate::wml::numbering::{Numbering, is_counted};
use crate::wml::runs::{preserves_space, text_of};
use crate::wml::settings::Settings;
use crate::wml::styles::Styles;
use crate::wml::{bookmarks, revisions, tables};
use crate::xml::{Element, Ns, descend};
use crate::{Document, Error, Story, View};

#[cfg(test)]
thread_local! {
    /// How often a whole document has been surveyed.
    pub static SURVEYS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// What the ancestors of an element pass down.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    holder: Option<usize>,
    format: Option<&'a Element>,
    insertion: Option<&'a Element>,
    /// The cell, or without one the table, around this point.
    cell: Option<CellAddress>,
    table: Option<usize>,
    /// Whether this is in a content control that cannot be edited.
    is_locked: bool,
}

/// What is kept about a field while it is open.
struct Open {
    index: usize,
    /// The length of the instruction around it when it began.
    outer_code: usize,
    holds_copies: bool,
    hidden_texts: usize,
}

struct Surveyor<'a> {
    survey: Survey<'a>,
    appearance: Appearance<'a>,
    /// What the open paragraph gives to its runs.
    inherited: Inherited<'a>,
    numbering: Numbering<'a>,
    /// For each list, the latest item of each level down to the current one.
    branches: HashMap<i64, Vec<usize>>,
    story: Story,
    part: &'a str,
    preserve_space: bool,
    path: Vec<usize>,
    fields: Nesting<Open>,
    /// The first atom of the open paragraph.
    paragraph_start: usize,
    /// The keys of the open bookmarks by id, each with the deletions seen before it.
    bookmarks: HashMap<Option<i64>, (String, usize)>,
    deletions: usize,
    hidden_texts: usize,
    /// Text boxes wait for the end of the paragraph that anchors them.
    boxes: Vec<(&'a Element, Vec<usize>)>,
}

impl<'a> Survey<'a> {
    pub fn of(document: &'a Document) -> Result<Self, Error> {
        #[cfg(test)]
        SURVEYS.set(SURVEYS.get() + 1);
        Self::of_parts(document, document.story_parts()?, None)
    }

    /// A survey of only the paragraph at `path`. Its number is counted as if it stood alone.
    pub fn of_paragraph(document: &'a Document, part: &str, path: &[usize]) -> Result<Self, Error> {
        let mut parts = document.story_parts()?;
        parts.retain(|(_, name)| *name == part);
        Self::of_parts(document, parts, Some(path))
    }

    fn of_parts(
        document: &'a Document,
        parts: Vec<(Story, &'a str)>,
        only: Option<&[usize]>,
    ) -> Result<Self, Error> {
        let styles = Styles::of(document)?;
        let numbering = Numbering::of(document, &styles)?;
        let mut surveyor = Surveyor {
            survey: Self {
                document,
                styles,
                settings: Settings {
                    root: document.related_root("settings").unwrap_or_default(),
                },
                atoms: Vec::new(),
                holders: Vec::new(),
                paragraphs: Vec::new(),
                fields: Vec::new(),
                bookmarks: HashMap::new(),
                tables: Vec::new(),
                sections: Vec::new(),
                notes: Vec::new(),
            },
            appearance: Appearance::new(document, &document.main)?,
            inherited: Inherited::default(),
            numbering,
            branches: HashMap::new(),
            story: Story::Body,
            part: &document.main,
            preserve_space: false,
            path: vec![0],
            fields: Nesting::default(),
            paragraph_start: 0,
            bookmarks: HashMap::new(),
            deletions: 0,
            hidden_texts: 0,
            boxes: Vec::new(),
        };
        for (story, part) in parts {
            (surveyor.story, surveyor.part) = (story, part);
            surveyor.appearance = Appearance::new(document, part)?;
            let root = document.package.root(part)?;
            surveyor.preserve_space = preserves_space(root);
            match only {
                Some(path) => {
                    surveyor.path = path.to_vec();
                    if let Some(paragraph) = descend(root, &path[1..]) {
                        surveyor.element(paragraph, Context::default());
                    }
                }
                None => surveyor.story(root),
            }
            surveyor.bookmarks.clear();
        }
        let mut survey = surveyor.survey;
        let paragraphs = survey.paragraphs.len();
        // Where no mark has ended the last paragraph, the fields and bookmarks in it have no
        // paragraph.
        for field in survey
            .fields
            .iter_mut()
            .filter(|field| field.paragraph >= paragraphs)
        {
            field.end = None;
        }
        (survey.bookmarks).retain(|_, bookmark| bookmark.paragraph < paragraphs);
        Ok(survey)
    }
}

impl<'a> Surveyor<'a> {
    /// Surveys one story. No field reaches into or out of it.
    fn story(&mut self, container: &'a Element) {
        let outer = take(&mut self.fields);
        let outer_start = replace(&mut self.paragraph_start, self.survey.atoms.len());
        let first = self.survey.holders.len();
        self.children(container, Context::default());
        // The last paragraph stays even if its mark has been deleted.
        let last = self.survey.holders.len().checked_sub(1);
        let ended = (self.survey.paragraphs.last()).map(|paragraph| paragraph.holder);
        if let Some(last) = last.filter(|last| *last >= first && Some(*last) != ended) {
            self.end_paragraph(last, None);
        }
        self.boxes.clear();
        self.fields = outer;
        self.paragraph_start = outer_start;
    }

    fn children(&mut self, parent: &'a Element, context: Context<'a>) {
        for (index, child) in parent.children().iter().enumerate() {
            self.path.push(index);
            self.element(child, context);
            self.path.pop();
        }
    }

    fn element(&mut self, element: &'a Element, mut context: Context<'a>) {
        match element.name() {
            (Ns::W, "rt") | (Ns::Compatibility, "Fallback") => {}
            (Ns::W, "p") => self.paragraph(element, context),
            (Ns::W, "r") => {
                context.format = element.w("rPr");
                self.children(element, context);
            }
            (Ns::W, tag) if revisions::is_insertion(tag) => {
                context.insertion = Some(element);
                self.children(element, context);
            }
            (Ns::W, "tbl" | "tr" | "tc") => self.table_part(element, context),
            (Ns::W, "sdt") => {
                context.is_locked |= Control(element).is_content_locked();
                self.children(element, context);
            }
            (Ns::W, "txbxContent")
                if self.appearance.run(&self.inherited, context.format).hidden => {}
            (Ns::W, "txbxContent") => self.boxes.push((element, self.path.clone())),
            (Ns::W, "sectPr") => self.survey.sections.push(element),
            (Ns::W, "bookmarkStart") => self.start_bookmark(element),
            (Ns::W, "bookmarkEnd") => self.end_bookmark(element),
            (Ns::W, tag) if let Some(kind) = NoteKind::referred_to_by(tag) => {
                self.note(kind.story, element)
            }
            (Ns::W, tag) if is_properties(tag) => {}
            _ if revisions::is_hidden(element, View::Final) => self.deletions += 1,
            _ => self.content(element, context),
        }
    }

    fn content(&mut self, element: &'a Element, context: Context<'a>) {
        let Some(holder) = context.holder else {
            return self.children(element, context);
        };
        let edge = Edge { element, holder };
        match FieldPart::of(element) {
            Some(FieldPart::Begin) => self.begin_field(edge, context),
            Some(FieldPart::Code) => self.fields.push_code(&element.text()),
            Some(FieldPart::Separate) => self.begin_result(Some(edge)),
            Some(FieldPart::End) => self.end_field(edge),
            Some(FieldPart::Simple) => {
                self.begin_field(edge, context);
                self.begin_result(Some(edge));
                self.children(element, context);
                self.end_field(edge);
            }
            None => match text_of(element, self.preserve_space) {
                Some(text) => self.text(edge, text, context),
                None => self.children(element, context),
            },
        }
    }

    fn text(
        &mut self,
        Edge { element, holder }: Edge<'a>,
        text: Cow<'a, str>,
        context: Context<'a>,
    ) {
        let look = self.appearance.run(&self.inherited, context.format);
        if self.fields.in_code() {
            self.fields.push_code(&text);
        } else if look.hidden {
            self.hidden_texts += 1;
        } else if !text.is_empty() {
            self.survey.atoms.push(Atom {
                element,
                text: look.decode(element, text),
                holder,
                format: context.format,
                insertion: context.insertion,
            });
        }
    }

    fn paragraph(&mut self, element: &'a Element, mut context: Context<'a>) {
        let holder = self.survey.holders.len();
        self.survey.holders.push(Holder {
            element,
            story: self.story,
            part: self.part,
            path: self.path.clone(),
        });
        context.holder = Some(holder);
        let properties = element.w("pPr");
        self.inherited = self.appearance.paragraph(element, properties);
        self.children(element, context);
        let mark = properties.and_then(|properties| properties.w("rPr"));
        let is_empty = self.paragraph_start == self.survey.atoms.len();
        if revisions::hides_owner(mark, View::Final) {
            self.deletions += 1;
            return;
        }
        (self.survey.sections).extend(properties.and_then(|properties| properties.w("sectPr")));
        if self.fields.in_code() || is_empty && self.appearance.run(&self.inherited, mark).hidden {
            return;
        }
        self.end_paragraph(holder, context.cell);
        for (content, path) in take(&mut self.boxes) {
            let outer_path = replace(&mut self.path, path);
            let outer_story = self.story;
            if outer_story == Story::Body {
                self.story = Story::TextBox;
            }
            self.story(content);
            (self.path, self.story) = (outer_path, outer_story);
        }
        self.paragraph_start = self.survey.atoms.len();
    }

    fn end_paragraph(&mut self, holder: usize, cell: Option<CellAddress>) {
        let element = self.survey.holders[holder].element;
        let properties = element.w("pPr");
        let is_blank = self.paragraph_start == self.survey.atoms.len();
        let paragraph = Paragraph {
            holder,
            properties,
            atoms: self.paragraph_start..self.survey.atoms.len(),
            number: (is_counted(properties, is_blank).then(|| self.count(properties))).flatten(),
            cell,
        };
        self.survey.paragraphs.push(paragraph);
        self.survey.atoms.push(Atom {
            element,
            text: PARAGRAPH_END.into(),
            holder,
            format: None,
            insertion: None,
        });
    }

    /// Numbers the paragraph that is about to be added.
    fn count(&mut self, properties: Option<&'a Element>) -> Option<ItemNumber<'a>> {
        let Survey {
            styles, paragraphs, ..
        } = &self.survey;
        let label = self.numbering.label(properties, styles)?;
        let branch = self.branches.entry(label.list).or_default();
        let level_of = |item: usize| paragraphs[item].number.as_ref().map(|number| number.level);
        let definition = self.numbering.definition(properties, styles)?;
        branch.retain(|item| level_of(*item) < Some(label.level));
        let parent = branch.last().copied();
        branch.push(paragraphs.len());
        Some(ItemNumber {
            text: label.text,
            is_bullet: label.bullet,
            list: label.list,
            level: label.level,
            definition,
            parent,
        })
    }

    fn table_part(&mut self, element: &'a Element, mut context: Context<'a>) {
        let tables = &mut self.survey.tables;
        let properties = element.w("trPr").or(element.w("tcPr"));
        if revisions::hides_owner(properties, View::Final) {
            self.deletions += 1;
            return;
        }
        let start = self.survey.atoms.len();
        match (element.local(), context.table) {
            ("tbl", _) => {
                context.table = Some(tables.len());
                tables.push(Table::default());
            }
            ("tr", Some(table)) => tables[table].rows.push(Row {
                is_header: tables::is_heading_row(element),
                first_column: tables::columns_before(element),
                cells: Vec::new(),
            }),
            ("tc", Some(table)) if !tables[table].rows.is_empty() => {
                let row = tables[table].rows.len() - 1;
                let Row {
                    cells,
                    first_column,
                    ..
                } = &mut tables[table].rows[row];
                let column = cells.last().map_or(*first_column, |cell| cell.columns.end);
                let cell = cells.len();
                cells.push(Cell {
                    atoms: start..start,
                    columns: column..column + tables::span(element),
                });
                context.cell = Some(CellAddress { table, row, cell });
                self.children(element, context);
                self.survey.tables[table].rows[row].cells[cell].atoms.end = self.survey.atoms.len();
                return;
            }
            _ => {}
        }
        self.children(element, context);
    }

    fn note(&mut self, story: Story, reference: &'a Element) {
        self.survey.notes.push(Note {
            story,
            reference,
            section: self.survey.sections.len(),
        });
    }

    fn start_bookmark(&mut self, start: &'a Element) {
        let survey = &mut self.survey;
        let name = start.w_attribute("name").unwrap_or_default();
        let key = bookmarks::key(&name);
        // Of two with one name, Word keeps the first.
        if survey.bookmarks.contains_key(&key) {
            return;
        }
        let here = |length: usize| length..length;
        let bookmark = Bookmark {
            name,
            atoms: here(survey.atoms.len()),
            fields: here(survey.fields.len()),
            notes: here(survey.notes.len()),
            paragraph: survey.paragraphs.len(),
        };
        survey.bookmarks.insert(key.clone(), bookmark);
        (self.bookmarks).insert(start.w_number("id"), (key, self.deletions));
    }

    fn end_bookmark(&mut self, end: &Element) {
        let survey = &mut self.survey;
        let Some((key, deletions)) = self.bookmarks.remove(&end.w_number("id")) else {
            return;
        };
        let Some(bookmark) = survey.bookmarks.get_mut(&key) else {
            return;
        };
        bookmark.atoms.end = survey.atoms.len();
        bookmark.fields.end = survey.fields.len();
        bookmark.notes.end = survey.notes.len();
        if bookmark.atoms.is_empty() && bookmark.notes.is_empty() && self.deletions > deletions {
            survey.bookmarks.remove(&key);
        }
    }

    fn begin_field(&mut self, begin: Edge<'a>, context: Context<'a>) {
        let index = self.survey.fields.len();
        let is_in_code = self.fields.in_code();
        let outer = self.fields.open().last();
        let is_copy = outer.is_some_and(|outer| outer.data.holds_copies);
        let open = Open {
            index,
            outer_code: outer.map_or(0, |outer| outer.code.len()),
            holds_copies: is_copy,
            hidden_texts: self.hidden_texts,
        };
        self.fields.begin_at(begin.element, open);
        self.survey.fields.push(Field {
            begin,
            separator: None,
            end: None,
            code: String::new(),
            instruction: Instruction::default(),
            nested: Vec::new(),
            next: index + 1,
            result: self.survey.atoms.len()..self.survey.atoms.len(),
            paragraph: self.survey.paragraphs.len(),
            format: context.format.or_else(|| begin.element.w("r")?.w("rPr")),
            is_in_code,
            is_copy,
            is_fixed: context.is_locked || is_locked(begin.element),
        });
    }

    fn begin_result(&mut self, separator: Option<Edge<'a>>) {
        let Some(open) = self.fields.separate() else {
            return;
        };
        let field = &mut self.survey.fields[open.data.index];
        field.separator = separator;
        field.instruction = open.instruction();
        field.code = take(&mut open.code);
        open.data.holds_copies |=
            field.instruction.is_ref() || matches!(&*field.instruction.name, "TOC" | "INDEX");
    }

    fn end_field(&mut self, end: Edge<'a>) {
        self.begin_result(None);
        let Some(Open {
            index,
            outer_code,
            hidden_texts,
            ..
        }) = self.fields.end().map(|open| open.data)
        else {
            return;
        };
        let next = self.survey.fields.len();
        let field = &mut self.survey.fields[index];
        (field.end, field.next) = (Some(end), next);
        field.result.end = self.survey.atoms.len();
        field.is_fixed |= field.result.is_empty() && self.hidden_texts > hidden_texts;
        if let Some(outer) = self.fields.innermost().filter(|outer| !outer.is_separated) {
            let nested = (index, outer_code..outer.code.len());
            self.survey.fields[outer.data.index].nested.push(nested);
        }
    }
}
