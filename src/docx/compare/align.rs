//! Pairs the blocks, rows or cells of two versions, in order.
//!
//! Those whose text is unique in both are anchors, of which the longest run in order is kept. Only
//! the gaps between them are weighed, and a large gap is first cut up. So the time is about linear.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use crate::edit::content::word_diff::is_word_character;
use crate::xml::{Element, Ns};

/// The most pairs that are weighed in one gap.
const MAX_PAIRS: usize = 2_500;
/// How often anchors are looked for in the gaps between anchors.
const MAX_ROUNDS: usize = 6;
/// The words of a phrase that tells one paragraph from the others.
const PHRASE: usize = 4;
/// The least likeness of two blocks that are taken for versions of each other.
const ALIKE: f64 = 0.3;
/// The fewest words of a paragraph that is taken to have moved by itself.
const MOVED_WORDS: usize = 4;

pub struct Item {
    /// Only items of one kind are paired.
    pub kind: u64,
    pub text: String,
    pub is_paragraph: bool,
    /// Whether the other version has the item's text, but out of order.
    has_moved: Cell<bool>,
    features: OnceCell<Features>,
}

/// The digest and the length of each word and of each two words in a row, sorted.
#[derive(Default)]
pub struct Features {
    all: Vec<(u64, usize)>,
    pub weight: usize,
}

/// The text of an element, with a space for whatever else it shows.
pub fn plain_text(element: &Element) -> String {
    fn collect(element: &Element, text: &mut String) {
        match element.name() {
            (Ns::W | Ns::Math, "t") => text.push_str(&element.text()),
            (Ns::W, "rPr" | "pPr") | (Ns::Compatibility, "Fallback") => {}
            (ns, tag) => {
                if ns == Ns::W && matches!(tag, "drawing" | "pict" | "object") {
                    text.push('\u{FFFC}');
                } else if ns == Ns::W && matches!(tag, "p" | "tab" | "br") && !text.is_empty() {
                    text.push(' ');
                }
                element
                    .children()
                    .iter()
                    .for_each(|child| collect(child, text));
            }
        }
    }
    let mut text = String::new();
    collect(element, &mut text);
    text
}

/// The digest and the length of each word, whatever its letter case.
fn words(text: &str) -> Vec<(u64, usize)> {
    let (mut words, mut word) = (Vec::new(), (0, 0));
    for character in text.chars().chain([' ']) {
        if is_word_character(character) {
            let letter = character.to_lowercase().next();
            word = (FxBuildHasher.hash_one((word.0, letter)), word.1 + 1);
            continue;
        }
        if word.1 > 0 {
            words.push(std::mem::take(&mut word));
        }
        if character.is_alphanumeric() || character == '\u{FFFC}' {
            words.push((FxBuildHasher.hash_one(character), 2));
        }
    }
    words
}

impl Features {
    pub fn of(text: &str) -> Self {
        let mut all = words(text);
        let pairs = all
            .windows(2)
            .map(|two| (FxBuildHasher.hash_one(two), two[0].1 + two[1].1));
        all.extend(Vec::from_iter(pairs));
        all.sort_unstable();
        let weight = all.iter().map(|(_, length)| length).sum();
        Self { all, weight }
    }

    /// The weight of what both items have.
    pub fn shared(&self, other: &Self) -> usize {
        let (mut left, mut right, mut shared) = (0, 0, 0);
        while let (Some(own), Some(theirs)) = (self.all.get(left), other.all.get(right)) {
            shared += if own == theirs { own.1 } else { 0 };
            left += usize::from(own <= theirs);
            right += usize::from(theirs <= own);
        }
        shared
    }
}

impl Item {
    pub fn new(kind: u64, text: String, is_paragraph: bool) -> Self {
        Self {
            kind,
            text,
            is_paragraph,
            has_moved: Cell::new(false),
            features: OnceCell::new(),
        }
    }

    pub fn features(&self) -> &Features {
        self.features.get_or_init(|| Features::of(&self.text))
    }

    fn key(&self) -> (u64, &str) {
        (self.kind, &self.text)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.key() == other.key()
    }

    pub fn can_move(&self) -> bool {
        self.is_paragraph && words(&self.text).len() >= MOVED_WORDS
    }

    /// How alike two items are, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        let (own, theirs) = (self.features(), other.features());
        2.0 * own.shared(theirs) as f64 / (own.weight + theirs.weight).max(1) as f64
    }

    /// What pairing the two would save, or zero if they are not to be paired.
    fn score(&self, other: &Self) -> usize {
        if self.kind != other.kind || self.has_moved.get() || other.has_moved.get() {
            return 0;
        }
        let (own, theirs) = (self.features(), other.features());
        let shared = own.shared(theirs);
        let is_alike = 2.0 * shared as f64 >= ALIKE * (own.weight + theirs.weight) as f64;
        let is_part = shared > 0 && 4 * shared >= 3 * own.weight.min(theirs.weight);
        if self.is_same(other) {
            2 * shared + 2
        } else if is_alike || is_part {
            2 * shared + 1
        } else {
            0
        }
    }
}

/// The places of the keys that each side has in one place only, in the order of the old.
fn unique_in_both<K: Hash + Eq>(
    old: impl Iterator<Item = (K, usize)>,
    new: impl Iterator<Item = (K, usize)>,
) -> Vec<(usize, usize)> {
    const SEVERAL: Option<usize> = Some(usize::MAX);
    let note = |place: &mut Option<usize>, at| {
        *place = if place.is_none_or(|own| own == at) {
            Some(at)
        } else {
            SEVERAL
        };
    };
    let mut places: HashMap<K, [Option<usize>; 2]> = HashMap::new();
    for (key, at) in old {
        note(&mut places.entry(key).or_default()[0], at);
    }
    for (key, at) in new {
        if let Some(places) = places.get_mut(&key) {
            note(&mut places[1], at);
        }
    }
    let unique = places
        .into_values()
        .filter(|places| !places.contains(&SEVERAL));
    let mut pairs = Vec::from_iter(unique.filter_map(|[old, new]| old.zip(new)));
    pairs.sort_unstable();
    pairs
}

/// Pairs the items at these indexes that share most of the phrases that no others have, and that
/// are at least this alike. The pairs are in the order of the old, and use each item once.
pub fn by_phrases(
    (old, old_indexes): (&[Item], &[usize]),
    (new, new_indexes): (&[Item], &[usize]),
    least: f64,
) -> Vec<(usize, usize)> {
    let phrases = |items: &[Item], indexes: &[usize]| {
        let mut all = Vec::new();
        for &at in indexes {
            let words = words(&items[at].text);
            all.extend(
                words
                    .windows(PHRASE)
                    .map(|phrase| (FxBuildHasher.hash_one(phrase), at)),
            );
        }
        all.into_iter()
    };
    let votes = unique_in_both(phrases(old, old_indexes), phrases(new, new_indexes));
    let mut taken = std::collections::HashSet::new();
    let best = votes
        .chunk_by(|left, right| left.0 == right.0)
        .filter_map(|votes| {
            let most = votes
                .chunk_by(PartialEq::eq)
                .max_by_key(|same| same.len())?;
            let (from, to) = most[0];
            let is_pair = old[from].kind == new[to].kind && old[from].likeness(&new[to]) >= least;
            (is_pair && taken.insert(to)).then_some((from, to))
        });
    best.collect()
}

/// The most pairs that are in order on both sides. They are given in the order of the old.
fn longest_in_order(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    // The last pair of the best run of each length, and the pair before each pair.
    let (mut ends, mut before) = (Vec::<usize>::new(), Vec::new());
    for (index, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < pair.1);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let run = std::iter::successors(ends.last().copied(), |&index| before[index]);
    let mut run = Vec::from_iter(run.map(|index| pairs[index]));
    run.reverse();
    run
}

pub type Gap = (Range<usize>, Range<usize>);

/// What lies before each of the pairs, and after the last.
pub fn gaps(pairs: &[(usize, usize)], (old, new): Gap) -> Vec<Gap> {
    let starts = [(old.start, new.start)].into_iter();
    let starts = starts.chain(pairs.iter().map(|(from, to)| (from + 1, to + 1)));
    let ends = pairs.iter().copied().chain([(old.end, new.end)]);
    starts
        .zip(ends)
        .map(|(start, end)| (start.0..end.0, start.1..end.1))
        .collect()
}

fn anchors(old: &[Item], new: &[Item], (from, to): &Gap) -> Vec<(usize, usize)> {
    fn keys<'i>(items: &'i [Item], range: &Range<usize>) -> Vec<((u64, &'i str), usize)> {
        let worded = range
            .clone()
            .filter(|&at| items[at].text.contains(char::is_alphanumeric));
        worded.map(|at| (items[at].key(), at)).collect()
    }
    let unique = unique_in_both(keys(old, from).into_iter(), keys(new, to).into_iter());
    let anchors = longest_in_order(&unique);
    for pair @ &(from, to) in &unique {
        if anchors.binary_search(pair).is_err() && old[from].can_move() {
            old[from].has_moved.set(true);
            new[to].has_moved.set(true);
        }
    }
    anchors
}

/// The pairs with the greatest sum of scores.
fn weigh(old: &[Item], new: &[Item], (from, to): Gap, pairs: &mut Vec<(usize, usize)>) {
    let width = to.len() + 1;
    // The best sum for the items from each two places on.
    let mut best = vec![0; (from.len() + 1) * width];
    for row in (0..from.len()).rev() {
        crate::stop::poll();
        for column in (0..to.len()).rev() {
            let at = row * width + column;
            let score = old[from.start + row].score(&new[to.start + column]);
            let paired = if score > 0 {
                score + best[at + width + 1]
            } else {
                0
            };
            best[at] = paired.max(best[at + 1]).max(best[at + width]);
        }
    }
    let (mut row, mut column) = (0, 0);
    while row < from.len() && column < to.len() {
        let at = row * width + column;
        if best[at] == best[at + width] {
            row += 1;
        } else if best[at] == best[at + 1] {
            column += 1;
        } else {
            pairs.push((from.start + row, to.start + column));
            (row, column) = (row + 1, column + 1);
        }
    }
}

/// The indexes of the items that are versions of each other, in order.
pub fn align(old: &[Item], new: &[Item]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    let mut pending = vec![((0..old.len(), 0..new.len()), 0)];
    while let Some(((mut from, mut to), round)) = pending.pop() {
        crate::stop::poll();
        while !from.is_empty() && !to.is_empty() {
            if old[from.start].is_same(&new[to.start]) {
                pairs.extend(from.next().zip(to.next()));
            } else if old[from.end - 1].is_same(&new[to.end - 1]) {
                pairs.extend(from.next_back().zip(to.next_back()));
            } else {
                break;
            }
        }
        let (size, gap) = (from.len() * to.len(), (from.clone(), to.clone()));
        if size == 0 {
            continue;
        }
        let mut found = Vec::new();
        if round < MAX_ROUNDS {
            found = anchors(old, new, &gap);
            if found.is_empty() && size > MAX_PAIRS {
                let [own, other] = [from.clone(), to.clone()].map(Vec::from_iter);
                found = longest_in_order(&by_phrases((old, &own), (new, &other), ALIKE));
            }
        }
        if !found.is_empty() {
            pending.extend(gaps(&found, gap).into_iter().map(|gap| (gap, round + 1)));
            pairs.append(&mut found);
        } else if size <= MAX_PAIRS || from.len().min(to.len()) == 1 {
            weigh(old, new, gap, &mut pairs);
        } else {
            let middle = (from.start.midpoint(from.end), to.start.midpoint(to.end));
            pending.push(((from.start..middle.0, to.start..middle.1), MAX_ROUNDS));
            pending.push(((middle.0..from.end, middle.1..to.end), MAX_ROUNDS));
        }
    }
    pairs.sort_unstable();
    pairs
}
