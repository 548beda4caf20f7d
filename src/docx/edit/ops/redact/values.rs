//! Tells what people wrote in a file from the words and numbers of the format itself. Redacting
//! "Center" or "720" must not change an alignment or a margin.
//!
//! A value is taken for someone's text unless something here says that it is not.

use std::collections::HashSet;

use crate::edit::content::styles::Style;
use crate::package::Package;
use crate::wml::names::is_among;
use crate::xml::{Element, Ns};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// Text for people to read.
    Prose,
    /// What other places refer to, such as the name of a bookmark or a style.
    Name,
    /// The instruction of a field.
    Code,
    Address,
    /// A file as base64, which Word can do without.
    Blob,
    /// Someone's data, in a form that cannot hold other text, such as a number.
    Fixed,
    /// Part of the format.
    Markup,
}

const STANDARD_NAMESPACES: [&str; 6] = [
    "http://schemas.openxmlformats.org/",
    "http://schemas.microsoft.com/",
    "http://purl.oclc.org/ooxml/",
    "http://purl.org/dc/",
    "http://www.w3.org/",
    "urn:schemas-microsoft-com:",
];

const PROSE_ATTRIBUTES: &str =
    "alt author descr displayText initials lastValue string title tooltip userId value";
const NAME_ATTRIBUTES: &str = "anchor ascii cs eastAsia ed element hAnsi name styleId typeface";
const MARKUP_ATTRIBUTES: &str = "DrawAspect Ignorable ObjectType ProgID Requires Type UpdateMode \
    adj color color2 connectlocs coordorigin coordsize fillcolor from path points script \
    strokecolor style textboxrect to wrapcoords";

/// The elements whose `w:val` is of each kind.
const PROSE_ELEMENTS: &str = "addressFieldName alias attr connectString default docPartCategory \
    docVar helpText listEntry lvlText mailSubject mappedName query statusText table tblCaption \
    tblDescription";
const NAME_ELEMENTS: &str = "aliases altName basedOn clickAndTypeStyle defaultTableStyle docPart \
    link name next numStyleLink pStyle rStyle styleLink tag tblStyle";
/// The elements all of whose attributes are the format's.
const MARKUP_ELEMENTS: &str = "activeWritingStyle compatSetting dateFormat docPartGallery f gd h \
    lsdException shapetype";

/// The elements whose text a program wrote: places, counts and times.
const MARKUP_TEXTS: &str = "AppVersion Application Characters CharactersWithSpaces DocSecurity \
    HyperlinksChanged Lines LinksUpToDate Pages Paragraphs ScaleCrop SharedDoc TotalTime Words \
    bool created formatCode lastPrinted modified pctHeight pctPosHOffset pctPosVOffset pctWidth \
    revision";
/// The typed values of properties (ECMA-376 22.4.2).
const TYPED_TEXTS: &str = "cy date decimal filetime i1 i2 i4 i8 int r4 r8 ui1 ui2 ui4 ui8 uint";

/// Fonts that come with Word or Windows. Any other font's name may be a company's.
const FONTS: &str = "Aptos,Aptos Display,Arial,Arial Black,Arial Narrow,Book Antiqua,Calibri,\
    Calibri Light,Cambria,Cambria Math,Century,Century Gothic,Consolas,Courier,Courier New,\
    Garamond,Georgia,Helvetica,Segoe UI,Symbol,Tahoma,Times,Times New Roman,Verdana,Wingdings";

pub fn is_standard(namespace: &str) -> bool {
    (STANDARD_NAMESPACES.iter()).any(|start| namespace.starts_with(start))
}

/// Whether it is spelled as the schemas spell their choices, numbers, colours and ids.
fn is_token(value: &str) -> bool {
    let is_hexadecimal = value.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"#%+,-.:_{}".contains(&byte);
    value.bytes().all(is_word)
        && (is_hexadecimal || !value.starts_with(|first: char| first.is_ascii_uppercase()))
}

/// The names of Word's own styles and fonts, by which it knows them in any document.
pub struct Vocabulary(HashSet<String>);

impl Vocabulary {
    pub fn of(package: &Package) -> Self {
        let mut words = HashSet::from_iter(FONTS.split(',').map(str::to_owned));
        let main = package.related("", "officeDocument").unwrap_or_default();
        let styles = (main.first()).and_then(|main| package.related(main, "styles").ok()?.pop());
        let Some(root) = styles.and_then(|part| package.root(part).ok()) else {
            return Self(words);
        };
        // ECMA-376 17.7.4.5: the latent styles are those that Word has built in.
        let latent = root.w("latentStyles").map_or(&[][..], Element::children);
        let latent = latent.iter().filter_map(|style| style.w_attribute("name"));
        let latent: HashSet<_> = latent.map(|name| name.to_lowercase()).collect();
        for style in root.children_named(Ns::W, "style") {
            let name = style.value_of("name").unwrap_or_default();
            if style.w_flag("default") == Some(true) && style.w_flag("customStyle") != Some(true)
                || latent.contains(&name.to_lowercase())
                || Style::named(&name).is_some()
            {
                words.extend(style.w_attribute("styleId").map(String::from));
                words.insert(name.into_owned());
            }
        }
        Self(words)
    }

    /// Says what kind of value an attribute has. `name` is as it is written, with any prefix.
    pub fn attribute(&self, element: &Element, name: &str, value: &str) -> Value {
        let local = name.rsplit(':').next().unwrap_or(name);
        let owner = element.local();
        if element.ns() == Ns::Relationships {
            let mode = element.attribute(Ns::None, "TargetMode");
            // The names of parts are looked at by themselves.
            return if name == "Target" && mode.as_deref() == Some("External") {
                Value::Address
            } else {
                Value::Markup
            };
        }
        let is_vml = matches!(element.ns(), Ns::Vml | Ns::VmlOffice);
        match local {
            _ if is_standard(value) || element.ns() == Ns::ContentTypes => Value::Markup,
            _ if name.split(':').next() == Some("xmlns") => Value::Fixed,
            _ if !is_standard(element.namespace_uri()) => Value::Prose,
            _ if is_among(MARKUP_ELEMENTS, owner) => Value::Markup,
            "prefixMappings" if value.split('\'').skip(1).step_by(2).all(is_standard) => {
                Value::Markup
            }
            "prefixMappings" | "fullDate" => Value::Fixed,
            "uri" if !value.starts_with('{') => Value::Fixed,
            // Word's own ids of shapes begin with an underscore.
            "id" | "ShapeID" if is_vml && name == local && !value.starts_with('_') => Value::Name,
            "instr" => Value::Code,
            "href" | "src" => Value::Address,
            "gfxdata" => Value::Blob,
            _ if is_among(PROSE_ATTRIBUTES, local) => Value::Prose,
            "val" if is_among(PROSE_ELEMENTS, owner) => Value::Prose,
            // A bookmark or a variable may be named as a style is.
            "name" | "anchor" if element.ns() == Ns::W && owner != "font" => Value::Name,
            _ if self.0.contains(value) || owner == "lang" || owner == "themeFontLang" => {
                Value::Markup
            }
            "val" if is_among(NAME_ELEMENTS, owner) => Value::Name,
            _ if is_among(NAME_ATTRIBUTES, local) && owner != "framePr" => Value::Name,
            _ if is_among(MARKUP_ATTRIBUTES, local) || is_token(value) => Value::Markup,
            _ => Value::Name,
        }
    }
}

/// What the text of an element without children is, if it is not that of a run.
pub fn text(element: &Element, text: &str) -> Value {
    match element.local() {
        _ if !is_standard(element.namespace_uri()) => Value::Prose,
        _ if element.ns() == Ns::WordDrawing => Value::Markup,
        name if is_among(MARKUP_TEXTS, name) => Value::Markup,
        name if is_among(TYPED_TEXTS, name) => Value::Fixed,
        // The value of a point in a chart, or of a cell.
        "v" if text.trim().parse::<f64>().is_ok() => Value::Fixed,
        "fldData" | "binData" => Value::Blob,
        _ => Value::Prose,
    }
}
