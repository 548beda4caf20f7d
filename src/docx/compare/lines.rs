//! Writes the paragraphs of the redline. A paragraph's formatting is in its mark, and text whose
//! mark goes joins the next paragraph (ECMA-376 17.13.5.15), so marks are settled last.

use super::{Comparer, Fate, drafts};
use crate::Error;
use crate::wml::blocks::is_content;
use crate::wml::names::{is_ignorable, is_range_mark};
use crate::xml::{Element, Ns, Xml, w};

/// A paragraph of the redline.
#[derive(Default)]
pub struct Line<'a> {
    /// The paragraph that its mark ends in each version.
    pub old: Option<&'a Element>,
    pub new: Option<&'a Element>,
    pub content: Vec<Xml>,
    /// What stands just after its mark.
    pub after: Vec<Xml>,
    /// Whether each version has any of its content.
    holds_old: bool,
    holds_new: bool,
    is_moved: bool,
    /// Whether the line is the paragraph `new` just as it is, so that `content` has not been drafted.
    is_unchanged: bool,
}

enum Entry<'a> {
    Line(Line<'a>),
    /// Any other block, or a row, a cell or a marker.
    Node(Fate, Xml),
}

/// The children of one element of the redline.
#[derive(Default)]
pub struct Output<'a> {
    entries: Vec<Entry<'a>>,
    /// The end of the move that is being written.
    pub move_end: Option<Xml>,
}

fn section_of(paragraph: Option<&Element>) -> Option<&Element> {
    paragraph?.w("pPr")?.w("sectPr")
}

impl<'a> Line<'a> {
    /// A line for a paragraph that only one version has here.
    pub fn new(fate: Fate, paragraph: &'a Element) -> Self {
        Self {
            old: fate.is_in_old().then_some(paragraph),
            new: fate.is_in_new().then_some(paragraph),
            is_moved: matches!(fate, Fate::MovedFrom | Fate::MovedTo),
            ..Self::default()
        }
    }

    pub fn add(&mut self, fate: Fate, nodes: Vec<Xml>) {
        let is_trace = |node: &Xml| {
            is_range_mark(node.tag())
                || is_ignorable(node.tag())
                || node.w("commentReference").is_some()
        };
        if !nodes.iter().all(is_trace) {
            self.holds_old |= fate.is_in_old();
            self.holds_new |= fate.is_in_new();
        }
        self.content.extend(nodes);
    }

    fn mark(&mut self, of_old: bool) -> &mut Option<&'a Element> {
        if of_old { &mut self.old } else { &mut self.new }
    }

    fn draft(&mut self) {
        if let Some(new) = self.new.filter(|_| std::mem::take(&mut self.is_unchanged)) {
            let content = new.children().iter().filter(|it| !it.is(Ns::W, "pPr"));
            self.add(Fate::Kept, drafts(content));
        }
    }
}

impl<'a> Output<'a> {
    pub fn line(&mut self, line: Line<'a>) {
        self.entries.push(Entry::Line(line));
    }

    pub fn node(&mut self, fate: Fate, node: Xml) {
        self.entries.push(Entry::Node(fate, node));
    }

    pub fn markers(&mut self, markers: &[&Element]) {
        for marker in markers {
            self.node(Fate::Kept, (*marker).into());
        }
    }

    pub fn unchanged(&mut self, old: &'a Element, new: &'a Element) {
        if !new.is(Ns::W, "p") {
            return self.node(Fate::Kept, new.into());
        }
        self.line(Line {
            old: Some(old),
            new: Some(new),
            is_unchanged: true,
            ..Line::default()
        });
    }

    /// No program can remove the last mark of a story or a cell. If only one version has that one,
    /// the other version's last mark becomes the same mark.
    fn share_last_mark(&mut self) -> Option<()> {
        let is_block =
            |entry: &Entry| !matches!(entry, Entry::Node(_, it) if !is_content(it.name()));
        let end = self.entries.iter().rposition(is_block)?;
        let (earlier, [Entry::Line(last), ..]) = self.entries.split_at_mut(end) else {
            return None;
        };
        last.content.append(&mut last.after);
        let of_old = last.old.is_none();
        if last.mark(of_old).is_some() {
            return None;
        }
        let at = earlier.iter().rposition(|entry| match entry {
            Entry::Line(line) if of_old => line.old.is_some(),
            Entry::Line(line) => line.new.is_some(),
            Entry::Node(fate, _) if of_old => is_block(entry) && fate.is_in_old(),
            Entry::Node(fate, _) => is_block(entry) && fate.is_in_new(),
        })?;
        let Entry::Line(giver) = &mut earlier[at] else {
            return None;
        };
        if section_of(*giver.mark(of_old))
            .or(section_of(*last.mark(!of_old)))
            .is_some()
        {
            return None;
        }
        giver.draft();
        *last.mark(of_old) = giver.mark(of_old).take();
        if giver.mark(!of_old).is_some() {
            return Some(());
        }
        // That paragraph is left without a mark. Its content goes to where its mark now is.
        let mut content = std::mem::take(&mut giver.content);
        content.append(&mut giver.after);
        let holds = (giver.holds_old, giver.holds_new);
        self.entries.remove(at);
        if let Entry::Line(last) = &mut self.entries[end - 1] {
            last.content.splice(0..0, content);
            last.holds_old |= holds.0;
            last.holds_new |= holds.1;
        }
        Some(())
    }
}

impl<'a> Comparer<'a, '_> {
    pub(super) fn write(&mut self, mut output: Output<'a>) -> Result<Vec<Xml>, Error> {
        output.share_last_mark();
        // Programs differ in whose formatting paragraphs take when they join. So text whose mark
        // one version lacks also gets the formatting of the mark that ends it there.
        let mut formats = Vec::new();
        let (mut next_old, mut next_new, mut is_bare) = (None, None, false);
        for entry in output.entries.iter().rev() {
            if let Entry::Line(line) = entry {
                let old = line.old.or(next_old.filter(|_| line.holds_old || is_bare));
                formats.push((old, line.new.or(next_new.filter(|_| line.holds_new))));
                is_bare = !line.holds_old && line.old.map_or(is_bare, |_| line.holds_new);
                (next_old, next_new) = (line.old.or(next_old), line.new.or(next_new));
            }
        }
        let mut nodes = Vec::with_capacity(output.entries.len());
        for entry in output.entries {
            match entry {
                Entry::Node(_, node) => nodes.push(node),
                Entry::Line(mut line) => {
                    let (formats, after) = (formats.pop(), std::mem::take(&mut line.after));
                    nodes.push(self.paragraph(line, formats.unwrap_or_default())?);
                    nodes.extend(after);
                }
            }
        }
        Ok(nodes)
    }

    /// `formats` are the paragraphs whose formatting it has in each version.
    fn paragraph(
        &mut self,
        line: Line<'a>,
        formats: (Option<&'a Element>, Option<&'a Element>),
    ) -> Result<Xml, Error> {
        let mut paragraph = line.new.map_or_else(|| w("p"), Xml::from);
        if line.is_unchanged {
            return Ok(paragraph);
        }
        let own = |paragraph: Option<&'a Element>| paragraph?.w("pPr");
        let (old, new) = (own(formats.0), own(formats.1));
        let mut properties = match formats {
            (Some(_), Some(_)) => {
                let mut properties = self.revised("pPr", old, new)?.unwrap_or_else(|| w("pPr"));
                let [old, new] = [old, new].map(|properties| properties?.w("rPr"));
                if let Some(mark) = self.revised("rPr", old, new)? {
                    properties.put(mark);
                }
                properties
            }
            (_, None) => {
                let mut properties = old.map_or_else(|| w("pPr"), Xml::from);
                properties.remove("sectPr");
                self.carry(vec![properties])?.remove(0)
            }
            (None, _) => new.map_or_else(|| w("pPr"), Xml::from),
        };
        properties.remove("sectPr");
        let section = match (section_of(line.old), section_of(line.new)) {
            (old @ Some(_), new @ Some(_)) => self.section(old, new)?,
            (Some(old), None) => self.carry(vec![old.into()])?.pop(),
            (None, new) => new.map(Xml::from),
        };
        let fate = match (line.old, line.new, line.is_moved) {
            (Some(_), Some(_), _) => Fate::Kept,
            (None, _, false) => Fate::Inserted,
            (None, _, true) => Fate::MovedTo,
            (_, None, false) => Fate::Deleted,
            (_, None, true) => Fate::MovedFrom,
        };
        if let Some(tag) = fate.tag() {
            properties.ensure("rPr").add(self.transaction.revision(tag));
        }
        let properties = properties.children(section).unless_childless();
        *paragraph.nodes_mut() = properties.into_iter().chain(line.content).collect();
        Ok(paragraph)
    }
}
