//! Plain text: a line for each paragraph or table row, with tabs between cells.

use super::Reader;
use super::markup::stretches;
use crate::Error;
use crate::story::{Block, Paragraph, PieceKind};

pub fn write(reader: &mut Reader, blocks: &[Block]) -> Result<String, Error> {
    let mut out = String::new();
    for block in blocks {
        match block {
            Block::Paragraph(paragraph) => {
                if let Some(label) = reader.label(paragraph)? {
                    // Word's second-level bullet is a letter o in a typewriter font.
                    let lettered = label.bullet && label.text.is_ascii() && label.text != "-";
                    let text = if lettered { "•" } else { &label.text };
                    out.extend([&"  ".repeat(label.level), text, " "]);
                }
                out.extend([plain(reader, paragraph)?.trim_matches('\n'), "\n"]);
            }
            Block::Table(table) => {
                for row in &table.rows {
                    let mut cells = Vec::new();
                    for cell in row {
                        let text = write(reader, &cell.blocks)?;
                        cells.push(text.trim().replace(['\n', '\t'], " "));
                        cells.resize(cells.len() + cell.span - 1, String::new());
                    }
                    out.extend([&cells.join("\t"), "\n"]);
                }
            }
            Block::TextBox(blocks) => out.push_str(&write(reader, blocks)?),
            Block::Graphic(part) => {
                out.extend(
                    reader
                        .graphic_lines(part)?
                        .into_iter()
                        .map(|line| line + "\n"),
                );
            }
        }
    }
    Ok(out)
}

pub fn plain(reader: &mut Reader, paragraph: &Paragraph) -> Result<String, Error> {
    let mut out = String::new();
    for stretch in stretches(paragraph) {
        let (before, after) = reader.brackets(&stretch[0], str::to_owned)?;
        out.push_str(&before);
        for piece in stretch {
            match piece.kind {
                PieceKind::Text(_) | PieceKind::Fixed => out.push_str(&piece.text),
                PieceKind::Note(story, id) => {
                    out.extend(reader.notes.name(story, id).map(|name| format!("[{name}]")));
                }
                PieceKind::Page(_) => {}
                PieceKind::Comment(id) => out.push_str(&reader.remark(id, str::to_owned)?),
                PieceKind::Picture(_) => {}
            }
        }
        out.push_str(&after);
    }
    Ok(out)
}
