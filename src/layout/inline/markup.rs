//! Marks where tracked changes and the anchors of balloons land in a line.

use docx::wml::revisions::Effect;
use docx::wml::units::Points;

use super::{Height, Run};
use crate::model::{Content, Span};
use crate::page::{Frame, Item, Mark, Point, ReviewMark, Size};

/// Marks some atoms of `run`, which begin at `at` on the baseline, if a review has touched them.
pub fn mark(
    span: &Span,
    run: &Run,
    (at, width): (Point, Points),
    line: &Height,
    frame: &mut Frame,
) {
    let Some(reviewed) = span.format.reviewed else {
        return;
    };
    let mark = ReviewMark {
        height: line.total,
        is_changed: reviewed.change.is_some(),
        balloon: reviewed.balloon,
    };
    let top = Point::new(at.x, at.y - line.baseline);
    frame.push(top, Item::Mark(Mark::Reviewed(mark)));
    // An object takes no underline or strike from its formatting.
    let (Some(change), Some(object)) = (reviewed.change, &run.object) else {
        return;
    };
    let y = match change.kind.effect() {
        Effect::Insert => at.y + object.descent,
        Effect::Delete => at.y - (object.ascent - object.descent) / 2.0,
        Effect::Format => return,
    };
    let thickness = if matches!(span.content, Content::Inline(_)) {
        1.5
    } else {
        0.6
    };
    let rule = Item::Rectangle(Size::new(width, thickness), change.color);
    frame.push(Point::new(at.x, y), rule);
}
