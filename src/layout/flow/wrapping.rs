//! The room that floating objects leave for text.

use std::rc::Rc;

use docx::wml::units::Points;

use super::{Filler, SLACK};
use crate::border::Edges;
use crate::drawing::{Placement, Wrap};
use crate::page::Point;

/// Word sets no text in a gap that is narrower than a quarter of an inch.
pub const NARROWEST_LINE: Points = 18.0;

#[derive(Clone)]
pub struct Obstacle {
    /// The address of the object's placement, which tells it from the others.
    pub owner: usize,
    /// The edges of the object itself.
    pub edges: Edges,
    /// The object's edges, grown by the distances that text keeps from it.
    pub reach: Edges,
    wrap: Wrap,
    /// The corners of its outline on the page, if text follows one.
    outline: Option<Rc<[Point]>>,
    distances: [Points; 4],
}

/// The stretches of a line that are free.
pub struct Gaps {
    /// The stretches from left to right. The outer ones are endless.
    pub spans: Vec<(Points, Points)>,
    /// The next height at which there may be more room.
    pub next_change: Points,
    /// Whether text follows the outline of every object that bounds these gaps.
    pub follow_outlines: bool,
}

pub fn owner_of(placement: &Placement) -> usize {
    std::ptr::from_ref(placement).addr()
}

impl Obstacle {
    pub fn new(placement: &Placement, edges: Edges) -> Self {
        let size = edges.size();
        let on_page = |corner: &Point| {
            edges.origin() + Point::new(corner.x * size.width, corner.y * size.height)
        };
        let outline: Option<Rc<[_]>> =
            (placement.outline.len() > 2).then(|| placement.outline.iter().map(on_page).collect());
        let bounds = outline.as_deref().map_or(edges, |corners| {
            let extreme = |of: fn(&Point) -> Points, pick: fn(f32, f32) -> f32| {
                corners.iter().map(of).reduce(pick).unwrap_or(0.0)
            };
            Edges {
                left: extreme(|it| it.x, f32::min),
                top: extreme(|it| it.y, f32::min),
                right: extreme(|it| it.x, f32::max),
                bottom: extreme(|it| it.y, f32::max),
            }
        });
        let Placement {
            wrap, distances, ..
        } = *placement;
        Self {
            owner: owner_of(placement),
            edges,
            reach: bounds.grown(distances),
            wrap,
            outline,
            distances,
        }
    }

    /// Whether it leaves no room for a line anywhere in an area.
    pub(super) fn fills(&self, area: &Edges) -> bool {
        let inner = area.grown([-NARROWEST_LINE; 4]);
        let spans = self.wrap == Wrap::TopAndBottom
            || (self.reach.left < inner.left && self.reach.right > inner.right);
        spans && self.reach.top < inner.top && self.reach.bottom > inner.bottom
    }

    /// The stretch of a column from which the object keeps text, between two heights.
    fn blocked(&self, top: Points, bottom: Points, column: &Edges) -> Option<(Points, Points)> {
        let band = Edges {
            top: top + SLACK,
            bottom: bottom - SLACK,
            ..*column
        };
        if !self.reach.overlaps(&band) {
            return None;
        }
        let (mut left, mut right) = (self.reach.left, self.reach.right);
        if let Some(corners) = &self.outline {
            let (low, high) =
                span_of(corners, top - self.distances[3], bottom + self.distances[1])?;
            (left, right) = (low - self.distances[0], high + self.distances[2]);
        }
        let is_left_larger = self.reach.left - column.left >= column.right - self.reach.right;
        Some(match self.wrap {
            Wrap::None | Wrap::BothSides => (left, right),
            Wrap::Left => (left, Points::INFINITY),
            Wrap::Largest if is_left_larger => (left, Points::INFINITY),
            Wrap::Right | Wrap::Largest => (Points::NEG_INFINITY, right),
            Wrap::TopAndBottom => (Points::NEG_INFINITY, Points::INFINITY),
        })
    }
}

/// The leftmost and rightmost points of a polygon between two heights.
fn span_of(corners: &[Point], top: Points, bottom: Points) -> Option<(Points, Points)> {
    let sides = corners.iter().zip(corners.iter().cycle().skip(1));
    let crossing = sides.filter(|(from, to)| from.y.max(to.y) >= top && from.y.min(to.y) <= bottom);
    let ends = crossing.flat_map(|(from, to)| {
        [from, to].map(|end| match to.y - from.y {
            0.0 => end.x,
            rise => from.x + (to.x - from.x) * (end.y.max(top).min(bottom) - from.y) / rise,
        })
    });
    ends.map(|x| (x, x))
        .reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
}

impl Filler<'_, '_> {
    pub(super) fn obstacles(&self) -> impl Iterator<Item = &Obstacle> {
        (self.area.obstacles.iter())
            .chain(self.foreseen)
            .chain(&self.filled.obstacles)
    }

    /// The gaps between two heights. Returns `None` if no object stands there.
    pub fn gaps_beside_obstacles(&self, top: Points, bottom: Points) -> Option<Gaps> {
        let (mut blocked, mut next_change, mut follow_outlines) =
            (Vec::new(), Points::INFINITY, true);
        for obstacle in self.obstacles() {
            if let Some(span) = obstacle.blocked(top, bottom.max(top + 1.0), &self.area.edges) {
                let step = if obstacle.outline.is_some() {
                    bottom.max(top + 1.0)
                } else {
                    Points::INFINITY
                };
                next_change = next_change.min(obstacle.reach.bottom).min(step);
                follow_outlines &= obstacle.outline.is_some();
                blocked.push(span);
            }
        }
        if blocked.is_empty() || self.ignores_obstacles {
            return None;
        }
        blocked.sort_by(|left, right| left.0.total_cmp(&right.0));
        let (mut spans, mut free_from) = (Vec::new(), Points::NEG_INFINITY);
        for (left, right) in blocked
            .into_iter()
            .chain([(Points::INFINITY, Points::INFINITY)])
        {
            if left > free_from {
                spans.push((free_from, left));
            }
            free_from = free_from.max(right);
        }
        Some(Gaps {
            spans,
            next_change,
            follow_outlines,
        })
    }

    /// The bottom of a line, or of the lowest object that stands beside it.
    pub(super) fn clear_of_obstacles(&self, top: Points, bottom: Points) -> Points {
        let line = Edges {
            top,
            bottom,
            ..self.area.edges
        };
        let beside = self
            .obstacles()
            .filter(|obstacle| obstacle.reach.overlaps(&line));
        beside
            .map(|obstacle| obstacle.reach.bottom)
            .fold(bottom, f32::max)
    }
}
