//! Moves a line between its indents, or justifies it.

use std::ops::Range;

use docx::wml::properties::Alignment;
use docx::wml::units::Points;

use super::{Class, Ending, Line, Shaped};
use crate::engine::Engine;
use crate::model::{Break, Paragraph};

/// The advances of a line's atoms once its tabs are sized and it is justified.
pub(super) struct Advances {
    pub first: usize,
    pub widths: Vec<Points>,
}

impl Advances {
    pub(super) fn of(&self, atoms: Range<usize>) -> &[Points] {
        &self.widths[atoms.start - self.first..atoms.end - self.first]
    }
}

/// Returns how far the line moves from its start, and how much wider it has become.
pub(super) fn align(
    engine: &Engine,
    paragraph: &Paragraph,
    shaped: &Shaped,
    line: &Line,
    inked_end: usize,
    advances: &mut Advances,
) -> (Points, Points) {
    let spare = if line.limit.is_finite() {
        line.limit - line.end
    } else {
        0.0
    };
    let atoms = &shaped.atoms[line.atoms.clone()];
    let first = atoms.iter().find(|atom| atom.class.is_visible());
    let display = first.and_then(|atom| shaped.content(paragraph, atom).display());
    let alignment = display.map_or(paragraph.format.alignment, |it| it.alignment);
    let is_filled = match line.ending {
        _ if alignment == Alignment::Distributed => true,
        _ if alignment != Alignment::Justified => {
            spare < 0.0 && engine.rules.compresses_punctuation
        }
        Ending::Wrapped | Ending::Hyphenated => true,
        Ending::Break(Break::Line) if engine.rules.justifies_before_break => true,
        _ => spare < 0.0,
    };
    if !is_filled {
        let share = match alignment {
            Alignment::Center => 0.5,
            Alignment::End => 1.0,
            _ => 0.0,
        };
        return (share * spare.max(0.0), 0.0);
    }
    // Only the text after the last tab is justified, from its first visible atom.
    let after_tab = line
        .tabs
        .last()
        .map_or(line.atoms.start, |tab| tab.atom + 1);
    let first = (after_tab..inked_end).find(|&index| shaped.atoms[index].class.is_visible());
    let range = first.unwrap_or(inked_end)..inked_end;
    let has = |class| {
        shaped.atoms[range.clone()]
            .iter()
            .any(|atom| atom.class == class)
    };
    let (has_spaces, has_punctuation) = (has(Class::Space), has(Class::WidePunctuation));
    let gives = |&index: &usize| {
        let (atom, next) = (
            &shaped.atoms[index],
            shaped.atoms[..inked_end].get(index + 1),
        );
        let ends_cluster = next.is_some_and(|next| next.text != atom.text);
        match atom.class {
            class if spare < 0.0 && has_punctuation => class == Class::WidePunctuation,
            Class::Space => true,
            _ if spare < 0.0 => false,
            Class::Letter if alignment == Alignment::Distributed => ends_cluster,
            Class::Wide | Class::WidePunctuation => {
                ends_cluster
                    && !(has_spaces && matches!(shaped.character(atom), '\u{AC00}'..='\u{D7AF}'))
            }
            _ => false,
        }
    };
    let count = range.clone().filter(gives).count();
    for index in range.clone().filter(gives) {
        advances.widths[index - advances.first] += spare / count as f32;
    }
    match count {
        0 if alignment == Alignment::Distributed => (spare.max(0.0) / 2.0, 0.0),
        0 => (0.0, 0.0),
        _ => (0.0, spare),
    }
}
