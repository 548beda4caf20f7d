//! Where a line may begin. Word's rules are simpler than Unicode's: it breaks after spaces and
//! dashes, and between East Asian characters, but not after a slash.

use docx::wml::properties;
use icu_segmenter::LineSegmenter;
use unicode_normalization::char::is_combining_mark;
use unicode_script::{Script, UnicodeScript};

use super::{Atom, Class, Run, Shaped};
use crate::model::{Content, Paragraph};

/// The characters that may not begin a line, and that may not end one (ECMA-376 17.3.1.16).
const NO_START: &str =
    "!%),.:;?]}¢°’”‰′″℃、。々〉》」』】〕〗〙〛゛゜ゝゞ・ヽヾ！％），．：；？］｝｡｣､･ﾞﾟ￠…";
const NO_END: &str = "$([{£¥‘“〈《「『【〔〖〘〚＄（［｛｢￡￥";

/// The gap between East Asian and Latin text, in em.
const SCRIPT_GAP: f32 = 0.25;

pub fn may_hang(character: char) -> bool {
    "、。，．".contains(character)
}

/// Marks the atoms with which a line may begin, and puts a gap between East Asian and Latin text.
/// There must still be an atom for each character.
pub fn mark(shaped: &mut Shaped, paragraph: &Paragraph) {
    let format = &paragraph.format;
    let is_wide = |class| matches!(class, Class::Wide | Class::WidePunctuation);
    let is_simple = |class| matches!(class, Class::Letter | Class::Space);
    // Korean wraps at spaces, unless the paragraph lets words break.
    let stands_alone = |character: char, class| {
        is_wide(class) && !(format.word_wrap && character.script() == Script::Hangul)
    };
    // The mark of a note stays with the character before it.
    let is_superscript = |atom: &Atom, runs: &[Run]| {
        paragraph.spans[runs[atom.run as usize].span]
            .format
            .properties
            .script
            == properties::Script::Superscript
    };
    let mut previous: Option<(usize, char, Class)> = None;
    for (index, character) in shaped.text.chars().enumerate() {
        let class = shaped.atoms[index].class;
        if class == Class::Invisible && character != '\u{200B}' {
            continue;
        }
        let Some((at, before, before_class)) = previous.replace((index, character, class)) else {
            continue;
        };
        if is_simple(before_class) & is_simple(class) {
            // Without branches, since no processor can foresee where a word ends.
            let follows_dash = matches!(before, '-' | '‐' | '–' | '—') & (character != '-');
            shaped.atoms[at + 1].opens_line =
                (class == Class::Letter) & ((before_class == Class::Space) | follows_dash);
            continue;
        }
        let is_equation = |atom: usize| {
            matches!(
                shaped.content(paragraph, &shaped.atoms[atom]),
                Content::Equation(_)
            )
        };
        let opens = match (before_class, class) {
            (_, Class::Space | Class::Break(_) | Class::Invisible | Class::SoftHyphen) => false,
            (
                Class::Space | Class::Tab | Class::SoftHyphen | Class::Invisible | Class::Break(_),
                _,
            ) => true,
            (Class::Object, Class::Letter) if is_equation(at) => false,
            (Class::Letter, Class::Object) if is_equation(index) => false,
            (Class::Object, _) | (_, Class::Object | Class::Tab) => true,
            _ if is_combining_mark(character)
                || is_superscript(&shaped.atoms[index], &shaped.runs) =>
            {
                false
            }
            _ if format.kinsoku && (NO_START.contains(character) || NO_END.contains(before)) => {
                false
            }
            _ => {
                stands_alone(before, before_class)
                    || stands_alone(character, class)
                    || before == '-'
            }
        };
        // Bookmarks and anchors stay with the text after them.
        shaped.atoms[at + 1].opens_line = opens;

        let ((wide_atom, wide), other) = match (before_class, class) {
            (Class::Wide, Class::Letter) => ((at, before), character),
            (Class::Letter, Class::Wide) => ((index, character), before),
            _ => continue,
        };
        let is_parted = (format.space_beside_letters && other.is_alphabetic())
            || (format.space_beside_digits && other.is_ascii_digit());
        let is_label = paragraph.is_in_label(shaped.runs[shaped.atoms[at].run as usize].span);
        if is_parted && wide.is_alphanumeric() && !is_label {
            shaped.atoms[at].advance +=
                SCRIPT_GAP * shaped.runs[shaped.atoms[wide_atom].run as usize].size;
        }
    }
    mark_unspaced_words(shaped);
}

/// Makes half an em of each space that stands beside another, or beside an East Asian character
/// (ECMA-376 17.15.3.3).
pub fn widen_spaces(shaped: &mut Shaped) {
    for index in 0..shaped.atoms.len() {
        let atom = shaped.atoms[index];
        let widens = |other: Option<usize>| {
            let other = other.and_then(|other| shaped.atoms.get(other));
            other.is_some_and(|it| {
                matches!(
                    it.class,
                    Class::Space | Class::Wide | Class::WidePunctuation
                )
            })
        };
        if atom.class == Class::Space
            && shaped.character(&atom) == ' '
            && (widens(index.checked_sub(1)) || widens(Some(index + 1)))
        {
            shaped.atoms[index].advance = shaped.runs[atom.run as usize].size / 2.0;
        }
    }
}

/// Thai, Lao, Khmer and Burmese have no spaces between their words.
fn mark_unspaced_words(shaped: &mut Shaped) {
    let is_unspaced = |character| matches!(character, '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}');
    if shaped.text.is_ascii() || !shaped.text.contains(is_unspaced) {
        return;
    }
    for offset in LineSegmenter::new_lstm(Default::default()).segment_str(&shaped.text) {
        if shaped.text[offset..].starts_with(is_unspaced) && offset > 0 {
            let index = shaped
                .atoms
                .partition_point(|atom| (atom.text as usize) < offset);
            shaped.atoms[index].opens_line = true;
        }
    }
}
