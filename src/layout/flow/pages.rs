//! Runs the sections through columns and pages.

use std::ops::Range;
use std::rc::Rc;

use docx::wml::sections::SectionStart;
use docx::wml::units::Points;
use rustc_hash::FxHashMap;

use super::header_footer::HeaderAndFooter;
use super::notes::Due;
use super::passes::{Opening, Pass};
use super::{Floating, Obstacle, Sheet};
use crate::Error;
use crate::border::Edges;
use crate::engine::Engine;
use crate::model::Section;
use crate::page::{Frame, Point, Tag};

const MAX_PAGES: usize = 100_000;

/// A page whose text is being filled in.
pub(super) struct Draft {
    pub sheet: Sheet,
    pub opening: Option<Opening>,
    pub header_footer: Rc<HeaderAndFooter>,
    pub text: Frame,
    pub floats: Vec<Floating>,
    pub obstacles: Vec<Obstacle>,
    /// Where the columns that are being filled begin, and where the lowest text so far ends.
    pub top: Points,
    pub bottom: Points,
    pub has_text: bool,
    /// The height of the notes under the column that is being filled, and its edges.
    pub notes_height: Points,
    pub notes_under: Edges,
}

pub(super) struct Paginator<'p, 'a> {
    pub engine: &'p mut Engine<'a>,
    pub drafts: Vec<Draft>,
    /// The headers and footers that have been laid out, by section, kind of page and whether the
    /// page is even.
    pub laid_headers: FxHashMap<(usize, usize, bool), Rc<HeaderAndFooter>>,
    pub due: Due,
    /// The [space above](super::Area::gap_above) of the next area.
    pub gap_above: Option<Points>,
    /// The space after the last paragraph so far.
    pub last_gap: Points,
    pub line_count: i64,
    /// The indices of the pages that each section is on.
    pub section_pages: Vec<Range<usize>>,
    pub earlier: Pass,
    /// Whether the remaining pages have been taken from the earlier pass.
    pub has_rejoined: bool,
}

impl<'a> Paginator<'_, 'a> {
    pub(super) fn run(&mut self) -> Result<(), Error> {
        let sections = &self.engine.model.sections;
        for (index, section) in sections.iter().enumerate() {
            let runs_on = sections
                .get(index + 1)
                .is_some_and(|next| shares_page(section, next));
            if index > 0 && shares_page(&sections[index - 1], section) {
                self.continue_page(section);
            } else {
                self.begin_section(index, section)?;
            }
            let first_page = self.drafts.len() - 1;
            self.fill_section(index, section, runs_on)?;
            if self.has_rejoined {
                let rest = &mut self.earlier.section_pages[index..];
                rest[0].start = first_page;
                self.section_pages.extend_from_slice(rest);
                return Ok(());
            }
            self.section_pages.push(first_page..self.drafts.len());
        }
        self.end_page()?;
        while !self.due.is_empty() {
            self.begin_page(sections.len() - 1, None)?;
            self.end_page()?;
        }
        Ok(())
    }

    pub(super) fn draft(&mut self) -> &mut Draft {
        self.drafts
            .last_mut()
            .expect("the first section begins a page")
    }

    fn restart_line_count(&mut self, section: &Section, at: &[&str]) {
        let restart = section
            .properties
            .get("lnNumType")
            .and_then(|it| it.w_attribute("restart"));
        if at.contains(&restart.as_deref().unwrap_or("newPage")) {
            self.line_count = 0;
        }
    }

    fn begin_section(&mut self, index: usize, section: &Section) -> Result<(), Error> {
        let Some(last) = self.drafts.last().map(|draft| draft.sheet.number) else {
            return self.begin_page(
                index,
                Some(section.properties.first_page_number().unwrap_or(1)),
            );
        };
        // A break at the very end of a section has already begun a page, which stays empty.
        self.end_page()?;
        let restart = section.properties.first_page_number();
        let mut number = restart.unwrap_or(last + 1);
        let wanted_parity = match section.properties.start() {
            SectionStart::OddPage => Some(1),
            SectionStart::EvenPage => Some(0),
            _ => None,
        };
        if wanted_parity.is_some_and(|parity| number % 2 != parity) {
            number += 1;
        }
        let rules = &self.engine.rules;
        let has_sides = rules.even_and_odd_headers
            || rules.mirror_margins
            || (wanted_parity.is_some() && restart.is_none());
        if has_sides && number % 2 == last % 2 {
            self.add_blank_page(index - 1)?;
        }
        self.restart_line_count(section, &["newSection"]);
        self.gap_above.get_or_insert(self.last_gap);
        self.begin_page(index, Some(number))
    }

    /// Adds the page that Word puts in so that the next one is on the correct side. It has no
    /// header.
    fn add_blank_page(&mut self, section: usize) -> Result<(), Error> {
        self.begin_page(section, None)?;
        let draft = self.draft();
        let (top, bottom) = (draft.header_footer.top, draft.header_footer.bottom);
        let (frame, obstacles) = Default::default();
        draft.header_footer = Rc::new(HeaderAndFooter {
            frame,
            top,
            bottom,
            obstacles,
            has_page_fields: false,
        });
        Ok(())
    }

    fn continue_page(&mut self, section: &Section) {
        let engine = &mut *self.engine;
        engine.sheet.adopt(section, &engine.rules);
        let gap = self.gap_above.unwrap_or(0.0);
        let draft = self.draft();
        draft.top = if draft.has_text {
            draft.bottom + gap
        } else {
            draft.top
        };
        self.restart_line_count(section, &["newSection"]);
    }

    /// `first_number` is given for the first page of a section.
    pub(super) fn begin_page(
        &mut self,
        section: usize,
        first_number: Option<i64>,
    ) -> Result<(), Error> {
        self.engine.step()?;
        if self.drafts.len() == MAX_PAGES {
            return Err(Error::TooLarge(format!(
                "it would have more than {MAX_PAGES} pages"
            )));
        }
        let own = &self.engine.model.sections[section];
        let following =
            self.drafts
                .last()
                .map_or(1, |last| match own.properties.first_page_number() {
                    // A section that began within the page before counts that page as its first.
                    Some(first) if last.sheet.section != section => first + 1,
                    _ => last.sheet.number + 1,
                });
        let mut sheet = Sheet {
            index: self.drafts.len(),
            number: first_number.unwrap_or(following),
            section,
            is_first_of_section: first_number.is_some(),
            ..Sheet::default()
        };
        sheet.adopt(own, &self.engine.rules);
        self.engine.sheet = sheet;
        let key = (
            section,
            self.engine.page_kind() as usize,
            sheet.number % 2 == 0,
        );
        let header_footer = match self.laid_headers.get(&key) {
            Some(known) if !known.has_page_fields || self.engine.fields.facts.sheets.is_empty() => {
                known.clone()
            }
            _ => Rc::new(self.engine.header_and_footer()?),
        };
        self.laid_headers.insert(key, header_footer.clone());
        self.restart_line_count(own, &["newPage"]);
        self.drafts.push(Draft {
            sheet,
            opening: None,
            text: Frame::default(),
            floats: Vec::new(),
            obstacles: header_footer.obstacles.clone(),
            top: header_footer.top,
            bottom: header_footer.top,
            has_text: false,
            notes_height: 0.0,
            notes_under: Edges {
                top: header_footer.top,
                bottom: header_footer.bottom,
                ..sheet.text
            },
            header_footer,
        });
        Ok(())
    }

    pub(super) fn end_page(&mut self) -> Result<(), Error> {
        let model = self.engine.model;
        let text_bottom = self.draft().bottom;
        let (notes, notes_height) = self.set_notes(text_bottom)?;
        let draft = self.draft();
        let properties = model.sections[draft.sheet.section].properties;
        let share = match properties
            .get("vAlign")
            .and_then(|it| it.w_attribute("val"))
            .as_deref()
        {
            Some("center") => 0.5,
            Some("bottom") => 1.0,
            _ => 0.0,
        };
        let shift = share * (draft.header_footer.bottom - notes_height - draft.bottom).max(0.0);
        if shift > 0.0 {
            let text = std::mem::take(&mut draft.text);
            draft
                .text
                .push_group(Point::new(0.0, shift), text, Tag::Inherited);
        }
        draft.text.items.extend(notes.items);
        Ok(())
    }

    /// Lays out the notes that are due under text that ends at `text_bottom`, and gives their height.
    pub(super) fn set_notes(&mut self, text_bottom: Points) -> Result<(Frame, Points), Error> {
        let mut placed = Frame::default();
        let under = self.draft().notes_under;
        let Some((first, _)) = self.due.front() else {
            return Ok((placed, 0.0));
        };
        let follows_text = self.engine.model.footnotes[first.0].options.follows_text;
        let (frame, height) = self.engine.set_notes(
            &mut self.due,
            under.width(),
            under.bottom - text_bottom + 0.1,
        )?;
        let top = if follows_text {
            text_bottom
        } else {
            text_bottom.max(under.bottom - height)
        };
        placed.push_group(Point::new(under.left, top), frame, Tag::Inherited);
        self.draft().notes_height = 0.0;
        Ok((placed, height))
    }
}

/// Whether a section begins on the page where the one before it ends.
fn shares_page(before: &Section, section: &Section) -> bool {
    matches!(
        section.properties.start(),
        SectionStart::Continuous | SectionStart::NextColumn
    ) && before.properties.paper() == section.properties.paper()
}
