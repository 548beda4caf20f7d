//! Block ids in the tree. They are beside the XML and never in it.
//!
//! Each pointer to an element carries bounds on the ids below it, so a search reads one array
//! for each level and enters only the elements that can hold the id.

use std::sync::Arc;

use super::{Element, Ns};
use crate::BlockId;

/// The least and the greatest id that may be in a subtree.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    least: u32,
    greatest: u32,
}

impl Bounds {
    pub const EMPTY: Self = Self {
        least: u32::MAX,
        greatest: 0,
    };

    fn with(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
        }
    }

    fn contains(self, id: u32) -> bool {
        self.least <= id && id <= self.greatest
    }
}

pub fn is_block(name: (Ns, &str)) -> bool {
    matches!(name, (Ns::W, "p" | "tbl"))
}

impl Element {
    /// Every paragraph and table of the body, a header, a footer or a note has an id.
    pub fn block_id(&self) -> Option<BlockId> {
        BlockId::new(self.0.id)
    }

    /// Gives each paragraph and table its id, in document order.
    pub fn number(&mut self, ids: &mut impl FnMut() -> u32) {
        let block = is_block(self.name());
        if !block && self.children().is_empty() {
            return;
        }
        let node = Arc::make_mut(&mut self.0);
        self.1 = Bounds::EMPTY;
        if block {
            node.id = ids();
            self.1 = Bounds {
                least: node.id,
                greatest: node.id,
            };
        }
        for child in &mut node.children {
            child.number(ids);
            self.1 = self.1.with(child.1);
        }
    }

    /// Appends the ids of this element and those below it, in the order of [`Self::number`].
    pub fn collect_ids(&self, ids: &mut Vec<u32>) {
        ids.extend(is_block(self.name()).then_some(self.0.id));
        for child in self.children() {
            child.collect_ids(ids);
        }
    }

    /// Puts `added` in place of some children of the element at `path`, and returns those.
    pub fn splice(
        &mut self,
        path: &[usize],
        range: std::ops::Range<usize>,
        added: Vec<Element>,
    ) -> Vec<Element> {
        let bounds = (added.iter()).fold(Bounds::EMPTY, |bounds, it| bounds.with(it.1));
        let mut parent = self;
        for &step in path {
            parent = &mut parent.children_mut()[step];
            parent.1 = parent.1.with(bounds);
        }
        parent.children_mut().splice(range, added).collect()
    }

    /// The indexes that lead from this element to a block below it.
    pub fn path_to(&self, id: BlockId) -> Option<Vec<usize>> {
        let number = id.number();
        let children = self.children().iter().enumerate();
        let mut candidates = children.filter(|(_, Element(_, bounds))| bounds.contains(number));
        candidates.find_map(|(index, child)| {
            let mut path = if child.0.id == number {
                Vec::new()
            } else {
                child.path_to(id)?
            };
            path.insert(0, index);
            Some(path)
        })
    }
}
