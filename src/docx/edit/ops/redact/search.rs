//! Finds a text anywhere in one XML part, and works out the values that are to take its place.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem::take;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::pattern::{Pattern, is_within_a_word};
use super::proof;
use super::values::{self, Value, Vocabulary, is_standard};
use crate::story::search::BARRIER;
use crate::wml::appearance::{Appearance, Inherited};
use crate::wml::fields::{FieldPart, Instruction};
use crate::wml::revisions::Effect;
use crate::wml::runs::{preserves_space, text_of};
use crate::xml::{Element, Identity, Ns};

/// An address with part of it changed would lead to someone else.
const NO_ADDRESS: &str = "about:blank";

/// Why a reader may not see a piece of text, as bits.
type Absence = u8;
const DELETED: Absence = 1;
const INSERTED: Absence = 2;
const HIDDEN: Absence = 4;
/// What each way of showing a document leaves out. A text may be whole in only one of them.
const VIEWS: [Absence; 6] = [
    0,
    DELETED,
    INSERTED,
    HIDDEN,
    DELETED | HIDDEN,
    INSERTED | HIDDEN,
];

pub struct Search<'s> {
    pub pattern: &'s Pattern,
    pub vocabulary: &'s Vocabulary,
    /// What takes the text's place in prose, and in a name or a code.
    pub with: &'s str,
    pub word: &'s str,
}

#[derive(Default)]
pub struct Findings {
    /// The new values for each element to change. Each has the name of its attribute, or no name if
    /// it is the element's text.
    pub values: HashMap<Identity, Vec<(Option<String>, String)>>,
    pub count: usize,
    /// Whether the text is cut out of a longer word of a paragraph.
    pub splits_a_word: bool,
    /// The name of the first element that holds the text, whether or not it can be taken out.
    pub first: Option<String>,
}

/// A stretch of the text of paragraphs, or of the codes of fields.
struct Piece<'a> {
    /// The element that holds the text. What stays as it is, such as a tab or the end of a paragraph,
    /// has none.
    element: Option<&'a Element>,
    text: Cow<'a, str>,
    absence: Absence,
}

impl Piece<'_> {
    fn barrier(absence: Absence) -> Self {
        Self {
            element: None,
            text: BARRIER.to_string().into(),
            absence,
        }
    }
}

/// Bytes to take out, and what to put there.
type Cut<'s> = (Range<usize>, &'s str);

impl Search<'_> {
    /// `top` is the element around a part's root. Without an `appearance`, no text counts as hidden.
    pub fn in_part<'a>(&self, top: &'a Element, appearance: Option<Appearance<'a>>) -> Findings {
        let mut walk = Walk {
            search: self,
            appearance,
            preserve_space: top.children().iter().any(preserves_space),
            prose: Vec::new(),
            codes: Vec::new(),
            findings: Findings::default(),
        };
        walk.between_elements(top, top.tail());
        walk.story(top);
        walk.findings
    }

    fn cuts(&self, text: &str, kind: Value) -> Vec<Cut<'_>> {
        let found = self.pattern.find_in(text);
        match kind {
            Value::Prose => (self.pattern.find_in_prose(text).into_iter())
                .map(|range| (range, self.with))
                .collect(),
            Value::Name => found.map(|range| (range, self.word)).collect(),
            Value::Code => found
                .filter_map(|range| self.in_code(text, range))
                .collect(),
            Value::Address => found.take(1).map(|_| (0..text.len(), NO_ADDRESS)).collect(),
            Value::Blob => {
                let bytes = BASE64_STANDARD.decode(String::from_iter(text.split_whitespace()));
                let is_found = bytes.map_or(true, |bytes| proof::may_hold(bytes, self.pattern));
                Vec::from_iter(is_found.then_some((0..text.len(), "")))
            }
            Value::Fixed | Value::Markup => Vec::new(),
        }
    }

    /// The name of a field and its switches are Word's own words.
    fn in_code(&self, code: &str, found: Range<usize>) -> Option<Cut<'_>> {
        let is_in_word = |it: char| !it.is_whitespace() && it != '"' && it != BARRIER;
        let before = code[..found.start].trim_end_matches(is_in_word);
        let end = code.len() - code[found.end..].trim_start_matches(is_in_word).len();
        let word = &code[before.len()..end];
        if word.contains("://") || word.to_ascii_lowercase().starts_with("mailto:") {
            return Some((before.len()..end, NO_ADDRESS));
        }
        let is_first = before.trim_end().is_empty() || before.trim_end().ends_with(BARRIER);
        let instruction = Instruction::parse(word);
        let is_field_name = is_first
            && word.bytes().all(|byte| byte.is_ascii_alphabetic())
            && (instruction.name == "REF" || !instruction.is_ref());
        let is_switch =
            word.len() == 2 && word.starts_with('\\') || before.trim_end().ends_with("\\*");
        (!is_field_name && !is_switch).then_some((found, self.word))
    }
}

/// `text` with these cuts, which may overlap.
fn cut(text: &str, mut cuts: Vec<Cut>) -> String {
    cuts.sort_by_key(|(range, new)| (range.start, new.is_empty()));
    let (mut result, mut done) = (String::new(), 0);
    for (range, new) in cuts {
        if range.start >= done {
            result.extend([&text[done..range.start], new]);
        }
        done = done.max(range.end);
    }
    result + &text[done..]
}

struct Walk<'s, 'a> {
    search: &'s Search<'s>,
    appearance: Option<Appearance<'a>>,
    preserve_space: bool,
    prose: Vec<Piece<'a>>,
    codes: Vec<Piece<'a>>,
    findings: Findings,
}

impl<'a> Walk<'_, 'a> {
    /// A part or a text box, whose text does not run on into the text around it.
    fn story(&mut self, container: &'a Element) {
        let outer = (take(&mut self.prose), take(&mut self.codes));
        for child in container.children() {
            self.element(child, &Inherited::default(), 0);
        }
        let (prose, codes) = (take(&mut self.prose), take(&mut self.codes));
        self.across_pieces(&prose, Value::Prose);
        self.across_pieces(&codes, Value::Code);
        (self.prose, self.codes) = outer;
    }

    fn element(&mut self, element: &'a Element, inherited: &Inherited<'a>, mut absence: Absence) {
        self.start_tag(element);
        let is_leaf = element.children().is_empty();
        if !is_leaf || element.tail().contains("<!--") || element.tail().contains("<?") {
            self.between_elements(element, element.tail());
        }
        if is_leaf {
            return self.leaf(element, absence);
        }
        absence |= absence_by(element);
        match element.name() {
            (_, "txbxContent" | "txBody") => return self.story(element),
            (Ns::W, "p") => return self.paragraph(element, absence),
            (Ns::W, "r") => absence |= self.hiding(inherited, element.w("rPr")),
            _ => {}
        }
        for child in element.children() {
            self.element(child, inherited, absence);
        }
        // A paragraph of a drawing, or the text of a workbook's cell.
        if matches!(element.local(), "p" | "si" | "is") {
            self.prose.push(Piece::barrier(0));
        }
    }

    fn hiding(&self, inherited: &Inherited, format: Option<&Element>) -> Absence {
        let appearance = self.appearance.as_ref();
        if appearance.is_some_and(|appearance| appearance.run(inherited, format).hidden) {
            HIDDEN
        } else {
            0
        }
    }

    fn paragraph(&mut self, paragraph: &'a Element, absence: Absence) {
        let (appearance, properties) = (self.appearance.as_ref(), paragraph.w("pPr"));
        let inherited = appearance.map(|appearance| appearance.paragraph(paragraph, properties));
        let inherited = inherited.unwrap_or_default();
        let is_drop_cap = appearance.is_some_and(|appearance| appearance.is_drop_cap(&inherited));
        for child in paragraph.children() {
            self.element(child, &inherited, absence);
        }
        let mark = properties.and_then(|properties| properties.w("rPr"));
        let changes = mark.map_or(&[][..], Element::children).iter();
        let absence = changes.fold(self.hiding(&inherited, mark), |all, it| {
            all | absence_by(it)
        });
        self.prose
            .extend((!is_drop_cap).then(|| Piece::barrier(absence)));
    }

    fn leaf(&mut self, leaf: &'a Element, absence: Absence) {
        let piece = |element, text| Piece {
            element,
            text,
            absence,
        };
        match (FieldPart::of(leaf), text_of(leaf, self.preserve_space)) {
            (Some(FieldPart::Code), _) => self.codes.push(piece(Some(leaf), leaf.text())),
            (Some(_), _) => self.codes.push(Piece::barrier(0)),
            (_, Some(text)) => {
                let is_text = matches!(leaf.local(), "t" | "delText");
                self.prose.push(piece(is_text.then_some(leaf), text));
            }
            _ if leaf.local() == "t" => self.prose.push(piece(Some(leaf), leaf.text())),
            _ if leaf.is(Ns::W, "p") => self.prose.push(Piece::barrier(0)),
            _ => {
                let text = leaf.text();
                if leaf.local().ends_with("Data") || self.search.pattern.is_in(&text) {
                    self.value(leaf, None, &text, values::text(leaf, &text));
                }
            }
        }
    }

    fn start_tag(&mut self, element: &'a Element) {
        let Search {
            pattern,
            vocabulary,
            ..
        } = self.search;
        self.between_elements(element, element.lead());
        // A form field's start holds its settings, and so is no leaf.
        if FieldPart::of(element) == Some(FieldPart::Begin) {
            self.codes.push(Piece::barrier(0));
        }
        let is_custom = || !is_standard(element.namespace_uri());
        let mut is_in_a_name = pattern.is_in(element.local());
        for (name, value) in element.written_attributes() {
            is_in_a_name |= pattern.is_in(name);
            if name.ends_with("gfxdata") || pattern.is_in(&value) {
                let kind = vocabulary.attribute(element, name, &value);
                self.value(element, Some(name), &value, kind);
            }
        }
        if is_in_a_name && is_custom() {
            self.note(element);
        }
    }

    /// Comments, and text beside elements. Word writes none of these.
    fn between_elements(&mut self, element: &Element, raw: &str) {
        let declared = raw.trim_start_matches('\u{FEFF}').strip_prefix("<?xml ");
        let raw = declared
            .and_then(|rest| rest.split_once("?>"))
            .map_or(raw, |(_, rest)| rest);
        let text = quick_xml::escape::unescape(raw).unwrap_or(raw.into());
        if self.search.pattern.is_in(&text) {
            self.note(element);
        }
    }

    fn note(&mut self, element: &Element) {
        (self.findings.first).get_or_insert_with(|| element.local().to_owned());
    }

    fn value(&mut self, element: &Element, attribute: Option<&str>, text: &str, kind: Value) {
        let cuts = if text.is_empty() {
            Vec::new()
        } else {
            self.search.cuts(text, kind)
        };
        if kind == Value::Fixed {
            self.note(element);
        } else if !cuts.is_empty() {
            self.findings.count += cuts.len();
            self.change(element, attribute, cut(text, cuts));
        }
    }

    fn change(&mut self, element: &Element, attribute: Option<&str>, value: String) {
        self.note(element);
        let values = self.findings.values.entry(element.identity()).or_default();
        values.push((attribute.map(str::to_owned), value));
    }

    /// Cuts each match out of all the pieces that hold some of it. The new text goes in the first.
    fn across_pieces(&mut self, pieces: &[Piece], kind: Value) {
        let search = self.search;
        let present = pieces.iter().fold(0, |all, piece| all | piece.absence);
        let mut cuts = BTreeMap::<usize, Vec<Cut>>::new();
        let mut starts = HashSet::new();
        for left_out in VIEWS.into_iter().filter(|view| view & present == *view) {
            let (mut text, mut shown) = (String::new(), Vec::new());
            for (index, piece) in pieces.iter().enumerate() {
                if piece.absence & left_out == 0 {
                    shown.push((index, text.len()..text.len() + piece.text.len()));
                    text.push_str(&piece.text);
                }
            }
            for (found, new) in search.cuts(&text, kind) {
                self.findings.splits_a_word |=
                    kind == Value::Prose && is_within_a_word(&text, &found);
                let first = shown.partition_point(|(_, range)| range.end <= found.start);
                let touched =
                    (shown[first..].iter()).take_while(|(_, range)| range.start < found.end);
                let mut new = Some(new);
                for (index, range) in touched.filter(|(index, _)| pieces[*index].element.is_some())
                {
                    let start = found.start.max(range.start) - range.start;
                    let end = found.end.min(range.end) - range.start;
                    starts.extend(new.map(|_| (*index, start)));
                    let new = new.take().unwrap_or_default();
                    cuts.entry(*index).or_default().push((start..end, new));
                }
                // It is made of symbols alone.
                if new.is_some() {
                    self.findings.first.get_or_insert_with(|| "sym".to_owned());
                }
            }
        }
        self.findings.count += starts.len();
        for (index, cuts) in cuts {
            if let Some(element) = pieces[index].element {
                self.change(element, None, cut(&pieces[index].text, cuts));
            }
        }
    }
}

/// The absence of what a tracked change wraps or marks.
fn absence_by(element: &Element) -> Absence {
    match Effect::of(element) {
        Some(Effect::Delete) => DELETED,
        Some(Effect::Insert) => INSERTED,
        _ => 0,
    }
}
