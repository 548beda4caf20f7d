//! How parts refer to each other.

use std::borrow::Cow;

use super::Package;
use crate::document::Error;
use crate::document::xml::Ns;

pub struct Relationship<'a> {
    pub id: Cow<'a, str>,
    pub type_uri: Cow<'a, str>,
    /// As written: an address when `external`, else a path relative to the source.
    pub target: Cow<'a, str>,
    pub external: bool,
}

impl Relationship<'_> {
    /// The type without the Transitional or Strict base, such as `styles`.
    /// A type from any other vocabulary is returned whole.
    pub fn kind(&self) -> &str {
        match self.type_uri.rsplit_once('/') {
            Some((base, kind)) if Ns::of(base) == Ns::R => kind,
            _ => &self.type_uri,
        }
    }
}

/// Where the relationships of `source` are kept. The package's own have the source `""`.
pub fn relationships_part(source: &str) -> String {
    let (folder, file) = source.split_at(source.rfind(['/', '\\']).map_or(0, |slash| slash + 1));
    format!("{folder}_rels/{file}.rels")
}

impl Package {
    pub fn relationships(&self, source: &str) -> Result<Vec<Relationship<'_>>, Error> {
        let name = relationships_part(source);
        if !self.contains(&name) {
            return Ok(Vec::new());
        }
        let elements = (self.root(&name)?).children_named(Ns::Relationships, "Relationship");
        let relationships = elements.map(|element| {
            let attribute = |name| element.attribute(Ns::None, name).unwrap_or_default();
            Relationship {
                id: attribute("Id"),
                type_uri: attribute("Type"),
                target: attribute("Target"),
                external: attribute("TargetMode") == "External",
            }
        });
        Ok(relationships.collect())
    }

    /// The name of the part that a relationship of `source` points to, if the package has it.
    pub fn target(&self, source: &str, relationship: &Relationship) -> Option<&str> {
        let part = self.part(&relationship.part_name(source)?)?;
        Some(&part.name)
    }

    /// The existing parts that `source` refers to with this [`Relationship::kind`], each once.
    pub fn related(&self, source: &str, kind: &str) -> Result<Vec<&str>, Error> {
        let mut seen = std::collections::HashSet::new();
        let relationships = self.relationships(source)?.into_iter();
        Ok(relationships
            .filter(|relationship| relationship.kind() == kind)
            .filter_map(|relationship| self.target(source, &relationship))
            .filter(|name| seen.insert(*name))
            .collect())
    }
}

impl Relationship<'_> {
    /// The part that an internal relationship of `source` names, whether or not it exists.
    pub fn part_name(&self, source: &str) -> Option<String> {
        if self.external {
            return None;
        }
        let mut segments = Vec::new();
        if !self.target.starts_with('/') {
            segments.extend(source.split(['/', '\\']));
            segments.pop();
        }
        for segment in self.target.split(['/', '\\']) {
            match segment {
                "" | "." => {}
                ".." => drop(segments.pop()),
                _ => segments.push(segment),
            }
        }
        Some(segments.join("/"))
    }
}
