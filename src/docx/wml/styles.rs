//! A document's styles, and the chain of those that each is based on (ECMA-376 17.7.4).

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::package::{Index, Spliced};
use crate::xml::{Element, Ns};
use crate::{Document, Error};

/// Ends the walk up a chain of styles that is a cycle.
const MAX_ANCESTORS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StyleKind {
    Paragraph,
    Character,
    Table,
}

impl StyleKind {
    /// The kind of a `w:style`. A list style has none of these.
    pub fn of(style: &Element) -> Option<Self> {
        match style.w_attribute("type").as_deref() {
            None | Some("paragraph") => Some(Self::Paragraph),
            Some("character") => Some(Self::Character),
            Some("table") => Some(Self::Table),
            Some(_) => None,
        }
    }

    /// The value of `w:type`.
    pub fn name(self) -> &'static str {
        ["paragraph", "character", "table"][self as usize]
    }

    /// The element by which properties name a style of this kind.
    pub fn reference(self) -> &'static str {
        ["pStyle", "rStyle", "tblStyle"][self as usize]
    }
}

/// Where each style is among the children of the part's root.
#[derive(Default)]
struct Positions {
    by_id: FxHashMap<String, usize>,
    /// The position of the default style of each [`StyleKind`].
    defaults: [Option<usize>; 3],
    /// Whether several styles have one id. The last of them counts.
    has_twins: bool,
}

impl Positions {
    fn add(&mut self, elements: &[Element], first: usize) {
        let styles = elements.iter().zip(first..);
        for (style, position) in styles.filter(|(style, _)| style.is(Ns::W, "style")) {
            // ECMA-376 17.7.4.17: of several defaults, the last counts.
            if style.w_flag("default") == Some(true)
                && let Some(kind) = StyleKind::of(style)
            {
                self.defaults[kind as usize] = Some(position);
            }
            if let Some(id) = style.w_attribute("styleId") {
                self.has_twins |= self.by_id.insert(id.into_owned(), position).is_some();
            }
        }
    }
}

impl Index for Positions {
    fn of(root: &Element) -> Self {
        let mut positions = Self::default();
        positions.add(root.children(), 0);
        positions
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        if !splice.path.is_empty() {
            return true;
        }
        if splice.only_appends_to_root() {
            self.add(splice.added, splice.index);
            return true;
        }
        let gone = splice.index..splice.index + splice.removed.len();
        self.by_id.retain(|_, position| !gone.contains(position));
        let all = self
            .by_id
            .values_mut()
            .chain(self.defaults.iter_mut().flatten());
        for position in all.filter(|position| **position >= gone.end) {
            *position = *position + splice.added.len() - gone.len();
        }
        self.add(splice.added, splice.index);
        let mut changed = splice.removed.iter().chain(splice.added);
        !self.has_twins && changed.all(|style| style.w_flag("default") != Some(true))
    }
}

#[derive(Clone, Default)]
pub struct Styles<'a> {
    children: &'a [Element],
    positions: Arc<Positions>,
}

impl<'a> Styles<'a> {
    /// Only the first call for a document reads its styles, since the package keeps the index.
    pub fn of(document: &'a Document) -> Result<Self, Error> {
        let Some(part) = document.related_part("styles")? else {
            return Ok(Self::default());
        };
        Ok(Self {
            children: document.package.root(part)?.children(),
            positions: document.package.index(part)?,
        })
    }

    /// The styles below a root that need not be that of the document's own styles.
    pub fn new(root: Option<&'a Element>) -> Self {
        root.map_or_else(Self::default, |root| Self {
            children: root.children(),
            positions: Arc::new(Positions::of(root)),
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &'a Element> + use<'a> {
        (self.children.iter()).filter(|child| child.is(Ns::W, "style"))
    }

    pub fn get(&self, id: &str) -> Option<&'a Element> {
        self.children.get(*self.positions.by_id.get(id)?)
    }

    /// The id of the style with this name. Word translates the id of a built-in style, and keeps
    /// its English name, in any letter case.
    pub fn id_of(&self, kind: StyleKind, name: &str) -> Option<Cow<'a, str>> {
        let is_wanted = |style: &&Element| {
            (style.value_of("name")).is_some_and(|own| own.eq_ignore_ascii_case(name))
                && StyleKind::of(style) == Some(kind)
        };
        (self.all().filter(is_wanted)).find_map(|style| style.w_attribute("styleId"))
    }

    pub fn default_of(&self, kind: StyleKind) -> Option<&'a Element> {
        self.children.get(self.positions.defaults[kind as usize]?)
    }

    pub fn default_id(&self, kind: StyleKind) -> Option<Cow<'a, str>> {
        self.default_of(kind)?.w_attribute("styleId")
    }

    /// The style that some properties name, or else the default one of its kind. The default
    /// character style stands for no style at all.
    pub fn applied(&self, kind: StyleKind, properties: Option<&Element>) -> Option<&'a Element> {
        let default = || {
            self.default_of(kind)
                .filter(|_| kind != StyleKind::Character)
        };
        (self.chain(properties, kind.reference()).next()).or_else(default)
    }

    /// The [applied](Self::applied) style and those that it is based on, from the most remote.
    pub fn lineage(&self, kind: StyleKind, properties: Option<&Element>) -> Vec<&'a Element> {
        let mut lineage: Vec<_> = self.ancestry(self.applied(kind, properties)).collect();
        lineage.reverse();
        lineage
    }

    /// A style, then those that it is based on.
    pub fn ancestry(&self, style: Option<&'a Element>) -> impl Iterator<Item = &'a Element> {
        let base = |style: &&Element| self.get(&style.value_of("basedOn")?);
        std::iter::successors(style, base).take(MAX_ANCESTORS)
    }

    /// The style that the `reference` child of `owner` names, then those that it is based on.
    pub fn chain(
        &self,
        owner: Option<&Element>,
        reference: &str,
    ) -> impl Iterator<Item = &'a Element> {
        self.ancestry(owner.and_then(|owner| self.get(&owner.value_of(reference)?)))
    }

    /// The name of the style that the `reference` child of `owner` names.
    pub fn name(&self, owner: Option<&Element>, reference: &str) -> Option<Cow<'a, str>> {
        self.get(&owner?.value_of(reference)?)?.value_of("name")
    }

    /// The outline level from 1 to 9, by a paragraph's own properties or else its style. Body text
    /// has none.
    pub fn outline_level(&self, properties: &Element) -> Option<u8> {
        let inherited = || {
            self.chain(Some(properties), "pStyle")
                .find_map(|style| style.w("pPr")?.number_of("outlineLvl"))
        };
        let level = properties.number_of("outlineLvl").or_else(inherited)?;
        // ECMA-376 17.3.1.20: level 9 is body text.
        (0..9).contains(&level).then(|| level as u8 + 1)
    }

    /// A property of a run, from its own formatting or else its character style.
    pub fn of_run(&self, format: Option<&'a Element>, name: &str) -> Option<&'a Element> {
        let inherited = || (self.chain(format, "rStyle")).find_map(|style| style.w("rPr")?.w(name));
        format?.w(name).or_else(inherited)
    }
}
