//! A record as templates see it. Names match whatever their letter case, spaces and punctuation.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use minijinja::value::{Enumerator, Object, ValueKind};
use minijinja::{Error, ErrorKind, State, Value};
use serde_json::Value as Json;
use unicode_normalization::UnicodeNormalization;

use super::trace::without_marks;
use crate::edit::ops::fields::civil;
use crate::limits::{MAX_MERGE_STEPS, MERGE_STEPS_PER_VALUE, MIN_MERGE_STEPS};

/// The prefix of the merge's own names, such as those below, which it adds to a record.
pub const OWN: &str = "_dw_";
/// What `MERGEREC` and `MERGESEQ` show.
pub const NUMBER: &str = "_dw_number";
pub const SEQUENCE: &str = "_dw_sequence";
/// The other records of the same document.
pub const OTHERS: &str = "_dw_others";
/// The name of the field that gives, for each `NEXT` and `NEXTIF`, the index of the record that
/// follows it in the document.
pub const STEPS: &str = "_dw_steps";
/// The names of the pictures that `INCLUDEPICTURE` asks for, so that a client sends those files.
pub const PICTURES: &str = "_dw_pictures";
/// The name of the file to embed in the record's PDF, for the same reason.
pub const ATTACHMENT: &str = "_dw_attachment";

/// The day of the merge, unless the data has a value of this name.
pub const TODAY: &str = "today";

/// Gives the value of a Word field by its name.
pub type Find<'a> = dyn Fn(&str) -> Result<Option<Value>, String> + 'a;

/// This many fields are searched one by one before an index is built.
const FEW: usize = 32;

/// What two names that mean the same field have in common.
pub fn fold(name: &str) -> String {
    // Word calls the column "1st line" M_1st_line.
    let bare = name
        .strip_prefix("M_")
        .filter(|it| it.starts_with(|it: char| it.is_ascii_digit()));
    let kept = bare
        .unwrap_or(name)
        .nfc()
        .filter(|it| it.is_alphanumeric() || !it.is_ascii() && !it.is_whitespace());
    kept.flat_map(char::to_lowercase).collect()
}

#[derive(Debug)]
struct Record {
    fields: Vec<(Value, Value)>,
    by_folded_name: OnceLock<HashMap<String, Vec<usize>>>,
}

fn text(text: &str) -> Value {
    Value::from(&*without_marks(text))
}

pub fn check(record: &Json) -> Result<(), crate::Error> {
    let message = "a record must be an object of names and values";
    (record.is_object().then_some(())).ok_or_else(|| crate::Error::invalid_operation(message))
}

pub fn convert(json: &Json) -> Value {
    match json {
        Json::Null => ().into(),
        Json::Bool(value) => (*value).into(),
        Json::Number(number) => match number.as_i128() {
            Some(whole) => i64::try_from(whole).map_or(whole.into(), Value::from),
            None => number.as_f64().into(),
        },
        Json::String(value) => text(value),
        Json::Array(items) => items.iter().map(convert).collect(),
        Json::Object(fields) => Value::from_object(Record {
            fields: fields
                .iter()
                .map(|(name, value)| (text(name), convert(value)))
                .collect(),
            by_folded_name: OnceLock::new(),
        }),
    }
}

impl Object for Record {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        let is_exact = |field: &&(Value, Value)| field.0.as_str() == Some(name);
        if let Some(field) = self.fields.iter().take(FEW).find(is_exact) {
            return Some(field.1.clone());
        }
        let index = self.by_folded_name.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            for (at, (name, _)) in self.fields.iter().enumerate() {
                index
                    .entry(fold(name.as_str().unwrap_or_default()))
                    .or_default()
                    .push(at);
            }
            index
        });
        let alike = Vec::from_iter(index.get(&fold(name))?.iter().map(|&at| &self.fields[at]));
        Some(match (alike.iter().copied().find(is_exact), &alike[..]) {
            (Some(field), _) | (None, &[field]) => field.1.clone(),
            _ => {
                let message = format!(
                    "\"{name}\" could mean \"{}\" or \"{}\"",
                    alike[0].0, alike[1].0
                );
                Error::new(ErrorKind::InvalidOperation, message).into()
            }
        })
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.fields.iter().map(|it| it.0.clone()).collect())
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.fields.len())
    }
}

/// The records of a document, or one item of a region within the scope around it.
#[derive(Debug, Default)]
pub struct Scope {
    items: Vec<Value>,
    /// The index of the item in hand, which is past the last once a sheet of labels has run out.
    current: AtomicUsize,
    /// See [`STEPS`].
    steps: Vec<usize>,
    today: Option<Value>,
    /// The steps that a program may take.
    allowance: u64,
    /// The folded name of the region.
    region: String,
    outer: Option<Arc<Scope>>,
}

/// The context of a template. `time` is that of the merge.
pub fn context(record: &Json, time: SystemTime) -> Value {
    let list = |name| record[name].as_array().into_iter().flatten();
    Value::from_object(Scope {
        items: [record]
            .into_iter()
            .chain(list(OTHERS))
            .map(convert)
            .collect(),
        steps: list(STEPS)
            .filter_map(|index| index.as_u64()?.try_into().ok())
            .collect(),
        today: Some(civil(time).date().to_string().into()),
        allowance: (MIN_MERGE_STEPS + allowance(record)).min(MAX_MERGE_STEPS),
        ..Scope::default()
    })
}

fn allowance(value: &Json) -> u64 {
    MERGE_STEPS_PER_VALUE
        + match value {
            Json::String(text) => text.len() as u64,
            Json::Array(items) => items.iter().map(allowance).sum(),
            Json::Object(fields) => fields.values().map(allowance).sum(),
            _ => 0,
        }
}

fn root(context: &Value) -> &Scope {
    context.downcast_object_ref().expect("a context is a scope")
}

/// Goes back to the first record, for the next program. Returns the steps which that may take.
pub fn begin(context: &Value) -> u64 {
    root(context).current.store(0, Ordering::Relaxed);
    root(context).allowance
}

/// Which of several records a program has got to, counted from 1.
pub fn place(context: &Value) -> Option<usize> {
    let scope = root(context);
    (scope.items.len() > 1).then(|| scope.current.load(Ordering::Relaxed) + 1)
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        match name.strip_prefix(OWN) {
            Some(own) => (own == "scope").then(|| Value::from_dyn_object(self.clone())),
            None => {
                field(self.item()?, name).or_else(|| self.today.clone().filter(|_| name == TODAY))
            }
        }
    }
}

fn field(value: &Value, name: &str) -> Option<Value> {
    let object = value
        .as_object()
        .filter(|_| value.kind() == ValueKind::Map)?;
    object.get_value_by_str(name)
}

/// The first step of a name such as `customer.name`, and what the others lead to from a value.
fn path(name: &str) -> (&str, impl Fn(Value) -> Option<Value>) {
    let mut steps = name.split('.');
    let head = steps.next().unwrap_or_default();
    (head, move |start| {
        steps
            .clone()
            .try_fold(start, |value, step| field(&value, step))
    })
}

fn unambiguous(value: Option<Value>, name: &str) -> Result<Option<Value>, String> {
    match value {
        Some(value) if value.kind() == ValueKind::Invalid => Err(format!(
            "several fields could be \"{name}\"; spell it as one of them"
        )),
        value => Ok(value),
    }
}

/// The value of a Word field in a record that has been converted.
pub fn find(record: &Value, name: &str) -> Result<Option<Value>, String> {
    let (head, follow) = path(name);
    unambiguous(
        field(record, name).or_else(|| follow(field(record, head)?)),
        name,
    )
}

impl Scope {
    /// The innermost scope of a running template.
    pub fn of(state: &State) -> Result<Arc<Self>, Error> {
        let scope = state
            .lookup("_dw_scope")
            .and_then(|scope| scope.downcast_object());
        scope.ok_or_else(|| Error::new(ErrorKind::InvalidOperation, "it cannot be used here"))
    }

    fn item(&self) -> Option<&Value> {
        self.items.get(self.current.load(Ordering::Relaxed))
    }

    pub fn has_record(&self) -> bool {
        self.item().is_some()
    }

    /// Moves to the record that follows so many `NEXT` and `NEXTIF` fields.
    pub fn go_to(&self, steps: usize) {
        if let Some(step) = steps.checked_sub(1) {
            let index = self.steps.get(step).unwrap_or(&usize::MAX);
            self.current
                .store(*index.min(&self.items.len()), Ordering::Relaxed);
        }
    }

    pub fn enter(self: &Arc<Self>, region: &str, item: Value) -> Value {
        Value::from_object(Self {
            items: vec![item],
            region: region.to_owned(),
            outer: Some(self.clone()),
            ..Self::default()
        })
    }

    /// The value of a Word field: in the innermost item that has it, or else a Jinja variable.
    /// As in Word, every field is blank once the records have run out.
    pub fn find(&self, name: &str, state: &State) -> Result<Option<Value>, String> {
        if !self.has_record() {
            return Ok(Some("".into()));
        }
        let (head, follow) = path(name);
        let mut scopes = std::iter::successors(Some(self), |scope| scope.outer.as_deref());
        let found = scopes.find_map(|scope| {
            let item = scope.item()?;
            let itself =
                || (scope.outer.is_some() && scope.region == fold(head)).then(|| item.clone());
            field(item, name).or_else(|| follow(field(item, head).or_else(itself)?))
        });
        let variable =
            || follow((state.lookup(head)).filter(|value| value.kind() != ValueKind::Plain)?);
        unambiguous(found.or_else(variable), name)
    }
}
