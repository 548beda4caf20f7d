//! The advances and heights of fonts that are seldom installed on Linux, from `measured.txt`.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use unicode_normalization::char::decompose_canonical;
use unicode_script::{Script, UnicodeScript};

use super::Region;
use super::face::Style;
use super::heights::{Heights, VerticalTables};

/// The families, and the index of each by its names in lower case.
static FAMILIES: LazyLock<(Vec<Family>, FxHashMap<String, usize>)> = LazyLock::new(|| {
    let (mut families, mut by_name) = (Vec::<Family>::new(), FxHashMap::default());
    for line in include_str!("measured.txt")
        .lines()
        .filter(|it| !it.starts_with('#'))
    {
        if let (Some(face), Some(family)) = (line.strip_prefix('\t'), families.last_mut()) {
            family.faces.push((face, OnceLock::new()));
            continue;
        }
        by_name.extend(
            line.split(';')
                .map(|name| (name.to_lowercase(), families.len())),
        );
        let (name, faces) = (line.split(';').next().unwrap_or(line), Vec::new());
        families.push(Family { name, faces });
    }
    (families, by_name)
});

pub struct Family {
    /// The family's English name.
    pub name: &'static str,
    faces: Vec<(&'static str, OnceLock<Measured>)>,
}

/// One face. Lengths are in em.
pub struct Measured {
    pub style: Style,
    pub heights: Heights,
    pub is_east_asian: bool,
    is_japanese: bool,
    han: Option<f32>,
    hangul: Option<f32>,
    advances: FxHashMap<char, f32>,
    kerning: FxHashMap<(char, char), f32>,
}

fn style_of(line: &str) -> Style {
    let name = line.split('|').next().unwrap_or_default();
    Style {
        bold: name.starts_with("bold"),
        italic: name.ends_with("italic"),
    }
}

impl Family {
    pub fn named(name: &str) -> Option<&'static Self> {
        let (families, by_name) = &*FAMILIES;
        Some(&families[*by_name.get(&name.to_lowercase())?])
    }

    pub fn all() -> &'static [Self] {
        &FAMILIES.0
    }

    /// The face of this style, or else the nearest that was measured.
    pub fn face(&self, style: Style) -> &Measured {
        let nearest = style.nearest(&self.faces, |(line, _)| style_of(line));
        let (line, parsed) = nearest.expect("every family has a face");
        parsed.get_or_init(|| Measured::parse(self.name, line).expect("a test reads every face"))
    }
}

/// Whether JIS X 0208 or its Windows extensions have a character, as Japanese fonts then do.
fn is_in_japanese_standard(character: char) -> bool {
    let mut buffer = [0; 4];
    let (.., had_errors) = encoding_rs::SHIFT_JIS.encode(character.encode_utf8(&mut buffer));
    !had_errors
}

fn numbers<const N: usize>(field: &str) -> Option<[f32; N]> {
    let all: Option<Vec<f32>> = field.split(' ').map(|it| it.parse().ok()).collect();
    all?.try_into().ok()
}

impl Measured {
    fn parse(family: &str, line: &str) -> Option<Self> {
        let fields: [&str; 13] = Vec::from_iter(line.split('|')).try_into().ok()?;
        let [
            _,
            units,
            hhea,
            win,
            typo,
            kind,
            script,
            underline,
            strike,
            han,
            hangul,
            widths,
            pairs,
        ] = fields;
        let units_per_em: f32 = units.parse().ok()?;
        let em = |field: &str| Some(field.parse::<f32>().ok()? / units_per_em);
        let (mut advances, mut code) = (FxHashMap::default(), 0);
        for word in widths.split_whitespace() {
            if let Some(start) = word.strip_suffix(':') {
                code = u32::from_str_radix(start, 16).ok()?;
                continue;
            }
            let (advance, count) = word.split_once('*').unwrap_or((word, "1"));
            for _ in 0..count.parse().ok()? {
                advances.insert(char::from_u32(code)?, em(advance)?);
                code += 1;
            }
        }
        let pair = |word: &str| {
            let mut rest = word.chars();
            Some(((rest.next()?, rest.next()?), em(rest.as_str())?))
        };
        let is_east_asian = kind == "east-asian";
        Some(Self {
            style: style_of(line),
            heights: Heights::of(&VerticalTables {
                units_per_em,
                hhea: numbers(hhea)?,
                win: numbers(win),
                typo: numbers(typo),
                is_east_asian,
                script_size: script.parse().ok(),
                underline: numbers(underline),
                strike: strike.parse().ok(),
            }),
            is_east_asian,
            is_japanese: Region::of_family(family) == Some(Region::Japan),
            han: em(han),
            hangul: em(hangul),
            advances,
            kerning: pairs
                .split_terminator(' ')
                .map(pair)
                .collect::<Option<_>>()?,
        })
    }

    /// The advance of a character that the face is known to have.
    pub fn advance(&self, character: char) -> Option<f32> {
        let block = || match character.script() {
            Script::Han if self.is_japanese && !is_in_japanese_standard(character) => None,
            Script::Han => self.han.or(self.is_east_asian.then_some(1.0)),
            Script::Hangul => self.hangul,
            _ if self.is_east_asian && super::is_full_width(character) => Some(1.0),
            _ => None,
        };
        self.advances.get(&character).copied().or_else(block)
    }

    /// Guesses the advance of a character that was not measured, from its base letter or from
    /// another digit.
    pub fn likely_advance(&self, character: char) -> Option<f32> {
        let mut base = None;
        decompose_canonical(character, |part| base = base.or(Some(part)));
        match character {
            '0'..='9' => ('0'..='9').find_map(|digit| self.advance(digit)),
            '\u{A0}' => self.advance(' '),
            _ => self.advance(base?),
        }
    }

    /// Whether so much of the face was measured that a character which is not listed must be
    /// missing from it.
    pub fn is_complete(&self) -> bool {
        self.advances.len() > 200
    }

    pub fn is_monospaced(&self) -> bool {
        self.advance('i').is_some() && self.advance('i') == self.advance('m')
    }

    pub fn kerning(&self, left: char, right: char) -> f32 {
        self.kerning.get(&(left, right)).copied().unwrap_or(0.0)
    }
}

#[test]
fn every_measured_face_can_be_read() {
    for family in Family::all() {
        for (line, _) in &family.faces {
            assert!(
                Measured::parse(family.name, line).is_some(),
                "{}",
                family.name
            );
        }
    }
    let cambria = Family::named("CAMBRIA").unwrap().face(Style::default());
    assert_eq!(cambria.advance(' '), Some(451.0 / 2048.0));
}
