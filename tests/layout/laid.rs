//! Small documents, and where their text lands.
//!
//! The text is Courier New at 10 points, so each character is 6 points wide, in lines of exactly
//! 12. A page holds 5 lines of 20 characters, from 36 points down and across.

use std::sync::LazyLock;

use docx::Document;
use kurbo::Point;
use layout::fonts::Library;
use layout::page::{GlyphRun, Item, Pages, Tag};

use crate::packages::{open, package_with, zip};

/// Only the fonts that are compiled in, so that the results are the same on every machine.
pub static BARE: LazyLock<Library> = LazyLock::new(|| Library::scan(&[]));
pub static INSTALLED: LazyLock<Library> =
    LazyLock::new(|| Library::scan(&["/usr/share/fonts".into()]));

pub const MARGIN: f32 = 36.0;
pub const PAGE: &str =
    "<pgSz w=3841 h=2640/><pgMar top=720 right=720 bottom=720 left=720 header=240 footer=240/>";
pub const MODERN: &str = "<compat><compatSetting name=compatibilityMode val=15/></compat>";
const DEFAULTS: &str = "<docDefaults><rPrDefault><rPr><rFonts ascii=\"Courier New\" hAnsi=\"Courier New\"/><sz val=20/></rPr></rPrDefault>\
    <pPrDefault><pPr><spacing line=240 lineRule=exact/></pPr></pPrDefault></docDefaults>";

/// Adds the `w:` prefixes and the quotation marks that short XML leaves out. Prefixed tags stay as they are.
fn expand(short: &str) -> String {
    let expand_tag = |piece: &str| {
        let Some((tag, text)) = piece.split_once('>') else {
            return piece.to_owned();
        };
        let (open, tag) = tag
            .strip_prefix('/')
            .map_or(("<w:", tag), |tag| ("</w:", tag));
        let (tag, close) = tag.strip_suffix('/').map_or((tag, ">"), |tag| (tag, "/>"));
        let (name, mut rest) = tag.split_once(' ').unwrap_or((tag, ""));
        if name.contains(':') {
            return format!("<{piece}");
        }
        let mut out = format!("{open}{name}");
        while let Some((key, after)) = rest.trim_start().split_once('=') {
            let (after, end) = after
                .strip_prefix('"')
                .map_or((after, ' '), |after| (after, '"'));
            let value;
            (value, rest) = after.split_once(end).unwrap_or((after, ""));
            out += &format!(
                " {}{key}=\"{value}\"",
                if key.contains(':') { "" } else { "w:" }
            );
        }
        out + close + text
    };
    short.split('<').map(expand_tag).collect()
}

/// A run. A tab or a line feed in the text is one in the document.
pub fn r(format: &str, text: &str) -> String {
    const OPEN: &str = "<t xml:space=preserve>";
    let text = text
        .replace('\t', &format!("</t><tab/>{OPEN}"))
        .replace('\n', &format!("</t><br/>{OPEN}"));
    format!("<r><rPr>{format}</rPr>{OPEN}{text}</t></r>")
}

/// A paragraph of plain text, or of runs.
pub fn p(format: &str, content: &str) -> String {
    let content = if content.starts_with('<') {
        content.to_owned()
    } else {
        r("", content)
    };
    format!("<p><pPr>{format}</pPr>{content}</p>")
}

/// Paragraphs of one line that only take room.
pub fn filler(lines: usize) -> String {
    p("", "-").repeat(lines)
}

#[derive(Default)]
pub struct Draft {
    pub body: String,
    /// What the last section says besides [`PAGE`], or in its place if this names a paper.
    pub section: String,
    pub styles: String,
    pub settings: String,
    pub parts: Vec<(&'static str, String)>,
}

impl Draft {
    pub fn of(body: impl Into<String>) -> Self {
        Self {
            body: body.into(),
            ..Self::default()
        }
    }

    pub fn section(self, section: &str) -> Self {
        Self {
            section: section.into(),
            ..self
        }
    }

    pub fn styles(self, styles: &str) -> Self {
        Self {
            styles: styles.into(),
            ..self
        }
    }

    pub fn settings(self, settings: &str) -> Self {
        Self {
            settings: settings.into(),
            ..self
        }
    }

    /// Adds a part, whose relationship has its kind as its id.
    pub fn part(mut self, kind: &'static str, content: &str) -> Self {
        self.parts.push((kind, content.into()));
        self
    }

    pub fn document(mut self) -> Document {
        let page = if self.section.contains("pgSz") {
            ""
        } else {
            PAGE
        };
        let body = format!("{}<sectPr>{}{page}</sectPr>", self.body, self.section);
        self.parts.extend([
            ("styles", format!("{DEFAULTS}{}", self.styles)),
            ("settings", self.settings),
        ]);
        let parts: Vec<_> = self
            .parts
            .iter()
            .map(|(kind, xml)| (*kind, expand(xml)))
            .collect();
        let parts: Vec<_> = parts
            .iter()
            .map(|(kind, xml)| (*kind, xml.as_str()))
            .collect();
        open(zip(&package_with(&expand(&body), &parts)))
    }

    pub fn laid(self) -> Laid {
        Laid::new(&self.document(), &BARE)
    }
}

pub fn laid(body: impl Into<String>) -> Laid {
    Draft::of(body).laid()
}

/// A cluster on a page, measured from the top left of the margins.
#[derive(Clone)]
pub struct Letter {
    pub text: String,
    pub page: usize,
    pub x: f32,
    pub baseline: f32,
    pub right: f32,
    pub tag: Tag,
    pub size: f32,
    pub color: [u8; 3],
}

pub struct Laid {
    pub pages: Pages,
    /// In the order of painting.
    pub letters: Vec<Letter>,
}

fn letters_of(run: &GlyphRun, page: usize, transform: kurbo::Affine, tag: Tag) -> Vec<Letter> {
    let mut pen = 0.0;
    let letter = |cluster: &[layout::page::Glyph]| {
        let start = transform * Point::new(pen, 0.0);
        pen += cluster
            .iter()
            .map(|glyph| f64::from(glyph.advance))
            .sum::<f64>();
        Letter {
            text: run.text[cluster[0].text.start as usize..cluster[0].text.end as usize].to_owned(),
            page,
            x: start.x as f32 - MARGIN,
            baseline: start.y as f32 - MARGIN,
            right: (transform * Point::new(pen, 0.0)).x as f32 - MARGIN,
            tag,
            size: run.size,
            color: run.color.0,
        }
    };
    run.glyphs
        .chunk_by(|left, right| left.text == right.text)
        .map(letter)
        .collect()
}

impl Laid {
    pub fn new(document: &Document, library: &Library) -> Self {
        Self::of(layout::lay_out(document, library).unwrap())
    }

    pub fn of(pages: Pages) -> Self {
        let mut letters = Vec::new();
        for (index, page) in pages.pages.iter().enumerate() {
            page.frame.visit(&mut |item, transform, tag| {
                if let Item::Text(run) = item {
                    letters.append(&mut letters_of(run, index, transform, tag));
                }
            });
        }
        Self { pages, letters }
    }

    /// The lines of each page from the top, without those of [`filler`].
    pub fn lines(&self) -> Vec<Vec<String>> {
        let lines_of = |page| {
            let mut letters: Vec<_> = self
                .letters
                .iter()
                .filter(|letter| letter.page == page)
                .collect();
            letters.sort_by(|left, right| {
                left.baseline
                    .round()
                    .total_cmp(&right.baseline.round())
                    .then(left.x.total_cmp(&right.x))
            });
            let lines =
                letters.chunk_by(|left, right| left.baseline.round() == right.baseline.round());
            let text = |line: &[&Letter]| {
                line.iter()
                    .map(|letter| &*letter.text)
                    .collect::<String>()
                    .trim()
                    .to_owned()
            };
            lines.map(text).filter(|line| line != "-").collect()
        };
        (0..self.pages.pages.len()).map(lines_of).collect()
    }

    /// The first place of a text, as one letter that reaches from its start to its end.
    #[track_caller]
    pub fn find(&self, text: &str) -> Letter {
        let spells = |letters: &&[Letter]| {
            letters
                .iter()
                .map(|letter| &*letter.text)
                .collect::<String>()
                == text
        };
        let found = self.letters.windows(text.chars().count()).find(spells);
        let found = found.unwrap_or_else(|| panic!("{text} is not in {:?}", self.lines()));
        Letter {
            right: found[found.len() - 1].right,
            ..found[0].clone()
        }
    }

    /// The page of a text, where it begins, and the top of its line of 12 points, to a tenth.
    #[track_caller]
    pub fn at(&self, text: &str) -> (usize, f32, f32) {
        let found = self.find(text);
        (found.page, tenths(found.x), tenths(found.baseline - 9.6))
    }

    pub fn page_of(&self, text: &str) -> usize {
        self.find(text).page
    }

    pub fn x_of(&self, text: &str) -> f32 {
        let (_, x, _) = self.at(text);
        x
    }

    pub fn y_of(&self, text: &str) -> f32 {
        let (_, _, y) = self.at(text);
        y
    }

    /// The left, top, width and height of each rectangle of a colour.
    pub fn rectangles(&self, color: [u8; 3]) -> Vec<[f32; 4]> {
        let mut found = Vec::new();
        for page in &self.pages.pages {
            page.frame.visit(&mut |item, transform, _| match item {
                Item::Rectangle(size, own) if own.0 == color => {
                    let at = transform * Point::ZERO;
                    found.push(
                        [
                            at.x as f32 - MARGIN,
                            at.y as f32 - MARGIN,
                            size.width,
                            size.height,
                        ]
                        .map(tenths),
                    );
                }
                _ => {}
            });
        }
        found
    }
}

pub fn tenths(length: f32) -> f32 {
    (length * 10.0).round() / 10.0
}
