//! Updates fields: all of them on request, and after each batch those that it has outdated.

mod before;
pub mod contents;
mod contents_lines;
pub mod covered;
pub mod own_contents;
pub mod reference;
mod results;

use std::collections::{BTreeSet, HashMap};
use std::time::SystemTime;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::broken_references;
use crate::Error;
use crate::edit::content::lists;
use crate::edit::place::landmarks::{self, Landmark};
use crate::edit::transaction::Transaction;
use crate::edit::transaction::text_boxes::ancestors;
use crate::wml::bookmarks;
use crate::wml::fields::survey::Survey;
use crate::wml::fields::{Accept, Evaluator, Instruction};
use crate::xml::Ns;
use before::Before;
use results::Rewrites;

/// The number that the page of each bookmark shows, by the bookmark's key.
type Pages = HashMap<String, String>;

/// Updates every field that is not locked, for a merge: `DATE` and `TIME` show `time`, in UTC.
/// Where the context cannot count pages, a table of contents that changes gets no page numbers.
pub fn update_all(transaction: &mut Transaction, time: SystemTime) -> Result<(), Error> {
    let updated = update_results(transaction, Some(civil(time)), &|_, _| true)?;
    if !updated.has_contents {
        return Ok(());
    }
    let changed = contents::rebuild(transaction, &contents::every_table)?.changed;
    match count_pages(transaction) {
        Ok(pages) => write_pages(transaction, None, &|key| pages.get(key).cloned()),
        Err(_) => write_pages(transaction, Some(&changed), &|_| Some(String::new())),
    }?;
    Ok(())
}

/// The operation `update_fields`. Returns how many results have changed.
pub fn update(transaction: &mut Transaction) -> Result<usize, Error> {
    let now = civil(transaction.context.time);
    let mut count = update_results(transaction, Some(now), &|_, _| true)?.count;
    count += contents::rebuild(transaction, &contents::every_table)?
        .changed
        .len();

    let survey = Survey::of(transaction.document())?;
    let fields = || survey.fields.iter().filter(|field| !field.is_fixed);
    let has_pages = fields().any(|field| field.instruction.name == "PAGEREF");
    let broken = fields().filter(|field| {
        let named = field
            .instruction
            .argument()
            .and(field.instruction.bookmark());
        named.is_some_and(|name| survey.bookmark(name).is_none())
            && field.instruction.name != "HYPERLINK"
    });
    let broken = BTreeSet::from_iter(broken.filter_map(|field| survey.block(field)));
    transaction
        .result
        .warnings
        .extend(broken_references::warning(&broken));
    if has_pages {
        count += update_pages(transaction, None)?;
    }
    Ok(count)
}

/// Updates each result that was right before the batch, and that the batch has made wrong.
/// With `has_toc`, that operation is still to count the pages.
pub fn update_outdated(transaction: &mut Transaction, has_toc: bool) -> Result<(), Error> {
    if !may_be_outdated(transaction)? {
        return Ok(());
    }
    let survey = Survey::of(transaction.document())?;
    let Some(before) = Before::if_needed(&survey, || transaction.original())? else {
        return Ok(());
    };
    let outdated = before.outdated(&survey, &transaction.carried);
    let plan = Plan::new(transaction, &survey, None, &outdated.as_filter());
    // A new result may be part of a heading, which only another survey shows.
    let may_relist =
        before.has_contents() && (!plan.rewrites.is_empty() || before.has_outdated_list(&survey));
    plan.carry_out(transaction, None, &outdated.as_filter())?;
    if may_relist {
        let rebuilt = contents::rebuild(transaction, &|code, rank, entries| {
            before.outdated_list(code, rank, entries)
        })?;
        if rebuilt.has_new_lines && !has_toc {
            update_pages(transaction, Some(&rebuilt.changed))?;
        }
    }
    Ok(())
}

/// Whether the batch has changed anything that a field depends on. This ends the watch.
fn may_be_outdated(transaction: &mut Transaction) -> Result<bool, Error> {
    let mut watch = std::mem::take(&mut transaction.watch);
    let is_disturbed = watch.is_disturbed(transaction.document())?;
    if is_disturbed || watch.changed_lists().is_empty() {
        return Ok(is_disturbed);
    }
    let lists = lists::counted_with(transaction.document(), watch.changed_lists())?;
    let uses = Vec::from_iter(lists.into_iter().map(Landmark::ListUse));
    if !landmarks::find_related(transaction, "styles", uses.clone())?.is_empty() {
        return Ok(true);
    }
    for span in landmarks::find_in_stories(transaction, &uses)? {
        let chain = ancestors(transaction, &span)?;
        if let Some(depth @ 1..) = chain.iter().rposition(|element| element.is(Ns::W, "p")) {
            watch.observe_item(
                chain[depth],
                &chain[depth - 1].children()[..span.parent[depth]],
            );
        }
    }
    watch.is_disturbed(transaction.document())
}

/// Gives the captions and references that the batch has added their results.
pub fn fill_new(transaction: &mut Transaction) -> Result<(), Error> {
    if transaction.new_fields.is_empty() {
        return Ok(());
    }
    let survey = Survey::of(transaction.document())?;
    // All captions of a kind have one code, and only the new ones have no number.
    let is_new = Vec::from_iter(survey.fields.iter().map(|field| {
        transaction.new_fields.contains(field.code.trim())
            && (field.result.is_empty() || field.instruction.is_ref())
    }));
    let accept = |index: usize, _: &str| is_new[index];
    Plan::new(transaction, &survey, None, &accept).carry_out(transaction, None, &accept)?;
    Ok(())
}

/// Completes the new fields, once the others are up to date: a new reference may quote one of
/// them, and the pages are known only now.
pub fn complete_new(transaction: &mut Transaction) -> Result<(), Error> {
    fill_new(transaction)?;
    let codes = std::mem::take(&mut transaction.new_fields);
    if codes.iter().any(|code| code.starts_with("TOC ")) {
        let rebuilt = contents::rebuild(transaction, &|code, _, _| {
            codes.contains(code.trim()).then(Default::default)
        })?;
        if rebuilt.has_new_lines {
            update_pages(transaction, Some(&rebuilt.changed))?;
        }
    }
    let paged = (codes.iter().map(|code| Instruction::parse(code)))
        .filter(|instruction| instruction.name == "PAGEREF")
        .filter_map(|instruction| instruction.argument().map(bookmarks::key));
    let paged = BTreeSet::from_iter(paged);
    if !paged.is_empty() {
        let mut pages = count_pages(transaction)?;
        pages.retain(|key, _| paged.contains(key));
        write_pages(transaction, None, &|key| pages.get(key).cloned())?;
    }
    Ok(())
}

pub fn civil(time: SystemTime) -> DateTime {
    TimeZone::UTC.to_datetime(Timestamp::try_from(time).unwrap_or_default())
}

/// The new results of the fields that are text within a line.
struct Plan {
    rewrites: Rewrites,
    is_complete: bool,
    summary: Updated,
}

#[derive(Clone, Copy)]
struct Updated {
    count: usize,
    has_contents: bool,
}

impl Plan {
    fn new(
        transaction: &Transaction,
        survey: &Survey,
        now: Option<DateTime>,
        accept: Accept,
    ) -> Self {
        let mut evaluator = Evaluator::new(survey, now, accept);
        let (mut rewrites, mut count) = (Rewrites::new(transaction), 0);
        for (index, field) in survey
            .fields
            .iter()
            .enumerate()
            .filter(|(_, field)| !field.is_in_code)
        {
            if let Some(new) = evaluator.result(index)
                && !survey.shows(field, &new)
                && accept(index, &new)
            {
                count += usize::from(rewrites.set_result(survey, field, &new));
            }
        }
        let has_contents = survey
            .fields
            .iter()
            .any(|field| field.instruction.name == "TOC");
        Self {
            rewrites,
            is_complete: !evaluator.is_exhausted(),
            summary: Updated {
                count,
                has_contents,
            },
        }
    }

    fn carry_out(
        self,
        transaction: &mut Transaction,
        now: Option<DateTime>,
        accept: Accept,
    ) -> Result<Updated, Error> {
        if !self.is_complete {
            let warning =
                "the fields quote too much text to be computed; some keep their old results";
            transaction.result.warnings.push(warning.to_owned());
        }
        self.rewrites.apply(transaction, |transaction| {
            let survey = Survey::of(transaction.document())?;
            Ok(Self::new(transaction, &survey, now, accept).rewrites)
        })?;
        Ok(self.summary)
    }
}

fn update_results(
    transaction: &mut Transaction,
    now: Option<DateTime>,
    accept: Accept,
) -> Result<Updated, Error> {
    let plan = Plan::new(
        transaction,
        &Survey::of(transaction.document())?,
        now,
        accept,
    );
    plan.carry_out(transaction, now, accept)
}

fn count_pages(transaction: &Transaction) -> Result<Pages, Error> {
    let pages = (transaction.context.paginate)(transaction.document())?.into_iter();
    Ok(pages
        .map(|(name, page)| (bookmarks::key(&name), page))
        .collect())
}

/// An edit does not fail because its document cannot be laid out.
fn update_pages(transaction: &mut Transaction, tables: Option<&[usize]>) -> Result<usize, Error> {
    let Ok(pages) = count_pages(transaction) else {
        let warning = "the pages could not be counted, so page numbers in fields may be old or missing; \
                       update them in Word";
        transaction.result.warnings.push(warning.to_owned());
        return Ok(0);
    };
    write_pages(transaction, tables, &|key| pages.get(key).cloned())
}

/// Updates the `PAGEREF` fields of some tables of contents, by their order, or else all of them.
/// Returns how many have changed.
fn write_pages(
    transaction: &mut Transaction,
    tables: Option<&[usize]>,
    page_of: &dyn Fn(&str) -> Option<String>,
) -> Result<usize, Error> {
    if tables.is_some_and(<[_]>::is_empty) {
        return Ok(0);
    }
    let plan = |transaction: &Transaction| {
        let survey = Survey::of(transaction.document())?;
        let all = Vec::from_iter(contents::tables(&survey));
        let fields = match tables {
            Some(tables) => {
                let starts = tables.iter().filter_map(|table| all.get(*table));
                Vec::from_iter(
                    starts.flat_map(|&start| &survey.fields[start..survey.fields[start].next]),
                )
            }
            None => Vec::from_iter(&survey.fields),
        };
        let (mut rewrites, mut count) = (Rewrites::new(transaction), 0);
        for field in fields
            .into_iter()
            .filter(|field| !field.is_fixed && !field.is_in_code)
        {
            let instruction = &field.instruction;
            let name = instruction
                .argument()
                .filter(|_| instruction.name == "PAGEREF" && !instruction.has('p'));
            let page = name.and_then(|name| page_of(&bookmarks::key(name)));
            if let Some(page) = page
                .map(|page| instruction.write_text(&page))
                .filter(|page| !survey.shows(field, page))
            {
                count += usize::from(rewrites.set_result(&survey, field, &page));
            }
        }
        Ok((rewrites, count))
    };
    let (rewrites, count) = plan(transaction)?;
    rewrites.apply(transaction, |transaction| Ok(plan(transaction)?.0))?;
    Ok(count)
}
