//! Holds an operation to the locks of content controls, and to what a plain-text one may hold.

use std::collections::{HashMap, HashSet, VecDeque};

use super::OVERRIDE;
use super::fingerprint::of_control;
use crate::Error;
use crate::edit::transaction::touched::Touched;
use crate::edit::transaction::{Span, Transaction};
use crate::wml::controls::fill::{is_mark, with_marks_outside};
use crate::wml::controls::{self, Control};
use crate::xml::Xml;

/// What tells a control from the others when its XML has been written anew.
fn key(control: Control) -> (Option<String>, Vec<String>) {
    (control.id().map(Into::into), control.names())
}

fn describe(control: Control) -> String {
    match control.names().first() {
        Some(name) => format!("the content control \"{name:.64}\""),
        None => "a content control".to_owned(),
    }
}

pub fn check(transaction: &mut Transaction, touched: &Touched) -> Result<(), Error> {
    let mut new = HashMap::<_, VecDeque<_>>::new();
    for versions in &touched.controls {
        if let (None, Some(control)) = (&versions.before, &versions.after) {
            new.entry(key(Control(control)))
                .or_default()
                .push_back(Control(control));
        }
    }
    let mut marked = HashSet::new();
    for versions in &touched.controls {
        let Some(was) = versions.before.as_ref().map(Control) else {
            continue;
        };
        let is =
            (versions.after.as_ref().map(Control)).or_else(|| new.get_mut(&key(was))?.pop_front());
        if !transaction.context.overrides_protection {
            check_locks(was, is)?;
        }
        let Some(is) = is.filter(|control| control.kind().is_plain()) else {
            continue;
        };
        if is.rich_count() > was.rich_count() {
            return Err(Error::invalid_operation(format!(
                "{} holds only plain text: no table, note, link, picture, field or second paragraph",
                describe(was)
            ))
            .with_hint("put those before or after it"));
        }
        if count_marks(is) > count_marks(was) {
            marked.insert(is.0.identity());
        }
    }
    if marked.is_empty() {
        return Ok(());
    }
    let mut all = controls::all(transaction.document())?;
    all.retain(|located| marked.contains(&located.element.identity()));
    for located in all.iter().rev() {
        let control = Xml::from(transaction.element(&located.part, &located.path)?);
        let span = Span::of(&located.part, &located.path);
        transaction.rewrite(&span, with_marks_outside(control))?;
    }
    Ok(())
}

fn count_marks(control: Control) -> usize {
    let below = control.0.descendants();
    below.filter(|element| is_mark(element.name())).count()
}

fn check_locks(was: Control, is: Option<Control>) -> Result<(), Error> {
    let against = match is {
        None if was.is_locked() => "deletion",
        Some(is) if was.is_content_locked() && of_control(was) != of_control(is) => "editing",
        _ => return Ok(()),
    };
    let message = format!("{} is locked against {against}", describe(was));
    Err(Error::invalid_operation(message)
        .with_hint(format!("leave it out of the edit or, {OVERRIDE}")))
}
