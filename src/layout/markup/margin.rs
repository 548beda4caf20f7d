//! The margin of balloons. Word widens each page by it, and scales the whole to fit the paper.
//! The lengths are those of Word's own PDFs, before that scaling.

use docx::wml::color::Rgb;
use docx::wml::units::Points;
use kurbo::{Affine, BezPath, RoundedRect, Shape as _};

use super::{Anchor, Balloon, tint};
use crate::Error;
use crate::engine::Engine;
use crate::flow::{Area, Cursor, Sheet, fill};
use crate::model::{Block, Content, Paragraph, Span};
use crate::page::{Effect, Frame, Item, Page, Paint, Point, Shape, Size, Stroke, Tag};

/// These distances count from the right edge of the text.
const BEND: Points = 4.5;
const PANE_START: Points = 9.0;
const BALLOON_START: Points = 31.5;
const PANE_END: Points = 266.4;

const PANE: Rgb = Rgb([0xF2; 3]);
const WIDTH: Points = 230.4;
const INSET: Point = Point { x: 4.4, y: 2.0 };
const GAP: Points = 1.4;

/// The text of a balloon, laid out, and the balloon's height.
struct Set {
    text: Frame,
    height: Points,
}

/// Adds the margin to every page, if there is any balloon. `anchors` has an entry for each balloon.
pub fn add_to(pages: &mut Vec<Page>, anchors: &[Anchor], engine: &mut Engine) -> Result<(), Error> {
    if anchors.is_empty() {
        return Ok(());
    }
    let mut by_page = vec![Vec::new(); pages.len()];
    for (balloon, &anchor) in engine.model.balloons.iter().zip(anchors) {
        by_page[anchor.page].push((balloon, anchor));
    }
    let mut overflow = Vec::new();
    for (index, (page, mut balloons)) in pages.iter_mut().zip(by_page).enumerate() {
        engine.sheet = Sheet {
            grid: Default::default(),
            ..engine.fields.facts.sheets[index]
        };
        balloons.sort_by(|(_, left), (_, right)| left.top.total_cmp(&right.top));
        let mut margin = Frame::default();
        let cut_short = fill_margin(&balloons, engine, &mut margin)?;
        overflow.extend(cut_short.into_iter().map(|it| (page.label.clone(), it)));
        widen(page, engine.sheet.text.right, margin);
    }
    add_overflow(pages, &overflow, engine)
}

/// Paints the balloons of one page. Returns those whose text had no room in the margin.
fn fill_margin<'b>(
    balloons: &[(&'b Balloon, Anchor)],
    engine: &mut Engine,
    margin: &mut Frame,
) -> Result<Vec<&'b Balloon>, Error> {
    let mut choices = Vec::new();
    for (balloon, _) in balloons {
        choices.push((set(&balloon.blocks, engine)?, set_stub(balloon, engine)?));
    }
    // Every balloon has room for a line before any has more.
    let floor = engine.sheet.size.height - GAP;
    let least = |(whole, stub): &(Set, Set)| whole.height.min(stub.height) + GAP;
    let mut spare = floor - choices.iter().map(least).sum::<Points>();
    let (mut shown, mut cut_short, mut used) = (Vec::new(), Vec::new(), 0.0);
    for (&(balloon, anchor), (whole, stub)) in balloons.iter().zip(choices) {
        let more = (whole.height - stub.height).max(0.0);
        let is_whole = more <= spare.max(0.0);
        spare -= if is_whole { more } else { 0.0 };
        let set = if is_whole { whole } else { stub };
        used += set.height + GAP;
        let has_room = used <= floor + 0.1;
        cut_short.extend((!is_whole || !has_room).then_some(balloon));
        shown.extend(has_room.then_some((balloon, anchor, set)));
    }
    // Each stands beside its line or under the one before, and then makes room for those after it.
    let (mut tops, mut free) = (Vec::new(), GAP);
    for (_, anchor, set) in &shown {
        tops.push(anchor.top.max(free));
        free = anchor.top.max(free) + set.height + GAP;
    }
    let mut limit = floor + GAP;
    for (top, (_, _, set)) in tops.iter_mut().zip(&shown).rev() {
        *top = top.min(limit - GAP - set.height);
        limit = *top;
    }
    for (top, (balloon, anchor, set)) in tops.into_iter().zip(shown) {
        paint(
            balloon,
            anchor,
            set,
            Point::new(engine.sheet.text.right, top),
            margin,
        );
    }
    Ok(cut_short)
}

fn set(blocks: &[Block], engine: &mut Engine) -> Result<Set, Error> {
    let area = Area::endless(INSET.x, INSET.y, WIDTH - 2.0 * INSET.x);
    let filled = fill(engine, blocks, &Cursor::default(), area)?;
    Ok(Set {
        height: filled.bottom + INSET.y,
        text: filled.into_frame(),
    })
}

fn set_stub(balloon: &Balloon, engine: &mut Engine) -> Result<Set, Error> {
    let (line, _, height) = engine.single_line(&balloon.stub)?;
    let mut text = Frame::default();
    let origin = INSET + Point::new(0.0, height.baseline);
    text.push_group(origin, line, Tag::Node(balloon.stub.node));
    Ok(Set {
        text,
        height: height.total + 2.0 * INSET.y,
    })
}

/// Paints a balloon and its leader line. `at.x` is the right edge of the text, and `at.y` the top
/// of the balloon.
fn paint(balloon: &Balloon, anchor: Anchor, set: Set, at: Point, margin: &mut Frame) {
    let shape = |path, fill: Option<Rgb>, dashes: &[Points]| {
        Item::Shape(Box::new(Shape {
            path,
            fill: fill.map(|color| Paint::Solid(color, 1.0)),
            by_winding: false,
            stroke: Some(Stroke {
                paint: Paint::Solid(balloon.color, 1.0),
                width: 0.5,
                dashes: dashes.into(),
                round: false,
            }),
        }))
    };
    let corner = Point::new(at.x + BALLOON_START, at.y);
    if let Some(foot) = anchor.foot {
        let path = |points: &[(Points, Points)]| {
            let mut points = points.iter().map(|&(x, y)| (f64::from(x), f64::from(y)));
            let mut path = BezPath::new();
            path.move_to(points.next().unwrap_or_default());
            points.for_each(|point| path.line_to(point));
            path
        };
        let end = (corner.x, corner.y + set.height.min(15.0) / 2.0);
        let leader = path(&[(foot.x, foot.y), (at.x + BEND, foot.y), end]);
        margin.push(Point::ZERO, shape(leader, None, &[1.0, 1.0]));
        let tick = if balloon.is_comment {
            anchor.top
        } else {
            foot.y - 3.0
        };
        margin.push(
            Point::ZERO,
            shape(path(&[(foot.x, tick), (foot.x, foot.y)]), None, &[]),
        );
    }
    let outline = RoundedRect::new(0.0, 0.0, WIDTH.into(), set.height.into(), 3.5).to_path(0.1);
    let paper = if balloon.is_comment {
        tint(balloon.color)
    } else {
        Rgb::WHITE
    };
    margin.push(corner, shape(outline, Some(paper), &[]));
    margin.push_group(corner, set.text, Tag::Inherited);
}

fn widen(page: &mut Page, right: Points, mut margin: Frame) {
    let width = page.width.max(right + PANE_END);
    let pane = Item::Rectangle(Size::new(width - right - PANE_START, page.height), PANE);
    let mut frame = std::mem::take(&mut page.frame);
    let under_content = usize::from(frame.has_background(page.width));
    (frame.items).insert(under_content, (Point::new(right + PANE_START, 0.0), pane));
    frame.items.append(&mut margin.items);
    let scale = page.width / width;
    let effect = Effect {
        transform: Affine::scale(scale.into()),
        clip: None,
    };
    let top = page.height * (1.0 - scale) / 2.0;
    page.frame.push_with(Point::new(0.0, top), frame, effect);
}

/// What the margins had no room for goes on further pages, under the label of its own page.
fn add_overflow(
    pages: &mut Vec<Page>,
    overflow: &[(String, &Balloon)],
    engine: &mut Engine,
) -> Result<(), Error> {
    let (sheet, last) = (engine.sheet, pages.len() - 1);
    let mut area = Area {
        edges: sheet.text,
        ..Area::endless(0.0, 0.0, 0.0)
    };
    area.edges.top = Points::INFINITY;
    for (label, balloon) in overflow {
        let stub = &balloon.stub;
        let span = Span::new(stub.mark.clone(), Content::Text(format!("Page {label}")));
        let heading = Paragraph::bare(
            stub.format.clone(),
            stub.mark.clone(),
            vec![span],
            stub.node,
        );
        let heading = [Block::Paragraph(Box::new(heading))];
        area.edges.top += 9.0;
        for (blocks, room) in [(&heading[..], 36.0), (&balloon.blocks, 0.0)] {
            let mut cursor = Some(Cursor::default());
            while let Some(start) = cursor {
                engine.step()?;
                if area.edges.top + room >= sheet.text.bottom {
                    pages.push(Page {
                        width: sheet.size.width,
                        height: sheet.size.height,
                        label: format!("{}+{}", pages[last].label, pages.len() - last),
                        frame: Frame::default(),
                    });
                    area.edges.top = sheet.text.top;
                }
                let mut filled = fill(engine, blocks, &start, area)?;
                cursor = filled.rest.take();
                area.edges.top = if cursor.is_some() {
                    Points::INFINITY
                } else {
                    filled.bottom
                };
                let page = pages.last_mut().expect("one was added");
                page.frame
                    .push_group(Point::ZERO, filled.into_frame(), Tag::Inherited);
            }
        }
    }
    Ok(())
}
