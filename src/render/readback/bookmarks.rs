//! The page on which LibreOffice draws each bookmark.
//!
//! A copy of the document gets a probe, which is a tiny dot with a link, at each bookmark and at
//! the start of each section.
//! LibreOffice puts a link on the page where its text landed, even from within a table.

use std::collections::HashMap;

use docx::package::relationships_part;
use docx::wml::runs::text;
use docx::wml::sections::{Section, SectionStart};
use docx::xml::{Element, Identity, Ns, Xml, w};
use docx::{Document, numeral};
use hayro_syntax::object::{self, Array, Dict};

use super::pages;
use crate::render::Error;

/// The address of each probe is this, followed by the probe's number. It is never fetched.
const ADDRESS: &str = "http://probe.invalid/";
/// LibreOffice leaves a link out of a PDF unless its text has a character style.
const STYLE: &str = "Probe";

/// For each bookmark in the body, the number that its page shows, such as `7` or `iv`.
pub fn page_numbers(
    document: &Document,
    draw: impl FnOnce(&Document) -> Result<Vec<u8>, Error>,
) -> Result<HashMap<String, String>, Error> {
    let view = document.final_view()?;
    let mut probes = Probes::default();
    probes.element(view.package.root(&view.main)?);
    let mut copy = view.with_changed_part(&view.main, |root| probes.insert_into(root))?;
    define(&mut copy, probes.places.len())?;
    let page_of = linked_pages(draw(&copy)?)?;

    let mut numbers = HashMap::new();
    let (mut numbering, mut at_top) = (Numbering::default(), None);
    let mut sections = probes.sections.iter();
    for (probe, place) in probes.places.into_iter().enumerate() {
        let page = page_of.get(&probe).copied();
        match (place, page) {
            (Place::Section, _) => {
                let (section, page) = (Section(sections.next()), page.unwrap_or(numbering.page));
                let is_continuous = section.start() == SectionStart::Continuous && probe > 0;
                let before = numbering.clone();
                numbering = before.followed_by(section, page);
                // A page that sections share shows the number of the first.
                at_top = match at_top {
                    Some((shared, _)) if shared == page => at_top,
                    _ => is_continuous.then(|| (page, before.shown(page))),
                };
            }
            (Place::Bookmark(name), Some(page)) => {
                let shared = at_top.clone().filter(|(shared, _)| *shared == page);
                numbers.insert(
                    name,
                    shared.map_or_else(|| numbering.shown(page), |(_, number)| number),
                );
            }
            (Place::Bookmark(_), None) => {}
        }
    }
    Ok(numbers)
}

/// How a section numbers its pages.
#[derive(Clone, Default)]
struct Numbering {
    /// The index of its first page.
    page: i64,
    /// What to add to a page's position in the file to get its number.
    shift: i64,
    format: String,
}

impl Numbering {
    fn followed_by(&self, section: Section, page: i64) -> Self {
        let start = section.first_page_number();
        Self {
            page,
            shift: start.map_or(self.shift, |start| start.saturating_sub(page + 1)),
            format: section.page_number_format().into_owned(),
        }
    }

    fn shown(&self, page: i64) -> String {
        numeral(self.shift.saturating_add(page + 1), &self.format)
    }
}

enum Place {
    Section,
    Bookmark(String),
}

#[derive(Default)]
struct Probes {
    /// What each probe stands for, in the order of the document.
    places: Vec<Place>,
    /// How many of the probes are in the copy. The rest wait for the next paragraph.
    placed: usize,
    sections: Vec<Element>,
    is_in_section: bool,
    /// The probes for each paragraph, from its end, with the index among its children for each.
    by_paragraph: HashMap<Identity, Vec<(usize, Xml)>>,
}

impl Probes {
    fn element(&mut self, element: &Element) {
        match element.name() {
            (Ns::W, "p") => self.paragraph(element),
            (Ns::W, "bookmarkStart") => self.bookmarks(element),
            (Ns::W, "sectPr") => self.sections.push(element.clone()),
            _ => (element.children().iter()).for_each(|child| self.element(child)),
        }
    }

    /// `root` is a draft of the root that has been visited.
    fn insert_into(&mut self, root: &mut Xml) {
        root.walk(&mut |node| {
            let probes = node
                .origin()
                .and_then(|it| self.by_paragraph.remove(&it.identity()));
            for (place, probe) in probes.unwrap_or_default() {
                node.nodes_mut().insert(place, probe);
            }
            !node.is("p")
        });
    }

    fn open_section(&mut self) {
        if !std::mem::replace(&mut self.is_in_section, true) {
            self.places.push(Place::Section);
        }
    }

    fn bookmarks(&mut self, holder: &Element) {
        self.open_section();
        let all = std::iter::once(holder).chain(holder.descendants());
        let starts = all.filter(|element| element.is(Ns::W, "bookmarkStart"));
        let names = starts.filter_map(|start| start.w_attribute("name"));
        (self.places).extend(names.map(|name| Place::Bookmark(name.into_owned())));
    }

    fn paragraph(&mut self, paragraph: &Element) {
        let children = paragraph.children();
        let mut spots = Vec::new();
        self.open_section();
        for (index, child) in children.iter().enumerate() {
            self.bookmarks(child);
            // Text may follow a page break, and it is the text that a reader looks for.
            if self.placed < self.places.len() && holds(child, &["t"]) {
                let place = index + usize::from(starts_new_page(child));
                spots.push((place, self.placed..self.places.len()));
                self.placed = self.places.len();
            }
        }
        let has_text = holds(paragraph, &["t"]);
        let place = if has_text {
            children.len()
        } else {
            usize::from(paragraph.w("pPr").is_some())
        };
        spots.push((place, self.placed..self.places.len()));
        self.placed = self.places.len();
        if let Some(section) = paragraph.w("pPr").and_then(|it| it.w("sectPr")) {
            self.sections.push(section.clone());
            self.is_in_section = false;
        }

        // Alone on its line, a probe is of the usual size so that the line keeps its height.
        let is_alone = !holds(paragraph, &["t", "drawing", "pict", "object"]);
        for (place, numbers) in spots.into_iter().rev().filter(|it| !it.1.is_empty()) {
            let probes = numbers.rev().map(|number| (place, probe(number, is_alone)));
            (self.by_paragraph.entry(paragraph.identity()).or_default()).extend(probes);
        }
    }
}

fn holds(element: &Element, names: &[&str]) -> bool {
    (element.descendants()).any(|inner| inner.ns() == Ns::W && names.contains(&inner.local()))
}

/// Whether a page break comes before the first text.
fn starts_new_page(element: &Element) -> bool {
    let mut opening = element.descendants().take_while(|it| !it.is(Ns::W, "t"));
    opening.any(|it| it.is(Ns::W, "br") && it.w_attribute("type").as_deref() == Some("page"))
}

fn probe(number: usize, is_alone: bool) -> Xml {
    let size = (!is_alone).then(|| w("sz").val(2));
    let properties = w("rPr").child(w("rStyle").val(STYLE)).children(size);
    w("hyperlink")
        .attribute(Ns::R, "id", format!("probe{number}"))
        .child(w("r").child(properties).child(text(".")))
}

/// Gives the probes their addresses and their style.
fn define(copy: &mut Document, count: usize) -> Result<(), Error> {
    let base = Ns::R.uri(copy.dialect);
    let relationship = |id: String, kind: &str, target: String| {
        Xml::new(Ns::Relationships, "Relationship")
            .set("Id", id)
            .set("Type", format!("{base}/{kind}"))
            .set("Target", target)
    };
    let mut relationships = Vec::from_iter((0..count).map(|number| {
        let (id, address) = (format!("probe{number}"), format!("{ADDRESS}{number}"));
        relationship(id, "hyperlink", address).set("TargetMode", "External")
    }));
    let styles = match copy.package.related(&copy.main, "styles")?.first() {
        Some(own) => (*own).to_owned(),
        None => {
            let part = "probes.xml".to_owned();
            relationships.push(relationship("probes".into(), "styles", format!("/{part}")));
            part
        }
    };
    let style = w("style").set("type", "character").set("styleId", STYLE);
    let style = style.child(w("name").val(STYLE));
    append(copy, &styles, w("styles"), vec![style])?;
    let empty = Xml::new(Ns::Relationships, "Relationships");
    append(copy, &relationships_part(&copy.main), empty, relationships)
}

fn append(copy: &mut Document, part: &str, empty: Xml, added: Vec<Xml>) -> Result<(), Error> {
    if !copy.package.contains(part) {
        let text = empty.to_part(copy.dialect);
        copy.package.put(part, text.into_bytes());
    }
    *copy = copy.with_changed_part(part, |root| root.nodes_mut().extend(added))?;
    Ok(())
}

/// The index of the first page of each probe. A probe in a table's heading is repeated on later
/// pages.
fn linked_pages(pdf: Vec<u8>) -> Result<HashMap<usize, i64>, Error> {
    let probe_of = |link: Dict| {
        let address = link.get::<Dict>("A")?.get::<object::String>("URI")?;
        let address = str::from_utf8(address.as_bytes()).ok()?;
        address.strip_prefix(ADDRESS)?.parse().ok()
    };
    let mut found = HashMap::new();
    for (index, page) in (0..).zip(pages::read(pdf)?.pages().iter()) {
        let links = page.raw().get::<Array>("Annots").into_iter();
        for probe in links.flat_map(|links| links.iter()).filter_map(probe_of) {
            found.entry(probe).or_insert(index);
        }
    }
    Ok(found)
}
