//! The symbol that a `DISPLAYBARCODE` field stands for ([MS-OI29500] 3.1.3.2.7).

use barcoders::sym::{codabar::Codabar, code39::Code39, code128::Code128};
use barcoders::sym::{ean8::EAN8, ean13::EAN13, tf::TF};
use fast_qr::{ECL, QRBuilder};

use super::Instruction;
use crate::wml::color::Rgb;
use crate::wml::units::{Points, Twips};

/// The specification gives no sizes. A phone reads these from the output of an office printer.
const QR_MODULE: Points = 2.4;
const BAR_MODULE: Points = 0.96;
const BAR_HEIGHT: Points = 36.0;
/// The light margin that a scanner needs, in modules (ISO/IEC 18004, ISO/IEC 15420).
const QR_MARGIN: usize = 4;
const BAR_MARGIN: usize = 11;
/// There are enough pixels that a viewer which smooths a picture leaves the edges sharp.
const PIXELS_PER_MODULE: usize = 8;
/// The longest text of a Code 128, which has no limit of its own. The other kinds of bars have the
/// same limit or a lower one.
const MAX_CHARACTERS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbology {
    Qr,
    Code128,
    Code39,
    Codabar,
    Ean13,
    Ean8,
    UpcA,
    UpcE,
    Itf14,
}

/// A grid of dark and light modules, with its margin. A code of bars has one row.
pub struct Barcode {
    modules: Vec<bool>,
    pub columns: usize,
    pub width: Points,
    pub height: Points,
    pub ink: Rgb,
    pub ground: Rgb,
    /// What a scanner reads, with any check digit.
    pub text: String,
    /// Whether that is printed under it.
    pub shows_text: bool,
    pub quarter_turns: u8,
}

impl Symbology {
    /// Finds a symbology by Word's name for it, in any letter case and with or without a hyphen.
    pub fn named(name: &str) -> Result<Self, String> {
        Ok(match &*name.to_ascii_uppercase().replace(['-', ' '], "") {
            "QR" => Self::Qr,
            "CODE128" => Self::Code128,
            "CODE39" => Self::Code39,
            "NW7" | "CODABAR" => Self::Codabar,
            "EAN13" | "JAN13" => Self::Ean13,
            "EAN8" | "JAN8" => Self::Ean8,
            "UPCA" => Self::UpcA,
            "UPCE" => Self::UpcE,
            "ITF14" | "CASE" => Self::Itf14,
            _ => {
                return Err(format!(
                    "\"{name:.20}\" is not one of the barcodes QR, CODE128, CODE39, NW7, EAN13, EAN8, UPCA, UPCE and ITF14"
                ));
            }
        })
    }

    /// The number of digits in a code of this type, with the check digit, if that number is fixed.
    fn digits(self) -> Option<usize> {
        match self {
            Self::Ean8 | Self::UpcE => Some(8),
            Self::UpcA => Some(12),
            Self::Ean13 => Some(13),
            Self::Itf14 => Some(14),
            Self::Qr | Self::Code128 | Self::Code39 | Self::Codabar => None,
        }
    }

    fn takes(self) -> String {
        match (self, self.digits()) {
            (_, Some(count)) => format!("{} digits, or {count} with the check digit", count - 1),
            (Self::Code39, _) => "up to 256 capitals, digits, spaces and -.$/+%".into(),
            (Self::Codabar, _) => "up to 254 digits and -$:/.+".into(),
            (Self::Code128, _) => "up to 256 printable ASCII characters".into(),
            _ => "up to 2,953 bytes, and fewer with more error correction".into(),
        }
    }
}

impl Barcode {
    pub fn of(field: &Instruction) -> Result<Self, String> {
        let argument = |index: usize| field.arguments.get(index).map_or("", String::as_str);
        let symbology = Symbology::named(argument(1))?;
        let mut text = argument(0).to_owned();
        // `\x` asks for a wrong check digit to be mended.
        if field.has('x') && symbology.digits() == Some(text.len()) {
            text.pop();
        }
        let mut code = Self::new(&text, symbology, field.value('q'))?;
        let number = |switch| field.value(switch)?.parse::<i64>().ok();
        let scale = number('s').map_or(1.0, |percent| percent.clamp(10, 1000) as f32 / 100.0);
        code.width *= scale;
        code.height = match number('h').filter(|_| symbology != Symbology::Qr) {
            Some(twips) => Twips(twips.clamp(20, 31_680)).points(),
            None => code.height * scale,
        };
        let color = |switch| {
            let digits = field.value(switch)?.to_ascii_lowercase();
            Rgb::parse(&format!("{:0>6}", digits.trim_start_matches("0x")))
        };
        code.ink = color('f').unwrap_or(code.ink);
        code.ground = color('b').unwrap_or(code.ground);
        code.shows_text = field.has('t') && symbology != Symbology::Qr;
        code.quarter_turns = number('r').map_or(0, |turns| turns.rem_euclid(4) as u8);
        Ok(code)
    }

    /// `level` is the error correction of a QR code: L, M, Q or H, or else 0 to 3.
    pub fn new(text: &str, symbology: Symbology, level: Option<&str>) -> Result<Self, String> {
        let unfit = || {
            let takes = symbology.takes();
            format!("\"{text:.40}\" does not fit this barcode, which takes {takes}")
        };
        let mut text = text.to_owned();
        let (modules, columns, width, height);
        if symbology == Symbology::Qr {
            (modules, columns) = qr(&text, qr_level(level)?).ok_or_else(unfit)?;
            width = columns as f32 * QR_MODULE;
            height = width;
        } else {
            if let Some(count) = symbology.digits() {
                let digits = text.replace([' ', '-'], "");
                text = with_check_digit(&digits, symbology, count).ok_or_else(unfit)?;
                if digits.len() == count && digits != text {
                    return Err(format!("\"{digits}\" has a wrong check digit"));
                }
            }
            let bars = bars(&text, symbology).ok_or_else(unfit)?;
            let all = [&[0; BAR_MARGIN], &bars[..], &[0; BAR_MARGIN]].concat();
            modules = Vec::from_iter(all.into_iter().map(|bar| bar == 1));
            columns = modules.len();
            (width, height) = (columns as f32 * BAR_MODULE, BAR_HEIGHT);
        }
        Ok(Self {
            modules,
            columns,
            width,
            height,
            ink: Rgb::BLACK,
            ground: Rgb::WHITE,
            text,
            shows_text: false,
            quarter_turns: 0,
        })
    }

    /// The rows of modules from the top. A dark module is true.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[bool]> {
        self.modules.chunks(self.columns)
    }

    /// What stands for it where it cannot be seen.
    pub fn description(&self) -> String {
        let words = Vec::from_iter(self.text.split_whitespace());
        format!("Barcode: {:.200}", words.join(" "))
    }

    /// A picture of its modules, turned clockwise by [`Self::quarter_turns`].
    pub fn png(&self) -> Vec<u8> {
        let mut rows = Vec::from_iter(self.rows().map(<[bool]>::to_vec));
        for _ in 0..self.quarter_turns {
            let turned = |column| rows.iter().rev().map(|row| row[column]).collect();
            rows = (0..rows[0].len()).map(turned).collect();
        }
        let pixels = |modules: usize| (modules * PIXELS_PER_MODULE) as u32;
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, pixels(rows[0].len()), pixels(rows.len()));
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_depth(png::BitDepth::One);
        encoder.set_palette([self.ground.0, self.ink.0].concat());
        // The eight pixels of a module are one byte.
        let lines = rows.iter().flat_map(|row| [row; PIXELS_PER_MODULE]);
        let data = Vec::from_iter(lines.flatten().map(|&is_dark| 0xFF * u8::from(is_dark)));
        (encoder.write_header())
            .and_then(|mut writer| writer.write_image_data(&data))
            .expect("the data has the size of the picture");
        file
    }
}

fn qr_level(name: Option<&str>) -> Result<ECL, String> {
    Ok(match &*name.unwrap_or("M").to_ascii_uppercase() {
        "L" | "0" => ECL::L,
        "M" | "1" => ECL::M,
        "Q" | "2" => ECL::Q,
        "H" | "3" => ECL::H,
        other => return Err(format!("\"{other:.20}\" is not a level: L, M, Q or H")),
    })
}

/// The modules, and how many make a row.
fn qr(text: &str, level: ECL) -> Option<(Vec<bool>, usize)> {
    let code = QRBuilder::new(text).ecl(level).build().ok()?;
    let side = code.size + 2 * QR_MARGIN;
    let mut modules = vec![false; side * side];
    for row in 0..code.size {
        for column in 0..code.size {
            modules[(row + QR_MARGIN) * side + column + QR_MARGIN] = code[row][column].value();
        }
    }
    Some((modules, side))
}

/// The `count` digits, of which the last is computed (GS1 General Specifications, 7.9.1).
fn with_check_digit(digits: &str, symbology: Symbology, count: usize) -> Option<String> {
    let digits = match (symbology, digits.len()) {
        (Symbology::UpcE, 6) => &format!("0{digits}"),
        _ => digits,
    };
    let fits = digits.bytes().all(|byte| byte.is_ascii_digit()) && digits.len() <= count;
    let payload = digits.get(..count - 1).filter(|_| fits)?;
    let summed = match symbology {
        Symbology::UpcE => &expanded(payload),
        _ => payload,
    };
    let weighted = summed.bytes().rev().zip([3, 1].into_iter().cycle());
    let sum: u32 = weighted
        .map(|(digit, by)| u32::from(digit - b'0') * by)
        .sum();
    Some(format!("{payload}{}", (10 - sum % 10) % 10))
}

/// The eleven digits of the UPC-A that seven of a UPC-E stand for (ISO/IEC 15420, 4.4.4).
fn expanded(short: &str) -> String {
    match &short[6..] {
        last @ ("0" | "1" | "2") => [&short[..3], last, "0000", &short[3..6]].concat(),
        "3" => [&short[..4], "00000", &short[4..6]].concat(),
        "4" => [&short[..5], "00000", &short[5..6]].concat(),
        last => [&short[..6], "0000", last].concat(),
    }
}

/// A 1 for each dark module, and a 0 for each light one.
fn bars(text: &str, symbology: Symbology) -> Option<Vec<u8>> {
    Some(match symbology {
        Symbology::Qr => return None,
        Symbology::Code128 => Code128::new(code_sets(text)?).ok()?.encode(),
        Symbology::Code39 => Code39::new(text.trim_matches('*')).ok()?.encode(),
        Symbology::Codabar => {
            let is_guard = |character| matches!(character, 'A'..='D');
            let has_guards =
                text.len() > 2 && text.starts_with(is_guard) && text.ends_with(is_guard);
            let whole = if has_guards {
                text
            } else {
                &format!("A{text}A")
            };
            let inner = whole.get(1..whole.len() - 1)?;
            Codabar::new(whole)
                .ok()
                .filter(|_| !inner.contains(is_guard))?
                .encode()
        }
        Symbology::Ean13 => EAN13::new(text).ok()?.encode(),
        Symbology::UpcA => EAN13::new(format!("0{text}")).ok()?.encode(),
        Symbology::Ean8 => EAN8::new(text).ok()?.encode(),
        Symbology::Itf14 => TF::interleaved(text).ok()?.encode(),
        Symbology::UpcE => upc_e(text.as_bytes())?,
    })
}

/// The text with the encoder's marks for code set B, and for set C where pairs of digits save room.
fn code_sets(mut text: &str) -> Option<String> {
    const SET_B: char = 'Ɓ';
    const SET_C: char = 'Ć';
    if text.len() > MAX_CHARACTERS || !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return None;
    }
    let (mut marked, mut current) = (String::new(), None);
    while !text.is_empty() {
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let (set, length) = match digits {
            4.. => (SET_C, digits / 2 * 2),
            _ => (SET_B, 1),
        };
        marked.extend((current.replace(set) != Some(set)).then_some(set));
        marked += &text[..length];
        text = &text[length..];
    }
    Some(marked)
}

/// The bars of a UPC-E code. Its check digit has no bars, and chooses the number set of each other
/// digit (ISO/IEC 15420, table 4).
fn upc_e(digits: &[u8]) -> Option<Vec<u8>> {
    const SET_A: [u8; 10] = [0x0D, 0x19, 0x13, 0x3D, 0x23, 0x31, 0x2F, 0x3B, 0x37, 0x0B];
    const IN_SET_B: [u8; 10] = [0x38, 0x34, 0x32, 0x31, 0x2C, 0x26, 0x23, 0x2A, 0x29, 0x25];
    let [b'0', shown @ .., check] = digits else {
        return None;
    };
    let mut bars = vec![1, 0, 1];
    for (place, digit) in shown.iter().enumerate() {
        let mut pattern = SET_A[usize::from(digit - b'0')];
        if IN_SET_B[usize::from(check - b'0')] >> (5 - place) & 1 == 1 {
            pattern = (!pattern).reverse_bits() >> 1;
        }
        bars.extend((0..7).rev().map(|bit| pattern >> bit & 1));
    }
    bars.extend([0, 1, 0, 1, 0, 1]);
    Some(bars)
}
