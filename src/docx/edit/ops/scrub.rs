//! The operation `scrub`: removes what a file holds and its pages do not show.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{comments, orphans, resolve};
use crate::Error;
use crate::edit::op::Scrub;
use crate::edit::transaction::{ROOT, Transaction, parts};
use crate::package::picture_metadata::Picture;
use crate::read::list_traces;
use crate::read::traces::{
    Hidden, Leftover, Location, Trace, is_session_element, leftovers, session_attributes,
};
use crate::wml::blocks::needs_paragraph;
use crate::wml::controls::fill::unbind;
use crate::wml::controls::{self, Data};
use crate::wml::fields::stored_fields;
use crate::wml::names::{is_ignorable, is_properties, is_range_mark};
use crate::wml::revisions::{Resolution, Resolver, is_wrapper};
use crate::xml::{Element, Identity, Xml};

/// Runs `scrub`, and returns how many items of the listing it has removed.
pub fn scrub(transaction: &mut Transaction, op: &Scrub) -> Result<usize, Error> {
    transaction.refuse_tracked("scrubbing")?;
    let goes = |kind| !op.except.contains(&kind);
    orphans::sweep(transaction)?;
    let listed = list_traces(transaction.document())?;
    if goes(Trace::Comments) {
        comments::remove_all(transaction)?;
    }
    if goes(Trace::Changes) {
        resolve::in_every_part(transaction, &mut Resolver::new(Resolution::Accept))?;
    }
    if goes(Trace::HiddenText) {
        remove_hidden(transaction)?;
    }
    orphans::sweep(transaction)?;
    keep_shown_values(transaction, &goes)?;
    let mut going = leftovers(transaction.document())?;
    going.retain(|leftover| goes(leftover.kind));
    remove(transaction, going)?;
    orphans::sweep(transaction)?;
    warn_of_embedded_files(transaction)?;
    Ok(listed.iter().filter(|(kind, _)| goes(*kind)).count())
}

fn is_among(node: &Xml, elements: &HashSet<Identity>) -> bool {
    (node.origin()).is_some_and(|origin| elements.contains(&origin.identity()))
}

fn remove_hidden(transaction: &mut Transaction) -> Result<(), Error> {
    let stories = transaction.document().story_parts()?.into_iter();
    for part in Vec::from_iter(stories.map(|(_, part)| part.to_owned())) {
        let hidden = Hidden::of(transaction.document(), &part)?;
        if !hidden.content.is_empty() {
            transaction.modify(&part, ROOT, |_, root| Ok(strip(root, &hidden)))?;
        }
    }
    Ok(())
}

/// Removes the hidden content below `node`, with the runs, links and hidden paragraphs that held
/// nothing else. Returns whether there was any.
fn strip(node: &mut Xml, hidden: &Hidden) -> bool {
    let (mut has_lost, mut emptied) = (false, Vec::new());
    for mut child in std::mem::take(node.nodes_mut()) {
        if is_among(&child, &hidden.content) {
            has_lost = true;
            continue;
        }
        if strip(&mut child, hidden) {
            has_lost = true;
            let holds_only = |is_trace: fn(&str) -> bool| {
                let mut names = child.nodes().iter().map(|inner| inner.name().1);
                names.all(|name| is_properties(name) || is_ignorable(name) || is_trace(name))
            };
            let name = child.name().1;
            if (matches!(name, "r" | "hyperlink" | "fldSimple") || is_wrapper(name))
                && holds_only(|_| false)
            {
                continue;
            }
            let ends_section = child.w("pPr").is_some_and(|own| own.w("sectPr").is_some());
            if is_among(&child, &hidden.paragraphs) && !ends_section && holds_only(is_range_mark) {
                emptied.push(node.nodes().len());
            }
        }
        node.nodes_mut().push(child);
    }
    for at in emptied.into_iter().rev() {
        if !needs_paragraph(node.tag(), &node.nodes()[..at], &node.nodes()[at + 1..]) {
            let mut marks = std::mem::take(node.nodes_mut()[at].nodes_mut());
            marks.retain(|mark| is_range_mark(mark.tag()));
            node.nodes_mut().splice(at..=at, marks);
        }
    }
    has_lost
}

/// The controls and fields that show a property or a variable go on showing what they do, once
/// that is gone.
fn keep_shown_values(
    transaction: &mut Transaction,
    goes: &impl Fn(Trace) -> bool,
) -> Result<(), Error> {
    let kind = |is_property| {
        if is_property {
            Trace::Properties
        } else {
            Trace::Variables
        }
    };
    let data = Data::new(transaction.document());
    let mut bound = controls::all(transaction.document())?;
    bound.retain(|located| {
        let datum = (located.control().binding()).and_then(|binding| data.datum(&binding));
        datum.is_some_and(|datum| goes(kind(datum.is_property)))
    });
    for located in bound.iter().rev() {
        transaction.modify(&located.part, &located.path, |_, control| {
            unbind(control);
            Ok(())
        })?;
    }
    for part in transaction.document().text_parts()? {
        let mut fields = stored_fields(transaction.load(&part)?);
        fields.retain(|(code, _)| code.is_property() && goes(kind(code.name != "DOCVARIABLE")));
        let starts = HashSet::from_iter(fields.iter().map(|(_, marks)| marks[0].identity()));
        if !starts.is_empty() {
            walk(transaction, &part, |node| {
                if is_among(node, &starts) {
                    node.assign("fldLock", 1);
                }
            })?;
        }
    }
    Ok(())
}

fn walk(
    transaction: &mut Transaction,
    part: &str,
    mut visit: impl FnMut(&mut Xml),
) -> Result<(), Error> {
    transaction.modify(part, ROOT, |_, root| {
        root.walk(&mut |node| {
            visit(node);
            true
        });
        Ok(())
    })
}

fn remove(transaction: &mut Transaction, leftovers: Vec<Leftover>) -> Result<(), Error> {
    let settings = parts::related(transaction, "settings")?.unwrap_or_default();
    let mut elements = BTreeMap::<String, Vec<Element>>::new();
    let mut relationships = BTreeMap::<String, BTreeSet<String>>::new();
    let (mut unreachable, mut with_sessions) = (Vec::new(), BTreeSet::new());
    for Leftover { name, location, .. } in leftovers {
        match location {
            Location::Setting(element) => {
                elements.entry(settings.clone()).or_default().push(element)
            }
            Location::Element { part, element } => elements.entry(part).or_default().push(element),
            Location::Related { source, id } => {
                relationships.entry(source).or_default().insert(id);
            }
            Location::Part => unreachable.push(name),
            Location::Sessions(parts) => with_sessions = parts,
            Location::Picture => {
                let bytes = transaction.document().package.bytes(&name).ok();
                if let Some(picture) = bytes.as_deref().and_then(Picture::split) {
                    parts::replace_bytes(transaction, &name, picture.bare)?;
                }
            }
        }
    }
    for (part, elements) in elements {
        let going = HashSet::from_iter(elements.iter().map(Element::identity));
        walk(transaction, &part, |node| {
            node.nodes_mut().retain(|child| !is_among(child, &going));
        })?;
    }
    for part in with_sessions {
        transaction.load(&part)?;
        walk(transaction, &part, |node| {
            node.unset(session_attributes(node.tag()));
            node.nodes_mut()
                .retain(|child| !is_session_element(child.tag()));
        })?;
    }
    parts::remove_alone(transaction, &unreachable)?;
    (relationships.iter()).try_for_each(|(source, ids)| parts::unrelate(transaction, source, ids))
}

fn warn_of_embedded_files(transaction: &mut Transaction) -> Result<(), Error> {
    let package = &transaction.document().package;
    let mut count = 0;
    for source in package.names() {
        let relations = package.relations(source).unwrap_or_default();
        let files = relations.of_kinds(&["oleObject", "package", "aFChunk"]);
        count += files.iter().filter(|file| !file.external).count();
    }
    if count > 0 {
        transaction.result.warnings.push(format!(
            "embedded files, such as the workbook of a chart, are not scrubbed; there are {count}"
        ));
    }
    Ok(())
}
