//! DrawingML's fills, lines and effects, a shape's own or those of its style in the theme.

use docx::wml::color::Rgb;
use docx::xml::Element;
use kurbo::{Rect, Vec2};

use super::{child, degrees, flag, length, number, share, sides, text};
use crate::Error;
use crate::drawing::canvas::Canvas;
use crate::drawing::color::Color;
use crate::drawing::gradient::{Form, Gradient, MOST_STOPS, pattern};
use crate::drawing::line::{Arrow, Line, dashes, strands};
use crate::drawing::picture::Image;
use crate::drawing::pixels::Recolor;
use crate::drawing::plain_children;
use crate::drawing::shape::{Fill, Shadow};

/// Whether an element is one of DrawingML's kinds of fill.
pub fn is_fill(element: &Element) -> bool {
    matches!(
        element.local(),
        "noFill" | "solidFill" | "gradFill" | "blipFill" | "pattFill" | "grpFill"
    )
}

impl<'a> Canvas<'_, 'a> {
    /// The entry of the theme that a shape's style refers to, and the colour that it is given
    /// (ECMA-376 20.1.4.2.10).
    fn themed(
        &self,
        style: Option<&Element>,
        reference: &str,
        list: &str,
    ) -> Option<(&'a Element, Option<Color>)> {
        let reference = child(style?, reference)?;
        let (list, index) = match number(reference, "idx")? as usize {
            index @ 1001.. => ("bgFillStyleLst", index - 1001),
            index => (list, index.checked_sub(1)?),
        };
        let list = child(self.resolver.cascade.theme.scheme("fmtScheme")?, list)?;
        Some((list.children().get(index)?, self.color(reference, None)))
    }

    pub(super) fn shape_fill(
        &mut self,
        properties: &Element,
        style: Option<&Element>,
        group: Option<&Fill>,
    ) -> Result<Option<Fill>, Error> {
        if let Some(own) = self.own_fill(properties, None, group)? {
            return Ok(own);
        }
        match self.themed(style, "fillRef", "fillStyleLst") {
            Some((fill, color)) if fill.local() == "blipFill" => {
                self.warn("a theme's texture is drawn as a plain colour");
                Ok(color.map(Fill::Solid))
            }
            Some((fill, color)) => self.fill_of(fill, color, None),
            None => Ok(None),
        }
    }

    /// The fill among an element's children. The outer `None` means that the element says nothing
    /// of a fill, and the inner one that it has none.
    pub(in crate::drawing) fn own_fill(
        &mut self,
        parent: &Element,
        placeholder: Option<Color>,
        group: Option<&Fill>,
    ) -> Result<Option<Option<Fill>>, Error> {
        let fill = plain_children(parent).find(|child| is_fill(child));
        (fill.map(|fill| self.fill_of(fill, placeholder, group))).transpose()
    }

    fn fill_of(
        &mut self,
        fill: &Element,
        placeholder: Option<Color>,
        group: Option<&Fill>,
    ) -> Result<Option<Fill>, Error> {
        Ok(match fill.local() {
            "solidFill" => self.color(fill, placeholder).map(Fill::Solid),
            "blipFill" => self.image(fill, placeholder)?.map(Fill::Image),
            "grpFill" => group.cloned(),
            "gradFill" => self.gradient(fill, placeholder).map(Fill::Gradient),
            "pattFill" => {
                let color = |name, usual: Rgb| {
                    let color = child(fill, name).and_then(|it| self.color(it, placeholder));
                    color.unwrap_or(usual.into())
                };
                let (ink, ground) = (color("fgClr", Rgb::BLACK), color("bgClr", Rgb::WHITE));
                let tile = pattern(&text(fill, "prst"), ink, ground)?;
                Some(Fill::Pattern(tile, ink.mixed(ground, 0.5)))
            }
            _ => None,
        })
    }

    /// Reads the picture of a `blipFill`.
    pub(super) fn image(
        &mut self,
        fill: &Element,
        placeholder: Option<Color>,
    ) -> Result<Option<Image>, Error> {
        let Some(blip) = child(fill, "blip") else {
            return Ok(None);
        };
        let Some(mut image) = self.picture(blip)? else {
            return Ok(None);
        };
        // The rectangle that is stretched over amounts to a second crop.
        let mut crop = sides(child(fill, "srcRect"));
        let inset = sides(child(fill, "stretch").and_then(|it| child(it, "fillRect")));
        for (near, far) in [(0, 2), (1, 3)] {
            let scale = (1.0 - crop[near] - crop[far]) / (1.0 - inset[near] - inset[far]);
            crop[near] -= inset[near] * scale;
            crop[far] -= inset[far] * scale;
        }
        let opacity = child(blip, "alphaModFix").and_then(|it| share(it, "amt"));
        image.crop = crop;
        image.opacity = opacity.unwrap_or(1.0).clamp(0.0, 1.0) as f32;
        image.tiles = child(fill, "tile").map(|tile| {
            let [across, down] = ["sx", "sy"].map(|name| share(tile, name).unwrap_or(1.0));
            Vec2::new(across, down)
        });
        let recolors = (blip.children().iter()).filter_map(|it| self.recolor(it, placeholder));
        image.recolors = recolors.take(8).collect();
        Ok(Some(image))
    }

    fn recolor(&self, effect: &Element, placeholder: Option<Color>) -> Option<Recolor> {
        let amount = |name| share(effect, name).unwrap_or(0.0).clamp(-1.0, 1.0) as f32;
        let color = |name| self.color(child(effect, name)?, placeholder);
        Some(match effect.local() {
            "grayscl" => Recolor::Gray,
            "biLevel" => Recolor::Threshold(amount("thresh")),
            "lum" if amount("bright") != 0.0 || amount("contrast") != 0.0 => Recolor::Levels {
                gain: match amount("contrast") {
                    contrast @ ..0.0 => 1.0 + contrast,
                    contrast => (1.0 - contrast).max(0.004).recip(),
                },
                brightness: amount("bright"),
            },
            "duotone" => {
                let mut colors =
                    (effect.children().iter()).filter_map(|it| self.color_of(it, placeholder));
                Recolor::Duotone(colors.next()?, colors.next()?)
            }
            "clrChange" => Recolor::Replace(color("clrFrom")?.rgb, color("clrTo")?),
            _ => return None,
        })
    }

    fn gradient(&self, fill: &Element, placeholder: Option<Color>) -> Option<Gradient> {
        let stops = child(fill, "gsLst")?.children().iter().take(MOST_STOPS);
        let stops =
            stops.filter_map(|stop| Some((share(stop, "pos")?, self.color(stop, placeholder)?)));
        let form = if let Some(path) = child(fill, "path") {
            let [left, top, right, bottom] = sides(child(path, "fillToRect"));
            let focus = Rect::new(left, top, 1.0 - right, 1.0 - bottom).abs();
            if text(path, "path") == "circle" {
                Form::Circular(focus.center())
            } else {
                Form::Rectangular(focus)
            }
        } else {
            let linear = child(fill, "lin");
            Form::Linear {
                degrees: linear.map_or(90.0, |it| degrees(it, "ang").unwrap_or(0.0)),
                is_scaled: linear.and_then(|it| flag(it, "scaled")).unwrap_or(false),
            }
        };
        Gradient::new(stops.collect(), form)
    }

    /// Each property of a line is the shape's own, or else its style's.
    pub(in crate::drawing) fn outline(
        &mut self,
        properties: &Element,
        style: Option<&Element>,
    ) -> Result<Option<Line>, Error> {
        let (themed, placeholder) = self.themed(style, "lnRef", "lnStyleLst").unzip();
        let layers = || child(properties, "ln").into_iter().chain(themed);
        let part = |name| layers().find_map(|line| child(line, name));
        let Some(fill) =
            layers().find_map(|line| plain_children(line).find(|child| is_fill(child)))
        else {
            return Ok(None);
        };
        let fill = self.fill_of(fill, placeholder.flatten(), None)?;
        let Some(color) = fill.as_ref().and_then(Fill::color) else {
            return Ok(None);
        };
        let dashes = match part("custDash") {
            Some(custom) => (custom.children().iter().take(16))
                .flat_map(|dash| ["d", "sp"].map(|name| share(dash, name).unwrap_or(1.0)))
                .collect(),
            None => part("prstDash").map_or(Vec::new(), |it| dashes(&text(it, "val"))),
        };
        let arrow = |end| Arrow::named(&text(end, "type"), &text(end, "w"), &text(end, "len"));
        let width = layers().find_map(|line| length(line, "w"));
        let named = |name| {
            let mut values = layers().map(|line| text(line, name));
            values.find(|value| !value.is_empty()).unwrap_or_default()
        };
        Ok(Some(Line {
            color,
            width: width.unwrap_or(0.75).clamp(0.0, 1584.0),
            dashes,
            is_round: named("cap") == "rnd",
            strands: strands(&named("cmpd")),
            arrows: ["headEnd", "tailEnd"].map(|name| part(name).and_then(arrow)),
        }))
    }

    /// Reads the shadow of a shape. Any other effect only causes a warning.
    pub(super) fn effects(
        &mut self,
        properties: &Element,
        style: Option<&Element>,
    ) -> Option<Shadow> {
        let (themed, placeholder) = self.themed(style, "effectRef", "effectStyleLst").unzip();
        let part = |name| child(properties, name).or_else(|| child(themed?, name));
        let list = part("effectLst");
        let effects = list.map_or(&[][..], Element::children);
        let is_left_out = |effect: &Element| effect.local() != "outerShdw";
        let is_raised = part("sp3d").is_some_and(|it| !it.children().is_empty());
        if is_raised || effects.iter().any(is_left_out) {
            self.warn("a drawing's glow, reflection, soft edge or 3-D effect is left out");
        }
        let shadow = child(list?, "outerShdw")?;
        let direction = degrees(shadow, "dir").unwrap_or(0.0).to_radians();
        Some(Shadow {
            color: self.color(shadow, placeholder.flatten())?,
            offset: Vec2::from_angle(direction) * length(shadow, "dist").unwrap_or(0.0),
            blur: length(shadow, "blurRad").unwrap_or(0.0).clamp(0.0, 100.0),
        })
    }
}
