//! The formatting of paragraphs (ECMA-376 17.3.1).

use std::collections::BTreeMap;

use super::border::{Borders, shading};
use crate::wml::color::Rgb;
use crate::wml::theme::Theme;
use crate::wml::units::Points;
use crate::xml::{Element, Ns};

/// Word keeps no more tab stops than this for a paragraph.
const MAX_TABS: usize = 64;

/// The attributes of a `w:framePr` (ECMA-376 17.3.1.11).
const FRAME_ATTRIBUTES: [&str; 14] = [
    "dropCap", "lines", "w", "h", "hRule", "hSpace", "vSpace", "wrap", "hAnchor", "vAnchor", "x",
    "y", "xAlign", "yAlign",
];

/// `Start` is the left of a paragraph that runs from left to right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Alignment {
    #[default]
    Start,
    Center,
    End,
    Justified,
    /// Justified between all characters, in the last line too.
    Distributed,
}

impl Alignment {
    pub fn named(name: &str) -> Self {
        match name {
            "center" => Self::Center,
            "right" | "end" => Self::End,
            "both" | "lowKashida" | "mediumKashida" | "highKashida" => Self::Justified,
            "distribute" | "thaiDistribute" => Self::Distributed,
            _ => Self::Start,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineSpacing {
    Multiple(f32),
    AtLeast(Points),
    Exactly(Points),
}

/// The space before or after a paragraph.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gap {
    pub length: Points,
    /// The gap in lines. Unless this is zero, it supersedes the length.
    pub lines: f32,
    /// Whether the gap is automatic, as in HTML. That supersedes both the length and the lines.
    pub automatic: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Indent {
    pub length: Points,
    /// The indent in characters. Unless this is zero, it supersedes the length.
    pub characters: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TabKind {
    Start,
    Center,
    End,
    Decimal,
    /// A vertical rule, at which no tab stops.
    Bar,
}

/// The character that fills a tab.
pub type Leader = Option<char>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TabStop {
    pub position: Points,
    pub kind: TabKind,
    pub leader: Leader,
}

impl TabStop {
    /// The leader of a `w:tab` or a `w:ptab`.
    pub fn leader_of(element: &Element) -> Leader {
        match &*element.w_attribute("leader")? {
            "dot" => Some('.'),
            "hyphen" => Some('-'),
            "underscore" | "heavy" => Some('_'),
            "middleDot" => Some('·'),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ParagraphProperties {
    pub alignment: Alignment,
    pub right_to_left: bool,
    pub start: Indent,
    pub end: Indent,
    /// This is negative for a hanging indent.
    pub first_line: Indent,
    pub before: Gap,
    pub after: Gap,
    line: Points,
    line_rule: LineRule,
    pub contextual_spacing: bool,
    pub keep_with_next: bool,
    pub keep_lines: bool,
    pub page_break_before: bool,
    pub widow_control: bool,
    /// The tab stops, from left to right.
    pub tabs: Vec<TabStop>,
    pub borders: Borders,
    pub shading: Option<Rgb>,
    /// The attributes of its frame, which are inherited one by one. Empty if it is in none.
    pub frame: BTreeMap<&'static str, String>,
    /// The outline level, counted from 0. Body text has none.
    pub outline_level: Option<u8>,
    pub snap_to_grid: bool,
    pub suppress_hyphens: bool,
    pub suppress_line_numbers: bool,
    /// The East Asian rules on which characters may begin and end a line.
    pub kinsoku: bool,
    /// When off, a line may break within a Latin word.
    pub word_wrap: bool,
    /// Whether East Asian punctuation may stand beyond the end of a line.
    pub hanging_punctuation: bool,
    /// Whether a gap parts East Asian characters from Latin letters, and from digits.
    pub space_beside_letters: bool,
    pub space_beside_digits: bool,
    /// Whether its indents change sides on even pages.
    pub mirrors_indents: bool,
}

impl Default for ParagraphProperties {
    fn default() -> Self {
        Self {
            alignment: Alignment::Start,
            right_to_left: false,
            start: Indent::default(),
            end: Indent::default(),
            first_line: Indent::default(),
            before: Gap::default(),
            after: Gap::default(),
            line: 12.0,
            line_rule: LineRule::Auto,
            contextual_spacing: false,
            keep_with_next: false,
            keep_lines: false,
            page_break_before: false,
            widow_control: true,
            tabs: Vec::new(),
            borders: Borders::default(),
            shading: None,
            frame: BTreeMap::new(),
            outline_level: None,
            snap_to_grid: true,
            suppress_hyphens: false,
            suppress_line_numbers: false,
            kinsoku: true,
            word_wrap: true,
            hanging_punctuation: true,
            space_beside_letters: true,
            space_beside_digits: true,
            mirrors_indents: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LineRule {
    Auto,
    AtLeast,
    Exact,
}

/// A number that is written in hundredths.
fn hundredths(element: &Element, attribute: &str) -> Option<f32> {
    Some(element.w_number(attribute)?.clamp(-30_000, 30_000) as f32 / 100.0)
}

impl ParagraphProperties {
    /// Lays a `w:pPr` over these.
    pub fn apply(&mut self, layer: &Element, theme: &Theme) {
        for child in layer.children().iter().filter(|it| it.ns() == Ns::W) {
            match child.local() {
                "jc" => {
                    self.alignment = Alignment::named(&child.w_attribute("val").unwrap_or_default())
                }
                "bidi" => self.right_to_left = child.is_on(),
                "ind" => self.apply_indents(child),
                "spacing" => self.apply_spacing(child),
                "contextualSpacing" => self.contextual_spacing = child.is_on(),
                "keepNext" => self.keep_with_next = child.is_on(),
                "keepLines" => self.keep_lines = child.is_on(),
                "pageBreakBefore" => self.page_break_before = child.is_on(),
                "widowControl" => self.widow_control = child.is_on(),
                "tabs" => self.apply_tabs(child),
                "pBdr" => self.borders.apply(child, theme),
                "shd" => self.shading = shading(child, theme),
                "framePr" => {
                    let given = |name| Some((name, child.w_attribute(name)?.into_owned()));
                    (self.frame).extend(FRAME_ATTRIBUTES.into_iter().filter_map(given));
                }
                "outlineLvl" => {
                    let level = child.w_number("val").filter(|it| (0..9).contains(it));
                    self.outline_level = level.map(|level| level as u8);
                }
                "snapToGrid" => self.snap_to_grid = child.is_on(),
                "suppressAutoHyphens" => self.suppress_hyphens = child.is_on(),
                "suppressLineNumbers" => self.suppress_line_numbers = child.is_on(),
                "kinsoku" => self.kinsoku = child.is_on(),
                "wordWrap" => self.word_wrap = child.is_on(),
                "overflowPunct" => self.hanging_punctuation = child.is_on(),
                "autoSpaceDE" => self.space_beside_letters = child.is_on(),
                "autoSpaceDN" => self.space_beside_digits = child.is_on(),
                "mirrorIndents" => self.mirrors_indents = child.is_on(),
                _ => {}
            }
        }
    }

    pub fn line_spacing(&self) -> LineSpacing {
        match self.line_rule {
            _ if self.line < 0.0 => LineSpacing::Exactly(-self.line),
            LineRule::AtLeast => LineSpacing::AtLeast(self.line),
            _ if self.line == 0.0 => LineSpacing::Multiple(1.0),
            LineRule::Exact => LineSpacing::Exactly(self.line),
            // A line is 240, which as twips is twelve points.
            LineRule::Auto => LineSpacing::Multiple(self.line / 12.0),
        }
    }

    pub fn set_line_spacing(&mut self, spacing: LineSpacing) {
        (self.line_rule, self.line) = match spacing {
            LineSpacing::Multiple(lines) => (LineRule::Auto, lines * 12.0),
            LineSpacing::AtLeast(height) => (LineRule::AtLeast, height),
            LineSpacing::Exactly(height) => (LineRule::Exact, height),
        };
    }

    fn apply_indents(&mut self, element: &Element) {
        for (indent, names) in [
            (
                &mut self.start,
                ["left", "start", "leftChars", "startChars"],
            ),
            (&mut self.end, ["right", "end", "rightChars", "endChars"]),
        ] {
            let length = names[..2].iter().find_map(|name| element.w_points(name));
            let characters = names[2..].iter().find_map(|name| hundredths(element, name));
            indent.length = length.unwrap_or(indent.length);
            indent.characters = characters.unwrap_or(indent.characters);
        }
        // ECMA-376 17.3.1.12: a hanging indent supersedes a first-line one.
        let first = &mut self.first_line;
        let hanging = element.w_points("hanging").map(|length| -length);
        first.length = (hanging.or(element.w_points("firstLine"))).unwrap_or(first.length);
        let hanging = hundredths(element, "hangingChars").map(|count| -count);
        let characters = hanging.or(hundredths(element, "firstLineChars"));
        first.characters = characters.unwrap_or(first.characters);
    }

    fn apply_spacing(&mut self, element: &Element) {
        for (gap, [length, lines, automatic]) in [
            (
                &mut self.before,
                ["before", "beforeLines", "beforeAutospacing"],
            ),
            (&mut self.after, ["after", "afterLines", "afterAutospacing"]),
        ] {
            gap.length = element.w_points(length).unwrap_or(gap.length).max(0.0);
            gap.lines = hundredths(element, lines).unwrap_or(gap.lines).max(0.0);
            gap.automatic = element.w_flag(automatic).unwrap_or(gap.automatic);
        }
        let line = element.w_points("line");
        self.line = line.unwrap_or(self.line);
        self.line_rule = match element.w_attribute("lineRule").as_deref() {
            Some("exact") => LineRule::Exact,
            Some("atLeast") => LineRule::AtLeast,
            None if line.is_none() => self.line_rule,
            _ => LineRule::Auto,
        };
    }

    fn apply_tabs(&mut self, element: &Element) {
        for tab in element.children_named(Ns::W, "tab") {
            let Some(position) = tab.w_points("pos") else {
                continue;
            };
            self.tabs.retain(|stop| stop.position != position);
            let kind = match tab.w_attribute("val").as_deref() {
                Some("clear") => continue,
                _ if self.tabs.len() == MAX_TABS => continue,
                Some("center") => TabKind::Center,
                Some("right" | "end") => TabKind::End,
                Some("decimal") => TabKind::Decimal,
                Some("bar") => TabKind::Bar,
                _ => TabKind::Start,
            };
            let place = self.tabs.partition_point(|stop| stop.position < position);
            let leader = TabStop::leader_of(tab);
            let stop = TabStop {
                position,
                kind,
                leader,
            };
            self.tabs.insert(place, stop);
        }
    }
}
