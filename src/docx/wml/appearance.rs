//! The formatting that changes what a paragraph says: hidden text, symbol fonts and drop caps.
//!
//! The [`Cascade`] decides. It is asked only where a style or direct formatting mentions one of
//! these, which in most documents is nowhere, so that walking the text stays quick.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cascade::Cascade;
use super::numbering::Numbering;
use super::properties::{FontSlot, RunProperties, Toggle};
use super::styles::{StyleKind, Styles};
use super::symbols::{is_symbol, is_symbol_font, names_symbol_font, to_unicode};
use super::tables::{Position, TableProperties, TableStyle, members};
use crate::package::{Index, Spliced};
use crate::xml::{Element, Identity, Ns};
use crate::{Document, Error};

/// Whether a style, or the document's defaults, say anything that matters here.
fn mentions(owner: &Element) -> bool {
    owner.descendants().any(|element| match element.name() {
        (Ns::W, "vanish") => element.is_on(),
        (Ns::W, "rFonts") => names_symbol_font(element),
        (Ns::W, "framePr") => element.w_attribute("dropCap").is_some(),
        _ => false,
    })
}

/// The styles that [mention](mentions) something, or are based on one that does.
#[derive(Default)]
struct Mentions {
    ids: FxHashSet<String>,
    /// Whether every paragraph is concerned, through the defaults.
    by_default: bool,
    in_tables: bool,
}

impl Index for Mentions {
    fn of(root: &Element) -> Self {
        let mut found = Self::default();
        let own = root.children().iter().filter(|child| mentions(child));
        let own: FxHashSet<_> = own.map(Element::identity).collect();
        if own.is_empty() {
            return found;
        }
        let is_own = |element: &Element| own.contains(&element.identity());
        let styles = Styles::new(Some(root));
        let inherits = |style| styles.ancestry(style).any(is_own);
        for style in styles.all().filter(|style| inherits(Some(style))) {
            (found.ids).extend(style.w_attribute("styleId").map(String::from));
            found.in_tables |= StyleKind::of(style) == Some(StyleKind::Table);
        }
        found.by_default = root.w("docDefaults").is_some_and(is_own)
            || inherits(styles.default_of(StyleKind::Paragraph));
        found
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        splice.only_adds_to_root() && self.ids.is_empty() && !splice.added.iter().any(mentions)
    }
}

/// What a paragraph's styles give to its runs, if they mention anything.
#[derive(Clone, Default)]
pub struct Inherited<'a> {
    properties: Option<&'a Element>,
    text: Option<Rc<RunProperties>>,
}

/// How the content of one run appears.
#[derive(Clone, Default)]
pub struct Look {
    pub hidden: bool,
    /// The run's formatting, if any of its fonts is a symbol font.
    symbolic: Option<Rc<RunProperties>>,
    /// Whether a style may be what gives it that font.
    pub styled: bool,
}

impl Look {
    pub fn has_symbol_font(&self) -> bool {
        self.symbolic.is_some()
    }

    /// What the [text](super::runs::text_of) of an element of the run shows, character for character.
    pub fn decode<'t>(&self, element: &Element, text: Cow<'t, str>) -> Cow<'t, str> {
        // A `w:sym` has a font of its own.
        let Some(run) = self.symbolic.as_ref().filter(|_| !is_symbol(element)) else {
            return text;
        };
        let shown = |code| to_unicode(run.font(run.slot_of(code)), code).unwrap_or(code);
        text.chars().map(shown).collect()
    }
}

/// Tells how the paragraphs and runs of one part appear.
pub struct Appearance<'a> {
    document: &'a Document,
    root: &'a Element,
    mentions: Arc<Mentions>,
    cascade: OnceCell<Option<Cascade<'a>>>,
    /// For each paragraph in a table whose style mentions anything, the layers of that style.
    table_layers: OnceCell<FxHashMap<Identity, Vec<&'a Element>>>,
    /// The last `w:rFonts` that named no symbol font, as it is written. Runs repeat it.
    plain_fonts: RefCell<String>,
}

impl<'a> Appearance<'a> {
    pub fn new(document: &'a Document, part: &str) -> Result<Self, Error> {
        let package = &document.package;
        let styles = document.related_part("styles")?;
        Ok(Self {
            document,
            root: package.root(part)?,
            mentions: styles.map_or_else(|| Ok(Arc::default()), |part| package.index(part))?,
            cascade: OnceCell::new(),
            table_layers: OnceCell::new(),
            plain_fonts: RefCell::default(),
        })
    }

    /// Whether the style of any table says something that matters here.
    pub fn depends_on_table_styles(&self) -> bool {
        self.mentions.in_tables
    }

    fn cascade(&self) -> Option<&Cascade<'a>> {
        let made = || Cascade::new(self.document).ok();
        self.cascade.get_or_init(made).as_ref()
    }

    fn style_mentions(&self, kind: StyleKind, properties: Option<&Element>) -> bool {
        let ids = &self.mentions.ids;
        let id = || properties?.value_of(kind.reference());
        !ids.is_empty() && id().is_some_and(|id| ids.contains(&*id))
    }

    fn names_symbol_font(&self, fonts: &Element) -> bool {
        let (source, mut plain) = (fonts.source(), self.plain_fonts.borrow_mut());
        if *plain == source {
            return false;
        }
        let is_symbolic = names_symbol_font(fonts);
        if !is_symbolic {
            (*source).clone_into(&mut plain);
        }
        is_symbolic
    }

    /// What a `w:p` with the `w:pPr` `properties` gives to its runs.
    pub fn paragraph(&self, paragraph: &Element, properties: Option<&'a Element>) -> Inherited<'a> {
        let table = self.layers_around(paragraph);
        let is_concerned = self.mentions.by_default
            || !table.is_empty()
            || self.style_mentions(StyleKind::Paragraph, properties);
        let cascade = is_concerned.then(|| self.cascade()).flatten();
        Inherited {
            properties,
            text: cascade.map(|cascade| Rc::new(cascade.paragraph_text(table, properties))),
        }
    }

    /// How a run, or a paragraph's mark, with the `w:rPr` `format` appears.
    pub fn run(&self, paragraph: &Inherited, format: Option<&Element>) -> Look {
        let styled = paragraph.text.is_some() || self.style_mentions(StyleKind::Character, format);
        let (mut hidden, mut symbolic) = (false, false);
        for child in format.map_or(&[][..], Element::children) {
            match child.name() {
                (Ns::W, "vanish") => hidden = child.is_on(),
                (Ns::W, "rFonts") => symbolic = self.names_symbol_font(child),
                _ => {}
            }
        }
        let Some(cascade) = (styled || symbolic).then(|| self.cascade()).flatten() else {
            return Look {
                hidden,
                ..Look::default()
            };
        };
        let run = match &paragraph.text {
            Some(text) => cascade.run(text, format),
            None => cascade.run(&cascade.paragraph_text(&[], paragraph.properties), format),
        };
        let is_symbolic = |slot| is_symbol_font(run.font(slot));
        Look {
            hidden: run.has(Toggle::Hidden),
            symbolic: (FontSlot::ALL.into_iter().any(is_symbolic)).then(|| Rc::new(run)),
            styled,
        }
    }

    /// Whether the paragraph is the enlarged first letter of the next (ECMA-376 17.3.1.11).
    pub fn is_drop_cap(&self, paragraph: &Inherited<'a>) -> bool {
        let direct =
            (paragraph.properties).and_then(|own| own.w("framePr")?.w_attribute("dropCap"));
        let inherited = || {
            let cascade = paragraph.text.as_ref().and_then(|_| self.cascade())?;
            let mut all = cascade.paragraph(&[], paragraph.properties, &Numbering::default());
            all.frame.remove("dropCap").map(Into::into)
        };
        direct.or_else(inherited).is_some_and(|kind| kind != "none")
    }

    fn layers_around(&self, paragraph: &Element) -> &[&'a Element] {
        if !self.mentions.in_tables {
            return &[];
        }
        let all = self.table_layers.get_or_init(|| {
            let mut all = FxHashMap::default();
            let tables = self.root.descendants().filter(|it| it.is(Ns::W, "tbl"));
            for table in tables {
                self.add_layers(table, &mut all);
            }
            all
        });
        all.get(&paragraph.identity()).map_or(&[], Vec::as_slice)
    }

    fn add_layers(&self, table: &'a Element, all: &mut FxHashMap<Identity, Vec<&'a Element>>) {
        let Some(cascade) = self.cascade() else {
            return;
        };
        let direct = table.w("tblPr");
        let applied = cascade.styles.applied(StyleKind::Table, direct);
        let id = applied.and_then(|style| style.w_attribute("styleId"));
        if !id.is_some_and(|id| self.mentions.ids.contains(&*id)) {
            return;
        }
        let style = TableStyle::new(&cascade.styles, direct);
        let properties = TableProperties::new(&style, direct, &cascade.theme);
        // A table within a cell has a style of its own.
        let placed = |parent: &'a Element, name: &str| {
            let found = members(parent, name, &|wrapper| !wrapper.is(Ns::W, "tbl"));
            let count = found.len();
            (found.into_iter()).zip((0..).map(move |index| Position { index, count }))
        };
        for (row, down) in placed(table, "tr") {
            for (cell, across) in placed(row, "tc") {
                let layers = style.layers(&properties, down, across);
                for (paragraph, _) in placed(cell, "p") {
                    let elements = layers.iter().map(|layer| layer.element);
                    all.insert(paragraph.identity(), elements.collect());
                }
            }
        }
    }
}
