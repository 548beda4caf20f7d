//! `SEQ`, which numbers captions (ECMA-376 17.16.5.56).

use std::collections::HashMap;

use super::Evaluator;
use crate::Story;
use crate::wml::fields::Instruction;
use crate::wml::fields::survey::{Survey, level_in_name};

/// The fields of each sequence, by its identifier in lower case. Each field has its index and its
/// number.
pub struct Sequences(HashMap<String, Vec<(usize, i64)>>);

impl Sequences {
    pub fn count(survey: &Survey) -> Self {
        let mut sequences: HashMap<_, Vec<(usize, i64)>> = HashMap::new();
        // For each level, the latest heading of that level or a higher one.
        let (mut headings, mut seen) = ([None; 9], 0);
        for (index, field) in survey.fields.iter().enumerate() {
            let instruction = &field.instruction;
            let story = survey.holders[field.begin.holder].story;
            let counts = instruction.name == "SEQ" && !field.is_copy && field.end.is_some();
            let (true, Story::Body | Story::TextBox, [name]) =
                (counts, story, &instruction.arguments[..])
            else {
                continue;
            };
            let reset = instruction
                .value('s')
                .and_then(|level| level_in_name(level, ""));
            while reset.is_some() && seen <= field.paragraph {
                if let Some(level) = level_in_name(&survey.style_name(seen), "heading") {
                    headings[usize::from(level) - 1..].fill(Some(seen));
                }
                seen += 1;
            }
            let heading = reset.and_then(|level| headings[usize::from(level) - 1]);
            let earlier = sequences.entry(name.to_lowercase()).or_default();
            let last = earlier
                .last()
                .filter(|(last, _)| heading <= Some(survey.fields[*last].paragraph));
            let last = last.map_or(0, |(_, number)| *number);
            let number = match instruction.value('r').and_then(|start| start.parse().ok()) {
                Some(start) => start,
                None if instruction.has('c') => last,
                None => last.saturating_add(1),
            };
            earlier.push((index, number));
        }
        Self(sequences)
    }

    /// The number of the last field of a sequence that comes before the field `end`.
    pub fn before(&self, name: &str, end: usize) -> i64 {
        let all = self.0.get(&name.to_lowercase()).map_or(&[][..], |all| all);
        let earlier = &all[..all.partition_point(|(index, _)| *index < end)];
        earlier.last().map_or(0, |(_, number)| *number)
    }
}

impl Evaluator<'_, '_> {
    pub(super) fn sequence(&self, index: usize, instruction: &Instruction) -> Option<String> {
        let story = self.survey.holders[self.survey.fields[index].begin.holder].story;
        let (name, end) = match (&instruction.arguments[..], story) {
            ([name, bookmark], _) => (name, self.survey.bookmark(bookmark)?.fields.end),
            ([name], Story::Body | Story::TextBox) => (name, index + 1),
            _ => return None,
        };
        let has_format =
            (instruction.values('*')).any(|form| !form.eq_ignore_ascii_case("mergeformat"));
        if instruction.has('h') && !has_format {
            return Some(String::new());
        }
        Some(self.sequences.before(name, end).to_string())
    }
}
