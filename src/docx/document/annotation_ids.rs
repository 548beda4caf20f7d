//! The numbers of comments, tracked changes, bookmarks and drawings. None is given out twice.
//!
//! A number that has been used is either still in the document, or has left it. A new number
//! differs from all that are in the document, and is greater than all that have left it.

use std::collections::HashSet;
use std::sync::Arc;

/// Some programs choose ids at random. Counting on from one this large could pass the 31 bits that
/// Word reads, and counting from below never reaches it.
const OUT_OF_REACH: i64 = 1 << 30;

#[derive(Clone, Default)]
pub struct AnnotationIds {
    /// The greatest id that has left the document. A snapshot keeps it, and replay raises it.
    retired: i64,
    /// The ids that the document held when it was last surveyed. Only the first edit that needs a
    /// number walks the stories.
    pub present: Option<Arc<HashSet<i64>>>,
    last_given: i64,
}

impl AnnotationIds {
    pub fn retired(&self) -> i64 {
        self.retired
    }

    pub fn retire(&mut self, id: i64) {
        if id < OUT_OF_REACH {
            self.retired = self.retired.max(id);
        }
    }

    /// A new number. The document is surveyed if that has not been done.
    pub fn give(&mut self, survey: impl FnOnce() -> HashSet<i64>) -> i64 {
        let present = self.present.get_or_insert_with(|| survey().into());
        self.last_given = self.last_given.max(self.retired) + 1;
        while present.contains(&self.last_given) {
            self.last_given += 1;
        }
        self.last_given
    }
}
