//! The fields that quote another place: `REF`, `NOTEREF` and `STYLEREF` (ECMA-376 17.16.5.50,
//! 17.16.5.40 and 17.16.5.59).

use std::collections::HashMap;

use super::Evaluator;
use crate::Story;
use crate::wml::fields::Instruction;
use crate::wml::fields::survey::{
    Bookmark, ItemNumber, PARAGRAPH_END, Survey, english_heading, level_in_name,
};
use crate::wml::notes::{NoteOptions, Restart, has_custom_mark};
use crate::wml::sections::Section;

impl Evaluator<'_, '_> {
    pub(super) fn reference(&mut self, index: usize, instruction: &Instruction) -> Option<String> {
        let bookmark = self.survey.bookmark(instruction.bookmark()?)?;
        let number = self.paragraph_number(index, bookmark.paragraph, instruction);
        if instruction.has('p') {
            return self.with_position(number, index, bookmark);
        }
        number.or_else(|| self.bookmark_text(index, bookmark))
    }

    /// A field cannot quote a bookmark that it lies in.
    pub(super) fn bookmark_text(&mut self, index: usize, bookmark: &Bookmark) -> Option<String> {
        if bookmark.fields.contains(&index) {
            return None;
        }
        let text = self.text(bookmark.atoms.clone(), bookmark.fields.clone())?;
        Some(text.strip_suffix(PARAGRAPH_END).unwrap_or(&text).to_owned())
    }

    /// Adds what `\p` says. Word says it in the language of the text, and only English is known here.
    fn with_position(
        &self,
        text: Option<String>,
        index: usize,
        bookmark: &Bookmark,
    ) -> Option<String> {
        if !self.language_tag(index).starts_with("en") {
            return None;
        }
        let is_above = bookmark.fields.start <= index;
        let word = if is_above { "above" } else { "below" };
        Some(text.map_or(word.to_owned(), |text| format!("{text} {word}")))
    }

    /// The number of the paragraph `target`, if the instruction asks for one.
    fn paragraph_number(
        &self,
        index: usize,
        target: usize,
        instruction: &Instruction,
    ) -> Option<String> {
        let is_caption = instruction.name == "STYLEREF" && instruction.has('s');
        if !is_caption && !"nrw".chars().any(|switch| instruction.has(switch)) {
            return None;
        }
        let survey = self.survey;
        let mut items = survey.full_number(target);
        if instruction.has('n') {
            items.truncate(1);
        } else if instruction.has('r') {
            let own = Vec::from_iter(survey.lineage(survey.fields[index].paragraph));
            let shared = items.iter().skip(1).position(|item| own.contains(item));
            items.truncate(shared.map_or(items.len(), |shared| shared + 1));
        }
        let numbers = items
            .iter()
            .rev()
            .filter_map(|item| survey.paragraphs[*item].number.as_ref());
        let texts = Vec::from_iter(numbers.map(|number| {
            if is_caption || instruction.has('t') {
                return without_words(number);
            }
            number.text.clone()
        }));
        if texts.is_empty() {
            return Some("0".to_owned());
        }
        let text = match instruction.value('d') {
            Some(separator) => {
                Vec::from_iter(texts.iter().map(|text| text.trim_end_matches('.'))).join(separator)
            }
            None => texts.concat(),
        };
        Some(text.trim_end_matches('.').to_owned())
    }

    pub(super) fn note_reference(
        &mut self,
        index: usize,
        instruction: &Instruction,
    ) -> Option<String> {
        let bookmark = self.survey.bookmark(instruction.bookmark()?)?;
        let note = bookmark.notes.clone().next()?;
        let mark = if has_custom_mark(self.survey.notes[note].reference) {
            self.bookmark_text(index, bookmark)?
        } else {
            self.note_marks.get_or_init(|| note_marks(self.survey))[note].clone()?
        };
        if instruction.has('p') {
            return self.with_position(Some(mark), index, bookmark);
        }
        Some(mark)
    }

    /// In the body, a `STYLEREF` quotes the nearest paragraph above, or else below. Elsewhere it
    /// depends on the page.
    pub(super) fn style_reference(
        &mut self,
        index: usize,
        instruction: &Instruction,
    ) -> Option<String> {
        let survey = self.survey;
        let own = survey.fields[index].paragraph;
        if !matches!(survey.story(own), Story::Body | Story::TextBox) || instruction.has('p') {
            return None;
        }
        let styled = self.styled.get_or_init(|| {
            let mut styled: HashMap<_, Vec<_>> = HashMap::new();
            for paragraph in
                (0..survey.paragraphs.len()).filter(|at| survey.story(*at) == Story::Body)
            {
                styled
                    .entry(survey.style_name(paragraph))
                    .or_default()
                    .push(paragraph);
            }
            styled
        });
        let candidates = styled.get(&quoted_style(instruction)?)?;
        let above = candidates.partition_point(|paragraph| *paragraph <= own);
        let target = candidates[above.saturating_sub(1)];
        match self.paragraph_number(index, target, instruction) {
            None if target != own => self.paragraph_text(target),
            number => number,
        }
    }
}

/// The name, in lower case, of the style that a `STYLEREF` looks for. A digit stands for a heading.
pub fn quoted_style(instruction: &Instruction) -> Option<String> {
    let name = instruction.argument()?;
    if let Some(heading) = english_heading(&name.to_lowercase()) {
        return Some(heading);
    }
    Some(level_in_name(name, "").map_or(name.to_lowercase(), |level| format!("heading {level}")))
}

/// Gives `1.01` for the label `Section 1.01`.
fn without_words(number: &ItemNumber) -> String {
    let pattern = number.definition.value_of("lvlText").unwrap_or_default();
    let words = pattern.split(|character: char| !character.is_alphabetic());
    let text = words.fold(number.text.clone(), |text, word| text.replacen(word, "", 1));
    text.trim().to_owned()
}

/// The mark of each note. One that starts again on each page is not known before the pages are.
fn note_marks(survey: &Survey) -> Vec<Option<String>> {
    // For each kind of note: the section of the latest, and how many have been counted.
    let mut counts: HashMap<Story, (usize, usize)> = HashMap::new();
    let marks = survey.notes.iter().map(|note| {
        if has_custom_mark(note.reference) {
            return None;
        }
        let section = Section(survey.sections.get(note.section).copied());
        let options = NoteOptions::new(note.story, section, survey.settings);
        let (latest, count) = counts.entry(note.story).or_default();
        if options.restart == Restart::EachSection && *latest != note.section {
            *count = 0;
        }
        (*latest, *count) = (note.section, *count + 1);
        (options.restart != Restart::EachPage).then(|| options.mark(*count - 1))
    });
    marks.collect()
}
