//! Builds the XML of parsed Markdown.

use std::collections::hash_map::{Entry, HashMap};

use pulldown_cmark::Alignment;

use super::bookmarks::Anchors;
use super::compose::{Setting, hyperlink};
use super::fields::pending;
use super::lists::{self, Marker};
use super::markdown::{Block, Content, Notes, Object, Span, Table, make_link};
use super::notes::NewNotes;
use super::pictures::{self, Stored};
use super::styles::{Style, border, quote_bar};
use crate::Error;
use crate::edit::place::sections;
use crate::edit::transaction::parts::NewRelationships;
use crate::edit::transaction::text_boxes::is_boxed;
use crate::edit::transaction::{ROOT, Transaction};
use crate::read::conventions::INDENT;
use crate::wml::bookmarks;
use crate::wml::direction;
use crate::wml::numbering::LEVELS;
use crate::wml::runs::{field, run_content};
use crate::xml::{Dialect, Xml, w};

/// A generous character of body text, and the margins of a cell.
const CHARACTER: i64 = 120;
const PADDING: i64 = 260;
/// The characters of a word past which it is broken, rather than given room.
const LONG_WORD: usize = 20;

fn block_style(block: &Block) -> Option<Style> {
    match block.content {
        Content::Heading(level, _) => Some(Style::Heading(level)),
        Content::Code(_) => Some(Style::CodeBlock),
        Content::Table(_) => Some(Style::Table),
        Content::Caption(_) => Some(Style::Caption),
        Content::Text(_) if block.quoted => Some(Style::Quote),
        Content::Text(_) if block.item.is_some() => Some(Style::List),
        Content::Text(_) | Content::Rule | Content::PageBreak | Content::Contents(_) => None,
    }
}

/// A caption stays on the page of the picture above it, or of the table below it.
fn belong_together(first: &Block, second: &Block) -> bool {
    match (&first.content, &second.content) {
        (Content::Text(spans), Content::Caption(_)) => {
            (spans.iter()).any(|span| matches!(span.object, Some(Object::Image(_))))
        }
        (Content::Caption(_), Content::Table(_)) => true,
        _ => false,
    }
}

fn span_style(span: &Span) -> Option<Style> {
    match (span.marks.code, &span.link) {
        (true, _) => Some(Style::Code),
        (false, Some(_)) => Some(Style::Link),
        (false, None) => None,
    }
}

fn cell_style(row: usize) -> Style {
    match row {
        0 => Style::TableHeading,
        _ => Style::TableText,
    }
}

/// Builds blocks, once the document has every style and list that they use.
pub struct Writer<'a, 't> {
    transaction: &'a mut Transaction<'t>,
    /// The room for tables and pictures.
    width: i64,
    /// Whether `{page}` and `{pages}` are fields.
    in_header_or_footer: bool,
    pictures: HashMap<&'a str, Option<Stored>>,
    definitions: &'a Notes,
    anchors: &'a Anchors,
    notes: Option<NewNotes<'a>>,
    dialect: Dialect,
    styles: HashMap<Style, String>,
    lists: HashMap<Marker, i64>,
    /// The level of the item whose list is continued.
    first_level: usize,
    /// The part's new relationships, which are present only when there are links or pictures.
    links: Option<NewRelationships>,
}

impl<'a, 't> Writer<'a, 't> {
    pub fn prepare(
        transaction: &'a mut Transaction<'t>,
        blocks: &'a [Block],
        definitions: &'a Notes,
        anchors: &'a Anchors,
        setting: &Setting,
    ) -> Result<Self, Error> {
        let mut needed = Vec::new();
        let mut spans: Vec<&Span> = Vec::new();
        for block in blocks {
            needed.extend(block_style(block));
            if let Content::Table(table) = &block.content {
                needed.extend((0..table.rows.len()).map(cell_style));
            }
            spans.extend(block.spans());
        }
        transaction.check_growth(0, blocks.len() + 2 * spans.len())?;
        needed.extend(spans.iter().copied().filter_map(span_style));
        let mut styles = HashMap::new();
        for style in needed {
            if let Entry::Vacant(entry) = styles.entry(style) {
                entry.insert(style.ensure(transaction)?);
            }
        }
        let items = blocks.iter().filter_map(|block| block.item);
        let mut markers: Vec<_> = items.map(|item| (item.marker, item.level)).collect();
        let first = markers.first().map(|it| it.0);
        let joined = first.and_then(|marker| {
            Some((
                marker,
                lists::joined(transaction, setting.neighbour.as_ref()?, marker)?,
            ))
        });
        markers.retain(|it| joined.as_ref().is_none_or(|joined| joined.0 != it.0));
        let first_level = joined.map_or(0, |(_, (_, level))| level);
        for (_, level) in &mut markers {
            *level = (*level + first_level).min(LEVELS - 1);
        }
        let mut lists = lists::define(transaction, &markers)?;
        lists.extend(joined.map(|(marker, (id, _))| (marker, id)));

        let part = &setting.span.part;
        let has_image = spans
            .iter()
            .any(|it| matches!(it.object, Some(Object::Image(_))));
        let linked = has_image || spans.iter().any(|span| span.link.is_some());
        let mut notes = None;
        if spans
            .iter()
            .any(|it| matches!(it.object, Some(Object::Note(_))))
        {
            if *part != transaction.document().main || is_boxed(transaction, setting.span)? {
                return Err(Error::invalid_operation(
                    "Word allows footnotes only in the body",
                ));
            }
            notes = Some(NewNotes::begin(transaction)?);
        }
        let is_contents = |block: &Block| matches!(block.content, Content::Contents(_));
        if *part != transaction.document().main && blocks.iter().any(is_contents) {
            return Err(Error::invalid_operation(
                "a table of contents belongs in the body",
            ));
        }
        let measured = has_image
            || blocks
                .iter()
                .any(|it| matches!(it.content, Content::Table(_)));
        Ok(Self {
            width: if measured {
                sections::room(transaction, setting.span)?
            } else {
                0
            },
            in_header_or_footer: matches!(transaction.element(part, ROOT)?.local(), "hdr" | "ftr"),
            dialect: transaction.document().dialect,
            links: (linked.then(|| NewRelationships::begin(transaction, part))).transpose()?,
            pictures: HashMap::new(),
            transaction,
            definitions,
            anchors,
            notes,
            styles,
            lists,
            first_level,
        })
    }

    pub fn write(mut self, blocks: &'a [Block], mut after_table: bool) -> Result<Vec<Xml>, Error> {
        let mut out: Vec<Xml> = Vec::new();
        for (index, block) in blocks.iter().enumerate() {
            if index > 0
                && belong_together(&blocks[index - 1], block)
                && let Some(earlier) = out.last_mut()
            {
                earlier.ensure("pPr").put(w("keepNext"));
            }
            if let Content::Contents(listed) = &block.content {
                out.push(listed.empty_table(self.transaction.is_tracked()));
                self.transaction.new_fields.insert(listed.code());
            } else if let Content::Table(table) = &block.content {
                // Word fuses tables that touch.
                out.extend(out.last().is_some_and(|it| it.is("tbl")).then(|| w("p")));
                out.push(self.table(table, block.depth, self.width)?);
            } else {
                out.push(self.paragraph(block, after_table)?);
            }
            after_table = matches!(block.content, Content::Table(_));
        }
        if let Some(links) = self.links {
            links.finish(self.transaction)?;
        }
        if let Some(notes) = self.notes {
            notes.finish(self.transaction, self.anchors)?;
        }
        Ok(out)
    }

    fn style(&self, element: &'static str, style: Style) -> Xml {
        w(element).val(&self.styles[&style])
    }

    fn paragraph(&mut self, block: &'a Block, after_table: bool) -> Result<Xml, Error> {
        let style = block_style(block);
        let mut properties = w("pPr").children(style.map(|style| self.style("pStyle", style)));

        let mut indent = w("ind").set(self.dialect.start(), INDENT * block.depth as i64);
        let mut implied_depth = usize::from(style == Some(Style::Quote));
        if let Some(item) = block.item {
            let list = w("numId").val(self.lists[&item.marker]);
            let level = (item.level + self.first_level).min(LEVELS - 1);
            let numbering = w("numPr").children([w("ilvl").val(level), list]);
            let tight = w("contextualSpacing").val(u8::from(!item.loose));
            properties = properties
                .child(numbering)
                .children((item.loose || block.quoted).then_some(tight));
            indent = indent.set("hanging", INDENT);
            implied_depth = item.level + 1;
        }
        let bar = (block.quoted && style != Some(Style::Quote)).then(quote_bar);
        let rule = matches!(block.content, Content::Rule).then(|| border("bottom", 6, 1));
        // A table has no space of its own below it. A heading brings enough.
        let gap = after_table && !matches!(block.content, Content::Heading(..));
        let properties = properties
            .children((block.depth != implied_depth).then_some(indent))
            .children(w("pBdr").children(bar).children(rule).unless_childless())
            .children(gap.then(|| w("spacing").set("before", 200)));

        let paragraph = w("p").children(properties.unless_childless());
        match &block.content {
            Content::Text(spans) | Content::Heading(_, spans) | Content::Caption(spans) => {
                let name = self.anchors.of_heading(block);
                let ends = name.map(|name| bookmarks::ends(self.transaction.serial(), name));
                let (start, end) = ends.unzip();
                Ok(self.inline(paragraph.children(start), spans)?.children(end))
            }
            Content::Code(code) => Ok(paragraph.child(w("r").children(run_content(code)))),
            Content::PageBreak => Ok(paragraph.child(w("r").child(w("br").set("type", "page")))),
            Content::Rule | Content::Table(_) | Content::Contents(_) => Ok(paragraph),
        }
    }

    fn inline(&mut self, mut paragraph: Xml, spans: &'a [Span]) -> Result<Xml, Error> {
        crate::stop::poll();
        for group in spans.chunk_by(|left, right| left.link == right.link) {
            let mut runs = Vec::new();
            for span in group {
                runs.extend(self.runs(span)?);
            }
            paragraph = match (&group[0].link, &mut self.links) {
                (Some(link), Some(links)) => {
                    let mut element = hyperlink(link, links);
                    if let Some(name) = self.anchors.of_link(&link.address) {
                        element.assign("anchor", name);
                    }
                    paragraph.child(element.children(runs))
                }
                _ => paragraph.children(runs),
            };
        }
        if (spans.iter()).any(|span| direction::has_right_to_left(&span.text)) {
            direction::mark_paragraph(&mut paragraph);
        }
        Ok(paragraph)
    }

    fn runs(&mut self, span: &'a Span) -> Result<Vec<Xml>, Error> {
        let run = self.run(span);
        let image = match (&span.object, &mut self.notes) {
            (Some(Object::Image(image)), _) => image,
            (Some(Object::Number(name)), _) => {
                return Ok(pending(self.transaction, format!("SEQ {name} \\* ARABIC")));
            }
            (Some(Object::Note(label)), Some(notes)) => {
                return Ok(vec![
                    notes.mark(self.definitions.get(label).map_or(&[], |it| it)),
                ]);
            }
            _ if self.in_header_or_footer && !span.marks.code => {
                return Ok(with_page_fields(&run, &span.text));
            }
            _ => return Ok(vec![run.children(run_content(&span.text))]),
        };
        let links = self.links.as_mut().expect("`prepare` saw every picture");
        let stored = match self.pictures.entry(&image.source) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(pictures::store(self.transaction, &image.source, links)?)
            }
        };
        if let Some(stored) = stored {
            return Ok(vec![run.child(pictures::drawing(
                self.transaction,
                stored,
                image,
                self.width,
            ))]);
        }
        // Nothing is fetched. In an edit, a name without bytes is a mistake that can be put right.
        if !self.transaction.is_creating && !image.source.contains("://") {
            return Err(pictures::absent(&image.source));
        }
        let label = if image.alt.is_empty() {
            &image.source
        } else {
            &image.alt
        };
        let mut run = run.children(run_content(label));
        if let (None, Some(link)) = (&span.link, make_link(&image.source, "")?) {
            run.ensure("rPr")
                .put(w("rStyle").val(Style::Link.ensure(self.transaction)?));
            run = hyperlink(&link, links).child(run);
        }
        Ok(vec![run])
    }

    /// A run without content.
    fn run(&self, span: &Span) -> Xml {
        let marks = span.marks;
        let switches = [
            ("b", marks.bold),
            ("bCs", marks.bold),
            ("i", marks.italic),
            ("iCs", marks.italic),
            ("strike", marks.strike),
        ];
        // A run has one style, so linked code shows its link by a line of its own.
        let underline =
            (marks.underline || marks.code && span.link.is_some()).then(|| w("u").val("single"));
        let script =
            (marks.superscript.then_some("superscript")).or(marks.subscript.then_some("subscript"));
        let properties = w("rPr")
            .children(span_style(span).map(|style| self.style("rStyle", style)))
            .children(
                switches
                    .iter()
                    .filter(|(_, on)| *on)
                    .map(|(name, _)| w(name)),
            )
            .children(underline)
            .children(script.map(|it| w("vertAlign").val(it)));
        w("r").children(properties.unless_childless())
    }

    fn table(&mut self, table: &'a Table, depth: usize, text_width: i64) -> Result<Xml, Error> {
        let twips = |name, value: i64| w(name).set("w", value).set("type", "dxa");
        let indent = INDENT * depth as i64;
        let widths = column_widths(table, (text_width - indent).max(text_width / 2));
        let look = w("tblLook").set("firstRow", 1).set("noVBand", 1);
        let look = match self.dialect {
            // Word 2007 and some other readers know only the bit mask.
            Dialect::Transitional => look.val("0420"),
            Dialect::Strict => look,
        };
        let properties = w("tblPr")
            .children([self.style("tblStyle", Style::Table), look])
            .child(twips("tblW", widths.iter().sum()))
            .children((depth > 0).then(|| twips("tblInd", indent)))
            .children(has_long_word(table).then(|| w("tblLayout").set("type", "fixed")));
        let grid = w("tblGrid").children(widths.iter().map(|it| w("gridCol").set("w", it)));

        let mut element = w("tbl").children([properties, grid]);
        for (index, cells) in table.rows.iter().enumerate() {
            let header = || w("trPr").children([w("cantSplit"), w("tblHeader")]);
            let mut row = w("tr").children((index == 0).then(header));
            for ((spans, alignment), width) in cells.iter().zip(&table.alignments).zip(&widths) {
                self.width = (width - PADDING).max(PADDING);
                let side = match alignment {
                    Alignment::None => None,
                    Alignment::Left => Some(self.dialect.start()),
                    Alignment::Center => Some("center"),
                    Alignment::Right => Some(self.dialect.end()),
                };
                let properties = w("pPr")
                    .child(self.style("pStyle", cell_style(index)))
                    .children(side.map(|side| w("jc").val(side)));
                let paragraph = self.inline(w("p").child(properties), spans)?;
                row =
                    row.child(w("tc").children([w("tcPr").child(twips("tcW", *width)), paragraph]));
            }
            element = element.child(row);
        }
        self.width = text_width;
        Ok(element)
    }
}

/// If a table with a long word were left to fit its content, that would crush its other columns.
fn has_long_word(table: &Table) -> bool {
    let spans = table.rows.iter().flatten().flatten();
    let mut words = spans.flat_map(|span| span.text.split([' ', '\n']));
    words.any(|word| word.chars().count() > LONG_WORD)
}

/// Gives each column room for its longest word, and shares the rest by the length of its text.
fn column_widths(table: &Table, total: i64) -> Vec<i64> {
    let longest = |column: usize, separators: &[char], cap: usize| {
        let cell = |spans: &Vec<Span>| {
            let text: String = spans.iter().map(|span| &*span.text).collect();
            text.split(separators).map(|it| it.chars().count()).max()
        };
        let cells = table.rows.iter().filter_map(|row| row.get(column));
        cells.filter_map(cell).max().unwrap_or(0).clamp(1, cap) as i64
    };
    let columns = 0..table.alignments.len();
    let least = |column| PADDING + CHARACTER * longest(column, &[' ', '\n'], LONG_WORD);
    let least: Vec<i64> = columns.clone().map(least).collect();
    let weights: Vec<i64> = columns.map(|column| longest(column, &['\n'], 60)).collect();
    let (needed, weight): (i64, i64) = (least.iter().sum(), weights.iter().sum());
    let share = |(least, own): (&i64, &i64)| match total - needed {
        spare @ 0.. => least + spare * own / weight,
        _ => least * total / needed,
    };
    least.iter().zip(&weights).map(share).collect()
}

/// Copies of `run` that hold `text`, with fields for the page number and the number of pages.
fn with_page_fields(run: &Xml, text: &str) -> Vec<Xml> {
    let mut runs = Vec::new();
    let filled = |text: &str| run.clone().children(run_content(text));
    for piece in text.split_inclusive('}') {
        let fields = [("{page}", "PAGE"), ("{pages}", "NUMPAGES")].into_iter();
        let found = fields
            .into_iter()
            .find_map(|(name, code)| Some((piece.strip_suffix(name)?, code)));
        let plain = found.map_or(piece, |it| it.0);
        runs.extend((!plain.is_empty()).then(|| filled(plain)));
        if let Some((_, code)) = found {
            let mut parts = field(code, vec![filled("1")]);
            super::compose::inherit(&mut parts, run);
            runs.extend(parts);
        }
    }
    runs
}
