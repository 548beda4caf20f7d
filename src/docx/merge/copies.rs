//! Gives repeated content its own ids, bookmarks, list instances and parts.

use std::collections::{HashMap, HashSet};

use super::outline::Id;
use super::program::{Program, RECORDS};
use super::{Compiled, owned_parts};
use crate::Error;
use crate::edit::transaction::Transaction;
use crate::wml::bookmarks::{MAX_NAME, key};
use crate::wml::names::{Edge, is_note_reference, range_mark};
use crate::wml::revisions::is_revision;
use crate::xml::{Element, Ns, Xml, w};

/// Where one loop has got to.
#[derive(Clone, Copy, Default)]
struct Round {
    has_run: bool,
    /// The number of the round, which no other round has. It is zero in the first round ever, and
    /// while the loop is not running.
    number: u64,
    /// Whether an earlier round has run since the loop last began.
    is_later: bool,
    is_running: bool,
}

/// What one program has put in a document so far.
pub struct Copies<'a> {
    program: &'a Program,
    template: &'a Compiled,
    is_placed: Vec<bool>,
    rounds: Vec<Round>,
    last_round: u64,
    /// In the copies of a header, this is the number of the body's round for the current record.
    pub body_round: u64,
    /// The latest new id of each range and shape, by its old one.
    ids: HashMap<String, String>,
    names: HashSet<String>,
    lists: HashMap<(i64, u64), i64>,
    last_list: (usize, i64),
}

impl<'a> Copies<'a> {
    pub fn new(program: &'a Program, template: &'a Compiled) -> Self {
        Self {
            program,
            template,
            is_placed: vec![false; program.outline.nodes.len()],
            rounds: vec![Round::default(); program.loops.len()],
            last_round: 0,
            body_round: 0,
            ids: HashMap::new(),
            names: HashSet::new(),
            lists: HashMap::new(),
            last_list: (0, 0),
        }
    }

    pub fn program(&self) -> &'a Program {
        self.program
    }

    pub fn round(&self, of: usize) -> u64 {
        self.rounds[of].number
    }

    pub fn begin_round(&mut self, of: usize) {
        self.last_round += 1;
        if let Some(round) = self.rounds.get_mut(of) {
            *round = Round {
                has_run: true,
                number: if round.has_run { self.last_round } else { 0 },
                is_later: round.is_running,
                is_running: true,
            };
        }
    }

    pub fn end_loop(&mut self, id: usize) {
        if let Some(round) = self.rounds.get_mut(id) {
            *round = Round {
                has_run: round.has_run,
                ..Round::default()
            };
        }
    }

    /// Makes a draft of a node fit to stand in `part`, beside the earlier ones.
    pub fn admit(
        &mut self,
        transaction: &mut Transaction,
        part: &str,
        node: Id,
        draft: &mut Xml,
    ) -> Result<(), Error> {
        let is_again = std::mem::replace(&mut self.is_placed[node], true);
        if is_again || self.rounds.iter().any(|round| round.number > 0) {
            self.renew(transaction, part, draft)?;
        }
        Ok(())
    }

    /// What a bookmark is called here, if not as in the template. A loop's first round goes by
    /// the number of the round around it, so that a reference from outside the loop finds that copy.
    fn bookmark(&self, name: &str) -> Option<String> {
        let round = match self.program.bookmarks.get(&key(name)) {
            Some(&innermost) => {
                let loops = std::iter::successors(Some(innermost), |&it| self.program.loops[it]);
                let mut rounds = loops.map(|it| self.rounds[it]);
                rounds.find(|round| round.is_later)?.number
            }
            None if self.template.programs[0].bookmarks.contains_key(&key(name)) => self.body_round,
            None => 0,
        };
        let suffix = format!("_{round}");
        let stem = name.chars().take(MAX_NAME - suffix.len());
        (round > 0).then(|| String::from_iter(stem) + &suffix)
    }

    fn renew(
        &mut self,
        transaction: &mut Transaction,
        part: &str,
        node: &mut Xml,
    ) -> Result<(), Error> {
        node.id = 0;
        let old = || node.get("id").unwrap_or_default().into_owned();
        match node.name() {
            (Ns::W, "t") => return Ok(()),
            (Ns::W, "r" | "rPr" | "pPr") => {}
            (Ns::W, "p" | "tr") => {
                if node.get_in(Ns::W14, "paraId").is_some() {
                    let id = format!("{:08X}", transaction.serial());
                    node.assign_in(Ns::W14, "paraId", Some(id));
                }
                self.restart_list(transaction, node)?;
            }
            (Ns::W, "hyperlink") => {
                if let Some(name) = node.get("anchor").and_then(|it| self.bookmark(&it)) {
                    node.assign("anchor", name);
                }
            }
            (Ns::W, "fldSimple" | "instrText") => {
                let codes = &self.program.outline.codes;
                codes.respell(node, |code| code.with_bookmarks(|name| self.bookmark(name)));
            }
            (Ns::W, "sdtPr") => {
                if let Some(id) = node.w_mut("id") {
                    id.assign("val", transaction.serial());
                }
            }
            // A comment stays with the first copy, so its range is left without ends in the others.
            (Ns::W, "commentRangeStart" | "commentRangeEnd") => {
                node.assign("id", transaction.serial());
            }
            (Ns::W, "commentReference") => *node = w("t"),
            (Ns::W, tag) if range_mark(tag).is_some() => self.renew_range(transaction, node),
            (Ns::W, tag) if is_revision(tag) || is_note_reference(tag) => {
                node.assign("id", transaction.serial());
            }
            (Ns::WordDrawing, "docPr") => {
                node.assign("id", transaction.serial());
            }
            (Ns::Vml, tag) if tag != "shapetype" && !old().is_empty() => {
                let id = format!("{}_{}", old(), transaction.serial());
                self.ids.insert(old(), id.clone());
                node.assign("id", id);
            }
            _ => {
                if node.name().1 == "OLEObject"
                    && let Some(id) = node.get("ShapeID").and_then(|it| self.ids.get(&*it))
                {
                    node.assign("ShapeID", id);
                }
                owned_parts::renew(transaction, part, node)?;
            }
        }
        node.nodes_mut()
            .iter_mut()
            .try_for_each(|child| self.renew(transaction, part, child))
    }

    fn renew_range(&mut self, transaction: &mut Transaction, mark: &mut Xml) {
        let old = mark.get("id").unwrap_or_default().into_owned();
        if let Some((_, Edge::End)) = range_mark(mark.tag()) {
            if let Some(id) = self.ids.remove(&old) {
                mark.assign("id", id);
            }
            return;
        }
        let id = transaction.serial().to_string();
        self.ids.insert(old, id.clone());
        if let Some(name) = mark.get("name") {
            let own = (self.bookmark(&name)).filter(|new| self.names.insert(key(new)));
            mark.assign("name", own.unwrap_or(format!("_Copy{id}")));
        }
        mark.assign("id", id);
    }

    fn restart_list(
        &mut self,
        transaction: &mut Transaction,
        paragraph: &mut Xml,
    ) -> Result<(), Error> {
        let numbering = &self.template.numbering;
        let Some((list, level)) = paragraph.origin().and_then(|it| numbering.item(it)) else {
            return Ok(());
        };
        let round = self.round(*self.program.restarts.get(&list).unwrap_or(&RECORDS));
        if round == 0 {
            return Ok(());
        }
        let id = match self.lists.get(&(list, round)) {
            Some(id) => *id,
            None => numbering.restart(transaction, (list, level), &mut self.last_list)?,
        };
        self.lists.insert((list, round), id);
        paragraph
            .ensure("pPr")
            .put(w("numPr").children([w("ilvl").val(level), w("numId").val(id)]));
        Ok(())
    }
}

/// The kind and id of a range, and whether this is its start.
fn range_end(tag: &str, id: impl FnOnce() -> Option<String>) -> Option<((String, String), bool)> {
    let (kind, edge) = range_mark(tag)?;
    Some(((kind.to_owned(), id()?), edge == Edge::Start))
}

/// Removes the ends of bookmarks and other ranges whose other ends were left out.
pub fn drop_halves(root: &mut Xml) {
    type Ends = HashMap<(String, String), [usize; 2]>;
    let own = |node: &Xml| range_end(node.tag(), || node.get("id").map(Into::into));
    // What is copied whole is read where it is, since drafting it would cost more than the merge.
    fn count(node: &Xml, ends: &mut Ends) {
        let mut add = |found: Option<(_, bool)>| {
            found.into_iter().for_each(|(range, is_start)| {
                ends.entry(range).or_default()[usize::from(is_start)] += 1
            });
        };
        add(range_end(node.tag(), || node.get("id").map(Into::into)));
        match node.origin().filter(|_| !node.is_expanded()) {
            Some(origin) => {
                (origin.children().iter().flat_map(Element::descendants)).for_each(|it| {
                    add(range_end(it.local(), || {
                        it.w_attribute("id").map(Into::into)
                    }))
                })
            }
            None => node.nodes().iter().for_each(|it| count(it, ends)),
        }
    }
    let mut ends = Ends::new();
    count(root, &mut ends);
    ends.retain(|_, counts| *counts != [1, 1]);
    if ends.is_empty() {
        return;
    }
    root.walk(&mut |node| {
        node.nodes_mut().retain(|child| {
            let Some((range, is_start)) = own(child) else {
                return true;
            };
            let Some(counts) = ends.get_mut(&range) else {
                return true;
            };
            // Of several ends for one start, the last stays.
            let is_kept = counts[usize::from(!is_start)] > 0 && (is_start || counts[0] == 1);
            counts[0] -= usize::from(!is_start && !is_kept);
            is_kept
        });
        true
    });
}
