//! Writes the redline of the content of paragraphs.

use std::ops::Range;

use super::lines::Line;
use super::tokens::{Atom, Kind, Stream, Token, text_boxes};
use super::words::{Passage, shared};
use super::{Comparer, Fate};
use crate::Error;
use crate::wml::controls::fill::unbind;
use crate::wml::names::{is_ignorable, is_properties};
use crate::wml::notes::NoteKind;
use crate::wml::runs::text;
use crate::xml::{Element, Xml, descend};

/// A run that is being written.
struct Run<'a> {
    source: &'a Element,
    /// The old version's run, if its formatting was another.
    former: Option<&'a Element>,
    content: Vec<Xml>,
    text: String,
}

/// What has been written of some paragraphs.
struct Writer<'a> {
    lines: Vec<Line<'a>>,
    line: Line<'a>,
    /// The fate of `nodes` and `run`, which follow what the line has.
    fate: Fate,
    nodes: Vec<Xml>,
    run: Option<Run<'a>>,
}

impl Default for Writer<'_> {
    fn default() -> Self {
        Self {
            lines: Vec::new(),
            line: Line::default(),
            fate: Fate::Kept,
            nodes: Vec::new(),
            run: None,
        }
    }
}

impl Run<'_> {
    fn end_text(&mut self) {
        if !self.text.is_empty() {
            self.content.push(text(&std::mem::take(&mut self.text)));
        }
    }

    fn push(&mut self, leaf: Xml) {
        self.end_text();
        self.content.push(leaf);
    }
}

/// Some atoms of one version.
type Part<'p, 'a> = (&'p Stream<'a>, Range<usize>);

fn atoms_of(tokens: &[Token]) -> Range<usize> {
    let ends = tokens.first().zip(tokens.last());
    ends.map_or(0..0, |(first, last)| first.atoms.start..last.atoms.end)
}

impl<'a> Comparer<'a, '_> {
    /// The redline of paragraphs that are versions of each other, but may be split differently.
    pub(super) fn paragraphs(
        &mut self,
        old: &[&'a Element],
        new: &[&'a Element],
    ) -> Result<Vec<Line<'a>>, Error> {
        let old = Stream::of_paragraphs(&self.old, old);
        let new = Stream::of_paragraphs(&self.new, new);
        let mut writer = Writer::default();
        self.passage(
            &mut writer,
            (&old, 0..old.atoms.len()),
            (&new, 0..new.atoms.len()),
            0,
        )?;
        Ok(writer.lines)
    }

    /// Writes one end of a move. What the paragraph lost is deleted where it was, and what it
    /// gained is inserted where it is.
    pub(super) fn moved(
        &mut self,
        fate: Fate,
        (old, new): (&'a Element, &'a Element),
    ) -> Result<Line<'a>, Error> {
        let mut writer = Writer {
            line: Line::new(fate, if fate.is_in_old() { old } else { new }),
            ..Writer::default()
        };
        let (mut before, mut after) = (Stream::default(), Stream::default());
        before.add(&self.old, old);
        after.add(&self.new, new);
        let earlier = before.tokens(&self.old, 0..before.atoms.len(), 0, &self.changed_fields);
        let later = after.tokens(&self.new, 0..after.atoms.len(), 0, &self.changed_fields);
        let old = Passage {
            stream: &before,
            tokens: &earlier,
        };
        let new = Passage {
            stream: &after,
            tokens: &later,
        };
        let stretches = shared(&old, &new, false).into_iter();
        let (own, edited) = match fate {
            Fate::MovedFrom => (old, Fate::Deleted),
            _ => (new, Fate::Inserted),
        };
        let mut next = 0;
        for (from, to) in stretches {
            let same = if fate.is_in_old() { from } else { to };
            let changed = atoms_of(&own.tokens[next..same.start]);
            self.copy(&mut writer, edited, (own.stream, changed))?;
            next = same.end;
            self.copy(&mut writer, fate, (own.stream, atoms_of(&own.tokens[same])))?;
        }
        let markers = atoms_of(own.tokens).end..own.stream.atoms.len();
        self.copy(&mut writer, Fate::Kept, (own.stream, markers))?;
        self.flush(&mut writer)?;
        Ok(writer.line)
    }

    /// `depth` is the number of fields around it.
    fn passage(
        &mut self,
        writer: &mut Writer<'a>,
        (before, from): Part<'_, 'a>,
        (after, to): Part<'_, 'a>,
        depth: usize,
    ) -> Result<(), Error> {
        let earlier = before.tokens(&self.old, from, depth, &self.changed_fields);
        let later = after.tokens(&self.new, to.clone(), depth, &self.changed_fields);
        let old = Passage {
            stream: before,
            tokens: &earlier,
        };
        let new = Passage {
            stream: after,
            tokens: &later,
        };
        let mut next = (0, 0);
        for (from, to) in shared(&old, &new, true) {
            self.copy(
                writer,
                Fate::Deleted,
                (before, atoms_of(&earlier[next.0..from.start])),
            )?;
            self.copy(
                writer,
                Fate::Inserted,
                (after, atoms_of(&later[next.1..to.start])),
            )?;
            next = (from.end, to.end);
            for (old, new) in earlier[from].iter().zip(&later[to]) {
                self.keep(writer, (before, old), (after, new), depth)?;
            }
        }
        let markers = later.last().map_or(to.start, |last| last.atoms.end)..to.end;
        self.copy(writer, Fate::Kept, (after, markers))
    }

    /// Writes atoms as one version has them.
    fn copy(
        &mut self,
        writer: &mut Writer<'a>,
        fate: Fate,
        (stream, atoms): Part<'_, 'a>,
    ) -> Result<(), Error> {
        for atom in &stream.atoms[atoms] {
            match *atom {
                Atom::Text(run, ref range) => {
                    self.open(writer, fate, run, None)?.text += &stream.text[range.clone()];
                }
                Atom::Leaf(run, leaf) => self.open(writer, fate, run, None)?.push(leaf.into()),
                Atom::Node(node) => self.push(writer, fate, node.into())?,
                // Word's notes to itself would only cut a change in two.
                Atom::Marker(_, note) if is_ignorable(note.local()) => {}
                Atom::Marker(Some(run), mark) => {
                    self.open(writer, Fate::Kept, run, None)?.push(mark.into());
                }
                Atom::Marker(None, mark) => self.push(writer, Fate::Kept, mark.into())?,
                Atom::End(paragraph) => {
                    let [old, new] = [fate.is_in_old(), fate.is_in_new()];
                    self.end_line(writer, old.then_some(paragraph), new.then_some(paragraph))?;
                }
            }
        }
        Ok(())
    }

    /// Writes a token that both versions have, with the changes within it.
    fn keep(
        &mut self,
        writer: &mut Writer<'a>,
        (before, old): (&Stream<'a>, &Token),
        (after, new): (&Stream<'a>, &Token),
        depth: usize,
    ) -> Result<(), Error> {
        let first = |stream: &Stream<'a>, token: &Token| {
            let mut atoms = stream.atoms[token.atoms.clone()].iter();
            atoms
                .find(|atom| !matches!(atom, Atom::Marker(..)))
                .cloned()
        };
        let firsts = first(before, old).zip(first(after, new));
        match (&old.kind, &new.kind) {
            (Kind::Text(_), Kind::Text(_)) => {
                return self.keep_text(
                    writer,
                    (before, old.atoms.clone()),
                    (after, new.atoms.clone()),
                );
            }
            (Kind::Field(from), Kind::Field(to)) => {
                self.copy(writer, Fate::Kept, (after, new.atoms.start..to.start))?;
                self.passage(
                    writer,
                    (before, from.clone()),
                    (after, to.clone()),
                    depth + 1,
                )?;
                return self.copy(writer, Fate::Kept, (after, to.end..new.atoms.end));
            }
            _ => self.copy(
                writer,
                Fate::Kept,
                (after, new.atoms.start..new.atoms.end - 1),
            )?,
        }
        let is_same = old.key == new.key;
        match firsts {
            Some((Atom::End(old), Atom::End(new))) => self.end_line(writer, Some(old), Some(new)),
            Some((Atom::Leaf(former, old), Atom::Leaf(run, new))) => {
                let leaf = if is_same {
                    new.into()
                } else {
                    self.object(old, new)?
                };
                self.open(writer, Fate::Kept, run, Some(former))?.push(leaf);
                Ok(())
            }
            Some((Atom::Node(old), Atom::Node(new))) => {
                let node = if is_same {
                    new.into()
                } else {
                    self.wrapper(old, new)?
                };
                self.push(writer, Fate::Kept, node)
            }
            _ => unreachable!("tokens with the same key are of the same kind"),
        }
    }

    /// Writes the same text in pieces, each of which has one formatting in either version.
    fn keep_text(
        &mut self,
        writer: &mut Writer<'a>,
        (before, from): Part<'_, 'a>,
        (after, to): Part<'_, 'a>,
    ) -> Result<(), Error> {
        let mut formers = before.atoms[from].iter().filter_map(|atom| match atom {
            Atom::Text(run, range) => Some((*run, range.len())),
            _ => None,
        });
        let mut former = formers.next();
        for at in to {
            let Atom::Text(run, mut range) = after.atoms[at].clone() else {
                self.copy(writer, Fate::Kept, (after, at..at + 1))?;
                continue;
            };
            while let Some((old, left)) = former.filter(|_| !range.is_empty()) {
                let length = left.min(range.len());
                let piece = &after.text[range.start..][..length];
                self.open(writer, Fate::Kept, run, Some(old))?.text += piece;
                range.start += length;
                former = (left > length)
                    .then_some((old, left - length))
                    .or_else(|| formers.next());
            }
        }
        Ok(())
    }

    /// Compares the note that a mark refers to, or the text boxes in a drawing.
    fn object(&mut self, old: &'a Element, new: &'a Element) -> Result<Xml, Error> {
        let mut object = Xml::from(new);
        if let Some(kind) = NoteKind::referred_to_by(new.local())
            && let Some((part, note)) = self.new.note(kind, new)
        {
            let (from, former) = self.old.note(kind, old).unzip();
            let parts = (from.unwrap_or_default(), part, part);
            let content = self.in_parts(parts, |this| this.children(former, Some(note), None))?;
            self.set_note(part, note, content);
        }
        for (from, to) in text_boxes(old).iter().zip(text_boxes(new)) {
            let content = self.children(descend(old, from), descend(new, &to), None)?;
            let own = to
                .iter()
                .fold(&mut object, |node, &at| &mut node.nodes_mut()[at]);
            *own.nodes_mut() = content;
        }
        Ok(object)
    }

    /// Compares what a link, a content control or the like holds.
    fn wrapper(&mut self, old: &'a Element, new: &'a Element) -> Result<Xml, Error> {
        let (mut before, mut after) = (Stream::default(), Stream::default());
        before.add(&self.old, old.w("sdtContent").unwrap_or(old));
        after.add(&self.new, new.w("sdtContent").unwrap_or(new));
        let (mut writer, changes) = (Writer::default(), self.transaction.result.changes.len());
        let (from, to) = (0..before.atoms.len(), 0..after.atoms.len());
        self.passage(&mut writer, (&before, from), (&after, to), 0)?;
        self.flush(&mut writer)?;
        let mut wrapper = Xml::from(new);
        if self.transaction.result.changes.len() > changes {
            unbind(&mut wrapper);
        }
        let holder = if wrapper.is("sdt") {
            wrapper.ensure("sdtContent")
        } else {
            &mut wrapper
        };
        holder
            .nodes_mut()
            .retain(|child| is_properties(child.tag()));
        holder.nodes_mut().append(&mut writer.line.content);
        Ok(wrapper)
    }

    /// The run to which content of `source` is added. `former` is its run in the old version.
    fn open<'w>(
        &mut self,
        writer: &'w mut Writer<'a>,
        fate: Fate,
        source: &'a Element,
        former: Option<&'a Element>,
    ) -> Result<&'w mut Run<'a>, Error> {
        let former = former
            .filter(|former| self.old.format(former.w("rPr")) != self.new.format(source.w("rPr")));
        let identities = |source: &Element, former: Option<&Element>| {
            (source.identity(), former.map(Element::identity))
        };
        let open = writer
            .run
            .as_ref()
            .map(|run| identities(run.source, run.former));
        if writer.fate != fate {
            self.flush(writer)?;
            writer.fate = fate;
        } else if open != Some(identities(source, former)) {
            self.end_run(writer)?;
        }
        Ok(writer.run.get_or_insert_with(|| Run {
            source,
            former,
            content: Vec::new(),
            text: String::new(),
        }))
    }

    fn push(&mut self, writer: &mut Writer<'a>, fate: Fate, node: Xml) -> Result<(), Error> {
        if writer.fate != fate {
            self.flush(writer)?;
            writer.fate = fate;
        }
        self.end_run(writer)?;
        writer.nodes.push(node);
        Ok(())
    }

    fn end_run(&mut self, writer: &mut Writer<'a>) -> Result<(), Error> {
        let Some(mut run) = writer.run.take() else {
            return Ok(());
        };
        run.end_text();
        let own = run.source.w("rPr");
        let properties = match run.former {
            Some(former) => self.revised("rPr", former.w("rPr"), own)?,
            None => own.map(Xml::from),
        };
        let mut node = Xml::from(run.source).shell();
        *node.nodes_mut() = properties.into_iter().chain(run.content).collect();
        writer.nodes.push(node);
        Ok(())
    }

    fn flush(&mut self, writer: &mut Writer<'a>) -> Result<(), Error> {
        self.end_run(writer)?;
        if !writer.nodes.is_empty() {
            let nodes = self.mark(writer.fate, std::mem::take(&mut writer.nodes))?;
            writer.line.add(writer.fate, nodes);
        }
        Ok(())
    }

    fn end_line(
        &mut self,
        writer: &mut Writer<'a>,
        old: Option<&'a Element>,
        new: Option<&'a Element>,
    ) -> Result<(), Error> {
        self.flush(writer)?;
        (writer.line.old, writer.line.new) = (old, new);
        writer.lines.push(std::mem::take(&mut writer.line));
        Ok(())
    }
}
