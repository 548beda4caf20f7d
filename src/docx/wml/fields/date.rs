//! Date pictures, the argument of `\@` (ECMA-376 17.16.4.1).

use jiff::civil::DateTime;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    Dmy,
    Mdy,
}

/// A language's code, its months, and its days from Monday.
#[derive(Clone, Copy, Debug)]
pub struct Language(&'static str, &'static str, &'static str);

#[rustfmt::skip]
const LANGUAGES: [Language; 10] = [
    Language("en", "January February March April May June July August September October November December",
        "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"),
    Language("da", "januar februar marts april maj juni juli august september oktober november december",
        "mandag tirsdag onsdag torsdag fredag lørdag søndag"),
    Language("de", "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
        "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag"),
    Language("es", "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "lunes martes miércoles jueves viernes sábado domingo"),
    Language("fr", "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        "lundi mardi mercredi jeudi vendredi samedi dimanche"),
    Language("it", "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
        "lunedì martedì mercoledì giovedì venerdì sabato domenica"),
    Language("nb", "januar februar mars april mai juni juli august september oktober november desember",
        "mandag tirsdag onsdag torsdag fredag lørdag søndag"),
    Language("nl", "januari februari maart april mei juni juli augustus september oktober november december",
        "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag"),
    Language("pt", "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
        "segunda-feira terça-feira quarta-feira quinta-feira sexta-feira sábado domingo"),
    Language("sv", "januari februari mars april maj juni juli augusti september oktober november december",
        "måndag tisdag onsdag torsdag fredag lördag söndag"),
];

impl Default for Language {
    fn default() -> Self {
        LANGUAGES[0]
    }
}

impl Language {
    pub fn months(self) -> impl Iterator<Item = &'static str> {
        self.1.split(' ')
    }

    pub fn days(self) -> impl Iterator<Item = &'static str> {
        self.2.split(' ')
    }

    /// Finds a language by a tag such as `de-AT`.
    pub fn named(tag: &str) -> Option<Self> {
        let code = tag.split(['-', '_']).next()?;
        LANGUAGES
            .into_iter()
            .find(|it| it.0.eq_ignore_ascii_case(code))
    }
}

/// Writes a date by a picture such as `d MMMM yyyy` or `h:mm am/pm`.
pub fn format(date: DateTime, picture: &str, language: Language) -> String {
    let (mut out, mut rest) = (String::new(), picture);
    // In `dd/mm/yyyy`, as Excel spells it, there is no hour for `mm` to be the minutes of.
    let codes = String::from_iter(picture.split('\'').step_by(2));
    let is_day = codes.contains(['d', 'D', 'y', 'Y']) && !codes.contains(['h', 'H', 'M']);
    while let Some(letter) = rest.chars().next() {
        if rest
            .get(..5)
            .is_some_and(|it| it.eq_ignore_ascii_case("am/pm"))
        {
            out += if date.hour() < 12 { "AM" } else { "PM" };
            rest = &rest[5..];
            continue;
        }
        if let Some(quoted) = rest.strip_prefix('\'') {
            let literal;
            (literal, rest) = quoted.split_once('\'').unwrap_or((quoted, ""));
            out += literal;
            continue;
        }
        if let Some(escaped) = rest.strip_prefix('\\') {
            let literal;
            (literal, rest) = escaped.split_at(escaped.ceil_char_boundary(1));
            out += literal;
            continue;
        }
        let run;
        (run, rest) = rest.split_at(rest.len() - rest.trim_start_matches(letter).len());
        let digits = |number: i8| format!("{number:0width$}", width = run.len().min(2));
        let name = |names: &str, index: i8| {
            let name = names.split(' ').nth(index as usize).unwrap_or_default();
            // Three letters do not tell juin from juillet.
            let short = if name.starts_with("jui") { 4 } else { 3 };
            String::from_iter(
                name.chars()
                    .take(if run.len() == 3 { short } else { name.len() }),
            )
        };
        let letter = if is_day && letter == 'm' { 'M' } else { letter };
        out += &match (letter, run.len()) {
            ('d' | 'D', ..3) => digits(date.day()),
            ('d' | 'D', _) => name(language.2, date.weekday().to_monday_zero_offset()),
            ('M', ..3) => digits(date.month()),
            ('M', _) => name(language.1, date.month() - 1),
            ('y' | 'Y', ..3) => format!("{:02}", date.year() % 100),
            ('y' | 'Y', _) => date.year().to_string(),
            ('h', _) => digits((date.hour() + 11) % 12 + 1),
            ('H', _) => digits(date.hour()),
            ('m', _) => digits(date.minute()),
            ('s' | 'S', _) => digits(date.second()),
            _ => run.to_owned(),
        };
    }
    out
}

/// The pictures of a day and of a time where a field gives none. Word takes them from the computer;
/// these go by a language tag.
pub fn usual_pictures(tag: &str) -> (&'static str, &'static str) {
    let day = match tag.split('-').next().unwrap_or_default() {
        "en" if matches!(tag, "en" | "en-US") => return ("M/d/yyyy", "h:mm am/pm"),
        "en" | "fr" | "es" | "it" | "pt" | "el" => "dd/MM/yyyy",
        "de" | "nb" | "fi" | "pl" | "cs" | "ru" | "uk" | "tr" | "ro" => "dd.MM.yyyy",
        "nl" | "da" => "dd-MM-yyyy",
        "ja" | "zh" => "yyyy/MM/dd",
        _ => "yyyy-MM-dd",
    };
    (day, "HH:mm")
}
