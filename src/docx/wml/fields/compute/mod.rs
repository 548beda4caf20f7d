//! Computes the results of fields from a [`Survey`], as Word does when they are updated.

mod conditions;
mod contents;
mod expression;
mod formula;
mod properties;
mod references;
mod sequences;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use jiff::civil::DateTime;

pub use conditions::is_like;
pub use contents::{Contents, Entry, StoredLine};

pub(super) use references::quoted_style;

use super::Instruction;
use super::survey::Survey;
use properties::Properties;
use sequences::Sequences;

/// How far a chain of fields that each need a later one is followed.
const MAX_DEPTH: usize = 24;
/// The work that is allowed, in bytes of text read: for any document, and for each of its atoms.
const BASE_WORK: usize = 1 << 24;
const WORK_PER_ATOM: usize = 256;

/// Says whether a field, by its index, is to take a new result.
pub type Accept<'s> = &'s dyn Fn(usize, &str) -> bool;

#[derive(Clone)]
enum State {
    Waiting,
    Running,
    Done(Option<Rc<str>>),
}

pub struct Evaluator<'s, 'a> {
    survey: &'s Survey<'a>,
    /// Without a time, `DATE` and `TIME` keep their results.
    now: Option<DateTime>,
    /// A field that quotes another sees the new result only where this says that it is taken.
    accept: Accept<'s>,
    states: Vec<State>,
    depth: usize,
    /// What is left of the work. Fields that quote each other can ask for any amount.
    work: usize,
    sequences: Sequences,
    properties: OnceCell<Properties>,
    note_marks: OnceCell<Vec<Option<String>>>,
    /// The paragraphs of the body, by the name of their style.
    styled: OnceCell<HashMap<String, Vec<usize>>>,
}

impl Instruction {
    /// Whether editing the document can outdate its result.
    pub fn depends_on_content(&self) -> bool {
        matches!(&*self.name, "NOTEREF" | "SEQ" | "STYLEREF" | "TOC" | "=")
            || self.is_ref()
            || self.is_property()
    }
}

impl<'s, 'a> Evaluator<'s, 'a> {
    pub fn new(survey: &'s Survey<'a>, now: Option<DateTime>, accept: Accept<'s>) -> Self {
        Self {
            survey,
            now,
            accept,
            states: vec![State::Waiting; survey.fields.len()],
            depth: 0,
            work: BASE_WORK + WORK_PER_ATOM * survey.atoms.len(),
            sequences: Sequences::count(survey),
            properties: OnceCell::new(),
            note_marks: OnceCell::new(),
            styled: OnceCell::new(),
        }
    }

    /// Whether some results were left out because they asked for too much work.
    pub fn is_exhausted(&self) -> bool {
        self.work == 0
    }

    /// The right result of a field. There is none if it is locked, is not of a kind that is
    /// computed here, or refers to what does not exist. Ask in the order of the fields.
    pub fn result(&mut self, index: usize) -> Option<Rc<str>> {
        let field = &self.survey.fields[index];
        match &self.states[index] {
            State::Done(result) => return result.clone(),
            State::Waiting if self.depth < MAX_DEPTH => {}
            _ => return None,
        }
        if field.is_fixed || field.is_copy || field.end.is_none() {
            return None;
        }
        self.states[index] = State::Running;
        self.depth += 1;
        let result = self.compute(index);
        let result = result
            .filter(|text| self.spend(text.len()).is_some())
            .map(Rc::from);
        self.depth -= 1;
        self.states[index] = State::Done(result.clone());
        result
    }

    fn compute(&mut self, index: usize) -> Option<String> {
        let with_nested = self.with_nested_results(index);
        let instruction = (with_nested.as_ref()).unwrap_or(&self.survey.fields[index].instruction);
        let text = match &*instruction.name {
            "SEQ" => self.sequence(index, instruction)?,
            "NOTEREF" => self.note_reference(index, instruction)?,
            "STYLEREF" => self.style_reference(index, instruction)?,
            "=" => self.formula(index, instruction)?,
            "IF" => self.condition(index)?,
            "DATE" | "TIME" => self.write_date(index, instruction, self.now?),
            _ if instruction.is_property() => self.property(index, instruction)?,
            _ if instruction.is_ref() => self.reference(index, instruction)?,
            _ => return None,
        };
        Some(instruction.write_text(&text))
    }

    /// The instruction with new results for the fields in it, if it has any.
    fn with_nested_results(&mut self, index: usize) -> Option<Instruction> {
        let field = &self.survey.fields[index];
        field.nested.first()?;
        let (mut code, mut done) = (String::new(), 0);
        for (nested, stored) in &field.nested {
            if let Some(result) = self.result(*nested) {
                self.spend(result.len())?;
                code.extend([&field.code[done..stored.start], &result]);
                done = stored.end;
            }
        }
        Some(Instruction::parse(&(code + &field.code[done..])))
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.work = self.work.saturating_sub(work + 1);
        (self.work > 0).then_some(())
    }

    /// The fields whose results begin among some atoms, or just after the last.
    fn fields_at(&self, atoms: &Range<usize>) -> Range<usize> {
        let fields = &self.survey.fields;
        fields.partition_point(|field| field.result.start < atoms.start)
            ..fields.partition_point(|field| field.result.start <= atoms.end)
    }

    /// The text of some atoms, once those of `fields` that lie among them have been updated.
    fn text(&mut self, atoms: Range<usize>, fields: Range<usize>) -> Option<String> {
        let survey = self.survey;
        self.spend(atoms.len() + fields.len())?;
        let (mut text, mut done) = (String::new(), atoms.start);
        for index in fields {
            let field = &survey.fields[index];
            if field.is_in_code || field.result.start < done || field.result.end > atoms.end {
                continue;
            }
            if let Some(result) = self.result(index).filter(|new| (self.accept)(index, new)) {
                self.spend(result.len())?;
                text.extend([&survey.text(done..field.result.start), &*result]);
                done = field.result.end;
            }
        }
        text += &survey.text(done..atoms.end);
        self.spend(text.len())?;
        Some(text)
    }

    fn paragraph_text(&mut self, paragraph: usize) -> Option<String> {
        let atoms = self.survey.paragraphs[paragraph].atoms.clone();
        self.text(atoms.clone(), self.fields_at(&atoms))
    }
}
