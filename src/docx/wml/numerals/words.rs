//! Numbers that are spelled out.

pub fn ordinal_ending(number: usize) -> &'static str {
    match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    }
}

pub fn words(number: i64) -> String {
    const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve \
        thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
    const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
    const SCALES: [(i64, &str); 5] = [
        (1_000_000_000_000, "trillion"),
        (1_000_000_000, "billion"),
        (1_000_000, "million"),
        (1000, "thousand"),
        (100, "hundred"),
    ];
    let (head, joint, rest) = match SCALES.iter().find(|(scale, _)| *scale <= number) {
        Some((scale, name)) => (
            format!("{} {name}", words(number / scale)),
            ' ',
            number % scale,
        ),
        None if number < 0 => return format!("minus {}", words(number.saturating_neg())),
        None if number < 20 => return nth(SMALL, number as usize).to_owned(),
        None => (
            nth(TENS, number as usize / 10 - 2).to_owned(),
            '-',
            number % 10,
        ),
    };
    match rest {
        0 => head,
        _ => format!("{head}{joint}{}", words(rest)),
    }
}

pub fn ordinal_words(number: i64) -> String {
    let endings = [
        ("one", "first"),
        ("two", "second"),
        ("three", "third"),
        ("ve", "fth"),
        ("eight", "eighth"),
        ("nine", "ninth"),
        ("y", "ieth"),
        ("", "th"),
    ];
    let text = words(number);
    let ordinal = endings
        .iter()
        .find_map(|(old, new)| Some(text.strip_suffix(old)?.to_owned() + new));
    ordinal.expect("the last ending always fits")
}

/// The word at `index` in a list that spaces part.
fn nth(list: &'static str, index: usize) -> &'static str {
    list.split(' ').nth(index).unwrap_or_default()
}

/// The digits of a number below 100,000, from the highest that is not zero, with their places.
fn places(number: usize) -> impl Iterator<Item = (usize, usize)> {
    let digit = move |place: usize| (number / 10_usize.pow(place as u32) % 10, place);
    (0..5).rev().map(digit).skip_while(|&(digit, _)| digit == 0)
}

/// Where a counting system leaves out the digit one before a unit, as in 十 for 一十.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SilentOne {
    Never,
    /// From ten to nineteen.
    Teens,
    /// Before ten, a hundred and a thousand.
    Always,
}

/// An East Asian system in which each digit is followed by its unit.
#[derive(Clone, Copy)]
pub struct Counting {
    /// The signs for one to nine, and then for ten, a hundred, a thousand and ten thousand.
    pub signs: &'static str,
    /// What stands for the places that are skipped between two digits.
    pub gap: &'static str,
    pub silent_one: SilentOne,
}

impl Counting {
    pub fn write(self, number: usize) -> Option<String> {
        let sign = |index| self.signs.chars().nth(index);
        let (mut text, mut skipped) = (String::new(), false);
        for (digit, place) in places(number) {
            if digit > 0 {
                let is_silent = match self.silent_one {
                    SilentOne::Never => false,
                    SilentOne::Teens => place == 1 && number < 20,
                    SilentOne::Always => (1..4).contains(&place),
                };
                text.extend(skipped.then_some(self.gap));
                text.extend(sign(digit - 1).filter(|_| digit > 1 || !is_silent));
                text.extend(sign(8 + place).filter(|_| place > 0));
            }
            skipped = digit == 0;
        }
        (number < 100_000).then_some(text)
    }
}

/// Korean's own numbers, which end at 99.
pub fn korean(number: usize) -> Option<String> {
    const ONES: &str = " 하나 둘 셋 넷 다섯 여섯 일곱 여덟 아홉";
    const TENS: &str = " 열 스물 서른 마흔 쉰 예순 일흔 여든 아흔";
    (number < 100).then(|| [nth(TENS, number / 10), nth(ONES, number % 10)].concat())
}

pub fn thai(number: usize) -> Option<String> {
    const DIGITS: &str = " หนึ่ง สอง สาม สี่ ห้า หก เจ็ด แปด เก้า";
    const UNITS: &str = " สิบ ร้อย พัน หมื่น";
    let spell = |(digit, place)| match (digit, place) {
        (0, _) => ["", ""],
        (1, 0) if number > 10 => ["เอ็ด", ""],
        (1, 1) => ["", nth(UNITS, 1)],
        (2, 1) => ["ยี่", nth(UNITS, 1)],
        _ => [nth(DIGITS, digit), nth(UNITS, place)],
    };
    (number < 100_000).then(|| places(number).flat_map(spell).collect())
}

pub fn vietnamese(number: usize) -> Option<String> {
    const DIGITS: &str = " một hai ba bốn năm sáu bảy tám chín";
    let tens = number / 10 % 10;
    let spell = |(digit, place)| match (digit, place) {
        (0, 1) if !number.is_multiple_of(10) => ["lẻ", ""],
        (0, _) => ["", ""],
        (1, 0) if tens > 1 => ["mốt", ""],
        (5, 0) if tens > 0 => ["lăm", ""],
        (1, 1) => ["mười", ""],
        _ => [nth(DIGITS, digit), nth(" mươi trăm", place)],
    };
    let words = places(number).flat_map(spell);
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    (number < 1000).then(|| words.join(" "))
}

/// Hindi has a word of its own for each number up to 99.
pub fn hindi(number: usize) -> Option<String> {
    const WORDS: &str = " एक दो तीन चार पाँच छह सात आठ नौ दस \
        ग्यारह बारह तेरह चौदह पंद्रह सोलह सत्रह अठारह उन्नीस बीस \
        इक्कीस बाईस तेईस चौबीस पच्चीस छब्बीस सत्ताईस अट्ठाईस उनतीस तीस \
        इकतीस बत्तीस तैंतीस चौंतीस पैंतीस छत्तीस सैंतीस अड़तीस उनतालीस चालीस \
        इकतालीस बयालीस तैंतालीस चौवालीस पैंतालीस छियालीस सैंतालीस अड़तालीस उनचास पचास \
        इक्यावन बावन तिरपन चौवन पचपन छप्पन सत्तावन अट्ठावन उनसठ साठ \
        इकसठ बासठ तिरसठ चौंसठ पैंसठ छियासठ सड़सठ अड़सठ उनहत्तर सत्तर \
        इकहत्तर बहत्तर तिहत्तर चौहत्तर पचहत्तर छिहत्तर सतहत्तर अठहत्तर उन्यासी अस्सी \
        इक्यासी बयासी तिरासी चौरासी पचासी छियासी सत्तासी अट्ठासी नवासी नब्बे \
        इक्यानवे बानवे तिरानवे चौरानवे पचानवे छियानवे सत्तानवे अट्ठानवे निन्यानवे";
    (number < 100).then(|| nth(WORDS, number).to_owned())
}
