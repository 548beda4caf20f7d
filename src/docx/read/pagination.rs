//! Which page each paragraph is on. Whoever has laid the document out says so.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use unicode_normalization::char::is_combining_mark;

use crate::story::Units;
use crate::xml::Element;
use crate::{BlockId, Document, Error};

/// The paths at which a read starts and ends.
type Paths = (Vec<usize>, Vec<usize>);

/// Pages are counted from 1, whatever numbers are printed on them.
#[derive(Default)]
pub struct Pagination {
    page_count: usize,
    /// The page on which each paragraph begins. One that is repeated, as in a header, has its first
    /// page.
    starts: FxHashMap<BlockId, usize>,
    /// The further pieces of those that are split: each one's page and its [signs](Self::signs).
    rests: FxHashMap<BlockId, Vec<(usize, usize)>>,
    /// Where the units of each page are. The first read of a page works this out.
    paths: OnceLock<FxHashMap<usize, Paths>>,
}

impl Pagination {
    /// An estimate of the memory that it holds.
    pub fn memory_bytes(&self) -> usize {
        const BYTES_PER_PAGE: usize = 256;
        self.starts.capacity() * size_of::<(BlockId, usize)>() + self.page_count * BYTES_PER_PAGE
    }

    /// How many characters of a text take room and leave ink. Stored text and drawn text agree in
    /// this, though not in their spaces, hyphenation and accents.
    pub fn signs(text: &str) -> usize {
        let is_blank = |it: char| {
            it.is_whitespace()
                || it.is_control()
                || is_combining_mark(it)
                || matches!(it, '\u{AD}' | '\u{FFFC}')
        };
        text.chars().filter(|&it| !is_blank(it)).count()
    }

    /// What is added from now on is on the next page.
    pub fn turn_page(&mut self) {
        self.page_count += 1;
    }

    pub fn add_start(&mut self, paragraph: BlockId) {
        self.starts.entry(paragraph).or_insert(self.page_count);
    }

    pub fn add_rest(&mut self, paragraph: BlockId, signs: usize) {
        (self.rests.entry(paragraph).or_default()).push((self.page_count, signs));
    }

    /// The page on which the text `after`, which ends a paragraph, begins. The place is counted
    /// from the paragraph's end, since a label or a note's mark is drawn at the start.
    pub(super) fn page_of(&self, paragraph: BlockId, after: &str) -> Option<usize> {
        let start = *self.starts.get(&paragraph)?;
        let Some(rests) = self.rests.get(&paragraph) else {
            return Some(start);
        };
        let (wanted, mut signs) = (Self::signs(after), 0);
        let holder = rests.iter().rev().find(|(_, own)| {
            signs += own;
            signs >= wanted
        });
        Some(holder.map_or(start, |&(page, _)| page))
    }

    /// The paths from the body's root between which lie the units that are at least partly on `page`.
    pub(super) fn paths_on(&self, page: usize, document: &Document) -> Result<Paths, Error> {
        let count = self.page_count;
        if page > count {
            let message = format!("page: there is no page {page}; the document has {count}");
            return Err(Error::invalid_operation(message).with_path("page"));
        }
        let units = Units::of_body(document)?;
        let paths = self.paths.get_or_init(|| self.paths_by_page(units));
        let nothing = || (Units::END.to_vec(), Units::END.to_vec());
        Ok(paths.get(&page).cloned().unwrap_or_else(nothing))
    }

    /// A unit that is on no page, such as a deleted paragraph, goes with the next unit that is on
    /// one. At the end of the body, it goes with the last.
    fn paths_by_page(&self, mut units: Units) -> FxHashMap<usize, Paths> {
        let mut paths = FxHashMap::<usize, Paths>::default();
        let (mut start, mut latest) = (Vec::new(), 0..0);
        while let Some(unit) = units.next() {
            let Some((first, last)) = self.pages_of(unit.element) else {
                continue;
            };
            latest = first..last + 1;
            for page in latest.clone() {
                let entry = paths.entry(page);
                let (_, end) = entry.or_insert_with(|| (start.clone(), Vec::new()));
                *end = units.path();
            }
            start = units.path_after();
        }
        for page in latest {
            (paths.entry(page)).and_modify(|(_, end)| *end = Units::END.to_vec());
        }
        paths
    }

    /// The first and the last page that the paragraphs in `element` are on.
    fn pages_of(&self, element: &Element) -> Option<(usize, usize)> {
        let own = |id: BlockId| {
            let first = *self.starts.get(&id)?;
            let last = self.rests.get(&id).and_then(|rests| rests.last());
            Some((first, last.map_or(first, |&(page, _)| page)))
        };
        (element
            .descendants()
            .filter_map(Element::block_id)
            .filter_map(own))
        .reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
    }
}
