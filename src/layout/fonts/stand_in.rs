//! Which free family is drawn in place of one that is missing, and what Word would substitute.

use unicode_script::{Script, UnicodeScript};

use super::library::{BUILT_IN, BUILT_IN_MONOSPACED};

/// Within a row, the families have the same advances and kerning.
const TWINS: &[&[&str]] = &[
    &["Arial", "Liberation Sans", "Arimo"],
    &["Times New Roman", "Liberation Serif", "Tinos"],
    &["Courier New", "Liberation Mono", "Cousine"],
    &["Arial Narrow", "Liberation Sans Narrow"],
    &["Calibri", "Carlito"],
];

/// Names that Windows answers with another family, and names that its families have elsewhere.
const SYNONYMS: &[(&str, &str)] = &[
    ("Helvetica", "Arial"),
    ("ArialMT", "Arial"),
    ("Helv", "Arial"),
    // Google Docs names it for bullets. Word lacks it, and its own line is two em tall.
    ("Noto Sans Symbols", "Calibri"),
    ("Times", "Times New Roman"),
    ("Tms Rmn", "Times New Roman"),
    ("Courier", "Courier New"),
    ("Palatino", "Palatino Linotype"),
    ("바탕", "Batang"),
    ("MS PMincho", "MS PGothic"),
    ("ＭＳ Ｐ明朝", "MS PGothic"),
    ("MS UI Gothic", "MS PGothic"),
    ("Microsoft YaHei UI", "Microsoft YaHei"),
    ("Microsoft JhengHei UI", "Microsoft JhengHei"),
    ("仿宋_GB2312", "FangSong"),
    ("楷体_GB2312", "KaiTi"),
];

/// The free families that resemble those whose names begin so. The first match counts.
const LOOK_ALIKES: &[(&str, &[&str])] = &[
    (
        "aptos narrow",
        &["Roboto Condensed", "Liberation Sans Narrow"],
    ),
    ("aptos", &["Roboto"]),
    ("arial black", &["Inter Black", "Roboto Black"]),
    ("book antiqua", &["P052"]),
    ("bookman", &["URW Bookman"]),
    ("calibri", &["Carlito"]),
    ("cambria math", &["Caladea", "DejaVu Math TeX Gyre"]),
    ("cambria", &["Caladea"]),
    ("candara", &["Carlito"]),
    ("century gothic", &["URW Gothic"]),
    ("century", &["C059"]),
    ("consolas", &["DejaVu Sans Mono"]),
    ("constantia", &["Caladea"]),
    ("corbel", &["Carlito"]),
    ("georgia", &["Gelasio", "Charis SIL", "Noto Serif"]),
    ("gill sans", &["Carlito"]),
    ("lucida console", &["DejaVu Sans Mono"]),
    ("lucida", &["Noto Sans"]),
    ("menlo", &["DejaVu Sans Mono"]),
    ("monaco", &["DejaVu Sans Mono"]),
    ("palatino", &["P052"]),
    ("segoe", &["Noto Sans"]),
    ("symbol", &["Liberation Serif"]),
    ("tahoma", &["DejaVu Sans Condensed"]),
    ("trebuchet", &["Carlito"]),
    ("verdana", &["DejaVu Sans"]),
];

/// Where to look first for a character that the fonts of a run lack.
const WIDE_COVERAGE: &[&str] = &[
    "DejaVu Sans",
    "Liberation Sans",
    "Noto Sans",
    "Noto Sans Symbols",
    "Noto Sans Symbols2",
    "Noto Sans Math",
    "Symbola",
    BUILT_IN,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Design {
    Sans,
    Serif,
    Monospace,
}

impl Design {
    /// The design that a family's name gives away. It outranks the document's font table, where
    /// some writers call every font that they do not have "roman".
    pub fn from_name(name: &str) -> Option<Self> {
        const HINTS: [(Design, &str); 3] = [
            (
                Design::Monospace,
                "courier consol menlo monaco cascadia typewriter",
            ),
            (
                Design::Sans,
                "sans arial helvetica calibri aptos segoe tahoma verdana gothic hei meiryo gulim \
                 dotum dengxian roboto trebuchet",
            ),
            (
                Design::Serif,
                "serif times cambria georgia garamond palatino antiqua bookman baskerville \
                 constantia century caslon minion mincho ming sun song kai batang",
            ),
        ];
        let name = name.to_lowercase();
        if name
            .split(' ')
            .any(|word| matches!(word, "mono" | "code" | "monospace"))
        {
            return Some(Self::Monospace);
        }
        let mut hints = HINTS.iter();
        let hint = hints.find(|(_, words)| words.split(' ').any(|word| name.contains(word)));
        hint.map(|(design, _)| *design)
    }

    fn families(self) -> &'static [&'static str] {
        match self {
            Self::Sans => &["Liberation Sans", "Arial", "Noto Sans", BUILT_IN],
            Self::Serif => &[
                "Liberation Serif",
                "Times New Roman",
                "Noto Serif",
                "DejaVu Serif",
                BUILT_IN,
            ],
            Self::Monospace => &["Liberation Mono", "Courier New", BUILT_IN_MONOSPACED],
        }
    }
}

/// The name under which Word finds a family.
pub fn usual_name(name: &str) -> &str {
    let known = SYNONYMS
        .iter()
        .find(|(other, _)| other.eq_ignore_ascii_case(name));
    let row = || twins(name).first().copied();
    known.map(|(_, usual)| *usual).or_else(row).unwrap_or(name)
}

/// Whether the family is installed here only to be fallen back on, so that a document does not get it by name.
pub fn is_only_a_fallback(name: &str) -> bool {
    name.eq_ignore_ascii_case("Noto Sans Symbols")
}

pub fn twins(name: &str) -> &'static [&'static str] {
    let has_name = |row: &&&[&str]| row.iter().any(|known| known.eq_ignore_ascii_case(name));
    TWINS.iter().find(has_name).copied().unwrap_or_default()
}

/// The families that could draw the Latin letters of one that is missing, the best first.
pub fn resembling(name: &str, design: Design) -> impl Iterator<Item = &'static str> {
    let name = name.to_lowercase();
    let alike = LOOK_ALIKES
        .iter()
        .find(|(start, _)| name.starts_with(start));
    let alike = alike.map_or(&[][..], |(_, families)| families);
    let clone = (name == "symbol").then_some(&SYMBOL_CLONE);
    clone
        .into_iter()
        .chain(alike)
        .chain(design.families())
        .copied()
}

/// Where East Asian text is from, which decides the forms of its characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Region {
    #[default]
    Japan,
    China,
    Taiwan,
    Korea,
}

impl Region {
    pub fn of_language(tag: &str) -> Option<Self> {
        match docx::wml::theme::script_of(tag)? {
            "Jpan" => Some(Self::Japan),
            "Hans" => Some(Self::China),
            "Hant" => Some(Self::Taiwan),
            "Hang" => Some(Self::Korea),
            _ => None,
        }
    }

    pub fn of_family(name: &str) -> Option<Self> {
        const HINTS: [(Region, &[&str]); 4] = [
            (Region::Taiwan, &["MingLiU", "JhengHei", "DFKai"]),
            (
                Region::China,
                &["Sim", "YaHei", "DengXian", "FangSong", "KaiTi"],
            ),
            (
                Region::Korea,
                &["Malgun", "Gulim", "Dotum", "Batang", "Nanum"],
            ),
            (Region::Japan, &["MS ", "Yu ", "Meiryo", "HG", "BIZ", "UD "]),
        ];
        let hint = HINTS
            .iter()
            .find(|(_, words)| words.iter().any(|it| name.contains(it)));
        hint.map(|(region, _)| *region)
    }
}

/// The free families to try for a character that the stand-in of a run lacks.
pub fn for_character(character: char, design: Design, region: Region) -> Vec<String> {
    let kinds = match design {
        Design::Serif => ["Serif", "Sans"],
        _ => ["Sans", "Serif"],
    };
    let code = ["JP", "SC", "TC", "KR"][region as usize];
    let east_asian = kinds.map(|kind| format!("Noto {kind} CJK {code}"));
    let script = character.script().full_name().replace('_', " ");
    let mut families = Vec::new();
    if super::is_east_asian(character) {
        families.extend(east_asian.clone());
    } else if script == "Arabic" {
        families.push("Noto Naskh Arabic".to_owned());
    }
    families.extend(kinds.map(|kind| format!("Noto {kind} {script}")));
    families.extend(WIDE_COVERAGE.iter().map(|&name| name.to_owned()));
    families.extend(east_asian);
    families
}

/// This family has Symbol's shapes, its large bullet among them, and lists them by Symbol's own
/// codes.
pub const SYMBOL_CLONE: &str = "Standard Symbols PS";

/// Whether a character is in the part of the private use area where symbol fonts have theirs.
pub fn is_symbol_code(character: char) -> bool {
    ('\u{F020}'..='\u{F0FF}').contains(&character)
}

/// The families that Word turns to for a character that the font of a run lacks.
pub fn words_substitutes(character: char, region: Region) -> &'static [&'static str] {
    match (character.script(), region) {
        _ if is_symbol_code(character) => &["Symbol", "Wingdings"],
        (Script::Hangul, _) => &["Malgun Gothic"],
        _ if !super::is_east_asian(character) => match character.script() {
            Script::Common => &["Segoe UI Symbol", "Cambria Math", "Segoe UI Emoji"],
            _ => &["Times New Roman"],
        },
        (_, Region::Japan) => &["MS Mincho", "Microsoft JhengHei"],
        (_, Region::China) => &["SimSun"],
        (_, Region::Taiwan) => &["PMingLiU"],
        (_, Region::Korea) => &["Batang"],
    }
}

/// The Debian package most likely to bring a font with a character.
pub fn package_for(character: char) -> Option<&'static str> {
    match character {
        // Only the font that the author chose can say what a private character looks like.
        '\u{E000}'..='\u{F8FF}' | '\u{F0000}'.. => None,
        _ if super::is_east_asian(character) => Some("fonts-noto-cjk"),
        '\u{1F300}'..='\u{1FAFF}' | '\u{2600}'..='\u{27BF}' => Some("fonts-symbola"),
        _ => Some("fonts-noto-core"),
    }
}
