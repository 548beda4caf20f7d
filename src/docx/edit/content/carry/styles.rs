//! The styles that carried content uses: ours where the name is the same, or else copies.

use std::collections::{HashMap, HashSet};

use super::look::Look;
use super::{Carrier, Fit, Pending, Route};
use crate::edit::content::styles::{add_definition, normal};
use crate::edit::transaction::Transaction;
use crate::edit::transaction::parts::{ensure_part, free_name};
use crate::wml::fields::survey::level_in_name;
use crate::wml::numbering::list_of;
use crate::wml::styles::{StyleKind, Styles};
use crate::xml::{Element, Xml, w};
use crate::{Document, Error};

/// Stands for the id of the default paragraph style of a source that defines none.
const UNDEFINED: &str = "";

pub struct StyleMap<'s> {
    theirs: Styles<'s>,
    /// Our id for each of their styles that we have already.
    shared: HashMap<String, String>,
    /// The id of each of the others that has been used.
    copied: HashMap<String, String>,
    /// Their list and ours, for each shared style that is numbered in both.
    pub shared_lists: Vec<(i64, i64)>,
    our_default: Option<String>,
    /// The ids and the names that our styles have, in lower case.
    taken_ids: HashSet<String>,
    taken_names: HashSet<String>,
}

fn name_of(style: &Element) -> String {
    let name = style.value_of("name").or(style.w_attribute("styleId"));
    name.unwrap_or_default().to_lowercase()
}

/// A name without the number in brackets that a copy has.
fn original_name(name: &str) -> &str {
    let split = name.strip_suffix(')').and_then(|it| it.rsplit_once(" ("));
    let copy = split.filter(|(_, number)| number.parse::<u32>().is_ok());
    copy.map_or(name, |(name, _)| name)
}

impl<'s> StyleMap<'s> {
    pub fn new(
        source: &'s Document,
        ours: &Document,
        fit: Fit,
        look: &Look,
    ) -> Result<Self, Error> {
        let (theirs, own) = (Styles::of(source)?, Styles::of(ours)?);
        let mut by_name: HashMap<String, Vec<&Element>> = HashMap::new();
        for style in own.all() {
            let name = name_of(style);
            if fit == Fit::OwnLook && original_name(&name) != name {
                let original = original_name(&name).to_owned();
                by_name.entry(original).or_default().push(style);
            }
            by_name.entry(name).or_default().push(style);
        }
        let (mut shared, mut shared_lists) = (HashMap::new(), Vec::new());
        for style in theirs.all() {
            let kind = StyleKind::of(style);
            let default = kind.filter(|_| style.w_flag("default") == Some(true));
            let named = by_name.get(&name_of(style)).into_iter().flatten().copied();
            let found = (named.chain(default.and_then(|kind| own.default_of(kind))))
                .filter(|other| StyleKind::of(other) == kind)
                .find(|other| fit != Fit::OwnLook || look.is_same((&theirs, style), (&own, other)));
            if let Some(other) = found
                && let Some((id, our_id)) =
                    (style.w_attribute("styleId")).zip(other.w_attribute("styleId"))
            {
                shared.insert(id.into_owned(), our_id.into_owned());
                shared_lists.extend(list_of(style).zip(list_of(other)));
            }
        }
        let ids = own.all().filter_map(|style| style.w_attribute("styleId"));
        Ok(Self {
            shared,
            shared_lists,
            copied: HashMap::new(),
            our_default: own.default_id(StyleKind::Paragraph).map(String::from),
            taken_ids: ids.map(|id| id.to_lowercase()).collect(),
            taken_names: own.all().map(name_of).collect(),
            theirs,
        })
    }

    /// Whether one of their heading styles would come along under another name.
    pub fn renames_headings(&self) -> bool {
        self.theirs.all().any(|style| {
            let (name, id) = (
                name_of(style),
                style.w_attribute("styleId").unwrap_or_default(),
            );
            level_in_name(&name, "heading").is_some()
                && !self.is_shared(&id)
                && self.taken_names.contains(&name)
        })
    }

    pub fn is_shared(&self, id: &str) -> bool {
        self.shared.contains_key(id)
    }
}

impl Carrier<'_> {
    /// The id here of one of the source's styles.
    pub(super) fn style(&mut self, id: &str) -> String {
        let styles = &mut self.styles;
        if let Some(known) = styles.shared.get(id).or(styles.copied.get(id)) {
            return known.clone();
        }
        let style = styles.theirs.get(id);
        if style.is_none() && id != UNDEFINED {
            return id.to_owned();
        }
        let stem = style.map_or("Normal", |_| id);
        let new = free_name(stem, |id| styles.taken_ids.contains(&id.to_lowercase()));
        styles.taken_ids.insert(new.to_lowercase());
        styles.copied.insert(id.to_owned(), new.clone());
        self.pending.push(Pending::Style(style, new.clone()));
        new
    }

    pub(super) fn add_style(
        &mut self,
        transaction: &mut Transaction,
        style: Option<&Element>,
        id: &str,
    ) -> Result<(), Error> {
        let to = &ensure_part(transaction, "styles", || w("styles"))?;
        let mut copy = style.map_or_else(normal, Xml::from).set("styleId", id);
        copy.unset(&["default"]);
        for tag in ["aliases", "next", "link"] {
            copy.remove(tag);
        }
        let own = copy.w("name").and_then(|name| name.get("val"));
        let own = own.map_or_else(|| id.to_owned(), String::from);
        let (mut name, mut number) = (own.clone(), 1);
        while !self.styles.taken_names.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{own} ({number})");
        }
        if name != own {
            copy.assign("customStyle", 1).put(w("name").val(name));
        }
        let is_root = self.styles.theirs.ancestry(style).nth(1).is_none();
        let is_paragraph = style.is_none_or(|it| StyleKind::of(it) == Some(StyleKind::Paragraph));
        if self.fit == Fit::OwnLook && is_root && is_paragraph {
            self.look.add_defaults(&mut copy);
        }
        let mut copy = vec![copy];
        if let Some(from) = self.source.related_part("styles")? {
            copy = self.carry(transaction, Route { from, to }, copy)?;
        }
        add_definition(transaction, to, id, &copy)
    }

    /// Says in a paragraph what it would no longer get from its style.
    pub(super) fn keep_look(&mut self, paragraph: &mut Xml, table: Option<&Element>) {
        let stored = paragraph.origin().and_then(|own| own.w("pPr")).cloned();
        let theirs = &self.styles.theirs;
        let style = theirs.applied(StyleKind::Paragraph, stored.as_ref());
        let chain = Vec::from_iter(theirs.ancestry(style));
        let id = style.and_then(|style| style.w_attribute("styleId"));
        let shared = self.styles.shared.get(id.as_deref().unwrap_or(UNDEFINED));
        let is_default = match style {
            Some(_) => shared.is_some() && shared == self.styles.our_default.as_ref(),
            None => self.look.has_same_defaults(),
        };
        if !is_default {
            let reference = w("pStyle").val(id.as_deref().unwrap_or(UNDEFINED));
            paragraph.ensure("pPr").put(reference);
        }
        if shared.is_none() {
            let table = Vec::from_iter(theirs.chain(table, "tblStyle"));
            self.look.keep_table_style(paragraph, &chain, &table);
        }
        // A style of ours that numbers the paragraph would count it in our list.
        let numbering = chain.iter().position(|style| list_of(style).is_some());
        let direct = stored.as_ref().and_then(|own| own.w("numPr")?.w("numId"));
        let is_shared = |index: &usize| {
            (chain[*index].w_attribute("styleId")).is_some_and(|id| self.styles.is_shared(&id))
        };
        if let Some(index) = numbering.filter(is_shared)
            && direct.is_none()
            && let Some((list, level)) = self.lists.theirs().membership(stored.as_ref(), theirs)
        {
            let properties = paragraph.ensure("pPr");
            properties.put(w("numPr").children([w("ilvl").val(level), w("numId").val(list)]));
            // The list's indent would now outrank the style's (ECMA-376 17.7.2).
            let indent = chain[..=index].iter().find_map(|it| it.w("pPr")?.w("ind"));
            if let Some(indent) = indent.filter(|_| properties.w("ind").is_none()) {
                properties.add(indent.into());
            }
        }
    }
}
