//! Replaces the glyphs of the runs that are kerned, form ligatures, or are in a script that needs it.

use unicode_normalization::char::is_combining_mark;

use super::{Atom, Class, Shaped};
use crate::engine::Engine;
use crate::fonts::Features;
use crate::model::Paragraph;
use crate::page::Look;

/// A longer word is shaped in pieces, which keeps the time linear.
const MAX_WORD: usize = 256;

/// Whether a character comes out right only when glyphs are reordered, joined or stacked.
pub fn needs_shaping(character: char) -> bool {
    matches!(character,
        '\u{590}'..='\u{109F}' | '\u{1100}'..='\u{11FF}' | '\u{1700}'..='\u{1CFF}' | '\u{200C}' | '\u{200D}'
        | '\u{A800}'..='\u{ABFF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFE}' | '\u{10800}'..='\u{11FFF}'
        | '\u{1E900}'..='\u{1E95F}')
        || is_combining_mark(character)
}

/// Shapes the words of `runs`, which are in rising order. There must still be an atom for each
/// character.
pub fn reshape(engine: &mut Engine, shaped: &mut Shaped, paragraph: &Paragraph, runs: &[u32]) {
    if runs.is_empty() {
        return;
    }
    let is_joiner = |atom: &Atom| matches!(shaped.character(atom), '\u{200C}' | '\u{200D}');
    let in_word =
        |atom: &Atom| matches!(atom.class, Class::Letter | Class::Wide) || is_joiner(atom);
    let words = shaped
        .atoms
        .chunk_by(|left, right| left.run == right.run && in_word(left) && in_word(right));
    let (mut atoms, mut next) = (Vec::with_capacity(shaped.atoms.len()), 0);
    for word in words.flat_map(|word| word.chunks(MAX_WORD)) {
        next += word.len();
        let first = &word[0];
        if !in_word(first) || runs.binary_search(&first.run).is_err() {
            atoms.extend_from_slice(word);
            continue;
        }
        let run = &shaped.runs[first.run as usize];
        let properties = &paragraph.spans[run.span].format.properties;
        let text = &shaped.text[first.text as usize..shaped.text_offset(next) as usize];
        let is_complex = !text.is_ascii() && text.chars().any(needs_shaping);
        let features = Features {
            right_to_left: run.level % 2 == 1,
            kerning: properties.kerns_at(properties.size),
            ligatures: (properties.ligatures && properties.spacing == 0.0) || is_complex,
        };
        // A stand-in that was fitted, or a symbol font, keeps its glyphs unless they must change.
        let is_needed = features.right_to_left || is_complex;
        let is_native = |character| engine.fonts.set(run.font, character).is_native;
        if !(is_needed || text.chars().all(is_native)) {
            atoms.extend_from_slice(word);
            continue;
        }
        let glyphs = engine.fonts.shape(run.drawn, text, features);
        if glyphs.is_empty() || glyphs.iter().any(|glyph| glyph.id == 0) {
            atoms.extend_from_slice(word);
            continue;
        }
        let mut cluster = u32::MAX;
        for glyph in glyphs.iter() {
            let start = first.text + glyph.cluster;
            let source = &word[word
                .partition_point(|atom| atom.text < start)
                .min(word.len() - 1)];
            let is_first = std::mem::replace(&mut cluster, start) != start;
            let stretch = first.look.stretch.get();
            atoms.push(Atom {
                advance: glyph.advance * run.size * stretch
                    + if is_first { properties.spacing } else { 0.0 },
                look: Look::new(
                    glyph.id,
                    stretch,
                    [glyph.x_offset * stretch, -glyph.y_offset],
                ),
                text: start,
                class: if is_joiner(source) {
                    Class::Letter
                } else {
                    source.class
                },
                opens_line: is_first && source.opens_line,
                ..*source
            });
        }
    }
    shaped.atoms = atoms;
}
