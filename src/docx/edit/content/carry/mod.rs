//! Carries content from another document into this one, with all that it refers to: styles, lists,
//! pictures and other parts, notes, comments, headers and bookmarks.
//!
//! [`Carrier::carry`] gives each thing that is referred to its new name at once, and queues it.
//! [`Carrier::finish`] works off the queue, so no chain of references deepens the stack.

mod lists;
mod look;
mod notes;
mod parts;
mod styles;

use std::collections::{HashMap, HashSet};

use crate::edit::transaction::{ROOT, Transaction};
use crate::wml::blocks::range_of;
use crate::wml::bookmarks::{self, Holders, MAX_NAME};
use crate::wml::controls::fill::unbind;
use crate::wml::fields::codes::Codes;
use crate::wml::names::{is_header_footer_reference, range_mark};
use crate::wml::notes::NoteKind;
use crate::wml::revisions::is_revision;
use crate::xml::{Element, Ns, Xml};
use crate::{Document, Error};

/// How carried content is fitted in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// A style whose name this document has is this document's.
    OurLook,
    /// A style that would look different here comes along under another name.
    OwnLook,
    /// As `OurLook`, for an earlier version of this document. A bookmark of the same name is the
    /// same bookmark, and comments stay behind.
    EarlierVersion,
}

/// The part that content comes from, and the one that it goes to.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub from: &'a str,
    pub to: &'a str,
}

/// What has a name in this document, and is yet to be added to it.
enum Pending<'s> {
    Style(Option<&'s Element>, String),
    List(&'s Element, i64),
    Note(&'static NoteKind, &'s Element, i64),
    Comment(&'s Element, i64),
    /// A header or a footer: its part there, and its empty part here.
    Header(&'s str, String),
    /// Any other part: its name there, and the name of its copy here.
    Part(&'s str, String),
}

/// Marks the content of a note as a tracked change, or leaves it.
pub type MarkNote<'a> = &'a dyn Fn(&mut Transaction, Vec<Xml>) -> Vec<Xml>;

pub struct Carrier<'s> {
    source: &'s Document,
    fit: Fit,
    pending: Vec<Pending<'s>>,
    look: look::Look<'s>,
    styles: styles::StyleMap<'s>,
    lists: lists::ListMap<'s>,
    notes: notes::NoteMap<'s>,
    parts: parts::PartMap<'s>,
    /// The field codes of each part that content has come from.
    codes: HashMap<String, Codes>,
    /// The new ids of ranges, by their kind and their old id.
    ranges: HashMap<(String, i64), i64>,
    /// The new names of shapes and of moves.
    labels: HashMap<String, String>,
    /// The new name of each of the source's bookmarks that has been met, by its key, if it needs one.
    bookmarks: HashMap<String, Option<String>>,
    arrived: HashSet<String>,
    /// Where the source and this document had bookmarks when the first one was met.
    holders: Option<(Holders, Holders)>,
}

impl<'s> Carrier<'s> {
    /// Carries from `source` into `ours`, on which the transactions given later must be.
    pub fn new(source: &'s Document, ours: &Document, fit: Fit) -> Result<Self, Error> {
        if source.dialect != ours.dialect {
            let message = "only one of the documents is in Strict Open XML";
            return Err(Error::unsupported(message)
                .with_hint("save that one in Word as an ordinary Word document"));
        }
        let look = look::Look::new(source, ours)?;
        let styles = styles::StyleMap::new(source, ours, fit, &look)?;
        let mut carrier = Self {
            source,
            fit,
            pending: Vec::new(),
            lists: lists::ListMap::new(source, ours)?,
            notes: notes::NoteMap::default(),
            parts: parts::PartMap::default(),
            look,
            styles,
            codes: HashMap::new(),
            ranges: HashMap::new(),
            labels: HashMap::new(),
            bookmarks: HashMap::new(),
            arrived: HashSet::new(),
            holders: None,
        };
        if fit == Fit::OurLook {
            for (theirs, ours) in std::mem::take(&mut carrier.styles.shared_lists) {
                carrier.identify_list(theirs, ours);
            }
        }
        Ok(carrier)
    }

    /// Makes drafts of the source's content fit to stand in the part `route.to`. A range that lies
    /// only partly in them is left out.
    pub fn carry(
        &mut self,
        transaction: &mut Transaction,
        route: Route,
        mut nodes: Vec<Xml>,
    ) -> Result<Vec<Xml>, Error> {
        let whole = self.whole_ranges(transaction.document(), &nodes)?;
        if !self.codes.contains_key(route.from) {
            let mut codes = Codes::default();
            codes.read(self.source.package.root(route.from)?);
            self.codes.insert(route.from.to_owned(), codes);
        }
        self.adapt_all(transaction, route, &whole, None, &mut nodes)?;
        let from = self.source.package.root(route.from)?;
        let to = transaction.element(route.to, ROOT)?;
        let moved = nodes.iter().map(|node| {
            let element = node.transplant(from, to, self.source.dialect)?;
            Ok(Xml::from(&element))
        });
        moved.collect()
    }

    /// Adds what the carried content refers to. Returns whether that content refers to a bookmark
    /// that stayed behind.
    pub fn finish(mut self, transaction: &mut Transaction, mark: MarkNote) -> Result<bool, Error> {
        while !self.pending.is_empty() {
            for pending in std::mem::take(&mut self.pending) {
                match pending {
                    Pending::Style(style, id) => self.add_style(transaction, style, &id),
                    Pending::List(list, id) => self.add_list(transaction, list, id),
                    Pending::Note(kind, note, id) => {
                        self.add_note(transaction, kind, (note, id), mark)
                    }
                    Pending::Comment(comment, id) => self.add_comment(transaction, comment, id),
                    Pending::Header(from, to) => self.add_header(transaction, from, &to),
                    Pending::Part(from, to) => self.add_related(transaction, from, &to),
                }?;
            }
        }
        self.add_threads(transaction)?;
        Ok(self.bookmarks.keys().any(|key| !self.arrived.contains(key)))
    }

    /// The kind and id of each range that is to come along.
    fn whole_ranges(
        &self,
        ours: &Document,
        nodes: &[Xml],
    ) -> Result<HashSet<(String, i64)>, Error> {
        let mut marks: HashMap<(String, i64), usize> = HashMap::new();
        for node in nodes.iter().flat_map(Xml::descendants) {
            let Some(range) = range_of(node) else {
                continue;
            };
            let name = node.get("name").filter(|_| node.is("bookmarkStart"));
            let stays = match name {
                Some(name) if self.fit == Fit::EarlierVersion => bookmarks::exists(ours, &name)?,
                Some(name) => name == "_GoBack",
                // Who may edit a range is a matter of the source's protection.
                None => range.0 == "perm",
            };
            *marks.entry(range).or_default() += usize::from(!stays);
        }
        // A comment also has its mark.
        marks.retain(|(kind, _), count| match &**kind {
            "commentRange" => *count == 3 && self.fit != Fit::EarlierVersion,
            _ => *count == 2,
        });
        Ok(marks.into_keys().collect())
    }

    /// `table` is the properties of the innermost table around the nodes.
    fn adapt_all(
        &mut self,
        transaction: &mut Transaction,
        route: Route,
        whole: &HashSet<(String, i64)>,
        table: Option<&Element>,
        nodes: &mut Vec<Xml>,
    ) -> Result<(), Error> {
        nodes.retain(|node| match node.tag() {
            "commentReference" => self.fit != Fit::EarlierVersion,
            // These lead to the source's glossary, printer and web settings.
            "placeholder" | "printerSettings" | "divId" => false,
            _ => range_of(node).is_none_or(|range| whole.contains(&range)),
        });
        for node in nodes {
            let own = node.origin().filter(|_| node.is("tbl")).cloned();
            let table = own.as_ref().map_or(table, |own| own.w("tblPr"));
            if node.is("p") && self.fit == Fit::OwnLook {
                self.keep_look(node, table);
            }
            self.adapt(transaction, route, node)?;
            self.adapt_all(transaction, route, whole, table, node.nodes_mut())?;
        }
        Ok(())
    }

    /// Changes the names and numbers that one element has or refers to.
    fn adapt(
        &mut self,
        transaction: &mut Transaction,
        route: Route,
        node: &mut Xml,
    ) -> Result<(), Error> {
        node.id = 0;
        match node.name() {
            (Ns::W, "t" | "r" | "rPr" | "pPr") => return Ok(()),
            (Ns::W, "p" | "tr") => {
                node.assign_in(Ns::W14, "paraId", None);
                node.assign_in(Ns::W14, "textId", None);
            }
            (Ns::W, "pStyle" | "rStyle" | "tblStyle" | "basedOn") => {
                let id = self.style(&node.get("val").unwrap_or_default());
                node.assign("val", id);
            }
            (Ns::W, "numId") => {
                let id = self.list(node.number("val").unwrap_or(0));
                node.assign("val", id);
            }
            (Ns::W, "sdt") => {
                unbind(node);
                if let Some(id) = node.w_mut("sdtPr").and_then(|own| own.w_mut("id")) {
                    id.assign("val", transaction.serial());
                }
            }
            (Ns::W, "hyperlink") if node.get_in(Ns::R, "id").is_none() => {
                let old = node.get("anchor").unwrap_or_default().into_owned();
                if let Some(name) = self.bookmark(transaction, &old)? {
                    node.assign("anchor", name);
                }
            }
            (Ns::W, "fldSimple" | "instrText") => self.respell(transaction, route, node)?,
            (Ns::W, "commentReference" | "commentRangeStart" | "commentRangeEnd") => {
                let id = self.comment(transaction, node.number("id").unwrap_or_default())?;
                node.assign("id", id);
            }
            (Ns::W, tag) if let Some(kind) = NoteKind::referred_to_by(tag) => {
                let id = self.note(transaction, kind, node.number("id").unwrap_or_default())?;
                node.assign("id", id);
            }
            (Ns::W, tag) if range_mark(tag).is_some() => self.renew_range(transaction, node)?,
            (Ns::W, tag) if is_revision(tag) => {
                node.assign("id", transaction.serial());
            }
            (Ns::W, tag) if is_header_footer_reference(tag) => {
                return self.refer_to_header(transaction, node);
            }
            (Ns::WordDrawing, "docPr") => {
                node.assign("id", transaction.serial());
            }
            (Ns::Vml, tag) if tag != "shapetype" => self.relabel(transaction, node, "id"),
            (Ns::VmlOffice, "OLEObject") => self.relabel(transaction, node, "ShapeID"),
            _ if self.fit == Fit::OwnLook => self.look.fix_theme(node),
            _ => {}
        }
        self.relate(transaction, route, node)
    }

    /// Gives a name that must be unique a number, the same wherever it occurs.
    fn relabel(&mut self, transaction: &mut Transaction, node: &mut Xml, attribute: &'static str) {
        if let Some(old) = node.get(attribute).map(String::from) {
            let label = self.labels.entry(old);
            let new = label.or_insert_with_key(|old| format!("{old}{}", transaction.serial()));
            node.assign(attribute, new);
        }
    }

    fn renew_range(&mut self, transaction: &mut Transaction, mark: &mut Xml) -> Result<(), Error> {
        if let Some(range) = range_of(mark) {
            let id = self.ranges.entry(range);
            mark.assign("id", id.or_insert_with(|| transaction.serial()));
        }
        if !mark.is("bookmarkStart") {
            self.relabel(transaction, mark, "name");
            return Ok(());
        }
        let old = mark.get("name").unwrap_or_default().into_owned();
        self.arrived.insert(bookmarks::key(&old));
        if let Some(name) = self.bookmark(transaction, &old)? {
            mark.assign("name", name);
        }
        Ok(())
    }

    /// The new name of one of the source's bookmarks, if this document has one of that name.
    fn bookmark(
        &mut self,
        transaction: &mut Transaction,
        name: &str,
    ) -> Result<Option<String>, Error> {
        let key = bookmarks::key(name);
        if let Some(known) = self.bookmarks.get(&key) {
            return Ok(known.clone());
        }
        if self.fit == Fit::EarlierVersion {
            return Ok(None);
        }
        let (theirs, ours) = match &mut self.holders {
            Some(known) => known,
            none => none.insert((
                Holders::of(self.source)?,
                Holders::of(transaction.document())?,
            )),
        };
        if !theirs.have(self.source, name)? {
            return Ok(None);
        }
        let mut new: Option<String> = None;
        while ours.have(transaction.document(), new.as_deref().unwrap_or(name))?
            || theirs.have(self.source, new.as_deref().unwrap_or_default())?
        {
            let suffix = format!("_{}", transaction.serial());
            new = Some(String::from_iter(name.chars().take(MAX_NAME - suffix.len())) + &suffix);
        }
        self.bookmarks.insert(key, new.clone());
        Ok(new)
    }

    /// Makes a field follow the bookmark that it names, and a table of contents its headings.
    fn respell(
        &mut self,
        transaction: &mut Transaction,
        route: Route,
        piece: &mut Xml,
    ) -> Result<(), Error> {
        let mut named = None;
        self.codes[route.from].respell(piece, |code| {
            named = code.instruction.bookmark().map(String::from);
            None
        });
        let new = named
            .as_ref()
            .map(|old| self.bookmark(transaction, old))
            .transpose()?
            .flatten();
        self.codes[route.from].respell(piece, |code| {
            let renamed =
                code.with_bookmarks(|name| new.clone().filter(|_| named.as_deref() == Some(name)));
            // The copy of a heading's style is no built-in style, and counts only by its outline level.
            let instruction = &code.instruction;
            if instruction.name == "TOC"
                && instruction.has('o')
                && !instruction.has('u')
                && self.styles.renames_headings()
            {
                return Some(format!(
                    "{} \\u ",
                    renamed.as_ref().unwrap_or(&code.text).trim_end()
                ));
            }
            renamed
        });
        Ok(())
    }
}
