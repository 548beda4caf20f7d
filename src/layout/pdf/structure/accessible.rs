//! What PDF/UA-1 (ISO 14289-1) asks of the structure beyond what any tagged PDF has.

use rustc_hash::FxHashMap;

use super::tree::Tree;
use crate::Error;
use crate::page::Role;

/// Changes to the elements, by the index of their nodes.
#[derive(Default)]
pub struct Amendments {
    /// The corrected roles. The first heading has level 1, and no level is skipped on the way down
    /// (7.4.2).
    pub roles: FxHashMap<usize, Role>,
    /// How many empty cells each short row needs, since every row must span the same number of
    /// columns (7.2).
    pub missing_cells: FxHashMap<usize, usize>,
    /// The notes in the order of their nodes. Each must have an identifier (7.9).
    pub notes: Vec<usize>,
}

impl Amendments {
    pub fn find(tree: &Tree) -> Result<Self, Error> {
        let mut amendments = Self::default();
        let mut levels: Vec<u8> = Vec::new();
        let mut undescribed = Vec::new();
        let mut pending = vec![tree.nodes().len()];
        while let Some(node) = pending.pop() {
            pending.extend(tree.kept_children(node).rev());
            match tree.nodes().get(node).map(|node| &node.role) {
                Some(&Role::Heading(level, _)) => {
                    levels.retain(|&above| above < level);
                    levels.push(level);
                    (amendments.roles)
                        .insert(node, Role::Heading(levels.len() as u8, String::new()));
                }
                Some(Role::Figure(text) | Role::Formula(text)) if text.trim().is_empty() => {
                    undescribed.push(node)
                }
                Some(Role::Note) => amendments.notes.push(node),
                Some(Role::Table) => amendments.square(node, tree),
                _ => {}
            }
        }
        if let Some(&first) = undescribed.first() {
            return Err(Error::BadOptions(format!(
                "PDF/UA-1 needs an alternative text for every figure, and it is missing from {}, \
                 first on page {} of the PDF; describe them or mark them as decorative",
                undescribed.len(),
                tree.first_page(first) + 1
            )));
        }
        amendments.notes.sort_unstable();
        Ok(amendments)
    }

    fn square(&mut self, table: usize, tree: &Tree) {
        let rows: Vec<_> = tree.kept_children(table).collect();
        // The columns that are given up at each row, by the cells that end above it.
        let mut ending = vec![0; rows.len() + 1];
        let (mut width, mut widths) = (0, Vec::with_capacity(rows.len()));
        for (index, &row) in rows.iter().enumerate() {
            width -= ending[index];
            let rows_left = (rows.len() - index) as u32;
            for cell in tree.kept_children(row) {
                let Role::Cell {
                    is_heading,
                    columns,
                    rows,
                } = tree.nodes()[cell].role
                else {
                    continue;
                };
                if rows > rows_left {
                    self.roles.insert(
                        cell,
                        Role::Cell {
                            is_heading,
                            columns,
                            rows: rows_left,
                        },
                    );
                }
                width += usize::from(columns.max(1));
                ending[index + rows.clamp(1, rows_left) as usize] += usize::from(columns.max(1));
            }
            widths.push(width);
        }
        let widest = widths.iter().copied().max().unwrap_or(0);
        let short = rows
            .into_iter()
            .zip(widths)
            .filter(|&(_, width)| width < widest);
        (self.missing_cells).extend(short.map(|(row, width)| (row, widest - width)));
    }
}
