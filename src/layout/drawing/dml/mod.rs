//! DrawingML: pictures, shapes, groups and canvases (ECMA-376 20.1, 20.2 and 20.4).

mod color;
mod diagram;
mod geometry;
mod paint;
mod text;

use std::borrow::Cow;

use docx::xml::{Element, Ns, on_off};
use kurbo::{Insets, Rect, Size};

pub(super) use self::paint::is_fill;
use super::canvas::{Canvas, TextBody};
use super::shape::{Fill, Place, Shape, Space, Turn};
use super::{Drawing, Placement, Position, effect_extent, plain_children};
use crate::Error;
use crate::model::Backdrop;
use crate::page::{NodeId, Target};
use crate::resolve::{Resolver, target};

/// Finds a child by its local name alone, because shapes have the same children in each of the
/// namespaces that define them.
pub(super) fn child<'a>(parent: &'a Element, name: &str) -> Option<&'a Element> {
    plain_children(parent).find(|child| child.local() == name)
}

pub(super) fn text<'a>(element: &'a Element, name: &str) -> Cow<'a, str> {
    element.attribute(Ns::None, name).unwrap_or_default()
}

fn flag(element: &Element, name: &str) -> Option<bool> {
    Some(on_off(&element.attribute(Ns::None, name)?))
}

fn number(element: &Element, name: &str) -> Option<f64> {
    let number: f64 = text(element, name).trim().parse().ok()?;
    Some(number).filter(|number| number.abs() < 1e14)
}

pub(super) fn length(element: &Element, name: &str) -> Option<f64> {
    element.emu_points(name).map(f64::from)
}

pub(super) fn degrees(element: &Element, name: &str) -> Option<f64> {
    Some(number(element, name)? / 60_000.0)
}

/// A percentage, which is written in thousandths or with its sign.
fn share(element: &Element, name: &str) -> Option<f64> {
    let share = match text(element, name).strip_suffix('%') {
        Some(per_cent) => per_cent.parse::<f64>().ok()? / 100.0,
        None => number(element, name)? / 100_000.0,
    };
    Some(share).filter(|share| share.abs() < 1e4)
}

fn sides(element: Option<&Element>) -> [f64; 4] {
    ["l", "t", "r", "b"].map(|side| element.and_then(|it| share(it, side)).unwrap_or(0.0))
}

/// The rectangle that two children of an `a:xfrm` give.
fn area(transform: &Element, offset: &str, extent: &str) -> Option<Rect> {
    let (offset, extent) = (child(transform, offset), child(transform, extent)?);
    let [x, y] = ["x", "y"].map(|name| offset.and_then(|it| length(it, name)).unwrap_or(0.0));
    let size = (length(extent, "cx")?, length(extent, "cy")?);
    Some(Rect::from_origin_size((x, y), size))
}

fn turn(transform: &Element) -> Turn {
    Turn {
        degrees: degrees(transform, "rot").unwrap_or(0.0),
        flips_across: flag(transform, "flipH").unwrap_or(false),
        flips_down: flag(transform, "flipV").unwrap_or(false),
    }
}

fn transform_of(member: &Element) -> Option<&Element> {
    let properties = child(member, "spPr").or_else(|| child(member, "grpSpPr"));
    child(properties.unwrap_or(member), "xfrm")
}

/// Reads a `wp:inline` or a `wp:anchor`.
pub fn drawing<'a>(
    resolver: &mut Resolver<'a>,
    holder: &'a Element,
    parent: NodeId,
    backdrop: Backdrop,
) -> Result<Option<Drawing>, Error> {
    let about = child(holder, "docPr").unwrap_or(holder);
    if flag(about, "hidden") == Some(true) {
        return Ok(None);
    }
    let side = |name| length(child(holder, "extent")?, name);
    let [width, height] = ["cx", "cy"].map(|name| side(name).unwrap_or(0.0).max(0.0));
    let (relative_width, relative_height) =
        super::placement::relative_size(holder, resolver.section);
    let (width, height) = (
        relative_width.map_or(width, f64::from),
        relative_height.map_or(height, f64::from),
    );
    let data = child(holder, "graphic").and_then(|graphic| child(graphic, "graphicData"));
    let content = data.and_then(|data| plain_children(data).next());
    let turn = content.and_then(transform_of).map(turn).unwrap_or_default();
    let mut placement = (holder.local() == "anchor").then(|| Placement::of_anchor(holder));

    // The extent and the offsets are those before the turn, but a drawing that lies on its side
    // takes the room of its box turned by a right angle.
    let mut room = Size::new(width, height);
    if turn.is_sideways() {
        room = Size::new(height, width);
        if let Some(placement) = &mut placement {
            let shift = (width - height) as f32 / 2.0;
            let axes = [&mut placement.horizontal, &mut placement.vertical];
            for (axis, shift) in axes.into_iter().zip([shift, -shift]) {
                if let Position::Offset(offset) = &mut axis.position {
                    *offset += shift;
                }
            }
        }
    }

    let description = Some(text(about, "descr")).filter(|it| !it.trim().is_empty());
    let description = description.unwrap_or_else(|| text(about, "title"));
    let mut canvas = Canvas::new(resolver, holder, description.trim(), parent, backdrop);
    if let Some(content) = content {
        let place = Place::new(room.to_rect().center(), Size::new(width, height), turn);
        let link = canvas.link(about)?;
        canvas.member(content, place, &Group { fill: None, link })?;
    }
    let mut graphic = canvas.finish(room);
    graphic.effects = effect_extent(holder);
    Ok(Some((graphic, placement)))
}

/// What a group hands down to its members.
struct Group {
    fill: Option<Fill>,
    link: Option<Target>,
}

impl<'a> Canvas<'_, 'a> {
    fn member(&mut self, member: &'a Element, place: Place, group: &Group) -> Result<(), Error> {
        match member.local() {
            "pic" | "wsp" | "sp" | "cxnSp" => self.shape(member, place, group)?,
            "wgp" | "grpSp" | "wpc" | "lockedCanvas" => self.group(member, place, group)?,
            "graphicFrame" => {
                let data = child(member, "graphic").and_then(|it| child(it, "graphicData"));
                for content in data.into_iter().flat_map(plain_children) {
                    self.member(content, place, group)?;
                }
            }
            "relIds" => self.diagram(member, place, group)?,
            "chart" => self.chart(member, place)?,
            "contentPart" => self.resolver.unknown("ink"),
            name => (self.resolver).unknown(format!("the element {name:.40} in a drawing")),
        }
        Ok(())
    }

    fn group(&mut self, element: &'a Element, place: Place, outer: &Group) -> Result<(), Error> {
        self.is_group = true;
        if element.local() == "wpc" {
            let mut ground = Shape::plain(place);
            if let Some(background) = child(element, "bg") {
                ground.fill = self.own_fill(background, None, None)?.flatten();
            }
            if let Some(whole) = child(element, "whole") {
                ground.line = self.outline(whole, None)?;
            }
            self.draw(&ground)?;
        }
        let mut fill = None;
        if let Some(properties) = child(element, "grpSpPr") {
            fill = (self.own_fill(properties, None, outer.fill.as_ref())?).flatten();
        }
        let extent = transform_of(element)
            .and_then(|it| area(it, "chOff", "chExt").or_else(|| area(it, "off", "ext")));
        let space = place.space(extent.unwrap_or(place.size.to_rect()));
        let link = outer.link.clone();
        self.members(element, space, &Group { fill, link })
    }

    fn members(&mut self, parent: &'a Element, space: Space, group: &Group) -> Result<(), Error> {
        for member in plain_children(parent) {
            let name = member.local();
            let is_hidden = about(member).and_then(|it| flag(it, "hidden")) == Some(true);
            if is_hidden || name.ends_with("Pr") || matches!(name, "bg" | "whole" | "extLst") {
                continue;
            }
            let transform = transform_of(member);
            let area = transform.and_then(|it| area(it, "off", "ext"));
            let turn = transform.map(turn).unwrap_or_default();
            self.member(member, space.place(area.unwrap_or_default(), turn), group)?;
        }
        Ok(())
    }

    fn shape(&mut self, element: &'a Element, place: Place, group: &Group) -> Result<(), Error> {
        let mut shape = Shape::plain(place);
        let style = child(element, "style");
        if let Some(properties) = child(element, "spPr") {
            match geometry::of(properties, place.size) {
                Some(geometry) => shape.geometry = geometry,
                None => self.resolver.omit("the form of a shape"),
            }
            shape.fill = self.shape_fill(properties, style, group.fill.as_ref())?;
            shape.line = self.outline(properties, style)?;
            shape.shadow = self.effects(properties, style);
        }
        if let Some(fill) = child(element, "blipFill") {
            shape.image = self.image(fill, None)?;
            // A picture's outline lies outside it.
            if let Some(line) = &shape.line {
                shape.line_outset = line.width / 2.0;
            }
        }
        let own_link = about(element).map(|it| self.link(it)).transpose()?;
        shape.link = own_link.flatten().or_else(|| group.link.clone());
        self.draw(&shape)?;

        let font = style.and_then(|style| child(style, "fontRef"));
        let color = font.and_then(|font| self.color(font, None));
        let content = child(element, "txbx").and_then(|it| it.w("txbxContent"));
        let link = self.dml_link(element);
        if content.is_some() || link.is_some() {
            let body = child(element, "bodyPr").unwrap_or(element);
            if child(body, "prstTxWarp")
                .is_some_and(|warp| !matches!(&*text(warp, "prst"), "textNoShape" | "textPlain"))
            {
                self.warn("text that follows a curve is drawn straight");
            }
            let body = TextBody {
                link,
                ..text_body(body)
            };
            self.text_box(&shape, content, body, color.map(|it| it.rgb))?;
        }
        if let Some(text) = child(child(element, "txSp").unwrap_or(element), "txBody") {
            let mut body = text_body(child(text, "bodyPr").unwrap_or(text));
            body.grows = true;
            // A diagram gives the text a box of its own, in the coordinates of the shape's.
            if let Some(own) = child(element, "txXfrm")
                && let Some(outer) = transform_of(element)
                && let Some((inner, extent)) =
                    area(own, "off", "ext").zip(area(outer, "off", "ext"))
            {
                let (outer_turn, mut turn) = (turn(outer), turn(own));
                turn.degrees += outer_turn.degrees;
                let center = place.transform * place.size.to_rect().center();
                shape.place = Place::new(
                    center + (inner.center() - extent.center()),
                    inner.size(),
                    turn,
                );
                shape.geometry.text_area = shape.place.size.to_rect();
            }
            let blocks = self.paragraphs(text, font, self.backdrop(&shape, color.map(|it| it.rgb)));
            self.set_text(&shape, blocks, &body);
        }
        Ok(())
    }

    /// Where a click leads, from a `wp:docPr` or its like.
    fn link(&self, about: &Element) -> Result<Option<Target>, Error> {
        let Some(id) = child(about, "hlinkClick").and_then(|it| it.attribute(Ns::R, "id")) else {
            return Ok(None);
        };
        let relations = self.resolver.document.package.relations(self.part)?;
        Ok(relations.get(&id).and_then(|it| target(&it.target)))
    }
}

/// The name, description and link of a group's member.
fn about(member: &Element) -> Option<&Element> {
    let first = member.children().first()?;
    child(member, "cNvPr").or_else(|| child(first, "cNvPr"))
}

/// Reads a `bodyPr` (ECMA-376 21.1.2.1.1).
fn text_body(body: &Element) -> TextBody {
    let inset = |name, usual| length(body, name).unwrap_or(usual);
    TextBody {
        insets: Insets::new(
            inset("lIns", 7.2),
            inset("tIns", 3.6),
            inset("rIns", 7.2),
            inset("bIns", 3.6),
        ),
        quarter_turns: match &*text(body, "vert") {
            "" | "horz" => 0,
            "vert270" => -1,
            _ => 1,
        },
        is_upright: flag(body, "upright").unwrap_or(false),
        vertical_share: match &*text(body, "anchor") {
            "ctr" => 0.5,
            "b" => 1.0,
            _ => 0.0,
        },
        wraps: text(body, "wrap") != "none",
        grows: child(body, "spAutoFit").is_some(),
        link: None,
    }
}
