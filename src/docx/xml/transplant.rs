//! Moves an element to another part, which may bind other prefixes.

use super::write::declare;
use super::{Dialect, Element, Ns, Xml, parse_fragment};
use crate::Error;
use crate::limits::MAX_ELEMENTS;

/// Whether `xml` may use the prefix: in a name, or in a list of them such as `Requires`.
fn mentions(xml: &str, prefix: &str) -> bool {
    let mut found = xml.match_indices(prefix);
    prefix.is_empty()
        || found.any(|(at, _)| {
            xml[..at].ends_with(|before: char| "<\"'".contains(before) || before.is_whitespace())
                && xml[at + prefix.len()..].starts_with([':', '"', '\'', ' '])
        })
}

impl Xml {
    /// Turns this draft of something below the root `from` into an element for the part with the
    /// root `to`. It declares the prefixes that it uses and that part lacks, and no others.
    pub fn transplant(
        &self,
        from: &Element,
        to: &Element,
        dialect: Dialect,
    ) -> Result<Element, Error> {
        let mut text = String::new();
        self.write(from.scope(), dialect, &mut text);
        text.drain(..self.origin().map_or(0, |origin| origin.lead().len()));
        let ignorable = from.attribute(Ns::Compatibility, "Ignorable");
        let ignorable = ignorable.unwrap_or_default();
        let start_tag = &text[..text.find('>').unwrap_or(0)];
        let (mut declarations, mut ignored) = (String::new(), Vec::new());
        for binding in from.scope().bindings() {
            let prefix = &*binding.prefix;
            let in_force =
                (from.scope().resolve(prefix)).is_some_and(|it| std::ptr::eq(it, binding));
            let is_bound = (to.scope().resolve(prefix)).is_some_and(|it| it.uri == binding.uri);
            if !in_force || is_bound || !mentions(&text, prefix) {
                continue;
            }
            let mut declaration = String::new();
            declare(prefix, &binding.uri, &mut declaration);
            if !start_tag.contains(&declaration[..=declaration.find('=').unwrap_or(0)]) {
                declarations += &declaration;
            }
            if ignorable.split(' ').any(|own| own == prefix) {
                ignored.push(prefix);
            }
        }
        // ECMA-376 part 3: an older reader passes over a vocabulary only if it is told that it may.
        if !ignored.is_empty() && !start_tag.contains(":Ignorable") {
            declare("ignore", Ns::Compatibility.uri(dialect), &mut declarations);
            declarations += &format!(" ignore:Ignorable=\"{}\"", ignored.join(" "));
        }
        let name_end = text.find([' ', '\t', '\r', '\n', '/', '>']).unwrap_or(0);
        text.insert_str(name_end, &declarations);
        Ok(parse_fragment(text, to, 1, MAX_ELEMENTS)?.0.remove(0))
    }
}
