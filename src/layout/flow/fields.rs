//! The results of page fields. Those that look ahead take what the previous pass found.

use std::rc::Rc;
use std::sync::Arc;

use docx::wml::numerals::numeral;
use docx::xml::Identity;
use rustc_hash::FxHashMap;

use super::Sheet;
use crate::engine::Engine;
use crate::model::{PageField, PageFieldKind, Paragraph, Span, each_paragraph};

/// What a pass has found out about the pages.
#[derive(Default)]
pub struct Facts {
    pub sheets: Vec<Sheet>,
    /// The index of the page of each bookmark.
    pub anchors: FxHashMap<Arc<str>, usize>,
    /// How many pages each section is on.
    pub section_pages: Vec<usize>,
    /// For each footnote, how many numbered ones are before it on its page.
    pub earlier_notes: Vec<usize>,
    styled: FxHashMap<Identity, Vec<Styled>>,
}

/// Some text in a style that a `STYLEREF` field looks for.
struct Styled {
    page: usize,
    text: String,
    label: String,
}

#[derive(Default)]
pub struct FieldValues {
    pub facts: Facts,
    /// Each result that the body has been given in this pass.
    pub given: Vec<Given>,
}

pub struct Given {
    field: Rc<PageField>,
    /// The page for which the result was worked out.
    pub sheet: Sheet,
    value: String,
}

impl Engine<'_> {
    pub fn field_value(&mut self, field: &Rc<PageField>) -> String {
        let value = self.evaluate(field, self.sheet);
        self.fields.given.push(Given {
            field: field.clone(),
            sheet: self.sheet,
            value: value.clone(),
        });
        value
    }

    /// The index of the last page on which a field was given a result that this pass's facts
    /// contradict.
    pub(super) fn last_wrong_page(&mut self, given: &[Given]) -> Option<usize> {
        let is_wrong = |given: &&Given| self.evaluate(&given.field, given.sheet) != given.value;
        given
            .iter()
            .filter(is_wrong)
            .map(|given| given.sheet.index)
            .max()
    }

    pub(super) fn page_label(&self, sheet: &Sheet) -> String {
        numeral(
            sheet.number,
            &self.model.sections[sheet.section]
                .properties
                .page_number_format(),
        )
    }

    fn evaluate(&mut self, field: &PageField, sheet: Sheet) -> String {
        let instruction = &field.instruction;
        let facts = &self.fields.facts;
        let count =
            |count: usize| (count > 0).then(|| instruction.write_integer(count as i64, "decimal"));
        let page = |sheet: &Sheet| {
            let format = self.model.sections[sheet.section]
                .properties
                .page_number_format();
            instruction.write_integer(sheet.number, &format)
        };
        let value = match &field.kind {
            PageFieldKind::Page => Some(page(&sheet)),
            PageFieldKind::PageCount => count(facts.sheets.len()),
            PageFieldKind::Section => count(sheet.section + 1),
            PageFieldKind::SectionPageCount => facts
                .section_pages
                .get(sheet.section)
                .copied()
                .and_then(count),
            PageFieldKind::PageOf(name) => facts
                .anchors
                .get(name)
                .map(|&index| page(&facts.sheets[index])),
            PageFieldKind::NoteMark(id) => {
                let earlier = facts.earlier_notes.get(id.0).copied().unwrap_or(0);
                Some(self.model.footnotes[id.0].options.mark(earlier))
            }
            PageFieldKind::TextInStyle(style) => self.text_in_style(field, *style, sheet.index),
        };
        value.unwrap_or_else(|| field.stored.clone())
    }

    /// The result of a `STYLEREF` field: the first text in the style on the page, or else the last
    /// one before the page, or else the first one after it (ECMA-376 17.16.5.59).
    fn text_in_style(&mut self, field: &PageField, style: Identity, page: usize) -> Option<String> {
        if self.fields.facts.sheets.is_empty() {
            return None;
        }
        let model = self.model;
        let all = self.fields.facts.styled.entry(style).or_insert_with(|| {
            let mut all = Vec::new();
            let mut collect = |paragraph: &Paragraph| {
                let is_styled = |span: &Span| {
                    paragraph.style == Some(style) || span.format.style == Some(style)
                };
                let text = paragraph.text(is_styled);
                if !text.is_empty() {
                    all.push(Styled {
                        page: paragraph.page.get(),
                        text,
                        label: paragraph.label_text().to_owned(),
                    });
                }
            };
            for section in &model.sections {
                each_paragraph(&section.blocks, &mut collect);
            }
            all
        });
        let (first, end) = (
            all.partition_point(|it| it.page < page),
            all.partition_point(|it| it.page <= page),
        );
        let takes_first = first < end && !field.instruction.has('l');
        let found = all.get(if takes_first {
            first
        } else {
            end.saturating_sub(1)
        })?;
        let wants_label = ['n', 'r', 'w', 's']
            .into_iter()
            .any(|switch| field.instruction.has(switch));
        Some(if wants_label {
            found.label.trim_end_matches('.').to_owned()
        } else {
            field.instruction.write_text(&found.text)
        })
    }
}
