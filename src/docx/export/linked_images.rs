//! Pictures that a document does not hold, but names by an address or a path.

use std::collections::HashSet;

use crate::xml::{Element, Identity, Ns, Xml};
use crate::{Document, Error};

impl Document {
    /// A copy without linked pictures, since a renderer would draw a frame with the address in the
    /// place of each.
    pub fn without_linked_images(&self) -> Result<Document, Error> {
        let mut copy = self.clone();
        for part in self.revisable_parts()? {
            let linked = self.linked_images(part)?;
            if linked.is_empty() {
                continue;
            }
            let is_linked = |node: &Xml| {
                node.origin()
                    .is_some_and(|it| linked.contains(&it.identity()))
            };
            copy = copy.with_changed_part(part, |root| {
                root.walk(&mut |node| {
                    node.nodes_mut().retain(|child| !is_linked(child));
                    true
                });
            })?;
        }
        Ok(copy)
    }

    pub fn count_linked_images(&self) -> Result<usize, Error> {
        let parts = self.revisable_parts()?.into_iter();
        parts.map(|part| Ok(self.linked_images(part)?.len())).sum()
    }

    /// The drawings of a part that show nothing but linked pictures.
    fn linked_images(&self, part: &str) -> Result<HashSet<Identity>, Error> {
        let relations = self.package.relations(part)?;
        let links = relations
            .of_kinds(&["image"])
            .into_iter()
            .filter(|link| link.external);
        let links = HashSet::from_iter(links.map(|link| link.id.clone()));
        let mut found = HashSet::new();
        if !links.is_empty() {
            collect(self.package.root(part)?, &links, &mut found);
        }
        Ok(found)
    }
}

fn collect(element: &Element, links: &HashSet<String>, found: &mut HashSet<Identity>) {
    if matches!(element.name(), (Ns::W, "drawing" | "pict")) && is_only_links(element, links) {
        found.insert(element.identity());
        return;
    }
    for child in element.children() {
        collect(child, links, found);
    }
}

/// A linked picture may have a stored copy, and a group may hold text or other pictures too.
fn is_only_links(drawing: &Element, links: &HashSet<String>) -> bool {
    let mut is_linked = false;
    for element in drawing.descendants() {
        match element.local() {
            "blip" | "imagedata" => {
                let names = ["embed", "id", "link", "href"].into_iter();
                for id in names.filter_map(|name| element.attribute(Ns::R, name)) {
                    if !id.is_empty() && !links.contains(&*id) {
                        return false;
                    }
                    is_linked = true;
                }
            }
            "t" => return false,
            _ => {}
        }
    }
    is_linked
}
