//! What each character is in mathematics: its class, its alphabet and the reach of its ink.

use crate::fonts::Style;

/// The classes by which neighbours are spaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Ordinary,
    /// A function, a fraction or an n-ary operator.
    Operator,
    Binary,
    Relation,
    Opening,
    Closing,
    Punctuation,
    Space,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Script {
    Roman,
    Calligraphic,
    Fraktur,
    DoubleStruck,
    SansSerif,
    Monospace,
}

#[derive(Clone, Copy)]
pub struct Alphabet {
    pub script: Script,
    pub style: Style,
}

impl Class {
    pub fn of(character: char) -> Self {
        match character {
            '+' | '−' | '±' | '∓' | '×' | '÷' | '·' | '∖' | '∗' | '∘' | '∙' | '∔' => {
                Self::Binary
            }
            '∧'..='∪' | '⊎' | '⊓'..='⊡' | '⋄'..='⋇' | '⋉'..='⋌' | '⨯' => {
                Self::Binary
            }
            '=' | '<' | '>' | ':' | '∈'..='∍' | '∝' | '∣'..='∦' | '∴'..='⊋' => {
                Self::Relation
            }
            '⊏'..='⊒' | '⊢' | '⊣' | '⊥'..='⊵' | '⋐' | '⋑' | '⋖'..='⋭' => {
                Self::Relation
            }
            '←'..='⇿' | '⟵'..='⟿' | '⩽' | '⩾' | '⪯' | '⪰' => Self::Relation,
            '(' | '[' | '{' | '⌈' | '⌊' | '⟨' | '⟦' => Self::Opening,
            ')' | ']' | '}' | '⌉' | '⌋' | '⟩' | '⟧' => Self::Closing,
            ',' | ';' => Self::Punctuation,
            _ if character.is_whitespace() => Self::Space,
            _ => Self::Ordinary,
        }
    }

    /// The space between two classes, in em. Within a script, only operators have space around
    /// them.
    pub fn gap(self, next: Self, is_script: bool) -> f32 {
        use Class::*;
        let eighteenths = match (self, next) {
            (Ordinary | Closing | Operator, Operator) | (Operator, Ordinary) => 3.0,
            _ if is_script => 0.0,
            (Relation, Relation | Closing | Punctuation) | (Opening, _) => 0.0,
            (Relation, _) | (_, Relation) => 5.0,
            (Binary, _) | (_, Binary) => 4.0,
            (Punctuation, _) => 3.0,
            _ => 0.0,
        };
        eighteenths / 18.0
    }
}

/// The sign that Word sets for a typed one.
pub fn proper(character: char) -> char {
    match character {
        '-' => '−',
        '*' => '∗',
        '\'' => '′',
        '\u{2329}' | '\u{3008}' => '⟨',
        '\u{232A}' | '\u{3009}' => '⟩',
        _ => character,
    }
}

pub fn is_invisible(character: char) -> bool {
    matches!(character, '\u{200B}'..='\u{200F}' | '\u{2060}'..='\u{2064}' | '\u{FE00}'..='\u{FE0F}')
        || matches!(character, '〖' | '〗')
}

pub fn is_integral(character: char) -> bool {
    matches!(character, '∫'..='∳')
}

fn is_variable(character: char) -> bool {
    character.is_ascii_alphabetic()
        || matches!(
            character,
            'Α'..='ω' | 'ϑ' | 'ϕ' | 'ϖ' | 'ϰ' | 'ϱ' | 'ϵ' | '∂'
        )
}

/// The letters that Unicode had before its mathematical alphabets, which leave holes for them.
fn letterlike(script: Script, letter: char) -> Option<char> {
    let (plain, forms) = match script {
        Script::Calligraphic => ("BEFHILMRego", "ℬℰℱℋℐℒℳℛℯℊℴ"),
        Script::Fraktur => ("CHIRZ", "ℭℌℑℜℨ"),
        Script::DoubleStruck => ("CHNPQRZ", "ℂℍℕℙℚℝℤ"),
        _ => return None,
    };
    forms.chars().nth(plain.find(letter)?)
}

/// A Latin letter in the mathematical alphabet whose A is `first`.
fn latin(first: u32, letter: char) -> Option<char> {
    match letter {
        'A'..='Z' => char::from_u32(first + letter as u32 - 'A' as u32),
        'a'..='z' => char::from_u32(first + 26 + letter as u32 - 'a' as u32),
        _ => None,
    }
}

impl Alphabet {
    pub const PLAIN: Self = Self {
        script: Script::Roman,
        style: Style {
            bold: false,
            italic: false,
        },
    };

    /// The family, the style and the character that draw a symbol. Only the alphabets that no text
    /// font has need a mathematical one.
    pub fn drawn(self, character: char) -> (&'static str, Style, char) {
        let mut style = self.style;
        style.italic &= is_variable(character);
        let special =
            |first| letterlike(self.script, character).or_else(|| latin(first, character));
        let special = match self.script {
            Script::Calligraphic => special(0x1D49C),
            Script::Fraktur => special(0x1D504),
            Script::DoubleStruck if character.is_ascii_digit() => {
                char::from_u32(0x1D7D8 + character as u32 - '0' as u32)
            }
            Script::DoubleStruck => special(0x1D538),
            _ => None,
        };
        style.italic &= special.is_none();
        let family = match self.script {
            Script::SansSerif if character.is_ascii_alphanumeric() => "Calibri",
            Script::Monospace if character.is_ascii_alphanumeric() => "Courier New",
            _ => super::row::FAMILY,
        };
        (family, style, special.unwrap_or(character))
    }

    /// The character of Cambria Math whose advance a bold or italic letter has.
    pub fn measured(self, character: char) -> Option<char> {
        let index = match (self.script, self.style.bold, self.style.italic) {
            (Script::Roman, true, false) => 0,
            (Script::Roman, false, true) if character == 'h' => return Some('ℎ'),
            (Script::Roman, false, true) => 1,
            (Script::Roman, true, true) => 2,
            _ => return None,
        };
        let greek = match character {
            'Α'..='Ω' => character as u32 - 'Α' as u32,
            'α'..='ω' => 26 + character as u32 - 'α' as u32,
            _ => match "∂ϵϑϰϕϱϖ".chars().position(|it| it == character) {
                Some(variant) => 51 + variant as u32,
                None => return latin(0x1D400 + 52 * index, character),
            },
        };
        char::from_u32(0x1D6A8 + 58 * index + greek)
    }
}

/// How far the ink of a character reaches above and under the baseline, in em. The stand-in's own
/// outlines would make the pages depend on the machine.
pub fn reach(character: char) -> (f32, f32) {
    let ascent = match character {
        _ if character.is_whitespace() => 0.0,
        '.' | ',' | '…' => 0.12,
        't' => 0.6,
        '=' | '−' | '∙' | '⋅' | '·' | '∞' | '→' | '←' => 0.48,
        _ if "acegmnopqrsuvwxyzαγεηικμνοπρστυφχωϵ".contains(character) => 0.48,
        '+' | '×' | '<' | '>' | '±' | '∗' => 0.58,
        _ if character.is_uppercase() || character.is_numeric() => 0.67,
        _ => 0.7,
    };
    let descends = "fgjpqyQβγζημξρςφχψϕ()[]{}|/⟨⟩".contains(character);
    (ascent, if descends { 0.22 } else { 0.0 })
}

/// The room that an italic letter gets for what leans out of it, in em.
pub fn italic_correction(character: char) -> f32 {
    match character {
        'f' | 'j' | 'F' | 'T' | 'V' | 'W' | 'Y' | 'P' | 'C' => 0.04,
        _ => 0.025,
    }
}
