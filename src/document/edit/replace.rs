//! Replaces matched text inside the elements that hold it, and touches nothing around them.

use std::collections::{BTreeMap, HashMap};

use super::hunks::{Hunk, hunks};
use super::run::{extra_elements, run_content};
use super::transaction::{Substitutes, Transaction};
use crate::document::search::{Haystack, Needle, Search, quote};
use crate::document::xml::{Element, Ns, check_characters, escaped_length, normalize_line_ends, w};
use crate::document::{Error, ErrorKind, View};

/// How many places an `ambiguous_match` error lists.
const PLACES_LISTED: usize = 10;

/// Returns the number of matches replaced.
pub fn replace(
    transaction: &mut Transaction,
    find: &str,
    with: &str,
    all: bool,
) -> Result<usize, Error> {
    let needle = Needle::new(find).map_err(|error| error.at("\"find\""))?;
    check_characters(with).map_err(|error| error.at("\"with\""))?;
    let with = normalize_line_ends(with);

    let flows = transaction.document().flows(View::Final)?;
    let search = Search::run(&flows, &needle);
    check_count(&search, &needle, all)?;

    let stored: usize = search.hits.iter().map(|hit| hit.count).sum();
    let growth = escaped_length(&with).saturating_sub(escaped_length(needle.text()));
    let elements = extra_elements(&with).saturating_sub(extra_elements(needle.text()));
    transaction.check_growth(
        stored.saturating_mul(growth),
        stored.saturating_mul(elements),
    )?;

    let hunks = hunks(needle.text(), &with);
    let mut plans: BTreeMap<String, Substitutes> = BTreeMap::new();
    for hit in &search.hits {
        let plan = plans.entry(hit.part.to_owned()).or_default();
        rewrite(&hit.haystack, &needle, &hunks, plan)?;
    }
    let total = search.total;
    for (part, mut plan) in plans {
        tidy(transaction.document().package.root(&part)?, &mut plan);
        transaction.substitute(&part, plan)?;
    }
    Ok(total)
}

fn check_count(search: &Search, needle: &Needle, all: bool) -> Result<(), Error> {
    let quoted = quote(needle.text());
    match search.total {
        0 => Err(Error::new(
            ErrorKind::NoMatch,
            format!(
                "{quoted} does not occur; a match is exact, lies within one paragraph, \
                 and has no Markdown marks or list label"
            ),
        )),
        total @ 2.. if !all => {
            let listed = search.matches(needle).take(PLACES_LISTED);
            let mut places: Vec<_> = listed
                .map(|found| format!("{}: {:?}", found.story, found.context))
                .collect();
            if total > PLACES_LISTED {
                places.push(format!("and {} more", total - PLACES_LISTED));
            }
            let places = places.join("; ");
            Err(Error::new(
                ErrorKind::AmbiguousMatch,
                format!(
                    "{quoted} occurs {total} times ({places}); pass \"all\": true or quote more text"
                ),
            ))
        }
        _ => Ok(()),
    }
}

/// Plans the new content of each text element of one paragraph that a match changes.
fn rewrite(
    haystack: &Haystack,
    needle: &Needle,
    hunks: &[Hunk],
    plan: &mut Substitutes,
) -> Result<(), Error> {
    // By segment: its new text so far, and the offset in the haystack up to which that goes.
    let mut drafts: HashMap<usize, (String, usize)> = HashMap::new();
    for found in needle.find_in(&haystack.text) {
        let touched = &haystack.segments[haystack.overlapping(&found)];
        let straddles = touched.iter().any(|it| it.field != touched[0].field);
        for hunk in hunks {
            let range = found.start + hunk.old.start..found.start + hunk.old.end;
            // All of the new text goes where the old began, and takes its formatting.
            let mut new = hunk.new;
            for index in haystack.overlapping(&range) {
                let segment = &haystack.segments[index];
                if straddles && segment.field.is_some() {
                    return Err(Error::unsupported(format!(
                        "the match in {:?} lies partly in a field, whose text Word recomputes; \
                         replace the text inside and outside the field separately",
                        haystack.context(&found)
                    )));
                }
                let (text, done) =
                    (drafts.entry(index)).or_insert((String::new(), segment.range.start));
                text.push_str(&haystack.text[*done..range.start.max(*done)]);
                text.push_str(std::mem::take(&mut new));
                *done = range.end.min(segment.range.end);
            }
        }
    }
    for (index, (mut text, done)) in drafts {
        let segment = &haystack.segments[index];
        text.push_str(&haystack.text[done..segment.range.end]);
        let mut content = run_content(&text);
        // A removed element takes its lead along, and that may be an XML comment.
        if content.is_empty() && has_comment(segment.element) {
            content.push(w("t"));
        }
        plan.insert(segment.element.identity(), content);
    }
    Ok(())
}

fn has_comment(element: &Element) -> bool {
    !element.lead().trim_ascii().is_empty()
}

/// Adds what follows from the planned changes below `element`. Returns whether there are any.
fn tidy(element: &Element, plan: &mut Substitutes) -> bool {
    let children = element.children();
    if children.is_empty() {
        return plan.contains_key(&element.identity());
    }
    if children.iter().filter(|child| tidy(child, plan)).count() == 0 {
        return false;
    }
    match element.name() {
        (Ns::W, "r" | "hyperlink" | "ins") => {
            let gone = |child: &Element| {
                child.is(Ns::W, "rPr") || plan.get(&child.identity()).is_some_and(Vec::is_empty)
            };
            if children.iter().all(gone) && !has_comment(element) {
                plan.insert(element.identity(), Vec::new());
            }
        }
        // On opening the file, Word would put the bound data or the placeholder back.
        (Ns::W, "sdt") => {
            for property in element.w("sdtPr").map_or(&[][..], Element::children) {
                if let (Ns::W | Ns::W15, "dataBinding" | "showingPlcHdr") = property.name() {
                    plan.insert(property.identity(), Vec::new());
                }
            }
        }
        _ => {}
    }
    true
}
