//! The colours of drawings, which may be translucent.

use docx::wml::color::Rgb;
use image::Rgba;
use vello_cpu::color::{Srgb, parse_color};

use crate::page::Paint;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color {
    pub rgb: Rgb,
    pub opacity: f32,
}

impl From<Rgb> for Color {
    fn from(rgb: Rgb) -> Self {
        Self { rgb, opacity: 1.0 }
    }
}

impl Color {
    pub fn paint(self) -> Paint {
        Paint::Solid(self.rgb, self.opacity)
    }

    /// The colour mixed with white, or with black if `amount` is negative.
    pub fn lit(self, amount: f32) -> Self {
        let light = if amount < 0.0 { Rgb::BLACK } else { Rgb::WHITE };
        let rgb = self.rgb.mixed(light, amount.abs());
        Self { rgb, ..self }
    }

    pub fn faded(self, share: f32) -> Self {
        let opacity = (self.opacity * share).clamp(0.0, 1.0);
        Self { opacity, ..self }
    }

    pub fn mixed(self, other: Self, share: f32) -> Self {
        Self {
            rgb: self.rgb.mixed(other.rgb, share),
            opacity: self.opacity + (other.opacity - self.opacity) * share,
        }
    }

    pub fn pixel(self) -> Rgba<u8> {
        let [red, green, blue] = self.rgb.0;
        Rgba([red, green, blue, (self.opacity * 255.0).round() as u8])
    }

    pub fn over(self, ground: Rgb) -> Rgb {
        ground.mixed(self.rgb, self.opacity)
    }
}

/// A colour as CSS writes it, or one of Windows' own.
pub fn named(name: &str) -> Option<Rgb> {
    let name = name.to_ascii_lowercase();
    Some(match name.as_str() {
        "window" | "highlighttext" | "buttonhighlight" | "btnhighlight" => Rgb::WHITE,
        "windowtext" | "buttontext" | "btntext" | "infotext" | "menutext" => Rgb::BLACK,
        "buttonface" | "btnface" | "threedface" | "menu" => Rgb([240; 3]),
        "buttonshadow" | "btnshadow" | "graytext" => Rgb([160; 3]),
        "infobackground" | "infobk" => Rgb([255, 255, 225]),
        _ => {
            let color = parse_color(&name).ok()?.to_alpha_color::<Srgb>().to_rgba8();
            Rgb([color.r, color.g, color.b])
        }
    })
}
