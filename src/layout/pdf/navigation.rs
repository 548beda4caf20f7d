//! The ways through a PDF: links, the outline of its headings, and the labels of its pages.

use docx::is_safe_address;
use kurbo::{Affine, Point, Rect};
use pdf_writer::types::{ActionType, AnnotationFlags, AnnotationType, NumberingStyle};
use pdf_writer::writers::{Annotation, Destination, Outline, OutlineItem, PageLabel};
use pdf_writer::{Name, Obj, Ref, Str, TextStr};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use rustc_hash::FxHashMap;

use super::file::File;
use super::syntax::{hundredths, within_limit};
use crate::page::{Item, Mark, Page, Pages, Role, Tag, Target};

/// Besides these, whatever is not ASCII is escaped in an address.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ');

/// Where links and the outline lead.
pub struct Places<'a> {
    /// The place of each anchor, or `None` if its page is left out.
    anchors: FxHashMap<&'a str, Option<Place<'a>>>,
    /// The headings in reading order.
    headings: Vec<Heading<'a>>,
}

#[derive(Clone, Copy)]
pub struct Place<'a> {
    page: Ref,
    label: &'a str,
    at: Point,
}

struct Heading<'a> {
    level: u8,
    text: &'a str,
    place: Option<Place<'a>>,
    /// Whether some of it is on a page that is left out.
    is_withheld: bool,
}

/// What a click does.
pub enum Action<'a> {
    Open(String),
    Go(Place<'a>),
}

impl<'a> Places<'a> {
    /// `ids` has an entry for each page of the document, which is `None` if it is left out.
    pub fn find(pages: &'a Pages, ids: &[Option<Ref>]) -> Self {
        let mut anchors = FxHashMap::default();
        let mut headings = Vec::new();
        let mut heading_of: Vec<Option<u32>> = Vec::with_capacity(pages.structure.len());
        for node in &pages.structure {
            if let Role::Heading(level, text) = &node.role {
                heading_of.push(Some(headings.len() as u32));
                headings.push(Heading {
                    level: *level,
                    text: text.trim(),
                    place: None,
                    is_withheld: false,
                });
            } else {
                heading_of.push(node.parent.and_then(|parent| heading_of[parent.0 as usize]));
            }
        }
        for (page, id) in pages.pages.iter().zip(ids) {
            let place = |transform: Affine, rise: f32| {
                let at = transform.translation();
                id.map(|id| Place {
                    page: id,
                    label: &page.label,
                    at: Point::new(at.x, f64::from(page.height + rise) - at.y),
                })
            };
            page.frame
                .visit(&mut |item, transform, tag| match (item, tag) {
                    (Item::Mark(Mark::Anchor(name)), _) => {
                        (anchors.entry(&**name)).or_insert_with(|| place(transform, 0.0));
                    }
                    (Item::Text(run), Tag::Node(node)) => {
                        if let Some(heading) = heading_of[node.0 as usize] {
                            let heading = &mut headings[heading as usize];
                            heading.place = heading.place.or_else(|| place(transform, run.size));
                            heading.is_withheld |= id.is_none();
                        }
                    }
                    _ => {}
                });
        }
        Self { anchors, headings }
    }

    /// Returns `None` for a link that is unsafe or leads nowhere.
    pub fn action(&self, target: &Target) -> Option<Action<'a>> {
        match target {
            Target::Anchor(name) => self.anchors.get(&**name)?.map(Action::Go),
            Target::Address(address) => {
                // An address without a scheme would open a file beside the PDF.
                let has_scheme = (address.split_once(':'))
                    .is_some_and(|(scheme, _)| !scheme.contains(['/', '?', '#']));
                let escaped = utf8_percent_encode(address, ESCAPED).to_string();
                let is_whole = within_limit(&escaped).len() == escaped.len();
                (has_scheme && is_whole && is_safe_address(address))
                    .then_some(Action::Open(escaped))
            }
        }
    }

    /// Returns `None` if there are no headings.
    pub fn write_outline(&self, file: &mut File) -> Option<Ref> {
        #[derive(Clone, Copy, Default)]
        struct Relatives {
            parent: usize,
            previous: Option<usize>,
            next: Option<usize>,
            children: Option<(usize, usize)>,
            child_count: i32,
        }
        let shown = (self.headings.iter())
            .filter(|heading| !heading.is_withheld && !heading.text.is_empty());
        let shown: Vec<_> = (shown.filter_map(|heading| Some((heading, heading.place?)))).collect();
        let root = shown.len();
        let mut entries = vec![Relatives::default(); root + 1];
        let mut open: Vec<usize> = Vec::new();
        for (index, (heading, _)) in shown.iter().enumerate() {
            open.retain(|&above| shown[above].0.level < heading.level);
            let parent = open.last().copied().unwrap_or(root);
            let siblings = entries[parent].children;
            entries[index].parent = parent;
            if let Some((_, previous)) = siblings {
                entries[previous].next = Some(index);
                entries[index].previous = Some(previous);
            }
            entries[parent].children = Some((siblings.map_or(index, |(first, _)| first), index));
            entries[parent].child_count += 1;
            open.push(index);
        }
        let (first, last) = entries[root].children?;
        let ids: Vec<_> = entries.iter().map(|_| file.reserve()).collect();
        file.put(ids[root], |object| {
            (object.start::<Outline>().first(ids[first]).last(ids[last]))
                .count(entries[root].child_count);
        });
        for ((&id, entry), (heading, place)) in ids.iter().zip(&entries).zip(&shown) {
            file.put(id, |object| {
                let mut item = object.start::<OutlineItem>();
                item.title(TextStr(within_limit(heading.text)));
                item.parent(ids[entry.parent]);
                if let Some(previous) = entry.previous {
                    item.prev(ids[previous]);
                }
                if let Some(next) = entry.next {
                    item.next(ids[next]);
                }
                if let Some((first, last)) = entry.children {
                    // A negative count closes the entry.
                    item.first(ids[first])
                        .last(ids[last])
                        .count(-entry.child_count);
                }
                place.write(item.dest());
            });
        }
        Some(ids[root])
    }
}

impl Place<'_> {
    fn write(&self, destination: Destination) {
        (destination.page(self.page)).xyz(rounded(self.at.x), rounded(self.at.y), None);
    }
}

impl Action<'_> {
    /// `key` is the annotation's key in the parent tree.
    pub fn write_link(&self, object: Obj, area: Rect, key: i32) {
        let [left, bottom, right, top] = [area.x0, area.y0, area.x1, area.y1].map(rounded);
        let mut link = object.start::<Annotation>();
        link.subtype(AnnotationType::Link);
        link.rect(pdf_writer::Rect::new(left, bottom, right, top));
        link.flags(AnnotationFlags::PRINT).struct_parent(key);
        link.insert(Name(b"Border")).array().items([0, 0, 0]);
        match self {
            Self::Open(address) => {
                link.contents(TextStr(address));
                (link.action().action_type(ActionType::Uri)).uri(Str(address.as_bytes()));
            }
            Self::Go(place) => {
                link.contents(TextStr(&format!("Page {}", within_limit(place.label))));
                place.write(link.insert(Name(b"Dest")).start());
            }
        }
    }
}

fn rounded(points: f64) -> f32 {
    hundredths(points) as f32 / 100.0
}

/// Returns `None` if the pages count from 1, as a reader takes them to.
pub fn write_labels(pages: &[&Page], file: &mut File) -> Option<Ref> {
    let number = |page: &Page| {
        let is_plain = !page.label.starts_with(['0', '+', '-']);
        page.label.parse::<i32>().ok().filter(|_| is_plain)
    };
    if (pages.iter().zip(1..)).all(|(page, position)| number(page) == Some(position)) {
        return None;
    }
    Some(file.add(|object| {
        let mut tree = object.dict();
        let mut ranges = tree.insert(Name(b"Nums")).array();
        let mut expected = None;
        for (page, index) in pages.iter().zip(0..) {
            let number = number(page);
            if number.is_none() || number != expected {
                let mut label = ranges.item(index).push().start::<PageLabel>();
                match number {
                    Some(number) => label.style(NumberingStyle::Arabic).offset(number),
                    None => label.prefix(TextStr(within_limit(&page.label))),
                };
            }
            expected = number.and_then(|number| number.checked_add(1));
        }
    }))
}
