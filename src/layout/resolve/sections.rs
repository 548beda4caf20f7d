//! Cuts the body into sections, each with its headers, footers and endnotes.

use std::rc::Rc;

use docx::wml::color::Rgb;
use docx::wml::properties::Borders;
use docx::wml::sections::{self, PageKind};
use docx::wml::tables::TextDirection;
use docx::xml::Element;
use docx::{Story, story};
use rustc_hash::FxHashMap;

use super::{Resolver, Surroundings};
use crate::Error;
use crate::model::{Backdrop, HeaderFooter, Section};

impl<'a> Resolver<'a> {
    pub(super) fn sections(
        &mut self,
        root: &'a Element,
        fill: Option<Rgb>,
    ) -> Result<Vec<Section<'a>>, Error> {
        let mut groups = Vec::new();
        let mut blocks = Vec::new();
        for block in self.walk(root.w("body").unwrap_or(root))? {
            let ended = match &block {
                story::Block::Paragraph(paragraph) => {
                    sections::Section::ended_by(paragraph.properties)
                }
                _ => None,
            };
            blocks.push(block);
            groups.extend(ended.map(|section| (section, std::mem::take(&mut blocks))));
        }
        if !blocks.is_empty() || groups.is_empty() {
            groups.push((sections::Section::last(root), blocks));
        }

        let backdrop = Backdrop { fill, text: None };
        let around = Surroundings {
            backdrop,
            ..Surroundings::default()
        };
        let (count, mut resolved, mut known) =
            (groups.len(), Vec::<Section>::new(), FxHashMap::default());
        for (properties, blocks) in groups {
            self.section = properties;
            self.restart_notes();
            let mut blocks = self.blocks(blocks, around)?;
            let keeps_endnotes =
                self.note_options(Story::Endnote).follows_text && !properties.is_on("noEndnote");
            if keeps_endnotes || resolved.len() + 1 == count {
                blocks.append(&mut self.take_endnotes()?);
            }
            let inherited = resolved
                .last()
                .map(|it| (it.headers.clone(), it.footers.clone()));
            let (mut headers, mut footers) = inherited.unwrap_or_default();
            for (which, own) in [
                (sections::HeaderFooter::Header, &mut headers),
                (sections::HeaderFooter::Footer, &mut footers),
            ] {
                for kind in PageKind::ALL {
                    if let Some(id) = properties.reference(which, kind) {
                        own[kind as usize] = self.header_or_footer(&id, backdrop, &mut known)?;
                    }
                }
            }
            let mut page_borders = Borders::default();
            if let Some(borders) = properties.get("pgBorders") {
                page_borders.apply(borders, &self.cascade.theme);
            }
            let direction = properties.get("textDirection").map(TextDirection::of);
            if direction.is_some_and(|direction| direction != Default::default()) {
                self.unknown("a section of vertical text");
            }
            resolved.push(Section {
                properties,
                blocks,
                headers,
                footers,
                page_borders,
            });
        }
        Ok(resolved)
    }

    fn header_or_footer(
        &mut self,
        id: &str,
        backdrop: Backdrop,
        known: &mut FxHashMap<&'a str, Rc<HeaderFooter>>,
    ) -> Result<Option<Rc<HeaderFooter>>, Error> {
        let (package, main) = (&self.document.package, &self.document.main);
        let Some(part) = package
            .relations(main)?
            .get(id)
            .and_then(|it| package.target(main, it))
        else {
            return Ok(None);
        };
        if !known.contains_key(part) {
            let page_fields = self.page_fields;
            let blocks = self.story(part, package.root(part)?, None, backdrop)?;
            let has_page_fields = self.page_fields > page_fields;
            known.insert(
                part,
                Rc::new(HeaderFooter {
                    blocks,
                    has_page_fields,
                }),
            );
        }
        Ok(known.get(part).cloned())
    }
}
