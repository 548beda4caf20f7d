//! The one matcher behind `find` and `replace`: text or an expression, across runs, within a paragraph.

use std::ops::Range;
use std::rc::Rc;

use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};

use super::{Block, FieldId, Member, Paragraph, PieceKind, RunOn, Symbols, each_block};
use crate::limits::{MAX_CONTEXT, MAX_PATTERN_BYTES};
use crate::xml::{Element, check_characters, normalize_line_ends};
use crate::{BlockId, Error, Story};

/// Stands for what is visible and is not text. No needle can hold it, so no match crosses it.
pub const BARRIER: char = '\0';
/// The characters shown on each side of a match.
pub const CONTEXT: usize = 30;
/// The characters shown of a long match or needle.
const QUOTED: usize = 120;

pub struct Needle {
    text: String,
    finder: Finder<'static>,
    pattern: Option<Regex>,
    /// Whether the text is that pattern.
    is_expression: bool,
}

/// How a text is to be matched.
#[derive(Clone, Copy, Default)]
pub struct Matching {
    pub regex: bool,
    pub ignore_case: bool,
    pub exact: bool,
}

/// What Word and typesetters put in place of a character that is on the keyboard.
fn typeset_forms(typed: char) -> &'static str {
    match typed {
        ' ' => "\u{A0}\u{2007}\u{202F}",
        '\'' => "‘’‚",
        '"' => "“”„",
        _ => "",
    }
}

/// The character on the keyboard that stands for this one.
pub fn typed_form(character: char) -> char {
    let mut typed = [' ', '\'', '"'].into_iter();
    let typed = typed.find(|typed| typeset_forms(*typed).contains(character));
    typed.unwrap_or(character)
}

impl Needle {
    pub fn new(text: &str) -> Result<Self, Error> {
        if text.is_empty() {
            return Err(Error::invalid_operation("the text to find is empty"));
        }
        check_characters(text)?;
        let text = normalize_line_ends(text);
        let finder = Finder::new(&text).into_owned();
        Ok(Self {
            text,
            finder,
            pattern: None,
            is_expression: false,
        })
    }

    pub fn matching(text: &str, how: Matching) -> Result<Self, Error> {
        let mut needle = Self::new(text)?;
        let forms = |typed| if how.exact { "" } else { typeset_forms(typed) };
        if !how.regex && !how.ignore_case && text.chars().all(|typed| forms(typed).is_empty()) {
            return Ok(needle);
        }
        let spell = |typed: char| match forms(typed) {
            "" => regex::escape(typed.encode_utf8(&mut [0; 4])),
            others => format!("[{typed}{others}]"),
        };
        let source = if how.regex {
            text.to_owned()
        } else {
            needle.text.chars().map(spell).collect()
        };
        let pattern = RegexBuilder::new(&source)
            .case_insensitive(how.ignore_case)
            .size_limit(MAX_PATTERN_BYTES)
            .build();
        match pattern {
            Ok(pattern) => needle.pattern = Some(pattern),
            Err(error) if how.regex || how.ignore_case => {
                return Err(Error::invalid_operation(error.to_string()));
            }
            // A text that is too long for a pattern was pasted and not typed, so it is matched
            // exactly.
            Err(_) => {}
        }
        needle.is_expression = how.regex;
        Ok(needle)
    }

    /// Respells a match of plain text with the spaces and quotes that were typed. It gives nothing
    /// if the match has those already.
    pub fn as_typed(&self, found: &str) -> Option<String> {
        let spell = |(own, typed)| {
            if typeset_forms(typed).contains(own) {
                typed
            } else {
                own
            }
        };
        let typed = String::from_iter(found.chars().zip(self.text.chars()).map(spell));
        (!self.is_expression && typed != found).then_some(typed)
    }

    /// Refuses a `$` that names no group of the expression, and so would stand for nothing.
    pub fn check_groups(&self, with: &str) -> Result<(), Error> {
        let Some(pattern) = self.pattern.as_ref().filter(|_| self.is_expression) else {
            return Ok(());
        };
        for rest in with.replace("$$", "").split('$').skip(1) {
            let braced = rest.strip_prefix('{').and_then(|it| it.split_once('}'));
            let is_outside = |it: char| !it.is_ascii_alphanumeric() && it != '_';
            let name = braced
                .map(|it| it.0)
                .or(rest.split(is_outside).next())
                .unwrap_or_default();
            let is_known = name
                .parse()
                .is_ok_and(|index: usize| index < pattern.captures_len())
                || pattern.capture_names().any(|own| own == Some(name));
            if !name.is_empty() && !is_known {
                let message = format!("the expression has no group {}", quote(name));
                return Err(Error::invalid_operation(message)
                    .with_hint("write $$ for a dollar sign, and ${1} before a letter or digit"));
            }
        }
        Ok(())
    }

    /// Returns `with` with the groups of the match `found` in place of `$1` and the like. It gives
    /// nothing unless the needle is an expression.
    pub fn expand(&self, text: &str, found: &Range<usize>, with: &str) -> Option<String> {
        let pattern = self.pattern.as_ref().filter(|_| self.is_expression)?;
        let mut expanded = String::new();
        pattern
            .captures_at(text, found.start)?
            .expand(with, &mut expanded);
        Some(expanded)
    }

    /// Finds what people and models take for the same text: other letter case, quotes, dashes and
    /// spaces, or with Markdown's marks and a list label left in.
    pub fn loosened(&self) -> Option<Self> {
        const ALIKE: [&str; 3] = ["'‘’‚`´ʼ", "\"“”„«»", "-‐‑‒–—−"];
        let text =
            (self.text.len() <= MAX_CONTEXT && !self.is_expression).then_some(self.text.trim())?;
        let is_label = |word: &str| {
            word.len() <= 8
                && (word.ends_with(['.', ')', '#']) || !word.contains(char::is_alphabetic))
        };
        let mut words = text.split_whitespace().peekable();
        let label = words.next_if(|it| is_label(it) && *it != text);
        let spell = |word: &str| -> String {
            let spell = |it: char| match ALIKE.iter().find(|set| set.contains(it)) {
                Some(set) => format!("[{}]", regex::escape(set)),
                None if "*_\\".contains(it) => regex::escape(&it.to_string()) + "?",
                None => regex::escape(&it.to_string()),
            };
            word.chars().map(spell).collect()
        };
        let label = label.map(|it| format!(r"(?:{}\s+)?", spell(it)));
        let words = Vec::from_iter(words.map(spell)).join(r"\s+");
        let how = Matching {
            regex: true,
            ignore_case: true,
            exact: false,
        };
        Self::matching(&format!("{}{words}", label.unwrap_or_default()), how).ok()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The matches in `text`, from the left and without overlap.
    pub fn find_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let literal = self
            .pattern
            .is_none()
            .then(|| self.finder.find_iter(text.as_bytes()));
        let literal = literal
            .into_iter()
            .flatten()
            .map(|start| start..start + self.text.len());
        let matched = self.pattern.iter().flat_map(|it| it.find_iter(text));
        literal.chain(matched.filter(|it| !it.is_empty()).map(|it| it.range()))
    }
}

/// The text of a paragraph, and where each stretch of it is stored.
#[derive(Default)]
pub struct Haystack<'a> {
    pub text: String,
    pub segments: Vec<Segment<'a>>,
    /// The stored paragraphs, each with the byte at which its text starts.
    members: Vec<(usize, Member<'a>)>,
}

pub struct Segment<'a> {
    pub range: Range<usize>,
    pub element: &'a Element,
    pub field: Option<FieldId>,
    pub symbols: Option<Rc<Symbols>>,
}

impl<'a> Haystack<'a> {
    pub fn load(&mut self, paragraph: &Paragraph<'a>) {
        self.text.clear();
        self.segments.clear();
        self.members.clear();
        for (index, piece) in paragraph.pieces.iter().enumerate() {
            if index == 0 || !paragraph.members.is_empty() {
                let member = paragraph.member_at(index);
                (self.members).extend((member.start == index).then_some((self.text.len(), member)));
            }
            match piece.kind {
                PieceKind::Text(element) => {
                    let start = self.text.len();
                    self.text.push_str(&piece.text);
                    self.segments.push(Segment {
                        range: start..self.text.len(),
                        element,
                        field: piece.field,
                        symbols: piece.symbols.clone(),
                    });
                }
                PieceKind::Fixed => self.text.push(BARRIER),
                // People quote a sentence without its note marks and pictures.
                _ => {}
            }
        }
    }

    /// The stored paragraph that holds the byte at `offset`.
    pub fn block_at(&self, offset: usize) -> Option<BlockId> {
        let begun = self.members.partition_point(|(start, _)| *start <= offset);
        self.members[..begun].last()?.1.id()
    }

    /// The bytes at the start that are a drop cap.
    pub fn drop_cap(&self) -> usize {
        match self.members[..] {
            [(_, first), (end, _), ..] if first.run_on == Some(RunOn::DropCap) => end,
            _ => 0,
        }
    }

    pub fn context(&self, range: &Range<usize>) -> String {
        self.around(range, CONTEXT)
    }

    pub fn around(&self, range: &Range<usize>, context: usize) -> String {
        let before = &self.text[..range.start];
        let before = match before.char_indices().rev().nth(context) {
            Some((cut, dropped)) => format!("…{}", &before[cut + dropped.len_utf8()..]),
            None => before.to_owned(),
        };
        let found = shorten(&self.text[range.clone()], QUOTED);
        let after = shorten(&self.text[range.end..], context);
        format!("{before}{found}{after}").replace(BARRIER, " ")
    }
}

pub fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// A client's text as an error message shows it.
pub fn quote(text: &str) -> String {
    format!("{:?}", shorten(text, QUOTED))
}

/// Visits each paragraph that is shown, in tables and text boxes too, with its story.
pub fn each_paragraph<'a, S: Copy + From<Story>>(
    blocks: &[Block<'a>],
    story: S,
    visit: &mut impl FnMut(&Paragraph<'a>, S),
) {
    each_block(blocks, Story::Body, &mut |block, own| {
        if let Block::Paragraph(paragraph) = block {
            visit(
                paragraph,
                if own == Story::TextBox {
                    own.into()
                } else {
                    story
                },
            );
        }
    });
}
