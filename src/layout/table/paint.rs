//! Paints the cells of a table: first their shading, then their text, then their borders.

use docx::wml::properties::Side;
use kurbo::{Affine, BezPath, Rect, Shape as _};

use super::Grid;
use super::rows::{Fragment, LaidCell};
use crate::border::{self, Edges};
use crate::model::Table;
use crate::model::TableCell;
use crate::page::{Effect, Frame, Item, Paint, Point, Shape, Size, Stroke, Tag};

/// Paints a fragment. Its cells are taken out of it, and their floating objects are left in it.
pub fn paint(table: &Table, grid: &Grid, fragment: &mut Fragment) -> Frame {
    let (mut frame, mut texts, mut borders) = <(Frame, Frame, Frame)>::default();
    for mut laid in std::mem::take(&mut fragment.cells) {
        let row = &table.rows[laid.place.row];
        let format = &row.cells[laid.place.cell].format;
        laid.edges = laid
            .edges
            .grown([0.0, -table.cell_spacing, 0.0, -table.cell_spacing]);
        if let Some(color) = format.shading {
            frame.push(
                laid.edges.origin(),
                Item::Rectangle(laid.edges.size(), color),
            );
        }
        paint_borders(table, &laid, fragment, &mut borders);
        let shift = Point::new(0.0, format.vertical_share * laid.spare.max(0.0));
        let tag = if laid.is_repeated {
            Tag::Artifact
        } else {
            Tag::Inherited
        };
        for mut float in laid.content.floats {
            let mut tagged = Frame::default();
            tagged.push_group(Point::ZERO, float.frame, tag);
            (float.at, float.frame) = (float.at + shift, tagged);
            if float.is_behind_text {
                texts.push_group(float.at, float.frame, Tag::Inherited);
            } else {
                fragment.floats.push(float);
            }
        }
        let mut text = laid.content.frame;
        if row.format.is_exact && laid.spare < 0.0 {
            let Edges {
                left,
                top,
                right,
                bottom,
            } = laid.edges;
            let clip = Rect::new(left.into(), top.into(), right.into(), bottom.into()).to_path(0.1);
            let whole = std::mem::take(&mut text);
            text.push_with(
                Point::ZERO,
                whole,
                Effect {
                    transform: Affine::IDENTITY,
                    clip: Some(clip),
                },
            );
        }
        if shift.y == 0.0 && !laid.is_repeated {
            texts.items.append(&mut text.items);
        } else {
            texts.push_group(shift, text, tag);
        }
    }
    if table.cell_spacing > 0.0 {
        let outer = Edges::new(
            fragment.at,
            Size::new(grid.width(), fragment.bottom - fragment.at.y),
        );
        let sides =
            [Side::Start, Side::Top, Side::End, Side::Bottom].map(|side| table.borders.get(side));
        border::paint_box(
            &mut borders,
            outer.grown([table.cell_spacing, 0.0, table.cell_spacing, 0.0]),
            sides,
        );
    }
    frame.items.append(&mut texts.items);
    frame.items.append(&mut border::joined(borders).items);
    frame
}

fn paint_borders(table: &Table, laid: &LaidCell, fragment: &Fragment, frame: &mut Frame) {
    let row = &table.rows[laid.place.row];
    let cell = &row.cells[laid.place.cell];
    let borders = &cell.format.borders;
    let mut sides = [Side::Start, Side::End].map(|side| borders.get(side));
    if table.right_to_left {
        sides.reverse();
    }
    let ([left, right], top) = (sides, borders.get(Side::Top));
    let lowest = table.rows[laid.last_row]
        .cells
        .iter()
        .find(|other| other.column == cell.column);
    let bottom = lowest.unwrap_or(cell).format.borders.get(Side::Bottom);
    if table.cell_spacing > 0.0 {
        return border::paint_box(frame, laid.edges, [left, top, right, bottom]);
    }
    // A border that two cells share is painted by the one after it.
    let outer = laid
        .edges
        .grown([left.width() / 2.0, 0.0, right.width() / 2.0, 0.0]);
    let height = outer.size().height;
    let is_last = row
        .cells
        .last()
        .is_some_and(|last| last.column == cell.column);
    if is_last || !table.right_to_left {
        border::paint_down(frame, outer.origin(), height, left, false);
    }
    if is_last || table.right_to_left {
        border::paint_down(
            frame,
            Point::new(outer.right - right.width(), outer.top),
            height,
            right,
            true,
        );
    }
    border::paint_across(frame, outer.origin(), outer.width(), top, false);
    let below = table
        .rows
        .get(laid.last_row + 1)
        .filter(|_| outer.bottom < fragment.rows_end);
    let is_repainted = |other: &TableCell| {
        (other.column, other.span) == (cell.column, cell.span)
            && other.format.borders.get(Side::Top) == bottom
    };
    if !below.is_some_and(|row| row.cells.iter().any(is_repainted)) {
        border::paint_across(
            frame,
            Point::new(outer.left, outer.bottom),
            outer.width(),
            bottom,
            true,
        );
    }
    for (side, from, to) in [
        (Side::DiagonalDown, outer.top, outer.bottom),
        (Side::DiagonalUp, outer.bottom, outer.top),
    ] {
        let diagonal = borders.get(side);
        if diagonal.is_visible() {
            let mut path = BezPath::new();
            path.move_to((outer.left, from));
            path.line_to((outer.right, to));
            let paint = Paint::Solid(diagonal.color.unwrap_or_default(), 1.0);
            let stroke = Some(Stroke {
                paint,
                width: diagonal.size,
                dashes: Vec::new(),
                round: false,
            });
            frame.push(
                Point::ZERO,
                Item::Shape(Box::new(Shape {
                    path,
                    fill: None,
                    by_winding: false,
                    stroke,
                })),
            );
        }
    }
}
