//! Tables of contents: real fields that Word can update. Only the lines that differ are rewritten.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::contents_lines::{Line, Marks, Table};
use super::results::Rewrites;
use super::{count_pages, write_pages};

use crate::edit::content::fields::Listed;
use crate::edit::op::{Op, Position, Toc};
use crate::edit::ops::blocks;
use crate::edit::place::target;
use crate::edit::transaction::parts::free_name;
use crate::edit::transaction::text_boxes::ancestors;
use crate::edit::transaction::{Span, Transaction};
use crate::wml::bookmarks;
use crate::wml::controls::Control;
use crate::wml::fields::survey::{Field, Survey};
use crate::wml::fields::{Contents, Entry, Evaluator, Instruction, StoredLine};
use crate::wml::runs::is_page_break;
use crate::xml::{Element, Xml};
use crate::{Error, ErrorKind, Place};

/// Inserts an empty table if `op` has a place. [`refresh`] fills it when the batch has run.
pub fn insert(transaction: &mut Transaction, op: &Toc) -> Result<(), Error> {
    if op.levels.is_some_and(|it| !(1..=9).contains(&it)) {
        return Err(Error::invalid_operation("\"levels\" is from 1 to 9"));
    }
    let is_word = |name: &str| !name.is_empty() && name.chars().all(char::is_alphanumeric);
    let listed = match (&op.captions, op.levels) {
        (None, levels) => levels.map_or(Listed::USUAL, Listed::Headings),
        (Some(name), None) if is_word(name) => Listed::Captions(name.clone()),
        (Some(_), _) => {
            let message = "give one word, such as \"Figure\", and no \"levels\"";
            return Err(Error::invalid_operation(message).in_field("captions"));
        }
    };
    let body = target::body(transaction)?;
    if op.place == Place::default() && op.position.is_none() {
        return set_levels(transaction, op);
    }
    let span = match &target::blocks(transaction, &op.place)?[..] {
        [span] if span.part == body.part => span.clone(),
        _ => return Err(Error::invalid_operation("name one place in the body")),
    };
    let before = matches!(op.position, Some(Position::Before | Position::Start));
    let table = listed.empty_table(transaction.is_tracked());
    blocks::put(transaction, span, before, vec![table])
}

/// Whether the table with this instruction is one that `op` is about.
fn is_meant(op: &Toc, instruction: &Instruction) -> bool {
    match &op.captions {
        Some(name) => (Contents(instruction).captions())
            .is_some_and(|own| own.to_lowercase() == name.to_lowercase()),
        None => !Contents(instruction).is_of_figures(),
    }
}

/// The `TOC` fields, by index.
pub fn tables<'s>(survey: &'s Survey) -> impl Iterator<Item = usize> + 's {
    let fields = survey.fields.iter().enumerate();
    fields.filter_map(|(index, field)| (field.instruction.name == "TOC").then_some(index))
}

/// The index of each `TOC` field, with how many that have its code come before it.
pub fn ranked_tables<'s>(survey: &'s Survey) -> impl Iterator<Item = (usize, usize)> + 's {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    tables(survey).map(move |index| {
        let rank = seen.entry(&survey.fields[index].code);
        (index, *rank.and_modify(|rank| *rank += 1).or_default())
    })
}

/// Fails if there is no table of contents.
fn set_levels(transaction: &mut Transaction, op: &Toc) -> Result<(), Error> {
    let survey = Survey::of(transaction.document())?;
    let fields = tables(&survey).map(|index| &survey.fields[index]);
    let fields = Vec::from_iter(fields.filter(|field| is_meant(op, &field.instruction)));
    if fields.is_empty() {
        let error = Error::new(
            ErrorKind::NoMatch,
            "there is no table of contents to refresh",
        );
        return Err(error.with_hint("say where to insert one"));
    }
    let recoded = fields
        .iter()
        .rev()
        .filter(|field| !field.is_fixed)
        .filter_map(|field| {
            let at = field.code.to_ascii_lowercase().find("\\o")?;
            let range = field.code[at..].replacen(
                field.instruction.value('o')?,
                &format!("1-{}", op.levels?),
                1,
            );
            Some((
                Marks::of(&survey, field)?,
                format!("{}{range}", &field.code[..at]),
            ))
        });
    for (marks, code) in Vec::from_iter(recoded) {
        transaction.refuse_tracked("changing the levels of a table of contents")?;
        marks.respell(transaction, &code)?;
    }
    Ok(())
}

/// The end of the operation `toc`. Returns the number of entries that the tables of contents list.
pub fn refresh(transaction: &mut Transaction, batch: &[Op]) -> Result<usize, Error> {
    let asked = Vec::from_iter(batch.iter().filter_map(|op| match op {
        Op::Toc(op) => Some(op),
        _ => None,
    }));
    let rebuilt = rebuild(transaction, &|code, _, _| {
        let instruction = Instruction::parse(code);
        (asked.iter().any(|op| is_meant(op, &instruction))).then(Drift::default)
    })?;
    if rebuilt.has_broken {
        let error =
            Error::unsupported("the table of contents ends outside the container where it begins");
        return Err(error.with_hint("update it in Word"));
    }
    if rebuilt.listed.is_empty() && !rebuilt.chosen.is_empty() {
        if let Some(name) = asked.iter().find_map(|op| op.captions.as_ref()) {
            let message = format!("no caption is numbered as \"{name:.60}\"");
            return Err(Error::new(ErrorKind::NoMatch, message)
                .with_hint("add one with the Markdown `Figure {#}: Title`"));
        }
        let error = Error::new(
            ErrorKind::NoMatch,
            "there is no heading for the table of contents to list",
        );
        return Err(error.with_hint("add headings first"));
    }
    if !rebuilt.paged.is_empty() {
        // The tables move the pages, so these are counted once they are written.
        let pages = count_pages(transaction)?;
        if rebuilt
            .paged
            .iter()
            .any(|anchor| !pages.contains_key(&bookmarks::key(anchor)))
        {
            let error = Error::unsupported("the page of a heading is not known");
            return Err(error.with_hint("update the table of contents in Word"));
        }
        write_pages(transaction, Some(&rebuilt.chosen), &|key| {
            pages.get(key).cloned()
        })?;
    }
    Ok(rebuilt.listed.len())
}

/// Picks a table by its code, by how many with that code come before it, and by what it is to list.
/// For one that it picks, it says what is to stay wrong there.
pub type Choose<'c> = &'c dyn Fn(&str, usize, &[Entry]) -> Option<Drift>;

/// Picks every table, to be put wholly right.
pub fn every_table(_: &str, _: usize, _: &[Entry]) -> Option<Drift> {
    Some(Drift::default())
}

/// How a table differed from its headings before a batch. Its author may have meant it so.
#[derive(Clone, Default)]
pub struct Drift {
    /// The level and the title of each entry that it lacked, or showed with other words.
    unlisted: HashSet<(u8, String)>,
    /// The titles of its lines that stood for no entry.
    extra: HashSet<String>,
}

impl Drift {
    /// Finds how the `TOC` field `index` differs from its entries. Gives nothing if not one of its
    /// lines is right.
    pub fn of(survey: &Survey, index: usize, entries: &[Entry]) -> Option<Self> {
        let mut drift = Self::default();
        if survey.lists(index, entries) {
            return Some(drift);
        }
        let stored = survey.stored_lines(index);
        let pairs = pair(
            survey,
            Contents(&survey.fields[index].instruction),
            &stored,
            entries,
        );
        let (mut is_paired, mut has_right_line) = (vec![false; stored.len()], false);
        for (entry, line) in entries.iter().zip(pairs) {
            if let Some(line) = line {
                is_paired[line] = true;
            }
            if line.is_some_and(|line| stored[line].shows(entry)) {
                has_right_line = true;
            } else {
                drift.unlisted.insert((entry.level, entry.title.clone()));
            }
        }
        let extra = stored
            .into_iter()
            .zip(is_paired)
            .filter(|(_, is_paired)| !is_paired);
        drift.extra.extend(extra.map(|(line, _)| line.title));
        has_right_line.then_some(drift)
    }

    /// Puts the `stored` lines that stood for no entry back among `lines`, where they were.
    fn keep_extra(&self, field: &Field, stored: &[StoredLine], lines: Vec<Line>) -> Vec<Line> {
        let extra = |range: Range<usize>| {
            let kept = range.filter(|at| self.extra.contains(&stored[*at].title));
            kept.map(|at| Line {
                entry: Entry {
                    paragraph: field.paragraph,
                    level: stored[at].level.unwrap_or(1),
                    title: stored[at].title.clone(),
                    page_prefix: String::new(),
                },
                anchor: stored[at].anchor.clone().unwrap_or_default(),
                page: stored[at].page.clone(),
                kept: Some(at),
            })
        };
        let (mut all, mut next) = (Vec::new(), 0);
        for line in lines {
            if let Some(kept) = line.kept {
                all.extend(extra(next..kept));
                next = kept + 1;
            }
            all.push(line);
        }
        all.extend(extra(next..stored.len()));
        all
    }
}

/// What [`rebuild`] has done. It names tables by their order among all `TOC` fields.
#[derive(Default)]
pub struct Rebuilt {
    pub chosen: Vec<usize>,
    pub changed: Vec<usize>,
    pub has_new_lines: bool,
    /// Whether a table is stored in a way that cannot be rewritten.
    has_broken: bool,
    /// The paragraph and the title of each entry.
    listed: HashSet<(usize, String)>,
    /// The bookmarks whose pages are shown.
    paged: Vec<String>,
}

/// What there is to do. Each step outdates the later ones, which are then planned again.
struct Plan {
    /// Fields that need three marks of their own, with their codes.
    misspelled: Vec<(Marks, String)>,
    /// The paragraphs that need a bookmark, in order.
    unmarked: BTreeMap<usize, Span>,
    titles: Rewrites,
    tables: Vec<Table>,
    outcome: Rebuilt,
}

/// Makes tables of contents list what they should. New lines have no page numbers yet.
pub fn rebuild(transaction: &mut Transaction, choose: Choose) -> Result<Rebuilt, Error> {
    let mut plan = Plan::new(transaction, choose)?;
    let changed = plan.outcome.changed.clone();
    if !plan.misspelled.is_empty() {
        for (marks, code) in plan.misspelled.iter().rev() {
            marks.respell(transaction, code)?;
        }
        plan = Plan::new(transaction, choose)?;
    }
    if !plan.unmarked.is_empty() {
        for heading in plan.unmarked.values().rev() {
            add_anchor(transaction, heading, "_Toc", None)?;
        }
        plan = Plan::new(transaction, choose)?;
    }
    if !plan.titles.is_empty() {
        plan.titles
            .apply(transaction, |transaction| Ok(Rewrites::new(transaction)))?;
        plan = Plan::new(transaction, choose)?;
    }
    for table in plan.tables.iter().rev() {
        table.write(transaction)?;
    }
    Ok(Rebuilt {
        changed,
        ..plan.outcome
    })
}

impl Plan {
    fn new(transaction: &Transaction, choose: Choose) -> Result<Self, Error> {
        let survey = Survey::of(transaction.document())?;
        let mut evaluator = Evaluator::new(&survey, None, &|_, _| false);
        let mut anchors: HashMap<usize, &str> = HashMap::new();
        for bookmark in survey
            .bookmarks
            .values()
            .filter(|bookmark| bookmark.name.starts_with("_Toc"))
        {
            let name = anchors.entry(bookmark.paragraph).or_default();
            *name = (*name).max(&bookmark.name);
        }
        let mut plan = Self {
            misspelled: Vec::new(),
            unmarked: BTreeMap::new(),
            titles: Rewrites::new(transaction),
            tables: Vec::new(),
            outcome: Rebuilt::default(),
        };
        for (order, (index, rank)) in ranked_tables(&survey).enumerate() {
            let code = &survey.fields[index].code;

            if let Some(entries) = evaluator.entries(index)
                && let Some(drift) = choose(code, rank, &entries)
            {
                plan.outcome.chosen.push(order);
                if plan.add(&survey, index, entries, &drift, &anchors) {
                    plan.outcome.changed.push(order);
                }
            }
        }
        Ok(plan)
    }

    /// Returns whether the table changes.
    fn add(
        &mut self,
        survey: &Survey,
        index: usize,
        entries: Vec<Entry>,
        drift: &Drift,
        anchors: &HashMap<usize, &str>,
    ) -> bool {
        let field = &survey.fields[index];
        let contents = Contents(&field.instruction);
        let Some(marks) = Marks::of(survey, field) else {
            self.outcome.has_broken = true;
            return false;
        };
        let stored = survey.stored_lines(index);
        let pairs = pair(survey, contents, &stored, &entries);

        let pages: HashMap<_, _> = stored
            .iter()
            .map(|line| (&line.title, &line.page))
            .collect();
        let (mut lines, mut is_reworded) = (Vec::new(), false);
        for (entry, kept) in entries.into_iter().zip(pairs) {
            let has_drifted = drift.unlisted.contains(&(entry.level, entry.title.clone()));
            if has_drifted && kept.is_none() {
                continue;
            }
            let old = kept.map(|kept| &stored[kept]);
            let own = old.and_then(|old| old.anchor.as_deref());
            let anchor = own.or(anchors.get(&entry.paragraph).copied());
            if anchor.is_none() && needs_anchor(contents, &entry) {
                let holder = &survey.holders[survey.paragraphs[entry.paragraph].holder];
                self.unmarked
                    .insert(entry.paragraph, Span::of(holder.part, &holder.path));
            }
            if let Some(old) = old.filter(|old| !has_drifted && !old.shows(&entry)) {
                let atoms = &survey.atoms[old.atoms.clone()];
                let after_title = &survey.text(old.atoms.clone())[old.title.len()..];
                self.titles
                    .set_text(survey, atoms, format!("{}{after_title}", entry.title));
                is_reworded = true;
            }
            let anchor = anchor.unwrap_or_default().to_owned();
            self.outcome
                .listed
                .insert((entry.paragraph, entry.title.clone()));
            self.outcome
                .paged
                .extend(contents.shows_page(entry.level).then(|| anchor.clone()));
            self.outcome.has_new_lines |= kept.is_none();
            let page = pages
                .get(&entry.title)
                .filter(|_| entry.page_prefix.is_empty());
            let page = page.map_or("", |page| page).to_owned();
            lines.push(Line {
                entry,
                anchor,
                page,
                kept,
            });
        }
        let lines = drift.keep_extra(field, &stored, lines);
        if lines.len() == stored.len() && lines.iter().all(|line| line.kept.is_some()) {
            return is_reworded;
        }
        if marks.are_plain() {
            self.tables
                .push(Table::new(survey, field, marks, &stored, lines));
        } else {
            self.misspelled.push((marks, field.code.clone()));
        }
        true
    }
}

fn needs_anchor(contents: Contents, entry: &Entry) -> bool {
    contents.0.has('h') || contents.shows_page(entry.level)
}

/// What a line stands for: the paragraph that it points to, or else only its words.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Subject<'t> {
    Paragraph(Option<usize>),
    Words(Vec<&'t str>),
}

/// For each entry, the stored line that stays as its line.
fn pair(
    survey: &Survey,
    contents: Contents,
    stored: &[StoredLine],
    entries: &[Entry],
) -> Vec<Option<usize>> {
    let old = Vec::from_iter(stored.iter().map(|line| match &line.anchor {
        Some(anchor) => {
            Subject::Paragraph(survey.bookmark(anchor).map(|bookmark| bookmark.paragraph))
        }
        None => Subject::Words(line.title.split_whitespace().collect()),
    }));
    let new = Vec::from_iter(entries.iter().map(|entry| {
        if needs_anchor(contents, entry) {
            return Subject::Paragraph(Some(entry.paragraph));
        }
        Subject::Words(entry.title.split_whitespace().collect())
    }));
    // Comparing is quadratic in the differences, so what only one side has is left out first.
    let shared = |own: &[Subject], other: &[Subject]| {
        let other: HashSet<_> = other.iter().collect();
        Vec::from_iter((0..own.len()).filter(|at| other.contains(&own[*at])))
    };
    let (old_at, new_at) = (shared(&old, &new), shared(&new, &old));
    let old = Vec::from_iter(old_at.iter().map(|at| &old[*at]));
    let new = Vec::from_iter(new_at.iter().map(|at| &new[*at]));
    let mut pairs = vec![None; entries.len()];
    let steps = capture_diff_slices(Algorithm::Patience, &old, &new);
    for step in steps.iter().filter(|step| step.tag() == DiffTag::Equal) {
        for (old, new) in step.old_range().zip(step.new_range()) {
            let (line, entry) = (&stored[old_at[old]], &entries[new_at[new]]);
            let fits = line.level.is_none_or(|level| level == entry.level)
                && survey.atoms[line.atoms.start].holder == line.holder
                && line.has_page_field == contents.shows_page(entry.level);
            pairs[new_at[new]] = fits.then_some(old_at[old]);
        }
    }
    pairs
}

/// Puts a hidden bookmark on a paragraph, and returns its name. It ends with the paragraph, or else
/// with the run that holds `last`.
pub(super) fn add_anchor(
    transaction: &mut Transaction,
    heading: &Span,
    prefix: &str,
    last: Option<&Element>,
) -> Result<String, Error> {
    let block = transaction.elements(heading)?[0].block_id();
    let stem = format!("{prefix}{:06}", block.map_or(0, |block| block.number()));
    let name = free_name(&stem, |name| {
        bookmarks::exists(transaction.document(), name).unwrap_or(false)
    });
    let (start, end) = bookmarks::ends(transaction.serial(), &name);
    // ECMA-376 17.5.2.44: a plain-text control holds nothing but text, so the bookmark goes around it.
    let control = ancestors(transaction, heading)?
        .iter()
        .position(|element| Control::of(element).is_some_and(|control| control.kind().is_plain()));
    if let Some(depth) = control {
        let control = Span::of(&heading.part, &heading.parent[..=depth]);
        let drafts = [vec![start], transaction.drafts(&control)?, vec![end]];
        return transaction
            .rewrite(&control, drafts.concat())
            .map(|()| name);
    }
    transaction.modify(&heading.part, &heading.path(), |_, heading| {
        // A heading may open with a page break, and belongs to the page after it.
        let nodes = heading.nodes_mut();
        let text = nodes
            .iter()
            .position(|node| node.descendants().any(|node| node.is("t")));
        let mut at = text.unwrap_or(usize::from(
            nodes.first().is_some_and(|first| first.is("pPr")),
        ));
        if let Some(opening) = text.and_then(|run| take_opening_break(&mut nodes[run])) {
            nodes.insert(at, opening);
            at += 1;
        }
        nodes.insert(at, start);
        let holds_last = |node: &Xml| {
            let mut origins = node.descendants().filter_map(Xml::origin);
            origins.any(|origin| last.is_some_and(|last| last.identity() == origin.identity()))
        };
        let after = nodes
            .iter()
            .position(holds_last)
            .map_or(nodes.len(), |at| at + 1);
        nodes.insert(after.max(at + 1), end);
        Ok(name)
    })
}

/// Takes what comes before a run's text, as a run of its own, if a page break is among that.
fn take_opening_break(run: &mut Xml) -> Option<Xml> {
    let text = run.nodes().iter().position(|node| node.is("t"))?;
    let mut before = run.nodes()[..text].iter().filter_map(Xml::origin);
    before.any(is_page_break).then_some(())?;
    let opening = run.shell().children(run.nodes()[..text].to_vec());
    let first = usize::from(run.w("rPr").is_some());
    run.nodes_mut().drain(first..text);
    Some(opening)
}
