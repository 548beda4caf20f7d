//! Writes a list item's number in one of Word's formats.

/// A format that is not known here, or a number beyond its range, is written in digits.
pub fn numeral(value: i64, format: &str) -> String {
    let number = usize::try_from(value)
        .ok()
        .filter(|it| (1..4000).contains(it));
    let written = number.and_then(|number| match format {
        "lowerLetter" => Some(letters(number, LATIN)),
        "upperLetter" => Some(letters(number, LATIN).to_uppercase()),
        "russianLower" => Some(letters(number, CYRILLIC)),
        "russianUpper" => Some(letters(number, CYRILLIC).to_uppercase()),
        "lowerRoman" => Some(roman(number)),
        "upperRoman" => Some(roman(number).to_uppercase()),
        "ordinal" => Some(format!("{number}{}", ordinal_ending(number))),
        "cardinalText" => words(number).map(capitalize),
        "ordinalText" => words(number).map(ordinal_words).map(capitalize),
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => {
            ('①'..='⑳').nth(number - 1).map(String::from)
        }
        "chineseCounting"
        | "chineseCountingThousand"
        | "japaneseCounting"
        | "taiwaneseCountingThousand" => han(number),
        _ => None,
    });
    match format {
        "none" | "bullet" => String::new(),
        "decimalZero" => format!("{value:02}"),
        _ => written.unwrap_or_else(|| value.to_string()),
    }
}

const LATIN: &str = "abcdefghijklmnopqrstuvwxyz";
const CYRILLIC: &str = "абвгдежзиклмнопрстуфхцчшщыэюя";

/// After z Word goes on with aa, bb, cc.
fn letters(number: usize, alphabet: &str) -> String {
    let size = alphabet.chars().count();
    let letter: String = alphabet.chars().skip((number - 1) % size).take(1).collect();
    letter.repeat(number.div_ceil(size))
}

fn roman(mut number: usize) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut text = String::new();
    for (value, digits) in values
        .into_iter()
        .zip("m cm d cd c xc l xl x ix v iv i".split(' '))
    {
        text.push_str(&digits.repeat(number / value));
        number %= value;
    }
    text
}

fn ordinal_ending(number: usize) -> &'static str {
    match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    }
}

fn words(number: usize) -> Option<String> {
    let small = "one two three four five six seven eight nine ten eleven twelve thirteen \
                 fourteen fifteen sixteen seventeen eighteen nineteen";
    if number < 20 {
        return small.split(' ').nth(number - 1).map(String::from);
    }
    let mut tens = "twenty thirty forty fifty sixty seventy eighty ninety".split(' ');
    let tens = tens.nth(number / 10 - 2)?;
    Some(match number % 10 {
        0 => tens.to_owned(),
        ones => format!("{tens}-{}", words(ones)?),
    })
}

fn ordinal_words(cardinal: String) -> String {
    let irregular = [
        ("one", "first"),
        ("two", "second"),
        ("three", "third"),
        ("ve", "fth"),
        ("eight", "eighth"),
        ("nine", "ninth"),
        ("y", "ieth"),
    ];
    let changed = (irregular.iter())
        .find_map(|(old, new)| Some(format!("{}{new}", cardinal.strip_suffix(old)?)));
    changed.unwrap_or(cardinal + "th")
}

fn capitalize(mut text: String) -> String {
    text[..1].make_ascii_uppercase();
    text
}

fn han(number: usize) -> Option<String> {
    let digit = |digit: usize| "一二三四五六七八九".chars().nth(digit.checked_sub(1)?);
    let (tens, ones) = (number / 10, number % 10);
    let characters = [
        digit(tens).filter(|_| tens > 1),
        (tens > 0).then_some('十'),
        digit(ones),
    ];
    (number < 100).then(|| characters.into_iter().flatten().collect())
}
