//! The one way to make new XML. It escapes, picks prefixes, and keeps schema order.

use std::sync::Arc;

use super::namespace::Binding;
use super::text::escape;
use super::{Dialect, Ns, Scope};

/// The children of WordprocessingML elements whose order the schema fixes.
#[rustfmt::skip]
fn schema_order(parent: &str) -> &'static [&'static str] {
    match parent {
        "pPr" => &[
            "pStyle", "keepNext", "keepLines", "pageBreakBefore", "framePr", "widowControl",
            "numPr", "suppressLineNumbers", "pBdr", "shd", "tabs", "suppressAutoHyphens", "bidi",
            "spacing", "ind", "contextualSpacing", "jc", "outlineLvl", "rPr", "sectPr", "pPrChange",
        ],
        "rPr" => &[
            "rStyle", "rFonts", "b", "bCs", "i", "iCs", "caps", "smallCaps", "strike", "dstrike",
            "noProof", "vanish", "color", "spacing", "kern", "position", "sz", "szCs", "highlight",
            "u", "bdr", "shd", "vertAlign", "rtl", "lang", "rPrChange",
        ],
        "style" => &[
            "name", "basedOn", "next", "link", "uiPriority", "semiHidden", "unhideWhenUsed",
            "qFormat", "pPr", "rPr", "tblPr", "trPr", "tcPr", "tblStylePr",
        ],
        "tblPr" => &[
            "tblStyle", "tblW", "jc", "tblInd", "tblBorders", "shd", "tblLayout", "tblCellMar",
            "tblLook",
        ],
        "tcPr" => &["tcW", "gridSpan", "vMerge", "tcBorders", "shd", "tcMar", "vAlign"],
        "pBdr" | "tblBorders" | "tblCellMar" => &[
            "top", "left", "start", "bottom", "right", "end", "between", "insideH", "insideV",
        ],
        "numPr" => &["ilvl", "numId"],
        "abstractNum" => &["nsid", "multiLevelType", "tmpl", "name", "lvl"],
        "lvl" => &["start", "numFmt", "pStyle", "suff", "lvlText", "lvlJc", "pPr", "rPr"],
        _ => &[],
    }
}

/// An element that is not yet in a tree.
#[derive(Clone, Debug)]
pub struct Xml {
    ns: Ns,
    name: &'static str,
    attributes: Vec<(Ns, &'static str, String)>,
    children: Vec<Xml>,
    text: String,
}

/// A WordprocessingML element.
pub fn w(name: &'static str) -> Xml {
    Xml::new(Ns::W, name)
}

impl Xml {
    pub fn new(ns: Ns, name: &'static str) -> Self {
        Self {
            ns,
            name,
            attributes: Vec::new(),
            children: Vec::new(),
            text: String::new(),
        }
    }

    pub fn attribute(mut self, ns: Ns, name: &'static str, value: impl ToString) -> Self {
        self.attributes.push((ns, name, value.to_string()));
        self
    }

    /// Adds an attribute in the namespace that this element's vocabulary uses for its own.
    pub fn set(self, name: &'static str, value: impl ToString) -> Self {
        let ns = if self.ns == Ns::W { Ns::W } else { Ns::None };
        self.attribute(ns, name, value)
    }

    pub fn val(self, value: impl ToString) -> Self {
        self.set("val", value)
    }

    pub fn text(mut self, text: &str) -> Self {
        self.text.push_str(text);
        self
    }

    /// Adds a child where the schema wants it, or else last.
    pub fn child(mut self, child: Xml) -> Self {
        let order = schema_order(self.name);
        let rank = |xml: &Xml| order.iter().position(|name| *name == xml.name);
        debug_assert!(order.is_empty() || rank(&child).is_some(), "{}", child.name);
        let index = (self.children).partition_point(|sibling| rank(sibling) <= rank(&child));
        self.children.insert(index, child);
        self
    }

    pub fn children(self, children: impl IntoIterator<Item = Xml>) -> Self {
        children.into_iter().fold(self, Self::child)
    }

    /// For property elements, which are left out when they would be empty.
    pub fn unless_childless(self) -> Option<Self> {
        (!self.children.is_empty()).then_some(self)
    }

    /// The text of a whole part with this root.
    pub fn to_part(&self, dialect: Dialect) -> String {
        let mut out =
            String::from("<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n");
        // Declared on the root, so that links added later need no declaration each.
        let extra = (self.name == "document").then_some(Ns::R);
        self.write_declaring(extra, &Scope::initial(), dialect, &mut out);
        out
    }

    /// Appends XML that means this element where `scope` is in force.
    pub fn write(&self, scope: &Arc<Scope>, dialect: Dialect, out: &mut String) {
        self.write_declaring(None, scope, dialect, out);
    }

    fn write_declaring(
        &self,
        extra: Option<Ns>,
        outer: &Arc<Scope>,
        dialect: Dialect,
        out: &mut String,
    ) {
        let mut scope = Arc::clone(outer);
        let mut declarations = String::new();
        let for_attributes = self.attributes.iter().map(|(ns, ..)| *ns).chain(extra);
        let needed = for_attributes.map(|ns| (ns, true));
        for (ns, attribute) in [(self.ns, false)].into_iter().chain(needed) {
            if ns != Ns::None && scope.prefix_for(ns, attribute).is_none() {
                let mut prefix = ns.usual_prefix().to_owned();
                while (scope.resolve(&prefix)).is_some_and(|taken| taken.ns != Ns::None) {
                    prefix.push('_');
                }
                let colon = if prefix.is_empty() { "" } else { ":" };
                let uri = ns.uri(dialect);
                declarations.extend([" xmlns", colon, &prefix, "=\"", uri, "\""]);
                scope = scope.with(vec![Binding::new(&prefix, uri)]);
            }
        }
        let write_name = |ns, name, attribute, out: &mut String| {
            match scope.prefix_for(ns, attribute) {
                None | Some("") => out.push_str(name),
                Some(prefix) => out.extend([prefix, ":", name]),
            };
        };

        out.push('<');
        write_name(self.ns, self.name, false, out);
        out.push_str(&declarations);
        for (ns, name, value) in &self.attributes {
            out.push(' ');
            write_name(*ns, name, true, out);
            out.push_str("=\"");
            escape(value, true, out);
            out.push('"');
        }
        if self.children.is_empty() && self.text.is_empty() {
            return out.push_str("/>");
        }
        out.push('>');
        escape(&self.text, false, out);
        for child in &self.children {
            child.write(&scope, dialect, out);
        }
        out.push_str("</");
        write_name(self.ns, self.name, false, out);
        out.push('>');
    }
}
