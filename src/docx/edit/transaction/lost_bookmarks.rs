//! The bookmarks that an operation has deleted, to which fields and links may still point.

use std::collections::HashMap;

use crate::wml::bookmarks;

use crate::xml::Xml;

/// A bookmark that an operation deleted.
pub struct Loss {
    /// The name is in lower case, as Word ignores the case.
    pub name: String,
    /// Whether the bookmark stays until its deletion is accepted.
    pub tracked: bool,
}

impl Loss {
    /// Nothing refers to Word's mark of the last edit, so its loss costs no search.
    pub fn of(name: &str, tracked: bool) -> Option<Self> {
        let name = bookmarks::key(name);
        (name != "_goback").then_some(Self { name, tracked })
    }

    /// The bookmarks that lie wholly in `nodes`, which are being marked as deleted.
    pub fn within(nodes: &[Xml]) -> Vec<Self> {
        let (mut open, mut losses) = (HashMap::new(), Vec::new());
        for node in nodes.iter().flat_map(Xml::descendants) {
            match node.tag() {
                "bookmarkStart" => open.extend([(node.number("id"), node)]),
                "bookmarkEnd" => {
                    let name = open
                        .remove(&node.number("id"))
                        .and_then(|it| it.get("name"));
                    losses.extend(name.and_then(|name| Self::of(&name, true)));
                }
                _ => {}
            }
        }
        losses
    }
}
