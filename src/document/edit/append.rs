//! Adds Markdown to the end of the body, looking at no more of the body than its end.

use std::collections::hash_map::{Entry, HashMap};

use pulldown_cmark::Alignment;

use super::lists::{self, Marker};
use super::markdown::{self, Block, Content, Span, Table};
use super::parts::NewRelationships;
use super::run::run_content;
use super::styles::{Style, border, quote_bar};
use super::transaction::{ROOT, Transaction};
use crate::document::Error;
use crate::document::house::{INDENT, Link};
use crate::document::xml::{Dialect, Element, Fragment, Ns, Xml, w};

/// Word's limit on a link's tip and on the name that it jumps to, in characters.
const MAX_LINK_LABEL: usize = 255;
/// The text width of Word's default page, for a section that does not give one.
const DEFAULT_WIDTH: i64 = 9360;

/// Returns the number of blocks added.
pub fn append(transaction: &mut Transaction, markdown: &str) -> Result<usize, Error> {
    let blocks = markdown::parse(markdown)?;
    if blocks.is_empty() {
        return Ok(0);
    }
    let main = transaction.document().main.clone();
    let path = ensure_body(transaction, &main)?;
    let mut writer = Writer::prepare(transaction, &blocks)?;

    let body = transaction.element(&main, &path)?;
    let children = body.children();
    let last = children
        .iter()
        .rposition(|child| is_block(child) || child.is(Ns::W, "sectPr"));
    let section = last.filter(|&index| children[index].is(Ns::W, "sectPr"));
    let end = section.unwrap_or(children.len());
    let width = section.and_then(|index| text_width(&children[index]));
    let mut after_table = ends_with_table(&children[..end]);

    let mut xml = Fragment::default();
    for block in &blocks {
        let mut write = |element: Xml, dialect| element.write_to(body.scope(), dialect, &mut xml);
        let element = match &block.content {
            Content::Table(table) => {
                // Word fuses tables that touch.
                if after_table {
                    write(w("p"), writer.dialect);
                }
                writer.table(table, block.depth, width.unwrap_or(DEFAULT_WIDTH))
            }
            _ => writer.paragraph(block, after_table),
        };
        write(element, writer.dialect);
        after_table = matches!(block.content, Content::Table(_));
        transaction.check_growth(xml.xml.len(), 0)?;
    }
    if let Some(links) = writer.links {
        links.finish(transaction)?;
    }
    transaction.splice(&main, &path, end..end, xml)?;
    Ok(blocks.len())
}

fn ensure_body(transaction: &mut Transaction, main: &str) -> Result<[usize; 2], Error> {
    let children = transaction.element(main, ROOT)?.children();
    let found = children.iter().position(|child| child.is(Ns::W, "body"));
    let index = found.unwrap_or(children.len());
    if found.is_none() {
        transaction.push(main, &[w("body")])?;
    }
    Ok([ROOT[0], index])
}

fn is_block(element: &Element) -> bool {
    let names = ["p", "tbl", "sdt", "sdtContent", "customXml", "altChunk"];
    element.ns() == Ns::W && names.contains(&element.local())
}

fn ends_with_table(blocks: &[Element]) -> bool {
    let last = blocks.iter().rfind(|element| is_block(element));
    last.is_some_and(|last| match last.local() {
        "tbl" => true,
        "p" => false,
        _ => ends_with_table(last.children()),
    })
}

/// The width of one column of text.
fn text_width(section: &Element) -> Option<i64> {
    let margin = |side| {
        section
            .w("pgMar")
            .and_then(|margins| margins.w_length(side))
    };
    let margins: i64 = ["left", "right", "gutter"]
        .into_iter()
        .filter_map(margin)
        .sum();
    let columns = section.w("cols");
    let count = (columns.and_then(|it| it.w_number("num"))).map_or(1, |count| count.clamp(1, 45));
    let gap = columns.and_then(|it| it.w_length("space")).unwrap_or(720);
    let width = (section.w("pgSz")?.w_length("w")? - margins - gap * (count - 1)) / count;
    (width > 0).then_some(width)
}

fn block_style(block: &Block) -> Option<Style> {
    match block.content {
        Content::Heading(level, _) => Some(Style::Heading(level)),
        Content::Code(_) => Some(Style::CodeBlock),
        Content::Table(_) => Some(Style::Table),
        Content::Text(_) if block.quoted => Some(Style::Quote),
        Content::Text(_) if block.item.is_some() => Some(Style::List),
        Content::Text(_) | Content::Rule => None,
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
struct Writer {
    dialect: Dialect,
    styles: HashMap<Style, String>,
    lists: HashMap<Marker, i64>,
    /// Present only when there are links, since collecting the ids in use takes time.
    links: Option<NewRelationships>,
}

impl Writer {
    fn prepare(transaction: &mut Transaction, blocks: &[Block]) -> Result<Self, Error> {
        let mut needed = Vec::new();
        let mut spans: Vec<&Span> = Vec::new();
        for block in blocks {
            needed.extend(block_style(block));
            match &block.content {
                Content::Text(text) | Content::Heading(_, text) => spans.extend(text),
                Content::Table(table) => {
                    needed.extend((0..table.rows.len()).map(cell_style));
                    spans.extend(table.rows.iter().flatten().flatten());
                }
                Content::Code(_) | Content::Rule => {}
            }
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
        let markers: Vec<_> = items.map(|item| (item.marker, item.level)).collect();
        let lists = lists::define(transaction, &markers)?;
        let linked = spans.iter().any(|span| span.link.is_some());
        Ok(Self {
            dialect: transaction.document().dialect,
            styles,
            lists,
            links: (linked.then(|| NewRelationships::begin(transaction))).transpose()?,
        })
    }

    fn style(&self, element: &'static str, style: Style) -> Xml {
        w(element).val(&self.styles[&style])
    }

    fn paragraph(&mut self, block: &Block, after_table: bool) -> Xml {
        let style = block_style(block);
        let mut properties = w("pPr").children(style.map(|style| self.style("pStyle", style)));

        let mut indent = w("ind").set(self.dialect.start(), INDENT * block.depth as i64);
        let mut implied_depth = usize::from(style == Some(Style::Quote));
        if let Some(item) = block.item {
            let list = w("numId").val(self.lists[&item.marker]);
            let numbering = w("numPr").children([w("ilvl").val(item.level), list]);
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
            Content::Text(spans) | Content::Heading(_, spans) => self.inline(paragraph, spans),
            Content::Code(code) => paragraph.child(w("r").children(run_content(code))),
            Content::Rule | Content::Table(_) => paragraph,
        }
    }

    fn inline(&mut self, mut paragraph: Xml, spans: &[Span]) -> Xml {
        for group in spans.chunk_by(|left, right| left.link == right.link) {
            let link = group[0].link.as_deref().map(|link| self.hyperlink(link));
            let runs = group.iter().map(|span| self.run(span));
            paragraph = match link {
                Some(link) => paragraph.child(link.children(runs)),
                None => paragraph.children(runs),
            };
        }
        paragraph
    }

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
        let underline = (marks.code && span.link.is_some()).then(|| w("u").val("single"));
        let properties = w("rPr")
            .children(span_style(span).map(|style| self.style("rStyle", style)))
            .children(
                switches
                    .iter()
                    .filter(|(_, on)| *on)
                    .map(|(name, _)| w(name)),
            )
            .children(underline);
        (w("r").children(properties.unless_childless())).children(run_content(&span.text))
    }

    fn hyperlink(&mut self, link: &Link) -> Xml {
        let label = |text: &str| text.chars().take(MAX_LINK_LABEL).collect::<String>();
        let links = self.links.as_mut().expect("`prepare` saw every link");
        let element = match link.address.strip_prefix('#') {
            Some(bookmark) => w("hyperlink").set("anchor", label(bookmark)),
            None => w("hyperlink").attribute(Ns::R, "id", links.link(&link.address)),
        };
        match link.title.as_str() {
            "" => element,
            title => element.set("tooltip", label(title)),
        }
    }

    fn table(&mut self, table: &Table, depth: usize, text_width: i64) -> Xml {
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
            .children((depth > 0).then(|| twips("tblInd", indent)));
        let grid = w("tblGrid").children(widths.iter().map(|it| w("gridCol").set("w", it)));

        let mut element = w("tbl").children([properties, grid]);
        for (index, cells) in table.rows.iter().enumerate() {
            let header = || w("trPr").children([w("cantSplit"), w("tblHeader")]);
            let mut row = w("tr").children((index == 0).then(header));
            for ((spans, alignment), width) in cells.iter().zip(&table.alignments).zip(&widths) {
                let side = match alignment {
                    Alignment::None => None,
                    Alignment::Left => Some(self.dialect.start()),
                    Alignment::Center => Some("center"),
                    Alignment::Right => Some(self.dialect.end()),
                };
                let properties = w("pPr")
                    .child(self.style("pStyle", cell_style(index)))
                    .children(side.map(|side| w("jc").val(side)));
                let paragraph = self.inline(w("p").child(properties), spans);
                row =
                    row.child(w("tc").children([w("tcPr").child(twips("tcW", *width)), paragraph]));
            }
            element = element.child(row);
        }
        element
    }
}

/// Gives each column room for its longest word, and shares the rest by the length of its text.
fn column_widths(table: &Table, total: i64) -> Vec<i64> {
    // A generous character of body text, and the margins of a cell.
    const CHARACTER: i64 = 120;
    const PADDING: i64 = 260;
    let longest = |column: usize, separators: &[char], cap: usize| {
        let cell = |spans: &Vec<Span>| {
            let text: String = spans.iter().map(|span| &*span.text).collect();
            text.split(separators).map(|it| it.chars().count()).max()
        };
        let cells = table.rows.iter().filter_map(|row| row.get(column));
        cells.filter_map(cell).max().unwrap_or(0).clamp(1, cap) as i64
    };
    let columns = 0..table.alignments.len();
    let least = |column| PADDING + CHARACTER * longest(column, &[' ', '\n'], 20);
    let least: Vec<i64> = columns.clone().map(least).collect();
    let weights: Vec<i64> = columns.map(|column| longest(column, &['\n'], 60)).collect();
    let (needed, weight): (i64, i64) = (least.iter().sum(), weights.iter().sum());
    let share = |(least, own): (&i64, &i64)| match total - needed {
        spare @ 0.. => least + spare * own / weight,
        _ => least * total / needed,
    };
    least.iter().zip(&weights).map(share).collect()
}
