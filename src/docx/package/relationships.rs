//! How parts refer to each other.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{CONTENT_TYPES, Index, Package, Spliced, key};
use crate::Error;
use crate::xml::{Element, Ns};

pub struct Relationship {
    pub id: String,
    pub type_uri: String,
    /// The target as it is written. It is an address when `external` is set, and otherwise a path
    /// relative to the source.
    pub target: String,
    pub external: bool,
}

impl Relationship {
    fn of(element: &Element) -> Self {
        let attribute = |name| {
            element
                .attribute(Ns::None, name)
                .unwrap_or_default()
                .into_owned()
        };
        Self {
            id: attribute("Id"),
            type_uri: attribute("Type"),
            target: attribute("Target"),
            external: attribute("TargetMode") == "External",
        }
    }

    /// The type without the Transitional or Strict base, such as `styles`.
    /// A type from any other vocabulary is returned whole.
    pub fn kind(&self) -> &str {
        match self.type_uri.rsplit_once('/') {
            Some((base, kind)) if Ns::of(base) == Ns::R => kind,
            _ => &self.type_uri,
        }
    }

    /// Whether it leads to the core, the extended or the custom properties of a document.
    pub fn leads_to_properties(&self) -> bool {
        self.type_uri.to_ascii_lowercase().ends_with("properties")
    }
}

/// The relationships of one part, for looking up. A part has one for each link and picture, so they
/// can be many.
#[derive(Default)]
pub struct Relations {
    all: Vec<Relationship>,
    by_id: HashMap<String, usize>,
    /// The ids that several relationships have, which only a damaged file does.
    shared_ids: HashSet<String>,
    by_kind: HashMap<String, Vec<usize>>,
    by_address: HashMap<String, usize>,
}

impl Relations {
    fn add(&mut self, elements: &[Element]) {
        for element in (elements.iter()).filter(|it| it.is(Ns::Relationships, "Relationship")) {
            let (new, at) = (Relationship::of(element), self.all.len());
            if self.by_id.insert(new.id.clone(), at).is_some() {
                self.shared_ids.insert(new.id.clone());
            }
            self.by_kind
                .entry(new.kind().to_owned())
                .or_default()
                .push(at);
            if new.external && new.kind() == "hyperlink" {
                self.by_address.insert(new.target.clone(), at);
            }
            self.all.push(new);
        }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Relationship> {
        self.all.iter()
    }

    pub fn get(&self, id: &str) -> Option<&Relationship> {
        Some(&self.all[*self.by_id.get(id)?])
    }

    pub fn is_shared(&self, id: &str) -> bool {
        self.shared_ids.contains(id)
    }

    pub fn link_to(&self, address: &str) -> Option<&Relationship> {
        Some(&self.all[*self.by_address.get(address)?])
    }

    /// The relationships of any of these kinds, in the order of the file.
    pub fn of_kinds(&self, kinds: &[&str]) -> Vec<&Relationship> {
        let lists = kinds.iter().filter_map(|kind| self.by_kind.get(*kind));
        let mut found: Vec<usize> = lists.flatten().copied().collect();
        found.sort_unstable();
        found.into_iter().map(|at| &self.all[at]).collect()
    }
}

impl Index for Relations {
    fn of(root: &Element) -> Self {
        let mut relations = Self::default();
        relations.add(root.children());
        relations
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        self.add(splice.added);
        splice.only_appends_to_root()
    }
}

/// Where the relationships of `source` are kept. The package's own have the source `""`.
pub fn relationships_part(source: &str) -> String {
    let (folder, file) = source.split_at(source.rfind(['/', '\\']).map_or(0, |slash| slash + 1));
    format!("{folder}_rels/{file}.rels")
}

impl Package {
    /// The relationships of the part `source`, or with `""` those of the package.
    pub fn relations(&self, source: &str) -> Result<Arc<Relations>, Error> {
        let name = relationships_part(source);
        if !self.contains(&name) {
            return Ok(Arc::default());
        }
        self.index(&name)
    }

    /// The name of the part that a relationship of `source` points to, if the package has it.
    pub fn target(&self, source: &str, relationship: &Relationship) -> Option<&str> {
        let part = self.part(&relationship.part_name(source)?)?;
        Some(&part.name)
    }

    /// The parts to which no chain of relationships leads from the package.
    pub(crate) fn unreachable(&self) -> Result<Vec<String>, Error> {
        let mut reached = HashSet::from([key(CONTENT_TYPES).into_owned()]);
        let mut pending = vec![""];
        while let Some(source) = pending.pop() {
            if reached.insert(key(source).into_owned()) {
                reached.insert(key(&relationships_part(source)).into_owned());
                let relations = self.relations(source)?;
                pending.extend(relations.iter().filter_map(|it| self.target(source, it)));
            }
        }
        let others = self.names().filter(|name| !reached.contains(&*key(name)));
        Ok(others.map(str::to_owned).collect())
    }

    /// The parts that hold the document's properties, each once.
    pub fn property_parts(&self) -> Result<Vec<&str>, Error> {
        let (relations, mut seen) = (self.relations("")?, HashSet::new());
        let related = relations.iter().filter(|it| it.leads_to_properties());
        let parts = related.filter_map(|relationship| self.target("", relationship));
        Ok(parts.filter(|name| seen.insert(*name)).collect())
    }

    /// The existing parts that `source` refers to with this [`Relationship::kind`], each once.
    pub fn related(&self, source: &str, kind: &str) -> Result<Vec<&str>, Error> {
        let mut seen = HashSet::new();
        let relations = self.relations(source)?;
        Ok((relations.of_kinds(&[kind]).into_iter())
            .filter_map(|relationship| self.target(source, relationship))
            .filter(|name| seen.insert(*name))
            .collect())
    }
}

impl Relationship {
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
