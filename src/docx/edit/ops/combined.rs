//! Keeps apart the records of a merge, or the documents that are joined: each has its own pages,
//! numbers and headers.

use std::collections::HashMap;

use crate::Error;
use crate::edit::ops::page;
use crate::edit::place::{sections, target};
use crate::edit::transaction::parts::{self, add_header};
use crate::edit::transaction::{ROOT, Transaction};
use crate::package::relationships_part;
use crate::wml::fields::codes::{Code, Codes};
use crate::wml::names::is_range_end;
use crate::wml::notes::{ENDNOTES, NOTE_KINDS, NoteOptions, Restart, is_separator};
use crate::wml::sections::{HeaderFooter, HeadersAndFooters, Section};
use crate::wml::settings::Settings;
use crate::xml::{Ns, Xml, w};

/// The field that holds the number of a record's pages.
pub const PAGES: &str = "DocworkerPageCount";

/// Moves the last section's properties into a paragraph, so that more can follow.
pub fn end(root: &mut Xml) {
    let body = root.ensure("body");
    let section = body.remove("sectPr").unwrap_or_else(page::default_section);
    fn ended(block: &Xml) -> Option<&Xml> {
        block.w("pPr")?.w("sectPr")
    }
    let blocks = body.nodes_mut();
    let last = blocks.iter().rposition(|it| !is_range_end(it.tag()));
    // A last section that holds nothing has no page, unless the endnotes are passed on to it.
    if let Some(last) = last
        && ended(&blocks[last]).is_some_and(|own| own.w("noEndnote").is_none())
    {
        return drop_space_after(&mut blocks[last]);
    }
    let last = last.filter(|&it| blocks[it].is("p") && ended(&blocks[it]).is_none());
    let last = last.unwrap_or_else(|| {
        blocks.push(w("p"));
        blocks.len() - 1
    });
    blocks[last].ensure("pPr").add(section);
    drop_space_after(&mut blocks[last]);
}

/// Word takes the space after a section's last paragraph off the space before the next section's
/// first, even on a new page. That one would then stand higher than in a file of its own.
fn drop_space_after(paragraph: &mut Xml) {
    let properties = paragraph.ensure("pPr");
    let endnotes = properties.w("sectPr").and_then(|own| own.w("endnotePr"));
    let position = endnotes.and_then(|options| options.w("pos")?.get("val"));
    // Endnotes that follow the paragraph need their distance from it.
    if position.as_deref() == Some("sectEnd") {
        return;
    }
    let spacing = properties.ensure("spacing");
    for name in ["after", "afterLines", "afterAutospacing"] {
        spacing.assign(name, 0);
    }
}

/// Starts a later record on a new page, which `restarts` makes page 1. `renamed` has its own
/// headers and footers.
pub fn begin(root: &mut Xml, renamed: &HashMap<String, String>, restarts: bool) {
    let body = root.ensure("body");
    let mut is_first = true;
    body.walk(&mut |node| {
        if !node.is("sectPr") {
            return matches!(
                node.tag(),
                "body" | "p" | "pPr" | "sdt" | "sdtContent" | "customXml"
            );
        }
        for reference in node.nodes_mut() {
            if let Some(id) = reference
                .get_in(Ns::R, "id")
                .and_then(|it| renamed.get(&*it))
            {
                reference.assign_in(Ns::R, "id", Some(id.clone()));
            }
        }
        if std::mem::take(&mut is_first) {
            let kind = node.w("type").and_then(|it| it.get("val"));
            if matches!(kind.as_deref(), Some("continuous" | "nextColumn")) {
                node.remove("type");
            }
            if restarts {
                let numbers = node.ensure("pgNumType");
                numbers.assign("start", numbers.number("start").unwrap_or(1));
            }
        }
        false
    });
}

/// Gives a body the properties of its last section, if it lacks them.
pub fn ensure_section(transaction: &mut Transaction) -> Result<(), Error> {
    let body = target::body(transaction)?;
    if transaction.parent(&body)?.children().len() == body.range.end {
        transaction.insert(
            &body.part,
            &body.parent,
            body.range.end,
            &[page::default_section()],
        )?;
    }
    Ok(())
}

/// Readies a template for combining. `is_counted` says that each record will have [`PAGES`].
pub fn prepare(transaction: &mut Transaction, is_counted: bool) -> Result<(), Error> {
    ensure_section(transaction)?;
    let first_two = sections::sections_from(transaction, &[], |found| found.len() < 2)?;
    block_inherited_headers(transaction, &first_two[0])?;
    keep_notes_apart(transaction, &first_two[0])?;
    if is_counted || first_two.len() == 1 {
        count_own_pages(transaction, is_counted, first_two.len() == 1)?;
    }
    Ok(())
}

/// Gives the first section an empty header or footer wherever it would take over that of the
/// previous record's last section.
fn block_inherited_headers(
    transaction: &mut Transaction,
    first_section: &[usize],
) -> Result<(), Error> {
    let main = transaction.document().main.clone();
    let at_end = sections::inherited(transaction, &[usize::MAX])?;
    let first = Section(Some(transaction.element(&main, first_section)?));
    let lacking = HeadersAndFooters::places().filter(|&(which, pages)| {
        at_end.get(which, pages).is_some() && first.reference(which, pages).is_none()
    });
    for (which, pages) in Vec::from_iter(lacking) {
        let id = add_blank(transaction, which)?;
        let reference = w(which.reference()).set("type", pages.name());
        transaction.insert(
            &main,
            first_section,
            0,
            &[reference.attribute(Ns::R, "id", id)],
        )?;
    }
    Ok(())
}

/// Adds a header or footer that shows nothing, and returns the id by which a section refers to it.
pub fn add_blank(transaction: &mut Transaction, which: HeaderFooter) -> Result<String, Error> {
    let (name, id) = add_header(transaction, which.name(), which.name(), w(which.root()))?;
    transaction.push(&name, &[w("p")])?;
    Ok(id)
}

/// Adds a header or footer without content, of the kind of `part` and with its relationships.
/// Returns its name, and the id by which a section refers to it.
pub fn add_header_like(
    transaction: &mut Transaction,
    part: &str,
    number: usize,
) -> Result<(String, String), Error> {
    let root = Xml::from(transaction.element(part, ROOT)?).shell();
    let kind = if root.is("hdr") { "header" } else { "footer" };
    let stem = format!("{kind}-{number}");
    let (name, id) = add_header(transaction, kind, &stem, root)?;
    if let Ok(bytes) = (transaction.document().package).bytes(&relationships_part(part)) {
        let own = relationships_part(&name);
        parts::add_typed_bytes(transaction, &own, parts::RELATIONSHIPS_TYPE, bytes)?;
    }
    Ok((name, id))
}

/// Numbers each record's notes from the start, and puts its endnotes at its own end: at the end of
/// each section (ECMA-376 17.11.22), of which all but the last pass them on (17.11.16).
fn keep_notes_apart(transaction: &mut Transaction, first_section: &[usize]) -> Result<(), Error> {
    let main = transaction.document().main.clone();
    for kind in &NOTE_KINDS {
        let document = transaction.document();
        let notes = document.related_root(kind.part)?;
        if notes.is_none_or(|root| root.children().iter().all(is_separator)) {
            continue;
        }
        let settings = Settings {
            root: document.related_root("settings").unwrap_or_default(),
        };
        let first = Section(Some(transaction.element(&main, first_section)?));
        let NoteOptions {
            restart,
            follows_text,
            ..
        } = NoteOptions::new(kind.story, first, settings);
        let moves = *kind == ENDNOTES && !follows_text;
        let sections =
            sections::sections_from(transaction, &[], |found| moves || found.is_empty())?;
        for (index, path) in sections.iter().enumerate() {
            transaction.modify(&main, path, |_, section| {
                if index == 0 && restart == Restart::Never {
                    section
                        .ensure(kind.properties)
                        .put(w("numRestart").val("eachSect"));
                }
                if moves {
                    section.ensure(kind.properties).put(w("pos").val("sectEnd"));
                    section.remove("noEndnote");
                    if index + 1 < sections.len() {
                        section.add(w("noEndnote"));
                    }
                }
                Ok(())
            })?;
        }
        if moves {
            let part = parts::ensure_part(transaction, "settings", || w("settings"))?;
            transaction.modify(&part, ROOT, |_, settings| {
                settings
                    .ensure(kind.properties)
                    .put(w("pos").val("sectEnd"));
                Ok(())
            })?;
        }
    }
    Ok(())
}

/// Makes `NUMPAGES` count the pages of one record.
fn count_own_pages(
    transaction: &mut Transaction,
    is_counted: bool,
    is_one_section: bool,
) -> Result<(), Error> {
    let respelled = |code: &Code| {
        let name = match &*code.instruction.name {
            "NUMPAGES" if is_counted && !code.is_nested => format!("MERGEFIELD {PAGES}"),
            "NUMPAGES" if is_one_section => "SECTIONPAGES".to_owned(),
            _ => return None,
        };
        code.with_words(|word| word.eq_ignore_ascii_case("NUMPAGES").then(|| name.clone()))
    };
    for part in transaction.document().text_parts()? {
        let mut codes = Codes::default();
        codes.read(transaction.load(&part)?);
        if codes.all.iter().any(|code| respelled(code).is_some()) {
            transaction.modify(&part, ROOT, |_, root| {
                root.walk(&mut |node| {
                    codes.respell(node, respelled);
                    true
                });
                Ok(())
            })?;
        }
    }
    Ok(())
}
