//! Sets fractions, scripts and the other objects, by the rules of OpenType's MATH table. Lengths
//! in em are Cambria Math's.

use docx::wml::units::Points;

use super::row::{self, Setter, Size};
use super::signs::{Pen, STROKE};
use super::symbols::{Alphabet, is_integral};
use super::{Anchor, Argument, FractionKind, MathBox, Object, Scripts, Term};
use crate::Error;
use crate::model::Format;
use crate::page;

/// The height of a fraction's bar, about which delimiters and operators are centred.
const AXIS: f32 = 0.286;
const RULE: f32 = 0.065;
const THIN_SPACE: f32 = 1.0 / 6.0;
/// A delimiter is the font's own character around anything up to this height.
const PLAIN_DELIMITER: f32 = 1.2;
/// The sign of a root grows by these steps.
const RADICALS: [f32; 5] = [0.96, 1.24, 2.23, 3.33, 4.46];
const ROW_PITCH: f32 = 1.172;

/// The setter, with the formatting and the size of the object that is being set.
struct Context<'s, 'e, 'a> {
    setter: &'s mut Setter<'e, 'a>,
    format: &'s Format,
    size: Size,
    em: Points,
}

type Set = Result<MathBox, Error>;

impl Setter<'_, '_> {
    pub fn object(&mut self, object: &Object, format: &Format, size: Size) -> Set {
        let mut context = Context {
            setter: self,
            format,
            size,
            em: size.em(format),
        };
        context.object(object)
    }
}

impl Context<'_, '_, '_> {
    fn object(&mut self, object: &Object) -> Set {
        match object {
            Object::Fraction(kind, over, under) => self.fraction(*kind, over, under),
            Object::Scripts(base, scripts) => {
                let base = self.argument(base)?;
                self.scripts(base, scripts, false)
            }
            Object::Prescripts(base, scripts) => {
                let base = self.argument(base)?;
                self.scripts(base, scripts, true)
            }
            Object::Limits(base, limits) => {
                let base = self.argument(base)?;
                self.limits(base, limits)
            }
            Object::Radical { degree, base } => self.radical(degree.as_ref(), base),
            Object::Nary {
                sign,
                limits,
                stacks_limits,
                grows,
                base,
            } => self.nary(*sign, limits, *stacks_limits, *grows, base),
            Object::Delimited {
                signs,
                grows,
                is_centered,
                parts,
            } => self.delimited(*signs, *grows, *is_centered, parts),
            Object::Function(name, base) => self.function(name, base),
            Object::Accent(sign, base) => self.accent(*sign, base),
            Object::Spanned {
                sign,
                is_above,
                is_operator,
                base,
            } => self.spanned(*sign, *is_above, *is_operator, base),
            Object::Box(base) => self.argument(base),
            Object::Bordered { lines, base } => self.bordered(lines, base),
            Object::Matrix {
                rows,
                shares,
                anchor,
            } => self.matrix(rows, shares, *anchor),
            Object::Array(rows, anchor) => self.array(rows, *anchor),
            Object::Phantom {
                is_shown,
                keeps,
                base,
            } => self.phantom(*is_shown, *keeps, base),
        }
    }

    fn argument(&mut self, argument: &Argument) -> Set {
        self.setter.argument(argument, self.size)
    }

    fn pen(&self) -> Pen {
        Pen::new(self.em, self.setter.color(self.format))
    }

    fn symbol(&mut self, sign: char) -> MathBox {
        (self.setter).symbol(sign, Alphabet::PLAIN, self.format, self.size)
    }

    /// Sets a sign of some height, centred on `level`. It is the path `drawn` if there is one, or
    /// else the enlarged glyph.
    fn stretched(
        &mut self,
        sign: char,
        drawn: Option<MathBox>,
        height: f32,
        level: f32,
    ) -> MathBox {
        let Some(drawn) = drawn else {
            let scale = (height / self.em).max(1.0);
            let mut glyph = self.symbol(sign).scaled(scale.min(1.6), scale);
            glyph.descent = 0.2 * self.em * scale;
            return glyph.raised(level - AXIS * self.em * scale);
        };
        let mut drawn = drawn.raised(level - height / 2.0);
        (self.setter).stand_for(sign, &mut drawn, self.format, self.em);
        drawn
    }

    fn fraction(&mut self, kind: FractionKind, over: &Argument, under: &Argument) -> Set {
        let (em, is_large) = (self.em, self.size.is_large);
        let size = match kind {
            FractionKind::Linear | FractionKind::Skewed => self.size,
            _ if is_large => self.size.compact(),
            _ => self.size.smaller(1),
        };
        let over = self.setter.argument(over, size)?;
        let under = self.setter.argument(under, size.cramped())?;
        let [raise, drop, gap] = match (kind, is_large) {
            (FractionKind::Bar, true) => [0.757, 0.669, 0.127],
            (FractionKind::Bar, false) => [0.586, 0.503, 0.065],
            (FractionKind::NoBar, true) => [0.757, 0.669, 0.39],
            (FractionKind::NoBar, false) => [0.459, 0.39, 0.195],
            _ => return Ok(self.slashed(over, under, kind == FractionKind::Skewed)),
        }
        .map(|length| length * em);
        let mut fraction = MathBox::blank(over.width.max(under.width));
        if kind == FractionKind::NoBar {
            let lack = (gap - (raise - over.descent + drop - under.ascent)).max(0.0);
            fraction.center(over, raise + lack / 2.0);
            fraction.center(under, -drop - lack / 2.0);
            return Ok(fraction);
        }
        let (bottom, top) = ((AXIS - RULE / 2.0) * em, (AXIS + RULE / 2.0) * em);
        let raise = raise.max(top + gap + over.descent);
        let drop = drop.max(under.ascent + gap - bottom);
        let bar = page::Size::new(fraction.width, top - bottom);
        fraction.center(over, raise);
        fraction.rule(0.0, bottom, bar, self.setter.color(self.format));
        fraction.center(under, -drop);
        Ok(fraction)
    }

    fn slashed(&mut self, over: MathBox, under: MathBox, is_skewed: bool) -> MathBox {
        let (em, axis) = (self.em, AXIS * self.em);
        let (raise, drop, tuck) = if is_skewed {
            (axis + over.descent, under.ascent - axis, 0.08 * em)
        } else {
            (0.0, 0.0, 0.0)
        };
        let top = (over.ascent + raise).max(under.ascent - drop).max(0.7 * em);
        let bottom = (under.descent + drop).max(over.descent - raise);
        let height = top + bottom.max(0.15 * em);
        let slash = self.pen().delimiter('/', height);
        let slash = self.stretched('/', slash, height, top - height / 2.0);
        let mut fraction = over.raised(raise);
        fraction.append(slash, -tuck);
        fraction.place(under, fraction.width - tuck, -drop);
        fraction
    }

    /// Sets the lower script and the upper one.
    fn both(&mut self, scripts: &Scripts) -> Result<[Option<MathBox>; 2], Error> {
        let size = self.size.smaller(1);
        let mut set = |script: &Option<Argument>, size| {
            let set = script.as_ref().map(|it| self.setter.argument(it, size));
            set.transpose()
        };
        Ok([
            set(&scripts.lower, size.cramped())?,
            set(&scripts.upper, size)?,
        ])
    }

    fn scripts(&mut self, base: MathBox, scripts: &Scripts, are_before: bool) -> Set {
        let (em, [lower, upper]) = (self.em, self.both(scripts)?);
        let mut raise = if self.size.is_cramped { 0.3 } else { 0.366 } * em;
        let mut drop = 0.204 * em;
        if !base.is_character {
            raise = raise.max(base.ascent - 0.225 * em);
            drop = drop.max(base.descent + 0.156 * em);
        }
        if let Some(upper) = &upper {
            raise = raise.max(upper.descent + 0.117 * em);
        }
        if let Some(lower) = &lower {
            drop = drop.max(lower.ascent - 0.371 * em);
        }
        if let (Some(lower), Some(upper)) = (&lower, &upper) {
            let lack = (0.146 * em - (raise - upper.descent + drop - lower.ascent)).max(0.0);
            let lift = lack.min(0.374 * em - (raise - upper.descent)).max(0.0);
            (raise, drop) = (raise + lift, drop + lack - lift);
        }
        let widths = [&lower, &upper].map(|limit| limit.as_ref().map_or(0.0, |set| set.width));
        let (mut all, mut base) = (MathBox::default(), Some(base));
        let mut starts = widths.map(|own| widths[0].max(widths[1]) - own);
        if let Some(base) = base.take_if(|_| !are_before) {
            starts = [base.width - base.overhang, base.width];
            all.append(base, 0.0);
        }
        for ((script, x), raise) in [lower, upper].into_iter().zip(starts).zip([-drop, raise]) {
            if let Some(script) = script {
                all.place(script, x, raise);
            }
        }
        all.append(base.unwrap_or_default(), 0.042 * em);
        Ok(all)
    }

    fn limits(&mut self, base: MathBox, limits: &Scripts) -> Set {
        let (em, [lower, upper]) = (self.em, self.both(limits)?);
        let widths = lower.iter().chain(&upper).map(|limit| limit.width);
        let mut all = MathBox::blank(widths.fold(base.width, f32::max));
        let (top, bottom) = (base.ascent, base.descent);
        all.center(base, 0.0);
        if let Some(lower) = lower {
            let drop = (lower.ascent + RULE * em).max(0.586 * em);
            all.center(lower, -bottom - drop);
        }
        if let Some(upper) = upper {
            let raise = (upper.descent + RULE * em).max(0.244 * em);
            all.center(upper, top + raise);
        }
        Ok(all)
    }

    fn radical(&mut self, degree: Option<&Argument>, base: &Argument) -> Set {
        let em = self.em;
        let base = self.setter.argument(base, self.size.cramped())?;
        let gap = if self.size.is_large { 0.168 } else { 0.081 };
        let needed = base.height() + (gap + RULE) * em;
        let mut heights = RADICALS.into_iter().map(|height| height * em);
        let height = heights.find(|height| *height >= needed).unwrap_or(needed);
        let bottom = -base.descent - (height - needed) / 2.0;
        let (sign, width) = self.pen().radical(base.width, height);
        let (mut all, mut x) = (MathBox::default(), 0.0);
        if let Some(degree) = degree {
            let degree = self.setter.argument(degree, self.size.smaller(2))?;
            x = (degree.width - 0.3 * em).max(0.0);
            let raise = bottom + 0.65 * height + degree.descent;
            all.place(degree, RULE * em, raise);
        }
        let mut meaning = MathBox::blank(width);
        (self.setter).stand_for('√', &mut meaning, self.format, em);
        all.place(meaning, x, 0.0);
        all.place(sign, x, bottom);
        all.place(base, x + width, 0.0);
        Ok(all)
    }

    fn nary(
        &mut self,
        sign: char,
        limits: &Scripts,
        stacks_limits: bool,
        grows: bool,
        base: &Argument,
    ) -> Set {
        let (em, base) = (self.em, self.argument(base)?);
        let usual = match (self.size.is_large, is_integral(sign)) {
            (true, true) => 2.15,
            (true, false) => 1.75,
            (false, true) => 1.12,
            (false, false) => 0.95,
        };
        let height = (usual * em).max(if grows { base.height() } else { 0.0 });
        let drawn = self.pen().nary(sign, height);
        let mut operator = self.stretched(sign, drawn, height, AXIS * em);
        operator.is_character = height < em;
        let mut all = if stacks_limits && self.size.is_large {
            self.limits(operator, limits)?
        } else {
            self.scripts(operator, limits, false)?
        };
        all.append(base, THIN_SPACE * em);
        Ok(all)
    }

    fn delimited(
        &mut self,
        [opening, separator, closing]: [Option<char>; 3],
        grows: bool,
        is_centered: bool,
        parts: &[Argument],
    ) -> Set {
        let parts = parts.iter().map(|part| self.argument(part));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let ascent = parts.iter().map(|part| part.ascent).fold(0.0, f32::max);
        let descent = parts.iter().map(|part| part.descent).fold(0.0, f32::max);
        let level = if is_centered {
            AXIS * self.em
        } else {
            (ascent - descent) / 2.0
        };
        let needed = 2.0 * (ascent - level).max(descent + level);
        let is_plain = !grows || needed <= PLAIN_DELIMITER * self.em;
        let height = (needed - 0.1 * self.em).max(0.9 * needed);
        let mut add = |all: &mut MathBox, sign: Option<char>| {
            let set = sign.map(|sign| {
                if is_plain && sign.is_ascii() {
                    return self.symbol(sign);
                }
                let height = if is_plain { 0.93 * self.em } else { height };
                self.stretched(sign, self.pen().delimiter(sign, height), height, level)
            });
            all.append(set.unwrap_or_default(), 0.0);
        };
        let mut all = MathBox::default();
        add(&mut all, opening);
        for (index, part) in parts.into_iter().enumerate() {
            add(&mut all, separator.filter(|_| index > 0));
            all.append(part, 0.0);
        }
        add(&mut all, closing);
        all.is_character = is_plain;
        Ok(all)
    }

    fn function(&mut self, name: &Argument, base: &Argument) -> Set {
        let is_bracketed = match base.terms.first() {
            Some(Term::Object(object, _)) => matches!(**object, Object::Delimited { .. }),
            first => matches!(first, Some(Term::Symbol('(' | '[', ..))),
        };
        let (mut all, base) = (self.argument(name)?, self.argument(base)?);
        let is_close = is_bracketed && base.height() < 1.5 * self.em;
        all.append(base, if is_close { 0.0 } else { THIN_SPACE * self.em });
        Ok(all)
    }

    fn along(&mut self, sign: char, width: Points) -> MathBox {
        let drawn = self.pen().along(sign, width);
        drawn.unwrap_or_else(|| self.symbol(sign))
    }

    fn accent(&mut self, sign: char, base: &Argument) -> Set {
        let mut base = self.setter.argument(base, self.size.cramped())?;
        let (em, overhang, is_character) = (self.em, base.overhang, base.is_character);
        let accent = self.along(sign, (base.width - 0.14 * em).max(0.34 * em));
        let lean = if overhang > 0.0 { 0.06 * em } else { 0.0 };
        let (width, x) = (base.width, (base.width - accent.width) / 2.0 + lean);
        base.place(accent, x, base.ascent.max(0.48 * em) + 0.1 * em);
        (base.width, base.overhang, base.is_character) = (width, overhang, is_character);
        Ok(base)
    }

    fn spanned(&mut self, sign: char, is_above: bool, is_operator: bool, base: &Argument) -> Set {
        let (em, gap) = (self.em, 0.13 * self.em);
        let size = self.size.smaller(is_operator.into());
        let base = self.setter.argument(base, size)?;
        let margin = if is_operator { 0.5 * em } else { 0.0 };
        let sign = self.along(sign, (base.width + margin).max(0.4 * em));
        let mut all = MathBox::blank(base.width.max(sign.width));
        let level = if is_above {
            base.ascent + gap + sign.descent
        } else {
            -base.descent - gap - sign.ascent
        };
        let shift = if is_operator {
            AXIS * em - level - sign.ascent / 2.0
        } else {
            0.0
        };
        all.center(base, shift);
        all.center(sign, level + shift);
        Ok(all)
    }

    fn bordered(&mut self, lines: &[[f64; 4]], base: &Argument) -> Set {
        let (base, margin) = (self.argument(base)?, 0.2 * self.em);
        let (width, height) = (base.width + 2.0 * margin, base.height() + 2.0 * margin);
        let (mut pen, bottom) = (self.pen(), -base.descent - margin);
        for line in lines {
            let at = |x: f64, y: f64| (x as f32 * width, bottom + y as f32 * height);
            pen.line(&[at(line[0], line[1]), at(line[2], line[3])], 0.8 * STROKE);
        }
        let mut all = pen.drawn;
        (all.width, all.ascent, all.descent) = (width, bottom + height, -bottom);
        all.center(base, 0.0);
        Ok(all)
    }

    fn phantom(&mut self, is_shown: bool, keeps: [bool; 3], base: &Argument) -> Set {
        let mut base = self.argument(base)?;
        if !is_shown {
            base.frame.items.clear();
        }
        let lengths = [&mut base.width, &mut base.ascent, &mut base.descent];
        for (length, _) in lengths.into_iter().zip(keeps).filter(|(_, keeps)| !keeps) {
            *length = 0.0;
        }
        Ok(base)
    }

    fn matrix(&mut self, rows: &[Vec<Argument>], shares: &[f32], anchor: Anchor) -> Set {
        let (em, size) = (self.em, self.size.compact());
        let mut set = Vec::new();
        for row in rows {
            let cells = row.iter().map(|cell| self.setter.argument(cell, size));
            set.push(cells.collect::<Result<_, _>>()?);
        }
        let column = |index: usize| (shares.get(index).copied().unwrap_or(0.5), em);
        Ok(self.pile(set, column, anchor))
    }

    /// Every other ampersand of a row is a place to line up at, and those between part the columns.
    fn array(&mut self, rows: &[Argument], anchor: Anchor) -> Set {
        let mut set = Vec::new();
        for row in rows {
            set.push(row::cells(self.setter.parts(&row.terms, self.size)?));
        }
        let has_points = set.iter().any(|cells| cells.len() > 1);
        let column = |index: usize| match index % 2 {
            _ if !has_points => (0.5, 0.0),
            0 => (1.0, 0.0),
            _ => (0.0, 0.0),
        };
        Ok(self.pile(set, column, anchor))
    }

    /// Sets rows of cells one under another. For each column, `column` gives the share of the spare
    /// width that goes before an entry, and the gap after it.
    fn pile(
        &self,
        rows: Vec<Vec<MathBox>>,
        column: impl Fn(usize) -> (f32, Points),
        anchor: Anchor,
    ) -> MathBox {
        let mut widths = vec![0.0f32; rows.iter().map(Vec::len).max().unwrap_or(0)];
        for (index, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
            widths[index] = widths[index].max(cell.width);
        }
        let (mut all, mut drop, mut above) = (MathBox::default(), 0.0, None);
        for cells in rows {
            let (mut row, mut x) = (MathBox::default(), 0.0);
            for (index, cell) in cells.into_iter().enumerate() {
                let (share, gap) = column(index);
                let start = x + share * (widths[index] - cell.width);
                row.place(cell, start, 0.0);
                x += widths[index] + gap;
            }
            if let Some(descent) = above.replace(row.descent) {
                drop += (descent + row.ascent + 0.2 * self.em).max(ROW_PITCH * self.em);
            }
            all.place(row, 0.0, -drop);
        }
        let raise = match anchor {
            Anchor::Top => 0.0,
            Anchor::Center => AXIS * self.em + (all.descent - all.ascent) / 2.0,
            Anchor::Bottom => drop,
        };
        all.raised(raise)
    }
}
