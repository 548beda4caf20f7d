//! Takes the bookmarks in moved text from one side of the move to the other. A name can mark only
//! one place, and it has to be in the text that stays.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::moves::Side;
use crate::wml::runs::text_of;
use crate::xml::{Element, Identity, Ns, Xml};

/// One side of a move. Places in it are counts of the characters that moved.
#[derive(Default)]
struct Passage<'a> {
    start: Option<&'a Element>,
    length: usize,
    runs: Vec<(Range<usize>, Identity)>,
    marks: Vec<(usize, &'a Element)>,
}

#[derive(Default)]
struct Survey<'a> {
    moves: BTreeMap<String, [Passage<'a>; 2]>,
    /// The id, name and side of each range that has begun.
    open: Vec<(Option<i64>, String, Side)>,
}

impl<'a> Survey<'a> {
    fn passage(&mut self) -> Option<&mut Passage<'a>> {
        let (_, name, side) = self.open.last()?;
        Some(&mut self.moves.entry(name.clone()).or_default()[*side as usize])
    }

    fn visit(&mut self, parent: &'a Element, is_moved: bool) {
        for element in parent.children() {
            match element.name() {
                (Ns::W, "pPr") | (Ns::Compatibility, "Fallback") => {}
                (Ns::W, tag @ ("moveFromRangeStart" | "moveToRangeStart")) => {
                    let side = if tag == Side::From.start() {
                        Side::From
                    } else {
                        Side::To
                    };
                    let name = element.w_attribute("name").unwrap_or_default();
                    self.open
                        .push((element.w_number("id"), name.into_owned(), side));
                    if let Some(passage) = self.passage() {
                        passage.start = Some(element);
                    }
                }
                (Ns::W, "moveFromRangeEnd" | "moveToRangeEnd") => {
                    self.open.retain(|(id, ..)| *id != element.w_number("id"));
                }
                (Ns::W, "bookmarkStart" | "bookmarkEnd") if let Some(passage) = self.passage() => {
                    passage.marks.push((passage.length, element));
                }
                (Ns::W, "r") if is_moved && let Some(passage) = self.passage() => {
                    let texts = element
                        .children()
                        .iter()
                        .filter_map(|leaf| text_of(leaf, true));
                    let start = passage.length;
                    passage.length += texts.map(|text| text.len()).sum::<usize>().max(1);
                    passage
                        .runs
                        .push((start..passage.length, element.identity()));
                }
                (_, tag) => self.visit(element, is_moved || matches!(tag, "moveFrom" | "moveTo")),
            }
        }
    }
}

/// The bookmarks to take elsewhere.
#[derive(Default)]
pub struct Transfer {
    leaving: HashSet<Identity>,
    /// What is to stand before an element, and what after it.
    arriving: HashMap<Identity, [Vec<Xml>; 2]>,
}

impl Transfer {
    /// Plans to take bookmarks to the side `to` of the moves below `root`. `is_chosen` is given the
    /// start of each move's range on that side, and picks the moves.
    pub fn plan(root: &Element, to: Side, is_chosen: impl Fn(&Element) -> bool) -> Option<Self> {
        let (mut survey, mut transfer) = (Survey::default(), Self::default());
        survey.visit(root, false);
        for sides in survey.moves.values() {
            let (target, origin) = (&sides[to as usize], &sides[1 - to as usize]);
            if let Some(start) = target.start.filter(|start| is_chosen(start)) {
                transfer.add(&origin.marks, target, start.identity());
            }
        }
        (!transfer.leaving.is_empty()).then_some(transfer)
    }

    fn add(&mut self, marks: &[(usize, &Element)], target: &Passage, fallback: Identity) {
        let last = (target.runs.last().map_or(fallback, |(_, run)| *run), true);
        // The run that holds a character, and whether the mark follows it.
        let beside = |character: usize, follows: bool| {
            let index = target
                .runs
                .partition_point(|(range, _)| range.end <= character);
            target
                .runs
                .get(index)
                .map_or(last, |(_, run)| (*run, follows))
        };
        let ends = marks
            .iter()
            .filter(|(_, mark)| mark.is(Ns::W, "bookmarkEnd"));
        let ends: HashMap<_, _> = ends.map(|end| (end.1.w_number("id"), end)).collect();
        for &(from, start) in marks
            .iter()
            .filter(|(_, mark)| mark.is(Ns::W, "bookmarkStart"))
        {
            let Some(&&(to, end)) = ends.get(&start.w_number("id")) else {
                continue;
            };
            let first = beside(from, false);
            let second = if to > from {
                beside(to - 1, true)
            } else {
                first
            };
            for (mark, (neighbour, follows)) in [(start, first), (end, second)] {
                self.leaving.insert(mark.identity());
                self.arriving.entry(neighbour).or_default()[usize::from(follows)].push(mark.into());
            }
        }
    }

    /// `root` is a draft of the root that the plan was made for.
    pub fn apply(mut self, root: &mut Xml) {
        self.among(root);
    }

    fn among(&mut self, parent: &mut Xml) {
        for mut node in std::mem::take(parent.nodes_mut()) {
            let identity = node.origin().map(Element::identity);
            if identity.is_some_and(|own| self.leaving.contains(&own)) {
                continue;
            }
            if !node.is("pPr") && !node.is("rPr") {
                self.among(&mut node);
            }
            let arriving = identity.and_then(|own| self.arriving.remove(&own));
            let [before, after] = arriving.unwrap_or_default();
            parent
                .nodes_mut()
                .extend(before.into_iter().chain([node]).chain(after));
        }
    }
}
