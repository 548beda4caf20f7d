//! Builds a part from its trace. Whatever path the tags took through the template, each piece is
//! put inside the kinds of element that it was in there, so the result is always well formed.

use std::collections::hash_map::{Entry, HashMap};

use super::copies::Copies;
use super::outline::{Id, Outline, Spot, properties};
use super::trace::{self, Event};
use super::{attributes, cells, controls};
use crate::Error;
use crate::edit::content::compose::{Content, Setting, inherit};
use crate::edit::content::markdown::Image;
use crate::edit::content::pictures;
use crate::edit::place::sections;
use crate::edit::transaction::parts::NewRelationships;
use crate::edit::transaction::{ROOT, Span, Transaction};
use crate::wml::blocks::needs_paragraph;
use crate::wml::controls::fill::{State, fill, set_state, unbind, widen_to_fit};
use crate::wml::controls::{Binding, Control, ControlKind};
use crate::wml::direction;
use crate::wml::fields::codes::instruction_text;
use crate::wml::fields::escape;
use crate::wml::names::{is_ignorable, is_range_mark};
use crate::wml::runs::run_content;
use crate::xml::{Element, Ns, Xml, check_characters, normalize_line_ends, w};

const EMU_PER_TWIP: i64 = 635;

/// An element that is still being filled.
struct Frame {
    node: Id,
    draft: Xml,
    /// Whether the element is a paragraph that is left out if it stays blank.
    is_optional: bool,
    /// The last child that was left out so, in case a paragraph is needed there after all.
    spare: Option<Xml>,
}

/// What has been built so far, from all records.
#[derive(Default)]
pub struct Size {
    elements: usize,
    bytes: usize,
}

pub struct Assembled {
    pub root: Xml,
    /// Each note with the name of its part.
    pub notes: Vec<(String, Xml)>,
    /// The bindings that the filled controls had, with the values for their data.
    pub values: Vec<(Binding, String)>,
}

struct Assembler<'a, 'p, 't> {
    transaction: &'a mut Transaction<'t>,
    copies: &'a mut Copies<'p>,
    outline: &'p Outline,
    /// The part that is being made, which may be a copy of the template's.
    part: &'a str,
    open: Vec<Frame>,
    /// Where the next text goes.
    spot: Spot,
    /// Whether the next text is a value from the data.
    is_value: bool,
    notes: Vec<(String, Xml)>,
    values: Vec<(Binding, String)>,
    /// What the copies of each link or watermark are to have from here on.
    attributes: HashMap<Id, String>,
    /// The pictures that have been stored, by part and source.
    pictures: HashMap<(String, String), pictures::Stored>,
    size: &'a mut Size,
}

pub fn assemble(
    transaction: &mut Transaction,
    copies: &mut Copies,
    part: &str,
    trace: &str,
    size: &mut Size,
) -> Result<Assembled, Error> {
    let mut assembler = Assembler {
        outline: &copies.program().outline,
        transaction,
        copies,
        part,
        open: Vec::new(),
        spot: Spot {
            run: 0,
            is_code: false,
        },
        is_value: false,
        notes: Vec::new(),
        values: Vec::new(),
        attributes: HashMap::new(),
        pictures: HashMap::new(),
        size,
    };
    assembler.enter(0)?;
    for event in trace::read(trace) {
        assembler.handle(event.ok_or_else(mangled)?)?;
    }
    assembler.close_to(1);
    let Frame {
        mut draft, spare, ..
    } = assembler.open.remove(0);
    end_with_paragraph(&mut draft, spare);
    Ok(Assembled {
        root: draft,
        notes: assembler.notes,
        values: assembler.values,
    })
}

fn mangled() -> Error {
    Error::invalid_operation("a filter has cut into the formatting of the block that it was given")
}

/// The content of a run.
fn text_content(text: &str) -> Result<Vec<Xml>, Error> {
    // Word and Excel put these for a break within a paragraph or a cell.
    let text = normalize_line_ends(text).replace(['\u{B}', '\u{7}'], "\n");
    let mut content = Vec::new();
    for (index, page) in text.split('\u{C}').enumerate() {
        check_characters(page)?;
        if index > 0 {
            content.push(w("br").set("type", "page"));
        }
        content.extend(run_content(page));
    }
    Ok(content)
}

pub fn is_blank(node: &Xml) -> bool {
    match node.tag() {
        "pPr" => node.w("sectPr").is_none(),
        "rPr" => true,
        "t" => node.content().trim_matches(' ').is_empty(),
        "p" | "r" | "hyperlink" | "ins" => node.nodes().iter().all(is_blank),
        tag => is_range_mark(tag) || is_ignorable(tag),
    }
}

fn end_with_paragraph(draft: &mut Xml, spare: Option<Xml>) {
    let needs = match draft.tag() {
        "tc" | "txbxContent" | "hdr" | "ftr" | "footnote" | "endnote" => {
            needs_paragraph(draft.tag(), draft.nodes(), &[])
        }
        "body" => draft.nodes().iter().all(|it| it.is("sectPr")),
        _ => false,
    };
    if needs {
        let index = draft.nodes().len() - usize::from(draft.w("sectPr").is_some());
        draft
            .nodes_mut()
            .insert(index, spare.unwrap_or_else(|| w("p")));
    }
}

impl<'a, 'p: 'a> Assembler<'a, 'p, '_> {
    /// The part that a copy of a node goes into.
    fn part_of(&self, id: Id) -> &'a str {
        match self.outline.nodes[id].part {
            0 => self.part,
            notes => &self.outline.parts[notes],
        }
    }

    fn handle(&mut self, event: Event) -> Result<(), Error> {
        let count = self.outline.nodes.len();
        match event {
            Event::At(Spot { run: id, .. }, _)
            | Event::Enter(id)
            | Event::Leave(id)
            | Event::Whole(id)
            | Event::Fill { node: id, .. }
                if id >= count =>
            {
                return Err(mangled());
            }
            Event::Enter(0) | Event::Leave(0) | Event::Whole(0) | Event::Fill { node: 0, .. } => {}
            Event::At(spot, is_value) => (self.spot, self.is_value) = (spot, is_value),
            Event::Round(id) => self.copies.begin_round(id),
            Event::Done(id) => self.copies.end_loop(id),
            Event::Enter(id) => {
                self.reach_parent(id)?;
                self.enter(id)?;
            }
            Event::Leave(id) => {
                let own = self.open.iter().rposition(|it| it.node == id);
                self.close_to(own.unwrap_or_else(|| self.outline.lineage(id).count() - 1));
            }
            Event::Whole(id) => self.whole(id, |_, _| Ok(()))?,
            Event::Fill { node, state, text } => {
                self.whole(node, |this, draft| this.fill(node, draft, state, text))?
            }
            Event::Text(text) => {
                let content = if !self.spot.is_code {
                    text_content(text)?
                } else if self.is_value {
                    check_characters(text)?;
                    vec![instruction_text(&escape(text))]
                } else {
                    vec![instruction_text(text)]
                };
                self.grow(content.len(), text.len())?;
                if self.is_value && !self.spot.is_code {
                    self.add_value(text, content)?;
                } else {
                    self.add_to_run(content)?;
                }
            }
            Event::Cell(name, argument) => {
                self.reach_parent(self.spot.run)?;
                if let Some(cell) = self.open.iter_mut().rfind(|it| it.draft.is("tc")) {
                    cell.is_optional |= cells::apply(&mut cell.draft, name, argument);
                }
            }
            Event::Markdown(text) => self.markdown(text)?,
            Event::Attribute { node, text } => drop(self.attributes.insert(node, text.to_owned())),
            Event::Field(code) => self.field(code)?,
            Event::Image {
                source,
                alt,
                width,
                height,
            } => {
                check_characters(alt)?;
                let image = Image {
                    source: source.into(),
                    alt: alt.into(),
                    width,
                    height,
                };
                let drawing = self.picture(self.spot.run, &image)?;
                self.add_to_run(vec![drawing])?;
            }
        }
        Ok(())
    }

    fn grow(&mut self, elements: usize, bytes: usize) -> Result<(), Error> {
        self.size.elements += elements;
        self.size.bytes += bytes;
        (self.transaction).check_growth(self.size.bytes, self.size.elements)
    }

    fn top(&mut self) -> &mut Frame {
        self.open.last_mut().expect("the root stays open")
    }

    /// Makes `id` the innermost open element. An open paragraph, cell, row or table serves for any
    /// other, which is how tags join paragraphs.
    fn reach(&mut self, id: Id) -> Result<(), Error> {
        if self.top().node == id {
            return Ok(());
        }
        let outline = self.outline;
        let mut chain = Vec::from_iter(outline.lineage(id));
        chain.reverse();
        let serves = |&(frame, &id): &(&Frame, &Id)| {
            frame.node == id
                || matches!(outline.tag(id), "p" | "tc" | "tr" | "tbl")
                    && frame.draft.is(outline.tag(id))
        };
        let shared = self.open.iter().zip(&chain).take_while(serves).count();
        let (depth, known) = self.in_open_line(&chain).unwrap_or((shared, shared));
        self.close_to(depth);
        chain[known..].iter().try_for_each(|&id| self.enter(id))
    }

    /// What is in a paragraph goes on in the one that is open, at whatever depth that is. So a
    /// macro's text stays in the cell that prints it. Returns how many open elements to keep, and
    /// for how many of `chain` they stand.
    fn in_open_line(&self, chain: &[Id]) -> Option<(usize, usize)> {
        let is_block = |tag: &str| matches!(tag, "p" | "txbxContent" | "footnote" | "endnote");
        let own = chain
            .iter()
            .rposition(|&it| is_block(self.outline.tag(it)))?;
        let open = self.open.iter().rposition(|it| is_block(it.draft.tag()))?;
        let shared = self.open[open + 1..].iter().zip(&chain[own + 1..]);
        let shared = 1 + shared.take_while(|(frame, id)| frame.node == **id).count();
        (self.outline.tag(chain[own]) == "p" && self.open[open].draft.is("p"))
            .then_some((open + shared, own + shared))
    }

    fn reach_parent(&mut self, id: Id) -> Result<(), Error> {
        self.reach(self.outline.nodes[id].parent.unwrap_or(0))
    }

    fn enter(&mut self, id: Id) -> Result<(), Error> {
        let node = &self.outline.nodes[id];
        let own = properties(&node.element);
        self.grow(1 + own.iter().map(Element::weight).sum::<usize>(), 0)?;
        let mut draft = Xml::from(&node.element).shell();
        draft.id = node.element.block_id().map_or(0, |it| it.number());
        draft.nodes_mut().extend(own.iter().map(Xml::from));
        if draft.is("sdt") && !node.is_open {
            unbind(&mut draft);
            set_state(&mut draft, State::Text);
        }
        self.admit(id, &mut draft)?;
        let is_optional = node.is_optional && draft.is("p");
        self.open.push(Frame {
            node: id,
            draft,
            is_optional,
            spare: None,
        });
        Ok(())
    }

    fn admit(&mut self, id: Id, draft: &mut Xml) -> Result<(), Error> {
        let part = self.part_of(id);
        self.copies.admit(self.transaction, part, id, draft)?;
        match self.attributes.get(&id) {
            Some(text) => attributes::assign(self.transaction, part, draft, text),
            None => Ok(()),
        }
    }

    /// Adds a field with this code. Each piece of it gets a run of its own, as other programs expect.
    fn field(&mut self, code: &str) -> Result<(), Error> {
        self.grow(6, code.len())?;
        let mark = |kind| w("fldChar").set("fldCharType", kind);
        for piece in [mark("begin"), instruction_text(code), mark("end")] {
            self.add_to_run(vec![piece])?;
            if self.top().draft.is("r") {
                self.close_to(self.open.len() - 1);
            }
        }
        Ok(())
    }

    fn whole(
        &mut self,
        id: Id,
        change: impl FnOnce(&mut Self, &mut Xml) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.reach_parent(id)?;
        let element = &self.outline.nodes[id].element;
        self.grow(element.weight(), element.source_length())?;
        let mut draft = Xml::from(element);
        self.admit(id, &mut draft)?;
        change(self, &mut draft)?;
        self.place(id, draft);
        Ok(())
    }

    fn close_to(&mut self, depth: usize) {
        while self.open.len() > depth.max(1) {
            let Frame {
                node,
                mut draft,
                is_optional,
                spare,
            } = self.open.pop().expect("one is open");
            end_with_paragraph(&mut draft, spare);
            let lacks = |draft: &Xml, tag| {
                !draft.nodes().iter().any(|child| {
                    child.is(tag)
                        || child.is("sdt") && child.descendants().any(|inner| inner.is(tag))
                })
            };
            match self.outline.tag(node) {
                "p" if is_optional && is_blank(&draft) => {
                    let marks = Vec::from_iter(
                        draft
                            .nodes_mut()
                            .extract_if(.., |it| is_range_mark(it.tag())),
                    );
                    self.top().draft.nodes_mut().extend(marks);
                    self.top().spare = Some(draft);
                    continue;
                }
                "tc" if is_optional && !cells::settle(&mut draft) => continue,
                "sdt" if !self.outline.nodes[node].is_open => widen_to_fit(&mut draft),
                "tr" if lacks(&draft, "tc") => continue,
                "tbl" if lacks(&draft, "tr") => continue,
                "tbl" if self.outline.nodes[node].is_reshaped => cells::fit_grid(&mut draft),
                _ => {}
            }
            self.place(node, draft);
        }
    }

    fn place(&mut self, node: Id, mut draft: Xml) {
        let part = &self.outline.parts[self.outline.nodes[node].part];
        let parent = self.open.last_mut().expect("the root stays open");
        if matches!(draft.tag(), "footnote" | "endnote") {
            draft.assign("id", parent.draft.number("id").unwrap_or_default());
            return self.notes.push((part.clone(), draft));
        }
        let siblings = parent.draft.nodes_mut();
        // Word fuses tables that touch.
        if draft.is("tbl") && needs_paragraph("", siblings, std::slice::from_ref(&draft)) {
            siblings.extend(parent.spare.take());
        }
        siblings.push(draft);
    }

    fn reach_run(&mut self) -> Result<(), Error> {
        let run = self.spot.run;
        self.outline.enclosing(run, "p").ok_or_else(mangled)?;
        self.reach(run)
    }

    fn add_to_run(&mut self, content: Vec<Xml>) -> Result<(), Error> {
        self.reach_run()?;
        let top = &mut self.top().draft;
        match top.name() {
            (Ns::W | Ns::Math, "r") => top.nodes_mut().extend(content),
            _ => top.nodes_mut().push(w("r").children(content)),
        }
        Ok(())
    }

    /// Like [`Self::add_to_run`], but a value that goes against its run's direction gets its own.
    fn add_value(&mut self, text: &str, content: Vec<Xml>) -> Result<(), Error> {
        self.reach_run()?;
        let run = &self.top().draft;
        if !run.is("r") || !direction::needs_own_runs(text, run) {
            return self.add_to_run(content);
        }
        let own = run.shell().children(run.w("rPr").cloned());
        let mut runs = vec![own.children(content)];
        direction::mark_runs(&mut runs);
        self.grow(runs.iter().flat_map(Xml::descendants).count(), 0)?;
        if self.top().draft.nodes().iter().all(|child| child.is("rPr")) {
            self.open.pop();
        } else {
            self.close_to(self.open.len() - 1);
        }
        self.top().draft.nodes_mut().extend(runs);
        Ok(())
    }

    /// Where a node is, as far as new content needs to know: its part, and the room that it has.
    fn span(&self, id: Id) -> Span {
        let outline = self.outline;
        let block = outline.enclosing(id, "p").unwrap_or(id);
        let part = self.part_of(block);
        if part != self.transaction.document().main {
            return Span::new(part, ROOT, 0..0);
        }
        let mut path = Vec::from_iter(outline.lineage(block).map(|it| outline.nodes[it].index));
        path.reverse();
        Span::of(part, &path)
    }

    fn picture(&mut self, at: Id, image: &Image) -> Result<Xml, Error> {
        let span = self.span(at);
        let stored = match self
            .pictures
            .entry((span.part.clone(), image.source.clone()))
        {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let mut relationships = NewRelationships::begin(self.transaction, &span.part)?;
                let stored = pictures::store(self.transaction, &image.source, &mut relationships)?;
                relationships.finish(self.transaction)?;
                entry.insert(stored.ok_or_else(|| pictures::absent(&image.source))?)
            }
        };
        let room = sections::room(self.transaction, &span)?;
        Ok(pictures::drawing(self.transaction, stored, image, room))
    }

    /// Adds Markdown. One plain paragraph joins the line, and anything more stands between the
    /// line's two halves.
    fn markdown(&mut self, text: &str) -> Result<(), Error> {
        let run = self.spot.run;
        let paragraph = self.outline.enclosing(run, "p").ok_or_else(mangled)?;
        // A value brings no footnotes, whose numbers are the template's to give.
        let content = Content::new("", None, Some(&text.replace("[^", "\\[^")), false)?;
        let span = &self.span(run);
        let is_inline = content.is_inline();
        let mut added = if is_inline {
            content.inline(self.transaction, span)?
        } else {
            content.blocks(
                self.transaction,
                &Setting {
                    span,
                    neighbour: None,
                },
            )?
        };
        self.grow(added.iter().flat_map(Xml::descendants).count(), text.len())?;
        self.reach(paragraph)?;
        if is_inline {
            inherit(&mut added, &Xml::from(&self.outline.nodes[run].element));
        } else {
            self.top().is_optional = true;
            self.close_to(self.open.len() - 1);
        }
        self.top().draft.nodes_mut().extend(added);
        Ok(())
    }

    fn fill(&mut self, node: Id, draft: &mut Xml, state: &str, text: &str) -> Result<(), Error> {
        let element = &self.outline.nodes[node].element;
        let Some(control) = Control::of(element) else {
            controls::set_form_state(draft, state);
            return Ok(());
        };
        self.grow(0, text.len())?;
        let (shown, stored) = match (control.kind(), state.parse()) {
            (ControlKind::CheckBox, _) => (
                control.box_symbol(state == "1").0.into(),
                State::Checked(state == "1"),
            ),
            (ControlKind::Date, Ok(date)) => (text.to_owned(), State::Date(date)),
            _ => (text.to_owned(), State::Text),
        };
        let content = if control.kind() == ControlKind::Picture && !text.is_empty() {
            let extent = element
                .descendants()
                .find(|it| it.is(Ns::WordDrawing, "extent"));
            let width = extent.and_then(|it| it.attribute(Ns::None, "cx")?.parse::<i64>().ok());
            let width = width.map(|it| (it / EMU_PER_TWIP).max(1));
            vec![self.picture(
                node,
                &Image {
                    source: text.into(),
                    width,
                    ..Image::default()
                },
            )?]
        } else {
            text_content(&shown)?
        };
        if let Some(binding) = control.binding() {
            let value = match stored {
                State::Date(_) => state.to_owned(),
                _ if control.is_bound_to_text() => control.value_for(&shown),
                _ => String::new(),
            };
            self.values
                .push((binding, value.replace(['\u{7}', '\u{B}', '\u{C}'], "\n")));
        }
        fill(draft, content, stored);
        if direction::has_right_to_left(&shown) {
            direction::mark_runs(draft.nodes_mut());
        }
        // Copies of it hold other values, and Word would show one value in them all.
        unbind(draft);
        Ok(())
    }
}
