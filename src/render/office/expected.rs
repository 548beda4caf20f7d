//! What LibreOffice's pages must show of a document: the text and bitmaps of its body and notes.
//!
//! The results of fields are not among them, since LibreOffice works some out for itself.

use std::collections::{BTreeSet, HashMap, HashSet};

use docx::Document;
use docx::story::{Block, PagePiece, PageWalker, Paragraph, PieceKind, rare_graphic};
use docx::wml::cascade::Cascade;
use docx::wml::fields::Instruction;
use docx::wml::notes::{NOTE_KINDS, NoteKind};
use docx::wml::symbols::is_symbol_font;
use docx::wml::tables::Merge;
use docx::xml::{Element, Ns};

use crate::render::Error;

/// The signatures of PNG, JPEG, GIF, BMP and WebP. Other pictures may be drawn as shapes, which
/// cannot be counted.
const BITMAPS: [&[u8]; 5] = [b"\x89PNG", b"\xff\xd8", b"GIF8", b"BM", b"RIFF"];
/// Word works these out each time that it draws them, and LibreOffice shows nothing.
const FIELDS_WITHOUT_RESULT: [&str; 5] = ["EQ", "LISTNUM", "AUTONUM", "AUTONUMLGL", "AUTONUMOUT"];

#[derive(Default)]
pub struct Expected {
    /// The text, with a line for each paragraph.
    pub text: String,
    pub pictures: usize,
    /// The fonts of that text.
    pub families: BTreeSet<String>,
}

struct Survey<'a> {
    document: &'a Document,
    cascade: Cascade<'a>,
    part: &'a str,
    walker: PageWalker<'a>,
    open_fields: usize,
    /// The notes that have been referred to, by their kind of part and their id.
    notes: HashSet<(&'static str, Option<i64>)>,
    is_bitmap: HashMap<&'a str, bool>,
    expected: Expected,
}

impl Expected {
    /// Refuses a document with something that LibreOffice is known to leave out.
    pub fn of(document: &Document) -> Result<Self, Error> {
        let Document { package, main, .. } = document;
        let mut survey = Survey {
            document,
            cascade: Cascade::new(document)?,
            part: main,
            walker: PageWalker::new(document, main)?,
            open_fields: 0,
            notes: HashSet::new(),
            is_bitmap: HashMap::new(),
            expected: Self::default(),
        };
        if let Some(body) = package.root(main)?.w("body") {
            survey.story(body)?;
        }
        for kind in NOTE_KINDS {
            let Some(&part) = package.related(main, kind.part)?.first() else {
                continue;
            };
            (survey.part, survey.walker) = (part, PageWalker::new(document, part)?);
            for note in package.root(part)?.children() {
                if survey.notes.contains(&(kind.part, note.w_number("id"))) {
                    survey.story(note)?;
                }
            }
        }
        Ok(survey.expected)
    }
}

fn undrawable(what: &str) -> Error {
    Error::Unrenderable(format!("LibreOffice cannot draw {what:.120}"))
}

impl<'a> Survey<'a> {
    fn story(&mut self, container: &'a Element) -> Result<(), Error> {
        let outer_fields = std::mem::take(&mut self.open_fields);
        let blocks = self.walker.story(container);
        self.blocks(&blocks)?;
        self.open_fields = outer_fields;
        Ok(())
    }

    fn blocks(&mut self, blocks: &[Block<'a>]) -> Result<(), Error> {
        blocks.iter().try_for_each(|block| match block {
            Block::Paragraph(paragraph) => self.paragraph(paragraph),
            Block::Table(table) => {
                // A cell that continues the one above shows nothing of its own.
                let cells = table.rows.iter().flatten();
                (cells.filter(|cell| Merge::of(cell.properties, "vMerge") != Merge::Continues))
                    .try_for_each(|cell| self.blocks(&cell.blocks))
            }
            Block::TextBox(_) | Block::Graphic(_) => Ok(()),
        })
    }

    fn paragraph(&mut self, paragraph: &Paragraph<'a>) -> Result<(), Error> {
        let inherited = self.cascade.paragraph_text(&[], paragraph.properties);
        for piece in &paragraph.pieces {
            match piece.kind {
                PieceKind::Page(PagePiece::FieldStart(_)) => {
                    let name = Instruction::parse(&piece.text).name;
                    if FIELDS_WITHOUT_RESULT.contains(&&*name) {
                        return Err(undrawable(&format!("the field {name}")));
                    }
                    self.open_fields += 1;
                }
                PieceKind::Page(PagePiece::FieldEnd) => {
                    self.open_fields = self.open_fields.saturating_sub(1);
                }
                PieceKind::Page(PagePiece::Object(object)) => self.object(object)?,
                PieceKind::Text(_) => {
                    let Some(first) = piece.text.trim().chars().next() else {
                        continue;
                    };
                    let format = self.cascade.run(&inherited, piece.format);
                    let family = format.font(format.slot_of(first));
                    if self.open_fields == 0 && !is_symbol_font(family) {
                        self.expected.text.push_str(&piece.text);
                        self.expected.families.insert(family.to_owned());
                    }
                }
                _ => {}
            }
        }
        self.expected.text.push('\n');
        Ok(())
    }

    fn object(&mut self, element: &'a Element) -> Result<(), Error> {
        let is_hidden = (element.child(Ns::WordDrawing, "docPr"))
            .and_then(|properties| properties.attribute(Ns::None, "hidden"))
            .is_some_and(|hidden| matches!(&*hidden, "1" | "true"));
        match element.name() {
            _ if is_hidden => return Ok(()),
            (Ns::Compatibility, "Fallback") => return Ok(()),
            (Ns::W, "txbxContent") => return self.story(element),
            (Ns::W, tag) if let Some(kind) = NoteKind::referred_to_by(tag) => {
                self.notes.insert((kind.part, element.w_number("id")));
            }
            _ if let Some(what) = rare_graphic(element) => return Err(undrawable(&what)),
            (_, "blip" | "imagedata") => self.picture(element)?,
            _ => {}
        }
        (element.children().iter()).try_for_each(|child| self.object(child))
    }

    fn picture(&mut self, element: &Element) -> Result<(), Error> {
        let package = &self.document.package;
        let id = (element.attribute(Ns::R, "embed")).or_else(|| element.attribute(Ns::R, "id"));
        let relations = package.relations(self.part)?;
        let relationship = id.and_then(|id| relations.get(&id));
        let Some(part) = relationship.and_then(|found| package.target(self.part, found)) else {
            return Ok(());
        };
        if !self.is_bitmap.contains_key(part) {
            let file = package.bytes(part)?;
            let is_bitmap = BITMAPS.iter().any(|mark| file.starts_with(mark));
            self.is_bitmap.insert(part, is_bitmap);
        }
        self.expected.pictures += usize::from(self.is_bitmap[part]);
        Ok(())
    }
}
