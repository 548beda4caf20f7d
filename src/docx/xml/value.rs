//! Gives a new value to an attribute or a text of any vocabulary, as bound data and redaction need.
//! A draft can set only the attributes that the code names.

use super::text::escape;
use super::{Element, parse_fragment};
use crate::Error;
use crate::limits::MAX_ELEMENTS;

/// A copy of `element`, a child of `parent`, with a new value for `attribute` or else for its text.
pub fn with_value(
    element: &Element,
    parent: &Element,
    attribute: Option<&str>,
    value: &str,
) -> Result<Element, Error> {
    let parse = |text| Ok(parse_fragment(text, parent, 0, MAX_ELEMENTS)?.0.remove(0));
    let node = &element.0;
    let tag = element.slice(node.open + 1, node.attributes);
    let mut text = format!("{}<{tag}", element.lead());
    for (name, old) in element.raw_attributes() {
        // `xsi:nil` says that an element has no text.
        if attribute.is_none() && name.ends_with(":nil") {
            continue;
        }
        text.extend([" ", name, "=\""]);
        if attribute == Some(name) {
            escape(value, true, &mut text);
        } else {
            text.push_str(&old);
        }
        text.push('"');
    }
    text.push('>');
    if attribute.is_none() {
        escape(value, false, &mut text);
    } else if !element.is_empty_tag() {
        (element.children().iter()).for_each(|child| child.write(&mut text));
        return parse(text + element.slice(node.tail, node.end));
    }
    text.extend(["</", tag, ">"]);
    parse(text)
}
