//! Text in both directions (Unicode annex 9).

use std::ops::Range;

use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};

use super::Atom;
use super::{Class, Run, Shaped};
use crate::model::Paragraph;

/// Gives each run its embedding level, and splits those that have several. There must still be an
/// atom for each character. `contextual` lists the runs to be shaped, and those that need mirroring
/// are added to it.
pub fn split_by_level(shaped: &mut Shaped, paragraph: &Paragraph, contextual: &mut Vec<u32>) {
    let is_marked = |run: &Run| paragraph.spans[run.span].format.properties.right_to_left;
    let is_strong = |character| {
        character >= '\u{590}' && matches!(bidi_class(character), BidiClass::R | BidiClass::AL)
    };
    shaped.is_bidirectional = paragraph.format.right_to_left
        || shaped.runs.iter().any(is_marked)
        || (!shaped.text.is_ascii() && shaped.text.chars().any(is_strong));
    if !shaped.is_bidirectional || shaped.atoms.is_empty() {
        return;
    }
    // In a run that is marked right to left, Word takes spaces and punctuation to be so.
    let as_word_sees = |(character, atom): (char, &Atom)| match bidi_class(character) {
        _ if atom.class == Class::Tab => '\t',
        BidiClass::ON | BidiClass::WS if is_marked(&shaped.runs[atom.run as usize]) => '\u{200F}',
        BidiClass::B => ' ',
        _ => character,
    };
    let text: String = shaped
        .text
        .chars()
        .zip(&shaped.atoms)
        .map(as_word_sees)
        .collect();
    let base = if paragraph.format.right_to_left {
        Level::rtl()
    } else {
        Level::ltr()
    };
    let info = ParagraphBidiInfo::new(&text, Some(base));
    let levels = info.reordered_levels_per_char(0..text.len());

    let (mut old, to_shape) = (std::mem::take(&mut shaped.runs), std::mem::take(contextual));
    let mut current = None;
    for (atom, level) in shaped.atoms.iter_mut().zip(levels) {
        if current.replace((atom.run, level)) != Some((atom.run, level)) {
            if level.is_rtl() || to_shape.binary_search(&atom.run).is_ok() {
                contextual.push(shaped.runs.len() as u32);
            }
            let run = &mut old[atom.run as usize];
            let (level, object) = (level.number(), run.object.take());
            shaped.runs.push(Run {
                level,
                object,
                ..*run
            });
        }
        atom.run = shaped.runs.len() as u32 - 1;
    }
}

/// Puts stretches of atoms, each within one run, in order from left to right.
pub fn reorder(shaped: &Shaped, stretches: Vec<Range<usize>>) -> Vec<Range<usize>> {
    if !shaped.is_bidirectional {
        return stretches;
    }
    let level = |stretch: &Range<usize>| {
        Level::from(shaped.runs[shaped.atoms[stretch.start].run as usize].level)
    };
    let levels: Vec<_> = stretches.iter().map(level).collect();
    let order = ParagraphBidiInfo::reorder_visual(&levels);
    order
        .into_iter()
        .map(|index| stretches[index].clone())
        .collect()
}
