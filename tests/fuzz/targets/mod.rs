//! What each fuzz target does with its input, and the inputs that it starts from. `../run` gives
//! them to libFuzzer, and `cargo test` runs them briefly in `tests/service/fuzz.rs`.

mod bundle;
mod documents;
mod files;
mod metafiles;
pub mod mutation;
mod pages;
mod service;
mod templates;

use std::fs;
use std::path::{Path, PathBuf};

use docx::Limits;

use crate::parts::tests_folder;

const LIMITS: Limits = Limits {
    max_expanded: 1 << 20,
};
/// Longer inputs are slow, and reach no more code.
pub const MAX_INPUT: usize = 48 << 10;

pub struct Target {
    pub name: &'static str,
    /// Panics on a fault. Returns whether the input was accepted.
    pub run: fn(&[u8]) -> bool,
    /// Makes inputs, from those of the given files that suit the target.
    seeds: fn(&[PathBuf]) -> Vec<Vec<u8>>,
}

pub const TARGETS: &[Target] = &[
    Target::new("frame", service::request, service::requests),
    Target::new("record", service::log, service::logs),
    Target::new("package", documents::package, documents::packages),
    Target::new("tree", documents::tree, documents::trees),
    Target::new("edits", documents::edits, documents::edit_lists),
    Target::new("field", templates::field, templates::fields),
    Target::new("template", templates::template, templates::templates),
    Target::new("layout", pages::document, documents::trees),
    Target::new("embedded", pages::embedded, pages::embedded_files),
    Target::new("import", files::import, files::imported_files),
];

impl Target {
    const fn new(
        name: &'static str,
        run: fn(&[u8]) -> bool,
        seeds: fn(&[PathBuf]) -> Vec<Vec<u8>>,
    ) -> Self {
        Self { name, run, seeds }
    }

    /// The inputs to start from, made of the project's own files and of those in `corpus`.
    pub fn seeds(&self, corpus: Option<PathBuf>) -> Vec<Vec<u8>> {
        let own = ["cases", "fuzz/seeds"].map(|name| tests_folder().join(name));
        let files = own
            .iter()
            .chain(&corpus)
            .flat_map(|folder| files_in(folder));
        let mut seeds = (self.seeds)(&Vec::from_iter(files));
        seeds.retain(|seed| seed.len() <= MAX_INPUT);
        seeds
    }
}

pub fn files_in(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.into()];
    }
    let entries = fs::read_dir(path).unwrap();
    let mut files = Vec::from_iter(entries.flat_map(|entry| files_in(&entry.unwrap().path())));
    files.sort();
    files
}

fn has_ending(path: impl AsRef<Path>, endings: &str) -> bool {
    let own = path.as_ref().extension().unwrap_or_default();
    endings.split(' ').any(|ending| own == ending)
}

/// The content of each file that has one of these endings, which spaces separate.
fn read_all(files: &[PathBuf], endings: &str) -> Vec<Vec<u8>> {
    let wanted = files.iter().filter(|path| has_ending(path, endings));
    wanted.map(|path| fs::read(path).unwrap()).collect()
}
