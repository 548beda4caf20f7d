//! Tells whether an edit can have outdated a field, by looking only at what the edit changes.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::compute::{Contents, quoted_style};
use super::survey::level_in_name;
use super::{FieldPart, Instruction, Nesting};
use crate::package::{Index, Spliced};
use crate::wml::blocks::is_content;
use crate::wml::bookmarks;
use crate::wml::names::{is_bookmark_mark, is_note_reference};
use crate::wml::styles::Styles;
use crate::xml::{Element, Ns, descend};
use crate::{Document, Error};

/// What the results of some fields are computed from.
#[derive(Default, PartialEq)]
struct Sources {
    /// The keys of the bookmarks that are referred to, each with whether its text is quoted.
    bookmarks: HashMap<String, bool>,
    /// The styles, in lower case, whose paragraphs are quoted.
    styles: HashSet<String>,
    numbering: bool,
    /// The headings, captions and `TC` fields that a table of contents may list.
    contents: bool,
    /// The deepest level that one lists. Agreements often set their clauses in deeper headings.
    depth: u8,
    /// Whether a table of contents also goes by outline levels.
    outline: bool,
    /// The headings at which a sequence starts again.
    chapters: bool,
    notes: bool,
    properties: bool,
    /// Whether there are any such fields, since their own order matters.
    fields: bool,
}

impl Sources {
    fn add(&mut self, instruction: &Instruction) {
        self.fields = true;
        self.properties |= instruction.is_property();
        let asks_number = "nrw".chars().any(|switch| instruction.has(switch));
        let mut refer = |name: &str, is_quoted: bool| {
            *self.bookmarks.entry(bookmarks::key(name)).or_default() |= is_quoted;
        };
        match (&*instruction.name, &instruction.arguments[..]) {
            ("=", [expression]) => {
                let words = expression
                    .split(|character: char| !character.is_alphanumeric() && character != '_');
                words.for_each(|word| refer(word, true));
            }
            ("SEQ", arguments) => {
                arguments.iter().skip(1).for_each(|name| refer(name, false));
                self.chapters |= instruction.has('s');
            }
            (name, _) => {
                if let Some(bookmark) = instruction.bookmark() {
                    refer(
                        bookmark,
                        name != "TOC" && !asks_number && !instruction.has('p'),
                    );
                }
                self.numbering |= asks_number || matches!(name, "TOC" | "STYLEREF");
                self.notes |= name == "NOTEREF";
                self.contents |= name == "TOC";
                if name == "TOC" {
                    self.depth = self.depth.max(Contents(instruction).depth());
                    self.outline |= instruction.has('u');
                    let styles = Contents(instruction).styles();
                    self.styles
                        .extend(styles.into_iter().map(|(style, _)| style));
                } else if name == "STYLEREF" {
                    self.styles.extend(quoted_style(instruction));
                }
            }
        }
    }
}

/// Consecutive children of a story's container that a field may read: a bookmark that reaches
/// beyond one paragraph, by its key, or a table with a formula.
#[derive(Clone)]
struct Stretch {
    bookmark: Option<String>,
    blocks: Range<usize>,
}

impl Stretch {
    /// Follows the replacement of some of the container's children by `added` others.
    fn follow(&mut self, removed: &Range<usize>, added: usize) {
        let Range { start, end } = &mut self.blocks;
        if removed.end <= *start {
            (*start, *end) = (*start - removed.len() + added, *end - removed.len() + added);
        } else if removed.start < *end {
            *start = removed.start.min(*start);
            *end = removed.end.max(*end) - removed.len() + added;
        }
    }
}

/// The path of a splice's parent below the container of a story, if it is within that.
fn below_container<'p>(root: &Element, path: &'p [usize]) -> Option<&'p [usize]> {
    path.get(usize::from(root.is(Ns::W, "document"))..)
}

/// Reads the fields and bookmarks among some elements.
#[derive(Default)]
struct Scan {
    /// Whether they hold a whole part that is not the body, where `STYLEREF` depends on the page.
    is_paged: bool,
    sources: Sources,
    stretches: Vec<Stretch>,
    /// Whether they hold a `SEQ` or a `TC`, which a table of contents may list.
    has_entry: bool,
    /// Whether they hold only a part of a field or a bookmark.
    has_stray: bool,
    fields: Nesting<()>,
    /// The open bookmarks by id. Each has its key, its first block and its paragraph.
    open: HashMap<Option<i64>, (String, usize, Option<usize>)>,
    paragraphs: usize,
}

impl Scan {
    fn of(blocks: &[Element], is_paged: bool) -> Self {
        let mut scan = Self {
            is_paged,
            ..Self::default()
        };
        for (block, element) in blocks.iter().enumerate() {
            scan.visit(element, block, None);
        }
        scan.has_stray |= !scan.fields.open().is_empty() || !scan.open.is_empty();
        scan
    }

    fn visit(&mut self, element: &Element, block: usize, mut paragraph: Option<usize>) {
        match element.name() {
            (Ns::W, "t" | "rPr" | "pPr") => return,
            (Ns::W, "r") => {}
            (Ns::W, "p") => {
                self.paragraphs += 1;
                paragraph = Some(self.paragraphs);
            }
            (Ns::W, "bookmarkStart") => {
                let key = bookmarks::started_by(element).unwrap_or_default();
                self.open
                    .insert(element.w_number("id"), (key, block, paragraph));
            }
            (Ns::W, "bookmarkEnd") => match self.open.remove(&element.w_number("id")) {
                Some((.., first)) if first == paragraph && first.is_some() => {}
                Some((key, first, _)) => self.stretches.push(Stretch {
                    bookmark: Some(key),
                    blocks: first..block + 1,
                }),
                None => self.has_stray = true,
            },
            _ => self.field_part(element, block),
        }
        for child in element.children() {
            self.visit(child, block, paragraph);
        }
    }

    fn field_part(&mut self, element: &Element, block: usize) {
        let Some(part) = FieldPart::of(element) else {
            return;
        };
        if matches!(part, FieldPart::Begin | FieldPart::Simple) {
            self.fields.begin_at(element, ());
        }
        self.has_stray |= self.fields.open().is_empty();
        if part == FieldPart::Code && element.local() == "instrText" {
            self.fields.push_code(&element.text());
        }
        if matches!(part, FieldPart::Begin | FieldPart::Code) {
            return;
        }
        if let Some(instruction) = self.fields.separate().map(|field| field.instruction()) {
            self.has_entry |= matches!(&*instruction.name, "SEQ" | "TC");
            if instruction.depends_on_content()
                && !(self.is_paged && instruction.name == "STYLEREF")
            {
                self.sources.add(&instruction);
            }
            self.stretches
                .extend((instruction.name == "=").then(|| Stretch {
                    bookmark: None,
                    blocks: block..block + 1,
                }));
        }
        if part != FieldPart::Separate {
            self.fields.end();
        }
    }
}

/// What the fields of one part depend on. It may name more than they still do.
struct Dependencies {
    sources: Arc<Sources>,
    stretches: Vec<Stretch>,
}

impl Index for Dependencies {
    fn of(root: &Element) -> Self {
        let body = root.w("body");
        let scan = Scan::of(body.unwrap_or(root).children(), body.is_none());
        Self {
            sources: Arc::new(scan.sources),
            stretches: scan.stretches,
        }
    }

    fn follow(&mut self, splice: &Spliced) -> bool {
        let added = Scan::of(splice.added, false);
        let Some(path) = below_container(splice.root, splice.path) else {
            return false;
        };
        if path.is_empty() {
            let removed = splice.index..splice.index + splice.removed.len();
            for stretch in &mut self.stretches {
                stretch.follow(&removed, splice.added.len());
            }
        }
        !added.sources.fields && !added.has_stray && added.stretches.is_empty()
    }
}

/// Whether a bookmark starts after the last block among some siblings, and so in the next one.
fn ends_with_bookmark(siblings: &[Element]) -> bool {
    let mut marks = siblings
        .iter()
        .rev()
        .take_while(|sibling| !is_content(sibling.name()));
    marks.any(|mark| mark.is(Ns::W, "bookmarkStart"))
}

/// Watches the splices of one batch.
#[derive(Default)]
pub struct Watch {
    /// The sources of each part that has computed fields. If there are none, there is nothing to
    /// watch.
    sources: Vec<Arc<Sources>>,
    /// The stretches that some field reads, by part.
    stretches: HashMap<String, Vec<Stretch>>,
    is_disturbed: bool,
    /// The styles of the paragraphs whose text has changed, and of those that have come or gone.
    reworded: HashSet<String>,
    moved: HashSet<String>,
    /// The ids of the bookmark marks that have come or gone by themselves. An end does not say
    /// whether a field refers to its bookmark, so it counts unless its start has been seen too.
    lone_starts: HashSet<Option<i64>>,
    lone_ends: HashSet<Option<i64>>,
    /// The lists that have gained or lost an item, if any field shows a number.
    lists: HashSet<i64>,
    /// The part and the path of the paragraph that was last looked at.
    latest: (String, Vec<usize>),
}

impl Watch {
    /// Begins to watch a batch. Only the first call for a document reads all of it.
    pub fn new(document: &Document) -> Result<Self, Error> {
        let mut indexes = Vec::new();
        for (_, part) in document.story_parts()? {
            indexes.push((part, document.package.index::<Dependencies>(part)?));
        }
        let sources = indexes.iter().map(|(_, index)| &index.sources);
        let mut watch = Self {
            sources: sources.filter(|sources| sources.fields).cloned().collect(),
            ..Self::default()
        };
        for (part, index) in indexes.iter().filter(|_| !watch.sources.is_empty()) {
            let is_read = |stretch: &&Stretch| {
                stretch
                    .bookmark
                    .as_ref()
                    .is_none_or(|key| watch.is_quoted(key))
            };
            let read = index.stretches.iter().filter(is_read).cloned().collect();
            watch.stretches.insert((*part).to_owned(), read);
        }
        Ok(watch)
    }

    fn any(&self, test: impl Fn(&Sources) -> bool) -> bool {
        self.sources.iter().any(|sources| test(sources))
    }

    fn is_quoted(&self, key: &str) -> bool {
        self.any(|sources| sources.bookmarks.get(key) == Some(&true))
    }

    /// Takes note of a splice that has just been made in `part`.
    pub fn observe(&mut self, part: &str, splice: &Spliced) {
        if !self.sources.is_empty() && !self.is_disturbed {
            self.is_disturbed = self.disturbs(part, splice);
        }
    }

    fn disturbs(&mut self, part: &str, splice: &Spliced) -> bool {
        match splice.root.local() {
            "coreProperties" | "Properties" => return self.any(|sources| sources.properties),
            // What is added to these is in use only once a paragraph names it.
            "styles" | "numbering" if splice.only_adds_to_root() => return false,
            "styles" => return self.is_style_source(splice),
            "numbering" => return true,
            _ => {}
        }
        let Some(stretches) = self.stretches.get_mut(part) else {
            return false;
        };
        let Some(path) = below_container(splice.root, splice.path) else {
            return true;
        };
        let removed = splice.index..splice.index + splice.removed.len();
        let blocks = path
            .first()
            .map_or(removed.clone(), |block| *block..block + 1);
        for stretch in stretches {
            if stretch.blocks.start < blocks.end && blocks.start < stretch.blocks.end {
                return true;
            }
            if path.is_empty() {
                stretch.follow(&removed, splice.added.len());
            }
        }
        self.is_source(splice.removed)
            || self.is_source(splice.added)
            || self.renumbers(splice)
            || self.is_in_source(part, splice)
    }

    /// Whether a splice changes a number in a way that the items of a list will not show afterwards.
    /// Otherwise it notes the lists that it changes.
    fn renumbers(&mut self, splice: &Spliced) -> bool {
        let parent = descend(splice.root, splice.path);
        let Some(parent) = parent.filter(|_| self.any(|sources| sources.numbering)) else {
            return false;
        };
        let is_in_paragraph = matches!(parent.local(), "p" | "pPr");
        let mut is_changed = parent.is(Ns::W, "numPr");
        for (elements, is_leaving) in [(splice.removed, is_in_paragraph), (splice.added, false)] {
            let all = elements.iter().flat_map(Element::descendants);
            for membership in all.filter(|element| element.is(Ns::W, "numPr")) {
                is_changed = is_changed
                    || is_leaving
                    || !self.note_list(membership)
                    || ends_with_bookmark(&parent.children()[..splice.index]);
            }
        }
        is_changed
    }

    /// Returns false for a `w:numPr` that names no list, and so changes the list of a style.
    fn note_list(&mut self, membership: &Element) -> bool {
        let list = membership.number_of("numId");
        self.lists.extend(list);
        list.is_some()
    }

    /// The lists that have gained or lost an item. Each paragraph that they count has to be given
    /// to [`Self::observe_item`].
    pub fn changed_lists(&self) -> &HashSet<i64> {
        &self.lists
    }

    /// Takes note of a list item whose number may have changed. `earlier` are the siblings before it.
    pub fn observe_item(&mut self, item: &Element, earlier: &[Element]) {
        self.is_disturbed |= ends_with_bookmark(earlier);
        for element in item.descendants() {
            match element.name() {
                (Ns::W, "bookmarkStart" | "fldChar" | "fldSimple" | "outlineLvl") => {
                    self.is_disturbed = true
                }
                (Ns::W, "pStyle" | "rStyle") => self
                    .moved
                    .extend(element.w_attribute("val").map(String::from)),
                _ => {}
            }
        }
    }

    /// Whether a change to the styles can change a number, a level, or which text is shown.
    fn is_style_source(&self, splice: &Spliced) -> bool {
        // What used a deleted style takes the one that it was based on, which is seen separately.
        let is_deletion = splice.path.is_empty() && splice.added.is_empty();
        let around =
            (1..=splice.path.len()).filter_map(|depth| descend(splice.root, &splice.path[..depth]));
        let changed = (splice.removed.iter().chain(splice.added)).flat_map(Element::descendants);
        around.chain(changed).any(|element| match element.local() {
            "name" if is_deletion => {
                let name = element
                    .w_attribute("val")
                    .unwrap_or_default()
                    .to_lowercase();
                level_in_name(&name, "heading").is_some()
                    || self.any(|sources| sources.styles.contains(&name))
            }
            "basedOn" => !is_deletion,
            "name" | "link" | "numPr" | "outlineLvl" | "vanish" | "rFonts" | "framePr" | "lang" => {
                true
            }
            _ => false,
        })
    }

    /// Whether elements that come or go are, or hold, what a field depends on.
    fn is_source(&mut self, elements: &[Element]) -> bool {
        if let [mark] = elements
            && is_bookmark_mark(mark.local())
        {
            let Some(key) = bookmarks::started_by(mark) else {
                self.lone_ends.insert(mark.w_number("id"));
                return false;
            };
            self.lone_starts.insert(mark.w_number("id"));
            return self.any(|sources| sources.bookmarks.contains_key(&key));
        }
        let scan = Scan::of(elements, false);
        if scan.sources.fields || scan.has_entry || scan.has_stray {
            return true;
        }
        let mut all = elements.iter().flat_map(Element::descendants);
        all.any(|element| match element.name() {
            (Ns::W, "bookmarkStart") => {
                let key = bookmarks::started_by(element).unwrap_or_default();
                self.any(|sources| sources.bookmarks.contains_key(&key))
            }
            (Ns::W, tag) if tag == "sectPr" || is_note_reference(tag) => {
                self.any(|sources| sources.notes)
            }

            (Ns::W, "outlineLvl") => self.any(|sources| sources.outline),
            (Ns::W, "pStyle" | "rStyle") => {
                self.moved
                    .extend(element.w_attribute("val").map(String::from));
                false
            }
            _ => false,
        })
    }

    /// Whether the paragraph around a splice is what a field depends on.
    fn is_in_source(&mut self, part: &str, splice: &Spliced) -> bool {
        let mut ancestors = vec![splice.root];
        for &index in splice.path {
            ancestors.push(&ancestors[ancestors.len() - 1].children()[index]);
        }
        let Some(depth) = ancestors.iter().rposition(|element| element.is(Ns::W, "p")) else {
            // Paths may have shifted.
            self.latest = Default::default();
            return false;
        };
        let paragraph = ancestors[depth];
        let properties = paragraph.w("pPr");
        let own = |name| properties.is_some_and(|properties| properties.w(name).is_some());
        let style = properties
            .and_then(|properties| properties.value_of("pStyle"))
            .map(String::from);
        // The mark of the paragraph may have been deleted or hidden, or its list changed.
        let mut changed = ancestors[depth..]
            .iter()
            .copied()
            .chain(splice.added)
            .chain(splice.removed);
        if changed.any(|element| element.is(Ns::W, "pPr")) {
            self.moved.extend(style.clone());
            if let Some(membership) = properties.and_then(|properties| properties.w("numPr"))
                && self.any(|sources| sources.numbering)
                && !self.note_list(membership)
            {
                return true;
            }
        }
        self.reworded.extend(style);
        let place = (part.to_owned(), splice.path[..depth].to_vec());
        if self.latest == place {
            return false;
        }
        self.latest = place;
        // The first words of a paragraph can be a heading by their character style.
        let first = paragraph.descendants().find(|run| run.w("t").is_some());
        self.reworded.extend(
            first
                .and_then(|run| run.w("rPr")?.value_of("rStyle"))
                .map(String::from),
        );
        let has_entry = || Scan::of(paragraph.children(), false).has_entry;
        let mut keys = paragraph.descendants().filter_map(bookmarks::started_by);
        keys.any(|key| self.is_quoted(&key))
            || own("outlineLvl") && self.any(|sources| sources.outline)
            || self.any(|sources| sources.contents) && has_entry()
    }

    /// Whether a result may have been outdated, now that the batch has run.
    pub fn is_disturbed(&self, document: &Document) -> Result<bool, Error> {
        let is_disturbed = self.is_disturbed || !self.lone_ends.is_subset(&self.lone_starts);
        if is_disturbed || self.moved.is_empty() && self.reworded.is_empty() {
            return Ok(is_disturbed);
        }
        let styles = Styles::of(document)?;
        Ok(self.moved.union(&self.reworded).any(|id| {
            let is_moved = self.moved.contains(id);
            let Some(style) = styles.get(id) else {
                return false;
            };
            let name = style.value_of("name").unwrap_or_default().to_lowercase();
            let setting = |property| {
                let mut chain = styles.ancestry(Some(style));
                chain.find_map(|style| style.w("pPr")?.w(property))
            };
            let outline = setting("outlineLvl").map(|level| level.w_number("val").unwrap_or(0));
            let linked = styles
                .name(Some(style), "link")
                .unwrap_or_default()
                .to_lowercase();
            let levels = [&name, &linked].map(|name| level_in_name(name, "heading"));
            let heading = levels.into_iter().flatten().min();
            self.any(|sources| {
                sources.styles.contains(&name)
                    || heading
                        .is_some_and(|level| level <= sources.depth || is_moved && sources.chapters)
                    || sources.outline && outline.is_some_and(|level| level < sources.depth.into())
                    || is_moved && sources.numbering && setting("numPr").is_some()
            })
        }))
    }
}
