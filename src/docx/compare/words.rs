//! Finds the tokens that two versions of a passage share, such that the rest reads as phrases.

use std::collections::HashSet;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::align::Gap;
use super::tokens::{Kind, Stream, Token};
use crate::edit::revisions::track::is_bridge;

/// Comparing can take quadratic time, so past this many tokens between the shared ends, all of
/// them are replaced.
const MAX_COMPARED: usize = 20_000;
/// The most characters that are replaced, though they are the same, to join two longer changes.
const MAX_BRIDGED: usize = 10;

pub struct Passage<'p, 'a> {
    pub stream: &'p Stream<'a>,
    pub tokens: &'p [Token],
}

impl Passage<'_, '_> {
    /// A token with text of its own is paired with an equal one if there is any, and otherwise with
    /// any that differs only in that text.
    fn keys(&self, other: &Self, by_shell: bool) -> Vec<u64> {
        let holders = other.tokens.iter().filter(|token| token.shell.is_some());
        let present = HashSet::<_>::from_iter(holders.map(|token| token.key));
        let key = |token: &Token| {
            let shell = token
                .shell
                .filter(|_| by_shell && !present.contains(&token.key));
            shell.unwrap_or(token.key)
        };
        self.tokens.iter().map(key).collect()
    }

    /// The text of some tokens, if they are nothing else.
    fn text(&self, range: &std::ops::Range<usize>) -> Option<String> {
        let pieces = self.tokens[range.clone()]
            .iter()
            .map(|token| match &token.kind {
                Kind::Text(range) => Some(&self.stream.text[range.clone()]),
                _ => None,
            });
        pieces.collect()
    }

    /// The bytes of text in some tokens, with one for each other token.
    fn length(&self, range: std::ops::Range<usize>) -> usize {
        let lengths = self.tokens[range].iter().map(|token| match &token.kind {
            Kind::Text(range) => range.len(),
            _ => 1,
        });
        lengths.sum()
    }
}

/// The stretches of tokens that stay, in order. `by_shell` lets a link, field, note or text box
/// stay though its text has changed.
pub fn shared(old: &Passage, new: &Passage, by_shell: bool) -> Vec<Gap> {
    let (before, after) = (old.keys(new, by_shell), new.keys(old, by_shell));
    // The last marks are paired first, so that the text before them stays with them.
    let is_same = |(left, right): &(&u64, &u64)| left == right;
    let last = usize::from(before.last().is_some() && before.last() == after.last());
    let pairs = before[..before.len() - last]
        .iter()
        .zip(&after[..after.len() - last]);
    let prefix = pairs.take_while(is_same).count();
    let pairs = before[prefix..]
        .iter()
        .rev()
        .zip(after[prefix..].iter().rev());
    let suffix = pairs.take_while(is_same).count();
    let (from, to) = (prefix..before.len() - suffix, prefix..after.len() - suffix);

    let mut found = vec![(0..prefix, 0..prefix)];
    if from.len() + to.len() <= MAX_COMPARED {
        let ops = capture_diff_slices(Algorithm::Myers, &before[from.clone()], &after[to.clone()]);
        let shift = |range: std::ops::Range<usize>| prefix + range.start..prefix + range.end;
        let equal = ops.iter().filter(|op| op.tag() == DiffTag::Equal);
        found.extend(equal.map(|op| (shift(op.old_range()), shift(op.new_range()))));
    }
    found.push((from.end..before.len(), to.end..after.len()));

    // Where little survives between the ends, what does is chance.
    let inner = &found[1..found.len() - 1];
    let surviving: usize = inner
        .iter()
        .map(|stretch| old.length(stretch.0.clone()))
        .sum();
    let is_rewritten = 4 * surviving < old.length(from).min(new.length(to));
    let mut kept = vec![found[0].clone()];
    for (stretch, next) in inner.iter().zip(&found[2..]) {
        let last = &kept[kept.len() - 1];
        let change = |start: &Gap, end: &Gap| {
            (
                old.length(start.0.end..end.0.start),
                new.length(start.1.end..end.1.start),
            )
        };
        let is_chance = old.text(&stretch.0).is_some_and(|text| {
            if is_rewritten && text.len() <= 2 * MAX_BRIDGED {
                return true;
            }
            let (earlier, later) = (change(last, stretch), change(stretch, next));
            let replaces = earlier.0 + later.0 > 0 && earlier.1 + later.1 > 0;
            let smaller = earlier.0.max(earlier.1).min(later.0.max(later.1));
            replaces && (is_bridge(&text) || text.len() <= MAX_BRIDGED.min(smaller / 2))
        });
        if !is_chance {
            kept.push(stretch.clone());
        }
    }
    kept.extend(found.pop());
    kept
}
