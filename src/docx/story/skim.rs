//! A quicker walk that leaves out plain text. What it keeps is enough to count list items and notes.

use super::walk::Walker;
use super::{Block, Unit};
use crate::{Document, Error, View};

pub struct Skimmer<'a>(Walker<'a>);

impl<'a> Skimmer<'a> {
    pub fn new(document: &'a Document, part: &'a str, view: View) -> Result<Self, Error> {
        let mut walker = Walker::new(document, part, view)?.with_bound_data(document, part)?;
        walker.skim = true;
        Ok(Self(walker))
    }

    /// The blocks of consecutive units.
    pub fn units(&mut self, units: &[Unit<'a>]) -> Vec<Block<'a>> {
        self.0.units(units)
    }

    /// The blocks of consecutive units, if a later walk can begin where they end. It cannot begin
    /// within a field's instruction, or within a paragraph that goes on past a deleted mark.
    pub fn complete_units(&mut self, units: &[Unit<'a>]) -> Option<Vec<Block<'a>>> {
        self.0.complete_units(units)
    }
}
