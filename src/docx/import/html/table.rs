//! Lays an HTML table out on a grid, so that each cell stays in its column.

use scraper::ElementRef;

use super::blocks::{Context, Converter, is_unseen};
use crate::Error;
use crate::limits::MAX_COLUMNS;
use crate::read::Place;

fn shown<'a>(parent: ElementRef<'a>, names: &[&str]) -> impl Iterator<Item = ElementRef<'a>> {
    let children = parent.child_elements();
    children.filter(|child| names.contains(&child.value().name()) && !is_unseen(*child))
}

impl Converter<'_> {
    pub fn table(&mut self, table: ElementRef, context: &Context) -> Result<(), Error> {
        for caption in shown(table, &["caption"]) {
            self.element(caption, context)?;
        }
        let mut rows: Vec<Vec<ElementRef>> = Vec::new();
        for name in ["thead", "tbody", "tfoot"] {
            for group in shown(table, &[name]) {
                rows.extend(shown(group, &["tr"]).map(|row| shown(row, &["td", "th"]).collect()));
            }
        }
        // Mail is laid out in tables of one column, whose cells hold the real headings and tables.
        let is_frame =
            |row: &Vec<ElementRef>| row.len() < 2 && row.iter().all(|it| it.value().name() == "td");
        if table.attr("role") == Some("presentation") || rows.iter().all(is_frame) {
            for cell in rows.into_iter().flatten() {
                self.element(cell, context)?;
                self.end_paragraph();
            }
            return Ok(());
        }

        // For each column, the first row that no cell from above reaches into.
        let mut free = [0; MAX_COLUMNS];
        let mut grid = Vec::new();
        for (index, row) in rows.into_iter().enumerate() {
            let mut cells = Vec::new();
            for cell in row {
                let span = |name| cell.attr(name).and_then(|it| it.trim().parse::<u16>().ok());
                let span = |name| usize::from(span(name).unwrap_or(1).max(1));
                let column = (cells.len()..MAX_COLUMNS).find(|&column| free[column] <= index);
                let column = column.ok_or_else(|| {
                    Error::too_large(format!("a table has more than {MAX_COLUMNS} columns"))
                })?;
                free[column..MAX_COLUMNS.min(column + span("colspan"))]
                    .fill(index + span("rowspan"));
                cells.resize(column, String::new());
                cells.push(self.line(cell, context, Place::Cell)?.replace('|', "\\|"));
            }
            self.spend(cells.len())?;
            grid.extend((!cells.is_empty()).then_some(cells));
        }
        let columns = grid.iter().map(Vec::len).max().unwrap_or(0);
        grid[0].resize(columns, String::new());
        grid.insert(1, vec!["---".to_owned(); columns]);
        let lines: Vec<_> = grid
            .iter()
            .map(|row| format!("| {} |", row.join(" | ")))
            .collect();
        self.blocks.push(lines.join("\n"));
        Ok(())
    }
}
