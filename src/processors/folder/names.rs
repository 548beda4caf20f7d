//! Which names are inputs, and what to call a file whose name is taken.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

/// This leaves room for `.txt` within the 255 bytes that file systems allow.
const MAX_NAME: usize = 251;

/// What browsers, copying tools and Word call a file until it is whole.
const UNFINISHED: [&str; 6] = [
    "tmp",
    "part",
    "partial",
    "filepart",
    "crdownload",
    "download",
];
const CLUTTER: [&str; 2] = ["Thumbs.db", "desktop.ini"];

/// The processor's own folders within a watched one.
pub const WORKING: &str = "working";
pub const DONE: &str = "done";
pub const FAILED: &str = "failed";
pub const WARNINGS: &str = "warnings";

/// Whatever stands in such a folder's place is an obstacle, not an input.
pub fn is_reserved(name: &OsStr) -> bool {
    [WORKING, DONE, FAILED, WARNINGS]
        .iter()
        .any(|it| name == *it)
}

pub fn is_input(name: &OsStr) -> bool {
    let ending = Path::new(name).extension().unwrap_or_default();
    !matches!(name.as_bytes(), [b'.', ..] | [b'~', b'$', ..] | [.., b'~'])
        && !UNFINISHED.iter().any(|it| ending.eq_ignore_ascii_case(it))
        && !CLUTTER.iter().any(|it| name.eq_ignore_ascii_case(it))
}

/// Yields `report.pdf`, `report (2).pdf`, and so on without end. `ending` replaces that of `name`.
pub fn candidates<'a>(
    name: &'a OsStr,
    ending: Option<&'a str>,
) -> impl Iterator<Item = OsString> + 'a {
    let path = Path::new(name);
    let stem = path.file_stem().unwrap_or(name).as_bytes();
    let own = &name.as_bytes()[stem.len()..];
    let (stem, ending) = match ending {
        Some("") => (stem, Vec::new()),
        Some(ending) => (stem, format!(".{ending}").into_bytes()),
        None if own.len() > 16 => (name.as_bytes(), Vec::new()),
        None => (stem, own.to_vec()),
    };
    (1u64..).map(move |number| {
        let mark = match number {
            1 => String::new(),
            _ => format!(" ({number})"),
        };
        let room = MAX_NAME - mark.len() - ending.len();
        let cut = str::from_utf8(stem).map_or(room, |text| text.floor_char_boundary(room));
        let stem = &stem[..cut.min(stem.len())];
        OsString::from_vec([stem, mark.as_bytes(), &ending].concat())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taken_name_is_numbered_and_a_long_one_still_fits() {
        let second = |name: &str, ending| candidates(name.as_ref(), ending).nth(1).unwrap();
        assert_eq!(second("a.b.docx", Some("pdf")), "a.b (2).pdf");
        assert_eq!(second("a.csv", Some("")), "a (2)");
        assert_eq!(second("notes", None), "notes (2)");
        let long = second(&format!("{}.docx", "é".repeat(125)), None);
        assert_eq!(long, *format!("{} (2).docx", "é".repeat(121)));
    }
}
