//! Replaces text inside the elements that hold it, and touches nothing around them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::blocks;
use super::fields::covered::Covered;
use super::link_addresses::Addresses;
use super::reword::reword;
use crate::Error;
use crate::edit::content::compose::{Content, inherit};
use crate::edit::content::word_diff::{self, Hunk, hunks, word_hunks};
use crate::edit::content::{boundaries, controls};
use crate::edit::place::select::{self, Hit};
use crate::edit::place::split_runs::split_selected;
use crate::edit::revisions::track;
use crate::edit::transaction::annotation_ids::renumber;
use crate::edit::transaction::{Span, Transaction};
use crate::story::search::quote;
use crate::wml::names::{is_note_reference, is_properties};
use crate::wml::revisions::{Effect, is_insertion, is_removal};
use crate::wml::runs::{extra_elements, run_content};
use crate::xml::{Element, Identity, Ns, Xml, escaped_length, w};

/// Replaces each match.
pub fn matches(
    transaction: &mut Transaction,
    hits: &[Hit],
    content: &Content,
) -> Result<(), Error> {
    let Content::Text(with) = content else {
        return hits
            .iter()
            .rev()
            .try_for_each(|hit| with_markdown(transaction, hit, content));
    };
    if let Some(needle) = &hits[0].needle {
        needle
            .check_groups(with)
            .map_err(|error| error.in_field("with"))?;
    }
    let old = &hits[0].text[hits[0].matches[0].clone()];
    let count = select::count(hits);
    let growth = escaped_length(with).saturating_sub(escaped_length(old));
    let elements = extra_elements(with).saturating_sub(extra_elements(old));
    transaction.check_growth(count.saturating_mul(growth), count.saturating_mul(elements))?;
    let hunks = hunks(old, with);
    for hit in hits.iter().rev() {
        let own = replacements(transaction, hit, with)?;
        let placed = at_matches(hit, |index, found| match &own[index] {
            None if hit.text[found.clone()] == *old => hunks.clone(),
            new => word_diff::hunks(&hit.text[found.clone()], new.as_deref().unwrap_or(with)),
        });
        let covered = Covered::find(transaction, hit, &placed)?;
        if crosses_field(hit, &placed, &covered) {
            return Err(partly_in_field(&hit.text));
        }
        apply(transaction, hit, &placed)?;
        covered.remove(transaction, hit)?;
    }
    Ok(())
}

/// What each match becomes, where that is not `with` as it is given.
fn replacements(
    transaction: &Transaction,
    hit: &Hit,
    with: &str,
) -> Result<Vec<Option<String>>, Error> {
    let (groups, mut bytes) = (with.matches('$').count(), 0_usize);
    let replacement = |found: &Range<usize>| {
        let (Some(needle), old) = (&hit.needle, &hit.text[found.clone()]) else {
            return Ok(None);
        };
        bytes = bytes.saturating_add(groups.saturating_mul(old.len()));
        transaction.check_growth(bytes, 0)?;
        let respelled = || Some(word_diff::respelled(old, &needle.as_typed(old)?, with));
        Ok(needle.expand(&hit.text, found, with).or_else(respelled))
    };
    hit.matches.iter().map(replacement).collect()
}

fn partly_in_field(text: &str) -> Error {
    Error::unsupported(format!(
        "the match in {} lies partly in a field, whose text Word recomputes; \
         replace the text inside and outside the field separately",
        quote(&text.replace('\0', " "))
    ))
}

/// The hunks at each match. Fails if one would move text into or out of a field.
pub fn place<'a, 'h>(hit: &'h Hit, hunks: &[Hunk<'a>]) -> Result<Vec<Hunk<'a>>, &'h str> {
    let placed = at_matches(hit, |_, _| hunks.to_vec());
    if crosses_field(hit, &placed, &Covered::default()) {
        return Err(&hit.text);
    }
    Ok(placed)
}

/// Cuts a hunk that begins in a drop cap and ends after it, so that as many letters stay large.
fn beside_drop_cap<'a>(hit: &Hit, hunk: Hunk<'a>) -> Vec<Hunk<'a>> {
    let Range { start, end } = hunk.old;
    if start >= hit.drop_cap || end <= hit.drop_cap {
        return vec![hunk];
    }
    let letters = hit.text[start..hit.drop_cap].chars().count();
    let cut = hunk.new.char_indices().nth(letters);
    let (large, rest) = (hunk.new).split_at(cut.map_or(hunk.new.len(), |(offset, _)| offset));
    let halves = [(start..hit.drop_cap, large), (hit.drop_cap..end, rest)];
    let changed = (halves.into_iter()).filter(|(old, new)| hit.text[old.clone()] != **new);
    changed.map(|(old, new)| Hunk { old, new }).collect()
}

/// `hunks` gives those of a match, from its index and its place.
fn at_matches<'a>(
    hit: &Hit,
    hunks: impl Fn(usize, &Range<usize>) -> Vec<Hunk<'a>>,
) -> Vec<Hunk<'a>> {
    let placed = hit.matches.iter().enumerate().flat_map(|(index, found)| {
        hunks(index, found).into_iter().map(|hunk| Hunk {
            old: found.start + hunk.old.start..found.start + hunk.old.end,
            new: hunk.new,
        })
    });
    placed.flat_map(|hunk| beside_drop_cap(hit, hunk)).collect()
}

/// Whether a match that lies partly in a field changes the text of a field that stays.
fn crosses_field(hit: &Hit, placed: &[Hunk], covered: &Covered) -> bool {
    hit.matches.iter().any(|found| {
        let first = placed.partition_point(|hunk| hunk.old.start < found.start);
        let hunks = &placed[first..placed.partition_point(|hunk| hunk.old.start < found.end)];
        let touched = hit.overlapping(found);
        let mut changed = hunks.iter().flat_map(|hunk| hit.overlapping(&hunk.old));
        touched
            .iter()
            .any(|segment| segment.field != touched[0].field)
            && changed.any(|segment| segment.field.is_some() && !covered.holds(hit, segment))
    })
}

/// Opens the content controls that hold any of these stretches.
pub fn open_controls(
    transaction: &mut Transaction,
    hit: &Hit,
    ranges: &[Range<usize>],
) -> Result<(), Error> {
    let touched = ranges.iter().flat_map(|range| hit.overlapping(range));
    let touched: HashSet<_> = touched.map(|it| it.element.identity()).collect();
    for path in &hit.paths {
        controls::open_around(transaction, &Span::of(&hit.part, path))?;
        if !transaction
            .element(&hit.part, path)?
            .descendants()
            .any(|it| it.is(Ns::W, "sdt"))
        {
            continue;
        }
        transaction.modify(&hit.part, path, |transaction, paragraph| {
            paragraph.walk(&mut |node| {
                let control = node.origin().filter(|_| node.is("sdt"));
                if control.is_some_and(|outer| {
                    outer
                        .descendants()
                        .any(|inner| touched.contains(&inner.identity()))
                }) {
                    controls::open(transaction.document(), node);
                }
                !node.is("r")
            });
            Ok(())
        })?;
    }
    Ok(())
}

pub fn apply(transaction: &mut Transaction, hit: &Hit, hunks: &[Hunk]) -> Result<(), Error> {
    let ranges: Vec<_> = hunks.iter().map(|it| it.old.clone()).collect();
    open_controls(transaction, hit, &ranges)?;
    // New text cannot share a run with symbols, whose font would draw it as something else.
    let mut touched = ranges.iter().flat_map(|range| hit.overlapping(range));
    let has_symbols = touched.any(|segment| segment.symbols.is_some());
    let addresses = Addresses::note(transaction, hit)?;
    if transaction.is_tracked() || has_symbols || adds_to_insertion(transaction, hit, hunks)? {
        in_own_runs(transaction, hit, hunks)?;
    } else {
        in_place(transaction, hit, hunks)?;
    }
    addresses.follow(transaction, hit)
}

/// Changes the text within its runs, and leaves no trace.
pub fn in_place(transaction: &mut Transaction, hit: &Hit, hunks: &[Hunk]) -> Result<(), Error> {
    // Each element has its new text so far, and the range of its old text that is left.
    let mut drafts: HashMap<Identity, (String, Range<usize>)> = HashMap::new();
    for hunk in hunks {
        // All of the new text goes where the old began, and takes its formatting.
        let mut new = hunk.new;
        for segment in hit.overlapping(&hunk.old) {
            let (text, rest) = (drafts.entry(segment.element.identity()))
                .or_insert((String::new(), segment.range.clone()));
            text.push_str(&hit.text[rest.start..hunk.old.start.max(rest.start)]);
            text.push_str(std::mem::take(&mut new));
            rest.start = hunk.old.end.min(rest.end);
        }
    }
    let texts = drafts
        .into_iter()
        .map(|(element, (text, rest))| (element, text + &hit.text[rest]));
    let texts = texts.collect();
    for path in &hit.paths {
        transaction.modify(&hit.part, path, |_, paragraph| {
            substitute(paragraph, &texts);
            Ok(())
        })?;
    }
    Ok(())
}

/// Gives text elements their new text, and removes the runs and links that this empties.
fn substitute(node: &mut Xml, texts: &HashMap<Identity, String>) {
    for mut child in std::mem::take(node.nodes_mut()) {
        // A removed element takes its lead along, and that may be an XML comment.
        let commented = child
            .origin()
            .is_some_and(|it| !it.lead().trim_ascii().is_empty());
        if let Some(text) = child.origin().and_then(|it| texts.get(&it.identity())) {
            let mut content = run_content(text);
            content.extend((content.is_empty() && commented).then(|| w("t")));
            if let Some(first) = content.first_mut() {
                first.succeed(&child);
            }
            node.nodes_mut().extend(content);
            continue;
        }
        let is_bare = |node: &Xml| node.nodes().iter().all(|it| it.is("rPr"));
        let mut emptied = false;
        if !matches!(child.tag(), "pPr" | "rPr" | "txbxContent") && !is_bare(&child) {
            substitute(&mut child, texts);
            emptied = is_bare(&child)
                && (matches!(child.tag(), "r" | "hyperlink") || is_insertion(child.tag()));
        }
        node.nodes_mut()
            .extend((!emptied || commented).then_some(child));
    }
}

/// Whether new text would land in a tracked insertion, and so pass for its author's.
fn adds_to_insertion(transaction: &Transaction, hit: &Hit, hunks: &[Hunk]) -> Result<bool, Error> {
    let mut inserted = HashSet::new();
    for path in &hit.paths {
        let all = transaction.element(&hit.part, path)?.descendants();
        let insertions = all.filter(|element| Effect::of(element) == Some(Effect::Insert));
        inserted.extend(
            insertions
                .flat_map(Element::descendants)
                .map(Element::identity),
        );
    }
    let adding = hunks.iter().filter(|hunk| !hunk.new.is_empty());
    let mut places = adding.filter_map(|hunk| hit.overlapping(&hunk.old).first());
    Ok(places.any(|segment| inserted.contains(&segment.element.identity())))
}

/// Gives the new text runs of its own, beside the old ones and outside their tracked changes.
pub fn in_own_runs(transaction: &mut Transaction, hit: &Hit, hunks: &[Hunk]) -> Result<(), Error> {
    let ranges = &Vec::from_iter(hunks.iter().map(|hunk| hunk.old.clone()));
    let earlier = transaction.result.changes.len();
    split_selected(
        transaction,
        hit,
        ranges,
        false,
        &mut |transaction, run, selected| {
            let Hunk { old, new } = &hunks[selected.index];
            let old = &hit.text[old.clone()];
            let mut insertion = |text: &str, here: bool| {
                let mut runs = Vec::from_iter(
                    (here && !text.is_empty()).then(|| w("r").children(run_content(text))),
                );
                inherit(&mut runs, &run);
                track::inserted(transaction, runs)
            };
            // A hunk that only inserts includes a neighbour, which stays.
            // A word that grows is replaced whole, since a lone added digit is easily missed.
            let after = new.strip_prefix(old).filter(|it| !splits_word(old, it));
            let before = new.strip_suffix(old).filter(|it| !splits_word(it, old));
            Ok(match (after, before) {
                (Some(added), _) => {
                    let added = insertion(added, selected.last);
                    [vec![run], added].concat()
                }
                (_, Some(added)) => [insertion(added, selected.first), vec![run]].concat(),
                _ => {
                    let added = insertion(new, selected.first);
                    [track::deleted(transaction, vec![run]), added].concat()
                }
            })
        },
    )?;
    track::gather(transaction, hit, earlier)
}

/// Scripts without letter case mostly have no spaces either, and so no words to keep whole.
fn splits_word(before: &str, after: &str) -> bool {
    let is_letter = |it: char| it.is_lowercase() || it.is_uppercase() || it.is_numeric();
    before.ends_with(is_letter) && after.starts_with(is_letter)
}

fn with_markdown(transaction: &mut Transaction, hit: &Hit, content: &Content) -> Result<(), Error> {
    if (hit.matches.iter().flat_map(|it| hit.overlapping(it))).any(|it| it.field.is_some()) {
        return Err(partly_in_field(&hit.text));
    }
    open_controls(transaction, hit, &hit.matches)?;
    let span = Span::of(&hit.part, &hit.paths[0]);
    let earlier = transaction.result.changes.len();
    split_selected(
        transaction,
        hit,
        &hit.matches,
        content.has_link(),
        &mut |transaction, run, selected| {
            let mut added = if selected.first {
                content.inline(transaction, &span)?
            } else {
                Vec::new()
            };
            inherit(&mut added, &run);
            let old = track::deleted(transaction, vec![run]);
            Ok([old, track::inserted(transaction, added)].concat())
        },
    )?;
    track::gather(transaction, hit, earlier)
}

/// Replaces blocks. A paragraph that stays one keeps its id, its formatting and what it anchors.
pub fn blocks(transaction: &mut Transaction, span: &Span, content: &Content) -> Result<(), Error> {
    let paragraph = match transaction.elements(span)? {
        [only] if only.is(Ns::W, "p") && content.is_inline() => only,
        _ => return blocks::replace(transaction, span, content),
    };
    let hit = select::whole(transaction.document(), span, paragraph)?;
    if let (Content::Text(with), false) = (content, hit.matches.is_empty())
        && let Ok(placed) = place(&hit, &word_hunks(&hit.text, with))
    {
        return apply(transaction, &hit, &placed);
    }
    if content.has_loose_note_mark()
        && paragraph
            .descendants()
            .any(|inner| is_note_reference(inner.local()))
    {
        return Err(
            Error::invalid_operation("the paragraph's notes stay by themselves")
                .with_hint("leave their marks out, or use \"with\" to keep them in place"),
        );
    }
    if reword(transaction, span, &hit, content)? {
        return Ok(());
    }
    open_controls(transaction, &hit, &hit.matches)?;
    let mut added = content.inline(transaction, span)?;
    transaction.modify(&span.part, &span.path(), |transaction, paragraph| {
        boundaries::check_fields(paragraph.nodes())?;
        if let Some(mut model) = crate::edit::content::compose::model_run(paragraph) {
            // Markdown says for itself what is emphasised, unless the whole paragraph is.
            let runs = || paragraph.descendants().filter(|it| it.w("t").is_some());
            for tag in ["b", "bCs", "i", "iCs", "strike", "rStyle"] {
                if !runs().all(|run| run.w("rPr").is_some_and(|it| it.w(tag).is_some())) {
                    model.ensure("rPr").remove(tag);
                }
            }
            inherit(&mut added, &model);
        }
        let mut added = Some(track::inserted(transaction, added));
        clear(transaction, paragraph, content.has_image(), &mut added);
        paragraph.nodes_mut().extend(added.into_iter().flatten());
        Ok(())
    })
}

/// Removes the text and fields below `node`, and with `pictures` those too. `added` goes after
/// the first child of the paragraph that loses any.
fn clear(
    transaction: &mut Transaction,
    node: &mut Xml,
    pictures: bool,
    added: &mut Option<Vec<Xml>>,
) -> bool {
    let goes = |it: &Xml| match it.tag() {
        "t" | "tab" | "cr" | "noBreakHyphen" | "softHyphen" | "sym" | "fldChar" | "instrText" => {
            true
        }
        "br" => it.get("type").is_none_or(|kind| kind == "textWrapping"),
        "drawing" => pictures && it.descendants().any(|it| it.name() == (Ns::Picture, "pic")),
        _ => false,
    };
    let mut any = false;
    for mut child in std::mem::take(node.nodes_mut()) {
        let mut lost = false;
        if child.is("r") && child.nodes().iter().any(goes) {
            let removed: Vec<_> = child.nodes_mut().extract_if(.., |it| goes(it)).collect();
            if transaction.is_tracked() {
                let mut run = child.shell().children(child.w("rPr").cloned());
                renumber(transaction, &mut run);
                node.nodes_mut()
                    .extend(track::deleted(transaction, vec![run.children(removed)]));
            }
            lost = true;
        } else if !matches!(child.tag(), "" | "r" | "pPr") && !is_removal(child.tag()) {
            lost = clear(transaction, &mut child, pictures, &mut None);
        }
        let is_bare = child.nodes().iter().all(|it| is_properties(it.tag()));
        let is_anchor = child.is("r");
        let stays = !(lost && is_bare);
        // What the run anchors followed its text, and follows the new text.
        let new = added.take_if(|_| lost).unwrap_or_default();
        let kept = Vec::from_iter(stays.then_some(child));
        node.nodes_mut()
            .extend(if is_anchor { [new, kept] } else { [kept, new] }.concat());
        any |= lost;
    }
    any
}
