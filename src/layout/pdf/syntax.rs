//! PDF's syntax for what is written by the million: operators, numbers and character codes.

use pdf_writer::Ref;

#[derive(Default)]
pub struct Syntax(pub Vec<u8>);

/// A character code of two bytes, as it is written within a literal string.
#[derive(Clone, Copy, Default)]
pub struct Escaped {
    bytes: [u8; 4],
    length: u8,
}

impl Escaped {
    pub fn new(code: u16) -> Self {
        let mut escaped = Self::default();
        for byte in code.to_be_bytes() {
            let written: &[u8] = match byte {
                b'(' | b')' | b'\\' => &[b'\\', byte],
                // Readers turn a bare carriage return into a line feed.
                b'\r' => b"\\r",
                _ => &[byte],
            };
            for &byte in written {
                escaped.bytes[usize::from(escaped.length)] = byte;
                escaped.length += 1;
            }
        }
        escaped
    }
}

impl Syntax {
    #[inline]
    pub fn word(&mut self, word: &str) -> &mut Self {
        self.0.extend_from_slice(word.as_bytes());
        self
    }

    /// Writes an integer, without a space after it.
    #[inline]
    pub fn integer(&mut self, value: impl Into<i64>) -> &mut Self {
        self.word(itoa::Buffer::new().format(value.into()))
    }

    /// Writes `value` divided by 10 to the power of `PLACES`, and then a space.
    #[inline]
    pub fn fixed<const PLACES: u32>(&mut self, value: i32) -> &mut Self {
        let mut unit = 10_u32.pow(PLACES);
        let (whole, mut fraction) = (value.unsigned_abs() / unit, value.unsigned_abs() % unit);
        if value < 0 {
            self.0.push(b'-');
        }
        if whole > 0 || fraction == 0 {
            self.integer(whole);
        }
        if fraction > 0 {
            self.0.push(b'.');
        }
        while fraction > 0 {
            unit /= 10;
            self.0.push(b'0' + (fraction / unit) as u8);
            fraction %= unit;
        }
        self.word(" ")
    }

    /// Writes a length to a hundredth of a point, and then a space.
    #[inline]
    pub fn length(&mut self, points: f64) -> &mut Self {
        self.fixed::<2>(hundredths(points))
    }

    pub fn point(&mut self, point: kurbo::Point) -> &mut Self {
        self.length(point.x).length(point.y)
    }

    pub fn reference(&mut self, id: Ref) -> &mut Self {
        self.integer(id.get()).word(" 0 R")
    }

    /// Writing all four bytes and taking some back is quicker than a copy of unknown length.
    #[inline(always)]
    pub fn code(&mut self, code: Escaped) {
        let end = self.0.len() + usize::from(code.length);
        self.0.extend_from_slice(&code.bytes);
        self.0.truncate(end);
    }

    /// Writes UTF-16 or character codes as a hexadecimal string.
    pub fn hex(&mut self, units: impl IntoIterator<Item = u16>) -> &mut Self {
        self.word("<");
        for unit in units {
            let digit = |shift: u16| b"0123456789ABCDEF"[usize::from(unit >> shift & 15)];
            self.0.extend_from_slice(&[12, 8, 4, 0].map(digit));
        }
        self.word(">")
    }

    /// Writes a text string (ISO 32000-1, 7.9.2.2).
    pub fn text(&mut self, text: &str) -> &mut Self {
        let text = within_limit(text);
        let is_plain = |byte| matches!(byte, b' '..=b'~') && !b"()\\".contains(&byte);
        if text.bytes().all(is_plain) {
            self.word("(").word(text).word(")")
        } else {
            self.hex([0xFEFF].into_iter().chain(text.encode_utf16()))
        }
    }
}

/// As much of `text` as surely fits in a string of 32,767 bytes (ISO 32000-1, annex C).
pub fn within_limit(text: &str) -> &str {
    &text[..text.floor_char_boundary(16_000)]
}

/// A length in hundredths of a point. It is kept within the range that every reader takes, which is
/// far beyond any page.
#[inline]
pub fn hundredths(points: f64) -> i32 {
    nearest(points * 100.0).clamp(-1_600_000, 1_600_000)
}

/// Rounds a number without `f64::round`, which is a call into the C library on the baseline x86-64.
#[inline]
pub fn nearest(value: f64) -> i32 {
    (value + 0.5_f64.copysign(value)) as i32
}
