//! What a table of contents or of figures lists, and what it lists now (ECMA-376 17.16.5.68).

use std::ops::{Range, RangeInclusive};

use super::Evaluator;
use crate::Story;
use crate::wml::fields::Instruction;
use crate::wml::fields::survey::{PARAGRAPH_END, Survey, english_heading, level_in_name};

/// The switches of a `TOC` field.
#[derive(Clone, Copy)]
pub struct Contents<'i>(pub &'i Instruction);

/// What one line of the table is to show.
#[derive(Clone, PartialEq, Eq)]
pub struct Entry {
    pub paragraph: usize,
    pub level: u8,
    /// The text of the line, with its number and without its page.
    pub title: String,
    /// What `\s` puts before the page number.
    pub page_prefix: String,
}

/// One paragraph of the stored result.
pub struct StoredLine {
    pub holder: usize,
    /// The level that its style gives, if that is one of Word's `toc` styles.
    pub level: Option<u8>,
    pub title: String,
    /// The atoms that `title` is the start of.
    pub atoms: Range<usize>,
    pub page: String,
    pub has_page_field: bool,
    /// The bookmark whose page it shows, or that it links to.
    pub anchor: Option<String>,
}

impl StoredLine {
    /// Whether it reads as the entry does. Programs differ in the tabs and spaces that they write.
    pub fn shows(&self, entry: &Entry) -> bool {
        self.level.is_none_or(|level| level == entry.level)
            && self
                .title
                .split_whitespace()
                .eq(entry.title.split_whitespace())
    }
}

impl<'i> Contents<'i> {
    /// The levels that a switch such as `\o "1-3"` names. Without a range, it names all.
    fn levels(self, switch: char) -> Option<RangeInclusive<u8>> {
        let range = self.0.value(switch).unwrap_or_default();
        let (low, high) = range.split_once('-').unwrap_or((range, range));
        let levels = low.trim().parse().unwrap_or(1)..=high.trim().parse().unwrap_or(9);
        self.0.has(switch).then_some(levels)
    }

    /// The deepest heading or outline level that it may list.
    pub fn depth(self) -> u8 {
        let of_outline = if self.0.has('u') { 9 } else { 0 };
        self.headings().map_or(of_outline, |levels| *levels.end())
    }

    /// The levels of the headings that it lists. A field that names no source lists them all.
    fn headings(self) -> Option<RangeInclusive<u8>> {
        let has_source = "acfltu".chars().any(|switch| self.0.has(switch));
        self.levels('o').or((!has_source).then_some(1..=9))
    }

    /// The names in `\t`, in lower case, each with its level.
    pub fn styles(self) -> Vec<(String, u8)> {
        let mut styles: Vec<(String, u8)> = Vec::new();
        for word in self
            .0
            .values('t')
            .flat_map(|list| list.split([',', ';']))
            .map(str::trim)
        {
            match (level_in_name(word, ""), styles.last_mut()) {
                (Some(level), Some(last)) => last.1 = level,
                _ => styles.push((word.to_lowercase(), 1)),
            }
        }
        let headings = styles
            .iter()
            .filter_map(|(name, level)| Some((english_heading(name)?, *level)));
        let headings = Vec::from_iter(headings);
        [styles, headings].concat()
    }

    /// The sequence whose captions it lists.
    pub fn captions(self) -> Option<&'i str> {
        self.0.value('c').or(self.0.value('a'))
    }

    /// Whether it lists no headings, but captions or the `TC` fields of another list.
    pub fn is_of_figures(self) -> bool {
        let is_other_list = self
            .0
            .value('f')
            .is_some_and(|list| !list.eq_ignore_ascii_case("c"));
        (self.0.has('c') || self.0.has('a') || is_other_list) && !self.0.has('o')
    }

    pub fn shows_page(self, level: u8) -> bool {
        self.levels('n')
            .is_none_or(|levels| !levels.contains(&level))
    }

    /// What stands between an entry and its page number.
    pub fn separator(self) -> &'i str {
        self.0.value('p').unwrap_or("\t")
    }

    /// The level of a `TC` field, if this table lists it. The list of a table of contents is `C`.
    fn level_of_entry(self, entry: &Instruction) -> Option<u8> {
        let list = |instruction: &Instruction| instruction.value('f').unwrap_or("C").to_uppercase();
        let level = entry
            .value('l')
            .and_then(|level| level_in_name(level, ""))
            .unwrap_or(1);
        let levels = self.levels('l').or(self.0.has('f').then_some(1..=9))?;
        (list(self.0) == list(entry) && levels.contains(&level)).then_some(level)
    }

    /// Tabs and line breaks become spaces, unless `\w` and `\x` keep them.
    fn flatten(self, text: &str) -> String {
        let is_lost = |character| {
            character == '\t' && !self.0.has('w') || character == '\n' && !self.0.has('x')
        };
        let text = text.trim();
        // Word keeps the tab after a number that was typed.
        match text
            .split_once('\t')
            .filter(|(number, _)| !number.contains(' '))
        {
            Some((number, rest)) => format!(
                "{}\t{}",
                number.replace(is_lost, " "),
                rest.replace(is_lost, " ")
            ),
            None => text.replace(is_lost, " "),
        }
    }
}

impl Evaluator<'_, '_> {
    /// What the `TOC` field `index` is to list. It gives `None` if the field must stay as it is.
    pub fn entries(&mut self, index: usize) -> Option<Vec<Entry>> {
        let (survey, own) = (self.survey, &self.survey.fields[index]);
        let contents = Contents(&own.instruction);
        if own.instruction.name != "TOC" || own.is_fixed || own.is_copy || own.is_in_code {
            return None;
        }
        own.end?;
        let scope = match own.instruction.value('b') {
            Some(name) => survey.bookmark(name)?.atoms.clone(),
            None => 0..usize::MAX,
        };
        self.spend(survey.paragraphs.len() + survey.fields.len())?;
        let listed_styles = contents.styles();
        let (mut entries, mut next_field) = (Vec::new(), 0);
        for (at, paragraph) in survey.paragraphs.iter().enumerate() {
            let first_field = next_field;
            next_field += survey.fields[next_field..]
                .iter()
                .take_while(|field| field.paragraph <= at)
                .count();
            let Range { start, end } = paragraph.atoms;
            let is_own = own.result.start <= end && start < own.result.end;
            let is_in_scope = scope.start <= end && start < scope.end;
            if is_own || !is_in_scope || !matches!(survey.story(at), Story::Body | Story::TextBox) {
                continue;
            }
            let fields = (first_field..next_field)
                .map(|field| &survey.fields[field])
                .filter(|field| !field.is_copy);
            let caption = contents.captions().and_then(|name| {
                let names_it = |own: &str| own.to_lowercase() == name.to_lowercase();
                fields.clone().find(|field| {
                    field.instruction.name == "SEQ"
                        && field.instruction.argument().is_some_and(names_it)
                })
            });
            let mut titles = Vec::new();
            if let Some(number) = caption.filter(|_| !own.instruction.has('c')) {
                let atoms = number.result.end.min(end)..end;
                let text = self.text(atoms.clone(), number.next..next_field.max(number.next))?;
                let text = text.trim_start_matches(|first: char| {
                    first.is_whitespace() || ":.-–—".contains(first)
                });
                titles.push((1, contents.flatten(text)));
            } else if let Some(level) = caption
                .map(|_| 1)
                .or_else(|| level_of(survey, contents, &listed_styles, at))
            {
                let text = contents.flatten(&self.paragraph_text(at)?);
                titles.push((level, with_number(survey, at, text)));
            } else if let Some((level, atoms)) = lead_in(survey, contents, at) {
                let text = contents.flatten(&self.text(atoms.clone(), self.fields_at(&atoms))?);
                titles.push((level, with_number(survey, at, text)));
            }
            for field in fields.filter(|field| field.instruction.name == "TC") {
                let title = field.instruction.argument().unwrap_or_default().trim();
                titles.extend(
                    contents
                        .level_of_entry(&field.instruction)
                        .map(|level| (level, title.to_owned())),
                );
            }
            for (level, title) in titles.into_iter().filter(|(_, title)| !title.is_empty()) {
                let page_prefix = own.instruction.value('s').map(|name| {
                    let separator = own.instruction.value('d').unwrap_or("-");
                    format!("{}{separator}", self.sequences.before(name, next_field))
                });
                entries.push(Entry {
                    paragraph: at,
                    level,
                    title,
                    page_prefix: page_prefix.unwrap_or_default(),
                });
            }
        }
        Some(entries)
    }
}

/// The level at which a table lists a paragraph for its style or its outline level.
fn level_of(
    survey: &Survey,
    contents: Contents,
    listed: &[(String, u8)],
    paragraph: usize,
) -> Option<u8> {
    let properties = survey.paragraphs[paragraph].properties?;
    let name = survey.style_name(paragraph);
    if let Some((_, level)) = listed.iter().find(|(listed, _)| *listed == name) {
        return Some(*level);
    }
    let headings = contents.headings();
    let level = match (
        level_in_name(&name, "heading"),
        survey.styles.outline_level(properties),
    ) {
        (Some(level), _) if headings.is_some() => level,
        _ if !contents.0.has('u') || survey.story(paragraph) != Story::Body => return None,
        (named, outlined) => outlined.or(named)?,
    };
    headings
        .is_none_or(|levels| levels.contains(&level))
        .then_some(level)
}

/// The level and the atoms of a heading that is only the first words of a paragraph: those are in
/// the character style that is linked to a heading's (ECMA-376 17.7.4.6).
fn lead_in(survey: &Survey, contents: Contents, paragraph: usize) -> Option<(u8, Range<usize>)> {
    let all = survey.paragraphs[paragraph].atoms.clone();
    let level_at = |atom: usize| {
        let style = survey
            .styles
            .chain(survey.atoms[atom].format, "rStyle")
            .next();
        level_in_name(
            &survey.styles.name(style, "link")?.to_lowercase(),
            "heading",
        )
    };
    let level = level_at(all.clone().next()?)?;
    let length = all
        .clone()
        .take_while(|atom| level_at(*atom) == Some(level))
        .count();
    (contents.levels('o')?.contains(&level)).then_some((level, all.start..all.start + length))
}

fn with_number(survey: &Survey, paragraph: usize, text: String) -> String {
    let number = survey.paragraphs[paragraph].number.as_ref();
    let Some(number) = number.filter(|number| !number.is_bullet && !text.is_empty()) else {
        return text;
    };
    let gap = match number.definition.value_of("suff").as_deref() {
        Some("space" | "nothing") => ' ',
        _ => '\t',
    };
    format!("{}{gap}{text}", number.text)
}

impl Survey<'_> {
    /// Whether the `TOC` field `index` has a line for each of these, and no other.
    pub fn lists(&self, index: usize, entries: &[Entry]) -> bool {
        let lines = self.stored_lines(index);
        lines.len() == entries.len()
            && lines
                .iter()
                .zip(entries)
                .all(|(line, entry)| line.shows(entry))
    }

    /// The lines of the `TOC` field `index` that have text.
    pub fn stored_lines(&self, index: usize) -> Vec<StoredLine> {
        let own = &self.fields[index];
        let contents = Contents(&own.instruction);
        let mut inner = self.fields[index + 1..own.next].iter().peekable();
        let mut lines = Vec::new();
        let mut start = own.result.start;
        for line in self.atoms[own.result.clone()].split(|atom| atom.text == PARAGRAPH_END) {
            let atoms = start..start + line.len();
            start = atoms.end + 1;
            let fields = Vec::from_iter(std::iter::from_fn(|| {
                inner.next_if(|field| field.result.start <= atoms.end)
            }));
            let text = self.text(atoms.clone());
            let Some(last) = line.last().filter(|_| !text.trim().is_empty()) else {
                continue;
            };
            let element = self.holders[last.holder].element;
            let style = self.styles.name(element.w("pPr"), "pStyle");
            let level = style.and_then(|name| level_in_name(&name.to_lowercase(), "toc"));
            let page_field = fields
                .iter()
                .rfind(|field| field.instruction.name == "PAGEREF");
            let is_page = |page: &str| {
                let is_numeral =
                    |character: char| character.is_numeric() || "ivxlcIVXLC-?".contains(character);
                page_field.is_some()
                    || contents.shows_page(level.unwrap_or(1)) && page.chars().all(is_numeral)
            };
            let split = text
                .rsplit_once(contents.separator())
                .filter(|(_, page)| is_page(page));
            let (title, page) = split.unwrap_or((&text, ""));
            let by_field = page_field
                .into_iter()
                .chain(&fields)
                .find_map(|field| field.instruction.bookmark());
            let by_link = || {
                element
                    .descendants()
                    .find_map(|link| link.w_attribute("anchor"))
            };
            lines.push(StoredLine {
                holder: last.holder,
                level,
                title: title.to_owned(),
                atoms,
                page: page_field.map_or(page.to_owned(), |field| self.text(field.result.clone())),
                has_page_field: page_field.is_some(),
                anchor: by_field.map(Into::into).or_else(by_link).map(String::from),
            });
        }
        lines
    }
}
