//! The instructions of a story's fields, each whole however it is split over runs.

use std::collections::{HashMap, HashSet};

use crate::View;
use crate::wml::fields::{FieldPart, Instruction, Nesting};
use crate::wml::revisions::is_hidden;
use crate::xml::{Element, Identity, Ns, Xml, w};

/// An instruction, as far as the first field within it.
pub struct Code {
    pub text: String,
    pub instruction: Instruction,
    /// Whether its field is part of another's instruction.
    pub is_nested: bool,
}

/// What the results of some fields are computed from. Each kind takes in those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    #[default]
    Nothing,
    Clock,
    Properties,
    Content,
}

impl Source {
    pub fn of(instruction: &Instruction) -> Self {
        match &*instruction.name {
            "DATE" | "TIME" => Self::Clock,
            _ if instruction.is_property() => Self::Properties,
            _ if instruction.depends_on_content() => Self::Content,
            _ => Self::Nothing,
        }
    }
}

/// The instructions of the stories that have been read. It knows elements by their identity, so
/// their tree has to outlive it.
#[derive(Default)]
pub struct Codes {
    pub all: Vec<Code>,
    /// The index of the code that each element stores a piece of, and whether that is the first.
    pieces: HashMap<Identity, (usize, bool)>,
    /// The runs of the results that are computed anew, whatever they now hold.
    stored_results: HashSet<Identity>,
}

#[derive(Default)]
struct Open {
    pieces: Vec<Identity>,
    is_nested: bool,
    is_recorded: bool,
    is_in_stored_result: bool,
}

pub fn instruction_text(code: &str) -> Xml {
    w("instrText")
        .attribute(Ns::Xml, "space", "preserve")
        .text(code)
}

impl Codes {
    pub fn read(&mut self, story: &Element) {
        self.visit(story, &mut Nesting::default());
    }

    fn visit(&mut self, element: &Element, fields: &mut Nesting<Open>) {
        let part = FieldPart::of(element);
        match part {
            Some(FieldPart::Begin | FieldPart::Simple) => {
                let open = Open {
                    is_nested: fields.in_code(),
                    is_in_stored_result: is_in_stored_result(fields),
                    ..Open::default()
                };
                self.record(fields);
                fields.begin_at(element, open);
            }
            Some(FieldPart::Separate) => self.separate(fields),
            Some(FieldPart::End) => {
                self.record(fields);
                fields.end();
            }
            _ if is_hidden(element, View::Final) => return,
            Some(FieldPart::Code) => fields.push_code(&element.text()),
            None if element.local() == "r" && is_in_stored_result(fields) => {
                self.stored_results.insert(element.identity());
            }
            None => {}
        }
        if matches!(part, Some(FieldPart::Code | FieldPart::Simple))
            && let Some(field) = fields.innermost()
        {
            field.data.pieces.push(element.identity());
        }
        if part == Some(FieldPart::Simple) {
            self.separate(fields);
        }
        for child in element.children() {
            self.visit(child, fields);
        }
        if part == Some(FieldPart::Simple) {
            fields.end();
        }
    }

    fn separate(&mut self, fields: &mut Nesting<Open>) {
        self.record(fields);
        if let Some(field) = fields.separate() {
            field.data.is_in_stored_result |= Source::of(&field.instruction()) > Source::Nothing;
        }
    }

    /// Keeps what there is so far of the innermost field's instruction, unless that has been done.
    fn record(&mut self, fields: &mut Nesting<Open>) {
        let Some(field) = fields.innermost().filter(|field| !field.data.is_recorded) else {
            return;
        };
        field.data.is_recorded = true;
        // The pieces of a code with a tag in it are not copied as they are.
        if !field.code.contains('{') {
            let pieces = field.data.pieces.iter().enumerate();
            (self.pieces).extend(pieces.map(|(rank, piece)| (*piece, (self.all.len(), rank == 0))));
        }
        self.all.push(Code {
            text: field.code.clone(),
            instruction: field.instruction(),
            is_nested: field.data.is_nested,
        });
    }

    pub fn is_stored_result(&self, run: &Element) -> bool {
        self.stored_results.contains(&run.identity())
    }

    /// Respells a draft that stores a piece of an instruction, if `change` gives that instruction a
    /// new text. The first piece gets the whole text, and the other pieces are emptied.
    pub fn respell(&self, draft: &mut Xml, change: impl FnOnce(&Code) -> Option<String>) {
        let piece = draft
            .origin()
            .and_then(|it| self.pieces.get(&it.identity()));
        let Some(&(index, is_first)) = piece else {
            return;
        };
        match change(&self.all[index]) {
            Some(code) if draft.is("fldSimple") => drop(draft.assign("instr", code)),
            Some(code) => *draft = instruction_text(if is_first { &code } else { "" }),
            None => {}
        }
    }
}

fn is_in_stored_result(fields: &Nesting<Open>) -> bool {
    (fields.open().last()).is_some_and(|field| field.data.is_in_stored_result)
}

impl Code {
    /// The text with each word for which `new_word` gives another replaced.
    pub fn with_words(&self, mut new_word: impl FnMut(&str) -> Option<String>) -> Option<String> {
        let is_gap = |character: char| !character.is_alphanumeric() && character != '_';
        let mut text = String::new();
        for stretch in self.text.split_inclusive(is_gap) {
            let word = stretch.trim_end_matches(is_gap);
            let is_switch = text.ends_with('\\');
            let new = (!is_switch && !word.is_empty()).then(|| new_word(word));
            text.extend([
                new.flatten().as_deref().unwrap_or(word),
                &stretch[word.len()..],
            ]);
        }
        (text != self.text).then_some(text)
    }

    /// The text with the bookmarks that it refers to renamed, if `new_name` renames any.
    pub fn with_bookmarks(&self, new_name: impl Fn(&str) -> Option<String>) -> Option<String> {
        let Instruction {
            name, arguments, ..
        } = &self.instruction;
        if name == "=" {
            let expression = &arguments[0];
            return self.with_words(|word| new_name(word).filter(|_| expression.contains(word)));
        }
        let of_sequence = arguments.get(1).filter(|_| name == "SEQ");
        let old = (self.instruction.bookmark()).or(of_sequence.map(String::as_str))?;
        let new = new_name(old)?;
        // The last occurrence of the name is the one to replace, since a bookmark may be called as
        // the field or its sequence is.
        let (text, wanted) = (self.text.to_ascii_lowercase(), old.to_ascii_lowercase());
        let is_in_word = |character: char| character.is_alphanumeric() || "_\\".contains(character);
        let is_whole = |&(at, _): &(usize, &str)| {
            !text[..at].ends_with(is_in_word)
                && !text[at + old.len()..].starts_with(|next| next != '\\' && is_in_word(next))
                && !text[..at].trim_end().ends_with("\\*")
        };
        let (at, _) = text.rmatch_indices(&wanted).find(is_whole)?;
        Some([&self.text[..at], &new, &self.text[at + old.len()..]].concat())
    }
}
