//! What becomes of bookmarks when tracked changes are accepted or rejected.
//!
//! One goes with the paragraphs that it lies in, as it does when they are deleted untracked.
//! Of a moved bookmark and its [stand-in](super::moves), the one that stays has the name.

use std::collections::HashMap;

use super::moves::{stand_in_stem, stem_of};
use super::{Resolution, Resolver};
use crate::xml::{Element, Ns};

/// What has been passed so far: runs and paragraph marks that stay, and runs that go.
#[derive(Clone, Copy, Default)]
struct Tally {
    kept: usize,
    lost: usize,
}

#[derive(Default)]
struct Bookmark {
    name: String,
    /// The paths of its start and its end.
    paths: Vec<Vec<usize>>,
    /// The tallies before its first paragraph and after its last.
    from: Option<Tally>,
    to: Option<Tally>,
    /// Whether its first paragraph loses all that it holds, and whether that has a deletion.
    emptied: bool,
    struck: bool,
}

impl Bookmark {
    fn goes(&self) -> bool {
        (self.from.zip(self.to))
            .is_some_and(|(from, to)| from.kept == to.kept && from.lost < to.lost)
    }
}

struct Survey<'a> {
    resolver: &'a Resolver<'a>,
    path: Vec<usize>,
    tally: Tally,
    bookmarks: Vec<Bookmark>,
    /// How many of them have met their first paragraph.
    placed: usize,
    /// The indexes of the bookmarks that are open, by id, and of those that end in this paragraph.
    open: HashMap<Option<i64>, usize>,
    ending: Vec<usize>,
    /// Whether a paragraph that stays has lost its mark. The next mark that stays is then its own.
    awaits_mark: bool,
}

impl Survey<'_> {
    fn children(&mut self, children: &[Element], in_paragraph: bool, removed: bool) {
        for (index, child) in children.iter().enumerate() {
            self.path.push(index);
            match child.local() {
                "pPr" => {}
                "r" if removed => self.tally.lost += 1,
                "r" => self.tally.kept += 1,
                "p" => self.paragraph(child),
                "bookmarkStart" => {
                    self.open.insert(child.w_number("id"), self.bookmarks.len());
                    self.bookmarks.push(Bookmark {
                        name: child.w_attribute("name").unwrap_or_default().into_owned(),
                        paths: vec![self.path.clone()],
                        ..Bookmark::default()
                    });
                }
                "bookmarkEnd" => {
                    if let Some(at) = self.open.remove(&child.w_number("id")) {
                        self.bookmarks[at].paths.push(self.path.clone());
                        self.bookmarks[at].to = Some(self.tally);
                        self.ending.extend(in_paragraph.then_some(at));
                    }
                }
                _ => self.children(
                    child.children(),
                    in_paragraph,
                    removed || self.resolver.will_remove(child),
                ),
            }
            self.path.pop();
        }
    }

    fn paragraph(&mut self, paragraph: &Element) {
        let before = self.tally;
        self.children(paragraph.children(), true, false);
        let joins = self.resolver.will_remove_mark(paragraph.w("pPr"));
        let emptied = self.tally.kept == before.kept && (joins || self.tally.lost > before.lost);
        let loses_all = emptied && self.tally.lost > before.lost;
        if joins {
            self.awaits_mark |= !loses_all;
        } else {
            let is_own_mark = !(std::mem::take(&mut self.awaits_mark) && loses_all);
            self.tally.kept += usize::from(is_own_mark);
        }
        let begun = &mut self.bookmarks[self.placed..];
        let struck = !begun.is_empty() && paragraph.descendants().any(|it| it.is(Ns::W, "del"));
        for bookmark in begun {
            (bookmark.from, bookmark.emptied, bookmark.struck) = (Some(before), emptied, struck);
        }
        self.placed = self.bookmarks.len();
        for at in self.ending.drain(..) {
            self.bookmarks[at].to = Some(self.tally);
        }
    }
}

/// The ends of bookmarks to change before the changes in `siblings` are resolved, in document order.
/// Each is a path from those and a new name. One without a name is to be removed.
pub fn settle(siblings: &[Element], resolver: &Resolver) -> Vec<(Vec<usize>, Option<String>)> {
    let mut survey = Survey {
        resolver,
        path: Vec::new(),
        awaits_mark: false,
        tally: Tally::default(),
        bookmarks: Vec::new(),
        placed: 0,
        open: HashMap::new(),
        ending: Vec::new(),
    };
    survey.children(siblings, false, false);
    let all = &survey.bookmarks;
    let stand_ins: HashMap<_, _> = (all.iter().filter(|it| it.struck))
        .filter_map(|it| Some((stem_of(&it.name)?, it)))
        .collect();
    let is_rejecting = resolver.resolution == Resolution::Reject;
    let mut changes = Vec::new();
    for bookmark in all {
        let is_copy = is_rejecting && bookmark.emptied && !stand_ins.is_empty();
        let heir = is_copy.then(|| stand_ins.get(&*stand_in_stem(&bookmark.name)));
        let heir = heir.flatten().filter(|it| !it.emptied && !it.goes());
        changes.extend(heir.map(|it| (it.paths[0].clone(), Some(bookmark.name.clone()))));
        let is_spent = bookmark.emptied && stem_of(&bookmark.name).is_some();
        if heir.is_some() || is_spent || bookmark.goes() {
            changes.extend(bookmark.paths.iter().map(|path| (path.clone(), None)));
        }
    }
    changes.sort_unstable();
    changes
}
