//! The lists that carried paragraphs are items of. Each comes as a new list, and so keeps its numbers.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Carrier, Fit, Pending, Route};
use crate::edit::content::lists::{FIRST_ID, add_in_order};
use crate::edit::transaction::Transaction;
use crate::edit::transaction::parts::ensure_part;
use crate::package::{Index, Spliced};
use crate::wml::numbering::{LEVELS, Numbering};
use crate::wml::styles::Styles;
use crate::xml::{Element, Ns, Xml, w};
use crate::{Document, Error};

/// The attributes that number the children of a numbering part.
const IDS: [&str; 3] = ["numId", "abstractNumId", "numPicBulletId"];

pub struct ListMap<'s> {
    theirs: Numbering<'s>,
    /// The children of their numbering part, by name and id.
    defined: HashMap<(&'s str, i64), &'s Element>,
    /// The new ids of what is in `defined`.
    ids: HashMap<(&'s str, i64), i64>,
    /// Our lists, as they were before anything was carried.
    ours: Arc<OurLists>,
    last_id: i64,
}

/// What a numbering part has in use.
#[derive(Default)]
struct OurLists {
    /// The definition of each list.
    definitions: HashMap<i64, i64>,
    /// The ids by which Word tells definitions apart when it joins lists.
    signatures: HashSet<String>,
    last_id: i64,
}

impl OurLists {
    fn in_document(document: &Document) -> Result<Arc<Self>, Error> {
        let part = document.related_part("numbering")?;
        part.map_or_else(|| Ok(Arc::default()), |part| document.package.index(part))
    }

    fn add(&mut self, children: &[Element]) {
        for child in children {
            let id = id_of(child);
            if child.is(Ns::W, "num") {
                self.definitions
                    .extend(id.zip(child.number_of("abstractNumId")));
            }
            self.signatures.extend(
                child
                    .value_of("nsid")
                    .map(|signature| signature.to_ascii_uppercase()),
            );
            // Counting on from an id that was chosen at random could pass Word's 31 bits.
            self.last_id = self.last_id.max(id.filter(|id| *id < 1 << 30).unwrap_or(0));
        }
    }
}

impl Index for OurLists {
    fn of(root: &Element) -> Self {
        let mut lists = Self::default();
        lists.add(root.children());
        lists
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        self.add(splice.added);
        splice.only_adds_to_root()
    }
}

fn id_of(element: &Element) -> Option<i64> {
    IDS.iter().find_map(|name| element.w_number(name))
}

fn children(document: &Document) -> Result<&[Element], Error> {
    let root = document.related_root("numbering")?;
    Ok(root.map_or(&[][..], Element::children))
}

impl<'s> ListMap<'s> {
    pub fn new(source: &'s Document, ours: &Document) -> Result<Self, Error> {
        let (theirs, ours) = (children(source)?.iter(), OurLists::in_document(ours)?);
        Ok(Self {
            theirs: Numbering::of(source, &Styles::of(source)?)?,
            defined: (theirs.filter_map(|it| Some(((it.local(), id_of(it)?), it)))).collect(),
            ids: HashMap::new(),
            last_id: ours.last_id.max(FIRST_ID - 1),
            ours,
        })
    }

    /// The new id of a child of their numbering part, and whether it has only now been given.
    fn renumber(&mut self, key: (&'s str, i64)) -> (i64, bool) {
        let next = self.last_id + 1;
        let id = *self.ids.entry(key).or_insert(next);
        self.last_id += i64::from(id == next);
        (id, id == next)
    }

    pub fn theirs(&self) -> &Numbering<'s> {
        &self.theirs
    }
}

impl Carrier<'_> {
    /// Says that one of the source's lists is one of ours, so that its items count on with ours.
    pub fn identify_list(&mut self, theirs: i64, ours: i64) {
        let lists = &mut self.lists;
        if let Some(definition) = lists.ours.definitions.get(&ours) {
            lists.ids.entry(("num", theirs)).or_insert(ours);
            if let Some(own) = lists.theirs.definition_id(theirs) {
                lists.ids.entry(("abstractNum", own)).or_insert(*definition);
            }
        }
    }

    /// The id here of one of the source's lists. Zero is no list.
    pub(super) fn list(&mut self, id: i64) -> i64 {
        let Some(list) = self.lists.defined.get(&("num", id)).copied() else {
            return 0;
        };
        let (new, is_first) = self.lists.renumber(("num", id));
        (self.pending).extend(is_first.then_some(Pending::List(list, new)));
        new
    }

    pub(super) fn add_list(
        &mut self,
        transaction: &mut Transaction,
        list: &Element,
        id: i64,
    ) -> Result<(), Error> {
        // An index that is still held cannot follow its part.
        self.lists.ours = Arc::default();
        // A list that leads to a list style takes that style's definition along as its own.
        let old = id_of(list).and_then(|id| self.lists.theirs.definition_id(id));
        let key = ("abstractNum", old.unwrap_or(-1));
        let (definition_id, is_first) = self.lists.renumber(key);
        let mut nodes = vec![Xml::from(list).set("numId", id)];
        nodes[0]
            .ensure("abstractNumId")
            .assign("val", definition_id);
        if is_first {
            let definition = self.lists.defined.get(&key).copied();
            let mut definition = definition.map_or_else(|| w("abstractNum"), Xml::from);
            detach(
                &mut definition,
                &*OurLists::in_document(transaction.document())?,
            );
            nodes.push(definition.set("abstractNumId", definition_id));
        }
        let mut bullets = Vec::new();
        for node in &mut nodes {
            node.walk(&mut |node| {
                if node.is("lvl") {
                    self.detach_level(node, &mut bullets);
                }
                !node.is("lvl")
            });
        }
        nodes.append(&mut bullets);
        let from = self.source.related_part("numbering")?.unwrap_or_default();
        let to = &ensure_part(transaction, "numbering", || w("numbering"))?;
        for node in self.carry(transaction, Route { from, to }, nodes)? {
            add_in_order(transaction, to, &[node])?;
        }
        Ok(())
    }

    /// A level may name a style only if that style is numbered by it.
    fn detach_level(&mut self, level: &mut Xml, bullets: &mut Vec<Xml>) {
        let style = level.w("pStyle").and_then(|style| style.get("val"));
        if style.is_some_and(|id| self.styles.is_shared(&id)) && self.fit != Fit::EarlierVersion {
            level.remove("pStyle");
        }
        if let Some(bullet) = level.w_mut("lvlPicBulletId") {
            let key = ("numPicBullet", bullet.number("val").unwrap_or_default());
            let (id, is_first) = self.lists.renumber(key);
            bullet.assign("val", id);
            let picture = self.lists.defined.get(&key).filter(|_| is_first);
            bullets.extend(picture.map(|it| Xml::from(*it).set("numPicBulletId", id)));
        }
    }
}

/// Takes from a definition what would make it one with another.
fn detach(definition: &mut Xml, ours: &OurLists) {
    for tag in ["name", "styleLink", "numStyleLink"] {
        definition.remove(tag);
    }
    let mut levels = 0;
    definition.nodes_mut().retain(|child| {
        levels += usize::from(child.is("lvl"));
        levels <= LEVELS
    });
    if let Some(signature) = definition.w_mut("nsid") {
        let own = u32::from_str_radix(&signature.get("val").unwrap_or_default(), 16);
        let mut number = own.unwrap_or(0);
        while ours.signatures.contains(&format!("{number:08X}")) {
            number = number.wrapping_add(1);
        }
        signature.assign("val", format!("{number:08X}"));
    }
}
