//! Lets an operation find something in a part without reading all of that part.
//!
//! The children of each large container are cut into short stretches, and each stretch has a
//! summary. A search reads only the stretches whose summaries say that it should. A splice discards
//! the summaries that it touches, and the next search makes those anew.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::edit::transaction::ROOT;
use crate::package::{Index, Spliced};
use crate::xml::{Element, Ns};
use crate::{Document, Error};

/// The usual number of children in a stretch. Fewer make a search look at more summaries, and more
/// make it read more of the document.
const STRETCH: usize = 8;

#[cfg(test)]
thread_local! {
/// How many stretches have been summarized.
pub static SUMMARIZED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

pub trait Summarizer<'a> {
    /// A part keeps one set of summaries of each type.
    type Summary: Send + Sync + 'static;

    /// Summarizes `children` of `parent`, and as many later ones as cannot be read apart from them.
    fn summarize(&mut self, parent: &'a Element, children: Range<usize>) -> Stretch<Self::Summary>;

    /// Whether the rows of a table can be summarized apart from each other.
    fn splits_tables(&self) -> bool {
        true
    }

    /// An element of another part on which the summaries depend. When it changes, they all go.
    fn basis(&self) -> Option<&Element> {
        None
    }
}

pub struct Stretch<T> {
    pub summary: T,
    pub end: usize,
    /// Whether the stretch runs on beyond the last child of its parent.
    pub runs_on: bool,
}

impl<T> Stretch<T> {
    /// A stretch that does not run on beyond `children`.
    pub fn of(summary: T, children: Range<usize>) -> Self {
        Self {
            summary,
            end: children.end,
            runs_on: false,
        }
    }
}

/// Calls `visit` for each stretch of a part in document order, with its summary, the path of its
/// parent and its place among that parent's children.
pub fn each_stretch<'a, S: Summarizer<'a>>(
    document: &'a Document,
    part: &str,
    summarizer: &mut S,
    mut visit: impl FnMut(&S::Summary, &[usize], Range<usize>),
) -> Result<(), Error> {
    let root = document.package.root(part)?;
    let index = document.package.index::<Summaries<S::Summary>>(part)?;
    let mut known = index.0.lock().unwrap_or_else(PoisonError::into_inner);
    let basis = summarizer.basis();
    if known.basis.as_ref().map(Element::identity) != basis.map(Element::identity) {
        (known.root, known.basis) = (Container::unread(root), basis.cloned());
    }
    known.root.refresh(root, summarizer, true);
    known.root.visit(&mut ROOT.to_vec(), &mut visit);
    Ok(())
}

struct Summaries<T>(Mutex<Known<T>>);

struct Known<T> {
    root: Container<T>,
    /// The [`Summarizer::basis`] of these summaries. While it is held here, a change to it in its
    /// tree gives the changed element another identity.
    basis: Option<Element>,
}

impl<T: Send + Sync + 'static> Index for Summaries<T> {
    fn of(root: &Element) -> Self {
        Self(Mutex::new(Known {
            root: Container::unread(root),
            basis: None,
        }))
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        let known = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        known.root.follow(splice.path, splice);
        true
    }
}

/// The entries of a container cover all of its children, in order.
struct Container<T> {
    entries: Vec<Entry<T>>,
    has_unread: bool,
}

struct Entry<T> {
    /// How many children the entry covers.
    length: usize,
    content: Content<T>,
}

enum Content<T> {
    Unread,
    Summary(T),
    /// One child, which is large enough to have stretches of its own.
    Container(Container<T>),
}

/// An entry for so many children, unless there are none.
fn unread<T>(length: usize) -> Option<Entry<T>> {
    let content = Content::Unread;
    (length > 0).then_some(Entry { length, content })
}

fn is_large(element: &Element, splits_tables: bool) -> bool {
    let children = element.children();
    match element.name() {
        (Ns::W, "tbl") => splits_tables && children.len() > STRETCH,
        (Ns::W, "body" | "sdt" | "sdtContent" | "customXml") => {
            children.len() > STRETCH || children.iter().any(|child| is_large(child, splits_tables))
        }
        _ => false,
    }
}

impl<T> Container<T> {
    fn unread(element: &Element) -> Self {
        Self {
            entries: Vec::from_iter(unread(element.children().len())),
            has_unread: true,
        }
    }

    /// `path` leads from this container to the parent of the splice.
    fn follow(&mut self, path: &[usize], splice: &Spliced) {
        self.has_unread = true;
        let index = path.first().copied().unwrap_or(splice.index);
        let (mut at, mut start) = (0, 0);
        for entry in &self.entries {
            // A stretch that ran on to the end takes in the children that are added after it.
            let may_grow = path.is_empty() && !matches!(entry.content, Content::Container(_));
            if index < start + entry.length + usize::from(may_grow) {
                break;
            }
            (at, start) = (at + 1, start + entry.length);
        }
        if let [_, below @ ..] = path {
            return match &mut self.entries[at].content {
                Content::Container(inner) => inner.follow(below, splice),
                content => *content = Content::Unread,
            };
        }
        let (entries, length) = self.covering(at, index + splice.removed.len() - start);
        let length = length + splice.added.len() - splice.removed.len();
        self.entries.splice(entries, unread(length));
    }

    /// The entries from `first` that cover at least so many children, and how many they do cover.
    fn covering(&self, first: usize, children: usize) -> (Range<usize>, usize) {
        let (mut end, mut length) = (first, 0);
        while length < children {
            (end, length) = (end + 1, length + self.entries[end].length);
        }
        (first..end, length)
    }

    /// Puts `entry` at the index `at`. What is left of the entries that it overlaps is unread.
    fn put(&mut self, at: usize, entry: Entry<T>) {
        let (entries, length) = self.covering(at, entry.length);
        let rest = unread(length - entry.length);
        self.entries
            .splice(entries, [entry].into_iter().chain(rest));
    }

    /// Summarizes what is unread. Returns false if something runs on beyond the container, which
    /// then has to be read with what follows it. Nothing follows a container that `is_story`.
    fn refresh<'a, S>(&mut self, parent: &'a Element, summarizer: &mut S, is_story: bool) -> bool
    where
        S: Summarizer<'a, Summary = T>,
    {
        let (mut at, mut start) = (0, 0);
        while self.has_unread && at < self.entries.len() {
            let Entry { length, content } = &mut self.entries[at];
            let wanted = match content {
                Content::Summary(_) => 0,
                Content::Container(inner) if !inner.has_unread => 0,
                Content::Container(inner) => {
                    let child = &parent.children()[start];
                    usize::from(!inner.refresh(child, summarizer, child.is(Ns::W, "body")))
                }
                Content::Unread => {
                    let most = if *length < 2 * STRETCH {
                        *length
                    } else {
                        STRETCH
                    };
                    let children = &parent.children()[start..start + most];
                    let large = children.iter().position(|child| {
                        !parent.is(Ns::W, "tbl") && is_large(child, summarizer.splits_tables())
                    });
                    if large == Some(0) {
                        let content = Content::Container(Self::unread(&children[0]));
                        self.put(at, Entry { length: 1, content });
                        continue;
                    }
                    large.unwrap_or(most)
                }
            };
            if wanted > 0 {
                crate::stop::poll();
                #[cfg(test)]
                SUMMARIZED.set(SUMMARIZED.get() + 1);
                let stretch = summarizer.summarize(parent, start..start + wanted);
                if stretch.runs_on && !is_story {
                    return false;
                }
                let (length, content) = (stretch.end - start, Content::Summary(stretch.summary));
                self.put(at, Entry { length, content });
            }
            (at, start) = (at + 1, start + self.entries[at].length);
        }
        self.has_unread = false;
        true
    }

    fn visit(&self, path: &mut Vec<usize>, visit: &mut impl FnMut(&T, &[usize], Range<usize>)) {
        let mut start = 0;
        for entry in &self.entries {
            match &entry.content {
                Content::Summary(summary) => visit(summary, path, start..start + entry.length),
                Content::Container(inner) => {
                    path.push(start);
                    inner.visit(path, visit);
                    path.pop();
                }
                Content::Unread => unreachable!("the container has been refreshed"),
            }
            start += entry.length;
        }
    }
}
