//! PDF export, judged from outside by poppler.

#[path = "../support/libreoffice.rs"]
mod installed;
#[path = "../support/parts.rs"]
mod parts;

mod bare;
mod corpus;
mod direction;
mod file;
mod fonts;
mod numbers;
mod office;
mod omissions;
mod packages;
mod page_cache;
mod pages;
mod view;
