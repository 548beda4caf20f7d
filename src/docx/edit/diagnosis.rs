//! Once an operation has failed, tries the rest of its batch, so that one reply names every mistake.

use serde_json::Value;

use super::guard::Guard;
use super::transaction::Transaction;
use super::{Op, run_one};
use crate::{BlockId, Error, ErrorKind};

/// The most further mistakes that are looked for.
const MAX_OTHERS: usize = 20;

/// Each text in an operation, with the name of its field.
fn texts(op: &Op) -> Vec<(String, String)> {
    fn collect(name: &str, value: &Value, found: &mut Vec<(String, String)>) {
        match value {
            Value::String(text) => found.push((name.to_owned(), text.clone())),
            Value::Array(items) => items.iter().for_each(|item| collect(name, item, found)),
            Value::Object(fields) => fields
                .iter()
                .for_each(|(name, it)| collect(name, it, found)),
            _ => {}
        }
    }
    let mut found = Vec::new();
    collect(
        "",
        &serde_json::to_value(op).unwrap_or_default(),
        &mut found,
    );
    found
}

/// Whether an operation names something that a failed one would have made, changed or removed.
/// `failed` has the texts of those, and `last_id` is the last block id from before the batch.
fn may_follow(op: &Op, failed: &[(String, String)], last_id: u32) -> bool {
    // Brought in from another document or from data, new text may be anything.
    let is_open_ended =
        |(name, text): &(String, String)| name == "document" || name == "op" && text == "merge";
    let is_mentioned = |text: &str| {
        let mut others = failed
            .iter()
            .filter(|(name, _)| name != "op" && name != "author");
        others.any(|(_, other)| {
            !other.is_empty() && (other.contains(text) || text.contains(&**other))
        })
    };
    let resolves = matches!(op, Op::Accept(_) | Op::Reject(_));
    resolves
        || texts(op)
            .iter()
            .any(|(name, text)| match (&**name, text.parse::<BlockId>()) {
                ("block" | "through" | "before" | "after", Ok(id)) => id.number() > last_id,
                ("find" | "section" | "style" | "based_on" | "name", _) => {
                    is_mentioned(text) || failed.iter().any(is_open_ended)
                }
                _ => false,
            })
}

/// `error`, from the operation at `index`, with those of the later ones that fail by their own fault.
pub fn complete(
    transaction: &mut Transaction,
    guard: &mut Guard,
    ops: &[Op],
    index: usize,
    mut error: Error,
) -> Error {
    let (mut failed, mut others) = (texts(&ops[index]), Vec::new());
    let (last_id, mut failures) = (transaction.document().last_id, 0);
    let mut is_spent = error.kind == ErrorKind::TooLarge;
    for (index, op) in ops.iter().enumerate().skip(index + 1) {
        if is_spent || failures == MAX_OTHERS {
            break;
        }
        transaction.removed.clear();
        transaction.added.clear();
        if let Err(other) = run_one(transaction, guard, index, op) {
            (is_spent, failures) = (other.kind == ErrorKind::TooLarge, failures + 1);
            others.extend((!may_follow(op, &failed, last_id)).then_some(other));
            failed.extend(texts(op));
        }
    }
    for other in &others {
        error.message = format!("{}. Also {}", error.message, other.message);
    }
    error.others = others.into();
    error
}
