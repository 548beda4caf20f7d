//! Finds a numbered clause by its label, and the blocks that belong to it.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::package::Remembered;
use crate::read::conventions::Role;
use crate::story::search::shorten;
use crate::wml::cascade::Cascade;
use crate::wml::fields::survey::Survey;
use crate::wml::numbering::Numbering;
use crate::xml::{Element, Ns, descend};
use crate::{BlockId, Document, Error, Story};

/// The words that people put before a label or leave out, as they please.
const NOUNS: [&str; 5] = ["section", "clause", "article", "paragraph", "§"];

/// A number that was typed, and not counted by Word: `3.`, `3.2`, `Section 3.2` or `Article IV`.
static TYPED: LazyLock<Regex> = LazyLock::new(|| {
    let nouns = NOUNS.join("|");
    let pattern = format!(
        r"(?i)^\s*(article\s+[ivxlc]+|(?:{nouns})\s*\d+(?:\.\d+)*|\d+(?:\.\d+)+|\d+\.)\.?(?:\s|$)"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// An estimate of the memory that one [`Line`] takes, with what it points to.
const LINE_BYTES: usize = 300;
/// The characters that an error shows of a clause.
const OPENING: usize = 30;

pub struct Clause<'c> {
    pub id: BlockId,
    pub opening: &'c str,
    line: usize,
}

/// A document's paragraphs, and which of them have each label.
pub struct Clauses {
    lines: Vec<Line>,
    /// The lines that have a label, by its [`key`] without any noun, and by their ids.
    by_label: HashMap<String, Vec<usize>>,
    by_id: HashMap<BlockId, usize>,
}

/// What is known about one paragraph of the [`Survey`].
struct Line {
    id: Option<BlockId>,
    is_in_body: bool,
    /// The path to it from the top of its part.
    path: Vec<usize>,
    /// The paragraph's full label, in the form of [`key`].
    label: Option<String>,
    item: Option<Item>,
    is_heading: bool,
    /// The paragraph's first words.
    opening: String,
}

/// The place of a paragraph in a list that Word counts.
#[derive(Clone, Copy)]
struct Item {
    list: i64,
    level: usize,
    /// The line that it is an item under.
    parent: Option<usize>,
}

impl Remembered for Clauses {
    fn memory_bytes(&self) -> usize {
        self.lines.len() * LINE_BYTES
    }
}

/// What is the same in all spellings of a label.
fn key(label: &str) -> String {
    let key = String::from_iter(label.split_whitespace()).to_lowercase();
    key.replace(".(", "(").trim_end_matches('.').to_owned()
}

fn without_noun(key: &str) -> &str {
    let rest = NOUNS.iter().find_map(|noun| key.strip_prefix(noun));
    rest.unwrap_or(key)
}

/// Whether the clause `later` comes next after `own`, or after one that `own` is part of.
fn succeeds(own: &str, later: &str) -> bool {
    let numbers = |key| -> Option<Vec<u32>> {
        let all = without_noun(key).split('.');
        all.map(|number| number.parse().ok()).collect()
    };
    let (Some(own), Some(later)) = (numbers(own), numbers(later)) else {
        return false;
    };
    // The clause after 3.9 may be 4.1, where no clause 4 is numbered.
    let same = own
        .iter()
        .zip(&later)
        .take_while(|(own, later)| own == later)
        .count();
    (own.get(same).zip(later.get(same))).is_some_and(|(own, later)| *later == own.saturating_add(1))
}

impl Line {
    fn of(survey: &Survey, at: usize) -> Self {
        let paragraph = &survey.paragraphs[at];
        let holder = &survey.holders[paragraph.holder];
        let text = survey.text(paragraph.atoms.clone());
        let role = Role::of(&survey.styles, paragraph.properties);
        Self {
            id: holder.element.block_id(),
            is_in_body: holder.story == Story::Body,
            path: holder.path.clone(),
            label: label_of(survey, at, &text),
            item: paragraph.number.as_ref().map(|number| Item {
                list: number.list,
                level: number.level,
                parent: number.parent,
            }),
            is_heading: matches!(role, Role::Heading(_)),
            opening: shorten(text.trim(), OPENING),
        }
    }

    /// How many levels of clauses are above it, if it has a number.
    fn depth(&self) -> Option<usize> {
        match self.item {
            Some(item) => Some(item.level),
            None => Some(self.label.as_ref()?.matches('.').count()),
        }
    }
}

fn label_of(survey: &Survey, at: usize, text: &str) -> Option<String> {
    if survey.story(at) != Story::Body || survey.style_name(at).starts_with("toc ") {
        return None;
    }
    let paragraph = &survey.paragraphs[at];
    if (paragraph.number.as_ref()).is_some_and(|number| !number.is_bullet) {
        let items = survey.full_number(at).into_iter().rev();
        let numbers = items.filter_map(|item| survey.paragraphs[item].number.as_ref());
        return Some(key(&String::from_iter(numbers.map(|it| &*it.text))));
    }
    let typed = TYPED.captures(text)?;
    // A cell that holds only a number is an amount.
    (paragraph.cell.is_none() || typed[0] != *text).then(|| key(&typed[1]))
}

impl Clauses {
    pub fn of(document: &Document) -> Result<Arc<Self>, Error> {
        let find = || Ok(Self::in_survey(&Survey::of(document)?));
        document.package.remember("", find)
    }

    fn in_survey(survey: &Survey) -> Self {
        let mut lines = Vec::from_iter((0..survey.paragraphs.len()).map(|at| Line::of(survey, at)));
        // The lines of a table of contents repeat the labels of the clauses.
        for contents in (survey.fields.iter()).filter(|field| field.instruction.name == "TOC") {
            let later = (survey.paragraphs.iter().zip(&mut lines)).skip(contents.paragraph);
            for (_, line) in later.take_while(|(own, _)| own.atoms.start < contents.result.end) {
                line.label = None;
            }
        }
        let (mut by_label, mut by_id) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (at, line) in lines.iter().enumerate() {
            if let Some((label, id)) = line.label.as_ref().zip(line.id) {
                let name = without_noun(label).to_owned();
                by_label.entry(name).or_default().push(at);
                by_id.insert(id, at);
            }
        }
        Self {
            lines,
            by_label,
            by_id,
        }
    }

    /// The clauses that have this id, or else this label. A label that Word counts comes before one
    /// that was typed, and a heading before other paragraphs.
    pub fn named(&self, name: &str) -> Vec<Clause<'_>> {
        let wanted = key(name);
        let by_id = name.parse().ok().and_then(|id| self.by_id.get(&id));
        let by_label = || self.by_label.get(without_noun(&wanted)).map(Vec::as_slice);
        let candidates = by_id.map(std::slice::from_ref).or_else(by_label);
        let candidates = candidates.unwrap_or_default().iter().copied();
        let rank = |at: usize| {
            let line = &self.lines[at];
            let is_exact = line.label.as_ref() == Some(&wanted);
            (is_exact, line.item.is_some(), line.is_heading)
        };
        let best = candidates.clone().map(rank).max();
        let clause = |line: usize| {
            Some(Clause {
                id: self.lines[line].id?,
                opening: &self.lines[line].opening,
                line,
            })
        };
        let chosen = candidates.filter(|at| Some(rank(*at)) == best);
        chosen.filter_map(clause).collect()
    }

    /// Whether the later line `at` is numbered as a part of the clause `own`.
    fn is_under(&self, own: usize, at: usize) -> bool {
        let rest = (self.lines[at]
            .label
            .as_ref()
            .zip(self.lines[own].label.as_ref()))
        .and_then(|(later, own)| without_noun(later).strip_prefix(without_noun(own)));
        let mut lineage = std::iter::successors(Some(at), |at| self.lines[*at].item?.parent);
        lineage.any(|item| item == own) || rest.is_some_and(|rest| rest.starts_with('.'))
    }

    /// Whether a later line that is not under the clause `own` begins what follows that clause.
    fn ends(&self, own: usize, at: usize) -> bool {
        let (own, later) = (&self.lines[own], &self.lines[at]);
        let lists = own.item.zip(later.item);
        let labels = own.label.as_ref().zip(later.label.as_ref());
        // A list within clause 3 may have an item 4, which is no clause.
        let is_comparable = |own_label: &str| lists.is_none() || own_label.contains('.');
        later.is_heading
            || labels.is_some_and(|(_, later)| later.starts_with("article"))
            || lists.is_some_and(|(own, later)| own.list == later.list)
            || labels.is_some_and(|(own, later)| is_comparable(own) && succeeds(own, later))
    }

    /// The last block of a clause that is no heading.
    pub fn end_of(&self, document: &Document, clause: &Clause) -> Result<BlockId, Error> {
        let (own, top) = (clause.line, document.package.top(&document.main)?);
        let mut members = Vec::new();
        let mut next = None;
        for (at, block) in self.later_blocks(top, own) {
            let is_own_block = self.lines[at].id == Some(block);
            if is_own_block && !self.is_under(own, at) && self.ends(own, at) {
                next = Some(&self.lines[at]);
                break;
            }
            members.push((at, block, is_own_block));
        }
        // After the last item of a list, text that is less indented goes on with what holds the list.
        if next.is_none_or(|next| next.is_heading || next.depth() != self.lines[own].depth()) {
            let cascade = Cascade::new(document)?;
            let numbering = Numbering::of(document, &cascade.styles)?;
            let indent = |at: usize| {
                let properties = descend(top, &self.lines[at].path).and_then(|it| it.w("pPr"));
                cascade.paragraph(&[], properties, &numbering).start.length
            };
            let items = members.iter().rposition(|(at, ..)| self.is_under(own, *at));
            let items = items.map_or(0, |last| last + 1);
            let outside = members[items..].iter().position(|&(at, _, is_own_block)| {
                is_own_block && indent(at) < indent(own) && !self.lines[at].opening.is_empty()
            });
            members.truncate(outside.map_or(members.len(), |outside| items + outside));
        }
        Ok(members.last().map_or(clause.id, |(_, block, _)| *block))
    }

    /// The lines after `own`, up to the end of its cell or of the body. Each comes with the block
    /// of that cell or body that is or holds it.
    fn later_blocks(&self, top: &Element, own: usize) -> impl Iterator<Item = (usize, BlockId)> {
        let path = |at: usize| &self.lines[at].path;
        let along = move |at: usize, depth: usize| descend(top, &path(at)[..depth]);
        let is_cell = |depth: &usize| along(own, *depth).is_some_and(|it| it.is(Ns::W, "tc"));
        let depth = (0..path(own).len()).rfind(is_cell).unwrap_or(0);
        let later = (own + 1..self.lines.len()).filter(|at| self.lines[*at].is_in_body);
        later
            .take_while(move |at| path(*at).starts_with(&path(own)[..depth]))
            .filter_map(move |at| {
                let mut depths = depth..=path(at).len();
                Some((at, depths.find_map(|depth| along(at, depth)?.block_id())?))
            })
    }
}
