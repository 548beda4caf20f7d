//! Word's units of length.

use crate::xml::{Element, Ns};

/// A length on the page. There are 72 to the inch.
pub type Points = f32;

/// Twentieths of a point, in which WordprocessingML measures text and pages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Twips(pub i64);

/// English Metric Units, in which DrawingML measures. There are 12,700 to the point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Emu(pub i64);

/// The largest length that Word accepts: 22 inches.
pub const MAX_TWIPS: i64 = 31_680;
const EMU_PER_TWIP: i64 = 635;

/// The twips in one of a unit (ECMA-376 22.9.2.15), or in a pixel of CSS.
pub fn twips_in(unit: &str) -> Option<f64> {
    Some(match unit {
        "pt" => 20.0,
        "px" => 15.0,
        "pc" | "pi" => 240.0,
        "in" => 1440.0,
        "cm" => 1440.0 / 2.54,
        "mm" => 144.0 / 2.54,
        _ => return None,
    })
}

impl Twips {
    /// The nearest to a length.
    pub fn of(length: Points) -> Self {
        Self((length * 20.0).round() as i64)
    }

    pub fn points(self) -> Points {
        self.0 as f32 / 20.0
    }

    pub fn emu(self) -> Emu {
        Emu(self.0.saturating_mul(EMU_PER_TWIP))
    }
}

impl Emu {
    pub fn points(self) -> Points {
        (self.0 as f64 / 12_700.0) as f32
    }

    pub fn twips(self) -> Twips {
        Twips(self.0 / EMU_PER_TWIP)
    }

    /// The length in pixels, of which there are 96 to the inch.
    pub fn pixels(self) -> i64 {
        self.0 / 9525
    }
}

impl Element {
    /// A length in twips, which may be written with a unit.
    pub fn w_length(&self, attribute: &str) -> Option<i64> {
        let value = self.w_attribute(attribute)?;
        let number = value.trim_end_matches(char::is_alphabetic);
        let unit = match &value[number.len()..] {
            "" => 1.0,
            unit => twips_in(unit)?,
        };
        // Saturating at 32 bits keeps sums of lengths from overflowing.
        Some(i64::from(
            (number.parse::<f64>().ok()? * unit).round() as i32
        ))
    }

    /// A WordprocessingML length, held to the range that Word accepts.
    pub fn w_points(&self, attribute: &str) -> Option<Points> {
        let twips = self.w_length(attribute)?;
        Some(Twips(twips.clamp(-MAX_TWIPS, MAX_TWIPS)).points())
    }

    /// A DrawingML length. ECMA-376 20.1.10.16 bounds a coordinate; 32 bits are ample on a page.
    pub fn emu_points(&self, attribute: &str) -> Option<Points> {
        let emu: i64 = self.attribute(Ns::None, attribute)?.trim().parse().ok()?;
        Some(Emu(emu.clamp(i32::MIN.into(), i32::MAX.into())).points())
    }
}
