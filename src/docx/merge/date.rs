//! Dates as people write them.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use regex::Regex;

use super::number::with_narrow_digits;
use super::{DateOrder, MergeOptions};
pub use crate::wml::fields::date::{Language, format};

/// A zone is ignored: the time is shown as it was written.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)(?:^|[ t])(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(am|pm)? ?(?:z|utc|gmt|[+-]\d\d:?(?:\d\d)?)?$";
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn is_date(text: &str) -> bool {
    !readings(text).is_empty()
}

pub fn is_iso(text: &str) -> bool {
    text.as_bytes().get(4) == Some(&b'-')
}

pub fn unreadable(text: &str) -> String {
    format!("\"{text:.40}\" is not a date; write it as 2027-03-01")
}

pub fn read(text: &str, options: MergeOptions) -> Result<DateTime, String> {
    let mut readings = readings(text);
    // A date that contradicts the stated order is a mistake, and not a date in the other order.
    readings.retain(|it| {
        it.0.zip(options.date_order)
            .is_none_or(|(own, asked)| own == asked)
    });
    readings.dedup_by_key(|it| it.1);
    match readings[..] {
        [(_, date)] => Ok(date),
        [] => Err(unreadable(text)),
        _ => Err(format!(
            "\"{text:.40}\" could be read two ways; set the option date-order to dmy or mdy"
        )),
    }
}

/// Each date that the text could be, with the order that this assumes.
pub fn readings(text: &str) -> Vec<(Option<DateOrder>, DateTime)> {
    let text = with_narrow_digits(text.trim()).to_lowercase();
    let time = text.contains(':').then(|| TIME.captures(&text)).flatten();
    let clock = |group| {
        time.as_ref()
            .and_then(|it| it.get(group))
            .map_or("", |it| it.as_str())
    };
    let [hour, minute, second] = [1, 2, 3].map(|group| clock(group).parse::<i8>().unwrap_or(0));
    let hour = match clock(4) {
        "am" => hour % 12,
        "pm" => hour % 12 + 12,
        _ => hour,
    };
    let starts = |name: &str, word: &str| word.len() >= 3 && name.to_lowercase().starts_with(word);
    let words = text[..text.len() - clock(0).len()].split([' ', ',', '.', '/', '-', '\u{A0}']);
    let words = words.filter(|word| {
        !matches!(*word, "" | "of") && !Language::default().days().any(|it| starts(it, word))
    });
    let named = |word: &str| Language::default().months().position(|it| starts(it, word));
    let date = |order, year: &str, month: &str, day: &str| {
        // Two digits are taken as Excel takes them.
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (4, year) => year,
            (2, year) => year + if year < 30 { 2000 } else { 1900 },
            _ => return None,
        };
        let month = named(month).map(|it| it as i8 + 1).or(month.parse().ok())?;
        let day = ["st", "nd", "rd", "th"]
            .iter()
            .find_map(|it| day.strip_suffix(it))
            .unwrap_or(day);
        Some((
            order,
            DateTime::new(year, month, day.parse().ok()?, hour, minute, second, 0).ok()?,
        ))
    };
    let found = match Vec::from_iter(words)[..] {
        [] if time.is_some() => [date(None, "1899", "12", "30"), None],
        [all] if all.len() == 8 && all.is_ascii() => {
            [date(None, &all[..4], &all[4..6], &all[6..]), None]
        }
        [month, day, year] if named(month).is_some() => [date(None, year, month, day), None],
        [year, month, day] if year.len() == 4 && year.parse::<u16>().is_ok() => {
            [date(None, year, month, day), None]
        }
        [day, month, year] if named(month).is_some() => [date(None, year, month, day), None],
        [first, second, year] => [
            date(Some(DateOrder::Dmy), year, second, first),
            date(Some(DateOrder::Mdy), year, first, second),
        ],
        _ => [None, None],
    };
    found.into_iter().flatten().collect()
}

/// Writes a date by codes such as `%d %B %Y`.
pub fn strftime(date: DateTime, codes: &str, language: Language) -> Result<String, String> {
    let named = codes.split("%%").map(|codes| {
        let names = [("%A", "dddd"), ("%a", "ddd"), ("%B", "MMMM"), ("%b", "MMM")];
        names
            .iter()
            .fold(codes.to_owned(), |codes, (code, picture)| {
                codes.replace(code, &format(date, picture, language))
            })
    });
    jiff::fmt::strtime::format(Vec::from_iter(named).join("%%"), date).map_err(|it| it.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_as_typed_and_never_guessed() {
        let shown = |text| {
            read(text, MergeOptions::default())
                .map(|it| format(it, "ddd d MMMM yyyy", Language::default()))
        };
        for typed in [
            "2027-03-21",
            "2027/3/21",
            "20270321",
            "21.03.2027",
            "3/21/27",
            "21-Mar-27",
            "２０２７／３／２１",
            "March 21st, 2027",
            "Sunday, 21 MARCH 2027",
            "2027-03-21T23:30:00.5-05:00",
            "3/21/2027 1:05 PM",
        ] {
            assert_eq!(shown(typed).as_deref(), Ok("Sun 21 March 2027"), "{typed}");
        }
        assert!(shown("01/03/2027").unwrap_err().contains("date-order"));
        assert!(shown("2027-02-30").is_err() && shown("soon").is_err());
        let evening = read("2027-03-01 18:05", MergeOptions::default()).unwrap();
        assert_eq!(
            format(evening, "dd.MM.yy 'at' h:mm am/pm", Language::default()),
            "01.03.27 at 6:05 PM"
        );
    }
}
