//! Works out which words a replacement really changes, so that the others keep their formatting.

use std::ops::Range;

/// A range of the old text, never empty, and what it becomes.
#[derive(Debug, PartialEq, Eq)]
pub struct Hunk<'a> {
    pub old: Range<usize>,
    pub new: &'a str,
}

/// Whole words, and every other character on its own.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let word = text
            .find(|it: char| !it.is_alphanumeric())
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
    match in_word(old) || in_word(new) {
        true => suffix.trim_start_matches(char::is_alphanumeric).len(),
        false => length,
    }
}

/// `old` must not be empty.
pub fn hunks<'a>(old: &str, new: &'a str) -> Vec<Hunk<'a>> {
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
            let mut result = old.clone();
            for hunk in hunks(&old, &new).into_iter().rev() {
                assert!(!hunk.old.is_empty(), "{old:?} {new:?}");
                result.replace_range(hunk.old, hunk.new);
            }
            assert_eq!(result, new, "from {old:?}");
        }
    }
}
