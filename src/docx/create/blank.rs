//! The package that every created document starts from.

use crate::edit::content::styles::{fonts, normal};
use crate::edit::content::theme::{self, BODY_FONT, CODE_FONT};
use crate::edit::transaction::parts::{
    RELATIONSHIPS_TYPE, content_type, relationship, type_override,
};
use crate::package::{CONTENT_TYPES, Package, relationships_part};
use crate::xml::{Dialect, Ns, Xml, w};
use crate::{Document, Error};

const MAIN: &str = "word/document.xml";
const DIALECT: Dialect = Dialect::Transitional;

/// The body has no paragraph, so the first one appended comes first.
fn main_part() -> Xml {
    w("document").child(w("body").child(crate::edit::ops::page::default_section()))
}

fn styles() -> Xml {
    let characters = w("rPr").children([fonts(BODY_FONT), w("sz").val(22), w("szCs").val(22)]);
    let spacing = (w("spacing").set("after", 160).set("line", 264)).set("lineRule", "auto");
    let defaults = w("docDefaults")
        .child(w("rPrDefault").child(characters))
        .child(w("pPrDefault").child(w("pPr").child(w("widowControl")).child(spacing)));
    w("styles").child(defaults).child(normal())
}

/// The settings part. Without its one setting, Word opens a file in compatibility mode.
fn settings() -> Xml {
    let mode = w("compatSetting")
        .set("name", "compatibilityMode")
        .set("uri", "http://schemas.microsoft.com/office/word")
        .val(15);
    w("settings").child(w("compat").child(mode))
}

fn font_table() -> Xml {
    let described = [
        (BODY_FONT, "swiss", "variable"),
        (CODE_FONT, "modern", "fixed"),
    ];
    w("fonts").children(described.map(|(name, family, pitch)| {
        (w("font").set("name", name)).children([w("family").val(family), w("pitch").val(pitch)])
    }))
}

pub fn document() -> Result<Document, Error> {
    let default_type = |extension, content_type| {
        let default = Xml::new(Ns::ContentTypes, "Default").set("Extension", extension);
        default.set("ContentType", content_type)
    };
    let mut types = Xml::new(Ns::ContentTypes, "Types")
        .child(default_type("rels", RELATIONSHIPS_TYPE))
        .child(default_type("xml", "application/xml"))
        .child(type_override(MAIN, &content_type("document.main")));
    let no_relationships = Xml::new(Ns::Relationships, "Relationships");
    let entry = relationship("rId1", "officeDocument", MAIN, DIALECT);
    let mut parts = vec![
        (
            relationships_part(""),
            no_relationships.clone().child(entry),
        ),
        (MAIN.to_owned(), main_part()),
    ];

    let mut relationships = no_relationships;
    let related = [
        ("rId1", "styles", styles()),
        ("rId2", "settings", settings()),
        ("rId3", "fontTable", font_table()),
        ("rId4", "theme", theme::theme()),
    ];
    for (id, kind, root) in related {
        let name = format!("word/{kind}.xml");
        let content_type = match kind {
            "theme" => theme::CONTENT_TYPE.to_owned(),
            _ => content_type(kind),
        };
        types = types.child(type_override(&name, &content_type));
        let target = format!("{kind}.xml");
        relationships = relationships.child(relationship(id, kind, &target, DIALECT));
        parts.push((name, root));
    }
    parts.push((relationships_part(MAIN), relationships));
    parts.insert(0, (CONTENT_TYPES.to_owned(), types));

    let mut package = Package::default();
    for (name, root) in parts {
        package.put(&name, root.to_part(DIALECT).into_bytes());
    }
    Document::from_package(package)
}
