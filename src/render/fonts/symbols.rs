//! Unicode for the glyphs of Symbol and Wingdings, whose codes mean nothing in any other font.

/// Marks a code without an equivalent.
const NONE: char = '\u{fffd}';

/// Rows of sixteen codes, from 0x20 to 0xFF.
type Encoding = [&'static str; 14];

const SYMBOL: Encoding = [
    " !∀#∃%&∋()∗+,−./",
    "0123456789:;<=>?",
    "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟ",
    "ΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    "‾αβχδεφγηιϕκλμνο",
    "πθρστυϖωξψζ{|}∼",
    "",
    "",
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓",
    "°±″≥×∝∂•÷≠≡≈…⏐⎯↵",
    "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉",
    "∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
    "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
    "�⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
];

/// Where Wingdings has one shape in several weights, they share the character that common fonts have.
const WINGDINGS: Encoding = [
    " ✏✂✁👓🕭🕮🕯☎✆✉🖃📪📫📬📭",
    "📁📂📄🗏🗐🗄⌛🖮🖰🖲🖳🖴🖫🖬✇✍",
    "🖎✌👌👍👎☜☞☝☟🖐☺😐☹💣☠⚐",
    "🏱✈☼💧❄🕆✞🕈✠✡☪☯ॐ☸♈♉",
    "♊♋♌♍♎♏♐♑♒♓🙰🙵●❍■□",
    "□❑❒⬧⧫◆❖⬥⌧⮹⌘❀✿❝❞",
    "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹",
    "❺❻❼❽❾❿��������·•",
    "▪○○○◉◎❍▪◻�✦★✶✴✹✵",
    "⯐⌖⟡⌑⯑✪✰🕐🕑🕒🕓🕔🕕🕖🕗🕘",
    "🕙🕚🕛",
    "�����⌫⌦⮘➢⮙⮟⮈➲⮉⮋←",
    "→↑↓↖↗↙↘⬅➔⬆⬇⬉⬈⬋⬊⇦",
    "⇨⇧⇩⬄⇳⬁⬀⬃⬂▭▫✗✔☒☑",
];

/// A font whose character codes select pictures rather than letters.
#[derive(Clone, Copy)]
pub struct SymbolFont(&'static Encoding);

impl SymbolFont {
    pub fn named(name: &str) -> Option<SymbolFont> {
        match name.to_ascii_lowercase().as_str() {
            "symbol" => Some(SymbolFont(&SYMBOL)),
            "wingdings" => Some(SymbolFont(&WINGDINGS)),
            "wingdings 2" | "wingdings 3" | "webdings" | "mt extra" => Some(SymbolFont(&[""; 14])),
            _ => None,
        }
    }

    /// What Word shows for `character`, whose code may be stored as it is or moved to U+F0xx.
    pub fn to_unicode(self, character: char) -> Option<char> {
        match character as usize {
            0x20 | 0xF020 => Some(' '),
            code @ (0x21..=0xFF | 0xF021..=0xF0FF) => {
                let row = self.0[(code & 0xFF) / 16 - 2];
                row.chars().nth(code % 16).filter(|found| *found != NONE)
            }
            _ => Some(character),
        }
    }
}
