//! Counts the list items and notes that come before a range, so that it has the labels of the whole.
//!
//! The counts at some places in the body stay in the package's memo. A read counts on from the
//! nearest of them, so reading a document in pieces skims it once in all.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::Reader;
use super::range::Selection;
use crate::package::Remembered;
use crate::story::{
    Block, Flow, NoteMark, Paragraph, PieceKind, Skimmer, Units, each_block, paragraphs,
};
use crate::wml::numbering::ListCounts;
use crate::{Error, Story};

/// The fewest units between two checkpoints.
const STRIDE: usize = 32;
/// The memory that a checkpoint may take for each unit since the one before it.
const BYTES_PER_UNIT: usize = 1024;

/// The number that a read gives to each note, in the order of their marks.
#[derive(Clone, Default)]
pub struct NoteNumbers {
    numbers: FxHashMap<NoteMark, usize>,
    footnotes: usize,
    endnotes: usize,
}

impl NoteNumbers {
    pub fn count(&mut self, mark: NoteMark) {
        let count = match mark {
            (Story::Endnote, _) => &mut self.endnotes,
            _ => &mut self.footnotes,
        };
        self.numbers.entry(mark).or_insert_with(|| {
            *count += 1;
            *count
        });
    }

    /// Returns `3` for the third footnote, and `e3` for the third endnote.
    pub fn name(&self, story: Story, id: i64) -> Option<String> {
        let prefix = if story == Story::Endnote { "e" } else { "" };
        Some(format!("{prefix}{}", self.numbers.get(&(story, id))?))
    }

    fn memory_bytes(&self) -> usize {
        self.numbers.capacity() * size_of::<(NoteMark, usize)>()
    }
}

/// The counts at one place in the body.
#[derive(Default)]
struct Checkpoint {
    /// The path at which counting goes on, and the number of units before it.
    path: Vec<usize>,
    units: usize,
    lists: ListCounts,
    notes: NoteNumbers,
}

/// The checkpoints of one view.
#[derive(Default)]
struct Checkpoints {
    /// These are in the order of the body, and as far apart as their size asks for.
    spaced: Vec<Arc<Checkpoint>>,
    spaced_bytes: usize,
    /// Where the latest read stopped counting. The next one most likely goes on from there.
    latest: Arc<Checkpoint>,
}

impl Checkpoints {
    fn nearest_before(&self, path: &[usize]) -> Arc<Checkpoint> {
        let passed = self.spaced.partition_point(|spaced| *spaced.path <= *path);
        let latest = Some(&self.latest).filter(|latest| *latest.path <= *path);
        let candidates = self.spaced[..passed].last().into_iter().chain(latest);
        let nearest = candidates.max_by_key(|checkpoint| checkpoint.units);
        nearest.cloned().unwrap_or_default()
    }

    fn has_room(&self, units: usize, bytes: usize) -> bool {
        let last = self.spaced.last().map_or(0, |last| last.units);
        units > last && (units - last) * BYTES_PER_UNIT >= bytes
    }
}

#[derive(Default)]
struct SharedCheckpoints(Mutex<Checkpoints>);

impl SharedCheckpoints {
    fn lock(&self) -> MutexGuard<'_, Checkpoints> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Remembered for SharedCheckpoints {
    fn memory_bytes(&self) -> usize {
        let all = self.lock();
        all.spaced_bytes + all.latest.lists.memory_bytes() + all.latest.notes.memory_bytes()
    }
}

fn note_marks(paragraph: &Paragraph) -> impl Iterator<Item = NoteMark> {
    let pieces = paragraph.pieces.iter();
    pieces.filter_map(|piece| match piece.kind {
        PieceKind::Note(story, id) => Some((story, id)),
        _ => None,
    })
}

impl Reader<'_> {
    /// Counts what comes before `selection`, if its `flows` have list items or notes of their own.
    pub fn catch_up(&mut self, selection: &Selection, flows: &[Flow]) -> Result<(), Error> {
        let is_counted = |(paragraph, _): (&Paragraph, Story)| {
            self.numbering.is_item(paragraph.properties, &self.styles)
                || note_marks(paragraph).next().is_some()
        };
        if selection.start.is_empty() || !paragraphs(flows).into_iter().any(is_counted) {
            return Ok(());
        }
        let document = self.document;
        let earlier = selection.earlier_parts(document)?.into_iter();
        let earlier = earlier.map(|(story, part)| (story, part, Units::END));
        let own = (selection.story, selection.part, &*selection.start);
        for (story, part, end) in earlier.chain([own]) {
            let mut skimmer = Skimmer::new(document, part, self.view)?;
            let start = match story {
                Story::Body => self.count_body_towards(end)?,
                _ => Vec::new(),
            };
            let units = Units::of(document, story, part)?.opening(&selection.opened);
            let mut units = units.starting_at(&start);
            let rest = Vec::from_iter(std::iter::from_fn(|| units.next_before(end)));
            self.count(&skimmer.units(&rest));
        }
        Ok(())
    }

    /// Takes the counts of the nearest checkpoint before `end`, and counts on in whole strides.
    /// Returns the path that this reaches.
    fn count_body_towards(&mut self, end: &[usize]) -> Result<Vec<usize>, Error> {
        let (document, view) = (self.document, self.view);
        let new = || Ok::<_, Error>(SharedCheckpoints::default());
        let checkpoints = document.package.remember(view.name(), new)?;
        let nearest = checkpoints.lock().nearest_before(end);
        self.numbering.counts = nearest.lists.clone();
        self.notes = nearest.notes.clone();

        let (mut path, mut passed) = (nearest.path.clone(), nearest.units);
        let mut skimmer = Skimmer::new(document, &document.main, view)?;
        let mut units = Units::of_body(document)?.starting_at(&path);
        let (mut stride, mut wanted) = (Vec::new(), STRIDE);
        while let Some(unit) = units.next_before(end) {
            stride.push(unit);
            if stride.len() < wanted {
                continue;
            }
            let Some(blocks) = skimmer.complete_units(&stride) else {
                wanted *= 2;
                continue;
            };
            self.count(&blocks);
            (path, passed) = (units.path_after(), passed + stride.len());
            stride.clear();
            wanted = STRIDE;

            let bytes = self.numbering.counts.memory_bytes() + self.notes.memory_bytes();
            let mut checkpoints = checkpoints.lock();
            if checkpoints.has_room(passed, bytes) {
                checkpoints.spaced.push(self.checkpoint(&path, passed));
                checkpoints.spaced_bytes += bytes;
            }
        }
        if passed > nearest.units {
            checkpoints.lock().latest = self.checkpoint(&path, passed);
        }
        Ok(path)
    }

    fn checkpoint(&self, path: &[usize], units: usize) -> Arc<Checkpoint> {
        Arc::new(Checkpoint {
            path: path.to_vec(),
            units,
            lists: self.numbering.counts.clone(),
            notes: self.notes.clone(),
        })
    }

    fn count(&mut self, blocks: &[Block]) {
        each_block(blocks, Story::Body, &mut |block, _| {
            if let Block::Paragraph(paragraph) = block {
                paragraph.label(&mut self.numbering, &self.styles);
                note_marks(paragraph).for_each(|mark| self.notes.count(mark));
            }
        });
    }
}
