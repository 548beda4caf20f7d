//! The Jinja environment: what Word's fields call, and the bounds.

use std::io;
use std::sync::Arc;

use minijinja::{Environment, Error, ErrorKind, State, UndefinedBehavior, Value};

use super::record::{self, Scope};
use super::trace::{self, Event};
use super::values::{self, Slot};
use super::{MergeOptions, expression, filters, number};
use crate::limits::{MAX_COLUMNS, MAX_MERGE_BYTES};

pub fn refuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.into())
}

/// The error for a missing value, as Jinja itself reports it.
pub fn missing(name: &str) -> Error {
    Error::new(ErrorKind::UndefinedError, format!("`{name}` is undefined"))
}

/// Applies a filter to a value that is neither missing nor blank.
pub fn unless_blank(
    state: &mut State,
    value: Value,
    filter: impl FnOnce(Value) -> Result<Value, String>,
) -> Result<Value, Error> {
    // Printing a missing value is what tells its name.
    if value.is_undefined() {
        return state.format(value).map(Value::from);
    }
    match value.as_str().map(trace::plain) {
        Some(text) if text.trim().is_empty() => Ok("".into()),
        Some(text) => filter(text.into()).map_err(refuse),
        None if value.is_none() => Ok("".into()),
        None => filter(value).map_err(refuse),
    }
}

pub fn environment(options: MergeOptions, slots: Vec<Slot>) -> Environment<'static> {
    let mut jinja = Environment::new();
    // This is what makes an error name the value that is missing.
    jinja.set_debug(true);
    jinja.set_undefined_behavior(if options.blanks {
        UndefinedBehavior::Chainable
    } else {
        UndefinedBehavior::Strict
    });
    jinja.set_formatter(|out, _, value| match value.as_str() {
        Some(text) => Ok(out.write_str(text)?),
        None => Ok(out.write_str(&number::shown(value))?),
    });
    jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    jinja.remove_global("debug");
    filters::add(&mut jinja, options);
    expression::add_filters(&mut jinja, options);
    let slots = Arc::new(slots);
    jinja.add_function("_dw_slot", move |state: &mut State, index: usize| {
        let slot = slots
            .get(index)
            .ok_or_else(|| refuse("there is no such field"))?;
        slot.evaluate(state, options)
    });
    jinja.add_function(
        "_dw_compare",
        move |left: Value, operator: &str, right: Value| {
            values::compare(&left, operator, &right, options).map_err(refuse)
        },
    );
    jinja.add_function("_dw_cell", cell);
    jinja.add_function("_dw_step", |state: &State, step: usize| {
        Scope::of(state).map(|scope| scope.go_to(step)).map(|()| "")
    });
    jinja.add_function("_dw_has_record", |state: &State| {
        Scope::of(state).map(|scope| scope.has_record())
    });
    jinja
}

fn cell(state: &mut State, name: &str, value: Value) -> Result<Value, Error> {
    unless_blank(state, value, |value| {
        let text = value.to_string();
        let text = text.trim_start_matches('#');
        let span = text.parse().unwrap_or(usize::MAX);
        match name {
            "cellbg" if text != "auto" && (text.len() != 6 || hex::decode(text).is_err()) => {
                Err(format!("\"{text:.40}\" is not a colour such as \"FFCC00\""))
            }
            "colspan" | "hm" if span > MAX_COLUMNS => {
                Err(format!("a cell spans up to {MAX_COLUMNS} columns"))
            }
            _ => Ok(trace::write(&Event::Cell(name, text)).into()),
        }
    })
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_MERGE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs the environment's one template, whose name is empty.
pub fn run(jinja: &Environment, context: &Value) -> Result<String, Error> {
    let mut out = Bounded(Vec::new());
    let mut jinja = jinja.clone();
    jinja.set_fuel(Some(record::begin(context)));
    jinja
        .get_template("")?
        .render_captured_to(context.clone(), &mut out)?;
    Ok(String::from_utf8(out.0).expect("Jinja writes text"))
}

/// What went wrong, in the words of someone who has never seen the program.
pub fn explain(error: &Error) -> crate::Error {
    use crate::Error as Refusal;
    let detail = error
        .detail()
        .map_or_else(|| error.kind().to_string(), str::to_owned);
    match error.kind() {
        ErrorKind::OutOfFuel => Refusal::too_large(
            "the tags take more steps or memory than a record of this size allows",
        ),
        ErrorKind::WriteFailure => Refusal::too_large(format!(
            "the template writes more than {MAX_MERGE_BYTES} bytes"
        )),
        ErrorKind::UndefinedError => Refusal::invalid_operation(match detail.split('`').nth(1) {
            Some(name) => format!("there is no value for \"{name}\""),
            None => "a value is missing".to_owned(),
        })
        .with_hint("add it to the data, or set the option blanks"),
        _ => Refusal::invalid_operation(detail),
    }
}
