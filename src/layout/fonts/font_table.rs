//! What a document says about its fonts, and the fonts that it embeds (ECMA-376 17.8).

use std::sync::Arc;

use docx::Document;
use docx::xml::{Element, Ns};

use super::face::Face;
use super::library::Family;
use super::stand_in::Design;

#[derive(Clone, Copy)]
pub struct FontTable<'a> {
    document: &'a Document,
    part: &'a str,
    root: &'a Element,
}

impl<'a> FontTable<'a> {
    /// Returns `None` if the font table is missing or damaged, since Word opens such a file too.
    pub fn of(document: &'a Document) -> Option<Self> {
        let part = *document
            .package
            .related(&document.main, "fontTable")
            .ok()?
            .first()?;
        let root = document.package.root(part).ok()?;
        Some(Self {
            document,
            part,
            root,
        })
    }

    fn entry(&self, name: &str) -> Option<&'a Element> {
        let mut fonts = self.root.children_named(Ns::W, "font");
        fonts.find(|font| {
            font.w_attribute("name")
                .is_some_and(|own| own.eq_ignore_ascii_case(name))
        })
    }

    /// The names that Word tries when a family is missing.
    pub fn alternates(&self, name: &str) -> Vec<String> {
        let names = self.entry(name).and_then(|font| font.value_of("altName"));
        let names = names.unwrap_or_default();
        names
            .split_terminator(',')
            .map(|name| name.trim().to_owned())
            .collect()
    }

    pub fn design(&self, name: &str) -> Option<Design> {
        let font = self.entry(name)?;
        match (
            &*font.value_of("family")?,
            font.value_of("pitch").as_deref(),
        ) {
            ("modern", Some("fixed")) => Some(Design::Monospace),
            ("roman", _) => Some(Design::Serif),
            _ => Some(Design::Sans),
        }
    }

    pub fn embedded(&self, name: &str) -> Option<Family> {
        let children = self.entry(name)?.children().iter();
        let embedded = children.filter(|child| child.local().starts_with("embed"));
        let faces: Vec<_> = embedded.take(4).filter_map(|it| self.face(it)).collect();
        (!faces.is_empty()).then(|| Family::new(name, faces))
    }

    /// ECMA-376 17.8.1: the first 32 bytes are masked with the key's bytes in reverse.
    fn face(&self, reference: &Element) -> Option<Face> {
        let package = &self.document.package;
        let relations = package.relations(self.part).ok()?;
        let relationship = relations.get(&reference.attribute(Ns::R, "id")?)?;
        let mut bytes = package
            .bytes(package.target(self.part, relationship)?)
            .ok()?;
        let key = reference.w_attribute("fontKey").unwrap_or_default();
        let key = hex::decode(key.replace(['{', '}', '-'], "")).ok()?;
        for (byte, mask) in bytes.iter_mut().take(32).zip(key.iter().rev().cycle()) {
            *byte ^= mask;
        }
        Face::new(Arc::new(bytes), 0)
    }
}
