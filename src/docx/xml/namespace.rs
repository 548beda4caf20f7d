//! The namespaces that the engine knows, and the prefixes in force at an element.

use std::sync::Arc;

/// A vocabulary, in either its Transitional or its Strict spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ns {
    /// No namespace, as for an attribute without a prefix.
    None,
    Other,
    Xml,
    /// WordprocessingML.
    W,
    W14,
    W15,
    W16Symbol,
    /// Attributes that refer to a relationship.
    R,
    Math,
    Compatibility,
    Drawing,
    WordDrawing,
    /// The shapes, groups and canvases of Word 2010.
    WordShape,
    WordGroup,
    WordCanvas,
    Picture,
    /// What Office adds to a picture to name its SVG file.
    Svg,
    Chart,
    Diagram,
    Vml,
    /// What Office and Word add to VML.
    VmlOffice,
    VmlWord,
    Relationships,
    ContentTypes,
    CoreProperties,
    DublinCore,
}

/// The two dialects of Office Open XML.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Transitional,
    Strict,
}

impl Dialect {
    /// The name of the side where a line begins, for indents, alignment and table borders.
    pub fn start(self) -> &'static str {
        match self {
            Self::Transitional => "left",
            Self::Strict => "start",
        }
    }

    pub fn end(self) -> &'static str {
        match self {
            Self::Transitional => "right",
            Self::Strict => "end",
        }
    }
}

/// Each namespace with its usual prefix, its URI, and its Strict URI where that differs.
#[rustfmt::skip]
const KNOWN: &[(Ns, &str, &str, Option<&str>)] = &[
    (Ns::None, "", "", None),
    (Ns::Xml, "xml", "http://www.w3.org/XML/1998/namespace", None),
    (Ns::W, "w", "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
        Some("http://purl.oclc.org/ooxml/wordprocessingml/main")),
    (Ns::W14, "w14", "http://schemas.microsoft.com/office/word/2010/wordml", None),
    (Ns::W15, "w15", "http://schemas.microsoft.com/office/word/2012/wordml", None),
    (Ns::W16Symbol, "w16se", "http://schemas.microsoft.com/office/word/2015/wordml/symex", None),
    (Ns::R, "r", "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
        Some("http://purl.oclc.org/ooxml/officeDocument/relationships")),
    (Ns::Math, "m", "http://schemas.openxmlformats.org/officeDocument/2006/math",
        Some("http://purl.oclc.org/ooxml/officeDocument/math")),
    (Ns::Compatibility, "mc", "http://schemas.openxmlformats.org/markup-compatibility/2006", None),
    (Ns::Drawing, "a", "http://schemas.openxmlformats.org/drawingml/2006/main",
        Some("http://purl.oclc.org/ooxml/drawingml/main")),
    (Ns::WordDrawing, "wp", "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing",
        Some("http://purl.oclc.org/ooxml/drawingml/wordprocessingDrawing")),
    (Ns::Picture, "pic", "http://schemas.openxmlformats.org/drawingml/2006/picture",
        Some("http://purl.oclc.org/ooxml/drawingml/picture")),
    (Ns::Chart, "c", "http://schemas.openxmlformats.org/drawingml/2006/chart",
        Some("http://purl.oclc.org/ooxml/drawingml/chart")),
    (Ns::Diagram, "dgm", "http://schemas.openxmlformats.org/drawingml/2006/diagram",
        Some("http://purl.oclc.org/ooxml/drawingml/diagram")),
    (Ns::Svg, "asvg", "http://schemas.microsoft.com/office/drawing/2016/SVG/main", None),
    (Ns::Vml, "v", "urn:schemas-microsoft-com:vml", None),
    (Ns::VmlOffice, "o", "urn:schemas-microsoft-com:office:office", None),
    (Ns::VmlWord, "w10", "urn:schemas-microsoft-com:office:word", None),
    (Ns::WordShape, "wps", "http://schemas.microsoft.com/office/word/2010/wordprocessingShape", None),
    (Ns::WordGroup, "wpg", "http://schemas.microsoft.com/office/word/2010/wordprocessingGroup", None),
    (Ns::WordCanvas, "wpc", "http://schemas.microsoft.com/office/word/2010/wordprocessingCanvas", None),
    (Ns::Relationships, "", "http://schemas.openxmlformats.org/package/2006/relationships", None),
    (Ns::CoreProperties, "cp",
        "http://schemas.openxmlformats.org/package/2006/metadata/core-properties", None),
    (Ns::DublinCore, "dc", "http://purl.org/dc/elements/1.1/", None),
    (Ns::ContentTypes, "", "http://schemas.openxmlformats.org/package/2006/content-types", None),
];

impl Ns {
    pub fn of(uri: &str) -> Self {
        let mut known = KNOWN.iter();
        let found = known.find(|(_, _, usual, strict)| *usual == uri || *strict == Some(uri));
        found.map_or(Self::Other, |known| known.0)
    }

    pub fn uri(self, dialect: Dialect) -> &'static str {
        match (KNOWN.iter().find(|known| known.0 == self), dialect) {
            (Some((.., Some(strict))), Dialect::Strict) => strict,
            (Some((_, _, usual, _)), _) => usual,
            (None, _) => "",
        }
    }

    pub(super) fn usual_prefix(self) -> &'static str {
        let found = KNOWN.iter().find(|known| known.0 == self);
        found.map_or("", |known| known.1)
    }
}

#[derive(Debug)]
pub(super) struct Binding {
    pub prefix: Box<str>,
    pub uri: Box<str>,
    pub ns: Ns,
}

impl Binding {
    pub fn new(prefix: &str, uri: &str) -> Self {
        Self {
            prefix: prefix.into(),
            uri: uri.into(),
            ns: Ns::of(uri),
        }
    }
}

/// The prefixes declared by one element, on top of those of its ancestors.
#[derive(Debug)]
pub struct Scope {
    outer: Option<Arc<Scope>>,
    bindings: Vec<Binding>,
}

impl Scope {
    /// What is in force outside a root element.
    pub fn initial() -> Arc<Self> {
        let xml = Binding::new("xml", Ns::Xml.uri(Dialect::Transitional));
        Arc::new(Self {
            outer: None,
            bindings: vec![xml, Binding::new("", "")],
        })
    }

    pub(super) fn with(self: &Arc<Self>, bindings: Vec<Binding>) -> Arc<Self> {
        let outer = Some(Arc::clone(self));
        Arc::new(Self { outer, bindings })
    }

    /// Every declaration in force or shadowed here, from the innermost.
    pub(super) fn bindings(&self) -> impl Iterator<Item = &Binding> {
        std::iter::successors(Some(self), |scope| scope.outer.as_deref())
            .flat_map(|scope| &scope.bindings)
    }

    pub(super) fn resolve(&self, prefix: &str) -> Option<&Binding> {
        self.bindings().find(|binding| *binding.prefix == *prefix)
    }

    /// A prefix that means `ns` here. An attribute cannot use the default namespace.
    pub(super) fn prefix_for(&self, ns: Ns, attribute: bool) -> Option<&str> {
        self.bindings()
            .filter(|binding| binding.ns == ns && !(attribute && binding.prefix.is_empty()))
            .map(|binding| &*binding.prefix)
            .find(|prefix| self.resolve(prefix).is_some_and(|inner| inner.ns == ns))
    }
}

/// Splits a qualified name into its prefix, which may be empty, and its local name.
pub(super) fn split_name(name: &str) -> (&str, &str) {
    match name.bytes().position(|byte| byte == b':') {
        Some(colon) => (&name[..colon], &name[colon + 1..]),
        None => ("", name),
    }
}
