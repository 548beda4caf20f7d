//! Writes an equation on one line, much as one types it into Word.

use super::is_hidden;
use crate::View;
use crate::wml::names::is_math_properties;
use crate::wml::revisions::math_control;
use crate::xml::{Element, Ns};

pub fn linear(element: &Element, view: View) -> String {
    if math_control(element).any(|mark| is_hidden(mark, view)) {
        return String::new();
    }
    let children = |parent: &Element, separator: &str| {
        let shown = (parent.children().iter())
            .filter(|child| !is_hidden(child, view) && !is_math_properties(child.local()));
        let texts: Vec<_> = shown.map(|child| linear(child, view)).collect();
        texts.join(separator)
    };
    let argument =
        |name| (element.child(Ns::Math, name)).map_or(String::new(), |it| children(it, ""));
    let script = |mark: &str, name| match argument(name) {
        text if text.is_empty() => text,
        text => format!("{mark}{}", group(text)),
    };
    let setting = |name, default: &str| {
        let properties = element
            .children()
            .iter()
            .find(|child| is_math_properties(child.local()));
        let value = properties.and_then(|it| it.child(Ns::Math, name)?.attribute(Ns::Math, "val"));
        value.map_or_else(|| default.to_owned(), String::from)
    };
    let scripts = || script("_", "sub") + &script("^", "sup");
    let pieces = match element.local() {
        "t" | "delText" => return element.text().into_owned(),
        "f" => [group(argument("num")), "/".into(), group(argument("den"))],
        "sSub" | "sSup" | "sSubSup" => [argument("e"), scripts(), String::new()],
        "nary" => [setting("chr", "∫"), scripts() + " ", argument("e")],
        "rad" => [script("^", "deg"), "√".into(), group(argument("e"))],
        "func" => [argument("fName"), " ".into(), argument("e")],
        "limLow" => [argument("e"), script("_", "lim"), String::new()],
        "limUpp" => [argument("e"), script("^", "lim"), String::new()],
        "acc" => [
            group(argument("e")),
            setting("chr", "\u{302}"),
            String::new(),
        ],
        "d" => {
            let inside = children(
                element,
                &setting("sepChr", "|").chars().take(1).collect::<String>(),
            );
            [setting("begChr", "("), inside, setting("endChr", ")")]
        }
        "m" | "eqArr" | "oMathPara" => return children(element, "; "),
        "mr" => return children(element, ", "),
        _ => return children(element, ""),
    };
    pieces.concat()
}

fn group(text: String) -> String {
    if text.chars().all(char::is_numeric) || text.chars().count() == 1 {
        text
    } else {
        format!("({text})")
    }
}
