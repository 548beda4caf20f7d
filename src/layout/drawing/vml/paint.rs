//! The fill, picture, line and shadow of a VML shape.

use docx::wml::color::Rgb;
use docx::xml::Ns;
use kurbo::{Rect, Vec2};

use super::{Vml, fine_length, fraction, is_true, number, pair};
use crate::Error;
use crate::drawing::canvas::Canvas;
use crate::drawing::color::{Color, named};
use crate::drawing::gradient::{Form, Gradient, MOST_STOPS};
use crate::drawing::line::{Arrow, Line, dashes, strands};
use crate::drawing::pixels::Recolor;
use crate::drawing::shape::{Fill, Shadow, Shape};

/// Reads a colour such as `red`, `#4f81bd [3204]`, or `fill darken(118)`, which refers to `fill`.
fn color(text: &str, fill: Rgb) -> Option<Rgb> {
    let mut words = text.split('[').next()?.split_whitespace();
    let base = match words.next()? {
        "fill" => fill,
        name => named(name).or_else(|| Rgb::parse(name))?,
    };
    let Some((change, amount)) = words.next().and_then(|it| it.split_once('(')) else {
        return Some(base);
    };
    let kept = (number(amount.trim_end_matches(')'))? / 255.0).clamp(0.0, 1.0);
    let light = if change == "darken" {
        Rgb::BLACK
    } else {
        Rgb::WHITE
    };
    Some(light.mixed(base, kept as f32))
}

impl Vml<'_> {
    fn fill_color(self) -> Rgb {
        let text = self.either("fillcolor", "fill", "color");
        (text.and_then(|it| color(&it, Rgb::WHITE))).unwrap_or(Rgb::WHITE)
    }

    fn share(self, child: &str, name: &str) -> Option<f64> {
        fraction(&self.of_child(child, name)?)
    }

    fn with_opacity(self, rgb: Rgb, child: &str) -> Color {
        Color::from(rgb).faded(self.share(child, "opacity").unwrap_or(1.0) as f32)
    }

    /// A picture's frame has neither fill nor line unless it asks for them.
    fn is_on(self, attribute: &str, child: &str) -> bool {
        let is_picture = self.own.local() == "image" || self.type_number() == Some(75);
        (self.either(attribute, child, "on")).map_or(!is_picture, |it| is_true(&it))
    }

    fn line(self) -> Option<Line> {
        if !self.is_on("stroked", "stroke") {
            return None;
        }
        let get = |name: &str| self.of_child("stroke", name).unwrap_or_default();
        let rgb = self.either("strokecolor", "stroke", "color");
        let rgb = rgb.and_then(|it| color(&it, self.fill_color()));
        let width = self.either("strokeweight", "stroke", "weight");
        let width = width.and_then(|it| fine_length(&it)).unwrap_or(0.75);
        let style = get("dashstyle");
        let custom: Vec<_> = style.split(' ').filter_map(number).take(16).collect();
        Some(Line {
            color: self.with_opacity(rgb.unwrap_or(Rgb::BLACK), "stroke"),
            width: width.clamp(0.0, 1584.0),
            dashes: if custom.len() > 1 {
                custom
            } else {
                dashes(&style)
            },
            is_round: get("endcap") == "round",
            strands: strands(&get("linestyle")),
            arrows: ["start", "end"].map(|end| {
                let get = |name| get(&format!("{end}arrow{name}"));
                Arrow::named(&get(""), &get("width"), &get("length"))
            }),
        })
    }

    /// The focus is where the second colour lies, between two runs of the first.
    fn gradient(self, first: Color, second: Color, is_radial: bool) -> Option<Gradient> {
        let listed = self.of_child("fill", "colors").unwrap_or_default();
        let listed = listed.split(';').take(MOST_STOPS).filter_map(|stop| {
            let (position, name) = stop.trim().split_once(' ')?;
            let position = fraction(position)?.clamp(0.0, 1.0);
            let opacity = first.mixed(second, position as f32).opacity;
            Some((
                position,
                Color::from(color(name, first.rgb)?).faded(opacity),
            ))
        });
        let mut stops: Vec<_> = listed.collect();
        if stops.is_empty() {
            stops = vec![(0.0, first), (1.0, second)];
        }
        let degrees = self.share("fill", "angle").unwrap_or(0.0);
        let focus = self.share("fill", "focus").unwrap_or(0.0);
        let is_mirrored = (0.25..0.75).contains(&focus.abs());
        let is_reversed = if is_mirrored {
            focus > 0.0
        } else {
            focus.abs() < 0.5
        } != (degrees < 0.0);
        let placed = |&(position, color): &(f64, Color)| {
            let position = if is_reversed != is_mirrored {
                1.0 - position
            } else {
                position
            };
            let places = if is_mirrored {
                [position / 2.0, 1.0 - position / 2.0]
            } else {
                [position; 2]
            };
            places.map(|place| (place, color))
        };
        let form = if is_radial {
            let [origin, size] = ["focusposition", "focussize"]
                .map(|name| pair(self.of_child("fill", name), fraction, 0.0));
            Form::Rectangular(Rect::from_origin_size(origin, size.to_vec2().to_size()))
        } else {
            Form::Linear {
                degrees: 90.0 - degrees,
                is_scaled: true,
            }
        };
        Gradient::new(stops.iter().flat_map(placed).collect(), form)
    }

    fn recolors(self) -> Vec<Recolor> {
        let is_on = |name| {
            self.of_child("imagedata", name)
                .is_some_and(|it| is_true(&it))
        };
        let key = (self.of_child("imagedata", "chromakey")).and_then(|it| color(&it, Rgb::WHITE));
        let gain = self.share("imagedata", "gain").unwrap_or(1.0) as f32;
        let brightness = self.share("imagedata", "blacklevel").unwrap_or(0.0) as f32 * 2.0;
        let recolors = [
            key.map(|key| Recolor::Replace(key, Color::from(key).faded(0.0))),
            (gain != 1.0 || brightness != 0.0).then_some(Recolor::Levels { gain, brightness }),
            is_on("grayscale").then_some(Recolor::Gray),
            is_on("bilevel").then_some(Recolor::Threshold(0.5)),
        ];
        recolors.into_iter().flatten().collect()
    }

    fn shadow(self) -> Option<Shadow> {
        self.of_child("shadow", "on").filter(|it| is_true(it))?;
        let rgb = (self.of_child("shadow", "color")).and_then(|it| color(&it, self.fill_color()));
        Some(Shadow {
            color: self.with_opacity(rgb.unwrap_or(Rgb([128; 3])), "shadow"),
            offset: pair(self.of_child("shadow", "offset"), fine_length, 2.0).to_vec2(),
            blur: 0.0,
        })
    }
}

impl<'a> Canvas<'_, 'a> {
    pub(super) fn vml_paint(&mut self, vml: Vml<'a>, shape: &mut Shape) -> Result<(), Error> {
        if vml.is_on("filled", "fill") {
            shape.fill = self.vml_fill(vml)?;
        }
        (shape.line, shape.shadow) = (vml.line(), vml.shadow());
        let extrusion = vml.own.child(Ns::VmlOffice, "extrusion");
        if extrusion.is_some_and(|it| is_true(&it.attribute(Ns::None, "on").unwrap_or_default())) {
            self.warn("a drawing's glow, reflection, soft edge or 3-D effect is left out");
        }
        let is_image = vml.own.local() == "image";
        if let Some(data) = vml.child("imagedata").or(is_image.then_some(vml.own))
            && let Some(mut image) = self.picture(data)?
        {
            let crop = ["cropleft", "croptop", "cropright", "cropbottom"];
            image.crop = crop.map(|side| vml.share("imagedata", side).unwrap_or(0.0));
            image.recolors = vml.recolors();
            shape.image = Some(image);
        }
        Ok(())
    }

    fn vml_fill(&mut self, vml: Vml<'a>) -> Result<Option<Fill>, Error> {
        let first = vml.with_opacity(vml.fill_color(), "fill");
        let Some(fill) = vml.child("fill") else {
            return Ok(Some(Fill::Solid(first)));
        };
        let second = (vml.of_child("fill", "color2")).and_then(|it| color(&it, first.rgb));
        let opacity = fill
            .attribute(Ns::VmlOffice, "opacity2")
            .and_then(|it| fraction(&it));
        let second = Color::from(second.unwrap_or(Rgb::WHITE)).faded(opacity.unwrap_or(1.0) as f32);
        let kind = vml.of_child("fill", "type").unwrap_or_default();
        if kind.starts_with("gradient") {
            return Ok(vml
                .gradient(first, second, kind == "gradientRadial")
                .map(Fill::Gradient));
        }
        if matches!(&*kind, "frame" | "tile" | "pattern")
            && let Some(mut image) = self.picture(fill)?
        {
            image.opacity = first.opacity;
            image.tiles = (kind != "frame").then_some(Vec2::new(1.0, 1.0));
            if kind != "pattern" {
                return Ok(Some(Fill::Image(image)));
            }
            image.recolors = vec![Recolor::Duotone(second, first.rgb.into())];
            return Ok(Some(Fill::Pattern(image, first.mixed(second, 0.5))));
        }
        Ok(Some(Fill::Solid(first)))
    }
}
