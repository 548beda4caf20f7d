//! `=` formulas: the cells and bookmarks that they read (ECMA-376 17.16.3.5), and how a result looks.

use std::ops::{Range, RangeInclusive};

use super::{Evaluator, expression};
use crate::wml::fields::Instruction;
use crate::wml::fields::number::{DecimalMark, Number};
use crate::wml::fields::number_picture::decimal_mark_of;
use crate::wml::fields::survey::{Cell, CellAddress, PARAGRAPH_END};

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// Without a picture, a result is written like the numbers that it was computed from.
#[derive(Default)]
struct Look {
    /// The currency sign, with its space, before or after the digits.
    affixes: Option<(String, String)>,
    is_grouped: bool,
    places: usize,
}

impl Look {
    fn learn(&mut self, text: &str, (decimal, group): (char, char)) {
        let is_digit = |character: char| character.is_ascii_digit();
        let (Some(first), Some(last)) = (text.find(is_digit), text.rfind(is_digit)) else {
            return;
        };
        let digits = &text[first..=last];
        self.is_grouped |= digits.contains(group);
        let places = digits
            .rsplit_once(decimal)
            .map_or(0, |(_, fraction)| fraction.len());
        self.places = self.places.max(places);
        if self.affixes.is_none() && text.contains(CURRENCIES) {
            let affix = |text: &str| {
                text.replace(
                    |character: char| {
                        !CURRENCIES.contains(&character) && !character.is_whitespace()
                    },
                    "",
                )
            };
            self.affixes = Some((affix(&text[..first]), affix(&text[last + 1..])));
        }
    }

    fn picture(&self, (decimal, group): (char, char)) -> String {
        let is_money = self.affixes.is_some();
        let whole = if self.is_grouped || is_money {
            &format!("#{group}##0")
        } else {
            "0"
        };
        // Three places after a comma would read as thousands.
        let places = self.places.clamp(2, 15) + usize::from(self.places == 3 && decimal == ',');
        let fraction = if is_money { "00" } else { &"#".repeat(places) };
        let (before, after) = self.affixes.clone().unwrap_or_default();
        format!("{before}{whole}{decimal}{fraction}{after}")
    }
}

/// A formula while it is computed.
struct Formula {
    field: usize,
    cell: Option<CellAddress>,
    mark: DecimalMark,
    look: Look,
}

impl Formula {
    /// The decimal mark, and the one that groups thousands.
    fn marks(&self) -> (char, char) {
        match self.mark {
            DecimalMark::Point => ('.', ','),
            DecimalMark::Comma => (',', '.'),
        }
    }

    /// With `has_unit`, a word may stand on either side of the number, as in `12 kg`.
    fn read(&mut self, text: &str, has_unit: bool) -> Option<f64> {
        let text = text.trim();
        let is_word = |word: &&str| has_unit && word.chars().all(char::is_alphabetic);
        let text = text
            .split_once(' ')
            .filter(|(word, _)| is_word(word))
            .map_or(text, |(_, rest)| rest);
        let text = text
            .rsplit_once(' ')
            .filter(|(_, word)| is_word(word))
            .map_or(text, |(rest, _)| rest);
        let number = Number::parse(text, Some(self.mark)).ok()?;
        self.look.learn(text, self.marks());
        Some(number.to_f64())
    }
}

impl Evaluator<'_, '_> {
    /// The decimal mark of the computer on which the document was last saved (ECMA-376 17.15.1.23).
    pub(super) fn decimal_mark(&self) -> DecimalMark {
        let symbol = self.survey.settings.get("decimalSymbol");
        match symbol
            .and_then(|symbol| symbol.w_attribute("val"))
            .as_deref()
        {
            Some(",") => DecimalMark::Comma,
            _ => DecimalMark::Point,
        }
    }

    pub(super) fn formula(&mut self, field: usize, instruction: &Instruction) -> Option<String> {
        let (survey, mark) = (self.survey, self.decimal_mark());
        // The total's own picture is the best guide to whether a cell's `1.235` is more than a
        // thousand.
        let of_picture = instruction.value('#').and_then(decimal_mark_of);
        let mut formula = Formula {
            field,
            cell: survey.paragraphs[survey.fields[field].paragraph].cell,
            mark: of_picture.unwrap_or(mark),
            look: Look::default(),
        };
        let names = &mut |name: &str| self.operand(&mut formula, name);
        let value = expression::evaluate(instruction.argument()?, mark, names)?;
        // The general switches, which come next, read a number with a point.
        let picture = if instruction.writes_numbers() {
            "0.###############".to_owned()
        } else {
            formula.look.picture(formula.marks())
        };
        Number::from_f64(value)?.format(&picture).ok()
    }

    fn operand(&mut self, formula: &mut Formula, name: &str) -> Option<Vec<f64>> {
        let survey = self.survey;
        let name = name.to_uppercase().replace(" :", ":").replace(": ", ":");
        let cells = if let Some((bookmark, cells)) = name.split_once(' ') {
            let table = survey.paragraphs[survey.bookmark(bookmark)?.paragraph]
                .cell?
                .table;
            self.cells_in(table, cells.trim(), None)?
        } else if let Some(cells) = formula.cell.and_then(|own| self.cells_from(own, &name)) {
            cells
        } else {
            let text = self.bookmark_text(formula.field, survey.bookmark(&name)?)?;
            return Some(vec![formula.read(&text, true).unwrap_or(0.0)]);
        };
        let is_single = !name.contains(':') && name.ends_with(|last: char| last.is_ascii_digit());
        let mut numbers = Vec::new();
        for (row, atoms) in cells {
            // A cell ends with a paragraph's mark, after which the next cell's fields begin.
            let last = survey.atoms[atoms.clone()].last();
            let atoms = atoms.start
                ..atoms.end - usize::from(last.is_some_and(|last| last.text == PARAGRAPH_END));
            let text = self.text(atoms.clone(), self.fields_at(&atoms))?;
            numbers.extend(formula.read(&text, row > 0));
        }
        numbers.extend((is_single && numbers.is_empty()).then_some(0.0));
        Some(numbers)
    }

    /// The cells that a name stands for, seen from a formula's own: the row and the atoms of each.
    fn cells_from(&mut self, own: CellAddress, name: &str) -> Option<Vec<(usize, Range<usize>)>> {
        let rows = &self.survey.tables[own.table].rows;
        let cells = &rows[own.row].cells;
        let beside =
            |cells: &[Cell]| Vec::from_iter(cells.iter().map(|cell| (own.row, cell.atoms.clone())));
        let range = match name {
            "LEFT" => return Some(beside(&cells[..own.cell])),
            "RIGHT" => return Some(beside(&cells[own.cell + 1..])),
            "ABOVE" => 0..own.row,
            "BELOW" => own.row + 1..rows.len(),
            _ => return self.cells_in(own.table, name, Some(own)),
        };
        self.spend(range.len())?;
        let column = cells[own.cell].columns.start;
        let in_column = range.filter(|row| !rows[*row].is_header).filter_map(|row| {
            let cell = rows[row]
                .cells
                .iter()
                .find(|cell| cell.columns.contains(&column))?;
            Some((row, cell.atoms.clone()))
        });
        Some(in_column.collect())
    }

    /// The cells that a name stands for, if it is such as `B2`, `A1:C3`, the column `B:B` or the
    /// row `2:2`. Letters count a row's cells.
    fn cells_in(
        &mut self,
        table: usize,
        name: &str,
        own: Option<CellAddress>,
    ) -> Option<Vec<(usize, Range<usize>)>> {
        let (from, to) = name.split_once(':').unwrap_or((name, name));
        let (from, to) = (corner(from)?, corner(to)?);
        if !name.contains(':') && from.0.zip(from.1).is_none() {
            return None;
        }
        let (columns, rows) = (between(from.0, to.0), between(from.1, to.1));
        let all = self.survey.tables[table].rows.iter().enumerate();
        let mut found = Vec::new();
        for (row, content) in all
            .skip(*rows.start())
            .take_while(|(row, _)| rows.contains(row))
        {
            self.spend(content.cells.len())?;
            for (index, cell) in content.cells.iter().enumerate() {
                let is_own = own.is_some_and(|own| (own.row, own.cell) == (row, index));
                found.extend(
                    (columns.contains(&index) && !is_own).then(|| (row, cell.atoms.clone())),
                );
            }
        }
        Some(found)
    }
}

/// The column and the row that a name such as `B2`, `B` or `2` gives, counted from zero. A table
/// has at most 63 columns.
fn corner(name: &str) -> Option<(Option<usize>, Option<usize>)> {
    let digits = name.trim_start_matches(|character: char| character.is_ascii_uppercase());
    let column = match name.as_bytes()[..name.len() - digits.len()] {
        [] => None,
        [only] => Some(usize::from(only - b'A')),
        [first @ (b'A' | b'B'), second] => {
            Some(26 * usize::from(first - b'A' + 1) + usize::from(second - b'A'))
        }
        _ => return None,
    };
    if digits.is_empty() {
        return Some((column, None));
    }
    Some((column, Some(digits.parse::<usize>().ok()?.checked_sub(1)?)))
}

fn between(from: Option<usize>, to: Option<usize>) -> RangeInclusive<usize> {
    from.zip(to)
        .map_or(0..=usize::MAX, |(from, to)| from.min(to)..=from.max(to))
}
