//! Gives each character its font and glyph.

use std::sync::Arc;

use docx::wml::color::Rgb;
use docx::wml::properties::{FontSlot, RunProperties, Script, Toggle};
use docx::wml::sections::Grid;
use docx::wml::units::Points;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Atom, Class, Object, Run, Shaped, bidi, break_opportunities, complex};
use crate::Error;
use crate::drawing::Graphic;
use crate::engine::Engine;
use crate::fonts::{FontId, Region, Set, Style, is_east_asian};
use crate::math::Equation;
use crate::model::{Break, Content, Format, Paragraph, Ruby};
use crate::page::{Fixed, Frame, Item, Point, Size, Tag};

const SMALL_CAPITALS: f32 = 0.8;
/// How far scripts are shifted, as shares of the size of the text.
const SUPERSCRIPT_RAISE: f32 = 0.34;
const SUBSCRIPT_DROP: f32 = 0.11;
/// The rule above footnotes is two inches long.
const SEPARATOR_WIDTH: Points = 144.0;
/// The text of an atom that stands for no character.
const OBJECT: char = '\u{FFFC}';

struct Builder<'e, 'a> {
    engine: &'e mut Engine<'a>,
    shaped: Shaped,
    grid: Grid,
    span: usize,
    /// The runs whose glyphs depend on their neighbours.
    contextual: Vec<u32>,
}

pub fn shape(engine: &mut Engine, paragraph: &Paragraph, grid: Grid) -> Result<Shaped, Error> {
    let length = (paragraph.spans.iter()).map(|span| match &span.content {
        Content::Text(text) => text.len(),
        _ => 1,
    });
    let length = length.sum();
    let mut builder = Builder {
        engine,
        shaped: Shaped {
            text: String::with_capacity(length),
            atoms: Vec::with_capacity(length),
            ..Shaped::default()
        },
        grid,
        span: 0,
        contextual: Vec::new(),
    };
    for (index, span) in paragraph.spans.iter().enumerate() {
        builder.span = index;
        builder.content(&span.content, &span.format)?;
    }
    let Builder {
        mut shaped,
        mut contextual,
        ..
    } = builder;
    break_opportunities::mark(&mut shaped, paragraph);
    if engine.rules.half_width_spaces {
        break_opportunities::widen_spaces(&mut shaped);
    }
    bidi::split_by_level(&mut shaped, paragraph, &mut contextual);
    complex::reshape(engine, &mut shaped, paragraph, &contextual);
    fit_text(&mut shaped, paragraph);
    Ok(shaped)
}

/// Spreads or narrows the runs that are to have a given width (ECMA-376 17.3.2.14).
fn fit_text(shaped: &mut Shaped, paragraph: &Paragraph) {
    let fit_of = |run: &Run| paragraph.spans[run.span].format.properties.fit;
    if shaped.runs.iter().all(|run| fit_of(run).is_none()) {
        return;
    }
    let fit = |atom: &Atom| fit_of(&shaped.runs[atom.run as usize]);
    for atoms in shaped
        .atoms
        .chunk_by_mut(|left, right| fit(left) == fit(right))
    {
        let own: Points = atoms.iter().map(|atom| atom.advance).sum();
        let Some((_, width)) = fit(&atoms[0]).filter(|_| own > 0.0) else {
            continue;
        };
        let gaps = atoms.len() - 1;
        for (index, atom) in atoms.iter_mut().enumerate() {
            atom.opens_line &= index == 0;
            if width < own {
                atom.advance *= width / own;
                atom.look.stretch = Fixed::new(atom.look.stretch.get() * width / own);
            } else if index < gaps {
                atom.advance += (width - own) / gaps as f32;
            }
        }
    }
}

/// Word's sizes are whole half-points.
fn scaled(size: Points, factor: f32) -> Points {
    ((size * factor * 2.0).round() / 2.0).max(0.5)
}

fn class_of(character: char) -> Class {
    match character {
        ' ' => Class::Space,
        '!'..='~' => Class::Letter,
        '\t' => Class::Tab,
        '\u{AD}' => Class::SoftHyphen,
        '\u{3000}' | '\u{2002}' | '\u{2003}' | '\u{2005}' => Class::Space,
        '、' | '。' | '，' | '．' | '：' | '；' | '・' | '（' | '）' | '［' | '］' | '｛'
        | '｝' => Class::WidePunctuation,
        '〈'..='】' | '〔'..='〛' => Class::WidePunctuation,
        '\u{34F}'
        | '\u{61C}'
        | '\u{200B}'..='\u{200F}'
        | '\u{2028}'..='\u{202E}'
        | '\u{2060}'..='\u{206F}' => Class::Invisible,
        '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | OBJECT | '\u{E0000}'..='\u{E01EF}' => {
            Class::Invisible
        }
        _ if character.is_control() => Class::Invisible,
        _ if is_east_asian(character) => Class::Wide,
        _ => Class::Letter,
    }
}

impl Engine<'_> {
    pub(super) fn font_of(&mut self, format: &Format, slot: FontSlot) -> FontId {
        *format.fonts[slot as usize].get_or_init(|| {
            let properties = &format.properties;
            let toggles = match slot {
                FontSlot::Complex => [Toggle::BoldComplex, Toggle::ItalicComplex],
                _ => [Toggle::Bold, Toggle::Italic],
            };
            let [bold, italic] = toggles.map(|toggle| properties.has(toggle));
            let region = properties
                .east_asian_language
                .as_deref()
                .and_then(Region::of_language);
            (self.fonts).select(
                properties.font(slot),
                Style { bold, italic },
                region.unwrap_or_default(),
            )
        })
    }
}

impl Builder<'_, '_> {
    fn content(&mut self, content: &Content, format: &Format) -> Result<(), Error> {
        match content {
            Content::Text(text) if text.is_ascii() || !text.chars().any(is_combining_mark) => {
                self.text(text, format)
            }
            Content::Text(text) => self.text(&String::from_iter(text.nfc()), format),
            Content::Field(field) => {
                let value = self.engine.field_value(field);
                self.text(&value, format);
            }
            Content::AlignmentTab { .. } => self.text("\t", format),
            Content::Break(kind) => self.blank(format, Class::Break(*kind), 0.0),
            Content::Footnote(_) | Content::Anchor(_) | Content::Float(_) => {
                self.blank(format, Class::Invisible, 0.0)
            }
            Content::Inline(graphic) => self.graphic(graphic, format)?,
            Content::Ruby(ruby) => self.ruby(ruby, format)?,
            Content::Equation(equation) => self.equation(equation, format)?,
            Content::Separator { is_full } => {
                let width = if *is_full {
                    self.engine.sheet.column_width
                } else {
                    SEPARATOR_WIDTH
                };
                let mut frame = Frame::default();
                let rule = Item::Rectangle(Size::new(width, 0.6), Rgb::BLACK);
                frame.push(Point::new(0.0, -0.3 * format.properties.size), rule);
                self.blank(format, Class::Object, 0.0);
                let run = self.shaped.runs.last().expect("it was just added");
                self.give_object(frame, run.ascent, run.descent);
            }
        }
        Ok(())
    }

    fn graphic(&mut self, graphic: &Graphic, format: &Format) -> Result<(), Error> {
        let [left, top, right, bottom] = graphic.effects;
        let below = bottom + graphic.depth;
        let mut frame = Frame::default();
        let (painted, size) = self.engine.paint_graphic(graphic)?;
        frame.push_group(
            Point::new(left, -size.height - bottom + graphic.depth),
            painted,
            Tag::Inherited,
        );
        let width = if graphic.share_of_line.is_some() {
            0.0
        } else {
            left + size.width + right
        };
        self.blank(format, Class::Object, width);
        self.give_object(
            frame,
            top + size.height + below - 2.0 * graphic.depth,
            graphic.depth,
        );
        Ok(())
    }

    fn ruby(&mut self, ruby: &Ruby, format: &Format) -> Result<(), Error> {
        let (base, base_width, base_height) = self.engine.single_line(&ruby.base)?;
        let (reading, reading_width, reading_height) = self.engine.single_line(&ruby.reading)?;
        let width = base_width.max(reading_width);
        let mut frame = Frame::default();
        frame.push_group(
            Point::new((width - base_width) / 2.0, 0.0),
            base,
            Tag::Inherited,
        );
        frame.push_group(
            Point::new((width - reading_width) / 2.0, -ruby.raise),
            reading,
            Tag::Inherited,
        );
        self.blank(format, Class::Object, width);
        self.give_object(
            frame,
            ruby.raise + reading_height.ascent,
            base_height.descent,
        );
        Ok(())
    }

    fn equation(&mut self, equation: &Equation, format: &Format) -> Result<(), Error> {
        let lines = self.engine.set_equation(equation, format)?;
        for (index, pieces) in lines.into_iter().enumerate() {
            if index > 0 {
                self.blank(format, Class::Break(Break::Line), 0.0);
            }
            for piece in pieces {
                let mut frame = Frame::default();
                frame.push_group(Point::ZERO, piece.frame, Tag::Node(equation.node));
                self.blank(format, Class::Object, piece.width);
                self.give_object(frame, piece.ascent, piece.descent);
            }
        }
        Ok(())
    }

    fn give_object(&mut self, frame: Frame, ascent: Points, descent: Points) {
        let frame = Arc::new(frame);
        let run = self
            .shaped
            .runs
            .last_mut()
            .expect("the object's atom has a run");
        run.object = Some(Object {
            frame,
            ascent,
            descent,
        });
    }

    /// Adds an atom that has no glyph, in a run of its own.
    fn blank(&mut self, format: &Format, class: Class, advance: Points) {
        let font = self.engine.font_of(format, FontSlot::Ascii);
        let set = self.engine.fonts.set(font, ' ');
        self.open_run(&set, &format.properties, format.properties.size, false);
        self.push(OBJECT, class, &set, advance, 1.0);
    }

    fn open_run(&mut self, set: &Set, properties: &RunProperties, nominal: Points, is_small: bool) {
        let heights = self.engine.fonts.heights(set.font);
        let (size, shift) = match properties.script {
            Script::Baseline => (nominal, 0.0),
            Script::Superscript => (
                scaled(nominal, heights.script_size),
                SUPERSCRIPT_RAISE * nominal,
            ),
            Script::Subscript => (
                scaled(nominal, heights.script_size),
                -SUBSCRIPT_DROP * nominal,
            ),
        };
        let border = properties.border.extent();
        self.shaped.runs.push(Run {
            span: self.span,
            font: set.font,
            drawn: set.drawn,
            size: set.zoom
                * if is_small {
                    scaled(size, SMALL_CAPITALS)
                } else {
                    size
                },
            raise: shift + properties.position,
            ascent: heights.ascent * nominal + properties.position + border,
            descent: heights.descent * nominal - properties.position + border,
            level: 0,
            object: None,
        });
    }

    fn push(&mut self, character: char, class: Class, set: &Set, advance: Points, scale: f32) {
        self.shaped.atoms.push(Atom {
            advance,
            look: set.look(scale),
            text: self.shaped.text.len() as u32,
            run: self.shaped.runs.len() as u32 - 1,
            class,
            opens_line: false,
        });
        self.shaped.text.push(character);
    }

    fn text(&mut self, text: &str, format: &Format) {
        let properties = &format.properties;
        let all_capitals = properties.has(Toggle::Caps);
        let small_capitals = properties.has(Toggle::SmallCaps) && !all_capitals;
        let mut previous = None;
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            if !(all_capitals || small_capitals) {
                self.character(character, format, false, &mut previous);
                if let Some((last @ ' '..='~', set, _)) = &mut previous {
                    let rest = characters.as_str();
                    characters = rest[self.extend_plainly(rest, properties, last, set)..].chars();
                }
                continue;
            }
            let is_small = small_capitals && (character.is_lowercase() || character == ' ');
            // Word keeps one character for one, so that ß stays as it is.
            let capital = character.to_uppercase();
            let capital = if capital.len() == 1 {
                capital.last().unwrap_or(character)
            } else {
                character
            };
            self.character(capital, format, is_small, &mut previous);
        }
    }

    /// Adds the plain characters with which `text` begins to the run of `last`, which is ASCII and
    /// was set as `set`. Returns their number. This does for them what [`Self::character`] would.
    fn extend_plainly(
        &mut self,
        text: &str,
        properties: &RunProperties,
        last: &mut char,
        set: &Set,
    ) -> usize {
        let (fonts, shaped) = (&self.engine.fonts, &mut self.shaped);
        let run = shaped.runs.len() as u32 - 1;
        let is_simple = properties.scale == 1.0
            && self.grid.character_space.is_none()
            && properties.slot_of(*last) == FontSlot::Ascii;
        let Some(table) = fonts.plain_after(set).filter(|_| is_simple) else {
            return 0;
        };
        let kerns = properties.kerns_at(properties.size);
        let may_be_native =
            self.contextual.last() == Some(&run) || !(kerns || properties.ligatures);
        let plain = |byte: u8| *table.get(usize::from(byte))?;
        let is_taken = |byte| plain(byte).is_some_and(|it| may_be_native || !it.is_native);
        let taken = &text[..text.bytes().take_while(|&byte| is_taken(byte)).count()];

        let (em, first) = (shaped.runs[run as usize].size, shaped.atoms.len());
        let atom = |(byte, text)| {
            let plain = plain(byte).expect("it was taken");
            Atom {
                advance: plain.advance * em + properties.spacing,
                look: plain.look,
                text,
                run,
                class: if byte == b' ' {
                    Class::Space
                } else {
                    Class::Letter
                },
                opens_line: false,
            }
        };
        let offsets = shaped.text.len() as u32..u32::MAX;
        shaped.atoms.extend(taken.bytes().zip(offsets).map(atom));
        shaped.text.push_str(taken);
        if kerns {
            for (before, byte) in shaped.atoms[first - 1..].iter_mut().zip(taken.bytes()) {
                let left = std::mem::replace(last, byte.into());
                if plain(byte).is_some_and(|it| !it.is_native) {
                    before.advance += fonts.kerning(set.font, left, *last) * em;
                }
            }
        }
        *last = taken.chars().next_back().unwrap_or(*last);
        taken.len()
    }

    /// Adds one character. `previous` holds the character before it in this span, how that was set,
    /// and whether it was a small capital.
    #[inline]
    fn character(
        &mut self,
        given: char,
        format: &Format,
        is_small: bool,
        previous: &mut Option<(char, Set, bool)>,
    ) {
        let properties = &format.properties;
        let mut class = class_of(given);
        let slot = properties.slot_of(given);
        let font = self.engine.font_of(format, slot);
        let is_blank = matches!(class, Class::Tab | Class::SoftHyphen | Class::Invisible);
        let drawn = match given {
            _ if is_blank => ' ',
            '\u{2011}' => '-',
            _ => given,
        };
        let set = match *previous {
            Some((_, set, _)) if is_blank => set,
            _ => self.engine.fonts.set(font, drawn),
        };
        let nominal = if slot == FontSlot::Complex {
            properties.complex_size
        } else {
            properties.size
        };
        let before = previous.filter(|(_, before, small)| {
            (before.font, before.drawn, before.zoom, *small)
                == (set.font, set.drawn, set.zoom, is_small)
        });
        if before.is_none() {
            self.open_run(&set, properties, nominal, is_small);
        }
        *previous = Some((given, set, is_small));
        let run = self.shaped.runs.len() - 1;
        let em = self.shaped.runs[run].size * properties.scale;

        let kerns = properties.kerns_at(nominal) && class != Class::Wide;
        let is_contextual =
            (set.is_native && (kerns || properties.ligatures) && class == Class::Letter)
                || (!given.is_ascii() && complex::needs_shaping(given));
        if is_contextual && self.contextual.last() != Some(&(run as u32)) {
            self.contextual.push(run as u32);
        }
        if let Some((left, ..)) = before.filter(|_| kerns && !set.is_native) {
            let last = self
                .shaped
                .atoms
                .last_mut()
                .expect("a character came before");
            last.advance += self.engine.fonts.kerning(set.font, left, given) * em;
        }
        if class == Class::Letter && slot == FontSlot::EastAsian && set.advance >= 1.0 {
            class = if "‘’“”".contains(given) {
                Class::WidePunctuation
            } else {
                Class::Wide
            };
        }
        let mut advance = set.advance * em + properties.spacing;
        match self.grid.character_space {
            Some(space) if self.grid.snaps_characters && set.advance >= 1.0 => {
                let pitch = (self.engine.model.default_format.properties.size + space).max(1.0);
                advance = (advance / pitch - 0.001).ceil() * pitch;
            }
            Some(space) if !self.grid.snaps_characters => {
                advance += if set.advance >= 1.0 {
                    space
                } else {
                    space / 2.0
                }
            }
            _ => {}
        }
        let meaning = self.engine.fonts.meaning(set.font, given);
        self.push(
            meaning,
            class,
            &set,
            if is_blank { 0.0 } else { advance },
            properties.scale,
        );
    }
}
