//! Adds and removes the paragraphs of a table of contents, around the marks of its field.

use std::collections::{HashMap, HashSet, hash_map};

use super::results::split_off;
use crate::Error;
use crate::edit::content::boundaries;
use crate::edit::content::compose::{inherit, plain_properties};
use crate::edit::content::styles::Style;
use crate::edit::place::sections::room;
use crate::edit::revisions::track;
use crate::edit::transaction::{Span, Transaction};
use crate::wml::blocks::{prepend, take_halves};
use crate::wml::fields::survey::{Field, Survey};
use crate::wml::fields::{Contents, Entry, FieldPart, Instruction, StoredLine};
use crate::wml::names::{is_annotation_reference, is_range_mark};
use crate::wml::revisions::{is_beside_formatting, is_removal};
use crate::wml::runs::{field, field_start, run_content};
use crate::wml::styles::Styles;
use crate::xml::{Element, Xml, w};

/// Where a field is stored.
pub struct Marks {
    /// The blocks from the paragraph of the field's beginning to that of its end.
    span: Span,
    begin: Element,
    separator: Option<Element>,
    end: Element,
}

impl Marks {
    /// There are none if its instruction spans paragraphs, or its ends are in different containers.
    pub fn of(survey: &Survey, field: &Field) -> Option<Self> {
        let end = field.end?;
        let [first, last] = [field.begin, end].map(|edge| {
            let holder = &survey.holders[edge.holder];
            Span::of(holder.part, &holder.path)
        });
        let code_ends = field.separator.unwrap_or(end);
        (first.parent == last.parent && code_ends.holder == field.begin.holder).then(|| Self {
            span: first.with(first.range.start..last.range.end),
            begin: field.begin.element.clone(),
            separator: field.separator.map(|separator| separator.element.clone()),
            end: end.element.clone(),
        })
    }

    /// Whether the field has three marks, and so can hold paragraphs.
    pub fn are_plain(&self) -> bool {
        self.separator.as_ref().and_then(FieldPart::of) == Some(FieldPart::Separate)
    }

    /// Gives the field three marks and this code. Its result stays.
    pub fn respell(&self, transaction: &mut Transaction, code: &str) -> Result<(), Error> {
        transaction.modify(
            &self.span.part,
            &self.span.path(),
            |transaction, paragraph| {
                let last = self.separator.as_ref().unwrap_or(&self.end);
                let rest = split_off(
                    transaction,
                    paragraph,
                    last.identity(),
                    self.separator.is_some(),
                );
                let old = split_off(transaction, paragraph, self.begin.identity(), false);
                let nodes = paragraph.nodes_mut();
                let all = || old.iter().flat_map(Xml::descendants);
                match all().find(|node| FieldPart::of_draft(node) == Some(FieldPart::Simple)) {
                    Some(simple) => nodes.extend(field(code, simple.nodes().to_vec())),
                    None => {
                        nodes.extend(all().filter(|node| is_range_mark(node.tag())).cloned());
                        nodes.extend(field_start(code));
                    }
                }
                nodes.extend(rest);
                Ok(())
            },
        )
    }
}

pub struct Line {
    pub entry: Entry,
    pub anchor: String,
    pub page: String,
    /// The index of the stored line that this one keeps, if it is not new.
    pub kept: Option<usize>,
}

/// A table of contents whose lines are to change.
pub struct Table {
    marks: Marks,
    instruction: Instruction,
    /// Which block of the span each stored line is. It is `None` for a line in a nested container.
    stored: Vec<Option<usize>>,
    /// The blocks that hold any of the stored lines.
    with_text: HashSet<usize>,
    /// A stored line for each level and number of tabs, whose look new lines take.
    models: HashMap<(u8, usize), Element>,
    lines: Vec<Line>,
}

/// Where the end of the field goes.
enum End {
    /// The field ends with these elements, which go at the end of the last line.
    InLine(Vec<Xml>),
    /// The field ends in the paragraph `closer`. With `is_joined`, the last line is to run on to it.
    Paragraph { closer: Xml, is_joined: bool },
}

/// Whether some content has more than the marks of fields and ranges.
fn shows(nodes: &[Xml]) -> bool {
    let mut all = nodes.iter().flat_map(Xml::descendants);
    all.any(|node| {
        matches!(node.tag(), "t" | "br" | "drawing" | "pict" | "sectPr")
            || is_annotation_reference(node.tag())
    })
}

/// A new paragraph with the properties of another, whose mark is an insertion if the edit is tracked.
fn split_from(transaction: &mut Transaction, other: &Xml, content: Vec<Xml>) -> Xml {
    let empty = w("p").children(other.w("pPr").map(plain_properties));
    let mut paragraph = track::inserted(transaction, vec![empty]).remove(0);
    paragraph.nodes_mut().extend(content);
    paragraph
}

fn take_content(paragraph: &mut Xml) -> Vec<Xml> {
    paragraph
        .nodes_mut()
        .extract_if(.., |node| !node.is("pPr"))
        .collect()
}

/// Deletes the mark of the last line, so that accepting ends it with the mark that the table has had.
fn join(transaction: &mut Transaction, line: &mut Xml, closer: &mut Xml) {
    let style = |paragraph: &Xml| Some(paragraph.w("pPr")?.w("pStyle")?.get("val")?.into_owned());
    if style(line) != style(closer) {
        let new = line.w("pPr").map_or(&[][..], Xml::nodes).iter();
        track::change_properties(transaction, closer, "pPr", true, |properties| {
            properties
                .nodes_mut()
                .retain(|old| is_beside_formatting(old.tag()));
            for property in new.clone().filter(|new| !is_beside_formatting(new.tag())) {
                properties.add(property.clone());
            }
        });
    }
    let content = take_content(line);
    *line = track::deleted(transaction, vec![line.clone()]).remove(0);
    line.nodes_mut().extend(content);
}

/// Gives the last line of a new table the tracked mark that the empty table had, whose id has been
/// reported. `tail` is the end of the field, which has been split from the rest of its insertion.
fn take_over(transaction: &mut Transaction, line: &mut Xml, insertion: Xml, tail: &[Xml]) {
    let mark = line.ensure("pPr").ensure("rPr");
    let replaced = mark.w("ins").and_then(|own| own.number("id"));
    mark.put(insertion);
    let changes = &mut transaction.result.changes;
    changes.retain(|id| Some(*id) != replaced);
    changes.extend(
        tail.iter()
            .filter(|node| node.is("ins"))
            .filter_map(|node| node.number("id")),
    );
}

impl Table {
    pub fn new(
        survey: &Survey,
        field: &Field,
        marks: Marks,
        stored: &[StoredLine],
        lines: Vec<Line>,
    ) -> Self {
        let is_of_figures = Contents(&field.instruction).is_of_figures();
        let models = stored.iter().rev().filter_map(|line| {
            let level = line.level.or(is_of_figures.then_some(1))?;
            let key = (level, line.title.matches('\t').count());
            Some((key, survey.holders[line.holder].element.clone()))
        });
        let block = |holder: usize| {
            let (index, parent) = survey.holders[holder].path.split_last()?;
            (parent == marks.span.parent).then(|| index - marks.span.range.start)
        };
        let atoms = stored
            .iter()
            .flat_map(|line| &survey.atoms[line.atoms.clone()]);
        Self {
            instruction: field.instruction.clone(),
            stored: stored.iter().map(|line| block(line.holder)).collect(),
            with_text: atoms.filter_map(|atom| block(atom.holder)).collect(),
            models: models.collect(),
            lines,
            marks,
        }
    }

    fn block_of(&self, line: Option<&Line>) -> Option<usize> {
        self.stored[line?.kept?]
    }

    /// The insertion of the paragraph's mark, if `blocks` are an empty table that is a tracked change
    /// itself. Such a table has nothing to bring back when its lines are rejected.
    fn insertion(&self, blocks: &[Xml]) -> Option<Xml> {
        match blocks {
            [paragraph] if self.stored.is_empty() => {
                paragraph.w("pPr")?.w("rPr")?.w("ins").cloned()
            }
            _ => None,
        }
    }

    /// Takes the end of the field from the last line, unless that stays last. `old` then holds only
    /// what comes before the paragraph that closes the field, if there is one.
    fn take_end(
        &self,
        transaction: &mut Transaction,
        old: &mut Vec<Xml>,
        is_line: bool,
        is_tracked: bool,
    ) -> End {
        let last = old.len() - 1;
        if !is_line {
            // An earlier tracked edit may have joined a line to the closing paragraph.
            let mut is_joined = false;
            for line in self
                .with_text
                .iter()
                .filter(|block| Some(**block) != self.block_of(self.lines.last()))
            {
                let mark = old[*line]
                    .w_mut("pPr")
                    .and_then(|properties| properties.w_mut("rPr"));
                is_joined |= mark.is_some_and(|mark| {
                    mark.nodes_mut()
                        .extract_if(.., |node| is_removal(node.tag()))
                        .count()
                        > 0
                });
            }
            let closer = old.remove(last);
            return End::Paragraph {
                closer,
                is_joined: is_joined && is_tracked && !self.lines.is_empty(),
            };
        }
        if self.block_of(self.lines.last()) == Some(last) {
            return End::InLine(Vec::new());
        }
        let tail = split_off(
            transaction,
            &mut old[last],
            self.marks.end.identity(),
            false,
        );
        let has_break = old[last]
            .w("pPr")
            .is_some_and(|properties| properties.w("sectPr").is_some());
        let stays_apart = shows(&tail) || has_break || self.lines.is_empty();
        if !stays_apart && !is_tracked {
            return End::InLine(tail);
        }
        let content = take_content(&mut old[last]);
        let line = split_from(transaction, &old[last], content);
        let mut closer = std::mem::replace(&mut old[last], line);
        closer.nodes_mut().extend(tail);
        End::Paragraph {
            closer,
            is_joined: !stays_apart,
        }
    }

    pub fn write(&self, transaction: &mut Transaction) -> Result<(), Error> {
        let Marks {
            span, separator, ..
        } = &self.marks;
        let mut old = transaction.drafts(span)?;
        let last = old.len() - 1;
        // An empty paragraph within the result stays, and so does a mark between paragraphs.
        let is_line = Vec::from_iter(old.iter().enumerate().map(|(at, block)| {
            last == 0 || block.is("tbl") || block.is("sdt") || self.with_text.contains(&at)
        }));
        let insertion = self.insertion(&old).filter(|_| transaction.is_tracked());
        let is_tracked = transaction.is_tracked() && insertion.is_none();
        let end = self.take_end(transaction, &mut old, is_line[last], is_tracked);

        // The start of the field leaves the first line, unless that stays first.
        let (mut blocks, mut head) = (Vec::new(), Vec::new());
        let is_displaced = is_line[0] && self.block_of(self.lines.first()) != Some(0);
        if let Some(separator) = separator.as_ref().filter(|_| is_displaced) {
            let result = split_off(transaction, &mut old[0], separator.identity(), true);
            head = take_content(&mut old[0]);
            old[0].nodes_mut().extend(result);
            if shows(&head) {
                blocks.push(split_from(transaction, &old[0], std::mem::take(&mut head)));
            }
        }

        let mut old = old.into_iter().zip(is_line).enumerate().peekable();
        blocks.extend(
            old.next_if(|(_, (_, is_line))| !is_line)
                .map(|(_, (opener, _))| opener),
        );
        let (mut dropped, mut last_line) = (Vec::new(), 0);
        let width = room(transaction, span)?;
        let mut looks = HashMap::new();
        for line in self.lines.iter().map(Some).chain([None]) {
            let kept = self.block_of(line);
            if let (Some(line), None) = (line, kept) {
                let paragraph = self.paragraph(transaction, line, width, &mut looks)?;
                blocks.extend(track::inserted(transaction, vec![paragraph]));
                last_line = blocks.len() - 1;
                continue;
            }
            while let Some((at, (block, is_line))) =
                old.next_if(|(at, _)| kept.is_none_or(|kept| *at <= kept))
            {
                if !is_line || Some(at) == kept {
                    last_line = if is_line { blocks.len() } else { last_line };
                    blocks.push(block);
                } else if is_tracked {
                    blocks.extend(track::deleted(transaction, vec![block]));
                } else {
                    dropped.push(block);
                }
            }
        }
        match end {
            End::InLine(tail) => {
                if let Some(insertion) = insertion {
                    take_over(transaction, &mut blocks[last_line], insertion, &tail);
                }
                blocks[last_line].nodes_mut().extend(tail);
            }
            End::Paragraph {
                mut closer,
                is_joined,
            } => {
                if is_joined {
                    join(transaction, &mut blocks[last_line], &mut closer);
                }
                blocks.push(closer);
            }
        }
        if let Some(first) = blocks.iter_mut().find(|block| block.is("p")) {
            prepend(first, head);
        }
        let halves = take_halves(&mut dropped);
        boundaries::splice(transaction, span, blocks, halves)
    }

    /// `looks` has the style of each level so far, and whether it sets its own tabs.
    fn paragraph(
        &self,
        transaction: &mut Transaction,
        Line {
            entry,
            anchor,
            page,
            ..
        }: &Line,
        width: i64,
        looks: &mut HashMap<u8, (String, bool)>,
    ) -> Result<Xml, Error> {
        let contents = Contents(&self.instruction);
        let run = |text: &str| w("r").children(run_content(text));
        let (mut title, mut number) = (vec![run(&entry.title)], Vec::new());
        if contents.shows_page(entry.level) {
            number.push(run(&format!(
                "{}{}",
                contents.separator(),
                entry.page_prefix
            )));
            let result = Vec::from_iter((!page.is_empty()).then(|| run(page)));
            number.extend(field(&format!("PAGEREF {anchor} \\h"), result));
        }
        let properties = match self
            .models
            .get(&(entry.level, entry.title.matches('\t').count()))
        {
            Some(model) => {
                let texts = || model.descendants().filter(|run| run.w("t").is_some());
                for (runs, model) in [(&mut title, texts().next()), (&mut number, texts().last())] {
                    if let Some(model) = model {
                        inherit(runs, &model.into());
                    }
                }
                model
                    .w("pPr")
                    .map(|properties| plain_properties(&properties.into()))
            }
            None => Some(self.properties(transaction, entry, width, looks)?),
        };
        title.append(&mut number);
        if self.instruction.has('h') {
            title = vec![
                w("hyperlink")
                    .set("anchor", anchor)
                    .set("history", 1)
                    .children(title),
            ];
        }
        Ok(w("p").children(properties).children(title))
    }

    fn properties(
        &self,
        transaction: &mut Transaction,
        entry: &Entry,
        width: i64,
        looks: &mut HashMap<u8, (String, bool)>,
    ) -> Result<Xml, Error> {
        if let hash_map::Entry::Vacant(look) = looks.entry(entry.level) {
            let is_of_captions =
                Contents(&self.instruction).is_of_figures() && !self.instruction.has('f');
            let style = if is_of_captions {
                Style::Figures
            } else {
                Style::Contents(entry.level)
            };
            let id = style.ensure(transaction)?;
            let styles = Styles::of(transaction.document())?;
            let has_tabs = styles
                .get(&id)
                .and_then(|style| style.w("pPr")?.w("tabs"))
                .is_some();
            look.insert((id, has_tabs));
        }
        let (style, has_tabs) = &looks[&entry.level];
        let dialect = transaction.document().dialect;
        // Word leaves room for the number: about this many twips for each level and each character.
        let after_number = entry.title.split_once('\t').map(|(number, _)| {
            let position = 240 * usize::from(entry.level) + 120 * number.chars().count().min(20);
            w("tab").val(dialect.start()).set("pos", position)
        });
        let at_margin = (!has_tabs).then(|| {
            w("tab")
                .val(dialect.end())
                .set("leader", "dot")
                .set("pos", width)
        });
        let tabs = w("tabs").children(after_number).children(at_margin);
        Ok(w("pPr")
            .child(w("pStyle").val(style))
            .children(tabs.unless_childless()))
    }
}
