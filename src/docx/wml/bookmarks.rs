//! Bookmarks: named ranges, whose ends may stand anywhere in a story (ECMA-376 17.13.6).

use std::collections::HashMap;

use crate::package::{Index, Spliced};
use crate::xml::{Element, Ns, Xml, w};
use crate::{Document, Error};

/// Word's limit, in characters.
pub const MAX_NAME: usize = 40;

/// What names are compared by, since Word ignores their letter case.
pub fn key(name: &str) -> String {
    name.to_lowercase()
}

/// The [`key`] of the bookmark that this element starts, if it starts one.
pub fn started_by(element: &Element) -> Option<String> {
    let start = Some(element).filter(|element| element.is(Ns::W, "bookmarkStart"));
    Some(key(&start?.w_attribute("name")?))
}

/// The start and the end of a new bookmark.
pub fn ends(id: i64, name: &str) -> (Xml, Xml) {
    (
        w("bookmarkStart").set("id", id).set("name", name),
        w("bookmarkEnd").set("id", id),
    )
}

/// How often a part has each key.
#[derive(Default)]
struct Names(HashMap<String, isize>);

impl Names {
    fn count(&mut self, elements: &[Element], step: isize) {
        let all = elements.iter().flat_map(Element::descendants);
        for name in all.filter_map(started_by) {
            *self.0.entry(name).or_default() += step;
        }
    }
}

impl Index for Names {
    fn of(root: &Element) -> Self {
        let mut names = Self::default();
        names.count(root.children(), 1);
        names
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        self.count(splice.removed, -1);
        self.count(splice.added, 1);
        true
    }
}

/// The parts of a document that may have bookmarks. Asking these for many names is quicker than
/// asking every header and footer each time.
pub struct Holders(Vec<String>);

impl Holders {
    /// Only the first call for a document reads all of it.
    pub fn of(document: &Document) -> Result<Self, Error> {
        let mut holders = Vec::new();
        for part in document.text_parts()? {
            if !document.package.index::<Names>(&part)?.0.is_empty() {
                holders.push(part);
            }
        }
        Ok(Self(holders))
    }

    /// Whether one of these parts now has a bookmark of this name.
    pub fn have(&self, document: &Document, name: &str) -> Result<bool, Error> {
        let name = key(name);
        for part in &self.0 {
            let names = document.package.index::<Names>(part)?;
            if names.0.get(&name).is_some_and(|count| *count > 0) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether the document has a bookmark of this name.
pub fn exists(document: &Document, name: &str) -> Result<bool, Error> {
    Holders(document.text_parts()?).have(document, name)
}
