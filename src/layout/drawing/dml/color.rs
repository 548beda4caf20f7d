//! DrawingML's colours and their transforms (ECMA-376 20.1.2.3).

use docx::wml::color::Rgb;
use docx::xml::Element;
use vello_cpu::color::{ColorSpace, Hsl, Srgb};

use super::{degrees, share, text};
use crate::drawing::canvas::Canvas;
use crate::drawing::color::{Color, named};
use crate::drawing::plain_children;

type Channels = [f32; 3];

fn rounded(channels: Channels) -> Rgb {
    Rgb(channels.map(|channel| (channel * 255.0).round() as u8))
}

/// The channels after one transform. Tints and shades are mixed in linear light.
fn transformed(channels: Channels, transform: &Element) -> Channels {
    let value = share(transform, "val").unwrap_or(0.0) as f32;
    let angle = degrees(transform, "val").unwrap_or(0.0) as f32;
    let linear = |change: &dyn Fn(f32) -> f32| {
        Srgb::from_linear_srgb(Srgb::to_linear_srgb(channels).map(change))
    };
    let hsl = |index: usize, factor: f32, offset: f32| {
        let mut hsl = Srgb::convert::<Hsl>(channels);
        hsl[index] = hsl[index] * factor + offset;
        let [hue, saturation, luminance] = hsl;
        // Office lets the saturation pass its maximum, and clips the channels.
        Hsl::convert::<Srgb>([hue, saturation.max(0.0), luminance.clamp(0.0, 100.0)])
    };
    let [red, green, blue] = channels;
    let changed = match transform.local() {
        "tint" => linear(&|channel| 1.0 - (1.0 - channel) * value),
        "shade" => linear(&|channel| channel * value),
        "inv" => channels.map(|channel| 1.0 - channel),
        "gray" => [0.3 * red + 0.59 * green + 0.11 * blue; 3],
        "comp" => hsl(0, 1.0, 180.0),
        "hue" => hsl(0, 0.0, angle),
        "hueOff" => hsl(0, 1.0, angle),
        "hueMod" => hsl(0, value, 0.0),
        "sat" => hsl(1, 0.0, value * 100.0),
        "satOff" => hsl(1, 1.0, value * 100.0),
        "satMod" => hsl(1, value, 0.0),
        "lum" => hsl(2, 0.0, value * 100.0),
        "lumOff" => hsl(2, 1.0, value * 100.0),
        "lumMod" => hsl(2, value, 0.0),
        _ => channels,
    };
    changed.map(|channel| channel.clamp(0.0, 1.0))
}

impl Canvas<'_, '_> {
    /// The colour among an element's children. In a theme's styles, `phClr` stands for
    /// `placeholder`.
    pub(super) fn color(&self, parent: &Element, placeholder: Option<Color>) -> Option<Color> {
        plain_children(parent).find_map(|child| self.color_of(child, placeholder))
    }

    pub(super) fn color_of(&self, element: &Element, placeholder: Option<Color>) -> Option<Color> {
        let value = text(element, "val");
        let part = |name| share(element, name).unwrap_or(0.0) as f32;
        let base: Color = match element.local() {
            "srgbClr" => Rgb::parse(&value)?.into(),
            "schemeClr" if value == "phClr" => placeholder?,
            "schemeClr" => {
                let is_light = value.starts_with("bg") || value.starts_with("lt");
                let usual = if is_light { Rgb::WHITE } else { Rgb::BLACK };
                let themed = self.resolver.cascade.theme.color(&value);
                themed.unwrap_or(usual).into()
            }
            "sysClr" => (Rgb::parse(&text(element, "lastClr")).or_else(|| named(&value))?).into(),
            "prstClr" => {
                let short = [("dk", "dark"), ("lt", "light"), ("med", "medium")];
                let mut spelled = (short.iter())
                    .filter_map(|(short, long)| named(&value.replacen(short, long, 1)));
                named(&value).or_else(|| spelled.next())?.into()
            }
            "scrgbClr" => rounded(Srgb::from_linear_srgb(["r", "g", "b"].map(part))).into(),
            "hslClr" => {
                let hue = degrees(element, "hue").unwrap_or(0.0) as f32;
                let hsl = [hue, part("sat") * 100.0, part("lum") * 100.0];
                rounded(Hsl::convert::<Srgb>(hsl)).into()
            }
            _ => return None,
        };
        let mut channels = base.rgb.0.map(|channel| f32::from(channel) / 255.0);
        let mut opacity = base.opacity;
        for transform in element.children() {
            let value = share(transform, "val").unwrap_or(1.0) as f32;
            match transform.local() {
                "alpha" => opacity = value,
                "alphaMod" => opacity *= value,
                "alphaOff" => opacity += value,
                _ => channels = transformed(channels, transform),
            }
        }
        Some(Color::from(rounded(channels)).faded(opacity))
    }
}
