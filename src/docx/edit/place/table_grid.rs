//! Where the cells of a table are. The tables last edited are remembered, and follow each splice.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use crate::Error;
use crate::edit::transaction::text_boxes::paths_of;
use crate::edit::transaction::{Span, Transaction};
use crate::edit::values::Area;
use crate::package::{Index, Spliced};
use crate::wml::tables::{column_widths, columns_before, is_continued, is_deleted, span};
use crate::xml::descend;
use crate::xml::{Element, Ns};

/// How many tables of a part are remembered. Every splice looks at each.
const REMEMBERED: usize = 8;

pub struct Cell {
    /// The path to the cell from the row's holder.
    pub path: Vec<usize>,
    pub columns: Range<usize>,
    /// Whether the cell is merged with the cell above.
    pub continued: bool,
}

pub struct Row {
    /// The child of the table that is this row, or a content control around it.
    pub holder: usize,
    pub cells: Vec<Cell>,
}

/// The rows and cells of a table. Rows that are tracked as deleted are not counted.
#[derive(Default)]
pub struct Grid {
    pub rows: Vec<Row>,
    pub columns: usize,
    pub widths: Vec<i64>,
    /// The columns that each child of the table reaches, and the most of these.
    extents: Vec<usize>,
    reach: usize,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Rectangle {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Rectangle {
    pub fn len(&self) -> usize {
        self.rows.len() * self.columns.len()
    }
}

impl Grid {
    /// The grid of a table. Drop it before rows or cells change, or the whole table will be read again.
    pub fn at(transaction: &Transaction, table: &Span) -> Result<Arc<Self>, Error> {
        let path = table.path();
        let element = transaction.element(&table.part, &path)?;
        let grids = transaction.document().package.index::<Grids>(&table.part)?;
        let mut known = grids.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, grid)) = known.iter().find(|it| it.0 == path[1..]) {
            return Ok(grid.clone());
        }
        #[cfg(test)]
        crate::package::BUILT.with(|it| it.set(it.get() + 1));
        let mut grid = Self::default();
        grid.read(element, 0..0, element.children().len());
        let grid = Arc::new(grid);
        known.insert(0, (path[1..].to_vec(), grid.clone()));
        known.truncate(REMEMBERED);
        Ok(grid)
    }

    /// Takes in the `added` children of the table that stand where the `old` ones were.
    fn read(&mut self, table: &Element, old: Range<usize>, added: usize) {
        let (mut rows, mut extents) = (Vec::new(), Vec::new());
        for holder in old.start..old.start + added {
            extents.push(read_rows(&table.children()[holder], holder, &mut rows));
        }
        let gone = self.rows_in(&old);
        if added != old.len() {
            for row in &mut self.rows[gone.end..] {
                row.holder = row.holder + added - old.len();
            }
        }
        self.rows.splice(gone, rows);
        let widest = extents.iter().copied().max().unwrap_or(0);
        let was = self.extents.splice(old, extents).max().unwrap_or(0);
        self.reach = if was > widest {
            self.extents.iter().copied().max().unwrap_or(0)
        } else {
            self.reach.max(widest)
        };
        self.widths = column_widths(table).iter().map(|width| width.0).collect();
        self.columns = self.reach.max(self.widths.len());
        self.widths.resize(self.columns, 0);
    }

    fn rows_in(&self, children: &Range<usize>) -> Range<usize> {
        let first = |child| self.rows.partition_point(|it| it.holder < child);
        first(children.start)..first(children.end)
    }

    /// The children of the table that hold these rows and the next, and the first row in them.
    pub fn holders(&self, rows: &Range<usize>) -> (Range<usize>, usize) {
        let last = rows.end.min(self.rows.len() - 1);
        let children = self.rows[rows.start].holder..self.rows[last].holder + 1;
        let first = self.rows_in(&children).start;
        (children, first)
    }

    pub fn rectangle(&self, area: &Area) -> Result<Rectangle, Error> {
        let rows = area.rows.clone().unwrap_or(0..self.rows.len());
        let columns = area.columns.clone().unwrap_or(0..self.columns);
        if rows.end > self.rows.len()
            || columns.end > self.columns
            || rows.is_empty()
            || columns.is_empty()
        {
            let (rows, columns) = (self.rows.len(), self.columns);
            let message = format!("the table has {rows} rows and {columns} columns");
            return Err(Error::invalid_operation(message)
                .with_path("cells")
                .with_hint("name cells within it"));
        }
        Ok(Rectangle { rows, columns })
    }

    /// The row and column of the cell that holds what is at this path from the table.
    pub fn cell_at(&self, path: &[usize]) -> Result<(usize, usize), Error> {
        let found = path.split_first().and_then(|(&holder, path)| {
            let begun = self.rows.partition_point(|row| {
                let start = row.cells.first().map_or(&[][..], |it| &it.path);
                (row.holder, start) <= (holder, path)
            });
            let row = (begun.checked_sub(1)).filter(|&it| self.rows[it].holder == holder)?;
            let cell = (self.rows[row].cells.iter()).find(|it| path.starts_with(&it.path))?;
            Some((row, cell.columns.start))
        });
        found.ok_or_else(|| {
            Error::invalid_operation("this is in no row that is shown").with_hint("give \"cells\"")
        })
    }

    pub fn continues(&self, row: usize, column: usize) -> bool {
        let mut cells = self.rows.get(row).into_iter().flat_map(|it| &it.cells);
        cells.any(|it| it.continued && it.columns.start == column)
    }
}

/// Appends the rows in one child of a table. Returns the columns that they reach.
fn read_rows(child: &Element, holder: usize, rows: &mut Vec<Row>) -> usize {
    let is_row = |it: &Element| it.is(Ns::W, "tr");
    let paths = if is_row(child) {
        vec![Vec::new()]
    } else {
        paths_of(child, &is_row)
    };
    let mut columns = 0;
    for row_path in paths {
        let row = descend(child, &row_path).expect("the path is from this table");
        let mut next = columns_before(row);
        let place = |path: Vec<usize>| {
            let cell = descend(row, &path).expect("the path is from this row");
            let start = next;
            next += span(cell);
            Cell {
                path: [&row_path[..], &path].concat(),
                columns: start..next,
                continued: is_continued(cell),
            }
        };
        let paths = paths_of(row, &|it| it.is(Ns::W, "tc"));
        let cells = paths.into_iter().map(place).collect();
        rows.extend((!is_deleted(row)).then_some(Row { holder, cells }));
        columns = columns.max(next);
    }
    columns
}

/// The grids that are remembered, the latest first, each with its table's path from the root.
#[derive(Default)]
struct Grids(Mutex<Vec<(Vec<usize>, Arc<Grid>)>>);

impl Index for Grids {
    fn of(_: &Element) -> Self {
        Self::default()
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        let known = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        known.retain_mut(|(path, grid)| follow(path, grid, splice).is_some());
        true
    }
}

/// Gives nothing if the table has gone, or is better read again when it is next wanted.
fn follow(path: &mut [usize], grid: &mut Arc<Grid>, splice: &Spliced) -> Option<()> {
    let (removed, added) = (splice.removed.len(), splice.added.len());
    let Some(inside) = splice.path.strip_prefix(&*path) else {
        if path.starts_with(splice.path) && path[splice.path.len()] >= splice.index {
            let step = &mut path[splice.path.len()];
            *step = (*step >= splice.index + removed).then(|| *step + added - removed)?;
        }
        return Some(());
    };
    let table = descend(splice.root, path)?;
    let Some(&holder) = inside.first() else {
        Arc::get_mut(grid)?.read(table, splice.index..splice.index + removed, added);
        return Some(());
    };
    if !is_within_content(table, inside, splice) {
        let grid = Arc::get_mut(grid).filter(|_| table.children()[holder].is(Ns::W, "tr"))?;
        grid.read(table, holder..holder + 1, 1);
    }
    Some(())
}

/// Whether a splice at `path` from the table changes only what a cell holds.
fn is_within_content(table: &Element, path: &[usize], splice: &Spliced) -> bool {
    let is_properties = |it: &Element| it.is(Ns::W, "tcPr");
    let mut element = table;
    for &step in path {
        if element.is(Ns::W, "tc") {
            return !is_properties(&element.children()[step]);
        }
        element = &element.children()[step];
    }
    element.is(Ns::W, "tc") && !splice.removed.iter().chain(splice.added).any(is_properties)
}
