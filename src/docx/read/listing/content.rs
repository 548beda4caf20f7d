//! Lists the tables, images and notes that a view shows.

use serde_json::{Value, json};

use super::setup::points;
use crate::read::{Reader, text};
use crate::story::search::shorten;
use crate::story::{Block, PieceKind, each_block, paragraphs};
use crate::wml::units::Emu;
use crate::xml::Ns;
use crate::{Document, Error, View};

/// The characters shown of a cell.
const CELL: usize = 100;

pub fn tables(document: &Document, view: View) -> Result<Vec<Value>, Error> {
    let (mut reader, flows) = Reader::whole(document, view)?;
    let mut tables = Vec::new();
    for flow in &flows {
        each_block(&flow.blocks, flow.story, &mut |block, story| {
            if let Block::Table(table) = block {
                tables.push((table, story));
            }
        });
    }
    let mut items = Vec::new();
    for (table, story) in tables {
        let mut first_row = Vec::new();
        for cell in &table.rows[0] {
            // Labels are left out, since the items before them are not counted here.
            let mut lines = Vec::new();
            for block in &cell.blocks {
                if let Block::Paragraph(paragraph) = block {
                    lines.push(text::plain(&mut reader, paragraph)?);
                }
            }
            first_row.push(shorten(lines.join(" ").trim(), CELL));
        }
        let fields = json!({
            "id": table.element.block_id(),
            "story": story,
            "style": reader.styles.name(table.properties, "tblStyle"),
            "rows": table.rows.len(),
            "columns": table.columns(),
            "first_row": first_row,
        });
        reader.keep(fields, &mut items)?;
    }
    Ok(items)
}

pub fn images(document: &Document, view: View) -> Result<Vec<Value>, Error> {
    let (mut reader, flows) = Reader::whole(document, view)?;
    let mut items = Vec::new();
    for (paragraph, story) in paragraphs(&flows) {
        for piece in &paragraph.pieces {
            let PieceKind::Picture(part) = piece.kind else {
                continue;
            };
            let extent = piece
                .drawing
                .and_then(|it| it.child(Ns::WordDrawing, "extent"));
            let length = |name| {
                let emu: i64 = extent?.attribute(Ns::None, name)?.parse().ok()?;
                Some(points(Emu(emu).twips().0))
            };
            let stored = !part.is_empty();
            let fields = json!({
                "block": paragraph.id(),
                "story": story,
                "name": stored.then_some(part),
                "bytes": stored.then(|| document.package.size(part)),
                "linked": !stored,
                "width": length("cx"),
                "height": length("cy"),
                "alt": piece.text,
            });
            reader.keep(fields, &mut items)?;
        }
    }
    Ok(items)
}

pub fn notes(document: &Document, view: View) -> Result<Vec<Value>, Error> {
    let (mut reader, flows) = Reader::whole(document, view)?;
    let mut marked_in = std::collections::HashMap::new();
    for (paragraph, _) in paragraphs(&flows) {
        for piece in &paragraph.pieces {
            if let PieceKind::Note(story, id) = piece.kind {
                marked_in.entry((story, id)).or_insert(paragraph.id());
            }
        }
    }
    let mut items = Vec::new();
    for (flow, id) in flows.iter().filter_map(|flow| Some((flow, flow.note?))) {
        let own = paragraphs(std::slice::from_ref(flow));
        let text = text::write(&mut reader, &flow.blocks)?;
        let fields = json!({
            "mark": reader.notes.name(flow.story, id),
            "story": flow.story,
            "marked_in": marked_in.get(&(flow.story, id)),
            "block": own.first().and_then(|(paragraph, _)| paragraph.id()),
            "text": text.trim(),
        });
        reader.keep(fields, &mut items)?;
    }
    Ok(items)
}
