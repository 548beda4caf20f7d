//! The inside of a paragraph as HTML. Whatever comes from the document is escaped or checked.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Page, escape, is_safe_address};
use crate::Error;
use crate::read::conventions::Marks;
use crate::read::markup::describe;
use crate::story::{Paragraph, Piece, PieceKind};
use crate::wml::revisions::Effect;
use crate::wml::units::Emu;
use crate::xml::{Element, Ns};

/// An attribute's value, if it is a colour in hexadecimal.
pub fn colour(element: &Element, attribute: &str) -> Option<String> {
    let value = element.w_attribute(attribute)?;
    (value.len() == 6 && value.bytes().all(|it| it.is_ascii_hexdigit())).then(|| value.into())
}

/// SVG is left out, since it can hold scripts.
fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("png"),
        [0xFF, 0xD8, ..] => Some("jpeg"),
        [b'G', b'I', b'F', ..] => Some("gif"),
        [b'B', b'M', ..] => Some("bmp"),
        _ => None,
    }
}

/// An element's name, and its attributes as they are written.
type Tag = (&'static str, String);

impl<'a> Page<'a> {
    pub(super) fn inline(&mut self, paragraph: &Paragraph<'a>) -> Result<(), Error> {
        let mut open = Vec::new();
        for piece in &paragraph.pieces {
            let start = self.out.len();
            let tags = self.tags(piece);
            self.change_tags(&mut open, tags);
            match piece.kind {
                PieceKind::Text(_) | PieceKind::Fixed => {
                    self.out
                        .push_str(&escape(&piece.text).replace('\n', "<br>"));
                }
                PieceKind::Note(story, id) => {
                    let name = self.reader.notes.name(story, id);
                    self.out.extend(
                        name.map(|it| format!(r##"<sup><a href="#note-{it}">{it}</a></sup>"##)),
                    );
                }
                PieceKind::Page(_) => {}
                PieceKind::Comment(id) => {
                    let text = self.reader.comments.get(id).map(|it| it.describe());
                    self.out.extend(
                        text.map(|it| format!(r#"<span class="remark">{}</span>"#, escape(&it))),
                    );
                }
                PieceKind::Picture(part) => self.picture(piece, part)?,
            }
            self.reader.spend(self.out.len() - start)?;
        }
        self.change_tags(&mut open, Vec::new());
        Ok(())
    }

    /// Closes and opens tags until `open` equals `wanted`. The outer tags that both have stay open.
    fn change_tags(&mut self, open: &mut Vec<Tag>, wanted: Vec<Tag>) {
        let kept = open
            .iter()
            .zip(&wanted)
            .take_while(|(left, right)| left == right)
            .count();
        for (name, _) in open[kept..].iter().rev() {
            self.out.extend(["</", name, ">"]);
        }
        for (name, attributes) in &wanted[kept..] {
            self.out.extend(["<", name, attributes, ">"]);
        }
        *open = wanted;
    }

    /// The tags around a piece, from the outermost.
    fn tags(&self, piece: &Piece<'a>) -> Vec<Tag> {
        let mut tags = Vec::new();
        if matches!(piece.kind, PieceKind::Comment(_)) {
            return tags;
        }
        tags.extend(piece.comment.map(|_| ("mark", String::new())));
        tags.extend(piece.revision.map(|revision| {
            let name = match Effect::of(revision).unwrap_or(Effect::Format) {
                Effect::Insert => "ins",
                Effect::Delete => "del",
                Effect::Format => "span",
            };
            (name, format!(r#" title="{}""#, escape(&describe(revision))))
        }));
        if matches!(piece.kind, PieceKind::Note(..)) {
            return tags;
        }
        let link = piece
            .link
            .as_ref()
            .filter(|it| is_safe_address(&it.address));
        tags.extend(link.map(|link| ("a", format!(r#" href="{}""#, escape(&link.address)))));

        let styles = &self.reader.styles;
        let marks = Marks::of(styles, piece.format);
        let value = |name| styles.of_run(piece.format, name)?.w_attribute("val");
        let is_set = |name| value(name).is_some_and(|it| it != "none");
        let simple = [
            ("strong", marks.bold),
            ("em", marks.italic),
            ("s", marks.strike),
            ("u", is_set("u") && piece.link.is_none()),
            ("mark", is_set("highlight")),
            ("sup", marks.superscript),
            ("sub", marks.subscript),
            ("code", marks.code),
        ];
        tags.extend(
            simple
                .into_iter()
                .filter(|it| it.1)
                .map(|it| (it.0, String::new())),
        );
        // White text relies on a background that may not be written here.
        let ink = styles
            .of_run(piece.format, "color")
            .and_then(|it| colour(it, "val"));
        let ink = ink.filter(|it| piece.link.is_none() && !it.eq_ignore_ascii_case("FFFFFF"));
        tags.extend(ink.map(|ink| ("span", format!(r#" style="color: #{ink}""#))));
        tags
    }

    fn picture(&mut self, piece: &Piece, part: &'a str) -> Result<(), Error> {
        let package = &self.reader.document.package;
        self.reader.spend(package.size(part) as usize)?;
        let bytes = package.bytes(part).unwrap_or_default();
        let description = escape(&piece.text);
        let Some(kind) = image_type(&bytes) else {
            self.out.push_str(&description);
            if self.warned.insert(part) {
                self.warnings.push(match part {
                    "" => "left out images that the document only links to".to_owned(),
                    _ => format!("left out the image {part:.200}, which browsers cannot show"),
                });
            }
            return Ok(());
        };
        let extent = piece
            .drawing
            .and_then(|it| it.child(Ns::WordDrawing, "extent"));
        let width = extent.and_then(|it| it.attribute(Ns::None, "cx")?.parse::<u32>().ok());
        self.out.extend(["<img alt=\"", &description, "\""]);
        self.out
            .extend(width.map(|emu| format!(" width=\"{}\"", Emu(emu.into()).pixels())));
        self.out.extend([" src=\"data:image/", kind, ";base64,"]);
        BASE64_STANDARD.encode_string(bytes, &mut self.out);
        self.out.push_str("\">");
        Ok(())
    }
}
