//! The one state machine for fields. They nest, their codes are split over runs at any point, and
//! they can span paragraphs (ECMA-376 17.16.2).

use super::Instruction;
use crate::xml::{Element, Ns, Xml};

/// What an element is to a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldPart {
    Begin,
    /// A stretch of the instruction.
    Code,
    Separate,
    End,
    /// A whole field: its `w:instr` is the instruction, and its children are the result.
    Simple,
}

impl FieldPart {
    pub fn of(element: &Element) -> Option<Self> {
        Self::named(element.name(), || element.w_attribute("fldCharType"))
    }

    pub fn of_draft(draft: &Xml) -> Option<Self> {
        Self::named(draft.name(), || draft.get("fldCharType"))
    }

    fn named<S: AsRef<str>>(name: (Ns, &str), kind: impl Fn() -> Option<S>) -> Option<Self> {
        match name {
            (Ns::W, "instrText" | "delInstrText") => Some(Self::Code),
            (Ns::W, "fldSimple") => Some(Self::Simple),
            (Ns::W, "fldChar") => match kind()?.as_ref() {
                "begin" => Some(Self::Begin),
                "separate" => Some(Self::Separate),
                "end" => Some(Self::End),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Whether the field that this element begins must keep its result (ECMA-376 17.16.18).
pub fn is_locked(begin: &Element) -> bool {
    begin.w_flag("fldLock") == Some(true)
}

/// Each whole field that is stored below `root`, whatever a view shows of it, with the elements
/// that are its marks and its code. The first of them begins it.
pub fn stored_fields(root: &Element) -> Vec<(Instruction, Vec<&Element>)> {
    let (mut fields, mut nesting) = (Vec::new(), Nesting::<Vec<&Element>>::default());
    for element in root.descendants() {
        let Some(part) = FieldPart::of(element) else {
            continue;
        };
        match part {
            FieldPart::Begin | FieldPart::Simple => nesting.begin_at(element, Vec::new()),
            FieldPart::Code => nesting.push_code(&element.text()),
            FieldPart::Separate => drop(nesting.separate()),
            FieldPart::End => {}
        }
        if let Some(field) = nesting.innermost() {
            field.data.push(element);
        }
        if matches!(part, FieldPart::End | FieldPart::Simple) {
            fields.extend(nesting.end().map(|field| (field.instruction(), field.data)));
        }
    }
    fields
}

/// A field that has begun, with what the caller keeps about it.
pub struct OpenField<T> {
    pub data: T,
    /// The instruction so far, with the results of the fields that are nested in it.
    pub code: String,
    /// Whether the instruction has ended, and the result begun.
    pub is_separated: bool,
    /// The depth of the nearest field around it whose instruction it is part of.
    outer_code: Option<usize>,
}

impl<T> OpenField<T> {
    pub fn instruction(&self) -> Instruction {
        Instruction::parse(&self.code)
    }
}

/// The fields around a point in a story. No call walks the stack.
pub struct Nesting<T> {
    open: Vec<OpenField<T>>,
}

impl<T> Default for Nesting<T> {
    fn default() -> Self {
        Self { open: Vec::new() }
    }
}

impl<T> Nesting<T> {
    pub fn begin(&mut self, data: T) {
        self.open.push(OpenField {
            data,
            code: String::new(),
            is_separated: false,
            outer_code: self.code_depth(),
        });
    }

    /// Begins the field of a `w:fldChar`, or of a `w:fldSimple`, whose instruction this reads too.
    pub fn begin_at(&mut self, field: &Element, data: T) {
        self.begin(data);
        self.push_code(&field.w_attribute("instr").unwrap_or_default());
    }

    /// Adds to the instruction that is being read, if one is.
    pub fn push_code(&mut self, code: &str) {
        if let Some(depth) = self.code_depth() {
            self.open[depth].code.push_str(code);
        }
    }

    /// Ends the instruction of the innermost field, and returns that field. A mark that is stray
    /// or repeated gives `None`.
    pub fn separate(&mut self) -> Option<&mut OpenField<T>> {
        let field = self.open.last_mut().filter(|field| !field.is_separated)?;
        field.is_separated = true;
        Some(field)
    }

    /// Ends the innermost field, which need not have a result. A stray mark gives `None`.
    pub fn end(&mut self) -> Option<OpenField<T>> {
        self.open.pop()
    }

    /// Whether text here belongs to an instruction, and so is not shown.
    pub fn in_code(&self) -> bool {
        self.code_depth().is_some()
    }

    fn code_depth(&self) -> Option<usize> {
        let field = self.open.last()?;
        if field.is_separated {
            return field.outer_code;
        }
        Some(self.open.len() - 1)
    }

    /// The open fields, from the outermost. At the end of a story, these are the fields that never
    /// end.
    pub fn open(&self) -> &[OpenField<T>] {
        &self.open
    }

    pub fn innermost(&mut self) -> Option<&mut OpenField<T>> {
        self.open.last_mut()
    }
}
