//! Empties a user's own document, so that only its look passes to a new one. The lists here say
//! what is kept, so that whatever else a file holds, known to us or not, is left behind.

use std::collections::{BTreeSet, HashSet};

use crate::Error;
use crate::edit::ops::orphans;
use crate::edit::place::sections;
use crate::edit::place::target;
use crate::edit::transaction::parts::{self, content_type};
use crate::edit::transaction::{ROOT, Transaction};
use crate::package::{CONTENT_TYPES, Relationship};
use crate::wml::controls::fill::{State, fill, unbind};
use crate::wml::controls::{self, Data};
use crate::wml::names::is_among;
use crate::wml::notes::{NOTE_KINDS, is_separator};
use crate::wml::runs::run_content;
use crate::xml::{Element, Xml};

/// The parts that are kept besides those that the section refers to, by kind of relationship.
const KEPT_PARTS: &str = "styles numbering theme fontTable settings footnotes endnotes";

/// The settings that bear on how pages look (ECMA-376 17.15.1).
const KEPT_SETTINGS: &str = "alignBordersAndEdges autoHyphenation bookFoldPrinting \
    bookFoldPrintingSheets bookFoldRevPrinting bordersDoNotSurroundFooter \
    bordersDoNotSurroundHeader captions characterSpacingControl clickAndTypeStyle clrSchemeMapping \
    compat consecutiveHyphenLimit decimalSymbol defaultTabStop defaultTableStyle \
    displayBackgroundShape doNotHyphenateCaps embedSystemFonts embedTrueTypeFonts endnotePr \
    evenAndOddHeaders footnotePr gutterAtTop hyphenationZone listSeparator mathPr mirrorMargins \
    noLineBreaksAfter noLineBreaksBefore noPunctuationKerning printTwoOnOne saveSubsetFonts \
    strictFirstAndLastChars stylePaneFormatFilter stylePaneSortMethod themeFontLang zoom";

/// Keeps the styles, lists, theme and fonts, and the first section's set-up, headers and footers.
pub fn empty(transaction: &mut Transaction) -> Result<(), Error> {
    let body = target::body(transaction)?;
    let first = sections::sections(transaction)?.into_iter().next();
    let section = first.map(|path| transaction.element(&body.part, &path).map(Xml::from));
    let mut section = section.transpose()?;
    if let Some(section) = &mut section {
        section.remove("printerSettings");
    }
    let length = transaction.parent(&body)?.children().len();
    transaction.rewrite(&body.with(0..length), Vec::from_iter(section))?;
    for kind in &NOTE_KINDS {
        if let Some(part) = parts::related(transaction, kind.part)? {
            transaction.prune(&part, |note| !note.origin().is_some_and(is_separator))?;
        }
    }
    orphans::sweep(transaction)?;
    reset_bound_controls(transaction)?;
    if let Some(part) = parts::related(transaction, "settings")? {
        transaction.prune(&part, |setting| !is_among(KEPT_SETTINGS, setting.name().1))?;
        keep_related(transaction, &part, |_| false)?;
    }
    let stories = transaction.document().story_parts()?.into_iter();
    for part in Vec::from_iter(stories.map(|(_, part)| part.to_owned())) {
        let below = transaction.load(&part)?.descendants();
        let used = HashSet::<_>::from_iter(below.flat_map(Element::relationship_ids));
        keep_related(transaction, &part, |it| {
            used.contains(&*it.id) || is_among(KEPT_PARTS, it.kind())
        })?;
    }
    keep_related(transaction, "", |it| it.kind() == "officeDocument")?;
    parts::remove_alone(transaction, &transaction.document().package.unreachable()?)?;
    declare_as_document(transaction)
}

fn keep_related(
    transaction: &mut Transaction,
    source: &str,
    is_kept: impl Fn(&Relationship) -> bool,
) -> Result<(), Error> {
    let all = transaction.document().package.relations(source)?;
    let others = all.iter().filter(|relationship| !is_kept(relationship));
    let ids = BTreeSet::from_iter(others.map(|relationship| relationship.id.to_string()));
    parts::unrelate(transaction, source, &ids)
}

/// A header's bound controls show the reference's data. One that is bound to a property, such as
/// the title, stays so, and shows that of the new document.
fn reset_bound_controls(transaction: &mut Transaction) -> Result<(), Error> {
    let data = Data::new(transaction.document());
    let all = controls::all(transaction.document())?.into_iter().rev();
    let bound = all.filter_map(|located| {
        let datum = data.text_datum(located.control())?;
        Some((data.placeholder(located.control()), datum, located))
    });
    for (placeholder, datum, located) in Vec::from_iter(bound) {
        transaction.modify(&located.part, &located.path, |_, control| {
            fill(control, run_content(&placeholder), State::Placeholder);
            if !datum.is_property {
                unbind(control);
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Declares the main part as that of a plain document, since the reference may be a template or
/// have had macros.
fn declare_as_document(transaction: &mut Transaction) -> Result<(), Error> {
    transaction.modify(CONTENT_TYPES, ROOT, |_, types| {
        let declares = |entry: &Xml, ending: &str| {
            (entry.get("ContentType")).is_some_and(|declared| declared.ends_with(ending))
        };
        (types.nodes_mut()).retain(|entry| !declares(entry, ".vbaProject"));
        for entry in types.nodes_mut() {
            if declares(entry, ".main+xml") {
                entry.assign("ContentType", content_type("document.main"));
            }
        }
        Ok(())
    })
}
