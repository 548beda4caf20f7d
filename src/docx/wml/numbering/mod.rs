//! Counts list items as Word does, to give each the label that Word shows (ECMA-376 17.9).

mod lists;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::numerals::{format_of, numeral};
use super::sections::Section;
use super::styles::{StyleKind, Styles};
use super::symbols::{is_symbol_font, to_unicode};
use crate::package::Index;
use crate::xml::Element;
use crate::{Document, Error};
use lists::{List, Lists, Positions, level_index};

/// Word's lists have this many levels.
pub const LEVELS: usize = 9;

/// The characters of a label's pattern that are used. Word allows fewer.
const MAX_PATTERN: usize = 255;

/// The number of the last item at each level, unless the level is to start again.
type Counters = [Option<i64>; LEVELS];

pub struct Label {
    /// The label as a read shows it. Every bullet of a symbol font is `•`.
    pub text: String,
    /// The label as it is printed, in the font of its level.
    pub printed: String,
    /// The `w:abstractNum` whose count it is part of.
    pub list: i64,
    pub level: usize,
    pub bullet: bool,
}

#[derive(Clone, Default)]
pub struct Numbering<'a> {
    lists: Lists<'a>,
    pub counts: ListCounts,
}

/// How far each list has been counted.
#[derive(Clone, Default)]
pub struct ListCounts {
    /// The counters of each `w:abstractNum`, by its id.
    counters: FxHashMap<i64, Counters>,
    /// Each list and level that has had an item.
    begun: FxHashSet<(i64, usize)>,
}

impl ListCounts {
    pub fn memory_bytes(&self) -> usize {
        self.counters.capacity() * size_of::<(i64, Counters)>()
            + self.begun.capacity() * size_of::<(i64, usize)>()
    }
}

impl<'a> Numbering<'a> {
    /// Only the first call for a document reads its lists, since the package keeps the index.
    pub fn of(document: &'a Document, styles: &Styles<'a>) -> Result<Self, Error> {
        let Some(part) = document.related_part("numbering")? else {
            return Ok(Self::default());
        };
        let package = &document.package;
        Ok(Self {
            lists: Lists::new(package.root(part)?, package.index(part)?, styles),
            ..Self::default()
        })
    }

    /// The lists below the root of a numbering part that is not the main part's.
    pub fn new(root: &'a Element, styles: &Styles<'a>) -> Self {
        Self {
            lists: Lists::new(root, Arc::new(Positions::of(root)), styles),
            ..Self::default()
        }
    }

    /// The `w:numId` and the level of a paragraph, from its own properties or else from its style.
    pub fn membership(
        &self,
        properties: Option<&Element>,
        styles: &Styles,
    ) -> Option<(i64, usize)> {
        if self.lists.is_empty() {
            return None;
        }
        let chain = || styles.ancestry(styles.applied(StyleKind::Paragraph, properties));
        let given = |name| {
            let value = |layer: &Element| layer.w("numPr")?.number_of(name);
            let inherited = || chain().find_map(|style| value(style.w("pPr")?));
            properties.and_then(value).or_else(inherited)
        };
        // ECMA-376 17.9.18: list zero takes away the numbering of a style.
        let id = given("numId").filter(|&id| id != 0)?;
        let list = self.lists.get(id)?;
        // ECMA-376 17.9.23: a level can name the style that is numbered by it.
        let level_of = |style: &Element| {
            let id = style.w_attribute("styleId")?;
            let names_it = |level: &Element| level.value_of("pStyle").as_ref() == Some(&id);
            (list.levels.iter()).position(|level| level.is_some_and(names_it))
        };
        let level = level_index(given("ilvl")).or_else(|| chain().find_map(level_of));
        Some((id, level.unwrap_or(0)))
    }

    pub fn is_item(&self, properties: Option<&Element>, styles: &Styles) -> bool {
        self.membership(properties, styles).is_some()
    }

    /// The `w:lvl` of one level of a list.
    pub fn level(&self, id: i64, level: usize) -> Option<&'a Element> {
        *self.lists.get(id)?.levels.get(level)?
    }

    /// The id of the `w:abstractNum` that a list is counted by.
    pub fn definition_id(&self, id: i64) -> Option<i64> {
        Some(self.lists.get(id)?.definition)
    }

    /// The number with which one level of a list starts.
    pub fn start(&self, id: i64, level: usize) -> i64 {
        self.lists.get(id).map_or(0, |list| list.start(level))
    }

    /// The `w:lvl` that a paragraph is numbered by.
    pub fn definition(&self, properties: Option<&Element>, styles: &Styles) -> Option<&'a Element> {
        let (id, level) = self.membership(properties, styles)?;
        self.level(id, level)
    }

    /// Counts the paragraph. Call it once for each, in order.
    pub fn label(&mut self, properties: Option<&Element>, styles: &Styles) -> Option<Label> {
        let (id, level) = self.membership(properties, styles)?;
        let list = self.lists.get(id)?;
        let definition = list.levels[level]?;
        let counters = self.count(id, &list, level);
        let printed = fill(definition, &list, counters);
        let bullet = is_bulleted(definition);
        let text = as_read(&printed, definition, bullet);
        (!text.is_empty()).then_some(Label {
            text,
            printed,
            list: list.definition,
            level,
            bullet,
        })
    }

    fn count(&mut self, id: i64, list: &List, level: usize) -> &Counters {
        let counters = self.counts.counters.entry(list.definition).or_default();
        // ECMA-376 17.9.26: an override starts the count again at the list's first item there.
        if list.restarts[level].is_some() && self.counts.begun.insert((id, level)) {
            counters[level] = None;
        }
        let next = counters[level].map(|last| last.saturating_add(1));
        counters[level] = next.or_else(|| Some(list.start(level)));
        for (other, counter) in counters.iter_mut().enumerate() {
            if other < level {
                // A level that is skipped counts as if it had had its first item.
                counter.get_or_insert_with(|| list.start(other));
            } else if other > level && counter.is_some() && list.is_restarted(other, level) {
                *counter = None;
            }
        }
        counters
    }
}

/// Whether a paragraph is counted and labelled if it is in a list. Word passes over a section
/// break that stands alone, as its own PDFs show.
pub fn is_counted(properties: Option<&Element>, is_blank: bool) -> bool {
    !is_blank || Section::ended_by(properties).is_none()
}

/// Whether a `w:lvl` gives bullets, and not numbers.
pub fn is_bulleted(level: &Element) -> bool {
    format_of(level).as_deref() == Some("bullet")
}

/// A level's pattern, in which `%1` to `%9` stand for the numbers of the levels (ECMA-376 17.9.11).
fn fill(definition: &Element, list: &List, counters: &Counters) -> String {
    let pattern = definition.value_of("lvlText").unwrap_or_default();
    let mut characters = pattern.chars().take(MAX_PATTERN).peekable();
    // ECMA-376 17.9.4: legal numbering writes every level in digits.
    let is_legal = definition.switch("isLgl") == Some(true);
    let mut text = String::new();
    while let Some(character) = characters.next() {
        match characters.next_if(|next| character == '%' && matches!(next, '1'..='9')) {
            Some(digit) => {
                let shown = digit as usize - '1' as usize;
                let format = list.levels[shown].and_then(format_of);
                let format = format.filter(|format| !is_legal || format == "decimalZero");
                let value = counters[shown].unwrap_or_else(|| list.start(shown));
                text.push_str(&numeral(value, format.as_deref().unwrap_or("decimal")));
            }
            None => text.push(character),
        }
    }
    text
}

/// What a label says outside the font of its level.
fn as_read(printed: &str, definition: &Element, bullet: bool) -> String {
    let font = (definition.w("rPr")).and_then(|format| format.w("rFonts")?.w_attribute("ascii"));
    let font = font.filter(|font| is_symbol_font(font));
    let read = |character: char| match font.as_ref().and_then(|font| to_unicode(font, character)) {
        Some(drawn) if !bullet || drawn == ' ' => drawn,
        Some(_) => '•',
        None if ('\u{E000}'..='\u{F8FF}').contains(&character) => '•',
        None if character.is_control() => ' ',
        None => character,
    };
    printed.trim().chars().map(read).collect()
}

/// The list that a paragraph or a style names itself, and does not inherit.
pub fn list_of(owner: &Element) -> Option<i64> {
    owner.w("pPr")?.w("numPr")?.number_of("numId")
}
