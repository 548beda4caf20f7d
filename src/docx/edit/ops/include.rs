//! Inserts another document, or a range of it.

use super::fields::own_contents;
use super::{blocks, combined, headers, page, resolve};
use crate::edit::content::boundaries::{self, check_fields};
use crate::edit::content::carry::{Carrier, Fit, Route};
use crate::edit::guard::bound_data;
use crate::edit::op::{Format, Insert, Keep, Position};
use crate::edit::place::sections::{section_at, sections};
use crate::edit::place::target;
use crate::edit::revisions::track;
use crate::edit::transaction::text_boxes::is_boxed;
use crate::edit::transaction::{Span, Transaction, parts};
use crate::story::search::quote;
use crate::wml::blocks::is_content;
use crate::wml::names::is_annotation_reference;
use crate::wml::revisions::{Resolution, Resolver};
use crate::wml::sections::{HeaderFooter, HeadersAndFooters, PageKind, Section};
use crate::wml::settings::Settings;
use crate::xml::{Ns, Xml, w};
use crate::{Document, EditContext, Error, Limits, Place};

const BROKEN_REFERENCE: &str = "a cross-reference or link in what was inserted points to a part of \
    its document that was not, and will fail in Word; reword it";
const LOST_SECTIONS: &str = "the section breaks in what was inserted were left out; to keep them \
    with their page set-up and headers, pass \"keep\": \"pages\"";

/// A copy of the other document that is ready to be carried, and the blocks to take from it.
struct Source {
    document: Document,
    span: Span,
}

/// The operation `insert` with a `document`. Returns the number of blocks added.
pub fn insert(transaction: &mut Transaction, op: &Insert, name: &str) -> Result<usize, Error> {
    if op.text.is_some() || op.markdown.is_some() || op.format != Format::default() {
        let message = "give \"document\" without \"text\", \"markdown\" or \"format\"";
        return Err(Error::invalid_operation(message));
    }
    let document = transaction.context.documents.get(name).ok_or_else(|| {
        Error::invalid_operation(format!("there is no document {}", quote(name)))
            .with_path("document")
            .with_hint("send its bytes under that name in \"documents\"")
    })?;
    let limited;
    let document = match op.range {
        Some(_) => document,
        None => {
            limited = own_contents::limited(document)?;
            &limited
        }
    };
    let before = matches!(op.position, Some(Position::Before | Position::Start));
    let mut count = 0;
    for mut span in target::blocks(transaction, &op.place)?.into_iter().rev() {
        let is_below_heading = op.position == Some(Position::Start) && op.place.section.is_some();
        if is_below_heading {
            span.range.end = span.range.start + 1;
        }
        let what = (
            document,
            op.range.as_deref(),
            op.keep.unwrap_or(Keep::Content),
        );
        count += put(transaction, what, span, before && !is_below_heading)?;
    }
    Ok(count)
}

/// Puts a document, or the range of it that is named, before or after `span`.
pub fn put(
    transaction: &mut Transaction,
    (document, range, keep): (&Document, Option<&str>, Keep),
    span: Span,
    before: bool,
) -> Result<usize, Error> {
    if keep == Keep::Pages {
        transaction.refuse_tracked("inserting sections")?;
    }
    let gap = blocks::beside(transaction, span.clone(), before)?;
    let body = target::body(transaction)?;
    let is_at_end = (&gap.part, &gap.parent) == (&body.part, &body.parent) && {
        let later = transaction.elements(&body.with(gap.range.end..body.range.end))?;
        !later.iter().any(|element| is_content(element.name()))
    };
    let source = Source::new(transaction, (document, range, keep), is_at_end)?;
    let mut nodes = source.drafts(keep)?;
    check_fields(&nodes)?;
    if keep != Keep::Pages && remove_breaks(&mut nodes) {
        transaction.result.warnings.push(LOST_SECTIONS.into());
    }
    if (span.part != transaction.document().main || is_boxed(transaction, &span)?)
        && (nodes.iter().flat_map(Xml::descendants)).any(|node| is_annotation_reference(node.tag()))
    {
        let message = "the other document has notes or comments, and they cannot stand here";
        return Err(Error::unsupported(message).with_hint("insert it in the body"));
    }
    if (nodes.iter().flat_map(Xml::descendants)).any(|node| node.is("altChunk")) {
        transaction.refuse_tracked("inserting an embedded file")?;
    }
    let fit = match keep {
        Keep::Content => Fit::OurLook,
        Keep::Look | Keep::Pages => Fit::OwnLook,
    };
    let mut carrier = Carrier::new(&source.document, transaction.document(), fit)?;
    let route = Route {
        from: &source.span.part,
        to: &span.part,
    };
    let mut nodes = carrier.carry(transaction, route, nodes)?;
    let first_id = transaction.next_id();
    let earlier = transaction.result.blocks.len();
    transaction.announce(&mut nodes);
    // A document may have thousands of blocks. Its first and its last name them all, as a range.
    if let last @ 1.. = transaction.result.blocks.len().saturating_sub(earlier + 1) {
        transaction.result.blocks.drain(earlier + 1..earlier + last);
    }
    let count = nodes.iter().filter(|node| is_content(node.name())).count();
    if keep == Keep::Pages {
        let has_even = has_even_pages(&source.document);
        put_sections(transaction, (gap, is_at_end), nodes, has_even)?;
    } else {
        blocks::put(transaction, span, before, nodes)?;
    }
    if carrier.finish(transaction, &track::inserted)? {
        transaction.result.warnings.push(BROKEN_REFERENCE.into());
    }
    if keep != Keep::Pages {
        transaction.carried.push(first_id..transaction.next_id());
    }
    Ok(count)
}

impl Source {
    fn new(
        ours: &Transaction,
        (document, range, keep): (&Document, Option<&str>, Keep),
        is_at_end: bool,
    ) -> Result<Self, Error> {
        let mut document = document.clone();
        let context = EditContext::new(Limits::NONE, ours.context.time);
        let mut transaction = Transaction::begin(&mut document, &context);
        bound_data::refresh(&mut transaction)?;
        // Rejecting the insertion has to remove all of it, others' deletions too.
        if ours.is_tracked() {
            resolve::in_every_part(&mut transaction, &mut Resolver::new(Resolution::Accept))?;
        }
        if keep == Keep::Pages {
            prepare(&mut transaction, is_at_end)?;
            headers::pin_all(&mut transaction)?;
            if !has_even_pages(transaction.document()) {
                repeat_on_even_pages(&mut transaction)?;
            }
        }
        let span = match range {
            Some(range) => named(&transaction, range).map_err(|error| error.in_field("range"))?,
            None => target::body(&mut transaction)?,
        };
        let span = target::lift(&transaction, span, true, true)?;
        transaction.commit();
        Ok(Self { document, span })
    }

    /// Drafts of the blocks to insert. With [`Keep::Pages`], the last draft is the properties of
    /// the section that they end in.
    fn drafts(&self, keep: Keep) -> Result<Vec<Xml>, Error> {
        let top = self.document.package.top(&self.span.part)?;
        let parent = crate::xml::descend(top, &self.span.parent).expect("the span is in it");
        let blocks = &parent.children()[self.span.range.clone()];
        let mut nodes = Vec::from_iter(blocks.iter().map(Xml::from));
        if keep == Keep::Pages {
            let body = self.document.package.root(&self.document.main)?.w("body");
            let all = body.map(crate::wml::sections::within).unwrap_or_default();
            let last = self.span.range.end.saturating_sub(1);
            let last = self.span.with(last..last).path();
            let found = all.iter().find(|(path, _)| path[..] >= last[2..]);
            nodes.extend(found.or(all.last()).map(|(_, section)| Xml::from(*section)));
        }
        Ok(nodes)
    }
}

/// A heading with all that is under it, or two blocks and those between, as `b3:b9`.
fn named(source: &Transaction, range: &str) -> Result<Span, Error> {
    let ends = range.split_once(':');
    let ends = ends.and_then(|(first, last)| first.parse().ok().zip(last.parse().ok()));
    let place = Place {
        block: ends.map(|(first, _)| first),
        through: ends.map(|(_, last)| last),
        section: ends.is_none().then(|| range.to_owned()),
        ..Place::default()
    };
    Ok(target::named(source, &place)?.expect("the place names something"))
}

/// Returns whether there were any section breaks.
fn remove_breaks(nodes: &mut [Xml]) -> bool {
    let mut found = false;
    for node in nodes {
        node.walk(&mut |node| {
            found |= node.is("pPr") && node.remove("sectPr").is_some();
            !matches!(node.tag(), "r" | "tbl")
        });
    }
    found
}

/// Readies either document for sections of the other. With `restarts`, each counts its own pages.
fn prepare(transaction: &mut Transaction, restarts: bool) -> Result<(), Error> {
    if restarts {
        combined::prepare(transaction, false)
    } else {
        combined::ensure_section(transaction)
    }
}

fn has_even_pages(document: &Document) -> bool {
    let root = document.related_root("settings").unwrap_or_default();
    Settings { root }.is_on("evenAndOddHeaders")
}

/// Whether even pages have their own headers is set for a whole document (ECMA-376 17.10.1). This
/// makes that setting of no consequence to a document that lacks it. Its headers must be pinned.
fn repeat_on_even_pages(transaction: &mut Transaction) -> Result<(), Error> {
    let main = transaction.document().main.clone();
    for path in sections(transaction)? {
        transaction.modify(&main, &path, |_, section| {
            for which in HeaderFooter::ALL {
                let usual = headers::reference(section, which, PageKind::Default);
                match usual.and_then(|it| it.get_in(Ns::R, "id").map(String::from)) {
                    Some(id) => headers::refer(section, which, PageKind::Even, &id),
                    None => headers::unrefer(section, which, PageKind::Even),
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Puts blocks, and the section that they end in, at `gap` on pages of their own. At the end of the
/// body, their pages and notes are numbered from the start.
fn put_sections(
    transaction: &mut Transaction,
    (mut gap, is_at_end): (Span, bool),
    nodes: Vec<Xml>,
    has_even: bool,
) -> Result<(), Error> {
    let body = target::body(transaction)?;
    if (&gap.part, &gap.parent) != (&body.part, &body.parent) {
        let message = "sections can be inserted only between the blocks of the body";
        return Err(Error::invalid_operation(message).with_path("keep"));
    }
    if is_at_end {
        gap.range = body.range.end..body.range.end;
    }
    if !transaction.has_joined_sections {
        prepare(transaction, is_at_end)?;
    }
    let around = &section_at(transaction, &gap.path())?.expect("the body ends with a section");
    headers::pin(transaction, std::slice::from_ref(around))?;
    if has_even && !has_even_pages(transaction.document()) {
        headers::pin_all(transaction)?;
        repeat_on_even_pages(transaction)?;
        let part = parts::ensure_part(transaction, "settings", || w("settings"))?;
        transaction.modify(&part, &[0], |_, root| {
            root.put(w("evenAndOddHeaders"));
            Ok(())
        })?;
    }

    let ours = transaction.element(&gap.part, around)?.clone();

    let mut root = w("document").child(w("body").children(nodes));
    combined::begin(&mut root, &Default::default(), is_at_end);
    let mut blank = Blanks::default();
    let mut shown = Vec::from_iter(
        HeadersAndFooters::places()
            .filter(|&(which, kind)| Section(Some(&ours)).reference(which, kind).is_some()),
    );
    let mut failure = Ok(());
    root.walk(&mut |node| {
        if node.is("sectPr") && failure.is_ok() {
            failure = blank.fill(transaction, node, &mut shown);
        }
        !matches!(node.tag(), "sectPr" | "r" | "tbl")
    });
    failure?;
    transaction.modify(&gap.part, around, |transaction, section| {
        if is_at_end {
            let theirs = root.ensure("body").remove("sectPr");
            *section = theirs.unwrap_or_else(page::default_section);
            return Ok(());
        }
        combined::end(&mut root);
        // What comes first of our section is what starts it.
        section.remove("type");
        if let Some(numbers) = section.w_mut("pgNumType") {
            numbers.unset(&["start"]);
        }
        blank.fill(transaction, section, &mut shown)
    })?;

    // Our section ends before theirs begin, unless nothing of it lies before them.
    let earlier = &transaction.parent(&gap)?.children()[..gap.range.start];
    let last = earlier.iter().rposition(|it| is_content(it.name()));
    let window = gap.with(last.unwrap_or(gap.range.start)..gap.range.end);
    let mut nodes = transaction.drafts(&window)?;
    if last.is_some() {
        let mut head = w("document").child(w("body").children(nodes).child((&ours).into()));
        combined::end(&mut head);
        nodes = std::mem::take(head.ensure("body").nodes_mut());
    }
    nodes.append(root.ensure("body").nodes_mut());
    boundaries::splice(transaction, &window, nodes, Vec::new())
}

/// The ids of an empty header and an empty footer, which are made when they are first needed.
#[derive(Default)]
struct Blanks([Option<String>; 2]);

impl Blanks {
    /// Keeps a section from inheriting any of the headers and footers in `shown`, and adds its own
    /// to those.
    fn fill(
        &mut self,
        transaction: &mut Transaction,
        section: &mut Xml,
        shown: &mut Vec<(HeaderFooter, PageKind)>,
    ) -> Result<(), Error> {
        for (which, kind) in HeadersAndFooters::places() {
            if headers::reference(section, which, kind).is_some() {
                shown.push((which, kind));
            } else if shown.contains(&(which, kind)) {
                let id = match &mut self.0[which as usize] {
                    Some(id) => id,
                    none => none.insert(combined::add_blank(transaction, which)?),
                };
                headers::refer(section, which, kind, id);
            }
        }
        Ok(())
    }
}
