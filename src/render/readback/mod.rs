//! Reads LibreOffice's PDFs, for which there is no display list: what they show, some of their
//! pages, pictures of those, and where bookmarks landed.

mod bookmarks;
mod pages;
mod png;
mod shown;

pub use bookmarks::page_numbers;
pub use pages::{read, select_pages};
pub use png::png;
pub use shown::Shown;
