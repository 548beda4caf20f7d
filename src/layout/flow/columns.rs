//! Fills the columns of a section, and balances the last ones.

use docx::wml::sections::Column;
use docx::wml::units::Points;

use super::pages::Paginator;
use super::sheet::LEAST_ROOM;
use super::{Area, Container, Cursor, Filled, MAX_REFILLS, NoteRoom, Obstacle, fill};
use crate::Error;
use crate::border::Edges;
use crate::model::{Break, Section};
use crate::page::{Item, Point, Size};

/// Balanced columns are as short as they can be, to within this.
const BALANCE_PRECISION: Points = 0.5;

struct Trial {
    /// Whether the section ends on this page.
    fits: bool,
    /// The objects that reach into a column before that of their anchor.
    intruders: Vec<Obstacle>,
}

impl<'a> Paginator<'_, 'a> {
    pub(super) fn fill_section(
        &mut self,
        index: usize,
        section: &'a Section<'a>,
        runs_on: bool,
    ) -> Result<(), Error> {
        let mut cursor = Cursor::default();
        loop {
            let mut columns = section.properties.columns(self.engine.sheet.text.width());
            if section.properties.is_on("bidi") {
                columns.reverse();
            }
            let mut bottom = self.draft().header_footer.bottom;
            if columns.len() > 1 && self.foresee_intruders(section, &columns, &cursor)? && runs_on {
                bottom = self.balanced_bottom(section, &columns, &cursor)?;
            }
            let top = self.draft().top;
            for (number, column) in columns.iter().enumerate() {
                let filled = self.fill_column(section, &cursor, (number, column), bottom)?;
                let (rest, ended_by) = (filled.rest.clone(), filled.ended_by);
                let text_bottom = filled.bottom;
                self.take(section, filled, column)?;
                if number > 0
                    && section
                        .properties
                        .get("cols")
                        .and_then(|it| it.w_flag("sep"))
                        == Some(true)
                {
                    self.paint_column_rule(&columns[number - 1..=number], top);
                }
                let is_over = rest
                    .as_ref()
                    .is_none_or(|rest| rest.block == section.blocks.len());
                if columns.len() > 1 && !(is_over && runs_on) {
                    let (notes, _) = self.set_notes(text_bottom)?;
                    self.draft().text.items.extend(notes.items);
                }
                // A page break just before a section that begins a page anyway adds no page.
                let Some(rest) = rest.filter(|_| runs_on || !is_over) else {
                    return Ok(());
                };
                cursor = rest;
                if ended_by == Some(Break::Page) {
                    break;
                }
            }
            self.end_page()?;
            self.begin_page(index, None)?;
            if self.rejoin(section, &cursor) {
                return Ok(());
            }
        }
    }

    pub(super) fn paint_column_rule(&mut self, pair: &[Column], top: Points) {
        let (left, right) = if pair[0].offset < pair[1].offset {
            (pair[0], pair[1])
        } else {
            (pair[1], pair[0])
        };
        let x = self.engine.sheet.text.left + (left.offset + left.width + right.offset) / 2.0;
        let draft = self.draft();
        let rule = Item::Rectangle(Size::new(0.75, draft.bottom - top), Default::default());
        draft.text.push(Point::new(x - 0.375, top), rule);
    }

    /// Fills a column as a trial. Nothing is kept until [`Self::take`] is called.
    pub(super) fn fill_column(
        &mut self,
        section: &Section,
        cursor: &Cursor,
        (number, column): (usize, &Column),
        bottom: Points,
    ) -> Result<Filled, Error> {
        let engine = &mut *self.engine;
        let draft = self.drafts.last_mut().expect("a page has begun");
        let width = column.width.max(LEAST_ROOM);
        engine.sheet.column_width = width;
        let left = engine.sheet.text.left + column.offset;
        if draft.notes_height == 0.0 {
            draft.notes_height = engine.height_due(&self.due, width)?;
            (draft.notes_under.left, draft.notes_under.right) = (left, left + width);
        }
        let is_fresh = draft.top <= draft.header_footer.top;
        let area = Area {
            edges: Edges {
                left,
                top: draft.top,
                right: left + width,
                bottom: bottom.min(draft.header_footer.bottom - draft.notes_height),
            },
            container: Container::Body,
            // Notes that fill a page go first, and the text waits for them.
            must_advance: is_fresh && draft.notes_height == 0.0,
            gap_above: self.gap_above,
            is_painted: engine.painted.contains(draft.sheet.index),
            line_pitch: engine.sheet.grid.line_pitch,
            obstacles: &draft.obstacles,
            notes: Some(NoteRoom {
                width,
                has_separator: draft.notes_height > 0.0,
            }),
        };
        engine.sheet.is_blank = is_fresh && number == 0;
        fill(engine, &section.blocks, cursor, area)
    }

    pub(super) fn take(
        &mut self,
        section: &Section,
        mut filled: Filled,
        column: &Column,
    ) -> Result<(), Error> {
        (self.gap_above, self.last_gap) = (self.gap_after(&filled), filled.gap_below);
        let engine = &mut *self.engine;
        let draft = self.drafts.last_mut().expect("a page has begun");
        let left = engine.sheet.text.left + column.offset;
        engine.paint_line_numbers(
            section,
            left,
            &filled.baselines,
            &mut self.line_count,
            &mut draft.text,
        )?;
        for &id in &filled.notes {
            engine.model.footnotes[id.0].page.set(draft.sheet.index);
            self.due.push_back((id, None));
        }
        draft.notes_height += filled.notes_height;
        draft.text.items.append(&mut filled.frame.items);
        draft.floats.append(&mut filled.floats);
        draft.obstacles.append(&mut filled.obstacles);
        draft.bottom = draft.bottom.max(filled.bottom);
        draft.has_text |= filled.has_advanced;
        Ok(())
    }

    /// The [space above](Area::gap_above) of the area that follows `filled`.
    pub(super) fn gap_after(&self, filled: &Filled) -> Option<Points> {
        match (filled.ended_by, &filled.rest) {
            (None, Some(_)) => None,
            (Some(_), _) if filled.ended_within_text || self.engine.rules.is_modern => None,
            _ if !filled.has_advanced => self.gap_above,
            _ => Some(filled.gap_below),
        }
    }

    /// Makes room for the objects that reach into earlier columns, and tells whether the section
    /// then ends on this page.
    fn foresee_intruders(
        &mut self,
        section: &Section,
        columns: &[Column],
        start: &Cursor,
    ) -> Result<bool, Error> {
        let bottom = self.draft().header_footer.bottom;
        for _ in 0..MAX_REFILLS {
            let Trial {
                fits,
                mut intruders,
            } = self.try_columns(section, columns, start, bottom)?;
            let known = &mut self.draft().obstacles;
            intruders.retain(|intruder| known.iter().all(|other| other.owner != intruder.owner));
            if intruders.is_empty() {
                return Ok(fits);
            }
            known.append(&mut intruders);
        }
        Ok(false)
    }

    /// Fills the columns of a page down to `bottom`, and keeps nothing.
    fn try_columns(
        &mut self,
        section: &Section,
        columns: &[Column],
        start: &Cursor,
        bottom: Points,
    ) -> Result<Trial, Error> {
        let (gap_above, mut cursor) = (self.gap_above, Some(start.clone()));
        let (mut intruders, known) = (Vec::new(), self.draft().obstacles.len());
        for (number, column) in columns.iter().enumerate() {
            let Some(from) = &cursor else { break };
            let filled = self.fill_column(section, from, (number, column), bottom)?;
            self.gap_above = self.gap_after(&filled);
            let reaches = |obstacle: &Obstacle, earlier: &Column| {
                let left = self.engine.sheet.text.left + earlier.offset;
                obstacle.reach.left < left + earlier.width && left < obstacle.reach.right
            };
            let intrudes = |obstacle: &Obstacle| {
                columns[..number]
                    .iter()
                    .any(|earlier| reaches(obstacle, earlier))
            };
            intruders.extend(filled.obstacles.iter().filter(|it| intrudes(it)).cloned());
            self.draft().obstacles.extend(filled.obstacles);
            cursor = filled.rest;
            if filled.ended_by == Some(Break::Page) {
                break;
            }
        }
        self.gap_above = gap_above;
        self.draft().obstacles.truncate(known);
        Ok(Trial {
            fits: cursor.is_none(),
            intruders,
        })
    }

    /// The highest bottom at which the rest of a section fits in this page's columns.
    pub(super) fn balanced_bottom(
        &mut self,
        section: &Section,
        columns: &[Column],
        start: &Cursor,
    ) -> Result<Points, Error> {
        let (mut short, mut enough) = (self.draft().top, self.draft().header_footer.bottom);
        while enough - short > BALANCE_PRECISION {
            let middle = (short + enough) / 2.0;
            if self.try_columns(section, columns, start, middle)?.fits {
                enough = middle;
            } else {
                short = middle;
            }
        }
        Ok(enough)
    }
}
