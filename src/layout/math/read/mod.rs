//! From Office Math's elements to terms, with tracked changes accepted.

mod objects;

use std::borrow::Cow;
use std::rc::Rc;

use docx::View;
use docx::wml::names::{is_ignorable, is_math_properties, is_range_mark};
use docx::wml::properties::Toggle;
use docx::wml::revisions::{is_hidden, is_wrapper, math_control};
use docx::xml::{Element, Ns, on_off};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_script::{Script as Writing, UnicodeScript};

use super::symbols::{self, Alphabet, Script};
use super::{Anchor, Term};
use crate::fonts::Style;
use crate::model::{Backdrop, Content, Format, Paragraph, Span};
use crate::page::NodeId;
use crate::resolve::{ParagraphFormat, Resolver};

pub struct Reader<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    paragraph: &'r ParagraphFormat,
    backdrop: Backdrop,
    view: View,
    /// The names of the bookmarks that begin in what has been read.
    pub bookmarks: Vec<Cow<'a, str>>,
    /// The formatting of the first run or object.
    pub first_format: Option<Rc<Format>>,
    is_in_array: bool,
}

/// The properties of an object, a run or the document's equations.
#[derive(Clone, Copy)]
pub struct Properties<'a>(pub Option<&'a Element>);

impl<'a> Properties<'a> {
    pub fn of(element: &'a Element) -> Self {
        let is_own = |it: &&Element| it.ns() == Ns::Math && is_math_properties(it.local());
        Self(element.children().iter().find(is_own))
    }

    pub fn value(self, name: &str) -> Option<Cow<'a, str>> {
        let property = self.0?.child(Ns::Math, name)?;
        Some(property.attribute(Ns::Math, "val").unwrap_or_default())
    }

    fn is(self, name: &str, value: &str) -> bool {
        self.value(name).is_some_and(|own| own == value)
    }

    fn switch(self, name: &str) -> Option<bool> {
        self.value(name).map(|it| it.is_empty() || on_off(&it))
    }

    fn is_on(self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    fn sign(self, name: &str, usual: char) -> Option<char> {
        let sign = self.value(name).map_or(Some(usual), |it| it.chars().next());
        (sign.map(symbols::proper)).filter(|it| !symbols::is_invisible(*it))
    }

    fn anchor(self) -> Anchor {
        match self.value("baseJc").as_deref() {
            Some("top") => Anchor::Top,
            Some("bot" | "bottom") => Anchor::Bottom,
            _ => Anchor::Center,
        }
    }
}

fn is_shown(element: &Element, view: View) -> bool {
    let mut marks = std::iter::once(element).chain(math_control(element));
    !marks.any(|mark| is_hidden(mark, view))
}

/// Whether a character can be set on its own, with no shaping.
fn is_symbol(character: char) -> bool {
    let writing = character.script();
    matches!(
        writing,
        Writing::Common | Writing::Latin | Writing::Greek | Writing::Cyrillic
    ) || symbols::is_invisible(character)
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn new(
        resolver: &'r mut Resolver<'a>,
        paragraph: &'r ParagraphFormat,
        backdrop: Backdrop,
        view: View,
    ) -> Self {
        Self {
            resolver,
            paragraph,
            backdrop,
            view,
            bookmarks: Vec::new(),
            first_format: None,
            is_in_array: false,
        }
    }

    /// How the document aligns its displays, unless one says otherwise.
    pub fn justification(&self, display: &'a Element) -> Option<Cow<'a, str>> {
        let own = Properties::of(display).value("jc");
        own.or_else(|| self.defaults().value("defJc"))
    }

    fn defaults(&self) -> Properties<'a> {
        let settings = self.resolver.cascade.settings.root;
        Properties(settings.and_then(|it| it.child(Ns::Math, "mathPr")))
    }

    fn format(&mut self, direct: Option<&'a Element>) -> Rc<Format> {
        let format = self.resolver.run_format(self.paragraph, direct);
        let format = self.resolver.as_changed(format);
        self.first_format.get_or_insert_with(|| format.clone());
        format
    }

    pub fn read(&mut self, element: &'a Element, terms: &mut Vec<Term>) {
        if !is_shown(element, self.view) {
            return;
        }
        let mut children = element.children();
        match element.name() {
            (Ns::Math | Ns::W, "r") => return self.run(element, terms),
            (Ns::Math, "oMathPara") => {
                for child in children {
                    self.read(child, terms);
                    terms.push(Term::Break);
                }
                return;
            }
            (Ns::Math, "oMath") => {}
            (
                Ns::W,
                "sdt" | "sdtContent" | "smartTag" | "customXml" | "hyperlink" | "fldSimple",
            ) => {}
            (Ns::W, name) if is_wrapper(name) => {}
            (Ns::Compatibility, "AlternateContent") => {
                children = children.last().map_or(&[], Element::children);
            }
            (Ns::W, "bookmarkStart") => return self.bookmarks.extend(element.w_attribute("name")),
            (_, name) if is_math_properties(name) || is_range_mark(name) => return,
            (Ns::W, name) if is_ignorable(name) => return,
            (ns, name) => {
                let control = math_control(element).find(|it| it.is(Ns::W, "rPr"));
                let format = self.format(control);
                Self::marks(Properties::of(element), terms);
                match self.object(element).filter(|_| ns == Ns::Math) {
                    Some(object) => terms.push(Term::Object(Box::new(object), format)),
                    None => self.unknown(name),
                }
                return;
            }
        }
        children.iter().for_each(|child| self.read(child, terms));
    }

    fn unknown(&mut self, name: &str) {
        (self.resolver).unknown(format!("the element {name:.40} in an equation"));
    }

    fn marks(properties: Properties, terms: &mut Vec<Term>) {
        if properties.value("brk").is_some() {
            terms.push(Term::Break);
        }
        if properties.is_on("aln") {
            terms.push(Term::AlignmentPoint);
        }
    }

    fn run(&mut self, run: &'a Element, terms: &mut Vec<Term>) {
        // Word puts a run's tracked change inside it, around its properties and its text.
        let mut content = Vec::new();
        flatten(run, self.view, &mut content);
        let named = |ns| content.iter().copied().find(|it| it.is(ns, "rPr"));
        let (own, format) = (Properties(named(Ns::Math)), self.format(named(Ns::W)));
        if format.properties.has(Toggle::Hidden) {
            return;
        }
        Self::marks(own, terms);
        let is_words = run.ns() == Ns::W || own.is_on("nor");
        for child in content {
            match child.local() {
                "t" => self.text(&child.text(), own, is_words, &format, terms),
                "br" | "cr" => terms.push(Term::Break),
                "tab" => self.text("\u{2003}", own, false, &format, terms),
                "noBreakHyphen" => self.text("\u{2011}", own, true, &format, terms),
                "sym" => {
                    let sign = String::from_iter(docx::wml::symbols::symbol(child));
                    self.text(&sign, own, false, &format, terms);
                }
                "rPr" | "commentReference" | "softHyphen" => {}
                name if is_ignorable(name) => {}
                // A field shows its stored result.
                "fldChar" | "instrText" => {}
                name => self.unknown(name),
            }
        }
    }

    fn text(
        &mut self,
        text: &str,
        own: Properties,
        is_words: bool,
        format: &Rc<Format>,
        terms: &mut Vec<Term>,
    ) {
        let style = own.value("sty").unwrap_or("i".into());
        let alphabet = Alphabet {
            script: match own.value("scr").as_deref() {
                Some("script") => Script::Calligraphic,
                Some("fraktur") => Script::Fraktur,
                Some("double-struck") => Script::DoubleStruck,
                Some("sans-serif") => Script::SansSerif,
                Some("monospace") => Script::Monospace,
                _ => Script::Roman,
            },
            style: Style {
                bold: style.contains('b'),
                italic: style.contains('i'),
            },
        };
        let has_points = self.is_in_array && !own.is_on("lit");
        let blanked = text.nfc().map(|it| if it.is_control() { ' ' } else { it });
        let characters: Vec<_> = blanked.collect();
        let stands_alone = |it: char| !is_words && is_symbol(it);
        let belong_together = |left: &char, right: &char| {
            is_combining_mark(*right) && !symbols::is_invisible(*right)
                || !stands_alone(*left) && !stands_alone(*right)
        };
        for cluster in characters.chunk_by(belong_together) {
            terms.push(match *cluster {
                ['&'] if has_points && !is_words => Term::AlignmentPoint,
                [only] if symbols::is_invisible(only) => continue,
                [only] if stands_alone(only) => {
                    Term::Symbol(symbols::proper(only), alphabet, format.clone())
                }
                _ => {
                    let span = Span::new(format.clone(), Content::Text(cluster.iter().collect()));
                    let mut words =
                        Paragraph::bare(Rc::default(), format.clone(), vec![span], NodeId(0));
                    words.backdrop = self.backdrop;
                    Term::Text(Box::new(words))
                }
            });
        }
    }
}

fn flatten<'a>(parent: &'a Element, view: View, content: &mut Vec<&'a Element>) {
    for child in parent.children().iter().filter(|it| is_shown(it, view)) {
        if child.ns() == Ns::W && is_wrapper(child.local()) {
            flatten(child, view, content);
        } else {
            content.push(child);
        }
    }
}
