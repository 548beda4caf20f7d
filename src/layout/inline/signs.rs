//! How much of a paragraph's stored text some of its atoms show.

use std::ops::Range;

use docx::Pagination;

use super::Shaped;
use crate::model::Paragraph;
use crate::page::Target;

impl Shaped {
    /// Counts the [signs](Pagination::signs) that some atoms show. The marks of notes do not count,
    /// since they are not stored as text.
    pub fn signs(&self, paragraph: &Paragraph, atoms: Range<usize>) -> usize {
        let (mut spans, mut signs) = (self.spans(atoms.clone()).peekable(), 0);
        while let Some((span, start)) = spans.next() {
            let end = spans.peek().map_or(atoms.end, |&(_, next)| next);
            // Only the name of a note's anchor has a space.
            let link = &paragraph.spans[span].link;
            if !matches!(link, Some(Target::Anchor(name)) if name.contains(' ')) {
                let [start, end] = [start, end].map(|atom| self.text_offset(atom) as usize);
                signs += Pagination::signs(&self.text[start..end]);
            }
        }
        signs
    }
}
