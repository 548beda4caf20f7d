//! Finds out from a data file's own values how it writes dates and numbers.

use std::collections::HashSet;

use serde_json::Value;

use crate::protocol::MergeOptions;
use docx::merge::{Convention, DateOrder, DecimalMark, fold};

/// What the rows so far have said of their order of day and month, and of their decimal mark.
pub struct Survey {
    /// The folded names of the columns that the template uses. Only they count.
    columns: HashSet<String>,
    dates: Evidence<DateOrder>,
    numbers: Evidence<DecimalMark>,
}

struct Evidence<T> {
    /// The columns with a value that could be read two ways.
    in_doubt: HashSet<String>,
    /// The columns with a value that can be read in only one.
    telling: HashSet<String>,
    /// The different ways that those values showed.
    shown: Vec<T>,
}

impl Survey {
    pub fn new(wanted: &[String]) -> Self {
        Self {
            columns: wanted.iter().map(|name| fold(name)).collect(),
            dates: Evidence::new(),
            numbers: Evidence::new(),
        }
    }

    /// Whether a value of the row could be read two ways under these options.
    pub fn is_needed_for(&self, row: &Value, options: MergeOptions) -> bool {
        texts(row).any(|(name, text)| {
            let is_in_doubt = options.date_order.is_none() && DateOrder::is_needed_for(text)
                || options.decimal.is_none() && DecimalMark::is_needed_for(text);
            is_in_doubt && self.columns.contains(&fold(name))
        })
    }

    pub fn see(&mut self, row: &Value) {
        for (name, text) in texts(row) {
            self.dates.see(name, text, &self.columns);
            self.numbers.see(name, text, &self.columns);
        }
    }

    /// Adds to the options what they leave open and the data settles.
    pub fn complete(&self, options: MergeOptions) -> MergeOptions {
        MergeOptions {
            date_order: options.date_order.or(self.dates.verdict()),
            decimal: options.decimal.or(self.numbers.verdict()),
            ..options
        }
    }
}

impl<T: Convention> Evidence<T> {
    fn new() -> Self {
        Self {
            in_doubt: HashSet::new(),
            telling: HashSet::new(),
            shown: Vec::new(),
        }
    }

    fn see(&mut self, name: &str, text: &str, columns: &HashSet<String>) {
        let column = || Some(fold(name)).filter(|column| columns.contains(column));
        if T::is_needed_for(text) {
            self.in_doubt.extend(column());
        } else if let Some(way) = T::shown_by(text)
            && let Some(column) = column()
        {
            self.telling.insert(column);
            if !self.shown.contains(&way) {
                self.shown.push(way);
            }
        }
    }

    /// The one way that all values allow, if each column with a value in doubt has one that tells.
    fn verdict(&self) -> Option<T> {
        let is_told = !self.in_doubt.is_empty() && self.in_doubt.is_subset(&self.telling);
        match self.shown[..] {
            [way] if is_told => Some(way),
            _ => None,
        }
    }
}

/// The name and the text of each cell that is a text.
fn texts(row: &Value) -> impl Iterator<Item = (&str, &str)> {
    let cells = row.as_object().into_iter().flatten();
    cells.filter_map(|(name, cell)| Some((name.as_str(), cell.as_str()?)))
}
