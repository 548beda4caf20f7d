//! Paragraphs and tables as a flat list of items with their ids, and the outline drawn from it.

use serde_json::{Value, json};

use super::listing::item;
use super::{Reader, Selection, remainder, text};
use crate::read::conventions::Role;
use crate::story::search::shorten;
use crate::story::{Block, Flow, Paragraph};
use crate::{BlockId, Document, Error, Excerpt, Read, Story};

/// The characters that an outline shows of a heading.
const HEADLINE: usize = 80;
/// The characters that a paragraph's item takes beside its text.
pub const FRAME: usize = r#"{"id":"b1","type":"paragraph","text":""}"#.len();

/// Rows and columns count from 1.
#[derive(Clone, Copy)]
struct InCell {
    table: Option<BlockId>,
    row: usize,
    column: usize,
}

pub fn write(reader: &mut Reader, flows: &[Flow], outline: bool) -> Result<Vec<Value>, Error> {
    let mut writer = Writer {
        reader,
        outline,
        items: Vec::new(),
    };
    for flow in flows
        .iter()
        .filter(|it| !outline || it.story == Story::Body)
    {
        writer.blocks(&flow.blocks, flow.story, None)?;
    }
    Ok(writer.items)
}

/// As many headings of a selection as one reply has room for.
pub fn outline(document: &Document, selection: &Selection, read: &Read) -> Result<Excerpt, Error> {
    let list = || {
        let flows =
            document.flows_of(&selection.units(document, usize::MAX, 0)?.units, read.view)?;
        let mut reader = Reader::new(document, read.view)?;
        reader.catch_up(selection, &flows)?;
        reader.count_notes(&flows);
        let mut headings = write(&mut reader, &flows, true)?;
        // A read goes on from a table's row, which may have earlier headings.
        let is_first = |heading: &Value| heading["id"].as_str() == read.from.as_deref();
        headings.drain(..headings.iter().position(is_first).unwrap_or(0));
        let depth = read.depth.map_or(u64::MAX, |depth| depth.get() as u64);
        headings.retain(|heading| heading["level"].as_u64() <= Some(depth));
        Ok(headings)
    };
    let cursor = |_, heading: &Value| heading["id"].as_str().map(str::to_owned);
    remainder::reply(document, read, list, cursor)
}

/// Agreements set whole clauses in heading styles. Such a clause often opens with its title.
fn headline(text: &str) -> String {
    let short = shorten(text, HEADLINE);
    let ends_title = |(at, stop): &(usize, &str)| {
        let mut before = short[..*at].chars().rev();
        before
            .by_ref()
            .take(3)
            .filter(|it| it.is_alphabetic())
            .count()
            == 3
            && short[at + stop.len()..].starts_with(char::is_whitespace)
    };
    match short.match_indices(['.', ':']).find(ends_title) {
        Some((end, _)) if short != text => format!("{}…", &short[..end]),
        _ => short.clone(),
    }
}

struct Writer<'r, 'a> {
    reader: &'r mut Reader<'a>,
    outline: bool,
    items: Vec<Value>,
}

impl Writer<'_, '_> {
    fn blocks(
        &mut self,
        blocks: &[Block],
        story: Story,
        cell: Option<InCell>,
    ) -> Result<(), Error> {
        for block in blocks {
            match block {
                Block::Paragraph(paragraph) => self.paragraph(paragraph, story, cell)?,
                Block::Table(table) => {
                    let id = table.element.block_id();
                    let style = self.reader.styles.name(table.properties, "tblStyle");
                    let fields = json!({"id": id, "type": "table", "style": style, "columns": table.columns()});
                    self.push(fields, story, cell)?;
                    for row in &table.rows {
                        let mut column = 1;
                        for own in row {
                            let row = own.row + 1;
                            self.blocks(
                                &own.blocks,
                                story,
                                Some(InCell {
                                    table: id,
                                    row,
                                    column,
                                }),
                            )?;
                            column += own.span;
                        }
                    }
                }
                Block::TextBox(blocks) => self.blocks(blocks, Story::TextBox, None)?,
                Block::Graphic(part) if !self.outline => {
                    let text = self.reader.graphic_lines(part)?.join("\n");
                    self.push(json!({"type": "embedded", "text": text}), story, cell)?;
                }
                Block::Graphic(_) => {}
            }
        }
        Ok(())
    }

    fn paragraph(
        &mut self,
        paragraph: &Paragraph,
        story: Story,
        cell: Option<InCell>,
    ) -> Result<(), Error> {
        let label = self.reader.label(paragraph)?;
        let (kind, level) = match (Role::of(&self.reader.styles, paragraph.properties), &label) {
            (Role::Heading(level), _) => ("heading", Some(level)),
            _ if self.outline => return Ok(()),
            (_, Some(label)) => ("list_item", Some(label.level + 1)),
            (_, None) => ("paragraph", None),
        };
        let (id, label) = (paragraph.id(), label.map(|label| label.text));
        let text = text::plain(self.reader, paragraph)?;
        if !self.outline {
            let style = self.reader.styles.name(paragraph.properties, "pStyle");
            let fields = json!({"id": id, "type": kind, "level": level, "style": style, "label": label, "text": text});
            self.push(fields, story, cell)?;
        } else if !text.trim().is_empty() {
            let fields =
                json!({"id": id, "level": level, "label": label, "text": headline(text.trim())});
            self.items.push(item(fields));
        }
        Ok(())
    }

    fn push(&mut self, mut fields: Value, story: Story, cell: Option<InCell>) -> Result<(), Error> {
        if self.outline {
            return Ok(());
        }
        fields["story"] = json!(story);
        if let Some(InCell { table, row, column }) = cell {
            fields["table"] = json!(table);
            fields["row"] = json!(row);
            fields["column"] = json!(column);
        }
        self.reader.keep(fields, &mut self.items)
    }
}
