//! The three documents on which every command and operation is timed.

use std::fs;

use docx::{Document, Joiner, Limits};

use crate::parts::folder;
use crate::samples;

pub struct Subject {
    pub name: &'static str,
    pub docx: Vec<u8>,
}

/// A small document, a large one, and ten copies of the large one joined.
///
/// The two are real documents, of 3 and 142 pages. Without `DOCWORKER_WORD_PAGES`, generated ones
/// of those lengths take their place.
pub fn subjects() -> Vec<Subject> {
    let files = match folder("DOCWORKER_WORD_PAGES") {
        Some(folder) => ["niem01.docx", "gsa01.docx"].map(|name| folder.join(name)),
        None => [3, 142].map(samples::pages),
    };
    let [small, large] = files.map(|file| fs::read(file).unwrap());
    let open = || Document::open(large.clone(), Limits::default()).unwrap();
    let (mut joined, copy) = (Joiner::new(open()), open());
    for _ in 1..10 {
        joined.add(&copy, Limits::default()).unwrap();
    }
    let tenfold = joined.finish().to_docx().unwrap();
    [("small", small), ("large", large), ("ten times", tenfold)]
        .map(|(name, docx)| Subject { name, docx })
        .into()
}
