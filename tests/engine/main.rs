//! The document engine, through its public interface.

#[path = "../support/parts.rs"]
mod parts;

use docworker::document::{Document, Limits};

#[test]
fn every_corpus_file_opens() {
    for path in parts::corpus().unwrap_or_default() {
        let opened = Document::open(std::fs::read(&path).unwrap(), Limits::default());
        let saved = opened
            .unwrap_or_else(|error| panic!("{path:?}: {error}"))
            .to_docx();
        assert!(Document::open(saved.unwrap(), Limits::default()).is_ok());
    }
}
