//! A document with its styles, labels and fields resolved: all that the later stages read.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use docx::BlockId;
use docx::wml::color::Rgb;
use docx::wml::fields::Instruction;
use docx::wml::notes::NoteOptions;
use docx::wml::properties::{Alignment, Borders, Leader, ParagraphProperties, RunProperties};
use docx::wml::sections::Section as SectionProperties;
use docx::wml::settings::Settings;
use docx::wml::tables::{CellProperties, RowProperties, Width};
use docx::wml::units::Points;
use docx::xml::Identity;

use crate::drawing::{Graphic, Placement};
use crate::fonts::FontId;
use crate::inline::Shaped;
use crate::markup::{Balloon, Change, Reviewed};
use crate::math::{Display, Equation};
use crate::page::{Node, NodeId, Target};
use crate::table::{Extent, Grid};

pub struct Model<'a> {
    pub sections: Vec<Section<'a>>,
    pub footnotes: Vec<Footnote<'a>>,
    /// The separator above the footnotes of a page, and then the one above a note that continues
    /// from the page before.
    pub separator: Vec<Block>,
    pub continuation_separator: Vec<Block>,
    /// The balloons in the order of their anchors. Only a document that is shown with its markup
    /// has any.
    pub balloons: Vec<Balloon>,
    pub rules: Rules,
    pub settings: Settings<'a>,
    pub background: Option<Rgb>,
    /// The formatting of the default style, by whose size grids and indents count characters.
    pub default_format: Rc<Format>,
    pub structure: Vec<Node>,
    pub title: Option<String>,
    pub language: Option<String>,
    pub warnings: BTreeSet<&'static str>,
    /// The details that are not drawn.
    pub omitted: BTreeSet<String>,
    /// A measure of how much there is to lay out.
    pub weight: usize,
}

/// The settings and compatibility options that steer the layout.
#[derive(Clone, Copy)]
pub struct Rules {
    /// Whether the layout is that of Word 2013 and later.
    pub is_modern: bool,
    /// Whether the spaces between two paragraphs add up. Otherwise the larger counts.
    pub adds_spacing: bool,
    pub justifies_before_break: bool,
    pub mark_follows_page_break: bool,
    pub hanging_indent_is_tab: bool,
    pub grid_in_tables: bool,
    pub compresses_punctuation: bool,
    pub half_width_spaces: bool,
    pub default_tab: Points,
    pub hyphenation: Option<Hyphenation>,
    pub mirror_margins: bool,
    pub gutter_at_top: bool,
    pub even_and_odd_headers: bool,
}

#[derive(Clone, Copy)]
pub struct Hyphenation {
    /// A word is not hyphenated if the line is this near to full without it.
    pub zone: Points,
    pub most_in_a_row: usize,
    pub capitals: bool,
}

impl Rules {
    pub fn new(settings: Settings) -> Self {
        let is_modern = settings.compatibility_mode() >= 15;
        let limit = settings
            .get("consecutiveHyphenLimit")
            .and_then(|it| it.w_number("val"));
        let zone = settings
            .get("hyphenationZone")
            .and_then(|it| it.w_points("val"));
        let spacing = settings
            .root
            .and_then(|it| it.value_of("characterSpacingControl"));
        Self {
            is_modern,
            adds_spacing: settings.compat("doNotUseHTMLParagraphAutoSpacing"),
            justifies_before_break: !settings.compat("doNotExpandShiftReturn"),
            mark_follows_page_break: !is_modern && settings.compat("splitPgBreakAndParaMark"),
            hanging_indent_is_tab: is_modern || !settings.compat("noTabHangInd"),
            grid_in_tables: settings.compat("adjustLineHeightInTable"),
            compresses_punctuation: spacing.is_some_and(|it| it.starts_with("compress")),
            half_width_spaces: settings.compat("balanceSingleByteDoubleByteWidth"),
            default_tab: settings.default_tab(),
            hyphenation: settings.is_on("autoHyphenation").then(|| Hyphenation {
                zone: zone.unwrap_or(18.0),
                most_in_a_row: limit
                    .filter(|it| *it > 0)
                    .map_or(usize::MAX, |it| it as usize),
                capitals: !settings.is_on("doNotHyphenateCaps"),
            }),
            mirror_margins: settings.is_on("mirrorMargins"),
            gutter_at_top: settings.is_on("gutterAtTop"),
            even_and_odd_headers: settings.is_on("evenAndOddHeaders"),
        }
    }
}

pub struct Section<'a> {
    pub properties: SectionProperties<'a>,
    pub blocks: Vec<Block>,
    /// The headers by [`PageKind`](docx::wml::sections::PageKind), the inherited ones included.
    pub headers: [Option<Rc<HeaderFooter>>; 3],
    pub footers: [Option<Rc<HeaderFooter>>; 3],
    pub page_borders: Borders,
}

pub struct HeaderFooter {
    pub blocks: Vec<Block>,
    pub has_page_fields: bool,
}

/// An index into [`Model::footnotes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NoteId(pub usize);

pub struct Footnote<'a> {
    pub blocks: Vec<Block>,
    pub options: NoteOptions<'a>,
    pub has_custom_mark: bool,
    /// The index of the page that its reference was last put on.
    pub page: Cell<usize>,
}

pub enum Block {
    Paragraph(Box<Paragraph>),
    Table(Box<Table>),
    Frame(Box<TextFrame>),
}

pub struct Paragraph {
    pub format: Rc<ParagraphProperties>,
    pub style: Option<Identity>,
    /// The formatting of its mark.
    pub mark: Rc<Format>,
    pub spans: Vec<Span>,
    pub label: Option<Label>,
    /// The colour behind the paragraph, which decides the colour of automatic text.
    pub backdrop: Backdrop,
    pub node: NodeId,
    pub id: Option<BlockId>,
    pub ends_section: bool,
    pub has_page_fields: bool,
    /// The paragraph's glyphs, for as long as the engine's cache holds them. A paragraph with page
    /// fields is never cached.
    pub shaped: RefCell<Weak<Shaped>>,
    /// The index of the page on which it last began.
    pub page: Cell<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Backdrop {
    pub fill: Option<Rgb>,
    /// The colour that a shape's style gives to automatic text.
    pub text: Option<Rgb>,
}

impl Backdrop {
    /// The colour of text that stands in front of this backdrop.
    pub fn color_of(self, text: &RunProperties) -> Rgb {
        let is_on_dark = text.shading.or(self.fill).is_some_and(Rgb::is_dark);
        let automatic = if is_on_dark { Rgb::WHITE } else { Rgb::BLACK };
        text.color.or(self.text).unwrap_or(automatic)
    }
}

/// A list item's label.
pub struct Label {
    /// How many of the paragraph's spans belong to the label: one, unless a former label stands
    /// before it.
    pub spans: usize,
    pub alignment: Alignment,
    pub node: NodeId,
}

/// Character formatting. Runs that are formatted alike share one.
pub struct Format {
    pub properties: RunProperties,
    pub style: Option<Identity>,
    /// The font of each [`FontSlot`](docx::wml::properties::FontSlot), once it has been looked up.
    pub fonts: [OnceCell<FontId>; 4],
    pub reviewed: Option<Reviewed>,
}

impl Format {
    pub fn new(properties: RunProperties, style: Option<Identity>) -> Rc<Self> {
        Self::reviewed(properties, style, None)
    }

    pub fn reviewed(
        properties: RunProperties,
        style: Option<Identity>,
        reviewed: Option<Reviewed>,
    ) -> Rc<Self> {
        let fonts = Default::default();
        Rc::new(Self {
            properties,
            style,
            fonts,
            reviewed,
        })
    }
}

pub struct Span {
    pub format: Rc<Format>,
    pub link: Option<Target>,
    pub content: Content,
}

impl Span {
    /// Makes a span that is not a link.
    pub fn new(format: Rc<Format>, content: Content) -> Self {
        Self {
            format,
            link: None,
            content,
        }
    }
}

pub enum Content {
    /// The text may hold tabs and soft hyphens.
    Text(String),
    /// A tab to a share of the width between the margins, or between the indents.
    AlignmentTab {
        share: f32,
        from_indents: bool,
        leader: Leader,
    },
    Break(Break),
    Field(Rc<PageField>),
    /// Where a footnote is referred to. Its mark is the span before.
    Footnote(NoteId),
    Anchor(Arc<str>),
    Inline(Box<Graphic>),
    Float(Box<Float>),
    Ruby(Box<Ruby>),
    Equation(Box<Equation>),
    /// The rule above notes. It spans the column if `is_full`, and is short otherwise.
    Separator {
        is_full: bool,
    },
}

impl Content {
    /// How the content is aligned, if it is an equation on lines of its own.
    pub fn display(&self) -> Option<Display> {
        match self {
            Self::Equation(equation) => equation.display,
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Break {
    Line,
    /// The next line begins under any object that stands beside this one.
    Clear,
    Column,
    Page,
}

pub struct Float {
    pub graphic: Graphic,
    pub placement: Placement,
}

pub struct Ruby {
    pub base: Paragraph,
    pub reading: Paragraph,
    /// The distance from the baseline of the base up to that of the reading.
    pub raise: Points,
}

/// A field whose result depends on the pages.
pub struct PageField {
    pub kind: PageFieldKind,
    pub instruction: Instruction,
    pub stored: String,
}

pub enum PageFieldKind {
    Page,
    PageCount,
    Section,
    SectionPageCount,
    PageOf(Arc<str>),
    TextInStyle(Identity),
    /// The mark of a footnote that is counted from the top of its page.
    NoteMark(NoteId),
}

/// Paragraphs that stand apart from the flow, such as a drop cap.
pub struct TextFrame {
    pub blocks: Vec<Block>,
    /// A frame without a width is as wide as its text.
    pub width: Option<Points>,
    pub height: Points,
    pub is_height_exact: bool,
    /// Whether it hangs in the margin, before the text.
    pub is_in_margin: bool,
    pub placement: Placement,
}

pub struct Table {
    pub width: Width,
    pub alignment: Alignment,
    pub indent: Points,
    pub is_fixed: bool,
    pub right_to_left: bool,
    pub cell_spacing: Points,
    /// The table's outer borders, which stand apart from those of the cells if the cells are
    /// spaced.
    pub borders: Borders,
    pub placement: Option<Placement>,
    /// The widths of `w:tblGrid`.
    pub stored_columns: Vec<Points>,
    pub rows: Vec<Row>,
    /// How many rows are repeated at the top of each page.
    pub heading_rows: usize,
    pub extent: OnceCell<Extent>,
    /// The columns as they were last worked out.
    pub grid: RefCell<Option<Rc<Grid>>>,
}

pub struct Row {
    pub format: RowProperties,
    pub cells: Vec<TableCell>,
}

pub struct TableCell {
    /// The borders in this are those that won against the neighbouring cells' borders.
    pub format: CellProperties,
    pub column: usize,
    pub span: usize,
    /// How many rows the cell covers. This is zero for a cell that is merged into the one above.
    pub rows: usize,
    pub blocks: Vec<Block>,
    pub extent: OnceCell<Extent>,
}

impl Paragraph {
    fn label_spans(&self) -> usize {
        self.label.as_ref().map_or(0, |label| label.spans)
    }

    pub fn is_in_label(&self, span: usize) -> bool {
        span < self.label_spans()
    }

    /// The text of the wanted spans, without the label and without deleted text.
    pub fn text(&self, is_wanted: impl Fn(&Span) -> bool) -> String {
        let spans = self.spans.iter().skip(self.label_spans());
        let change = |span: &Span| span.format.reviewed?.change;
        let texts = spans
            .filter(|span| is_wanted(span) && !change(span).is_some_and(Change::is_deletion))
            .map(|span| match &span.content {
                Content::Text(text) => text.as_str(),
                Content::Break(_) => " ",
                _ => "",
            });
        texts
            .collect::<String>()
            .replace('\t', " ")
            .trim()
            .to_owned()
    }

    pub fn label_text(&self) -> &str {
        match self.spans[..self.label_spans()]
            .last()
            .map(|span| &span.content)
        {
            Some(Content::Text(text)) => text.trim(),
            _ => "",
        }
    }

    /// Whether it holds nothing but its mark and bookmarks.
    pub fn is_empty(&self) -> bool {
        self.spans
            .iter()
            .all(|span| matches!(span.content, Content::Anchor(_)))
    }
}

/// Calls `visit` with each paragraph, those of tables and frames too.
pub fn each_paragraph<'a>(blocks: &'a [Block], visit: &mut impl FnMut(&'a Paragraph)) {
    for block in blocks {
        match block {
            Block::Paragraph(paragraph) => visit(paragraph),
            Block::Frame(frame) => each_paragraph(&frame.blocks, visit),
            Block::Table(table) => {
                for cell in table.rows.iter().flat_map(|row| &row.cells) {
                    each_paragraph(&cell.blocks, visit);
                }
            }
        }
    }
}

impl Paragraph {
    /// Makes a paragraph that is not one of the document's, such as a line number.
    pub fn bare(
        format: Rc<ParagraphProperties>,
        mark: Rc<Format>,
        spans: Vec<Span>,
        node: NodeId,
    ) -> Self {
        Self {
            format,
            style: None,
            mark,
            spans,
            label: None,
            backdrop: Backdrop::default(),
            node,
            id: None,
            ends_section: false,
            has_page_fields: false,
            shaped: RefCell::default(),
            page: Cell::new(0),
        }
    }
}

impl PageField {
    pub fn bare(kind: PageFieldKind) -> Rc<Self> {
        let (instruction, stored) = Default::default();
        Rc::new(Self {
            kind,
            instruction,
            stored,
        })
    }
}
