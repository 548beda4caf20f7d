//! Walks the XML of a story and keeps what a view shows.
//!
//! An element that the walk does not know is looked into, so text in any wrapper is found.

mod field_marks;
mod leaves;
pub(super) mod passages;

use std::collections::HashSet;
use std::mem::{replace, take};
use std::rc::Rc;
use std::sync::Arc;

use super::bound::BoundTexts;
use super::fields::Fields;
use super::page::holds_rare_graphic;
use super::{Block, Paragraph, Piece, PieceKind, RunOn, Unit};
use super::{is_hidden, revision_among};
use crate::package::{Package, Relations};
use crate::wml::appearance::{Appearance, Inherited, Look};
use crate::wml::links::Link;
use crate::wml::names::is_properties;
use crate::wml::revisions::{hides_owner, is_removal, is_wrapper};
use crate::wml::runs::preserves_space;
use crate::wml::sections::Section;
use crate::xml::{Element, Identity, Ns};
use crate::{Document, Error, Story, View};

#[cfg(test)]
thread_local! {
    /// How many paragraphs have been walked.
    pub static WALKED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// The longest link target that a read shows, in bytes. Word stops at about 2,000.
const MAX_TARGET: usize = 8192;

/// The blocks of one container as they are collected.
#[derive(Default)]
struct Output<'a> {
    blocks: Vec<Block<'a>>,
    /// The open paragraph. It stays open past a paragraph mark that the view leaves out.
    pieces: Vec<Piece<'a>>,
    /// Whether any of those pieces is [seen](Piece::is_seen).
    is_seen: bool,
    element: Option<&'a Element>,
    anchored: Vec<Block<'a>>,
}

impl<'a> Output<'a> {
    fn len(&self) -> usize {
        self.blocks.len() + self.pieces.len() + self.anchored.len()
    }

    fn end_paragraph(&mut self, properties: Option<&'a Element>, run_on: Option<RunOn>) {
        let pieces = take(&mut self.pieces);
        self.is_seen = false;
        let paragraph = Paragraph {
            element: self.element.take(),
            properties,
            pieces,
            run_on,
            members: Vec::new(),
        };
        self.blocks.push(Block::Paragraph(paragraph));
        self.blocks.append(&mut self.anchored);
    }

    fn flush(&mut self) {
        if !self.pieces.is_empty() {
            self.end_paragraph(None, None);
        }
        self.blocks.append(&mut self.anchored);
    }
}

/// What the ancestors of an element pass down.
#[derive(Clone, Default)]
pub(super) struct Context<'a> {
    paragraph: Inherited<'a>,
    /// The properties of the run, and how they make it appear.
    format: Option<&'a Element>,
    look: Look,
    link: Option<Rc<Link>>,
    drawing: Option<&'a Element>,
}

pub struct Walker<'a> {
    package: &'a Package,
    part: &'a str,
    relationships: Arc<Relations>,
    pub(super) view: View,
    appearance: Appearance<'a>,
    /// Whether this is a [`Skimmer`](super::Skimmer), which passes over runs of plain text.
    pub(super) skim: bool,
    /// Whether this is a [`PageWalker`](super::PageWalker).
    pub(super) for_pages: bool,
    /// The tracked change around this point.
    pub(super) revision: Option<&'a Element>,
    /// The part's root and its outdated controls, if it has any.
    pub(super) bound: Option<(&'a Element, Arc<BoundTexts>)>,
    open_comments: Vec<&'a Element>,
    preserve_space: bool,
    fields: Fields<'a>,
    /// The starts of fields that never end.
    stray: HashSet<Identity>,
    output: Output<'a>,
    pub note_marks: Vec<(Story, i64)>,
}

impl<'a> Walker<'a> {
    pub fn new(document: &'a Document, part: &'a str, view: View) -> Result<Self, Error> {
        let package = &document.package;
        Ok(Self {
            package,
            part,
            relationships: package.relations(part)?,
            view,
            appearance: Appearance::new(document, part)?,
            skim: false,
            for_pages: false,
            revision: None,
            bound: None,
            open_comments: Vec::new(),
            preserve_space: preserves_space(package.root(part)?),
            fields: Fields::default(),
            stray: HashSet::new(),
            output: Output::default(),
            note_marks: Vec::new(),
        })
    }

    /// The blocks of a container that no field reaches into or out of.
    pub fn story(&mut self, container: &'a Element) -> Vec<Block<'a>> {
        if container.is(Ns::W, "p") {
            return self.siblings(std::slice::from_ref(container));
        }
        self.siblings(container.children())
    }

    /// The blocks of some consecutive children of a container.
    pub fn siblings(&mut self, elements: &'a [Element]) -> Vec<Block<'a>> {
        let visit = |walker: &mut Self| {
            for element in elements {
                walker.element(element, &Context::default());
            }
        };
        self.apart(|walker| walker.collect(visit))
    }

    /// The blocks of consecutive units.
    pub fn units(&mut self, units: &[Unit<'a>]) -> Vec<Block<'a>> {
        self.apart(|walker| walker.collect(|walker| walker.visit_units(units)))
    }

    /// See [`Skimmer::complete_units`](super::Skimmer::complete_units).
    pub(super) fn complete_units(&mut self, units: &[Unit<'a>]) -> Option<Vec<Block<'a>>> {
        self.visit_units(units);
        let (fields, output) = (take(&mut self.fields), take(&mut self.output));
        let is_open = fields.in_code() || output.len() > output.blocks.len();
        (!is_open).then_some(output.blocks)
    }

    fn visit_units(&mut self, units: &[Unit<'a>]) {
        let table = |unit: &Unit| unit.row.map(|(table, _)| table.identity());
        let share_table =
            |left: &Unit, right: &Unit| left.row.is_some() && table(left) == table(right);
        for group in units.chunk_by(share_table) {
            match group[0].row {
                Some((table, first)) => {
                    self.rows(table, group.iter().map(|row| row.element).zip(first..));
                }
                None => self.element(group[0].element, &Context::default()),
            }
        }
    }

    /// Walks with none of the fields that are open around this point.
    fn apart(&mut self, walk: impl Fn(&mut Self) -> Vec<Block<'a>>) -> Vec<Block<'a>> {
        let outer = take(&mut self.fields);
        let marks = self.note_marks.len();
        let mut blocks = walk(self);
        // A field that never ends would swallow the rest of the story, so walk again without it.
        let unclosed = take(&mut self.fields).into_unclosed();
        if !unclosed.is_empty() {
            self.stray.extend(unclosed);
            self.note_marks.truncate(marks);
            blocks = walk(self);
        }
        self.fields = outer;
        blocks
    }

    pub(super) fn blocks(&mut self, container: &'a Element) -> Vec<Block<'a>> {
        self.collect(|walker| walker.children(container, &Context::default()))
    }

    fn collect(&mut self, visit: impl FnOnce(&mut Self)) -> Vec<Block<'a>> {
        let outer = take(&mut self.output);
        visit(self);
        self.output.flush();
        replace(&mut self.output, outer).blocks
    }

    pub(super) fn add(&mut self, block: Block<'a>) {
        self.output.flush();
        self.output.blocks.push(block);
    }

    fn children(&mut self, parent: &'a Element, context: &Context<'a>) {
        if self.bound.is_some() && self.show_bound(parent, context) {
            return;
        }
        for child in parent.children() {
            self.element(child, context);
        }
    }

    // This recurses as deep as the XML, so the arms that need stack space are functions.
    fn element(&mut self, element: &'a Element, context: &Context<'a>) {
        if self.for_pages && self.keep_object(element, context) {
            return;
        }
        match element.name() {
            // The commonest come first.
            (Ns::W, "t") if self.leaf(element, context).is_some() => {}
            (Ns::W, "r") => self.run(element, context),
            (Ns::W, "p") => self.paragraph(element),
            (Ns::W, name) if is_properties(name) || name == "background" => {}
            (Ns::W, "tbl") => self.table(element),
            (Ns::W, "hyperlink") => self.hyperlink(element, context),
            (Ns::W, "fldChar") => self.field_character(element, context),
            (Ns::W, "fldSimple") if !self.stray.contains(&element.identity()) => {
                self.simple_field(element, context)
            }
            (Ns::W, "ruby") => self.ruby(element, context),
            (Ns::W, "txbxContent") => {
                if !self.is_concealed(context) {
                    let blocks = self.story(element);
                    self.output.anchored.push(Block::TextBox(blocks));
                }
            }
            (Ns::WordDrawing, "inline" | "anchor") => {
                let mut context = context.clone();
                context.drawing = Some(element);
                self.children(element, &context);
            }
            (Ns::Compatibility, "AlternateContent") => self.alternatives(element, context),
            _ if is_hidden(element, self.view) => {}
            (Ns::W, tag) if is_wrapper(tag) => {
                // What is inserted within a deletion is deleted with it.
                let outer = self.revision;
                let deletion = outer.filter(|it| is_removal(it.local()) && !is_removal(tag));
                self.revision = deletion.or(Some(element));
                self.children(element, context);
                self.revision = outer;
            }
            _ if self.leaf(element, context).is_some() => {}
            _ => self.children(element, context),
        }
    }

    /// The properties called `name` as they are in this view.
    fn properties(&self, owner: &'a Element, name: &str, change: &str) -> Option<&'a Element> {
        let current = owner.w(name)?;
        match (self.view, current.w(change)) {
            (View::Original, Some(change)) => change.w(name),
            _ => Some(current),
        }
    }

    fn paragraph(&mut self, paragraph: &'a Element) {
        crate::stop::poll();
        #[cfg(test)]
        WALKED.set(WALKED.get() + 1);
        let properties = self.properties(paragraph, "pPr", "pPrChange");
        let inherited = self.appearance.paragraph(paragraph, properties);
        let mark = paragraph.w("pPr").and_then(|it| it.w("rPr"));
        let is_mark_hidden = self.appearance.run(&inherited, mark).hidden;
        let context = Context {
            look: self.appearance.run(&inherited, None),
            paragraph: inherited,
            ..Context::default()
        };
        let ends_section = Section::ended_by(properties).is_some();
        // A paragraph with a hidden mark or a section break is counted only if it shows something,
        // so its text cannot be skimmed.
        let skim = self.skim;
        self.skim &= !is_mark_hidden && !ends_section;
        self.children(paragraph, &context);
        self.skim = skim;
        self.output.element = Some(paragraph);
        if self.view == View::Markup && !self.for_pages {
            let own = revision_among(mark).or(revision_among(properties));
            if own.is_some() {
                let outer = replace(&mut self.revision, own);
                self.push(PieceKind::Fixed, "¶".into(), &context);
                self.revision = outer;
            }
        }
        let stays = ends_section && self.for_pages;
        let vanished = is_mark_hidden && !stays && !self.output.is_seen;
        if !hides_owner(mark, self.view) && !self.fields.in_code() && !vanished {
            let is_drop_cap = self.appearance.is_drop_cap(&context.paragraph);
            let run_on = is_drop_cap.then_some(RunOn::DropCap);
            let run_on = run_on.or(is_mark_hidden.then_some(RunOn::HiddenMark));
            self.output.end_paragraph(properties, run_on);
        }
    }

    fn run(&mut self, run: &'a Element, context: &Context<'a>) {
        if self.skim && (run.children().iter()).all(|it| matches!(it.local(), "rPr" | "t")) {
            return;
        }
        let context = self.in_run(self.properties(run, "rPr", "rPrChange"), context);
        let outer = self.revision;
        if self.view == View::Markup {
            self.revision = outer.or(revision_among(context.format));
        }
        self.children(run, &context);
        self.revision = outer;
    }

    /// The context within a run that has these properties.
    pub(super) fn in_run(
        &mut self,
        format: Option<&'a Element>,
        outer: &Context<'a>,
    ) -> Context<'a> {
        Context {
            format,
            look: self.appearance.run(&outer.paragraph, format),
            ..outer.clone()
        }
    }

    fn hyperlink(&mut self, link: &'a Element, context: &Context<'a>) {
        let target = self.relationship(link, "id").map_or("", |it| &it.target);
        let (bookmark, title) = (link.w_attribute("anchor"), link.w_attribute("tooltip"));
        // Many links can share one target, so an absurd one must not be copied for each.
        let target = if target.len() > MAX_TARGET {
            ""
        } else {
            target
        };
        let mut context = context.clone();
        context.link = Some(Link::new(target, bookmark.as_deref(), title.as_deref()).into());
        self.children(link, &context);
    }

    /// Shows a phonetic guide as its base text, and then its reading in brackets.
    fn ruby(&mut self, ruby: &'a Element, context: &Context<'a>) {
        for (name, after) in [("rubyBase", "("), ("rt", ")")] {
            if let Some(content) = ruby.w(name) {
                self.children(content, context);
            }
            self.push(PieceKind::Fixed, after.into(), context);
        }
    }

    /// The first branch that shows anything is the content. The later ones repeat it.
    fn alternatives(&mut self, element: &'a Element, context: &Context<'a>) {
        let before = self.output.len();
        let may_fall_back =
            self.for_pages && element.child(Ns::Compatibility, "Fallback").is_some();
        for branch in element.children() {
            let is_passed_over = may_fall_back
                && branch.is(Ns::Compatibility, "Choice")
                && holds_rare_graphic(branch);
            if self.output.len() == before && !is_passed_over {
                self.children(branch, context);
            }
        }
    }
}
