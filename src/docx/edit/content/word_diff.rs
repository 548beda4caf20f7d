//! Works out which words a replacement really changes, so that the others keep their formatting.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Comparing takes quadratic time, so past this many tokens only the two ends are compared.
const MAX_COMPARED: usize = 4_000;

/// A range of the old text, never empty, and what it becomes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk<'a> {
    pub old: Range<usize>,
    pub new: &'a str,
}

/// Whether a character is part of a word. Chinese and Japanese have no spaces to tell where one
/// ends, so each of their characters stands alone.
pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() && !matches!(character, '\u{2E80}'..='\u{9FFF}' | '\u{20000}'..)
}

/// Whole words, and every other character on its own.
pub fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let word = text
            .find(|it: char| !is_word_character(it))
            .unwrap_or(text.len());
        let (token, rest) = text.split_at(word.max(first.len_utf8()));
        text = rest;
        Some(token)
    })
}

fn is_word(token: &str) -> bool {
    token.starts_with(char::is_alphanumeric)
}

/// The bytes of the whole tokens that both texts end with.
fn common_suffix(old: &str, new: &str) -> usize {
    let pairs = old.chars().rev().zip(new.chars().rev());
    let length: usize = (pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8())).sum();
    let suffix = &old[old.len() - length..];
    let in_word = |text: &str| text[..text.len() - length].ends_with(char::is_alphanumeric);
    if in_word(old) || in_word(new) {
        suffix.trim_start_matches(char::is_alphanumeric).len()
    } else {
        length
    }
}

/// Word for word where only words differ, and otherwise as [`word_hunks`]. `old` must not be empty.
pub fn hunks<'a>(old: &str, new: &'a str) -> Vec<Hunk<'a>> {
    match &between_ends(old, new)[..] {
        [only] if tokens(&old[only.old.clone()]).nth(1).is_some() => word_hunks(old, new),
        found => found.to_vec(),
    }
}

/// What lies between the words that both texts begin and end with.
fn between_ends<'a>(old: &str, new: &'a str) -> Vec<Hunk<'a>> {
    if old == new {
        return Vec::new();
    }
    let same = tokens(old).zip(tokens(new)).take_while(|(a, b)| a == b);
    let mut prefix: usize = same.map(|(token, _)| token.len()).sum();
    let mut suffix = common_suffix(&old[prefix..], &new[prefix..]);
    if prefix + suffix == old.len() {
        // Inserted text needs a neighbour whose run it can join.
        match old[..prefix].chars().next_back() {
            Some(before) => prefix -= before.len_utf8(),
            None => suffix -= old.chars().next().map_or(0, char::len_utf8),
        }
    }
    let range = prefix..old.len() - suffix;
    let (old, new) = (&old[range.clone()], &new[prefix..new.len() - suffix]);

    let pairs = || tokens(old).zip(tokens(new));
    let word_for_word = tokens(old).count() == tokens(new).count()
        && pairs().all(|(a, b)| a == b || is_word(a) && is_word(b));
    if !word_for_word {
        return vec![Hunk { old: range, new }];
    }
    let mut end = prefix;
    let changed = pairs().filter_map(|(old, new)| {
        end += old.len();
        let range = end - old.len()..end;
        (old != new).then_some(Hunk { old: range, new })
    });
    changed.collect()
}

/// Each stretch of words that differs. `old` must not be empty.
pub fn word_hunks<'a>(old: &str, new: &'a str) -> Vec<Hunk<'a>> {
    let (before, after): (Vec<_>, Vec<_>) = (tokens(old).collect(), tokens(new).collect());
    if before.len() + after.len() > MAX_COMPARED {
        return between_ends(old, new);
    }
    let bytes = |tokens: &[&str]| tokens.iter().map(|it| it.len()).sum::<usize>();
    let (mut at_old, mut at_new) = (0, 0);
    let mut changed: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for op in capture_diff_slices(Algorithm::Patience, &before, &after) {
        let (mut from, mut to) = (at_old, at_new);
        at_old += bytes(&before[op.old_range()]);
        at_new += bytes(&after[op.new_range()]);
        if op.tag() == DiffTag::Equal {
            continue;
        }
        // Changes with at most one character between them read better as one.
        if let Some(last) = changed.pop_if(|last| old[last.0.end..from].chars().nth(1).is_none()) {
            (from, to) = (last.0.start, last.1.start);
        }
        changed.push((from..at_old, to..at_new));
    }
    let with_neighbour = |(mut from, mut to): (Range<usize>, Range<usize>)| {
        if from.is_empty() && from.start > 0 {
            from.start = old.floor_char_boundary(from.start - 1);
            to.start -= from.len();
        } else if from.is_empty() {
            from.end = old.ceil_char_boundary(1);
            to.end += from.len();
        }
        Hunk {
            old: from,
            new: &new[to],
        }
    };
    changed.into_iter().map(with_neighbour).collect()
}

/// `new`, with the spaces and quotes that `stored` has wherever it leaves those of `typed` alone.
/// Those two have as many characters as each other.
pub fn respelled(stored: &str, typed: &str, new: &str) -> String {
    let (mut text, mut done) = (String::new(), 0);
    let mut spelling = stored.chars();
    for Hunk { old, new } in hunks(typed, new) {
        text.extend(
            spelling
                .by_ref()
                .take(typed[done..old.start].chars().count()),
        );
        let (replaced, end) = (&typed[old.clone()], old.end);
        let own = String::from_iter(spelling.by_ref().take(replaced.chars().count()));
        // A hunk that only inserts includes a neighbour.
        match (new.strip_prefix(replaced), new.strip_suffix(replaced)) {
            (Some(added), _) => text.extend([&own, added]),
            (_, Some(added)) => text.extend([added, &own]),
            _ => text.push_str(new),
        }
        done = end;
    }
    text + spelling.as_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_turn_any_old_text_into_the_new() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |least| -> String {
            let letters = ['a', 'b', 'é', ' ', '.', '—'];
            (0..random.usize(least..7))
                .map(|_| letters[random.usize(..6)])
                .collect()
        };
        for _ in 0..20_000 {
            let (old, new) = (text(1), text(0));
            for found in [hunks(&old, &new), word_hunks(&old, &new)] {
                let mut result = old.clone();
                for hunk in found.into_iter().rev() {
                    assert!(!hunk.old.is_empty(), "{old:?} {new:?}");
                    result.replace_range(hunk.old, hunk.new);
                }
                assert_eq!(result, new, "from {old:?}");
            }
        }
    }
}
