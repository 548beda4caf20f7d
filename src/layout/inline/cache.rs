//! Holds the paragraphs that were shaped last, which the flow may well ask for again.

use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use super::Shaped;

/// This is about fifteen pages. Keeping every paragraph would take more memory than the pages
/// themselves.
const MAX_ATOMS: usize = 60_000;
/// A paragraph counts as this many atoms besides its own.
const OVERHEAD: usize = 8;

#[derive(Default)]
pub struct ShapedCache {
    paragraphs: VecDeque<Rc<Shaped>>,
    atoms: usize,
}

impl ShapedCache {
    pub(super) fn keep(&mut self, shaped: &Rc<Shaped>) -> Weak<Shaped> {
        while self.atoms > MAX_ATOMS
            && let Some(oldest) = self.paragraphs.pop_front()
        {
            self.atoms -= OVERHEAD + oldest.atoms.len();
        }
        self.atoms += OVERHEAD + shaped.atoms.len();
        self.paragraphs.push_back(shaped.clone());
        Rc::downgrade(shaped)
    }
}
