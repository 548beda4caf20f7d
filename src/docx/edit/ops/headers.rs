//! Headers and footers. A section that names none has those of the section before it.

use std::collections::HashMap;

use super::watermark;
use crate::Error;
use crate::edit::content::compose::{Content, Setting, enclose};
use crate::edit::content::styles::Style;
use crate::edit::op::Page;
use crate::edit::place::sections::{inherited, sections, text_width};
use crate::edit::place::target;
use crate::edit::transaction::parts::{
    NewRelationships, add_typed_part, content_type, folder, free_part,
};
use crate::edit::transaction::{ROOT, Span, Transaction};
use crate::wml::sections::HeaderFooter::{Footer, Header};
use crate::wml::sections::{HeaderFooter, HeadersAndFooters, PageKind, Section};
use crate::wml::settings::Settings;
use crate::wml::styles::Styles;
use crate::wml::watermarks;
use crate::xml::{Ns, Xml, w};

fn is_reference(node: &Xml, which: HeaderFooter, kind: PageKind) -> bool {
    node.is(which.reference()) && PageKind::named(node.get("type").as_deref()) == kind
}

pub fn reference(section: &Xml, which: HeaderFooter, kind: PageKind) -> Option<&Xml> {
    (section.nodes().iter()).find(|node| is_reference(node, which, kind))
}

pub fn unrefer(section: &mut Xml, which: HeaderFooter, kind: PageKind) {
    (section.nodes_mut()).retain(|node| !is_reference(node, which, kind));
}

pub fn refer(section: &mut Xml, which: HeaderFooter, kind: PageKind, id: &str) {
    unrefer(section, which, kind);
    let reference = w(which.reference()).set("type", kind.name());
    section.add(reference.attribute(Ns::R, "id", id));
}

/// Makes each of some consecutive sections name what it inherits, so that changing or removing an
/// earlier one does not affect it.
pub fn pin(transaction: &mut Transaction, sections: &[Vec<usize>]) -> Result<(), Error> {
    let Some(first) = sections.first() else {
        return Ok(());
    };
    let main = transaction.document().main.clone();
    let (mut in_force, mut missing) = (inherited(transaction, first)?, Vec::new());
    for path in sections {
        let section = Section(Some(transaction.element(&main, path)?));
        in_force.enter(section);
        for (which, kind) in HeadersAndFooters::places() {
            if let (None, Some(id)) = (section.reference(which, kind), in_force.get(which, kind)) {
                missing.push((path, which, kind, id.to_owned()));
            }
        }
    }
    for (path, which, kind, id) in missing {
        transaction.modify(&main, path, |_, section| {
            refer(section, which, kind, &id);
            Ok(())
        })?;
    }
    Ok(())
}

/// Has every section name the headers and footers that it would otherwise inherit.
pub fn pin_all(transaction: &mut Transaction) -> Result<(), Error> {
    pin(transaction, &sections(transaction)?)
}

/// One tab leads to the right margin. Of two, the first leads to the centre.
fn tab_stops(transaction: &Transaction, paragraph: &mut Xml, width: i64, inherited: &[i64]) {
    let right = (transaction.document().dialect.end(), width);
    let stops = match paragraph.descendants().filter(|it| it.is("tab")).count() {
        0 => return,
        1 => vec![right],
        _ => vec![("center", width / 2), right],
    };
    let cleared = inherited
        .iter()
        .filter(|at| stops.iter().all(|it| it.1 != **at))
        .map(|at| ("clear", *at));
    let mut all: Vec<_> = cleared.chain(stops.iter().copied()).collect();
    all.sort_by_key(|it| it.1);
    let all = all
        .into_iter()
        .map(|(kind, at)| w("tab").val(kind).set("pos", at));
    paragraph.ensure("pPr").put(w("tabs").children(all));
}

/// Makes a header or footer with the watermark of the part `replaced`, and returns the id of the
/// relationship to it.
fn create(
    transaction: &mut Transaction,
    which: HeaderFooter,
    markdown: &str,
    width: i64,
    replaced: Option<&str>,
) -> Result<String, Error> {
    let (kind, root) = (which.name(), which.root());
    let style = match which {
        Header => Style::Header,
        Footer => Style::Footer,
    };
    let main = transaction.document().main.clone();
    let part = free_part(transaction, &format!("{}{kind}", folder(&main)));
    add_typed_part(transaction, &part, &content_type(kind), &w(root))?;
    let mut relationships = NewRelationships::begin(transaction, &main)?;
    let id = relationships.part(kind, &part);
    relationships.finish(transaction)?;

    let content = Content::new(
        "",
        None,
        Some(markdown),
        !markdown.contains('\n') || markdown.starts_with('\t'),
    )?;
    let mut blocks = content.blocks(
        transaction,
        &Setting {
            span: &Span::new(&part, ROOT, 0..0),
            neighbour: None,
        },
    )?;
    let style = style.ensure(transaction)?;
    enclose(&mut blocks, &style);
    let own = Styles::of(transaction.document())?.get(&style);
    let stops = own.and_then(|own| own.w("pPr")?.w("tabs"));
    let stops = stops.into_iter().flat_map(|tabs| tabs.children());
    let inherited: Vec<_> = stops.filter_map(|it| it.w_length("pos")).collect();
    for paragraph in blocks.iter_mut().filter(|it| it.is("p")) {
        tab_stops(transaction, paragraph, width, &inherited);
    }
    if let Some(replaced) = replaced {
        watermark::anchor(&mut blocks, watermark::copy(transaction, replaced, &part)?);
    }
    transaction.announce(&mut blocks);
    transaction.push(&part, &blocks)?;
    Ok(id)
}

/// Sets what `op` gives for the first `count` of `sections`. Any other is the one that follows them.
pub fn set(
    transaction: &mut Transaction,
    sections: &[Vec<usize>],
    count: usize,
    op: &Page,
) -> Result<(), Error> {
    let given = [
        (Header, PageKind::Default, &op.header),
        (Footer, PageKind::Default, &op.footer),
        (Header, PageKind::First, &op.first_header),
        (Footer, PageKind::First, &op.first_footer),
    ];
    if given.iter().all(|(.., markdown)| markdown.is_none()) {
        return Ok(());
    }
    pin(transaction, sections)?;
    let main = transaction.document().main.clone();
    for (which, kind, markdown) in given {
        let Some(markdown) = markdown else { continue };
        // Only the first of the sections has a title page.
        let count = if kind == PageKind::First { 1 } else { count };
        // Sections share a part only if they share their watermark, and the width for its tab stops.
        let mut made = HashMap::new();
        for path in &sections[..count] {
            let section = Section(Some(transaction.element(&main, path)?));
            let width = text_width(section);
            let replaced = watermarked(transaction, section, which, kind)?;
            let key = (width, replaced.clone());
            if !made.contains_key(&key) {
                let id = create(transaction, which, markdown, width, replaced.as_deref())?;
                made.insert(key.clone(), id);
            }
            transaction.modify(&main, path, |_, section| {
                if kind == PageKind::First {
                    begin_title_page(section);
                } else if reference(section, which, PageKind::Even).is_some() {
                    refer(section, which, PageKind::Even, &made[&key]);
                }
                refer(section, which, kind, &made[&key]);
                Ok(())
            })?;
        }
        // A later section that had none must not inherit this one.
        if let Some(path) = sections.get(count).filter(|_| kind == PageKind::Default) {
            transaction.modify(&main, path, |transaction, section| {
                if reference(section, which, kind).is_none() {
                    refer(
                        section,
                        which,
                        kind,
                        &create(transaction, which, "", 0, None)?,
                    );
                }
                Ok(())
            })?;
        }
    }
    Ok(())
}

/// The part that a section's pages of this kind show now, if it has a watermark.
fn watermarked(
    transaction: &Transaction,
    section: Section,
    which: HeaderFooter,
    kind: PageKind,
) -> Result<Option<String>, Error> {
    let (package, main) = (
        &transaction.document().package,
        &transaction.document().main,
    );
    let kind = if section.is_on("titlePg") {
        kind
    } else {
        PageKind::Default
    };
    let relations = package.relations(main)?;
    let relationship = (section.reference(which, kind)).and_then(|id| relations.get(&id));
    let Some(part) = relationship.and_then(|it| package.target(main, it)) else {
        return Ok(None);
    };
    Ok((!watermarks::runs(package.root(part)?).is_empty()).then(|| part.to_owned()))
}

/// Gives an empty header to the pages that have none.
pub fn ensure_on_every_page(transaction: &mut Transaction) -> Result<(), Error> {
    let body = target::body_with_section(transaction)?;
    let mut present = Vec::new();
    for path in sections(transaction)? {
        for kind in PageKind::ALL {
            let root = transaction.document().related_root("settings")?;
            let section = Section(Some(transaction.element(&body.part, &path)?));
            if section.reference(Header, kind).is_some() {
                present.push(kind);
            } else if section.has_pages(kind, Settings { root }) && !present.contains(&kind) {
                let id = create(transaction, Header, "", 0, None)?;
                transaction.modify(&body.part, &path, |_, section| {
                    refer(section, Header, kind, &id);
                    Ok(())
                })?;
                present.push(kind);
            }
        }
    }
    Ok(())
}

/// The first page goes on showing what it did, until it is given something of its own.
fn begin_title_page(section: &mut Xml) {
    if section.w("titlePg").is_some_and(Xml::is_on) {
        return;
    }
    section.put(w("titlePg"));
    for which in HeaderFooter::ALL {
        let usual =
            reference(section, which, PageKind::Default).and_then(|it| it.get_in(Ns::R, "id"));
        if let Some(id) = usual.map(|it| it.into_owned()) {
            refer(section, which, PageKind::First, &id);
        }
    }
}
