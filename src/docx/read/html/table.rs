//! Tables as HTML, with their merged cells.

use super::Page;
use super::inline::colour;
use crate::Error;
use crate::story::Table;
use crate::wml::tables::{Merge, is_heading_row};

/// The style of a shaded cell. A run's own white is not written, so the text is white on any dark
/// fill.
fn shading(fill: &str) -> String {
    let channels = hex::decode(fill)
        .unwrap_or_default()
        .into_iter()
        .zip([3, 6, 1]);
    let brightness: u32 = channels
        .map(|(value, weight)| u32::from(value) * weight)
        .sum();
    let ink = if brightness < 1280 { "white" } else { "black" };
    format!(" style=\"background: #{fill}; color: {ink}\"")
}

impl<'a> Page<'a> {
    pub(super) fn table(&mut self, table: &Table<'a>) -> Result<(), Error> {
        // `heights` has the number of rows that each cell covers. It is zero for a cell that is
        // covered from above.
        let mut heights: Vec<Vec<usize>> = Vec::new();
        let mut above = std::collections::HashMap::new();
        for (row, cells) in table.rows.iter().enumerate() {
            heights.push(vec![1; cells.len()]);
            let (previous, mut column) = (std::mem::take(&mut above), 0);
            for (index, cell) in cells.iter().enumerate() {
                let continues = Merge::of(cell.properties, "vMerge") == Merge::Continues;
                let key = (column, cell.span);
                let top = previous.get(&key).copied().filter(|_| continues);
                let (top_row, top_index) = top.unwrap_or((row, index));
                heights[row][index] -= 1;
                heights[top_row][top_index] += 1;
                above.insert(key, (top_row, top_index));
                column += cell.span;
            }
        }

        self.out.push_str("<table>\n");
        for (cells, heights) in table.rows.iter().zip(heights) {
            self.out.push_str("<tr>");
            for (cell, height) in cells.iter().zip(heights).filter(|(_, height)| *height > 0) {
                let tag = if cell.row == 0 && is_heading_row(cell.row_element) {
                    "th"
                } else {
                    "td"
                };
                self.out.extend(["<", tag]);
                for (name, count) in [("colspan", cell.span), ("rowspan", height)] {
                    if count > 1 {
                        self.out += &format!(" {name}=\"{count}\"");
                    }
                }
                let fill = cell.properties.and_then(|it| colour(it.w("shd")?, "fill"));
                self.out.extend(fill.map(|fill| shading(&fill)));
                self.out.push('>');
                self.blocks(&cell.blocks)?;
                self.out.extend(["</", tag, ">"]);
            }
            self.out.push_str("</tr>\n");
        }
        self.out.push_str("</table>\n");
        Ok(())
    }
}
