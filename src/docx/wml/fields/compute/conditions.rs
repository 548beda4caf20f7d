//! `IF` fields that choose between two texts by the results of other fields (ECMA-376 17.16.5.26).

use super::Evaluator;
use crate::wml::fields::Instruction;
use crate::wml::fields::number::Number;

/// Stands for a nested field while the instruction is parsed. XML cannot hold this character.
const NESTED: &str = "\u{1}";

impl Evaluator<'_, '_> {
    /// An `IF` has no result unless it lies within one paragraph, and all the fields in it are
    /// computed.
    pub(super) fn condition(&mut self, index: usize) -> Option<String> {
        let survey = self.survey;
        let field = &survey.fields[index];
        if field.nested.is_empty() || field.begin.holder != field.end?.holder {
            return None;
        }
        // A result is part of one word, whatever spaces and quotation marks it has.
        let (mut code, mut done, mut results) = (String::new(), 0, Vec::new());
        for (nested, stored) in &field.nested {
            let result = self.result(*nested)?;
            self.spend(result.len())?;
            results.push(result);
            code.extend([&field.code[done..stored.start], NESTED]);
            done = stored.end;
        }
        let mut results = results.iter();
        let mut fill = |word: &str| {
            let mut pieces = word.split(NESTED);
            let first = pieces.next()?.to_owned();
            pieces.try_fold(first, |text, piece| Some(text + &**results.next()? + piece))
        };
        let words = Instruction::parse(&(code + &field.code[done..])).arguments;
        // Word may read a bookmark's name as its text.
        let mut compared = words.iter().take(3);
        if words.len() > 5 || compared.any(|word| survey.bookmark(word).is_some()) {
            return None;
        }
        let words = Option::<Vec<_>>::from_iter(words.iter().map(|word| fill(word)))?;
        let [left, operator, right, texts @ ..] = &words[..] else {
            return None;
        };
        let chosen = usize::from(!self.holds(left, operator, right)?);
        Some(texts.get(chosen).cloned().unwrap_or_default())
    }

    fn holds(&self, left: &str, operator: &str, right: &str) -> Option<bool> {
        let number = |text| Number::parse(text, Some(self.decimal_mark())).ok();
        let numbers = number(left).zip(number(right));
        let order = numbers.map(|(left, right)| left.compare(&right));
        let is_equal = || order.map_or_else(|| is_like(left, right), |order| order.is_eq());
        match operator {
            "=" => Some(is_equal()),
            "<>" => Some(!is_equal()),
            "<" => Some(order?.is_lt()),
            "<=" => Some(order?.is_le()),
            ">" => Some(order?.is_gt()),
            ">=" => Some(order?.is_ge()),
            _ => None,
        }
    }
}

/// Whether a text fits the pattern of an `IF`, which has any number of `?` and at most one `*`.
pub fn is_like(text: &str, pattern: &str) -> bool {
    let [text, pattern] = [text, pattern].map(|text| Vec::from_iter(text.chars()));
    let same = |text: &[char], pattern: &[char]| {
        text.len() == pattern.len()
            && text
                .iter()
                .zip(pattern)
                .all(|(own, wanted)| own == wanted || *wanted == '?')
    };
    let Some(star) = pattern.iter().position(|wanted| *wanted == '*') else {
        return same(&text, &pattern);
    };
    let (head, tail) = (&pattern[..star], &pattern[star + 1..]);
    text.len() >= head.len() + tail.len()
        && same(&text[..star], head)
        && same(&text[text.len() - tail.len()..], tail)
}
