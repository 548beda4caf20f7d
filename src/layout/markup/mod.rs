//! Tracked changes and comments as Word prints them.
//!
//! `resolve/markup` formats the text and makes the balloons, and `inline/markup.rs` marks where that
//! text lands. Once the pages are known, this adds the change bars and the margin.

mod margin;

use docx::wml::color::Rgb;
use docx::wml::revisions::Revision;
use docx::wml::units::Points;
use kurbo::Rect;

use crate::Error;
use crate::engine::Engine;
use crate::model::{Block, Paragraph};
use crate::page::{Item, Mark, Page, Point, Size};

/// A change bar stands half an inch before the text, or half way to the edge of the paper.
const BAR_DISTANCE: Points = 36.0;
const BAR_WIDTH: Points = 0.75;

/// What a review has left on some text.
#[derive(Clone, Copy, Default)]
pub struct Reviewed {
    pub change: Option<Change>,
    /// The index of the balloon that points here.
    pub balloon: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Change {
    pub kind: Revision,
    /// The colour of the change's author.
    pub color: Rgb,
}

impl From<Change> for Reviewed {
    fn from(change: Change) -> Self {
        Self {
            change: Some(change),
            balloon: None,
        }
    }
}

/// A comment, or the description of a change of formatting.
pub struct Balloon {
    pub color: Rgb,
    pub is_comment: bool,
    pub blocks: Vec<Block>,
    /// The one line that stands for the balloon in a margin that is too full.
    pub stub: Paragraph,
}

/// Where a balloon points: the top and the bottom of a place in a line.
#[derive(Clone, Copy, Default)]
struct Anchor {
    page: usize,
    top: Points,
    /// Where the leader line begins. A reply has no line of its own.
    foot: Option<Point>,
}

pub fn add_to(pages: &mut Vec<Page>, engine: &mut Engine) -> Result<(), Error> {
    let mut anchors = vec![None; engine.model.balloons.len()];
    for (index, page) in pages.iter_mut().enumerate() {
        let mut changed = Vec::new();
        page.frame.visit(&mut |item, placed, _| {
            let Item::Mark(Mark::Reviewed(mark)) = item else {
                return;
            };
            let area = placed.transform_rect_bbox(Rect::new(0.0, 0.0, 0.0, mark.height.into()));
            let (top, bottom) = (area.y0 as Points, area.y1 as Points);
            changed.extend(mark.is_changed.then_some((top, bottom)));
            if let Some(balloon) = mark.balloon {
                anchors[balloon as usize].get_or_insert(Anchor {
                    page: index,
                    top,
                    foot: Some(Point::new(area.x1 as Points, bottom)),
                });
            }
        });
        let left = engine.fields.facts.sheets[index].text.left;
        add_bars(page, changed, (left - BAR_DISTANCE).max(left / 2.0));
    }
    // A balloon whose place is on no page follows the one before it, so that none is lost.
    let mut last = Anchor::default();
    let anchors = Vec::from_iter(anchors.into_iter().map(|anchor| {
        last = anchor.unwrap_or(Anchor { foot: None, ..last });
        last
    }));
    margin::add_to(pages, &anchors, engine)
}

/// Paints change bars at `x`. `changed` has the top and the bottom of each changed line.
fn add_bars(page: &mut Page, mut changed: Vec<(Points, Points)>, x: Points) {
    changed.sort_by(|left, right| left.0.total_cmp(&right.0));
    changed.dedup_by(|(top, bottom), (_, above)| {
        let touches = *top <= *above + 0.5;
        if touches {
            *above = above.max(*bottom);
        }
        touches
    });
    for (top, bottom) in changed {
        let bar = Item::Rectangle(Size::new(BAR_WIDTH, bottom - top), Rgb::BLACK);
        page.frame.push(Point::new(x, top), bar);
    }
}

/// The colour behind a comment and the text that it is about.
pub fn tint(color: Rgb) -> Rgb {
    color.mixed(Rgb::WHITE, 0.88)
}
