//! VML, the drawing language of older documents and of embedded objects (ECMA-376 part 4, 19.1).

mod geometry;
mod paint;
mod word_art;

use std::borrow::Cow;

use docx::xml::{Element, Ns};
use kurbo::{Insets, Point, Rect, Size};

use super::canvas::{Canvas, TextBody};
use super::layers::page_point;
use super::placement::relative_base;
use super::shape::{Place, Shape, Space, Turn};
use super::vml_style::{self, VmlStyle};
use super::{Drawing, Placement};
use crate::Error;
use crate::model::Backdrop;
use crate::page::NodeId;
use crate::resolve::{Resolver, target};

/// The length of line for which a rule is drawn, before it is stretched to its own.
const USUAL_LINE: f64 = 468.0;

/// A shape's element, over the `v:shapetype` whose attributes and children it inherits.
#[derive(Clone, Copy)]
struct Vml<'a> {
    own: &'a Element,
    inherited: Option<&'a Element>,
    /// In a group, bare numbers are the group's units. Elsewhere they are pixels.
    is_in_group: bool,
}

fn number(text: &str) -> Option<f64> {
    (text.trim().parse::<f64>().ok()).filter(|number| number.abs() < 1e10)
}

/// A number, a percentage, or with `f` a count of 65,536ths.
fn fraction(text: &str) -> Option<f64> {
    let text = text.trim();
    if let Some(per_cent) = text.strip_suffix('%') {
        return Some(number(per_cent)? / 100.0);
    }
    match text.strip_suffix("fd").or(text.strip_suffix('f')) {
        Some(fixed) => Some(number(fixed)? / 65_536.0),
        None => number(text),
    }
}

fn length(text: &str) -> Option<f64> {
    vml_style::length(text).map(f64::from)
}

/// A length of a line or an inset, where a bare number is in EMU.
fn fine_length(text: &str) -> Option<f64> {
    number(text)
        .map(|emu| emu / 12_700.0)
        .or_else(|| length(text))
}

fn is_true(text: &str) -> bool {
    matches!(text.trim(), "t" | "true" | "T" | "True" | "1" | "on")
}

/// Two values with a comma between them, of which either may be left out.
fn pair(text: Option<Cow<str>>, read: impl Fn(&str) -> Option<f64>, usual: f64) -> Point {
    let text = text.unwrap_or_default();
    let mut values = text.trim().split([',', ' ']).map(read);
    let x = values.next().flatten().unwrap_or(usual);
    Point::new(x, values.flatten().next().unwrap_or(usual))
}

impl<'a> Vml<'a> {
    fn layers(self) -> impl Iterator<Item = &'a Element> {
        std::iter::once(self.own).chain(self.inherited)
    }

    fn get(self, name: &str) -> Option<Cow<'a, str>> {
        self.layers().find_map(|it| it.attribute(Ns::None, name))
    }

    fn office(self, name: &str) -> Option<Cow<'a, str>> {
        self.layers()
            .find_map(|it| it.attribute(Ns::VmlOffice, name))
    }

    fn child(self, name: &str) -> Option<&'a Element> {
        self.layers().find_map(|it| it.child(Ns::Vml, name))
    }

    /// An attribute of a child such as `v:fill`.
    fn of_child(self, child: &str, name: &str) -> Option<Cow<'a, str>> {
        (self.layers()).find_map(|it| it.child(Ns::Vml, child)?.attribute(Ns::None, name))
    }

    /// A property that may be an attribute of the shape, or of one of its children, which wins.
    fn either(self, attribute: &str, child: &str, name: &str) -> Option<Cow<'a, str>> {
        self.layers().find_map(|layer| {
            let of_child = layer.child(Ns::Vml, child);
            (of_child.and_then(|it| it.attribute(Ns::None, name)))
                .or_else(|| layer.attribute(Ns::None, attribute))
        })
    }

    fn coordinate(self, text: &str) -> Option<f64> {
        let units = number(text).filter(|_| self.is_in_group);
        units.or_else(|| length(text))
    }

    /// The rectangle of the units in which its path or its members are given.
    fn extent(self) -> Rect {
        let origin = pair(self.get("coordorigin"), number, 0.0);
        let size = pair(self.get("coordsize"), number, 1000.0);
        Rect::from_origin_size(origin, size.to_vec2().to_size())
    }

    /// The shape's box before it is turned.
    fn area(self, style: &VmlStyle) -> Rect {
        let get = |name| style.get(name).and_then(|it| self.coordinate(it));
        let get = |name| get(name).unwrap_or(0.0);
        let origin = Point::new(
            get("left") + get("margin-left"),
            get("top") + get("margin-top"),
        );
        match geometry::through_points(self) {
            Some(curve) => curve.control_box() + origin.to_vec2(),
            None => Rect::from_origin_size(origin, (get("width").max(0.0), get("height").max(0.0))),
        }
    }
}

fn turn(style: &VmlStyle) -> Turn {
    let flip = style.get("flip").unwrap_or_default();
    let (flips_across, flips_down) = (flip.contains('x'), flip.contains('y'));
    let degrees = style.get("rotation").and_then(fraction).unwrap_or(0.0);
    Turn {
        // VML turns a shape before it mirrors it.
        degrees: if flips_across == flips_down {
            degrees
        } else {
            -degrees
        },
        flips_across,
        flips_down,
    }
}

fn is_hidden(style: &VmlStyle) -> bool {
    style.get("visibility") == Some("hidden")
}

/// For a horizontal rule that has no width of its own, returns the share of the line that lies
/// before it and the share that it takes.
fn rule_shares(vml: Vml, width: f64) -> Option<(f64, f64)> {
    vml.office("hr").filter(|it| is_true(it))?;
    let share = match vml.office("hrpct").and_then(|it| number(&it)) {
        Some(thousandths @ 1.0..1000.0) => thousandths / 1000.0,
        Some(0.0) if width >= 1.0 => return None,
        _ => 1.0,
    };
    let alignment = match vml.office("hralign").as_deref() {
        Some("center") => 0.5,
        Some("right") => 1.0,
        _ => 0.0,
    };
    Some(((1.0 - share) * alignment, share))
}

/// Reads a shape or a group that is not itself in a group.
pub fn drawing<'a>(
    resolver: &mut Resolver<'a>,
    element: &'a Element,
    parent: NodeId,
    backdrop: Backdrop,
) -> Result<Option<Drawing>, Error> {
    let style = VmlStyle::of(element);
    if is_hidden(&style) {
        return Ok(None);
    }
    let description = element.attribute(Ns::None, "alt").unwrap_or_default();
    let mut canvas = Canvas::new(resolver, element, description.trim(), parent, backdrop);
    let vml = canvas.with_type(element, false)?;
    let mut area = vml.area(&style);
    let fits_text = (vml.child("textbox")).is_some_and(|it| text_body(it, &style).grows);
    let relative = |axis: usize, side: &str| {
        let thousandths = number(style.get(&format!("mso-{side}-percent"))?)?;
        let base = style.get(&format!("mso-{side}-relative")).unwrap_or("page");
        let base = f64::from(relative_base(canvas.resolver.section, base)[axis]);
        let is_used = style.get("position").is_some() && (axis == 0 || !fits_text);
        (is_used && (1.0..=10_000.0).contains(&thousandths)).then_some(base * thousandths / 1000.0)
    };
    let (width, height) = (relative(0, "width"), relative(1, "height"));
    area = area.with_size((
        width.unwrap_or(area.width()),
        height.unwrap_or(area.height()),
    ));
    if let Some((before, share)) = rule_shares(vml, area.width()) {
        let [from, to] = [before, before + share].map(|share| share * USUAL_LINE);
        let rule = Rect::new(from, 0.0, to, area.height());
        canvas.vml_member(
            vml,
            &style,
            Place::new(rule.center(), rule.size(), Turn::default()),
        )?;
        let mut graphic = canvas.finish(Size::new(to, area.height()));
        graphic.share_of_line = Some((before + share) as f32);
        return Ok(Some((graphic, None)));
    }
    let turn = turn(&style);
    let mut room = area.size();
    if turn.is_sideways() {
        room = Size::new(room.height, room.width);
    }
    let place = Place::new(room.to_rect().center(), area.size(), turn);
    canvas.vml_member(vml, &style, place)?;
    let graphic = canvas.finish(room);
    let origin = page_point(area.center() - room.to_vec2() / 2.0);
    Ok(Some((graphic, Placement::of_vml(element, &style, origin))))
}

impl<'a> Canvas<'_, 'a> {
    /// Finds the `v:shapetype` of a shape. A type is written only once in a part, and that may be
    /// in markup that is not shown.
    fn with_type(&mut self, own: &'a Element, is_in_group: bool) -> Result<Vml<'a>, Error> {
        let mut inherited = None;
        if let Some(name) = own.attribute(Ns::None, "type") {
            let root = self.resolver.document.package.root(self.part)?;
            let types = self.resolver.drawings.shape_types.entry(self.part);
            let types = types.or_insert_with(|| {
                (root.descendants().filter(|it| it.is(Ns::Vml, "shapetype")))
                    .filter_map(|it| Some((it.attribute(Ns::None, "id")?.into_owned(), it)))
                    .collect()
            });
            inherited = types.get(name.trim_start_matches('#')).copied();
        }
        Ok(Vml {
            own,
            inherited,
            is_in_group,
        })
    }

    fn vml_member(&mut self, vml: Vml<'a>, style: &VmlStyle, place: Place) -> Result<(), Error> {
        if vml.own.local() == "group" {
            self.is_group = true;
            return self.vml_members(vml.own, place.space(vml.extent()));
        }
        let mut shape = Shape::plain(place);
        match geometry::of(vml, place.size) {
            Some(geometry) => shape.geometry = geometry,
            None => self.resolver.omit("the form of a shape"),
        }
        self.vml_paint(vml, &mut shape)?;
        shape.link = vml.get("href").and_then(|address| target(&address));
        if let Some(text) = vml.of_child("textpath", "string") {
            self.word_art(vml, &text, &shape);
            return Ok(());
        }
        // Word stores the strokes of ink as the shape's path too.
        if vml.own.child(Ns::VmlOffice, "ink").is_some() && vml.get("path").is_none() {
            self.resolver.omit("ink");
            return Ok(());
        }
        self.draw(&shape)?;

        let Some(text_box) = vml.own.child(Ns::Vml, "textbox") else {
            return Ok(());
        };
        let content = (text_box.descendants()).find(|it| it.is(Ns::W, "txbxContent"));
        let (content, mut body) = (
            content.filter(|it| !it.children().is_empty()),
            text_body(text_box, style),
        );
        if content.is_none() || VmlStyle::of(text_box).get("mso-next-textbox").is_some() {
            body.link = self.vml_link(vml.own)?;
        }
        if content.is_none() && body.link.is_none() {
            return Ok(());
        }
        self.text_box(&shape, content, body, None)
    }

    fn vml_members(&mut self, group: &'a Element, space: Space) -> Result<(), Error> {
        for member in group.children().iter().filter(|it| it.ns() == Ns::Vml) {
            let style = VmlStyle::of(member);
            let is_property = matches!(member.local(), "shapetype" | "fill" | "stroke" | "shadow");
            if !is_property && !is_hidden(&style) {
                let vml = self.with_type(member, true)?;
                self.vml_member(vml, &style, space.place(vml.area(&style), turn(&style)))?;
            }
        }
        Ok(())
    }
}

fn text_body(text_box: &Element, shape_style: &VmlStyle) -> TextBody {
    let style = VmlStyle::of(text_box);
    let insets = text_box.attribute(Ns::None, "inset").unwrap_or_default();
    let mut insets = insets.split(',').map(fine_length);
    let [left, top, right, bottom] =
        [7.2, 3.6, 7.2, 3.6].map(|usual| insets.next().flatten().unwrap_or(usual));
    let is_vertical = style
        .get("layout-flow")
        .is_some_and(|it| it.starts_with("vertical"));
    let anchor = shape_style.get("v-text-anchor").unwrap_or_default();
    TextBody {
        insets: Insets::new(left, top, right, bottom),
        quarter_turns: match style.get("mso-layout-flow-alt") {
            Some("bottom-to-top") => -1,
            _ => is_vertical.into(),
        },
        is_upright: true,
        vertical_share: match anchor.split('-').next() {
            Some("middle") => 0.5,
            Some("bottom") => 1.0,
            _ => 0.0,
        },
        wraps: shape_style.get("mso-wrap-style") != Some("none"),
        grows: style.get("mso-fit-shape-to-text").is_some_and(is_true),
        link: None,
    }
}
