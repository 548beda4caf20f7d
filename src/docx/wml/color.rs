//! Colours, as WordprocessingML writes them.

use super::theme::Theme;
use crate::xml::Element;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rgb(pub [u8; 3]);

impl Rgb {
    pub const BLACK: Self = Self([0; 3]);
    pub const WHITE: Self = Self([255; 3]);

    /// Reads six hexadecimal digits. Anything else, such as `auto`, is no colour.
    pub fn parse(text: &str) -> Option<Self> {
        let mut channels = [0; 3];
        hex::decode_to_slice(text.trim().trim_start_matches('#'), &mut channels).ok()?;
        Some(Self(channels))
    }

    /// The colours of the highlighter (ECMA-376 17.18.40).
    pub fn highlight(name: &str) -> Option<Self> {
        Some(Self(match name {
            "black" => [0, 0, 0],
            "blue" => [0, 0, 255],
            "cyan" => [0, 255, 255],
            "green" => [0, 255, 0],
            "magenta" => [255, 0, 255],
            "red" => [255, 0, 0],
            "yellow" => [255, 255, 0],
            "white" => [255, 255, 255],
            "darkBlue" => [0, 0, 128],
            "darkCyan" => [0, 128, 128],
            "darkGreen" => [0, 128, 0],
            "darkMagenta" => [128, 0, 128],
            "darkRed" => [128, 0, 0],
            "darkYellow" => [128, 128, 0],
            "darkGray" => [128, 128, 128],
            "lightGray" => [192, 192, 192],
            _ => return None,
        }))
    }

    /// The colour that an element gives by value, or by the theme attributes named in `themed`:
    /// the colour's name, its tint and its shade. The theme wins (ECMA-376 17.3.2.6).
    pub fn of(element: &Element, value: &str, themed: [&str; 3], theme: &Theme) -> Option<Self> {
        let [name, tint, shade] = themed.map(|name| element.w_attribute(name));
        let share = |digits: &str| Some(f32::from(u8::from_str_radix(digits, 16).ok()?) / 255.0);
        let Some(base) = name.and_then(|name| theme.color(&name)) else {
            return Self::parse(&element.w_attribute(value)?);
        };
        Some(
            match (
                tint.as_deref().and_then(share),
                shade.as_deref().and_then(share),
            ) {
                (Some(tint), _) => base.with_luminance(tint, 1.0 - tint),
                (_, Some(shade)) => base.with_luminance(shade, 0.0),
                _ => base,
            },
        )
    }

    /// This colour with a share of `other` mixed in.
    pub fn mixed(self, other: Self, share: f32) -> Self {
        let mix = |own: u8, other: u8| f32::from(own) * (1.0 - share) + f32::from(other) * share;
        Self(std::array::from_fn(|index| {
            mix(self.0[index], other.0[index]).round() as u8
        }))
    }

    /// The colour of this hue and saturation, with the HSL luminance multiplied and then added to.
    pub fn with_luminance(self, factor: f32, offset: f32) -> Self {
        let channels = self.0.map(|channel| f32::from(channel) / 255.0);
        let most = channels.into_iter().fold(0.0, f32::max);
        let least = channels.into_iter().fold(1.0, f32::min);
        let old = (most + least) / 2.0;
        let new = (old * factor + offset).clamp(0.0, 1.0);
        let reach = |luminance: f32| 1.0 - (2.0 * luminance - 1.0).abs();
        let stretch = if most > least {
            reach(new) / reach(old)
        } else {
            0.0
        };
        Self(channels.map(|channel| ((new + (channel - old) * stretch) * 255.0).round() as u8))
    }

    /// Whether Word sets automatic text in white on this background.
    pub fn is_dark(self) -> bool {
        let [red, green, blue] = self.0.map(u32::from);
        (299 * red + 587 * green + 114 * blue) / 1000 < 76
    }
}
