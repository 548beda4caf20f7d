//! The fills, lines, fonts and texts of a chart's elements.

use std::rc::Rc;

use docx::wml::color::Rgb;
use docx::xml::Element;

use super::{Reader, is_on, layout, named};
use crate::Error;
use crate::drawing::chart::model::{Caption, Field, Font, Look, Title, Words};
use crate::drawing::chart::numbers::NumberFormat;
use crate::drawing::color::Color;
use crate::drawing::dml::{child, degrees, is_fill, length, text};
use crate::drawing::line::{Line, dashes};
use crate::drawing::shape::Fill;
use crate::model::Format;

const TEXT_SIZE: f32 = 10.0;
/// A longer name is cut to this many characters, as in a spreadsheet's cell.
const LONGEST_NAME: usize = 255;
/// The most elements that one title or label may have.
const MOST_ELEMENTS: usize = 1000;
/// Office's accents, for a document that has no theme.
const ACCENTS: [&str; 6] = ["4F81BD", "C0504D", "9BBB59", "8064A2", "4BACC6", "F79646"];

pub fn name(text: &str) -> Rc<str> {
    let characters = text.chars().filter(|it| *it != '\r').take(LONGEST_NAME);
    characters.collect::<String>().into()
}

/// The default formatting of the text in a `c:txPr`, a `c:rich` or one of their paragraphs.
fn text_defaults(body: &Element) -> Option<&Element> {
    child(child(child(body, "p").unwrap_or(body), "pPr")?, "defRPr")
}

impl<'a> Reader<'_, '_, 'a> {
    /// The line of an axis or a grid, unless it has its own.
    pub(super) fn rule(&self) -> Line {
        Line::plain(Rgb([0x86; 3]).into(), 0.75)
    }

    /// The automatic colour of one of several series or points.
    pub(super) fn automatic(&self, index: usize, count: usize) -> Color {
        let accent = |index: usize| {
            let theme = &self.canvas.resolver.cascade.theme;
            let themed = theme.color(&format!("accent{}", index + 1));
            themed.or(Rgb::parse(ACCENTS[index])).unwrap_or(Rgb::BLACK)
        };
        let spread = (index.min(count) as f32 + 0.5) / count.max(1) as f32 - 0.5;
        match (self.style - 1) % 8 {
            0 => Color::from(Rgb([0x80; 3])).lit(1.4 * spread.min(0.5)),
            1 => {
                let rounds = [
                    (1.0, 0.0),
                    (0.6, 0.4),
                    (0.6, 0.0),
                    (0.8, 0.2),
                    (0.8, 0.0),
                    (0.4, 0.6),
                ];
                let (factor, offset) = rounds[index / 6 % 6];
                accent(index % 6).with_luminance(factor, offset).into()
            }
            single => Color::from(accent(single - 2)).lit(spread.min(0.5)),
        }
    }

    /// What the `c:spPr` of an element makes of its usual look.
    pub(super) fn look(&mut self, element: &Element, usual: &Look) -> Result<Look, Error> {
        let mut look = usual.clone();
        let Some(own) = child(element, "spPr") else {
            return Ok(look);
        };
        if let Some(fill) = self.canvas.own_fill(own, None, None)? {
            match fill {
                Some(Fill::Gradient(_)) => self
                    .canvas
                    .warn("a chart's gradient is drawn as a plain colour"),
                Some(Fill::Image(_) | Fill::Pattern(..)) => {
                    self.omit("a pattern or a picture in a chart")
                }
                _ => {}
            }
            look.fill = fill.as_ref().and_then(Fill::color);
        }
        if let Some(line) = child(own, "ln") {
            if line.children().iter().any(is_fill) {
                look.line = self.canvas.outline(own, None)?;
            } else if let Some(usual) = &mut look.line {
                let style = child(line, "prstDash").map(|it| text(it, "val"));
                usual.dashes = dashes(&style.unwrap_or_default());
            }
            let width = length(line, "w").or(usual.line.as_ref().map(|it| it.width));
            if let Some((line, width)) = look.line.as_mut().zip(width) {
                line.width = width.clamp(0.25, 1584.0);
            }
        }
        if child(own, "effectLst")
            .or(child(own, "sp3d"))
            .is_some_and(|it| !it.children().is_empty())
        {
            self.canvas
                .warn("a chart's shadow, glow or bevel is left out");
        }
        Ok(look)
    }

    pub(super) fn line(&mut self, element: &Element) -> Result<Option<Line>, Error> {
        let usual = Look {
            fill: None,
            line: Some(self.rule()),
        };
        Ok(self.look(element, &usual)?.line)
    }

    /// The font of the first of some elements, which inherits from the others and from the chart.
    pub(super) fn font(&self, owners: &[&'a Element]) -> Font {
        self.font_within(&[], owners, None)
    }

    /// For a title, `title` says whether it is the chart's main title. For other text it is `None`.
    fn font_within(
        &self,
        nearer: &[&'a Element],
        owners: &[&'a Element],
        title: Option<bool>,
    ) -> Font {
        let bodies = |owner: &'a Element| {
            let rich = child(owner, "tx").and_then(|it| child(it, "rich"));
            rich.into_iter().chain(child(owner, "txPr"))
        };
        let bodies = || owners.iter().copied().flat_map(bodies);
        let own = nearer
            .iter()
            .copied()
            .chain(bodies().filter_map(text_defaults));
        let mut layers: Vec<_> = own.collect();
        let has_size = layers.iter().any(|it| !text(it, "sz").is_empty());
        layers.extend(child(self.root, "txPr").and_then(text_defaults));
        let is_main = title == Some(true);
        let usual = if is_main { 1.5 * TEXT_SIZE } else { TEXT_SIZE };
        let mut properties = self
            .canvas
            .text_properties(&layers, "+mn-lt", usual, title.is_some());
        if is_main && !has_size {
            properties.size *= 1.2;
            properties.complex_size = properties.size;
        }
        let turn = bodies().find_map(|body| degrees(child(body, "bodyPr")?, "rot"));
        Font {
            format: Format::new(properties, None),
            degrees: turn.filter(|degrees| degrees.abs() <= 90.0),
        }
    }

    /// The text that the first of some elements has of its own.
    pub(super) fn caption(
        &mut self,
        owners: &[&'a Element],
        title: Option<bool>,
    ) -> Option<Caption> {
        let source = child(owners[0], "tx")?;
        let font = self.font_within(&[], owners, title);
        let Some(body) = child(source, "rich") else {
            return Some(font.caption(&super::series::name_of(source)?));
        };
        if body.descendants().nth(MOST_ELEMENTS).is_some() {
            self.unknown("a very long text in a chart");
            return None;
        }
        let mut runs = Vec::new();
        for (index, paragraph) in named(body, "p").enumerate() {
            let line_break = || (Words::Plain("\n".into()), font.format.clone());
            runs.extend((index > 0).then(line_break));
            for run in paragraph.children() {
                let words = match (run.local(), &*text(run, "type")) {
                    ("br", _) => Words::Plain("\n".into()),
                    ("fld", "VALUE" | "YVALUE") => Words::Field(Field::Value),
                    ("fld", "SERIESNAME") => Words::Field(Field::Series),
                    ("fld", "CATEGORYNAME" | "XVALUE") => Words::Field(Field::Category),
                    ("fld", "PERCENTAGE") => Words::Field(Field::Percentage),
                    ("fld", "BUBBLESIZE") => Words::Field(Field::Size),
                    ("r", _) => Words::Plain(
                        child(run, "t")
                            .map(Element::text)
                            .unwrap_or_default()
                            .into(),
                    ),
                    ("pPr" | "endParaRPr", _) => continue,
                    _ => {
                        self.omit("a field or an equation in a chart");
                        continue;
                    }
                };
                let nearer: Vec<_> = child(run, "rPr")
                    .into_iter()
                    .chain(text_defaults(paragraph))
                    .collect();
                runs.push((words, self.font_within(&nearer, owners, title).format));
            }
        }
        Some(Caption { runs, font }).filter(|caption| !caption.runs.is_empty())
    }

    /// Reads a title. For an automatic title, `element` is the chart's root.
    pub(super) fn title(
        &mut self,
        element: &'a Element,
        usual: Rc<str>,
        is_main: bool,
    ) -> Result<Title, Error> {
        let is_own = element.local() == "title";
        let owners = &[element][..is_own.into()];
        let own = is_own
            .then(|| self.caption(owners, Some(is_main)))
            .flatten();
        Ok(Title {
            text: own
                .unwrap_or_else(|| self.font_within(&[], owners, Some(is_main)).caption(&usual)),
            look: if is_own {
                self.look(element, &Look::default())?
            } else {
                Look::default()
            },
            layout: layout(element),
            overlays: is_on(element, "overlay"),
        })
    }

    pub(super) fn number_format(&mut self, code: &str) -> Rc<NumberFormat> {
        Rc::new(NumberFormat::parse(code).unwrap_or_else(|| {
            self.omit("a chart's number format");
            NumberFormat::default()
        }))
    }

    /// The format of an axis or a label, unless it takes that of its values.
    pub(super) fn own_format(&mut self, element: &Element) -> Option<Rc<NumberFormat>> {
        let own = child(element, "numFmt")?;
        let is_linked = matches!(&*text(own, "sourceLinked"), "1" | "true");
        (!is_linked).then(|| self.number_format(&text(own, "formatCode")))
    }
}
