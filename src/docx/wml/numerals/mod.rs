//! Writes a number in one of Word's formats (ECMA-376 17.18.59), with the departures that
//! [MS-OI29500] lists for that section and the custom formats of [MS-DOCX] 2.4.

mod words;

use std::borrow::Cow;

pub use words::{ordinal_words, words};

use crate::xml::{Element, Ns};
use words::{Counting, SilentOne};

/// The systems that grow with the number stop here, so that a label stays short.
const MAX_LETTERED: usize = 3999;
/// The most digits that a custom format pads to.
const MAX_PADDING: usize = 9;

const LATIN: &str = "abcdefghijklmnopqrstuvwxyz";
const RUSSIAN: &str = "абвгдежзиклмнопрстуфхцчшщыэюя";
const BULGARIAN: &str = "абвгдежзийклмнопрстуфхцчшщюя";
const TURKISH: &str = "abcçdefgğhıijklmnoöprsştuüvyz";
const TURKISH_UPPER: &str = "ABCÇDEFGĞHIİJKLMNOÖPRSŞTUÜVYZ";
const HEBREW: &str = "אבגדהוזחטיכלמנסעפצקרשת";
const ARABIC: &str = "أبتثجحخدذرزسشصضطظعغفقكلمنهوي";
const ABJAD: &str = "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ";
const THAI: &str = "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ";
const DEVANAGARI_CONSONANTS: &str = "कखगघङचछजझञटठडढणतथदधनऩपफबभमयरऱलळऴवशषसह";
const DEVANAGARI_VOWELS: &str = "अ आ इ ई उ ऊ ऋ ऌ ऍ ऎ ए ऐ ऑ ऒ ओ औ अं अः";
const AIUEO: &str =
    "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン";
const AIUEO_HALF: &str = "ｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉﾊﾋﾌﾍﾎﾏﾐﾑﾒﾓﾔﾕﾖﾗﾘﾙﾚﾛﾜｦﾝ";
const IROHA: &str = "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン";
const IROHA_HALF: &str = "ｲﾛﾊﾆﾎﾍﾄﾁﾘﾇﾙｦﾜｶﾖﾀﾚｿﾂﾈﾅﾗﾑｳヰﾉｵｸﾔﾏｹﾌｺｴﾃｱｻｷﾕﾒﾐｼヱﾋﾓｾｽﾝ";
const STEMS: &str = "甲乙丙丁戊己庚辛壬癸";
const BRANCHES: &str = "子丑寅卯辰巳午未申酉戌亥";

/// The format that the `w:numFmt` of a level or of a note's properties names. A custom one comes
/// wrapped, and is named by its first numbers, such as `001, 002, 003, ...`.
pub fn format_of(owner: &Element) -> Option<Cow<'_, str>> {
    let wrapped = owner.children_named(Ns::Compatibility, "AlternateContent");
    let holders = std::iter::once(owner).chain(wrapped.flat_map(Element::children));
    let mut formats = holders.filter_map(|holder| holder.w("numFmt"));
    formats.find_map(|format| match format.w_attribute("val")? {
        name if name == "custom" => {
            (format.w_attribute("format")).filter(|sample| written(1, sample).is_some())
        }
        name => Some(name),
    })
}

/// A format that is not known here, or a number beyond its range, is written in digits.
pub fn numeral(value: i64, format: &str) -> String {
    match format {
        "none" | "bullet" => String::new(),
        "numberInDash" => format!("- {value} -"),
        _ => (usize::try_from(value).ok())
            .and_then(|number| written(number, format))
            .unwrap_or_else(|| value.to_string()),
    }
}

fn written(number: usize, format: &str) -> Option<String> {
    let digits = match format {
        "decimal" | "decimalHalfWidth" => return Some(number.to_string()),
        "decimalZero" => return Some(format!("{number:02}")),
        "hex" => return Some(format!("{number:X}")),
        "ordinal" => return Some(format!("{number}{}", words::ordinal_ending(number))),
        "cardinalText" => return Some(capitalize(words(number as i64))),
        "ordinalText" => return Some(capitalize(ordinal_words(number as i64))),
        "decimalFullWidth" | "decimalFullWidth2" => "０１２３４５６７８９",
        "hindiNumbers" => "०१२३४५६७८९",
        "thaiNumbers" => "๐๑๒๓๔๕๖๗๘๙",
        "ideographDigital" | "japaneseDigitalTenThousand" => "〇一二三四五六七八九",
        "koreanDigital" => "영일이삼사오육칠팔구",
        "koreanDigital2" => "零一二三四五六七八九",
        "taiwaneseDigital" => "○一二三四五六七八九",
        "chineseCounting" | "taiwaneseCounting" if !(10..100).contains(&number) => {
            "○一二三四五六七八九"
        }
        _ if format.starts_with('0') => {
            let width = format.bytes().take_while(u8::is_ascii_digit).count();
            return Some(format!("{number:0width$}", width = width.min(MAX_PADDING)));
        }
        _ if number == 0 => return None,
        _ => return counted(number, format).or_else(|| lettered(number, format)),
    };
    let decimal = number.to_string();
    let own = |digit: u8| digits.chars().nth(usize::from(digit - b'0'));
    decimal.bytes().map(own).collect()
}

/// The formats that spell a number out.
fn counted(number: usize, format: &str) -> Option<String> {
    use SilentOne::{Always, Never, Teens};
    let (signs, gap, silent_one) = match format {
        "chineseCounting" | "chineseCountingThousand" => {
            ("一二三四五六七八九十百千万", "零", Teens)
        }
        "taiwaneseCounting" | "taiwaneseCountingThousand" => {
            ("一二三四五六七八九十百千萬", "零", Teens)
        }
        "chineseLegalSimplified" => ("壹贰叁肆伍陆柒捌玖拾佰仟萬", "零", Never),
        "ideographLegalTraditional" => ("壹貳參肆伍陸柒捌玖拾佰仟萬", "零", Never),
        "japaneseCounting" => ("一二三四五六七八九十百千万", "", Always),
        "japaneseLegal" => ("壱弐参四伍六七八九拾百阡萬", "", Never),
        "koreanLegal" if number < 100 => return words::korean(number),
        "koreanCounting" | "koreanLegal" => ("일이삼사오육칠팔구십백천만", "", Always),
        "thaiCounting" => return words::thai(number),
        "vietnameseCounting" => return words::vietnamese(number),
        "hindiCounting" => return words::hindi(number),
        _ => return None,
    };
    let counting = Counting {
        signs,
        gap,
        silent_one,
    };
    counting.write(number)
}

/// The formats that take letters or signs in turn.
fn lettered(number: usize, format: &str) -> Option<String> {
    if number > MAX_LETTERED {
        return None;
    }
    let once = |mut signs: std::ops::RangeInclusive<char>| signs.nth(number - 1).map(String::from);
    let listed = |signs: &str| signs.chars().nth(number - 1).map(String::from);
    Some(match format {
        "lowerRoman" => roman(number),
        "upperRoman" => roman(number).to_uppercase(),
        "lowerLetter" => repeated(number, LATIN),
        "upperLetter" => repeated(number, LATIN).to_uppercase(),
        "russianLower" => repeated(number, RUSSIAN),
        "russianUpper" => repeated(number, RUSSIAN).to_uppercase(),
        "а, й, к, ..." => repeated(number, BULGARIAN),
        "А, Й, К, ..." => repeated(number, BULGARIAN).to_uppercase(),
        "a, ç, ĝ, ..." => repeated(number, TURKISH),
        "A, Ç, Ĝ, ..." => repeated(number, TURKISH_UPPER),
        "α, β, γ, ..." => greek(number)?,
        "Α, Β, Γ, ..." => greek(number)?.to_uppercase(),
        "chicago" => repeated(number, "*†‡§"),
        "arabicAlpha" => repeated(number, ARABIC),
        "arabicAbjad" => repeated(number, ABJAD),
        "thaiLetters" => repeated(number, THAI),
        // Word has these two names the wrong way round.
        "hindiVowels" => repeated(number, DEVANAGARI_CONSONANTS),
        "hindiConsonants" => {
            let vowels: Vec<_> = DEVANAGARI_VOWELS.split(' ').collect();
            vowels[(number - 1) % vowels.len()].repeat(number.div_ceil(vowels.len()))
        }
        "hebrew1" => hebrew(number),
        "hebrew2" => "ת".repeat((number - 1) / HEBREW.chars().count()) + &cycled(number, HEBREW),
        "aiueo" => cycled(number, AIUEO_HALF),
        "aiueoFullWidth" => cycled(number, AIUEO),
        "iroha" => cycled(number, IROHA_HALF),
        "irohaFullWidth" => cycled(number, IROHA),
        "ganada" => cycled(number, "가나다라마바사아자차카타파하"),
        "chosung" => cycled(number, "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ"),
        "ideographZodiacTraditional" => cycled(number, STEMS) + &cycled(number, BRANCHES),
        "ideographTraditional" => listed(STEMS)?,
        "ideographZodiac" => listed(BRANCHES)?,
        "ideographEnclosedCircle" => once('㈠'..='㈩')?,
        "decimalEnclosedCircle" => once('①'..='⑳')?,
        "decimalEnclosedCircleChinese" => once('①'..='⑩')?,
        "decimalEnclosedFullstop" => once('⒈'..='⒛')?,
        "decimalEnclosedParen" => once('⑴'..='⒇')?,
        _ => return None,
    })
}

/// Writes a number as one of `signs`. After the last sign comes the first again.
fn cycled(number: usize, signs: &str) -> String {
    let index = (number - 1) % signs.chars().count();
    signs.chars().skip(index).take(1).collect()
}

/// Writes a number as a repeated sign, so that after z come aa, bb and cc.
fn repeated(number: usize, signs: &str) -> String {
    cycled(number, signs).repeat(number.div_ceil(signs.chars().count()))
}

/// The signs whose values add up to the number, from the greatest.
fn added<'a>(mut number: usize, signs: impl Iterator<Item = (usize, &'a str)>) -> String {
    let mut text = String::new();
    for (value, sign) in signs {
        text.push_str(&sign.repeat(number / value));
        number %= value;
    }
    text
}

fn roman(number: usize) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let signs = "m cm d cd c xc l xl x ix v iv i".split(' ');
    added(number, values.into_iter().zip(signs))
}

/// Writes a number in an alphabet whose letters are worth 1 to 9, 10 to 90, and 100 on.
fn by_letter_values<'a>(number: usize, letters: impl Iterator<Item = &'a str>) -> String {
    let values = [1, 10, 100].into_iter();
    let values = values.flat_map(|unit| (1..10).map(move |digit| digit * unit));
    added(
        number,
        Vec::from_iter(values.zip(letters)).into_iter().rev(),
    )
}

fn greek(number: usize) -> Option<String> {
    let letters = "α β γ δ ε στ ζ η θ ι κ λ μ ν ξ ο π ϟ ρ σ τ υ φ χ ψ ω ϡ".split(' ');
    (number < 1000).then(|| by_letter_values(number, letters))
}

/// Fifteen and sixteen are written as nine and six or seven, so as not to spell a name of God.
fn hebrew(number: usize) -> String {
    let text = by_letter_values(number, HEBREW.split_inclusive(|_| true));
    text.replace("יה", "טו").replace("יו", "טז")
}

fn capitalize(mut text: String) -> String {
    text[..1].make_ascii_uppercase();
    text
}
