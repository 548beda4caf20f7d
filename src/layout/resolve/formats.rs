//! Effective formatting, worked out once for each distinct combination of layers.

use std::borrow::Cow;
use std::rc::Rc;

use docx::wml::properties::{ParagraphProperties, RunProperties};
use docx::wml::styles::StyleKind;
use docx::xml::{Element, Identity};
use rustc_hash::FxHashMap;

use super::Resolver;
use crate::model::Format;

/// Names the layers that a table's style gives to a cell. The default is none.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TableLayers(usize);

#[derive(Clone)]
pub struct ParagraphFormat {
    pub properties: Rc<ParagraphProperties>,
    pub style: Option<Identity>,
    /// The formatting that the paragraph's runs start from.
    text: Rc<RunProperties>,
}

/// The formats that have been worked out. Direct formatting is told apart by its XML.
#[derive(Default)]
pub struct Formats<'a> {
    layers: Vec<Vec<&'a Element>>,
    layer_ids: FxHashMap<Vec<Identity>, TableLayers>,
    paragraphs: FxHashMap<(TableLayers, Cow<'a, str>), ParagraphFormat>,
    texts: FxHashMap<(TableLayers, Option<Identity>), Rc<RunProperties>>,
    runs: FxHashMap<(*const RunProperties, Cow<'a, str>), Rc<Format>>,
    contents_links: FxHashMap<*const Format, Rc<Format>>,
}

fn source(element: Option<&Element>) -> Cow<'_, str> {
    element.map(Element::source).unwrap_or_default()
}

impl<'a> Formats<'a> {
    pub fn table_layers(&mut self, layers: Vec<&'a Element>) -> TableLayers {
        let key = layers.iter().map(|layer| layer.identity()).collect();
        *self.layer_ids.entry(key).or_insert_with(|| {
            self.layers.push(layers);
            TableLayers(self.layers.len())
        })
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn paragraph_format(
        &mut self,
        table: TableLayers,
        direct: Option<&'a Element>,
    ) -> ParagraphFormat {
        let Formats {
            layers,
            paragraphs,
            texts,
            ..
        } = &mut self.formats;
        let make = || {
            let layers = table
                .0
                .checked_sub(1)
                .map_or(&[][..], |index| &layers[index]);
            let style = self
                .cascade
                .styles
                .applied(StyleKind::Paragraph, direct)
                .map(Element::identity);
            let text = texts.entry((table, style));
            ParagraphFormat {
                properties: Rc::new(self.cascade.paragraph(layers, direct, &self.numbering)),
                style,
                text: text
                    .or_insert_with(|| Rc::new(self.cascade.paragraph_text(layers, direct)))
                    .clone(),
            }
        };
        paragraphs
            .entry((table, source(direct)))
            .or_insert_with(make)
            .clone()
    }

    pub fn run_format(
        &mut self,
        paragraph: &ParagraphFormat,
        direct: Option<&'a Element>,
    ) -> Rc<Format> {
        let make = || {
            let style = self.cascade.styles.applied(StyleKind::Character, direct);
            Format::new(
                self.cascade.run(&paragraph.text, direct),
                style.map(Element::identity),
            )
        };
        let key = (Rc::as_ptr(&paragraph.text), source(direct));
        self.formats.runs.entry(key).or_insert_with(make).clone()
    }

    /// In a table of contents, Word prints a link without the colour and underline of its style.
    pub(super) fn contents_link_format(
        &mut self,
        paragraph: &ParagraphFormat,
        direct: Option<&'a Element>,
    ) -> Rc<Format> {
        let styled = self.run_format(paragraph, direct);
        let make = || {
            let (mut plain, mut properties) =
                ((*paragraph.text).clone(), styled.properties.clone());
            if let Some(direct) = direct {
                plain.apply(direct, &self.cascade.theme);
            }
            (properties.color, properties.underline) = (plain.color, plain.underline);
            Format::new(properties, styled.style)
        };
        self.formats
            .contents_links
            .entry(Rc::as_ptr(&styled))
            .or_insert_with(make)
            .clone()
    }

    /// A label is formatted as its paragraph's mark is, but not underlined or shaded. Its level's
    /// own formatting goes over that.
    pub(super) fn label_format(&mut self, mark: &Rc<Format>, level: &'a Element) -> Rc<Format> {
        let own = level.w("rPr");
        let make = || {
            let mut properties = mark.properties.clone();
            (properties.underline, properties.shading) = (None, None);
            if let Some(own) = own {
                properties.apply(own, &self.cascade.theme);
            }
            Format::new(properties, None)
        };
        let key = (&raw const mark.properties, source(own));
        self.formats.runs.entry(key).or_insert_with(make).clone()
    }
}
