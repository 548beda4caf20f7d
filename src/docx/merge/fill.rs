//! Puts records into a document: one, or several in a row, each with sections of its own.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::SystemTime;

use serde_json::Value as Json;

use super::assemble::{Size, assemble, is_blank};
use super::copies::{Copies, drop_halves};
use super::program::RECORDS;
use super::trace::{self, Event};
use super::{Compiled, record};
use crate::Error;
use crate::edit::guard::bound_data;
use crate::edit::ops::combined;
use crate::edit::ops::fields::update_all;
use crate::edit::transaction::{ROOT, Span, Transaction};
use crate::wml::controls::{Binding, Data};
use crate::wml::fields::codes::Source;
use crate::wml::names::is_range_mark;
use crate::xml::{Element, Xml, check_characters};

/// What the programs printed for one record.
pub struct Evaluated {
    traces: Vec<String>,
    properties: Vec<String>,
}

/// A part's name, and a root or a note for it.
type Draft = (String, Xml);

/// All that a header or footer depends on. Records for which this is the same share one.
#[derive(PartialEq, Eq, Hash)]
struct HeaderKey {
    program: usize,
    trace: String,
    properties: Vec<String>,
    record: Option<usize>,
}

pub struct Filler<'a> {
    template: &'a Compiled,
    /// Whether more than one record may come.
    is_combining: bool,
    /// The copies of the body, and then those of each header and footer that has something to merge.
    copies: Vec<Copies<'a>>,
    /// The main part of each record.
    roots: Vec<Xml>,
    /// The headers and footers that have been made.
    headers: Vec<Draft>,
    /// The index of each in `headers`, and the relationship to it. The template's own part needs none.
    made: HashMap<HeaderKey, (usize, Option<String>)>,
    notes: Vec<Draft>,
    /// The document properties of the first record.
    properties: Vec<String>,
    /// A value of each bound control that was filled.
    values: BTreeMap<Binding, String>,
    size: Size,
}

impl<'a> Filler<'a> {
    pub fn new(template: &'a Compiled, is_combining: bool) -> Self {
        let programs = template.programs.iter();
        Self {
            template,
            is_combining,
            copies: programs.map(|it| Copies::new(it, template)).collect(),
            roots: Vec::new(),
            headers: Vec::new(),
            made: HashMap::new(),
            notes: Vec::new(),
            properties: Vec::new(),
            values: BTreeMap::new(),
            size: Size::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.roots.is_empty()
    }

    /// Runs the programs, which changes no document.
    pub fn evaluate(
        template: &Compiled,
        record: &Json,
        time: SystemTime,
    ) -> Result<Evaluated, Error> {
        crate::stop::poll();
        record::check(record)?;
        let context = record::context(record, time);
        let phrases = template.properties.iter().map(|(_, name, phrase)| {
            let text = phrase
                .run(&context)
                .map_err(|error| error.at(format_args!("the document's {name}")))?;
            check_characters(&text).map(|()| text)
        });
        Ok(Evaluated {
            traces: template
                .programs
                .iter()
                .map(|it| it.run(&context))
                .collect::<Result<_, _>>()?,
            properties: phrases.collect::<Result<_, _>>()?,
        })
    }

    /// Whether each record's fields are computed while it is alone in the document. Otherwise its
    /// captions would count on from the last record's, and its contents list everyone's headings.
    fn computes_apart(&self) -> bool {
        self.is_combining && self.template.source > Source::Clock
    }

    pub fn add(&mut self, transaction: &mut Transaction, record: Evaluated) -> Result<(), Error> {
        let main = transaction.document().main.clone();
        let mut traces = record.traces.into_iter().enumerate();
        let (_, body) = traces.next().expect("the body has a program");
        let first_note = self.notes.len();
        let mut root = self.assemble(transaction, 0, &main, &body)?;
        let (mut renamed, mut headers) = (HashMap::new(), Vec::new());
        // The records of a directory share one section, with the headers of the first.
        let runs_on = self.template.inspection.recipients.is_directory && !self.is_empty();
        for (program, trace) in traces.filter(|_| !runs_on) {
            let source = self.template.programs[program].source;
            let properties = (source == Source::Properties).then(|| record.properties.clone());
            let key = HeaderKey {
                program,
                trace,
                properties: properties.unwrap_or_default(),
                record: (source == Source::Content).then_some(self.roots.len()),
            };
            let (index, id) = self.header(transaction, key)?;
            headers.push(index);
            let own = &self.template.programs[program].outline.parts[0];
            let references = self.template.references.iter().filter(|it| it.1 == *own);
            renamed.extend(references.filter_map(|it| Some((it.0.clone(), id.clone()?))));
        }
        if !self.is_empty() && !runs_on {
            combined::begin(&mut root, &renamed, true);
        }
        if self.computes_apart() {
            self.place_properties(transaction, &record.properties)?;
            root = self.compute(transaction, root, &headers, first_note)?;
        }
        match self.roots.last_mut() {
            Some(previous) if runs_on => run_on(previous),
            Some(previous) => combined::end(previous),
            None => self.properties = record.properties,
        }
        self.roots.push(root);
        Ok(())
    }

    fn assemble(
        &mut self,
        transaction: &mut Transaction,
        program: usize,
        part: &str,
        trace: &str,
    ) -> Result<Xml, Error> {
        let body_round = self.copies[0].round(RECORDS);
        let copies = &mut self.copies[program];
        copies.begin_round(RECORDS);
        copies.body_round = body_round;
        let made = assemble(transaction, copies, part, trace, &mut self.size)?;
        self.notes.extend(made.notes);
        self.values.extend(made.values.into_iter().rev());
        Ok(made.root)
    }

    fn header(
        &mut self,
        transaction: &mut Transaction,
        key: HeaderKey,
    ) -> Result<(usize, Option<String>), Error> {
        if let Some(made) = self.made.get(&key) {
            return Ok(made.clone());
        }
        let own = &self.template.programs[key.program].outline.parts[0];
        let (part, id) = if self.is_empty() {
            (own.clone(), None)
        } else {
            let (part, id) = combined::add_header_like(transaction, own, self.made.len())?;
            (part, Some(id))
        };
        let root = self.assemble(transaction, key.program, &part, &key.trace)?;
        let made = (self.headers.len(), id);
        self.headers.push((part, root));
        self.made.insert(key, made.clone());
        Ok(made)
    }

    /// Puts the latest record in the document, updates its fields, and takes it out again.
    fn compute(
        &mut self,
        transaction: &mut Transaction,
        root: Xml,
        headers: &[usize],
        first_note: usize,
    ) -> Result<Xml, Error> {
        let main = transaction.document().main.clone();
        place_root(transaction, &main, root)?;
        for &index in headers {
            let (part, root) = &self.headers[index];
            place_root(transaction, part, root.clone())?;
        }
        let notes = self.notes.split_off(first_note);
        let ids = notes
            .iter()
            .map(|(part, note)| (part.clone(), note.number("id")));
        let ids = HashSet::<_>::from_iter(ids);
        self.place_notes(transaction, notes)?;

        update_all(transaction, transaction.context.time)?;

        for &index in headers {
            let (part, root) = &mut self.headers[index];
            *root = transaction.element(part, ROOT)?.into();
            transaction.prune(part, |_| true)?;
        }
        for part in &self.template.programs[0].outline.parts[1..] {
            let is_own = |id| ids.contains(&(part.clone(), id));
            let all = transaction.element(part, ROOT)?.children().iter();
            let own = all.filter(|note: &&Element| is_own(note.w_number("id")));
            (self.notes).extend(own.map(|note| (part.clone(), note.into())));
            transaction.prune(part, |note| is_own(note.number("id")))?;
        }
        Ok(transaction.element(&main, ROOT)?.into())
    }

    pub fn finish(mut self, transaction: &mut Transaction) -> Result<(), Error> {
        // The template's own values go. No one record speaks for a combined file.
        for (binding, value) in &self.values {
            if let Some(datum) = Data::new(transaction.document()).datum(binding) {
                let value = if self.is_combining { "" } else { &**value };
                bound_data::write(transaction, &datum, value)?;
            }
        }
        let mut roots = std::mem::take(&mut self.roots).into_iter();
        let mut root = roots.next().expect("a record was added");
        for mut later in roots {
            root.ensure("body")
                .nodes_mut()
                .append(later.ensure("body").nodes_mut());
        }
        let main = transaction.document().main.clone();
        for (part, root) in [(main, root)].into_iter().chain(self.headers.drain(..)) {
            place_root(transaction, &part, root)?;
        }
        let notes = std::mem::take(&mut self.notes);
        self.place_notes(transaction, notes)?;
        self.place_properties(transaction, &self.properties)
    }

    /// Finishes the document, and computes the fields that are still to be computed. An edit does
    /// not need this, since it computes them after its batch.
    pub fn finish_with_fields(self, transaction: &mut Transaction) -> Result<(), Error> {
        let has_fields = self.template.source > Source::Nothing && !self.computes_apart();
        self.finish(transaction)?;
        if has_fields || !transaction.new_fields.is_empty() {
            update_all(transaction, transaction.context.time)?;
        }
        Ok(())
    }

    /// A note takes the place of the template's with its id, if there is one.
    fn place_notes(
        &self,
        transaction: &mut Transaction,
        mut notes: Vec<Draft>,
    ) -> Result<(), Error> {
        for part in &self.template.programs[0].outline.parts[1..] {
            let own = notes.extract_if(.., |(own, _)| own == part);
            transaction.modify(part, ROOT, |_, root| {
                let nodes = root.nodes_mut();
                let places =
                    HashMap::<_, _>::from_iter(nodes.iter().map(|it| it.number("id")).zip(0..));
                for (_, note) in own {
                    match places.get(&note.number("id")) {
                        Some(&index) => nodes[index] = note,
                        None => nodes.push(note),
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn place_properties(
        &self,
        transaction: &mut Transaction,
        texts: &[String],
    ) -> Result<(), Error> {
        for ((part, name, _), text) in self.template.properties.iter().zip(texts) {
            transaction.modify(part, ROOT, |_, root| {
                for node in (root.nodes_mut().iter_mut()).filter(|it| it.name().1 == *name) {
                    *node = Xml::new(node.name().0, name).text(text);
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

/// Readies a record of a directory for the next to follow it. Their tables join, as in Word.
fn run_on(root: &mut Xml) {
    let body = root.ensure("body");
    body.remove("sectPr");
    if let [.., table, last] = body.nodes()
        && table.is("tbl")
        && last.is("p")
        && is_blank(last)
    {
        let marks = body.nodes_mut().pop().expect("it was just seen");
        let marks = marks
            .nodes()
            .iter()
            .filter(|mark| is_range_mark(mark.tag()));
        body.nodes_mut().extend(marks.cloned());
    }
}

fn place_root(transaction: &mut Transaction, part: &str, mut root: Xml) -> Result<(), Error> {
    drop_halves(&mut root);
    let length = transaction.element(part, ROOT)?.children().len();
    let content = std::mem::take(root.nodes_mut());
    transaction.rewrite(&Span::new(part, ROOT, 0..length), content)
}

impl Evaluated {
    /// Whether the record has content that building could still refuse.
    pub fn may_fail(&self) -> bool {
        self.traces
            .iter()
            .flat_map(|it| trace::read(it))
            .any(|event| match event {
                Some(Event::Text(text)) => check_characters(text).is_err(),
                Some(Event::Markdown(_) | Event::Image { .. } | Event::Fill { .. }) | None => true,
                Some(_) => false,
            })
    }
}
