//! Which files Gotenberg's routes take, and in what order.

use std::sync::LazyLock;

use regex::Regex;

use crate::http::Problem;
use crate::mcp::Input;

/// Gotenberg goes by a name's ending. So must we, or a CSV file would be drawn as Markdown.
pub const DOCUMENTS: &[&str] = &[
    "doc", "docm", "docx", "dot", "dotm", "dotx", "fodt", "htm", "html", "md", "mht", "mhtml",
    "odt", "ott", "rtf", "txt", "xhtml",
];

/// Checks the files, takes the folders off their names, and sorts them as Gotenberg does.
pub fn in_order(mut inputs: Vec<Input>, endings: &[&str]) -> Result<Vec<Input>, Problem> {
    let kinds = || format!("only .{}", endings.join(", ."));
    for input in &mut inputs {
        let folder = input.name.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
        input.name.drain(..folder);
        let ending = input.name.rsplit_once('.').map_or("", |(_, ending)| ending);
        if !endings
            .iter()
            .any(|known| known.eq_ignore_ascii_case(ending))
        {
            let message = format!(
                "{:.200}: this route of docworker takes {}",
                input.name,
                kinds()
            );
            return Err(Problem::invalid(message));
        }
    }
    inputs.sort_by_cached_key(|input| rank(&input.name));
    if let Some(twins) = inputs.windows(2).find(|pair| pair[0].name == pair[1].name) {
        return Err(Problem::invalid(format!(
            "{:.200}: two files have this name",
            twins[0].name
        )));
    }
    if inputs.is_empty() {
        return Err(Problem::invalid(
            "the form has no file; send one as `curl -F files=@FILE` does",
        ));
    }
    Ok(inputs)
}

/// Ranks a name by the number that it starts with, or else ends with. Names without a number come
/// last.
fn rank(name: &str) -> (u128, String) {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^([0-9]+)|([0-9]+)\.[^.]+$").expect("a valid pattern"));
    let found = NUMBER.captures(name);
    let digits = found.and_then(|it| it.get(1).or(it.get(2)));
    let number = digits.and_then(|it| it.as_str().parse().ok());
    (number.unwrap_or(u128::MAX), name.to_owned())
}

#[test]
fn numbers_in_names_are_ordered_as_numbers() {
    let ordered = [
        "1_z9.pdf",
        "part2.pdf",
        "003_a.pdf",
        "part10.pdf",
        "a.pdf",
        "b4b.pdf",
    ];
    let mut names = ordered;
    names.reverse();
    names.sort_by_key(|name| rank(name));
    assert_eq!(names, ordered);
}
