//! A flat picture of a document's final view: all that the result of a field can depend on.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::Instruction;
use super::number::{DecimalMark, Number};
use crate::wml::settings::Settings;
use crate::wml::styles::Styles;
use crate::xml::Element;
use crate::{BlockId, Document, Story};

/// The text, fields, bookmarks, tables and notes of a document. Its lists are in reading order, and
/// refer to each other by index.
pub struct Survey<'a> {
    pub document: &'a Document,
    pub styles: Styles<'a>,
    pub settings: Settings<'a>,
    pub atoms: Vec<Atom<'a>>,
    pub holders: Vec<Holder<'a>>,
    pub paragraphs: Vec<Paragraph<'a>>,
    pub fields: Vec<Field<'a>>,
    /// The bookmarks by their keys. One whose content has all been deleted is not among them.
    pub bookmarks: HashMap<String, Bookmark<'a>>,
    pub tables: Vec<Table>,
    /// The `w:sectPr` of each section.
    pub sections: Vec<&'a Element>,
    pub notes: Vec<Note<'a>>,
}

/// A text, a tab, a line break or a symbol; or, with the text [`PARAGRAPH_END`], a paragraph's mark.
pub struct Atom<'a> {
    pub element: &'a Element,
    pub text: Cow<'a, str>,
    pub holder: usize,
    /// The properties of its run.
    pub format: Option<&'a Element>,
    /// The tracked insertion around it.
    pub insertion: Option<&'a Element>,
}

pub const PARAGRAPH_END: &str = "\r";

/// A `w:p` as it is stored. Several are one [`Paragraph`] where their marks have been deleted.
pub struct Holder<'a> {
    pub element: &'a Element,
    pub story: Story,
    pub part: &'a str,
    pub path: Vec<usize>,
}

pub struct Paragraph<'a> {
    /// The index of the [`Holder`] that has this paragraph's mark.
    pub holder: usize,
    pub properties: Option<&'a Element>,
    /// The atoms of the paragraph, without its mark.
    pub atoms: Range<usize>,
    pub number: Option<ItemNumber<'a>>,
    pub cell: Option<CellAddress>,
}

/// The label of a list item.
pub struct ItemNumber<'a> {
    pub text: String,
    pub is_bullet: bool,
    /// The `w:abstractNum` whose count it is part of.
    pub list: i64,
    pub level: usize,
    /// The `w:lvl` of the item.
    pub definition: &'a Element,
    /// The paragraph that it is an item under.
    pub parent: Option<usize>,
}

/// A mark of a field, or a whole `w:fldSimple`.
#[derive(Clone, Copy)]
pub struct Edge<'a> {
    pub element: &'a Element,
    pub holder: usize,
}

pub struct Field<'a> {
    pub begin: Edge<'a>,
    pub separator: Option<Edge<'a>>,
    pub end: Option<Edge<'a>>,
    pub code: String,
    pub instruction: Instruction,
    /// The fields in its instruction, and where `code` has their results.
    pub nested: Vec<(usize, Range<usize>)>,
    /// The fields from this index on begin after its end.
    pub next: usize,
    pub result: Range<usize>,
    pub paragraph: usize,
    /// The properties of the run that it begins in.
    pub format: Option<&'a Element>,
    /// Whether it is part of another field's instruction, and so shows nothing itself.
    pub is_in_code: bool,
    /// Whether it is in the result of a field that repeats other content, such as a `TOC`.
    pub is_copy: bool,
    /// Whether it must keep its result, because it is locked or all of that result is hidden.
    pub is_fixed: bool,
}

pub struct Bookmark<'a> {
    pub name: Cow<'a, str>,
    pub atoms: Range<usize>,
    pub fields: Range<usize>,
    pub notes: Range<usize>,
    /// The paragraph that it starts in, or else the next.
    pub paragraph: usize,
}

#[derive(Default)]
pub struct Table {
    pub rows: Vec<Row>,
}

pub struct Row {
    pub is_header: bool,
    pub first_column: usize,
    pub cells: Vec<Cell>,
}

pub struct Cell {
    pub atoms: Range<usize>,
    /// The columns of the grid that it covers.
    pub columns: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct CellAddress {
    pub table: usize,
    pub row: usize,
    pub cell: usize,
}

/// The mark of a footnote or an endnote.
pub struct Note<'a> {
    pub story: Story,
    pub reference: &'a Element,
    pub section: usize,
}

impl<'a> Survey<'a> {
    /// The text of some atoms as it is stored.
    pub fn text(&self, atoms: Range<usize>) -> String {
        self.atoms[atoms].iter().map(|atom| &*atom.text).collect()
    }

    /// Whether a field's stored result reads as `result`.
    pub fn shows(&self, field: &Field, result: &str) -> bool {
        // Word pads numbers with spaces, and marks the direction of a paragraph's number.
        let is_formula = field.instruction.name == "=";
        let counts = |character: &char| {
            let is_padding = is_formula && character.is_whitespace();
            !is_padding && !matches!(character, '\u{200E}' | '\u{200F}')
        };
        let plain = |text: &str| {
            let text = text.strip_suffix(PARAGRAPH_END).unwrap_or(text);
            String::from_iter(text.chars().filter(counts)).replace(PARAGRAPH_END, "\n")
        };
        let (stored, result) = (plain(&self.text(field.result.clone())), plain(result));
        // Without a picture, how Word writes a sum depends on the computer.
        let value = |text| {
            Number::parse(text, Some(DecimalMark::Point))
                .ok()
                .map(|number| number.to_f64())
        };
        let is_free = is_formula && !field.instruction.writes_numbers();
        stored == result
            || is_free && value(&stored).is_some_and(|stored| Some(stored) == value(&result))
    }

    pub fn block(&self, field: &Field) -> Option<BlockId> {
        self.holders[field.begin.holder].element.block_id()
    }

    pub fn story(&self, paragraph: usize) -> Story {
        self.holders[self.paragraphs[paragraph].holder].story
    }

    /// The name of a paragraph's style, in lower case.
    pub fn style_name(&self, paragraph: usize) -> String {
        let name = (self.styles).name(self.paragraphs[paragraph].properties, "pStyle");
        name.as_deref().unwrap_or("normal").to_lowercase()
    }

    /// A list item and those that it is under, from the innermost.
    pub fn lineage(&self, paragraph: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(paragraph), |item| {
            self.paragraphs[*item].number.as_ref()?.parent
        })
    }

    /// The items whose labels make up a paragraph's full number, from the innermost. A label such
    /// as `2.1` shows the levels above it already.
    pub fn full_number(&self, paragraph: usize) -> Vec<usize> {
        let (mut items, mut shown_from) = (Vec::new(), usize::MAX);
        for item in self.lineage(paragraph) {
            let Some(number) = self.paragraphs[item].number.as_ref() else {
                break;
            };
            if number.level < shown_from && (!number.is_bullet || item == paragraph) {
                let pattern = number.definition.value_of("lvlText").unwrap_or_default();
                let first =
                    (0..number.level).find(|level| pattern.contains(&format!("%{}", level + 1)));
                shown_from = first.unwrap_or(number.level);
                items.push(item);
            }
        }
        items
    }

    pub fn bookmark(&self, name: &str) -> Option<&Bookmark<'a>> {
        self.bookmarks.get(&crate::wml::bookmarks::key(name))
    }
}

/// The level of a built-in style such as `heading 2` or `toc 2`, by its name in lower case.
pub fn level_in_name(name: &str, family: &str) -> Option<u8> {
    let level = name.strip_prefix(family)?.trim_start().parse().ok();
    level.filter(|level| (1..=9).contains(level))
}

/// The stored name of a heading style that a code calls as Word does in another language.
pub fn english_heading(name: &str) -> Option<String> {
    const WORDS: &str = "überschrift titre título titolo kop rubrik overskrift otsikko nagłówek \
        nadpis címsor titlu başlık заголовок επικεφαλίδα 标题 標題 見出し 제목";
    let level = WORDS
        .split(' ')
        .find_map(|word| level_in_name(name, word))?;
    Some(format!("heading {level}"))
}
