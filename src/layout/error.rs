//! Why a document has no pages.

/// The messages may quote the document, so they must never be logged.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Content that this engine does not draw. Each entry names one kind, as in "a chart".
    #[error("the built-in renderer cannot draw {}", .0.join(", "))]
    Unknown(Vec<String>),
    /// What no renderer could draw rightly, such as a damaged picture.
    #[error("{0}")]
    Undrawable(String),
    #[error("{0}")]
    TooLarge(String),
    /// The options of the PDF contradict each other, or this document cannot meet them.
    #[error("{0}")]
    BadOptions(String),
    #[error(transparent)]
    Document(#[from] docx::Error),
}
