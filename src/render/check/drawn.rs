//! Reads back what a PDF of the built-in renderer shows on its pages.

use std::collections::HashMap;
use std::rc::Rc;

use hayro_syntax::Pdf;
use hayro_syntax::object::{Dict, Name, Object, Stream};
use hayro_syntax::page::Page;

use super::tally::PICTURE;

/// The characters on the pages in drawing order, sorted by the role that the PDF's tags give them.
///
/// Keeping them apart stops what repeats (headers, table headings, list numbers) from making up
/// for text that is missing.
#[derive(Default)]
pub struct Drawn {
    /// Paragraphs of the body and the notes.
    pub flow: String,
    /// List labels, pictures, the text in charts, and repetitions.
    pub extras: String,
    /// The header and footer of each page.
    pub margins: Vec<String>,
    /// Whether a font's box for "no such glyph" is on any page.
    pub missing_glyph: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Flow,
    Extra,
    Margin,
}

enum Font {
    /// One byte for each character, in WinAnsi.
    Standard,
    /// The text of each two-byte code.
    Embedded(HashMap<u16, String>),
}

/// The six numbers of a PDF transformation.
#[derive(Clone, Copy)]
struct Matrix([f64; 6]);

impl Matrix {
    const IDENTITY: Matrix = Matrix([1.0, 0.0, 0.0, 1.0, 0.0, 0.0]);

    fn apply(self, x: f64, y: f64) -> (f64, f64) {
        let [a, b, c, d, e, f] = self.0;
        (a * x + c * y + e, b * x + d * y + f)
    }

    fn after(self, Matrix([a, b, c, d, e, f]): Matrix) -> Matrix {
        let [p, q, r, s, ..] = self.0;
        let (x, y) = self.apply(e, f);
        Matrix([
            a * p + b * r,
            a * q + b * s,
            c * p + d * r,
            c * q + d * s,
            x,
            y,
        ])
    }
}

impl Drawn {
    pub fn read(pdf: &Pdf) -> Option<Drawn> {
        let mut drawn = Drawn::default();
        // A font has the same name on every page.
        let mut fonts = HashMap::new();
        for page in pdf.pages().iter() {
            drawn.margins.push(String::new());
            drawn.read_page(page, &mut fonts)?;
        }
        Some(drawn)
    }

    fn read_page(&mut self, page: &Page, fonts: &mut HashMap<Vec<u8>, Rc<Font>>) -> Option<()> {
        let (paper, resources) = (page.media_box(), page.resources());
        let (mut space, mut font) = (Matrix::IDENTITY, Rc::new(Font::Standard));
        let mut line = Matrix::IDENTITY;
        let (mut saved, mut roles) = (Vec::new(), Vec::new());
        let mut instructions = page.operations();
        while let Some(instruction) = instructions.next() {
            let numbers = || {
                let mut numbers = [0.0; 6];
                for (number, operand) in numbers.iter_mut().zip(instruction.operands()) {
                    if let Object::Number(operand) = operand {
                        *number = operand.as_f64();
                    }
                }
                numbers
            };
            let role = roles.last().copied().unwrap_or(Role::Extra);
            match (&**instruction.operator, instruction.operands().next()) {
                (b"q", _) => saved.push((space, font.clone())),
                (b"Q", _) => (space, font) = saved.pop().unwrap_or((space, font)),
                (b"cm", _) => space = space.after(Matrix(numbers())),
                (b"BT", _) => line = Matrix::IDENTITY,
                (b"Tm", _) => line = Matrix(numbers()),
                (b"Td", _) => {
                    let [x, y, ..] = numbers();
                    (line.0[4], line.0[5]) = line.apply(x, y);
                }
                (b"Tf", Some(Object::Name(name))) => {
                    if !fonts.contains_key(&**name) {
                        let read = read_font(&resources.get_font(name)?)?;
                        fonts.insert(name.to_vec(), Rc::new(read));
                    }
                    font = fonts[&**name].clone();
                }
                (b"BMC" | b"BDC", Some(Object::Name(tag))) => {
                    let properties = instruction.operands().nth(1);
                    roles.push(role_within(role, tag, properties));
                }
                (b"EMC", _) => drop(roles.pop()),
                (b"Tj" | b"TJ", Some(shown)) => {
                    let (x, y) = space.apply(line.0[4], line.0[5]);
                    // Text that ran off the paper is in the file but on no page.
                    if (paper.x0..=paper.x1).contains(&x) && (paper.y0..=paper.y1).contains(&y) {
                        self.show(shown, &font, role);
                    }
                }
                (b"Do", Some(Object::Name(name))) => {
                    if !is_placeholder(&resources.get_x_object(name)?) {
                        let role = if role == Role::Flow {
                            Role::Extra
                        } else {
                            role
                        };
                        self.text(role).push(PICTURE);
                    }
                }
                _ => {}
            }
        }
        Some(())
    }

    fn show(&mut self, shown: &Object, font: &Font, role: Role) {
        match (shown, font) {
            (Object::Array(pieces), _) => {
                for piece in pieces.iter::<Object>() {
                    self.show(&piece, font, role);
                }
            }
            (Object::String(codes), Font::Standard) => {
                let characters = codes.as_bytes().iter().map(|code| from_win_ansi(*code));
                self.text(role).extend(characters);
            }
            (Object::String(codes), Font::Embedded(texts)) => {
                for code in codes.as_bytes().as_chunks().0 {
                    match texts.get(&u16::from_be_bytes(*code)) {
                        Some(text) => self.text(role).push_str(text),
                        None => self.missing_glyph = true,
                    }
                }
            }
            _ => {}
        }
    }

    fn text(&mut self, role: Role) -> &mut String {
        match (role, self.margins.last_mut()) {
            (Role::Flow, _) => &mut self.flow,
            (Role::Margin, Some(margin)) => margin,
            _ => &mut self.extras,
        }
    }
}

fn role_within(outer: Role, tag: &Name, properties: Option<&Object>) -> Role {
    let is_pagination = || match properties {
        Some(Object::Dict(properties)) => {
            let kind = properties.get::<Name>("Type");
            kind.is_some_and(|kind| &*kind == b"Pagination")
        }
        _ => false,
    };
    match &**tag {
        _ if outer == Role::Margin => Role::Margin,
        b"Artifact" if is_pagination() => Role::Margin,
        b"Artifact" | b"Lbl" | b"Figure" => Role::Extra,
        _ => Role::Flow,
    }
}

/// The renderer draws a picture that it cannot decode as an empty form or one bare white pixel.
fn is_placeholder(picture: &Stream) -> bool {
    let data = picture.raw_data();
    data.is_empty() || (*data == [255; 3] && !picture.dict().contains_key("SMask"))
}

fn read_font(font: &Dict) -> Option<Font> {
    let Some(map) = font.get::<Stream>("ToUnicode") else {
        return Some(Font::Standard);
    };
    let map = map.decoded().ok()?;
    let mut texts = HashMap::new();
    for block in str::from_utf8(&map).ok()?.split("beginbfchar").skip(1) {
        let mut fields = block.split_whitespace().map_while(utf16_units);
        while let (Some(code), Some(text)) = (fields.next(), fields.next()) {
            texts.insert(*code.first()?, String::from_utf16_lossy(&text));
        }
    }
    // Code 0 is the box for a missing glyph, whatever text is given for it.
    texts.remove(&0);
    Some(Font::Embedded(texts))
}

fn utf16_units(field: &str) -> Option<Vec<u16>> {
    let bytes = hex::decode(field.strip_prefix('<')?.strip_suffix('>')?).ok()?;
    let (units, _) = bytes.as_chunks();
    Some(units.iter().copied().map(u16::from_be_bytes).collect())
}

fn from_win_ansi(code: u8) -> char {
    let upper = code.checked_sub(0x80).map(usize::from);
    let special = upper.and_then(|at| crate::render::fonts::scripts::WIN_ANSI.chars().nth(at));
    special.unwrap_or(code.into())
}
