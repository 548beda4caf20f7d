//! The operation `redact`: removes a text from every part, and proves that it is gone.

mod pattern;
mod proof;
mod search;
mod values;

use std::collections::BTreeSet;

use super::{fields, orphans};
use crate::edit::op::Redact;
use crate::edit::transaction::{ROOT, Transaction, parts};
use crate::package::picture_metadata::Picture;
use crate::story::search::quote;
use crate::wml::appearance::Appearance;
use crate::xml::with_value;
use crate::xml::{Element, Ns, Xml, check_characters};
use crate::{Error, ErrorKind};
use pattern::Pattern;
use proof::Kind;
use search::{Findings, Search};
use values::Vocabulary;

const DEFAULT_WITH: &str = "[redacted]";
/// Taking a text out can bring its two halves together again, but not for ever.
const MAX_ROUNDS: usize = 8;

const HISTORY: &str = "the session's history holds the text until the session is closed";
const PICTURES: &str = "text that is part of a picture is not seen, so look at the pictures";
const SPLIT_WORDS: &str = "the text was also cut out of longer words; to spare those, revert this \
    edit and redact with \"whole_words\"";

/// Returns the number of occurrences. [`finish`] must follow, when the batch has run.
pub fn redact(transaction: &mut Transaction, op: &Redact) -> Result<usize, Error> {
    transaction.refuse_tracked("a redaction")?;
    let pattern = Pattern::new(op).map_err(|error| error.in_field("find"))?;
    // New fields are known by their codes, which this may change.
    fields::complete_new(transaction)?;
    orphans::sweep(transaction)?;
    let count = remove(transaction, op, &pattern)?;
    // The thumbnail is a picture of the first page.
    let relations = transaction.document().package.relations("")?;
    let thumbnails = (relations.iter()).filter(|it| it.type_uri.ends_with("/thumbnail"));
    let ids = BTreeSet::from_iter(thumbnails.map(|thumbnail| thumbnail.id.clone()));
    drop(relations);
    parts::unrelate(transaction, "", &ids)?;

    let package = &transaction.document().package;
    let has_pictures = (package.names()).any(|name| Kind::of(package, name) == Kind::Picture);
    let warnings = &mut transaction.result.warnings;
    warnings.extend(has_pictures.then(|| PICTURES.to_owned()));
    warnings.push(HISTORY.to_owned());
    Ok(count)
}

/// What follows an operation can bring the text back, as when a bound control is given the
/// outdated text that it had stored. So this removes it once more, and only then proves it gone.
/// `count` is the operation's.
pub fn finish(transaction: &mut Transaction, op: &Redact, count: &mut usize) -> Result<(), Error> {
    let pattern = Pattern::new(op)?;
    *count += remove(transaction, op, &pattern)?;
    proof::prove(transaction.document(), &pattern, transaction.context.limits)?;
    // A name that was mistyped must not pass for redacted.
    if *count == 0 {
        let message = format!("{} does not occur in any part", quote(&op.find));
        return Err(Error::new(ErrorKind::NoMatch, message).with_path("find"));
    }
    Ok(())
}

fn remove(transaction: &mut Transaction, op: &Redact, pattern: &Pattern) -> Result<usize, Error> {
    let with = op.with.as_deref().unwrap_or(DEFAULT_WITH);
    check_characters(with).map_err(|error| error.in_field("with"))?;
    if pattern.is_in(with) {
        let message = format!("{} holds the text that is to go", quote(with));
        return Err((Error::invalid_operation(message).with_path("with"))
            .with_hint("give another \"with\", or an empty one"));
    }
    // Each redaction has its own word, so that names which differed still do.
    let serial = transaction.serial();
    let mut words = [format!("x{serial}"), format!("z{serial}"), "x".into()].into_iter();
    let word = words.find(|word| !pattern.is_in(word)).unwrap_or_default();
    let package = &transaction.document().package;
    let vocabulary = Vocabulary::of(package);
    let search = Search {
        pattern,
        vocabulary: &vocabulary,
        with,
        word: &word,
    };
    let names = package
        .names()
        .map(|name| (name.to_owned(), Kind::of(package, name)));
    let mut count = 0;
    for (part, kind) in Vec::from_iter(names) {
        count += match kind {
            Kind::Xml => in_xml(transaction, &part, &search)?,
            Kind::Picture => in_picture(transaction, &part, pattern)?,
            Kind::Plain | Kind::Opaque => 0,
        };
    }
    Ok(count)
}

fn in_xml(transaction: &mut Transaction, part: &str, search: &Search) -> Result<usize, Error> {
    // The proof names a part that cannot be read.
    if transaction.load(part).is_err() {
        return Ok(0);
    }
    let mut count = 0;
    for _ in 0..MAX_ROUNDS {
        let document = transaction.document();
        let top = document.package.top(part)?.clone();
        let findings = search.in_part(&top, Some(Appearance::new(document, part)?));
        if findings.values.is_empty() {
            break;
        }
        count += findings.count;
        let warnings = &mut transaction.result.warnings;
        if findings.splits_a_word && !warnings.iter().any(|warning| warning == SPLIT_WORDS) {
            warnings.push(SPLIT_WORDS.to_owned());
        }
        transaction.modify(part, ROOT, |_, root| rewrite(root, &top, &findings))?;
    }
    Ok(count)
}

/// Gives the elements below `parent` their new values. Blocks keep their ids.
fn rewrite(draft: &mut Xml, parent: &Element, findings: &Findings) -> Result<(), Error> {
    let Some(origin) = draft.origin().cloned() else {
        return Ok(());
    };
    for child in draft.nodes_mut() {
        rewrite(child, &origin, findings)?;
    }
    let Some(values) = findings.values.get(&origin.identity()) else {
        return Ok(());
    };
    let mut element = origin.clone();
    for (attribute, value) in values {
        element = with_value(&element, parent, attribute.as_deref(), value)?;
    }
    let mut new = Xml::from(&element);
    new.id = draft.id;
    *new.nodes_mut() = std::mem::take(draft.nodes_mut());
    if matches!(origin.name(), (Ns::W, "t" | "delText")) {
        new.assign_in(Ns::Xml, "space", Some("preserve".into()));
    }
    *draft = new;
    Ok(())
}

/// Removes all of a picture's metadata, if the text is or may be in it.
fn in_picture(
    transaction: &mut Transaction,
    part: &str,
    pattern: &Pattern,
) -> Result<usize, Error> {
    let Some(picture) = Picture::split(&transaction.document().package.bytes(part)?) else {
        return Ok(0);
    };
    let is_found = pattern.is_in_bytes(&picture.metadata);
    if is_found || picture.is_compressed {
        parts::replace_bytes(transaction, part, picture.bare)?;
    }
    Ok(usize::from(is_found))
}
