//! Writes new results into the runs that hold the old ones, so that their formatting stays.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::Error;
use crate::edit::content::compose::inherit;
use crate::edit::content::word_diff::{Hunk, word_hunks};
use crate::edit::ops::replace;
use crate::edit::place::select::{Hit, Segment};
use crate::edit::revisions::track;
use crate::edit::transaction::Transaction;
use crate::edit::transaction::annotation_ids::renumber;
use crate::wml::fields::survey::{Atom, Field, PARAGRAPH_END, Survey};
use crate::wml::names;
use crate::wml::revisions::is_insertion;
use crate::wml::runs::{extra_elements, field_mark, run_content};
use crate::xml::{Element, Identity, Xml, check_characters, w};

/// Changes to the text of paragraphs. They own what they need, so that the survey can go.
pub struct Rewrites {
    author: Option<String>,
    /// Both maps are keyed by the index of the paragraph's holder.
    texts: BTreeMap<usize, Reworded>,
    fillings: BTreeMap<usize, Filled>,
}

#[derive(Default)]
struct Reworded {
    /// The old results, end to end, with a match for each.
    hit: Hit,
    new: Vec<String>,
    /// Whether any of the old text is not the author's own tracked insertion.
    is_foreign: bool,
}

/// The fields of a paragraph that have had no result, by their ends.
struct Filled {
    part: String,
    path: Vec<usize>,
    by_end: HashMap<Identity, Filling>,
}

struct Filling {
    /// While the element is held, no other can get its identity.
    _end: Element,
    needs_separator: bool,
    run: Xml,
}

impl Rewrites {
    pub fn new(transaction: &Transaction) -> Self {
        Self {
            author: transaction.context.track.map(str::to_owned),
            texts: BTreeMap::new(),
            fillings: BTreeMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.fillings.is_empty()
    }

    /// Returns false if the result has other paragraphs than the old one, which only Word can copy.
    pub fn set_result(&mut self, survey: &Survey, field: &Field, new: &str) -> bool {
        let (Some(end), Ok(())) = (field.end, check_characters(new)) else {
            return false;
        };
        let old = Vec::from_iter(
            survey.atoms[field.result.clone()].split(|atom| atom.text == PARAGRAPH_END),
        );
        let in_line = || new.replace(PARAGRAPH_END, "\n");
        match old[..] {
            [[]] => {
                let holder = &survey.holders[end.holder];
                let filled = self.fillings.entry(end.holder).or_insert_with(|| Filled {
                    part: holder.part.to_owned(),
                    path: holder.path.clone(),
                    by_end: HashMap::new(),
                });
                let mut run = [w("r").children(run_content(&in_line()))];
                inherit(&mut run, &w("r").children(field.format.map(Xml::from)));
                let [run] = run;
                let filling = Filling {
                    _end: end.element.clone(),
                    needs_separator: field.separator.is_none(),
                    run,
                };
                filled.by_end.insert(end.element.identity(), filling);
            }
            [atoms] => self.set_text(survey, atoms, in_line()),
            _ => {
                // A result that ends with a paragraph's mark has nothing after it.
                let old = &old[..old.len() - usize::from(old[old.len() - 1].is_empty())];
                let new = Vec::from_iter(new.split(PARAGRAPH_END));
                let lines = || old.iter().zip(&new);
                if old.len() != new.len()
                    || lines().any(|(atoms, text)| atoms.is_empty() && !text.is_empty())
                {
                    return false;
                }
                lines().for_each(|(atoms, text)| self.set_text(survey, atoms, (*text).to_owned()));
            }
        }
        true
    }

    /// `atoms` are of one paragraph, and come after any that were given for it.
    pub fn set_text(&mut self, survey: &Survey, atoms: &[Atom], new: String) {
        let Some(first) = atoms.first() else { return };
        let reworded = self.texts.entry(first.holder).or_default();
        let hit = &mut reworded.hit;
        let start = hit.text.len();
        for atom in atoms {
            let holder = &survey.holders[atom.holder];
            if hit.paths.last() != Some(&holder.path) {
                hit.part = holder.part.to_owned();
                hit.paths.push(holder.path.clone());
            }
            hit.segments.push(Segment {
                range: hit.text.len()..hit.text.len() + atom.text.len(),
                element: atom.element.clone(),
                field: None,
                symbols: None,
            });
            hit.text.push_str(&atom.text);
            let author = atom
                .insertion
                .and_then(|insertion| insertion.w_attribute("author"));
            reworded.is_foreign |= author.as_deref() != self.author.as_deref();
        }
        hit.matches.push(start..hit.text.len());
        reworded.new.push(new);
    }

    /// Filling an empty result can split runs, so the rest are then planned `again`.
    pub fn apply(
        mut self,
        transaction: &mut Transaction,
        again: impl FnOnce(&Transaction) -> Result<Self, Error>,
    ) -> Result<(), Error> {
        let has_fillings = !self.fillings.is_empty();
        // This works from the last, since a text box lies within an earlier paragraph.
        for mut filled in std::mem::take(&mut self.fillings).into_values().rev() {
            transaction.modify(&filled.part, &filled.path, |transaction, paragraph| {
                fill(transaction, paragraph, &mut filled.by_end, false);
                Ok(())
            })?;
        }
        if has_fillings && !self.texts.is_empty() {
            self = again(transaction)?;
        }
        for Reworded {
            hit,
            new,
            is_foreign,
        } in self.texts.into_values().rev()
        {
            let bytes = new
                .iter()
                .map(String::len)
                .sum::<usize>()
                .saturating_sub(hit.text.len());
            transaction.check_growth(bytes, new.iter().map(|text| extra_elements(text)).sum())?;
            let results = hit.matches.iter().zip(&new);
            let hunks =
                Vec::from_iter(results.flat_map(|(old, new)| changed_words(&hit.text, old, new)));
            // As in Word, authors change their own insertions without leaving a trace.
            if transaction.is_tracked() && is_foreign {
                replace::in_own_runs(transaction, &hit, &hunks)?;
            } else {
                replace::in_place(transaction, &hit, &hunks)?;
            }
        }
        Ok(())
    }
}

/// A number such as `3.2` changes as a whole, so that a reviewer can read the change.
fn changed_words<'n>(text: &str, range: &Range<usize>, new: &'n str) -> Vec<Hunk<'n>> {
    let old = &text[range.clone()];
    let gaps = |text: &str| String::from_iter(text.matches(char::is_whitespace));
    let pairs = || {
        old.split_inclusive(char::is_whitespace)
            .zip(new.split_inclusive(char::is_whitespace))
    };
    let is_word_for_word = gaps(old) == gaps(new)
        && old.split_inclusive(char::is_whitespace).count()
            == new.split_inclusive(char::is_whitespace).count()
        && pairs().all(|(old, new)| old == new || !old.trim_end().is_empty());
    let mut hunks = Vec::new();
    if is_word_for_word {
        let mut start = 0;
        for (old, new) in pairs() {
            let hunk = Hunk {
                old: start..start + old.trim_end().len(),
                new: new.trim_end(),
            };
            hunks.extend((old != new).then_some(hunk));
            start += old.len();
        }
    } else {
        hunks = word_hunks(old, new);
    }
    for hunk in &mut hunks {
        hunk.old = range.start + hunk.old.start..range.start + hunk.old.end;
    }
    hunks
}

fn identity(node: &Xml) -> Option<Identity> {
    node.origin().map(Element::identity)
}

fn fill(
    transaction: &mut Transaction,
    parent: &mut Xml,
    fillings: &mut HashMap<Identity, Filling>,
    is_inserted: bool,
) {
    let marked = |transaction: &mut Transaction, run| {
        if is_inserted {
            return vec![run];
        }
        track::inserted(transaction, vec![run])
    };
    for mut node in std::mem::take(parent.nodes_mut()) {
        if node.is("r") {
            for mark in Vec::from_iter(node.nodes().iter().filter_map(identity)) {
                let Some(filling) = fillings.remove(&mark) else {
                    continue;
                };
                let mut holder = w("p").child(node);
                node = split_off(transaction, &mut holder, mark, false).remove(0);
                parent.nodes_mut().append(holder.nodes_mut());
                parent
                    .nodes_mut()
                    .extend(filling.needs_separator.then(|| field_mark("separate")));
                parent.nodes_mut().extend(marked(transaction, filling.run));
            }
        } else if let Some(filling) = identity(&node).and_then(|field| fillings.remove(&field)) {
            node.nodes_mut().extend(marked(transaction, filling.run));
        } else if !node.is("pPr") {
            let is_inserted = is_inserted || is_insertion(node.tag());
            fill(transaction, &mut node, fillings, is_inserted);
        }
        parent.nodes_mut().push(node);
    }
}

/// Takes from `parent` what follows an element below it, and unless `after`, that element too.
/// The runs and links around the element are split.
pub fn split_off(
    transaction: &mut Transaction,
    parent: &mut Xml,
    mark: Identity,
    after: bool,
) -> Vec<Xml> {
    let is_mark = |node: &Xml| identity(node) == Some(mark);
    let nodes = parent.nodes_mut();
    let Some(at) = nodes
        .iter()
        .position(|node| node.descendants().any(is_mark))
    else {
        return Vec::new();
    };
    if is_mark(&nodes[at]) {
        return nodes.split_off(at + usize::from(after));
    }
    let mut rest = nodes.split_off(at + 1);
    let inner = split_off(transaction, &mut nodes[at], mark, after);
    if inner.is_empty() {
        return rest;
    }
    let is_properties = |node: &Xml| names::is_properties(node.tag());
    let mut wrapper = if nodes[at].nodes().iter().all(is_properties) {
        nodes.remove(at)
    } else {
        let properties = nodes[at].nodes().iter().filter(|node| is_properties(node));
        let mut copy = nodes[at].shell().children(properties.cloned());
        renumber(transaction, &mut copy);
        copy
    };
    wrapper.nodes_mut().extend(inner);
    rest.insert(0, wrapper);
    rest
}
