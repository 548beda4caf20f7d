//! The primitives that every edit is made of. Each records a step and enforces the limits.

pub(crate) mod annotation_ids;
pub(crate) mod change;
pub(crate) mod diff;
pub(crate) mod lost_bookmarks;
pub(crate) mod parts;
pub(crate) mod text_boxes;
pub(crate) mod touched;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use super::{EditContext, OpResult};
use crate::document::AnnotationIds;
use crate::limits::{MAX_PARTS, MAX_XML_BYTES, SPARE_ELEMENTS, too_many_elements};
use crate::package::{Package, Spliced};
use crate::wml::fields::Watch;
use crate::xml::descend;
use crate::xml::{Element, Fragment, Ns, Xml, is_block};
use crate::{BlockId, Change, Document, Error};
use change::{Bytes, Direction, Step, undo};
use diff::{Splice, diff};
use lost_bookmarks::Loss;
use touched::Touched;

/// The path of a part's root element.
pub const ROOT: &[usize] = &[0];

/// Consecutive children of one element. A change to an earlier sibling or to an ancestor's moves
/// it, so operations work through theirs from the last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub part: String,
    pub parent: Vec<usize>,
    pub range: Range<usize>,
}

impl Span {
    pub fn new(part: &str, parent: &[usize], range: Range<usize>) -> Self {
        let (part, parent) = (part.to_owned(), parent.to_vec());
        Self {
            part,
            parent,
            range,
        }
    }

    /// The one element at `path`.
    pub fn of(part: &str, path: &[usize]) -> Self {
        let (&index, parent) = path.split_last().expect("a path leads to an element");
        Self::new(part, parent, index..index + 1)
    }

    pub fn with(&self, range: Range<usize>) -> Self {
        Self::new(&self.part, &self.parent, range)
    }

    /// Whether `path` leads to one of its elements, or to something below one.
    pub fn holds(&self, path: &[usize]) -> bool {
        matches!(path.strip_prefix(&self.parent[..]), Some([index, ..]) if self.range.contains(index))
    }

    /// The path of the span's first element.
    pub fn path(&self) -> Vec<usize> {
        [&self.parent[..], &[self.range.start]].concat()
    }
}

/// Exclusive access to a document. Dropping it without [`Self::commit`] takes everything back.
pub struct Transaction<'a> {
    document: &'a mut Document,
    pub context: &'a EditContext<'a>,
    steps: Vec<Step>,
    /// The package before a part was first removed, and the steps until then. Putting the part
    /// back would not restore its compressed bytes or its place in the archive.
    whole: Option<(Package, usize)>,
    /// The document as the batch found it, once that has been needed.
    start: OnceCell<Document>,
    /// How many more elements may be added.
    room: usize,
    expanded: u64,
    recorded: u64,
    last_id: u32,
    annotation_ids: AnnotationIds,
    /// Whether this fills a new document, and is no edit.
    pub is_creating: bool,
    /// Whether an earlier join has readied every section for more to follow.
    pub has_joined_sections: bool,
    /// Whether what is being inserted has moved from elsewhere.
    pub is_moving: bool,
    /// What the current operation has made.
    pub result: OpResult,
    /// The bookmarks that the current operation has deleted.
    pub losses: Vec<Loss>,
    /// The ids of the blocks that have come from other documents, and count on with ours.
    pub carried: Vec<Range<u32>>,
    /// Sees every splice, to tell whether fields need another look.
    pub watch: Watch,
    /// The bookmarks named for headings. A merge drafts many before any is in the document.
    pub named: HashSet<String>,
    /// The codes of the fields that have been added without a result.
    pub new_fields: HashSet<String>,
    /// What has left and entered each part since the last sweep.
    pub removed: Vec<(String, Vec<Element>)>,
    pub added: Vec<(String, Vec<Element>)>,
    /// The ids of the relationships that have lost a use, by their part.
    pub released: BTreeMap<String, BTreeSet<String>>,
    /// What the current operation has changed, while a guard is watching.
    pub touched: Option<Touched>,
}

impl<'a> Transaction<'a> {
    pub fn begin(document: &'a mut Document, context: &'a EditContext<'a>) -> Self {
        Self {
            room: document.package.room().saturating_sub(SPARE_ELEMENTS),
            expanded: document.package.expanded_bytes(),
            last_id: document.last_id,
            annotation_ids: document.annotation_ids.clone(),
            document,
            context,
            steps: Vec::new(),
            whole: None,
            start: OnceCell::new(),
            is_creating: false,
            has_joined_sections: false,
            is_moving: false,
            recorded: 0,
            result: OpResult::default(),
            losses: Vec::new(),
            carried: Vec::new(),
            watch: Watch::default(),
            named: HashSet::new(),
            new_fields: HashSet::new(),
            removed: Vec::new(),
            added: Vec::new(),
            released: BTreeMap::new(),
            touched: None,
        }
    }

    /// The first and last block of a heading's section or of a clause. A number means what it did
    /// before the batch, when the caller read it, though earlier operations may have shifted it.
    pub fn section_bounds(&self, name: &str) -> Result<(BlockId, BlockId), Error> {
        let start = || self.original();
        self.document.section_bounds(name, &|| {
            let start = (!self.steps.is_empty()).then(|| self.start.get_or_init(start))?;
            Some(start.section_bounds(name, &|| None).ok()?.0)
        })
    }

    pub fn commit(mut self) -> Change {
        self.document.last_id = self.last_id;
        self.document.annotation_ids = std::mem::take(&mut self.annotation_ids);
        self.whole = None;
        let steps = std::mem::take(&mut self.steps);
        Change { steps }
    }

    /// A point to which [`Self::go_back`] can return.
    pub fn progress(&self) -> usize {
        self.steps.len()
    }

    /// Takes back what has been done to the document since that point.
    pub fn go_back(&mut self, progress: usize) {
        if let Some((package, steps)) = self.whole.take_if(|(_, steps)| *steps >= progress) {
            self.document.package = package;
            self.steps.truncate(steps);
        }
        undo(&self.steps.split_off(progress), &mut self.document.package);
    }

    /// A copy of the document as it was when the transaction began.
    pub fn original(&self) -> Document {
        let mut original = self.document.clone();
        let mut steps = &self.steps[..];
        if let Some((package, count)) = &self.whole {
            (original.package, steps) = (package.clone(), &steps[..*count]);
        }
        undo(steps, &mut original.package);
        original
    }

    pub fn document(&self) -> &Document {
        self.document
    }

    /// The number of the next block id to be given.
    pub fn next_id(&self) -> u32 {
        self.last_id + 1
    }

    /// Gives new blocks their ids, and reports them in the result.
    pub fn announce(&mut self, blocks: &mut [Xml]) {
        for block in blocks.iter_mut().filter(|it| is_block(it.name())) {
            self.last_id += 1;
            block.id = self.last_id;
            self.result.blocks.extend(BlockId::new(block.id));
        }
    }

    /// Refuses growth that would not fit. Call it before building anything large.
    pub fn check_growth(&self, bytes: usize, elements: usize) -> Result<(), Error> {
        if elements > self.room {
            return Err(too_many_elements());
        }
        // A document that is over a lowered limit can still be edited down.
        if bytes == 0 {
            return Ok(());
        }
        (self.context.limits).check(self.expanded.saturating_add(bytes as u64))
    }

    fn apply(&mut self, step: Step, old: usize, new: usize) -> Result<(), Error> {
        crate::stop::poll();
        self.check_growth(new.saturating_sub(old), 0)?;
        // Operations that rewrite the same text again and again grow the change, not the document.
        self.recorded += (old + new) as u64;
        if self.recorded / 2 > self.context.limits.max_expanded.max(self.expanded) {
            let message = "the batch changes too much at once";
            return Err(Error::too_large(message).with_hint("split it into several edits"));
        }
        let package = &mut self.document.package;
        let removed = step.apply(package, Direction::Forward, &mut self.room)?;
        annotation_ids::retire(&mut self.annotation_ids, &removed);
        self.expanded = (self.expanded + new as u64).saturating_sub(old as u64);
        self.steps.push(step);
        Ok(())
    }

    /// A part must be without blocks when it is added, since only a splice gives ids.
    pub fn add_part(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), Error> {
        if self.document.package.names().len() >= MAX_PARTS {
            let message = format!("the file would have more than {MAX_PARTS} parts");
            return Err(Error::too_large(message));
        }
        let length = bytes.len();
        let (part, new) = (name.to_owned(), Some(Bytes(bytes)));
        self.apply(
            Step::Part {
                part,
                old: None,
                new,
            },
            0,
            length,
        )
    }

    /// A part must be without blocks when it is removed, since only a splice records their ids.
    pub fn remove_part(&mut self, name: &str) -> Result<(), Error> {
        let package = &self.document.package;
        (self.whole).get_or_insert_with(|| (package.clone(), self.steps.len()));
        let bytes = package.bytes(name)?;
        let length = bytes.len();
        let (part, old) = (name.to_owned(), Some(Bytes(bytes)));
        self.apply(
            Step::Part {
                part,
                old,
                new: None,
            },
            length,
            0,
        )
    }

    /// The root of a part that opening the document did not parse. Its elements now count.
    pub fn load(&mut self, part: &str) -> Result<&Element, Error> {
        let root = self.document.package.root(part)?;
        self.room = self
            .document
            .package
            .known_room()
            .saturating_sub(SPARE_ELEMENTS);
        Ok(root)
    }

    pub fn element(&self, part: &str, path: &[usize]) -> Result<&Element, Error> {
        let top = self.document.package.top(part)?;
        Ok(descend(top, path).expect("operations take their paths from the tree"))
    }

    pub fn parent(&self, span: &Span) -> Result<&Element, Error> {
        self.element(&span.part, &span.parent)
    }

    pub fn elements(&self, span: &Span) -> Result<&[Element], Error> {
        Ok(&self.parent(span)?.children()[span.range.clone()])
    }

    /// The span of all the children of the element at `path`.
    pub fn children(&self, part: &str, path: &[usize]) -> Result<Span, Error> {
        Ok(Span::new(
            part,
            path,
            0..self.element(part, path)?.children().len(),
        ))
    }

    /// The first element of a span.
    pub fn first(&self, span: &Span) -> Result<&Element, Error> {
        Ok(&self.elements(span)?[0])
    }

    pub fn drafts(&self, span: &Span) -> Result<Vec<Xml>, Error> {
        Ok(self.elements(span)?.iter().map(Xml::from).collect())
    }

    /// Makes the span hold `drafts`, by splicing only what differs.
    pub fn rewrite(&mut self, span: &Span, drafts: Vec<Xml>) -> Result<(), Error> {
        let splices = diff(self.parent(span)?, span, &drafts, self.document.dialect);
        // While a draft shares an element, a splice below it has to copy it.
        drop(drafts);
        for Splice { span, new } in splices.into_iter().rev() {
            self.splice(&span, new)?;
        }
        text_boxes::mirror(self, span)
    }

    /// Changes one element through a draft of it.
    pub fn modify<T>(
        &mut self,
        part: &str,
        path: &[usize],
        change: impl FnOnce(&mut Self, &mut Xml) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut draft = Xml::from(self.element(part, path)?);
        let output = change(self, &mut draft)?;
        self.rewrite(&Span::of(part, path), vec![draft])?;
        Ok(output)
    }

    fn splice(&mut self, span: &Span, mut new: Fragment) -> Result<(), Error> {
        let part = &span.part;
        let parent = self.parent(span)?;
        if parent.is_empty_tag() {
            // Replacing `<a/>` as a whole lets the inverse bring back that very spelling.
            let mut opened = Fragment::default();
            parent.write_around(&new.xml, &mut opened.xml);
            parent.collect_ids(&mut opened.ids);
            opened.ids.append(&mut new.ids);
            return self.splice(&Span::of(part, &span.parent), opened);
        }
        let kept = parent.children().len() - span.range.len();
        let removed = self.elements(span)?.to_vec();
        let mut old = Fragment::default();
        removed.iter().for_each(|element| old.keep(element));
        if self.document.package.size(part) + new.xml.len() as u64 > MAX_XML_BYTES as u64 {
            let message = format!("the XML would be longer than {MAX_XML_BYTES} bytes");
            return Err(Error::too_large(message).at(part));
        }
        if !self.element(part, ROOT)?.is(Ns::W, "comments") {
            for id in new.ids.iter_mut().filter(|id| **id == 0) {
                self.last_id += 1;
                *id = self.last_id;
            }
        }
        let lengths = (old.xml.len(), new.xml.len());
        let step = Step::Splice {
            part: part.clone(),
            path: span.parent.clone(),
            index: span.range.start,
            old: old.xml,
            new: new.xml,
            old_ids: old.ids,
            new_ids: new.ids,
        };
        if let Some(touched) = &mut self.touched {
            touched.before(self.document.package.top(part)?, &span.parent, &removed);
        }
        self.apply(step, lengths.0, lengths.1)?;
        let siblings = self.parent(span)?.children();
        let added = siblings[span.range.start..][..siblings.len() - kept].to_vec();
        let splice = Spliced {
            root: self.document.package.root(part)?,
            path: span.parent.get(1..).unwrap_or_default(),
            index: span.range.start,
            removed: &removed,
            added: &added,
        };
        self.watch.observe(part, &splice);
        if let Some(touched) = &mut self.touched {
            touched.after(self.document.package.top(part)?, &span.parent, &added);
        }
        self.added.push((part.clone(), added));
        self.removed.push((part.clone(), removed));
        Ok(())
    }

    pub fn insert(
        &mut self,
        part: &str,
        path: &[usize],
        index: usize,
        elements: &[Xml],
    ) -> Result<(), Error> {
        self.rewrite(&Span::new(part, path, index..index), elements.to_vec())
    }

    /// Adds children to the end of a part's root.
    pub fn push(&mut self, part: &str, elements: &[Xml]) -> Result<(), Error> {
        let end = self.element(part, ROOT)?.children().len();
        self.insert(part, ROOT, end, elements)
    }

    /// Removes the elements of some spans, which are in document order.
    pub fn remove(&mut self, spans: &[Span]) -> Result<(), Error> {
        (spans.iter().rev()).try_for_each(|span| self.rewrite(span, Vec::new()))
    }

    /// Removes the children of a part's root that `unwanted` picks.
    pub fn prune(
        &mut self,
        part: &str,
        mut unwanted: impl FnMut(&Xml) -> bool,
    ) -> Result<(), Error> {
        self.load(part)?;
        self.modify(part, ROOT, |_, root| {
            root.nodes_mut().retain(|child| !unwanted(child));
            Ok(())
        })
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.go_back(0);
    }
}
