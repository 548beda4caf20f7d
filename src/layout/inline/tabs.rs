//! Finds the stop that a tab goes to (ECMA-376 17.3.1.37).

use docx::wml::properties::{TabKind, TabStop};
use docx::wml::units::Points;

use super::line_breaking::Measure;
use crate::model::{Content, Paragraph, Rules};

/// Positions are whole twips, so a stop is ahead only if it is by more than a rounding error.
const AHEAD: Points = 0.03;

/// The first stop after `position`, and whether the paragraph names it.
pub fn next_stop(
    rules: &Rules,
    paragraph: &Paragraph,
    span: usize,
    position: Points,
    measure: &Measure,
) -> (TabStop, bool) {
    let plain = |position| TabStop {
        position,
        kind: TabKind::Start,
        leader: None,
    };
    let indents = measure.indents;
    if let Content::AlignmentTab {
        share,
        from_indents,
        leader,
    } = paragraph.spans[span].content
    {
        let (start, end) = if from_indents {
            (indents.start, measure.column - indents.end)
        } else {
            (0.0, measure.column)
        };
        let kind = match share {
            0.0 => TabKind::Start,
            1.0 => TabKind::End,
            _ => TabKind::Center,
        };
        let position = if measure.column.is_finite() {
            start + share * (end - start)
        } else {
            position
        };
        return (
            TabStop {
                position,
                kind,
                leader,
            },
            true,
        );
    }
    let mut stops = paragraph.format.tabs.iter();
    let named = stops.find(|stop| stop.kind != TabKind::Bar && stop.position > position + AHEAD);
    let is_label = paragraph.is_in_label(span);
    let hangs = indents.start > position + if is_label { -AHEAD } else { AHEAD };
    if hangs
        && rules.hanging_indent_is_tab
        && named.is_none_or(|stop| stop.position > indents.start)
    {
        return (plain(indents.start), true);
    }
    let automatic = match rules.default_tab {
        step if step > 0.0 => (((position + AHEAD) / step).floor() + 1.0) * step,
        _ => position,
    };
    named.map_or((plain(automatic), false), |stop| (*stop, true))
}
