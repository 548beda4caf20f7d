//! Footnotes: the room that they take from a column, and their text at its foot.

use std::collections::VecDeque;

use docx::wml::units::Points;

use super::{Area, Cursor, Filler, fill};
use crate::Error;
use crate::engine::Engine;
use crate::model::{Block, NoteId};
use crate::page::{Frame, Point, Tag};

#[derive(Clone, Copy)]
pub struct NoteRoom {
    pub width: Points,
    /// Whether the separator's height is already taken off the area.
    pub has_separator: bool,
}

/// The notes that are due, each with the place from which it goes on.
pub type Due = VecDeque<(NoteId, Option<Cursor>)>;

impl<'a> Engine<'a> {
    fn note_area(&self, width: Points) -> Area<'static> {
        Area {
            line_pitch: self.sheet.grid.line_pitch,
            ..Area::endless(0.0, 0.0, width)
        }
    }

    /// The height of some blocks from a cursor on, though no more than a page's.
    fn height_of(
        &mut self,
        blocks: &[Block],
        from: &Cursor,
        width: Points,
    ) -> Result<Points, Error> {
        let mut area = self.note_area(width);
        area.edges.bottom = self.sheet.size.height;
        Ok(fill(self, blocks, from, area)?.end())
    }

    fn separator(&self, due: &Due) -> &'a [Block] {
        match due.front() {
            Some((_, Some(_))) => &self.model.continuation_separator,
            _ => &self.model.separator,
        }
    }

    /// The height that the notes left over from earlier pages want.
    pub(super) fn height_due(&mut self, due: &Due, width: Points) -> Result<Points, Error> {
        if due.is_empty() {
            return Ok(0.0);
        }
        let mut height = self.height_of(self.separator(due), &Cursor::default(), width)?;
        for (id, from) in due {
            if height < self.sheet.size.height {
                height += self.height_of(
                    &self.model.footnotes[id.0].blocks,
                    &from.clone().unwrap_or_default(),
                    width,
                )?;
            }
        }
        Ok(height)
    }

    /// Lays out as much of the notes as fits in a height, and leaves the rest due.
    pub(super) fn set_notes(
        &mut self,
        due: &mut Due,
        width: Points,
        room: Points,
    ) -> Result<(Frame, Points), Error> {
        let mut frame = Frame::default();
        let separator = fill(
            self,
            self.separator(due),
            &Cursor::default(),
            self.note_area(width),
        )?;
        let (mut y, mut is_first) = (separator.end(), true);
        frame.push_group(Point::ZERO, separator.into_frame(), Tag::Artifact);
        while let Some((id, from)) = due.pop_front() {
            let mut area = Area {
                must_advance: std::mem::take(&mut is_first),
                ..self.note_area(width)
            };
            (area.edges.top, area.edges.bottom) = (y, room);
            let mut filled = fill(
                self,
                &self.model.footnotes[id.0].blocks,
                &from.clone().unwrap_or_default(),
                area,
            )?;
            let rest = filled.rest.take();
            y = filled.end();
            frame.push_group(Point::ZERO, filled.into_frame(), Tag::Inherited);
            if rest.is_some() {
                due.push_front((id, rest));
                break;
            }
        }
        Ok((frame, y))
    }
}

impl Filler<'_, '_> {
    /// Adds `notes` to those that take `height` so far. Returns the least height in which all of
    /// them can begin, and their full height.
    pub fn room_for_notes(
        &mut self,
        notes: &[NoteId],
        height: Points,
    ) -> Result<(Points, Points), Error> {
        let Some(room) = self.area.notes.filter(|_| !notes.is_empty()) else {
            return Ok((height, height));
        };
        let (engine, start) = (&mut *self.engine, Cursor::default());
        let (mut least, mut all) = (height, height);
        if height == 0.0 && !room.has_separator {
            all += engine.height_of(&engine.model.separator, &start, room.width)?;
        }
        for id in notes {
            let blocks = &engine.model.footnotes[id.0].blocks;
            let whole = engine.height_of(blocks, &start, room.width)?;
            // A note begins on the page of its mark, with a line or with as many as widow control asks.
            let mut area = engine.note_area(room.width);
            area.edges.bottom = 0.0;
            let first_line = fill(engine, blocks, &start, area)?.bottom;
            least = all
                + if whole < 3.5 * first_line {
                    whole
                } else {
                    2.0 * first_line
                };
            all += whole;
        }
        Ok((least, all))
    }

    pub fn add_notes(&mut self, notes: &[NoteId]) -> Result<(), Error> {
        (_, self.filled.notes_height) = self.room_for_notes(notes, self.filled.notes_height)?;
        self.filled.notes.extend(notes);
        Ok(())
    }
}
