//! Marks content and formatting as tracked changes.

use std::collections::BTreeSet;

use crate::Error;
use crate::edit::place::select::Hit;
use crate::edit::transaction::Transaction;
use crate::edit::transaction::lost_bookmarks::Loss;
use crate::wml::names::{is_ignorable, is_properties};
use crate::wml::revisions::{is_beside_formatting, is_removal, is_revision, retag};
use crate::xml::{Ns, Xml, check_characters, w};

pub fn check_author(author: &str) -> Result<(), Error> {
    check_characters(author)?;
    if author.trim().is_empty() || author.chars().count() > 255 {
        return Err(Error::invalid_operation(
            "an author's name has 1 to 255 characters",
        ));
    }
    Ok(())
}

impl Transaction<'_> {
    pub fn is_tracked(&self) -> bool {
        self.context.track.is_some()
    }

    pub fn refuse_tracked(&self, what: &str) -> Result<(), Error> {
        if self.is_tracked() {
            Err(
                Error::unsupported(format!("{what} cannot be a tracked change"))
                    .with_hint("send it in an edit without \"track\""),
            )
        } else {
            Ok(())
        }
    }

    /// An element with a new id, this author and the time of the edit.
    pub fn signed(&mut self, tag: &'static str, author: &str) -> Xml {
        let date = humantime::format_rfc3339_seconds(self.context.time);
        w(tag)
            .set("id", self.serial())
            .set("author", author)
            .set("date", date)
    }

    /// A signed element for a tracked change, whose id the operation's result reports.
    pub fn revision(&mut self, tag: &'static str) -> Xml {
        let revision = self.signed(tag, self.context.track.unwrap_or_default());
        self.result.changes.extend(revision.number("id"));
        revision
    }
}

/// Refuses a tracked move of what a document cannot hold twice.
pub fn check_copyable(transaction: &Transaction, nodes: &[Xml]) -> Result<(), Error> {
    let is_single = |it: &Xml| {
        is_revision(it.tag())
            || matches!(
                it.tag(),
                "commentReference" | "sdt" | "txbxContent" | "pict" | "object"
            )
    };
    if nodes.iter().flat_map(Xml::descendants).any(is_single) {
        transaction.refuse_tracked("moving comments, controls, shapes or other changes")?;
    }
    Ok(())
}

/// Marks new content as inserted, if the edit is tracked.
pub fn inserted(transaction: &mut Transaction, mut nodes: Vec<Xml>) -> Vec<Xml> {
    if transaction.is_tracked() {
        let kind = if transaction.is_moving {
            "moveTo"
        } else {
            "ins"
        };
        mark(transaction, &mut nodes, kind);
    }
    nodes
}

/// What is left of deleted content: itself, marked, if the edit is tracked, and otherwise nothing.
pub fn deleted(transaction: &mut Transaction, mut nodes: Vec<Xml>) -> Vec<Xml> {
    if !transaction.is_tracked() {
        return Vec::new();
    }
    transaction.losses.extend(Loss::within(&nodes));
    mark(transaction, &mut nodes, "del");
    nodes
}

/// Makes a replacement that crossed runs or words read as one deletion and then one insertion. Its changes
/// are those of the result from the index `first`.
pub fn gather(transaction: &mut Transaction, hit: &Hit, first: usize) -> Result<(), Error> {
    let mut own = BTreeSet::from_iter(transaction.result.changes.split_off(first));
    let paths = if own.len() > 1 { &hit.paths[..] } else { &[] };
    for path in paths {
        transaction.modify(&hit.part, path, |transaction, paragraph| {
            paragraph.walk(&mut |node| {
                let holds_runs = !node.is("r") && !node.is("pPr");
                if holds_runs {
                    bridge(transaction, node.nodes_mut(), &mut own);
                    gather_among(node.nodes_mut(), &mut own);
                }
                holds_runs
            });
            Ok(())
        })?;
    }
    transaction.result.changes.truncate(first);
    transaction.result.changes.extend(own);
    Ok(())
}

/// Whether text between two changes is so slight that they read better as one.
pub fn is_bridge(text: &str) -> bool {
    text.chars().count() <= 3 && !text.contains(|it: char| it.is_alphanumeric() || it == '\t')
}

/// Makes the spaces and punctuation between two replaced words part of the replacement.
fn bridge(transaction: &mut Transaction, nodes: &mut Vec<Xml>, own: &mut BTreeSet<i64>) {
    let is_own = |node: &Xml| {
        node.number("id").is_some_and(|id| own.contains(&id)) && is_revision(node.tag())
    };
    let is_passed = |node: &&Xml| is_own(node) || is_ignorable(node.tag());
    let mut bridges = Vec::new();
    for (index, run) in nodes.iter().enumerate().filter(|(_, node)| node.is("r")) {
        let is_plain = |leaf: &Xml| leaf.is("t") || leaf.is("rPr") && leaf.w("rPrChange").is_none();
        let text = String::from_iter(
            run.nodes()
                .iter()
                .filter(|leaf| leaf.is("t"))
                .map(Xml::content),
        );
        if !run.nodes().iter().all(is_plain) || !is_bridge(&text) {
            continue;
        }
        let earlier = Vec::from_iter(nodes[..index].iter().rev().take_while(is_passed));
        let later = Vec::from_iter(nodes[index + 1..].iter().take_while(is_passed));
        let has = |tag| earlier.iter().chain(&later).any(|node| node.is(tag));
        let is_between = [&earlier, &later]
            .iter()
            .all(|side| side.iter().any(|it| is_own(it)));
        bridges.extend((is_between && has("del") && has("ins")).then_some(index));
    }
    for index in bridges.into_iter().rev() {
        let run = vec![nodes[index].clone()];
        let changes = [
            deleted(transaction, run.clone()),
            inserted(transaction, run),
        ]
        .concat();
        own.extend(changes.iter().filter_map(|change| change.number("id")));
        nodes.splice(index..=index, changes);
    }
}

fn gather_among(nodes: &mut Vec<Xml>, own: &mut BTreeSet<i64>) {
    let mut insertions: Vec<Xml> = Vec::new();
    for mut node in std::mem::take(nodes) {
        let is_own =
            |it: &Xml, tag| it.is(tag) && it.number("id").is_some_and(|id| own.contains(&id));
        let is_struck = node.is("ins") && node.nodes().iter().all(|it| is_own(it, "del"));
        if is_own(&node, "ins") {
            match insertions.last_mut() {
                Some(last) => {
                    own.remove(&node.number("id").unwrap_or_default());
                    last.nodes_mut().append(node.nodes_mut());
                }
                None => insertions.push(node),
            }
        } else if is_own(&node, "del")
            && let Some(last) = nodes.last_mut().filter(|it| is_own(it, "del"))
        {
            own.remove(&node.number("id").unwrap_or_default());
            last.nodes_mut().append(node.nodes_mut());
        } else {
            if !(is_struck || node.is("del") || is_ignorable(node.tag())) {
                nodes.append(&mut insertions);
            }
            nodes.push(node);
        }
    }
    nodes.append(&mut insertions);
}

/// Marks content with the change of this name, which is one that can hold runs.
pub fn mark(transaction: &mut Transaction, nodes: &mut Vec<Xml>, kind: &'static str) {
    let mut open = false;
    for mut node in std::mem::take(nodes) {
        let is_run = matches!(
            node.name(),
            (Ns::W, "r") | (Ns::Math, "oMath" | "oMathPara")
        );
        if is_run {
            if kind == "del" {
                retag(&mut node, true);
            }
            nodes.extend((!open).then(|| transaction.revision(kind)));
            let last = nodes.len() - 1;
            nodes[last].nodes_mut().push(node);
        } else {
            mark_inside(transaction, &mut node, kind);
            nodes.push(node);
        }
        open = is_run;
    }
}

fn mark_inside(transaction: &mut Transaction, node: &mut Xml, kind: &'static str) {
    let properties = match node.tag() {
        tag if is_removal(tag) || is_properties(tag) => return,
        // A simple field has no run that could carry its deletion.
        "fldSimple" => {
            let code = node.get("instr").unwrap_or_default().into_owned();
            let runs = crate::wml::runs::field(&code, std::mem::take(node.nodes_mut()));
            *node = transaction.revision(kind).children(runs);
            return node
                .nodes_mut()
                .iter_mut()
                .for_each(|run| retag(run, kind == "del"));
        }
        // The mark of such a paragraph is a section break, which stays.
        "p" if node.w("pPr").is_some_and(|it| it.w("sectPr").is_some()) => None,
        "p" => Some(node.ensure("pPr").ensure("rPr")),
        "tr" => Some(node.ensure("trPr")),
        _ => None,
    };
    if let Some(properties) = properties
        && !properties.nodes().iter().any(|it| is_removal(it.tag()))
    {
        // A row cannot be marked as moved.
        let plain = if is_removal(kind) { "del" } else { "ins" };
        let tag = if properties.is("trPr") { plain } else { kind };
        properties.add(transaction.revision(tag));
    }
    mark(transaction, node.nodes_mut(), kind);
}

/// Changes the `pPr` or `rPr` of `owner`. If `tracked`, what they were is recorded.
pub fn change_properties(
    transaction: &mut Transaction,
    owner: &mut Xml,
    tag: &'static str,
    tracked: bool,
    change: impl Fn(&mut Xml),
) {
    let record_tag = if tag == "pPr" {
        "pPrChange"
    } else {
        "rPrChange"
    };
    let properties = owner.ensure(tag);
    let mut record = properties.remove(record_tag);
    let author = transaction.context.track;
    match &mut record {
        // An earlier record already holds the original. As in Word, it passes to the last author.
        Some(earlier) if tracked && earlier.get("author").as_deref() != author => {
            let former = std::mem::take(earlier.nodes_mut());
            *earlier = transaction.revision(record_tag).children(former);
        }
        // An untracked change is no part of it, and must outlast its rejection.
        Some(earlier) if author.is_none() => {
            let former = earlier.ensure(tag);
            former.sort();
            change(former);
        }
        None if tracked => {
            let own = (properties.nodes().iter()).filter(|own| !is_beside_formatting(own.tag()));
            let mut former = w(tag);
            former.nodes_mut().extend(own.cloned());
            record = Some(transaction.revision(record_tag).child(former));
        }
        _ => {}
    }
    properties.sort();
    change(properties);
    properties.nodes_mut().extend(record);
    if properties.nodes().is_empty() {
        owner.remove(tag);
    }
}
