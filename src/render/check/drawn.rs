//! Reads back what a PDF of the built-in renderer shows on its pages.

use std::collections::HashMap;
use std::rc::Rc;

use hayro_syntax::Pdf;
use hayro_syntax::object::{Name, Object, Rect, Stream};
use hayro_syntax::page::Page;

use super::glyphs::Font;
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

/// The graphics state, as far as it decides where a glyph lands.
#[derive(Clone)]
struct State {
    space: Matrix,
    font: Rc<Font>,
    size: f64,
    letter_spacing: f64,
    stretch: f64,
}

struct Pen {
    state: State,
    /// The start of the current line of text, and how far along it the next glyph goes.
    line: Matrix,
    advance: f64,
    paper: Rect,
}

impl Pen {
    fn start_line(&mut self, line: Matrix) {
        (self.line, self.advance) = (line, 0.0);
    }

    /// `width` is in thousandths of the font's size.
    fn move_by(&mut self, width: f64, spacing: f64) {
        self.advance += (width / 1000.0 * self.state.size + spacing) * self.state.stretch;
    }

    /// Text that ran off the paper is in the file but on no page.
    fn is_on_paper(&self) -> bool {
        let (x, y) = self.line.apply(self.advance, 0.0);
        let (x, y) = self.state.space.apply(x, y);
        // Text set flush with the edge may start a hair outside it.
        let Rect { x0, y0, x1, y1 } = self.paper;
        x >= x0 - 1.0 && x <= x1 && y >= y0 - 1.0 && y <= y1
    }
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
        let resources = page.resources();
        let mut pen = Pen {
            state: State {
                space: Matrix::IDENTITY,
                font: Rc::default(),
                size: 0.0,
                letter_spacing: 0.0,
                stretch: 1.0,
            },
            line: Matrix::IDENTITY,
            advance: 0.0,
            paper: page.media_box(),
        };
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
                (b"q", _) => saved.push(pen.state.clone()),
                (b"Q", _) => pen.state = saved.pop().unwrap_or(pen.state),
                (b"cm", _) => pen.state.space = pen.state.space.after(Matrix(numbers())),
                (b"Tc", _) => pen.state.letter_spacing = numbers()[0],
                (b"Tz", _) => pen.state.stretch = numbers()[0] / 100.0,
                (b"BT", _) => pen.start_line(Matrix::IDENTITY),
                (b"Tm", _) => pen.start_line(Matrix(numbers())),
                (b"Td", _) => {
                    let [x, y, ..] = numbers();
                    pen.start_line(pen.line.after(Matrix([1.0, 0.0, 0.0, 1.0, x, y])));
                }
                (b"Tf", Some(Object::Name(name))) => {
                    if !fonts.contains_key(&**name) {
                        let read = Font::read(&resources.get_font(name)?)?;
                        fonts.insert(name.to_vec(), Rc::new(read));
                    }
                    pen.state.font = fonts[&**name].clone();
                    pen.state.size = numbers()[1];
                }
                (b"BMC" | b"BDC", Some(Object::Name(tag))) => {
                    let properties = instruction.operands().nth(1);
                    roles.push(role_within(role, tag, properties));
                }
                (b"EMC", _) => drop(roles.pop()),
                (b"Tj" | b"TJ", Some(shown)) => self.show(shown, &mut pen, role),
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

    fn show(&mut self, shown: &Object, pen: &mut Pen, role: Role) {
        match shown {
            Object::Array(pieces) => {
                for piece in pieces.iter::<Object>() {
                    self.show(&piece, pen, role);
                }
            }
            Object::Number(kerning) => pen.move_by(-kerning.as_f64(), 0.0),
            Object::String(codes) => {
                let font = pen.state.font.clone();
                for glyph in font.glyphs(codes.as_bytes()) {
                    let Some(glyph) = glyph else {
                        self.missing_glyph = true;
                        continue;
                    };
                    if pen.is_on_paper() {
                        self.text(role).push_str(&glyph.text);
                    }
                    pen.move_by(glyph.width, pen.state.letter_spacing);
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
