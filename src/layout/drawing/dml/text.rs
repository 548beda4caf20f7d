//! DrawingML's own paragraphs, which diagrams have in place of Word's (ECMA-376 21.1.2).

use std::rc::Rc;

use docx::wml::properties::{
    Alignment, LineSpacing, ParagraphProperties, RunProperties, Script, Toggle, Underline,
    UnderlineStyle,
};
use docx::xml::Element;

use super::{child, flag, length, number, share, text};
use crate::drawing::canvas::Canvas;
use crate::model::{Backdrop, Block, Break, Content, Format, Paragraph, Span};
use crate::page::Role;

/// The approximate height of a line, in ems.
const LINE: f64 = 1.2;

fn points(hundredths: f64) -> f32 {
    (hundredths / 100.0).clamp(0.0, 1638.0) as f32
}

fn paragraph_format(own: &Element, size: f32) -> ParagraphProperties {
    let mut format = ParagraphProperties::default();
    format.alignment = match &*text(own, "algn") {
        "ctr" => Alignment::Center,
        "r" => Alignment::End,
        "just" => Alignment::Justified,
        _ => Alignment::Start,
    };
    format.right_to_left = flag(own, "rtl").unwrap_or(false);
    let indent = |name| length(own, name).unwrap_or(0.0).clamp(-1584.0, 1584.0) as f32;
    (format.start.length, format.first_line.length) = (indent("marL"), indent("indent"));
    let lines = |name| Some(share(child(child(own, name)?, "spcPct")?, "val")?.clamp(0.0, 10.0));
    let exact = |name| number(child(child(own, name)?, "spcPts")?, "val").map(points);
    let gap = |name| exact(name).unwrap_or((lines(name).unwrap_or(0.0) * LINE) as f32 * size);
    (format.before.length, format.after.length) = (gap("spcBef"), gap("spcAft"));
    let multiple = LineSpacing::Multiple(lines("lnSpc").unwrap_or(1.0) as f32);
    format.set_line_spacing(exact("lnSpc").map_or(multiple, LineSpacing::Exactly));
    format
}

/// The label of the item that is `count`th in its list (ECMA-376 20.1.10.61).
fn label(numbering: &Element, count: i64) -> String {
    let scheme = text(numbering, "type");
    let formats = [
        ("alphaLc", "lowerLetter"),
        ("alphaUc", "upperLetter"),
        ("romanLc", "lowerRoman"),
        ("romanUc", "upperRoman"),
    ];
    let format = formats.iter().find(|(name, _)| scheme.starts_with(name));
    let start = number(numbering, "startAt")
        .unwrap_or(1.0)
        .clamp(1.0, 32_767.0) as i64;
    let numeral = docx::numeral(start + count - 1, format.map_or("decimal", |it| it.1));
    match &*scheme {
        scheme if scheme.ends_with("ParenBoth") => format!("({numeral})"),
        scheme if scheme.ends_with("ParenR") => numeral + ")",
        scheme if scheme.ends_with("Plain") => numeral,
        _ => numeral + ".",
    }
}

impl Canvas<'_, '_> {
    /// The paragraphs of a `txBody`, in a shape whose style has the `fontRef` `font`.
    pub(super) fn paragraphs(
        &mut self,
        body: &Element,
        font: Option<&Element>,
        backdrop: Backdrop,
    ) -> Vec<Block> {
        let is_major = font.is_some_and(|font| text(font, "idx") == "major");
        let family = if is_major { "+mj-lt" } else { "+mn-lt" };
        let (mut blocks, mut counts) = (Vec::new(), [0; 9]);
        for source in body.children().iter().filter(|it| it.local() == "p") {
            let mut spans = Vec::new();
            for run in source.children() {
                let content = match (run.local(), child(run, "t")) {
                    ("br", _) => Content::Break(Break::Line),
                    (_, Some(text)) => Content::Text(text.text().replace('\n', " ")),
                    _ => continue,
                };
                let format = self.run_format(child(run, "rPr").unwrap_or(run), family);
                spans.push(Span::new(format, content));
            }
            let mark = match spans.first() {
                Some(first) => first.format.clone(),
                None => self.run_format(child(source, "endParaRPr").unwrap_or(source), family),
            };
            let own = child(source, "pPr").unwrap_or(source);
            let level = number(own, "lvl").unwrap_or(0.0).clamp(0.0, 8.0) as usize;
            counts[level + 1..].fill(0);
            let numbering = child(own, "buAutoNum").filter(|_| !spans.is_empty());
            counts[level] = numbering.map_or(0, |_| counts[level] + 1);
            let bullet = child(own, "buChar").map(|bullet| text(bullet, "char").into_owned());
            let label = numbering.map(|it| label(it, counts[level])).or(bullet);
            if let Some(label) = label.filter(|_| !spans.is_empty()) {
                let content = Content::Text(label + "\t");
                spans.insert(0, Span::new(mark.clone(), content));
            }
            let mut format = paragraph_format(own, mark.properties.size);
            if blocks.is_empty() {
                format.before.length = 0.0;
            }
            let node = self.resolver.node(Some(self.node), Role::Paragraph);
            let mut paragraph = Paragraph::bare(Rc::new(format), mark, spans, node);
            paragraph.backdrop = backdrop;
            blocks.push(Block::Paragraph(Box::new(paragraph)));
        }
        if let Some(Block::Paragraph(last)) = blocks.last_mut() {
            Rc::make_mut(&mut last.format).after.length = 0.0;
        }
        blocks
    }

    fn run_format(&self, own: &Element, usual_family: &str) -> Rc<Format> {
        Format::new(
            self.text_properties(&[own], usual_family, 18.0, false),
            None,
        )
    }

    /// Each property comes from the first of some `rPr` elements that has it.
    pub(in crate::drawing) fn text_properties(
        &self,
        layers: &[&Element],
        usual_family: &str,
        usual_size: f32,
        is_usually_bold: bool,
    ) -> RunProperties {
        let mut format = RunProperties::default();
        let part = |name| layers.iter().find_map(|own| child(own, name));
        let owner = |name| layers.iter().find(|own| !text(own, name).is_empty());
        let word = |name| owner(name).map(|own| text(own, name)).unwrap_or_default();
        let family = part("latin").map_or(usual_family.into(), |it| text(it, "typeface"));
        let themed = |name| {
            self.resolver
                .cascade
                .theme
                .font(name)
                .unwrap_or("Calibri".into())
        };
        format.set_font(&match family.get(..3) {
            Some("+mj") => themed("majorHAnsi"),
            Some("+mn") | None => themed("minorHAnsi"),
            _ => family.into_owned(),
        });
        let size = owner("sz").and_then(|own| number(own, "sz"));
        format.size = size.map_or(usual_size, points).max(1.0);
        format.complex_size = format.size;
        let is_on = |name| {
            let own = owner(name).and_then(|own| flag(own, name));
            own.unwrap_or(name == "b" && is_usually_bold)
        };
        for (toggle, is_on) in [
            (Toggle::Bold, is_on("b")),
            (Toggle::BoldComplex, is_on("b")),
            (Toggle::Italic, is_on("i")),
            (Toggle::ItalicComplex, is_on("i")),
            (Toggle::Caps, word("cap") == "all"),
            (Toggle::SmallCaps, word("cap") == "small"),
            (
                Toggle::Strike,
                matches!(&*word("strike"), "sngStrike" | "dblStrike"),
            ),
        ] {
            format.toggles.set(toggle, is_on);
        }
        format.underline = (!matches!(&*word("u"), "" | "none")).then_some(Underline {
            style: UnderlineStyle::Single,
            heavy: false,
            color: None,
        });
        format.script = match owner("baseline").and_then(|own| share(own, "baseline")) {
            Some(raise) if raise > 0.0 => Script::Superscript,
            Some(raise) if raise < 0.0 => Script::Subscript,
            _ => Script::Baseline,
        };
        let color = part("solidFill").and_then(|fill| self.color(fill, None));
        format.color = color.map(|color| color.rgb);
        format
    }
}
