//! Breaks a paragraph into as many lines as fit, beside what floats and above the notes.

use docx::wml::units::Points;

use super::paragraph::Setting;
use super::spacing::End;
use super::wrapping::NARROWEST_LINE;
use super::{Container, Filler, SLACK};
use crate::Error;
use crate::inline::{Class, Ending, Height, Line, Measure, fit_line};
use crate::model::Span;
use crate::model::{Break, Content, NoteId};

/// The lines on one baseline. There are several where text passes on both sides of an object.
pub(super) struct Band {
    pub top: Points,
    pub height: Height,
    pub lines: Vec<Line>,
}

impl Band {
    pub(super) fn last(&self) -> &Line {
        self.lines.last().expect("a band has a line")
    }

    pub fn atoms(&self) -> std::ops::Range<usize> {
        self.lines[0].atoms.start..self.last().atoms.end
    }
}

pub(super) fn notes_in(setting: &Setting, band: &Band) -> Vec<NoteId> {
    let spans = &setting.paragraph.spans[setting.shaped.span_range(band.atoms())];
    let note = |span: &Span| match span.content {
        Content::Footnote(id) => Some(id),
        _ => None,
    };
    spans.iter().filter_map(note).collect()
}

impl Filler<'_, '_> {
    pub(super) fn is_last_band(&self, band: &Band) -> bool {
        match band.last().ending {
            Ending::Paragraph => true,
            Ending::Break(Break::Page | Break::Column) => self.area.container == Container::Body,
            _ => false,
        }
    }

    pub(super) fn bands_that_fit(
        &mut self,
        setting: &Setting,
        top: Points,
        below: End,
        holds_back: bool,
    ) -> Result<Vec<Band>, Error> {
        let (mut bands, mut fitting) = (Vec::<Band>::new(), 0);
        let (mut y, mut from, mut hyphens) = (top, setting.from, 0);
        let mut notes_height = self.filled.notes_height;
        // Two lines past those that fit are enough to tell whether one would be left alone.
        while bands.len() < fitting + 2 && !bands.last().is_some_and(|band| self.is_last_band(band))
        {
            self.engine.step()?;
            let most_hyphens = self
                .engine
                .rules
                .hyphenation
                .map_or(0, |rules| rules.most_in_a_row);
            let is_first = setting.is_start && bands.is_empty();
            let band = self.next_band(setting, from, y, is_first, hyphens < most_hyphens)?;
            let ending = band.last().ending;
            let (least, all) = self.room_for_notes(&notes_in(setting, &band), notes_height)?;
            let needed = match ending {
                // A cell holds the space after its paragraphs, where a page does not.
                Ending::Paragraph if self.area.container == Container::Cell => {
                    band.height.total + below.border.extent() + below.gap
                }
                Ending::Paragraph if below.border.is_visible() => {
                    band.height.total + below.border.extent()
                }
                // A page break before a paragraph's text stays on a page however full that is.
                Ending::Break(Break::Page)
                    if band.atoms().len() == 1 && band.atoms().end < setting.shaped.atoms.len() =>
                {
                    Points::NEG_INFINITY
                }
                _ if all > 0.0 => band.height.total,
                _ => band.height.needed,
            };
            if fitting == bands.len() && band.top + needed + least <= self.area.edges.bottom + SLACK
            {
                (fitting, notes_height) = (fitting + 1, all);
            }
            (y, from) = (band.top + band.height.total, band.atoms().end);
            if ending == Ending::Break(Break::Clear) {
                y = self.clear_of_obstacles(band.top, y);
            }
            hyphens = if ending == Ending::Hyphenated {
                hyphens + 1
            } else {
                0
            };
            bands.push(band);
        }
        // Where objects leave no room on a page that has to take something, the text ignores them.
        if fitting == 0 && self.must_advance() && bands[0].top > top && !self.ignores_obstacles {
            self.ignores_obstacles = true;
            let bands = self.bands_that_fit(setting, top, below, holds_back);
            self.ignores_obstacles = false;
            return bands;
        }
        let is_complete = bands.last().is_some_and(|band| self.is_last_band(band));
        let mut count = if holds_back {
            fitting.min(bands.len() - 1)
        } else {
            fitting
        };
        if count < bands.len() {
            let format = &setting.paragraph.format;
            let in_old_table =
                self.area.container == Container::Cell && !self.engine.rules.is_modern;
            if format.widow_control && !in_old_table {
                count -= usize::from(is_complete && count + 1 == bands.len() && count > 0);
                // A first line may stay alone above an object that parts it from the second.
                let is_parted = bands.get(1).is_some_and(|second| {
                    second.top > bands[0].top + bands[0].height.total + SLACK
                });
                count = if count == 1 && setting.is_start && !is_parted {
                    0
                } else {
                    count
                };
            }
            if format.keep_lines && setting.is_start && !in_old_table {
                count = 0;
            }
            if count == 0 && self.must_advance() {
                count = fitting.max(1);
            }
        }
        bands.truncate(count);
        Ok(bands)
    }

    /// The lines that begin with the atom `from`, at `y` or as far below as obstacles force them.
    pub(super) fn next_band(
        &mut self,
        setting: &Setting,
        from: usize,
        y: Points,
        is_first: bool,
        may_hyphenate: bool,
    ) -> Result<Band, Error> {
        let Setting {
            paragraph,
            shaped,
            indents,
            ..
        } = setting;
        let edges = self.area.edges;
        let measure = Measure {
            may_hyphenate,
            ..Measure::new(edges.width(), *indents, is_first)
        };
        let lines = vec![fit_line(self.engine, paragraph, shaped, from, &measure)];
        let height = self
            .engine
            .line_height(paragraph, shaped, &lines, self.area.line_pitch);
        let mut band = Band {
            top: y,
            height,
            lines,
        };
        let from_start = |x: Points| {
            if paragraph.format.right_to_left {
                edges.right - x
            } else {
                x - edges.left
            }
        };
        let above = if is_first { setting.gap_above } else { 0.0 };
        let mut ceiling = self.filled.end().min(y);
        while let Some(gaps) = self.gaps_beside_obstacles(
            (band.top - above).max(ceiling),
            band.top + band.height.needed,
        ) {
            self.engine.step()?;
            // An empty paragraph finds room beside an outline, however little there is.
            if gaps.follow_outlines
                && shaped
                    .atoms
                    .iter()
                    .all(|atom| atom.class == Class::Invisible)
                && gaps
                    .spans
                    .iter()
                    .any(|&(left, right)| right > edges.left && left < edges.right)
            {
                break;
            }
            let mut spans: Vec<_> = gaps
                .spans
                .iter()
                .map(|&(left, right)| (from_start(left), from_start(right)))
                .collect();
            if paragraph.format.right_to_left {
                spans = spans
                    .into_iter()
                    .rev()
                    .map(|(end, start)| (start, end))
                    .collect();
            }
            let mut lines: Vec<Line> = Vec::new();
            for (start, end) in spans {
                let first_line = if is_first && lines.is_empty() {
                    indents.first_line.max(0.0)
                } else {
                    0.0
                };
                let start = if start + first_line > measure.start
                    && start > measure.start.min(indents.start)
                {
                    start + first_line
                } else {
                    measure.start
                };
                let end = end.min(measure.end);
                let is_narrowed = start > measure.start || end < measure.end;
                if is_narrowed && end - start < NARROWEST_LINE {
                    continue;
                }
                let from = lines.last().map_or(from, |line| line.atoms.end);
                let line = fit_line(
                    self.engine,
                    paragraph,
                    shaped,
                    from,
                    &Measure {
                        start,
                        end,
                        is_narrowed,
                        ..measure
                    },
                );
                let is_last = !matches!(line.ending, Ending::Wrapped | Ending::Hyphenated);
                let has_ink = shaped.atoms[line.atoms.clone()]
                    .iter()
                    .any(|atom| atom.class != Class::Invisible);
                lines.extend((is_last || has_ink).then_some(line));
                if is_last {
                    break;
                }
            }
            if !lines.is_empty() {
                let height =
                    self.engine
                        .line_height(paragraph, shaped, &lines, self.area.line_pitch);
                return Ok(Band {
                    height,
                    lines,
                    ..band
                });
            }
            (band.top, ceiling) = (gaps.next_change + above, gaps.next_change);
        }
        Ok(band)
    }
}
