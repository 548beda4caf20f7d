//! The walk's way through tables.

use super::walk::Walker;
use super::{Block, Cell, Table, is_hidden, revision_among};
use crate::wml::revisions::hides_owner;
use crate::wml::tables::{columns_before, members, span};
use crate::xml::Element;

impl<'a> Walker<'a> {
    pub(super) fn table(&mut self, table: &'a Element) {
        let rows = self.members(table, "tr");
        self.rows(table, rows.into_iter().zip(0..));
    }

    /// Adds a table that has only the `given` rows, each of which comes with its index.
    pub(super) fn rows(
        &mut self,
        element: &'a Element,
        given: impl Iterator<Item = (&'a Element, usize)>,
    ) {
        let outer = self.revision;
        let mut rows = Vec::new();
        for (row, index) in given {
            let of_row = row.w("trPr");
            if hides_owner(of_row, self.view) {
                continue;
            }
            let cell = |span, properties, blocks| Cell {
                row: index,
                row_element: row,
                span,
                properties,
                blocks,
            };
            let mut cells = Vec::new();
            if let skipped @ 1.. = columns_before(row) {
                cells.push(cell(skipped, None, Vec::new()));
            }
            for member in self.members(row, "tc") {
                let own = member.w("tcPr");
                if !hides_owner(own, self.view) {
                    self.revision = revision_among(own).or(revision_among(of_row)).or(outer);
                    cells.push(cell(span(member), own, self.blocks(member)));
                }
            }
            rows.extend((!cells.is_empty()).then_some(cells));
        }
        self.revision = outer;
        if !rows.is_empty() {
            self.add(Block::Table(Table {
                element,
                properties: element.w("tblPr"),
                rows,
            }));
        }
    }

    /// The rows or cells, through any content controls around them.
    fn members(&self, parent: &'a Element, name: &str) -> Vec<&'a Element> {
        members(parent, name, &|wrapper| !is_hidden(wrapper, self.view))
    }
}
