//! How tall a line is, and where its baseline lies.

use docx::wml::properties::{FontSlot, LineSpacing};
use docx::wml::units::Points;

use super::{Class, Ending, Line, Shaped};
use crate::engine::Engine;
use crate::model::{Break, Paragraph};

/// The share of an exact line height that lies above the baseline.
const EXACT_ASCENT: f32 = 0.8;
/// Word measures in whole twips, so less than one takes no further line of a grid.
const TWIP: Points = 0.05;

#[derive(Clone, Copy, Debug, Default)]
pub struct Height {
    /// The distance from the top of the line to the top of the next.
    pub total: Points,
    /// How much of the total has to fit above the bottom margin.
    pub needed: Points,
    pub baseline: Points,
    /// The ascent and the descent of the line's text, before line spacing is applied.
    pub ascent: Points,
    pub descent: Points,
}

#[derive(Clone, Copy, Default)]
struct Reach {
    ascent: Points,
    descent: Points,
}

impl Reach {
    fn extend(&mut self, ascent: Points, descent: Points) {
        (self.ascent, self.descent) = (self.ascent.max(ascent), self.descent.max(descent));
    }

    fn sum(self) -> Points {
        self.ascent + self.descent
    }
}

impl Engine<'_> {
    /// The height of some lines that stand side by side. `pitch` is that of the grid, if there is one.
    pub fn line_height(
        &mut self,
        paragraph: &Paragraph,
        shaped: &Shaped,
        lines: &[Line],
        pitch: Option<Points>,
    ) -> Height {
        let (mut text, mut objects, mut blanks) = <(Reach, Reach, Reach)>::default();
        let (mut label, mut counted) = (0.0f32, u32::MAX);
        for atom in lines
            .iter()
            .flat_map(|line| &shaped.atoms[line.atoms.clone()])
        {
            if atom.run == counted {
                continue;
            }
            let run = &shaped.runs[atom.run as usize];
            let raise = paragraph.spans[run.span].format.properties.position;
            match (atom.class, &run.object) {
                (_, Some(object)) => {
                    objects.extend(object.ascent + raise, object.descent - raise);
                    blanks.extend(run.ascent, run.descent);
                }
                (Class::Break(Break::Line | Break::Clear), _) => {
                    blanks.extend(run.ascent, run.descent)
                }
                // Spaces and tabs do not make a line taller, and a label makes it no deeper.
                (class, _) if !class.is_visible() => continue,
                _ if paragraph.is_in_label(run.span) => label = label.max(run.ascent),
                _ => text.extend(run.ascent, run.descent),
            }
            counted = atom.run;
        }
        let has_text = text.sum() > 0.0;
        let is_last = lines
            .last()
            .is_none_or(|line| matches!(line.ending, Ending::Paragraph));
        if !has_text {
            text = blanks;
            if text.sum() == 0.0 || (is_last && objects.sum() == 0.0) {
                let font = self.font_of(&paragraph.mark, FontSlot::Ascii);
                let (heights, size) = (self.fonts.heights(font), paragraph.mark.properties.size);
                text = Reach {
                    ascent: heights.ascent * size,
                    descent: heights.descent * size,
                };
            }
        }
        text.extend(label, 0.0);
        let mut all = objects;
        if has_text || objects.sum() < text.sum() {
            all.extend(text.ascent, text.descent);
        }
        let (natural, format) = (all.sum(), &paragraph.format);
        let pitch = pitch.filter(|_| format.snap_to_grid);
        let snapped = pitch.map_or(natural, |pitch| {
            ((natural - TWIP) / pitch).ceil().max(1.0) * pitch
        });
        // The room that a grid adds under the text may overhang the bottom margin.
        let centered = |total: Points| {
            let above = (total - natural) / 2.0;
            (total, total.min(natural + above), all.ascent + above)
        };
        let (total, needed, baseline) = match (format.line_spacing(), pitch) {
            (LineSpacing::Exactly(height), _) => (height, height, EXACT_ASCENT * height),
            (LineSpacing::AtLeast(least), _) if least > snapped => (
                least,
                least,
                least - all.descent - (snapped - natural) / 2.0,
            ),
            (LineSpacing::AtLeast(_), _) => centered(snapped),
            (LineSpacing::Multiple(lines), Some(pitch)) => centered(snapped.max(lines * pitch)),
            (LineSpacing::Multiple(lines), None) => {
                // Only text is multiplied. What is added goes under it, and what is taken comes off the top.
                let added = (lines - 1.0) * text.sum();
                (
                    natural + added,
                    natural + added.min(0.0),
                    all.ascent + added.min(0.0) * EXACT_ASCENT,
                )
            }
        };
        Height {
            total,
            needed,
            baseline,
            ascent: text.ascent,
            descent: text.descent,
        }
    }
}
