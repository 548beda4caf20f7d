//! Finds a document's own style by name, and defines the built-in one only when it has none.

use super::theme::{CODE_FONT, HEADER_FILL, HEADING_COLOR, LINK_COLOR};
use crate::Error;
use crate::edit::place::landmarks::style_key;
use crate::edit::transaction::Transaction;
use crate::edit::transaction::parts::{ensure_part, free_name, related};
use crate::read::conventions::{CODE_BLOCK_STYLE, CODE_STYLE, INDENT, QUOTE_STYLE};
use crate::wml::styles::{StyleKind, Styles};
use crate::xml::{Dialect, Element, Xml, w};

/// The relationship to the second copy of the styles that Word 2010 keeps.
pub const SECOND_COPY: &str =
    "http://schemas.microsoft.com/office/2007/relationships/stylesWithEffects";
const LINE_COLOR: &str = "BFC5CE";
const QUIET_COLOR: &str = "4A5260";
const CODE_FILL: &str = "F3F4F6";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Style {
    /// A heading of a level from 1 to 6.
    Heading(u8),
    List,
    Quote,
    CodeBlock,
    Code,
    Link,
    Table,
    TableText,
    TableHeading,
    Title,
    Subtitle,
    Caption,
    NoteText,
    NoteMark,
    Header,
    Footer,
    /// A line of a table of contents, of a level from 1 to 9.
    Contents(u8),
    ContentsHeading,
    Figures,
}

pub fn normal() -> Xml {
    let style = w("style").set("type", "paragraph").set("default", 1);
    (style.set("styleId", "Normal")).children([w("name").val("Normal"), w("qFormat")])
}

/// `size` is in eighths of a point and `space` in points.
fn line(side: &'static str, size: u32, space: u32, color: &str) -> Xml {
    let line = w(side).val("single").set("sz", size);
    line.set("space", space).set("color", color)
}

pub fn border(side: &'static str, size: u32, space: u32) -> Xml {
    line(side, size, space, LINE_COLOR)
}

pub fn fonts(name: &str) -> Xml {
    ["ascii", "hAnsi", "cs"]
        .into_iter()
        .fold(w("rFonts"), |fonts, script| fonts.set(script, name))
}

pub fn quote_bar() -> Xml {
    border("left", 18, 8)
}

fn spacing(before: u32, after: u32) -> Xml {
    w("spacing").set("before", before).set("after", after)
}

fn single_spacing(before: u32, after: u32) -> Xml {
    (spacing(before, after).set("line", 240)).set("lineRule", "auto")
}

pub fn shading(fill: &str) -> Xml {
    w("shd").val("clear").set("color", "auto").set("fill", fill)
}

/// Word pads a shaded paragraph only as far as its borders, so these have the colour of the fill.
fn padding() -> Xml {
    w("pBdr").children(["top", "left", "bottom", "right"].map(|side| line(side, 4, 4, CODE_FILL)))
}

fn size(half_points: u32) -> [Xml; 2] {
    [w("sz").val(half_points), w("szCs").val(half_points)]
}

impl Style {
    /// The built-in style of this name.
    pub fn named(name: &str) -> Option<Self> {
        use Style::*;
        let plain = [
            List,
            Quote,
            CodeBlock,
            Code,
            Link,
            Table,
            TableText,
            TableHeading,
            Title,
            Subtitle,
            Caption,
            NoteText,
            NoteMark,
            Header,
            Footer,
            ContentsHeading,
            Figures,
        ];
        let mut all = plain
            .into_iter()
            .chain((1..=6).map(Heading))
            .chain((1..=9).map(Contents));
        let key = style_key(name);
        all.find(|style| style_key(&style.name()) == key)
    }

    /// Word stores the English name of a built-in style in every language. Only the id varies.
    fn name(self) -> String {
        let name = match self {
            Self::Heading(level) => return format!("heading {level}"),
            Self::List => "List Paragraph",
            Self::Quote => QUOTE_STYLE,
            Self::CodeBlock => CODE_BLOCK_STYLE,
            Self::Code => CODE_STYLE,
            Self::Link => "Hyperlink",
            Self::Table => "Table Grid",
            Self::TableText => "Table Contents",
            Self::TableHeading => "Table Heading",
            Self::Title => "Title",
            Self::Subtitle => "Subtitle",
            Self::Caption => "caption",
            Self::NoteText => "footnote text",
            Self::NoteMark => "footnote reference",
            Self::Header => "header",
            Self::Footer => "footer",
            Self::Contents(level) => return format!("toc {level}"),
            Self::ContentsHeading => "TOC Heading",
            Self::Figures => "table of figures",
        };
        name.to_owned()
    }

    fn kind(self) -> StyleKind {
        match self {
            Self::Code | Self::Link | Self::NoteMark => StyleKind::Character,
            Self::Table => StyleKind::Table,
            _ => StyleKind::Paragraph,
        }
    }

    /// No font is named except for code, so that the style blends into another author's document.
    fn formatting(self, dialect: Dialect) -> Vec<Xml> {
        let (paragraph, characters) = (w("pPr"), w("rPr"));
        let flush = w("jc").val(dialect.start());
        let unindented = w("ind").set("firstLine", 0);
        match self {
            Self::Heading(level) => {
                let sizes = [
                    (36, 360),
                    (28, 320),
                    (24, 240),
                    (22, 200),
                    (22, 160),
                    (20, 160),
                ];
                let (half_points, before) = sizes[usize::from(level) - 1];
                let face = match level {
                    5 => [w("i"), w("iCs")],
                    _ => [w("b"), w("bCs")],
                };
                let paragraph = paragraph
                    .children([w("keepNext"), w("keepLines"), unindented, flush])
                    .child(single_spacing(before, if level == 1 { 120 } else { 80 }))
                    .child(w("outlineLvl").val(level - 1));
                let characters = characters.children(face).children(size(half_points));
                vec![paragraph, characters.child(w("color").val(HEADING_COLOR))]
            }
            Self::List => {
                let indent = w("ind").set(dialect.start(), INDENT);
                vec![paragraph.children([indent, w("contextualSpacing")])]
            }
            Self::Quote => {
                let indent = w("ind").set(dialect.start(), INDENT);
                vec![
                    paragraph.children([indent, w("pBdr").child(quote_bar())]),
                    characters.child(w("color").val(QUIET_COLOR)),
                ]
            }
            Self::CodeBlock => vec![
                paragraph
                    .children([shading(CODE_FILL), padding(), single_spacing(160, 200)])
                    .children([unindented, flush]),
                (characters.children([fonts(CODE_FONT), w("noProof")])).children(size(19)),
            ],
            Self::Code => {
                vec![characters.children([fonts(CODE_FONT), w("noProof"), shading(CODE_FILL)])]
            }
            Self::Link => {
                vec![characters.children([w("color").val(LINK_COLOR), w("u").val("single")])]
            }
            Self::Table => {
                let sides = [dialect.start(), dialect.end()];
                let lines = ["top", "bottom", "insideH", "insideV"].into_iter();
                let lines = lines.chain(sides).map(|side| border(side, 4, 0));
                let margins = sides.map(|side| w(side).set("w", 108).set("type", "dxa"));
                let table = w("tblPr")
                    .child(w("tblBorders").children(lines))
                    .child(w("tblCellMar").children(margins));
                let header = w("tblStylePr").set("type", "firstRow");
                vec![table, header.child(w("tcPr").child(shading(HEADER_FILL)))]
            }
            Self::Title | Self::ContentsHeading => {
                let (half_points, before) = if self == Self::Title {
                    (56, 0)
                } else {
                    (28, 320)
                };
                let characters =
                    characters.children([w("b"), w("bCs"), w("color").val(HEADING_COLOR)]);
                vec![
                    paragraph.children([w("keepNext"), single_spacing(before, 120), unindented]),
                    characters.children(size(half_points)),
                ]
            }
            Self::Subtitle | Self::Caption | Self::Header | Self::Footer => {
                let (half_points, after) = match self {
                    Self::Subtitle => (28, 320),
                    Self::Caption => (18, 200),
                    _ => (18, 0),
                };
                vec![
                    paragraph.children([single_spacing(0, after), unindented]),
                    characters
                        .child(w("color").val(QUIET_COLOR))
                        .children(size(half_points)),
                ]
            }
            Self::NoteText => vec![
                paragraph.children([single_spacing(0, 40), unindented]),
                characters.children(size(18)),
            ],
            Self::NoteMark => vec![characters.child(w("vertAlign").val("superscript"))],
            Self::Contents(level) => {
                let indent = unindented.set(dialect.start(), 240 * (i64::from(level) - 1));
                vec![paragraph.children([single_spacing(0, 80), indent])]
            }
            Self::Figures => vec![paragraph.children([single_spacing(0, 80), unindented])],
            Self::TableText => {
                vec![paragraph.children([single_spacing(60, 60), unindented, flush])]
            }
            Self::TableHeading => vec![
                paragraph.children([w("keepNext"), single_spacing(60, 60), unindented, flush]),
                characters.children([w("b"), w("bCs")]),
            ],
        }
    }

    fn definition(self, id: &str, styles: &Styles, dialect: Dialect) -> Xml {
        let mut style = w("style").set("type", self.kind().name());
        if matches!(
            self,
            Self::CodeBlock | Self::Code | Self::TableText | Self::TableHeading
        ) {
            style = style.set("customStyle", 1);
        }
        let base = styles.default_id(self.kind());
        let next = base.as_ref().filter(|_| matches!(self, Self::Heading(_)));
        style
            .set("styleId", id)
            .child(w("name").val(self.name()))
            .children(next.map(|base| w("next").val(base)))
            .children(base.map(|base| w("basedOn").val(base)))
            .children((self.kind() == StyleKind::Paragraph).then(|| w("qFormat")))
            .children(self.formatting(dialect))
    }

    /// The id by which this document knows the style.
    pub fn ensure(self, transaction: &mut Transaction) -> Result<String, Error> {
        // A new part gets no defaults, since they would restyle the text that is already there.
        let part = ensure_part(transaction, "styles", || w("styles").child(normal()))?;
        let document = transaction.document();
        let (root, styles) = (document.package.root(&part)?, Styles::of(document)?);
        let name = self.name();
        if let Some(id) = styles.id_of(self.kind(), &name) {
            return Ok(id.into_owned());
        }
        let stem = name[..1].to_ascii_uppercase() + &name[1..].replace(' ', "");
        let id = free_name(&stem, |id| defines(root, id));
        let definition = [self.definition(&id, &styles, document.dialect)];
        drop(styles);
        add_definition(transaction, &part, &id, &definition)?;
        Ok(id)
    }
}

/// Adds the style `id` to the styles in `part`, and to their second copy if that lacks it.
pub fn add_definition(
    transaction: &mut Transaction,
    part: &str,
    id: &str,
    definition: &[Xml],
) -> Result<(), Error> {
    transaction.push(part, definition)?;
    if let Some(copy) = related(transaction, SECOND_COPY)?
        && !defines(transaction.load(&copy)?, id)
    {
        transaction.push(&copy, definition)?;
    }
    Ok(())
}

fn defines(styles: &Element, id: &str) -> bool {
    let mut ids = styles
        .children()
        .iter()
        .filter_map(|style| style.w_attribute("styleId"));
    ids.any(|taken| taken.eq_ignore_ascii_case(id))
}
