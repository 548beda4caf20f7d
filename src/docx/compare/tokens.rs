//! Cuts paragraphs into what is compared: words, other characters, objects, fields and marks.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::version::{Version, is_marker};
use crate::edit::content::word_diff::{is_word_character, tokens as split};
use crate::edit::transaction::text_boxes::paths_of;
use crate::wml::fields::FieldPart;
use crate::wml::names::{is_note_reference, is_properties};
use crate::xml::{Element, Identity, Ns};

/// Fields within more fields than this are compared whole.
const MAX_NESTING: usize = 8;

/// The smallest piece that is written.
#[derive(Clone)]
pub enum Atom<'a> {
    /// Part of the stream's text, with its run.
    Text(&'a Element, Range<usize>),
    /// Any other child of a run, with that run.
    Leaf(&'a Element, &'a Element),
    /// A link, a content control, an equation or the like.
    Node(&'a Element),
    /// What is not compared, with its run if it has one. Only the new version has any.
    Marker(Option<&'a Element>, &'a Element),
    /// The mark of this paragraph.
    End(&'a Element),
}

#[derive(Default)]
pub struct Stream<'a> {
    pub text: String,
    pub atoms: Vec<Atom<'a>>,
}

#[derive(Clone)]
pub enum Kind {
    /// Text, with its place in the stream's text.
    Text(Range<usize>),
    /// A whole field, or the start of one that ends elsewhere, and the atoms of its result.
    Field(Range<usize>),
    Other,
}

pub struct Token {
    pub atoms: Range<usize>,
    pub kind: Kind,
    /// A digest that is equal for tokens that read the same.
    pub key: u64,
    /// If the token holds text of its own, a digest that is equal for tokens that differ only in
    /// that text.
    pub shell: Option<u64>,
}

pub fn is_wrapper(element: &Element) -> bool {
    matches!(
        element.name(),
        (
            Ns::W,
            "hyperlink" | "sdt" | "fldSimple" | "smartTag" | "customXml" | "dir" | "bdo"
        )
    )
}

pub fn text_boxes(element: &Element) -> Vec<Vec<usize>> {
    paths_of(element, &|inner| inner.is(Ns::W, "txbxContent"))
}

impl<'a> Stream<'a> {
    pub fn of_paragraphs(version: &Version, paragraphs: &[&'a Element]) -> Self {
        let mut stream = Self::default();
        for paragraph in paragraphs {
            stream.add(version, paragraph);
            stream.atoms.push(Atom::End(paragraph));
        }
        stream
    }

    /// Adds the content of a paragraph or a wrapper.
    pub fn add(&mut self, version: &Version, holder: &'a Element) {
        let content = |parent: &'a Element| {
            let children = parent.children().iter();
            children
                .filter(|it| !(it.ns() == Ns::W && is_properties(it.local())))
                .filter(|it| !(version.is_old && is_marker(it)))
        };
        for child in content(holder) {
            if is_marker(child) {
                self.atoms.push(Atom::Marker(None, child));
            } else if !child.is(Ns::W, "r") {
                self.atoms.push(Atom::Node(child));
            } else {
                content(child).for_each(|leaf| self.add_leaf(version, child, leaf));
            }
        }
    }

    fn add_leaf(&mut self, version: &Version, run: &'a Element, leaf: &'a Element) {
        if is_marker(leaf) {
            self.atoms.push(Atom::Marker(Some(run), leaf));
        } else if !leaf.is(Ns::W, "t") {
            self.atoms.push(Atom::Leaf(run, leaf));
        } else {
            for piece in split(&version.characters(leaf)) {
                let start = self.text.len();
                self.text.push_str(piece);
                self.atoms.push(Atom::Text(run, start..self.text.len()));
            }
        }
    }

    fn field_part(&self, at: usize) -> Option<FieldPart> {
        match self.atoms[at] {
            Atom::Leaf(_, leaf) => FieldPart::of(leaf),
            _ => None,
        }
    }

    /// For each field that begins among `atoms`, where its result starts and where it ends.
    fn fields(&self, version: &Version, atoms: Range<usize>) -> HashMap<usize, [Option<usize>; 2]> {
        let (mut open, mut found) = (Vec::new(), HashMap::<_, [Option<usize>; 2]>::new());
        for at in atoms {
            match (self.field_part(at), &self.atoms[at]) {
                (Some(FieldPart::Begin), _) => open.push(at),
                (_, Atom::End(_)) => open.clear(),
                (Some(FieldPart::Separate), _) if let Some(begin) = open.last() => {
                    found.entry(*begin).or_default()[0].get_or_insert(at + 1);
                }
                (Some(FieldPart::End), Atom::Leaf(_, mark)) if let Some(begin) = open.pop() => {
                    let is_near = version.loose_field(mark).is_none();
                    found.entry(begin).or_default()[1] = is_near.then_some(at);
                }
                _ => {}
            }
        }
        found
    }

    /// A digest of what some atoms say, however they are split into runs. In a field's code, the
    /// amount of white space makes no difference.
    fn digest(&self, version: &Version, atoms: Range<usize>) -> u64 {
        let (mut code, mut text, mut others) = (String::new(), String::new(), Vec::new());
        for atom in &self.atoms[atoms] {
            match atom {
                Atom::Text(_, range) => text.push_str(&self.text[range.clone()]),
                Atom::Leaf(_, leaf) if leaf.is(Ns::W, "instrText") => code.push_str(&leaf.text()),
                Atom::Leaf(_, mark) if let Some(part) = FieldPart::of(mark) => {
                    code.extend([' ', '\0', char::from(b'0' + part as u8), ' ']);
                    others.extend(mark.children().iter().map(|data| (0, version.digest(data))));
                }
                Atom::Leaf(_, element) | Atom::Node(element) => {
                    others.push((text.len(), version.digest(element)));
                }
                Atom::End(_) => text.push('\0'),
                Atom::Marker(..) => {}
            }
        }
        version.hash((Vec::from_iter(code.split_whitespace()), text, others))
    }

    /// The tokens of some atoms, which lie in `depth` fields. The markers before a token are part
    /// of it. `changed` has the marks of fields that are known to be in one version only.
    pub fn tokens(
        &self,
        version: &Version,
        atoms: Range<usize>,
        depth: usize,
        changed: &HashSet<Identity>,
    ) -> Vec<Token> {
        let fields = self.fields(version, atoms.clone());
        let (mut tokens, mut start, mut at) = (Vec::<Token>::new(), atoms.start, atoms.start);
        while at < atoms.end {
            let mut end = at + 1;
            let (kind, key, shell) = match &self.atoms[at] {
                Atom::Marker(..) => {
                    at = end;
                    continue;
                }
                Atom::Text(_, range) => {
                    let mut range = range.clone();
                    // A word goes on from one run to the next.
                    let is_word = |range: &Range<usize>| {
                        self.text[range.clone()].starts_with(is_word_character)
                    };
                    if let Some(Token {
                        kind: Kind::Text(last),
                        atoms,
                        ..
                    }) = tokens.last()
                        && is_word(last)
                        && is_word(&range)
                    {
                        (range.start, start) = (last.start, atoms.start);
                        tokens.pop();
                    }
                    (Kind::Text(range), 0, None)
                }
                Atom::Leaf(..) if let Some(&[result, last]) = fields.get(&at) => {
                    let result = result.or(last).unwrap_or(end);
                    let result = result..last.unwrap_or(result);
                    end = last.map_or(result.end, |last| last + 1);
                    let shell =
                        version.hash((self.digest(version, at..result.start), last.is_some()));
                    let key = version.hash((shell, self.digest(version, result.clone())));
                    if depth < MAX_NESTING {
                        (Kind::Field(result), key, Some(shell))
                    } else {
                        (Kind::Field(end..end), key, None)
                    }
                }
                // The end of a field is the same only if its beginning was.
                Atom::Leaf(_, mark) if let Some(begin) = version.loose_field(mark) => {
                    let field = changed.get(&begin);
                    (
                        Kind::Other,
                        version.hash((field, self.digest(version, at..end))),
                        None,
                    )
                }
                Atom::Leaf(_, leaf) => {
                    let boxes = text_boxes(leaf).len();
                    let has_text = boxes > 0 || is_note_reference(leaf.local());
                    let shell = has_text.then(|| version.hash((version.frame(leaf), boxes)));
                    (Kind::Other, version.digest(leaf), shell)
                }
                Atom::Node(node) => {
                    let shell = is_wrapper(node).then(|| version.shell(node));
                    (Kind::Other, version.digest(node), shell)
                }
                Atom::End(paragraph) => {
                    let section = paragraph.w("pPr").and_then(|own| own.w("sectPr"));
                    (Kind::Other, version.hash(("mark", section.is_some())), None)
                }
            };
            tokens.push(Token {
                atoms: start..end,
                kind,
                key,
                shell,
            });
            (start, at) = (end, end);
        }
        for token in &mut tokens {
            if let Kind::Text(range) = &token.kind {
                token.key = version.hash(&self.text[range.clone()]);
            }
        }
        tokens
    }
}
