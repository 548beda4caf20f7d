//! Cuts a story into the pieces at which a read can begin and end, without walking into them.

use std::cmp::Ordering;

use crate::xml::{Element, Identity, Ns};
use crate::{BlockId, Document, Error, Story};

/// A paragraph, a table row, or whatever else stands between blocks.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub story: Story,
    pub part: &'a str,
    pub element: &'a Element,
    /// The table of a row, and the row's index in it.
    pub row: Option<(&'a Element, usize)>,
}

impl Unit<'_> {
    /// The id of the first block that it is or holds.
    pub fn id(&self) -> Option<BlockId> {
        self.element.descendants().find_map(Element::block_id)
    }

    /// The id of the paragraph that it is, or of the table that it is a row of.
    pub fn outer_id(&self) -> Option<BlockId> {
        let table = self.row.map(|(table, _)| table);
        table.unwrap_or(self.element).block_id()
    }
}

/// The units of one part, in order. Every path here starts at the part's root.
pub struct Units<'a> {
    story: Story,
    part: &'a str,
    opened: &'a [Identity],
    /// The elements that are being cut, from the root inwards.
    levels: Vec<Level<'a>>,
}

struct Level<'a> {
    container: &'a Element,
    /// The index of the next child to look at.
    next: usize,
    /// The table that the walk is within, if any, and the index of its next row.
    row: Option<(&'a Element, usize)>,
}

/// Whether the children of `element` count as children of its parent.
fn is_transparent(element: &Element) -> bool {
    matches!(
        element.name(),
        (Ns::W, "body" | "sdt" | "sdtContent" | "customXml")
    )
}

fn count_rows(elements: &[Element]) -> usize {
    let rows = |element: &Element| {
        if element.is(Ns::W, "tr") {
            1
        } else if is_transparent(element) {
            count_rows(element.children())
        } else {
            0
        }
    };
    elements.iter().map(rows).sum()
}

impl<'a> Units<'a> {
    /// A path that comes after everything in a part.
    pub const END: &'static [usize] = &[usize::MAX];

    pub fn of(document: &'a Document, story: Story, part: &'a str) -> Result<Self, Error> {
        let root = Level {
            container: document.package.root(part)?,
            next: 0,
            row: None,
        };
        Ok(Self {
            story,
            part,
            opened: &[],
            levels: vec![root],
        })
    }

    pub fn of_body(document: &'a Document) -> Result<Self, Error> {
        Self::of(document, Story::Body, &document.main)
    }

    /// Has the walk cut up the elements in `opened` too, whatever they are.
    pub fn opening(self, opened: &'a [Identity]) -> Self {
        Self { opened, ..self }
    }

    /// Leaves out the units that end before `path`, without visiting them.
    pub fn starting_at(mut self, path: &[usize]) -> Self {
        for (depth, &index) in path.iter().enumerate() {
            let level = &mut self.levels[depth];
            let children = level.container.children();
            level.next = index;
            if let Some((_, row)) = &mut level.row {
                *row += count_rows(&children[..index]);
            }
            if depth + 1 == path.len() || !self.is_cut(&children[index]) {
                break;
            }
            self.step();
        }
        self
    }

    /// Where the latest unit lies in relation to the element at `path`. The two are equal if
    /// either of them holds the other.
    pub fn compare(&self, path: &[usize]) -> Ordering {
        let steps = self.levels.iter().zip(path);
        let mut orders = steps.map(|(level, index)| (level.next - 1).cmp(index));
        (orders.find(|order| order.is_ne())).unwrap_or(Ordering::Equal)
    }

    /// The path of the latest unit.
    pub fn path(&self) -> Vec<usize> {
        self.levels.iter().map(|level| level.next - 1).collect()
    }

    /// The path to start at in order to go on after the latest unit.
    pub fn path_after(&self) -> Vec<usize> {
        let mut path = self.path();
        if let Some(last) = path.last_mut() {
            *last += 1;
        }
        path
    }

    /// The next unit, if it ends before the element at `path`.
    pub fn next_before(&mut self, path: &[usize]) -> Option<Unit<'a>> {
        self.next().filter(|_| self.compare(path).is_lt())
    }

    fn is_cut(&self, element: &Element) -> bool {
        is_transparent(element)
            || element.is(Ns::W, "tbl")
            || self.opened.contains(&element.identity())
    }

    /// Passes one child, enters it or leaves its parent. Returns the child if it is a unit.
    fn step(&mut self) -> Option<Unit<'a>> {
        let level = self.levels.last_mut()?;
        let Some(element) = level.container.children().get(level.next) else {
            let left = self.levels.pop()?;
            if is_transparent(left.container) {
                self.levels.last_mut()?.row = left.row;
            }
            return None;
        };
        level.next += 1;
        let (row, is_row) = (level.row, element.is(Ns::W, "tr"));
        if is_row && let Some((_, index)) = &mut level.row {
            *index += 1;
        }
        if self.is_cut(element) {
            let table = element.is(Ns::W, "tbl").then_some((element, 0));
            self.levels.push(Level {
                container: element,
                next: 0,
                row: table.or(row.filter(|_| is_transparent(element))),
            });
            return None;
        }
        let is_skipped = element.is(Ns::Compatibility, "Fallback") || row.is_some() && !is_row;
        (!is_skipped).then_some(Unit {
            story: self.story,
            part: self.part,
            element,
            row,
        })
    }
}

impl<'a> Iterator for Units<'a> {
    type Item = Unit<'a>;

    fn next(&mut self) -> Option<Unit<'a>> {
        while !self.levels.is_empty() {
            if let Some(unit) = self.step() {
                return Some(unit);
            }
        }
        None
    }
}
