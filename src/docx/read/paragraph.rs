//! What an edit needs to know about how a read shows one paragraph.

use std::rc::Rc;

use crate::read::conventions::{Marks, Role};
use crate::story::{Block, PieceKind};
use crate::wml::links::Link;
use crate::wml::numbering::Numbering;
use crate::wml::styles::Styles;
use crate::xml::Element;
use crate::{Document, Error};

/// The bytes of a piece of text, and what Markdown would say of it.
type Look = (usize, Marks, Option<Rc<Link>>);

impl Document {
    pub(crate) fn is_heading(&self, paragraph: &Element) -> Result<bool, Error> {
        let Some(properties) = paragraph.w("pPr") else {
            return Ok(false);
        };
        let role = Role::of(&Styles::of(self)?, Some(properties));
        Ok(matches!(role, Role::Heading(_)))
    }

    /// Whether it is a numbered paragraph whose style goes on in the next one (ECMA-376 17.7.4.10).
    pub(crate) fn is_clause(&self, paragraph: &Element) -> Result<bool, Error> {
        let (styles, properties) = (Styles::of(self)?, paragraph.w("pPr"));
        let own = properties.and_then(|properties| properties.value_of("pStyle"));
        let next = styles
            .chain(properties, "pStyle")
            .next()
            .and_then(|style| style.value_of("next"));
        Ok(next.is_none_or(|next| Some(next) == own)
            && Numbering::of(self, &styles)?.is_item(properties, &styles))
    }

    /// The pieces of one paragraph that a read gives as text.
    pub(crate) fn looks(&self, part: &str, paragraph: &Element) -> Result<Vec<Look>, Error> {
        let styles = Styles::of(self)?;
        let blocks = self.blocks_in(part, paragraph)?;
        let Some(Block::Paragraph(paragraph)) = blocks.first() else {
            return Ok(Vec::new());
        };
        let words = (paragraph.pieces.iter())
            .filter(|it| matches!(it.kind, PieceKind::Text(_) | PieceKind::Fixed));
        Ok(words
            .map(|it| {
                (
                    it.text.len(),
                    Marks::of(&styles, it.format),
                    it.link.clone(),
                )
            })
            .collect())
    }
}
