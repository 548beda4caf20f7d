//! Fills one line as Word does: greedily, a word at a time.

use std::hint::select_unpredictable;

use docx::wml::properties::{Alignment, TabKind, TabStop};
use docx::wml::units::Points;

use super::{Atom, Class, Ending, Indents, Line, Shaped, TabWidth, break_opportunities, tabs};
use crate::engine::Engine;
use crate::model::{Break, Paragraph};

const TOLERANCE: Points = 0.02;
/// From Word 2013 on, a justified line may narrow its spaces by this share to take in a word.
const SPACE_SHRINK: f32 = 0.25;
/// A longer word is not hyphenated.
const MAX_HYPHENATED: usize = 40;

/// The room for a line. Lengths count from the edge of the column at which lines begin.
#[derive(Clone, Copy)]
pub struct Measure {
    pub start: Points,
    pub end: Points,
    pub column: Points,
    pub indents: Indents,
    /// Whether a floating object narrows it. A word that is too long then waits for a wider line.
    pub is_narrowed: bool,
    pub may_hyphenate: bool,
}

impl Measure {
    pub fn new(column: Points, indents: Indents, is_first: bool) -> Self {
        Self {
            start: indents.start + if is_first { indents.first_line } else { 0.0 },
            end: column - indents.end,
            column,
            indents,
            is_narrowed: false,
            may_hyphenate: true,
        }
    }

    pub fn endless(indents: Indents, is_first: bool) -> Self {
        Self::new(Points::INFINITY, indents, is_first)
    }
}

/// The text since the last tab.
#[derive(Clone, Copy)]
struct Stretch {
    /// Where the last tab begins, or where the line does if it has no tab.
    origin: Points,
    stop: Option<TabStop>,
    is_decimal: bool,
    width: Points,
    /// The width up to the end of its last visible atom.
    inked: Points,
    /// The width before its decimal separator.
    whole: Option<Points>,
    /// The width of the spaces within `inked`, and then that of the blank halves of its
    /// punctuation.
    spaces: Points,
    blanks: Points,
}

impl Stretch {
    fn new(origin: Points, stop: Option<TabStop>) -> Self {
        Self {
            origin,
            stop,
            is_decimal: stop.is_some_and(|stop| stop.kind == TabKind::Decimal),
            width: 0.0,
            inked: 0.0,
            whole: None,
            spaces: 0.0,
            blanks: 0.0,
        }
    }

    fn tab_width(&self, width: Points) -> Points {
        let Some(stop) = self.stop else {
            return 0.0;
        };
        let before_stop = match stop.kind {
            TabKind::Center => width / 2.0,
            TabKind::End => width,
            TabKind::Decimal => self.whole.unwrap_or(width),
            TabKind::Start | TabKind::Bar => 0.0,
        };
        (stop.position - self.origin - before_stop).max(0.0)
    }

    fn end(&self, width: Points) -> Points {
        self.origin + self.tab_width(width) + width
    }

    #[inline(always)]
    fn add(&mut self, atom: &Atom, shaped: &Shaped) {
        if self.is_decimal && self.whole.is_none() && ends_whole_number(atom, shaped) {
            self.whole = Some(self.width);
        }
        // Without branches, since no processor can foresee where a word ends.
        let is_visible = atom.class.is_visible();
        let gap = (self.width - self.inked).max(0.0);
        self.spaces += select_unpredictable(is_visible & (self.inked > 0.0), gap, 0.0);
        self.width += atom.advance;
        self.inked = select_unpredictable(is_visible, self.width, self.inked);
        if atom.class == Class::WidePunctuation {
            self.blanks += atom.advance / 2.0;
        }
    }
}

/// Whether a decimal tab lines up on this atom.
fn ends_whole_number(atom: &Atom, shaped: &Shaped) -> bool {
    let follows_digit = shaped.text[..atom.text as usize].ends_with(|it: char| it.is_ascii_digit());
    let character = shaped.character(atom);
    character == '.' || (follows_digit && !character.is_ascii_digit() && character != ',')
}

struct Fitter<'f, 'a> {
    engine: &'f mut Engine<'a>,
    paragraph: &'f Paragraph,
    shaped: &'f Shaped,
    measure: &'f Measure,
    line: Line,
    stretch: Stretch,
}

/// Fits the line that begins with the atom `from`. It takes at least one atom, unless it is
/// narrowed or the paragraph has no more.
pub fn fit_line(
    engine: &mut Engine,
    paragraph: &Paragraph,
    shaped: &Shaped,
    from: usize,
    measure: &Measure,
) -> Line {
    let start = measure.start
        - if from == 0 {
            label_overhang(paragraph, shaped)
        } else {
            0.0
        };
    let mut fitter = Fitter {
        engine,
        paragraph,
        shaped,
        measure,
        line: Line {
            atoms: from..from,
            ending: Ending::Paragraph,
            start,
            end: start,
            limit: measure.end,
            tabs: Vec::new(),
        },
        stretch: Stretch::new(start, None),
    };
    fitter.line.ending = fitter.fill();
    fitter.close_stretch(fitter.stretch.inked);
    fitter.line
}

/// How far before the first line's indent its label begins.
fn label_overhang(paragraph: &Paragraph, shaped: &Shaped) -> Points {
    let share = match paragraph.label.as_ref().map(|label| label.alignment) {
        Some(Alignment::Center) => 0.5,
        Some(Alignment::End) => 1.0,
        _ => return 0.0,
    };
    let label = shaped
        .atoms
        .iter()
        .take_while(|atom| paragraph.is_in_label(shaped.runs[atom.run as usize].span));
    share * label.map(|atom| atom.advance).sum::<Points>()
}

impl Fitter<'_, '_> {
    fn fill(&mut self) -> Ending {
        let atoms = &self.shaped.atoms;
        while let Some(atom) = atoms.get(self.line.atoms.end) {
            let ending = match atom.class {
                Class::Break(kind) => Some(self.take_break(kind)),
                Class::Tab => (!self.take_tab(atom)).then_some(Ending::Wrapped),
                _ => self.take_word(),
            };
            if let Some(ending) = ending {
                return ending;
            }
        }
        Ending::Paragraph
    }

    fn take_break(&mut self, kind: Break) -> Ending {
        self.line.atoms.end += 1;
        let rest = &self.shaped.atoms[self.line.atoms.end..];
        if kind == Break::Page && rest.iter().all(|atom| atom.class == Class::Invisible) {
            self.line.atoms.end += rest.len();
        }
        Ending::Break(kind)
    }

    fn close_stretch(&mut self, width: Points) {
        if let Some(tab) = self.line.tabs.last_mut() {
            tab.width = self.stretch.tab_width(width);
        }
        self.line.end = self.stretch.end(width);
    }

    /// Returns false if the tab has to begin the next line.
    fn take_tab(&mut self, atom: &Atom) -> bool {
        let position = self.stretch.end(self.stretch.width);
        let span = self.shaped.runs[atom.run as usize].span;
        let rules = &self.engine.rules;
        let (mut stop, is_named) =
            tabs::next_stop(rules, self.paragraph, span, position, self.measure);
        if stop.position > self.line.limit + TOLERANCE {
            let is_past_column = stop.position > self.measure.column + TOLERANCE;
            if is_named && !self.measure.is_narrowed && !is_past_column {
                self.line.limit = self.measure.column;
            } else if is_named && !self.measure.is_narrowed && !rules.is_modern {
                // Older versions let a line that has such a tab run on into the margin.
                self.line.limit = stop
                    .position
                    .max(self.engine.sheet.size.width - self.engine.sheet.text.left);
            } else if is_named && stop.kind != TabKind::Start {
                stop.position = self.line.limit;
            } else if !self.line.atoms.is_empty() {
                return false;
            } else {
                stop.position = self.line.limit;
            }
        }
        self.close_stretch(self.stretch.width);
        self.line.tabs.push(TabWidth {
            atom: self.line.atoms.end,
            width: 0.0,
            leader: stop.leader,
        });
        self.stretch = Stretch::new(position, Some(stop));
        self.line.atoms.end += 1;
        true
    }

    fn overflow(&self, stretch: &Stretch) -> Points {
        stretch.end(stretch.inked) - self.line.limit - TOLERANCE
    }

    /// Takes the atoms up to the next place where a line may begin, or else ends the line.
    fn take_word(&mut self) -> Option<Ending> {
        let (atoms, first) = (&self.shaped.atoms, self.line.atoms.end);
        let (mut longer, mut end) = (self.stretch, first);
        // Nothing lets a line overflow by its own width, so the rest of a huge word is not read.
        let hopeless = 2.0 * (self.line.limit - self.line.start).max(0.0) + 50.0;
        while let Some(atom) = atoms
            .get(end)
            .filter(|_| end == first || longer.inked <= hopeless)
        {
            if end > first
                && (atom.opens_line || matches!(atom.class, Class::Tab | Class::Break(_)))
            {
                break;
            }
            longer.add(atom, self.shaped);
            end += 1;
        }
        let is_blank = longer.inked == self.stretch.inked;
        if is_blank
            || self.overflow(&longer) <= 0.0
            || self.can_squeeze(&longer, &atoms[first..end])
        {
            (self.stretch, self.line.atoms.end) = (longer, end);
            return None;
        }
        if self.hyphenate(first..end) {
            return Some(Ending::Hyphenated);
        }
        let taken = &atoms[self.line.atoms.clone()];
        let has_content = taken
            .iter()
            .any(|atom| atom.class.is_visible() || atom.class == Class::Space);
        // A word that no line could hold stays with the label or tab before it.
        let follows_tab = taken.last().is_some_and(|atom| atom.class == Class::Tab);
        let is_too_long = longer.inked > self.measure.end - self.measure.indents.start
            && atoms[first].class != Class::Object;
        let is_alone = !has_content || (follows_tab && is_too_long);
        if is_alone && !self.measure.is_narrowed {
            return self.take_part_of_word(end);
        }
        let ends_softly = taken
            .last()
            .is_some_and(|atom| atom.class == Class::SoftHyphen);
        Some(if ends_softly {
            self.add_hyphen()
        } else {
            Ending::Wrapped
        })
    }

    /// Whether a word that overflows is taken all the same, by narrowing what is blank.
    fn can_squeeze(&self, longer: &Stretch, word: &[Atom]) -> bool {
        let (format, rules) = (&self.paragraph.format, &self.engine.rules);
        let mut excess = self.overflow(longer);
        let last = word.iter().rfind(|atom| atom.class.is_visible());
        let is_justified = matches!(
            format.alignment,
            Alignment::Justified | Alignment::Distributed
        );
        // From Word 2013 on, only a justified line gives way for East Asian punctuation.
        let gives_way = is_justified || (rules.compresses_punctuation && !rules.is_modern);
        if let Some(last) = last.filter(|_| gives_way) {
            if format.hanging_punctuation
                && break_opportunities::may_hang(self.shaped.character(last))
            {
                excess -= last.advance;
            }
            if rules.compresses_punctuation {
                excess -= longer.blanks.min(last.advance / 2.0);
            }
        }
        if excess <= 0.0 {
            return true;
        }
        if !(rules.is_modern || rules.compresses_punctuation)
            || !is_justified
            || excess > SPACE_SHRINK * longer.spaces
        {
            return false;
        }
        // It does so only where narrowing costs less than half of what widening would.
        let slack = -self.overflow(&self.stretch);
        excess / longer.spaces < 0.5 * slack / self.stretch.spaces.max(TOLERANCE)
    }

    /// Takes as much of a word as fits, and at least a cluster.
    fn take_part_of_word(&mut self, end: usize) -> Option<Ending> {
        let atoms = &self.shaped.atoms;
        let inked = self.stretch.inked;
        while self.line.atoms.end < end {
            let (index, mut longer) = (self.line.atoms.end, self.stretch);
            longer.add(&atoms[index], self.shaped);
            let has_some = self.stretch.inked > inked;
            let opens_cluster = has_some && atoms[index].text != atoms[index - 1].text;
            if opens_cluster && atoms[index].class.is_visible() && self.overflow(&longer) > 0.0 {
                return Some(Ending::Wrapped);
            }
            (self.stretch, self.line.atoms.end) = (longer, index + 1);
        }
        None
    }

    fn hyphen_width(&mut self, atom: usize) -> Points {
        let run = &self.shaped.runs[self.shaped.atoms[atom].run as usize];
        self.engine.fonts.set(run.font, '-').advance * run.size
    }

    fn add_hyphen(&mut self) -> Ending {
        self.stretch.inked = self.stretch.width + self.hyphen_width(self.line.atoms.end - 1);
        Ending::Hyphenated
    }

    /// Takes the longest start of a word that fits with a hyphen, if the document asks for that.
    fn hyphenate(&mut self, word: std::ops::Range<usize>) -> bool {
        let Some(rules) = self.engine.rules.hyphenation else {
            return false;
        };
        let is_wanted = self.measure.may_hyphenate && !self.paragraph.format.suppress_hyphens;
        if !is_wanted || self.line.limit - self.stretch.end(self.stretch.width) < rules.zone {
            return false;
        }
        let shaped = self.shaped;
        let (start, end) = (
            shaped.text_offset(word.start) as usize,
            shaped.text_offset(word.end) as usize,
        );
        let text = shaped.text[start..end].trim_start_matches(|it: char| !it.is_alphabetic());
        let mut offset = end - text.len();
        let letters = text
            .split(|it: char| !it.is_alphabetic())
            .next()
            .unwrap_or_default();
        let span = &self.paragraph.spans[shaped.runs[shaped.atoms[word.start].run as usize].span];
        let code = span
            .format
            .properties
            .language
            .as_deref()
            .unwrap_or("en")
            .as_bytes()
            .first_chunk();
        let language =
            code.and_then(|code| hypher::Lang::from_iso(code.map(|it| it.to_ascii_lowercase())));
        let is_exempt = letters.len() > MAX_HYPHENATED
            || (!rules.capitals && !letters.contains(char::is_lowercase));
        let Some(language) = language.filter(|_| !is_exempt) else {
            return false;
        };
        let (mut longer, mut index, mut best) = (self.stretch, word.start, None);
        let syllables = hypher::hyphenate(letters, language);
        for syllable in syllables.clone().take(syllables.len().saturating_sub(1)) {
            offset += syllable.len();
            while (shaped.text_offset(index) as usize) < offset {
                longer.add(&shaped.atoms[index], shaped);
                index += 1;
            }
            if index < word.end && self.overflow(&longer) + self.hyphen_width(index - 1) <= 0.0 {
                best = Some((longer, index));
            }
        }
        let Some(best) = best else {
            return false;
        };
        (self.stretch, self.line.atoms.end) = best;
        self.add_hyphen();
        true
    }
}
